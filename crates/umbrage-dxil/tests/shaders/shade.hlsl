// dxc -T ps_6_0: textures, derivatives, a discard and the functions that model 5 lacks.
Texture2D<float4> colours : register(t0);
Texture2DArray<float> depths : register(t1);
SamplerState smooth : register(s0);
SamplerComparisonState nearer : register(s1);

float4 main(float4 position : SV_Position, float3 uv : TEXCOORD) : SV_Target
{
    float4 colour = colours.Sample(smooth, uv.xy, int2(1, -2)) + colours.GatherGreen(smooth, uv.yx);
    colour.x += depths.SampleCmpLevelZero(nearer, uv, 0.5) + colours.Load(int3(position.xy, 0)).w + ddx_fine(uv.x);
    float unit = clamp(uv.z, -1, 1);
    colour.y += asin(unit) + acos(unit * 0.5) + atan(uv.y) + tan(unit) + sinh(unit) + cosh(unit) + tanh(unit * 3);
    clip(uv.x + 0.5);
    return colour;
}
