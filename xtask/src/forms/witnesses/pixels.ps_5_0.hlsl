// A discard on zero, and derivatives and doubles in the last components of a register.
RWStructuredBuffer<double2> doubles : register(u2);

void main(float2 x : X, uint keeps : KEEPS, out float4 across : SV_Target0, out float4 down : SV_Target1)
{
    if (!keeps)
        discard;
    across = float4(1, 2, ddx_fine(x));
    down = float4(1, 2, ddy_fine(x));
    doubles[0] = double2(doubles[1].x + 1, x.y) * doubles[2];
}
