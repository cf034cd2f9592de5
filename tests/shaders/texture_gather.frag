// Gathers, with each kind of offset, and of integers.
#version 450
layout(binding = 0) uniform sampler2D ruler;
layout(binding = 1) uniform usampler2D numbers;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 results[5];

void main() {
    vec2 at = uv + 1.0 / 64;
    results[0] = textureGather(ruler, at, 0);
    results[1] = textureGather(ruler, at, 1);
    results[2] = textureGatherOffset(ruler, at, ivec2(int(gl_FragCoord.y) - 4, 0), 0);
    results[3] = textureGatherOffsets(ruler, at, ivec2[](ivec2(1, 0), ivec2(-2, 0), ivec2(5, 1), ivec2(0, 3)), 0);
    results[4] = vec4(textureGather(numbers, at, 0));
}
