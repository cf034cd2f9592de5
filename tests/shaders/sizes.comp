// Specialisation constants set the sizes of the work group, of shared memory and of a private array.
#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint SHARED_WORDS = 4;
layout(constant_id = 2) const uint PRIVATE_WORDS = 4;
layout(binding = 0) buffer Data { uint data[]; };
shared uint common_words[SHARED_WORDS];

void main() {
    uint id = gl_LocalInvocationID.x, own_words[PRIVATE_WORDS];
    own_words[data[id] % PRIVATE_WORDS] = id * PRIVATE_WORDS;
    common_words[SHARED_WORDS - 1 - id] = own_words[(data[id] + PRIVATE_WORDS) % PRIVATE_WORDS];
    barrier();
    data[id] = common_words[SHARED_WORDS - gl_WorkGroupSize.x + id];
}
