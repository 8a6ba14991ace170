// Modifiers, results over their sources, and a loop that ends at a constant.
float4 a, b;
sampler2D image;

float4 main(float2 uv : TEXCOORD) : COLOR
{
    float4 v = tex2D(image, ddx(uv));
    v = frac(abs(v));
    v = lerp(a, v.wxyz, b);
    v = max(v * v, b);
    v.x = pow(v.x, a.x);
    v.y = dot(-v, b);
    [loop] while (v.x >= a.w)
        v *= tex2Dlod(image, v);
    return v;
}
