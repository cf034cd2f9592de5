// Atomics on a buffer and on shared memory, whose results do not depend on their order.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) buffer Totals { uint64_t wide_sum; uint sum, most, parity, tickets, ticket_sum; int least; uint bins[8]; };
shared uint shared_bins[8];

void main() {
    uint id = gl_LocalInvocationID.x, x = data[id];
    if (id < 8) shared_bins[id] = 0;
    barrier();
    atomicAdd(wide_sum, uint64_t(x) << 8);
    atomicAdd(sum, x);
    atomicMax(most, x >> 1);
    atomicXor(parity, x);
    atomicMin(least, int(x) >> 1);
    if (x % 3 == 0) atomicAdd(ticket_sum, atomicAdd(tickets, 1));
    atomicAdd(shared_bins[x % 8], 1);
    atomicCompSwap(data[id], x & ~1u, id);
    barrier();
    if (id < 8) atomicExchange(bins[id], shared_bins[id]);
}
