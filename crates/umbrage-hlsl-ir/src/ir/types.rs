//! Types. Each stands once, so comparing types is comparing integers.

use rustc_hash::FxHashMap;
use umbrage_base::{Arena, Name, Names, Span};
use umbrage_interface::{Dimension, NodeFlags, OutputTopology, RegisterClass};

use super::{FunctionId, Numeric, Scalar, Shape, Varying};

impl Numeric {
    /// Its id, which is the same in every module.
    pub const fn id(self) -> TypeId {
        let (rows, columns) = (self.rows as u32 - 1, self.columns as u32 - 1);
        TypeId((self.scalar as u32) << 6 | (self.shape as u32) << 4 | rows << 2 | columns)
    }
}

/// A numeric type is spelled out in its id, and needs no table. An enum's id holds that of its integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(u32);

impl TypeId {
    /// `void`.
    pub const VOID: Self = Self((Scalar::ALL.len() as u32) << 6);
    /// Of what the checker has already reported.
    pub const ERROR: Self = Self(Self::VOID.0 + 1);
    const FIRST_INTERNED: u32 = Self::ERROR.0 + 1;
    /// The bit that marks an enum, and the place of its [`EnumId`].
    const ENUM: u32 = 1 << 31;
    const ENUM_SHIFT: u32 = Self::VOID.0.ilog2() + 1;
    /// `bool`.
    pub const BOOL: Self = Numeric::scalar(Scalar::Bool).id();
    /// `int`.
    pub const INT: Self = Numeric::scalar(Scalar::Int).id();
    /// `uint`.
    pub const UINT: Self = Numeric::scalar(Scalar::Uint).id();
    /// `float`.
    pub const FLOAT: Self = Numeric::scalar(Scalar::Float).id();

    /// The enum that it is, if it is one.
    pub fn enumeration(self) -> Option<EnumId> {
        (self.0 & Self::ENUM != 0).then_some(EnumId((self.0 & !Self::ENUM) >> Self::ENUM_SHIFT))
    }

    /// The type, if it is a scalar, a vector or a matrix. An enum gives its integer type.
    pub const fn numeric(self) -> Option<Numeric> {
        const COUNT: usize = TypeId::VOID.0 as usize;
        static NUMERICS: [Numeric; COUNT] = {
            let (mut table, mut id) = ([Numeric::scalar(Scalar::Bool); _], 0);
            while id < COUNT {
                table[id] = Numeric {
                    scalar: Scalar::ALL[id >> 6],
                    shape: [Shape::Scalar, Shape::Vector, Shape::ColumnMajor, Shape::RowMajor][id >> 4 & 3],
                    rows: (id >> 2 & 3) as u8 + 1,
                    columns: (id & 3) as u8 + 1,
                };
                id += 1;
            }
            table
        };
        let id = if self.0 & Self::ENUM == 0 { self.0 } else { self.0 % (1 << Self::ENUM_SHIFT) } as usize;
        if id < COUNT { Some(NUMERICS[id]) } else { None }
    }
}

/// What a [`TypeId`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `void`.
    Void,
    /// Of what the checker has already reported.
    Error,
    /// A scalar, a vector or a matrix.
    Numeric(Numeric),
    /// A `length` of 0 is an unbounded array of resources.
    Array {
        /// The type of each element.
        element: TypeId,
        /// The number of elements.
        length: u32,
    },
    /// A struct, a class or an interface.
    Struct(StructId),
    /// A resource, a stream or a patch.
    Object(Object),
}

/// What a shader may do with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// It is a shader resource view.
    Read,
    /// It is an unordered access view.
    ReadWrite,
    /// It is one of those, whose accesses keep the order of primitives.
    RasteriserOrdered,
}

/// The `unorm` or `snorm` on a texel's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Normalisation {
    /// Neither.
    None,
    /// From 0 to 1.
    Unorm,
    /// From -1 to 1.
    Snorm,
}

/// A built-in class, without its template argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    /// `SamplerState` and `sampler` have `Dimension::None`; `sampler2D` and its like have theirs.
    Sampler(Dimension),
    /// `SamplerComparisonState`.
    ComparisonSampler,
    /// Typed buffers too. Direct3D 9's `texture` has `Dimension::None`.
    Texture(Dimension, Access, Normalisation),
    /// `StructuredBuffer<T>` and its kin.
    Structured(Access),
    /// `AppendStructuredBuffer<T>`.
    Append,
    /// `ConsumeStructuredBuffer<T>`.
    Consume,
    /// `ByteAddressBuffer` and its kin.
    Raw(Access),
    /// `ConstantBuffer<T>`. Reach its contents through a [`Cast`](super::Selector::Cast) to `T`.
    ConstantBuffer,
    /// `TextureBuffer<T>`, which is reached in the same way.
    TextureBuffer,
    /// A geometry shader's output stream.
    Stream(OutputTopology),
    /// It has the components of an array of `count` elements, and is indexed as one.
    InputPatch,
    /// Likewise.
    OutputPatch,
    /// `string`.
    String,
    /// A type that only effects use, such as `BlendState` or `VertexShader`.
    Effect(&'static str),
    /// An element of a descriptor heap, until it is converted to a resource.
    Descriptor,
    /// `RaytracingAccelerationStructure`.
    AccelerationStructure,
    /// `RayQuery`, whose flags are the object's `count`. Each declaration makes a query, and a copy names the same one.
    RayQuery,
    /// `FeedbackTexture2D` or its array, whose kind of feedback is the object's `count`.
    Feedback(Dimension),
    /// The input or an output of a work graph's node, or the records that it is about to send.
    Node(NodeFlags),
    /// The device's memory at an address.
    Memory,
    /// The value of a `vk::SpirvOpaqueType`.
    SpirvValue,
    /// A part of a state object, such as `TriangleHitGroup`.
    Subobject(&'static str),
    /// A type that can be declared but not used, and the registers that it takes.
    Unbuilt(&'static str, Option<RegisterClass>),
}

/// The type of a built-in object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    /// Its class.
    pub kind: ObjectKind,
    /// The template argument, or [`TypeId::VOID`].
    pub element: TypeId,
    /// A patch's control points, a multisampled texture's declared samples, or a query's flags; otherwise 0.
    pub count: u32,
}

umbrage_base::handle! {
    /// A [`Struct`] of a module.
    pub struct StructId;
    /// An [`Enum`] of a module.
    pub struct EnumId;
}

/// An enum. Only the checker tells it from its integer type.
#[derive(Clone, Copy, Debug)]
pub struct Enum {
    /// With its namespaces.
    pub name: Option<Name>,
    /// It is an `enum class`.
    pub is_scoped: bool,
}

/// The keyword that declared a [`Struct`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructKind {
    /// `struct`.
    Struct,
    /// `class`.
    Class,
    /// It has no fields, and one component.
    Interface,
}

/// A struct, a class or an interface.
#[derive(Clone, Debug)]
pub struct Struct {
    /// With its namespaces.
    pub name: Option<Name>,
    /// The keyword that declared it.
    pub kind: StructKind,
    /// What it derives from.
    pub base: Option<StructId>,
    /// Those that it says it implements.
    pub interfaces: Vec<StructId>,
    /// Those of its base come first, so a [`Cast`](super::Selector::Cast) to the base keeps the leading components.
    pub fields: Vec<Field>,
    /// Its own methods.
    pub methods: Vec<FunctionId>,
}

/// One data member of a [`Struct`].
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub ty: TypeId,
    /// The components of the fields before it.
    pub first_component: u32,
    /// From `[[vk::offset]]`, in bytes.
    pub offset: Option<u32>,
    /// The typedef that the type was written as, which reflection gives as its name.
    pub alias: Option<Name>,
    /// Where it is declared.
    pub span: Span,
    /// Its semantic and its qualifiers.
    pub varying: Varying,
}

/// The types of a module. Equal types have one id.
#[derive(Clone, Debug, Default)]
pub struct Types {
    /// Every struct, class and interface.
    pub structs: Arena<StructId, Struct>,
    /// Every enum.
    pub enums: Arena<EnumId, Enum>,
    /// Each with its number of components.
    interned: Vec<(Type, u32)>,
    holds: Vec<Holds>,
    ids: FxHashMap<Type, TypeId>,
}

/// What a type has in it, at any depth.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Holds {
    pub numbers: bool,
    /// The bytes of its widest number, or 0.
    pub widest: u8,
    pub objects: bool,
    pub arrays: bool,
    /// Structs with no fields, which cost a walk over the type as much as components do.
    empty_structs: u32,
}

impl Types {
    /// With room for so many structs, and for the other types of a usual program.
    pub fn with_capacity(structs: usize) -> Self {
        let types = structs + 14;
        Self {
            structs: Arena::with_capacity(structs),
            enums: Arena::default(),
            interned: Vec::with_capacity(types),
            holds: Vec::with_capacity(types),
            ids: FxHashMap::with_capacity_and_hasher(types, Default::default()),
        }
    }

    /// A struct's components are counted here. If it gains fields later, call [`recount`](Self::recount).
    pub fn intern(&mut self, ty: Type) -> TypeId {
        match ty {
            Type::Void => return TypeId::VOID,
            Type::Error => return TypeId::ERROR,
            Type::Numeric(numeric) => return numeric.id(),
            _ => {}
        }
        let next = self.next_id();
        let id = *self.ids.entry(ty).or_insert(next);
        if id == next {
            self.interned.push((ty, self.count(ty)));
            self.holds.push(self.survey(id));
        }
        id
    }

    /// The id of a type that has been interned.
    pub fn find(&self, ty: Type) -> Option<TypeId> {
        self.ids.get(&ty).copied()
    }

    /// Adds an enum whose values are of an integer type.
    pub fn add_enum(&mut self, definition: Enum, scalar: Scalar) -> TypeId {
        TypeId(
            TypeId::ENUM
                | self.enums.push(definition).0 << TypeId::ENUM_SHIFT
                | Numeric::scalar(scalar).id().0,
        )
    }

    /// The id that the next new type will have.
    pub fn next_id(&self) -> TypeId {
        TypeId(TypeId::FIRST_INTERNED + self.interned.len() as u32)
    }

    /// Counts a struct again, and the types from `later` on, which its methods may have made of it meanwhile.
    pub fn recount(&mut self, id: TypeId, later: TypeId) {
        let [own, later] = [id, later].map(|id| (id.0 - TypeId::FIRST_INTERNED) as usize);
        for index in std::iter::once(own).chain(later..self.interned.len()) {
            self.interned[index].1 = self.count(self.interned[index].0);
            self.holds[index] = self.survey(TypeId(TypeId::FIRST_INTERNED + index as u32));
        }
    }

    fn count(&self, ty: Type) -> u32 {
        let components = |id| self.components(id) as u32;
        match ty {
            Type::Array { element, length }
            | Type::Object(Object {
                kind: ObjectKind::InputPatch | ObjectKind::OutputPatch,
                element,
                count: length,
            }) => components(element).saturating_mul(length.max(1)),
            Type::Struct(id) if self.structs[id].kind != StructKind::Interface => {
                self.structs[id].fields.iter().fold(0, |sum, field| sum.saturating_add(components(field.ty)))
            }
            _ => 1,
        }
    }

    /// What an id stands for.
    pub fn get(&self, id: TypeId) -> Type {
        match self.compound(id) {
            Some(&ty) => ty,
            None if id == TypeId::VOID => Type::Void,
            None => id.numeric().map_or(Type::Error, Type::Numeric),
        }
    }

    /// An array, a struct or an object. One comparison rules out all else.
    pub fn compound(&self, id: TypeId) -> Option<&Type> {
        self.interned.get(id.0.wrapping_sub(TypeId::FIRST_INTERNED) as usize).map(|(ty, _)| ty)
    }

    /// The scalars and objects in a value of this type, or `u32::MAX` if there are more.
    pub fn components(&self, id: TypeId) -> usize {
        match self.interned.get(id.0.wrapping_sub(TypeId::FIRST_INTERNED) as usize) {
            Some(&(_, components)) => components as usize,
            None => id.numeric().map_or(0, Numeric::components),
        }
    }

    /// Visits each matrix in a value, with its share of the value's `components`.
    pub(crate) fn for_matrices<T>(&self, id: TypeId, mut components: &mut [T], visit: fn(Numeric, &mut [T])) {
        let mut next = |ty| {
            let own = components.split_off_mut(..self.components(ty));
            own.into_iter().for_each(|own| self.for_matrices(ty, own, visit));
        };
        match self.get(id) {
            Type::Numeric(numeric) if numeric.is_matrix() => visit(numeric, components),
            Type::Array { element, length } if self.components(element) > 1 => {
                (0..length).for_each(|_| next(element))
            }
            _ => self.fields(id).iter().for_each(|field| next(field.ty)),
        }
    }

    /// Its components, with each empty struct as one.
    pub fn leaves(&self, id: TypeId) -> usize {
        self.components(id).saturating_add(self.holds(id).empty_structs as usize)
    }

    /// The element type and length of an array or a patch.
    pub fn array(&self, id: TypeId) -> Option<(TypeId, u32)> {
        match *self.compound(id)? {
            Type::Array { element, length } => Some((element, length)),
            Type::Object(Object {
                kind: ObjectKind::InputPatch | ObjectKind::OutputPatch,
                element,
                count,
            }) => Some((element, count)),
            _ => None,
        }
    }

    /// Whether both are arrays of one kind of resource, and just one of them is unbounded.
    pub fn differ_in_bound(&self, first: TypeId, second: TypeId) -> bool {
        self.array(first).zip(self.array(second)).is_some_and(|(a, b)| a.0 == b.0 && (a.1 == 0) != (b.1 == 0))
    }

    /// The components of a struct that come before one of its fields.
    pub(crate) fn first_component(&self, id: TypeId, field: u32) -> usize {
        self.fields(id).get(field as usize).map_or(0, |field| field.first_component as usize)
    }

    /// The type under all array dimensions.
    pub fn innermost(&self, mut id: TypeId) -> TypeId {
        while let Some(&Type::Array { element, .. }) = self.compound(id) {
            id = element;
        }
        id
    }

    /// Whether it is a single component that is no number: a resource, say, or an interface.
    pub fn is_object(&self, id: TypeId) -> bool {
        match self.get(id) {
            Type::Object(_) => self.array(id).is_none(),
            Type::Struct(id) => self.structs[id].kind == StructKind::Interface,
            _ => false,
        }
    }

    pub(crate) fn holds(&self, id: TypeId) -> Holds {
        match self.holds.get(id.0.wrapping_sub(TypeId::FIRST_INTERNED) as usize) {
            Some(&holds) => holds,
            None => id.numeric().map_or(Holds::default(), |numeric| Holds {
                numbers: true,
                widest: numeric.scalar.bytes() as u8,
                ..Holds::default()
            }),
        }
    }

    /// Whether it is or holds a component that is no number.
    pub fn has_objects(&self, id: TypeId) -> bool {
        self.holds.get(id.0.wrapping_sub(TypeId::FIRST_INTERNED) as usize).is_some_and(|holds| holds.objects)
    }

    fn survey(&self, id: TypeId) -> Holds {
        if let Some((element, length)) = self.array(id) {
            let holds = self.holds(element);
            return Holds {
                arrays: true,
                empty_structs: holds.empty_structs.saturating_mul(length.max(1)),
                ..holds
            };
        }
        let empty_structs = u32::from(self.components(id) == 0 && self.fields(id).is_empty());
        let mut all = Holds { objects: self.is_object(id), empty_structs, ..Holds::default() };
        for field in self.fields(id).iter().map(|field| self.holds(field.ty)) {
            all.numbers |= field.numbers;
            all.widest = all.widest.max(field.widest);
            all.objects |= field.objects;
            all.arrays |= field.arrays;
            all.empty_structs = all.empty_structs.saturating_add(field.empty_structs);
        }
        all
    }

    /// A struct's fields; none for any other type.
    pub fn fields(&self, id: TypeId) -> &[Field] {
        self.struct_id(id).map_or(&[], |id| &self.structs[id].fields)
    }

    /// The struct, class or interface that a type is, if it is one.
    pub fn struct_id(&self, id: TypeId) -> Option<StructId> {
        if let Type::Struct(id) = *self.compound(id)? { Some(id) } else { None }
    }

    /// The struct or class that a type derives from.
    pub fn base(&self, id: TypeId) -> Option<TypeId> {
        self.find(Type::Struct(self.structs[self.struct_id(id)?].base?))
    }

    /// The built-in object that a type is, if it is one.
    pub fn object(&self, id: TypeId) -> Option<Object> {
        if let Type::Object(object) = *self.compound(id)? { Some(object) } else { None }
    }

    /// As HLSL spells it.
    pub fn spelling(&self, id: TypeId, names: &Names) -> String {
        match self.get(id) {
            _ if let Some(own) = id.enumeration() => {
                self.enums[own].name.map_or("<unnamed>", |name| &names[name]).into()
            }
            Type::Void => "void".into(),
            Type::Error => "<error>".into(),
            Type::Numeric(numeric) => numeric.spelling().into(),
            Type::Array { .. } => {
                let (mut id, mut lengths) = (id, String::new());
                while let Type::Array { element, length } = self.get(id) {
                    lengths += &if length == 0 { "[]".into() } else { format!("[{length}]") };
                    id = element;
                }
                self.spelling(id, names) + &lengths
            }
            Type::Struct(id) => self.structs[id].name.map_or("<unnamed>", |name| &names[name]).into(),
            Type::Object(Object { kind: ObjectKind::RayQuery, count, .. }) => format!("RayQuery<{count}>"),
            Type::Object(Object { kind, element: TypeId::VOID, .. }) => kind.spelling(),
            Type::Object(Object { kind, element, count: 0 }) => {
                format!("{}<{}>", kind.spelling(), self.spelling(element, names))
            }
            Type::Object(Object { kind, element, count }) => {
                format!("{}<{}, {count}>", kind.spelling(), self.spelling(element, names))
            }
        }
    }
}

impl ObjectKind {
    /// Whether it is an unordered access view.
    pub fn is_view(self) -> bool {
        match self {
            Self::Texture(_, access, _) | Self::Structured(access) | Self::Raw(access) => {
                access != Access::Read
            }
            _ => matches!(self, Self::Append | Self::Consume | Self::Feedback(_)),
        }
    }
    fn spelling(self) -> String {
        const TEXTURES: [&str; 11] =
            ["", "", "1D", "1DArray", "2D", "2DArray", "2DMS", "2DMSArray", "3D", "Cube", "CubeArray"];
        let prefix = |access| ["", "RW", "RasterizerOrdered"][access as usize];
        match self {
            Self::Sampler(Dimension::None) => "SamplerState".into(),
            Self::Sampler(dimension) => format!("sampler{}", TEXTURES[dimension as usize].to_uppercase()),
            Self::ComparisonSampler => "SamplerComparisonState".into(),
            Self::Texture(Dimension::None, ..) => "texture".into(),
            Self::Texture(Dimension::Buffer, access, _) => format!("{}Buffer", prefix(access)),
            Self::Texture(dimension, access, _) => {
                format!("{}Texture{}", prefix(access), TEXTURES[dimension as usize])
            }
            Self::Structured(access) => format!("{}StructuredBuffer", prefix(access)),
            Self::Append | Self::Consume => format!("{self:?}StructuredBuffer"),
            Self::Raw(access) => format!("{}ByteAddressBuffer", prefix(access)),
            Self::Stream(topology) => {
                ["PointStream", "LineStream", "TriangleStream"][topology as usize].into()
            }
            Self::ConstantBuffer
            | Self::TextureBuffer
            | Self::InputPatch
            | Self::OutputPatch
            | Self::RayQuery => {
                format!("{self:?}")
            }
            Self::String => "string".into(),
            Self::AccelerationStructure => "RaytracingAccelerationStructure".into(),
            Self::Descriptor => "descriptor".into(),
            Self::Memory => "memory".into(),
            Self::SpirvValue => "__spirv_value".into(),
            Self::Feedback(dimension) => format!("FeedbackTexture{}", TEXTURES[dimension as usize]),
            Self::Node(flags) => {
                NodeFlags::TYPES.iter().find(|row| row.1 == flags).map_or("", |row| row.0).into()
            }
            Self::Effect(name) | Self::Subobject(name) | Self::Unbuilt(name, _) => name.into(),
        }
    }
}
