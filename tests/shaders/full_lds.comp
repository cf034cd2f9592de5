// Shared variables that fill the LDS of gfx6 exactly.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Words { uint words[]; };
shared uint one;
shared uint many[8184];
shared uint few[7];

void main() {
    one = 1;
    many[words[0]] = 2;
    few[words[1]] = 3;
    barrier();
    words[0] = one;
    words[1] = many[8183] * few[6];
}
