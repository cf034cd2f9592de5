// A discard is all that keeps an index of the push constants in range.
#version 450
layout(push_constant) uniform Push { float tints[2]; };
layout(binding = 0) readonly buffer Rows { uint rows[]; };
layout(location = 0) out vec4 results[1];

void main() {
    uint tint = rows[int(gl_FragCoord.y) / 2];
    if (tint >= 2) discard;
    results[0] = vec4(dFdx(tints[tint] * gl_FragCoord.x), 0, 0, 1);
}
