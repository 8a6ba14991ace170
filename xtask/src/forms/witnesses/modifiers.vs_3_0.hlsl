// Modifiers, comparisons, and results over their sources.
float4 a, b;

float4 main(float4 v : POSITION, float4 w : NORMAL) : POSITION
{
    v = frac(abs(v)) + abs(w);
    v = min(-v, a) * -w;
    v = max(v, b);
    v += -abs(v) >= abs(v);
    v *= -v >= w;
    v.x = pow(v.x, a.x);
    return v;
}
