// Loads, stores and atomics at given indices, many of which lie past the buffer's end.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Indices { uint indices[]; };
layout(binding = 1) readonly buffer Loaded { uint loaded[]; };
layout(binding = 2) writeonly buffer Stored { uint stored[]; };
layout(binding = 3) buffer Counted { uint counted[]; };
layout(binding = 4) writeonly buffer Outputs { uint outputs[][6]; };

void main() {
    uint id = gl_GlobalInvocationID.x, index = indices[id], uniform_index = indices[63];
    stored[index] = id;
    if (id == 0) stored[uniform_index] = 1;
    outputs[id] = uint[](loaded[index], loaded[index + 1], loaded[uniform_index], loaded[5000],
                         atomicAdd(counted[index], 5), counted.length());
}
