float4 main(float4 v : POSITION, float4 w : NORMAL) : POSITION
{
    return v >= w;
}
