// Powers at the edges of their domain.
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer In { vec2 pairs[]; };
layout(binding = 1) buffer Out { float powers[]; };

void main() {
    vec2 pair = pairs[gl_LocalInvocationIndex];
    powers[gl_LocalInvocationIndex] = pow(pair.x, pair.y);
}
