// Each operation on vectors, saturated, with modifiers, and with its result over a source that it reads out of order.
RWStructuredBuffer<float4> floats : register(u1);
RWStructuredBuffer<int4> ints : register(u2);
RWStructuredBuffer<uint4> uints : register(u3);
RWStructuredBuffer<double2> doubles : register(u4);

#define SHAPES(from, to, type, formula) \
    { type##4 x = from[n].wxyz, y = from[n + 1]; to[n] = formula; n += 2; } \
    { type##4 v = from[n]; type##2 x = v.zy, y = v.wx; v.yw = formula; to[n++] = v; } \
    { type##4 v = from[n]; type x = v.z, y = v.w; v.y = formula; to[n++] = v; }
#define FLOAT(formula) SHAPES(floats, floats, float, formula) SHAPES(floats, floats, float, saturate(formula))
#define UNARY(function) FLOAT(function(x)) FLOAT(function(-x)) FLOAT(function(abs(x)))
#define INT(formula) SHAPES(ints, ints, int, formula)
#define UINT(formula) SHAPES(uints, uints, uint, formula)

void main(float4 angles : ANGLES, out float4 sines : SV_Target)
{
    uint n = 0;
    UNARY(exp2) UNARY(log2) UNARY(frac) UNARY(sqrt) UNARY(rsqrt) UNARY(rcp) UNARY(sin) UNARY(cos)
    UNARY(round) UNARY(floor) UNARY(ceil) UNARY(trunc)
    FLOAT(min(x, y)) FLOAT(max(x, y)) FLOAT(x / y) FLOAT(x != y) FLOAT(x < y ? abs(x) : y)
    { ints[n] = floats[n].wxyz; n++; uints[n] = floats[n].wxyz; n++; }
    INT(min(x, y)) INT(max(x, y)) INT(x * y) INT(x != y) INT(x == y) INT(x < y) INT(x >= y) INT(x << 3 >> 20)
    INT(x ^ y) INT(~x) INT(-x) INT(firstbithigh(x))
    UINT(min(x, y)) UINT(max(x, y)) UINT(x / y) UINT(x % y) UINT(x < y) UINT(x >= y) UINT((x & 0xff) | (y & ~0xff))
    UINT(countbits(x)) UINT(reversebits(x)) UINT(firstbitlow(x)) UINT(firstbithigh(x))
    { uint2 v = uints[n].xy; uints[n].x = v.x / v.y; uints[n].z = v.x % v.y; n++; }
    { uint4 v = uints[n]; uints[n + 1] = v / 10; uints[n] = v % 10; n += 2; }
    doubles[0] = floats[n].xy;
    doubles[1] = ints[n].xy;
    doubles[2] = uints[n].xy;
    sines = float4(sin(angles.xy), cos(angles.zw));
}
