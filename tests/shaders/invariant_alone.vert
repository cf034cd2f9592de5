// Computes an invariant position, and nothing else that shares its terms. See invariant_shared.vert.
#version 450
layout(push_constant) uniform Scene { mat4 view; float time; };
layout(location = 0) in vec4 point;
layout(location = 1) in vec4 speed;
layout(location = 2) in vec4 pull;
layout(location = 0) out vec4 paint;
invariant gl_Position;

void main() {
    gl_Position = view * (point + (speed * time + pull * (time * time))) + speed * pull;
    paint = vec4(1);
}
