// Reads twelve push constants, which takes a load of sixteen.
#version 450
layout(local_size_x = 1) in;
layout(push_constant) uniform Settings { uint terms[12]; };
layout(binding = 0) buffer Data { uint sum; };

void main() {
    uint total = 0;
    for (int index = 0; index < 12; index++) total += terms[index];
    sum = total;
}
