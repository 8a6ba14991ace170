// dxc -T cs_6_2 -denorm preserve
RWStructuredBuffer<float> numbers : register(u0);

[numthreads(1, 1, 1)]
void main() { numbers[0] = numbers[1] * numbers[2]; }
