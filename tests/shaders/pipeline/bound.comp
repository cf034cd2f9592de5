#version 450
// Reads each kind of binding that a caller's layout can move.
layout(local_size_x = 2) in;
layout(push_constant) uniform Push { uint first; uint second; };
layout(set = 0, binding = 0) uniform Block { uvec4 numbers[2]; };
layout(set = 0, binding = 1) readonly buffer Parts { uint words[]; } parts[2];
layout(set = 1, binding = 0) uniform sampler2D image;
layout(set = 2, binding = 0) writeonly buffer Results { uvec4 results[]; };

void main() {
    uint id = gl_LocalInvocationID.x;
    uint texel = uint(textureLod(image, vec2(1.25, 0.5), 0).x);
    results[id] = uvec4(numbers[id].y + numbers[1].w, parts[0].words[id] + parts[1].words[id], texel, first + second);
}
