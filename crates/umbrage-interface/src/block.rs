//! The contents of a buffer as SPIR-V and other typed targets declare them, with every offset and stride.

use std::sync::Arc;

use crate::BaseType;

/// The type of a member of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BlockType {
    /// A vector, or with one lane a scalar.
    Vector {
        /// A bool is stored as a `uint`.
        scalar: BaseType,
        /// From 1 to 4.
        lanes: u8,
    },
    /// A matrix of floats, with at least two rows and columns. Any other is a vector or an array.
    Matrix {
        /// The kind of float.
        scalar: BaseType,
        /// As HLSL counts them.
        rows: u8,
        /// Likewise.
        columns: u8,
        /// Whether the components of a row lie together, and not those of a column.
        is_row_major: bool,
        /// The bytes from one such row or column to the next.
        stride: u32,
    },
    /// An array.
    Array {
        /// The type of each element.
        element: Box<BlockType>,
        /// 0 for the elements of a structured buffer, of which there are as many as the host binds.
        length: u32,
        /// The bytes from one element to the next.
        stride: u32,
    },
    /// All uses of one struct under one layout share this.
    Struct(Arc<BlockStruct>),
}

/// A struct in a buffer, or the whole of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockStruct {
    /// A struct's own, or for a buffer the name that DXC gives its type.
    pub name: String,
    /// In the order of their offsets.
    pub members: Vec<BlockMember>,
}

/// A member of a [`BlockStruct`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockMember {
    /// Empty for a base class, and for the elements of a structured buffer.
    pub name: String,
    /// In bytes, from the start of the struct.
    pub offset: u32,
    /// Its type.
    pub ty: BlockType,
}

impl BaseType {
    /// The bytes that a scalar takes in a buffer.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Half | Self::Int16 | Self::Uint16 => 2,
            Self::Double | Self::Int64 | Self::Uint64 => 8,
            _ => 4,
        }
    }
}

impl BlockType {
    /// The type under all array dimensions.
    pub fn innermost(&self) -> &Self {
        if let Self::Array { element, .. } = self { element.innermost() } else { self }
    }

    /// Calls `visit` with the offset and the type of each scalar, given the offset of the first.
    pub fn for_scalars(&self, start: u32, visit: &mut dyn FnMut(u32, BaseType)) {
        let mut vector = |start: u32, scalar: BaseType, lanes: u8| {
            (0..u32::from(lanes)).for_each(|lane| visit(start + lane * scalar.bytes(), scalar))
        };
        match *self {
            Self::Vector { scalar, lanes } => vector(start, scalar, lanes),
            Self::Matrix { scalar, rows, columns, is_row_major, stride } => {
                let (count, lanes) = if is_row_major { (rows, columns) } else { (columns, rows) };
                (0..u32::from(count)).for_each(|at| vector(start + at * stride, scalar, lanes));
            }
            Self::Array { ref element, length, stride } => {
                (0..length).for_each(|at| element.for_scalars(start + at * stride, visit))
            }
            Self::Struct(ref contents) => contents.for_scalars(start, visit),
        }
    }

    /// In bytes, with no padding after its last scalar. An array of no fixed length counts as one element.
    pub fn size(&self) -> u32 {
        match *self {
            Self::Vector { scalar, lanes } => scalar.bytes() * u32::from(lanes),
            Self::Matrix { scalar, rows, columns, is_row_major, stride } => {
                let (count, lanes) = if is_row_major { (rows, columns) } else { (columns, rows) };
                u32::from(count - 1) * stride + u32::from(lanes) * scalar.bytes()
            }
            Self::Array { ref element, length, stride } => {
                stride.saturating_mul(length.max(1) - 1).saturating_add(element.size())
            }
            Self::Struct(ref contents) => contents.size(),
        }
    }
}

impl BlockStruct {
    /// Calls `visit` with the offset and the type of each scalar, given the offset of the struct.
    pub fn for_scalars(&self, start: u32, visit: &mut dyn FnMut(u32, BaseType)) {
        self.members.iter().for_each(|member| member.ty.for_scalars(start + member.offset, visit));
    }

    /// Whether any scalar in it, at any depth, passes a test.
    pub fn has_scalar(&self, test: &dyn Fn(BaseType) -> bool) -> bool {
        self.members.iter().any(|member| match *member.ty.innermost() {
            BlockType::Vector { scalar, .. } | BlockType::Matrix { scalar, .. } => test(scalar),
            BlockType::Struct(ref contents) => contents.has_scalar(test),
            BlockType::Array { .. } => false,
        })
    }

    /// In bytes, to the end of its last member.
    pub fn size(&self) -> u32 {
        self.members.last().map_or(0, |last| last.offset.saturating_add(last.ty.size()))
    }
}
