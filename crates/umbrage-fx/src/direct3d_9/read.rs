//! Reads `fx_2_0`.

use rustc_hash::FxHashMap;
use umbrage_base::binary::{Budget, Bytes, Result};
use umbrage_hlsl_ir::effect::Takes;

use super::{IS_SHARED, NONE, TAG, XNA_TAG, usage};
use crate::binary::{DEEPEST_TYPE, RecordCursor, repeat};
use crate::expression::Expression;
use crate::types::ElementContents;
use crate::{
    Assignment, Base, Class, Effect, Index, Member, Parameter, Profile, Reference, Section, Shader, State,
    Type, Value,
};

pub(crate) fn read(bytes: &[u8]) -> Result<Effect<'_>> {
    let mut records = RecordCursor { bytes: bytes.into(), at: 0 };
    if let [XNA_TAG, start] = records.bytes.words() {
        records.at = start;
    }
    let [TAG, size] = records.words("the header")? else {
        return Err(records.error("this is not an effect"));
    };
    let heap = records.take(size as usize, "the heap")?;
    let budget = Budget::of(records.bytes);
    let mut reader = Fx2Reader {
        heap,
        records,
        budget,
        objects: FxHashMap::default(),
        shaders: Vec::new(),
        known: FxHashMap::default(),
    };
    // The bytes of objects follow the records that number them, so those are read twice.
    reader.effect()?;
    let [small, large] = reader.records.words("the counts of objects")?;
    for _ in 0..small {
        let [object] = reader.records.words("an object")?;
        reader.objects.insert(object, reader.records.sized("an object")?);
    }
    let rest = std::mem::replace(&mut reader.records, records);
    let mut effect = reader.effect()?;
    reader.records = rest;
    (0..large).try_for_each(|_| reader.state_bytes(&mut effect))?;
    Ok(Effect { shaders: reader.shaders, ..effect })
}

struct Fx2Reader<'a> {
    heap: Bytes<'a>,
    records: RecordCursor<'a>,
    budget: Budget,
    objects: FxHashMap<u32, Bytes<'a>>,
    shaders: Vec<&'a [u8]>,
    known: FxHashMap<&'a [u8], usize>,
}

impl<'a> Fx2Reader<'a> {
    fn effect(&mut self) -> Result<Effect<'a>> {
        let [parameters, techniques, _, _] = self.records.words("the counts")?;
        let parameters = repeat(parameters, || {
            let [ty, value, flags, annotations] = self.records.words("a parameter")?;
            let own = self.parameter(ty, value)?;
            Ok(Parameter {
                is_shared: flags & IS_SHARED != 0,
                annotations: self.annotations(annotations)?,
                ..own
            })
        })?;
        let pass = |this: &mut Self| {
            this.section(|this| {
                let record = this.records.words("a state")?;
                this.state(record)
            })
        };
        let parts = repeat(techniques, || self.section(pass))?;
        let groups = vec![Section { name: None, annotations: Vec::new(), parts }];
        Ok(Effect { profile: Profile::V2_0, buffers: Vec::new(), parameters, groups, shaders: Vec::new() })
    }

    fn section<T>(&mut self, part: impl Fn(&mut Self) -> Result<T>) -> Result<Section<T>> {
        let [name, annotations, parts] = self.records.words("a technique or a pass")?;
        Ok(Section {
            name: self.string(name)?,
            annotations: self.annotations(annotations)?,
            parts: repeat(parts, || part(self))?,
        })
    }

    fn annotations(&mut self, count: u32) -> Result<Vec<Parameter>> {
        repeat(count, || {
            let [ty, value] = self.records.words("an annotation")?;
            self.parameter(ty, value)
        })
    }

    fn string(&mut self, at: u32) -> Result<Option<String>> {
        let bytes = RecordCursor { bytes: self.heap, at }.sized("a name")?;
        Ok(Some(self.text(bytes)?).filter(|text| !text.is_empty()))
    }

    fn text(&mut self, bytes: Bytes) -> Result<String> {
        if bytes.data.is_empty() { Ok(String::new()) } else { self.budget.string(bytes, 0) }
    }

    fn member(&mut self, cursor: &mut RecordCursor<'a>, depth: usize) -> Result<Member> {
        self.budget.spend(size_of::<Parameter>(), cursor.bytes)?;
        let [base, class, name, semantic, elements] = cursor.words("a type")?;
        let class = Class::ALL[..=Class::Struct as usize].get(class as usize).copied();
        let base = match class {
            Some(Class::Object) => Base::object_with_code(base, Profile::V2_0),
            _ => Base::number_with_code(base, Profile::V2_0),
        };
        let (class, base) = class.zip(base).ok_or_else(|| cursor.error("unknown type"))?;
        let mut ty = Type { elements, ..Type::new(class, base) };
        match class {
            Class::Object => {}
            Class::Struct if depth == DEEPEST_TYPE => return Err(cursor.error("types are nested too deeply")),
            Class::Struct => {
                ty.members = repeat(cursor.words::<1>("a type")?[0], || self.member(cursor, depth + 1))?
            }
            Class::Vector => [ty.columns, ty.rows] = cursor.words("a type")?,
            _ => [ty.rows, ty.columns] = cursor.words("a type")?,
        }
        Ok(Member {
            name: self.string(name)?.unwrap_or_default(),
            semantic: self.string(semantic)?,
            offset: 0,
            ty,
        })
    }

    fn parameter(&mut self, ty: u32, value: u32) -> Result<Parameter> {
        let Member { name, semantic, ty, .. } =
            self.member(&mut RecordCursor { bytes: self.heap, at: ty }, 0)?;
        let (mut parameter, mut cursor) = (
            Parameter { semantic, ..Parameter::new(name, ty) },
            RecordCursor { bytes: self.heap, at: value },
        );
        let ty = &parameter.ty;
        if !ty.is_object() {
            parameter.default = Some(cursor.numbers(ty.numbers(), &mut self.budget)?);
        } else if ty.base.holds() != ElementContents::Nothing {
            parameter.elements = repeat(ty.count(), || self.element(ty.base, &mut cursor))?;
        }
        Ok(parameter)
    }

    fn element(&mut self, base: Base, cursor: &mut RecordCursor<'a>) -> Result<Value> {
        self.budget.spend(size_of::<Value>(), cursor.bytes)?;
        let [word] = cursor.words("an object")?;
        match (base.holds(), self.objects.get(&word).copied().filter(|bytes| !bytes.data.is_empty())) {
            (ElementContents::States, _) => {
                let state = || Ok(Assignment { index: 0, ..self.state(cursor.words("a state")?)? });
                repeat(word, state).map(Value::States)
            }
            (ElementContents::String, Some(bytes)) => self.text(bytes).map(Value::String),
            (_, Some(bytes)) => self.shader(bytes),
            (_, None) => Ok(Value::Null),
        }
    }

    fn shader(&mut self, bytes: Bytes<'a>) -> Result<Value> {
        self.budget.spend(bytes.data.len(), bytes)?;
        let code = *self.known.entry(bytes.data).or_insert_with(|| {
            self.shaders.push(bytes.data);
            self.shaders.len() - 1
        });
        Ok(Value::Shader(Shader { code, ..Shader::default() }))
    }

    /// Its value stands until the bytes of the state, if it has any, take its place.
    fn state(&mut self, [state, index, ty, value]: [u32; 4]) -> Result<Assignment> {
        let known = State::all(Profile::V2_0).get(state as usize);
        let known = known.ok_or_else(|| self.records.error(format!("unknown state {state}")))?;
        let ty = self.member(&mut RecordCursor { bytes: self.heap, at: ty }, 0)?.ty;
        let value = if ty.is_object() || matches!(known.takes, Takes::Object(_)) {
            Value::Null
        } else {
            let numbers =
                RecordCursor { bytes: self.heap, at: value }.numbers(ty.numbers(), &mut self.budget)?;
            Value::Constant(numbers.into_iter().map(|bits| (ty.base, bits)).collect())
        };
        Ok(Assignment { state: state as usize, index, ty: Some(ty), value })
    }

    fn state_bytes(&mut self, effect: &mut Effect) -> Result<()> {
        let [technique, owner, element, state, usage] = self.records.words("a state's address")?;
        let states = if technique == NONE {
            let parameter = effect.parameters.get_mut(owner as usize);
            match parameter
                .and_then(|it| it.elements.get_mut(if element == NONE { 0 } else { element as usize }))
            {
                Some(Value::States(states)) => Some(states),
                _ => None,
            }
        } else {
            let technique = effect.groups[0].parts.get_mut(technique as usize);
            technique.and_then(|it| it.parts.get_mut(owner as usize)).map(|pass| &mut pass.parts)
        };
        let state = states.and_then(|states| states.get_mut(state as usize));
        let state =
            state.ok_or_else(|| self.records.error("these bytes are for a state that does not exist"))?;
        let bytes = self.records.sized("a state's value")?;
        state.value = match usage {
            usage::CODE if bytes.data.is_empty() => Value::Null,
            usage::CODE if state.ty.as_ref().is_some_and(Type::is_object) => self.shader(bytes)?,
            usage::CODE => Value::Expression(Expression::read(bytes, &mut self.budget)?),
            usage::NAME => {
                let name = self.text(bytes)?;
                let parts = name.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
                Value::Parameter(match parts.and_then(|(array, index)| Some((array, index.parse().ok()?))) {
                    Some((array, index)) => {
                        Reference { name: array.into(), index: Some(Index::Constant(index)) }
                    }
                    None => Reference { name, index: None },
                })
            }
            usage::SELECTOR => {
                let mut cursor = RecordCursor { bytes, at: 0 };
                let name = self.text(cursor.sized("an array's name")?)?;
                let code = cursor.take(bytes.data.len().saturating_sub(cursor.at as usize), "an index")?;
                Value::Parameter(Reference {
                    name,
                    index: Some(Index::Expression(Expression::read(code, &mut self.budget)?)),
                })
            }
            _ => return Err(bytes.error(0, format!("unknown kind of value {usage}"))),
        };
        Ok(())
    }
}
