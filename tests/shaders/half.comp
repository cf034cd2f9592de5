// 16-bit floats, rounded after each operation.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uint outputs[][4]; };

void main() {
    uint id = gl_GlobalInvocationID.x, a = inputs[id].x, b = inputs[id].y;
    f16vec2 x = f16vec2(vec2(a % 2000, b % 2000) / 16), y = f16vec2(vec2(b % 999, a % 777) / 64 + 0.5);
    precise f16vec2 result = x * y + x;
    outputs[id] = uint[](packFloat2x16(result), packFloat2x16(min(x, y)), uint(x.x), uint(x.y < y.y));
}
