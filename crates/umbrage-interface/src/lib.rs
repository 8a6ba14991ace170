//! A shader as its host sees it: buffers, bindings, signatures and stage state. Front ends fill an
//! [`Interface`] in, back ends encode it, and reflection returns it. This crate knows no syntax and no
//! encoding.
//!
//! ```
//! use umbrage_interface::{Interface, RegisterClass, Resource, ResourceKind};
//!
//! let mut interface = Interface::new("ps_5_0".parse()?);
//! interface.resources.push(Resource::new("albedo", ResourceKind::Texture));
//! assert_eq!(interface.resources[0].kind.class(), RegisterClass::ShaderResource);
//! # Ok::<(), umbrage_interface::base::UnknownProfile>(())
//! ```

#![warn(missing_docs)]

mod block;
mod buffer;
mod inline;
mod library;
mod linkage;
mod locations;
mod node;
mod packing;
mod record;
mod resource;
mod signature;
mod slot;
mod state;
mod vulkan;

pub use block::{BlockMember, BlockStruct, BlockType};
pub use buffer::{BaseType, Buffer, BufferKind, Member, Type, TypeClass, Variable};
pub use inline::{InlineAction, InlineOperand, InlineSpirv, InlineType, InlineTypeOperand};
pub use library::{Export, RootSignature, Subobject, SubobjectContents};
pub use linkage::{Class, ClassInstance, ClassLinkage, InterfaceSlots};
pub use locations::{VulkanVarying, WhichSignature};
pub use node::{DispatchGridField, Node, NodeFlags, NodeId, NodeLaunch, NodePort};
pub use record::{PayloadAccess, Record, RecordKind};
pub use resource::{
    ConstantRegisters, Dimension, RegisterClass, Resource, ResourceFlags, ResourceKind, TexelType,
    VulkanHints,
};
pub use signature::{ComponentType, Element, Interpolation, Precision, SystemValue};
pub use slot::{Slot, SlotKind};
pub use state::{
    Domain, InputPrimitive, MeshTopology, OutputTopology, Partitioning, ShaderFlags, StageState,
    TessellatorOutput,
};
pub use umbrage_base as base;
use umbrage_base::{Diagnostic, Profile, Span, codes};
pub use vulkan::{
    BufferLayout, Conventions, Declaration, DeclarationKind, FragmentTestMode, SpecialisationConstant,
    VulkanBuiltin,
};

/// All that a host must know to bind and run one shader.
#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    /// What the shader was compiled for.
    pub profile: Profile,
    /// In the order of reflection.
    pub resources: Vec<Resource>,
    /// The contents of constant, texture and structured buffers, in the order of reflection.
    pub buffers: Vec<Buffer>,
    /// The input signature.
    pub inputs: Vec<Element>,
    /// The output signature, of all streams.
    pub outputs: Vec<Element>,
    /// Written by a hull shader, and read by a domain shader. For a mesh shader, the outputs of each primitive.
    pub patch_constants: Vec<Element>,
    /// What it tells the fixed parts of the pipeline.
    pub state: StageState,
    /// What cannot be told from its instructions.
    pub flags: ShaderFlags,
    /// Its interface slots, and the classes that can fill them.
    pub linkage: ClassLinkage,
    /// The rules that it follows as a module for Vulkan.
    pub conventions: Conventions,
    /// The rule that laid its buffers out, if it is from HLSL and for Vulkan.
    pub layout: Option<BufferLayout>,
    /// For Vulkan: each resource that its source declares, used or not, in the order in which DXC binds them.
    pub declarations: Vec<Declaration>,
    /// Those that the source declares, used or not.
    pub specialisation_constants: Vec<SpecialisationConstant>,
    /// The structs that it is handed or hands on. Its parameters come first, in their order. Others may be unused.
    pub records: Vec<Record>,
    /// The inline SPIR-V that its code names. Some may be unused.
    pub inline_spirv: std::sync::Arc<[InlineSpirv]>,
    /// Its place in a work graph, if it is a node.
    pub node: Option<Box<Node>>,
    /// Its names, if it is part of a library.
    pub export: Option<Export>,
    /// For a whole library, the interface of each of its exports. Their resources and buffers are the library's.
    pub exports: Vec<Interface>,
    /// For a whole library, the parts of a state object that it declares.
    pub subobjects: Vec<Subobject>,
    /// In WGSL, MSL and GLSL, what the host binds.
    pub slots: Vec<Slot>,
}

impl Interface {
    /// The input that is `SV_Position` at the pixel's centre, if Direct3D forbids that beside a conservative depth output.
    pub fn position_against_depth(&self) -> Option<usize> {
        use SystemValue::{DepthGreaterEqual, DepthLessEqual, Position};
        let is_conservative = |it: &Element| matches!(it.system_value, DepthGreaterEqual | DepthLessEqual);
        if !self.outputs.iter().any(is_conservative) || self.inputs.iter().any(Element::is_per_sample) {
            return None;
        }
        self.inputs
            .iter()
            .position(|it| it.system_value == Position && it.interpolation == Interpolation::NoPerspective)
    }

    /// Refuses a shader that reads [that input](Self::position_against_depth).
    pub fn check_conservative_depth(&self) -> Result<(), Diagnostic> {
        let message = "beside `SV_DepthGreaterEqual` or `SV_DepthLessEqual`, `SV_Position` must be `centroid` or `sample`";
        match self.position_against_depth().filter(|&at| self.inputs[at].used != 0) {
            Some(_) => Err(Diagnostic::error(codes::BAD_SYSTEM_VALUE, Span::NONE, message)),
            None => Ok(()),
        }
    }

    /// An interface with no resources and empty signatures.
    pub fn new(profile: Profile) -> Self {
        Self {
            profile,
            resources: Vec::new(),
            buffers: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            patch_constants: Vec::new(),
            state: StageState::default(),
            flags: ShaderFlags::empty(),
            linkage: ClassLinkage::default(),
            conventions: Conventions::Direct3d,
            layout: None,
            declarations: Vec::new(),
            specialisation_constants: Vec::new(),
            records: Vec::new(),
            inline_spirv: Default::default(),
            node: None,
            export: None,
            exports: Vec::new(),
            subobjects: Vec::new(),
            slots: Vec::new(),
        }
    }
}
