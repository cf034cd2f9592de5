// A tube round a trefoil knot. Each instance is one ring of it, as a triangle strip.
#version 450
layout(push_constant) uniform Scene { vec3 eye; float aspect; };
layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec3 tangent;
layout(location = 3) out vec2 uv;

const float TURN = 6.2831853, RINGS = 240, SIDES = 32, RADIUS = 0.4;

vec3 knot(float along) {
    float angle = along * TURN, distance = 1.5 + 0.62 * cos(3 * angle);
    return vec3(distance * sin(2 * angle), distance * cos(2 * angle), 0.72 * sin(3 * angle));
}

void main() {
    uv = vec2((gl_InstanceIndex + gl_VertexIndex % 2) / RINGS, gl_VertexIndex / 2 / SIDES);
    vec3 centre = knot(uv.x);
    tangent = normalize(knot(uv.x + 0.002) - knot(uv.x - 0.002));
    vec3 side = normalize(cross(tangent, vec3(0, 0, 1)));
    normal = side * cos(uv.y * TURN) + cross(tangent, side) * sin(uv.y * TURN);
    position = centre + RADIUS * normal;

    vec3 forward = normalize(-eye), right = normalize(cross(forward, vec3(0, 1, 0)));
    vec3 seen = (position - vec3(0, 0.09, 0) - eye) * mat3(right, cross(forward, right), forward);
    gl_Position = vec4(seen.xy * vec2(1 / aspect, 1) * 3.3, seen.z - 1, seen.z);
}
