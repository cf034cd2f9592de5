// Results that depend on the float mode and on specialisation constants.
#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint FIRST = 7;
layout(binding = 0) readonly buffer Inputs { float tiny, one; };
layout(binding = 1) writeonly buffer Outputs { float halved, sum, constant_sum; uint counted[]; };

void main() {
    // A variable, so that the sum is left to gcnc.
    float known = 1.0;
    halved = tiny * 0.5;
    sum = one + 9e-8;
    constant_sum = known + 9e-8;
    counted[gl_LocalInvocationID.x] = FIRST + gl_LocalInvocationID.x;
}
