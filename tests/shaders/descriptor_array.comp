// Lanes of one wave read different buffers of an array.
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Outputs { uint outputs[]; };
layout(set = 2, binding = 7) readonly buffer Source { uint words[]; } sources[3];

void main() {
    uint id = gl_GlobalInvocationID.x;
    outputs[id] = sources[nonuniformEXT(id % 3)].words[id / 3] + sources[gl_WorkGroupID.x].words[0];
}
