// dxc -T cs_6_6 -enable-16bit-types: waves, heaps, and numbers of 16 and 64 bits.
RWByteAddressBuffer results : register(u0);
groupshared uint64_t wide;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    if (id == 0) wide = 0xffffffff;
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(wide, uint64_t(id));
    GroupMemoryBarrierWithGroupSync();
    Buffer<uint> heap = ResourceDescriptorHeap[NonUniformResourceIndex(id)];
    uint at = id * 32;
    results.Store<int64_t>(at, int64_t(wide) / -int64_t(id + 1));
    results.Store<float16_t>(at + 8, float16_t(2048) + float16_t(id));
    results.Store<int16_t>(at + 10, (int16_t(id) - int16_t(2)) >> 1);
    results.Store(at + 12, WaveActiveSum(id) + 100 * WavePrefixProduct(id + 1));
    results.Store(at + 16, WaveMultiPrefixSum(id + 1, WaveMatch(id & 1)));
    results.Store(at + 20, WaveReadLaneAt(id * 5, 3 - id) + heap[0]);
    results.Store(at + 24, dot4add_i8packed(0x01ff0280, 0x01010101 * (id + 1), 0));
    results.Store(at + 28, uint(pack_clamp_u8(int4(300, -5, id, 7))));
}
