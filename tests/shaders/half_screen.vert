// A triangle over the frame's top left half, so that the quads along its long edge have helpers.
#version 450
layout(location = 0) out vec2 uv;

void main() {
    uv = vec2(gl_VertexIndex >> 1, gl_VertexIndex & 1) * 1.0625;
    gl_Position = vec4(uv * 2 - 1, 0.5, 1);
}
