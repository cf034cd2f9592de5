// A loop that each lane leaves at its own time.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][2]; };

void main() {
    uint id = gl_GlobalInvocationID.x, n = inputs[id].x % 100 + 1, steps = 0, peak = n;
    for (; n != 1; steps++) {
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        peak = max(peak, n);
    }
    outputs[id] = uint[](steps, peak);
}
