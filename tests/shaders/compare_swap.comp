// The comparator lives on after the atomic, which may overwrite the register that carried it.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1, r32ui) uniform uimage2D picture;
void main() {
    uint i = gl_LocalInvocationIndex, expected = data[i];
    data[i] = uint(imageAtomicCompSwap(picture, ivec2(i, 0), expected, i + 7u) == expected);
}
