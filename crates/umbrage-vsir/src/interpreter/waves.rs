//! The operations that look at other lanes of a wave.

use umbrage_interface::ShaderFlags;

use super::Machine;
use super::thread::{LaneValues, Thread};
use crate::{Op, eval};

impl Machine<'_> {
    pub(super) fn wave_size(&self) -> usize {
        self.program.interface.state.wave_size.unwrap_or(32).clamp(4, 128) as usize
    }
}

fn ballot(lanes: impl Iterator<Item = usize>) -> LaneValues {
    let bits = lanes.fold(0u128, |bits, lane| bits | 1 << lane);
    [0, 1, 2, 3].map(|word| u64::from((bits >> (32 * word)) as u32))
}

/// Executes the instruction at `position` for the threads of a wave that are there.
pub(super) fn meet(machine: &mut Machine, wave: &mut [Thread], position: usize) {
    let function = wave[0].function;
    let (inst, operands) = (&function.insts[position], function.operands(&function.insts[position]));
    let read =
        |thread: &Thread| [0, 1].map(|at| operands.get(at).map_or([0; 4], |&operand| thread.read(operand)));
    let given = Vec::from_iter(wave.iter().map(|thread| (thread.position == position).then(|| read(thread))));
    let has_helpers = machine.program.interface.flags.contains(ShaderFlags::WAVES_INCLUDE_HELPERS);
    let members =
        wave.iter().zip(&given).enumerate().filter(|(_, (thread, _))| has_helpers || !thread.is_helper);
    let members = Vec::from_iter(members.filter_map(|(lane, (_, given))| Some((lane, (*given)?))));
    let keeps_denormals = machine.keeps_denormals();
    let combine = |counts: &dyn Fn(usize, LaneValues) -> bool| {
        let (op, scalar) = (inst.wave_op().unwrap_or(Op::Nop), inst.ty.scalar);
        let values =
            members.iter().filter(|(lane, [_, key])| counts(*lane, *key)).map(|(_, [value, _])| value[0]);
        let (identity, evaluate) = eval::identity(op, scalar).zip(op.evaluator(keeps_denormals))?;
        Some([values.fold(identity, |total, value| evaluate(scalar, [total, value, 0, 0])); 4])
    };
    let voting =
        |holds: &dyn Fn(u64) -> bool| ballot(members.iter().filter(|it| holds(it.1[0][0])).map(|it| it.0));
    for (lane, [value, second]) in
        given.iter().enumerate().filter_map(|(lane, given)| Some((lane, (*given)?)))
    {
        let from = |lane: usize| Some((*given.get(lane)?)?[0]);
        let result = match inst.op {
            Op::WaveBallot => Some(voting(&|other| other != 0)),
            Op::WaveMatch => Some(voting(&|other| other == value[0])),
            Op::WaveIsFirst => Some([members.first().is_some_and(|first| first.0 == lane).into(); 4]),
            Op::WaveFirst => Some(members.first().map_or(value, |first| first.1[0])),
            Op::WaveRead => from(second[0] as usize),
            Op::WaveReduce => combine(&|_, _| true),
            Op::WavePrefix => combine(&|other, key| other < lane && key == second),
            Op::QuadRead => from(lane & !3 | second[0] as usize & 3),
            _ => from(lane ^ inst.target as usize),
        };
        if result.is_none() {
            machine.note_undefined("a read from a lane that is not active");
        }
        wave[lane].values[position] = result.unwrap_or_default();
    }
}
