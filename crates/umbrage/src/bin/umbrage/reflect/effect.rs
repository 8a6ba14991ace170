//! An effect's parameters and techniques as JSON.

use serde_json::{Value, json};
use umbrage::Options;
use umbrage::effect::{self as fx, Base, Effect, Index, Parameter, Reference, Section, State, Type};

use super::shader::{list, shader};

pub(super) fn effect(code: &[u8], options: &Options) -> Result<Value, umbrage::Diagnostic> {
    let effect = Effect::read(code)?;
    let shaders = effect.shaders.iter().map(|code| umbrage::reflect(code, options).map(|it| shader(&it)));
    let json = Json(&effect);
    let buffers = list(&effect.buffers, |buffer| {
        json!({
            "name": buffer.name,
            "kind": if buffer.is_texture { "tbuffer" } else { "cbuffer" },
            "size": buffer.size,
            "register": buffer.register,
            "shared": buffer.is_shared,
            "single": buffer.is_single,
            "annotations": json.parameters(&buffer.annotations),
        })
    });
    let pass = |pass: &fx::Pass| json.section(pass, "states", |state| json.state(state));
    let technique = |technique: &fx::Technique| json.section(technique, "passes", pass);
    Ok(json!({
        "profile": effect.profile.name(),
        "buffers": buffers,
        "parameters": json.parameters(&effect.parameters),
        "groups": list(&effect.groups, |group| json.section(group, "techniques", technique)),
        "shaders": shaders.collect::<Result<Vec<_>, _>>()?,
    }))
}

struct Json<'a>(&'a Effect<'a>);

impl Json<'_> {
    fn section<T>(&self, section: &Section<T>, key: &str, part: impl Fn(&T) -> Value) -> Value {
        json!({ "name": section.name, "annotations": self.parameters(&section.annotations), key: list(&section.parts, part) })
    }

    fn parameters(&self, parameters: &[Parameter]) -> Value {
        list(parameters, |parameter| {
            let numbers = parameter
                .default
                .as_ref()
                .map(|words| list(parameter.ty.bases().into_iter().zip(words.iter().copied()), number));
            json!({
                "name": parameter.name,
                "semantic": parameter.semantic,
                "type": ty(&parameter.ty),
                "shared": parameter.is_shared,
                "buffer": parameter.place.map(|place| place.buffer),
                "offset": parameter.place.map(|place| place.offset),
                "annotations": self.parameters(&parameter.annotations),
                "value": numbers.unwrap_or_else(|| list(&parameter.elements, |value| self.value(value))),
            })
        })
    }

    fn state(&self, assignment: &fx::Assignment) -> Value {
        let name = State::all(self.0.profile)[assignment.state].name;
        json!({ "name": name, "index": assignment.index, "value": self.value(&assignment.value) })
    }

    fn value(&self, value: &fx::Value) -> Value {
        match value {
            fx::Value::Null => Value::Null,
            fx::Value::String(text) => json!(text),
            fx::Value::States(states) => json!({ "states": list(states, |state| self.state(state)) }),
            fx::Value::Constant(numbers) => list(numbers.iter().copied(), number),
            fx::Value::Parameter(own) => reference(own),
            fx::Value::Expression(expression) => json!({ "expression": expression.to_string() }),
            fx::Value::Shader(shader) => json!({
                "shader": shader.code,
                "stream_output": shader.stream_output,
                "rasterised_stream": shader.rasterised_stream,
                "bindings": list(&shader.bindings, reference),
            }),
        }
    }
}

fn reference(reference: &Reference) -> Value {
    let index = reference.index.as_ref().map(|index| match index {
        Index::Constant(index) => json!(index),
        Index::Parameter(name) => json!({ "parameter": name }),
        Index::Expression(expression) => json!({ "expression": expression.to_string() }),
    });
    json!({ "parameter": reference.name, "index": index })
}

/// JSON has no infinity and no NaN, so those are strings.
fn number((base, bits): (Base, u32)) -> Value {
    match base {
        Base::Float => {
            let text = format!("{:?}", f32::from_bits(bits));
            text.parse().map_or(json!(text), Value::Number)
        }
        Base::Bool => json!(bits != 0),
        Base::Int => json!(bits as i32),
        _ => json!(bits),
    }
}

fn ty(own: &Type) -> Value {
    let member = |it: &fx::Member| json!({ "name": it.name, "semantic": it.semantic, "offset": it.offset, "type": ty(&it.ty) });
    json!({
        "name": own.to_string(),
        "class": own.class.name(),
        "base": own.base.name(),
        "rows": own.rows,
        "columns": own.columns,
        "elements": own.elements,
        "size": own.size,
        "members": list(&own.members, member),
    })
}
