// dxc -T ps_6_7
[WaveOpsIncludeHelperLanes]
float main(float x : X) : SV_Target {
    clip(x);
    return WaveActiveSum(x);
}
