// Two triangles over the whole frame, so that the quads along their diagonal have helpers. Coordinates go from 0 to 1.
#version 450
layout(location = 0) out vec2 uv;
layout(location = 1) out vec2 shifted;

void main() {
    int corner = gl_VertexIndex % 3 + gl_VertexIndex / 3;
    uv = vec2(corner & 1, corner >> 1);
    shifted = uv + 1;
    gl_Position = vec4(uv * 2 - 1, 0.5, 1);
}
