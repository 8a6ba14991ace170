//! An effect as text that resembles its source. A shader is named by its number, since this crate lists no byte code.

use std::fmt::{self, Display, Formatter, Write};

use umbrage_base::binary::plain;
use umbrage_hlsl_ir::effect::Block;

use crate::{
    Assignment, Base, Class, Effect, Index, Parameter, Profile, Reference, Section, Shader, State, Type,
    Value,
};

impl Display for Effect<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "// {}", self.profile)?;
        let mut lister = Lister { f, profile: self.profile, depth: 0 };
        let buffer_of = |parameter: &Parameter| parameter.place.map(|place| place.buffer);
        for run in self.parameters.chunk_by(|a, b| buffer_of(a) == buffer_of(b)) {
            let parameters = |lister: &mut Lister| run.iter().try_for_each(|it| lister.parameter(it));
            lister.f.write_char('\n')?;
            let Some(buffer) = buffer_of(&run[0]).and_then(|at| self.buffers.get(at)) else {
                parameters(&mut lister)?;
                continue;
            };
            let (keyword, letter) = if buffer.is_texture { ("tbuffer", 't') } else { ("cbuffer", 'b') };
            let (shared, single) = (
                if buffer.is_shared { "shared " } else { "" },
                if buffer.is_single { "single " } else { "" },
            );
            write!(lister.f, "{shared}{single}{keyword} {}", plain(&buffer.name))?;
            buffer.register.map_or(Ok(()), |register| write!(lister.f, " : register({letter}{register})"))?;
            lister.annotations(&buffer.annotations)?;
            lister.block(" {", "}\n", parameters)?;
        }
        for group in &self.groups {
            let techniques = |lister: &mut Lister| group.parts.iter().try_for_each(|it| lister.technique(it));
            if group.name.is_some() {
                lister.f.write_char('\n')?;
                lister.heading("fxgroup", group)?;
                lister.block(" {", "}\n", techniques)?;
            } else {
                techniques(&mut lister)?;
            }
        }
        Ok(())
    }
}

/// Its name, with no array.
impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.class {
            _ if !self.name.is_empty() => f.write_str(&plain(&self.name)),
            Class::Vector => write!(f, "{}{}", self.base, self.columns),
            Class::RowMajorMatrix | Class::ColumnMajorMatrix => {
                write!(f, "{}{}x{}", self.base, self.rows, self.columns)
            }
            Class::Struct => f.write_str("struct"),
            _ => write!(f, "{}", self.base),
        }
    }
}

impl Type {
    /// The type of each number in a value.
    pub fn bases(&self) -> Vec<Base> {
        let mut all = Vec::new();
        self.add_bases(&mut all);
        all
    }

    fn add_bases(&self, all: &mut Vec<Base>) {
        let first = all.len();
        if self.numbers() == 0 {
            return;
        }
        all.resize(first + self.rows as usize * self.columns as usize, self.base);
        self.members.iter().for_each(|member| member.ty.add_bases(all));
        let element = first..all.len();
        (1..self.count()).for_each(|_| all.extend_from_within(element.clone()));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum StatesOf {
    Pass,
    /// A sampler or another state object.
    Object,
}

struct Lister<'a, 'f> {
    f: &'a mut Formatter<'f>,
    profile: Profile,
    depth: usize,
}

impl Lister<'_, '_> {
    fn indent(&mut self) -> fmt::Result {
        write!(self.f, "{:1$}", "", 4 * self.depth)
    }

    fn block(&mut self, open: &str, close: &str, body: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        writeln!(self.f, "{open}")?;
        self.depth += 1;
        body(self)?;
        self.depth -= 1;
        self.indent()?;
        self.f.write_str(close)
    }

    fn commas<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        each: impl Fn(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        items.into_iter().enumerate().try_for_each(|(position, item)| {
            self.f.write_str(if position == 0 { "" } else { ", " })?;
            each(self, item)
        })
    }

    fn declarator(&mut self, ty: &Type, name: &str, semantic: &Option<String>) -> fmt::Result {
        if ty.class == Class::RowMajorMatrix && self.profile != Profile::V2_0 {
            self.f.write_str("row_major ")?;
        }
        write!(self.f, "{ty}")?;
        if !ty.members.is_empty() {
            self.block(" {", "}", |this| {
                ty.members.iter().try_for_each(|member| {
                    this.indent()?;
                    this.declarator(&member.ty, &member.name, &member.semantic)?;
                    this.f.write_str(";\n")
                })
            })?;
        }
        write!(self.f, " {}", plain(name))?;
        if ty.elements > 0 {
            write!(self.f, "[{}]", ty.elements)?;
        }
        semantic.as_ref().map_or(Ok(()), |semantic| write!(self.f, " : {}", plain(semantic)))
    }

    fn parameter(&mut self, parameter: &Parameter) -> fmt::Result {
        self.indent()?;
        if parameter.is_shared && parameter.place.is_none() {
            self.f.write_str("shared ")?;
        }
        self.declarator(&parameter.ty, &parameter.name, &parameter.semantic)?;
        if let Some(place) = parameter.place {
            write!(
                self.f,
                " : packoffset(c{}.{})",
                place.offset / 16,
                ['x', 'y', 'z', 'w'][place.offset as usize / 4 % 4]
            )?;
        }
        self.annotations(&parameter.annotations)?;
        let default = parameter.default.as_deref().unwrap_or_default();
        let count = default.len() + parameter.elements.len();
        let has_elements = parameter.elements.iter().any(|element| *element != Value::Null);
        // fx_2_0 cannot tell a default of zero from none.
        if has_elements || default.iter().any(|&bits| bits != 0 || self.profile != Profile::V2_0) {
            self.f.write_str(if count > 1 { " = { " } else { " = " })?;
            let bases = if default.is_empty() { Vec::new() } else { parameter.ty.bases() };
            self.commas(bases.into_iter().zip(default), |this, (base, &bits)| this.number(base, bits))?;
            self.commas(&parameter.elements, Self::value)?;
            self.f.write_str(if count > 1 { " }" } else { "" })?;
        }
        self.f.write_str(";\n")
    }

    fn annotations(&mut self, annotations: &[Parameter]) -> fmt::Result {
        if annotations.is_empty() {
            return Ok(());
        }
        self.block(" <", ">", |this| annotations.iter().try_for_each(|it| this.parameter(it)))
    }

    fn heading<T>(&mut self, keyword: &str, section: &Section<T>) -> fmt::Result {
        self.indent()?;
        self.f.write_str(keyword)?;
        section.name.as_ref().map_or(Ok(()), |name| write!(self.f, " {}", plain(name)))?;
        self.annotations(&section.annotations)
    }

    fn technique(&mut self, technique: &crate::Technique) -> fmt::Result {
        self.f.write_char('\n')?;
        self.heading(
            ["technique", "technique10", "technique10", "technique11"][self.profile as usize],
            technique,
        )?;
        self.block(" {", "}\n", |this| {
            technique.parts.iter().try_for_each(|pass| {
                this.heading("pass", pass)?;
                this.block(" {", "}\n", |this| this.states(&pass.parts, StatesOf::Pass))
            })
        })
    }

    fn states(&mut self, states: &[Assignment], owner: StatesOf) -> fmt::Result {
        for assignment in states {
            let state = &State::all(self.profile)[assignment.state];
            self.indent()?;
            self.f.write_str(state.name)?;
            if state.indices > 0 && (owner == StatesOf::Pass || state.block != Block::Sampler) {
                write!(self.f, "[{}]", assignment.index)?;
            }
            self.f.write_str(" = ")?;
            match &assignment.value {
                Value::Constant(numbers)
                    if let [(Base::Int | Base::Uint, bits)] = numbers[..]
                        && let Some((_, name)) = state.values().find(|value| value.0 == bits) =>
                {
                    self.f.write_str(name)?
                }
                value => self.value(value)?,
            }
            self.f.write_str(";\n")?;
        }
        Ok(())
    }

    fn number(&mut self, base: Base, bits: u32) -> fmt::Result {
        match base {
            Base::Float => write!(self.f, "{:?}", f32::from_bits(bits)),
            Base::Bool => write!(self.f, "{}", bits != 0),
            Base::Int => write!(self.f, "{}", bits as i32),
            _ => write!(self.f, "{bits}u"),
        }
    }

    fn value(&mut self, value: &Value) -> fmt::Result {
        match value {
            Value::Null => self.f.write_str("NULL"),
            Value::String(text) => write!(self.f, "{text:?}"),
            Value::States(states) => self.block("{", "}", |this| this.states(states, StatesOf::Object)),
            Value::Constant(numbers) if let [(base, bits)] = numbers[..] => self.number(base, bits),
            Value::Constant(numbers) => {
                self.f.write_str("{ ")?;
                self.commas(numbers, |this, &(base, bits)| this.number(base, bits))?;
                self.f.write_str(" }")
            }
            Value::Parameter(reference) => self.reference(reference),
            Value::Expression(expression) => self.expression(expression),
            Value::Shader(shader) => self.shader(shader),
        }
    }

    fn expression(&mut self, expression: &crate::expression::Expression) -> fmt::Result {
        self.block("eval(", ")", |this| {
            expression
                .to_string()
                .lines()
                .try_for_each(|line| this.indent().and_then(|()| writeln!(this.f, "{line}")))
        })
    }

    fn reference(&mut self, reference: &Reference) -> fmt::Result {
        self.f.write_str(&plain(&reference.name))?;
        match &reference.index {
            None => Ok(()),
            Some(Index::Constant(index)) => write!(self.f, "[{index}]"),
            Some(Index::Parameter(index)) => write!(self.f, "[{}]", plain(index)),
            Some(Index::Expression(index)) => {
                self.f.write_char('[')?;
                self.expression(index)?;
                self.f.write_char(']')
            }
        }
    }

    fn shader(&mut self, shader: &Shader) -> fmt::Result {
        let (binds, streams) = (!shader.bindings.is_empty(), &shader.stream_output);
        self.f.write_str(if binds { "BindInterfaces(" } else { "" })?;
        self.f.write_str(if streams.is_empty() { "" } else { "ConstructGSWithSO(" })?;
        write!(self.f, "shader{}", shader.code)?;
        for declaration in streams {
            match declaration {
                Some(text) => write!(self.f, ", {text:?}")?,
                None => self.f.write_str(", NULL")?,
            }
        }
        match streams.len() {
            0 => {}
            1 => self.f.write_char(')')?,
            _ => write!(self.f, ", {})", shader.rasterised_stream)?,
        }
        for binding in &shader.bindings {
            self.f.write_str(", ")?;
            self.reference(binding)?;
        }
        self.f.write_str(if binds { ")" } else { "" })
    }
}
