// A switch whose cases each set a variable of their own, with fall-through, an inner break and a late default.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint words[]; };
layout(binding = 1) buffer Out { uint sums[]; };

#define ONE(k) case k: r[k] = x; break;
#define FOUR(k) ONE(k) ONE(k + 1) ONE(k + 2) ONE(k + 3)
#define SUM(k) r[k] * (k + 1) + r[k + 1] * (k + 2) + r[k + 2] * (k + 3) + r[k + 3] * (k + 4)

void main() {
    uint id = gl_GlobalInvocationID.x, x = words[2 * id];
    uint r[44] = uint[](0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    switch (int(id % 50)) {
        FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20) FOUR(24) FOUR(28) FOUR(32)
        case 36: r[36] = x; if (x % 2 == 0) break;
        case 37: r[37] = x; break;
        default: r[38] = x;
        case 39: r[39] = x; break;
        FOUR(40)
    }
    sums[id] = SUM(0) + SUM(4) + SUM(8) + SUM(12) + SUM(16) + SUM(20) + SUM(24) + SUM(28) + SUM(32) + SUM(36) + SUM(40);
}
