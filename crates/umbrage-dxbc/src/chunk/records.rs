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
    ($($name:ident $about:literal { $($field:ident $doc:literal,)+ })+) => {$(
        #[doc = $about]
        /// Fields that the shader's model lacks are 0.
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'a> {
            /// Where the record lies.
            pub bytes: Bytes<'a>,
            $(#[doc = $doc] pub $field: u32,)+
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
    HeaderRecord "The start of the chunk." {
        buffer_count "The number of [`BufferRecord`]s.",
        buffers "The offset of the first.",
        binding_count "The number of [`BindingRecord`]s.",
        bindings "The offset of the first.",
        target "The model, and in the high half the stage.",
        flags "The `D3DCOMPILE_*` bits.",
        creator "The offset of the compiler's name.",
    }
    BindingRecord "A resource and its registers." {
        name "The offset of its name.",
        kind "A `D3D_SHADER_INPUT_TYPE`.",
        texel "A `D3D_RESOURCE_RETURN_TYPE`.",
        dimension "A `D3D_SRV_DIMENSION`.",
        samples "The sample count, or a structured buffer's stride.",
        register "The first register.",
        count "The number of registers.",
        flags "The `D3D_SHADER_INPUT_FLAGS`.",
        space "The register space.",
        id "The number that the code names its range by.",
    }
    BufferRecord "The layout of a buffer." {
        name "The offset of its name.",
        count "The number of [`VariableRecord`]s.",
        variables "The offset of the first.",
        size "In bytes.",
        flags "The `D3D_SHADER_CBUFFER_FLAGS`.",
        kind "A `D3D_CBUFFER_TYPE`.",
    }
    VariableRecord "A variable in a buffer." {
        name "The offset of its name.",
        offset "In bytes, from the start of the buffer.",
        size "In bytes.",
        flags "The `D3D_SHADER_VARIABLE_FLAGS`.",
        ty "The offset of its [`TypeRecord`].",
        default "The offset of its initial value.",
        texture "The first `t` register of the textures in it.",
        textures "Their number.",
        sampler "The first `s` register of the samplers in it.",
        samplers "Their number.",
    }
    TypeRecord "The type of a variable or a member." {
        kind "The class, and in the high half the base type.",
        shape "Rows, and in the high half columns.",
        counts "Elements, and in the high half members.",
        members "The offset of the first [`MemberRecord`].",
        subtype "The offset of the type that `GetSubType` gives.",
        base "The offset of a class's base class.",
        interface_count "The number of interfaces that a class implements.",
        interfaces "The offset of the list of their types.",
        name "The offset of its name.",
    }
    MemberRecord "A member of a struct or a class." {
        name "The offset of its name.",
        ty "The offset of its [`TypeRecord`].",
        offset "In bytes, from the start of the struct.",
    }
}

/// An `RDEF` chunk, whose records are read on demand.
#[derive(Clone, Copy, Debug)]
pub struct Definitions<'a> {
    /// The bytes that offsets count in.
    pub chunk: Bytes<'a>,
    /// The first record, which leads to the others.
    pub header: HeaderRecord<'a>,
    layout: RecordSizes,
}

impl<'a> Definitions<'a> {
    /// Reads the header.
    pub fn new(chunk: Bytes<'a>) -> Result<Self> {
        let header = HeaderRecord::new(chunk.slice(0, 28, "the header of the resource definitions")?);
        let model = match header.target & 0xffff {
            0x501.. => Model::V5_1,
            0x500 => Model::V5_0,
            _ => Model::V4_0,
        };
        Ok(Self { chunk, header, layout: RecordSizes::of(model) })
    }

    /// The bound resources.
    pub fn bindings(&self) -> Result<impl ExactSizeIterator<Item = BindingRecord<'a>> + use<'a>> {
        let HeaderRecord { bindings, binding_count, .. } = self.header;
        Ok(self
            .chunk
            .table(bindings, binding_count, 4 * self.layout.binding, "the list of bindings")?
            .map(BindingRecord::new))
    }

    /// The constant buffers, and the layouts of structured ones.
    pub fn buffers(&self) -> Result<impl ExactSizeIterator<Item = BufferRecord<'a>> + use<'a>> {
        Ok(self
            .chunk
            .table(self.header.buffers, self.header.buffer_count, 24, "the list of buffers")?
            .map(BufferRecord::new))
    }

    /// The variables of a buffer.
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

    /// The type at an offset.
    pub fn ty(&self, at: u32) -> Result<TypeRecord<'a>> {
        self.chunk.slice(at, 4 * self.layout.ty, "a type").map(TypeRecord::new)
    }

    /// The members of a struct or a class.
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
