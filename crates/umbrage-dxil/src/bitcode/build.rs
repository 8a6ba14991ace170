//! Builds a module's types, constants, globals, functions and metadata. Equal ones are shared.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::build_body::BuiltBody;
use super::metadata::MetadataItem;
use super::module::{Global, LlvmValue};
use super::types::TypeTable;
use super::{LlvmTypeId, Metadata, PoolRange, TypeShape, ValueForm};

/// One of the module's values, or with [`RESULT`] the result of an instruction in the body being built.
pub(crate) type LlvmValueId = u32;
pub(super) const RESULT: LlvmValueId = 1 << 31;

/// A node's number plus one. The default is null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct MetadataId(pub u32);

impl MetadataId {
    pub(crate) const NULL: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LlvmScalar {
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl LlvmScalar {
    pub(crate) const fn bits(self) -> u32 {
        [1, 8, 16, 32, 64, 16, 32, 64][self as usize]
    }

    /// As in the name of an overload.
    pub(crate) const fn name(self) -> &'static str {
        ["i1", "i8", "i16", "i32", "i64", "f16", "f32", "f64"][self as usize]
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct FunctionAttributes {
    /// LLVM's own, by their codes in bitcode.
    pub known: &'static [u64],
    /// Each with its value, which may be empty.
    pub named: Vec<[&'static str; 2]>,
}

/// What makes an array, a struct, a function's type or a list of metadata equal to another.
type PartsKey = (u32, SmallVec<[u32; 12]>);

#[derive(Default)]
pub(crate) struct ModuleBuilder {
    pub types: TypeTable,
    pub(super) values: Vec<LlvmValue>,
    pub(super) words: Vec<u64>,
    pub(super) globals: Vec<Global>,
    pub(super) metadata: Metadata,
    /// The lists of metadata that are equal to no other, in order.
    pub(super) distinct: Vec<MetadataId>,
    /// The names of globals and functions.
    pub(super) names: Vec<(LlvmValueId, String)>,
    pub(super) attributes: Vec<FunctionAttributes>,
    /// Each function, with the number of its attributes from 1, or 0 for none.
    pub(super) functions: Vec<(LlvmValueId, u32)>,
    pub bodies: Vec<BuiltBody>,

    scalars: [Option<LlvmTypeId>; 8],
    plain_types: FxHashMap<TypeShape, LlvmTypeId>,
    listed_types: FxHashMap<PartsKey, LlvmTypeId>,
    named_types: FxHashMap<String, LlvmTypeId>,
    /// By their type and their bits. An undefined one has none.
    constants: FxHashMap<(LlvmTypeId, Option<u64>), LlvmValueId>,
    aggregates: FxHashMap<PartsKey, LlvmValueId>,
    texts: FxHashMap<String, MetadataId>,
    wrapped: FxHashMap<LlvmValueId, MetadataId>,
    lists: FxHashMap<PartsKey, MetadataId>,
}

impl ModuleBuilder {
    /// Any type but a struct or a function's.
    pub(crate) fn ty(&mut self, shape: TypeShape) -> LlvmTypeId {
        let types = &mut self.types;
        *self.plain_types.entry(shape).or_insert_with(|| {
            let part = match shape {
                TypeShape::Pointer(part, _) | TypeShape::Array(_, part) | TypeShape::Vector(_, part) => {
                    Some(part)
                }
                _ => None,
            };
            let parts = PoolRange::add(&mut types.lists, part);
            types.add(shape, parts)
        })
    }

    pub(crate) fn scalar_type(&mut self, scalar: LlvmScalar) -> LlvmTypeId {
        if let Some(known) = self.scalars[scalar as usize] {
            return known;
        }
        let id = self.ty(match scalar {
            LlvmScalar::F16 => TypeShape::Half,
            LlvmScalar::F32 => TypeShape::Float,
            LlvmScalar::F64 => TypeShape::Double,
            _ => TypeShape::Integer(scalar.bits()),
        });
        *self.scalars[scalar as usize].insert(id)
    }

    /// A name stands for one struct, so the members count only the first time.
    pub(crate) fn named_struct(&mut self, name: &str, members: &[LlvmTypeId]) -> LlvmTypeId {
        if let Some(&known) = self.named_types.get(name) {
            return known;
        }
        let members = PoolRange::add(&mut self.types.lists, members.iter().copied());
        let shape = TypeShape::Struct { name: PoolRange::add(&mut self.types.names, name.bytes()), members };
        let id = self.types.add(shape, members);
        self.named_types.insert(name.to_owned(), id);
        id
    }

    /// A struct with these members. If its name stands for another, it takes a suffix.
    pub(crate) fn distinct_struct(&mut self, name: &str, members: &[LlvmTypeId]) -> LlvmTypeId {
        let (mut ty, mut suffix) = (self.named_struct(name, members), 0);
        while self.types.members(ty) != members {
            suffix += 1;
            ty = self.named_struct(&format!("{name}.{suffix}"), members);
        }
        ty
    }

    pub(crate) fn unnamed_struct(&mut self, members: &[LlvmTypeId]) -> LlvmTypeId {
        self.listed_type(0, members, |members| TypeShape::Struct { name: PoolRange::default(), members })
    }

    /// The result, and then the parameters.
    pub(crate) fn function_type(&mut self, signature: &[LlvmTypeId]) -> LlvmTypeId {
        self.listed_type(1, signature, TypeShape::Function)
    }

    fn listed_type(
        &mut self,
        kind: u32,
        parts: &[LlvmTypeId],
        shape: fn(PoolRange) -> TypeShape,
    ) -> LlvmTypeId {
        let types = &mut self.types;
        *self.listed_types.entry((kind, parts.into())).or_insert_with(|| {
            let parts = PoolRange::add(&mut types.lists, parts.iter().copied());
            types.add(shape(parts), parts)
        })
    }

    fn add_value(values: &mut Vec<LlvmValue>, ty: LlvmTypeId, form: ValueForm) -> LlvmValueId {
        values.push(LlvmValue { ty, form });
        values.len() as LlvmValueId - 1
    }

    /// `bits` are those of an integer, with zeros above its width, or of a float.
    pub(crate) fn constant(&mut self, scalar: LlvmScalar, bits: u64) -> LlvmValueId {
        let (ty, bits) = (self.scalar_type(scalar), bits & u64::MAX >> (64 - scalar.bits()));
        let add = || Self::add_value(&mut self.values, ty, ValueForm::Bits(bits));
        *self.constants.entry((ty, Some(bits))).or_insert_with(add)
    }

    pub(crate) fn int(&mut self, value: u32) -> LlvmValueId {
        self.constant(LlvmScalar::I32, value.into())
    }

    /// The bits of a value that is a constant number.
    pub(crate) fn bits_of(&self, value: LlvmValueId) -> Option<u64> {
        if let ValueForm::Bits(bits) = self.values.get(value as usize)?.form { Some(bits) } else { None }
    }

    pub(crate) fn undefined(&mut self, ty: LlvmTypeId) -> LlvmValueId {
        *self
            .constants
            .entry((ty, None))
            .or_insert_with(|| Self::add_value(&mut self.values, ty, ValueForm::Undefined))
    }

    /// A constant struct.
    pub(crate) fn aggregate(&mut self, ty: LlvmTypeId, members: &[LlvmValueId]) -> LlvmValueId {
        *self.aggregates.entry((ty, members.into())).or_insert_with(|| {
            let members = PoolRange::add(&mut self.words, members.iter().map(|&member| member.into()));
            Self::add_value(&mut self.values, ty, ValueForm::Aggregate(members))
        })
    }

    /// A constant array of numbers, and its type.
    pub(crate) fn array(
        &mut self,
        scalar: LlvmScalar,
        bits: impl Iterator<Item = u64>,
    ) -> (LlvmValueId, LlvmTypeId) {
        let element = self.scalar_type(scalar);
        // LLVM 3.7 has no flat record for an array of halves.
        if scalar == LlvmScalar::F16 {
            let members: Vec<_> = bits.map(|bits| self.constant(scalar, bits)).collect();
            let ty = self.ty(TypeShape::Array(members.len() as u32, element));
            return (self.aggregate(ty, &members), ty);
        }
        let bits = PoolRange::add(&mut self.words, bits);
        let ty = self.ty(TypeShape::Array(bits.len, element));
        (Self::add_value(&mut self.values, ty, ValueForm::Data(bits)), ty)
    }

    /// The type of a variable's address. That of an element's is made too, since vkd3d looks for it in the table.
    pub(crate) fn address_type(&mut self, ty: LlvmTypeId, space: u32) -> LlvmTypeId {
        if let TypeShape::Array(_, element) = self.types[ty].shape {
            self.ty(TypeShape::Pointer(element, space));
        }
        self.ty(TypeShape::Pointer(ty, space))
    }

    /// A variable with an initialiser is the module's own constant.
    pub(crate) fn global(
        &mut self,
        name: String,
        ty: LlvmTypeId,
        space: u32,
        initialiser: Option<LlvmValueId>,
    ) -> LlvmValueId {
        let is_constant = initialiser.is_some();
        let initialiser = Some(initialiser.unwrap_or_else(|| self.undefined(ty)));
        self.add_global(name, Global { ty, space, is_constant, initialiser })
    }

    /// A constant that the module only declares.
    pub(crate) fn external_global(&mut self, name: String, ty: LlvmTypeId) -> LlvmValueId {
        self.add_global(name, Global { ty, space: 0, is_constant: true, initialiser: None })
    }

    /// The address of a global, as a pointer to another type.
    pub(crate) fn cast_address(&mut self, global: LlvmValueId, to: LlvmTypeId) -> LlvmValueId {
        let pointer = self.ty(TypeShape::Pointer(to, 0));
        if self.values[global as usize].ty == pointer {
            return global;
        }
        Self::add_value(&mut self.values, pointer, ValueForm::Cast(global))
    }

    /// The address of one element of a global that is an array.
    pub(crate) fn element_address(
        &mut self,
        global: LlvmValueId,
        array: LlvmTypeId,
        index: LlvmValueId,
    ) -> LlvmValueId {
        let (element, first) = (self.types.innermost(array), self.int(0));
        let (pointer, operands) = (self.ty(TypeShape::Pointer(element, 0)), [global, first, index]);
        *self.aggregates.entry((pointer, operands[..].into())).or_insert_with(|| {
            let operands = PoolRange::add(&mut self.words, operands.map(u64::from));
            Self::add_value(&mut self.values, pointer, ValueForm::Element(array, operands))
        })
    }

    fn add_global(&mut self, name: String, global: Global) -> LlvmValueId {
        let pointer = self.address_type(global.ty, global.space);
        self.globals.push(global);
        let id = Self::add_value(&mut self.values, pointer, ValueForm::Global(self.globals.len() as u32 - 1));
        self.names.push((id, name));
        id
    }

    /// With no body, it is only declared.
    pub(crate) fn function(
        &mut self,
        name: String,
        ty: LlvmTypeId,
        attributes: FunctionAttributes,
        body: Option<BuiltBody>,
    ) -> LlvmValueId {
        let number = match self.attributes.iter().position(|known| *known == attributes) {
            _ if attributes == FunctionAttributes::default() => 0,
            Some(known) => known + 1,
            None => {
                self.attributes.push(attributes);
                self.attributes.len()
            }
        };
        let body = body.map(|body| {
            self.bodies.push(body);
            self.bodies.len() as u32 - 1
        });
        // As in the reader, its value has the function's type, but bitcode needs that of its address too.
        self.ty(TypeShape::Pointer(ty, 0));
        let id = Self::add_value(&mut self.values, ty, ValueForm::Function(body));
        self.functions.push((id, number as u32));
        self.names.push((id, name));
        id
    }

    fn add_node(metadata: &mut Metadata, item: MetadataItem) -> MetadataId {
        metadata.items.push(item);
        MetadataId(metadata.items.len() as u32)
    }

    pub(crate) fn text_node(&mut self, text: &str) -> MetadataId {
        if let Some(&known) = self.texts.get(text) {
            return known;
        }
        let item = MetadataItem::Text(PoolRange::add(&mut self.metadata.text, text.bytes()));
        let id = Self::add_node(&mut self.metadata, item);
        self.texts.insert(text.to_owned(), id);
        id
    }

    pub(crate) fn value_node(&mut self, value: LlvmValueId) -> MetadataId {
        let ty = match self.values[value as usize] {
            LlvmValue { ty, form: ValueForm::Function(_) } => self.ty(TypeShape::Pointer(ty, 0)),
            LlvmValue { ty, .. } => ty,
        };
        *self
            .wrapped
            .entry(value)
            .or_insert_with(|| Self::add_node(&mut self.metadata, MetadataItem::Value(ty, value)))
    }

    pub(crate) fn number_node(&mut self, scalar: LlvmScalar, bits: u64) -> MetadataId {
        let value = self.constant(scalar, bits);
        self.value_node(value)
    }

    pub(crate) fn int_node(&mut self, value: u32) -> MetadataId {
        self.number_node(LlvmScalar::I32, value.into())
    }

    pub(crate) fn list_node(&mut self, members: &[MetadataId]) -> MetadataId {
        let metadata = &mut self.metadata;
        *self.lists.entry((0, members.iter().map(|member| member.0).collect())).or_insert_with(|| {
            let members = PoolRange::add(&mut metadata.members, members.iter().map(|member| member.0));
            Self::add_node(metadata, MetadataItem::List(members))
        })
    }

    pub(crate) fn ints_node(&mut self, values: &[u32]) -> MetadataId {
        let members: SmallVec<[_; 8]> = values.iter().map(|&value| self.int_node(value)).collect();
        self.list_node(&members)
    }

    /// A list of tags, each followed by its value.
    pub(crate) fn tagged_node(&mut self, pairs: &[(u32, MetadataId)]) -> MetadataId {
        let members: SmallVec<[_; 12]> =
            pairs.iter().flat_map(|&(tag, value)| [self.int_node(tag), value]).collect();
        self.list_node(&members)
    }

    /// A list that starts with itself, and so is equal to no other, as LLVM's hints are.
    pub(crate) fn distinct_node(&mut self, rest: &[MetadataId]) -> MetadataId {
        let own = MetadataId(self.metadata.items.len() as u32 + 1);
        let members =
            PoolRange::add(&mut self.metadata.members, [own].iter().chain(rest).map(|member| member.0));
        self.distinct.push(own);
        Self::add_node(&mut self.metadata, MetadataItem::List(members))
    }

    /// One of LLVM's records of debugging information. A field that names a node is that node's [`MetadataId`].
    pub(crate) fn record_node(&mut self, code: u32, fields: &[u32]) -> MetadataId {
        let fields = PoolRange::add(&mut self.metadata.members, fields.iter().copied());
        Self::add_node(&mut self.metadata, MetadataItem::Record(code, fields))
    }

    /// The name and the value of each function that has a body, in the order of the bodies.
    pub(crate) fn definitions(&self) -> Vec<(String, LlvmValueId)> {
        let is_defined =
            |value: LlvmValueId| matches!(self.values[value as usize].form, ValueForm::Function(Some(_)));
        self.names
            .iter()
            .filter(|named| is_defined(named.0))
            .map(|(value, name)| (name.clone(), *value))
            .collect()
    }

    pub(crate) fn name_nodes(&mut self, name: &str, members: &[MetadataId]) {
        let name = PoolRange::add(&mut self.metadata.text, name.bytes());
        let members = PoolRange::add(&mut self.metadata.members, members.iter().map(|member| member.0));
        self.metadata.named.push((name, members));
    }
}
