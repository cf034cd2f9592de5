// Every way to choose a mip level.
#version 450
#extension GL_ARB_sparse_texture_clamp : require
layout(binding = 0) uniform sampler2D ruler;
layout(binding = 1) uniform sampler2D blended;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 results[8];

void main() {
    vec2 at = uv + 1.0 / 64;
    results[0] = texture(ruler, at);
    results[1] = texture(ruler, at, 1.0);
    results[2] = textureLod(ruler, at, int(gl_FragCoord.x) % 4);
    results[3] = textureLod(ruler, at, 0);
    results[4] = textureGrad(ruler, at, vec2(0.5, 0), vec2(0, 0.25));
    results[5] = textureClampARB(ruler, at, 2.0);
    results[6] = textureLod(blended, at, 0.5);
    results[7] = textureQueryLod(ruler, at * 2).xyxy;
}
