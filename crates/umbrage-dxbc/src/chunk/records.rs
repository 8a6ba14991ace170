//! The records of `RDEF`, with Direct3D's own numbers. They are what `D3DReflect` shows, and what the typed
//! interface is read from. A name or a type is an offset in the chunk, where 0 is none.

use umbrage_base::Model;
use umbrage_base::binary::{Bytes, Result};

/// The words in each kind of record. Later models append to them.
#[derive(Clone, Copy, Debug)]
pub(super) struct RecordSizes {
    pub(super) binding: usize,
    pub(super) variable: usize,
    pub(super) ty: usize,
}

impl RecordSizes {
    pub(super) fn of(model: Model) -> Self {
        match model {
            Model::V5_1 => Self { binding: 10, variable: 10, ty: 9 },
            Model::V5_0 => Self { binding: 8, variable: 10, ty: 9 },
            _ => Self { binding: 8, variable: 6, ty: 4 },
        }
    }

    pub(super) fn names_types(self) -> bool {
        self.ty > 4
    }
}

macro_rules! records {
    ($($name:ident { $($(#[$doc:meta])* $field:ident),+ })+) => {$(
        /// Fields that the shader's model lacks are 0.
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'a> {
            pub bytes: Bytes<'a>,
            $($(#[$doc])* pub $field: u32,)+
        }

        impl<'a> $name<'a> {
            fn new(bytes: Bytes<'a>) -> Self {
                let [$($field),+] = bytes.words();
                Self { bytes, $($field),+ }
            }
        }
    )+};
}

records! {
    HeaderRecord { buffer_count, buffers, binding_count, bindings, target, flags, creator }
    BindingRecord { name, kind, texel, dimension, samples, register, count, flags, space, id }
    BufferRecord { name, count, variables, size, flags, kind }
    VariableRecord { name, offset, size, flags, ty, default, texture, textures, sampler, samplers }
    TypeRecord {
        /// The class, and in the high half the base type.
        kind,
        /// Rows, and in the high half columns.
        shape,
        /// Elements, and in the high half members.
        counts,
        members, subtype, base, interface_count, interfaces, name
    }
    MemberRecord { name, ty, offset }
}

#[derive(Clone, Copy, Debug)]
pub struct Definitions<'a> {
    pub chunk: Bytes<'a>,
    pub header: HeaderRecord<'a>,
    layout: RecordSizes,
}

impl<'a> Definitions<'a> {
    pub fn new(chunk: Bytes<'a>) -> Result<Self> {
        let header = HeaderRecord::new(chunk.slice(0, 28, "the header of the resource definitions")?);
        let model = match header.target & 0xffff {
            0x501.. => Model::V5_1,
            0x500 => Model::V5_0,
            _ => Model::V4_0,
        };
        Ok(Self { chunk, header, layout: RecordSizes::of(model) })
    }

    pub fn bindings(&self) -> Result<impl ExactSizeIterator<Item = BindingRecord<'a>> + use<'a>> {
        let HeaderRecord { bindings, binding_count, .. } = self.header;
        Ok(self
            .chunk
            .table(bindings, binding_count, 4 * self.layout.binding, "the list of bindings")?
            .map(BindingRecord::new))
    }

    pub fn buffers(&self) -> Result<impl ExactSizeIterator<Item = BufferRecord<'a>> + use<'a>> {
        Ok(self
            .chunk
            .table(self.header.buffers, self.header.buffer_count, 24, "the list of buffers")?
            .map(BufferRecord::new))
    }

    pub fn variables(
        &self,
        buffer: &BufferRecord<'_>,
    ) -> Result<impl ExactSizeIterator<Item = VariableRecord<'a>> + use<'a>> {
        let size = 4 * self.layout.variable;
        Ok(self
            .chunk
            .table(buffer.variables, buffer.count, size, "a list of variables")?
            .map(VariableRecord::new))
    }

    pub fn ty(&self, at: u32) -> Result<TypeRecord<'a>> {
        self.chunk.slice(at, 4 * self.layout.ty, "a type").map(TypeRecord::new)
    }

    pub fn members(
        &self,
        ty: &TypeRecord<'_>,
    ) -> Result<impl ExactSizeIterator<Item = MemberRecord<'a>> + use<'a>> {
        Ok(self.chunk.table(ty.members, ty.counts >> 16, 12, "a list of members")?.map(MemberRecord::new))
    }

    /// The types of the interfaces that a class implements.
    pub fn interfaces(&self, ty: &TypeRecord<'_>) -> Result<impl ExactSizeIterator<Item = u32> + use<'a>> {
        let table = self.chunk.table(ty.interfaces, ty.interface_count, 4, "a list of interfaces")?;
        Ok(table.map(|entry| entry.words::<1>()[0]))
    }
}
