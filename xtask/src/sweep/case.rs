//! One call, and the shader that shows its result.

use umbrage_base::{Model, Profile, Stage};
use umbrage_runner::{ModelVersion, ScriptJob};

#[derive(Clone, Debug)]
pub(super) struct Case {
    /// Any statements, and after the last `;` the values to show. They may read the uniforms `a`, `b`, `c`, `f4`,
    /// `i4` and `u4` and the varying `v`, and write `x`, `y`, `s` and `g`. `w` is `a`, varied.
    pub code: String,
    /// Of `a`, `c`, `x` and `y`; and of `b`.
    pub types: [String; 2],
    /// The type of the object `o`, if there is one.
    pub object: Option<String>,
    pub profile: Profile,
}

const SHARED: &str = "
SamplerState p; SamplerComparisonState q; sampler old;
groupshared int shared_int; groupshared uint shared_uint;
struct Result { float4 f[4] : SEMANTIC0; int4 n : SEMANTIC4; };
struct Vertex { float4 v : V; };";

const PATCH: &str = "struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor;";

fn entry_point(stage: Stage) -> String {
    match stage {
        Stage::Pixel | Stage::Vertex => "Result main(float4 v : V) { return compute(v); }".into(),
        Stage::Geometry => "[maxvertexcount(1)] void main(point Vertex i[1], inout PointStream<Result> stream) { stream.Append(compute(i[0].v)); }".into(),
        Stage::Domain => format!("{PATCH} }};\n[domain(\"tri\")] Result main(Patch patch, OutputPatch<Vertex, 3> i) {{ return compute(i[0].v); }}"),
        Stage::Hull => format!(
            "{PATCH} Result r; }};
Patch constants(InputPatch<Vertex, 3> i) {{ Patch patch = (Patch)1; patch.r = compute(i[0].v); return patch; }}
[domain(\"tri\")] [partitioning(PARTITIONING)] [outputtopology(\"point\")] [outputcontrolpoints(3)]
[patchconstantfunc(\"constants\")] void main(InputPatch<Vertex, 3> i) {{}}"
        ),
        _ => "RWStructuredBuffer<Result> results;\n[numthreads(1, 1, 1)] void main(uint3 id : SV_GroupID) { results[id.x] = compute(id.xyzx); }".into(),
    }
}

impl Case {
    pub(super) fn new(code: impl Into<String>, ty: &str, profile: Profile) -> Self {
        Self { code: code.into(), types: [ty.into(), ty.into()], object: None, profile }
    }

    pub(super) fn name(&self) -> String {
        let [first, second] = &self.types;
        let types = if first == second { first.clone() } else { format!("{first} {second}") };
        format!("{} {} `{}`", self.profile, self.object.as_ref().unwrap_or(&types), self.code)
    }

    pub(super) fn job(&self) -> ScriptJob {
        let (statements, values) = self.code.rsplit_once(';').unwrap_or(("", &self.code));
        let ([a, b], stage) = (&self.types, self.profile.stage);

        // Wave operations need a value that differs between lanes.
        let statements = match self.code.contains("(w") {
            true => &format!("{a} w = a + ({a})(v.x * 3); {statements}"),
            false => statements,
        };
        let object = self.object.as_ref().map_or(String::new(), |ty| format!("{ty} o;"));
        let source = format!(
            "cbuffer Inputs {{ {a} a; {b} b; {a} c; float4 f4; int4 i4; uint4 u4; }};{SHARED}
struct Pair {{ float2 first; int second; }};
{object}
Result compute(float4 v) {{
    {a} x = 0, y = 0; uint4 s = 0; float4 g = 0;
    {statements};
    float f[] = {{ {values}, (float4x4)-7 }};
    int n[] = {{ {values}, (int4)-7 }};
    Result r = {{ (float[16])f, (int[4])n }};
    return r;
}}
{}
",
            entry_point(stage)
        );
        let partitionings = ["fractional_odd", "fractional_even", "pow2"];
        let partitioning =
            partitionings.into_iter().find(|name| self.code.contains(name)).unwrap_or("integer");
        let source = source.replace("PARTITIONING", &format!("\"{partitioning}\""));
        let source = source.replace("SEMANTIC", if stage == Stage::Pixel { "SV_Target" } else { "R" });
        let has_16_bits = source.contains("16_t")
            || ["16(", "dot2add"].iter().any(|it| self.code.contains(it) && !self.code.contains("f32tof16"));
        let flags = if self.profile.model >= Model::V6_0 {
            Vec::from_iter(
                (has_16_bits && self.profile.model >= Model::V6_2).then_some("-enable-16bit-types"),
            )
        } else if self.code.contains("old") || a.starts_with("half") {
            vec!["-Gec"]
        } else {
            Vec::new()
        };
        ScriptJob {
            stage: Some(stage),
            model: ModelVersion::of(self.profile),
            source: source.into(),
            is_bytecode: false,
            flags,
        }
    }
}
