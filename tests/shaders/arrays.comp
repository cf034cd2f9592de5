// A private array and a constant table, both with computed indices.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][2]; };

const uint primes[12] = uint[](2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37);

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    uint sorted[40], count = 30 + id % 11;
    for (uint i = 0; i < count; i += 3) sorted[i] = a * (i + 1);
    for (uint i = 3; i < count; i += 3) {
        uint key = sorted[i], j = i;
        for (; j > 0 && sorted[j - 3] > key; j -= 3) sorted[j] = sorted[j - 3];
        sorted[j] = key;
    }
    outputs[id] = uint[](sorted[b % 10 * 3], primes[b % 12]);
}
