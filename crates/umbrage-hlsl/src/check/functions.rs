//! Declarations and definitions of functions and methods.

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, Rule, codes};
use umbrage_hlsl_ir::{self as ir, Function, FunctionId, StructId, TypeId, VariableId};

use super::overloads::FunctionFacts;
use super::symbols::SymbolKind;
use super::type_rules::{same_type, without_orientation};
use super::{ScopeSymbol, TypeChecker, modifiers};
use crate::ast::{self, Identifier, Modifiers};

impl TypeChecker<'_> {
    /// A function outside any struct. With a qualified name, it defines one that was declared elsewhere.
    pub(super) fn function(&mut self, written: ast::FunctionId) {
        let word = self.ast[written].word;
        let scope = match self.scopes.split(word.name) {
            None => self.scopes.current(),
            Some((Some(scope), name)) if let Some(declared) = self.scopes.own_member(scope, name) => {
                if let ScopeSymbol::Faulty = declared {
                    return;
                }
                scope
            }
            Some(_) => {
                self.misnamed(word, SymbolKind::Function);
                return;
            }
        };
        let outer = self.scopes.enter(scope);
        let function = self.declare_function(written, None);
        self.add_body(function, written);
        self.scopes.enter(outer);
    }

    pub(super) fn declare_function(&mut self, id: ast::FunctionId, owner: Option<StructId>) -> FunctionId {
        let written = &self.ast[id];
        let word = Identifier {
            name: self.scopes.split(written.word.name).map_or(written.word.name, |it| it.1),
            ..written.word
        };
        let result = self.resolve_type(written.result);
        self.check_modifiers(result.modifiers, &modifiers::FUNCTION, word);
        self.pack_offset(written.locations, None);
        let attributes = self.function_attributes(written.attributes);
        let varying = self.varying(result.modifiers - Modifiers::CONST, written.locations, attributes);
        if result.ty == TypeId::VOID && !written.locations.is_empty() {
            self.error(
                codes::VOID_WITH_SEMANTIC,
                word.span,
                "a function with no result cannot have a semantic",
            );
        }
        let mut parameters = SmallVec::<[_; 8]>::new();
        self.ast[written.parameters].iter().for_each(|&it| parameters.push(self.parameter(it)));

        let earlier = self.scopes.own_member(self.scopes.current(), word.name);
        let prototype = self
            .overloads(earlier)
            .find(|&it| self.same_parameters(self.explicit_parameters(it), &parameters));
        let (owner, has_this) = match prototype {
            Some(prototype) => (self.functions[prototype].owner, self.functions[prototype].has_this),
            None => (owner, owner.is_some() && !result.modifiers.contains(Modifiers::STATIC)),
        };
        if let Some(owner) = owner.filter(|_| has_this) {
            parameters.insert(0, self.this_parameter(owner, word));
        }
        let function = Function {
            name: word.name,
            span: word.span,
            parameters: self.module.variable_lists.add_slice(&parameters),
            result: result.ty,
            varying,
            body: None,
            attributes: None,
            may_omit_return: false,
        };
        let is_defined = written.body.is_some();
        if let Some(prototype) = prototype.filter(|&it| self.completes_prototype(it, &function, is_defined)) {
            if is_defined {
                self.module.functions[prototype] = function;
                self.functions[prototype].is_defined = true;
                // FXC reads only the attributes of the first declaration.
                if self.options.has(Rule::AttributesOnDefinition)
                    && self.functions[prototype].attributes.is_empty()
                {
                    self.functions[prototype].attributes = written.attributes;
                }
            }
            return prototype;
        }
        self.check_defaults(&parameters);
        let previous = self.overloads(earlier).next();
        self.functions.push(FunctionFacts {
            previous,
            owner,
            has_this,
            is_defined,
            attributes: written.attributes,
        });
        let id = self.module.functions.push(function);
        if let Some(owner) = owner {
            self.module.types.structs[owner].methods.push(id);
        }
        match earlier {
            _ if prototype.is_some() => {}
            // One of the overloads is unknown, so no call can be resolved.
            Some(ScopeSymbol::Faulty) => {}
            Some(ScopeSymbol::Functions(_)) if word.name != written.word.name => {
                self.error(
                    codes::NO_MATCHING_DECLARATION,
                    word.span,
                    format!("no declaration matches `{}`", self.signature_text(id)),
                );
            }
            Some(ScopeSymbol::Functions(_)) => _ = self.scopes.declare(word.name, ScopeSymbol::Functions(id)),
            _ => self.declare(word, ScopeSymbol::Functions(id)),
        }
        id
    }

    fn same_parameters(&self, first: &[VariableId], second: &[VariableId]) -> bool {
        let key = |&parameter: &VariableId| {
            let variable = &self.module.variables[parameter];
            let direction = variable.varying.modifiers & (ir::Modifiers::IN | ir::Modifiers::OUT);
            (without_orientation(variable.ty), direction)
        };
        first.len() == second.len() && first.iter().map(key).eq(second.iter().map(key))
    }

    /// Checks a second declaration against the first, and gives it the first's default arguments.
    fn completes_prototype(&mut self, prototype: FunctionId, function: &Function, is_defined: bool) -> bool {
        let first = &self.module.functions[prototype];
        if !same_type(first.result, function.result) {
            let message = format!("`{}` was declared with another result type", self.text(function.name));
            self.report(
                Diagnostic::error(codes::RESULT_TYPE_DIFFERS, function.span, message)
                    .with_label(first.span, "declared here"),
            );
            return false;
        }
        if is_defined && self.functions[prototype].is_defined {
            self.redefined(
                codes::REDEFINITION,
                Identifier { name: function.name, span: function.span },
                ScopeSymbol::Functions(prototype),
            );
            return false;
        }
        let declared = first.parameters;
        for position in 0..declared.len() {
            let [old, new] =
                [declared, function.parameters].map(|list| self.module.variable_lists[list][position]);
            let default = self.module.variables[old].initialiser;
            if let Some(second) = std::mem::replace(&mut self.module.variables[new].initialiser, default) {
                self.error(
                    codes::LATE_DEFAULT_ARGUMENT,
                    self.span(second),
                    "only a function's first declaration can have default values",
                );
            }
        }
        true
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
        self.functions.overloads(if let Some(ScopeSymbol::Functions(last)) = symbol {
            Some(last)
        } else {
            None
        })
    }

    pub(super) fn explicit_parameters(&self, function: FunctionId) -> &[VariableId] {
        self.functions.explicit_parameters(self.module, function)
    }

    pub(super) fn signature_text(&self, function: FunctionId) -> String {
        let parameters = self.explicit_parameters(function).iter().map(|&parameter| {
            let variable = &self.module.variables[parameter];
            let direction = match (variable.is(ir::Modifiers::IN), variable.is(ir::Modifiers::OUT)) {
                (true, true) => "inout ",
                (false, true) => "out ",
                _ => "",
            };
            format!("{direction}{}", self.spell(variable.ty))
        });
        format!(
            "{}({})",
            self.text(self.module.functions[function].name),
            parameters.collect::<Vec<_>>().join(", ")
        )
    }
}
