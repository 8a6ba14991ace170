//! What changes how a module is lowered.

use umbrage_base::{Language, Model, Profile, Rule};
use umbrage_interface::{BufferLayout, Conventions};
use umbrage_vsir::Capabilities;

use crate::RegisterModel;
use crate::layout::{AlignedLayout, BufferUse, Layout};

/// How to lower an entry point.
#[derive(Clone, Debug)]
pub struct Options {
    /// The stage and model whose interface the shader has. For a level 9 profile, that of model 4.
    pub profile: Profile,
    /// What the source means.
    pub language: Language,
    /// What the target can do.
    pub capabilities: Capabilities,
    /// What shapes the interface, if it is for Vulkan.
    pub vulkan: Option<VulkanOptions>,
    /// In model 5.0, where each element of an array of resources is otherwise a resource of its own, the array is one.
    pub keeps_resource_arrays: bool,
    /// Who gives out registers, which a language with constant registers needs.
    pub register_model: Option<&'static dyn RegisterModel>,
    /// The program gets marks and a description of the source for a debugger, which only SPIR-V takes.
    pub debug_info: bool,
    /// FXC's `-Gis`: no rewrite may change a float result.
    pub ieee_strict: bool,
    /// FXC's `-Od`.
    pub skip_optimisation: bool,
    /// FXC's `-Od`, `-O0` and `-Gfp`: a loop is unrolled only if it says so, or must be.
    pub keeps_loops: bool,
    /// `-enable_unbounded_descriptor_tables`.
    pub unbounded_tables: bool,
    /// `-auto-binding-space`: the space of a resource that has no `register`. A library then binds those too.
    pub default_space: Option<u32>,
    /// `-all_resources_bound`.
    pub all_resources_bound: bool,
    /// `-res_may_alias`.
    pub resources_may_alias: bool,
    /// Runs the verifier on the module once the varyings pass has added to it.
    pub verify: bool,
    /// The values that an effect gives to uniform parameters of the entry point.
    pub arguments: Vec<(crate::VariableId, crate::ExprId)>,
}

/// The choices that shape the interface of a module for Vulkan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VulkanOptions {
    /// With `None`, DXC's from shader model 6 on, and Direct3D's before.
    pub conventions: Option<Conventions>,
    /// `-fvk-use-dx-layout` and its kin. With `None`, the conventions choose.
    pub layout: Option<BufferLayout>,
    /// `-fspv-flatten-resource-arrays`: each element of an array of textures or samplers has a binding of its own.
    pub flatten_resource_arrays: bool,
    /// `-fspv-preserve-bindings`: resources that the shader does not use are declared too.
    pub preserve_bindings: bool,
    /// `-fvk-stage-io-order=alpha`: under DXC's conventions, varyings take locations in the order of their semantics.
    pub alphabetical_locations: bool,
}

impl VulkanOptions {
    /// The conventions that a shader of this model follows.
    pub fn conventions_at(self, model: Model) -> Conventions {
        self.conventions.unwrap_or(if model >= Model::V6_0 {
            Conventions::Dxc
        } else {
            Conventions::Direct3d
        })
    }
}

impl Options {
    /// The conventions that the interface follows. Byte code has Direct3D's.
    pub(crate) fn conventions(&self) -> Conventions {
        self.vulkan.map_or(Conventions::Direct3d, |vulkan| vulkan.conventions_at(self.profile.model))
    }

    /// Whether registers, layouts and signatures are those that DXC gives a shader for Direct3D 12.
    pub(crate) fn has_dxil_interface(&self) -> bool {
        self.vulkan.is_none() && self.profile.model >= Model::V6_0
    }

    /// FXC's defaults, for byte code.
    pub fn new(profile: Profile) -> Self {
        Self {
            profile,
            language: Language::default().at(profile.model),
            capabilities: Capabilities::byte_code(profile),
            vulkan: None,
            keeps_resource_arrays: false,
            register_model: None,
            debug_info: false,
            ieee_strict: false,
            skip_optimisation: false,
            keeps_loops: false,
            unbounded_tables: false,
            default_space: None,
            all_resources_bound: false,
            resources_may_alias: false,
            verify: cfg!(debug_assertions),
            arguments: Vec::new(),
        }
    }

    /// Whether the target declares buffers with their types. Constant registers have none.
    pub(crate) fn has_typed_buffers(&self) -> bool {
        self.vulkan.is_some() && !self.language.has(Rule::ConstantRegisters)
    }

    /// The rule that lays typed buffers out.
    pub(crate) fn buffer_layout(&self) -> Option<BufferLayout> {
        let is_dxc = self.conventions() == Conventions::Dxc;
        let default = if is_dxc { BufferLayout::Relaxed } else { BufferLayout::Direct3d };
        Some(self.vulkan.filter(|_| self.has_typed_buffers())?.layout.unwrap_or(default))
    }

    /// Where the components of a buffer's contents lie.
    pub(crate) fn layout_of(&self, buffer: BufferUse) -> Layout {
        let is_dxc = self.conventions() == Conventions::Dxc;
        let aligned = |is_relaxed| AlignedLayout { is_extended: buffer == BufferUse::Constant, is_relaxed };
        match (self.buffer_layout().unwrap_or(BufferLayout::Direct3d), buffer) {
            _ if self.language.has(Rule::ConstantRegisters) && buffer != BufferUse::Structured => {
                Layout::Registers
            }
            (BufferLayout::Relaxed, _) => Layout::Aligned(aligned(true)),
            (BufferLayout::OpenGl, _) => Layout::Aligned(aligned(false)),
            (BufferLayout::Scalar, _) | (_, BufferUse::Structured) => Layout::Packed,
            (_, BufferUse::PushConstants) if is_dxc => Layout::Packed,
            _ if is_dxc || self.has_dxil_interface() => Layout::MixedRows,
            _ => Layout::Rows,
        }
    }

    /// The register model, if the language asks for one.
    pub(crate) fn constant_registers(&self) -> Option<&'static dyn RegisterModel> {
        self.register_model.filter(|_| self.language.has(Rule::ConstantRegisters))
    }
}
