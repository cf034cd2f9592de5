#version 450
layout(vertices = 3) out;
layout(location = 0) in vec4 value[];
layout(location = 0) out vec4 next[];
layout(location = 1) patch out float sum;

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    next[gl_InvocationID] = 2 * value[(gl_InvocationID + 1) % 3];
    barrier();
    if (gl_InvocationID == 2) {
        sum = next[0].z + next[1].z;
        gl_TessLevelOuter = float[](2, 3, 1, 1);
        gl_TessLevelInner = float[](3, 1);
    }
}
