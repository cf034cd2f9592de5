// With AMD's extension a gather has a level, a bias, or else the level that derivatives give.
#version 460
#extension GL_AMD_texture_gather_bias_lod : require
layout(binding = 0) uniform sampler2D levels;
layout(location = 0) out vec4 named;
layout(location = 1) out vec4 biased;
layout(location = 2) out vec4 implicit;

void main() {
    // A pixel covers two texels of level 0.
    vec2 place = (gl_FragCoord.xy + 0.375) / 8.0;
    named = textureGatherLodAMD(levels, place, float(int(gl_FragCoord.x) % 3));
    biased = gl_FragCoord.y < 3.0 ? textureGather(levels, place, 0, 1.0) : vec4(0);
    implicit = textureGather(levels, place);
}
