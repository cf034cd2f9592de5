// A stripe for each instance, from attributes of both rates, with its bottom clipped off.
#version 450
layout(location = 0) in vec2 corner;
layout(location = 1) in int column;
layout(location = 2) in vec4 color;
layout(location = 0) flat out vec4 paint;
out float gl_ClipDistance[1];

void main() {
    paint = vec4(color.rgb, gl_InstanceIndex);
    gl_Position = vec4((corner.x + column) / 2, corner.y * 2 - 1, 0, 1);
    gl_ClipDistance[0] = 0.75 - corner.y;
}
