// Two image passes. `scene` draws shapes with one sample a pixel, so their edges are jagged. `smooth` finds each
// edge by its contrast, follows it both ways to the steps at its ends, and blends across it by as much as a straight
// line between those steps would cover.

Texture2D<float4> source : register(t0);
SamplerState bilinear : register(s0);

static const float THRESHOLD = 0.08;
static const int SEARCH = 24;

float4 cover(uint id : SV_VertexID) : SV_Position
{
    return float4(float2(id & 1, id >> 1) * 4 - 1, 0, 1);
}

float4 scene(float4 position : SV_Position) : SV_Target
{
    float2 p = position.xy - 64;
    float3 colour = lerp(float3(0.05, 0.1, 0.25), float3(0.1, 0.25, 0.35), position.y / 128);
    if (length(p) < 58 && frac(atan2(p.y, p.x) * 7 / 6.2831853 + 0.1) < 0.5)
        colour = float3(1, 0.8, 0.25);
    float2 turned = mul(float2x2(0.99, 0.14, -0.14, 0.99), p);
    if (all(abs(turned) < 26))
        colour = length(p) < 17 ? float3(0.75, 0.1, 0.15) : 1;
    return float4(colour, 1);
}

float luma(int2 pixel, int2 size)
{
    return dot(source[clamp(pixel, 0, size - 1)].rgb, float3(0.299, 0.587, 0.114));
}

float contrast(int2 pixel, int2 across, int2 size)
{
    return abs(luma(pixel, size) - luma(pixel + across, size));
}

// How many pixels further the edge goes on, and whether it then steps into this pixel's row.
float2 follow(int2 pixel, int2 along, int2 across, int2 size)
{
    int steps = 0;
    [loop] while (steps < SEARCH && contrast(pixel + along * (steps + 1), across, size) > THRESHOLD)
        steps++;
    return float2(steps, steps < SEARCH && contrast(pixel + along * steps, along, size) > THRESHOLD);
}

// The share of the pixel that belongs to its neighbour across one side.
float coverage(int2 pixel, int2 across, int2 size)
{
    if (contrast(pixel, across, size) <= THRESHOLD)
        return 0;
    float2 before = follow(pixel, -across.yx, across, size), after = follow(pixel, across.yx, across, size);
    float2 heights = saturate(0.5 - (float2(before.x, after.x) + 0.5) / (before.x + after.x + 1));
    return dot(heights, float2(before.y, after.y)) + (before.x + after.x == 0) * (before.y != after.y) * 0.125;
}

float4 smooth(float4 position : SV_Position) : SV_Target
{
    const int2 sides[4] = { int2(1, 0), int2(-1, 0), int2(0, 1), int2(0, -1) };
    int2 size;
    source.GetDimensions(size.x, size.y);
    float2 shift = 0;
    [unroll] for (int side = 0; side < 4; side++)
        shift += sides[side] * coverage(int2(position.xy), sides[side], size);
    return source.SampleLevel(bilinear, (position.xy + shift) / size, 0);
}
