// Bit fields, scans, carries and wide products.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][11]; };

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    int offset = int(id % 17), width = int(b % 16);
    uint carry, high, low, sum = uaddCarry(a, b, carry);
    umulExtended(a, b, high, low);
    outputs[id] = uint[](bitfieldExtract(a, offset, width), bitfieldExtract(int(a), offset, width),
                         bitfieldInsert(a, b, offset, width), bitfieldReverse(a), bitCount(a), findLSB(a), findMSB(a),
                         findMSB(int(a)), sum + carry, high, low);
}
