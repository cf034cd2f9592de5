#version 450
layout(location = 0, xfb_buffer = 1, xfb_offset = 4, xfb_stride = 12) out vec2 value;

void main() {
    gl_Position = vec4(0, 0, 0, 1);
    value = vec2(gl_VertexIndex, gl_InstanceIndex);
}
