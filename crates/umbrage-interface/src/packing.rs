//! Gives the elements of a signature their registers as DXC does, so that our stages link with those that it compiled.
//!
//! Each takes the first place that is free, in the order of the source. A signature that is the start of another is
//! therefore packed as that one is.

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
    /// Whether an array goes on from it into the register before, and into the one after.
    indexed: [bool; 2],
    /// A system value in it allows no more indexing than its own.
    is_indexing_fixed: bool,
}

#[derive(Clone, Copy)]
struct Request {
    rows: usize,
    columns: usize,
    class: ElementClass,
    usage: RegisterUse,
}

impl Request {
    fn indexed(self, row: usize) -> [bool; 2] {
        [row > 0, row + 1 < self.rows]
    }

    fn fixes_indexing(self) -> bool {
        self.class != ElementClass::Arbitrary && !self.usage.holds_distances
    }

    /// Whether one of its rows fits a register.
    fn fits(self, row: usize, register: &SharedRegister, column: usize) -> bool {
        let (left, rest) = register.columns.split_at(column);
        let (own, right) = rest.split_at(self.columns);
        let is_within = |inner: [bool; 2], outer: [bool; 2]| inner[0] <= outer[0] && inner[1] <= outer[1];
        own.iter().all(Option::is_none)
            && left.iter().flatten().all(|&other| other <= self.class)
            && right.iter().flatten().all(|&other| other >= self.class)
            && register.usage.is_none_or(|usage| usage == self.usage)
            && (!register.is_indexing_fixed || is_within(self.indexed(row), register.indexed))
            && (!self.fixes_indexing() || is_within(register.indexed, self.indexed(row)))
    }

    /// Takes the first place among some registers, and gives its register and its column.
    fn place(self, registers: &mut [SharedRegister], first: usize) -> Option<(usize, usize)> {
        // An array of factors leaves the start of its registers to others.
        let columns =
            if self.class == ElementClass::Factor && self.rows > 1 { 3 } else { 0 }..=4 - self.columns;
        let mut places = (first..=REGISTERS.checked_sub(self.rows)?)
            .flat_map(|row| columns.clone().map(move |column| (row, column)));
        let (row, column) = places
            .find(|&(row, column)| (0..self.rows).all(|own| self.fits(own, &registers[row + own], column)))?;
        for (own, register) in registers[row..row + self.rows].iter_mut().enumerate() {
            register.columns[column..column + self.columns].fill(Some(self.class));
            register.usage = Some(self.usage);
            register.indexed = [0, 1].map(|side| register.indexed[side] || self.indexed(own)[side]);
            register.is_indexing_fixed |= self.fixes_indexing();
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
