//! The states of a pass or a state block: which each is, and where it may stand.

use rustc_hash::FxHashMap;
use umbrage_base::{Diagnostic, List, Rule, Span, codes};
use umbrage_hlsl_ir::effect::{Assignment, Block, EffectProfile, State, Takes, Value};
use umbrage_hlsl_ir::{ExprId, Literal, Scalar, TypeId};

use crate::ast::{self, Identifier};
use crate::check::TypeChecker;
use crate::literal;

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

#[derive(Clone, Copy, PartialEq, Eq)]
enum StateOrigin {
    Direct,
    /// From a `stateblock` that a pass names, which cannot name another.
    Included,
}

/// An assignment whose value is not checked yet.
struct PendingState {
    state: usize,
    index: u32,
    value: GivenValue,
    span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum GivenValue {
    Written(ast::ExprId),
    Number(i64),
}

impl TypeChecker<'_> {
    /// Of two assignments to one state only the later counts, and as in FXC the earlier may name any value.
    pub(super) fn assignments(&mut self, block: Block, states: List<ast::State>) -> Vec<Assignment> {
        let (outer, mut pending) = (std::mem::replace(&mut self.body.in_state, true), Vec::new());
        self.gather(block, states, StateOrigin::Direct, &mut pending);
        let last: FxHashMap<_, _> =
            pending.iter().enumerate().map(|(at, it)| ((it.state, it.index), at)).collect();
        let (mut all, mut known) = (Vec::with_capacity(last.len()), None);
        for (at, &PendingState { state, index, value: given, span }) in pending.iter().enumerate() {
            let facts = &State::all(self.effect_profile())[state];
            let value = match (given, known.take()) {
                (GivenValue::Written(written), _) if last[&(state, index)] != at => {
                    self.unused_value(written);
                    continue;
                }
                _ if last[&(state, index)] != at => continue,
                (GivenValue::Number(number), _) => Value::Constant(TypeId::INT, vec![Literal::Int(number)]),
                (_, Some((earlier, value))) if earlier == given => value,
                (GivenValue::Written(written), _) => self.state_value(facts, written),
            };
            known = facts.spans_targets().then(|| (given, value.clone()));
            // FXC leaves this one out, since the runtime would read a sampler from it.
            if facts.takes != Takes::Object("SamplerState") || !matches!(value, Value::Null) {
                all.push(Assignment { state, index, value, span });
            }
        }
        self.body.in_state = outer;
        all
    }

    fn gather(
        &mut self,
        block: Block,
        states: List<ast::State>,
        origin: StateOrigin,
        all: &mut Vec<PendingState>,
    ) {
        let may_include = origin == StateOrigin::Direct
            && block == Block::Pass
            && self.effect_profile() == EffectProfile::V2_0;
        for &state in &self.ast[states] {
            match state {
                ast::State::Assign { target, index: None, value }
                    if may_include && self.text(target.name).eq_ignore_ascii_case("StateBlock") =>
                {
                    match self.written_value(value).map(|written| self.ast[written].kind) {
                        Some(ast::ExprKind::States(_, states)) => {
                            self.gather(block, states, StateOrigin::Included, all)
                        }
                        _ => self.error(
                            codes::CANNOT_CONVERT,
                            self.ast[value].span,
                            "expected a `stateblock` that has states",
                        ),
                    }
                }
                ast::State::Assign { target, index, value } => {
                    let index =
                        index.map(|text| literal::integer(self.text(text)).0.min(u32::MAX.into()) as u32);
                    self.assign_named(block, target, index, value, all);
                }
                ast::State::Call(word, arguments) => self.state_call(block, word, &self.ast[arguments], all),
            }
        }
    }

    fn assign_named(
        &mut self,
        block: Block,
        target: Identifier,
        index: Option<u32>,
        value: ast::ExprId,
        all: &mut Vec<PendingState>,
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

    fn unknown_state(&mut self, block: Block, target: Identifier) {
        let (profile, name) = (self.effect_profile(), self.text(target.name));
        let older =
            State::find(EffectProfile::V2_0, name).map(|at| State::all(EffectProfile::V2_0)[at].block);
        let diagnostic = if older == Some(Block::Sampler) && block == Block::Sampler {
            let message = format!("`{name}` is a state of Direct3D 9, which {profile} does not have");
            match self.options.has(Rule::OldSamplerStates) {
                true => {
                    Diagnostic::warning(codes::INVALID_EFFECT, target.span, message + ", so it is ignored")
                }
                false => Diagnostic::error(codes::INVALID_EFFECT, target.span, message)
                    .with_note("-Gec ignores it"),
            }
        } else {
            let error = Diagnostic::error(
                codes::INVALID_EFFECT,
                target.span,
                format!("{profile} has no state `{name}`"),
            );
            error.suggesting(name, State::all(profile).iter().map(|state| state.name))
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
        all: &mut Vec<PendingState>,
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
                let indices = index.map_or(0..count.max(1), |index| index..index + 1);
                return all.extend(indices.map(|index| PendingState {
                    state: position,
                    index,
                    value: GivenValue::Written(written),
                    span,
                }));
            }
        };
        self.error(codes::INVALID_EFFECT, span, format!("the state `{}` {fault}", state.name));
    }

    fn state_call(
        &mut self,
        block: Block,
        word: Identifier,
        arguments: &[ast::ExprId],
        all: &mut Vec<PendingState>,
    ) {
        let (profile, name) = (self.effect_profile(), self.text(word.name));
        let targets: Vec<(&str, Option<u32>)> =
            match CALLS.iter().find(|row| row.0.eq_ignore_ascii_case(name)) {
                Some((_, states)) => states.iter().map(|&state| (state, None)).collect(),
                None if name.eq_ignore_ascii_case("OMSetRenderTargets") => {
                    let count = (arguments.len() as u32).clamp(2, TARGETS + 1) - 1;
                    (0..count)
                        .map(|index| ("RenderTargetView", Some(index)))
                        .chain([("DepthStencilView", None)])
                        .collect()
                }
                None => {
                    let error = Diagnostic::error(
                        codes::INVALID_EFFECT,
                        word.span,
                        format!("a pass has no function `{name}`"),
                    );
                    return self.report(error.suggesting(name, CALLS.iter().map(|row| row.0)));
                }
            };
        if targets.len() != arguments.len() {
            return self.misdeclared(
                codes::INVALID_EFFECT,
                word,
                &format!("takes {} argument(s)", targets.len()),
            );
        }
        // As in FXC's output, the first argument's state comes last.
        for at in (1..targets.len()).chain([0]) {
            let Some(state) = State::find(profile, targets[at].0) else {
                return self.misdeclared(
                    codes::INVALID_EFFECT,
                    word,
                    &format!("is not allowed in {profile}"),
                );
            };
            self.assign_state(block, state, targets[at].1, arguments[at], word.span, all);
        }
    }

    /// Direct3D 10's one filter as Direct3D 9's three.
    fn split_filter(&mut self, written: ast::ExprId, span: Span, all: &mut Vec<PendingState>) {
        const ANISOTROPIC: i64 = 0x40;
        let newer = State::all(EffectProfile::V4_0).iter().find(|state| state.name == "Filter");
        let value = self.with_names_of(newer, |this| this.expr(written));
        let Some(filter) = self.constant_integer(value) else {
            self.wrong_value(value, "in fx_2_0, `Filter` must be constant");
            return;
        };
        for (name, bit) in [("MagFilter", 2), ("MinFilter", 4), ("MipFilter", 0)] {
            let own = if filter & ANISOTROPIC != 0 { 3 } else { 1 + (filter >> bit & 1) };
            let value = GivenValue::Number(own);
            all.extend(State::find(EffectProfile::V2_0, name).map(|state| PendingState {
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
    pub(in crate::check) fn named_value(&mut self, word: Identifier) -> ExprId {
        let name = self.text(word.name);
        let Some(state) = self.effect.as_ref().and_then(|facts| facts.state) else {
            return self.literal(Literal::Int(0), Scalar::Int, word.span);
        };
        match state.value(name) {
            Some(value) => self.literal(Literal::Int((value as i32).into()), Scalar::Int, word.span),
            None => {
                let message =
                    format!("`{name}` is not declared, and is no value of the state `{}`", state.name);
                let error = Diagnostic::error(codes::UNDECLARED, word.span, message);
                let declared = self.scopes.visible().map(|(name, _)| self.text(name));
                self.report(error.suggesting(name, state.values().map(|value| value.1).chain(declared)));
                self.poison(word.span)
            }
        }
    }
}
