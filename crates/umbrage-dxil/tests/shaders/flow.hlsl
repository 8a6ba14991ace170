// dxc -T cs_6_0: branches, loops, a switch, and every kind of memory.
cbuffer Settings : register(b0) { uint trips; float scale; int2 bias; float2x2 turn; }
struct Item { float3 place; uint kind; };
StructuredBuffer<Item> items : register(t0);
RWStructuredBuffer<float4> results : register(u0);
groupshared uint total;
static const float weights[4] = { 0.5, 1.5, -2.0, 4.0 };

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    if (id == 0) total = 0;
    GroupMemoryBarrierWithGroupSync();
    float sums[4] = { 0, 0, 0, 0 };
    int last = -1;
    [loop] for (uint row = 0; row < (trips & 7); ++row) {
        [loop] for (uint column = 0; column < 4; ++column) {
            Item item = items[id * 4 + row + column];
            if (item.kind == 3) continue;
            if (item.kind > 5 + id) break;
            switch (item.kind & 3) {
            case 0: sums[column] += item.place.x; break;
            case 1: case 2: sums[row & 3] += item.place.y * weights[column]; break;
            default: last = (int(row) - bias.x) / 3 + bias.y % 5; break;
            }
        }
        if (sums[0] > 3) break;
    }
    InterlockedAdd(total, last);
    GroupMemoryBarrierWithGroupSync();
    results[id] = float4(mul(turn, float2(sums[0], sums[1])), sums[2] * scale + sums[3], total & 255);
}
