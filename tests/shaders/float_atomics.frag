// Float atomics beside helpers, on texels, and out of range.
#version 460
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) buffer Sums { float sums[]; };
layout(binding = 1, r32f) uniform image2D image;
layout(binding = 2, r32f) uniform imageBuffer texels;
layout(location = 0) out vec4 color;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    if (pixel.x == 1 && pixel.y < 3) demote;
    if (pixel.x == 1 && pixel.y >= 3) discard;
    float x = pixel.x - pixel.y, before = sums[1 + pixel.x + 8 * pixel.y];
    atomicAdd(sums[0], 1.0);
    float own = atomicAdd(sums[1 + pixel.x + 8 * pixel.y], 2.0);
    atomicAdd(sums[1000], 1.0);
    imageAtomicAdd(image, ivec2(0, 0), 1.0);
    imageAtomicMin(image, ivec2(1, 0), x);
    imageAtomicMax(image, ivec2(2, 0), x);
    imageAtomicAdd(image, ivec2(9, 9), 1.0);
    imageAtomicAdd(texels, 0, 1.0);
    imageAtomicMin(texels, 1, x);
    imageAtomicMax(texels, 2, x);
    imageAtomicAdd(texels, 99, 1.0);
    float old = imageAtomicAdd(texels, 3 + pixel.x + 8 * pixel.y, 1.0);
    color = vec4(own, sums[1 + pixel.x + 8 * pixel.y] - before, old, dFdxFine(gl_FragCoord.x));
}
