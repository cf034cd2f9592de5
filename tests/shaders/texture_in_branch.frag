// A sample whose coordinates come from another, and whose result only some pixels use.
#version 450
layout(binding = 0) uniform sampler2D ruler;
layout(binding = 1) buffer Counter { uint pixels; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 results[1];

void main() {
    atomicAdd(pixels, 1);
    vec2 texel = texture(ruler, uv).xy;
    vec4 second = texture(ruler, (texel.yx + 0.5) / 4);
    results[0] = vec4(0);
    if (texel.x > texel.y) results[0] = second + textureLod(ruler, uv, 4);
}
