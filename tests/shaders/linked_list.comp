// Each lane follows a list of physical pointers for its own number of nodes.
#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value, number; };
layout(binding = 0) writeonly buffer Outputs { uint sums[]; };
layout(binding = 1) buffer Visits { uint visits[]; };
layout(push_constant) uniform Push { Node head; };

void main() {
    uint id = gl_GlobalInvocationID.x, sum = 0;
    Node node = head;
    for (uint i = 0; i < id % 40; i++) {
        sum += node.value;
        node = node.next;
    }
    atomicAdd(visits[node.number], 1);
    sums[id] = sum;
}
