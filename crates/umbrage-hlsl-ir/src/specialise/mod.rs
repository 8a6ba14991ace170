//! Specialises an entry point in one walk: inlines, unrolls, folds, and resolves each object to its declaration.
//!
//! The walk knows the value of every scalar of every variable as far as straight-line code tells it. What it emits is in
//! VSIR's opcodes. A variable appears there, as loads and stores, only where paths meet or an index is not constant.
//!
//! The [`Specialiser`] only walks the tree. [`ValueBuilder`] computes, [`Variables`] tracks what variables hold,
//! [`Objects`] reaches resources, and [`Ports`] the varyings.

mod access;
mod branches;
mod builtins;
mod call;
mod debug;
mod deref;
mod dispatch;
mod flow;
mod inline_spirv;
mod loops;
mod meshes;
mod model_6;
mod nodes;
mod objects;
mod place;
mod ports;
mod profiles;
mod rays;
mod selection;
mod statement;
mod steering;
mod stores;
mod variables;

use rustc_hash::FxHashMap;
use umbrage_base::{Diagnostic, limits};
use umbrage_vsir::{self as vsir, Builder};

use self::debug::DebugMarks;
pub(crate) use self::debug::MOST_SHOWN_COMPONENTS;
use self::flow::{OpenFlowControl, Targets};
use self::objects::Objects;
use self::ports::Ports;
use self::variables::Variables;
use crate::analysis::{Indexable, Liveness};
use crate::resources::ReachedResources;
use crate::values::{DeferredFault, Evaluate, Result, Stop, ValueBuilder};
use crate::varyings::{EntryPhase, EntryWrapper};
use crate::{ExprId, ExprKind, Module, Options, StmtId, VariableId};

/// An entry point, and what the earlier passes have found out about it.
#[derive(Clone, Copy)]
pub(crate) struct ShaderContext<'a> {
    pub module: &'a Module,
    pub entry: &'a EntryWrapper,
    pub options: &'a Options,
    pub indexable: &'a Indexable,
    pub liveness: &'a Liveness,
}

/// An entry point with no calls, no blocks, and no loops that had to be unrolled.
#[derive(Debug, Default)]
pub(crate) struct Specialised {
    pub function: vsir::Function,
    /// For each of the function's first variables, the one in the source that it holds a part of.
    pub sources: Vec<Option<VariableId>>,
    /// See [`ValueBuilder::faults`].
    pub faults: Vec<DeferredFault>,
    /// What its marks for a debugger name, with each function by its handle in the module.
    pub frames: Vec<vsir::DebugFrame>,
}

pub(crate) fn specialise(
    shader: ShaderContext,
    phase: &EntryPhase,
    resources: &mut ReachedResources,
    warnings: &mut Vec<Diagnostic>,
) -> std::result::Result<Specialised, Box<Diagnostic>> {
    let mut attempt =
        |unrolls_all| match Specialiser::run(shader, phase, resources, unrolls_all, CALLER_NESTING) {
            refused @ (Err(Stop::TooDeep(_)), _) => {
                let again =
                    || Specialiser::run(shader, phase, resources, unrolls_all, limits::INLINED_NESTING);
                umbrage_base::on_large_stack(LARGE_STACK, again).unwrap_or(refused)
            }
            outcome => outcome,
        };
    let (mut code, mut own) = attempt(false);
    // A loop that was left rolled may have computed the constant.
    if matches!(code, Err(Stop::NeedsConstant(_)))
        && let (again @ Ok(_), others) = attempt(true)
    {
        (code, own) = (again, others);
    }
    warnings.extend(own);
    code.map_err(|stop| match stop {
        Stop::Error(error) | Stop::NeedsConstant(error) | Stop::OutOfBounds(error) | Stop::TooDeep(error) => {
            error
        }
        Stop::Unreachable | Stop::GaveUp => unreachable!("these end a walk with no error"),
    })
}

/// The levels of nesting that are walked on the caller's stack, which may have only 1 MiB.
const CALLER_NESTING: usize = 256;

/// Inlining recurses, so a long chain of calls gets a stack of this size.
const LARGE_STACK: usize = limits::INLINED_NESTING * 4096;

struct Specialiser<'a> {
    module: &'a Module,
    entry: &'a EntryWrapper,
    options: &'a Options,
    liveness: &'a Liveness,
    values: ValueBuilder<'a>,
    variables: Variables<'a>,
    objects: Objects<'a>,
    ports: Ports<'a>,
    constructs: Vec<OpenFlowControl>,
    targets: Targets,
    /// The construct that the walk is leaving with no jump, since no other path leads to its end.
    skipping: Option<usize>,
    /// For each function that has been inlined, whether it has a `return` that is not its last statement.
    returns_early: Vec<Option<bool>>,
    /// The calls that have been inlined so far.
    calls: u32,
    /// Whether the statement at hand is under an `if` on a constant expression, in its own function.
    is_under_constant_if: bool,
    /// For each condition that has folded, whether it is a constant expression.
    constant_conditions: FxHashMap<ExprId, bool>,
    /// Whether the function at hand has a path with no `return`, which unrolling a loop may close.
    needs_return: bool,
    unrolling: loops::Unrolling,
    debug: Option<DebugMarks>,
}

impl<'a> Specialiser<'a> {
    /// One attempt, on a stack with room for so many levels. Gives its warnings too.
    fn run(
        ShaderContext { module, entry, options, indexable, liveness }: ShaderContext<'a>,
        phase: &EntryPhase,
        resources: &'a mut ReachedResources,
        unrolls_all: bool,
        most_nesting: usize,
    ) -> (Result<Specialised>, Vec<Diagnostic>) {
        let mut builder = Builder::new(phase.role, 256);
        builder.function.strict = options.ieee_strict || options.skip_optimisation || entry.has_precise;
        let mut walk = Self {
            module,
            entry,
            options,
            liveness,
            values: ValueBuilder::new(&module.types, options.language, options.capabilities, builder),
            variables: Variables::new(module, indexable, options),
            objects: Objects::new(module, options, resources),
            ports: Ports { entry },
            constructs: Vec::new(),
            targets: Targets::default(),
            skipping: None,
            returns_early: vec![None; module.functions.len()],
            calls: 0,
            is_under_constant_if: false,
            constant_conditions: FxHashMap::default(),
            needs_return: false,
            unrolling: loops::Unrolling::new(unrolls_all),
            debug: options.debug_info.then(|| DebugMarks::new(phase.function)),
        };
        walk.values.budget.most_nesting = most_nesting;
        let code = match walk.body_of_phase(phase.body) {
            Ok(()) | Err(Stop::Unreachable | Stop::GaveUp) => {
                let mut function = walk.values.builder.finish();
                // This recurses as deeply as the walk has, so it runs on the same stack.
                vsir::passes::lower_exits(&mut function, options.capabilities.free_loops);
                let frames = walk.debug.map(|debug| debug.frames).unwrap_or_default();
                Ok(Specialised {
                    function,
                    frames,
                    sources: walk.variables.sources,
                    faults: walk.values.faults,
                })
            }
            Err(stop) => Err(stop),
        };
        (code, walk.values.warnings)
    }

    fn body_of_phase(&mut self, body: StmtId) -> Result {
        self.mark_scope();
        self.initialise_statics()?;
        self.statement(body)
    }
}

impl<'a> Evaluate<'a> for Specialiser<'a> {
    fn module(&self) -> &'a Module {
        self.module
    }

    fn values(&mut self) -> &mut ValueBuilder<'a> {
        &mut self.values
    }

    fn impure(&mut self, id: ExprId) -> Result {
        let module = self.module;
        match module.exprs[id].kind {
            ExprKind::Load(deref) | ExprKind::Reference(deref) => self.load_deref(deref, id),
            ExprKind::Cast(object) => self.cast_to_interface(object),
            ExprKind::Choice { condition, if_true, if_false } => self.choice(condition, [if_true, if_false]),
            ExprKind::Assign { target, value } => self.assign(target, value, id),
            ExprKind::Update { op, target, value, form } => self.update(op, target, value, form),
            ExprKind::Call { function, arguments } => self.call(function, &module.expr_lists[arguments]),
            ExprKind::Intrinsic(intrinsic, list) => self.intrinsic(intrinsic, &module.expr_lists[list], id),
            ExprKind::Method(method, list) => self.method(method, &module.expr_lists[list], id),
            // Strings and what only effects give a meaning.
            _ => self.values.push_zeros(module.exprs[id].ty),
        }
    }
}
