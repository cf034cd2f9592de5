// Loads, stores and atomic operations on texels of 64 bits.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_image_int64 : require
layout(local_size_x = 64) in;
layout(binding = 0, r64ui) uniform u64image2D image;
layout(binding = 1, r64ui) uniform u64imageBuffer texels;
layout(binding = 2) writeonly buffer Out { uint64_t results[]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    imageAtomicAdd(image, ivec2(0, 0), 0x180000000ul);
    imageAtomicMax(texels, 0, uint64_t(id) << 32 | (100 - id));
    if (id == 0) {
        results[0] = imageAtomicCompSwap(image, ivec2(1, 0), 0x300000002ul, 0x900000008ul);
        results[1] = imageAtomicCompSwap(texels, 1, 0x400000002ul, 0ul);
        results[2] = imageAtomicExchange(image, ivec2(2, 0), 7ul) >> 32;
        u64vec4 texel = imageLoad(image, ivec2(3, 0));
        imageStore(texels, 2, u64vec4(texel.x + texel.y + 16 * texel.w));
    }
}
