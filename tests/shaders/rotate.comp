// Values that change places in a loop, and a uniform counter that lanes leave with.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][4]; };

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    uint c = id, count = 0;
    do {
        uint first = a;
        a = b, b = c, c = first;
    } while (++count <= id % 11);
    outputs[id] = uint[](a, b, c, count);
}
