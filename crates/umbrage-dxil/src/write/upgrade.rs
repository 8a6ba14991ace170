//! Brings a program of an earlier model within DXIL's rules.

use umbrage_base::{Diagnostic, Model, Span, Stage};
use umbrage_interface::{ComponentType, Element, Interface, Interpolation, SystemValue, WhichSignature};
use umbrage_vsir::{Builder, Builtin, Function, Inst, Op, Program, Role, Type, ops};

use super::signatures::scalar_of;

/// Varyings keep their registers, so that stages which linked before still do.
pub(super) fn upgrade(program: &mut Program) -> Result<(), Diagnostic> {
    if program.functions.iter().any(|function| function.first_of(ops![CallInterface]).is_some()) {
        return Err(Diagnostic::unsupported(Span::NONE, "class linkage, which DXIL does not have"));
    }
    let interface = &mut *program.interface;
    interface.profile.model = Model::V6_0;
    let is_pixel = interface.profile.stage == Stage::Pixel;
    for input in interface.inputs.iter_mut().filter(|input| input.system_value == SystemValue::SampleIndex) {
        (input.register, input.mask) = (None, 1);
    }
    if is_pixel {
        move_generated_inputs(&mut interface.inputs);
    }
    agree_on_interpolation(&mut interface.inputs, is_pixel);
    agree_on_interpolation(&mut interface.outputs, false);
    if !interface.patch_constants.is_empty() {
        let places = repack_patch_constants(interface)?;
        for function in &mut program.functions {
            let mut accesses = function.search(ops![LoadPatchConstant, StorePatchConstant]);
            while let Some(position) = accesses.next_in(function) {
                function.set_target(position, places[function.insts()[position].target as usize]);
            }
        }
    }
    Ok(())
}

/// In DXIL, nothing that a stage outputs may follow what the rasteriser generates, in one register.
fn move_generated_inputs(inputs: &mut [Element]) {
    let is_generated =
        |it: &Element| matches!(it.system_value, SystemValue::PrimitiveId | SystemValue::IsFrontFace);
    for at in 0..inputs.len() {
        let (register, mask) = (inputs[at].register, inputs[at].mask);
        let follows = |it: &Element| it.register == register && it.mask > mask && !is_generated(it);
        if is_generated(&inputs[at]) && inputs.iter().any(follows) {
            let free = inputs.iter().filter_map(|it| it.register).max().map(|last| last + 1);
            let input = &mut inputs[at];
            (input.register, input.used, input.mask) = (free, input.used.min(1), 1);
        }
    }
}

/// Earlier byte code has a mode only for the inputs that a pixel shader reads. DXIL has one for every register.
fn agree_on_interpolation(elements: &mut [Element], has_modes: bool) {
    for at in 0..elements.len() {
        let (stream, register) = (elements[at].stream, elements[at].register);
        let mut sharers = elements.iter().filter(|it| (it.stream, it.register) == (stream, register));
        elements[at].interpolation = match sharers.clone().find(|it| has_modes && it.used != 0) {
            Some(read) => read.interpolation,
            None if sharers.clone().any(|it| it.system_value == SystemValue::Position) => {
                Interpolation::NoPerspective
            }
            None if sharers.any(|it| it.ty != ComponentType::Float) => Interpolation::Constant,
            None => Interpolation::Linear,
        };
    }
}

/// DXIL wants the factors of a kind to be one array, to the right of what shares its registers. Gives each element's new index.
fn repack_patch_constants(interface: &mut Interface) -> Result<Vec<u32>, Diagnostic> {
    let family = |element: &Element| match element.system_value {
        SystemValue::None => 2,
        SystemValue::TriangleInsideFactor | SystemValue::QuadInsideFactor => 1,
        _ => 0,
    };
    let mut ordered: Vec<_> =
        std::mem::take(&mut interface.patch_constants).into_iter().enumerate().collect();
    ordered
        .sort_by_key(|(_, element)| (family(element), if family(element) == 2 { 0 } else { element.index }));
    let mut places = vec![0; ordered.len()];
    for (place, (old, element)) in (0..).zip(ordered) {
        places[old] = place;
        let row = if family(&element) == 2 { 0 } else { element.index as u8 };
        interface.patch_constants.push(Element { row, ..element });
    }
    let too_many = |_| Diagnostic::limit(Span::NONE, "registers of patch constants", 32);
    interface.pack_signature(WhichSignature::PatchConstant).map_err(too_many)?;
    Ok(places)
}

/// The control point phase of a hull shader that passes its inputs through.
pub(super) fn copy_control_points(interface: &Interface) -> Function {
    let mut builder = Builder::new(Role::ControlPoint, 2 * interface.outputs.len() + 2);
    let point = builder.emit(Inst::of_builtin(Builtin::OutputControlPointId), &[]);
    for (index, output) in (0..).zip(&interface.outputs) {
        let is_source = |input: &Element| {
            input.index == output.index && input.semantic.eq_ignore_ascii_case(&output.semantic)
        };
        let source = interface.inputs.iter().position(is_source).map_or(index, |at| at as u32);
        let Some(input) = interface.inputs.get(source as usize) else { continue };
        let value = builder
            .emit(Inst::new(Op::LoadInput, scalar_of(input).vector(input.width())).on(source), &[point]);
        let value = builder.swizzle(value, 0..input.width().min(output.width()));
        builder.emit(Inst::new(Op::StoreOutput, Type::VOID).on(index).masked(value.ty().mask()), &[value]);
    }
    builder.finish()
}
