// Reductions and scans among the lanes that take a branch.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][6]; };

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    if (a % 3 == 0) return;
    outputs[id] = uint[](subgroupAdd(b), subgroupMin(int(b)), subgroupInclusiveXor(b), subgroupExclusiveAdd(b),
                         subgroupClusteredMax(b, 8), uint(subgroupInclusiveAdd(float(b % 100))));
}
