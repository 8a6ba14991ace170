//! WGSL, MSL and GLSL, which naga prints.

use umbrage_base::Diagnostic;
use umbrage_interface::SlotKind;
use umbrage_naga::{Language, Placement};
use umbrage_vsir::Program;

use crate::{Options, Output, Target};

pub(crate) fn write(mut program: Program, options: &Options) -> Result<Output, Diagnostic> {
    let language = match options.target {
        Target::Wgsl => Language::Wgsl,
        Target::Msl => Language::Msl,
        _ => Language::Glsl,
    };
    // None of these languages has push constants everywhere, so they are a buffer like any other.
    program.interface.resources.iter_mut().for_each(|resource| resource.vulkan.push_constant = false);
    crate::vulkan::prepare(&mut program, options)?;
    let resources = &program.interface.resources;
    let bindings = match language {
        Language::Wgsl => umbrage_spirv::program_bindings(&program, &options.spirv)?,
        _ => umbrage_spirv::bindings(resources, &options.spirv),
    };
    let placements = Vec::from_iter(resources.iter().zip(bindings).map(|(resource, place)| {
        let mut shifts = options.spirv.shifts.iter();
        let shift = shifts.rfind(|it| {
            it.class == resource.kind.class() && it.space.is_none_or(|space| space == resource.space)
        });
        let slot = resource.register.saturating_add(shift.map_or(0, |shift| shift.amount));
        Placement { group: place.set, binding: place.binding, counter: place.counter, slot }
    }));
    let settings = umbrage_naga::Options {
        language,
        versions: options.versions,
        entry_point: options.entry_point,
        placements: &placements,
    };
    let mut translation = umbrage_naga::translate(&program, &settings)?;
    translation.slots.retain(|slot| language != Language::Glsl || slot.kind != SlotKind::Sampler);
    program.interface.slots = translation.slots;
    Ok(Output {
        module: Some(Box::new(translation.module)),
        ..Output::new(translation.text.into_bytes(), Some(program.interface))
    })
}
