// Floats into and out of packed words.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][4]; };

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    vec2 halves = vec2(a % 512, b % 512) / 4 - 64;
    outputs[id] = uint[](packUnorm4x8(unpackUnorm4x8(a).wzyx), packSnorm2x16(unpackSnorm2x16(a).yx),
                         packHalf2x16(halves), floatBitsToUint(unpackHalf2x16(b & 0x3FFFFFFF | 0x04000000).y));
}
