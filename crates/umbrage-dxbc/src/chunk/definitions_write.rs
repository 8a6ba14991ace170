//! Writes `RDEF`, the resource definitions, with everything in the order that FXC gives it.

use rustc_hash::FxHashMap;
use umbrage_base::binary::ChunkWriter;
use umbrage_base::{Model, Stage};
use umbrage_interface::*;

use super::Origin;
use super::definitions::{MIXED, bind_flags, stated_count, variable_flags};
use super::records::RecordSizes;
use crate::codes::Coded;
use crate::token::Code;

/// Where a type is used. FXC shares equal types only within one of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    Uniform,
    Member,
    Structured,
}

struct DefinitionsWriter<'w, 'o, 's> {
    out: &'w mut ChunkWriter<'o, 's>,
    layout: RecordSizes,
    linkage: &'s ClassLinkage,
    types: FxHashMap<(Use, &'s str, [u32; 8]), u32>,
    /// The members last written for each struct's name, and where.
    members: FxHashMap<(Use, &'s str), (&'s [Member], u32)>,
    interfaces: FxHashMap<Vec<u32>, u32>,
    defaults: FxHashMap<&'s [u8], u32>,
}

pub(crate) fn write<'s>(out: &mut ChunkWriter<'_, 's>, interface: &'s Interface, origin: &'s Origin) {
    let Interface { profile, resources, buffers, linkage, .. } = interface;
    let layout = RecordSizes::of(profile.model);
    let variables: usize = buffers.iter().map(|buffer| buffer.variables.len()).sum();
    out.expect_strings(resources.len() + 2 * variables + 2);
    out.reserve(28);
    if profile.model >= Model::V5_0 {
        let magic = if profile.model == Model::V5_0 { u32::from_le_bytes(*b"RD11") } else { 0x2544_1313 };
        let sizes = [layout.binding, layout.variable, layout.ty].map(|words| 4 * words as u32);
        out.words(&[magic, 60, 24, sizes[0], sizes[1], sizes[2], 12, linkage.slot_count()]);
    }
    let types = FxHashMap::with_capacity_and_hasher(variables.min(14), Default::default());
    let mut writer = DefinitionsWriter {
        out,
        layout,
        linkage,
        types,
        members: FxHashMap::default(),
        interfaces: FxHashMap::default(),
        defaults: FxHashMap::default(),
    };
    let bindings_at = writer.bindings(resources);
    let buffers_at = writer.buffers(buffers);
    let kind = match profile.stage {
        Stage::Pixel => 0xffff,
        Stage::Vertex => 0xfffe,
        Stage::Geometry => 0x4753,
        Stage::Hull => 0x4853,
        Stage::Domain => 0x4453,
        _ => 0x4353,
    };
    let version = Code::version(*profile);
    let target = kind << 16 | (version & 0xf0) << 4 | version & 15;
    let creator = out.string(&origin.creator);
    let counts = [buffers.len() as u32, resources.len() as u32];
    out.patch(0, &[counts[0], buffers_at, counts[1], bindings_at, target, origin.flags, creator]);
}

impl<'s> DefinitionsWriter<'_, '_, 's> {
    /// Writes a table, and after it whatever its records refer to.
    fn table<T, const N: usize>(
        &mut self,
        items: &'s [T],
        words: usize,
        mut record: impl FnMut(&mut Self, &'s T) -> [u32; N],
    ) -> u32 {
        if items.is_empty() {
            return 0;
        }
        let table = self.out.reserve(4 * words * items.len());
        for (index, item) in items.iter().enumerate() {
            let record = record(self, item);
            self.out.patch(table + (4 * words * index) as u32, &record[..words]);
        }
        table
    }

    fn bindings(&mut self, resources: &'s [Resource]) -> u32 {
        let (start, mut ids) = (self.out.position(), [0; 4]);
        self.table(resources, self.layout.binding, |writer, resource| {
            let (&Resource { kind, register, space, .. }, count) = (resource, stated_count(resource));
            let (texel, dimension, samples) = match kind {
                ResourceKind::ConstantBuffer | ResourceKind::TextureBuffer | ResourceKind::Sampler => {
                    (0, 0, 0)
                }
                ResourceKind::Texture | ResourceKind::RwTexture => {
                    let samples =
                        if resource.dimension.is_multisampled() { resource.samples } else { u32::MAX };
                    (resource.texel.code(), resource.dimension.code(), samples)
                }
                _ => (MIXED, Dimension::Buffer.code(), resource.stride),
            };
            let values = resource.channels >> u8::from(resource.texel == TexelType::Double);
            let flags = u32::from(resource.flags.bits()) & bind_flags::SHARED
                | u32::from(values.saturating_sub(1)) << bind_flags::COMPONENTS_SHIFT;
            let id = ids[kind.class() as usize];
            ids[kind.class() as usize] += 1;
            [
                writer.out.string(&resource.name),
                kind.code(),
                texel,
                dimension,
                samples,
                register,
                count,
                flags,
                space,
                id,
            ]
        });
        start
    }

    fn buffers(&mut self, buffers: &'s [Buffer]) -> u32 {
        self.table(buffers, 6, |writer, buffer| {
            let name = writer.out.string(&buffer.name);
            let variables = writer.table(&buffer.variables, writer.layout.variable, |writer, variable| {
                writer.variable(variable, buffer.kind)
            });
            [name, buffer.variables.len() as u32, variables, buffer.size, 0, buffer.kind.code()]
        })
    }

    fn variable(&mut self, variable: &'s Variable, kind: BufferKind) -> [u32; 10] {
        let name = self.out.string(&variable.name);
        let ty =
            self.ty(&variable.ty, if kind == BufferKind::Element { Use::Structured } else { Use::Uniform });
        let default = variable
            .default
            .as_ref()
            .map_or(0, |bytes| *self.defaults.entry(bytes).or_insert_with(|| self.out.bytes(bytes)));
        let flags = u32::from(variable.user_packed) * variable_flags::USER_PACKED
            + u32::from(variable.used) * variable_flags::USED
            + u32::from(kind == BufferKind::InterfacePointers) * variable_flags::INTERFACE_POINTER;
        let [textures, samplers] =
            [variable.textures, variable.samplers].map(|range| range.unwrap_or((u32::MAX, 0)));
        [
            name,
            variable.offset,
            variable.size,
            flags,
            ty,
            default,
            textures.0,
            textures.1,
            samplers.0,
            samplers.1,
        ]
    }

    fn members(&mut self, ty: &'s Type, used_as: Use) -> u32 {
        if ty.members.is_empty() {
            return 0;
        }
        if let Some(&(_, at)) = self.members.get(&(used_as, &*ty.name)).filter(|known| known.0 == ty.members)
        {
            return at;
        }
        let mut words = Vec::with_capacity(3 * ty.members.len());
        for member in &ty.members {
            words.extend([self.out.string(&member.name), self.ty(&member.ty, used_as), member.offset]);
        }
        let at = self.out.words(&words);
        self.members.insert((used_as, &ty.name), (&ty.members, at));
        at
    }

    fn interface_list(&mut self, words: Vec<u32>) -> u32 {
        if words.is_empty() {
            0
        } else {
            *self.interfaces.entry(words).or_insert_with_key(|words| self.out.words(words))
        }
    }

    fn ty(&mut self, ty: &'s Type, used_as: Use) -> u32 {
        let mut record = [
            ty.class.code() | ty.base.code() << 16,
            u32::from(ty.rows) | u32::from(ty.columns) << 16,
            ty.elements & 0xffff | (ty.members.len() as u32) << 16,
            0,
            0,
            0,
            0,
            0,
        ];
        if ty.class >= TypeClass::Struct || !ty.members.is_empty() {
            record[3..].copy_from_slice(&self.parts(ty, used_as));
        }
        if ty.elements == 0 {
            self.type_record(used_as, &ty.name, record)
        } else {
            // Each array is a type of its own to FXC.
            write_type(self.out, self.layout, &ty.name, record)
        }
    }

    /// Writes what the record of a struct or a class refers to, and gives the last words of that record.
    fn parts(&mut self, ty: &'s Type, used_as: Use) -> [u32; 5] {
        if self.layout.names_types() && !ty.name.is_empty() && ty.class >= TypeClass::Struct {
            self.out.string(&ty.name);
        }
        let pointee = if ty.class == TypeClass::InterfacePointer { self.interface(&ty.name) } else { 0 };
        let implemented = self.linkage.interfaces_of(&ty.name);
        let interfaces = implemented.iter().map(|name| self.interface(name)).collect();
        let interfaces = self.interface_list(interfaces);
        let inner = if used_as == Use::Uniform { Use::Member } else { used_as };
        let base = ty.members.first().filter(|member| member.is_base);
        let base = base.map_or(0, |base| self.ty(&base.ty, inner));
        [self.members(ty, inner), pointee, base, implemented.len() as u32, interfaces]
    }

    fn interface(&mut self, name: &'s str) -> u32 {
        self.out.string(name);
        let key = (Use::Member, name, [TypeClass::Class.code(), 1, 0, 0, 0, 0, 0, 0]);
        let next = self.out.align();
        let at = self.type_record(key.0, key.1, key.2);
        if at == next {
            // FXC points an interface's empty list of members at the interface.
            self.out.patch(at + 12, &[at]);
        }
        at
    }

    fn type_record(&mut self, used_as: Use, name: &'s str, record: [u32; 8]) -> u32 {
        *self
            .types
            .entry((used_as, name, record))
            .or_insert_with(|| write_type(self.out, self.layout, name, record))
    }
}

fn write_type<'s>(
    out: &mut ChunkWriter<'_, 's>,
    layout: RecordSizes,
    name: &'s str,
    record: [u32; 8],
) -> u32 {
    if !layout.names_types() {
        return out.words(&record[..layout.ty]);
    }
    let name = if name.is_empty() { 0 } else { out.string(name) };
    let at = out.words(&record);
    out.words(&[name]);
    at
}
