// dxc -T ps_6_0
float4 main(uint unread : SV_SampleIndex) : SV_Target { return 1; }
