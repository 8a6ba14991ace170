// Results in the last components of a register, which FXC chooses for the second half of an output.
#define FLOAT(n, formula) floats[n] = float4(1, 2, formula);
#define UINT(n, formula) uints[n] = uint4(1, 2, formula);

void main(float2 x : X, uint2 a : A, uint2 b : B, out float4 floats[12] : FLOATS, out uint4 uints[9] : UINTS)
{
    FLOAT(0, exp2(x)) FLOAT(1, log2(x)) FLOAT(2, frac(x)) FLOAT(3, sqrt(x)) FLOAT(4, rsqrt(x)) FLOAT(5, rcp(x))
    FLOAT(6, sin(x)) FLOAT(7, cos(x + 1)) FLOAT(8, round(x)) FLOAT(9, floor(x)) FLOAT(10, ceil(x)) FLOAT(11, trunc(x))
    UINT(0, min(a, b)) UINT(1, max(a, b)) UINT(2, a / b) UINT(3, b % a)
    UINT(4, countbits(a)) UINT(5, reversebits(a)) UINT(6, firstbitlow(a)) UINT(7, ~a)
    UINT(8, int2(a << 3) >> 20)
}
