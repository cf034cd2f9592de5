// The position of invariant_alone.vert, from inputs in another order, and with terms that other outputs use too.
#version 450
layout(push_constant) uniform Scene { mat4 view; float time; };
layout(location = 0) in vec4 pull;
layout(location = 1) in vec4 point;
layout(location = 2) in vec4 speed;
layout(location = 0) out vec4 paint;
layout(location = 1) out vec4 drift;
layout(location = 2) out vec4 column;
invariant gl_Position;

void main() {
    vec4 drag = speed * pull, fall = pull * (time * time), flight = speed * time;
    paint = drag;
    for (int i = 0; i < gl_VertexIndex; i++) paint = paint * fall + point;
    drift = flight + fall;
    vec4 moved = point + drift;
    column = view[1] * moved.y;
    gl_Position = view * moved + drag;
}
