//! The shaders that an effect names: `compile`, `CompileShader`, `asm`, `ConstructGSWithSO` and `BindInterfaces`.

use umbrage_base::{Diagnostic, Handle, List, Name, Profile, Span, Stage, codes};
use umbrage_hlsl_ir::effect::{EffectProfile, Index, Reference, Shader, ShaderId, ShaderUse, Value};
use umbrage_hlsl_ir::{ExprId, FunctionId, Literal, Modifiers, Selector, TypeId, VariableId, evaluate};

use crate::ast::{self, ExprKind as Written, Identifier};
use crate::check::locations::is_profile;
use crate::check::symbols::SymbolKind;
use crate::check::{ScopeSymbol, TypeChecker};

/// What makes two compiled shaders the same.
pub(super) type ShaderKey = (Profile, FunctionId, Vec<u64>);

/// In the order of [`Stage`].
const TYPES: [&str; 6] =
    ["VertexShader", "HullShader", "DomainShader", "GeometryShader", "PixelShader", "ComputeShader"];

/// Where an expression that makes a shader stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ShaderSite {
    Pass,
    /// In the initialiser of a parameter.
    Parameter,
}

/// A shader and the stage that it is for. It has no code if it is NULL, is for another runtime, or has an error.
struct MadeShader {
    stage: Option<Stage>,
    shader: Option<ShaderUse>,
}

const NOTHING: MadeShader = MadeShader { stage: None, shader: None };

impl MadeShader {
    fn new(stage: Stage, shader: Option<ShaderId>) -> Self {
        let shader = shader.map(|shader| ShaderUse {
            shader,
            stream_output: Vec::new(),
            rasterised_stream: 0,
            bindings: Vec::new(),
        });
        Self { stage: Some(stage), shader }
    }
}

impl TypeChecker<'_> {
    pub(super) fn shader_element(&mut self, written: ast::ExprId, ty: TypeId) -> Value {
        let wanted = self.spell(ty);
        self.shader(written, &wanted, ShaderSite::Parameter).unwrap_or_else(|| {
            let value = self.expr(written);
            self.null_value(value, &format!("a `{wanted}` starts as a compiled shader or as NULL"))
        })
    }

    /// A value of the type `wanted`, if the expression makes a shader.
    pub(super) fn shader(&mut self, written: ast::ExprId, wanted: &str, site: ShaderSite) -> Option<Value> {
        let MadeShader { stage, shader } = self.make_shader(written, site)?;
        if let Some(own) = stage.map(|stage| TYPES[stage as usize]).filter(|&own| own != wanted) {
            self.error(
                codes::CANNOT_CONVERT,
                self.ast[written].span,
                format!("this is a `{own}`, where a `{wanted}` belongs"),
            );
        }
        Some(shader.map_or(Value::Null, Value::Shader))
    }

    fn make_shader(&mut self, written: ast::ExprId, site: ShaderSite) -> Option<MadeShader> {
        let ast::Expr { kind, span } = self.ast[written];
        let (name, arguments) = match kind {
            Written::Compile(name, call) => {
                return Some(self.compiled(Identifier { name, span }, call, site));
            }
            Written::Assembly(text) => return Some(self.assembly(text, span, site)),
            Written::Call(name, arguments) => (name, &self.ast[arguments]),
            _ => return None,
        };
        let add: fn(&mut Self, &mut MadeShader, &[ast::ExprId], Span) = match (self.text(name), arguments) {
            ("CompileShader", &[profile, call]) if let Written::Name(name) = self.ast[profile].kind => {
                return Some(self.compiled(Identifier { name, span }, call, site));
            }
            ("ConstructGSWithSO", [_, ..]) => Self::add_stream_output,
            ("BindInterfaces", [_, ..]) => Self::add_bindings,
            ("ConstructGSWithSO" | "BindInterfaces", _) => {
                self.misdeclared(
                    codes::NO_MATCHING_OVERLOAD,
                    Identifier { name, span },
                    "takes a shader first",
                );
                return Some(NOTHING);
            }
            _ => return None,
        };
        let mut made = NOTHING;
        self.nested(span, |this| {
            made = this.make_shader(arguments[0], site).unwrap_or_else(|| this.initial_shader(arguments[0]));
            add(this, &mut made, &arguments[1..], span);
        });
        Some(made)
    }

    /// The shader that a parameter starts as.
    fn initial_shader(&mut self, written: ast::ExprId) -> MadeShader {
        let value = self.expr(written);
        let name = self.spell(self.ty(value));
        let stage = TYPES.iter().position(|&it| it == name).map(|at| Stage::ALL[at]);
        let (variable, element) = match self.reference(value).filter(|_| stage.is_some()) {
            Some(Reference { variable, index: None }) => (variable, 0),
            Some(Reference { variable, index: Some(Index::Constant(at)) }) => (variable, at as usize),
            _ => {
                self.wrong_value(value, "expected a compiled shader, or a parameter that holds one");
                return NOTHING;
            }
        };
        let parameters = &self.facts().effect.parameters;
        let found = parameters.binary_search_by_key(&variable, |parameter| parameter.variable);
        let shader = match found.ok().and_then(|at| parameters[at].elements.get(element)) {
            Some(Value::Shader(shader)) => Some(shader.clone()),
            _ => None,
        };
        MadeShader { stage, shader }
    }

    fn add_stream_output(&mut self, made: &mut MadeShader, arguments: &[ast::ExprId], span: Span) {
        const STREAMS: usize = 4;
        let (declarations, stream) = match (arguments, self.effect_profile()) {
            ([_], _) => (arguments, None),
            ([declarations @ .., stream], EffectProfile::V5_0) if declarations.len() == STREAMS => {
                (declarations, Some(*stream))
            }
            _ => {
                let message =
                    "`ConstructGSWithSO` takes a shader and a string, or in fx_5_0 four strings and a stream";
                return self.error(codes::NO_MATCHING_OVERLOAD, span, message);
            }
        };
        if made.stage.is_some_and(|stage| !matches!(stage, Stage::Vertex | Stage::Domain | Stage::Geometry)) {
            self.error(
                codes::CANNOT_CONVERT,
                span,
                "only a vertex, domain or geometry shader has stream output",
            );
        }
        made.stage = Some(Stage::Geometry);
        let mut strings = Vec::new();
        for &written in declarations {
            let value = self.expr(written);
            strings.push(self.string_constant(value));
            if strings.last() == Some(&None) {
                self.null_value(value, "a declaration of stream output is a literal string, or NULL");
            }
        }
        let stream = stream.map_or(0, |written| {
            let value = self.expr(written);
            self.constant_integer(value).unwrap_or_else(|| {
                self.wrong_value(value, "the rasterised stream must be a constant");
                0
            })
        });
        if let Some(shader) = &mut made.shader {
            (shader.stream_output, shader.rasterised_stream) = (strings, stream as u32);
        }
    }

    fn add_bindings(&mut self, made: &mut MadeShader, arguments: &[ast::ExprId], span: Span) {
        let bindings = arguments.iter().filter_map(|&written| self.effect_instance(written, None)).collect();
        let profile = self.effect_profile();
        match &mut made.shader {
            Some(_) if profile != EffectProfile::V5_0 => {
                self.error(
                    codes::INVALID_EFFECT,
                    span,
                    format!("`BindInterfaces` is not allowed in {profile}"),
                );
            }
            Some(shader) => shader.bindings = bindings,
            None => {}
        }
    }

    /// A parameter that is an instance of a class or an interface, or one element of such.
    pub(super) fn effect_instance(
        &mut self,
        written: ast::ExprId,
        interface: Option<TypeId>,
    ) -> Option<Reference> {
        let value = self.expr(written);
        let ty = self.ty(value);
        let fits = self.struct_id(ty).is_some()
            && interface.is_none_or(|it| it == ty || self.rules().inherits(ty, it));
        let reference =
            self.reference(value).filter(|it| fits && matches!(it.index, None | Some(Index::Constant(_))));
        if reference.is_none() {
            let message =
                "expected a parameter that is an instance of a fitting class, with a constant as any index";
            if interface.is_some() {
                self.null_value(value, message)
            } else {
                self.wrong_value(value, message)
            };
        }
        reference
    }

    /// Whether the effect's runtime loads a shader. As in FXC, a parameter that it cannot load is NULL.
    fn is_loaded(
        &mut self,
        is_held: bool,
        what: impl std::fmt::Display,
        span: Span,
        site: ShaderSite,
    ) -> bool {
        if !is_held && site == ShaderSite::Pass {
            self.error(
                codes::INVALID_EFFECT,
                span,
                format!("{what} is not allowed in {}", self.effect_profile()),
            );
        }
        is_held
    }

    fn assembly(&mut self, text: Name, span: Span, site: ShaderSite) -> MadeShader {
        let is_vertex = self.text(text).trim_start().starts_with(['v', 'V']);
        let shader = self
            .is_loaded(self.effect_profile() == EffectProfile::V2_0, "`asm`", span, site)
            .then(|| self.facts().effect.shaders.push(Shader::Assembly { text, start: span.start }));
        MadeShader::new(if is_vertex { Stage::Vertex } else { Stage::Pixel }, shader)
    }

    fn compiled(&mut self, word: Identifier, call: ast::ExprId, site: ShaderSite) -> MadeShader {
        let ast::Expr { kind, span } = self.ast[call];
        let text = self.text(word.name);
        let (Written::Call(name, arguments), Ok(profile)) = (kind, text.parse::<Profile>()) else {
            if matches!(kind, Written::Call(..)) && is_profile(text) {
                self.report(Diagnostic::unsupported(word.span, format_args!("the profile {text}")));
            } else {
                self.compile(word, call);
            }
            return NOTHING;
        };
        // A state's names, such as `NULL`, mean nothing among the arguments.
        let outer = std::mem::replace(&mut self.body.in_state, false);
        let bound = self.bind_uniforms(Identifier { name, span }, arguments);
        self.body.in_state = outer;
        let is_loaded = self.is_loaded(self.effect_profile().holds(profile.model), profile, word.span, site);
        let shader =
            bound.filter(|_| is_loaded && !self.reporter.has_errors()).map(|(function, arguments)| {
                let mut values = Vec::new();
                arguments.iter().for_each(|&(_, value)| self.fingerprint(value, &mut values));
                let facts = self.facts();
                *facts.shaders.entry((profile, function, values)).or_insert_with(|| {
                    facts.effect.shaders.push(Shader::Compiled { profile, function, arguments, span })
                })
            });
        MadeShader::new(profile.stage, shader)
    }

    /// Chooses the function whose uniform parameters take the arguments, and gives each of those its value.
    fn bind_uniforms(
        &mut self,
        word: Identifier,
        arguments: List<ast::ExprId>,
    ) -> Option<(FunctionId, Vec<(VariableId, ExprId)>)> {
        let symbol @ Some(ScopeSymbol::Functions(_)) = self.scopes.lookup(word.name) else {
            self.misnamed(word, SymbolKind::Function);
            return None;
        };
        let mut operands = crate::check::expressions::CallOperands::new();
        self.operands(arguments, &mut operands).then_some(())?;
        let uniforms = |function| -> Vec<VariableId> {
            let parameters = self.module.parameters(function).iter().copied();
            parameters.filter(|&it| self.module.variables[it].is(Modifiers::UNIFORM)).collect()
        };
        let candidates = self.overloads(symbol).map(|function| (function, uniforms(function)));
        let fitting =
            candidates.filter_map(|it| Some((self.resolver().arguments_cost(&it.1, &operands)?, it)));
        let Some((_, (function, uniforms))) = fitting.min_by_key(|it| it.0) else {
            let fault = format!("has no uniform parameters that match `({})`", self.argument_text(&operands));
            self.misdeclared(codes::NO_MATCHING_OVERLOAD, word, &fault);
            return None;
        };
        let values = uniforms.into_iter().enumerate().map(|(position, parameter)| {
            let declared = &self.module.variables[parameter];
            let value = operands.get(position).copied().or(declared.initialiser)?;
            Some((parameter, self.convert(value, declared.ty)))
        });
        Some((function, values.collect::<Option<_>>()?))
    }

    /// Adds words that are equal only for expressions of equal value.
    fn fingerprint(&self, value: ExprId, words: &mut Vec<u64>) {
        let mut step = |tag: u64, number: usize| words.push(tag << 32 | number as u64);
        // Only the last cast, to the parameter's type, can be left out.
        let (whole, deref) =
            (self.module.loaded_variable(self.module.without_cast(value)), self.module.source(value));
        let indices = self.module.steps[deref.path].iter().map(|step| match step.selector {
            Selector::Index(index) => Some(index),
            _ => None,
        });
        match (whole, deref.variable().zip(indices.collect::<Option<Vec<_>>>())) {
            _ if let Some(literals) = evaluate(self.module, value) => {
                step(1, literals.len());
                words.extend(literals.iter().map(|&literal| match literal {
                    Literal::Bool(value) => value.into(),
                    Literal::Int(value) => value as u64,
                    Literal::Float(value) => value.to_bits(),
                }));
            }
            (Some(id), _) => step(0, id.index()),
            (_, Some((id, indices))) => {
                step(2, indices.len());
                step(0, id.index());
                indices.into_iter().for_each(|index| self.fingerprint(index, words));
            }
            _ => step(3, value.index()),
        }
    }
}
