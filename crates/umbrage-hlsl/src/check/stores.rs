//! Which expressions can be stored to.

use umbrage_base::{Diagnostic, Rule, Span, codes};
use umbrage_hlsl_ir::UpdateForm::{Compound, Prefix};
use umbrage_hlsl_ir::{
    Access, Deref, DerefRoot, ExprId, ExprKind, Modifiers, Numeric, ObjectKind, Selector, Storage, Swizzle,
    TypeId, VariableId,
};
use umbrage_interface::NodeFlags;

use super::TypeChecker;

impl TypeChecker<'_> {
    /// An assignment of a value that has the target's type.
    pub(super) fn store(&mut self, target: ExprId, value: ExprId, span: Span) -> ExprId {
        let ty = self.ty(target);
        if let ExprKind::Construct(parts) = self.module.exprs[target].kind
            && ty.numeric().is_some()
        {
            return self.scatter(self.module.expr_lists[parts].to_vec(), value, span);
        }
        let (before, target) = self.split_target(target);
        let target = self.destination(target, codes::READ_ONLY);
        let assignment = self.add(ExprKind::Assign { target, value }, ty, span);
        self.after(before, assignment)
    }

    /// Refuses the targets that only FXC can store to.
    pub(super) fn require_place(&mut self, target: ExprId) {
        if self.options.has(Rule::StrictOperands)
            && self.ty(target).numeric().is_some()
            && matches!(self.module.exprs[target].kind, ExprKind::Construct(_))
        {
            self.error(
                codes::READ_ONLY,
                self.span(target),
                "this value is not a variable, so it cannot be stored to",
            );
        }
    }

    /// `float4(a, b) = value`, which gives each part its share of the components.
    fn scatter(&mut self, parts: Vec<ExprId>, value: ExprId, span: Span) -> ExprId {
        let Some(whole) = self.ty(value).numeric() else { return value };
        let base = self.temporary(whole.id(), span);
        let mut stores = self.store(base, value, span);
        let mut first = 0;
        for part in parts {
            let Some(len) = self.ty(part).numeric().map(|it| it.components() as u8).filter(|&len| len <= 4)
            else {
                self.report(Diagnostic::unsupported(
                    self.span(part),
                    "a store to this part of a constructor",
                ));
                break;
            };
            let swizzle = Swizzle { components: [0, 1, 2, 3].map(|at| first + at), len };
            let share = self.module.add_part(
                base,
                Selector::Swizzle(swizzle),
                Numeric::vector(whole.scalar, len).id(),
                span,
            );
            let share = self.cast(share, self.ty(part), span);
            let store = self.store(part, share, span);
            (stores, first) = (self.after(Some(stores), store), first + len);
        }
        self.after(Some(stores), base)
    }

    /// An assignment as a target stands for its own target: this gives what must run first, and that target.
    pub(super) fn split_target(&mut self, written: ExprId) -> (Option<ExprId>, ExprId) {
        match self.module.exprs[written].kind {
            ExprKind::Assign { target, .. } | ExprKind::Update { target, form: Compound | Prefix, .. }
                if let Some(variable) = target.variable().filter(|_| target.path.is_empty()) =>
            {
                (Some(written), self.module.add_load(variable, self.span(written)))
            }
            ExprKind::Comma(_, last) => match self.split_target(last) {
                (Some(_), target) => (Some(written), target),
                _ => (None, written),
            },
            _ => (None, written),
        }
    }

    pub(super) fn after(&mut self, first: Option<ExprId>, second: ExprId) -> ExprId {
        first.map_or(second, |first| {
            self.add(ExprKind::Comma(first, second), self.ty(second), self.span(second))
        })
    }

    /// The place that an expression names, whose variable is marked as written. If it cannot be stored to, that is
    /// reported, with `code` for a place that is read-only.
    pub(super) fn destination(&mut self, target: ExprId, code: u16) -> Deref {
        let deref = self.module.destination(target);
        match self.stored_variable(deref, self.span(target)) {
            Ok(Some(id)) => self.module.variables[id].varying.modifiers |= Modifiers::WRITTEN,
            Ok(None) => {}
            Err(error) if error.code == codes::READ_ONLY => self.report(Diagnostic { code, ..*error }),
            Err(error) => self.report(*error),
        }
        deref
    }

    /// The same, as an argument that a call stores to.
    pub(super) fn output_argument(&mut self, target: ExprId, code: u16) -> ExprId {
        let deref = self.destination(target, code);
        self.add(ExprKind::Reference(deref), self.ty(target), self.span(target))
    }

    pub(super) fn is_writable(&self, value: ExprId) -> bool {
        self.stored_variable(self.module.source(value), self.span(value)).is_ok()
    }

    /// Notes that a method may change an object, if that can be changed at all.
    pub(super) fn mark_written(&mut self, object: ExprId) {
        let deref = self.module.destination(object);
        if let Ok(Some(variable)) = self.stored_variable(deref, self.span(object)) {
            self.module.variables[variable].varying.modifiers |= Modifiers::WRITTEN;
        }
    }

    /// The variable that a store changes; none for a resource's contents.
    fn stored_variable(&self, target: Deref, span: Span) -> Result<Option<VariableId>, Box<Diagnostic>> {
        let refuse = |message: &str| Err(Box::new(Diagnostic::error(codes::READ_ONLY, span, message)));
        for (outer, step) in self.module.path(target).rev() {
            match step.selector {
                _ if step.ty == TypeId::ERROR => return Ok(None),
                Selector::Swizzle(swizzle) => {
                    let mask = swizzle.as_slice().iter().fold(0_u16, |mask, component| mask | 1 << component);
                    if mask.count_ones() != swizzle.len.into() {
                        return refuse("a swizzle that repeats a component cannot be stored to");
                    }
                }
                Selector::Index(_) => match self.module.types.object(outer).map(|it| it.kind) {
                    Some(ObjectKind::Texture(_, Access::Read, _) | ObjectKind::Structured(Access::Read)) => {
                        return refuse("this resource is read-only; the `RW` types can be stored to");
                    }
                    Some(ObjectKind::Node(flags)) if !flags.contains(NodeFlags::READ_WRITE) => {
                        return refuse("these records are read-only; the `RW` types can be stored to");
                    }
                    Some(
                        ObjectKind::Texture(..)
                        | ObjectKind::Structured(_)
                        | ObjectKind::Node(_)
                        | ObjectKind::Memory,
                    ) => {
                        return Ok(None);
                    }
                    _ => {}
                },
                Selector::Cast if !self.rules().keeps_components(outer, step.ty) => {
                    let message = "a cast that converts or repeats components cannot be stored to";
                    return Err(Box::new(Diagnostic::error(codes::STORE_TO_CAST, span, message)));
                }
                Selector::Cast | Selector::Field(_) => {}
            }
        }
        match target.root {
            _ if self.module.root_type(target) == TypeId::ERROR => Ok(None),
            DerefRoot::Variable(id) => self.check_writable(id, span).map(|()| Some(id)),
            DerefRoot::Value(value) => match self.module.exprs[value].kind {
                ExprKind::Assign { .. } | ExprKind::Update { form: Compound | Prefix, .. } => {
                    Err(Box::new(Diagnostic::unsupported(span, "a store to the result of an assignment")))
                }
                _ => refuse("this value is not a variable, so it cannot be stored to"),
            },
        }
    }

    fn check_writable(&self, id: VariableId, span: Span) -> Result<(), Box<Diagnostic>> {
        let variable = &self.module.variables[id];
        let reason = match variable.storage {
            _ if variable.is(Modifiers::CONST) => "is `const`",
            Storage::Uniform(_)
                if self.rules().buffer_contents(self.module.types.innermost(variable.ty)).is_some() =>
            {
                "is a constant buffer"
            }
            Storage::Uniform(_)
                if !self.options.has(Rule::WritableUniforms)
                    && self.module.types.object(self.module.types.innermost(variable.ty)).is_none() =>
            {
                "is a uniform, since it is a global and not `static`"
            }
            _ => return Ok(()),
        };
        let message = format!("`{}` cannot be stored to: it {reason}", self.text(variable.name));
        Err(Box::new(
            Diagnostic::error(codes::READ_ONLY, span, message).with_label(variable.span, "declared here"),
        ))
    }
}
