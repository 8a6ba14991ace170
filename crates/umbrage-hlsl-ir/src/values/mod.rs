//! HLSL's values as lists of scalars, and all that can be computed from them alone: operators, casts and the numeric
//! intrinsics. Both the specialiser and the evaluator of constants build on this.
//!
//! Each scalar is a constant or one lane of a VSIR instruction, so casts, swizzles and constructors emit nothing. The
//! operands of an operation lie on a stack, where its result takes their place.

mod arithmetic;
mod convert;
mod evaluate;
mod float_integers;
mod formulas;
mod handles;
mod intrinsics;
mod math;
mod matrix;
mod packed;
mod rows;
mod tessellation;
mod waves;
mod widths;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umbrage_base::{Diagnostic, Language, Span, limits};
use umbrage_vsir::{self as vsir, Builder, Capabilities, Inst, Lane, Op, Operand};

pub(crate) use self::convert::{constant, kept_components, literal, word};
pub(crate) use self::evaluate::Evaluate;
pub(crate) use self::rows::{Component, Rows};
use crate::{Numeric, TypeId, Types, VariableId};

/// Why a walk does not go on.
#[derive(Debug)]
pub(crate) enum Stop {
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

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Error(Box::new(error))
    }
}

pub(crate) type Result<T = ()> = std::result::Result<T, Stop>;

/// The types of the values that a call has left on the stack, after its result, for its output arguments.
pub(crate) type OutputTypes = SmallVec<[TypeId; 4]>;

/// What is wrong with a value, which counts only if that value is used.
#[derive(Debug)]
pub(crate) enum DeferredFault {
    Uninitialised(Option<VariableId>, Span),
    Error(Box<Diagnostic>),
}

const STEPS_BETWEEN_AUDITS: usize = 1 << 12;

/// How much work has been done, against the limits on it.
pub(crate) struct ScalarBudget {
    pub steps: usize,
    /// The step at which the limits are next looked at.
    next_audit: usize,
    pub nesting: usize,
    /// The levels that the stack has room for.
    pub most_nesting: usize,
}

pub(crate) struct ValueBuilder<'a> {
    pub types: &'a Types,
    pub language: Language,
    pub capabilities: Capabilities,
    pub builder: Builder,
    /// The components of the values being computed. An object is a constant that names it, or a handle.
    pub stack: Vec<Lane>,
    /// The source of the expression or statement at hand.
    pub span: Span,
    pub budget: ScalarBudget,
    /// An [`Op::Undefined`] with `offset` n + 1 stands for the nth of these.
    pub faults: Vec<DeferredFault>,
    pub warnings: Vec<Diagnostic>,
    rows: FxHashMap<TypeId, Rc<Rows>>,
}

impl<'a> ValueBuilder<'a> {
    pub(crate) fn new(
        types: &'a Types,
        language: Language,
        capabilities: Capabilities,
        builder: Builder,
    ) -> Self {
        Self {
            types,
            language,
            capabilities,
            builder,
            stack: Vec::with_capacity(64),
            span: Span::NONE,
            budget: ScalarBudget {
                steps: 0,
                next_audit: STEPS_BETWEEN_AUDITS,
                nesting: 0,
                most_nesting: limits::NESTING,
            },
            faults: Vec::new(),
            warnings: Vec::new(),
            rows: FxHashMap::default(),
        }
    }

    /// Counts one step and one level of nesting, which the caller takes off again.
    pub(crate) fn descend(&mut self, span: Span) -> Result {
        self.at(span);
        let budget = &mut self.budget;
        (budget.nesting, budget.steps) = (budget.nesting + 1, budget.steps + 1);
        if budget.nesting > budget.most_nesting || budget.steps > budget.next_audit {
            self.audit()
        } else {
            Ok(())
        }
    }

    pub(crate) fn audit(&mut self) -> Result {
        let ScalarBudget { steps, nesting, most_nesting, .. } = self.budget;
        if nesting > most_nesting {
            let what = "levels of nested expressions, statements and calls";
            return Err(Stop::TooDeep(Box::new(Diagnostic::limit(self.span, what, most_nesting))));
        }
        self.check_limit(steps, "steps of inlining and unrolling", limits::SPECIALISE_STEPS)?;
        self.check_limit(
            self.builder.function.insts().len(),
            "instructions after inlining and unrolling",
            limits::INSTRUCTIONS,
        )?;
        self.check_scalars(0)?;
        self.budget.next_audit = limits::SPECIALISE_STEPS.min(steps + STEPS_BETWEEN_AUDITS);
        Ok(())
    }

    /// Refuses to track so many scalars beside those on the stack.
    pub(crate) fn check_scalars(&self, others: usize) -> Result {
        self.check_limit(others + self.stack.len(), "scalars in all variables", limits::TRACKED_SCALARS)
    }

    pub(crate) fn check_limit(&self, amount: usize, what: &str, limit: usize) -> Result {
        if amount > limit { Err(Diagnostic::limit(self.span, what, limit).into()) } else { Ok(()) }
    }

    /// The components of a type, refusing more than the limit.
    pub(crate) fn count(&mut self, ty: TypeId) -> Result<usize> {
        let count = self.types.components(ty);
        if count > 16 {
            self.budget.steps += count / 4;
            self.check_limit(count, "components in one value", limits::COMPONENTS)?;
            self.audit()?;
        }
        Ok(count)
    }

    /// Only a module with errors in it has another type where a number is needed.
    pub(crate) fn numeric(&self, ty: TypeId) -> Result<Numeric> {
        ty.numeric().ok_or_else(|| self.unsupported("this type here"))
    }

    /// Gives what follows this place in the source, if it has one.
    pub(crate) fn at(&mut self, span: Span) {
        if span != Span::NONE {
            (self.span, self.builder.origin) = (span, span.start);
        }
    }

    pub(crate) fn error(&self, code: u16, message: impl Into<String>) -> Stop {
        Diagnostic::error(code, self.span, message).into()
    }

    pub(crate) fn needs_constant(&self, code: u16, message: impl Into<String>) -> Stop {
        Stop::NeedsConstant(Box::new(Diagnostic::error(code, self.span, message)))
    }

    pub(crate) fn unsupported(&self, construct: impl std::fmt::Display) -> Stop {
        Diagnostic::unsupported(self.span, construct).into()
    }

    pub(crate) fn warn(&mut self, code: u16, message: &str) {
        let is_repeat = |warning: &Diagnostic| warning.code == code && warning.span == self.span;
        if !self.warnings.iter().rev().take(64).any(is_repeat) {
            self.warnings.push(Diagnostic::warning(code, self.span, message));
        }
    }

    /// A value that it is a fault to use.
    pub(crate) fn faulty(&mut self, ty: vsir::Type, fault: DeferredFault) -> Operand {
        self.faults.push(fault);
        self.builder.emit(Inst::new(Op::Undefined, ty).at(self.faults.len() as u32), &[])
    }

    /// A value in place of one that cannot be computed. As in FXC, that is an error only if it is used.
    pub(crate) fn refused(&mut self, ty: vsir::Type, code: u16, message: impl Into<String>) -> Operand {
        self.faulty(ty, DeferredFault::Error(Box::new(Diagnostic::error(code, self.span, message))))
    }

    /// False for a scalar of a variable that no path has set.
    pub(crate) fn is_set(&self, lane: Lane) -> bool {
        let inst = lane.value().and_then(|value| value.inst()).map(|at| &self.builder.function.insts()[at]);
        let fault = inst.filter(|inst| inst.op == Op::Undefined).and_then(|inst| inst.offset.checked_sub(1));
        !fault.is_some_and(|index| matches!(self.faults[index as usize], DeferredFault::Uninitialised(..)))
    }

    pub(crate) fn push(&mut self, operand: Operand) {
        let lanes = self.builder.padded_lanes(operand);
        self.stack.extend_from_slice(&lanes[..operand.width()]);
    }

    pub(crate) fn push_zeros(&mut self, ty: TypeId) -> Result {
        let count = self.count(ty)?;
        self.stack.extend(std::iter::repeat_n(Lane::ZERO, count));
        Ok(())
    }

    /// The `count` components from `start` on the stack, as one operand.
    pub(crate) fn operand(&mut self, scalar: vsir::Scalar, start: usize, count: usize) -> Operand {
        self.builder.gather(scalar, &self.stack[start..start + count])
    }

    /// Moves the components from `result` on down to `start`.
    pub(crate) fn keep(&mut self, start: usize, result: usize) {
        self.stack.drain(start..result);
    }

    /// Whether the components from `start` on are all constants.
    pub(crate) fn is_constant(&self, start: usize) -> bool {
        self.stack[start..].iter().all(|lane| lane.constant().is_some())
    }
}
