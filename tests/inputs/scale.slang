[[vk::constant_id(3)]] const float factor = 2.0;
RWStructuredBuffer<float> data;

[shader("compute")]
[numthreads(4, 1, 1)]
void scale(uint i : SV_GroupIndex) {
    data[i] *= factor;
}
