//! Loads and stores the components at a [`Place`].

use umbrage_vsir::{self as vsir, Lane, Op, Operand};

use super::place::{Components, Picks, Place, Root};
use super::{Result, Specialiser};

impl Specialiser<'_> {
    pub(super) fn components(&mut self, place: &Place) -> Result<Components> {
        let first = place.component as usize;
        Ok(match place.picked() {
            Some((_, picks)) => picks.iter().map(|&pick| first + usize::from(pick)).collect(),
            None => match self.count(place.ty)? {
                count @ ..=4 => Components::from_buf_and_len(std::array::from_fn(|at| first + at), count),
                count => (first..first + count).collect(),
            },
        })
    }

    /// Pushes the components at a place.
    pub(super) fn load(&mut self, place: &Place) -> Result {
        let start = self.stack.len();
        self.load_all(place)?;
        if let (Some(picks), Some(numeric)) = (&place.picks, place.ty.numeric()) {
            if !picks.choice.is_none() {
                self.choose(picks.of.scalar, picks.choice, start, numeric.components());
            }
            self.convert(picks.of.scalar, numeric.scalar, start..self.stack.len(), numeric.columns.into());
        }
        Ok(())
    }

    /// Pushes every choice of a place's components.
    #[inline]
    fn load_all(&mut self, place: &Place) -> Result {
        let first = place.component as usize;
        match place.root {
            Root::Local(id) if place.dynamic.is_none() => {
                let picks = place.picked().map_or(&[][..], |(_, picks)| picks);
                let count = if picks.is_empty() { self.count(place.ty)? } else { picks.len() };
                self.read_locals(id, first, picks, count)
            }
            Root::Local(id) => self
                .components(place)
                .and_then(|components| self.read_indexed(id, &components, place.last_index)),
            Root::Stack => self
                .components(place)
                .map(|components| components.iter().for_each(|&at| self.stack.push(self.stack[at]))),
            Root::Uniform(_) | Root::Constants { .. } | Root::Instance { .. } => self.load_uniform(place),
            Root::Memory { handle, element, .. } => self.load_memory(place, handle, element).map(|_| ()),
            Root::Texel { handle, coordinates } => self.load_texel_place(place, handle, coordinates),
            Root::Port { port, vertex } => {
                self.components(place).and_then(|components| self.read_port(port, vertex, &components))
            }
            Root::Nowhere(fault) => {
                std::hint::cold_path();
                let scalars = self.rows(place.picked().map_or(place.ty, |(of, _)| of.id()))?;
                for at in 0..self.components(place)?.len() {
                    let scalar = scalars.components.get(at).unwrap_or(&scalars.components[0]).scalar;
                    let ty = scalar.map_or(vsir::Type::INT, |scalar| scalar.lowered().vector(1));
                    let value = self.builder.emit(vsir::Inst::new(Op::Undefined, ty).at(fault), &[]);
                    self.push(value);
                }
                Ok(())
            }
        }
    }

    /// Replaces the choices from `start` on the stack with the one that `choice` names.
    #[cold]
    fn choose(&mut self, scalar: crate::Scalar, choice: Operand, start: usize, width: usize) {
        if self.options.without_integers().is_some() {
            return self.choose_by_comparing(scalar, choice, start, width);
        }
        let mut end = self.stack.len();
        // Each round halves the choices by one bit of the index.
        for bit in 0.. {
            let choices = (end - start) / width;
            if choices < 2 {
                break;
            }
            let mask = self.builder.int(1 << bit);
            let (masked, zero) = (self.builder.op(Op::And, &[choice, mask]), self.builder.int(0));
            let is_odd = self.builder.op(Op::INe, &[masked, zero]);
            let (is_odd, count) = (self.builder.lane(is_odd, 0), choices / 2 * width);
            let conditions = self.stack.len();
            self.stack.extend(std::iter::repeat_n(is_odd, count));
            for parity in [1, 0] {
                (0..choices / 2).for_each(|pair| {
                    self.stack.extend_from_within(
                        start + (2 * pair + parity) * width..start + (2 * pair + parity + 1) * width,
                    )
                });
            }
            self.select(scalar, conditions, count, if width == 1 { 4 } else { width });
            self.stack.extend_from_within(start + 2 * count..end);
            self.keep(start, conditions);
            end = self.stack.len();
        }
    }

    /// Stores the components from `start` on the stack, and leaves them there.
    pub(super) fn store(&mut self, place: &Place, start: usize) -> Result {
        let end = self.stack.len();
        let mut value = start;
        if let (Some(picks), Some(numeric)) = (&place.picks, place.ty.numeric())
            && (picks.of.scalar != numeric.scalar || !picks.choice.is_none())
        {
            self.stack.extend_from_within(start..end);
            self.convert(numeric.scalar, picks.of.scalar, end..self.stack.len(), numeric.columns.into());
            value = if picks.choice.is_none() { end } else { self.merge_choice(place, picks, end)? };
        }
        match place.root {
            Root::Local(id) if place.dynamic.is_none() => {
                let picks = place.picked().map_or(&[][..], |(_, picks)| picks);
                self.write_locals(id, place.component as usize, picks, value)?
            }
            Root::Local(id) => self
                .components(place)
                .and_then(|components| self.write_indexed(id, &components, place.last_index, value))?,
            Root::Memory { handle, element, .. } => self.store_memory(place, handle, element, value)?,
            Root::Texel { handle, coordinates } => self.store_texel(place, handle, coordinates, value)?,
            Root::Port { port, .. } => self.write_port(port, value)?,
            Root::Stack => {}
            Root::Uniform(_) | Root::Constants { .. } => {
                return Err(self.error(3025, "a uniform cannot be stored to"));
            }
            Root::Instance { .. } => {
                return Err(self.error(3547, "an object in an interface slot cannot be changed"));
            }
            Root::Nowhere(_) => self.warn(3504, "this store is out of bounds, and is dropped"),
        }
        self.stack.truncate(end);
        Ok(())
    }

    /// Pushes every choice of a place, with the value from `value` on in the one that is meant, and says where.
    #[cold]
    fn merge_choice(&mut self, place: &Place, picks: &Picks, value: usize) -> Result<usize> {
        let (conditions, width) = (self.stack.len(), self.stack.len() - value);
        let choices = usize::from(picks.len) / width;
        for choice in 0..choices {
            let choice = self.builder.int(choice as u32);
            let is_meant = self.builder.op(Op::IEq, &[picks.choice, choice]);
            let is_meant: Lane = self.builder.lane(is_meant, 0);
            self.stack.extend(std::iter::repeat_n(is_meant, width));
        }
        (0..choices).for_each(|_| self.stack.extend_from_within(value..conditions));
        self.load_all(place)?;
        self.select(picks.of.scalar, conditions, picks.len.into(), width);
        Ok(conditions)
    }
}
