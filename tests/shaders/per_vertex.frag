// Interpolates by hand, with AMD's extension.
#version 460
#extension GL_AMD_shader_explicit_vertex_parameter : require
layout(location = 1) __explicitInterpAMD in vec2 raw;
layout(location = 2) flat in vec2 provoking;
layout(location = 0) out vec4 colors[5];

void main() {
    vec2 a = interpolateAtVertexAMD(raw, 0), b = interpolateAtVertexAMD(raw, 1), c = interpolateAtVertexAMD(raw, 2);
    mat2 edges = mat2(b - a, c - a);
    colors[0] = vec4(a + edges * gl_BaryCoordSmoothAMD, a + edges * gl_BaryCoordNoPerspAMD);
    colors[1] = vec4(a + edges * gl_BaryCoordSmoothCentroidAMD, a + edges * gl_BaryCoordNoPerspCentroidAMD);
    colors[2] = vec4(a + edges * gl_BaryCoordSmoothSampleAMD, a + edges * gl_BaryCoordNoPerspSampleAMD);
    colors[3] = vec4(a + edges * gl_BaryCoordPullModelAMD.xy / gl_BaryCoordPullModelAMD.z, gl_BaryCoordPullModelAMD.z, 0);
    colors[4] = vec4(a + b + c, provoking);
}
