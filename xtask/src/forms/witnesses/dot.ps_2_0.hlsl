float4 main(float2 a : TEXCOORD0, float2 b : TEXCOORD1) : COLOR
{
    return dot(a, b);
}
