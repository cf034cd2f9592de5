// Samples and derivatives of varyings in branches that split quads, and after some pixels have returned.
#version 450
layout(binding = 0) uniform sampler2D ruler;
layout(binding = 1) uniform sampler2DArray sheets;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 results[5];

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    results = vec4[](vec4(0), vec4(0), vec4(0), vec4(0), vec4(0));
    if ((pixel.x + pixel.y) % 2 == 0) {
        results[0] = texture(ruler, uv + 1.0 / 64);
    } else {
        results[0] = textureOffset(ruler, uv.yx + 1.0 / 64, ivec2(1, 0), 1.0);
        results[1] = vec4(dFdx(uv.x), dFdyFine(3 * uv.y), textureQueryLod(ruler, uv));
    }
    for (int i = 0; i < pixel.x % 3; i++) results[2] += texture(sheets, vec3(uv + 1.0 / 64, i));
    if (pixel.x % 2 == 1) return;
    results[3] = texture(ruler, 2 * uv + 1.0 / 64);
    results[4] = vec4(fwidth(uv), 0, 0);
}
