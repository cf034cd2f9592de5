// The ids of an invocation, in groups of 3 dimensions that do not fill their waves.
#version 450
layout(local_size_x = 5, local_size_y = 3, local_size_z = 6) in;
layout(binding = 0) writeonly buffer Outputs { uvec4 outputs[]; };

void main() {
    uint group = (gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y) * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    outputs[group * 90 + gl_LocalInvocationIndex] = uvec4(gl_GlobalInvocationID, gl_NumWorkGroups.z);
}
