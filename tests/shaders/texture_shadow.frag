// Comparisons with a depth image.
#version 450
layout(binding = 0) uniform sampler2DShadow depths;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 results[2];

void main() {
    vec2 at = uv + 1.0 / 64;
    results[0] = vec4(texture(depths, vec3(at, at.y)), textureLod(depths, vec3(at, 0.3), 0),
                      textureProj(depths, vec4(at, 0.6, 1) * 2), textureOffset(depths, vec3(at, at.y), ivec2(-3, 0)));
    results[1] = textureGather(depths, at, uv.y - 1.0 / 32);
}
