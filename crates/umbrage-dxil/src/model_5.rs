//! Makes a program into one of model 5, if it uses nothing newer.

use umbrage_base::{Model, Stage};
use umbrage_interface::{ResourceFlags, ShaderFlags, SystemValue};
use umbrage_vsir::{Op, Program, Traits};

use crate::error::{Error, Result};

pub(crate) fn lower(program: &mut Program) -> Result<()> {
    if let Some(what) = newer_feature(program) {
        return Err(Error::unsupported(0, format_args!("{what} in byte code of model 5")));
    }
    let is_indexed = program.functions.iter().any(|function| {
        let handles = function.insts().iter().filter(|inst| matches!(inst.op, Op::Resource | Op::View));
        handles.flat_map(|handle| function.operands(handle)).any(|index| index.value.inst().is_some())
    });
    let interface = &mut program.interface;
    let needs_ranges = interface.resources.iter().any(|resource| {
        let registers = [14, 128, 16, 64][resource.kind.class() as usize];
        resource.space != 0
            || resource.count == 0
            || resource.register.saturating_add(resource.count) > registers
    });
    interface.profile.model = if is_indexed || needs_ranges { Model::V5_1 } else { Model::V5_0 };
    // Model 6 gives the sample index no register.
    let next = interface.inputs.iter().filter_map(|input| input.register).max().map_or(0, |last| last + 1);
    if let Some(input) =
        interface.inputs.iter_mut().find(|input| input.system_value == SystemValue::SampleIndex)
    {
        input.register.get_or_insert(next);
    }
    // Model 5 declares only the inputs that are used, and these take effect by being declared.
    if interface.flags.contains(ShaderFlags::PER_SAMPLE) {
        interface
            .inputs
            .iter_mut()
            .filter(|input| input.is_per_sample())
            .for_each(|input| input.used = input.mask);
    }
    Ok(())
}

fn newer_feature(program: &Program) -> Option<String> {
    let interface = &program.interface;
    if !Stage::CLASSIC.contains(&interface.profile.stage) {
        return Some(format!("the {} stage", interface.profile.stage.long_name()));
    }
    let mut elements = interface.inputs.iter().chain(&interface.outputs);
    if let Some(element) =
        elements.find(|it| matches!(it.system_value, SystemValue::Barycentrics | SystemValue::ShadingRate))
    {
        return Some(format!("`{}`", element.semantic));
    }
    if interface.flags.contains(ShaderFlags::PRESERVE_DENORMALS) {
        return Some("preserving denormals".into());
    }
    if interface.resources.iter().any(|resource| resource.flags.contains(ResourceFlags::HEAP)) {
        return Some("a descriptor heap".into());
    }
    program
        .functions
        .iter()
        .flat_map(|function| function.insts().iter().map(move |inst| (function, inst)))
        .find_map(|(function, inst)| {
            let mut scalars =
                function.operands(inst).iter().map(|operand| operand.scalar).chain([inst.ty.scalar]);
            match inst.op {
                _ if scalars.any(|scalar| scalar.needs_model_6()) => {
                    Some("16-bit floats and 64-bit integers".into())
                }
                op if op.is(Traits::MODEL_6) => Some(format!("`{op}`")),
                op if op.is(Traits::READS_QUAD) && interface.profile.stage != Stage::Pixel => {
                    Some("derivatives in a compute shader".into())
                }
                _ => None,
            }
        })
}
