//! Loads and stores the components at a [`LValue`].

use umbrage_base::codes;
use umbrage_vsir::{self as vsir, Lane, Op, Operand};

use super::Specialiser;
use super::place::{ComponentPicks, LValue, Root};
use crate::values::Result;
use crate::{Deref, ExprId};

impl Specialiser<'_> {
    /// Pushes the value of the load `id`.
    pub(super) fn load_deref(&mut self, deref: Deref, id: ExprId) -> Result {
        let crate::Expr { ty, span, .. } = self.module.exprs[id];
        if let Some((local, first, picks)) = self.local_part(deref) {
            let count = self.values.count(ty)?;
            return self.variables.read(&mut self.values, local, first, picks, count);
        }
        let (start, place) = (self.values.stack.len(), self.place(deref)?);
        let result = self.values.stack.len();
        self.values.at(span);
        self.load(&place)?;
        self.values.keep(start, result);
        Ok(())
    }

    /// Pushes the components at a place.
    pub(super) fn load(&mut self, place: &LValue) -> Result {
        let start = self.values.stack.len();
        self.load_all(place)?;
        if let (Some(picks), Some(numeric)) = (&place.picks, place.ty.numeric()) {
            if !picks.choice.is_none() {
                self.choose(picks.of.scalar, picks.choice, start, numeric.components());
            }
            self.values.convert(
                picks.of.scalar,
                numeric.scalar,
                start..self.values.stack.len(),
                numeric.columns.into(),
            );
        }
        Ok(())
    }

    /// Pushes every choice of a place's components.
    fn load_all(&mut self, place: &LValue) -> Result {
        let first = place.component as usize;
        match place.root {
            Root::Local(id) if place.dynamic.is_none() => {
                let picks = place.picked().map_or(&[][..], |(_, picks)| picks);
                let count = if picks.is_empty() { self.values.count(place.ty)? } else { picks.len() };
                self.variables.read(&mut self.values, id, first, picks, count)
            }
            Root::Local(id) => place.components(&mut self.values).and_then(|components| {
                self.variables.read_indexed(&mut self.values, id, &components, place.last_index)
            }),
            Root::Stack => place.components(&mut self.values).map(|components| {
                components.iter().for_each(|&at| self.values.stack.push(self.values.stack[at]))
            }),
            Root::Uniform(_) | Root::Constants { .. } | Root::Instance { .. } => {
                self.objects.load_uniform(&mut self.values, place)
            }
            Root::Memory { handle, element, .. } => {
                self.objects.load_memory(&mut self.values, place, handle, element).map(|_| ())
            }
            Root::Texel { handle, coordinates } => {
                self.objects.load_texel_place(&mut self.values, place, handle, coordinates)
            }
            Root::Port { port, vertex } => place
                .components(&mut self.values)
                .and_then(|components| self.ports.read(&mut self.values, port, vertex, &components)),
            Root::Nowhere(fault) => {
                let scalars = self.values.rows(place.picked().map_or(place.ty, |(of, _)| of.id()))?;
                for at in 0..place.components(&mut self.values)?.len() {
                    let scalar = scalars.components.get(at).unwrap_or(&scalars.components[0]).scalar;
                    let ty = scalar.map_or(vsir::Type::INT, |scalar| scalar.lowered().vector(1));
                    let value = self.values.builder.emit(vsir::Inst::new(Op::Undefined, ty).at(fault), &[]);
                    self.values.push(value);
                }
                Ok(())
            }
        }
    }

    /// Replaces the choices from `start` on the stack with the one that `choice` names.
    fn choose(&mut self, scalar: crate::Scalar, choice: Operand, start: usize, width: usize) {
        if !self.options.capabilities.integers {
            return self.choose_by_comparing(scalar, choice, start, width);
        }
        let mut end = self.values.stack.len();
        // Each round halves the choices by one bit of the index.
        for bit in 0.. {
            let choices = (end - start) / width;
            if choices < 2 {
                break;
            }
            let mask = self.values.builder.int(1 << bit);
            let (masked, zero) =
                (self.values.builder.op(Op::And, &[choice, mask]), self.values.builder.int(0));
            let is_odd = self.values.builder.op(Op::INe, &[masked, zero]);
            let (is_odd, count) = (self.values.builder.lane(is_odd, 0), choices / 2 * width);
            let conditions = self.values.stack.len();
            self.values.stack.extend(std::iter::repeat_n(is_odd, count));
            for parity in [1, 0] {
                (0..choices / 2).for_each(|pair| {
                    self.values.stack.extend_from_within(
                        start + (2 * pair + parity) * width..start + (2 * pair + parity + 1) * width,
                    )
                });
            }
            self.values.select(scalar, conditions, count, if width == 1 { 4 } else { width });
            self.values.stack.extend_from_within(start + 2 * count..end);
            self.values.keep(start, conditions);
            end = self.values.stack.len();
        }
    }

    /// Stores the components from `start` on the stack, and leaves them there.
    pub(super) fn store(&mut self, place: &LValue, start: usize) -> Result {
        let end = self.values.stack.len();
        let mut value = start;
        if let (Some(picks), Some(numeric)) = (&place.picks, place.ty.numeric())
            && (picks.of.scalar != numeric.scalar || !picks.choice.is_none())
        {
            self.values.stack.extend_from_within(start..end);
            self.values.convert(
                numeric.scalar,
                picks.of.scalar,
                end..self.values.stack.len(),
                numeric.columns.into(),
            );
            value = if picks.choice.is_none() || self.is_mesh_output(place.root) {
                self.values.stack.len() - (end - start)
            } else {
                self.merge_choice(place, picks, end)?
            };
        }
        match place.root {
            Root::Local(id) if place.dynamic.is_none() => {
                let picks = place.picked().map_or(&[][..], |(_, picks)| picks);
                self.variables.write(&mut self.values, id, place.component as usize, picks, value)?
            }
            Root::Local(id) => place.components(&mut self.values).and_then(|components| {
                self.variables.write_indexed(&mut self.values, id, &components, place.last_index, value)
            })?,
            Root::Memory { handle, element, .. } => {
                self.objects.store_memory(&mut self.values, place, handle, element, value)?
            }
            Root::Texel { handle, coordinates } => {
                self.objects.store_texel(&mut self.values, place, handle, coordinates, value)?
            }
            Root::Port { port, vertex } if self.is_mesh_output(place.root) => {
                self.store_mesh_output(place, port, vertex, value)?
            }
            Root::Port { port, .. } => self.ports.write(&mut self.values, port, value)?,
            Root::Stack => {}
            Root::Uniform(_) | Root::Constants { .. } => {
                return Err(self.values.error(codes::READ_ONLY, "a uniform cannot be stored to"));
            }
            Root::Instance { .. } => {
                return Err(self.values.error(
                    codes::STORE_TO_INTERFACE_SLOT,
                    "an object in an interface slot cannot be changed",
                ));
            }
            Root::Nowhere(_) => {
                self.values.warn(codes::OUT_OF_BOUNDS, "this store is out of bounds, and is dropped")
            }
        }
        self.values.stack.truncate(end);
        Ok(())
    }

    /// Pushes every choice of a place, with the value from `value` on in the one that is meant, and says where.
    fn merge_choice(&mut self, place: &LValue, picks: &ComponentPicks, value: usize) -> Result<usize> {
        let (conditions, width) = (self.values.stack.len(), self.values.stack.len() - value);
        let choices = usize::from(picks.len) / width;
        for choice in 0..choices {
            let choice = self.values.builder.int(choice as u32);
            let is_meant = self.values.builder.op(Op::IEq, &[picks.choice, choice]);
            let is_meant: Lane = self.values.builder.lane(is_meant, 0);
            self.values.stack.extend(std::iter::repeat_n(is_meant, width));
        }
        (0..choices).for_each(|_| self.values.stack.extend_from_within(value..conditions));
        self.load_all(place)?;
        self.values.select(picks.of.scalar, conditions, picks.len.into(), width);
        Ok(conditions)
    }
}
