// AMD's operations across lanes, with every third lane inactive.
#version 460
#extension GL_AMD_shader_ballot : require
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uint given[]; };
layout(binding = 1) buffer Outputs { uint results[][12]; };

void main() {
    uint i = gl_LocalInvocationIndex, x = given[i];
    uint all = addInvocationsAMD(x), least = minInvocationsInclusiveScanAMD(int(x));
    if (i % 3 == 0) return;
    results[i] = uint[](all, least, swizzleInvocationsAMD(x, uvec4(3, 3, 0, 1)), swizzleInvocationsAMD(7u, uvec4(1, 0, 3, 2)),
                        swizzleInvocationsMaskedAMD(x, uvec3(28, 1, 8)), swizzleInvocationsMaskedAMD(x, uvec3(31, 0, 16)),
                        writeInvocationAMD(x, 77u, 40), mbcntAMD(0xF0F0F0F0F0F0F0F0ul),
                        addInvocationsExclusiveScanNonUniformAMD(x), maxInvocationsNonUniformAMD(x),
                        int(addInvocationsNonUniformAMD(float(i))), int(maxInvocationsInclusiveScanNonUniformAMD(float(i % 7))));
}
