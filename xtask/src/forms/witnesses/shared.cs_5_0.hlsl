// An atomic with a result, in shared memory.
groupshared uint flags[4];
RWStructuredBuffer<uint> results;

[numthreads(4, 1, 1)]
void main(uint thread : SV_GroupIndex)
{
    flags[thread] = results[thread];
    GroupMemoryBarrierWithGroupSync();
    InterlockedOr(flags[thread / 2], thread, results[thread]);
}
