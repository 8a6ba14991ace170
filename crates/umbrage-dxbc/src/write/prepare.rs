//! Reshapes a function so that each instruction has one DXBC instruction, and each operand one DXBC operand.
//!
//! The result is no longer well typed. Registers have no types, so a `bitcast` or a `mask` is its operand; a
//! condition is any word, and a `mask` of 1 on an `if` or a `discard` inverts it; an integer may be negated; a
//! texel's address holds its mip level, and an atomic's holds its byte offset.

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, Model, Span};
use umbrage_interface::{Dimension, Interface};
use umbrage_vsir::rewrite::Operands;
use umbrage_vsir::*;

use super::WriteResult;
use super::emulate::emulate;
use super::indexed_inputs::signature;
use super::schedule::{is_foldable, schedule};

/// Direct3D's limit on constructs inside each other.
const NESTING: usize = 64;
/// How far back to look for an instruction to share.
const WINDOW: usize = 16;

const UNMOVED: Swizzle = Swizzle::identity(4);

struct Preparer<'a> {
    function: &'a mut Function,
    interface: &'a Interface,
    /// The copies, and the halves of fused pairs, that are visible here.
    recent: Vec<usize>,
    /// The length of `recent` at the start of each open construct.
    scopes: SmallVec<[usize; 8]>,
    has_status: bool,
}

/// The operation that one instruction computes along with this one.
pub(super) fn partner(op: Op) -> Option<Op> {
    match op {
        Op::Sin => Some(Op::Cos),
        Op::Cos => Some(Op::Sin),
        Op::UDiv => Some(Op::URem),
        Op::URem => Some(Op::UDiv),
        _ => None,
    }
}

pub(super) fn prepare(function: &mut Function, interface: &Interface) -> WriteResult<()> {
    let (order, has_status) = (schedule(function), function.first_of(ops![Status]).is_some());
    let (spare, old) = (function.insts().len(), function.take_code());
    let mut preparer =
        Preparer { function, interface, recent: Vec::new(), scopes: SmallVec::new(), has_status };
    // For each old value, the new one, and the lanes of that which it is.
    let (mut map, mut operands) = (vec![(Operand::NONE.value, UNMOVED); spare + 1], Operands::new());
    for position in order.into_iter().map(|position| position as usize) {
        let inst = &old.insts()[position];
        let mapped = |mut operand: Operand| {
            let (value, swizzle) = map[operand.slot(spare)];
            operand.value = if operand.value.inst().is_some() { value } else { operand.value };
            if swizzle != UNMOVED {
                operand.swizzle = swizzle.then(operand.swizzle, operand.width());
            }
            operand
        };
        if stays_as_it_is(&old, inst) & !has_status {
            map[position].0 = preparer.function.push_from(&old, inst, mapped).value;
            continue;
        }
        operands.clear();
        old.operands(inst).iter().for_each(|&operand| operands.push(mapped(operand)));
        let new = preparer.inst(*inst, &mut operands);
        map[position] =
            (new.value, if new.swizzle == Swizzle::identity(new.width()) { UNMOVED } else { new.swizzle });
        if preparer.scopes.len() > NESTING {
            return Err(Diagnostic::limit(
                Span::at(inst.origin),
                "branches and loops inside each other",
                NESTING,
            ));
        }
    }
    let moved = |position: u32| map[position as usize].0.inst().unwrap_or(0) as u32;
    let mut markers = function.search(ops![Break, Continue; OPENS, SEPARATES]);
    while let Some(position) = markers.next_in(function) {
        let inst = function.insts()[position];
        function.set_target(position, moved(inst.target));
        function.set_offset(
            position,
            if inst.op == Op::End || inst.op.is(Traits::JUMPS) { 0 } else { moved(inst.offset) },
        );
    }
    Ok(())
}

/// FXC never writes these with `_sat`.
fn is_saturated_apart(inst: &Inst) -> bool {
    inst.flags.contains(Flags::SATURATE) && ops![Exp2, Rcp, Rsq, Sqrt, Fract, Sin, Cos].has(inst.op)
}

/// True for the commonest instructions, if [`Preparer::inst`] would only append them.
fn stays_as_it_is(function: &Function, inst: &Inst) -> bool {
    let is_plain = ops![
        FAdd,
        FMul,
        FMad,
        FDiv,
        FMin,
        FMax,
        Dot,
        Saturate,
        Rcp,
        Rsq,
        Sqrt,
        Exp2,
        Log2,
        Fract,
        Floor,
        FEq,
        FNe,
        FLt,
        FGe,
        FToI,
        FToU,
        And,
        Or,
        Xor,
        Not,
        Shl,
        UShr,
        IShr,
        IEq,
        INe,
        ILt,
        IGe,
        ULt,
        UGe,
        Sample,
        SampleLevel,
        LoadBuffer,
        Builtin,
        Shared,
        Param,
        Return
    ];
    let is_fixed = |at| function.operand(inst, at).value.inst().is_none();
    is_plain.has(inst.op) && !is_saturated_apart(inst)
        || inst.op == Op::LoadUniform && is_fixed(1)
        || ops![Resource, LoadInput].has(inst.op) && is_fixed(0) && is_fixed(1)
}

/// `outer`, reading what `inner` does in place of its own value.
fn through(outer: Operand, inner: Operand) -> Operand {
    let swizzle = if inner.swizzle == Swizzle::identity(inner.width()) {
        outer.swizzle
    } else {
        inner.swizzle.then(outer.swizzle, outer.width())
    };
    Operand { value: inner.value, swizzle, ..outer }
}

impl Preparer<'_> {
    fn inst(&mut self, mut inst: Inst, operands: &mut [Operand]) -> Operand {
        if is_saturated_apart(&inst) {
            inst.flags.remove(Flags::SATURATE);
            let value = self.inst(inst, operands);
            inst.op = Op::Saturate;
            return self.function.push(inst, &[value]);
        }
        if self.interface.profile.model < Model::V5_0
            && let Some(value) = self.for_model_4(&mut inst, operands)
        {
            return value;
        }
        match inst.op {
            op if operands.len() == 2 && !signature(self.interface, op).is_empty() => {
                let has_vertex = op.is_in_place();
                (usize::from(!has_vertex)..2).for_each(|at| operands[at] = self.index(operands[at]));
            }
            Op::UToF | Op::IToF => {
                if let Some(size) = self.float_size(&inst, operands[0]) {
                    return size;
                }
            }
            Op::Bitcast | Op::Mask | Op::Copy if self.is_plain(&inst, operands[0]) => return operands[0],
            Op::If | Op::Discard => inst.flags.set(Flags::INVERTED, self.condition(&mut operands[0])),
            // FXC never switches on a literal.
            Op::Switch if operands[0].is_constant() => operands[0] = self.copy(operands[0]),
            Op::Select if self.condition(&mut operands[0]) => operands.swap(1, 2),
            Op::IAdd | Op::ISub | Op::IMul | Op::IMad | Op::IMin | Op::IMax => {
                self.fold_negations(&mut inst, operands)
            }
            Op::LoadVariable
            | Op::StoreVariable
            | Op::LoadInput
            | Op::LoadOutput
            | Op::Resource
            | Op::View => {
                operands[0] = self.index(operands[0]);
            }
            Op::LoadUniform => operands[1] = self.index(operands[1]),
            Op::StoreBuffer => operands[3] = self.unmodified(operands[3]),
            Op::StoreTexel => operands[2] = self.unmodified(operands[2]),
            Op::StoreOutput => {
                let output = &self.interface.outputs[inst.target as usize];
                inst.precision = output.precision;
                // FXC loads no resource straight into a register such as `oDepth`, and Wine's driver cannot.
                if output.register.is_none() {
                    operands[0] = self.in_temporary(operands[0]);
                }
            }
            Op::StorePatchConstant => {
                inst.precision = self.interface.patch_constants[inst.target as usize].precision
            }
            Op::LoadTexel => self.add_mip_level(operands),
            Op::Atomic if !operands[1].is_none() && !operands[2].is_none() => {
                (operands[1], operands[2]) = (self.compose(&[operands[1], operands[2]]), Operand::NONE);
            }
            Op::Status => return self.status(inst, operands[0]),
            Op::Sin | Op::Cos | Op::UDiv | Op::URem => return self.paired(inst, operands),
            _ => {}
        }
        // These move a double as two words, which take no modifier.
        if matches!(
            inst.op,
            Op::Compose
                | Op::Loop
                | Op::Break
                | Op::Continue
                | Op::DoubleLow
                | Op::DoubleHigh
                | Op::StoreVariable
        ) {
            for operand in operands.iter_mut().filter(|operand| operand.scalar == Scalar::Double) {
                *operand = self.unmodified(*operand);
            }
        }
        if inst.op == Op::Compose {
            operands.iter_mut().for_each(|part| *part = self.lane(*part, 0));
        } else if inst.op.is(Traits::OPENS) {
            self.scopes.push(self.recent.len());
        } else if inst.op.is(Traits::SEPARATES) {
            let scope = if inst.op == Op::End { self.scopes.pop() } else { self.scopes.last().copied() };
            self.recent.truncate(scope.unwrap_or(0));
        }
        let value = self.function.push(inst, operands);
        if self.has_status
            && inst.ty.lanes != 0
            && operands.first().is_some_and(|first| first.scalar == Scalar::Handle)
        {
            self.leave_slot();
        }
        value
    }

    fn for_model_4(&mut self, inst: &mut Inst, operands: &[Operand]) -> Option<Operand> {
        match inst.op {
            Op::DerivXCoarse | Op::DerivXFine => inst.op = Op::DerivX,
            Op::DerivYCoarse | Op::DerivYFine => inst.op = Op::DerivY,
            _ => {}
        }
        let mut value = emulate(self.function, inst, *operands.first()?)?;
        if inst.flags.contains(Flags::SATURATE) {
            value = self.function.push(Inst::new(Op::Saturate, inst.ty), &[value]);
        }
        Some(value)
    }

    /// `resinfo` can give floats itself.
    fn float_size(&mut self, conversion: &Inst, size: Operand) -> Option<Operand> {
        let mut query = *self
            .function
            .definition(size)
            .filter(|query| query.op == Op::TextureSize && conversion.flags.is_empty())?;
        let operands = Operands::from_slice(self.function.operands(&query));
        query.ty = Scalar::Float.vector(4);
        Some(Operand { value: self.shared(query, &operands).value, ..size })
    }

    fn is_plain(&self, inst: &Inst, operand: Operand) -> bool {
        let same_precision =
            self.function.definition(operand).is_some_and(|source| source.precision == inst.precision);
        same_precision && operand.modifier == Modifier::None && !inst.flags.contains(Flags::SATURATE)
    }

    /// Strips negations and comparisons with zero from a condition, and says whether that inverted it.
    fn condition(&self, condition: &mut Operand) -> bool {
        let mut inverted = false;
        while let Some(inst) = self.function.definition(*condition) {
            let operands = self.function.operands(inst);
            let is_zero =
                |operand| self.function.constant(operand).is_some_and(|constant| constant.bits == [0; 4]);
            let strips = match inst.op {
                Op::Not => inst.ty.scalar == Scalar::Bool,
                Op::IEq | Op::INe => is_zero(operands[1]),
                _ => false,
            };
            if !strips || operands[0].is_constant() {
                break;
            }
            inverted ^= inst.op != Op::INe;
            *condition = through(*condition, operands[0]);
        }
        inverted
    }

    fn fold_negations(&mut self, inst: &mut Inst, operands: &mut [Operand]) {
        for operand in operands.iter_mut() {
            let negation = self.function.definition(*operand).filter(|source| source.op == Op::INeg);
            if let Some(inner) =
                negation.map(|source| self.function.operands(source)[0]).filter(|inner| !inner.is_constant())
            {
                *operand = Operand { modifier: Modifier::Negate, ..through(*operand, inner) };
            }
        }
        if inst.op == Op::ISub {
            inst.op = Op::IAdd;
            let negated = Operand { modifier: operands[1].modifier.then(Modifier::Negate), ..operands[1] };
            operands[1] = self.function.map_constant(operands[1], u32::wrapping_neg).unwrap_or(negated);
        }
    }

    fn find_recent(&self, op: Op, operands: &[Operand]) -> Option<usize> {
        let matches = |inst: &Inst| inst.op == op && self.function.operands(inst) == operands;
        self.recent
            .iter()
            .rev()
            .take(WINDOW)
            .copied()
            .find(|&position| matches(&self.function.insts()[position]))
    }

    fn copy(&mut self, operand: Operand) -> Operand {
        let precision = self.function.definition(operand).map(|source| source.precision).unwrap_or_default();
        self.shared(Inst::new(Op::Copy, operand.ty()).at_precision(precision), &[operand])
    }

    /// Appends an instruction, unless this has just made the same one.
    fn shared(&mut self, inst: Inst, operands: &[Operand]) -> Operand {
        if let Some(position) = self.find_recent(inst.op, operands) {
            return Operand::whole(Value::of_inst(position), inst.ty);
        }
        self.recent.push(self.function.insts().len());
        self.function.push(inst, operands)
    }

    /// Only a temporary register can be an index.
    fn index(&mut self, operand: Operand) -> Operand {
        if self.function.definition(operand).is_some_and(|source| is_foldable(source.op)) {
            self.copy(operand)
        } else {
            operand
        }
    }

    /// Keeps what is not plain arithmetic from being computed in an output, by a copy.
    fn in_temporary(&mut self, operand: Operand) -> Operand {
        let is_plain =
            |source: &Inst| source.op.is(Traits::LANEWISE) || is_foldable(source.op) || source.op == Op::Dot;
        if self.function.definition(operand).is_none_or(is_plain) { operand } else { self.copy(operand) }
    }

    fn unmodified(&mut self, operand: Operand) -> Operand {
        if operand.modifier == Modifier::None { operand } else { self.copy(operand) }
    }

    /// One lane of an operand, looking through a `compose`.
    fn lane(&mut self, operand: Operand, lane: usize) -> Operand {
        if let Some(&Constant { ty, bits }) = self.function.constant(operand) {
            let constant = Constant { ty: ty.scalar.vector(1), bits: [bits[lane], 0, 0, 0] };
            return if ty.lanes == 1 { operand } else { self.function.intern(constant) };
        }
        let lane = operand.swizzle.get(lane);
        match self.function.definition(operand) {
            Some(source) if source.op == Op::Compose && operand.modifier == Modifier::None => {
                self.function.operands(source)[lane]
            }
            _ => Operand { lanes: 1, swizzle: Swizzle(lane as u8), ..operand },
        }
    }

    fn compose(&mut self, scalars: &[Operand]) -> Operand {
        let parts: Operands = scalars.iter().map(|&scalar| self.lane(scalar, 0)).collect();
        let ty = Scalar::Int.vector(parts.len());
        if parts.iter().all(|part| part.is_constant()) {
            let bits = std::array::from_fn(|lane| {
                parts.get(lane).and_then(|&part| self.function.constant(part)).map_or(0, |one| one.bits[0])
            });
            self.function.intern(Constant { ty, bits })
        } else if parts.iter().all(|part| part.value == parts[0].value) {
            Operand {
                lanes: ty.lanes,
                swizzle: Swizzle::new(parts.iter().map(|part| part.swizzle.get(0))),
                ..parts[0]
            }
        } else {
            self.shared(Inst::new(Op::Compose, ty), &parts)
        }
    }

    fn add_mip_level(&mut self, operands: &mut [Operand]) {
        let Some(handle) = self.function.definition(operands[0]).filter(|handle| handle.op == Op::Resource)
        else {
            return;
        };
        let dimension = self.interface.resources[handle.target as usize].dimension;
        if matches!(dimension, Dimension::None | Dimension::Buffer) || dimension.is_multisampled() {
            return;
        }
        let level = operands[3]
            .present()
            .unwrap_or_else(|| self.function.intern(Constant { ty: Type::INT, bits: [0; 4] }));
        let coordinates = operands[1];
        let lanes = [0, 1, 2, 3]
            .map(|lane| if lane < coordinates.width() { self.lane(coordinates, lane) } else { level });
        (operands[1], operands[3]) = (self.compose(&lanes), Operand::NONE);
    }

    /// Leaves room for a second result of the last instruction.
    fn leave_slot(&mut self) {
        self.function.push(Inst::new(Op::Nop, Type::VOID), &[]);
    }

    fn fill_slot(&mut self, after: usize, inst: Inst, operands: &[Operand]) -> Operand {
        self.function.overwrite(after + 1, inst, operands)
    }

    fn status(&mut self, inst: Inst, load: Operand) -> Operand {
        let slot = |position: usize| self.function.insts().get(position + 1).map(|slot| slot.op);
        match load.value.inst().filter(|&position| matches!(slot(position), Some(Op::Nop | Op::Status))) {
            Some(position) => self.fill_slot(position, inst, &[load]),
            None => self.function.push(Inst::new(Op::Undefined, inst.ty), &[]),
        }
    }

    fn paired(&mut self, inst: Inst, operands: &[Operand]) -> Operand {
        let first = partner(inst.op).and_then(|partner| self.find_recent(partner, operands));
        if let Some(first) = first.filter(|first| self.function.insts()[first + 1].op == Op::Nop) {
            return self.fill_slot(first, inst, operands);
        }
        self.recent.push(self.function.insts().len());
        let value = self.function.push(inst, operands);
        self.leave_slot();
        value
    }
}
