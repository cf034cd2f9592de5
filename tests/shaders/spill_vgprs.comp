// Keeps 288 values alive through a loop, which is more than there are VGPRs.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][4]; };

const uint COUNT = 72;

void main() {
    uint id = gl_GlobalInvocationID.x;
    uvec2 seed = inputs[id];
    uvec4 state[COUNT], sum = uvec4(0);
    [[unroll]] for (uint i = 0; i < COUNT; i++) state[i] = seed.x ^ uvec4(0, 1, 2, 3) + 4 * i;
    for (uint turn = 0; turn <= seed.y % 3; turn++) {
        [[unroll]] for (uint i = 0; i < COUNT; i++) state[i] += state[(i + 1) % COUNT].yzwx;
    }
    [[unroll]] for (uint i = 0; i < COUNT; i++) sum = sum * 3 ^ state[i];
    outputs[id] = uint[](sum.x, sum.y, sum.z, sum.w);
}
