// Divergent breaks, continues and a return, two loops deep.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][1]; };

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    uint sum = 0;
    for (uint i = 0; i < a % 7; i++) {
        if ((b >> i & 3) == 0) continue;
        for (uint j = i; j < 9; j++) {
            if ((a >> j & 7) == 5) break;
            if ((b >> j & 31) == 9) {
                outputs[id][0] = ~sum;
                return;
            }
            sum = sum * 3 + (i ^ j);
        }
        sum += 100;
    }
    outputs[id][0] = sum;
}
