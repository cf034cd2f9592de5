// Needs both descriptors that an HSA kernel builds: for a buffer, and for scratch.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    uint own[200];
    own[data[0]] = data[1];
    data[gl_LocalInvocationIndex] = own[data[2]];
}
