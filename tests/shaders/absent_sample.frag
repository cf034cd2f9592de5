// Interpolation at a sample that does not exist gives some value, which is not used.
#version 450
layout(push_constant) uniform Push { int number; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 results[1];

void main() {
    vec2 at_sample = interpolateAtSample(uv, number);
    results[0] = vec4(mix(uv, at_sample, bvec2(number == 0)), 0, 1);
}
