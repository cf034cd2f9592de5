// Writes its own depth, which the depth test then uses.
#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 results[1];

void main() {
    gl_FragDepth = uv.x;
    results[0] = vec4(uv, 0, 1);
}
