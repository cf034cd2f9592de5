// Each quad is a square of the work group, and has derivatives and a level of detail.
#version 460
#extension GL_KHR_compute_shader_derivatives : require
layout(local_size_x = 6, local_size_y = 4, local_size_z = 3) in;
layout(derivative_group_quadsKHR) in;
layout(binding = 0) writeonly buffer Out { vec4 results[]; };
layout(binding = 1) uniform sampler2D levels;

void main() {
    uvec3 id = gl_LocalInvocationID;
    float value = float(id.x * id.x * (id.y + 1) + 7 * id.z);
    uint level = (id.x / 2 + id.y / 2 + id.z) % 3;
    float texel = texture(levels, vec2(id.xy % 2 << level) / 4.0).x;
    results[gl_LocalInvocationIndex] = vec4(dFdxFine(value), dFdyFine(value), texel, id.x + 10 * id.y + 100 * id.z);
}
