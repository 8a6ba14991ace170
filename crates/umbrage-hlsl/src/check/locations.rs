//! Semantics, `register` and `packoffset`.

use smallvec::SmallVec;
use umbrage_base::{List, Profile, Span, Stage};
use umbrage_hlsl_ir::{Register, Semantic, Varying};

use super::{Checker, modifiers};
use crate::ast::{self, ExprKind, Location, Modifiers, Word};

/// How closely a `register` names the profile being compiled.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Other,
    Any,
    Stage,
    Profile,
}

/// Splits `t12` into its letter, in lower case, and its number.
fn split_register(text: &str) -> Option<(u8, u32)> {
    let index = if text.len() == 1 { 0 } else { text.get(1..)?.parse().ok()? };
    Some((text.as_bytes()[0].to_ascii_lowercase(), index))
}

impl Checker<'_> {
    #[inline]
    pub(super) fn varying(
        &self,
        modifiers: Modifiers,
        locations: List<Location>,
        location: Option<u16>,
    ) -> Varying {
        let semantic = self.ast[locations].iter().rev().find_map(|location| match *location {
            Location::Semantic(Word { name, span }) => Some(Semantic { name, span }),
            _ => None,
        });
        Varying { semantic, modifiers: modifiers::lower(modifiers), location }
    }

    /// The registers that hold for the profile: for each letter, those that name it most closely.
    #[inline]
    pub(super) fn registers(&mut self, locations: List<Location>) -> List<Register> {
        let mut found = SmallVec::<[(Fit, Register); 2]>::new();
        for location in &self.ast[locations] {
            if let Location::Register(parts, span) = *location {
                found.extend(self.register(&self.ast[parts], span).filter(|it| it.0 != Fit::Other));
            }
        }
        if found.is_empty() {
            return List::EMPTY;
        }
        let mut best = [Fit::Other; 128];
        for &(fit, register) in &found {
            best[usize::from(register.letter)] = fit.max(best[usize::from(register.letter)]);
        }
        self.module
            .registers
            .add(found.iter().filter(|it| it.0 == best[usize::from(it.1.letter)]).map(|it| it.1))
    }

    fn register(&mut self, mut parts: &[ast::ExprId], span: Span) -> Option<(Fit, Register)> {
        let name = |part: &ast::ExprId| {
            if let ExprKind::Name(name) = self.ast[*part].kind { self.text(name) } else { "" }
        };
        let space = parts.last().and_then(|last| name(last).strip_prefix("space")?.parse().ok());
        if space.is_some() {
            parts.split_off_last();
        }
        let (fit, slot) = match (parts, space) {
            ([], Some(space)) if self.options.extensions => {
                return Some((Fit::Any, Register { letter: 0, index: None, space, span }));
            }
            ([slot], _) => (Fit::Any, *slot),
            ([profile, slot], _) => (self.fit(name(profile)), *slot),
            _ => {
                self.error(
                    3591,
                    span,
                    "expected a register such as `t0`, with an optional profile before and space after",
                );
                return None;
            }
        };
        let (slot, offset) = match self.ast[slot].kind {
            ExprKind::Index(slot, offset) => (slot, Some(offset)),
            _ => (slot, None),
        };
        let parsed = split_register(name(&slot));
        let offset = offset.map_or(Some(0), |offset| self.constant_u32(offset));
        let Some((letter, index)) =
            parsed.and_then(|(letter, index)| Some((letter, index.checked_add(offset?)?)))
        else {
            self.error(3530, span, "expected a register such as `t0`");
            return None;
        };
        Some((fit, Register { letter, index: Some(index), space: space.unwrap_or(0), span }))
    }

    fn fit(&self, name: &str) -> Fit {
        let Some(profile) = self.options.profile else { return Fit::Other };
        if name.parse::<Profile>() == Ok(profile) {
            Fit::Profile
        } else if Stage::from_name(name) == Some(profile.stage) {
            Fit::Stage
        } else {
            Fit::Other
        }
    }

    pub(super) fn pack_offset(&mut self, locations: List<Location>, in_buffer: bool) -> Option<u32> {
        let (register, component) = self.ast[locations].iter().find_map(|location| match *location {
            Location::PackOffset(register, component) => Some((register, component)),
            _ => None,
        })?;
        let lane = component.map_or(Some(0), |component| match self.text(component.name).as_bytes() {
            &[letter] => b"xyzwrgba".iter().position(|&it| it == letter).map(|at| at as u32 % 4),
            _ => None,
        });
        match (split_register(self.text(register.name)), lane) {
            _ if !in_buffer => self.error(
                3091,
                register.span,
                "`packoffset` is allowed only inside a `cbuffer` or a `tbuffer`",
            ),
            (Some((b'c', index @ ..0x1000_0000)), Some(lane)) => return Some(index * 16 + lane * 4),
            (Some((b'c', _)), _) => {
                self.error(3530, register.span, "expected an offset such as `c1` or `c1.y`")
            }
            _ => self.error(3541, register.span, "expected an offset such as `c1` or `c1.y`"),
        }
        None
    }
}
