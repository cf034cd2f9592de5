// Fine and coarse derivatives of a product.
#version 450
layout(location = 0) out vec4 results[1];

void main() {
    float area = gl_FragCoord.x * gl_FragCoord.y;
    results[0] = vec4(dFdxFine(area), dFdyFine(area), dFdxCoarse(area), fwidthCoarse(area));
}
