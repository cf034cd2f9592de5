// A demoted pixel still serves its neighbours' derivatives, but stores nothing.
#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) buffer Counter { uint survivors; };
layout(location = 0) out vec4 results[1];

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    if ((pixel.x + pixel.y) % 3 == 0) demote;
    atomicAdd(survivors, 1);
    float is_helper = float(helperInvocationEXT());
    results[0] = vec4(dFdxFine(is_helper), dFdyFine(is_helper), dFdxFine(float(pixel.x * pixel.x)), 1);
}
