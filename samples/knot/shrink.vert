// One triangle over the whole picture.
#version 450
layout(location = 0) out vec2 uv;

void main() {
    uv = vec2(gl_VertexIndex & 2, gl_VertexIndex << 1 & 2);
    gl_Position = vec4(uv * 2 - 1, 0, 1);
}
