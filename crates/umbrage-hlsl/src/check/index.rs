//! Notes for an editor what each name stands for, and describes that.

use rustc_hash::FxHashMap;
use umbrage_base::{Rule, Span};
use umbrage_hlsl_ir::{
    BufferId, FunctionId, Layout, Literal, Modifiers, Storage, TypeId, VariableId, evaluate, uniform_offsets,
};

use super::overloads::Overload;
use super::{ScopeSymbol, TypeChecker};
use crate::ast::Identifier;
use crate::index::{Mentions, Symbol, SymbolClass};

/// What a name stands for. Unlike a [`ScopeSymbol`], it is one overload, and a field of one struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Entity {
    Named(ScopeSymbol),
    Function(FunctionId),
    Field(TypeId, u32),
    Buffer(BufferId),
}

#[derive(Default)]
pub(super) struct CheckerNotes {
    uses: Vec<(Span, Entity)>,
    /// Where each symbol was first declared.
    declarations: FxHashMap<ScopeSymbol, Identifier>,
    /// For the span of a method's call, the span that ends in the method's name.
    methods: FxHashMap<(u32, u32), Span>,
    pub(super) completions: Option<Vec<Symbol>>,
}

impl From<Overload> for Entity {
    fn from(overload: Overload) -> Self {
        match overload {
            Overload::Function(function) => Self::Function(function),
            Overload::Template(template) => Self::Named(ScopeSymbol::Template(template)),
        }
    }
}

impl TypeChecker<'_> {
    pub(super) fn note(&mut self, span: Span, entity: Entity) {
        if let Some(notes) = &mut self.notes {
            notes.uses.push((span, entity));
        }
    }

    /// An overloaded name stands for its last function, until a call has chosen.
    pub(super) fn note_name(&mut self, word: Identifier, symbol: Option<ScopeSymbol>) {
        if self.notes.is_some() {
            self.complete_name(word);
            for symbol in [self.scopes.lookup_qualifier(word.name), symbol].into_iter().flatten() {
                let last = self.functions.members(Some(symbol)).next();
                self.note(word.span, last.map_or(Entity::Named(symbol), Entity::from));
            }
        }
    }

    pub(super) fn note_declaration(&mut self, word: Identifier, symbol: ScopeSymbol) {
        if let Some(notes) = &mut self.notes {
            notes.declarations.entry(symbol).or_insert(word);
            notes.uses.push((word.span, Entity::Named(symbol)));
        }
    }

    pub(super) fn note_method(&mut self, call: Span, method: Span) {
        if let Some(notes) = &mut self.notes {
            notes.methods.insert((call.start, call.end), method);
        }
    }

    pub(crate) fn add_mentions(&mut self, mentions: &mut Mentions) {
        let completions = self.notes.as_mut().and_then(|notes| notes.completions.take());
        mentions.completions =
            completions.unwrap_or_else(|| self.cursor().map_or_else(Vec::new, |_| self.names_in_scope()));
        let Some(notes) = &self.notes else { return };
        let module = &*self.module;
        let fields = self.structs.iter().flat_map(|(id, facts)| {
            (0..)
                .zip(&module.types.structs[id].fields)
                .map(|(index, field)| (field.span, Entity::Field(facts.ty, index)))
        });
        let buffers = module.buffers.iter().map(|(id, buffer)| (buffer.span, Entity::Buffer(id)));
        let (mut positions, offsets) = (FxHashMap::default(), self.uniform_layouts());
        for (span, entity) in fields.chain(buffers).chain(notes.uses.iter().copied()) {
            let position = positions.entry(entity).or_insert_with(|| {
                let mut symbol = self.describe(entity).filter(|symbol| symbol.span != Span::NONE)?;
                symbol.facts = offsets
                    .get(&entity)
                    .cloned()
                    .map_or_else(|| self.struct_layout(entity), |fact| vec![fact]);
                Some(mentions.add(symbol))
            });
            let method =
                notes.methods.get(&(span.start, span.end)).filter(|_| matches!(entity, Entity::Function(_)));
            mentions.uses.extend(position.map(|position| (*method.unwrap_or(&span), position)));
        }
    }

    pub(super) fn describe(&self, entity: Entity) -> Option<Symbol> {
        use SymbolClass::*;
        let module = &*self.module;
        Some(match entity {
            Entity::Named(ScopeSymbol::Variable(id)) => self.describe_variable(id),
            Entity::Named(symbol) => {
                let Identifier { name, span } = match symbol {
                    ScopeSymbol::Template(template) => self.templates[template].word,
                    _ => *self.notes.as_ref()?.declarations.get(&symbol)?,
                };
                let name = self.text(name);
                let (class, declaration) = match symbol {
                    ScopeSymbol::Constant(index) => {
                        let constant = self.constants[index as usize];
                        (
                            Constant,
                            format!(
                                "{} {name} = {}",
                                self.spell(constant.ty),
                                spell_values(&[constant.value])
                            ),
                        )
                    }
                    ScopeSymbol::Template(_) => (Type, format!("template {name}")),
                    ScopeSymbol::Type(ty) if ty.enumeration().is_some() => (Type, format!("enum {name}")),
                    ScopeSymbol::Type(_) => (Type, format!("struct {name}")),
                    ScopeSymbol::Typedef(index) => {
                        (Type, format!("typedef {} {name}", self.spell(self.typedefs[index as usize].ty)))
                    }
                    ScopeSymbol::BitField(index) => (Field, self.bit_field_text(index, name)),
                    _ => return None,
                };
                Symbol::new(name, class, span, declaration)
            }
            Entity::Function(id) => {
                let function = &module.functions[id];
                let parameters = self.explicit_parameters(id).iter().map(|&parameter| {
                    format!(
                        "{} {}",
                        self.parameter_type(parameter),
                        self.text(module.variables[parameter].name)
                    )
                });
                let owner = self.functions[id].owner.map(|owner| self.spell(self.structs[owner].ty));
                Symbol {
                    owner,
                    ..Symbol::function(
                        &self.spell(function.result),
                        self.text(function.name),
                        function.span,
                        parameters.collect(),
                    )
                }
            }
            Entity::Field(owner, index) => {
                let field = module.types.fields(owner).get(index as usize)?;
                let declaration = format!("{} {}", self.spell(field.ty), self.text(field.name));
                Symbol {
                    owner: Some(self.spell(owner)),
                    ..Symbol::new(self.text(field.name), Field, field.span, declaration)
                }
            }
            Entity::Buffer(id) => {
                let (buffer, name) = (&module.buffers[id], self.text(module.buffers[id].name));
                Symbol::new(
                    name,
                    Buffer,
                    buffer.span,
                    format!("{}buffer {name}", if buffer.is_texture { 't' } else { 'c' }),
                )
            }
        })
    }

    fn describe_variable(&self, id: VariableId) -> Symbol {
        let (variable, name) = (&self.module.variables[id], self.text(self.module.variables[id].name));
        let is_fixed =
            variable.is(Modifiers::CONST) && matches!(variable.storage, Storage::Local | Storage::Static);
        let initialiser = variable
            .initialiser
            .filter(|&it| is_fixed && !self.has_objects(variable.ty) && !self.holds_error(it));
        let value = initialiser
            .and_then(|it| evaluate(self.module, it))
            .map(|it| format!(" = {}", spell_values(&it)));
        let (class, prefix) = match variable.storage {
            Storage::Local | Storage::Parameter => (SymbolClass::Local, ""),
            Storage::Static if is_fixed => (SymbolClass::Constant, "static const "),
            Storage::Static => (SymbolClass::Global, "static "),
            Storage::GroupShared => (SymbolClass::Global, "groupshared "),
            _ => (SymbolClass::Global, ""),
        };
        let declaration = format!("{prefix}{} {name}{}", self.spell(variable.ty), value.unwrap_or_default());
        let buffer = if let Storage::Uniform(buffer) = variable.storage { buffer } else { None };
        let owner = buffer.map(|buffer| self.text(self.module.buffers[buffer].name).to_owned());
        Symbol { owner, ..Symbol::new(name, class, variable.span, declaration) }
    }

    fn rows(&self) -> Layout {
        if self.options.has(Rule::CppSyntax) { Layout::MixedRows } else { Layout::Rows }
    }

    /// A sentence for each constant buffer, and for each of its variables.
    fn uniform_layouts(&self) -> FxHashMap<Entity, String> {
        let (module, mut facts, mut buffers) =
            (&*self.module, FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        let is_sound = !module.globals.iter().any(|&id| self.is_faulty(module.variables[id].ty));
        let profile = self.options.profile.filter(|_| !self.options.has(Rule::ConstantRegisters));
        let offsets =
            profile.filter(|_| is_sound).and_then(|profile| uniform_offsets(module, profile.model).ok());
        for (id, offset, _) in offsets.unwrap_or_default() {
            if let Storage::Uniform(buffer) = module.variables[id].storage {
                buffers.entry(buffer).or_default().push((
                    offset,
                    self.rows().size(&module.types, module.variables[id].ty),
                    id,
                ));
            }
        }
        for (buffer, mut members) in buffers {
            members.sort();
            let end = members
                .last()
                .map_or(0, |last| last.0.saturating_add(last.1).div_ceil(16).saturating_mul(16));
            let padding = members.iter().fold(end, |rest, member| rest.saturating_sub(member.1));
            let summary = format!("In Direct3D, the buffer has {end} bytes, of which {padding} are padding.");
            for (at, &(offset, size, id)) in members.iter().enumerate() {
                let place = placement(offset, size, members.get(at + 1).map_or(end, |next| next.0));
                facts.insert(
                    Entity::Named(ScopeSymbol::Variable(id)),
                    format!("{summary} This is at {place}."),
                );
            }
            facts.extend(buffer.map(|buffer| (Entity::Buffer(buffer), summary)));
        }
        facts
    }

    /// A sentence for each kind of buffer that a struct, or a field of one, may be in.
    fn struct_layout(&self, entity: Entity) -> Vec<String> {
        /// Describing each field takes a walk over all.
        const MOST_FIELDS: usize = 1024;
        let (ty, index) = match entity {
            Entity::Field(ty, index) => (ty, Some(index as usize)),
            Entity::Named(ScopeSymbol::Type(ty)) => (ty, None),
            _ => return Vec::new(),
        };
        let types = &self.module.types;
        if self.is_faulty(ty) || self.has_objects(ty) || !(1..=MOST_FIELDS).contains(&types.fields(ty).len())
        {
            return Vec::new();
        }
        let describe = |(layout, kind): (Layout, &str)| {
            let (total, mut fields) =
                (layout.size(types, ty), layout.fields(types, ty).skip(index.unwrap_or(0)));
            let text = match index.and_then(|_| fields.next()) {
                Some((offset, size)) => placement(offset, size, fields.next().map_or(total, |next| next.0)),
                None => format!("{total} bytes"),
            };
            format!("In a {kind} buffer of Direct3D: {text}.")
        };
        [(self.rows(), "constant"), (Layout::Packed, "structured")].map(describe).into()
    }
}

fn placement(offset: u32, size: u32, next: u32) -> String {
    match next.saturating_sub(offset).saturating_sub(size) {
        0 => format!("offset {offset}, with {size} bytes"),
        padding => format!("offset {offset}, with {size} bytes and then {padding} of padding"),
    }
}

fn spell_values(values: &[Literal]) -> String {
    const MOST_SHOWN: usize = 16;
    let spell = |value: &Literal| match *value {
        Literal::Bool(value) => value.to_string(),
        Literal::Int(value) => value.to_string(),
        Literal::Float(value) if f64::from(value as f32) == value => format!("{:?}", value as f32),
        Literal::Float(value) => format!("{value:?}"),
    };
    let shown =
        values.iter().take(MOST_SHOWN).map(spell).chain(values.get(MOST_SHOWN).map(|_| "...".to_owned()));
    let list = Vec::from_iter(shown).join(", ");
    if values.len() == 1 { list } else { format!("{{ {list} }}") }
}
