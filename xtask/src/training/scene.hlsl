// Passes of the kind that engines have. The compiler is trained on them, and nothing draws with them.

#include "common.hlsli"

struct Vertex
{
    float3 position : POSITION;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD0;
#if SKINNED
    uint4 bones : BLENDINDICES;
    float4 weights : BLENDWEIGHT;
#endif
};

struct Varyings
{
    float4 clipPosition : SV_Position;
    float3 position : WORLD;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD0;
    nointerpolation uint tint : TINT;
};

RWTexture2D<float4> g_target : BIND(u, 9);
RWStructuredBuffer<uint> g_histogram : BIND(u, 10);

Varyings Transform(Vertex input, uint instance : SV_InstanceID)
{
    const uint4 record = g_instances.Load4(instance * 16);
    float4 position = float4(input.position, 1.0);
#if SKINNED
    float4x4 pose = 0;
    for (uint i = 0; i < 4; i++)
        pose += g_bones[input.bones[i]] * input.weights[i];
    position = mul(pose, position);
    input.normal = mul((float3x3)pose, input.normal);
#endif
    Varyings output = (Varyings)0;
    output.position = position.xyz + asfloat(record.xyz);
    output.clipPosition = mul(g_camera.viewProjection, float4(output.position, 1.0));
    output.normal = normalize(input.normal);
    output.uv = input.uv;
    output.tint = record.w;
    return output;
}

float4 Lit(in Varyings input, bool isFront : SV_IsFrontFace) : SV_Target0
{
    const float4 albedo = g_albedo.Sample(g_linear, input.uv) * Colour::Unpack(input.tint);
    clip(albedo.a - 0.5);
    const float4 bump = g_normals.Sample(g_linear, input.uv);

    Surface surface;
    surface.position = input.position;
    surface.normal = normalize((isFront ? input.normal : -input.normal) + ddx(input.position) * (bump.x - 0.5));
    surface.albedo = albedo.rgb;
    surface.roughness = bump.z;
    surface.metalness = bump.w;

    float3 colour = g_environment.SampleLevel(g_linear, reflect(input.position - g_camera.position, surface.normal), bump.z * 8);
    [loop]
    for (uint index = 0; index < min(g_lightCount, MOST_LIGHTS); ++index)
    {
        if (g_lights[index].range <= 0)
            continue;
        colour += Shade(surface, g_lights[index]);
    }
    return float4(Colour::ToDisplay(colour * g_camera.exposure), albedo.a);
}

#ifdef CS
groupshared uint s_bins[64];

[numthreads(8, 8, 1)]
void Gather(uint3 pixel : SV_DispatchThreadID, uint lane : SV_GroupIndex)
{
    s_bins[lane] = 0;
    GroupMemoryBarrierWithGroupSync();
    if (all(pixel.xy < g_targetSize))
    {
        uint state = pixel.x + pixel.y * g_targetSize.x + asuint(g_time), left = TAPS;
        const float3 normal = g_normals[pixel.xy].xyz * 2 - 1;
        float3 sum = 0;
        while (left-- > 0)
            sum += g_environment.SampleLevel(g_linear, SampleHemisphere(normal, state), 0);
        g_target[pixel.xy] = float4(sum / TAPS, length(PositionFromDepth(pixel.xy / float2(g_targetSize), g_albedo.Load(int3(pixel.xy, 0)).a)));
        InterlockedAdd(s_bins[clamp(int(log2(Colour::Luminance(sum)) * 4 + 32), 0, 63)], 1);
    }
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(g_histogram[lane], s_bins[lane]);
}
#endif
