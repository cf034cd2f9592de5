// Elementary functions of floats.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][12]; };

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    float x = float(a % 1000) / 200 - 2.5, y = float(b % 1000) / 250 + 0.25;
    float results[] = float[](sin(x), cos(x), exp(x), log(y), pow(y, x), sqrt(y), inversesqrt(y), x / y, atan(x, y),
                              tanh(x), smoothstep(-1, y, x), mix(x, y, 0.25));
    for (int i = 0; i < 12; i++) outputs[id][i] = floatBitsToUint(results[i]);
}
