//! Turns VSIR with no control flow into an expression, one number at a time.

use rustc_hash::FxHashMap;
use umbrage_base::{Diagnostic, Span};
use umbrage_d3dbc::constants::ConstantBase;
use umbrage_hlsl_ir::{ExprId, Module};
use umbrage_interface::Element;
use umbrage_vsir::{self as vsir, Function, Inst, Modifier, Op, Program, Scalar, analysis, lanes_of};

use super::Operation::{self, *};
use super::inputs::ExpressionInputs;
use super::{Expression, Instruction, Literals, Operand, Table};

/// Opcodes that every runtime has an operation for.
#[rustfmt::skip]
const SHARED: [(Op, Operation); 12] = [
    (Op::FAdd, Add), (Op::FMul, Multiply), (Op::FDiv, Divide), (Op::FMin, Min), (Op::FMax, Max), (Op::Rcp, Rcp),
    (Op::Rsq, Rsq), (Op::Exp2, Exp2), (Op::Log2, Log2), (Op::Sin, Sin), (Op::Cos, Cos), (Op::Fract, Fract),
];

/// What is left of integers in `fx_2_0` computes an index.
const OLD: [(Op, Operation); 3] = [(Op::IAdd, Add), (Op::IMul, Multiply), (Op::INeg, Negate)];

#[rustfmt::skip]
const NEW: [(Op, Operation); 29] = [
    (Op::Sqrt, Sqrt), (Op::Floor, Floor), (Op::Ceil, Ceil), (Op::RoundEven, Round), (Op::IAdd, IAdd), (Op::INeg, INeg),
    (Op::IMul, IMul), (Op::UDiv, UDiv), (Op::URem, URem), (Op::IMin, IMin), (Op::IMax, IMax), (Op::UMin, UMin),
    (Op::UMax, UMax), (Op::Shl, Shl), (Op::IShr, IShr), (Op::UShr, UShr), (Op::And, And), (Op::Or, Or), (Op::Xor, Xor),
    (Op::Not, Not), (Op::IEq, IEq), (Op::INe, INe), (Op::ILt, ILt), (Op::IGe, IGe), (Op::UGe, UGe), (Op::FToI, FToI),
    (Op::FToU, FToU), (Op::IToF, IToF), (Op::UToF, UToF),
];

/// `program` has an output for each component of `value`. If `is_fx_2`, it is for `fx_2_0` and works on floats.
pub(crate) fn compile(
    module: &Module,
    value: ExprId,
    program: &Program,
    is_fx_2: bool,
) -> Result<Expression, Diagnostic> {
    let umbrage_hlsl_ir::Expr { ty, span, .. } = module.exprs[value];
    let (rows, columns) =
        module.types.innermost(ty).numeric().map_or((1, 1), |it| (it.rows.into(), it.columns.into()));
    let is_matrix = module.types.innermost(ty).numeric().is_some_and(|it| it.is_matrix());
    let offset_of = |output: u32| {
        let (element, row, column): (u32, u32, u32) =
            (output / (rows * columns), output / columns % rows, output % columns);
        if is_matrix { (element * columns + column) * 4 + row } else { element * 4 + column }
    };
    translate(program, (!is_fx_2).then_some(module), offset_of, span)
}

/// `program` works on floats, and names each output by its offset.
pub(super) fn on_floats(program: &Program) -> Result<Expression, Diagnostic> {
    translate(program, None, |offset| offset, Span::NONE)
}

/// `module` is `None` for `fx_2_0`.
fn translate(
    program: &Program,
    module: Option<&Module>,
    offset_of: impl Fn(u32) -> u32,
    span: Span,
) -> Result<Expression, Diagnostic> {
    let (function, is_fx_2) = (&program.functions[0], module.is_none());
    let mut compiler = ExpressionCompiler {
        function,
        texel: &program.interface.inputs,
        inputs: ExpressionInputs::new(module, &program.interface),
        is_fx_2,
        values: vec![[UNSET; 4]; function.insts().len()],
        bases: FxHashMap::default(),
        literals: Vec::new(),
        temporaries: 0,
        code: Vec::new(),
    };
    let mut outputs = Vec::new();
    for ((position, inst), live) in function.insts().iter().enumerate().zip(analysis::live_lanes(function)) {
        if inst.op == Op::StoreOutput {
            for (from, to) in lanes_of(inst.mask).enumerate() {
                outputs.push((
                    offset_of(inst.target) + to as u32,
                    compiler.source(function.operands(inst)[0], from),
                ));
            }
        } else if inst.op.is(vsir::Traits::CONTROL | vsir::Traits::EFFECT) && inst.op != Op::Return {
            return Err(unsupported(span, inst));
        } else if inst.ty.scalar != Scalar::Handle {
            for lane in lanes_of(live & inst.ty.mask()) {
                compiler.values[position][lane] =
                    compiler.lane(inst, lane).ok_or_else(|| unsupported(span, inst))?;
            }
        }
    }
    compiler.finish(outputs).within_limits(span)
}

fn unsupported(span: Span, inst: &Inst) -> Diagnostic {
    Diagnostic::unsupported(
        span,
        format_args!("a value that needs `{}`, which the runtime cannot compute", inst.op),
    )
}

const UNSET: Operand = Operand { table: Table::Temporary, offset: 0, index: None };

/// A bool is 0 or 1 in `fx_2_0`. Later, it is 0 or has some bit set.
struct ExpressionCompiler<'a> {
    function: &'a Function,
    /// The varyings of a texture shader.
    texel: &'a [Element],
    inputs: ExpressionInputs<'a>,
    is_fx_2: bool,
    values: Vec<[Operand; 4]>,
    /// The type of each input that is read.
    bases: FxHashMap<u32, ConstantBase>,
    /// The bits of doubles in `fx_2_0`, and later words.
    literals: Vec<u64>,
    /// Each instruction has a temporary of its own.
    temporaries: u32,
    code: Vec<Instruction>,
}

impl ExpressionCompiler<'_> {
    fn finish(mut self, mut outputs: Vec<(u32, Operand)>) -> Expression {
        outputs.sort_unstable_by_key(|output| output.0);
        for (offset, source) in outputs {
            let target = Operand::new(Table::Output, offset);
            let follows = |next: Operand, first: Operand, lanes: u16| {
                !next.offset.is_multiple_of(4)
                    && next == Operand::new(first.table, first.offset + u32::from(lanes))
                    && first.index.is_none()
            };
            match self.code.last_mut() {
                Some(last)
                    if follows(target, last.target, last.lanes)
                        && follows(source, last.sources[0], last.lanes) =>
                {
                    last.lanes += 1
                }
                _ => self.code.push(Instruction {
                    operation: Move,
                    lanes: 1,
                    spreads: false,
                    target,
                    sources: vec![source],
                }),
            }
        }
        self.literals.resize(self.literals.len().next_multiple_of(4), 0);
        let literals = match self.is_fx_2 {
            true => Literals::Doubles(self.literals.into_iter().map(f64::from_bits).collect()),
            false => Literals::Words(self.literals.into_iter().map(|bits| bits as u32).collect()),
        };
        self.inputs.all.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Expression { inputs: self.inputs.all, literals, instructions: self.code }
    }

    fn emit(&mut self, operation: Operation, sources: &[Operand]) -> Operand {
        let target = Operand::new(Table::Temporary, self.temporaries);
        self.temporaries += 1;
        self.code.push(Instruction { operation, lanes: 1, spreads: false, target, sources: sources.into() });
        target
    }

    fn encode(&self, scalar: Scalar, bits: u64) -> u64 {
        match (scalar, self.is_fx_2) {
            (Scalar::Float, true) => f64::from(f32::from_bits(bits as u32)).to_bits(),
            (Scalar::Bool, true) => f64::from(bits != 0).to_bits(),
            (_, true) => f64::from(bits as i32).to_bits(),
            (_, false) => bits,
        }
    }

    fn literal(&mut self, scalar: Scalar, bits: u64) -> Operand {
        self.literals.push(self.encode(scalar, bits));
        Operand::new(Table::Literal, self.literals.len() as u32 - 1)
    }

    fn float(&mut self, value: f32) -> Operand {
        self.literal(Scalar::Float, value.to_bits().into())
    }

    /// Only in `fx_2_0`.
    fn is_literal(&self, operand: Operand, value: f64) -> bool {
        let is_plain = self.is_fx_2 && operand == Operand::new(Table::Literal, operand.offset);
        is_plain && self.literals[operand.offset as usize] == value.to_bits()
    }

    fn base(&self, operand: Operand) -> Option<ConstantBase> {
        self.bases.get(&operand.offset).copied().filter(|_| operand.table == Table::Input)
    }

    fn source(&mut self, operand: vsir::Operand, lane: usize) -> Operand {
        let lane = operand.swizzle.get(lane.min(operand.width() - 1));
        let value = match (operand.value.inst(), operand.value.constant()) {
            (Some(position), _) => self.values[position][lane],
            (_, constant) => self
                .literal(operand.scalar, constant.map_or(0, |at| self.function.constants()[at].bits[lane])),
        };
        let negate = if operand.scalar == Scalar::Int && !self.is_fx_2 { INeg } else { Negate };
        if operand.modifier == Modifier::None {
            return value;
        }
        let negated = self.emit(negate, &[value]);
        match (operand.modifier, negate) {
            (Modifier::Absolute, _) => self.emit(if negate == INeg { IMax } else { Max }, &[value, negated]),
            (Modifier::NegateAbsolute, _) => {
                self.emit(if negate == INeg { IMin } else { Min }, &[value, negated])
            }
            _ => negated,
        }
    }

    fn lane(&mut self, inst: &Inst, lane: usize) -> Option<Operand> {
        let operands = self.function.operands(inst);
        if inst.ty.scalar == Scalar::Double {
            return None;
        }
        Some(match inst.op {
            Op::Undefined => self.float(0.0),
            Op::Compose => self.source(operands[lane], 0),
            Op::LoadInput => {
                Operand::new(Table::Texel, 4 * self.texel.get(inst.target as usize)?.register? + lane as u32)
            }
            Op::Noise => self.noise(operands[0]),
            Op::LoadUniform => {
                let (resource, index) =
                    (self.function.definition(operands[0])?.target, self.index(operands[1]));
                let (offset, base) =
                    self.inputs.find(resource, inst.offset * 16 + lane as u32 * 4, index.is_some())?;
                self.bases.insert(offset, base);
                Operand { table: Table::Input, offset, index }
            }
            Op::LoadVariable => {
                let (variable, index) =
                    (&self.function.variables[inst.target as usize], self.index(operands[0]));
                let first = self.literals.len().next_multiple_of(4);
                for (row, numbers) in variable.table.as_ref()?.chunks(variable.row.lanes.into()).enumerate() {
                    self.literals.resize(first + 4 * row, 0);
                    self.literal(variable.row.scalar, numbers[lane]);
                }
                Operand { table: Table::Literal, offset: first as u32 + 4 * inst.offset, index }
            }
            Op::Dot => {
                let products = (0..operands[0].width())
                    .map(|lane| [operands[0], operands[1]].map(|it| self.source(it, lane)));
                let products: Vec<_> =
                    products.collect::<Vec<_>>().iter().map(|pair| self.emit(Multiply, pair)).collect();
                products.into_iter().reduce(|sum, product| self.emit(Add, &[sum, product]))?
            }
            op if op.is(vsir::Traits::LANEWISE) => {
                let sources: Vec<_> = operands.iter().map(|&operand| self.source(operand, lane)).collect();
                if operands[0].scalar == Scalar::Bool {
                    self.logic(op, &sources)?
                } else {
                    self.arithmetic(op, &sources)?
                }
            }
            _ => return None,
        })
    }

    /// Its operand is neighbouring numbers of one register.
    fn noise(&mut self, point: vsir::Operand) -> Operand {
        let axes: Vec<_> = (0..point.width()).map(|lane| self.source(point, lane)).collect();
        self.temporaries = self.temporaries.next_multiple_of(4);
        let first = Operand::new(Table::Temporary, self.temporaries);
        axes.iter().for_each(|&axis| _ = self.emit(Move, &[axis]));
        let value = self.emit(Noise, &[first]);
        self.code.last_mut().into_iter().for_each(|noise| noise.lanes = axes.len() as u16);
        // A runtime may count as many results as there are axes.
        self.temporaries += axes.len() as u32 - 1;
        value
    }

    fn index(&mut self, operand: vsir::Operand) -> Option<(Table, u32)> {
        let mut index = self.source(operand.present()?, 0);
        if index.index.is_some() {
            index = self.emit(Move, &[index]);
        }
        Some((index.table, index.offset))
    }

    fn select(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Operand {
        if !self.is_fx_2 {
            return self.emit(Choose, &[condition, if_true, if_false]);
        } else if self.is_literal(if_true, 1.0) && self.is_literal(if_false, 0.0) {
            return condition;
        }
        let negated = self.emit(Negate, &[condition]);
        self.emit(Compare, &[negated, if_false, if_true])
    }

    fn not(&mut self, condition: Operand) -> Operand {
        let zero = self.float(0.0);
        self.emit(if self.is_fx_2 { GreaterEqual } else { IEq }, &[zero, condition])
    }

    fn logic(&mut self, op: Op, sources: &[Operand]) -> Option<Operand> {
        Some(match (op, sources) {
            (Op::Copy, &[a]) => a,
            (Op::Not, &[a]) => self.not(a),
            (Op::And, &[a, b]) => self.select(a, b, a),
            (Op::Or, &[a, b]) => self.select(a, a, b),
            (Op::Xor, &[a, b]) => {
                let opposite = self.not(b);
                self.select(a, opposite, b)
            }
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            _ => return None,
        })
    }

    fn arithmetic(&mut self, op: Op, sources: &[Operand]) -> Option<Operand> {
        let own: &[_] = if self.is_fx_2 { &OLD } else { &NEW };
        if let Some(&(_, operation)) = SHARED.iter().chain(own).find(|row| row.0 == op) {
            return Some(self.emit(operation, sources));
        }
        Some(match (op, sources) {
            (Op::Copy, &[a]) => a,
            (Op::Bitcast, &[a]) if !self.is_fx_2 => a,
            (Op::IToF | Op::UToF, &[a]) => a,
            (Op::FToI | Op::FToU, _) => self.arithmetic(Op::Trunc, sources)?,
            (Op::Floor | Op::Ceil | Op::Trunc, &[a])
                if self.is_fx_2 && matches!(self.base(a), Some(ConstantBase::Int | ConstantBase::Bool)) =>
            {
                a
            }
            (Op::FNe, &[a, b]) if self.base(a) == Some(ConstantBase::Bool) && self.is_literal(b, 0.0) => a,
            (Op::FLt, _) => self.emit(Less, sources),
            (Op::FGe, _) => self.emit(GreaterEqual, sources),
            (Op::FEq, &[a, b]) => {
                let both = [self.emit(GreaterEqual, &[a, b]), self.emit(GreaterEqual, &[b, a])];
                self.emit(Min, &both)
            }
            (Op::FNe | Op::ULt, _) => {
                let opposite = self.arithmetic(if op == Op::FNe { Op::FEq } else { Op::UGe }, sources)?;
                self.not(opposite)
            }
            (Op::FMad | Op::IMad, &[a, b, c]) => {
                let [multiply, add] =
                    if op == Op::FMad { [Op::FMul, Op::FAdd] } else { [Op::IMul, Op::IAdd] };
                let product = self.arithmetic(multiply, &[a, b])?;
                self.arithmetic(add, &[product, c])?
            }
            (Op::ISub, &[a, b]) => {
                let negated = self.arithmetic(Op::INeg, &[b])?;
                self.arithmetic(Op::IAdd, &[a, negated])?
            }
            (Op::Saturate, &[a]) => {
                let (zero, one) = (self.float(0.0), self.float(1.0));
                let positive = self.emit(Max, &[a, zero]);
                self.emit(Min, &[positive, one])
            }
            (Op::Sqrt, _) => {
                let inverse = self.emit(Rsq, sources);
                self.emit(Rcp, &[inverse])
            }
            (Op::Floor, &[a]) => {
                let fraction = self.emit(Fract, &[a]);
                let negated = self.emit(Negate, &[fraction]);
                self.emit(Add, &[a, negated])
            }
            (Op::Ceil, &[a]) => {
                let negated = self.emit(Negate, &[a]);
                let rest = self.emit(Fract, &[negated]);
                self.emit(Add, &[a, rest])
            }
            (Op::Trunc, &[a]) => {
                let zero = self.float(0.0);
                let is_negative = self.emit(Less, &[a, zero]);
                let (up, down) = (self.arithmetic(Op::Ceil, sources)?, self.arithmetic(Op::Floor, sources)?);
                self.select(is_negative, up, down)
            }
            _ => return None,
        })
    }
}
