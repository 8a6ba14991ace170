//! Declarations and definitions of functions and methods.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use umbrage_base::{Diagnostic, Rule, codes};
use umbrage_hlsl_ir::{self as ir, Function, FunctionId, StructId, TypeId, VariableId, Varying};

use super::index::Entity;
use super::inline_spirv::InlineDeclaration;
use super::overloads::{FunctionFacts, Overload};
use super::type_rules::{same_type, without_orientation};
use super::types::QualifiedType;
use super::{ScopeSymbol, TypeChecker, modifiers};
use crate::ast::{self, Identifier, Modifiers};

/// The operators that a struct can overload, after the word `operator`.
const OVERLOADABLE: &str = "+ - * / % & | ^ ~ ! << >> == != < <= > >= && || , () []";

/// What a function's declaration says, with `this` left out.
pub(super) struct FunctionHeader {
    word: Identifier,
    pub(super) result: QualifiedType,
    varying: Varying,
    inline: Option<Box<InlineDeclaration>>,
    pub(super) parameters: SmallVec<[VariableId; 8]>,
}

impl TypeChecker<'_> {
    /// A function outside any struct. With a qualified name, it defines one that was declared elsewhere.
    pub(super) fn function(&mut self, written: ast::FunctionId) {
        let (word, path) = (self.ast[written].word, self.ast[written].path.map(|path| self.ast[path]));
        let scope = match path {
            Some(ast::Path { arguments: Some(_), .. }) => {
                return self.misdeclared(
                    codes::BAD_TEMPLATE,
                    word,
                    "has arguments, so it must follow `template<>`",
                );
            }
            None if !self.scopes.paths.is_qualified(word.name) => self.scopes.current(),
            _ => match self.declared_member(path.and_then(|path| path.owner), word) {
                Some((scope, ..)) => scope,
                None => return,
            },
        };
        let outer = self.scopes.enter(scope);
        let function = self.declare_function(written, None);
        self.add_body(function, written);
        if self.is_library() && self.ast[written].body.is_some() && self.functions[function].owner.is_none() {
            self.note_export(function, written);
        }
        self.scopes.enter(outer);
    }

    pub(super) fn function_header(&mut self, id: ast::FunctionId) -> FunctionHeader {
        let written = &self.ast[id];
        let word = Identifier { name: self.scopes.paths.last(written.word.name), ..written.word };
        let result = self.denoted_type(written.result);
        self.check_modifiers(result.modifiers, &modifiers::FUNCTION, word);
        self.pack_offset(written.locations, None);
        let attributes = self.function_attributes(written.attributes);
        let varying =
            self.function_varying(result.modifiers - Modifiers::CONST, written.locations, attributes);
        if result.ty == TypeId::VOID && !written.locations.is_empty() && !self.options.has(Rule::CppSyntax) {
            self.error(
                codes::VOID_WITH_SEMANTIC,
                word.span,
                "a function with no result cannot have a semantic",
            );
        }
        let parameters = self.ast[written.parameters].iter().map(|&it| self.parameter(it)).collect();
        FunctionHeader { word, result, varying, parameters, inline: self.inline_function(written) }
    }

    /// `object` is the struct that `this` has.
    fn function_of(&mut self, header: FunctionHeader, object: Option<StructId>) -> Function {
        let FunctionHeader { word, result, varying, mut parameters, .. } = header;
        if let Some(object) = object {
            parameters.insert(0, self.this_parameter(object, word));
        }
        Function {
            name: word.name,
            span: word.span,
            parameters: self.module.variable_lists.add_slice(&parameters),
            result: result.ty,
            varying,
            body: None,
            attributes: None,
            may_omit_return: false,
        }
    }

    /// A new function, which no name stands for yet.
    pub(super) fn add_function(
        &mut self,
        header: FunctionHeader,
        owner: Option<StructId>,
        id: ast::FunctionId,
    ) -> FunctionId {
        if !self.instantiations.is_active() {
            self.check_defaults(&header.parameters);
        }
        let object = owner.filter(|_| !header.result.modifiers.contains(Modifiers::STATIC));
        let is_external = !header.result.modifiers.intersects(Modifiers::STATIC | Modifiers::INLINE);
        let (inline, function) = (header.inline.clone(), self.function_of(header, object));
        self.functions.push(FunctionFacts {
            origin: None,
            lazy: None,
            owner,
            has_this: object.is_some(),
            is_defined: self.ast[id].body.is_some(),
            is_external,
            inline,
            attributes: self.ast[id].attributes,
        });
        let id = self.module.functions.push(function);
        if let Some(owner) = owner {
            self.module.types.structs[owner].methods.push(id);
        }
        id
    }

    /// Gives a declared function the parameters of a later declaration, which keep the first's default arguments.
    pub(super) fn replace_function(
        &mut self,
        function: FunctionId,
        header: FunctionHeader,
        id: ast::FunctionId,
    ) {
        for (position, &new) in header.parameters.iter().enumerate() {
            let default = self.module.variables[self.explicit_parameters(function)[position]].initialiser;
            if let Some(second) = std::mem::replace(&mut self.module.variables[new].initialiser, default) {
                self.error(
                    codes::LATE_DEFAULT_ARGUMENT,
                    self.span(second),
                    "only a function's first declaration can have default values",
                );
            }
        }
        if self.ast[id].body.is_none() {
            return;
        }
        let object = self.functions[function].owner.filter(|_| self.functions[function].has_this);
        self.functions[function].inline = header.inline.clone().or(self.functions[function].inline.take());
        self.module.functions[function] = self.function_of(header, object);
        let facts = &mut self.functions[function];
        (facts.is_defined, facts.lazy) = (true, None);
        // FXC reads only the attributes of the first declaration.
        let overrides = self.options.has(Rule::LooseDeclarations) && !self.ast[id].attributes.is_empty();
        if self.options.has(Rule::AttributesOnDefinition) && facts.attributes.is_empty() || overrides {
            facts.attributes = self.ast[id].attributes;
        }
    }

    pub(super) fn declare_function(&mut self, id: ast::FunctionId, owner: Option<StructId>) -> FunctionId {
        let (written, header) = (&self.ast[id], self.function_header(id));
        let (word, is_qualified) =
            (header.word, header.word.name != written.word.name || written.path.is_some());
        let earlier = self.scopes.own_member(self.scopes.current(), word.name);
        let may_repeat =
            earlier.is_some() && self.functions.signatures.contains(&self.signature_hash(&header.parameters));
        let is_same =
            |&it: &FunctionId| self.same_parameters(self.explicit_parameters(it), &header.parameters);
        let prototype = self.overloads(earlier.filter(|_| may_repeat)).find(is_same);
        if let Some(prototype) =
            prototype.filter(|&it| self.completes_prototype(it, &header, written.body.is_some()))
        {
            self.note(word.span, Entity::Function(prototype));
            self.replace_function(prototype, header, id);
            return prototype;
        }
        let function = self.add_function(header, prototype.map_or(owner, |it| self.functions[it].owner), id);
        self.note(word.span, Entity::Function(function));
        match earlier {
            _ if prototype.is_some() => {}
            Some(ScopeSymbol::Functions(_)) if is_qualified => {
                let message = format!("no declaration matches `{}`", self.signature_text(function));
                self.error(codes::NO_MATCHING_DECLARATION, word.span, message);
            }
            _ => {
                self.check_operator_name(word, owner);
                self.declare_overload(word, Overload::Function(function))
            }
        }
        function
    }

    pub(super) fn declare_overload(&mut self, word: Identifier, overload: Overload) {
        if let Overload::Function(function) = overload {
            self.functions.signatures.insert(self.signature_hash(self.explicit_parameters(function)));
        }
        match self.scopes.own_member(self.scopes.current(), word.name) {
            // One of the overloads is unknown, so no call can be resolved.
            Some(ScopeSymbol::Faulty) => {}
            Some(ScopeSymbol::Functions(set)) => {
                self.scopes
                    .declare(word.name, ScopeSymbol::Functions(self.functions.extended(Some(set), overload)));
            }
            _ => {
                let set = self.functions.extended(None, overload);
                self.declare(word, ScopeSymbol::Functions(set))
            }
        }
    }

    pub(super) fn check_operator_name(&mut self, word: Identifier, owner: Option<StructId>) {
        let mark = self.text(word.name).strip_prefix("operator");
        match mark.filter(|mark| mark.starts_with(|first: char| !first.is_alphanumeric() && first != '_')) {
            None => {}
            // As in DXC, a conversion operator can be declared, and nothing calls it.
            Some(mark) if !mark.starts_with(' ') && !OVERLOADABLE.split(' ').any(|known| known == mark) => {
                self.misdeclared(codes::BAD_OPERATOR, word, "cannot be overloaded")
            }
            Some(_) if owner.is_none() => {
                self.misdeclared(codes::BAD_OPERATOR, word, "must be a member of a struct")
            }
            Some(_) => {}
        }
    }

    pub(super) fn owner_of(&self, overload: Overload) -> Option<StructId> {
        match overload {
            Overload::Function(function) => self.functions[function].owner,
            Overload::Template(template) => self.templates[template].owner,
        }
    }

    fn signature_hash(&self, parameters: &[VariableId]) -> u64 {
        let types = parameters.iter().map(|&it| without_orientation(self.module.variables[it].ty));
        types.fold(0, |hash, ty| FxBuildHasher.hash_one((hash, ty)))
    }

    pub(super) fn same_parameters(&self, first: &[VariableId], second: &[VariableId]) -> bool {
        let key = |&parameter: &VariableId| {
            let variable = &self.module.variables[parameter];
            let direction = variable.varying.modifiers & (ir::Modifiers::IN | ir::Modifiers::OUT);
            (without_orientation(variable.ty), direction)
        };
        first.len() == second.len() && first.iter().map(key).eq(second.iter().map(key))
    }

    /// Checks a second declaration against the first.
    fn completes_prototype(
        &mut self,
        prototype: FunctionId,
        header: &FunctionHeader,
        is_defined: bool,
    ) -> bool {
        let (first, word, facts) =
            (&self.module.functions[prototype], header.word, &self.functions[prototype]);
        let (code, fault, label) = if !same_type(first.result, header.result.ty) {
            (codes::RESULT_TYPE_DIFFERS, "was declared with another result type", "declared here")
        } else if is_defined && facts.is_defined && facts.lazy.is_none() {
            (codes::REDEFINITION, "is already defined", "the earlier definition")
        } else {
            return true;
        };
        let error = Diagnostic::error(code, word.span, format!("`{}` {fault}", self.text(word.name)));
        self.report(error.with_label(first.span, label));
        false
    }

    fn check_defaults(&mut self, parameters: &[VariableId]) {
        let variables = parameters.iter().map(|&parameter| &self.module.variables[parameter]);
        if let Some(late) =
            variables.skip_while(|it| it.initialiser.is_none()).find(|it| it.initialiser.is_none())
        {
            let message = format!(
                "`{}` follows a parameter with a default value, so it needs one",
                self.text(late.name)
            );
            self.error(codes::MISSING_DEFAULT_ARGUMENT, late.span, message);
        }
    }

    /// The functions that a symbol stands for, last first.
    pub(super) fn overloads(&self, symbol: Option<ScopeSymbol>) -> impl Iterator<Item = FunctionId> {
        self.functions
            .members(symbol)
            .filter_map(|it| if let Overload::Function(function) = it { Some(function) } else { None })
    }

    pub(super) fn explicit_parameters(&self, function: FunctionId) -> &[VariableId] {
        self.functions.explicit_parameters(self.module, function)
    }

    pub(super) fn parameter_type(&self, parameter: VariableId) -> String {
        let variable = &self.module.variables[parameter];
        let direction = match (variable.is(ir::Modifiers::IN), variable.is(ir::Modifiers::OUT)) {
            (true, true) => "inout ",
            (false, true) => "out ",
            _ => "",
        };
        format!("{direction}{}", self.spell(variable.ty))
    }

    pub(super) fn signature_text(&self, function: FunctionId) -> String {
        let parameters = self.explicit_parameters(function).iter().map(|&it| self.parameter_type(it));
        format!(
            "{}({})",
            self.text(self.module.functions[function].name),
            parameters.collect::<Vec<_>>().join(", ")
        )
    }
}
