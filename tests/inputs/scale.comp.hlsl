[[vk::constant_id(3)]] const float factor = 2.0;
RWStructuredBuffer<float> data : register(u0);

[numthreads(4, 1, 1)]
void main(uint i : SV_GroupIndex) {
    data[i] *= factor;
}
