#version 450
layout(triangles) in;
layout(location = 0) in vec4 value[];
layout(location = 1) patch in float sum;
layout(location = 0) out vec4 next;

void main() {
    gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
    next = value[0] + 3 * value[1] + sum;
}
