//! Ties declared registers to the interface's resources. Declarations say what a resource is; reflection, where
//! it is there, adds names, arrays and channels.

use rustc_hash::FxHashMap;
use umbrage_base::Model;
use umbrage_base::binary::{Error, Result};
use umbrage_interface::*;

use crate::codes::Coded;
use crate::mapping::file_of;
use crate::token::{Field, File, Instruction, Opcode, Operand, ReturnType, Shape};

/// The constant buffer that stands for class linkage. Direct3D 11 keeps this register from programs.
pub(super) const CLASS_BUFFER: u32 = 15;
/// Direct3D's limits on the rows of a constant buffer, and on the bytes of a structure.
const BUFFER_ROWS: u32 = 4096;
const STRIDE: u32 = 2048;

#[derive(Default)]
pub(super) struct DeclaredRegisters {
    /// The resource or shared memory for a register file and an operand's first index.
    declared: FxHashMap<(u8, u32), u32>,
    /// The resources that reflection gave, sorted by where they start.
    reflected: Option<Vec<(Start, u32)>>,
}

type Start = (RegisterClass, u32, u32);

fn start(resource: &Resource) -> Start {
    (resource.kind.class(), resource.space, resource.register)
}

impl DeclaredRegisters {
    pub(super) fn find(&self, file: File, index: u32) -> Option<u32> {
        self.declared.get(&(file as u8, index)).copied()
    }

    /// The first indices declared for a file, in order, with their resources.
    pub(super) fn all(&self, file: File) -> Vec<(u32, u32)> {
        let mut all: Vec<_> = self
            .declared
            .iter()
            .filter(|(key, _)| key.0 == file as u8)
            .map(|(key, &index)| (key.1, index))
            .collect();
        all.sort_unstable();
        all
    }

    pub(super) fn add_shared(&mut self, register: u32, index: usize) {
        self.declared.insert((File::Shared as u8, register), index as u32);
    }

    pub(super) fn add_class_buffer(&mut self, interface: &mut Interface) {
        let slots = interface.linkage.slot_count().min(BUFFER_ROWS / 2);
        if slots != 0 {
            self.declared.insert((File::This as u8, 0), interface.resources.len() as u32);
            let buffer = Resource::new("$Interfaces", ResourceKind::ConstantBuffer);
            interface.resources.push(Resource {
                register: CLASS_BUFFER,
                stride: 32 * slots,
                flags: ResourceFlags::INTERFACE_SLOTS,
                ..buffer
            });
        }
    }

    pub(super) fn declare(
        &mut self,
        declaration: &Instruction,
        interface: &mut Interface,
        at: usize,
    ) -> Result<()> {
        self.declared.reserve(if self.declared.is_empty() { interface.resources.len() } else { 0 });
        let mut declared = describe(declaration, interface.profile.model, at)?;
        let resources = &mut interface.resources;
        let reflected = self.reflected.get_or_insert_with(|| {
            let mut starts: Vec<_> = resources.iter().map(start).zip(0..).collect();
            starts.sort_unstable();
            starts
        });
        let before = reflected[..reflected.partition_point(|entry| entry.0 <= start(&declared))].last();
        let covers = |known: &Resource| {
            let spans = known.count == declared.count && known.register == declared.register
                || declared.count == 1 && declared.register - known.register < known.count;
            let is_alike = Shape::of(known) == Shape::of(&declared) && known.texel == declared.texel;
            spans
                && is_alike
                && (known.kind == ResourceKind::TextureBuffer)
                    == (declared.kind == ResourceKind::TextureBuffer)
        };
        let same_space =
            before.filter(|entry| (entry.0.0, entry.0.1) == (declared.kind.class(), declared.space));
        let file = file_of(declared.kind.class());
        let index = match same_space.map(|entry| entry.1).filter(|&index| covers(&resources[index as usize]))
        {
            Some(index) => {
                let known = &mut resources[index as usize];
                known.flags |= declared.flags;
                known.stride = if file == File::ConstantBuffer {
                    declared.stride.max(known.stride)
                } else {
                    declared.stride
                };
                index
            }
            None => {
                let space =
                    if declared.space == 0 { String::new() } else { format!("_space{}", declared.space) };
                declared.name = format!("{}{}{space}", file.spelling(), declared.register);
                resources.push(declared);
                resources.len() as u32 - 1
            }
        };
        self.declared.insert((file as u8, declaration.operands[0].words[0]), index);
        Ok(())
    }

    /// Records what only an instruction can say of a UAV: that it has a counter, or one channel for atomics.
    pub(super) fn refine(&self, opcode: Opcode, uav: &Operand, interface: &mut Interface) {
        let Some(index) = self.find(uav.file, uav.words[0]).filter(|_| uav.file == File::Uav) else {
            return;
        };
        let resource = &mut interface.resources[index as usize];
        match (opcode, resource.kind) {
            (Opcode::ImmAtomicAlloc | Opcode::ImmAtomicConsume, ResourceKind::RwStructured) => {
                resource.kind = ResourceKind::RwStructuredWithCounter;
            }
            (_, ResourceKind::RwTexture) => resource.channels = 1,
            _ => {}
        }
    }
}

fn describe(declaration: &Instruction, model: Model, at: usize) -> Result<Resource> {
    let Operand { words: [id, first, last, _], .. } = declaration.operands[0];
    let word = declaration.data.first().copied().unwrap_or(0);
    let kind = match declaration.opcode {
        Opcode::DclConstantBuffer => ResourceKind::ConstantBuffer,
        Opcode::DclSampler => ResourceKind::Sampler,
        Opcode::DclResource if word & 15 == ReturnType::Mixed as u32 => ResourceKind::TextureBuffer,
        Opcode::DclResource => ResourceKind::Texture,
        Opcode::DclResourceRaw => ResourceKind::Raw,
        Opcode::DclResourceStructured => ResourceKind::Structured,
        Opcode::DclUavTyped => ResourceKind::RwTexture,
        Opcode::DclUavRaw => ResourceKind::RwRaw,
        _ if declaration.has(Field::HAS_COUNTER) => ResourceKind::RwStructuredWithCounter,
        _ => ResourceKind::RwStructured,
    };
    let mut resource = Resource { register: id, ..Resource::new("", kind) };
    if model == Model::V5_1 {
        let more = last
            .checked_sub(first)
            .ok_or_else(|| Error::new(at, "a range of registers ends before it starts"))?;
        (resource.register, resource.count) = (first, if last == u32::MAX { 0 } else { more + 1 });
        resource.space = declaration.data.last().copied().unwrap_or(0);
    }
    if kind.class() == RegisterClass::UnorderedAccess {
        resource.flags.set(ResourceFlags::GLOBALLY_COHERENT, declaration.has(Field::GLOBALLY_COHERENT));
        resource.flags.set(ResourceFlags::RASTERISER_ORDERED, declaration.has(Field::RASTERISER_ORDERED));
    }
    match kind {
        ResourceKind::ConstantBuffer => {
            let rows = if model == Model::V5_1 { word } else { first };
            resource.stride = 16 * if rows == 0 { BUFFER_ROWS } else { rows.min(BUFFER_ROWS) };
        }
        ResourceKind::Sampler => {
            resource.flags.set(ResourceFlags::COMPARISON, declaration.get(Field::MODE) == 1)
        }
        ResourceKind::TextureBuffer => {}
        ResourceKind::Texture | ResourceKind::RwTexture => {
            resource.dimension = Shape::decode(declaration.get(Field::SHAPE), at)?.dimension();
            resource.texel = TexelType::decode(ReturnType::unpack(word, at)?[0] as u32, at)?;
            resource.channels = 4;
            resource.samples =
                if resource.dimension.is_multisampled() { declaration.get(Field::SAMPLES) } else { 0 };
        }
        ResourceKind::Raw | ResourceKind::RwRaw => resource.dimension = Dimension::Buffer,
        _ if word == 0 || word % 4 != 0 || word > STRIDE => {
            return Err(Error::new(at, format!("a structure cannot have {word} bytes")));
        }
        _ => (resource.dimension, resource.stride) = (Dimension::Buffer, word),
    }
    Ok(resource)
}
