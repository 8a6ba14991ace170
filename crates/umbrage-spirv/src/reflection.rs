//! What `-fspv-reflect` adds: semantics, the HLSL types of resources, and which counter belongs to which buffer.

use spirv::{Capability, Decoration, Op as Spv};
use umbrage_interface::{Interface, RegisterClass, Resource, ResourceFlags, ResourceKind, TexelType};

use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection};
use crate::resources::SecondVariable;

const HLSL_FUNCTIONALITY: &str = "SPV_GOOGLE_hlsl_functionality1";

impl SpirvEmitter<'_> {
    pub(crate) fn reflect_semantic(&mut self, variable: Id, semantic: &str) {
        if self.options.reflect {
            self.decorate_text(variable, Decoration::UserSemantic, semantic);
        }
    }

    pub(crate) fn reflect_resources(&mut self) {
        let interface = &self.program.interface;
        for (index, resource) in interface.resources.iter().enumerate() {
            let Some(variable) = self.resources.declared[index].map(|it| it.variable).filter(|&id| id != 0)
            else {
                continue;
            };
            if let Some(ty) = user_type(interface, resource) {
                self.module.extension("SPV_GOOGLE_user_type", None, Capability::Shader);
                self.decorate_text(variable, Decoration::UserTypeGOOGLE, &ty);
            }
            if resource.kind.has_counter() {
                let counter = self.declare_part(index, resource, SecondVariable::Counter).variable;
                let operands = [variable, Decoration::CounterBuffer as u32, counter];
                self.module.write(ModuleSection::Decorations, Spv::DecorateId, 0, 0, &operands);
            }
        }
    }

    fn decorate_text(&mut self, id: Id, decoration: Decoration, text: &str) {
        self.module.extension(HLSL_FUNCTIONALITY, None, Capability::Shader);
        self.module.text_after(
            ModuleSection::Decorations,
            Spv::DecorateString,
            &[id, decoration as u32],
            text,
        );
    }
}

/// The type in lower case, and then its argument: `rwtexture2d:<float4>`.
fn user_type(interface: &Interface, resource: &Resource) -> Option<String> {
    use ResourceKind::*;
    let access = match resource.kind {
        Append => "append",
        Consume => "consume",
        _ if resource.flags.contains(ResourceFlags::RASTERISER_ORDERED) => "rasterizerordered",
        kind if kind.class() == RegisterClass::UnorderedAccess => "rw",
        _ => "",
    };
    Some(match resource.kind {
        Sampler => return None,
        AccelerationStructure => "raytracingaccelerationstructure".to_owned(),
        _ if resource.vulkan.input_attachment.is_some() => return None,
        ConstantBuffer | TextureBuffer => resource.kind.name().to_owned(),
        Raw | RwRaw => format!("{access}byteaddressbuffer"),
        Texture | RwTexture => {
            let shape = resource.dimension.name().replace('_', "");
            let texture = if shape == "buffer" { "" } else { "texture" };
            format!("{access}{texture}{shape}:<{}>", texel_type(resource))
        }
        _ => {
            let buffer = interface.buffers.iter().find(|buffer| buffer.name == resource.name);
            let element =
                buffer.and_then(|buffer| buffer.variables.first()).map(|it| format!(":<{}>", it.ty.name));
            format!("{access}structuredbuffer{}", element.unwrap_or_default())
        }
    })
}

fn texel_type(resource: &Resource) -> String {
    let scalar = match resource.texel {
        TexelType::Unorm => "unorm float",
        TexelType::Snorm => "snorm float",
        other => other.name(),
    };
    let width = if resource.channels > 1 { resource.channels.to_string() } else { String::new() };
    let samples = if resource.samples > 0 { format!(",{}", resource.samples) } else { String::new() };
    format!("{scalar}{width}{samples}")
}
