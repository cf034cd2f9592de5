// Loads and stores at levels of storage images, with AMD's extension.
#version 460
#extension GL_AMD_shader_image_load_store_lod : require
layout(local_size_x = 2) in;
layout(binding = 0, r32ui) uniform uimage2D square;
layout(binding = 1, r32ui) uniform uimage1DArray rows;
layout(binding = 2, r32ui) uniform uimage3D box;

void main() {
    int i = int(gl_LocalInvocationIndex);
    imageStoreLodAMD(square, ivec2(i, 1), 1, imageLoadLodAMD(square, ivec2(2 * i, 3), 0) + 100);
    imageStoreLodAMD(rows, ivec2(0, 1), i + 1, imageLoadLodAMD(rows, ivec2(0, 0), i + 1) + 100);
    imageStoreLodAMD(box, ivec3(0, 0, i), 1, imageLoadLodAMD(box, ivec3(1, 1, 2 * i + 1), 0) + 100);
}
