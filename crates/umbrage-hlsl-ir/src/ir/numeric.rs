//! Scalars, vectors and matrices.

use umbrage_interface::Precision;

umbrage_base::named_enum! {
    /// The type of one component.
    pub enum Scalar {
        Bool = "bool",
        /// Of a literal with no suffix, and of arithmetic on such literals alone. It holds an int. A literal type
        /// never belongs to a value that is known only at run time, such as `c ? 1 : 2` or a variable's.
        LiteralInt = "literal int",
        /// The same in DXC, where it holds 64 bits.
        LiteralInt64 = "literal int64",
        Min12Int = "min12int",
        Min16Int = "min16int",
        Min16Uint = "min16uint",
        /// Computed in 32 bits, and wrapped after each operation; likewise the next.
        Int16 = "int16_t",
        Uint16 = "uint16_t",
        Int = "int",
        /// A `uint` in all but overloads; likewise the next.
        PackedInt8 = "int8_t4_packed",
        PackedUint8 = "uint8_t4_packed",
        Uint = "uint",
        Int64 = "int64_t",
        Uint64 = "uint64_t",
        /// Likewise; it holds a double.
        LiteralFloat = "literal float",
        Min10Float = "min10float",
        Min16Float = "min16float",
        /// A true float of 16 bits.
        Float16 = "float16_t",
        /// It has 32 bits.
        Half = "half",
        Float = "float",
        Double = "double",
    }
}

impl Scalar {
    /// Whether it is a floating-point type of any width.
    pub const fn is_float(self) -> bool {
        self as u8 >= Self::LiteralFloat as u8
    }

    /// Whether it is an unsigned integer of any width.
    pub const fn is_unsigned(self) -> bool {
        matches!(
            self,
            Self::Min16Uint | Self::Uint16 | Self::PackedInt8 | Self::PackedUint8 | Self::Uint | Self::Uint64
        )
    }

    /// The bytes that it takes in a buffer.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Int16 | Self::Uint16 | Self::Float16 => 2,
            Self::Int64 | Self::Uint64 | Self::Double => 8,
            _ => 4,
        }
    }

    /// Whether it is the type of a literal with no suffix.
    pub const fn is_literal(self) -> bool {
        matches!(self, Self::LiteralInt | Self::LiteralInt64 | Self::LiteralFloat)
    }

    /// What VSIR computes it as.
    pub(crate) const fn lowered(self) -> umbrage_vsir::Scalar {
        use umbrage_vsir::Scalar::*;
        match self {
            Self::Bool => Bool,
            Self::LiteralInt64 | Self::Int64 | Self::Uint64 => Long,
            Self::Float16 => Half,
            Self::Min10Float | Self::Min16Float | Self::Half | Self::Float => Float,
            Self::LiteralFloat | Self::Double => Double,
            _ => Int,
        }
    }

    /// What it is computed as on a target, which may have partial precision for `half`.
    pub(crate) fn computed_as(self, capabilities: &umbrage_vsir::Capabilities) -> Self {
        if self == Self::Half && capabilities.partial_precision { Self::Min16Float } else { self }
    }

    /// The least precision that a driver may compute it with.
    pub const fn precision(self) -> Precision {
        match self {
            Self::Min12Int | Self::Min16Int => Precision::Int16,
            Self::Min16Uint => Precision::Uint16,
            Self::Min10Float => Precision::Float10,
            Self::Min16Float => Precision::Float16,
            _ => Precision::Full,
        }
    }
}

/// A matrix's orientation changes only its layout in buffers and signatures. Wherever a matrix is wanted, one of
/// either orientation will do with no cast.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Such as `float`.
    Scalar,
    /// Such as `float3` or `float1`.
    Vector,
    /// A matrix that is stored column by column.
    ColumnMajor,
    /// A matrix that is stored row by row.
    RowMajor,
}

/// A scalar, a vector (of one row) or a matrix. Its components are counted row by row, whatever its orientation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numeric {
    /// The type of each component.
    pub scalar: Scalar,
    /// What tells `float`, `float1` and `float1x1` apart.
    pub shape: Shape,
    /// From 1 to 4.
    pub rows: u8,
    /// From 1 to 4.
    pub columns: u8,
}

impl Numeric {
    /// One component.
    pub const fn scalar(scalar: Scalar) -> Self {
        Self { scalar, shape: Shape::Scalar, rows: 1, columns: 1 }
    }

    /// A row of one to four components.
    pub const fn vector(scalar: Scalar, columns: u8) -> Self {
        Self { scalar, shape: Shape::Vector, rows: 1, columns }
    }

    /// A column-major matrix.
    pub const fn matrix(scalar: Scalar, rows: u8, columns: u8) -> Self {
        Self { scalar, shape: Shape::ColumnMajor, rows, columns }
    }

    /// The same shape, with other components.
    #[must_use]
    pub const fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    /// Whether it is a matrix, of either orientation.
    pub const fn is_matrix(self) -> bool {
        matches!(self.shape, Shape::ColumnMajor | Shape::RowMajor)
    }

    /// Its rows times its columns.
    pub const fn components(self) -> usize {
        self.rows as usize * self.columns as usize
    }

    /// As HLSL spells it.
    pub fn spelling(self) -> &'static str {
        /// The name of each matrix, which starts with that of a vector and a scalar.
        static MATRICES: [[u8; 18]; 16 * Scalar::ALL.len()] = {
            let (mut names, mut at) = ([[0; 18]; _], 0);
            while at < names.len() {
                let scalar = Scalar::ALL[at / 16].name().as_bytes();
                let (head, size) = names[at].split_at_mut(scalar.len());
                head.copy_from_slice(scalar);
                (size[0], size[1], size[2]) = (b'1' + at as u8 / 4 % 4, b'x', b'1' + at as u8 % 4);
                at += 1;
            }
            names
        };
        let first = if self.is_matrix() { self.rows } else { self.columns };
        let matrix = &MATRICES[16 * self.scalar as usize + usize::from(4 * (first - 1) + self.columns - 1)];
        str::from_utf8(&matrix[..self.scalar.name().len() + [0, 1, 3, 3][self.shape as usize]])
            .unwrap_or_default()
    }
}
