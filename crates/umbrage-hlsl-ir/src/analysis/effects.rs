//! What some code may change, and what kind of work it does, through all that it calls. A loop carries only those changes.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{
    Deref, ExprId, ExprKind, FunctionId, Modifiers, Module, Selector, StmtId, StmtKind, Storage, VariableId,
};

#[derive(Debug, Default)]
pub(crate) struct Effects {
    /// Components of variables, some of them more than once.
    pub written: SmallVec<[(VariableId, Range<usize>); 8]>,
    /// Whether it has a `continue` of its own.
    pub continues: bool,
    /// Whether it has a `break` of its own, or a `return`.
    pub leaves: bool,
    /// Whether it has a `return`, or calls a function that has.
    pub returns: bool,
    /// Whether its body's last statement leaves it.
    pub ends_in_jump: bool,
    /// Whether it indexes an array, a matrix or a vector with what is not a literal.
    pub indexes: bool,
    /// The variables that index an array of at most four elements.
    pub short_indices: SmallVec<[VariableId; 4]>,
    /// Whether it reaches a texture, a buffer or shared memory.
    pub touches_memory: bool,
    /// Whether it calls through an interface.
    pub dispatches: bool,
    pub has_loops: bool,
    /// The statements and expressions in it.
    pub size: usize,
}

struct EffectsWalk<'a> {
    module: &'a Module,
    effects: Effects,
    /// Each with whether a `continue` in it is that of the loop at hand.
    statements: SmallVec<[(StmtId, bool); 16]>,
    called: FxHashSet<FunctionId>,
}

impl Effects {
    pub(crate) fn of_loop(module: &Module, id: StmtId) -> Self {
        let mut walk = EffectsWalk::new(module);
        module.for_expressions(id, |expr| walk.tree(expr));
        module.for_substatements(id, |body| {
            walk.statements.push((body, true));
            let last = module.stmts[module.last_statement(body)].kind;
            walk.effects.ends_in_jump = matches!(last, StmtKind::Break | StmtKind::Return(_));
        });
        walk.finish()
    }

    pub(crate) fn of_statement(module: &Module, id: StmtId) -> Self {
        let mut walk = EffectsWalk::new(module);
        walk.statements.push((id, false));
        walk.finish()
    }

    pub(crate) fn of_expression(module: &Module, id: ExprId) -> Self {
        let mut walk = EffectsWalk::new(module);
        walk.tree(id);
        walk.finish()
    }
}

impl<'a> EffectsWalk<'a> {
    fn new(module: &'a Module) -> Self {
        Self {
            module,
            effects: Effects::default(),
            statements: SmallVec::new(),
            called: FxHashSet::default(),
        }
    }

    fn finish(mut self) -> Effects {
        let module = self.module;
        while let Some((id, is_own)) = self.statements.pop() {
            let (kind, effects) = (module.stmts[id].kind, &mut self.effects);
            let is_loop = matches!(kind, StmtKind::Loop { .. });
            effects.size += 1;
            effects.has_loops |= is_loop;
            effects.leaves |= is_own && matches!(kind, StmtKind::Break | StmtKind::Return(_));
            effects.returns |= matches!(kind, StmtKind::Return(_));
            effects.continues |= is_own && matches!(kind, StmtKind::Continue);
            module.for_expressions(id, |expr| self.tree(expr));
            module.for_substatements(id, |inner| self.statements.push((inner, is_own && !is_loop)));
        }
        self.effects
    }

    fn tree(&mut self, root: ExprId) {
        self.module.for_subexpressions(root, |id| self.expr(id));
    }

    fn expr(&mut self, id: ExprId) {
        let kind = self.module.exprs[id].kind;
        self.effects.size += 1;
        kind.deref().into_iter().for_each(|deref| self.follow(deref));
        match kind {
            ExprKind::Assign { target, .. }
            | ExprKind::Update { target, .. }
            | ExprKind::Reference(target) => self.write(target),
            ExprKind::Call { function, arguments } => self.call(function, &self.module.expr_lists[arguments]),
            ExprKind::Intrinsic(intrinsic, _) => self.effects.touches_memory |= intrinsic.samples(),
            ExprKind::Method(..) => self.effects.touches_memory = true,
            _ => {}
        }
    }

    fn follow(&mut self, deref: Deref) {
        let (module, effects) = (self.module, &mut self.effects);
        effects.touches_memory |=
            deref.variable().is_some_and(|it| module.variables[it].storage == Storage::GroupShared);
        for (outer, step) in module.path(deref) {
            let Selector::Index(index) = step.selector else { continue };
            let is_resource = module.types.is_object(outer);
            effects.touches_memory |= is_resource;
            effects.indexes |= !is_resource && !matches!(module.exprs[index].kind, ExprKind::Literal(_));
            if let Some((_, 1..=4)) = module.types.array(outer) {
                effects.short_indices.extend(module.loaded_variable(module.without_cast(index)));
            }
        }
    }

    fn call(&mut self, function: FunctionId, arguments: &[ExprId]) {
        let module = self.module;
        if module
            .parameters(function)
            .first()
            .is_some_and(|&first| module.variables[first].is(Modifiers::THIS))
        {
            self.write(module.source(module.without_cast(arguments[0])));
        }
        self.effects.dispatches |= module.interface_of(function).is_some();
        if self.called.insert(function) {
            let bodies =
                module.callees(function).into_iter().filter_map(|callee| module.functions[callee].body);
            self.statements.extend(bodies.map(|body| (body, false)));
        }
    }

    fn write(&mut self, target: Deref) {
        let (module, types) = (self.module, &self.module.types);
        let Some(variable) = target.variable() else { return };
        // Goes from the last step to the variable, and widens at each that is not a plain field.
        let mut range = 0..types.components(module.deref_type(target));
        for (outer, step) in module.path(target).rev() {
            range = match step.selector {
                Selector::Field(index) => {
                    let first = types.first_component(outer, index);
                    range.start + first..range.end + first
                }
                Selector::Swizzle(swizzle) => swizzle.span(0..swizzle.len.into()),
                Selector::Index(_) if types.is_object(outer) => return,
                Selector::Index(_) | Selector::Cast => 0..types.components(outer),
            };
        }
        self.effects.written.push((variable, range));
    }
}
