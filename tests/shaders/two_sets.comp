// Consecutive scalar loads whose addresses die, so that each could overwrite what the run reads.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer A { uint a[]; };
layout(set = 1, binding = 0) uniform B { uint b0; layout(offset = 256) uint b1; };
void main() { a[gl_LocalInvocationIndex] = b0 + b1; }
