// Division by variables and by constants.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][8]; };

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    uint divisor = max(b >> id % 32, 1);
    int signed_divisor = id % 2 == 0 ? int(divisor >> 1) + 1 : -int(divisor >> 2) - 2;
    outputs[id] = uint[](a / divisor, a % divisor, int(a) / signed_divisor, a / 7, a % 1000, int(a) / -5, int(a) / 8,
                         inputs[gl_WorkGroupID.x + 30].x / (gl_WorkGroupID.x + 11));
}
