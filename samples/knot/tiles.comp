// Paints the texture: four by four tiles in staggered rows, with their height in alpha.
#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) writeonly uniform image2D tiles;

const vec3 glazes[4] = vec3[](vec3(0.01, 0.3, 0.36), vec3(0.02, 0.1, 0.34), vec3(0.03, 0.42, 0.4), vec3(0.9, 0.36, 0.05));

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID);
    vec2 at = (texel + 0.5) * 4 / imageSize(tiles);
    at.y += 0.5 * floor(at.x);
    uvec2 tile = uvec2(at) % 4;
    vec2 to_edge = 0.5 - abs(fract(at) - 0.5);
    float height = smoothstep(0.02, 0.13, to_edge.x) * smoothstep(0.02, 0.13, to_edge.y);
    vec3 glaze = glazes[(tile.y + tile.x * tile.x / 2) % 4];
    imageStore(tiles, texel, vec4(mix(vec3(0.03), glaze, smoothstep(0.1, 0.6, height)), height));
}
