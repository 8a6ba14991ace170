//! Writes `fx_2_0`, with objects in FXC's order.

use std::borrow::Cow;

use super::{IS_SHARED, NONE, OWN_SAMPLER, TAG, usage};
use crate::binary::BoundedBytes;
use crate::types::ElementContents;
use crate::{Assignment, Base, Class, Effect, Index, Parameter, Profile, Reference, Section, Type, Value};

/// A technique, a pass or a parameter, an element, and a state.
type StateAddress = [u32; 4];

pub(crate) fn write(effect: &Effect) -> Option<Vec<u8>> {
    let mut writer = Fx2Writer { shaders: &effect.shaders, objects: 1, ..Fx2Writer::default() };
    writer.heap.words(&[0]);
    for (position, parameter) in effect.parameters.iter().enumerate() {
        let first = writer.small.len();
        let [ty, value] = writer.parameter(parameter, position as u32);
        writer.records.words(&[ty, value, if parameter.is_shared { IS_SHARED } else { 0 }]);
        writer.records.words(&[parameter.annotations.len() as u32]);
        writer.annotations(&parameter.annotations);
        writer.small[first..].rotate_left(1);
    }
    writer.small.reverse();
    let first_of_techniques = writer.small.len();
    for (technique_at, technique) in (0..).zip(effect.techniques()) {
        let first = writer.small.len();
        writer.section(technique);
        for (pass_at, pass) in (0..).zip(&technique.parts) {
            writer.section(pass);
            writer.blocks += 1;
            let states = writer.states(&pass.parts, [technique_at, pass_at, NONE, 0]);
            writer.records.words(&states);
        }
        writer.small[first..].rotate_left(technique.annotations.len());
    }
    writer.small[first_of_techniques..].reverse();

    let Fx2Writer { heap, records, objects, blocks, small, large, .. } = writer;
    let mut out = BoundedBytes::default();
    out.words(&[TAG, heap.position()]);
    out.append(&heap);
    out.words(&[effect.parameters.len() as u32, effect.techniques().count() as u32, blocks, objects]);
    out.append(&records);
    out.words(&[small.iter().flatten().count() as u32, large.len() as u32]);
    for (object, bytes) in small.iter().flatten() {
        out.words(&[*object]);
        out.sized(&[bytes]);
    }
    for (address, usage, bytes) in large.iter().rev() {
        out.words(address);
        out.words(&[*usage]);
        out.sized(&[bytes]);
    }
    out.finish()
}

#[derive(Default)]
struct Fx2Writer<'e> {
    shaders: &'e [&'e [u8]],
    heap: BoundedBytes,
    records: BoundedBytes,
    objects: u32,
    /// Passes, samplers and shaders, for each of which the runtime keeps a block.
    blocks: u32,
    /// The objects of each parameter and annotation.
    small: Vec<Vec<(u32, Cow<'e, [u8]>)>>,
    large: Vec<(StateAddress, u32, Cow<'e, [u8]>)>,
}

fn terminated(text: &str) -> Vec<u8> {
    [text.as_bytes(), &[0]].concat()
}

impl<'e> Fx2Writer<'e> {
    fn string(&mut self, text: Option<&str>) -> u32 {
        text.map_or(0, |text| self.heap.sized(&[text.as_bytes(), &[0]]))
    }

    fn type_words(&mut self, ty: &Type, names: [Option<&str>; 2], words: &mut Vec<u32>) {
        let [name, semantic] = names.map(|text| self.string(text));
        words.extend([
            ty.base.code(Profile::V2_0).unwrap_or(0),
            ty.class as u32,
            name,
            semantic,
            ty.elements,
        ]);
        match ty.class {
            Class::Object => {}
            Class::Struct => words.push(ty.members.len() as u32),
            Class::Vector => words.extend([ty.columns, ty.rows]),
            _ => words.extend([ty.rows, ty.columns]),
        }
        for member in &ty.members {
            self.type_words(&member.ty, [Some(&member.name), member.semantic.as_deref()], words);
        }
    }

    /// The offsets of a type and of its value. MojoShader expects a struct's value just after its type.
    fn typed(&mut self, ty: &Type, names: [Option<&str>; 2], value: &[u32]) -> [u32; 2] {
        let mut words = Vec::new();
        self.type_words(ty, names, &mut words);
        [self.heap.words(&words), self.heap.words(value)]
    }

    fn object(&mut self, base: Base) -> u32 {
        self.blocks += u32::from(base.holds() == ElementContents::Shader);
        self.objects += 1;
        self.objects - 1
    }

    fn parameter(&mut self, parameter: &'e Parameter, position: u32) -> [u32; 2] {
        let (ty, mut value, mut objects) = (&parameter.ty, Vec::new(), Vec::new());
        if !ty.is_object() {
            value = parameter.default.clone().unwrap_or_else(|| vec![0; ty.numbers() as usize]);
        } else if ty.base.is_sampler() {
            for (at, element) in (0..).zip(parameter.each_element()) {
                self.blocks += 1;
                value.push(element.states().len() as u32);
                value.extend(self.states(element.states(), [NONE, position, at, 0]));
            }
        } else {
            for element in parameter.each_element() {
                let bytes = match element {
                    Value::String(text) => terminated(text).into(),
                    Value::Shader(shader) => self.shaders[shader.code].into(),
                    _ => Cow::default(),
                };
                value.push(self.object(ty.base));
                objects.push((self.objects - 1, bytes));
            }
        }
        self.small.push(objects);
        self.typed(ty, [Some(&parameter.name), parameter.semantic.as_deref()], &value)
    }

    fn annotations(&mut self, annotations: &'e [Parameter]) {
        for annotation in annotations {
            let record = self.parameter(annotation, 0);
            self.records.words(&record);
        }
    }

    fn section<T>(&mut self, section: &'e Section<T>) {
        let name = self.string(Some(section.name.as_deref().unwrap_or("")));
        self.records.words(&[name, section.annotations.len() as u32, section.parts.len() as u32]);
        self.annotations(&section.annotations);
    }

    fn states(&mut self, states: &'e [Assignment], mut address: StateAddress) -> Vec<u32> {
        let null = Type { rows: 1, columns: 1, ..Type::new(Class::RowMajorMatrix, Base::Int) };
        let mut records = Vec::with_capacity(4 * states.len());
        for state in states {
            let ty = state.ty.as_ref().filter(|_| state.value != Value::Null).unwrap_or(&null);
            let value = match &state.value {
                Value::Constant(numbers) => numbers.iter().map(|number| number.1).collect(),
                _ if ty.base.is_sampler() => vec![0],
                _ if ty.is_object() => vec![self.object(ty.base)],
                _ => vec![0; ty.numbers() as usize],
            };
            records.extend([state.state as u32, if address[0] == NONE { OWN_SAMPLER } else { state.index }]);
            records.extend(self.typed(ty, [None; 2], &value));
            self.large.extend(self.state_bytes(&state.value).map(|(usage, bytes)| (address, usage, bytes)));
            address[3] += 1;
        }
        records
    }

    fn state_bytes(&self, value: &Value) -> Option<(u32, Cow<'e, [u8]>)> {
        Some(match value {
            Value::Shader(shader) => (usage::CODE, self.shaders[shader.code].into()),
            Value::Expression(expression) => (usage::CODE, expression.to_bytes().into()),
            Value::Parameter(Reference { name, index: Some(Index::Expression(index)) }) => {
                let mut name = terminated(name);
                name.resize(name.len().next_multiple_of(4), 0);
                (
                    usage::SELECTOR,
                    [&(name.len() as u32).to_le_bytes(), &name[..], &index.to_bytes()].concat().into(),
                )
            }
            Value::Parameter(Reference { name, index: Some(Index::Constant(index)) }) => {
                (usage::NAME, terminated(&format!("{name}[{index}]")).into())
            }
            Value::Parameter(Reference { name, .. }) => (usage::NAME, terminated(name).into()),
            _ => return None,
        })
    }
}
