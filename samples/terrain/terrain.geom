#version 450
// Lights each triangle, and tells its pixels how far they are from its three edges.
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;

layout(location = 0) in vec3 place[];
layout(location = 0) out vec3 color;
layout(location = 1) noperspective out vec3 toEdges;

const vec2 HALF_PICTURE = vec2(320, 200);

void main() {
    vec3 normal = normalize(cross(place[1] - place[0], place[2] - place[0]));
    float light = 0.12 + max(dot(normal * sign(normal.z), normalize(vec3(-0.7, -0.2, 0.6))), 0.0);

    vec2 pixels[3];
    for (int i = 0; i < 3; i++) {
        pixels[i] = HALF_PICTURE * gl_in[i].gl_Position.xy / gl_in[i].gl_Position.w;
    }
    float twiceArea = abs(determinant(mat2(pixels[1] - pixels[0], pixels[2] - pixels[0])));

    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        color = light * mix(vec3(0.03, 0.22, 0.25), vec3(0.95, 0.62, 0.3), smoothstep(-0.15, 0.45, place[i].z));
        toEdges = vec3(0);
        toEdges[i] = twiceArea / distance(pixels[(i + 1) % 3], pixels[(i + 2) % 3]);
        EmitVertex();
    }
}
