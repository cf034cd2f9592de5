// Each line of interest makes an instruction that no other line does.
#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };
layout(buffer_reference) buffer Cell { uint value; };
layout(push_constant) uniform Push { Cell cell; };

float root(float x) {
    return sqrt(x);
}

void main() {
    float x = data[gl_LocalInvocationID.x];
    float y = root(x);
    for (uint i = 0; i < gl_LocalInvocationID.x; i++) {
        y = exp2(-y);
    }
    data[gl_LocalInvocationID.x] = floor(y);
    atomicXor(cell.value, gl_LocalInvocationID.x);
}
