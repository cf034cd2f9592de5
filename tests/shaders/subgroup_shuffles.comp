// Values from other lanes.
#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][5]; };

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    outputs[id] = uint[](subgroupShuffle(a, b % 64), subgroupShuffleXor(a, 33), subgroupBroadcast(a, 47),
                         subgroupQuadSwapDiagonal(a), subgroupQuadBroadcast(a, 2));
}
