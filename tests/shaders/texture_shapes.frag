// Every shape of image, and its size.
#version 450
layout(binding = 0) uniform sampler1D line;
layout(binding = 1) uniform sampler1DArray lines;
layout(binding = 2) uniform sampler2DArray sheets;
layout(binding = 3) uniform sampler3D volume;
layout(binding = 4) uniform samplerCube cube;
layout(binding = 5) uniform samplerCubeArray cubes;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 results[8];

void main() {
    vec2 at = uv + 1.0 / 64;
    vec3 direction = vec3(uv * 2 - vec2(0.97, 1.07), int(gl_FragCoord.x) % 2 == 0 ? 0.43 : -0.43);
    results[0] = texture(line, at.x);
    results[1] = texture(lines, vec2(at.x, at.y * 3));
    results[2] = textureLod(sheets, vec3(at, at.x * 3), 1);
    results[3] = texture(volume, vec3(at, 1 - at.x));
    results[4] = texture(cube, direction);
    results[5] = texture(cubes, vec4(direction, at.y));
    results[6] = vec4(textureSize(sheets, 1), textureQueryLevels(sheets));
    results[7] = vec4(textureSize(lines, 0), textureSize(volume, 0).z, textureSize(cubes, 0).z);
}
