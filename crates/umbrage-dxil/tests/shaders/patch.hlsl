// dxc -T hs_6_0: both functions have loops whose values are read after them.
struct Point { float4 place : PLACE; float extra[2] : EXTRA; };
struct Constants { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
uint trips;

Constants constants(InputPatch<Point, 3> given, OutputPatch<Point, 3> made)
{
    Constants result;
    float sum = 1;
    [loop] for (uint trip = 0; trip < (trips & 7); ++trip) {
        sum += made[trip % 3].place.x;
        if (sum > 3) break;
    }
    [unroll] for (uint edge = 0; edge < 3; ++edge) result.edges[edge] = sum * given[edge].extra[1];
    result.inside = sum;
    return result;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("constants")]
Point main(InputPatch<Point, 3> given, uint id : SV_OutputControlPointID)
{
    Point result = given[id];
    [loop] for (uint trip = 0; trip < 8 && result.place.x < 2; ++trip) result.place.x += given[trip % 3].extra[0];
    return result;
}
