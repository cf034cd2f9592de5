// Votes on both sides of a derivative, in quads with helpers.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(location = 0) out vec4 results[1];

void main() {
    float before = subgroupAdd(subgroupElect() ? 1 : 0);
    float slope = dFdx(gl_FragCoord.x * before);
    float after = subgroupAdd(subgroupElect() ? slope : 0.0);
    results[0] = vec4(before, slope, after, subgroupMax(double(slope)));
}
