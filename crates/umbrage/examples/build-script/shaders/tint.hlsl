#include "colour.hlsli"

Texture2D<float4> image;
SamplerState bilinear;
float3 tint;

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float4 texel = image.Sample(bilinear, uv);
    return float4(luma(texel.rgb) * tint, texel.a);
}
