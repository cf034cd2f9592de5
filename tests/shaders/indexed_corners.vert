// Makes descriptors from two addresses: that of the push constants, and the program counter.
#version 450
layout(push_constant) uniform Settings { vec4 corners[4]; };
layout(location = 0) out vec2 uv;
const float table[9] = float[](0.25, 3, 5, 0.25, 7, 11, 0.25, 13, 17);

void main() {
    gl_Position = corners[gl_VertexIndex & 3];
    uv = vec2(table[3 * gl_VertexIndex], 0.5);
}
