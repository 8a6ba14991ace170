//! The states of a pass or a state block: which each is, and where it may stand.

use rustc_hash::FxHashSet;
use umbrage_base::{Diagnostic, List, Span};
use umbrage_hlsl_ir::effect::{Assignment, Block, EffectProfile, State, Takes, Value};
use umbrage_hlsl_ir::{ExprId, Literal, Scalar, TypeId};

use super::WRONG_EFFECT;
use crate::ast::{self, Word};
use crate::check::Checker;
use crate::check::report::suggest;
use crate::{Dialect, literal};

/// The functions of a pass, and the state that each argument sets.
const CALLS: [(&str, &[&str]); 9] = [
    ("SetVertexShader", &["VertexShader"]),
    ("SetHullShader", &["HullShader"]),
    ("SetDomainShader", &["DomainShader"]),
    ("SetGeometryShader", &["GeometryShader"]),
    ("SetPixelShader", &["PixelShader"]),
    ("SetComputeShader", &["ComputeShader"]),
    ("SetRasterizerState", &["RasterizerState"]),
    ("SetDepthStencilState", &["DepthStencilState", "DS_StencilRef"]),
    ("SetBlendState", &["BlendState", "AB_BlendFactor", "AB_SampleMask"]),
];

const TARGETS: u32 = 8;

impl Checker<'_> {
    /// Of two assignments to one state, only the later is kept.
    pub(super) fn assignments(&mut self, block: Block, states: List<ast::State>) -> Vec<Assignment> {
        let (outer, mut all) = (std::mem::replace(&mut self.body.in_state, true), Vec::new());
        for &state in &self.ast[states] {
            match state {
                ast::State::Assign { target, index, value } => {
                    let index =
                        index.map(|text| literal::integer(self.text(text)).0.min(u32::MAX.into()) as u32);
                    self.assign_named(block, target, index, value, &mut all);
                }
                ast::State::Call(word, arguments) => {
                    self.state_call(block, word, &self.ast[arguments], &mut all)
                }
            }
        }
        self.body.in_state = outer;
        let mut seen = FxHashSet::default();
        all.reverse();
        all.retain(|it| seen.insert((it.state, it.index)));
        all.reverse();
        all
    }

    fn assign_named(
        &mut self,
        block: Block,
        target: Word,
        index: Option<u32>,
        value: ast::ExprId,
        all: &mut Vec<Assignment>,
    ) {
        let (profile, name) = (self.effect_profile(), self.text(target.name));
        let is_old_sampler = profile == EffectProfile::V2_0 && block == Block::Sampler;
        if is_old_sampler && name.eq_ignore_ascii_case("Filter") {
            return self.split_filter(value, target.span, all);
        }
        let name =
            if is_old_sampler && name.eq_ignore_ascii_case("MipLODBias") { "MipMapLodBias" } else { name };
        match State::find(profile, name) {
            Some(state) => self.assign_state(block, state, index, value, target.span, all),
            None => self.unknown_state(block, target),
        }
    }

    #[cold]
    fn unknown_state(&mut self, block: Block, target: Word) {
        let (profile, name) = (self.effect_profile(), self.text(target.name));
        let older =
            State::find(EffectProfile::V2_0, name).map(|at| State::all(EffectProfile::V2_0)[at].block);
        let diagnostic = if older == Some(Block::Sampler) && block == Block::Sampler {
            let message = format!("`{name}` is a state of Direct3D 9, which {profile} does not have");
            match self.options.dialect {
                Dialect::Compatible => {
                    Diagnostic::warning(WRONG_EFFECT, target.span, message + ", so it is ignored")
                }
                _ => Diagnostic::error(WRONG_EFFECT, target.span, message).with_note("-Gec ignores it"),
            }
        } else {
            let error =
                Diagnostic::error(WRONG_EFFECT, target.span, format!("{profile} has no state `{name}`"));
            suggest(error, name, State::all(profile).iter().map(|state| state.name))
        };
        self.report(diagnostic);
    }

    fn assign_state(
        &mut self,
        block: Block,
        position: usize,
        index: Option<u32>,
        written: ast::ExprId,
        span: Span,
        all: &mut Vec<Assignment>,
    ) {
        let profile = self.effect_profile();
        let state = &State::all(profile)[position];
        let is_in_pass = profile == EffectProfile::V2_0 && block == Block::Pass;
        let is_single = block == Block::Sampler || profile == EffectProfile::V4_0 && state.spans_targets();
        let fault = match (index, if is_single { 0 } else { state.indices }) {
            _ if state.block != block && !is_in_pass => {
                format!("belongs in a {}, not in a {block}", state.block)
            }
            _ if state.name == "GenerateMips" => "is not allowed in any profile".into(),
            (Some(_), 0) => format!("takes no index here in {profile}"),
            (Some(index), count) if index >= count => format!("has no index above {}", count - 1),
            (None, 1..) if !state.spans_targets() => "needs an index".into(),
            (_, count) => {
                let value = self.state_value(state, written);
                // FXC leaves this one out, since the runtime would read a sampler from it.
                if state.takes == Takes::Object("SamplerState") && matches!(value, Value::Null) {
                    return;
                }
                let indices = index.map_or(0..count.max(1), |index| index..index + 1);
                return all.extend(indices.map(|index| Assignment {
                    state: position,
                    index,
                    value: value.clone(),
                    span,
                }));
            }
        };
        self.error(WRONG_EFFECT, span, format!("the state `{}` {fault}", state.name));
    }

    fn state_call(&mut self, block: Block, word: Word, arguments: &[ast::ExprId], all: &mut Vec<Assignment>) {
        let (profile, name) = (self.effect_profile(), self.text(word.name));
        let targets: Vec<(&str, Option<u32>)> = match CALLS
            .iter()
            .find(|row| row.0.eq_ignore_ascii_case(name))
        {
            Some((_, states)) => states.iter().map(|&state| (state, None)).collect(),
            None if name.eq_ignore_ascii_case("OMSetRenderTargets") => {
                let count = (arguments.len() as u32).clamp(2, TARGETS + 1) - 1;
                (0..count)
                    .map(|index| ("RenderTargetView", Some(index)))
                    .chain([("DepthStencilView", None)])
                    .collect()
            }
            None => {
                let error =
                    Diagnostic::error(WRONG_EFFECT, word.span, format!("a pass has no function `{name}`"));
                return self.report(suggest(error, name, CALLS.iter().map(|row| row.0)));
            }
        };
        if targets.len() != arguments.len() {
            return self.misdeclared(WRONG_EFFECT, word, &format!("takes {} argument(s)", targets.len()));
        }
        // As in FXC's output, the first argument's state comes last.
        for at in (1..targets.len()).chain([0]) {
            let Some(state) = State::find(profile, targets[at].0) else {
                return self.misdeclared(WRONG_EFFECT, word, &format!("is not allowed in {profile}"));
            };
            self.assign_state(block, state, targets[at].1, arguments[at], word.span, all);
        }
    }

    /// Direct3D 10's one filter as Direct3D 9's three.
    fn split_filter(&mut self, written: ast::ExprId, span: Span, all: &mut Vec<Assignment>) {
        const ANISOTROPIC: i64 = 0x40;
        let newer = State::all(EffectProfile::V4_0).iter().find(|state| state.name == "Filter");
        let value = self.with_names_of(newer, |this| this.expr(written));
        let Some(filter) = self.constant_integer(value) else {
            self.wrong_value(value, "in fx_2_0, `Filter` must be constant");
            return;
        };
        for (name, bit) in [("MagFilter", 2), ("MinFilter", 4), ("MipFilter", 0)] {
            let own = if filter & ANISOTROPIC != 0 { 3 } else { 1 + (filter >> bit & 1) };
            let value = Value::Constant(TypeId::INT, vec![Literal::Int(own)]);
            all.extend(State::find(EffectProfile::V2_0, name).map(|state| Assignment {
                state,
                index: 0,
                value,
                span,
            }));
        }
    }

    pub(super) fn with_names_of<T>(
        &mut self,
        state: Option<&'static State>,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.facts().state, state);
        let result = check(self);
        self.facts().state = outer;
        result
    }

    /// A name in a state's value that nothing declares, such as `LINEAR`. In a state that is not used, any will do.
    #[inline(never)]
    pub(in crate::check) fn named_value(&mut self, word: Word) -> ExprId {
        let name = self.text(word.name);
        let Some(state) = self.effect.as_ref().and_then(|facts| facts.state) else {
            return self.literal(Literal::Int(0), Scalar::Int, word.span);
        };
        match state.value(name) {
            Some(value) => self.literal(Literal::Int((value as i32).into()), Scalar::Int, word.span),
            None => {
                let message =
                    format!("`{name}` is not declared, and is no value of the state `{}`", state.name);
                let error = Diagnostic::error(3004, word.span, message);
                let declared = self.scopes.visible().map(|(name, _)| self.text(name));
                self.report(suggest(error, name, state.values().map(|value| value.1).chain(declared)));
                self.poison(word.span)
            }
        }
    }
}
