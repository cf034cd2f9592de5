#version 450
layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec4 value[];
layout(location = 0) out vec4 next;

// The second invocation draws over the first.
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        next = value[1].wzyx + 5 * value[2] + gl_InvocationID;
        EmitVertex();
    }
}
