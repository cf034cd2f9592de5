// A discard is all that keeps a uniform index of a buffer in range.
#version 450
layout(push_constant) uniform Push { uint index; };
layout(binding = 0) coherent buffer Tints { float tints[]; };
layout(location = 0) out vec4 results[1];

void main() {
    float tint = 2;
    if (gl_FragCoord.y < 4) {
        if (index >= 2) discard;
        tint = tints[index];
    }
    results[0] = vec4(dFdx((tint + 1) * gl_FragCoord.x), 0, 0, 1);
}
