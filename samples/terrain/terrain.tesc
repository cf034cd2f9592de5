#version 450
// Divides near edges more finely than far ones. Two patches agree on the edge between them.
layout(vertices = 4) out;
layout(push_constant) uniform View { vec3 eye; float detail; };

layout(location = 0) in vec2 ground[];
layout(location = 0) out vec2 corner[];

// The ends of the edges at u = 0, v = 0, u = 1 and v = 1.
const ivec2 EDGES[4] = {{0, 2}, {0, 1}, {1, 3}, {2, 3}};

void main() {
    corner[gl_InvocationID] = ground[gl_InvocationID];
    ivec2 ends = EDGES[gl_InvocationID];
    vec2 middle = 0.5 * (ground[ends.x] + ground[ends.y]);
    gl_TessLevelOuter[gl_InvocationID] = detail / distance(vec3(middle, 0), eye);
    barrier();
    if (gl_InvocationID < 2) {
        gl_TessLevelInner[gl_InvocationID] =
            0.5 * (gl_TessLevelOuter[1 - gl_InvocationID] + gl_TessLevelOuter[3 - gl_InvocationID]);
    }
}
