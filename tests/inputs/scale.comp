#version 450
#ifndef GROUP
#define GROUP 4
#endif
layout(local_size_x = GROUP) in;
layout(constant_id = 3) const float factor = 2.0;
layout(binding = 0) buffer Data { float data[]; };

void main() {
    data[gl_LocalInvocationIndex] *= factor;
}
