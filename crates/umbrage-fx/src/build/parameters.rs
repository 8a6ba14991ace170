//! Parameters, their buffers and their annotations.

use rustc_hash::FxHashMap;
use umbrage_base::{Diagnostic, Handle, codes};
use umbrage_hlsl_ir::effect::Annotations;
use umbrage_hlsl_ir::{ExprId, ExprKind, Layout, Literal, Storage, VariableId, evaluate, uniform_offsets};

use super::{EffectBuilder, Result};
use crate::{Base, Buffer, Class, Parameter, Place, Profile, Value};

const ROW_BYTES: u32 = 16;
const LARGEST_BUFFER: u32 = 4096 * ROW_BYTES;

pub(super) fn bits(literal: Literal, base: Base) -> u32 {
    let (number, whole) = match literal {
        Literal::Bool(value) => (value.into(), value.into()),
        Literal::Int(value) => (value as f64, value),
        Literal::Float(value) => (value, value as i64),
    };
    match base {
        Base::Float => (number as f32).to_bits(),
        Base::Bool => (number != 0.0).into(),
        _ => whole as u32,
    }
}

impl EffectBuilder<'_> {
    /// In the order of the binary.
    pub(super) fn parameters(&self) -> Result<(Vec<Buffer>, Vec<Parameter>)> {
        let offsets = if self.is_fx_2() {
            Vec::new()
        } else {
            uniform_offsets(self.module, umbrage_base::Model::V5_0)?
        };
        let offsets: FxHashMap<_, _> =
            offsets.into_iter().map(|(id, offset, is_chosen)| (id, (offset, is_chosen))).collect();
        let (mut buffers, mut parameters) = (self.buffers()?, Vec::with_capacity(self.ir.parameters.len()));
        let mut is_used = vec![self.options.keeps_empty_buffers; buffers.len()];
        for written in &self.ir.parameters {
            let Some(mut parameter) = self.variable(written.variable)? else { continue };
            parameter.is_shared = written.is_shared && (self.is_fx_2() || self.options.is_child);
            parameter.annotations = self.annotations(written.annotations)?;
            parameter.elements =
                written.elements.iter().map(|value| self.value(value)).collect::<Result<_>>()?;
            let declared = &self.module.variables[written.variable];
            if let (Storage::Uniform(owner), false) =
                (declared.storage, self.is_fx_2() || parameter.ty.is_object())
            {
                let position = owner.map_or(0, |id| id.index() + 1);
                let buffer = &mut buffers[position];
                // A class with no numbers starts a row, and takes none of it.
                let (offset, is_chosen) =
                    offsets.get(&written.variable).copied().unwrap_or((buffer.size, false));
                let end = offset.saturating_add(parameter.ty.size);
                if end > LARGEST_BUFFER && !buffer.is_texture {
                    let message = format!("this makes `{}` larger than {LARGEST_BUFFER} bytes", buffer.name);
                    return Err(Diagnostic::error(codes::INVALID_EFFECT, declared.span, message));
                }
                buffer.size = buffer.size.max(end.checked_next_multiple_of(ROW_BYTES).unwrap_or(end));
                (parameter.place, parameter.is_shared) =
                    (Some(Place { buffer: position, offset, is_chosen }), buffer.is_shared);
                is_used[position] = true;
            }
            if parameter.is_shared && !self.is_fx_2() {
                (parameter.annotations, parameter.default, parameter.elements) = Default::default();
            }
            parameters.push(parameter);
        }
        let mut kept: Vec<_> = buffers.into_iter().enumerate().filter(|it| is_used[it.0]).collect();
        kept.sort_by_key(|it| it.1.is_shared);
        let mut positions = vec![0; is_used.len()];
        kept.iter().enumerate().for_each(|(new, &(old, _))| positions[old] = new);
        parameters
            .iter_mut()
            .filter_map(|it| it.place.as_mut())
            .for_each(|place| place.buffer = positions[place.buffer]);
        if !self.is_fx_2() {
            parameters.sort_by_key(|it| {
                (
                    it.ty.class == Class::InterfacePointer,
                    it.is_shared,
                    it.place.map_or(usize::MAX, |place| place.buffer),
                )
            });
        }
        Ok((kept.into_iter().map(|it| it.1).collect(), parameters))
    }

    /// `$Globals`, and those that the source declares, all with no size yet.
    fn buffers(&self) -> Result<Vec<Buffer>> {
        let globals = Buffer {
            name: "$Globals".into(),
            size: 0,
            is_texture: false,
            is_single: false,
            is_shared: false,
            register: None,
            annotations: Vec::new(),
        };
        let declared = self.module.buffers.iter().map(|(id, declared)| {
            let (own, letter) = (&self.ir.buffers[id], if declared.is_texture { b't' } else { b'b' });
            let is_shared = own.is_shared && self.options.is_child;
            Ok(Buffer {
                name: self.text(declared.name),
                size: 0,
                is_texture: declared.is_texture,
                is_single: own.is_single && self.profile == Profile::V5_0,
                is_shared,
                register: self.module.registers[declared.registers]
                    .iter()
                    .find(|it| it.letter == letter)
                    .and_then(|it| it.index),
                annotations: if is_shared { Vec::new() } else { self.annotations(own.annotations)? },
            })
        });
        [Ok(globals)].into_iter().chain(declared).collect()
    }

    pub(super) fn annotations(&self, annotations: Annotations) -> Result<Vec<Parameter>> {
        self.module.variable_lists[annotations]
            .iter()
            .filter_map(|&id| self.variable(id).transpose())
            .collect()
    }

    /// With its type and the value of its initialiser.
    fn variable(&self, id: VariableId) -> Result<Option<Parameter>> {
        let declared = &self.module.variables[id];
        let Some(ty) = self.describe(declared.ty, declared.span)? else { return Ok(None) };
        let mut parameter = Parameter::new(self.text(declared.name), ty);
        parameter.semantic = declared.varying.semantic.map(|it| self.text(it.name));
        match declared.initialiser {
            Some(value) if parameter.ty.is_object() => self.strings(value, &mut parameter.elements),
            Some(value) => parameter.default = self.default(value),
            None => {}
        }
        Ok(Some(parameter))
    }

    fn default(&self, value: ExprId) -> Option<Vec<u32>> {
        let (mut literals, mut words) = (evaluate(self.module, value)?.into_iter(), Vec::new());
        Layout::Packed.components(&self.module.types, self.module.exprs[value].ty, 0, &mut |_, scalar| {
            words.extend(
                literals.next().zip(scalar).map(|(literal, scalar)| bits(literal, self.base(scalar))),
            );
        });
        Some(words)
    }

    fn strings(&self, value: ExprId, all: &mut Vec<Value>) {
        match self.module.exprs[value].kind {
            ExprKind::String(text) => all.push(Value::String(self.text(text))),
            ExprKind::Cast(inner) => self.strings(inner, all),
            ExprKind::Construct(parts) => {
                self.module.expr_lists[parts].iter().for_each(|&part| self.strings(part, all))
            }
            _ => all.push(Value::Null),
        }
    }
}
