// Votes and ballots among the lanes that take a branch.
#version 450
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][7]; };

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    if (a % 3 == 0) return;
    uvec4 odd = subgroupBallot(b % 2 == 1);
    outputs[id] = uint[](odd.x, odd.y, subgroupBallotExclusiveBitCount(odd), subgroupBroadcastFirst(b),
                         uint(subgroupElect()), uint(subgroupAll(a % 3 != 0)), uint(subgroupAny(id == 70)));
}
