//! Finds the member of a buffer's or a record's type that an address names, for the targets that have typed memory.

use smallvec::SmallVec;
use umbrage_interface::{BaseType, BlockStruct, BlockType};

use super::integer_range;
use crate::{Function, Inst, Op, Operand};

const ROW_BYTES: u32 = 16;

/// Where an access starts.
pub struct Address {
    /// The element of a structured buffer.
    element: Operand,
    /// With each index that is not constant taken as 0.
    bytes: u32,
    /// Those indices, and the stride of each in bytes.
    indices: SmallVec<[(Operand, u32); 2]>,
}

/// One index of an access chain: a constant, plus an operand if that is there.
#[derive(Clone, Copy, PartialEq)]
pub struct PathIndex {
    /// What is known of it.
    pub constant: u32,
    /// What is added at run time.
    pub dynamic: Operand,
}

/// A scalar in a buffer.
#[derive(Clone)]
pub struct Leaf {
    /// All the way to the scalar.
    pub path: SmallVec<[PathIndex; 6]>,
    /// Its type.
    pub scalar: BaseType,
    /// How far into the scalar the address is.
    pub byte: u32,
    /// What it can be moved together with.
    pub container: Container,
    /// Whether the range of each operand in the path keeps it inside its array.
    pub is_in_bounds: bool,
}

/// What a [`Leaf`] can be moved together with, by leaving out the last indices of its path.
#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    /// Nothing.
    None,
    /// Of so many lanes. The last index is the leaf's.
    Vector(u8),
    /// A column-major matrix of so many rows and columns. The last two indices are the leaf's row and column.
    Columns(u8, u8),
}

/// No path leads to the address.
pub struct NoPath;

impl Address {
    /// That of a load, a store or an atomic, with these operands.
    pub fn of(function: &Function, inst: &Inst, operands: &[Operand]) -> Result<Self, NoPath> {
        let is_uniform = inst.op == Op::LoadUniform;
        let (element, mut offset, unit) =
            if is_uniform { (Operand::NONE, operands[1], ROW_BYTES) } else { (operands[1], operands[2], 1) };
        let (mut constant, mut indices) = (if is_uniform { inst.offset } else { 0 }, SmallVec::new());
        while let Some(sum) = offset.present() {
            let (added, rest) = match function.definition(sum).map(|inst| (inst, function.operands(inst))) {
                None => (function.splat_bits(sum).ok_or(NoPath)? as u32, Operand::NONE),
                Some((inst, &[index, rest])) if inst.op == Op::ElementOffset => {
                    indices.push((index, inst.target.wrapping_mul(unit)));
                    (inst.offset, rest)
                }
                Some((inst, &[rest, added])) if inst.op == Op::IAdd && inst.ty.lanes == 1 => {
                    (function.splat_bits(added).ok_or(NoPath)? as u32, rest)
                }
                Some(_) => return Err(NoPath),
            };
            (constant, offset) = (constant.wrapping_add(added), rest);
        }
        Ok(Self { element, bytes: constant.wrapping_mul(unit), indices })
    }

    /// The scalar that holds the byte so far after the address, or `None` for padding.
    pub fn leaf(&self, function: &Function, block: &BlockStruct, after: u32) -> Result<Option<Leaf>, NoPath> {
        let mut walk = PathWalk {
            function,
            path: SmallVec::new(),
            bytes: self.bytes.wrapping_add(after),
            indices: self.indices.clone(),
            is_in_bounds: true,
        };
        let Some(mut ty) = walk.member(block) else { return Ok(None) };
        let (scalar, container) = loop {
            ty = match *ty {
                BlockType::Array { ref element, length: 0, .. } => {
                    walk.path.push(PathIndex { constant: 0, dynamic: self.element });
                    element
                }
                BlockType::Array { ref element, length, stride } => {
                    let Some(index) = walk.index(length, stride) else { return Ok(None) };
                    walk.path.push(index);
                    element
                }
                BlockType::Struct(ref contents) => match walk.member(contents) {
                    Some(member) => member,
                    None => return Ok(None),
                },
                BlockType::Vector { scalar, lanes: 1 } if walk.bytes < scalar.bytes() => {
                    break (scalar, Container::None);
                }
                BlockType::Vector { scalar, lanes } => {
                    let Some(lane) = walk.index(lanes.into(), scalar.bytes()) else { return Ok(None) };
                    walk.path.push(lane);
                    break (
                        scalar,
                        if lane.dynamic.is_none() { Container::Vector(lanes) } else { Container::None },
                    );
                }
                BlockType::Matrix { scalar, rows, columns, is_row_major, stride } => {
                    let (count, lanes) = if is_row_major { (rows, columns) } else { (columns, rows) };
                    let found =
                        walk.index(count.into(), stride).zip(walk.index(lanes.into(), scalar.bytes()));
                    let Some((vector, lane)) = found else { return Ok(None) };
                    walk.path.extend(if is_row_major { [vector, lane] } else { [lane, vector] });
                    break match (lane.dynamic.is_none(), is_row_major) {
                        (true, true) => (scalar, Container::Vector(lanes)),
                        (true, false) if vector.dynamic.is_none() => {
                            (scalar, Container::Columns(rows, columns))
                        }
                        _ => (scalar, Container::None),
                    };
                }
            };
        };
        let PathWalk { path, bytes: byte, indices, is_in_bounds, .. } = walk;
        if indices.is_empty() {
            Ok(Some(Leaf { path, scalar, byte, container, is_in_bounds }))
        } else {
            Err(NoPath)
        }
    }
}

/// The way down a buffer's type so far, and what is left of the address.
struct PathWalk<'a> {
    function: &'a Function,
    path: SmallVec<[PathIndex; 6]>,
    bytes: u32,
    indices: SmallVec<[(Operand, u32); 2]>,
    is_in_bounds: bool,
}

impl PathWalk<'_> {
    /// Steps into the last member that starts at or before the address. Its padding is found further down.
    fn member<'t>(&mut self, contents: &'t BlockStruct) -> Option<&'t BlockType> {
        let before = &contents.members[..contents.members.partition_point(|it| it.offset <= self.bytes)];
        // An empty struct shares its offset with a neighbour.
        let at = before
            .iter()
            .rposition(|it| !matches!(it.ty, BlockType::Struct(ref inner) if inner.size() == 0))?;
        self.bytes -= before[at].offset;
        self.path.push(PathIndex { constant: at as u32, dynamic: Operand::NONE });
        Some(&before[at].ty)
    }

    /// Takes the index into `length` things that are `stride` apart. Two levels have one stride only if the inner
    /// has one element, so either may take an operand.
    fn index(&mut self, length: u32, stride: u32) -> Option<PathIndex> {
        let constant = self.bytes.checked_div(stride).filter(|&index| index < length)?;
        self.bytes %= stride;
        let own = self.indices.iter().rposition(|index| index.1 == stride);
        let dynamic = own.map_or(Operand::NONE, |at| self.indices.remove(at).0);
        self.is_in_bounds &= dynamic.is_none()
            || integer_range(self.function, dynamic, false).1 < i64::from(length - constant);
        Some(PathIndex { constant, dynamic })
    }
}

impl Leaf {
    /// The path to its container, and then its lane and its column there.
    pub fn split(&self) -> (&[PathIndex], usize, u32) {
        match (self.container, &self.path[..]) {
            (Container::Vector(_), [outer @ .., lane]) => (outer, lane.constant as usize, 0),
            (Container::Columns(..), [outer @ .., row, column]) => {
                (outer, row.constant as usize, column.constant)
            }
            (_, whole) => (whole, 0, 0),
        }
    }

    /// Whether one instruction can move both.
    pub fn lies_with(&self, other: &Self) -> bool {
        let ((path, _, column), (other_path, _, other_column)) = (self.split(), other.split());
        self.container != Container::None
            && self.scalar.bytes() == 4
            && (path, column) == (other_path, other_column)
    }
}
