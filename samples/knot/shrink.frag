// Averages each four pixels of the scene, which smooths its edges, and puts a glow behind it.
#version 450
layout(binding = 0) uniform sampler2D scene;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec4 front = texture(scene, uv);
    vec3 glow = mix(vec3(0.035, 0.045, 0.07), vec3(0.004, 0.005, 0.009), smoothstep(0, 0.7, distance(uv, vec2(0.5))));
    color = vec4(front.rgb + glow * (1 - front.a), 1);
}
