// The inputs that are not interpolated.
#version 450
layout(location = 0) out vec4 results[2];

void main() {
    results = vec4[](gl_FragCoord, vec4(gl_FrontFacing, gl_HelperInvocation, gl_SampleMaskIn[0], gl_SampleID));
}
