//! Expressions that change variables, so that the order of evaluation shows in the result.

use crate::generator::{GeneratedFunction, Generator, PassingMode};
use crate::places::{GeneratedVariable, VariableAccess};
use crate::types::{GeneratedType, Vector};

impl Generator {
    /// A call, an assignment or an increment that gives a value of this type, if the variables in scope allow one.
    pub(crate) fn effect(&mut self, ty: Vector, depth: usize) -> Option<String> {
        let functions: Vec<_> = self.functions.iter().filter(|it| it.result == Some(ty)).cloned().collect();
        if !functions.is_empty() && self.one_in(2) {
            let function = self.pick(&functions);
            return self.call_text(&function, depth);
        }
        // FXC fails on some stores to memory whose value is used.
        let place = self.place_of(ty, depth, |access| access != VariableAccess::Memory)?;
        let is_integer = ty.scalar.is_integer();
        Some(match self.below(6) {
            0 | 1 if is_integer => format!("({place}{})", self.pick(&["++", "--"])),
            2 if is_integer => format!("({}{place})", self.pick(&["++", "--"])),
            3 | 4 if is_integer => {
                format!("({place} {} {})", self.pick(&["+=", "-=", "^="]), self.expression(ty, depth))
            }
            _ => format!("({place} = {})", self.expression(ty, depth)),
        })
    }

    /// Arguments may name one variable twice, and an output's index may depend on another output.
    pub(crate) fn call_text(&mut self, function: &GeneratedFunction, depth: usize) -> Option<String> {
        let mut arguments = Vec::new();
        for (ty, direction) in &function.parameters {
            arguments.push(match (ty, direction) {
                (&GeneratedType::Vector(vector), PassingMode::In) => self.expression(vector, depth),
                (&GeneratedType::Vector(vector), _) => {
                    let is_integer = vector.scalar.is_integer();
                    // DXC evaluates the indices of an output twice, so there they have no side effects.
                    let depth = if self.is_for_dxc() { 0 } else { depth };
                    self.place_of(vector, depth, |access| is_integer || access != VariableAccess::Memory)?
                }
                _ => self.variable(|it| it.ty == *ty && it.access == VariableAccess::Local)?.name,
            });
        }
        Some(format!("{}({})", function.name, arguments.join(", ")))
    }

    /// A part of a variable that has just this type, and can be stored to.
    fn place_of(
        &mut self,
        ty: Vector,
        depth: usize,
        may_be: impl Fn(VariableAccess) -> bool,
    ) -> Option<String> {
        let fits =
            |it: &GeneratedVariable| it.is_writable() && may_be(it.access) && it.ty.leaves().contains(&ty);
        let variable = self.variable(fits)?;
        (0..4)
            .map(|_| self.path(&variable, Some(ty.scalar), depth))
            .find(|found| found.1 == ty)
            .map(|found| found.0)
    }
}
