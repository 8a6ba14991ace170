//! Instructions that work lane by lane, and dot products.

use umbrage_vsir::{self as ir, Flags, Inst, Op, Scalar};

use super::emitter::DxbcEmitter;
use super::places::{PickedWords, ReadFrom};
use super::prepare::partner;
use crate::mapping::opcode;
use crate::token::{Extensions, File, Opcode, Operand};

/// The words of an operand that go with the words of a result. Between a double and a 32-bit value, the nth
/// result that is written comes from the nth place of the source.
fn align(words: PickedWords, inst: &Inst, operand: Scalar) -> PickedWords {
    let is_wide = inst.ty.scalar == Scalar::Double;
    if is_wide == (operand == Scalar::Double) {
        return words;
    }
    let mut lanes = words.iter().step_by(1 + usize::from(is_wide)).map(|(_, word)| word >> u8::from(is_wide));
    let first = lanes.next().unwrap_or(0);
    let second = lanes.next();
    // As in FXC, a value that becomes one double is selected, and the condition of a `dmovc` is swizzled.
    let mask = if is_wide && second.is_none() && inst.op != Op::Select { 1 } else { 0xf };
    let second = second.unwrap_or(first);
    let lanes = if is_wide {
        [first, second, first, first]
    } else {
        [2 * first, 2 * first + 1, 2 * second, 2 * second + 1]
    };
    PickedWords { mask, lanes: ir::Swizzle::new(lanes) }
}

impl DxbcEmitter<'_> {
    pub(super) fn lanewise(&mut self, position: usize, inst: &Inst, operands: &[ir::Operand]) {
        let (ref destination, words) = self.destination(position);
        let is_wide = operands[operands.len() - 1].scalar == Scalar::Double;
        let mut inst = *inst;
        let ones = Operand::vector([1f32.to_bits(); 4]);
        // The opcode, and what comes before the sources.
        let (opcode, first, second) = match inst.op {
            Op::IMul => (Opcode::Imul, &Operand::NULL, Some(destination)),
            Op::IMulHigh => (Opcode::Imul, destination, Some(&Operand::NULL)),
            Op::UMulHigh => (Opcode::Umul, destination, Some(&Operand::NULL)),
            Op::Rcp if !self.is_model_5() && !is_wide => (Opcode::Div, destination, Some(&ones)),
            op => {
                inst.flags.set(Flags::SATURATE, inst.flags.contains(Flags::SATURATE) | (op == Op::Saturate));
                let op = if ir::ops![Saturate, Bitcast, Mask].has(op) { Op::Copy } else { op };
                let Some(opcode) = opcode(op, is_wide) else { return self.refuse(format_args!("`{op}`")) };
                (opcode, destination, None)
            }
        };
        self.begin(opcode, self.controls(&inst, destination), Extensions::default());
        self.add(first);
        second.inspect(|second| self.add(second));
        for &operand in operands {
            self.add_source(operand, align(words, &inst, operand.scalar));
        }
        self.finish();
    }

    fn add_source(&mut self, operand: ir::Operand, words: PickedWords) {
        let mut source = Operand::NULL;
        self.read(&mut source, operand, words, ReadFrom::Register);
        if operand.scalar == Scalar::Double && source.file == File::Immediate {
            source.file = File::Immediate64;
        }
        self.add(&source);
    }

    pub(super) fn dot(&mut self, position: usize, inst: &Inst, operands: &[ir::Operand]) {
        let ((ref destination, _), width) = (self.destination(position), operands[0].width());

        let opcode = [Opcode::Dp2, Opcode::Dp3, Opcode::Dp4][width.clamp(2, 4) - 2];
        self.begin(opcode, self.controls(inst, destination), Extensions::default());
        self.add(destination);
        self.add_source(operands[0], PickedWords::leading(width));
        self.add_source(operands[1], PickedWords::leading(width));
        self.finish();
    }

    /// Emits `sincos` or `udiv`, for the next instruction too if that is its other half. Says for how many.
    pub(super) fn paired(&mut self, position: usize, inst: &Inst) -> usize {
        let (operands, next) = (self.function.operands(inst), &self.function.insts()[position + 1]);
        let (first, words) = self.destination(position);
        let (mut second, mut count) = (Operand::NULL, 1);
        if partner(inst.op) == Some(next.op)
            && next.flags == inst.flags
            && self.function.operands(next) == operands
        {
            let (other, other_words) = self.destination(position + 1);
            // FXC gives both results one mask, and DXVK drops a `udiv` that has two.
            if words.iter().eq(other_words.iter()) {
                (second, count) = (other, 2);
            }
        }
        let controls = self.controls(inst, &first) | self.controls(inst, &second);
        let mut all = if matches!(inst.op, Op::Sin | Op::UDiv) {
            [first, second, first, first]
        } else {
            [second, first, first, first]
        };
        for (source, &operand) in all[2..].iter_mut().zip(operands) {
            *source = self.source(operand, words);
        }
        self.put(
            if operands.len() == 1 { Opcode::Sincos } else { Opcode::Udiv },
            controls,
            &all[..2 + operands.len()],
        );
        count
    }
}
