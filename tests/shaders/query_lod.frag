// Asks for the level of detail where coordinates change across the quad, and where they do not.
#version 450
layout(location = 0) in vec2 uv;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform samplerCube cube;
layout(location = 0) out vec4 colors[2];

void main() {
    colors[0] = vec4(textureQueryLod(picture, vec2(0.5)), textureQueryLod(picture, vec2(0.5, max(uv.y, 0.5))));
    // The direction changes, but not the place that it points at.
    colors[1] = vec4(textureQueryLod(cube, vec3(0, 0, 1 + uv.x)), textureQueryLod(picture, floor(uv)));
}
