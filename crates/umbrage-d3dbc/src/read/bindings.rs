//! What the registers in use are in the interface.

use std::ops::Range;

use crate::fixed_function::{SPARE_LOCATION, location_of, varying};
use smallvec::SmallVec;
use umbrage_interface::{
    ComponentType, ConstantRegisters, Dimension, Element, Interface, Interpolation, Resource, ResourceFlags,
    ResourceKind, SystemValue, TexelType,
};

use super::ReadOptions;
use super::survey::{DeclaredVarying, SAMPLERS, Survey, is_output};
use crate::ConstantTable;
use crate::constants::{ConstantBase, RegisterSet};
use crate::level9::Conversion;
use crate::token::{
    D3dbcRegister, DeclarationUsage, DestinationParameter, Program, RegisterType, TextureKind, VersionToken,
};

/// Joins a register to an element of a signature.
#[derive(Clone, Copy)]
pub(super) struct SignaturePort {
    pub register: D3dbcRegister,
    pub element: u32,
    /// For each lane of the element, the component of the register that holds it, if one does.
    pub components: [Option<u8>; 4],
}

/// Neighbouring registers that are neighbouring rows of a constant buffer, or for `b` perhaps words.
#[derive(Clone)]
pub(super) struct ConstantRun {
    pub file: RegisterType,
    pub registers: Range<u32>,
    pub resource: u32,
    /// The word of the buffer at which the first starts.
    pub first: u32,
    /// The words from one to the next.
    pub stride: u32,
    pub conversions: [Conversion; 4],
    /// The source declared an array here, so an index that starts in it is taken to stay in it.
    pub is_array: bool,
}

/// A resource of the interface, and if that is an array, one of its elements.
#[derive(Clone, Copy, Default)]
pub(super) struct ResourceSlot {
    pub resource: u32,
    pub element: Option<u32>,
}

#[derive(Default)]
pub(super) struct RegisterBindings {
    pub ports: SmallVec<[SignaturePort; 12]>,
    /// The first that has a register counts.
    pub runs: SmallVec<[ConstantRun; 3]>,
    /// The texture and the sampler of each register.
    pub samplers: [[ResourceSlot; 2]; SAMPLERS],
    /// See [`ReadOptions::bounds_tables`].
    pub bounds_tables: bool,
}

/// What Direct3D 8, which has no `dcl`, puts in each input of a vertex shader, from the first register on.
const OLD_INPUTS: [(u16, DeclarationUsage, u8); 9] = [
    (0, DeclarationUsage::Position, 0),
    (1, DeclarationUsage::BlendWeight, 0),
    (2, DeclarationUsage::BlendIndices, 0),
    (3, DeclarationUsage::Normal, 0),
    (4, DeclarationUsage::PointSize, 0),
    (5, DeclarationUsage::Colour, 0),
    (7, DeclarationUsage::TexCoord, 0),
    (15, DeclarationUsage::Position, 1),
    (16, DeclarationUsage::Normal, 1),
];
/// The register that `oPos` is said to have, which no varying of its models does.
const POSITION_REGISTER: u32 = 10;

impl RegisterBindings {
    pub(super) fn of(
        code: &Program<'_>,
        survey: &Survey,
        table: &ConstantTable,
        options: &ReadOptions,
    ) -> (Self, Interface) {
        let (mut bindings, mut interface) = (Self::default(), Interface::new(code.version.profile()));
        bindings.bounds_tables = options.bounds_tables && !table.target.is_empty();
        bindings.bind_samplers(&mut interface.resources, survey, table, options);
        bindings.bind_constants(&mut interface.resources, code.version, survey, table, options);
        interface.inputs.reserve(survey.varyings.len());
        for &declared in &survey.declared {
            bindings.bind_varying(&mut interface, declared, code.version);
        }
        for &(register, mask) in &survey.varyings {
            if !survey.declared.iter().any(|it| it.destination.register == register) {
                let (first, usage, index) =
                    OLD_INPUTS[OLD_INPUTS.partition_point(|it| it.0 <= register.index) - 1];
                let (destination, index) =
                    (DestinationParameter::new(register, mask), index + (register.index - first) as u8);
                bindings.bind_varying(
                    &mut interface,
                    DeclaredVarying { destination, usage, index },
                    code.version,
                );
            }
        }
        (bindings, interface)
    }

    fn bind_samplers(
        &mut self,
        resources: &mut Vec<Resource>,
        survey: &Survey,
        table: &ConstantTable,
        options: &ReadOptions,
    ) {
        let used = (0..SAMPLERS).filter(|register| survey.sampled >> register & 1 != 0);
        let count = survey.sampled.count_ones();
        resources.reserve(2 * count as usize + 1);
        for (position, register) in (0..).zip(used.clone()) {
            let mut sampler =
                Resource { register: register as u32, ..Resource::new("", ResourceKind::Sampler) };
            sampler.flags.set(ResourceFlags::COMPARISON, options.shadow_samplers >> register & 1 != 0);
            resources.push(sampler);
            self.samplers[register] =
                [count + position, position].map(|resource| ResourceSlot { resource, element: None });
        }
        resources.extend(used.map(|register| Resource {
            register: register as u32,
            dimension: dimension(register, survey, table, options),
            texel: TexelType::Float,
            channels: 4,
            ..Resource::new("", ResourceKind::Texture)
        }));
    }

    fn bind_constants(
        &mut self,
        resources: &mut Vec<Resource>,
        version: VersionToken,
        survey: &Survey,
        table: &ConstantTable,
        options: &ReadOptions,
    ) {
        let mut extents = survey.extents.map(u32::from);
        let floats = ConstantRun {
            file: RegisterType::Constant,
            registers: 0..0,
            resource: resources.len() as u32,
            first: 0,
            stride: 4,
            conversions: [Conversion::Float; 4],
            is_array: false,
        };
        let named = table.constants.iter().filter(|it| it.set == RegisterSet::Float);
        let named = named.map(|it| u32::from(it.register)..u32::from(it.register) + u32::from(it.count));
        // With a table, the host fills only what that names.
        let reach = named.clone().map(|range| range.end).max().unwrap_or(0);
        let reach = if table.target.is_empty() { float_registers(version) } else { reach };
        for &base in &survey.bases {
            let array = named.clone().find(|range| range.len() > 1 && range.contains(&base.into()));
            extents[0] = extents[0].max(array.as_ref().map_or(reach, |array| array.end));
            if let Some(registers) = array.filter(|array| self.runs.iter().all(|run| run.registers != *array))
            {
                self.runs.push(ConstantRun {
                    first: 4 * registers.start,
                    registers,
                    is_array: true,
                    ..floats.clone()
                });
            }
        }
        for (&registers, extent) in ConstantRegisters::ALL.iter().zip(extents).filter(|it| it.1 > 0) {
            let set = RegisterSet::from(registers);
            let stride = if set == RegisterSet::Boolean && !options.boolean_rows { 1 } else { 4 };
            let resource = resources.len() as u32;
            self.runs.push(ConstantRun {
                file: set.file(),
                registers: 0..extent,
                resource,
                stride,
                ..floats.clone()
            });
            let stride = (4 * stride * extent).next_multiple_of(16);
            resources.push(Resource { stride, ..registers.resource() });
        }
    }

    fn bind_varying(&mut self, interface: &mut Interface, declared: DeclaredVarying, version: VersionToken) {
        let DestinationParameter { register, centroid, .. } = declared.destination;
        let elements = if is_output(register.file) { &mut interface.outputs } else { &mut interface.inputs };
        let mut element = element(declared, version);
        if centroid && element.system_value == SystemValue::None {
            element.interpolation = Interpolation::Centroid;
        }
        let components = [0, 1, 2, 3].map(|lane| (element.used >> lane & 1 != 0).then_some(lane));
        let same =
            elements.iter().position(|it| it.index == element.index && it.semantic == element.semantic);
        // Two attributes of a vertex keep their registers, whatever they are called.
        let same = same.filter(|_| version.is_pixel() || register.file != RegisterType::Input);
        self.ports.push(SignaturePort {
            register,
            element: same.unwrap_or(elements.len()) as u32,
            components,
        });
        if let Some(same) = same {
            return elements[same].used |= element.used;
        }
        // In model 3, several semantics may share a register.
        if element.register.is_some() && elements.iter().any(|it| it.register == element.register) {
            element.register = Some(
                SPARE_LOCATION
                    + elements.iter().filter(|it| it.register >= Some(SPARE_LOCATION)).count() as u32,
            );
        }
        elements.push(element);
    }
}

/// The `c` registers that every device has.
fn float_registers(version: VersionToken) -> u32 {
    match (version.minor, version.is_pixel()) {
        (255, _) => 4096,
        (_, true) => 224,
        (_, false) => 256,
    }
}

fn dimension(register: usize, survey: &Survey, table: &ConstantTable, options: &ReadOptions) -> Dimension {
    let named = || {
        let is_it =
            |first: u16, count: u16| register.checked_sub(first.into()).is_some_and(|at| at < count.into());
        let constant = table
            .constants
            .iter()
            .find(|it| it.set == RegisterSet::Sampler && is_it(it.register, it.count))?;
        match constant.ty.base {
            ConstantBase::Sampler3D => Some(Dimension::D3),
            ConstantBase::SamplerCube => Some(Dimension::Cube),
            ConstantBase::Sampler1D | ConstantBase::Sampler2D => Some(Dimension::D2),
            _ => None,
        }
    };
    let guess =
        if survey.sampled_by_direction >> register & 1 != 0 { Dimension::Cube } else { Dimension::D2 };
    let given = options.textures.get(register).copied().flatten();
    match survey.samplers[register] {
        Some(TextureKind::Cube) => Dimension::Cube,
        Some(TextureKind::Volume) => Dimension::D3,
        Some(_) => Dimension::D2,
        None => {
            given.filter(|it| it.coordinates() <= 3 && !it.is_multisampled()).or_else(named).unwrap_or(guess)
        }
    }
}

fn element(DeclaredVarying { destination, usage, index }: DeclaredVarying, version: VersionToken) -> Element {
    const USAGES: [&str; DeclarationUsage::ALL.len()] = [
        "POSITION",
        "BLENDWEIGHT",
        "BLENDINDICES",
        "NORMAL",
        "PSIZE",
        "TEXCOORD",
        "TANGENT",
        "BINORMAL",
        "TESSFACTOR",
        "POSITIONT",
        "COLOR",
        "FOG",
        "DEPTH",
        "SAMPLE",
    ];
    let (D3dbcRegister { file, .. }, number) = (destination.register, u32::from(destination.register.index));
    let used = destination.mask;
    let fixed = |semantic, index| Element { used, ..varying(semantic, index, location_of(semantic, index)) };
    let system =
        |semantic, system_value, register| Element { system_value, used, ..varying(semantic, 0, register) };
    let mut element = match file {
        RegisterType::Texture | RegisterType::TexCoord => fixed("TEXCOORD", number),
        RegisterType::Input if version.is_pixel() && version.major < 3 => fixed("COLOR", number),
        RegisterType::Colour => fixed("COLOR", number),
        RegisterType::Fog => Element { used: 1, ..fixed("FOG", 0) },
        RegisterType::PointSize => fixed("PSIZE", 0),
        RegisterType::Position => system("POSITION", SystemValue::Position, POSITION_REGISTER),
        RegisterType::Target => Element { index: number, ..system("COLOR", SystemValue::Target, number) },
        RegisterType::Depth => {
            Element { register: None, mask: 1, used: 1, ..system("DEPTH", SystemValue::Depth, 0) }
        }
        RegisterType::PixelPosition => {
            let element = system("VPOS", SystemValue::Position, POSITION_REGISTER);
            Element { used: 0b11, interpolation: Interpolation::NoPerspective, ..element }
        }
        RegisterType::Face => {
            let element = system("VFACE", SystemValue::IsFrontFace, POSITION_REGISTER + 1);
            Element {
                ty: ComponentType::Uint,
                mask: 1,
                used: 1,
                interpolation: Interpolation::Constant,
                ..element
            }
        }
        RegisterType::Output if (usage, index) == (DeclarationUsage::Position, 0) => {
            system("POSITION", SystemValue::Position, number)
        }
        _ => Element { used, ..varying(USAGES[usage as usize], index.into(), number) },
    };
    if is_output(file) && element.semantic == "PSIZE" && element.index == 0 {
        element.used = 1;
    } else if file == RegisterType::Input && !version.is_pixel() {
        element.used = 0xf;
    }
    element
}
