// A ringed planet over a sea at dusk, which the README shows.

float noise(float2 at)
{
    float2 cell = floor(at), weight = smoothstep(0, 1, frac(at));
    uint4 corner = (uint(cell.x + 512) + uint4(0, 1, 0, 1)) * 73856093u ^ (uint(cell.y + 512) + uint4(0, 0, 1, 1)) * 19349663u;
    float4 value = ((corner ^ corner >> 13) * 1274126177u >> 16) / 65535.0;
    return lerp(lerp(value.x, value.y, weight.x), lerp(value.z, value.w, weight.x), weight.y);
}

// The horizon is at y = 0, and y grows upwards.
float3 sky(float2 at)
{
    float3 colour = lerp(float3(1.0, 0.5, 0.25), float3(0.06, 0.07, 0.25), sqrt(saturate(at.y * 1.5)));
    float2 place = at - float2(0.35, 0.3);
    float2 ring = float2(place.x + place.y * 0.25, (place.y - place.x * 0.25) * 4.5);
    float body = smoothstep(0.203, 0.197, length(place));
    float3 normal = float3(place, sqrt(saturate(0.04 - dot(place, place)))) * 5;
    float3 bands = lerp(float3(1.0, 0.75, 0.5), float3(0.8, 0.45, 0.35), noise(float2(0, ring.y * 9)));
    colour = lerp(colour, colour * 0.35 + bands * saturate(dot(normal, float3(-0.8, -0.2, 0.45))), body);
    float dust = smoothstep(0.075, 0.065, abs(length(ring) - 0.35)) * (0.35 + 0.5 * noise(length(ring) * 70));
    return lerp(colour, float3(1.0, 0.85, 0.7), dust * (ring.y < 0 ? 1 : 1 - body));
}

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float2 at = float2(uv.x * 3 - 1.5, 0.66 - uv.y);
    if (at.y > 0)
        return float4(sky(at), 1);
    float2 sea = float2(at.x, 1) / (0.06 - at.y);
    float wave = noise(sea * float2(2.5, 9)) + noise(sea * float2(6, 23)) / 2 - 0.75;
    return float4(sky(float2(at.x + wave * at.y * 0.3, -at.y * (1.4 + wave * 0.7))) * float3(0.6, 0.65, 0.8), 1);
}
