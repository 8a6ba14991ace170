//! Which outputs each input and the view id can affect. Direct3D needs that to share work between views.
//!
//! Each value gets the set of output components that it reaches, through data or by steering a branch.

use umbrage_base::Stage;
use umbrage_interface::{Interface, WhichSignature};
use umbrage_vsir::{Inst, Op, Operand, Traits, lanes_of};

use super::code::{LiveFunction, stored_to};

/// A bit for each component of a signature, at four to a register.
pub(super) type Components = u128;

/// What affects one signature, or one stream of it.
#[derive(Clone)]
pub(super) struct Dependencies {
    pub on_view: Components,
    /// For each component of the inputs, of the outputs and of the patch constants.
    pub on: [[Components; 128]; 3],
}

impl Dependencies {
    /// For each stream of the outputs, and then for a hull shader's patch constants or a mesh's primitives.
    pub(super) fn of(interface: &Interface, main: LiveFunction, patch: &[LiveFunction]) -> Vec<Self> {
        let none = Self { on_view: 0, on: [[0; 128]; 3] };
        let streams = interface.outputs.iter().map(|output| output.stream + 1).max().unwrap_or(1);
        let mut all = vec![none; usize::from(streams)];
        for (stream, found) in (0..).zip(&mut all) {
            found.trace(interface, main, |which, component, own| {
                u128::from(which == WhichSignature::Output && own == stream) << component
            });
        }
        if matches!(interface.profile.stage, Stage::Hull | Stage::Mesh) {
            let found = all.push_mut(Self { on_view: 0, on: [[0; 128]; 3] });
            for &phase in patch.iter().rev().chain([&main]) {
                // What a later phase reads passes its own effects on.
                let later = found.on;
                found.trace(interface, phase, |which, component, _| {
                    u128::from(which == WhichSignature::PatchConstant) << component
                        | later[which as usize][component]
                });
            }
        }
        all
    }

    /// `seed` gives what a store to a component of a stream affects.
    fn trace(
        &mut self,
        interface: &Interface,
        code: LiveFunction,
        seed: impl Fn(WhichSignature, usize, u8) -> Components,
    ) {
        let insts = code.function.insts();
        let component = |which, inst: &Inst, lane: usize| {
            let element = &interface.signature(which)[inst.target as usize];
            Some((
                4 * element.register.filter(|&it| it < 32)? as usize + element.first_component() + lane,
                element.stream,
            ))
        };
        let mut flow = Flow::new(code);
        for (position, inst) in insts.iter().enumerate() {
            let Some(which) = stored_to(inst) else { continue };
            let operands = code.function.operands(inst);
            for (lane, column) in lanes_of(inst.mask).enumerate() {
                let reached =
                    component(which, inst, column).map_or(0, |(at, stream)| seed(which, at, stream));
                flow.reach_operand(operands[operands.len() - 1], 1 << lane, reached);
                flow.reach(flow.parents[position], 0, reached);
            }
        }
        flow.spread();
        for (inst, reached) in insts.iter().zip(&flow.reached) {
            let which = match inst.op {
                Op::LoadInput | Op::LoadVertexInput | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                    WhichSignature::Input
                }
                Op::LoadOutput => WhichSignature::Output,
                Op::LoadPatchConstant => WhichSignature::PatchConstant,
                Op::ViewId => {
                    self.on_view |= reached[0];
                    continue;
                }
                _ => continue,
            };
            for lane in lanes_of(inst.ty.mask()) {
                component(which, inst, lane).inspect(|&(at, _)| self.on[which as usize][at] |= reached[lane]);
            }
        }
    }
}

/// The nodes are the instructions, then the function as a whole, then the variables. A construct's node is its opener.
struct Flow<'a> {
    code: LiveFunction<'a>,
    reached: Vec<[Components; 4]>,
    /// For each instruction, the construct that it is in.
    parents: Vec<usize>,
    /// Sorted pairs of a construct and a jump to it, or of a variable and a store to it.
    sources: Vec<(usize, usize)>,
    /// The latest first, since operands come before their users.
    work: std::collections::BinaryHeap<(usize, usize)>,
}

impl<'a> Flow<'a> {
    fn new(code: LiveFunction<'a>) -> Self {
        let (insts, whole) = (code.function.insts(), code.live.len());
        let (mut parents, mut sources, mut parent) = (Vec::with_capacity(whole), Vec::new(), whole);
        for (position, inst) in insts.iter().enumerate() {
            parents.push(parent);
            match inst.op {
                op if op.is(Traits::OPENS) => parent = position,
                Op::End => parent = parents[inst.target as usize],
                Op::Break | Op::Continue => sources.push((inst.target as usize, position)),
                Op::Return => sources.push((whole, position)),
                Op::StoreVariable => sources.push((whole + 1 + inst.target as usize, position)),
                _ => {}
            }
        }
        sources.sort_unstable();
        let reached = vec![[0; 4]; whole + 1 + code.function.variables.len()];
        Self { code, reached, parents, sources, work: Default::default() }
    }

    fn reach(&mut self, node: usize, lane: usize, components: Components) {
        if components & !self.reached[node][lane] != 0 {
            self.reached[node][lane] |= components;
            self.work.push((node, lane));
        }
    }

    fn reach_operand(&mut self, operand: Operand, lanes: u8, components: Components) {
        if let Some(position) = operand.value.inst() {
            lanes_of(operand.reads(lanes)).for_each(|lane| self.reach(position, lane, components));
        }
    }

    fn sources_of(&self, node: usize) -> std::ops::Range<usize> {
        self.sources.partition_point(|it| it.0 < node)..self.sources.partition_point(|it| it.0 <= node)
    }

    fn spread(&mut self) {
        let (function, whole) = (self.code.function, self.code.live.len());
        while let Some((node, lane)) = self.work.pop() {
            if self.work.peek() == Some(&(node, lane)) {
                continue;
            }
            let (components, inst) = (self.reached[node][lane], function.insts().get(node));
            match inst {
                Some(inst) if inst.op == Op::Param => self.through_param(node, lane, components),
                Some(inst) if !inst.op.is(Traits::OPENS) => {
                    if inst.op == Op::LoadVariable {
                        self.reach(whole + 1 + inst.target as usize, 0, components);
                    }
                    function.for_reads(inst, 1 << lane, |operand, lanes| {
                        operand
                            .value
                            .inst()
                            .inspect(|&at| lanes_of(lanes).for_each(|lane| self.reach(at, lane, components)));
                    });
                }
                _ => {
                    if let Some(opener) = inst {
                        self.reach(self.parents[node], 0, components);
                        if opener.op != Op::Loop {
                            self.reach_operand(function.operand(opener, 0), 1, components);
                        }
                    }
                    for at in self.sources_of(node) {
                        let source = self.sources[at].1;
                        self.reach(self.parents[source], 0, components);
                        let stored =
                            function.operands(&function.insts()[source]).iter().filter(|_| node > whole);
                        stored.for_each(|&operand| self.reach_operand(operand, 0xf, components));
                    }
                }
            }
        }
    }

    fn through_param(&mut self, param: usize, lane: usize, components: Components) {
        let (function, insts) = (self.code.function, self.code.function.insts());
        let marker = (0..param).rfind(|&at| insts[at].op != Op::Param).unwrap_or(0);
        let (index, is_header) = (param - marker - 1, insts[marker].op == Op::Loop);
        let opener = if is_header { marker } else { insts[marker].target as usize };
        self.reach(opener, 0, components);
        if is_header {
            self.reach_operand(function.operand(&insts[marker], index), 1 << lane, components);
        }
        for at in self.sources_of(opener) {
            let jump = &insts[self.sources[at].1];
            if function.destination(jump) == marker {
                self.reach_operand(function.operand(jump, index), 1 << lane, components);
            }
        }
    }
}
