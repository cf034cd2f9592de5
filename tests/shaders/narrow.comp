// 8-bit and 16-bit integers, in arithmetic and in memory.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Bytes { int8_t bytes[]; };
layout(binding = 1) buffer Shorts { uint16_t shorts[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    int8_t small = bytes[id];
    uint16_t medium = shorts[id];
    bytes[id] = max(small * int8_t(5) >> 1, int8_t(medium));
    shorts[id] = (medium * medium + uint16_t(int16_t(small))) / 3us;
}
