// Interpolation at a place that the shader chooses.
#version 450
layout(location = 0) in vec2 perspective;
layout(location = 1) noperspective in vec2 linear;
layout(location = 0) out vec4 results[2];

void main() {
    results[0] = vec4(interpolateAtCentroid(perspective), interpolateAtSample(perspective, 0));
    results[1] = vec4(interpolateAtOffset(linear, vec2(0.25, -0.375)), interpolateAtOffset(perspective, vec2(0)));
}
