// What the passes of the training scene share. As in an engine's header, each pass uses only a part of it.

#ifndef COMMON_HLSLI
#define COMMON_HLSLI

#define PI 3.14159265f
#define MOST_LIGHTS 16
#define JOIN(a, b) a##b
#define BIND(letter, number) register(JOIN(letter, number))
#define SQUARE(x) ((x) * (x))

#if defined(QUALITY) && QUALITY > 1
#    define TAPS 8
#elif !defined(QUALITY)
#    error "QUALITY must be defined"
#else
#    define TAPS 4
#endif

static const uint LIGHT_POINT = 0u;
static const uint LIGHT_SPOT = 1u;
static const uint LIGHT_SUN = 2u;
static const float2 DISC[8] = {
    float2(-0.61, 0.62), float2(0.17, -0.04), float2(-0.30, 0.79), float2(0.65, 0.49),
    float2(-0.65, 0.72), float2(0.42, 0.03), float2(-0.82, -0.27), float2(-0.71, -0.67),
};

/* One light, as the host packs it.
 * The cone holds the cosines of the inner and the outer angle. */
struct Light
{
    float3 position;
    float range;
    float3 direction;
    uint kind;
    float3 colour;
    int shadowLayer; // -1 for none.
    float2 cone;
    float2 padding;
};

struct Surface
{
    float3 position;
    float3 normal;
    float3 albedo;
    float roughness;
    float metalness;

    float3 Reflectance() { return lerp(0.04f.xxx, albedo, metalness); }
    float3 Diffuse() { return albedo * (1.0f - metalness) / PI; }
};

struct Camera
{
    float4x4 viewProjection;
    float4x4 inverseViewProjection;
    float3 position;
    float exposure;
};

cbuffer Frame : BIND(b, 0)
{
    Camera g_camera;
    float4x4 g_shadowMatrix;
    Light g_lights[MOST_LIGHTS];
    uint g_lightCount;
    float g_time;
    uint2 g_targetSize;
};

Texture2D<float4> g_albedo : BIND(t, 1);
Texture2D<float4> g_normals : BIND(t, 2);
Texture2DArray<float> g_shadows : BIND(t, 3);
TextureCube<float3> g_environment : BIND(t, 4);
StructuredBuffer<float4x4> g_bones : BIND(t, 5);
ByteAddressBuffer g_instances : BIND(t, 6);
SamplerState g_linear : BIND(s, 7);
SamplerComparisonState g_less : BIND(s, 8);

#if __HLSL_VERSION >= 2021
template <typename T>
T Remap(T value, T low, T high) { return saturate((value - low) / (high - low)); }
#else
float Remap(float value, float low, float high) { return saturate((value - low) / (high - low)); }
#endif

namespace Colour
{
    inline float Luminance(in float3 colour) { return dot(colour, float3(0.2126f, 0.7152f, 0.0722f)); }
    inline float ToDisplay(float value) { return value < 0.0031308f ? value * 12.92f : 1.055f * pow(abs(value), 1 / 2.4f) - 0.055f; }
    inline float3 ToDisplay(float3 colour) { return float3(ToDisplay(colour.r), ToDisplay(colour.g), ToDisplay(colour.b)); }

    // Eight bits for each channel, with red in the lowest.
    uint Pack(float4 colour)
    {
        const uint4 bytes = (uint4)round(saturate(colour) * 255.0f);
        return bytes.x | (bytes.y << 8) | (bytes.z << 16) | (bytes.w << 24);
    }

    float4 Unpack(uint word) { return float4(word & 0xff, (word >> 8) & 0xff, (word >> 16) & 0xff, word >> 24) / 255.0f; }
}

// Steps the state, and gives a number from 0 to 1.
float NextRandom(inout uint state)
{
    state = state * 747796405u + 2891336453u;
    uint word = (state >> ((state >> 28u) + 4u)) ^ state;
    return asfloat(0x3f800000 | (word >> 9)) - 1.0f;
}

// Two axes that are at right angles to a normal.
void MakeBasis(const float3 normal, out float3 tangent, out float3 bitangent)
{
    float3 up = abs(normal.z) < 0.999 ? float3(0, 0, 1) : float3(1, 0, 0);
    tangent = normalize(cross(up, normal));
    bitangent = cross(normal, tangent);
}

float3 SampleHemisphere(float3 normal, inout uint state)
{
    float3 tangent, bitangent;
    MakeBasis(normal, tangent, bitangent);
    float sine, cosine, radius = sqrt(NextRandom(state));
    sincos(2 * PI * NextRandom(state), sine, cosine);
    return mul(float3(radius * cosine, radius * sine, sqrt(max(0, 1 - SQUARE(radius)))), float3x3(tangent, bitangent, normal));
}

float3 PositionFromDepth(float2 uv, float depth)
{
    float4 position = mul(g_camera.inverseViewProjection, float4(uv.x * 2 - 1, 1 - uv.y * 2, depth, 1));
    return position.xyz / position.w;
}

// How much of a light reaches a place.
float Visibility(Light light, float3 position)
{
    [branch]
    if (light.shadowLayer < 0)
        return 1;

    float4 projected = mul(float4(position, 1), g_shadowMatrix);
    projected.xyz /= projected.w;
    if (any(abs(projected.xy) > 1) || projected.z <= 0)
        return 1;

    float sum = 0;
    [unroll]
    for (int tap = 0; tap < TAPS; ++tap)
    {
        float2 uv = projected.xy * float2(0.5, -0.5) + 0.5 + DISC[tap] / 1024.0;
        sum += g_shadows.SampleCmpLevelZero(g_less, float3(uv, light.shadowLayer), projected.z);
    }
    return sum / TAPS;
}

float3 Shade(Surface surface, Light light)
{
    float3 toLight = light.position - surface.position;
    float falloff = SQUARE(saturate(1 - length(toLight) / light.range));
    switch (light.kind)
    {
    case LIGHT_SUN:
        toLight = -light.direction;
        falloff = 1;
        break;
    case LIGHT_SPOT:
        falloff *= Remap(dot(normalize(-toLight), light.direction), light.cone.y, light.cone.x);
        break;
    default:
        break;
    }
    const float3 L = normalize(toLight), V = normalize(g_camera.position - surface.position), H = normalize(L + V);
    const float NdotL = saturate(dot(surface.normal, L)), NdotH = saturate(dot(surface.normal, H));
    const float alpha = max(SQUARE(surface.roughness), 1e-3f);
    const float spread = SQUARE(alpha) / (PI * SQUARE(SQUARE(NdotH) * (SQUARE(alpha) - 1) + 1));
    const float3 fresnel = lerp(surface.Reflectance(), 1, pow(1 - saturate(dot(H, V)), 5));
    return (surface.Diffuse() + spread * fresnel * 0.25) * light.colour * falloff * NdotL * Visibility(light, surface.position);
}

#endif // COMMON_HLSLI
