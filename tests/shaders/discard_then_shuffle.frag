// A derivative after a discard and a shuffle, which is a loop on the older chips.
#version 460
#extension GL_KHR_shader_subgroup_shuffle : require
layout(location = 0) out vec4 color;

void main() {
    if (int(gl_FragCoord.x) == 1) discard;
    float above = subgroupShuffle(gl_FragCoord.y, gl_SubgroupInvocationID & ~3u);
    color = vec4(above, dFdx(gl_FragCoord.x), 0, 0);
}
