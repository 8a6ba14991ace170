//! Copies a function, with code before each way out that does what the fixed parts of the pipeline would.

use smallvec::SmallVec;
use umbrage_base::Stage;
use umbrage_interface::{ComponentType, Element, Interface, SystemValue};

use super::linking::{default_value, link};
use super::pixel::Pixel;
use super::vertex::Vertex;
use super::{FixedFunction, Linking, Parameter, applies_to, find};
use umbrage_vsir::rewrite::{self, Rewrite, Rewriter};
use umbrage_vsir::{
    Builder, Constant, Function, Inst, Lane, Op, Operand, Program, Scalar, Traits, Type, Variable, lanes_of,
    passes,
};

/// Prepares a program in SSA form for Vulkan or OpenGL. State that is not for its stage is ignored. Afterwards the
/// register of a varying is its location. The error says why the state or the linking does not suit the program.
pub fn emulate(program: &mut Program, state: &FixedFunction, linking: &Linking) -> Result<(), String> {
    let Program { interface, functions, .. } = program;
    let (is_old, is_mapped) = (applies_to(interface), matches!(linking, Linking::Mapped(_)));
    if state.0.is_empty() && !is_old && !is_mapped {
        return Ok(());
    }
    state.check()?;
    let function = match (interface.profile.stage, &mut functions[..]) {
        (Stage::Hull, _) if is_mapped => return keeps_places(interface, linking),
        (Stage::Vertex | Stage::Domain | Stage::Geometry | Stage::Pixel, [function]) => function,
        _ => return Ok(()),
    };
    link(interface, linking)?;
    let is_pixel = interface.profile.stage == Stage::Pixel;
    let fills = !is_pixel && (is_mapped || is_old);
    if state.0.is_empty() && !fills {
        return Ok(());
    }
    let has_size = is_old && find(&interface.outputs, "PSIZE", 0).is_some();
    let has_one_exit = || {
        function.insts().iter().position(|inst| inst.op == Op::Return)
            == function.insts().len().checked_sub(1)
    };
    if is_old && state.0.is_empty() && !has_size && interface.outputs.iter().all(is_kept) && has_one_exit() {
        // Defaults are all that it lacks, and they need no copy.
        let outputs = outputs(function, interface);
        function.push_before_exit(|function| store_defaults(function, interface, &outputs));
        return Ok(());
    }
    emulate_state(function, interface, state, fills)
}

fn emulate_state(
    function: &mut Function,
    interface: &mut Interface,
    state: &FixedFunction,
    fills: bool,
) -> Result<(), String> {
    let stage = if interface.profile.stage == Stage::Pixel {
        Part::Pixel(Pixel::plan(interface, state))
    } else {
        Part::Vertex(Box::new(Vertex::plan(interface, state)?))
    };
    let outputs = outputs(function, interface);
    let mut pass = Emulation {
        shader: Shader { rewriter: Rewriter::new(function), interface, state, outputs },
        stage,
        fills,
    };
    *function = rewrite::run(&mut pass);
    if !state.0.is_empty() || !interface.outputs.iter().all(is_kept) {
        interface.outputs.retain(is_kept);
        passes::remove_dead(function);
    }
    Ok(())
}

/// A hull shader's phases read its outputs, so those cannot move.
fn keeps_places(interface: &Interface, linking: &Linking) -> Result<(), String> {
    let mut linked = interface.clone();
    link(&mut linked, linking)?;
    let stays = |(index, new): (usize, &Element)| {
        new.register.is_none() || interface.outputs.get(index).is_some_and(|old| old.register == new.register)
    };
    let all_stay = linked.outputs.iter().enumerate().all(stays);
    if all_stay {
        Ok(())
    } else {
        Err("a hull shader's outputs must be in the registers that are read".into())
    }
}

fn is_kept(output: &Element) -> bool {
    output.register.or(output.location).is_some() || output.system_value != SystemValue::None
}

pub(super) fn has_words(output: &Element) -> bool {
    matches!(output.ty, ComponentType::Float | ComponentType::Int | ComponentType::Uint)
}

/// Whether state may read what is stored to it. The alpha test also reads a target of integers, as the bits of floats.
fn is_tracked(output: &Element) -> bool {
    output.ty == ComponentType::Float || output.system_value == SystemValue::Target && has_words(output)
}

/// An output, and what has been stored to it.
#[derive(Clone, Copy, Default)]
struct Output {
    /// Its position among those that are kept.
    kept: Option<u32>,
    stored: u8,
    lanes: [Option<Lane>; 4],
    /// Holds it in place of `lanes`, if it is stored to inside a construct.
    variable: Option<u32>,
}

fn outputs(function: &mut Function, interface: &Interface) -> SmallVec<[Output; 16]> {
    let mut positions = 0..;
    let output = |it| Output { kept: is_kept(it).then(|| positions.next()).flatten(), ..Output::default() };
    let (mut outputs, mut nested_until): (SmallVec<_>, _) =
        (interface.outputs.iter().map(output).collect(), 0);
    for position in 0..function.insts().len() {
        let inst = function.insts()[position];
        if inst.op.is(Traits::OPENS) {
            nested_until = nested_until.max(inst.target as usize);
        } else if inst.op == Op::StoreOutput {
            let output: &mut Output = &mut outputs[inst.target as usize];
            output.stored |= inst.mask;
            let element = &interface.outputs[inst.target as usize];
            if position < nested_until && output.variable.is_none() && is_tracked(element) {
                output.variable = Some(function.add_variable(Variable::new(Scalar::Float.vector(4), 1)));
            }
        }
    }
    outputs
}

/// Gives each component that the shader never writes its default.
fn store_defaults(function: &mut Function, interface: &Interface, outputs: &[Output]) {
    for (element, output) in interface.outputs.iter().zip(outputs) {
        let missing = Scalar::Float.vector(element.width()).mask() & !output.stored;
        let is_plain = element.system_value == SystemValue::None && element.ty == ComponentType::Float;
        let Some(kept) = output.kept.filter(|_| missing != 0 && is_plain) else { continue };
        let (default, mut bits) = (default_value(interface, element), [0; 4]);
        bits.iter_mut()
            .zip(lanes_of(missing))
            .for_each(|(bits, lane)| *bits = default[lane].to_bits().into());
        let value =
            function.intern(Constant { ty: Scalar::Float.vector(missing.count_ones() as usize), bits });
        function.push(Inst::new(Op::StoreOutput, Type::VOID).on(kept).masked(missing), &[value]);
    }
}

/// What the code for either stage works on.
pub(super) struct Shader<'a> {
    rewriter: Rewriter,
    pub interface: &'a mut Interface,
    state: &'a FixedFunction,
    outputs: SmallVec<[Output; 16]>,
}

impl Shader<'_> {
    pub(super) fn code(&mut self) -> &mut Builder {
        &mut self.rewriter.builder
    }

    pub(super) fn read(&mut self, parameter: Parameter, index: u8) -> Operand {
        self.state.read(&mut self.rewriter.builder, self.interface, parameter, index)
    }

    pub(super) fn has(&self, parameter: Parameter) -> bool {
        self.state.get(parameter, 0).is_some()
    }

    /// Whether a parameter has a value.
    pub(super) fn is(&mut self, parameter: Parameter, value: u32) -> Operand {
        let word = self.read(parameter, 0);
        self.code().with_int(Op::IEq, word, value)
    }

    pub(super) fn is_stored(&self, output: usize, lane: usize) -> bool {
        self.outputs[output].stored >> lane & 1 != 0
    }

    /// The four floats that an output holds now.
    pub(super) fn output(&mut self, output: usize) -> Operand {
        let Output { stored, mut lanes, variable, .. } = self.outputs[output];
        let (default, code) = (default_value(self.interface, &self.interface.outputs[output]), self.code());
        if let Some(variable) = variable {
            let row = code
                .emit(Inst::new(Op::LoadVariable, Scalar::Float.vector(4)).on(variable), &[Operand::NONE]);
            lanes_of(stored).for_each(|lane| lanes[lane] = Some(code.lane(row, lane)));
        }
        let lanes =
            [0, 1, 2, 3].map(|lane| lanes[lane].unwrap_or(Lane::Constant(default[lane].to_bits().into())));
        code.gather(Scalar::Float, &lanes)
    }

    /// Stores the last value of some lanes, which `output` does not see.
    pub(super) fn store(&mut self, output: usize, mask: u8, value: Operand) {
        if let Some(kept) = self.outputs[output].kept {
            self.code().emit(Inst::new(Op::StoreOutput, Type::VOID).on(kept).masked(mask), &[value]);
        }
    }

    fn note_store(&mut self, inst: Inst, value: Operand) {
        let (output, code) = (&mut self.outputs[inst.target as usize], &mut self.rewriter.builder);
        let is_integer =
            value.scalar == Scalar::Int && is_tracked(&self.interface.outputs[inst.target as usize]);
        let floats = if is_integer { code.op(Op::Bitcast, &[value]) } else { value };
        if let Some(variable) = output.variable {
            code.emit(inst.as_op(Op::StoreVariable).on(variable), &[Operand::NONE, floats]);
        } else if floats.scalar == Scalar::Float {
            lanes_of(inst.mask)
                .enumerate()
                .for_each(|(from, to)| output.lanes[to] = Some(code.lane(floats, from)));
        }
        self.store(inst.target as usize, inst.mask, value);
    }
}

enum Part {
    Vertex(Box<Vertex>),
    Pixel(Pixel),
}

struct Emulation<'a> {
    shader: Shader<'a>,
    stage: Part,
    fills: bool,
}

impl Emulation<'_> {
    fn finish(&mut self) {
        if self.fills {
            let Shader { rewriter, interface, outputs, .. } = &mut self.shader;
            store_defaults(&mut rewriter.builder.function, interface, outputs);
        }
        match &self.stage {
            Part::Vertex(vertex) => vertex.finish(&mut self.shader),
            Part::Pixel(pixel) => pixel.finish(&mut self.shader),
        }
    }
}

impl Rewrite for Emulation<'_> {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.shader.rewriter
    }

    fn inst(&mut self, position: usize) {
        let inst = self.rewriter().old.insts()[position];
        match (inst.op, &self.stage) {
            (Op::StoreOutput, _) => {
                let value = self.shader.rewriter.operands(position)[0];
                return self.shader.note_store(inst, value);
            }
            (Op::LoadInput, Part::Pixel(pixel)) => {
                let value = pixel.input(&mut self.shader, inst);
                return self.rewriter().replace(position, value);
            }
            (Op::Emit, _) if inst.target == 0 => self.finish(),
            _ => {}
        }
        self.rewriter().copy(position);
    }

    fn before_control(&mut self, position: usize) {
        let returns = self.rewriter().old.insts()[position].op == Op::Return;
        if returns && self.shader.interface.profile.stage != Stage::Geometry {
            self.finish();
        }
    }
}
