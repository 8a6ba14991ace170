//! Variables, and the paths into them that are read and written.

use crate::generator::Generator;
use crate::types::{GeneratedScalar, GeneratedType, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VariableAccess {
    Local,
    Static,
    /// Is only read, as a table or a loop's counter is.
    Constant,
    /// Is only read, and its floats may be of any size.
    Input,
    /// A UAV or shared memory. Its floats may be of any size too.
    Memory,
}

#[derive(Clone, Debug)]
pub(crate) struct GeneratedVariable {
    pub name: String,
    pub ty: GeneratedType,
    pub access: VariableAccess,
}

impl GeneratedVariable {
    pub(crate) fn new(name: &str, ty: impl Into<GeneratedType>, access: VariableAccess) -> Self {
        Self { name: name.into(), ty: ty.into(), access }
    }

    pub(crate) fn is_writable(&self) -> bool {
        matches!(self.access, VariableAccess::Local | VariableAccess::Static | VariableAccess::Memory)
    }

    pub(crate) fn has_any_floats(&self) -> bool {
        matches!(self.access, VariableAccess::Input | VariableAccess::Memory)
    }
}

const LANES: [char; 4] = ['x', 'y', 'z', 'w'];

impl Generator {
    /// Favours the variables that were declared last.
    pub(crate) fn variable(
        &mut self,
        fits: impl Fn(&GeneratedVariable) -> bool,
    ) -> Option<GeneratedVariable> {
        let found: Vec<_> = self.variables.iter().filter(|variable| fits(variable)).cloned().collect();
        let count = Some(found.len()).filter(|&count| count > 0)?;
        found.into_iter().nth(self.below(count).max(self.below(count)))
    }

    /// A path to one of a variable's vectors, which is of `wanted` if that is given.
    pub(crate) fn path(
        &mut self,
        of: &GeneratedVariable,
        wanted: Option<GeneratedScalar>,
        depth: usize,
    ) -> (String, Vector) {
        let (mut text, mut ty) = (of.name.clone(), of.ty.clone());
        loop {
            ty = match ty {
                GeneratedType::Vector(vector) => return (text, vector),
                // FXC cannot store to a row that is not constant.
                GeneratedType::Matrix(row, rows) => return (format!("{text}[{}]", self.below(rows)), row),
                GeneratedType::Array(element, length) => {
                    text = format!("{text}[{}]", self.index(length, depth));
                    GeneratedType::clone(&element)
                }
                GeneratedType::Struct(_, fields) => {
                    let fitting =
                        (0..fields.len()).filter(|&at| wanted.is_none_or(|it| holds(&fields[at], it)));
                    let field = self.pick(&fitting.collect::<Vec<_>>());
                    text = format!("{text}.f{field}");
                    fields[field].clone()
                }
            };
        }
    }

    pub(crate) fn index(&mut self, length: usize, depth: usize) -> String {
        if depth == 0 || self.one_in(2) {
            return self.below(length).to_string();
        }
        let ty = GeneratedScalar::Uint.by(1);
        let effect = self.one_in(3).then(|| self.effect(ty, depth - 1)).flatten();
        let index = effect.unwrap_or_else(|| self.expression(ty, depth - 1));
        match self.below(4) {
            0 => format!("min({index}, {}u)", length - 1),
            1 if length > 2 => format!("({index} & 1u) + 1u"),
            _ => format!("{index} % {length}u"),
        }
    }

    /// Any `width` lanes of a vector.
    pub(crate) fn swizzle(&mut self, text: String, from: usize, width: usize) -> String {
        if from == width && (width == 1 || self.one_in(2)) {
            return text;
        }
        format!("{text}.{}", (0..width).map(|_| LANES[self.below(from)]).collect::<String>())
    }

    /// Some lanes to store to, each once.
    pub(crate) fn destination(&mut self) -> Option<(String, Vector, VariableAccess)> {
        let variable = self.variable(GeneratedVariable::is_writable)?;
        let (text, vector) = self.path(&variable, None, 2);
        if vector.width == 1 || self.one_in(2) {
            return Some((text, vector, variable.access));
        }
        let mut left = LANES[..vector.width].to_vec();
        let lanes: String =
            (0..1 + self.below(vector.width)).map(|_| left.remove(self.below(left.len()))).collect();
        Some((format!("{text}.{lanes}"), vector.scalar.by(lanes.len()), variable.access))
    }
}

pub(crate) fn holds(ty: &GeneratedType, scalar: GeneratedScalar) -> bool {
    ty.leaves().iter().any(|leaf| leaf.scalar == scalar)
}
