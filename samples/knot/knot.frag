// Glazed tiles under two lights and a sky. The texture's alpha is the height, which bends the normal.
#version 450
layout(push_constant) uniform Scene { vec3 eye; float aspect; };
layout(binding = 0) uniform sampler2D tiles;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 tangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 color;

const vec3 directions[2] = vec3[](vec3(-0.48, 0.64, 0.6), vec3(0.8, -0.48, -0.36));
const vec3 lights[2] = vec3[](vec3(1.5, 1.35, 1.15), vec3(0.35, 0.55, 0.9));

void main() {
    vec2 at = uv * vec2(16, 2);
    vec4 tile = texture(tiles, at);
    vec2 slope = vec2(textureOffset(tiles, at, ivec2(2, 0)).a, textureOffset(tiles, at, ivec2(0, 2)).a) - tile.a;
    vec3 n = normalize(normal - 0.45 * (slope.x * tangent + slope.y * cross(tangent, normal)));
    vec3 view = normalize(eye - position);

    vec3 sky = mix(vec3(0.05, 0.04, 0.05), vec3(0.3, 0.36, 0.46), 0.5 + 0.5 * n.y);
    vec3 sum = sky * (tile.rgb + pow(1 - clamp(dot(n, view), 0, 0.99), 4) * tile.a);
    for (int i = 0; i < 2; i++) {
        float gloss = pow(max(dot(n, normalize(directions[i] + view)), 0.001), 70) * tile.a;
        sum += lights[i] * max(dot(n, directions[i]), 0) * (tile.rgb + 1.5 * gloss);
    }
    color = vec4(1 - exp(-1.3 * sum), 1);
}
