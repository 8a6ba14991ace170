//! Runs an expression as a runtime does.

use std::collections::BTreeMap;

use super::{Expression, Input, Instruction, Literals, Operand, Operation, Table};

type TableContents = BTreeMap<(Table, u32), u32>;

impl Expression {
    /// The bits of each number that it outputs, by its table and offset. `parameter` gives the words of an input's registers, which
    /// in `fx_2_0` are all floats. The result is `None` if it has `noise`, or an operation that is unknown here.
    pub fn evaluate(&self, parameter: impl FnMut(&Input) -> Vec<u32>) -> Option<BTreeMap<(Table, u32), u32>> {
        self.run(Vec::new(), parameter)
    }

    pub(super) fn run(
        &self,
        texel: Vec<u32>,
        mut parameter: impl FnMut(&Input) -> Vec<u32>,
    ) -> Option<TableContents> {
        let mut numbers = TableContents::default();
        let mut fill = |table: Table, first: u32, words: Vec<u32>| {
            numbers.extend((first..).map(|offset| (table, offset)).zip(words))
        };
        fill(Table::Texel, 0, texel);
        match &self.literals {
            Literals::Doubles(all) => {
                fill(Table::Literal, 0, all.iter().map(|&it| (it as f32).to_bits()).collect())
            }
            Literals::Words(all) => fill(Table::Literal, 0, all.clone()),
        }
        for input in &self.inputs {
            let mut words = parameter(input);
            words.truncate(4 * usize::from(input.count));
            fill(Table::Input, 4 * u32::from(input.register), words);
        }
        for instruction in &self.instructions {
            let Operand { table, offset, .. } = instruction.target;
            let results = self.results(instruction, &numbers)?;
            numbers.extend((0..).map(|lane| (table, offset.wrapping_add(lane))).zip(results));
        }
        numbers.retain(|(table, _), _| (Table::Output..Table::Temporary).contains(table));
        Some(numbers)
    }

    fn results(&self, instruction: &Instruction, numbers: &TableContents) -> Option<Vec<u32>> {
        let is_fx_2 = matches!(self.literals, Literals::Doubles(_));
        let number = |table: Table, offset| numbers.get(&(table, offset)).copied().unwrap_or(0);
        let read = |position: usize, lane: u32| {
            instruction.sources.get(position).map_or(0, |&Operand { table, offset, index }| {
                let index = index.map_or(0, |(table, offset)| number(table, offset));
                let index = if is_fx_2 { f32::from_bits(index).round() as u32 } else { index };
                let lane = if instruction.spreads && position == 0 { 0 } else { lane };
                number(table, offset.wrapping_add(index.wrapping_mul(4)).wrapping_add(lane))
            })
        };
        let lanes = 0..u32::from(instruction.lanes);
        if matches!(instruction.operation, Operation::Dot | Operation::DotOfScalars) {
            // The first half of the sources is one vector, and the second the other.
            let half = instruction.sources.len() / 2;
            let places = (0..half).flat_map(|at| lanes.clone().map(move |lane| (at, lane)));
            let products = places
                .map(|(at, lane)| f32::from_bits(read(at, lane)) * f32::from_bits(read(half + at, lane)));
            return Some(vec![products.sum::<f32>().to_bits()]);
        }
        let lane = |lane| {
            let sources = [0, 1, 2].map(|position| read(position, lane));
            let float = on_floats(instruction.operation, sources.map(f32::from_bits)).map(f32::to_bits);
            float.or_else(|| on_words(instruction.operation, sources).filter(|_| !is_fx_2))
        };
        lanes.map(lane).collect()
    }
}

fn on_floats(operation: Operation, [x, y, z]: [f32; 3]) -> Option<f32> {
    use Operation::*;
    Some(match operation {
        Move => x,
        Negate => -x,
        Rcp => x.recip(),
        Fract => x - x.floor(),
        Exp2 => x.exp2(),
        Log2 => x.abs().log2(),
        Rsq => x.abs().sqrt().recip(),
        Sin => x.sin(),
        Cos => x.cos(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Sqrt => x.sqrt(),
        Round => x.round_ties_even(),
        Floor => x.floor(),
        Ceil => x.ceil(),
        Min => x.min(y),
        Max => x.max(y),
        Less => (x < y).into(),
        GreaterEqual => (x >= y).into(),
        Add => x + y,
        Multiply => x * y,
        Atan2 => x.atan2(y),
        Divide => x / y,
        Compare if x >= 0.0 => y,
        Compare => z,
        _ => return None,
    })
}

fn on_words(operation: Operation, [a, b, c]: [u32; 3]) -> Option<u32> {
    use Operation::*;
    let (mask, [i, j]) = (|holds: bool| u32::from(holds).wrapping_neg(), [a as i32, b as i32]);
    Some(match operation {
        INeg => a.wrapping_neg(),
        Not => !a,
        IToF => (i as f32).to_bits(),
        UToF => (a as f32).to_bits(),
        FToI => f32::from_bits(a) as i32 as u32,
        FToU => f32::from_bits(a) as u32,
        ILt => mask(i < j),
        IGe => mask(i >= j),
        IEq => mask(a == b),
        INe => mask(a != b),
        UGe => mask(a >= b),
        ULt => mask(a < b),
        IAdd => a.wrapping_add(b),
        IMul => a.wrapping_mul(b),
        UDiv => a.checked_div(b).unwrap_or(u32::MAX),
        URem => a.checked_rem(b).unwrap_or(u32::MAX),
        IMin => i.min(j) as u32,
        IMax => i.max(j) as u32,
        UMin => a.min(b),
        UMax => a.max(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a.wrapping_shl(b),
        IShr => i.wrapping_shr(b) as u32,
        UShr => a.wrapping_shr(b),
        Choose if a != 0 => b,
        Choose => c,
        _ => return None,
    })
}
