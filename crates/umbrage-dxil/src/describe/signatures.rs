//! Signatures. DXIL's elements have rows, and each row becomes an element of the interface.

use umbrage_interface::*;

use crate::bitcode::{LlvmModule, MetadataNode};
use crate::error::Result;

/// More than the components of four streams.
const MOST_ELEMENTS: usize = 1024;
const LONGEST_SEMANTIC: usize = 1024;

#[derive(Clone, Copy)]
pub(crate) struct ElementRows {
    pub first: u32,
    pub count: u32,
}

/// How DXIL spells a system value.
pub(crate) struct SystemValueCodes {
    pub value: SystemValue,
    pub name: &'static str,
    /// Its number in the metadata, and that in a signature's chunk.
    pub kind: u8,
    pub in_chunk: u8,
}

macro_rules! system_values {
    ($($value:ident $name:literal $kind:literal $in_chunk:literal;)+) => {
        pub(crate) const SYSTEM_VALUES: &[SystemValueCodes] =
            &[$(SystemValueCodes { value: SystemValue::$value, name: $name, kind: $kind, in_chunk: $in_chunk }),+];
    };
}

system_values! {
    VertexId "SV_VertexID" 1 6;
    InstanceId "SV_InstanceID" 2 8;
    Position "SV_Position" 3 1;
    RenderTargetArrayIndex "SV_RenderTargetArrayIndex" 4 4;
    ViewportArrayIndex "SV_ViewportArrayIndex" 5 5;
    ClipDistance "SV_ClipDistance" 6 2;
    CullDistance "SV_CullDistance" 7 3;
    PrimitiveId "SV_PrimitiveID" 10 7;
    SampleIndex "SV_SampleIndex" 12 10;
    IsFrontFace "SV_IsFrontFace" 13 9;
    Coverage "SV_Coverage" 14 66;
    Target "SV_Target" 16 64;
    Depth "SV_Depth" 17 65;
    DepthLessEqual "SV_DepthLessEqual" 18 68;
    DepthGreaterEqual "SV_DepthGreaterEqual" 19 67;
    StencilRef "SV_StencilRef" 20 69;
    QuadEdgeFactor "SV_TessFactor" 25 11;
    TriangleEdgeFactor "SV_TessFactor" 25 13;
    LineDetailFactor "SV_TessFactor" 25 15;
    LineDensityFactor "SV_TessFactor" 25 16;
    QuadInsideFactor "SV_InsideTessFactor" 26 12;
    TriangleInsideFactor "SV_InsideTessFactor" 26 14;
    Barycentrics "SV_Barycentrics" 28 23;
    ShadingRate "SV_ShadingRate" 29 24;

    CullPrimitive "SV_CullPrimitive" 30 25;
}

/// By DXIL's numbers, of which 0 says that there is no mode.
pub(crate) const INTERPOLATIONS: [Interpolation; 8] = {
    use Interpolation::*;
    [Constant, Constant, Linear, Centroid, NoPerspective, NoPerspectiveCentroid, Sample, NoPerspectiveSample]
};

fn system_value(kind: u32, index: u32, domain: Option<Domain>) -> SystemValue {
    use SystemValue::*;
    match (
        SYSTEM_VALUES.iter().find(|codes| u32::from(codes.kind) == kind).map_or(None, |codes| codes.value),
        domain,
    ) {
        (QuadEdgeFactor, Some(Domain::Isoline)) => {
            [LineDensityFactor, LineDetailFactor][usize::from(index != 0)]
        }
        (QuadEdgeFactor, Some(Domain::Triangle)) => TriangleEdgeFactor,
        (QuadInsideFactor, Some(Domain::Triangle)) => TriangleInsideFactor,
        (value, _) => value,
    }
}

/// The most components that a system value has.
fn most_columns(value: SystemValue) -> u32 {
    use SystemValue::*;
    match value {
        None | Position | ClipDistance | CullDistance | Target => 4,
        Barycentrics => 3,
        _ => 1,
    }
}

pub(super) fn read(
    module: &LlvmModule,
    list: MetadataNode,
    domain: Option<Domain>,
    is_native: bool,
) -> Result<(Vec<Element>, Vec<ElementRows>)> {
    let (mut elements, mut all) =
        (Vec::with_capacity(list.iter().len()), Vec::with_capacity(list.iter().len()));
    let records_usage = !(1..5).contains(&module.named("dx.valver").at(0).word(1));
    for node in list.iter() {
        let [id, ty, kind, interpolation, rows, columns, register, column] =
            [0, 2, 3, 5, 6, 7, 8, 9].map(|at| node.word(at));
        let (semantic, stream) =
            (node.at(1).text().unwrap_or_default(), node.at(10).tagged(0).bits().unwrap_or(0));
        let (register, column) = if register == u32::MAX { (None, 0) } else { (Some(register), column) };
        let (ty, precision) = match ty {
            2 => (ComponentType::Int, Precision::Int16),
            3 => (ComponentType::Uint, Precision::Uint16),
            4 => (ComponentType::Int, Precision::Full),
            1 | 5 => (ComponentType::Uint, Precision::Full),
            8 | 11 | 12 => (ComponentType::Float, Precision::Float16),
            9 | 13 | 14 => (ComponentType::Float, Precision::Full),
            _ => return Err(module.error(format_args!("`{semantic}` has an impossible type"))),
        };
        let fits = (1..=most_columns(system_value(kind, 0, domain))).contains(&columns)
            && column <= 4 - columns
            && (1..=32).contains(&rows)
            && register.is_none_or(|first| first <= 32 - rows)
            && stream < 4;
        if !fits
            || id as usize != all.len()
            || elements.len() > MOST_ELEMENTS
            || semantic.len() > LONGEST_SEMANTIC
        {
            return Err(module.error(format_args!("`{semantic}` has an impossible place in its signature")));
        }
        all.push(ElementRows { first: elements.len() as u32, count: rows });
        let mask = ((1 << columns) - 1) << column;
        elements.extend((0..rows).map(|row| {
            Element {
                semantic: semantic.to_string(),
                index: node.at(4).word(row as usize),
                system_value: system_value(kind, row, domain),
                ty,
                precision: if is_native { Precision::Full } else { precision },
                register: register.map(|first| first + row),
                mask,
                used: node
                    .at(10)
                    .tagged(3)
                    .bits()
                    .map_or(if records_usage { 0 } else { mask }, |used| (used as u8) << column & mask),
                stream: stream as u8,
                interpolation: INTERPOLATIONS[interpolation as usize % 8],
                location: None,
                varying: None,
                row: row as u8,
            }
        }));
    }
    Ok((elements, all))
}
