//! The constants that code compares its inputs with, which random inputs would seldom meet.

use umbrage_vsir::{Function, Modifier, Op, Operand, Program, Scalar};

/// How many instructions a constant is followed back through, towards an input.
const MOST_DEPTH: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Compared {
    pub value: f64,
    /// The test is for order, not for equality, so the values on each side matter too.
    pub is_threshold: bool,
}

/// In the order of the code, and each once.
pub(crate) fn compared_constants(programs: &[&Program]) -> Vec<Compared> {
    let mut found = Vec::new();
    for function in programs.iter().flat_map(|program| &program.functions) {
        ComparisonSearch { function, found: &mut found }.comparisons();
    }
    // Ordinary inputs are dense around these.
    found.retain(|it| it.value.abs() <= f32::MAX.into() && it.value != 0.0 && it.value != 1.0);
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|it| seen.insert((it.value.to_bits(), it.is_threshold)));
    found
}

struct ComparisonSearch<'a> {
    function: &'a Function,
    found: &'a mut Vec<Compared>,
}

impl ComparisonSearch<'_> {
    fn comparisons(&mut self) {
        use Op::*;
        let function = self.function;
        for inst in function.insts() {
            match (inst.op, function.operands(inst)) {
                (Switch, &[selector]) => {
                    let is_threshold = false;
                    let next = |marker: &umbrage_vsir::Inst| &function.insts()[marker.offset as usize];
                    let cases = std::iter::successors(Some(next(inst)), |case| Some(next(case)));
                    for &label in cases.take_while(|it| it.op == Case).flat_map(|it| function.operands(it)) {
                        self.compare(selector, label, 0, is_threshold);
                    }
                }
                (IEq | INe | FEq | FNe | ILt | IGe | ULt | UGe | FLt | FGe, &[a, b]) => {
                    // Direct3D 9 tests for equality as `-|x| >= 0`, `-x * x >= 0` or `x >= c && c >= x`.
                    let is_threshold = !matches!(inst.op, IEq | INe | FEq | FNe);
                    for lane in 0..a.width() {
                        self.compare(a, b, lane, is_threshold);
                        self.compare(b, a, lane, is_threshold);
                    }
                }
                _ => {}
            }
        }
    }

    /// Two values that differ only in sign are equal at zero.
    fn compare(&mut self, varying: Operand, other: Operand, lane: usize, is_threshold: bool) {
        let mirrors = varying.value == other.value && varying.modifier != other.modifier;
        if let Some(value) = self.constant(other, lane).or(mirrors.then_some(0.0)) {
            self.follow(varying, lane, Compared { value, is_threshold }, MOST_DEPTH);
        }
    }

    fn constant(&self, operand: Operand, lane: usize) -> Option<f64> {
        let bits = self.function.constant(operand)?.bits[lane];
        match operand.scalar {
            Scalar::Int => Some((bits as i32).into()),
            Scalar::Long => Some(bits as i64 as f64),
            Scalar::Float => Some(f32::from_bits(bits as u32).into()),
            Scalar::Double => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Notes what the start of a chain of simple arithmetic must be, for one lane of its end to be `wanted`.
    fn follow(&mut self, operand: Operand, lane: usize, wanted: Compared, depth: u32) {
        use Op::*;
        let Some(inst) = self.function.definition(operand) else { return };
        let (lane, operands) = (operand.swizzle.get(lane), self.function.operands(inst));
        let value = match operand.modifier {
            Modifier::Negate | Modifier::NegateAbsolute => -wanted.value,
            _ => wanted.value,
        };
        let constant = |at: usize| self.constant(operands[at], lane);
        let before = match inst.op {
            _ if depth == 0 => None,
            Compose => return self.follow(operands[lane], 0, Compared { value, ..wanted }, depth - 1),
            Copy | FToI | FToU | IToF | UToF | FToD | DToF | Floor | Ceil | Trunc | RoundEven => Some(value),
            INeg => Some(-value),
            Sqrt => Some(value * value),
            And | Or | IMin | IMax | UMin | UMax | FMin | FMax | URem => Some(value),
            FMul if operands[0] == operands[1] => Some(value.abs().sqrt()),
            FAdd | IAdd => constant(1).map(|addend| value - addend),
            ISub => constant(1).map(|subtrahend| value + subtrahend),
            FMul | IMul => constant(1).map(|factor| value / factor),
            FMad | IMad => constant(1).zip(constant(2)).map(|(factor, addend)| (value - addend) / factor),
            FDiv | UDiv => constant(1).map(|divisor| value * divisor),
            Shl => constant(1).map(|count| value / count.exp2()),
            IShr | UShr => constant(1).map(|count| value * count.exp2()),
            UBitExtract | IBitExtract if let Some(offset) = constant(1) => {
                let wanted = Compared { value: value * offset.exp2(), ..wanted };
                return self.follow(operands[2], lane, wanted, depth - 1);
            }
            _ => None,
        };
        match before {
            Some(value) => self.follow(operands[0], lane, Compared { value, ..wanted }, depth - 1),
            None => self.found.push(Compared { value, ..wanted }),
        }
    }
}
