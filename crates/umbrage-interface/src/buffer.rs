//! What buffers hold: variables, their types and their default values.

umbrage_base::named_enum! {
    /// What a [`Buffer`] describes, as `D3D_CBUFFER_TYPE` does.
    pub enum BufferKind {
        Constant = "cbuffer",
        Texture = "tbuffer",
        /// The interface instances of class linkage.
        InterfacePointers = "interfaces",
        /// The element of a structured buffer, as one variable named `$Element`.
        Element = "element",
    }

    /// The shape of a [`Type`], as in `D3D_SHADER_VARIABLE_CLASS`.
    pub enum TypeClass {
        Scalar = "scalar",
        Vector = "vector",
        RowMajorMatrix = "row_major",
        ColumnMajorMatrix = "column_major",
        Object = "object",
        Struct = "struct",
        Class = "class",
        InterfacePointer = "interface",
        /// A member of an integer. Its `columns` and its offset count bits.
        BitField = "bit_field",
    }

    /// The scalar that a [`Type`] is made of. A struct's is `Void`.
    pub enum BaseType {
        Void = "void",
        Bool = "bool",
        Int = "int",
        Uint = "uint",
        Float = "float",
        Double = "double",
        Min10Float = "min2_8float",
        Min16Float = "min16float",
        Min12Int = "min12int",
        Min16Int = "min16int",
        Min16Uint = "min16uint",
        InterfacePointer = "interface",
        Half = "float16_t",
        Int16 = "int16_t",
        Uint16 = "uint16_t",
        Int64 = "int64_t",
        Uint64 = "uint64_t",
    }
}

/// The layout of a buffer's contents.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    /// The same as its [`Resource`](crate::Resource)'s.
    pub name: String,
    /// What sort of buffer it is.
    pub kind: BufferKind,
    /// In bytes.
    pub size: u32,
    /// Used or not.
    pub variables: Vec<Variable>,
}

/// A variable at the top level of a [`Buffer`].
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// As the source spells it.
    pub name: String,
    /// In bytes, from the start of the buffer.
    pub offset: u32,
    /// In bytes, without padding after its last element.
    pub size: u32,
    /// Its type, with the layout of its members.
    pub ty: Type,
    /// Whether the shader reads it.
    pub used: bool,
    /// Whether the source chose its offset.
    pub user_packed: bool,
    /// The bytes of its initial value, laid out as in the buffer.
    pub default: Option<Vec<u8>>,
    /// For a struct with objects in it: its first texture register, and how many it takes.
    pub textures: Option<(u32, u32)>,
    /// The same for samplers.
    pub samplers: Option<(u32, u32)>,
}

/// A type as reflection describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    /// As the source spells it, such as `float4x4` or a struct's name. Empty if unknown.
    pub name: std::borrow::Cow<'static, str>,
    /// Its shape, or that of an array's elements.
    pub class: TypeClass,
    /// Its scalar.
    pub base: BaseType,
    /// Of a matrix; 1 for a scalar or a vector.
    pub rows: u16,
    /// For a struct, the number of scalars in it.
    pub columns: u16,
    /// The product of the array's dimensions, or 0 for no array.
    pub elements: u32,
    /// The fields of a struct or a class.
    pub members: Vec<Member>,
}

/// A field of a struct or a class.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// As the source spells it, or [`Self::BASE_NAME`].
    pub name: String,
    /// In bytes, from the start of the struct.
    pub offset: u32,
    /// Its type, with the layout of its members.
    pub ty: Type,
    /// Whether it is the base of its class, and so no field.
    pub is_base: bool,
}

impl Member {
    /// What reflection calls the base of a class.
    pub const BASE_NAME: &str = "$super";
}

impl Type {
    /// That of a bit-field of this width.
    pub fn bit_field(base: BaseType, columns: u16) -> Self {
        let (name, class) = (base.name().into(), TypeClass::BitField);
        Self { name, class, base, rows: 1, columns, elements: 0, members: Vec::new() }
    }
}
