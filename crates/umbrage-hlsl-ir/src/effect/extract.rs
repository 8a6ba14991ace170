//! Copies what one shader of an effect needs into a module of its own.
//!
//! Lowering walks all of a module's globals, and keeps tables for all of its variables. An effect with N techniques
//! has N shaders and a module of size N, so without this it would take time in the square of N.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use umbrage_base::{Handle, List, Model, Profile};

use super::{Effect, Owner};
use crate::{
    Branch, Buffer, BufferId, Case, Deref, DerefRoot, Expr, ExprId, ExprKind, Function, FunctionId, Module,
    PathStep, Selector, Stmt, StmtId, StmtKind, Storage, Variable, VariableId, evaluate,
};

/// With fewer variables than this, lowering the whole module costs less than copying a part.
const LEAST_VARIABLES: usize = 1024;

/// The value of each uniform parameter of a shader.
type UniformArguments = Vec<(VariableId, ExprId)>;

/// What is worked out once for all the shaders of an effect.
#[derive(Default)]
pub struct Extractor {
    is_needed: bool,
    /// What affects a shader that never names it: by holding a place, or by its initialiser.
    ever_present: Vec<Owner>,
    /// The variables that are laid out together. `None` is `$Globals`.
    members: FxHashMap<Option<BufferId>, Vec<VariableId>>,
    /// The place of each static in the order of initialising.
    static_order: FxHashMap<VariableId, usize>,
}

impl Extractor {
    /// Indexes the module once, for all the shaders of the effect.
    pub fn new(module: &Module, effect: &Effect) -> Self {
        let mut this = Self { is_needed: module.variables.len() >= LEAST_VARIABLES, ..Self::default() };
        if !this.is_needed {
            return this;
        }
        this.static_order.extend(module.statics.iter().copied().zip(0..));
        for &id in module.globals.iter().chain(&module.statics) {
            let variable = &module.variables[id];
            let is_computed = variable.storage == Storage::Static
                && variable.initialiser.is_some_and(|value| evaluate(module, value).is_none());
            if is_computed || !variable.registers.is_empty() || variable.pack_offset.is_some() {
                this.ever_present.push(Owner::Variable(id));
            }
            if let Some(buffer) = buffer_of(module, variable) {
                this.members.entry(buffer).or_default().push(id);
            }
        }
        let placed = module.buffers.iter().filter(|(_, buffer)| !buffer.registers.is_empty());
        this.ever_present
            .extend(placed.map(|(id, _)| Owner::Buffer(id)).chain(effect.registers.iter().map(|it| it.1)));
        this
    }

    /// Runs `work` on a module that gives the same code for a shader as the whole one does.
    pub fn with_shader<T>(
        &self,
        module: &mut Module,
        profile: Profile,
        (function, arguments): (FunctionId, &UniformArguments),
        work: impl FnOnce(&mut Module, (FunctionId, UniformArguments)) -> T,
    ) -> T {
        let copy = |copier: &mut Copier<'_>| {
            let arguments =
                arguments.iter().map(|it| (copier.variables.number(it.0), copier.exprs.number(it.1)));
            (copier.functions.number(function), arguments.collect())
        };
        self.with_part(module, profile, (function, arguments.clone()), copy, work)
    }

    /// The same for the value of a state.
    pub fn with_expression<T>(
        &self,
        module: &mut Module,
        profile: Profile,
        value: ExprId,
        work: impl FnOnce(&mut Module, ExprId) -> T,
    ) -> T {
        self.with_part(module, profile, value, |copier| copier.exprs.number(value), work)
    }

    /// `copy` gives the `roots` their numbers in the part.
    fn with_part<R, T>(
        &self,
        module: &mut Module,
        profile: Profile,
        roots: R,
        copy: impl Fn(&mut Copier<'_>) -> R,
        work: impl FnOnce(&mut Module, R) -> T,
    ) -> T {
        let extracted = self.is_needed.then(|| self.extract(module, profile, copy)).flatten();
        let Some((mut part, roots)) = extracted else { return work(module, roots) };
        let lend = |whole: &mut Module, part: &mut Module| {
            std::mem::swap(&mut whole.names, &mut part.names);
            std::mem::swap(&mut whole.types, &mut part.types);
        };
        lend(module, &mut part);
        let result = work(&mut part, roots);
        lend(module, &mut part);
        result
    }

    /// Gives `None` for code that uses an interface, which may reach any class and any instance.
    fn extract<R>(
        &self,
        module: &Module,
        profile: Profile,
        copy: impl Fn(&mut Copier<'_>) -> R,
    ) -> Option<(Module, R)> {
        // Declarations must keep their order, so a first copy only finds out which there are.
        let mut survey = Copier::new(module);
        copy(&mut survey);
        for &owner in &self.ever_present {
            match owner {
                Owner::Variable(id) => _ = survey.variables.number(id),
                Owner::Buffer(id) => _ = survey.buffers.number(id),
            }
        }
        let (mut laid_out, mut looked_at) = (BTreeSet::new(), 0);
        loop {
            survey.finish();
            let Some(&id) = survey.variables.old.get(looked_at) else { break };
            looked_at += 1;
            // Models 1 to 3 give registers only to the uniforms that are used.
            if let Some(buffer) = buffer_of(module, &module.variables[id])
                && profile.model >= Model::Level9_0
                && laid_out.insert(buffer)
            {
                self.members
                    .get(&buffer)
                    .into_iter()
                    .flatten()
                    .for_each(|&id| _ = survey.variables.number(id));
            }
        }
        if survey.to.exprs.as_slice().iter().any(|expr| module.types.is_interface(expr.ty)) {
            return None;
        }
        let (variables, buffers) = (survey.variables.sorted(), survey.buffers.sorted());
        let mut copier = Copier { variables, buffers, ..Copier::new(module) };
        let roots = copy(&mut copier);
        copier.finish();
        Some((copier.into_module(&self.static_order), roots))
    }
}

/// Objects outside any buffer are laid out with nothing else.
fn buffer_of(module: &Module, variable: &Variable) -> Option<Option<BufferId>> {
    let Storage::Uniform(buffer) = variable.storage else { return None };
    (buffer.is_some() || !module.types.is_object(module.types.innermost(variable.ty))).then_some(buffer)
}

/// Gives handles new numbers, in the order in which they are met.
struct Renumbering<H> {
    old: Vec<H>,
    new: FxHashMap<H, H>,
}

impl<H: Handle + Ord + std::hash::Hash> Renumbering<H> {
    fn new() -> Self {
        Self { old: Vec::new(), new: FxHashMap::default() }
    }

    fn number(&mut self, old: H) -> H {
        *self.new.entry(old).or_insert_with(|| {
            self.old.push(old);
            H::from_index(self.old.len() - 1)
        })
    }

    fn sorted(mut self) -> Self {
        self.old.sort_unstable();
        self.new.extend(self.old.iter().enumerate().map(|(at, &old)| (old, H::from_index(at))));
        self
    }
}

/// What has been given a number is copied later, so that nothing recurses.
struct Copier<'a> {
    from: &'a Module,
    to: Module,
    variables: Renumbering<VariableId>,
    buffers: Renumbering<BufferId>,
    functions: Renumbering<FunctionId>,
    exprs: Renumbering<ExprId>,
    stmts: Renumbering<StmtId>,
}

impl<'a> Copier<'a> {
    fn new(from: &'a Module) -> Self {
        Self {
            from,
            to: Module::default(),
            variables: Renumbering::new(),
            buffers: Renumbering::new(),
            functions: Renumbering::new(),
            exprs: Renumbering::new(),
            stmts: Renumbering::new(),
        }
    }

    /// Copies all that has a number, and all that this leads to.
    fn finish(&mut self) {
        let from = self.from;
        loop {
            if let Some(&id) = self.exprs.old.get(self.to.exprs.len()) {
                let kind = self.expr(from.exprs[id].kind);
                self.to.exprs.push(Expr { kind, ..from.exprs[id] });
            } else if let Some(&id) = self.stmts.old.get(self.to.stmts.len()) {
                let kind = self.stmt(from.stmts[id].kind);
                self.to.stmts.push(Stmt { kind, ..from.stmts[id] });
            } else if let Some(&id) = self.variables.old.get(self.to.variables.len()) {
                let variable = self.variable(from.variables[id].clone());
                self.to.variables.push(variable);
            } else if let Some(&id) = self.functions.old.get(self.to.functions.len()) {
                let function = self.function(from.functions[id].clone());
                self.to.functions.push(function);
            } else {
                return;
            }
        }
    }

    fn into_module(self, static_order: &FxHashMap<VariableId, usize>) -> Module {
        let Self { from, mut to, variables, buffers, .. } = self;
        // Each global, with its place among those of the whole module.
        let globals = variables
            .old
            .iter()
            .filter_map(|id| Some((from.globals.binary_search(id).ok()?, variables.new[id])));
        let globals: Vec<_> = globals.collect();
        for buffer in buffers.old.iter().map(|&id| &from.buffers[id]) {
            let position = globals.partition_point(|global| global.0 < buffer.position as usize) as u32;
            let registers = to.registers.add_slice(&from.registers[buffer.registers]);
            to.buffers.push(Buffer { position, registers, ..buffer.clone() });
        }
        let statics = variables.old.iter().filter_map(|id| Some((static_order.get(id)?, variables.new[id])));
        let mut statics: Vec<_> = statics.collect();
        statics.sort_unstable();
        let vulkan = from.vulkan.iter().filter_map(|(id, it)| Some((*variables.new.get(id)?, it.clone())));
        Module {
            globals: globals.into_iter().map(|global| global.1).collect(),
            statics: statics.into_iter().map(|(_, id)| id).collect(),
            vulkan: vulkan.collect(),
            host_constants: from.host_constants.clone(),
            ..to
        }
    }

    fn variable(&mut self, mut variable: Variable) -> Variable {
        if let Storage::Uniform(Some(buffer)) = &mut variable.storage {
            *buffer = self.buffers.number(*buffer);
        }
        variable.initialiser = variable.initialiser.map(|id| self.exprs.number(id));
        variable.registers = self.to.registers.add_slice(&self.from.registers[variable.registers]);
        variable
    }

    fn function(&mut self, mut function: Function) -> Function {
        let parameters = self.from.variable_lists[function.parameters].iter();
        function.parameters = self.to.variable_lists.add(parameters.map(|&id| self.variables.number(id)));
        function.body = function.body.map(|id| self.stmts.number(id));
        if let Some(attributes) = &mut function.attributes {
            attributes.patch_constant_function =
                attributes.patch_constant_function.map(|id| self.functions.number(id));
            attributes.clip_planes = self.expr_list(attributes.clip_planes);
        }
        function
    }

    fn expr_list(&mut self, list: List<ExprId>) -> List<ExprId> {
        self.to.expr_lists.add(self.from.expr_lists[list].iter().map(|&id| self.exprs.number(id)))
    }

    fn deref(&mut self, Deref { root, path }: Deref) -> Deref {
        let root = match root {
            DerefRoot::Variable(id) => DerefRoot::Variable(self.variables.number(id)),
            DerefRoot::Value(id) => DerefRoot::Value(self.exprs.number(id)),
        };
        let steps = self.from.steps[path].iter().map(|&step| match step.selector {
            Selector::Index(id) => PathStep { selector: Selector::Index(self.exprs.number(id)), ..step },
            _ => step,
        });
        Deref { root, path: self.to.steps.add(steps) }
    }

    fn expr(&mut self, mut kind: ExprKind) -> ExprKind {
        use ExprKind::*;
        let mut renumber =
            |ids: &mut [&mut ExprId]| ids.iter_mut().for_each(|id| **id = self.exprs.number(**id));
        match &mut kind {
            Literal(_) | String(_) | Opaque => {}
            Cast(a) | Unary(_, a) => renumber(&mut [a]),
            Binary(_, a, b) | Comma(a, b) => renumber(&mut [a, b]),
            Select { condition, if_true, if_false } | Choice { condition, if_true, if_false } => {
                renumber(&mut [condition, if_true, if_false])
            }
            Load(deref) | Reference(deref) => *deref = self.deref(*deref),
            Assign { target, value } | Update { target, value, .. } => {
                (*target, *value) = (self.deref(*target), self.exprs.number(*value))
            }
            Construct(list) | Intrinsic(_, list) | Method(_, list) => *list = self.expr_list(*list),
            Call { function, arguments } => {
                (*function, *arguments) = (self.functions.number(*function), self.expr_list(*arguments));
            }
        }
        kind
    }

    fn stmt(&mut self, mut kind: StmtKind) -> StmtKind {
        use StmtKind::*;
        let Self { from, to, exprs, stmts, variables, .. } = self;
        match &mut kind {
            Break | Continue | Discard | Return(None) => {}
            Expr(id) | Return(Some(id)) => *id = exprs.number(*id),
            Declare(id) => *id = variables.number(*id),
            Block(list) => {
                *list = to.stmt_lists.add(from.stmt_lists[*list].iter().map(|&id| stmts.number(id)))
            }
            If { branches, otherwise } => {
                *branches = to.branches.add(from.branches[*branches].iter().map(|&it| Branch {
                    condition: exprs.number(it.condition),
                    body: stmts.number(it.body),
                    ..it
                }));
                *otherwise = otherwise.map(|id| stmts.number(id));
            }
            Loop { condition, step, body, .. } => {
                [condition, step].into_iter().flatten().for_each(|id| *id = exprs.number(*id));
                *body = stmts.number(*body);
            }
            Switch { selector, cases, .. } => {
                *selector = exprs.number(*selector);
                let copy = |&case: &Case| Case { body: case.body.map(|id| stmts.number(id)), ..case };
                *cases = to.cases.add(from.cases[*cases].iter().map(copy));
            }
        }
        kind
    }
}
