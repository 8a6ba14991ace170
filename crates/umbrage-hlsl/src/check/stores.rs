//! Which expressions can be stored to.

use umbrage_base::{Diagnostic, Model, Span};
use umbrage_hlsl_ir::UpdateForm::{Compound, Prefix};
use umbrage_hlsl_ir::{
    Access, ExprId, ExprKind, Modifiers, Numeric, ObjectKind, Scalar, Storage, Swizzle, TypeId, VariableId,
};

use super::Checker;
use crate::Dialect;

const READ_ONLY: u16 = 3025;

impl Checker<'_> {
    /// An assignment of a value that has the target's type.
    #[inline]
    pub(super) fn store(&mut self, target: ExprId, value: ExprId, span: Span) -> ExprId {
        let ty = self.ty(target);
        if let ExprKind::Construct(parts) = self.module.exprs[target].kind
            && ty.numeric().is_some()
        {
            return self.scatter(self.module.expr_lists[parts].to_vec(), value, span);
        }
        let (before, target) = self.split_target(target);
        self.check_store(target);
        let assignment = self.add(ExprKind::Assign { target, value }, ty, span);
        self.after(before, assignment)
    }

    /// `float4(a, b) = value`, which gives each part its share of the components.
    #[inline(never)]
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
            let share =
                self.add(ExprKind::Swizzle { base, swizzle }, Numeric::vector(whole.scalar, len).id(), span);
            let share = self.cast(share, self.ty(part), span);
            let store = self.store(part, share, span);
            (stores, first) = (self.after(Some(stores), store), first + len);
        }
        self.after(Some(stores), base)
    }

    /// An assignment as a target stands for its own target: this gives what must run first, and that target.
    #[inline]
    pub(super) fn split_target(&self, written: ExprId) -> (Option<ExprId>, ExprId) {
        match self.module.exprs[written].kind {
            ExprKind::Assign { target, .. } | ExprKind::Update { target, form: Compound | Prefix, .. }
                if matches!(self.module.exprs[target].kind, ExprKind::Variable(_)) =>
            {
                (Some(written), target)
            }
            ExprKind::Comma(_, last) if let (Some(_), target) = self.split_target(last) => {
                (Some(written), target)
            }
            _ => (None, written),
        }
    }

    #[inline]
    pub(super) fn after(&mut self, first: Option<ExprId>, second: ExprId) -> ExprId {
        first.map_or(second, |first| {
            self.add(ExprKind::Comma(first, second), self.ty(second), self.span(second))
        })
    }

    /// Reports a target that cannot be stored to, and otherwise marks its variable as written.
    pub(super) fn check_store(&mut self, target: ExprId) {
        self.check_store_as(target, READ_ONLY);
    }

    /// The same, with the code that FXC has for a read-only target in this place.
    pub(super) fn check_store_as(&mut self, target: ExprId, code: u16) {
        match self.stored_variable(target) {
            Ok(Some(id)) => self.module.variables[id].varying.modifiers |= Modifiers::WRITTEN,
            Ok(None) => {}
            Err(error) if error.code == READ_ONLY => self.report(Diagnostic { code, ..*error }),
            Err(error) => self.report(*error),
        }
    }

    /// Notes that a method may change an object, if that can be changed at all.
    pub(super) fn mark_written(&mut self, object: ExprId) {
        if let Ok(Some(variable)) = self.stored_variable(object) {
            self.module.variables[variable].varying.modifiers |= Modifiers::WRITTEN;
        }
    }

    /// The variable that a store changes; none for a resource's contents.
    pub(super) fn stored_variable(&self, target: ExprId) -> Result<Option<VariableId>, Box<Diagnostic>> {
        let (mut step, span) = (target, self.span(target));
        let refuse = |message: &str| Err(Box::new(Diagnostic::error(READ_ONLY, span, message)));
        loop {
            step = match self.module.exprs[step].kind {
                _ if self.ty(step) == TypeId::ERROR => return Ok(None),
                ExprKind::Variable(id) => return self.check_writable(id, span).map(|()| Some(id)),
                ExprKind::Field { base, .. } => base,
                ExprKind::Swizzle { base, swizzle } => {
                    let mask = swizzle.as_slice().iter().fold(0_u16, |mask, component| mask | 1 << component);
                    if mask.count_ones() != swizzle.len.into() {
                        return refuse("a swizzle that repeats a component cannot be stored to");
                    }
                    base
                }
                ExprKind::Index { base, .. } => {
                    match self.module.types.object(self.ty(base)).map(|it| it.kind) {
                        Some(
                            ObjectKind::Texture(_, Access::Read, _) | ObjectKind::Structured(Access::Read),
                        ) => {
                            return refuse("this resource is read-only; the `RW` types can be stored to");
                        }
                        Some(ObjectKind::Texture(..) | ObjectKind::Structured(_)) => return Ok(None),
                        _ => base,
                    }
                }
                ExprKind::Cast(value) if !self.keeps_components(self.ty(value), self.ty(step)) => {
                    let message = "a cast that converts or repeats components cannot be stored to";
                    return Err(Box::new(Diagnostic::error(4555, span, message)));
                }
                ExprKind::Cast(value) => value,
                ExprKind::Assign { .. } | ExprKind::Update { form: Compound | Prefix, .. } => {
                    return Err(Box::new(Diagnostic::unsupported(
                        span,
                        "a store to the result of an assignment",
                    )));
                }
                _ => return refuse("this value is not a variable, so it cannot be stored to"),
            };
        }
    }

    fn keeps_components(&self, from: TypeId, to: TypeId) -> bool {
        let may_convert = self.options.extensions || !self.model_is(|model| model >= Model::Level9_0);
        let kind = |leaf: TypeId| {
            leaf.numeric().map(|it| if it.scalar == Scalar::Uint { Scalar::Int } else { it.scalar })
        };
        let (from, to) = (self.leaves(from), self.leaves(to));
        (from.len() >= to.len() || from.len() == 1 && self.model_is(|model| model < Model::Level9_0))
            && (may_convert || from.into_iter().zip(to).all(|(from, to)| kind(from) == kind(to)))
    }

    fn check_writable(&self, id: VariableId, span: Span) -> Result<(), Box<Diagnostic>> {
        let variable = &self.module.variables[id];
        let reason = match variable.storage {
            _ if variable.is(Modifiers::CONST) => "is `const`",
            Storage::Uniform(_)
                if self.buffer_contents(self.module.types.innermost(variable.ty)).is_some() =>
            {
                "is a constant buffer"
            }
            Storage::Uniform(_)
                if self.options.dialect != Dialect::Compatible
                    && !self.options.writable_uniforms
                    && self.module.types.object(self.module.types.innermost(variable.ty)).is_none() =>
            {
                "is a uniform, since it is a global and not `static`"
            }
            _ => return Ok(()),
        };
        let message = format!("`{}` cannot be stored to: it {reason}", self.text(variable.name));
        Err(Box::new(Diagnostic::error(READ_ONLY, span, message).with_label(variable.span, "declared here")))
    }
}
