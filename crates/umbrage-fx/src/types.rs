//! The types of parameters, and the codes that each format has for them.

use crate::{Class, Profile};

/// The type of a parameter or of an annotation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// Empty in `fx_2_0`.
    pub name: String,
    /// A class with methods is a struct. Parameters of `fx_2_0` have only row-major matrices.
    pub class: Class,
    /// What it is made of.
    pub base: Base,
    /// Of a matrix; 1 for a scalar or a vector.
    pub rows: u32,
    /// Of a matrix or a vector; 1 for a scalar.
    pub columns: u32,
    /// The product of an array's dimensions, or 0 for no array.
    pub elements: u32,
    /// The bytes that it takes in a buffer, and those from one element to the next. `fx_2_0` has neither.
    pub size: u32,
    /// The bytes from one element of an array to the next, from `fx_4_0`.
    pub stride: u32,
    /// The fields of a struct or a class.
    pub members: Vec<Member>,
    /// In `fx_5_0`, the class that this one extends, which is also its first member.
    pub parent: Option<Box<Type>>,
    /// In `fx_5_0`, the interfaces that a class implements.
    pub interfaces: Vec<Type>,
}

/// A field of a struct or a class.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// As the source spells it.
    pub name: String,
    /// Any name, by which a host may look it up.
    pub semantic: Option<String>,
    /// In bytes, from the start of the struct.
    pub offset: u32,
    /// Its type, with the layout of its members.
    pub ty: Type,
}

impl Type {
    pub(crate) fn new(class: Class, base: Base) -> Self {
        Self {
            name: String::new(),
            class,
            base,
            rows: 0,
            columns: 0,
            elements: 0,
            size: 0,
            stride: 0,
            members: Vec::new(),
            parent: None,
            interfaces: Vec::new(),
        }
    }

    /// Its elements, or 1 if it is no array.
    pub fn count(&self) -> u32 {
        self.elements.max(1)
    }

    /// The numbers in a value, or `u32::MAX` if there are more.
    pub fn numbers(&self) -> u32 {
        let own = self.rows.saturating_mul(self.columns);
        self.members
            .iter()
            .fold(own, |sum, it| sum.saturating_add(it.ty.numbers()))
            .saturating_mul(self.count())
    }

    /// Whether it holds no numbers, as a texture, a string, a state object, a shader or an interface.
    pub fn is_object(&self) -> bool {
        matches!(self.class, Class::Object | Class::InterfacePointer)
    }

    pub(crate) fn has_interfaces(&self) -> bool {
        !self.interfaces.is_empty() || self.parent.as_ref().is_some_and(|parent| parent.has_interfaces())
    }
}

/// What an effect keeps for each element of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ElementContents {
    Nothing,
    String,
    States,
    Shader,
}

macro_rules! bases {
    ($($variant:ident $name:literal $old:literal $new:literal $holds:ident;)+) => {
        umbrage_base::named_enum! {
            /// What a type is made of. That of a struct is `Void`.
            pub enum Base { $($variant = $name,)+ }
        }

        /// The code in `fx_2_0` and the code in later profiles, each -1 if they have no such type.
        const CODES: [(i8, i8, ElementContents); Base::ALL.len()] = [$(($old, $new, ElementContents::$holds)),+];
    };
}

bases! {
    Void "void" 0 -1 Nothing;
    Bool "bool" 1 4 Nothing;
    Int "int" 2 2 Nothing;
    Uint "uint" 2 3 Nothing;
    Float "float" 3 1 Nothing;
    String "String" 4 1 String;
    Texture "texture" 5 9 Nothing;
    Texture1D "Texture1D" 6 10 Nothing;
    Texture2D "Texture2D" 7 12 Nothing;
    Texture3D "Texture3D" 8 16 Nothing;
    TextureCube "TextureCube" 9 17 Nothing;
    Sampler "SamplerState" 10 21 States;
    Sampler1D "sampler1D" 11 21 States;
    Sampler2D "sampler2D" 12 21 States;
    Sampler3D "sampler3D" 13 21 States;
    SamplerCube "samplerCUBE" 14 21 States;
    ComparisonSampler "SamplerComparisonState" -1 21 States;
    PixelShader "PixelShader" 15 5 Shader;
    VertexShader "VertexShader" 16 6 Shader;
    GeometryShader "GeometryShader" -1 7 Shader;
    BlendState "BlendState" -1 2 States;
    DepthStencilState "DepthStencilState" -1 3 States;
    RasterizerState "RasterizerState" -1 4 States;
    Texture1DArray "Texture1DArray" -1 11 Nothing;
    Texture2DArray "Texture2DArray" -1 13 Nothing;
    Texture2DMs "Texture2DMS" -1 14 Nothing;
    Texture2DMsArray "Texture2DMSArray" -1 15 Nothing;
    RenderTargetView "RenderTargetView" -1 19 Nothing;
    DepthStencilView "DepthStencilView" -1 20 Nothing;
    Buffer "Buffer" -1 22 Nothing;
    TextureCubeArray "TextureCubeArray" -1 23 Nothing;
    ComputeShader "ComputeShader" -1 28 Shader;
    HullShader "HullShader" -1 29 Shader;
    DomainShader "DomainShader" -1 30 Shader;
    RwTexture1D "RWTexture1D" -1 31 Nothing;
    RwTexture1DArray "RWTexture1DArray" -1 32 Nothing;
    RwTexture2D "RWTexture2D" -1 33 Nothing;
    RwTexture2DArray "RWTexture2DArray" -1 34 Nothing;
    RwTexture3D "RWTexture3D" -1 35 Nothing;
    RwBuffer "RWBuffer" -1 36 Nothing;
    ByteAddressBuffer "ByteAddressBuffer" -1 37 Nothing;
    RwByteAddressBuffer "RWByteAddressBuffer" -1 38 Nothing;
    StructuredBuffer "StructuredBuffer" -1 39 Nothing;
    RwStructuredBuffer "RWStructuredBuffer" -1 40 Nothing;
    AppendStructuredBuffer "AppendStructuredBuffer" -1 43 Nothing;
    ConsumeStructuredBuffer "ConsumeStructuredBuffer" -1 44 Nothing;
}

impl Base {
    /// Its code, if a profile has it. From `fx_4_0`, numbers and objects are counted apart.
    pub(crate) fn code(self, profile: Profile) -> Option<u32> {
        let (old, new, _) = CODES[self as usize];
        let is_too_new = self >= Self::ComputeShader && profile != Profile::V5_0;
        u32::try_from(if profile == Profile::V2_0 { old } else { new }).ok().filter(|_| !is_too_new)
    }

    pub(crate) fn number_with_code(code: u32, profile: Profile) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| *it < Self::String && it.code(profile) == Some(code))
    }

    pub(crate) fn object_with_code(code: u32, profile: Profile) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| *it >= Self::String && it.code(profile) == Some(code))
    }

    pub(crate) fn holds(self) -> ElementContents {
        CODES[self as usize].2
    }

    pub(crate) fn is_sampler(self) -> bool {
        (Self::Sampler..=Self::ComparisonSampler).contains(&self)
    }
}
