// dxc -T ms_6_5
[outputtopology("triangle")] [numthreads(1, 1, 1)]
void main() { SetMeshOutputCounts(0, 0); }
