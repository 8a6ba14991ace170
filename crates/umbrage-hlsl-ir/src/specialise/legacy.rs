//! What Direct3D 9's profiles do differently: the uniforms that steer flow control, and what must be unrolled or
//! selected since there is no instruction for it.

use umbrage_base::{Branching, Stage};
use umbrage_vsir::{self as vsir, Flags, Inst, Lane, Op, Operand};

use super::locals::Binding;
use super::place::{Place, Root};
use super::scan::Scan;
use super::{Result, Specialiser};
use crate::layout::ROW_BYTES;
use crate::resources::Set;
use crate::{BinaryOp, ExprId, ExprKind, Hint, Scalar, StmtId, Storage, TypeId, UnaryOp, VariableId};

/// What a loop that counts up from 0 in steps of 1 counts to.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub counter: ExprId,
    pub limit: Limit,
}

#[derive(Clone, Copy)]
pub(super) enum Limit {
    Uniform(VariableId),
    Other,
}

impl Specialiser<'_> {
    /// The uniform that an expression is, if that is one scalar of these types and keeps the host's value.
    fn plain_uniform(&self, mut expr: ExprId, scalars: &[Scalar]) -> Option<VariableId> {
        while let ExprKind::Cast(inner) = self.module.exprs[expr].kind {
            self.module.exprs[expr].ty.numeric().filter(|ty| scalars.contains(&ty.scalar))?;
            expr = inner;
        }
        let ExprKind::Variable(variable) = self.module.exprs[expr].kind else { return None };
        let declared = &self.module.variables[variable];
        declared.ty.numeric().filter(|ty| ty.components() == 1 && scalars.contains(&ty.scalar))?;
        match self.binding(variable) {
            Binding::None => matches!(declared.storage, Storage::Uniform(_)).then_some(variable),
            Binding::Reference(index) => match self.references[index as usize].root {
                Root::Uniform(whole) if self.module.variables[whole].ty == declared.ty => Some(whole),
                _ => None,
            },
            Binding::Local(_) => None,
        }
    }

    fn load_register(&mut self, variable: VariableId, set: Set) -> Result<Operand> {
        let resources = self.resources()?;
        let (resource, row) = (resources.registers(set), resources.offset(variable) / ROW_BYTES);
        let handle = self.emit_handle(resource, Operand::NONE, Flags::empty())?;
        let load = Inst::new(Op::LoadUniform, vsir::Scalar::Int.vector(4)).at(row);
        let words = self.builder.emit(load, &[handle, Operand::NONE]);
        Ok(self.builder.swizzle(words, [0]))
    }

    /// A condition from a `b` register. As in FXC, that is for a branch that says so, or has more than arithmetic.
    pub(super) fn static_condition(
        &mut self,
        hint: Hint,
        condition: ExprId,
        arms: [Option<StmtId>; 2],
    ) -> Result<Option<Operand>> {
        let (inner, op) = match self.module.exprs[condition].kind {
            ExprKind::Unary(UnaryOp::Not, inner) => (inner, Op::IEq),
            _ => (condition, Op::INe),
        };
        let Some(variable) = self.plain_uniform(inner, &[Scalar::Bool]) else { return Ok(None) };
        let registers = &self.module.registers[self.module.variables[variable].registers];
        let is_costly = |arm| {
            let scan = Scan::of_statement(self.module, arm);
            scan.touches_memory || scan.has_loops
        };
        let is_wanted = hint == Hint::Branch
            || registers.iter().any(|register| register.letter == b'b')
            || arms.into_iter().flatten().any(is_costly);
        if !is_wanted || hint == Hint::Flatten || self.options.profile.branching() == Branching::None {
            return Ok(None);
        }
        let (word, zero) = (self.load_register(variable, Set::Boolean)?, self.builder.int(0));
        let is_set = self.builder.op(Op::INe, &[word, zero]);
        Ok(Some(if op == Op::INe { is_set } else { self.builder.op(Op::Not, &[is_set]) }))
    }

    /// Recognises `for (i = 0; i < limit; i++)`, where nothing else changes `i`.
    pub(super) fn count_of(
        &mut self,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        scan: &Scan,
    ) -> Option<Count> {
        let module = self.module;
        let ExprKind::Binary(BinaryOp::Less, counter, limit) = module.exprs[condition?].kind else {
            return None;
        };
        let ExprKind::Variable(variable) = module.exprs[counter].kind else { return None };
        let is_int = matches!(module.exprs[counter].ty, TypeId::INT | TypeId::UINT);
        if !is_int || scan.written.iter().filter(|(written, _)| *written == variable).count() != 1 {
            return None;
        }
        let before = self.snapshot();
        let value =
            |walk: &mut Self| walk.vector(counter).ok().and_then(|value| walk.builder.as_splat(value));
        let first = value(self);
        let second = step.and_then(|step| self.effect(step).ok()).and_then(|()| value(self));
        self.restore(before);
        let adds = matches!(module.exprs[step?].kind, ExprKind::Update { op: BinaryOp::Add, .. });
        let limit =
            self.plain_uniform(limit, &[Scalar::Int, Scalar::Uint]).map_or(Limit::Other, Limit::Uniform);
        (adds && (first, second) == (Some(0), Some(1))).then_some(Count { counter, limit })
    }

    /// The condition of a loop whose count is in an `i` register.
    pub(super) fn counted_condition(&mut self, counter: ExprId, limit: VariableId) -> Result<Operand> {
        let operands = [self.vector(counter)?, self.load_register(limit, Set::Integer)?];
        Ok(self.builder.op(Op::ILt, &operands))
    }

    /// Reads an element of an array that the profile cannot index, by selecting among all. Gives `None` if it can.
    pub(super) fn select_element(
        &mut self,
        array: &Place,
        index: Operand,
        ty: TypeId,
        is_target: bool,
    ) -> Result<Option<Place>> {
        let Some(profile) = self.options.direct3d_9.filter(|_| !self.module.types.holds(ty).objects) else {
            return Ok(None);
        };
        let is_vertex = profile.stage == Stage::Vertex;
        if is_vertex && matches!(array.root, Root::Uniform(_)) {
            return Ok(None);
        }
        if is_target {
            return Err(self.needs_constant(
                3500,
                format!("in {profile}, an element that is stored to must have a constant index"),
            ));
        }
        let (start, width) = (self.stack.len(), self.module.types.components(ty));
        self.load(array)?;
        let end = self.stack.len();
        if is_vertex && self.stack[start..].iter().all(|lane| lane.constant().is_some()) {
            self.stack.truncate(start);
            return Ok(None);
        }
        let rows = self.rows(ty)?;
        let runs = rows.components.chunk_by(|a, b| a.scalar == b.scalar && b.lane != 0);
        let mut first = 0;
        for run in runs {
            let result = self.stack.len();
            (start..end).step_by(width).for_each(|element| {
                self.stack.extend_from_within(element + first..element + first + run.len())
            });
            self.choose_by_comparing(run[0].scalar.unwrap_or(Scalar::Float), index, result, run.len());
            first += run.len();
        }
        self.keep(start, end);
        let mut place = Place::new(Root::Stack, ty);
        place.component = start as u32;
        Ok(Some(place))
    }

    /// Replaces the choices from `start` on the stack with the one that `choice` names, with no use of its bits.
    pub(super) fn choose_by_comparing(
        &mut self,
        scalar: Scalar,
        choice: Operand,
        start: usize,
        width: usize,
    ) {
        let end = self.stack.len();
        self.stack.extend_from_within(start..start + width);
        for (number, first) in (start..end).step_by(width).enumerate().skip(1) {
            let number = self.builder.int(number as u32);
            let is_past = self.builder.op(Op::IGe, &[choice, number]);
            let (is_past, conditions): (Lane, _) = (self.builder.lane(is_past, 0), self.stack.len());
            self.stack.extend(std::iter::repeat_n(is_past, width));
            self.stack.extend_from_within(first..first + width);
            self.stack.extend_from_within(end..end + width);
            self.select(scalar, conditions, width, width.min(4));
            self.keep(end, conditions);
        }
        self.keep(start, end);
    }

    /// The handles of the one register that a texture and a sampler share.
    pub(super) fn paired(&mut self, handles: [Operand; 2]) -> Result<[Operand; 2]> {
        let function = &self.builder.function;
        let parts = handles.map(|handle| {
            let index =
                function.definition(handle).and_then(|inst| function.constant(function.operands(inst)[0]));
            (self.resource_of(handle), index.map_or(0, |index| index.bits[0] as u32))
        });
        let Some([texture, sampler]) = self.resources()?.pair(parts) else { return Ok(handles) };
        Ok([
            self.emit_handle(texture, Operand::NONE, Flags::empty())?,
            self.emit_handle(sampler, Operand::NONE, Flags::empty())?,
        ])
    }
}
