#version 450
// Each stage of the chain mixes its inputs in its own way, so a pixel shows what all of them did.
layout(push_constant) uniform Push { float seed; };
layout(location = 0) out vec4 value;
layout(location = 5) out vec4 unread;

void main() {
    gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);
    value = vec4(seed, gl_VertexIndex, seed * gl_VertexIndex, 1);
    unread = vec4(sqrt(seed));
}
