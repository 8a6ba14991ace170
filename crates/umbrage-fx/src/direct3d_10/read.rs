//! Reads `fx_4_0`, `fx_4_1` and `fx_5_0`.

use rustc_hash::FxHashMap;
use umbrage_base::binary::{Budget, Bytes, Result};
use umbrage_hlsl_ir::effect::Takes;

use super::*;
use crate::binary::{DEEPEST_TYPE, RecordCursor, repeat};
use crate::expression::Expression;
use crate::types::ElementContents;
use crate::{
    Assignment, Buffer, Effect, Index, Member, Parameter, Place, Reference, Section, Shader, State, Type,
    Value,
};

pub(crate) fn read(bytes: &[u8]) -> Result<Effect<'_>> {
    let chunk = if Container::recognises(bytes) { Container::parse(bytes)?.chunk(CHUNK) } else { None };
    let mut records = RecordCursor { bytes: chunk.unwrap_or(bytes.into()), at: 0 };
    let [tag, buffers, _, objects, shared_buffers, _, shared_objects, techniques, size, ..] =
        records.words::<19>("the header")?;
    let &(profile, _) = TAGS
        .iter()
        .find(|it| it.1 == tag)
        .ok_or_else(|| records.bytes.error(0, "unknown version of effect"))?;
    let [groups, _, interfaces, _, _] =
        if profile == Profile::V5_0 { records.words("the header")? } else { [0; 5] };
    let heap = records.take(size as usize, "the heap")?;
    let effect = Effect {
        profile,
        buffers: Vec::new(),
        parameters: Vec::new(),
        groups: Vec::new(),
        shaders: Vec::new(),
    };
    let mut reader =
        Fx4Reader { effect, heap, records, budget: Budget::of(records.bytes), code: FxHashMap::default() };
    for (is_shared, buffers, objects) in [(false, buffers, objects), (true, shared_buffers, shared_objects)] {
        (0..buffers).try_for_each(|_| reader.buffer(is_shared))?;
        (0..objects).try_for_each(|_| reader.object(is_shared))?;
    }
    (0..interfaces).try_for_each(|_| reader.interface())?;
    let technique = |this: &mut Fx4Reader| this.section(|this| this.section(Fx4Reader::state));
    let mut groups = repeat(groups, || reader.section(technique))?;
    if profile != Profile::V5_0 && techniques > 0 {
        groups.push(Section {
            name: None,
            annotations: Vec::new(),
            parts: repeat(techniques, || technique(&mut reader))?,
        });
    }
    Ok(Effect { groups, ..reader.effect })
}

struct Fx4Reader<'a> {
    effect: Effect<'a>,
    heap: Bytes<'a>,
    records: RecordCursor<'a>,
    budget: Budget,
    /// Which shader is at an offset.
    code: FxHashMap<u32, usize>,
}

impl<'a> Fx4Reader<'a> {
    fn at(&self, at: u32) -> RecordCursor<'a> {
        RecordCursor { bytes: self.heap, at }
    }

    fn string(&mut self, at: u32) -> Result<String> {
        self.budget.string(self.heap, at)
    }

    fn optional(&mut self, at: u32) -> Result<Option<String>> {
        (at != 0).then(|| self.string(at)).transpose()
    }

    fn ty(&mut self, at: u32, depth: usize) -> Result<(Type, ShaderRecord)> {
        let (mut cursor, profile) = (self.at(at), self.effect.profile);
        self.budget.spend(size_of::<Member>(), self.heap)?;
        let [name, kind, elements, size, stride, _] = cursor.words("a type")?;
        let mut ty =
            Type { name: self.string(name)?, elements, size, stride, ..Type::new(Class::Struct, Base::Void) };
        let (mut record, start) = (ShaderRecord::Code, cursor);
        let unknown = || start.error("unknown type");
        match kind {
            kind::NUMERIC => {
                let [word] = cursor.words("a type")?;
                ty.class = *SHAPES.get((word as usize & 7).wrapping_sub(1)).ok_or_else(unknown)?;
                if ty.class == Class::RowMajorMatrix && word & COLUMN_MAJOR != 0 {
                    ty.class = Class::ColumnMajorMatrix;
                }
                ty.base = Base::number_with_code(word >> 3 & 31, profile).ok_or_else(unknown)?;
                (ty.rows, ty.columns) = (word >> 8 & 7, word >> 11 & 7);
            }
            kind::OBJECT => {
                let [code] = cursor.words("a type")?;
                let variant = VARIANTS.iter().find(|it| it.2 == code).map(|it| (it.0, it.1));
                let plain =
                    || Base::object_with_code(code, profile).map(|base| (base, ShaderRecord::shortest(base)));
                (ty.class, (ty.base, record)) = (Class::Object, variant.or_else(plain).ok_or_else(unknown)?);
            }
            kind::STRUCT if depth == DEEPEST_TYPE => return Err(cursor.error("types are nested too deeply")),
            kind::STRUCT => self.members(&mut ty, cursor, depth + 1)?,
            kind::INTERFACE => ty.class = Class::InterfacePointer,
            _ => return Err(unknown()),
        }
        Ok((ty, record))
    }

    fn members(&mut self, ty: &mut Type, mut cursor: RecordCursor<'a>, depth: usize) -> Result<()> {
        ty.members = repeat(cursor.words::<1>("a struct")?[0], || {
            let [name, semantic, offset, ty] = cursor.words("a member")?;
            Ok(Member {
                name: self.string(name)?,
                semantic: self.optional(semantic)?,
                offset,
                ty: self.ty(ty, depth)?.0,
            })
        })?;
        if self.effect.profile == Profile::V5_0 {
            let [parent, interfaces] = cursor.words("a class")?;
            ty.parent = (parent != 0).then(|| self.ty(parent, depth)).transpose()?.map(|it| Box::new(it.0));
            ty.interfaces = repeat(interfaces, || Ok(self.ty(cursor.words::<1>("a class")?[0], depth)?.0))?;
        }
        Ok(())
    }

    fn name_and_type(&mut self) -> Result<(Parameter, ShaderRecord)> {
        let [name, ty] = self.records.words("a parameter")?;
        let (ty, record) = self.ty(ty, 0)?;
        Ok((Parameter::new(self.string(name)?, ty), record))
    }

    fn default(&mut self, at: u32, ty: &Type) -> Result<Option<Vec<u32>>> {
        (at != 0).then(|| self.at(at).numbers(ty.numbers(), &mut self.budget)).transpose()
    }

    /// What a pool holds has none.
    fn annotations_unless_shared(&mut self, is_shared: bool) -> Result<Vec<Parameter>> {
        if is_shared { Ok(Vec::new()) } else { self.annotations() }
    }

    fn annotations(&mut self) -> Result<Vec<Parameter>> {
        let [count] = self.records.words("a count of annotations")?;
        repeat(count, || {
            let (mut annotation, record) = self.name_and_type()?;
            if annotation.ty.is_object() {
                annotation.elements = self.elements(&annotation.ty, record)?;
            } else {
                let [value] = self.records.words("an annotation")?;
                annotation.default = self.default(value, &annotation.ty)?;
            }
            Ok(annotation)
        })
    }

    fn buffer(&mut self, is_shared: bool) -> Result<()> {
        let [name, size, flags, members, register] = self.records.words("a buffer")?;
        let buffer = Buffer {
            name: self.string(name)?,
            size,
            is_texture: flags & IS_TEXTURE != 0,
            is_single: flags & IS_SINGLE != 0,
            is_shared,
            register: (register != NONE).then_some(register),
            annotations: self.annotations_unless_shared(is_shared)?,
        };
        for _ in 0..members {
            let (member, _) = self.name_and_type()?;
            let [semantic, offset, default, flags] = self.records.words("a variable")?;
            let member = Parameter {
                semantic: self.optional(semantic)?,
                is_shared,
                place: Some(Place {
                    buffer: self.effect.buffers.len(),
                    offset,
                    is_chosen: flags & IS_CHOSEN != 0,
                }),
                default: self.default(default, &member.ty)?,
                annotations: self.annotations_unless_shared(is_shared)?,
                ..member
            };
            self.effect.parameters.push(member);
        }
        self.effect.buffers.push(buffer);
        Ok(())
    }

    fn object(&mut self, is_shared: bool) -> Result<()> {
        let (object, record) = self.name_and_type()?;
        let [semantic, _] = self.records.words("an object")?;
        let elements = if is_shared { Vec::new() } else { self.elements(&object.ty, record)? };
        let (semantic, annotations) = (self.optional(semantic)?, self.annotations_unless_shared(is_shared)?);
        self.effect.parameters.push(Parameter { semantic, is_shared, elements, annotations, ..object });
        Ok(())
    }

    fn elements(&mut self, ty: &Type, record: ShaderRecord) -> Result<Vec<Value>> {
        let holds = ty.base.holds();
        repeat(if holds == ElementContents::Nothing { 0 } else { ty.count() }, || {
            let words: [u32; ShaderRecord::Full as usize] =
                self.records.take(4 * record as usize, "an object's value")?.words();
            match holds {
                ElementContents::States => repeat(words[0], || self.state()).map(Value::States),
                ElementContents::String => Ok(self.optional(words[0])?.map_or(Value::Null, Value::String)),
                _ => self.shader(words),
            }
        })
    }

    /// From a full record, or a shorter one and zeros.
    fn shader(&mut self, words: [u32; ShaderRecord::Full as usize]) -> Result<Value> {
        let [at, streams @ .., count, rasterised_stream, bindings, first_binding] = words;
        let bytes = self.at(at).sized("a shader")?;
        if at == 0 || bytes.data.is_empty() {
            return Ok(Value::Null);
        }
        let code = *self.code.entry(at).or_insert(self.effect.shaders.len());
        if code == self.effect.shaders.len() {
            self.budget.spend(bytes.data.len(), bytes)?;
            self.effect.shaders.push(bytes.data);
        }
        let streams = streams.into_iter().take((count as usize).max((streams[0] != 0).into()));
        let stream_output = streams.map(|at| self.optional(at)).collect::<Result<_>>()?;
        let bindings = self.instances(first_binding, bindings)?.into_iter().flatten().collect();
        Ok(Value::Shader(Shader { code, stream_output, rasterised_stream, bindings }))
    }

    fn instances(&mut self, at: u32, count: u32) -> Result<Vec<Option<Reference>>> {
        let mut cursor = self.at(at);
        repeat(if at == 0 { 0 } else { count }, || {
            self.budget.spend(size_of::<Value>(), self.heap)?;
            let [name, index] = cursor.words("a class instance")?;
            Ok(self
                .optional(name)?
                .map(|name| Reference { name, index: (index != NONE).then_some(Index::Constant(index)) }))
        })
    }

    fn interface(&mut self) -> Result<()> {
        let (interface, _) = self.name_and_type()?;
        let [instances, _] = self.records.words("an interface")?;
        let instances = self.instances(instances, interface.ty.count())?;
        let elements = instances.into_iter().map(|it| it.map_or(Value::Null, Value::Parameter)).collect();
        let interface = Parameter { elements, annotations: self.annotations()?, ..interface };
        self.effect.parameters.push(interface);
        Ok(())
    }

    fn section<T>(&mut self, part: impl Fn(&mut Self) -> Result<T>) -> Result<Section<T>> {
        let [name, parts] = self.records.words("a group, a technique or a pass")?;
        Ok(Section {
            name: self.optional(name)?,
            annotations: self.annotations()?,
            parts: repeat(parts, || part(self))?,
        })
    }

    fn expression(&mut self, at: u32) -> Result<Expression> {
        Expression::read(self.at(at).sized("an expression")?, &mut self.budget)
    }

    fn state(&mut self) -> Result<Assignment> {
        let [state, index, source, at] = self.records.words("a state")?;
        let known = State::all(self.effect.profile).get(state as usize);
        let known = known.ok_or_else(|| self.records.error(format!("unknown state {state}")))?;
        let mut cursor = self.at(at);
        let value = match source {
            source::CONSTANT if matches!(known.takes, Takes::Object(_)) => Value::Null,
            source::CONSTANT => Value::Constant(repeat(cursor.words::<1>("a constant")?[0], || {
                self.budget.spend(size_of::<(Base, u32)>(), self.heap)?;
                let [base, bits] = cursor.words("a constant")?;
                Ok((
                    Base::number_with_code(base, Profile::V4_0)
                        .ok_or_else(|| cursor.error("unknown type"))?,
                    bits,
                ))
            })?),
            source::PARAMETER => Value::Parameter(Reference { name: self.string(at)?, index: None }),
            source::CONSTANT_INDEX..=source::EXPRESSION_INDEX => {
                let [name, index] = cursor.words("an element")?;
                let index = match source {
                    source::CONSTANT_INDEX => Index::Constant(index),
                    source::PARAMETER_INDEX => Index::Parameter(self.string(index)?),
                    _ => Index::Expression(self.expression(index)?),
                };
                Value::Parameter(Reference { name: self.string(name)?, index: Some(index) })
            }
            source::EXPRESSION => Value::Expression(self.expression(at)?),
            source::SHADER => {
                self.shader(cursor.take(4 * ShaderRecord::WithStream as usize, "a shader")?.words())?
            }
            source::FULL_SHADER => self.shader(cursor.words("a shader")?)?,
            _ => return Err(self.records.error(format!("unknown kind of value {source}"))),
        };
        Ok(Assignment { state: state as usize, index, ty: None, value })
    }
}
