// Large arrays that are zeroed, copied, and passed by value.
#version 450
#extension GL_EXT_null_initializer : require
layout(local_size_x = 64) in;
struct Table { uvec4 rows[80]; };
layout(binding = 0) readonly buffer In { Table table; };
layout(binding = 1) buffer Out { uvec4 results[]; };
shared Table staged;

uint pick(Table copy, uint row) { return copy.rows[row].y; }

void main() {
    uint id = gl_GlobalInvocationID.x, counts[301] = {};
    counts[3 * id % 301] = 5;
    Table changed = table;
    changed.rows[id % 64].x = id;
    if (gl_LocalInvocationIndex == 9) staged = changed;
    barrier();
    Table again = staged;
    again.rows[id % 3].w = 0;
    results[id] = uvec4(counts[300 - id % 5] + counts[id], pick(table, id % 61), changed.rows[id / 2].x,
        again.rows[id % 64].x ^ again.rows[id % 64].w);
}
