//! Reads `RDEF`, the resource definitions: bindings, buffers, variables and types.

use rustc_hash::FxHashMap;
use umbrage_base::binary::{Budget, Bytes, Result, collect};
use umbrage_interface::*;

use super::Origin;
use super::records::{self, Definitions};
use crate::codes::Coded;

/// Structs inside each other.
const TYPE_NESTING: usize = 128;
/// The type of texel that raw and structured buffers are given.
pub(super) const MIXED: u32 = 6;

pub(super) mod bind_flags {
    /// The bits that mean the same in `ResourceFlags`: user packed, and comparison.
    pub(crate) const SHARED: u32 = 3;
    pub(crate) const COMPONENTS_SHIFT: u32 = 2;
}

pub(super) mod variable_flags {
    pub(crate) const USER_PACKED: u32 = 1;
    pub(crate) const USED: u32 = 2;
    pub(crate) const INTERFACE_POINTER: u32 = 4;
}

/// FXC gives an unbounded array a count of 0, unless it is of constant buffers.
pub(crate) fn stated_count(resource: &Resource) -> u32 {
    if resource.count == 0 && resource.kind == ResourceKind::ConstantBuffer {
        u32::MAX
    } else {
        resource.count
    }
}

struct DefinitionsReader<'a, 'i> {
    records: Definitions<'a>,
    budget: Budget,
    linkage: &'i mut ClassLinkage,
}

/// How much of the chunk to read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ReflectionDepth {
    /// What code needs.
    Bindings,
    /// Also the buffers' variables, and the creator.
    Full,
}

/// Fills in the interface's resources and buffers.
pub(crate) fn read(chunk: Bytes, interface: &mut Interface, depth: ReflectionDepth) -> Result<Origin> {
    let records = Definitions::new(chunk)?;
    let records::HeaderRecord { flags, creator, .. } = records.header;
    let mut reader =
        DefinitionsReader { records, budget: Budget::of(chunk), linkage: &mut interface.linkage };
    interface.resources = collect(records.bindings()?.map(|record| reader.binding(record)))?;
    if depth == ReflectionDepth::Full {
        interface.buffers = collect(records.buffers()?.map(|record| reader.buffer(record)))?;
        size_constant_buffers(interface);
    }
    Ok(Origin {
        creator: if depth == ReflectionDepth::Full { chunk.string(creator)?.into() } else { "".into() },
        flags,
    })
}

fn size_constant_buffers(interface: &mut Interface) {
    let sizes: FxHashMap<&str, u32> = interface.buffers.iter().map(|one| (&*one.name, one.size)).collect();
    for resource in interface.resources.iter_mut().filter(|one| one.kind == ResourceKind::ConstantBuffer) {
        resource.stride = sizes.get(&*resource.name).copied().unwrap_or(0);
    }
}

impl DefinitionsReader<'_, '_> {
    fn string(&mut self, at: u32) -> Result<String> {
        self.budget.string(self.records.chunk, at)
    }

    fn binding(&mut self, binding: records::BindingRecord) -> Result<Resource> {
        let records::BindingRecord {
            bytes: record,
            name,
            kind,
            texel,
            dimension,
            samples,
            register,
            count,
            flags,
            space,
            ..
        } = binding;
        let count = if count == u32::MAX { 0 } else { count };
        let mut resource = Resource {
            register,
            count,
            space,
            ..Resource::new(self.string(name)?, Coded::decode(kind, record.start)?)
        };
        resource.flags = ResourceFlags::from_bits_truncate((flags & bind_flags::SHARED) as u16);
        resource.dimension = Coded::decode(dimension, record.start)?;
        if matches!(resource.kind, ResourceKind::Texture | ResourceKind::RwTexture) {
            resource.texel = Coded::decode(texel, record.start)?;
            let values = (flags >> bind_flags::COMPONENTS_SHIFT & 3) as u8 + 1;
            resource.channels = (values << u8::from(resource.texel == TexelType::Double)).min(4);
            resource.samples = if resource.dimension.is_multisampled() { samples } else { 0 };
        } else if resource.kind.is_structured() {
            resource.stride = samples;
        }
        Ok(resource)
    }

    fn buffer(&mut self, buffer: records::BufferRecord) -> Result<Buffer> {
        let records::BufferRecord { bytes: record, name, size, kind, .. } = buffer;
        let variables = collect(self.records.variables(&buffer)?.map(|record| self.variable(record)))?;
        Ok(Buffer { name: self.string(name)?, kind: Coded::decode(kind, record.start)?, size, variables })
    }

    fn variable(&mut self, variable: records::VariableRecord) -> Result<Variable> {
        let records::VariableRecord {
            bytes: record,
            name,
            offset,
            size,
            flags,
            ty,
            default,
            texture,
            textures,
            sampler,
            samplers,
        } = variable;
        let default = (default != 0)
            .then(|| self.records.chunk.slice(default, size as usize, "a default value"))
            .transpose()?;
        self.budget.spend(size_of::<Variable>() + default.map_or(0, |bytes| bytes.data.len()), record)?;
        Ok(Variable {
            name: self.string(name)?,
            offset,
            size,
            ty: self.ty(ty, 0)?,
            used: flags & variable_flags::USED != 0,
            user_packed: flags & variable_flags::USER_PACKED != 0,
            default: default.map(|bytes| bytes.data.to_vec()),
            textures: (textures != 0).then_some((texture, textures)),
            samplers: (samplers != 0).then_some((sampler, samplers)),
        })
    }

    fn type_name(&mut self, at: u32) -> Result<String> {
        let name = self.records.ty(at)?.name;
        if name == 0 { Ok(String::new()) } else { self.string(name) }
    }

    fn ty(&mut self, at: u32, depth: usize) -> Result<Type> {
        let ty @ records::TypeRecord { bytes: record, kind, shape, counts, interface_count, .. } =
            self.records.ty(at)?;
        if depth > TYPE_NESTING {
            return Err(record.error(0, format!("past the limit of {TYPE_NESTING} types inside each other")));
        }

        let name = self.type_name(at)?;
        self.budget.spend((counts as usize >> 16) * size_of::<Member>(), record)?;
        let members = self.records.members(&ty)?.map(|records::MemberRecord { name, ty, offset, .. }| {
            let name = self.string(name)?;
            Ok(Member { is_base: name == Member::BASE_NAME, name, offset, ty: self.ty(ty, depth + 1)? })
        });
        let members = members.collect::<Result<_>>()?;
        if interface_count != 0 && self.linkage.interfaces_of(&name).is_empty() {
            let interfaces = self.records.interfaces(&ty)?;
            self.budget.spend(interfaces.len() * size_of::<String>(), record)?;
            let names = interfaces.map(|at| self.type_name(at)).collect::<Result<_>>()?;
            self.linkage.implements.insert(name.clone(), names);
        }
        Ok(Type {
            name: name.into(),
            class: Coded::decode(kind & 0xffff, record.start)?,
            base: Coded::decode(kind >> 16, record.start)?,
            rows: shape as u16,
            columns: (shape >> 16) as u16,
            elements: counts & 0xffff,
            members,
        })
    }
}
