//! Semantics, `register` and `packoffset`.

use smallvec::SmallVec;
use umbrage_base::{List, Model, Name, Profile, Rule, Span, Stage, codes};
use umbrage_hlsl_ir::{Access, BufferId, ObjectKind, Register, Semantic, TypeId, Varying};
use umbrage_interface::Dimension;

use super::{TypeChecker, modifiers};
use crate::ast::{self, ExprKind, Identifier, Location, Modifiers};

/// How closely a `register` names the profile being compiled.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ProfileFit {
    Other,
    Any,
    Stage,
    Profile,
}

/// What becomes of the `[2]` in `register(t3[2])`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RegisterIndex {
    Added,
    Ignored,
}

/// Splits `t12` into its letter, in lower case, and its number. As in FXC, text after the number is ignored, except
/// that it gives a `b` register the largest number.
fn split_register(text: &str) -> Option<(u8, u32)> {
    let (letter, rest) = (text.as_bytes()[0].to_ascii_lowercase(), text.get(1..)?);
    let digits = &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()];
    Some((
        letter,
        match digits {
            _ if letter == b'b' && digits != rest => u32::MAX,
            "" => 0,
            _ => digits.parse().ok()?,
        },
    ))
}

/// Whether FXC knows a profile.
pub(super) fn is_profile(text: &str) -> bool {
    text.parse().is_ok_and(|profile: Profile| profile.model <= Model::V5_1)
}

impl TypeChecker<'_> {
    pub(super) fn varying(
        &self,
        modifiers: Modifiers,
        locations: List<Location>,
        attributes: Varying,
    ) -> Varying {
        let semantic = self.semantics(locations).next_back();
        Varying { semantic, modifiers: modifiers::lower(modifiers), ..attributes }
    }

    /// The same for a parameter or a result.
    pub(super) fn function_varying(
        &self,
        modifiers: Modifiers,
        locations: List<Location>,
        attributes: Varying,
    ) -> Varying {
        let mut varying = self.varying(modifiers, locations, attributes);
        if self.options.has(Rule::FirstSemantic) {
            varying.semantic = self.semantics(locations).next();
        }
        varying
    }

    fn semantics(&self, locations: List<Location>) -> impl DoubleEndedIterator<Item = Semantic> {
        self.ast[locations].iter().filter_map(|location| match *location {
            Location::Semantic(Identifier { name, span }) => Some(Semantic { name, span }),
            _ => None,
        })
    }

    /// The registers that hold for the profile: for each letter, the one that names it most closely.
    pub(super) fn registers(&mut self, locations: List<Location>) -> List<Register> {
        self.closest_registers(locations, RegisterIndex::Added)
    }

    /// Before model 5.1, FXC ignores the `[2]` of `cbuffer Scene : register(b3[2])`.
    pub(super) fn buffer_registers(&mut self, locations: List<Location>) -> List<Register> {
        let is_added = self.options.model_is(|model| model >= Model::V5_1);
        self.closest_registers(
            locations,
            if is_added { RegisterIndex::Added } else { RegisterIndex::Ignored },
        )
    }

    fn closest_registers(&mut self, locations: List<Location>, indexing: RegisterIndex) -> List<Register> {
        if self.options.has(Rule::RegistersByStage) {
            return self.registers_by_stage(locations);
        }
        let mut written = SmallVec::<[(Option<Name>, ProfileFit, Register); 2]>::new();
        for location in &self.ast[locations] {
            let Location::Register(parts, span) = *location else { continue };
            let Some((profile, register)) = self.register(&self.ast[parts], span, indexing) else {
                continue;
            };
            match written.iter_mut().find(|it| (it.0, it.2.letter) == (profile, register.letter)) {
                Some(earlier) if earlier.2.index.is_none() && register.letter == b'c' => earlier.2 = register,
                Some(earlier) if register.index.is_some() && earlier.2.index != register.index => self.error(
                    codes::CONFLICTING_REGISTERS,
                    span,
                    "another register is already given for the same profile",
                ),
                Some(_) => {}
                // Only known profiles get here without an error, so the list stays short.
                None if self.reporter.has_errors() => {}
                None => written.push((
                    profile,
                    profile.map_or(ProfileFit::Any, |name| self.fit(Identifier { name, span })),
                    register,
                )),
            }
        }
        if written.is_empty() {
            return List::EMPTY;
        }
        let mut kept = SmallVec::<[(ProfileFit, Register); 2]>::new();
        written.into_iter().for_each(|(_, fit, register)| self.keep_closest(&mut kept, fit, register));
        self.module.registers.add(kept.iter().map(|it| it.1))
    }

    fn registers_by_stage(&mut self, locations: List<Location>) -> List<Register> {
        let mut kept = SmallVec::<[(Option<Name>, Register); 2]>::new();
        let stage = self.options.profile.map_or("", |profile| profile.stage.name());
        for location in &self.ast[locations] {
            let Location::Register(parts, span) = *location else { continue };
            let Some((profile, register)) = self.register(&self.ast[parts], span, RegisterIndex::Ignored)
            else {
                continue;
            };
            self.uses_stage |= profile.is_some();
            let named = profile.map(|name| self.text(name).split('_').next().and_then(Stage::from_name));
            let suits = |profile: Option<Name>| profile.is_none_or(|name| self.text(name).starts_with(stage));
            match kept.iter_mut().find(|it| it.1.letter == register.letter) {
                _ if named == Some(None) => self.error(
                    codes::BAD_REGISTER_PROFILE,
                    span,
                    "expected a stage or a profile before the register",
                ),
                None => kept.push((profile, register)),
                Some(rival)
                    if (profile.is_none() || profile == rival.0) && rival.1.index != register.index =>
                {
                    self.error(codes::CONFLICTING_REGISTERS, span, "another register is already given")
                }
                Some(rival) if suits(profile) || !suits(rival.0) => *rival = (profile, register),
                Some(_) => {}
            }
        }
        self.module.registers.add(kept.iter().map(|it| it.1))
    }

    fn keep_closest(
        &mut self,
        kept: &mut SmallVec<[(ProfileFit, Register); 2]>,
        fit: ProfileFit,
        register: Register,
    ) {
        // From model 5.1, FXC takes a resource's first register, whatever profile that names.
        let is_resource = register.letter != b'c';
        let fit = if is_resource && self.options.model_is(|model| model >= Model::V5_1) {
            ProfileFit::Any
        } else {
            fit
        };
        match kept.iter_mut().find(|it| it.1.letter == register.letter) {
            _ if fit == ProfileFit::Other => {}
            None => kept.push((fit, register)),
            Some(rival)
                if is_resource
                    && rival.0.max(fit) == ProfileFit::Profile
                    && rival.1.index != register.index =>
            {
                self.error(
                    codes::AMBIGUOUS_REGISTER,
                    register.span,
                    "two different registers hold for this profile",
                );
            }
            Some(rival) if fit > rival.0 => *rival = (fit, register),
            Some(_) => {}
        }
    }

    /// Refuses a register that can never hold a value of this type. As in FXC, an array or a struct may name any class.
    pub(super) fn check_registers(&mut self, ty: TypeId, registers: List<Register>) {
        if registers.is_empty() {
            return;
        }
        let types = &self.module.types;
        let is_ranged =
            self.options.model_is(|model| model >= Model::V5_1) && !self.options.has(Rule::RegistersByStage);
        let Some(object) = types.object(types.innermost(ty)) else {
            if self.options.model_is(|model| model < Model::Level9_0) {
                self.check_classes(registers, "bcistu", codes::BAD_REGISTER);
            } else if self.options.has(Rule::RegistersByStage) && !types.has_objects(ty) {
                self.check_classes(registers, "bci", codes::BAD_REGISTER);
            }
            return;
        };
        // Direct3D 9 had one set of registers for textures and samplers, and its sources name either.
        let either = if is_ranged { codes::BAD_BINDING } else { codes::BAD_REGISTER };
        let (letters, code) = match object.kind {
            ObjectKind::String | ObjectKind::Effect(_) => return,
            ObjectKind::ConstantBuffer => ("b", codes::BAD_BINDING),
            ObjectKind::TextureBuffer | ObjectKind::AccelerationStructure => ("t", codes::BAD_BINDING),
            ObjectKind::Unbuilt(_, Some(class)) => (class.name(), codes::BAD_BINDING),
            ObjectKind::Sampler(_) | ObjectKind::ComparisonSampler if is_ranged => ("s", either),
            _ if types.array(ty).is_some() => (if is_ranged { "bcitu" } else { "bcistu" }, either),
            ObjectKind::Sampler(_) | ObjectKind::ComparisonSampler => ("st", either),
            ObjectKind::Texture(dimension, Access::Read, _) if dimension != Dimension::Buffer => {
                (if is_ranged { "t" } else { "ts" }, either)
            }
            ObjectKind::Texture(_, Access::Read, _)
            | ObjectKind::Structured(Access::Read)
            | ObjectKind::Raw(Access::Read) => ("t", codes::BAD_REGISTER),
            _ => ("u", codes::BAD_REGISTER),
        };
        self.check_classes(registers, letters, code);
        if self.options.has(Rule::RegistersByStage)
            && let [only] = &mut self.module.registers[registers]
        {
            only.letter = match (object.kind, only.letter) {
                (ObjectKind::Texture(_, Access::Read, _), b's') => b't',
                (ObjectKind::Sampler(_) | ObjectKind::ComparisonSampler, b't') => b's',
                (_, letter) => letter,
            };
        }
    }

    /// The same for a `cbuffer` or a `tbuffer`. An effect's may name any class.
    pub(super) fn check_buffer_registers(&mut self, is_texture: bool, registers: List<Register>) {
        let Some(Profile { model, .. }) = self.options.profile else { return };
        let letters = match is_texture {
            true => "t",
            false if model < Model::Level9_0 => "bc",
            false => "b",
        };
        self.check_classes(
            registers,
            letters,
            if model >= Model::V5_1 { codes::BAD_BINDING } else { codes::BAD_REGISTER },
        );
    }

    fn check_classes(&mut self, registers: List<Register>, letters: &str, code: u16) {
        let is_wrong =
            |register: &&Register| register.letter != 0 && !letters.as_bytes().contains(&register.letter);
        if let Some(&Register { letter, span, .. }) = self.module.registers[registers].iter().find(is_wrong) {
            let classes: Vec<_> = letters.chars().map(|letter| format!("`{letter}`")).collect();
            let message = format!(
                "this takes a {} register, not a `{}` register",
                classes.join(" or "),
                char::from(letter)
            );
            self.error(code, span, message);
        }
    }

    /// A register, and the profile or stage that it is for.
    fn register(
        &mut self,
        mut parts: &[ast::ExprId],
        span: Span,
        indexing: RegisterIndex,
    ) -> Option<(Option<Name>, Register)> {
        let ast = self.ast;
        let name =
            |part: ast::ExprId| if let ExprKind::Name(name) = ast[part].kind { Some(name) } else { None };
        let is_strict = self.options.has(Rule::RegistersByStage);
        let space = parts.last().and_then(|&last| {
            let (keyword, number) = self.text(name(last)?).split_at_checked("space".len())?;
            number
                .parse()
                .ok()
                .filter(|_| keyword == "space" || !is_strict && keyword.eq_ignore_ascii_case("space"))
        });
        if space.is_some() {
            parts.split_off_last();
        }
        let (profile, slot) = match (parts, space) {
            ([], Some(space)) if self.options.has(Rule::Vulkan) => {
                return Some((None, Register { letter: 0, index: None, space, span }));
            }
            (&[stage], Some(space))
                if is_strict && name(stage).is_some_and(|it| Stage::from_name(self.text(it)).is_some()) =>
            {
                return Some((name(stage), Register { letter: 0, index: None, space, span }));
            }
            (&[slot], _) => (None, slot),
            // FXC takes `ps[1]` for a profile that it never compiles for.
            (&[profile, _], _) if !is_strict && matches!(ast[profile].kind, ExprKind::Index(..)) => {
                return None;
            }
            (&[profile, slot], _) if name(profile).is_some() => (name(profile), slot),
            _ => {
                self.error(
                    codes::BAD_BINDING,
                    span,
                    "expected a register such as `t0`, with an optional profile before and space after",
                );
                return None;
            }
        };
        let (slot, offset) = match ast[slot].kind {
            ExprKind::Index(slot, offset) => {
                let offset = self.expr(offset);
                (
                    slot,
                    self.constant_integer(offset)
                        .filter(|&offset| !is_strict || offset >= 0)
                        .map(|offset| if indexing == RegisterIndex::Added { offset } else { 0 }),
                )
            }
            _ => (slot, Some(0)),
        };
        // Before model 4, a sampler's register may not be a word.
        let is_word = |text: &str| {
            is_strict && !text.bytes().skip(1).all(|byte| byte.is_ascii_digit())
                || matches!(text.as_bytes(), [b's' | b'S', next, ..] if !next.is_ascii_digit())
                    && self.options.model_is(|model| model < Model::Level9_0)
        };
        let Some(((letter, index), offset)) = name(slot)
            .map(|name| self.text(name))
            .filter(|text| !is_word(text))
            .and_then(split_register)
            .zip(offset)
        else {
            self.error(codes::BAD_REGISTER, span, "expected a register such as `t0`");
            return None;
        };
        let has_number = letter != b'c' || name(slot).is_some_and(|name| self.has_offset(name));
        Some((
            profile,
            Register {
                letter,
                index: has_number.then_some(index.wrapping_add(offset as u32)),
                space: space.unwrap_or(0),
                span,
            },
        ))
    }

    /// In a constant buffer before model 5.1, FXC ignores the number after a capital `C`.
    fn has_offset(&self, register: Name) -> bool {
        !self.text(register).starts_with('C')
            || !self.options.model_is(|model| (Model::Level9_0..Model::V5_1).contains(&model))
    }

    fn fit(&mut self, word: Identifier) -> ProfileFit {
        self.uses_stage = true;
        let (text, target) =
            (self.text(word.name), self.effect.as_ref().map_or(self.options.profile, |it| it.target));
        match Stage::from_name(text) {
            Some(stage) if target.is_some_and(|target| target.stage == stage) => return ProfileFit::Stage,
            None if target.is_some() && text.parse().ok() == target => return ProfileFit::Profile,
            None if matches!(text, "tx" | "tx_1_0") => {}
            None if !is_profile(text) => {
                self.misdeclared(codes::BAD_REGISTER_PROFILE, word, "is neither a stage nor a profile")
            }
            _ => {}
        }
        ProfileFit::Other
    }

    /// The offset in bytes that the last `packoffset` gives. It is an error outside a buffer.
    pub(super) fn pack_offset(
        &mut self,
        locations: List<Location>,
        buffer: Option<BufferId>,
    ) -> Option<Option<u32>> {
        let (register, component) =
            self.ast[locations].iter().rev().find_map(|location| match *location {
                Location::PackOffset(register, component) => Some((register, component)),
                _ => None,
            })?;
        let lane = component.map_or(Some(0), |component| match self.text(component.name).as_bytes() {
            &[letter] => b"xyzwrgba".iter().position(|&it| it == letter).map(|at| at as u32 % 4),
            _ => None,
        });
        let text = self.text(register.name);
        let lane = lane.filter(|_| text.bytes().skip(1).all(|digit| digit.is_ascii_digit()));
        match (split_register(text), lane) {
            _ if buffer.is_none() => self.error(
                codes::MISPLACED_PACKOFFSET,
                register.span,
                "`packoffset` is allowed only inside a `cbuffer` or a `tbuffer`",
            ),
            (Some((b'c', index @ ..0x1000_0000)), Some(lane)) => {
                return Some(self.has_offset(register.name).then_some(index * 16 + lane * 4));
            }
            (Some((b'c', _)), _) => {
                self.error(codes::BAD_REGISTER, register.span, "expected an offset such as `c1` or `c1.y`")
            }
            _ => {
                self.error(codes::BAD_PACKOFFSET, register.span, "expected an offset such as `c1` or `c1.y`")
            }
        }
        None
    }
}
