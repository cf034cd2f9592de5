// 64-bit floats.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][10]; };

void put(uint index, double value) {
    outputs[gl_GlobalInvocationID.x][2 * index] = unpackDouble2x32(value).x;
    outputs[gl_GlobalInvocationID.x][2 * index + 1] = unpackDouble2x32(value).y;
}

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    precise double x = double(int(a)) * 0.001lf, y = double(b) + 0.5lf, fused = fma(x, y, x);
    put(0, fused);
    put(1, floor(x));
    put(2, roundEven(y));
    put(3, double(float(x / y)));
    put(4, max(trunc(x), -y));
}
