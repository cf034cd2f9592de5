// A switch with fall-through, on a divergent value and on a uniform one.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][2]; };

uint choose(uint selector, uint x) {
    switch (selector) {
    case 0: x += 7;
    case 1: x *= 3; break;
    case 2:
    case 5: return x >> 4;
    default: x ^= 0xFF;
    case 4: x -= 1;
    }
    return x + selector;
}

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    outputs[id] = uint[](choose(a % 8, b), choose(gl_WorkGroupID.x * 3, b));
}
