// dxc -T ps_6_2 -denorm ftz
float4 main(sample float2 unread : UV) : SV_Target { return 1; }
