// Gathers from integer images of each kind that needs its own way round the hardware's fault.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) uniform usampler2D plane;
layout(binding = 1) uniform usampler2D unnormalized;
layout(binding = 2) uniform usamplerCube bytes;
layout(binding = 3) uniform isamplerCubeArray signed_bytes;
layout(binding = 4) uniform usamplerCube words;
layout(binding = 5) buffer Places { vec4 direction; vec2 place; };
layout(binding = 6) buffer Texels { uvec4 texels[]; };

void main() {
    texels[0] = textureGather(plane, place);
    texels[1] = textureGather(unnormalized, place * 4);
    texels[2] = textureGather(bytes, direction.xyz);
    texels[3] = textureGather(signed_bytes, direction, 1);
    texels[4] = textureGather(words, direction.xyz);
}
