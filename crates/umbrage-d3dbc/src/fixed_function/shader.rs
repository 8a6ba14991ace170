//! A shader that is being copied, with what it has stored to its outputs so far.

use smallvec::SmallVec;
use umbrage_interface::{ComponentType, Element, Interface, SystemValue};
use umbrage_vsir::rewrite::Rewriter;
use umbrage_vsir::{
    Builder, Constant, Function, Inst, Lane, Op, Operand, Scalar, Traits, Type, Variable, lanes_of,
};

use super::linking::default_value;
use super::{FixedFunction, Parameter};

pub(super) fn is_kept(output: &Element) -> bool {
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
pub(super) struct TrackedOutput {
    /// Its position among those that are kept.
    kept: Option<u32>,
    stored: u8,
    lanes: [Option<Lane>; 4],
    /// Holds it in place of `lanes`, if it is stored to inside a construct.
    variable: Option<u32>,
}

pub(super) fn outputs(function: &mut Function, interface: &Interface) -> SmallVec<[TrackedOutput; 16]> {
    let mut positions = 0..;
    let output = |it| TrackedOutput {
        kept: is_kept(it).then(|| positions.next()).flatten(),
        ..TrackedOutput::default()
    };
    let (mut outputs, mut nested_until): (SmallVec<_>, _) =
        (interface.outputs.iter().map(output).collect(), 0);
    for position in 0..function.insts().len() {
        let inst = function.insts()[position];
        if inst.op.is(Traits::OPENS) {
            nested_until = nested_until.max(inst.target as usize);
        } else if inst.op == Op::StoreOutput {
            let output: &mut TrackedOutput = &mut outputs[inst.target as usize];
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
pub(super) fn store_defaults(function: &mut Function, interface: &Interface, outputs: &[TrackedOutput]) {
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
pub(super) struct EmulatedShader<'a> {
    pub rewriter: Rewriter,
    pub interface: &'a mut Interface,
    state: &'a FixedFunction,
    outputs: SmallVec<[TrackedOutput; 16]>,
}

impl<'a> EmulatedShader<'a> {
    pub(super) fn new(
        function: &mut Function,
        interface: &'a mut Interface,
        state: &'a FixedFunction,
    ) -> Self {
        let outputs = outputs(function, interface);
        Self { rewriter: Rewriter::new(function), interface, state, outputs }
    }

    /// Gives each component that the shader never writes its default.
    pub(super) fn store_defaults(&mut self) {
        store_defaults(&mut self.rewriter.builder.function, self.interface, &self.outputs);
    }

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
        let TrackedOutput { stored, mut lanes, variable, .. } = self.outputs[output];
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

    pub(super) fn note_store(&mut self, inst: Inst, value: Operand) {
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
