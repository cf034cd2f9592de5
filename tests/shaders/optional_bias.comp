// A constant decides whether a buffer and the push constants are read. Another buffer never is.
#version 450
layout(local_size_x = 2) in;
layout(constant_id = 0) const bool HAS_BIAS = true;
layout(binding = 0) readonly buffer Bias { uint bias[]; };
layout(binding = 1) buffer Data { uint data[]; };
layout(binding = 2) uniform Unused { uint unused; };
layout(push_constant) uniform Push { uint weight; };

void main() {
    uint i = gl_LocalInvocationID.x;
    data[i] *= 2;
    if (HAS_BIAS) data[i] += weight * bias[i];
}
