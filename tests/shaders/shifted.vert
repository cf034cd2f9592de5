// Reads the base vertex and one push constant, but not the base instance, which PAL writes all the same.
#version 450
layout(push_constant) uniform Settings { float shift; };
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 uv;

void main() {
    gl_Position = position + shift;
    uv = vec2(shift);
}
