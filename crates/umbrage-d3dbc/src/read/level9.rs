//! What the registers of a level 9 profile's code are in its container's interface.

use umbrage_base::Stage;
use umbrage_interface::{Element, Interface, RegisterClass, ResourceKind, SystemValue, TexelType};

use super::bindings::{ConstantRun, RegisterBindings, ResourceSlot, SignaturePort};
use super::survey::{SAMPLERS, Survey};
use crate::level9::{Conversion, Mappings, ScalarMapping};
use crate::token::{D3dbcRegister, Program, RegisterType};

/// The constants that the runtime generates are left at 0, since they only make up for Direct3D 9's rasteriser.
pub(super) fn bind(
    code: &Program<'_>,
    survey: &Survey,
    mappings: &Mappings,
    interface: &Interface,
) -> Result<RegisterBindings, String> {
    if code.version.stage != interface.profile.stage || code.version.major != 2 {
        return Err(format!("a {} shader has level 9 code for {}", interface.profile, code.version));
    }
    let slot = |class: RegisterClass, register: u16| {
        let found = (0..).zip(&interface.resources).find_map(|(resource, it)| {
            let element = u32::from(register).checked_sub(it.register)?;
            (it.kind.class() == class && element < it.count)
                .then_some(ResourceSlot { resource, element: (it.count != 1).then_some(element) })
        });
        found.ok_or_else(|| format!("level 9 code is mapped to {class}{register}, which the shader lacks"))
    };
    let buffer_at = |register| match slot(RegisterClass::ConstantBuffer, register)? {
        ResourceSlot { resource, element: None } => Ok(resource),
        _ => Err(format!("level 9 code cannot read the array of buffers at cb{register}")),
    };
    let mut bindings = RegisterBindings::default();
    for it in &mappings.floats {
        let registers = it.target.into()..u32::from(it.target) + u32::from(it.count);
        let (resource, first) = (buffer_at(it.buffer)?, 4 * u32::from(it.row));
        let conversions = it.conversions;
        bindings.runs.push(ConstantRun {
            file: RegisterType::Constant,
            registers,
            resource,
            first,
            stride: 4,
            conversions,
            is_array: true,
        });
    }
    for (file, scalars) in
        [(RegisterType::Integer, &mappings.integers), (RegisterType::Boolean, &mappings.booleans)]
    {
        for &ScalarMapping { buffer, row, component, target } in scalars {
            bindings.runs.push(ConstantRun {
                file,
                registers: target.into()..u32::from(target) + 1,
                resource: buffer_at(buffer)?,
                first: 4 * u32::from(row) + u32::from(component % 4),
                stride: 1,
                conversions: [Conversion::Int; 4],
                is_array: false,
            });
        }
    }
    for register in (0..SAMPLERS).filter(|register| survey.sampled >> register & 1 != 0) {
        let mapping = mappings.samplers.iter().find(|it| usize::from(it.target) == register);
        let mapping = mapping.ok_or_else(|| format!("nothing is mapped to s{register}"))?;
        let texture = slot(RegisterClass::ShaderResource, mapping.resource.into())?;
        let sampled = &interface.resources[texture.resource as usize];
        let has_floats = matches!(sampled.texel, TexelType::Float | TexelType::Unorm | TexelType::Snorm);
        if sampled.kind != ResourceKind::Texture || !has_floats {
            return Err(format!("level 9 code cannot sample `{}`", sampled.name));
        }
        bindings.samplers[register] = [texture, slot(RegisterClass::Sampler, mapping.sampler.into())?];
    }
    for (elements, is_output) in [(&interface.inputs, false), (&interface.outputs, true)] {
        let port =
            |(index, element)| port(elements, index, element, interface.profile.stage, is_output, survey);
        bindings.ports.extend((0..).zip(elements).filter_map(port));
    }
    Ok(bindings)
}

fn port(
    elements: &[Element],
    index: u32,
    element: &Element,
    stage: Stage,
    is_output: bool,
    survey: &Survey,
) -> Option<SignaturePort> {
    let own = element.register.unwrap_or(0);
    // The position takes no set of texture coordinates.
    let is_before = |it: &&Element| it.system_value == SystemValue::Position && it.register < Some(own);
    let number = u16::try_from(own.saturating_sub(elements.iter().filter(is_before).count() as u32)).ok()?;
    let register = match (stage, is_output, element.system_value) {
        (Stage::Vertex, false, _) => {
            let is_it = |it: &&super::survey::DeclaredVarying| {
                it.destination.register.file == RegisterType::Input && u32::from(it.index) == own
            };
            survey.declared.iter().find(is_it)?.destination.register
        }
        (Stage::Vertex, true, SystemValue::Position) => D3dbcRegister::new(RegisterType::Position, 0),
        (Stage::Vertex, true, SystemValue::None) if number < 8 => {
            D3dbcRegister::new(RegisterType::TexCoord, number)
        }
        (Stage::Pixel, false, SystemValue::None) if number < 8 => {
            D3dbcRegister::new(RegisterType::Texture, number)
        }
        (Stage::Pixel, true, SystemValue::Target) if number < 4 => {
            D3dbcRegister::new(RegisterType::Target, number)
        }
        (Stage::Pixel, true, SystemValue::Depth) => D3dbcRegister::new(RegisterType::Depth, 0),
        _ => return None,
    };
    // What ends a register but does not start it is reversed, since `ps_2_0` has a swizzle for that.
    let first = element.first_component() as u8;
    let is_reversed = first > 0 && element.mask >= 8;
    let component = |lane: u8| if is_reversed { 3 - lane } else { (first + lane).min(3) };
    let components = [0, 1, 2, 3].map(|lane| (usize::from(lane) < element.width()).then(|| component(lane)));
    Some(SignaturePort { register, element: index, components })
}
