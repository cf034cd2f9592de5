// AMD's extensions for three operands, cube faces and the clock.
#version 460
#extension GL_AMD_shader_trinary_minmax : require
#extension GL_AMD_gcn_shader : require
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_ARB_shader_clock : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uint given[]; };
layout(binding = 1) writeonly buffer Extremes { uint extremes[][10]; };
layout(binding = 2) writeonly buffer Faces { float faces[][3]; };

void main() {
    uint i = gl_LocalInvocationIndex, x = given[i], y = given[i + 1], z = given[i + 2];
    uint64_t start = timeAMD();
    ivec3 s = ivec3(x, y, z);
    vec3 f = vec3(s >> 12);
    vec3 direction = vec3(1, 2, 4) * (1 - 2 * ivec3(uvec3(i, i >> 1, i >> 2) & 1));
    direction = i / 8 % 3 == 0 ? direction : i / 8 % 3 == 1 ? direction.yzx : direction.zxy;
    vec2 place = cubeFaceCoordAMD(direction);
    faces[i] = float[](cubeFaceIndexAMD(direction), place.x, place.y);
    extremes[i] = uint[](min3(x, y, z), mid3(x, y, z), max3(x, y, z),
                         min3(s.x, s.y, s.z), mid3(s.x, s.y, s.z), max3(s.x, s.y, s.z),
                         int(min3(f.x, f.y, f.z)), int(mid3(f.x, f.y, f.z)), int(max3(f.x, f.y, f.z)),
                         uint(packUint2x32(clock2x32ARB()) > start));
}
