#version 450
layout(location = 0) in vec2 corner;
layout(location = 1) in vec4 tint;
layout(location = 2) in uint count;
layout(location = 0) out vec4 value;

void main() {
    gl_Position = vec4(corner, 0, 1);
    value = tint + count;
}
