//! Looks over a loop before it is emitted: what it may write, and what kind of work it does.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{intrinsics, methods};
use crate::{ExprId, ExprKind, FunctionId, Modifiers, Module, StmtId, StmtKind, Storage, VariableId};

#[derive(Debug, Default)]
pub(super) struct Scan {
    /// Components of variables, some of them more than once.
    pub written: SmallVec<[(VariableId, Range<usize>); 8]>,
    /// Whether it has a `continue` of its own.
    pub continues: bool,
    /// Whether its body's last statement leaves it.
    pub ends_in_jump: bool,
    /// Whether it indexes an array, a matrix or a vector with what is not a literal.
    pub indexes: bool,
    /// Whether it reaches a texture, a buffer or shared memory.
    pub touches_memory: bool,
    /// Whether it calls through an interface.
    pub dispatches: bool,
    pub has_loops: bool,
    /// The variables that index an array of at most four elements.
    pub short_indices: SmallVec<[VariableId; 4]>,
    /// Whether it has a `break` of its own, or a `return`.
    pub leaves: bool,
    /// Whether it has a `return`, or calls a function that has.
    pub returns: bool,
    /// The statements and expressions in it, and in what it calls.
    pub size: usize,
}

enum Item {
    /// With whether a `continue` in it is the scanned loop's.
    Stmt(StmtId, bool),
    Expr(ExprId),
}

struct Scanner<'a> {
    module: &'a Module,
    scan: Scan,
    work: SmallVec<[Item; 32]>,
    called: FxHashSet<FunctionId>,
}

impl Scan {
    pub(super) fn of(module: &Module, id: StmtId) -> Self {
        let mut scanner =
            Scanner { module, scan: Self::default(), work: SmallVec::new(), called: FxHashSet::default() };
        if let StmtKind::Loop { condition, step, body, .. } = module.stmts[id].kind {
            scanner
                .work
                .extend(condition.into_iter().chain(step).map(Item::Expr).chain([Item::Stmt(body, true)]));
            let last = module.stmts[last_statement(module, body)].kind;
            scanner.scan.ends_in_jump = matches!(last, StmtKind::Break | StmtKind::Return(_));
        }
        scanner.run()
    }

    pub(super) fn of_statement(module: &Module, id: StmtId) -> Self {
        Self::of_item(module, Item::Stmt(id, false))
    }

    pub(super) fn of_expression(module: &Module, id: ExprId) -> Self {
        Self::of_item(module, Item::Expr(id))
    }

    fn of_item(module: &Module, item: Item) -> Self {
        Scanner {
            module,
            scan: Self::default(),
            work: smallvec::smallvec![item],
            called: FxHashSet::default(),
        }
        .run()
    }
}

/// Looks into blocks for it.
pub(super) fn last_statement(module: &Module, mut id: StmtId) -> StmtId {
    while let StmtKind::Block(list) = module.stmts[id].kind
        && let Some(&last) = module.stmt_lists[list].last()
    {
        id = last;
    }
    id
}

/// Calls `visit` with each statement directly inside one.
pub(super) fn children(module: &Module, id: StmtId, mut visit: impl FnMut(StmtId)) {
    match module.stmts[id].kind {
        StmtKind::Block(list) => module.stmt_lists[list].iter().copied().for_each(visit),
        StmtKind::If { branches, otherwise } => {
            module.branches[branches].iter().map(|branch| branch.body).chain(otherwise).for_each(visit)
        }
        StmtKind::Loop { body, .. } => visit(body),
        StmtKind::Switch { cases, .. } => {
            module.cases[cases].iter().filter_map(|case| case.body).for_each(visit)
        }
        _ => {}
    }
}

impl Scanner<'_> {
    fn run(mut self) -> Scan {
        while let Some(item) = self.work.pop() {
            self.scan.size += 1;
            match item {
                Item::Stmt(id, is_own) => self.statement(id, is_own),
                Item::Expr(id) => self.expr(id),
            }
        }
        self.scan
    }

    fn statement(&mut self, id: StmtId, is_own: bool) {
        let kind = self.module.stmts[id].kind;
        let exprs = match kind {
            StmtKind::Expr(expr) | StmtKind::Switch { selector: expr, .. } => [Some(expr), None],
            StmtKind::If { branches, .. } => {
                self.work
                    .extend(self.module.branches[branches].iter().map(|branch| Item::Expr(branch.condition)));
                [None; 2]
            }
            StmtKind::Declare(variable) => [self.module.variables[variable].initialiser, None],
            StmtKind::Loop { condition, step, .. } => [condition, step],
            StmtKind::Return(value) => [value, None],
            _ => [None; 2],
        };
        self.scan.has_loops |= matches!(kind, StmtKind::Loop { .. });
        self.scan.leaves |= is_own && matches!(kind, StmtKind::Break | StmtKind::Return(_));
        self.scan.returns |= matches!(kind, StmtKind::Return(_));
        self.scan.continues |= is_own && matches!(kind, StmtKind::Continue);
        self.add(exprs[0].as_slice());
        self.add(exprs[1].as_slice());
        let is_own = is_own && !matches!(kind, StmtKind::Loop { .. });
        children(self.module, id, |child| self.work.push(Item::Stmt(child, is_own)));
    }

    fn expr(&mut self, id: ExprId) {
        let module = self.module;
        match module.exprs[id].kind {
            ExprKind::Literal(_) | ExprKind::String(_) | ExprKind::Opaque => {}
            ExprKind::Variable(variable) => {
                self.scan.touches_memory |= module.variables[variable].storage == Storage::GroupShared;
            }
            ExprKind::Field { base, .. }
            | ExprKind::Swizzle { base, .. }
            | ExprKind::Cast(base)
            | ExprKind::Unary(_, base) => {
                self.add(&[base]);
            }
            ExprKind::Index { base, index } => {
                let is_resource = module.types.is_object(module.exprs[base].ty);
                self.scan.touches_memory |= is_resource;
                self.scan.indexes |=
                    !is_resource && !matches!(module.exprs[index].kind, ExprKind::Literal(_));
                let inner = if let ExprKind::Cast(inner) = module.exprs[index].kind { inner } else { index };
                if let (ExprKind::Variable(variable), Some((_, 1..=4))) =
                    (module.exprs[inner].kind, module.types.array(module.exprs[base].ty))
                {
                    self.scan.short_indices.push(variable);
                }
                self.add(&[base, index]);
            }
            ExprKind::Construct(list) => self.add(&module.expr_lists[list]),
            ExprKind::Binary(_, a, b) | ExprKind::Comma(a, b) => self.add(&[a, b]),
            ExprKind::Select { condition, if_true, if_false } => self.add(&[condition, if_true, if_false]),
            ExprKind::Assign { target, value } | ExprKind::Update { target, value, .. } => {
                self.write(target);
                self.add(&[target, value]);
            }
            ExprKind::Call { function, arguments } => self.call(function, &module.expr_lists[arguments]),
            ExprKind::Intrinsic(intrinsic, list) => {
                let arguments = &module.expr_lists[list];
                self.scan.touches_memory |= intrinsic.name().starts_with("tex");
                self.built_in(arguments, intrinsics::inputs(intrinsic, arguments.len()));
            }
            ExprKind::Method(method, list) => {
                let arguments = &module.expr_lists[list];
                self.scan.touches_memory = true;
                self.built_in(arguments, methods::inputs(module, method, arguments));
            }
        }
    }

    #[inline]
    fn add(&mut self, exprs: &[ExprId]) {
        exprs.iter().for_each(|&expr| self.work.push(Item::Expr(expr)));
    }

    fn built_in(&mut self, arguments: &[ExprId], inputs: usize) {
        arguments[inputs..].iter().for_each(|&output| self.write(output));
        self.add(arguments);
    }

    fn call(&mut self, function: FunctionId, arguments: &[ExprId]) {
        for (&parameter, &argument) in self.module.parameters(function).iter().zip(arguments) {
            let parameter = &self.module.variables[parameter];
            if parameter.is(Modifiers::OUT | Modifiers::THIS) {
                self.write(argument);
            }
        }
        self.add(arguments);
        if self.called.insert(function) {
            if let Some(interface) = self.module.interface_of(function) {
                let module = self.module;
                let methods = module
                    .types
                    .implementers(interface)
                    .into_iter()
                    .filter_map(|class| module.implementation(class, function));
                methods.for_each(|method| self.call(method, &[]));
                self.scan.dispatches = true;
            }
            self.work.extend(self.module.functions[function].body.map(|body| Item::Stmt(body, false)));
        }
    }

    fn write(&mut self, target: ExprId) {
        // Walks from the outermost step to the variable, widening at each step that is not a plain field.
        let (module, mut at) = (self.module, target);
        let mut range = 0..module.types.components(module.exprs[target].ty);
        loop {
            match module.exprs[at].kind {
                ExprKind::Variable(variable) => return self.scan.written.push((variable, range)),
                ExprKind::Field { base, index } => {
                    let first = module.types.first_component(module.exprs[base].ty, index);
                    (at, range) = (base, range.start + first..range.end + first);
                }
                ExprKind::Swizzle { base, swizzle } => {
                    let components = swizzle.as_slice().iter().map(|&component| usize::from(component));
                    (at, range) =
                        (base, components.clone().min().unwrap_or(0)..components.max().unwrap_or(0) + 1);
                }
                ExprKind::Index { base, .. } if module.types.is_object(module.exprs[base].ty) => return,
                ExprKind::Index { base, .. } | ExprKind::Cast(base) => {
                    (at, range) = (base, 0..module.types.components(module.exprs[base].ty));
                }
                _ => return,
            }
        }
    }
}
