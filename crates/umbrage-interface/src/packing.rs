//! Gives the elements of a signature their registers as DXC does, so that our stages link with those that it compiled.
//!
//! Each takes the first place that is free, in the order of the source. A signature that is the start of another is
//! therefore packed as that one is.

use std::ops::Range;

use umbrage_base::Stage;

use crate::{Element, Interface, Interpolation, Precision, ShaderFlags, SystemValue, WhichSignature};

const REGISTERS: usize = 32;
const DISTANCE_REGISTERS: usize = 2;

/// Within a register, these must stand in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ElementClass {
    Arbitrary,
    Factor,
    /// A system value that the pipeline reads.
    Interpreted,
    /// One that the pipeline makes.
    Generated,
}

/// What the elements of one register have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
struct RegisterUse {
    interpolation: Option<Interpolation>,
    has_16_bits: bool,
    holds_distances: bool,
}

#[derive(Clone, Default)]
struct SharedRegister {
    columns: [Option<ElementClass>; 4],
    usage: Option<RegisterUse>,
    /// Whether an array passes through it. No system value can be part of what is indexed.
    is_indexed: bool,
    /// The registers of an array of tessellation factors in it, which no other array may pass beyond.
    factors: Option<Range<usize>>,
}

#[derive(Clone, Copy)]
struct Request {
    rows: usize,
    columns: usize,
    class: ElementClass,
    usage: RegisterUse,
}

impl Request {
    fn fits(self, register: &SharedRegister, rows: &Range<usize>, column: usize) -> bool {
        let (left, rest) = register.columns.split_at(column);
        let (own, right) = rest.split_at(self.columns);
        let has_system_value = register.columns.iter().any(|&it| it >= Some(ElementClass::Interpreted));
        let is_within_factors =
            register.factors.as_ref().is_none_or(|it| it.start <= rows.start && rows.end <= it.end);
        let may_be_indexed = match self.class {
            _ if self.usage.holds_distances => true,
            ElementClass::Interpreted | ElementClass::Generated => !register.is_indexed,
            _ => self.rows == 1 || !has_system_value && is_within_factors,
        };
        own.iter().all(Option::is_none)
            && left.iter().flatten().all(|&other| other <= self.class)
            && right.iter().flatten().all(|&other| other >= self.class)
            && register.usage.is_none_or(|usage| usage == self.usage)
            && may_be_indexed
    }

    /// Takes the first place among some registers, and gives its register and its column.
    fn place(self, registers: &mut [SharedRegister], first: usize) -> Option<(usize, usize)> {
        // An array of factors leaves the start of its registers to others.
        let columns =
            if self.class == ElementClass::Factor && self.rows > 1 { 3 } else { 0 }..=4 - self.columns;
        let mut places = (first..=REGISTERS.checked_sub(self.rows)?)
            .flat_map(|row| columns.clone().map(move |column| (row, column)));
        let (row, column) = places.find(|&(row, column)| {
            let rows = row..row + self.rows;
            registers[rows.clone()].iter().all(|register| self.fits(register, &rows, column))
        })?;
        for register in &mut registers[row..row + self.rows] {
            register.columns[column..column + self.columns].fill(Some(self.class));
            register.usage = Some(self.usage);
            register.is_indexed |= self.rows > 1;
            if self.class == ElementClass::Factor && self.rows > 1 {
                register.factors = Some(row..row + self.rows);
            }
        }
        Some((row, column))
    }
}

/// `None` for a system value that has no register.
fn class_of(value: SystemValue, stage: Stage, which: WhichSignature) -> Option<ElementClass> {
    use SystemValue::*;
    Some(match value {
        None => ElementClass::Arbitrary,
        PrimitiveId if (stage, which) == (Stage::Geometry, WhichSignature::Input) => return Option::None,
        PrimitiveId if which == WhichSignature::PatchConstant => ElementClass::Interpreted,
        PrimitiveId | IsFrontFace => ElementClass::Generated,
        QuadEdgeFactor | QuadInsideFactor | TriangleEdgeFactor | TriangleInsideFactor | LineDetailFactor
        | LineDensityFactor => ElementClass::Factor,
        Position
        | ClipDistance
        | CullDistance
        | RenderTargetArrayIndex
        | ViewportArrayIndex
        | VertexId
        | InstanceId
        | ShadingRate
        | Target => ElementClass::Interpreted,
        _ => return Option::None,
    })
}

impl Interface {
    /// The elements of a signature, to change.
    pub fn signature_mut(&mut self, which: WhichSignature) -> &mut Vec<Element> {
        match which {
            WhichSignature::Input => &mut self.inputs,
            WhichSignature::Output => &mut self.outputs,
            WhichSignature::PatchConstant => &mut self.patch_constants,
        }
    }

    /// Sets the registers and the masks of a signature for DXIL. The error is the first element that finds no room.
    pub fn pack_signature(&mut self, which: WhichSignature) -> Result<(), usize> {
        let (stage, is_native) = (self.profile.stage, self.flags.contains(ShaderFlags::NATIVE_16_BITS));
        let is_interpolated =
            which != WhichSignature::PatchConstant || !matches!(stage, Stage::Hull | Stage::Domain);
        let (mut registers, mut stream, mut position) = (<[SharedRegister; REGISTERS]>::default(), 0, 0);
        for rows in self.signature_mut(which).chunk_by_mut(|_, next| next.row != 0) {
            let first = &rows[0];
            if std::mem::replace(&mut stream, first.stream) != first.stream {
                registers = Default::default();
            }
            let usage = RegisterUse {
                interpolation: is_interpolated.then_some(first.interpolation),
                has_16_bits: is_native && first.precision != Precision::Full,
                holds_distances: matches!(
                    first.system_value,
                    SystemValue::ClipDistance | SystemValue::CullDistance
                ),
            };
            let place = match class_of(first.system_value, stage, which) {
                None => None,
                Some(_) if first.system_value == SystemValue::Target => Some((first.index as usize, 0)),
                Some(class) => {
                    // The input assembler fills whole registers.
                    let is_assembled = (stage, which) == (Stage::Vertex, WhichSignature::Input);
                    let start = registers.iter().take_while(|it| is_assembled && it.usage.is_some()).count();
                    Some(
                        Request { rows: rows.len(), columns: first.width(), class, usage }
                            .place(&mut registers, start)
                            .ok_or(position)?,
                    )
                }
            };
            if usage.holds_distances
                && registers.iter().filter(|it| it.usage.is_some_and(|it| it.holds_distances)).count()
                    > DISTANCE_REGISTERS
            {
                return Err(position);
            }
            position += rows.len();
            for (at, row) in rows.iter_mut().enumerate() {
                let (old, new) = (row.first_component(), place.map_or(0, |(_, column)| column));
                (row.mask, row.used) = (row.mask >> old << new, row.used >> old << new);
                row.register = place.map(|(first, _)| (first + at) as u32);
            }
        }
        Ok(())
    }
}
