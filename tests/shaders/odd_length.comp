// Sums a buffer of 16-bit numbers that may end within a dword.
#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(binding = 0) readonly buffer Halves { uint16_t halves[]; };
layout(binding = 1) writeonly buffer Sum { uint sum; };

void main() {
    uint total = 0;
    for (int i = 0; i < 4; i++) if (i < halves.length()) total += uint(halves[i]);
    sum = total;
}
