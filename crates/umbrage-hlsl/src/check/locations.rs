//! Semantics, `register` and `packoffset`.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umbrage_base::{List, Name, Profile, Span, Stage};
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

/// Splits `t12` into its letter, in lower case, and its number. As in FXC, other text gives the largest number.
fn split_register(text: &str) -> Option<(u8, u32)> {
    let index = if text.len() == 1 { 0 } else { text.get(1..)?.parse().unwrap_or(u32::MAX) };
    Some((text.as_bytes()[0].to_ascii_lowercase(), index))
}

/// Whether FXC knows a profile, as it does those for software shaders too.
pub(super) fn is_profile(text: &str) -> bool {
    text.parse::<Profile>().is_ok()
        || matches!(text, "vs_1_0" | "vs_2_sw" | "vs_3_sw" | "ps_2_sw" | "ps_3_sw")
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
        let mut by_profile = FxHashMap::default();
        for location in &self.ast[locations] {
            let Location::Register(parts, span) = *location else { continue };
            let Some((profile, register)) = self.register(&self.ast[parts], span) else { continue };
            if let Some(profile) = profile
                && by_profile
                    .insert((profile, register.letter), register.index)
                    .is_some_and(|it| it != register.index)
            {
                self.error(
                    3115,
                    span,
                    format!("another register is already given for `{}`", self.text(profile)),
                );
            }
            let fit = profile.map_or(Fit::Any, |name| self.fit(Word { name, span }));
            found.extend((fit != Fit::Other).then_some((fit, register)));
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

    /// A register, and the profile or stage that it is for.
    fn register(&mut self, mut parts: &[ast::ExprId], span: Span) -> Option<(Option<Name>, Register)> {
        let ast = self.ast;
        let name =
            |part: ast::ExprId| if let ExprKind::Name(name) = ast[part].kind { Some(name) } else { None };
        let space = parts.last().and_then(|&last| {
            let (keyword, number) = self.text(name(last)?).split_at_checked("space".len())?;
            number.parse().ok().filter(|_| keyword.eq_ignore_ascii_case("space"))
        });
        if space.is_some() {
            parts.split_off_last();
        }
        let (profile, slot) = match (parts, space) {
            ([], Some(space)) if self.options.extensions => {
                return Some((None, Register { letter: 0, index: None, space, span }));
            }
            (&[slot], _) => (None, slot),
            (&[profile, slot], _) if let ExprKind::Index(profile, _) = ast[profile].kind => {
                (name(profile), slot)
            }
            (&[profile, slot], _) if name(profile).is_some() => (name(profile), slot),
            _ => {
                self.error(
                    3591,
                    span,
                    "expected a register such as `t0`, with an optional profile before and space after",
                );
                return None;
            }
        };
        let (slot, offset) = match ast[slot].kind {
            ExprKind::Index(slot, offset) => {
                let offset = self.expr(offset);
                (slot, self.constant_integer(offset))
            }
            _ => (slot, Some(0)),
        };
        let Some(((letter, index), offset)) =
            name(slot).and_then(|name| split_register(self.text(name))).zip(offset)
        else {
            self.error(3530, span, "expected a register such as `t0`");
            return None;
        };
        Some((
            profile,
            Register {
                letter,
                index: Some(index.wrapping_add(offset as u32)),
                space: space.unwrap_or(0),
                span,
            },
        ))
    }

    fn fit(&mut self, word: Word) -> Fit {
        let (text, target) = (self.text(word.name), self.options.profile);
        match (text.parse::<Profile>(), Stage::from_name(text)) {
            (Ok(profile), _) if Some(profile) == target => return Fit::Profile,
            (_, Some(stage)) if target.is_some_and(|target| target.stage == stage) => return Fit::Stage,
            (_, None) if !is_profile(text) => {
                self.misdeclared(3089, word, "is neither a stage nor a profile")
            }
            _ => {}
        }
        Fit::Other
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
