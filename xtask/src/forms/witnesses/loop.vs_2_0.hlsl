// A loop with a constant count, in which components change places.
float4 a;

float4 main(float4 v : POSITION, float4 w : NORMAL) : POSITION
{
    [loop] for (int i = 0; i < 20; i++) {
        w += abs(v) * a;
        v = v.yzwx;
    }
    return v * w;
}
