#version 450
// Darkens the pixels near an edge.
layout(location = 0) in vec3 color;
layout(location = 1) noperspective in vec3 toEdges;
layout(location = 0) out vec4 pixel;

void main() {
    float nearest = min(toEdges.x, min(toEdges.y, toEdges.z));
    pixel = vec4(color * mix(0.2, 1.0, smoothstep(0.0, 1.1, nearest)), 1);
}
