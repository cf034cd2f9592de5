#version 450
// Sends the even vertices of each triangle to one stream, and the odd one to another.
layout(triangles) in;
layout(points, max_vertices = 3) out;
layout(location = 0) in vec4 value[];
layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out float even;
layout(location = 1, stream = 2, xfb_buffer = 1, xfb_offset = 0) out float odd;

void main() {
    for (int i = 0; i < 3; i++) {
        if ((i & 1) == 0) {
            even = value[i].z;
            EmitStreamVertex(0);
        } else {
            odd = value[i].y;
            EmitStreamVertex(2);
        }
    }
}
