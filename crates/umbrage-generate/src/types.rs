//! The types that programs use.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GeneratedScalar {
    Bool,
    Int,
    Uint,
    Float,
    Int16,
    Uint16,
    Int64,
    Uint64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Vector {
    pub scalar: GeneratedScalar,
    pub width: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum GeneratedType {
    Vector(Vector),
    /// A row, and how many there are.
    Matrix(Vector, usize),
    Array(Rc<GeneratedType>, usize),
    /// Its number, and its fields, which are named by theirs.
    Struct(usize, Rc<[GeneratedType]>),
}

impl GeneratedScalar {
    pub(crate) fn is_integer(self) -> bool {
        !matches!(self, Self::Bool | Self::Float)
    }

    pub(crate) fn by(self, width: usize) -> Vector {
        Vector { scalar: self, width }
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            ["bool", "int", "uint", "float", "int16_t", "uint16_t", "int64_t", "uint64_t"]
                [self.scalar as usize],
        )?;
        if self.width > 1 { self.width.fmt(f) } else { Ok(()) }
    }
}

impl GeneratedType {
    pub(crate) fn array(self, length: usize) -> Self {
        Self::Array(self.into(), length)
    }

    pub(crate) fn declare(&self, name: &str) -> String {
        match self {
            Self::Vector(vector) => format!("{vector} {name}"),
            Self::Matrix(row, rows) => format!("{}{rows}x{} {name}", row.scalar.by(1), row.width),
            Self::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            Self::Struct(number, _) => format!("S{number} {name}"),
        }
    }

    /// The vectors that an initialiser lists.
    pub(crate) fn leaves(&self) -> Vec<Vector> {
        match self {
            Self::Vector(vector) => vec![*vector],
            Self::Matrix(row, rows) => vec![*row; *rows],
            Self::Array(element, length) => element.leaves().repeat(*length),
            Self::Struct(_, fields) => fields.iter().flat_map(Self::leaves).collect(),
        }
    }
}

impl From<Vector> for GeneratedType {
    fn from(vector: Vector) -> Self {
        Self::Vector(vector)
    }
}
