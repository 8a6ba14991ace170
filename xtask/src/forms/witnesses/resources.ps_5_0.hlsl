// Whole gathers, loads of one channel with a status, and atomics with constant operands.
Texture2D<float4> colours;
Texture2DMS<float> depths;
SamplerState plain;
SamplerComparisonState comparing;
RWTexture2D<float> heights : register(u1);
RWStructuredBuffer<uint> counts : register(u2);
RWStructuredBuffer<int> levels : register(u3);
RWByteAddressBuffer bytes : register(u4);

float4 main(float2 uv : UV, int2 offset : OFFSET, out float depth : SV_Depth) : SV_Target
{
    uint status[3], old[8];
    int signed_old[2];
    float4 sum = colours.GatherCmpRed(comparing, uv, 0.5, offset);
    sum *= colours.GatherCmpRed(comparing, uv, 0.25, offset, status[0]);
    sum *= colours.GatherRed(plain, uv, offset, status[1]);
    sum *= heights.Load(offset, status[2]);
    InterlockedAnd(counts[0], 3, old[0]);
    InterlockedOr(counts[1], 3, old[1]);
    InterlockedXor(counts[2], 3, old[2]);
    InterlockedMin(counts[3], 3, old[3]);
    InterlockedMax(counts[4], 3, old[4]);
    InterlockedCompareExchange(counts[5], 3, 4, old[5]);
    bytes.InterlockedCompareExchange(0, 3, 4, old[6]);
    InterlockedOr(counts[offset.x], 3, old[7]);
    InterlockedMin(levels[0], 3, signed_old[0]);
    InterlockedMax(levels[1], 3, signed_old[1]);
    for (int i = 0; i < 8; i++)
        sum *= old[i];
    depth = depths.Load(offset, 0);
    bool is_mapped = CheckAccessFullyMapped(status[0]) && CheckAccessFullyMapped(status[1]);
    return is_mapped && CheckAccessFullyMapped(status[2]) ? sum * signed_old[0] * signed_old[1] : 0;
}
