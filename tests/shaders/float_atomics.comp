// Float atomics of each width in each kind of memory. All sums are exact, so their order does not show.
#version 460
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 128) in;
struct Totals { double wide[3]; float single[3]; float16_t narrow[6]; };
layout(binding = 0) buffer Bound { Totals bound, copied; uint tickets[128]; float beyond[]; };
layout(buffer_reference) buffer Pointer { Totals totals; };
layout(push_constant) uniform Push { Pointer pointer; };
shared Totals local;

#define GATHER(array, type) atomicAdd(array[0], type(x)); atomicMin(array[1], type(x)); atomicMax(array[2], type(x))
#define GATHER_ALL(totals) GATHER(totals.wide, double); GATHER(totals.single, float); GATHER(totals.narrow, float16_t)

void main() {
    uint i = gl_LocalInvocationIndex;
    float x = float(i % 16) - 5;
    if (i == 0) local = bound;
    barrier();
    GATHER_ALL(bound);
    GATHER_ALL(local);
    GATHER_ALL(pointer.totals);
    // Each invocation gets another old value, and a NaN changes no extreme.
    atomicAdd(tickets[uint(atomicAdd(local.narrow[3], 1.0hf))], 1);
    atomicMin(bound.single[1], uintBitsToFloat(0x7FC00000));
    atomicMax(local.single[2], uintBitsToFloat(0x7FC00000));
    if (i == 5) atomicExchange(local.narrow[5], atomicExchange(local.narrow[4], 3.0hf) + 1.0hf);
    barrier();
    if (i == 0) copied = local;
}
