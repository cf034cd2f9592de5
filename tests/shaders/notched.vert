// A triangle over all but the frame's first pixel, so that the first lane is a helper.
#version 450
void main() {
    const vec2 corners[3] = vec2[](vec2(-5.625, 4), vec2(4, -5.625), vec2(4, 4));
    gl_Position = vec4(corners[gl_VertexIndex], 0.5, 1);
}
