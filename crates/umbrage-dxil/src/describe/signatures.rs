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

fn system_value(kind: u32, index: u32, domain: Option<Domain>) -> SystemValue {
    use SystemValue::*;
    match (kind, domain) {
        (1, _) => VertexId,
        (2, _) => InstanceId,
        (3, _) => Position,
        (4, _) => RenderTargetArrayIndex,
        (5, _) => ViewportArrayIndex,
        (6, _) => ClipDistance,
        (7, _) => CullDistance,
        (10, _) => PrimitiveId,
        (12, _) => SampleIndex,
        (13, _) => IsFrontFace,
        (14, _) => Coverage,
        (16, _) => Target,
        (17, _) => Depth,
        (18, _) => DepthLessEqual,
        (19, _) => DepthGreaterEqual,
        (20, _) => StencilRef,
        (25, Some(Domain::Isoline)) => [LineDensityFactor, LineDetailFactor][usize::from(index != 0)],
        (25, Some(Domain::Triangle)) => TriangleEdgeFactor,
        (25, _) => QuadEdgeFactor,
        (26, Some(Domain::Triangle)) => TriangleInsideFactor,
        (26, _) => QuadInsideFactor,
        (28, _) => Barycentrics,
        (29, _) => ShadingRate,
        _ => None,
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
    const INTERPOLATIONS: [Interpolation; 8] = {
        use Interpolation::*;
        [
            Constant,
            Constant,
            Linear,
            Centroid,
            NoPerspective,
            NoPerspectiveCentroid,
            Sample,
            NoPerspectiveSample,
        ]
    };
    let (mut elements, mut all) =
        (Vec::with_capacity(list.iter().len()), Vec::with_capacity(list.iter().len()));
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
        elements.extend((0..rows).map(|row| Element {
            semantic: semantic.to_string(),
            index: node.at(4).word(row as usize),
            system_value: system_value(kind, row, domain),
            ty,
            precision: if is_native { Precision::Full } else { precision },
            register: register.map(|first| first + row),
            mask,
            used: mask,
            stream: stream as u8,
            interpolation: INTERPOLATIONS[interpolation as usize % 8],
            location: None,
            varying: None,
        }));
    }
    Ok((elements, all))
}
