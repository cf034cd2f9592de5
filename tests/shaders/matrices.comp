// Matrices of both layouts in a uniform buffer, and push constants.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Matrices { mat3 by_column; layout(row_major) mat3 by_row; };
layout(binding = 1) writeonly buffer Outputs { vec4 outputs[]; };
layout(push_constant) uniform Push { vec3 shift; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    vec3 point = vec3(id, id % 5, 1) + shift;
    outputs[id] = vec4(by_column * by_row * point, by_row[id % 3][id / 3 % 3]);
}
