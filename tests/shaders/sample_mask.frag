// Counts how often each mask of four samples is seen.
#version 450
layout(binding = 0) buffer Counts { uint counts[16]; };
layout(location = 0) out vec4 color;

void main() {
    atomicAdd(counts[gl_SampleMaskIn[0]], 1);
    color = vec4(1);
}
