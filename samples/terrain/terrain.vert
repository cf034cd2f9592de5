#version 450
// The corners of a grid of square patches on the ground. Each instance is one patch.
const int SIDE = 6;

layout(location = 0) out vec2 ground;

void main() {
    ivec2 cell = ivec2(gl_InstanceIndex % SIDE, gl_InstanceIndex / SIDE);
    ivec2 corner = ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    ground = vec2(cell + corner) * (2.0 / SIDE) - 1.0;
}
