// A prefix sum over four waves, through shared memory and barriers.
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint sums[256];

void main() {
    uint id = gl_LocalInvocationID.x;
    sums[id] = data[id];
    for (uint distance = 1; distance < 256; distance *= 2) {
        barrier();
        uint before = id >= distance ? sums[id - distance] : 0;
        barrier();
        sums[id] += before;
    }
    data[id] = sums[id];
}
