//! Takes derivatives before the pixels of a quad part ways. Direct3D defines the derivative of an input in any branch,
//! and Vulkan only where the whole quad runs.

use umbrage_interface::Interface;

use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Function, Inst, Op, Operand, Traits};

/// A loop that turns out to be divergent only after this many walks is not found.
const WALKS: usize = 4;

/// In divergent control flow, a sample gets explicit gradients, and any other reader of its quad moves out. The
/// derivatives are taken before the outermost construct, so what depends on a value made inside that stays as it is.
pub fn hoist_derivatives(function: &mut Function, interface: &Interface) {
    if !function.may_have(crate::ops![End]) || !function.may_have(crate::ops![; READS_QUAD]) {
        return;
    }
    let mut walk = Divergence::new(function);
    (0..WALKS).find(|_| !walk.run(function));
    if walk.readers.is_empty() {
        return;
    }
    let (mut is_early, mut samples) = (vec![false; function.insts.len()], Vec::new());
    for &position in &walk.readers {
        let (inst, operands) = (&function.insts[position], function.operands(&function.insts[position]));
        if matches!(inst.op, Op::Sample | Op::SampleBias) {
            operands[2].value.inst().into_iter().for_each(|coordinates| is_early[coordinates] = true);
            let texture =
                function.definition(operands[0]).and_then(|it| interface.resources.get(it.target as usize));
            samples.extend(texture.map(|texture| (position, texture.dimension.axes())));
        } else {
            is_early[position] = true;
        }
    }
    for position in (0..function.insts.len()).rev() {
        is_early[position] &= walk.anchors[position].is_some();
        if is_early[position] {
            let reads = function.operands(&function.insts[position]).iter().filter_map(|it| it.value.inst());
            reads.for_each(|read| is_early[read] = true);
        }
    }
    let (rewriter, anchors) = (Rewriter::new(function), walk.anchors);
    *function =
        rewrite::run(&mut HoistDerivatives { rewriter, anchors, is_early, samples, gradients: Vec::new() });
}

/// Finds the readers of a quad that only part of the quad may reach.
struct Divergence {
    /// For a value, whether it may differ within a quad. For a loop, whether its pixels may leave it apart.
    varies: Vec<bool>,
    /// For each instruction, the outermost construct around it, or the one that some pixels have returned from.
    anchors: Vec<Option<u32>>,
    /// Those whose operands can be computed at their anchor.
    readers: Vec<usize>,
}

impl Divergence {
    fn new(function: &Function) -> Self {
        let count = function.insts.len();
        Self { varies: vec![false; count], anchors: vec![None; count], readers: Vec::new() }
    }

    /// Gives whether it has learnt something about a loop that it had already entered.
    fn run(&mut self, function: &Function) -> bool {
        // Each open construct, and whether its pixels have parted.
        let (mut open, mut anchor, mut has_returned) = (Vec::<(usize, bool)>::new(), None, false);
        let (mut is_movable, mut has_changed) = (vec![true; function.insts.len()], false);
        self.readers.clear();
        for (position, inst) in function.insts.iter().enumerate() {
            let operands = function.operands(inst);
            let reads_varying =
                operands.iter().filter_map(|it| it.value.inst()).any(|read| self.varies[read]);
            let is_divergent = has_returned || open.last().is_some_and(|&(_, has_parted)| has_parted);
            self.anchors[position] = anchor;
            match inst.op {
                op if op.is(Traits::OPENS) => {
                    anchor = anchor.or(Some(position as u32));
                    let parts = if op == Op::Loop { self.varies[position] } else { reads_varying };
                    open.push((position, is_divergent || parts));
                    if op == Op::Loop {
                        self.pass_on(function, position, operands, false);
                    }
                }
                Op::End => {
                    open.pop();
                    anchor = anchor.filter(|_| has_returned || !open.is_empty());
                }
                Op::Break | Op::Continue | Op::Return => {
                    let left = if inst.op == Op::Return { 0 } else { inst.target as usize };
                    if inst.op != Op::Return {
                        has_changed |=
                            self.pass_on(function, function.destination(inst), operands, is_divergent)
                                && inst.op == Op::Continue;
                    }
                    has_returned |= is_divergent && inst.op == Op::Return;
                    for (opener, has_parted) in
                        open.iter_mut().rev().take_while(|it| is_divergent && it.0 >= left)
                    {
                        let is_loop = function.insts[*opener].op == Op::Loop;
                        has_changed |= is_loop && !std::mem::replace(&mut self.varies[*opener], true);
                        *has_parted = true;
                    }
                }
                op => {
                    self.varies[position] |= reads_varying || is_varying_source(op);
                    let can_move =
                        |operand: &Operand| operand.value.inst().is_none_or(|read| is_movable[read]);
                    let needed =
                        if matches!(op, Op::Sample | Op::SampleBias) { &operands[2..3] } else { operands };
                    let has_operands = needed.iter().all(can_move);
                    if is_divergent && op.is(Traits::READS_QUAD) && has_operands {
                        self.readers.push(position);
                    }
                    is_movable[position] =
                        anchor.is_none() || has_operands && is_safe_anywhere(inst, operands);
                }
            }
        }
        has_changed
    }

    /// Marks the `param`s at `marker` that a jump makes vary, and gives whether any is new.
    fn pass_on(
        &mut self,
        function: &Function,
        marker: usize,
        arguments: &[Operand],
        is_divergent: bool,
    ) -> bool {
        function.params(marker).zip(arguments).fold(false, |has_changed, (param, argument)| {
            let varies = is_divergent || argument.value.inst().is_some_and(|read| self.varies[read]);
            has_changed | (varies && !std::mem::replace(&mut self.varies[param], true))
        })
    }
}

fn is_varying_source(op: Op) -> bool {
    crate::ops![LoadInput, LoadVertexInput, LoadVariable, Builtin, EvalCentroid, EvalSample, EvalSnapped, LaneIndex; EFFECT].has(op)
}

/// An index that is not used may name a descriptor that is not there.
fn is_safe_anywhere(inst: &Inst, operands: &[Operand]) -> bool {
    crate::ops![LoadInput, LoadUniform, HostConstant, Compose, Dot; LANEWISE].has(inst.op)
        || inst.op == Op::Resource && operands[0].value.inst().is_none()
}

struct HoistDerivatives {
    rewriter: Rewriter,
    anchors: Vec<Option<u32>>,
    /// Whether each instruction moves to its anchor.
    is_early: Vec<bool>,
    /// In order, each sample that gets gradients, and the axes of its texture.
    samples: Vec<(usize, usize)>,
    /// Those of the samples whose anchor has been reached.
    gradients: Vec<[Operand; 2]>,
}

impl Rewrite for HoistDerivatives {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn before_control(&mut self, anchor: usize) {
        let is_inside = |&position: &usize| self.anchors.get(position) == Some(&Some(anchor as u32));
        for position in (anchor + 1..).take_while(is_inside) {
            if self.is_early[position] {
                self.rewriter.copy(position);
            }
            if let Some(&(_, axes)) = self.samples.get(self.gradients.len()).filter(|it| it.0 == position) {
                let old = &self.rewriter.old;
                let coordinates = self.rewriter.lanes(old.operands(&old.insts[position])[2], 0..axes);
                self.gradients
                    .push([Op::DerivX, Op::DerivY].map(|op| self.rewriter.builder.op(op, &[coordinates])));
            }
        }
    }

    fn inst(&mut self, position: usize) {
        let sample = self.samples.binary_search_by_key(&position, |sample| sample.0);
        let Some(&(mut gradients)) = sample.ok().and_then(|at| self.gradients.get(at)) else {
            return if !self.is_early[position] {
                self.rewriter.copy(position)
            };
        };
        let (inst, old) = (self.rewriter.old.insts[position], self.rewriter.operands(position));
        let builder = &mut self.rewriter.builder;
        if inst.op == Op::SampleBias {
            let scale = builder.op(Op::Exp2, &[old[4]]);
            let scale = builder.spread(scale, gradients[0].width());
            gradients = gradients.map(|gradient| builder.op(Op::FMul, &[gradient, scale]));
        }
        let operands = [old[0], old[1], old[2], old[3], gradients[0], gradients[1], old[old.len() - 1]];
        let sample = builder.emit(Inst { op: Op::SampleGrad, ..inst }, &operands);
        self.rewriter.replace_with_other(position, sample);
    }
}
