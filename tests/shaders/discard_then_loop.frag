// Discarded pixels go on as helpers through loops and votes, but take no part in a vote, and end a loop that only
// their discard would have ended.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(push_constant) uniform Push { int rounds; float tints[2]; };
layout(location = 0) out vec4 results[2];

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    bool is_cut = pixel.x > pixel.y;
    if (is_cut) discard;
    float x = 0;
    for (int i = 0; i < rounds; i++) x += gl_FragCoord.x;
    float y = 0;
    for (int i = 0; i < pixel.x; i++) y += 3;
    int endless = 0;
    if (pixel.y >= 6) while (is_cut || endless < rounds) endless++;
    float tint = tints[is_cut ? 1 << 20 : 1];
    results[1] = vec4(subgroupMax(int(is_cut)), subgroupBallot(is_cut) == uvec4(0), subgroupBroadcastFirst(is_cut), endless);
    results[0] = pixel.y >= 6 ? vec4(0) : vec4(1);
    results[0] *= vec4(dFdxFine(x), dFdxFine(y), dFdxFine(tint * gl_FragCoord.x), 1);
}
