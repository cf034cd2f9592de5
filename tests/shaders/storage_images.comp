// Loads, stores and atomics on images and texel buffers.
#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) readonly uniform image2D source;
layout(binding = 1, rgba8) writeonly uniform image2D mirrored;
layout(binding = 2, r32ui) uniform uimage3D counts;
layout(binding = 3) uniform usamplerBuffer weights;
layout(binding = 4, rg32ui) writeonly uniform uimageBuffer places;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID);
    int id = int(gl_LocalInvocationIndex);
    imageStore(mirrored, ivec2(imageSize(mirrored).x - 1 - at.x, at.y), imageLoad(source, at).bgra);
    imageAtomicAdd(counts, ivec3(at % 2, at.y / 4), texelFetch(weights, id).x);
    imageStore(places, id, uvec4(at.x, at.y + textureSize(weights), 0, 0));
}
