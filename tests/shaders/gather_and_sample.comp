// A gather and a sample through one sampler.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) buffer Data { vec2 place; float sampled; vec4 gathered; };

void main() {
    gathered = textureGather(picture, place);
    sampled = textureLod(picture, place, 0).x;
}
