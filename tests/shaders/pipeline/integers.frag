#version 450
// It does not fit the chain, whose varying holds floats.
layout(location = 0) flat in ivec4 counts;
layout(location = 0) out vec4 color;

void main() {
    color = counts;
}
