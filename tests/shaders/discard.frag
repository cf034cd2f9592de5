// Discards in a branch and in a loop.
#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 results[1];

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    if (pixel.y == 2) discard;
    int sum = 0;
    for (int i = 0; i < pixel.x; i++) {
        sum += i + pixel.y;
        if (sum == 15) discard;
    }
    results[0] = vec4(uv, sum, 1);
}
