//! Specialises an entry point in one walk: inlines, unrolls, folds, and resolves each object to its declaration.
//!
//! The walk knows the value of every scalar of every variable as far as straight-line code tells it, so copies,
//! casts and swizzles emit nothing. What it does emit is in VSIR's opcodes. A variable appears there, as loads and
//! stores, only where paths meet or an index is not constant.

mod access;
mod arithmetic;
mod branches;
mod buffers;
mod call;
mod chains;
mod convert;
mod copies;
mod deref;
mod dispatch;
mod expr;
mod flow;
mod functions;
mod intrinsics;
mod legacy;
mod locals;
mod loops;
mod math;
mod matrix;
mod methods;
mod place;
mod ports;
mod profiles;
mod rows;
mod scan;
mod statement;
mod stores;
mod tessellation;
mod textures;

use umbrage_base::{Diagnostic, Handle, Profile, Span, limits};
use umbrage_vsir::{self as vsir, Builder, Inst, Lane, Op, Role};

pub(crate) use self::convert::constant;
use self::flow::{Label, Targets};
use self::locals::{Binding, Locals};
use crate::resources::Resources;
use crate::varyings::{Entry, Phase};
use crate::{ExprId, ExprKind, Literal, Module, Options, StmtId};

/// An entry point with no calls, and no loops that had to be unrolled.
#[derive(Debug, Default)]
pub(crate) struct Specialised {
    pub function: vsir::Function,
    /// For each of the function's first variables, the one in the source that it holds a part of.
    pub sources: Vec<Option<crate::VariableId>>,
    /// An [`Op::Undefined`] with `offset` n + 1 stands for the nth of these, which counts only if its value is used.
    pub faults: Vec<Fault>,
}

#[derive(Debug)]
pub(crate) enum Fault {
    Uninitialised(Option<crate::VariableId>, Span),
    Error(Box<Diagnostic>),
}

pub(crate) fn specialise(
    module: &Module,
    entry: &Entry,
    phase: &Phase,
    options: &Options,
    resources: &mut Resources,
    warnings: &mut Vec<Diagnostic>,
) -> std::result::Result<Specialised, Box<Diagnostic>> {
    let mut attempt = |effort: Effort| {
        let mut walk = Specialiser::new(module, options, Some((entry, &mut *resources)), phase.role, 256);
        walk.builder.function.strict = options.ieee_strict || options.skip_optimisation || entry.has_precise;
        walk.bindings = vec![Binding::None; module.variables.len()];
        walk.summaries = vec![None; module.functions.len()];
        walk.effort = effort;
        let outcome = walk.initialise_statics().and_then(|()| walk.statement(phase.body));
        let code = match outcome {
            Ok(()) | Err(Stop::Unreachable | Stop::GaveUp) => {
                let mut function = walk.builder.finish();
                // This recurses as deeply as the walk has, so it runs on the same stack.
                vsir::passes::lower_exits(&mut function, options.direct3d_9.is_none());
                Ok(Specialised { function, sources: walk.locals.sources, faults: walk.faults })
            }
            Err(stop) => Err(stop),
        };
        (code, walk.warnings)
    };
    let mut deep_attempt = |effort| match attempt(effort) {
        refused @ (Err(Stop::TooDeep(_)), _) => {
            on_large_stack(|| attempt(Effort { nesting: limits::INLINED_NESTING, ..effort }))
                .unwrap_or(refused)
        }
        outcome => outcome,
    };
    let (mut code, mut own) = deep_attempt(Effort::USUAL);
    // A loop that was left rolled may have computed the constant.
    if matches!(code, Err(Stop::NeedsConstant(_)))
        && let (again @ Ok(_), others) = deep_attempt(Effort { unrolls_all: true, ..Effort::USUAL })
    {
        (code, own) = (again, others);
    }
    warnings.extend(own);
    code.map_err(Stop::into_error)
}

/// How far one attempt goes.
#[derive(Clone, Copy)]
struct Effort {
    /// Whether every loop with a constant count is unrolled.
    unrolls_all: bool,
    /// The levels of nesting that the stack has room for.
    nesting: usize,
}

impl Effort {
    const USUAL: Self = Self { unrolls_all: false, nesting: limits::NESTING };
}

/// Inlining recurses, so a long chain of calls gets a thread with a stack of its own, and the caller's may stay small.
/// Gives `None` if the system has no such thread to give.
fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    const BYTES_PER_LEVEL: usize = 4096;
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(limits::INLINED_NESTING * BYTES_PER_LEVEL);
        let outcome = builder.spawn_scoped(scope, work).ok()?.join();
        Some(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// The components of a constant expression, or `None` if it is not one. A `const` variable with a constant
/// initialiser counts as constant, unless it is a uniform. Literals fold in double precision.
pub fn evaluate(module: &Module, expr: ExprId) -> Option<Vec<Literal>> {
    let ty = module.exprs[expr].ty;
    if let (ExprKind::Literal(literal), Some(crate::Numeric { scalar, .. })) =
        (module.exprs[expr].kind, ty.numeric())
    {
        return Some(vec![convert::literal(scalar, constant(literal, scalar))]);
    }
    let options =
        Options::new(Profile { stage: umbrage_base::Stage::Pixel, model: umbrage_base::Model::V5_0 });
    let attempt = |nesting| {
        let mut walk = Specialiser::new(module, &options, None, Role::Main, 0);
        walk.effort.nesting = nesting;
        walk.expr(expr)?;
        let rows = walk.rows(ty)?;
        let components = walk.stack.iter().zip(&rows.components);
        Ok(components.map(|(lane, it)| Some(convert::literal(it.scalar?, lane.constant()?))).collect())
    };
    match attempt(limits::NESTING) {
        Err(Stop::TooDeep(_)) => on_large_stack(|| attempt(limits::INLINED_NESTING))?.ok()?,
        outcome => outcome.ok()?,
    }
}

/// Why the walk does not go on.
#[derive(Debug)]
enum Stop {
    Error(Box<Diagnostic>),
    /// An error, unless unrolling the loops around it makes something constant.
    NeedsConstant(Box<Diagnostic>),
    /// An error, unless it shows that a loop being unrolled must have ended.
    OutOfBounds(Box<Diagnostic>),
    /// An error, unless there is a larger stack to try again on.
    TooDeep(Box<Diagnostic>),
    /// What follows cannot be reached.
    Unreachable,
    /// Optional unrolling is not worth it, or an expression is not constant.
    GaveUp,
}

impl Stop {
    fn into_error(self) -> Box<Diagnostic> {
        match self {
            Self::Error(error)
            | Self::NeedsConstant(error)
            | Self::OutOfBounds(error)
            | Self::TooDeep(error) => error,
            Self::Unreachable | Self::GaveUp => unreachable!("these end a walk with no error"),
        }
    }
}

impl From<Diagnostic> for Stop {
    #[cold]
    fn from(error: Diagnostic) -> Self {
        Self::Error(Box::new(error))
    }
}

type Result<T = ()> = std::result::Result<T, Stop>;

const STEPS_BETWEEN_AUDITS: usize = 1 << 12;

struct Specialiser<'a> {
    module: &'a Module,
    options: &'a Options,
    /// `None` while evaluating a constant expression.
    shader: Option<(&'a Entry, &'a mut Resources)>,
    builder: Builder,
    /// The components of the values being computed. An object is a constant that names it, or a handle.
    stack: Vec<Lane>,
    /// What each of the module's variables stands for at this point of the walk.
    bindings: Vec<Binding>,
    references: Vec<place::Place>,
    indices: Vec<place::Index>,
    instances: Vec<dispatch::Instance>,
    locals: Locals,
    labels: Vec<Label>,
    targets: Targets,
    /// The label that the walk is leaving for with no jump, since no other path leads there.
    skipping: Option<usize>,
    /// The loops found to need unrolling.
    forced: Vec<StmtId>,
    rolled_loops: u32,
    /// The loops being unrolled whose end is not yet known.
    open_ended: u32,
    summaries: Vec<Option<call::Summary>>,
    /// The place of the expression or statement at hand.
    span: Span,
    nesting: usize,
    /// The bodies of loops that unrolling made too large. Trying again would take time exponential in their nesting.
    too_large: Vec<crate::StmtId>,
    effort: Effort,
    /// The calls that have been inlined so far.
    calls: u32,
    /// Whether the function at hand has a path with no `return`, which unrolling a loop may close.
    needs_return: bool,
    steps: usize,
    /// The step at which the limits are next looked at.
    next_audit: usize,
    faults: Vec<Fault>,
    warnings: Vec<Diagnostic>,
}

impl<'a> Specialiser<'a> {
    fn new(
        module: &'a Module,
        options: &'a Options,
        shader: Option<(&'a Entry, &'a mut Resources)>,
        role: Role,
        insts: usize,
    ) -> Self {
        Self {
            module,
            options,
            shader,
            builder: Builder::new(role, insts),
            stack: Vec::with_capacity(insts / 2),
            bindings: Vec::new(),
            references: Vec::new(),
            indices: Vec::new(),
            instances: Vec::new(),
            locals: Locals::with_capacity(insts),
            labels: Vec::new(),
            targets: Targets::default(),
            skipping: None,
            forced: Vec::new(),
            rolled_loops: 0,
            open_ended: 0,
            summaries: Default::default(),
            span: Span::NONE,
            nesting: 0,
            too_large: Vec::new(),
            effort: Effort::USUAL,
            calls: 0,
            needs_return: false,
            steps: 0,
            next_audit: STEPS_BETWEEN_AUDITS,
            faults: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn entry(&self) -> Result<&'a Entry> {
        self.shader.as_ref().map(|(entry, _)| *entry).ok_or(Stop::GaveUp)
    }

    fn resources(&mut self) -> Result<&mut Resources> {
        self.shader.as_mut().map(|(_, resources)| &mut **resources).ok_or(Stop::GaveUp)
    }

    fn binding(&self, variable: crate::VariableId) -> Binding {
        self.bindings.get(variable.index()).copied().unwrap_or(Binding::None)
    }

    /// Counts one step and one level of nesting, which the caller takes off again.
    #[inline]
    fn descend(&mut self, span: Span) -> Result {
        self.nesting += 1;
        self.steps += 1;
        if self.nesting > self.effort.nesting || self.steps > self.next_audit {
            self.audit(span)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn audit(&mut self, span: Span) -> Result {
        if self.nesting > self.effort.nesting {
            let what = "levels of nested expressions, statements and calls";
            return Err(Stop::TooDeep(Box::new(Diagnostic::limit(span, what, self.effort.nesting))));
        }
        let amounts = [
            (self.steps, "steps of inlining and unrolling", limits::SPECIALISE_STEPS),
            (
                self.builder.function.insts.len(),
                "instructions after inlining and unrolling",
                limits::INSTRUCTIONS,
            ),
            (self.locals.size() + self.stack.len(), "scalars in all variables", limits::TRACKED_SCALARS),
        ];
        if let Some((_, what, limit)) = amounts.into_iter().find(|&(amount, _, limit)| amount > limit) {
            return Err(Diagnostic::limit(span, what, limit).into());
        }
        self.next_audit = limits::SPECIALISE_STEPS.min(self.steps + STEPS_BETWEEN_AUDITS);
        Ok(())
    }

    /// The components of a type, refusing more than the limit.
    #[inline]
    fn count(&mut self, ty: crate::TypeId) -> Result<usize> {
        let count = self.module.types.components(ty);
        if count > 16 {
            self.count_large(count)?;
        }
        Ok(count)
    }

    #[cold]
    fn count_large(&mut self, count: usize) -> Result {
        self.steps += count / 4;
        if count > limits::COMPONENTS {
            return Err(Diagnostic::limit(self.span, "components in one value", limits::COMPONENTS).into());
        }
        self.audit(self.span)
    }

    #[inline]
    fn at(&mut self, span: Span) {
        if span == Span::NONE {
            return std::hint::cold_path();
        }
        (self.span, self.builder.origin) = (span, span.start);
    }

    #[cold]
    fn error(&self, code: u16, message: impl Into<String>) -> Stop {
        Diagnostic::error(code, self.span, message).into()
    }

    #[cold]
    fn needs_constant(&self, code: u16, message: impl Into<String>) -> Stop {
        Stop::NeedsConstant(Box::new(Diagnostic::error(code, self.span, message)))
    }

    #[cold]
    fn unsupported(&self, construct: impl std::fmt::Display) -> Stop {
        Diagnostic::unsupported(self.span, construct).into()
    }

    #[cold]
    fn warn(&mut self, code: u16, message: &str) {
        if !self
            .warnings
            .iter()
            .rev()
            .take(64)
            .any(|warning| warning.code == code && warning.span == self.span)
        {
            self.warnings.push(Diagnostic::warning(code, self.span, message));
        }
    }

    /// A value that it is a fault to use.
    fn faulty(&mut self, ty: vsir::Type, fault: Fault) -> vsir::Operand {
        self.faults.push(fault);
        self.builder.emit(Inst::new(Op::Undefined, ty).at(self.faults.len() as u32), &[])
    }

    /// A value in place of one that cannot be computed. As in FXC, that is an error only if it is used.
    #[cold]
    fn refused(&mut self, ty: vsir::Type, code: u16, message: impl Into<String>) -> vsir::Operand {
        self.faulty(ty, Fault::Error(Box::new(Diagnostic::error(code, self.span, message))))
    }

    #[inline(never)]
    fn push(&mut self, operand: vsir::Operand) {
        let end = self.stack.len() + operand.width();
        // Pushing four lanes and taking some back is quicker than a loop whose end is mispredicted.
        self.stack.extend(self.builder.padded_lanes(operand));
        self.stack.truncate(end);
    }

    /// The `count` components from `start` on the stack, as one operand.
    #[inline]
    fn operand(&mut self, scalar: vsir::Scalar, start: usize, count: usize) -> vsir::Operand {
        self.builder.gather(scalar, &self.stack[start..start + count])
    }

    /// Moves the components from `result` on down to `start`.
    #[inline(never)]
    fn keep(&mut self, start: usize, result: usize) {
        self.stack.drain(start..result);
    }
}
