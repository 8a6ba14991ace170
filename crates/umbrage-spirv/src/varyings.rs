//! Where each signature element lives in Vulkan, and the declaration of its variable.

use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Decoration, Op as Spv, StorageClass};
use umbrage_base::Stage;
use umbrage_interface::{ComponentType, Element, Interface, Interpolation, SystemValue, WhichSignature};

use crate::builtins::builtin_type;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection, SpirvScalar};
use crate::values::SpirvLane;

/// The variable that holds a signature element.
#[derive(Clone, Copy)]
pub(crate) struct ElementVariable {
    pub variable: Id,
    pub class: StorageClass,
    pub number: SpirvScalar,
    pub builtin: Option<BuiltIn>,
    /// If the variable is an array of scalars, the index of the element's first.
    pub first_scalar: Option<u32>,
    /// A variable with a location, which takes a copy of a built-in that the next stage cannot read.
    pub mirror: Option<Id>,
}

/// Stores to an element, gathered until the block ends.
pub(crate) struct PendingStore {
    pub signature: WhichSignature,
    pub index: usize,
    pub lanes: [Option<SpirvLane>; 4],
}

/// A storage class, a location and a source of blending.
type VaryingKey = (StorageClass, u32, Option<u8>);

pub(crate) struct Varyings {
    /// Each signature in turn.
    variables: SmallVec<[Option<ElementVariable>; 16]>,
    pub builtins: SmallVec<[(BuiltIn, StorageClass, Id); 4]>,
    /// Those of [`Element::varying`].
    typed: SmallVec<[(VaryingKey, Id); 8]>,
    pub pending: SmallVec<[PendingStore; 8]>,
}

impl Varyings {
    pub(crate) fn new(interface: &Interface) -> Self {
        let elements = interface.inputs.len() + interface.outputs.len() + interface.patch_constants.len();
        Self {
            variables: SmallVec::from_elem(None, elements),
            builtins: SmallVec::new(),
            typed: SmallVec::new(),
            pending: SmallVec::new(),
        }
    }
}

pub(crate) fn is_sampled(interpolation: Interpolation) -> bool {
    matches!(interpolation, Interpolation::Sample | Interpolation::NoPerspectiveSample)
}

impl<'a> SpirvEmitter<'a> {
    pub(crate) fn elements(&self, signature: WhichSignature) -> &'a [Element] {
        self.program.interface.signature(signature)
    }

    /// The vertices, control points or primitives of which a signature has one each, or 0.
    pub(crate) fn vertices(&self, signature: WhichSignature) -> u32 {
        let state = &self.program.interface.state;
        match (self.stage, signature) {
            (Stage::Hull | Stage::Domain | Stage::Geometry, WhichSignature::Input) => {
                state.input_vertices.max(1)
            }
            (Stage::Hull | Stage::Mesh, WhichSignature::Output) => state.output_vertices.max(1),
            (Stage::Mesh, WhichSignature::PatchConstant) => state.output_primitives.max(1),
            _ => 0,
        }
    }

    /// The same for one element.
    pub(crate) fn vertices_of(&self, signature: WhichSignature, element: &Element) -> u32 {
        if element.system_value == SystemValue::DeviceIndex { 0 } else { self.vertices(signature) }
    }

    /// Declares the element's variable if that is not done.
    pub(crate) fn element_variable(&mut self, signature: WhichSignature, index: usize) -> ElementVariable {
        let before = [WhichSignature::Input, WhichSignature::Output].into_iter().take(signature as usize);
        let slot = before.map(|signature| self.elements(signature).len()).sum::<usize>() + index;
        let declared = self.varyings.variables[slot]
            .unwrap_or_else(|| self.declare(signature, &self.elements(signature)[index]));
        *self.varyings.variables[slot].insert(declared)
    }

    /// Declares the elements that no code uses, but that the next stage may read or the host may look for.
    pub(crate) fn declare_unused_elements(&mut self) {
        let interface = &self.program.interface;
        for signature in WhichSignature::ALL {
            for (index, element) in self.elements(signature).iter().enumerate() {
                let is_built_in = interface.is_built_in(signature, element);
                let is_wanted = match signature.is_input(self.stage) {
                    true => self.options.preserve_interface && (is_built_in || element.register.is_some()),
                    false => !self.follows_direct3d() || self.stage != Stage::Pixel && !is_built_in,
                };
                if is_wanted {
                    self.element_variable(signature, index);
                }
            }
        }
    }

    fn declare(&mut self, signature: WhichSignature, element: &Element) -> ElementVariable {
        let is_input = signature.is_input(self.stage);
        let class = if is_input { StorageClass::Input } else { StorageClass::Output };
        let Some((builtin, mut first_scalar)) = self.builtin_of(signature, element) else {
            let number = self.located_number(signature, element);
            let varying =
                element.varying.as_ref().map(|varying| (class, varying.location, varying.blend_index));
            let known =
                self.varyings.typed.iter().find(|known| Some(known.0) == varying).map(|known| known.1);
            let variable = known.unwrap_or_else(|| self.declare_located(signature, class, element, number));
            self.varyings
                .typed
                .extend(varying.filter(|_| known.is_none()).map(|varying| (varying, variable)));
            return ElementVariable {
                variable,
                class,
                number,
                builtin: None,
                first_scalar: None,
                mirror: None,
            };
        };
        let length = match builtin {
            BuiltIn::ClipDistance | BuiltIn::CullDistance => {
                let same = self
                    .elements(signature)
                    .iter()
                    .filter(|it| it.system_value == element.system_value && it.stream == 0);
                let scalars = |elements: &mut dyn Iterator<Item = &Element>| {
                    elements.map(Element::width).sum::<usize>() as u32
                };
                first_scalar = Some(scalars(
                    &mut same
                        .clone()
                        .filter(|it| (it.index, it.register) < (element.index, element.register)),
                ));
                scalars(&mut { same })
            }
            BuiltIn::TessLevelOuter => 4,
            BuiltIn::TessLevelInner => 2,
            BuiltIn::SampleMask => 1,
            _ => 0,
        };
        let known = self.varyings.builtins.len();
        let variable = self.builtin(builtin, class, [length, self.vertices_of(signature, element)]);
        if self.varyings.builtins.len() > known {
            self.decorate_builtin_element(variable, element, builtin);
            if (self.stage, signature) == (Stage::Mesh, WhichSignature::PatchConstant) {
                self.module.decorate(variable, Decoration::PerPrimitiveEXT, None);
            }
        }
        // A geometry shader can read these only from a location, which the source may have given to another.
        let is_mirrored = matches!(builtin, BuiltIn::Layer | BuiltIn::ViewportIndex)
            && matches!(self.stage, Stage::Vertex | Stage::Domain)
            && !self.program.interface.has_own_locations(signature);
        let mirror = is_mirrored.then(|| self.declare_located(signature, class, element, SpirvScalar::Uint));
        ElementVariable {
            variable,
            class,
            number: builtin_type(builtin).0,
            builtin: Some(builtin),
            first_scalar,
            mirror,
        }
    }

    fn decorate_builtin_element(&mut self, variable: Id, element: &Element, builtin: BuiltIn) {
        // The built-in itself says whether it has perspective.
        let place = match element.interpolation {
            Interpolation::Sample | Interpolation::NoPerspectiveSample => Interpolation::Sample,
            _ if builtin == BuiltIn::FragCoord => Interpolation::Linear,
            Interpolation::Centroid | Interpolation::NoPerspectiveCentroid => Interpolation::Centroid,
            _ => Interpolation::Linear,
        };
        if builtin == BuiltIn::FragCoord || element.system_value == SystemValue::Barycentrics {
            self.decorate_interpolation(variable, place);
        }
        self.reflect_semantic(variable, &element.semantic);
    }

    /// The type of an element's words. Direct3D links stages by bits alone, so there all integers are unsigned.
    fn located_number(&self, signature: WhichSignature, element: &Element) -> SpirvScalar {
        let is_outermost = matches!(
            (self.stage, signature),
            (Stage::Vertex, WhichSignature::Input) | (Stage::Pixel, WhichSignature::Output)
        );
        match element.ty {
            ComponentType::Int if is_outermost || !self.follows_direct3d() => SpirvScalar::Sint,
            ComponentType::Float => SpirvScalar::Float,
            _ => SpirvScalar::Uint,
        }
    }

    fn declare_located(
        &mut self,
        signature: WhichSignature,
        class: StorageClass,
        element: &Element,
        number: SpirvScalar,
    ) -> Id {
        let width =
            if self.target_swizzle(signature, element).is_some() { 4 } else { element.width().max(1) };
        let mut ty = match element.varying.as_deref() {
            Some(varying) => self.varying_type(varying),
            None => self.module.ty(number, width),
        };
        let is_per_vertex = signature == WhichSignature::Input && self.is_per_vertex(element);
        if is_per_vertex || self.vertices(signature) != 0 {
            ty = self.module.array(ty, if is_per_vertex { 3 } else { self.vertices(signature) });
        }
        let variable = self.module.variable(class, ty);
        self.name_varying(variable, class, element);
        let first = element.varying.as_ref().map(|varying| varying.location);
        let Some(mut location) = first.or_else(|| self.program.interface.location(signature, element)) else {
            return self.refuse(format_args!("`{}` in this stage", element.semantic)).id;
        };
        let mut blend_index = element.varying.as_ref().and_then(|varying| varying.blend_index).map(u32::from);
        if self.options.dual_source_blending
            && (self.stage, class) == (Stage::Pixel, StorageClass::Output)
            && location < 2
        {
            blend_index = blend_index.or(Some(std::mem::take(&mut location)));
        }
        if blend_index.is_some() {
            self.module.decorate(variable, Decoration::Index, blend_index);
        }
        self.module.decorate(variable, Decoration::Location, Some(location));
        if element.location.is_none() && (1..4).contains(&element.first_component()) {
            self.module.decorate(variable, Decoration::Component, Some(element.first_component() as u32));
        }
        if signature == WhichSignature::PatchConstant {
            let decoration =
                if self.stage == Stage::Mesh { Decoration::PerPrimitiveEXT } else { Decoration::Patch };
            self.module.decorate(variable, decoration, None);
        }
        self.decorate_stream(variable, element.stream);
        if is_per_vertex {
            self.enable_builtin(BuiltIn::BaryCoordKHR);
            self.module.decorate(variable, Decoration::PerVertexKHR, None);
        } else if (self.stage, class) == (Stage::Pixel, StorageClass::Input) {
            self.decorate_interpolation(
                variable,
                if number == SpirvScalar::Float { element.interpolation } else { Interpolation::Constant },
            );
        }
        variable
    }

    /// Engines find DXC's varyings by their names, so those are there even with no debug information.
    fn name_varying(&mut self, variable: Id, class: StorageClass, element: &Element) {
        let Some(varying) = &element.varying else {
            self.name(variable, format_args!("{}{}", element.semantic, element.index));
            if self.options.reflect {
                self.reflect_semantic(variable, &format!("{}{}", element.semantic, element.index));
            }
            return;
        };
        let prefix = if class == StorageClass::Input { "in.var." } else { "out.var." };
        self.module.text(ModuleSection::Names, Spv::Name, variable, &[prefix, &varying.semantic].concat());
        self.reflect_semantic(variable, &varying.semantic);
    }

    pub(crate) fn decorate_stream(&mut self, variable: Id, stream: u8) {
        if stream != 0 {
            self.module.capability(Capability::GeometryStreams);
            self.module.decorate(variable, Decoration::Stream, Some(stream.into()));
        }
    }

    /// The swizzle of a render target, which then has all four components.
    pub(crate) fn target_swizzle(&self, signature: WhichSignature, element: &Element) -> Option<[u8; 4]> {
        let is_target = signature == WhichSignature::Output && element.system_value == SystemValue::Target;
        let swizzle = self.options.target_swizzles.get(element.index as usize).copied();
        swizzle.filter(|&swizzle| is_target && swizzle != [0, 1, 2, 3] && element.varying.is_none())
    }

    /// Whether a pixel shader's input is an array of its values at the vertices.
    pub(crate) fn is_per_vertex(&self, input: &Element) -> bool {
        let inputs = self.elements(WhichSignature::Input);
        let is_together = |other: &Element| match (&input.varying, &other.varying) {
            (Some(own), Some(other)) => own.location == other.location,
            _ => other.register == input.register,
        };
        self.usage.per_vertex.iter().any(|&read| is_together(&inputs[read as usize]))
            && !self.program.interface.is_built_in(WhichSignature::Input, input)
    }

    fn decorate_interpolation(&mut self, variable: Id, interpolation: Interpolation) {
        let decorations: &[Decoration] = match interpolation {
            Interpolation::Constant => &[Decoration::Flat],
            Interpolation::Linear => &[],
            Interpolation::Centroid => &[Decoration::Centroid],
            Interpolation::Sample => &[Decoration::Sample],
            Interpolation::NoPerspective => &[Decoration::NoPerspective],
            Interpolation::NoPerspectiveCentroid => &[Decoration::NoPerspective, Decoration::Centroid],
            Interpolation::NoPerspectiveSample => &[Decoration::NoPerspective, Decoration::Sample],
        };
        decorations.iter().for_each(|&decoration| self.module.decorate(variable, decoration, None));
        if decorations.contains(&Decoration::Sample) {
            self.module.capability(Capability::SampleRateShading);
        }
    }
}
