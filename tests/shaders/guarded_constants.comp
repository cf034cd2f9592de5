// Once the loops are unrolled, reads that never run have constant indices out of range.
#version 450
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 4) in;
layout(push_constant) uniform Push { int first; int count; uint words[4]; };
layout(binding = 0) readonly buffer Bytes { uint8_t bytes[]; };
layout(binding = 1) writeonly buffer Results { uint results[]; };

void main() {
    uint sum = words[gl_LocalInvocationIndex];
    for (int i = 0; i < 4; i++) if (i >= first) sum += words[i - 3];
    for (int i = 0; i < 32; i++) if (i < count) sum += words[i];
    if (bytes.length() > 4100) sum += uint(bytes[4100]);
    results[gl_LocalInvocationIndex] = sum;
}
