//! Takes the arithmetic on uniforms out of a shader of models 1 to 3, for an effect's runtime to do.

use std::cmp::Reverse;
use std::ops::Range;

use umbrage_interface::{BaseType, Buffer, ConstantRegisters, Interface, Type, TypeClass, Variable};

use umbrage_vsir::rewrite::{self, Rewrite, Rewriter};
use umbrage_vsir::{Function, Inst, Op, Operand, Program, Scalar, analysis, lanes_of, ops};

const ROW_BYTES: u32 = 16;

/// What [`split_preshader`] takes out.
#[derive(Debug)]
pub struct Preshader {
    /// It has the shader's old interface. The target of each `store_output` counts the numbers in `c` registers.
    pub program: Program,
    /// The registers that it fills.
    pub registers: Range<u32>,
}

/// Needs a program that has been through `on_floats`, and has no dead code. Uniforms that only the preshader reads leave
/// the interface, and its results take their place, as a variable with no name. Gives `None` if there is nothing to take.
pub fn split_preshader(program: &mut Program) -> Option<Preshader> {
    let Program { interface, functions, .. } = program;
    let function = functions.first_mut()?;
    let floats =
        interface.resources.iter().position(|it| it.constant_registers == Some(ConstantRegisters::Float))?;
    let buffer = interface.buffers.iter().position(|it| it.name == interface.resources[floats].name)?;
    let is_uniform = uniform_values(function, floats as u32);
    let (mut wanted, mut rows_read) = (vec![0; is_uniform.len()], Vec::new());
    let mut is_indexed = false;
    for ((position, inst), live) in function.insts().iter().enumerate().zip(analysis::live_lanes(function)) {
        if is_uniform[position] {
            continue;
        }
        let is_handle = |operand: &Operand| operand.value.inst().is_some_and(|it| is_uniform[it]);
        if inst.op == Op::LoadUniform && function.operands(inst).first().is_some_and(is_handle) {
            is_indexed = true;
        }
        function.for_reads(inst, live, |operand, lanes| {
            match operand.value.inst().filter(|&it| is_uniform[it]) {
                Some(value) if function.insts()[value].op == Op::LoadUniform => {
                    rows_read.push(function.insts()[value].offset)
                }
                Some(value) if function.insts()[value].op != Op::Resource => wanted[value] |= lanes,
                _ => {}
            }
        });
    }
    let (mut slots, rows) = pack(&wanted);
    (rows != 0).then_some(())?;
    let whole = interface.clone();
    let registers = make_room(&mut interface.buffers[buffer], (!is_indexed).then_some(&rows_read[..]), rows);
    slots.iter_mut().for_each(|slot| slot.row += registers.start);
    let preshader = extract(function, &is_uniform, &wanted, &slots, whole);
    *function =
        rewrite::run(&mut Loads { rewriter: Rewriter::new(function), floats: floats as u32, wanted, slots });
    umbrage_vsir::passes::remove_dead(function);
    Some(Preshader { program: preshader, registers })
}

fn uniform_values(function: &Function, floats: u32) -> Vec<bool> {
    let computable = ops![
        Copy,
        Compose,
        Select,
        FAdd,
        FMul,
        FMad,
        FDiv,
        FMin,
        FMax,
        Saturate,
        Dot,
        Rcp,
        Rsq,
        Exp2,
        Log2,
        Sin,
        Cos,
        Fract,
        FLt,
        FGe,
        FEq,
        FNe,
        And,
        Or,
        Xor,
        Not,
        LoadUniform
    ];
    let mut is_uniform = Vec::with_capacity(function.insts().len());
    for inst in function.insts() {
        let is_known = |operand: &Operand| operand.value.inst().is_none_or(|value| is_uniform[value]);
        is_uniform.push(match inst.ty.scalar {
            Scalar::Handle => inst.op == Op::Resource && inst.target == floats,
            Scalar::Float | Scalar::Bool => {
                computable.has(inst.op) && function.operands(inst).iter().all(is_known)
            }
            _ => false,
        });
    }
    is_uniform
}

#[derive(Clone, Copy, Default)]
struct PreshaderSlot {
    row: u32,
    /// How far its lanes have moved towards w.
    turn: usize,
}

/// Shares registers among the values. A vector keeps its lanes, since a profile may have few swizzles.
fn pack(wanted: &[u8]) -> (Vec<PreshaderSlot>, u32) {
    let mut values: Vec<_> = (0..wanted.len()).filter(|&value| wanted[value] != 0).collect();
    values.sort_by_key(|&value| Reverse(wanted[value].count_ones()));
    let (mut slots, mut rows) = (vec![PreshaderSlot::default(); wanted.len()], Vec::<u8>::new());
    for value in values {
        let lanes = wanted[value];
        let turned = |turn: usize| (lanes << turn | lanes >> (4 - turn)) & 0xf;
        let turns = if lanes.is_power_of_two() { 4 } else { 1 };
        // No profile has so many registers for a wider search to matter.
        let mut places = (0..rows.len().min(256)).flat_map(|row| (0..turns).map(move |turn| (row, turn)));
        let (row, turn) =
            places.find(|&(row, turn)| rows[row] & turned(turn) == 0).unwrap_or((rows.len(), 0));
        rows.resize(rows.len().max(row + 1), 0);
        rows[row] |= turned(turn);
        slots[value] = PreshaderSlot { row: row as u32, turn };
    }
    (slots, rows.len() as u32)
}

/// Drops the variables that are no longer read, if that is known, and takes the first gap of so many rows.
fn make_room(buffer: &mut Buffer, rows_read: Option<&[u32]>, rows: u32) -> Range<u32> {
    let rows_of = |it: &Variable| it.offset / ROW_BYTES..(it.offset + it.size).div_ceil(ROW_BYTES);
    buffer
        .variables
        .retain(|variable| rows_read.is_none_or(|all| all.iter().any(|row| rows_of(variable).contains(row))));
    let mut taken: Vec<_> = buffer.variables.iter().map(rows_of).collect();
    taken.sort_by_key(|run| run.start);
    let first =
        taken.iter().fold(0, |first, run| if run.start < first + rows { first.max(run.end) } else { first });
    let (class, base) = (TypeClass::Vector, BaseType::Float);
    buffer.variables.push(Variable {
        name: String::new(),
        offset: first * ROW_BYTES,
        size: rows * ROW_BYTES,
        ty: Type {
            name: "float4".into(),
            class,
            base,
            rows: 1,
            columns: 4,
            elements: rows,
            members: Vec::new(),
        },
        used: true,
        user_packed: false,
        default: None,
        textures: None,
        samplers: None,
    });
    buffer.size = buffer.size.max((first + rows) * ROW_BYTES);
    first..first + rows
}

fn extract(
    function: &Function,
    is_uniform: &[bool],
    wanted: &[u8],
    slots: &[PreshaderSlot],
    interface: Box<Interface>,
) -> Program {
    let mut own = function.clone();
    own.take_code();
    let (mut builder, mut copies) =
        (umbrage_vsir::Builder::resume(own, 0), vec![Operand::NONE; wanted.len()]);
    for (position, inst) in function.insts().iter().enumerate().filter(|it| is_uniform[it.0]) {
        let map =
            |old: Operand| old.value.inst().map_or(old, |it| Operand { value: copies[it].value, ..old });
        copies[position] = builder.function.push_from(function, inst, map);
        for lane in lanes_of(wanted[position]) {
            let mut number = builder.swizzle(copies[position], [lane]);
            if inst.ty.scalar == Scalar::Bool {
                // As a pixel shader has its booleans.
                let choice = [number, builder.float(0.0), builder.float(-1.0)];
                number = builder.op(Op::Select, &choice);
            }
            let place = 4 * slots[position].row + (lane + slots[position].turn) as u32 % 4;
            builder
                .function
                .push(Inst::new(Op::StoreOutput, umbrage_vsir::Type::VOID).on(place).masked(1), &[number]);
        }
    }
    Program::new(interface, vec![builder.finish()], Vec::new())
}

struct Loads {
    rewriter: Rewriter,
    floats: u32,
    wanted: Vec<u8>,
    slots: Vec<PreshaderSlot>,
}

impl Rewrite for Loads {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        if self.wanted[position] == 0 {
            return self.rewriter.copy(position);
        }
        let (ty, PreshaderSlot { row, turn }) =
            (self.rewriter.old.insts()[position].ty, self.slots[position]);
        let builder = &mut self.rewriter.builder;
        let handle = builder
            .emit(Inst::new(Op::Resource, umbrage_vsir::Type::HANDLE).on(self.floats), &[Operand::NONE]);
        let row = builder
            .emit(Inst::new(Op::LoadUniform, Scalar::Float.vector(4)).at(row), &[handle, Operand::NONE]);
        let mut value = builder.swizzle(row, (0..usize::from(ty.lanes)).map(|lane| (lane + turn) % 4));
        if ty.scalar == Scalar::Bool {
            let zero = builder.splat(value.ty(), 0);
            value = builder.op(Op::FGe, &[value, zero]);
        }
        self.rewriter.replace_with_other(position, value);
    }
}
