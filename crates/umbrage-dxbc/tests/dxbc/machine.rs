//! Runs VSIR for one thread, to compare two shaders. Whatever comes from outside is a hash of what was asked
//! for, and whatever goes outside is logged.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use umbrage_vsir::{Function, Inst, Op, Operand, Program, Scalar, Traits, eval, lanes_of};

type Lanes = [u64; 4];

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Trace {
    /// The last value of each lane of each output.
    pub(crate) outputs: BTreeMap<(Op, u32, usize), u64>,
    pub(crate) effects: Vec<(Op, u64)>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// `None` if it does not end soon.
pub(crate) fn run(program: &Program, seed: u64) -> Option<Trace> {
    let mut trace = Trace::default();
    for function in &program.functions {
        let values = vec![[0; 4]; function.insts().len()];
        Machine { program, function, seed, values, rows: BTreeMap::new(), trace: &mut trace }.run()?;
    }
    Some(trace)
}

struct Machine<'a> {
    program: &'a Program,
    function: &'a Function,
    seed: u64,
    values: Vec<Lanes>,
    rows: BTreeMap<(u32, u32), Lanes>,
    trace: &'a mut Trace,
}

impl Machine<'_> {
    fn get(&self, operand: Operand) -> Lanes {
        let Some(value) = operand.value.inst() else {
            return self.function.constant(operand).map_or([0; 4], |one| one.bits);
        };
        let lane =
            |lane| operand.modifier.apply(operand.scalar, self.values[value][operand.swizzle.get(lane)]);
        std::array::from_fn(|at| if at < operand.width() { lane(at) } else { 0 })
    }

    fn run(&mut self) -> Option<()> {
        let (function, mut position) = (self.function, 0);
        for _ in 0..200_000 {
            let Some(inst) = function.insts().get(position).filter(|inst| inst.op != Op::Return) else {
                return Some(());
            };
            let inputs: Vec<Lanes> =
                function.operands(inst).iter().map(|&operand| self.get(operand)).collect();
            match inst.op {
                Op::If if inputs[0][0] == 0 => position = inst.offset as usize,
                Op::Switch => position = self.case(inst, inputs[0]),
                Op::Loop | Op::Break | Op::Continue => {
                    position = if inst.op == Op::Loop { position } else { function.destination(inst) };
                    self.values[position + 1..][..inputs.len()].copy_from_slice(&inputs);
                }
                op if op.is(Traits::CONTROL) || op == Op::Param => {}
                _ => self.values[position] = self.compute(inst, &inputs),
            }
            position += 1;
        }
        None
    }

    fn case(&self, switch: &Inst, selector: Lanes) -> usize {
        let insts = self.function.insts();
        let cases =
            std::iter::successors(Some(switch.offset as usize), |&at| Some(insts[at].offset as usize));
        let mut cases = cases.take_while(|&at| insts[at].op == Op::Case);
        let labels = |at: usize| self.function.operands(&insts[at]);
        let found = cases.clone().find(|&at| labels(at).iter().any(|&label| self.get(label) == selector));
        found.or_else(|| cases.find(|&at| labels(at).is_empty())).unwrap()
    }

    fn compute(&mut self, inst: &Inst, inputs: &[Lanes]) -> Lanes {
        let (operands, input) =
            (self.function.operands(inst), |index: usize| inputs.get(index).copied().unwrap_or_default());
        let row = |index: usize| inst.offset.wrapping_add(input(index)[0] as u32);
        if let Some(evaluate) = inst.op.signature().evaluator {
            let is_nan = |bits: u64| {
                inst.ty.scalar == Scalar::Float
                    && inst.op < Op::IAdd
                    && inst.op > Op::Select
                    && f32::from_bits(bits as u32).is_nan()
            };
            let lanes = [0, 1, 2, 3]
                .map(|lane| evaluate(operands[0].scalar, [0, 1, 2, 3].map(|index| input(index)[lane])));
            return lanes.map(|bits| if is_nan(bits) { f32::NAN.to_bits().into() } else { bits });
        }
        match inst.op {
            Op::Compose => return [0, 1, 2, 3].map(|lane| input(lane)[0]),
            Op::Dot => {
                return [eval::dot(&inputs[0][..operands[0].width()], &inputs[1], false); 4]
                    .map(|bits| if f32::from_bits(bits as u32).is_nan() { 0 } else { bits });
            }
            Op::Undefined => {}
            Op::LoadVariable => return self.load(inst.target, row(0)),
            Op::StoreVariable => {
                let stored = self.rows.entry((inst.target, row(0))).or_default();
                lanes_of(inst.mask).zip(inputs[1]).for_each(|(lane, bits)| stored[lane] = bits);
            }
            Op::StoreOutput | Op::StorePatchConstant => {
                self.trace
                    .outputs
                    .extend(lanes_of(inst.mask).map(|lane| (inst.op, inst.target, lane)).zip(inputs[0]));
            }
            Op::Discard if inputs[0][0] == 0 => {}
            op if op.is(Traits::EFFECT) => {
                self.trace
                    .effects
                    .push((op, hash((inst.target, inputs, (op == Op::Emit).then_some(&self.trace.outputs)))));
                return [hash(self.trace.effects.len()) % 8; 4];
            }
            Op::Resource | Op::View => {
                let resource = &self.program.interface.resources[inst.target as usize];
                return [
                    hash((resource.kind.class(), resource.space, resource.register.wrapping_add(row(0)))),
                    0,
                    0,
                    0,
                ];
            }
            Op::Shared => return [inst.target.into(), 0, 0, 0],
            Op::LoadUniform => return [0, 1, 2, 3].map(|lane| self.outside(None, (inputs[0], row(1), lane))),
            Op::LoadBuffer => {
                return [0, 4, 8, 12].map(|bytes| self.outside(None, (&inputs[..2], inputs[2][0] + bytes)));
            }
            op if op.is(Traits::LANEWISE) => {
                return inputs[0].map(|bits| self.outside(Some(Scalar::Float), (op, bits)));
            }
            Op::Status => return [self.outside(Some(Scalar::Int), ()); 4],
            op => {
                return [0, 1, 2, 3]
                    .map(|lane| self.outside(Some(inst.ty.scalar), (op, inst.target, inputs, lane)));
            }
        }
        [0; 4]
    }

    fn load(&self, variable: u32, row: u32) -> Lanes {
        let declared = &self.function.variables[variable as usize];
        let Some(table) = &declared.table else {
            return self.rows.get(&(variable, row)).copied().unwrap_or_default();
        };
        let lanes = table.chunks(declared.row.lanes.into()).nth(row as usize).unwrap_or_default();
        std::array::from_fn(|lane| lanes.get(lane).copied().unwrap_or(0))
    }

    /// A tame value. Memory with no type holds floats for even seeds, and small integers for odd ones.
    fn outside(&self, scalar: Option<Scalar>, key: impl Hash) -> u64 {
        let bits = hash((self.seed, key));
        match scalar.unwrap_or([Scalar::Float, Scalar::Int][self.seed as usize % 2]) {
            Scalar::Float => ((bits % 1024) as f32 / 400.0 - 0.6).to_bits().into(),
            Scalar::Bool => bits % 2,
            _ => bits % 4,
        }
    }
}
