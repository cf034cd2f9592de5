// Three words at the very end of a buffer, which gfx6 loads as four.
#version 450
layout(push_constant) uniform Push { uint index; };
struct Triple { uint x, y, z; };
layout(binding = 0) buffer Triples { Triple triples[]; };

void main() {
    Triple last = triples[index];
    triples[0] = Triple(last.z, last.y, last.x);
}
