//! Calls of intrinsics, and of the methods of built-in objects.

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, Model, Name, Rule, Span, Stage, codes};
use umbrage_hlsl_ir::{
    ExprId, ExprKind, Intrinsic, Literal, Method, Numeric, ObjectKind, Scalar, Shape, TypeId,
};

use super::TypeChecker;
use super::expressions::CallOperands;
use super::intrinsics::{BuiltInSignature, Scalars, TypePattern, revised_signatures, signatures};
use super::methods::MethodForms;
use super::type_rules::{common_scalar, concrete};

use crate::ast::Identifier;

impl TypeChecker<'_> {
    /// The intrinsic that a name stands for in this language.
    pub(super) fn intrinsic_named(&self, name: Name) -> Option<Intrinsic> {
        let rooted = || Intrinsic::from_name(self.text(name).strip_prefix("::")?);
        let intrinsic = self.vocabulary.built_in(name).intrinsic.or_else(rooted);
        // Model 6 has dropped `noise`, so a function of that name is the program's own.
        let is_known = |it: &Intrinsic| {
            if self.options.has(Rule::Model6BuiltIns) {
                *it != Intrinsic::Noise
            } else {
                it.since().is_none()
            }
        };
        intrinsic.filter(is_known)
    }

    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operands: &mut CallOperands,
        span: Span,
    ) -> ExprId {
        let table = if self.options.has(Rule::RevisedSignatures) { revised_signatures } else { signatures };
        let candidates = table(intrinsic);
        let result = match (intrinsic, candidates.iter().find(|it| it.parameters.len() == operands.len())) {
            (Intrinsic::Mul, _) => self.bind_product(operands),
            (Intrinsic::Printf | Intrinsic::Errorf, _) => self.bind_message(operands),
            (Intrinsic::RawBufferLoad | Intrinsic::RawBufferStore, _) => {
                return self.address_access(intrinsic, None, operands, span);
            }
            (Intrinsic::Barrier, _) if self.bind_fenced_view(operands) => Some(TypeId::VOID),
            (_, Some(signature)) => self.bind(signature, operands),
            (_, None) => None,
        };
        let Some(result) = result else {
            let target = operands
                .first()
                .filter(|_| intrinsic.name().starts_with("Interlocked"))
                .map(|&it| self.ty(it));
            let is_refused = |it: Numeric| {
                it.components() == 1
                    && !matches!(it.scalar, Scalar::Int | Scalar::Uint | Scalar::Int64 | Scalar::Uint64)
            };
            if let Some(ty) = target.filter(|&ty| ty.numeric().is_some_and(is_refused)) {
                return self.fail_on(codes::BAD_ATOMIC_TYPE, span, [ty], |[ty]| {
                    format!("an atomic works on an int or a uint, but this is `{ty}`")
                });
            }
            return self.refuse_builtin(intrinsic.name(), candidates, operands, span);
        };
        if intrinsic.samples() && self.options.refuses_direct3d_9() {
            let message = format!("`{intrinsic}` is Direct3D 9's, and this profile allows it only with -Gec");
            self.report_if_reached(Diagnostic::error(codes::OLD_INTRINSIC, span, message));
        }
        if let Some(function) =
            self.body.function.filter(|_| intrinsic.samples() && self.options.has(Rule::IgnoredEffects))
        {
            let message = format!("`{intrinsic}` is Direct3D 9's; from model 6 on, call a texture's methods");
            self.call_graph
                .report_if_reached(function, Diagnostic::error(codes::OLD_INTRINSIC, span, message));
        }
        let is_barrier = (Intrinsic::AllMemoryBarrier..=Intrinsic::GroupMemoryBarrierWithGroupSync)
            .contains(&intrinsic)
            && intrinsic != Intrinsic::DeviceMemoryBarrier;
        self.uses_stage |= is_barrier;
        if let Some(profile) = self
            .options
            .profile
            .filter(|it| is_barrier && it.stage != Stage::Compute && it.model < Model::V5_0)
        {
            self.report_if_reached(Diagnostic::error(
                codes::NO_SUCH_BARRIER,
                span,
                format!("{profile} does not have `{intrinsic}`"),
            ));
        }
        let operands = self.module.expr_lists.add_slice(operands);
        self.add(ExprKind::Intrinsic(intrinsic, operands), result, span)
    }

    pub(super) fn builtin_method(
        &mut self,
        object: ExprId,
        word: Identifier,
        operands: &mut CallOperands,
    ) -> ExprId {
        let ty = self.ty(object);
        let mut method = self.vocabulary.built_in(word.name).method;
        if method.is_none() && self.options.has(Rule::Vulkan) && self.text(word.name) == "SubpassLoad" {
            // An input attachment is a texture that is read at the pixel's own place.
            operands.insert(0, self.literal(Literal::Int(0), Scalar::Int, word.span));
            method = Some(Method::Load);
        }
        let mut forms = MethodForms::new(self.options.language);
        let found = self.module.types.object(ty).zip(method);
        let Some((_, method)) = found.filter(|&(object, method)| forms.find(object, method).is_some()) else {
            return self
                .pipeline_call(Some(object), word, operands)
                .unwrap_or_else(|| self.no_method(ty, word));
        };
        if let (Method::Store, &[_, value]) = (method, &operands[..])
            && self.options.has(Rule::RevisedSignatures)
        {
            return self.raw_access(object, word, self.stored_type(value), operands);
        }
        if let (Method::InterlockedMin | Method::InterlockedMax, [_, value, ..]) = (method, &mut operands[..])
            && self.ty(*value) == Numeric::scalar(Scalar::LiteralInt64).id()
            && self.constant_integer(*value).is_some_and(|it| it >= 0)
        {
            // DXC compares as unsigned, unless the literal is negative.
            *value = self.convert(*value, TypeId::UINT);
        }
        let count = operands.len();
        let mut fitting = forms.iter().filter(|form| form.counts().contains(&count));
        let Some(result) = fitting.find_map(|form| self.bind(&form.signature(count), operands)) else {
            let all = forms.iter().flat_map(|form| form.counts().map(|count| form.signature(count)));
            return self.refuse_builtin(method.name(), &all.collect::<Vec<_>>(), operands, word.span);
        };
        let operands = self.module.expr_lists.add(std::iter::once(object).chain(operands.iter().copied()));
        self.add(ExprKind::Method(method, operands), result, word.span)
    }

    /// Converts the operands and returns the result's type, or else changes nothing.
    pub(super) fn bind(
        &mut self,
        signature: &BuiltInSignature<'_>,
        operands: &mut [ExprId],
    ) -> Option<TypeId> {
        let arguments: SmallVec<[_; 8]> = operands.iter().map(|&operand| self.ty(operand)).collect();
        let t = signature.accept(&arguments, self.rules())?;
        for (&pattern, operand) in signature.parameters.iter().zip(operands) {
            match pattern {
                TypePattern::Object(_) => {}
                TypePattern::AtomicTarget => {
                    *operand = self.output_argument(*operand, codes::BAD_ATOMIC_TARGET)
                }
                TypePattern::OutT | TypePattern::Out(_) | TypePattern::OutInteger => {
                    *operand = self.output_argument(*operand, codes::READ_ONLY)
                }
                _ => *operand = self.convert(*operand, pattern.ty(t)),
            }
        }
        Some(signature.result.ty(t))
    }

    fn bind_product(&mut self, operands: &mut [ExprId]) -> Option<TypeId> {
        let [left, right] = operands else { return None };
        let (first, second) = (self.ty(*left).numeric()?, self.ty(*right).numeric()?);
        let scalar = Scalars::Numbers.admit(common_scalar(first.scalar, second.scalar))?;
        let widest = if first.shape == Shape::Scalar { second } else { first };
        let scalar = self.rules().intrinsic_type(widest.with_scalar(scalar)).scalar;
        let (mut first, mut second) = (first.with_scalar(scalar), second.with_scalar(scalar));
        let result = if first.shape == Shape::Scalar {
            second
        } else if second.shape == Shape::Scalar {
            first
        } else {
            let inner = if second.is_matrix() { &mut second.rows } else { &mut second.columns };
            *inner = first.columns.min(*inner);
            first.columns = *inner;
            match (first.is_matrix(), second.is_matrix()) {
                (true, true) => Numeric::matrix(scalar, first.rows, second.columns),
                (true, false) => Numeric::vector(scalar, first.rows),
                (false, true) => Numeric::vector(scalar, second.columns),
                (false, false) => Numeric::scalar(scalar),
            }
        };
        (*left, *right) = (self.convert(*left, first.id()), self.convert(*right, second.id()));
        Some(result.id())
    }

    /// `Barrier` takes a UAV or a node's records in place of its flags of memory.
    fn bind_fenced_view(&mut self, operands: &mut [ExprId]) -> bool {
        let [view, scope] = operands else { return false };
        let is_view = self.module.types.object(self.ty(*view)).is_some_and(|object| {
            object.kind.is_view() || matches!(object.kind, ObjectKind::Node(flags) if flags.has_records())
        });
        if is_view {
            *scope = self.convert(*scope, TypeId::UINT);
        }
        is_view
    }

    fn bind_message(&mut self, operands: &mut [ExprId]) -> Option<TypeId> {
        let (_, values) = operands
            .split_first_mut()
            .filter(|(format, _)| self.rules().is_object(self.ty(**format), ObjectKind::String))?;
        for value in values {
            let takes_vectors = self.options.has(Rule::RevisedSignatures);
            let fits = |numeric: &Numeric| numeric.components() == 1 || takes_vectors && !numeric.is_matrix();
            let numeric = self.ty(*value).numeric().filter(fits)?;
            *value = self.convert(*value, numeric.with_scalar(concrete(numeric.scalar)).id());
        }
        Some(TypeId::VOID)
    }

    pub(super) fn no_method(&mut self, ty: TypeId, word: Identifier) -> ExprId {
        if ty != TypeId::ERROR {
            let (name, object, id) = (self.text(word.name), self.module.types.object(ty), self.struct_id(ty));
            let code = if object.is_some() || id.is_some() {
                codes::NO_SUCH_METHOD
            } else {
                codes::METHOD_ON_NUMBER
            };
            let error =
                Diagnostic::error(code, word.span, format!("`{}` has no method `{name}`", self.spell(ty)));
            let built_in = Method::ALL.iter().filter(|&&method| {
                object.is_some_and(|it| MethodForms::new(self.options.language).find(it, method).is_some())
            });
            let own = id.into_iter().flat_map(|id| &self.module.types.structs[id].methods);
            let names = own.map(|&method| self.text(self.module.functions[method].name));
            self.report(error.suggesting(name, names.chain(built_in.map(|method| method.name() as _))));
        }
        self.poison(word.span)
    }

    pub(super) fn refuse_builtin(
        &mut self,
        name: &str,
        candidates: &[BuiltInSignature<'_>],
        operands: &[ExprId],
        span: Span,
    ) -> ExprId {
        let mut error = Diagnostic::error(
            codes::NO_MATCHING_OVERLOAD,
            span,
            format!("no form of `{name}` takes ({})", self.argument_text(operands)),
        );
        for signature in candidates {
            let patterns: Vec<_> =
                signature.parameters.iter().map(|&pattern| self.pattern_text(pattern)).collect();
            let bound = signature.describe_t();
            error.notes.push(format!("candidate: {name}({}){bound}", patterns.join(", ")));
        }
        self.report(error);
        self.poison(span)
    }

    pub(super) fn pattern_text(&mut self, pattern: TypePattern) -> String {
        match pattern {
            TypePattern::Is(ty) | TypePattern::Leading(ty) | TypePattern::Element(ty) => self.spell(ty),
            TypePattern::Out(ty) => format!("out {}", self.spell(ty)),
            TypePattern::Object(kind) => {
                let ty = self.plain_object(kind);
                self.spell(ty)
            }
            TypePattern::OutT => "out T".to_owned(),
            TypePattern::OutInteger => "out uint".to_owned(),
            TypePattern::AtomicTarget => "inout T".to_owned(),
            TypePattern::Component => "scalar".to_owned(),
            TypePattern::Shaped(scalar) => format!("{}N", scalar.name()),
            _ => "T".to_owned(),
        }
    }
}
