//! Evaluates constant expressions. It shares lowering's arithmetic, and needs no profile.

use rustc_hash::{FxHashMap, FxHashSet};
use umbrage_base::Language;
use umbrage_vsir::{Builder, Capabilities, Lane, Role};

use crate::values::{self, Evaluate, Result, Stop, ValueBuilder};
use crate::{
    Deref, DerefRoot, ExprId, ExprKind, Literal, Modifiers, Module, Numeric, Selector, Storage, VariableId,
};

/// The components of a constant expression, or `None` if it is not one. A `const` variable with a constant
/// initialiser counts as constant, unless it is a uniform. Literals fold in double precision.
pub fn evaluate(module: &Module, expr: ExprId) -> Option<Vec<Literal>> {
    let ty = module.exprs[expr].ty;
    if let (ExprKind::Literal(literal), Some(Numeric { scalar, .. })) =
        (module.exprs[expr].kind, ty.numeric())
    {
        return Some(vec![values::literal(scalar, values::constant(literal, scalar))]);
    }
    let values =
        ValueBuilder::new(&module.types, Language::PLAIN, Capabilities::ALL, Builder::new(Role::Main, 0));
    let mut evaluator = ConstantEvaluator { module, values, constants: FxHashMap::default() };
    evaluator.evaluate_variables(expr)?;
    evaluator.expr(expr).ok()?;
    let rows = evaluator.values.rows(ty).ok()?;
    let components = evaluator.values.stack.iter().zip(&rows.components);
    components.map(|(lane, component)| Some(values::literal(component.scalar?, lane.constant()?))).collect()
}

struct ConstantEvaluator<'a> {
    module: &'a Module,
    values: ValueBuilder<'a>,
    constants: FxHashMap<VariableId, Vec<Lane>>,
}

impl ConstantEvaluator<'_> {
    /// Evaluates each variable that an expression needs, after those that it needs in turn. That takes no recursion, since
    /// thousands of constants may each use the last.
    fn evaluate_variables(&mut self, expr: ExprId) -> Option<()> {
        let module = self.module;
        let add_needs = |expr, work: &mut Vec<_>| {
            module.for_subexpressions(expr, |id| {
                work.extend(module.exprs[id].kind.deref().and_then(Deref::variable))
            })
        };
        let (mut work, mut entered) = (Vec::new(), FxHashSet::default());
        add_needs(expr, &mut work);
        while let Some(&variable) = work.last() {
            let value = constant_initialiser(module, variable)?;
            if entered.insert(variable) {
                add_needs(value, &mut work);
                continue;
            }
            work.pop();
            if !self.constants.contains_key(&variable) {
                self.expr(value).ok()?;
                self.constants.insert(variable, std::mem::take(&mut self.values.stack));
            }
        }
        Some(())
    }

    fn load(&mut self, deref: Deref) -> Result {
        let (module, start) = (self.module, self.values.stack.len());
        match deref.root {
            DerefRoot::Variable(variable) => {
                self.values.stack.extend(self.constants.get(&variable).ok_or(Stop::GaveUp)?)
            }
            DerefRoot::Value(value) => self.expr(value)?,
        }
        for (outer, step) in module.path(deref) {
            let count = module.types.components(step.ty);
            let first = match step.selector {
                Selector::Field(index) => module.types.first_component(outer, index),
                Selector::Index(index) => {
                    let index = self.vector(index)?;
                    (self.values.builder.as_splat(index).ok_or(Stop::GaveUp)? as usize).saturating_mul(count)
                }
                Selector::Cast => 0,
                Selector::Swizzle(swizzle) => {
                    let stack = &mut self.values.stack;
                    let end = stack.len();
                    swizzle.as_slice().iter().for_each(|&pick| stack.push(stack[start + usize::from(pick)]));
                    end - start
                }
            };
            if module.types.is_object(outer) || first.saturating_add(count) > self.values.stack.len() - start
            {
                return Err(Stop::GaveUp);
            }
            self.values.stack.truncate(start + first + count);
            self.values.keep(start, start + first);
        }
        Ok(())
    }
}

/// The value of a `const` that no host can change.
pub(crate) fn constant_initialiser(module: &Module, variable: VariableId) -> Option<ExprId> {
    let declared = &module.variables[variable];
    let is_constant = declared.is(Modifiers::CONST)
        && !declared.is(Modifiers::IN_OWN_INITIALISER)
        && matches!(declared.storage, Storage::Local | Storage::Static)
        && module.constant_id(variable).is_none();
    declared.initialiser.filter(|_| is_constant)
}

impl<'a> Evaluate<'a> for ConstantEvaluator<'a> {
    fn module(&self) -> &'a Module {
        self.module
    }

    fn values(&mut self) -> &mut ValueBuilder<'a> {
        &mut self.values
    }

    fn impure(&mut self, id: ExprId) -> Result {
        match self.module.exprs[id].kind {
            ExprKind::Load(deref) => self.load(deref),
            ExprKind::Choice { condition, if_true, if_false } => {
                let condition = self.vector(condition)?;
                let holds = self.values.builder.as_splat(condition).ok_or(Stop::GaveUp)? != 0;
                self.expr(if holds { if_true } else { if_false })
            }
            ExprKind::Intrinsic(intrinsic, list) if intrinsic.is_pure() => {
                self.pure_intrinsic(intrinsic, &self.module.expr_lists[list], id).map(drop)
            }
            _ => Err(Stop::GaveUp),
        }
    }
}
