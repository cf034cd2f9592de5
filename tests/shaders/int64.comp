// 64-bit integers.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][12]; };

void put(uint index, uint64_t value) {
    outputs[gl_GlobalInvocationID.x][2 * index] = uint(value);
    outputs[gl_GlobalInvocationID.x][2 * index + 1] = uint(value >> 32);
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    uint64_t x = pack64(inputs[id]), y = pack64(inputs[id ^ 9]);
    put(0, x + y);
    put(1, x * y);
    put(2, x / (y >> id % 64 | 1ul));
    put(3, int64_t(x) >> id % 64);
    put(4, min(int64_t(x), int64_t(y)));
    put(5, x < y ? x << id % 64 : x - y);
}
