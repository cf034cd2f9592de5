#version 450
// Lifts each point of a patch to the height of the hills, and projects it.
layout(quads, fractional_odd_spacing) in;
layout(push_constant) uniform View { vec3 eye; float detail; };

layout(location = 0) in vec2 corner[];
layout(location = 0) out vec3 place;

float height(vec2 at) {
    float hills = sin(4.1 * at.x + 0.6) * cos(3.3 * at.y - 0.4) + 0.4 * sin(7.0 * (at.x - at.y));
    return 0.16 * hills + 0.42 * exp(-9.0 * dot(at, at));
}

void main() {
    vec2 at = mix(corner[0], corner[3], gl_TessCoord.xy);
    place = vec3(at, height(at));

    vec3 ahead = normalize(vec3(0, 0, -0.1) - eye), right = normalize(cross(ahead, vec3(0, 0, 1)));
    vec3 seen = (place - eye) * mat3(right, cross(ahead, right), ahead);
    gl_Position = vec4(seen.xy * vec2(1.7, 2.72), seen.z - 0.1, seen.z);
}
