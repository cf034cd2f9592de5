// Calls with structs, inout parameters, early returns and short circuits.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][3]; };

struct Range { uint low, high; };

bool widen(inout Range range, uint x, inout uint calls) {
    calls++;
    if (x < range.low) {
        range.low = x;
        return true;
    }
    if (x <= range.high) return false;
    range.high = x;
    return true;
}

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    Range range = Range(0x40000000u, 0x80000000u);
    uint calls = 0;
    if (widen(range, a, calls) && widen(range, b, calls) || widen(range, a ^ b, calls)) calls += 10;
    outputs[id] = uint[](range.low, range.high, calls);
}
