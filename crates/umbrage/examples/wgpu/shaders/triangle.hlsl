struct Corner
{
    float4 position : SV_Position;
    float3 colour : COLOR;
};

Corner corner(uint index : SV_VertexID)
{
    float angle = radians(120.0 * index);
    Corner result = { float4(0.9 * sin(angle), 0.9 * cos(angle), 0, 1), float3(index == uint3(0, 1, 2)) };
    return result;
}

float4 shade(Corner input) : SV_Target { return float4(input.colour, 1); }
