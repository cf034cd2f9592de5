// One triangle over the whole frame, whose corners have different depths and w.
#version 450
layout(location = 0) out vec2 values[7];

void main() {
    vec2 corner = vec2(gl_VertexIndex & 2, gl_VertexIndex << 1 & 2);
    float w = 1 << gl_VertexIndex;
    for (int i = 0; i < 7; i++) values[i] = corner + i;
    gl_Position = vec4(corner * 2 - 1, 0.25 * gl_VertexIndex, 1) * w;
}
