//! The state that acts on a pixel: flat shading and point sprites before its shader, and the alpha test and fog after.

use umbrage_interface::{ComponentType, Element, Interface, Interpolation, SystemValue};

use super::linking::{FLAT_LOCATION, FOG_LOCATION};
use super::shader::{EmulatedShader, has_words};
use super::{FixedFunction, Parameter, find, is_named, is_of_direct3d_9, varying};
use umbrage_vsir::{Inst, Lane, Modifier, Op, Operand, Scalar, Type};

/// The positions of the inputs and the output that matter.
pub(super) struct PixelPlan {
    target: Option<usize>,
    tests_alpha: bool,
    sprite: Option<usize>,
    fog: Option<usize>,
    /// Each colour with its copy that is not interpolated, where the shading is not yet known.
    flat_colours: [Option<(usize, usize)>; 2],
}

impl PixelPlan {
    /// Adds the inputs that the state needs.
    pub(super) fn plan(interface: &mut Interface, state: &FixedFunction) -> Self {
        let is_first =
            |it: &Element| (it.system_value, it.index) == (SystemValue::Target, 0) && has_words(it);
        let target = interface.outputs.iter().position(is_first);
        let is_float = target.is_some_and(|target| interface.outputs[target].ty == ComponentType::Float);
        let may_be_flat = is_of_direct3d_9(interface) && state.is_set(Parameter::FlatShading);
        let (inputs, mut flat_colours) = (&mut interface.inputs, [None; 2]);
        if may_be_flat && state.is_dynamic(Parameter::FlatShading) {
            flat_colours = [0, 1].map(|index| {
                let (colour, copy) =
                    (find(inputs, "COLOR", index)?, varying("COLOR", index, FLAT_LOCATION + index));
                inputs.push(Element { interpolation: Interpolation::Constant, ..copy });
                Some((colour, inputs.len() - 1))
            });
        } else if may_be_flat {
            inputs
                .iter_mut()
                .filter(|it| is_named(it, "COLOR"))
                .for_each(|it| it.interpolation = Interpolation::Constant);
        }
        let fog = (is_float && state.is_set(Parameter::FogMode)).then(|| {
            find(inputs, "FOG", 0).filter(|&own| inputs[own].ty == ComponentType::Float).unwrap_or_else(
                || {
                    inputs.push(varying("FOG", 0, FOG_LOCATION));
                    inputs.len() - 1
                },
            )
        });
        let sprite = state.is_set(Parameter::PointSprite).then(|| {
            let (system_value, place) = (SystemValue::PointCoordinate, varying("POINT", 0, 0));
            inputs.push(Element { system_value, register: None, mask: 0b11, used: 0b11, ..place });
            inputs.len() - 1
        });
        Self { target, tests_alpha: state.is_set(Parameter::AlphaFunction), sprite, fog, flat_colours }
    }

    /// What stands for a load of an input.
    pub(super) fn input(&self, shader: &mut EmulatedShader, load: Inst) -> Operand {
        let (index, value) = (load.target as usize, shader.code().emit(load, &[Operand::NONE]));
        let is_coordinate =
            value.scalar == Scalar::Float && is_named(&shader.interface.inputs[index], "TEXCOORD");
        let (switch, other) = match self.flat_colours.into_iter().flatten().find(|it| it.0 == index) {
            Some((_, copy)) => {
                (Parameter::FlatShading, shader.code().emit(load.on(copy as u32), &[Operand::NONE]))
            }
            None if let Some(sprite) = self.sprite.filter(|_| is_coordinate) => {
                let (load, code) = (Inst::new(Op::LoadInput, Scalar::Float.vector(2)), shader.code());
                let place = code.emit(load.on(sprite as u32), &[Operand::NONE]);
                let lanes: [Lane; 4] = code.lanes(place);
                (Parameter::PointSprite, code.gather(Scalar::Float, &lanes[..value.width()]))
            }
            None => return value,
        };
        let is_off = shader.is(switch, 0);
        shader.code().choose(is_off, value, other)
    }

    pub(super) fn finish(&self, shader: &mut EmulatedShader) {
        let Some(target) = self.target else { return };
        let colour = shader.output(target);
        if self.tests_alpha {
            test_alpha(shader, colour);
        }
        if let Some(input) = self.fog {
            let lanes = shader.interface.outputs[target].width().min(3);
            let (share, fog) = (unfogged_share(shader, input), shader.read(Parameter::FogColour, 0));
            let (is_clear, code) = (shader.is(Parameter::FogMode, 0), shader.code());
            let [own, fog] = [colour, fog].map(|it| code.swizzle(it, 0..lanes));
            let less_fog = code.modify(fog, Modifier::Negate);
            let operands = [code.op(Op::FAdd, &[own, less_fog]), code.spread(share, lanes), fog];
            let mixed = code.op(Op::FMad, &operands);
            let mixed = code.choose(is_clear, own, mixed);
            shader.store(target, mixed.ty().mask(), mixed);
        }
    }
}

/// A `D3DCMPFUNC` less 1 has a bit for each of less, equal and greater. A NaN passes where both of those ends do.
fn test_alpha(shader: &mut EmulatedShader, colour: Operand) {
    let is_integer = shader.has(Parameter::AlphaInteger);
    let reference = if is_integer { Parameter::AlphaInteger } else { Parameter::AlphaReference };
    let [function, reference] = [Parameter::AlphaFunction, reference].map(|it| shader.read(it, 0));
    let code = shader.code();
    let (mut alpha, bits) = (code.swizzle(colour, [3]), code.with_int(Op::ISub, function, 1));
    let mut comparisons = [Op::FLt, Op::FEq, Op::FNe];
    if is_integer {
        (alpha, comparisons) = (code.op(Op::Bitcast, &[alpha]), [Op::ULt, Op::IEq, Op::INe]);
    }
    let [is_less, is_equal, is_unequal] = comparisons;
    let [less, equal, greater] = [1, 2, 4].map(|bit| code.has_bits(bits, bit));
    let unequal = code.op(Op::And, &[less, greater]);
    let mut passes = code.splat(Type::BOOL, 0);
    for (is_wanted, op, operands) in [
        (less, is_less, [alpha, reference]),
        (equal, is_equal, [alpha, reference]),
        (greater, is_less, [reference, alpha]),
        (unequal, is_unequal, [alpha, reference]),
    ] {
        let holds = code.op(op, &operands);
        let counts = code.op(Op::And, &[holds, is_wanted]);
        passes = code.op(Op::Or, &[passes, counts]);
    }
    let fails = code.op(Op::Not, &[passes]);
    code.emit(Inst::new(Op::Discard, Type::VOID), &[fails]);
}

fn unfogged_share(shader: &mut EmulatedShader, input: usize) -> Operand {
    let ty = Scalar::Float.vector(shader.interface.inputs[input].width());
    let [end, scale] = [Parameter::FogEnd, Parameter::FogScale].map(|it| shader.read(it, 0));
    let [is_squared, is_linear, is_given] = [2, 3, 4].map(|mode| shader.is(Parameter::FogMode, mode));
    let code = shader.code();
    let coordinate = code.emit(Inst::new(Op::LoadInput, ty).on(input as u32), &[Operand::NONE]);
    let coordinate = code.swizzle(coordinate, [0]);
    let depth = code.op(Op::FMul, &[coordinate, scale]);
    let square = code.op(Op::FMul, &[depth, depth]);
    let exponent = code.choose(is_squared, square, depth);
    let [exponent, negated] = [exponent, coordinate].map(|it| code.modify(it, Modifier::Negate));
    let (decayed, left) = (code.op(Op::Exp2, &[exponent]), code.op(Op::FAdd, &[end, negated]));
    let linear = code.op(Op::FMul, &[left, scale]);
    let share = code.choose(is_linear, linear, decayed);
    let share = code.choose(is_given, coordinate, share);
    code.op(Op::Saturate, &[share])
}
