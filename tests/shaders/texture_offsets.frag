// Offsets, projectors and fetches, with an image and a sampler that are declared apart.
#version 450
layout(binding = 0) uniform texture2D image;
layout(binding = 0) uniform sampler repeating;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 results[6];
#define ruler sampler2D(image, repeating)

void main() {
    vec2 at = uv + 1.0 / 64;
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    results[0] = textureOffset(ruler, at, ivec2(3, -2));
    results[1] = textureProj(ruler, vec3(at * 4, 4));
    results[2] = textureProjLodOffset(ruler, vec3(at * -2, -2), 0, ivec2(-8, 7));
    results[3] = textureGradOffset(ruler, at, vec2(0.25, 0), vec2(0), ivec2(1, 1));
    results[4] = texelFetch(ruler, pixel / 2, pixel.x % 3);
    results[5] = texelFetchOffset(ruler, pixel, 0, ivec2(5, 2));
}
