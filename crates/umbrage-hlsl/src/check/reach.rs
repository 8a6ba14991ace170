//! Finds the entry point, and reports what is wrong only in code that it reaches: recursion, missing bodies and
//! missing returns.

use rustc_hash::FxHashMap;
use umbrage_base::{Diagnostic, Rule, Span, codes};
use umbrage_hlsl_ir::{FunctionId, Modifiers, ObjectKind, StructKind, TypeId, Variable};

use super::call_graph::CallFinding;
use super::flow::{self, Completes};
use super::{ScopeSymbol, TypeChecker};
use crate::ast::Identifier;

impl TypeChecker<'_> {
    pub(super) fn entry_point(&mut self) -> Option<FunctionId> {
        let name = self.options.entry_point.filter(|_| !self.reporter.has_errors())?;
        let entry = self.defined_function(name, codes::MISSING_ENTRY_POINT, Span::NONE, "the entry point")?;
        if self.options.has(Rule::ExternalEntryPoints) && !self.functions[entry].is_external {
            let message = "from model 6 on, the entry point cannot be `static` or `inline`";
            self.error(codes::MISSING_ENTRY_POINT, self.module.functions[entry].span, message);
        }
        self.check_entries(&[entry]);
        Some(entry)
    }

    pub(super) fn check_entries(&mut self, entries: &[FunctionId]) {
        let mut graph = std::mem::take(&mut self.call_graph);
        let stages: FxHashMap<_, _> = self.module.exports.iter().map(|it| (it.function, it.stage)).collect();
        for &entry in entries {
            self.check_entry_parameters(entry);
            let attributes = self.functions[entry].attributes;
            let stage = stages.get(&entry).copied().or(self.options.profile.map(|profile| profile.stage));
            let mut attributes =
                (!attributes.is_empty()).then(|| Box::new(self.entry_attributes(attributes, stage)));
            if let Some(attributes) = attributes.as_mut().filter(|it| it.state.domain.is_some()) {
                attributes.may_get_points = self.tessellates_points();
            }
            let patch_function =
                attributes.as_ref().and_then(|attributes| attributes.patch_constant_function);
            self.module.functions[entry].attributes = attributes;
            for root in std::iter::once(entry).chain(patch_function) {
                graph.add_call(None, root, Span::NONE);
            }
        }
        graph.walk(self.module.functions.len(), |finding| match finding {
            CallFinding::Reached(function, call) => self.check_reached(function, call),
            CallFinding::Recursion(function, call) => {
                let message =
                    format!("`{}` calls itself, and shaders cannot recurse", self.signature_text(function));
                self.error(codes::RECURSION, call, message);
            }
            CallFinding::Fault(diagnostic) => self.report(diagnostic),
        });
    }

    fn check_entry_parameters(&mut self, entry: FunctionId) {
        for position in 0..self.module.parameters(entry).len() {
            let Variable { name, ty, span, initialiser, .. } =
                self.module.variables[self.module.parameters(entry)[position]];
            let word = Identifier { name, span };
            self.check_bound_struct(ty, word);
            let types = &self.module.types;
            let is_stream = types.object(ty).is_some_and(|it| matches!(it.kind, ObjectKind::Stream(_)));
            let variable = &self.module.variables[self.module.parameters(entry)[position]];
            if self.options.has(Rule::StrictDeclarations)
                && !self.is_library()
                && (variable.is(Modifiers::UNIFORM) || types.has_objects(ty) && !is_stream)
            {
                self.misdeclared(codes::OBJECT_IN_PARAMETER, word, "is a parameter of the entry point, so from model 6 on it cannot be a uniform or a resource");
            }
            if !self.has_objects(ty) {
                continue;
            }
            let (leaves, types) = (self.rules().leaves(ty), &self.module.types);
            let is_stream = |&leaf: &TypeId| {
                types.object(leaf).is_some_and(|it| matches!(it.kind, ObjectKind::Stream(_)))
            };
            if leaves.len() > 1 && leaves.iter().any(is_stream) {
                self.misdeclared(
                    codes::STREAM_IN_AGGREGATE,
                    word,
                    "holds a stream, so it can hold nothing else",
                );
            } else if initialiser.is_some() {
                self.misdeclared(
                    codes::MISPLACED_INITIALISER,
                    word,
                    "is not numeric, so in an entry point it cannot have a default value",
                );
            }
        }
    }

    /// The last function with a body that has this name.
    pub(super) fn defined_function(
        &mut self,
        text: &str,
        code: u16,
        span: Span,
        role: &str,
    ) -> Option<FunctionId> {
        let name = self.intern_name(text);
        if text.contains("::") {
            self.scopes.paths.add(name, &mut self.module.names);
        }
        let has_body = |id: FunctionId| self.module.functions[id].body.is_some();
        let hides_earlier = |id: FunctionId| {
            self.options.has(Rule::ExternalEntryPoints)
                && self.struct_id(self.module.functions[id].result).is_some()
        };
        let found = self
            .overloads(self.scopes.lookup(name))
            .find(|&it| has_body(it) || hides_earlier(it))
            .filter(|&it| has_body(it));
        if found.is_none() {
            let error = Diagnostic::error(code, span, format!("{role} `{text}` is not defined"));
            let others = self
                .scopes
                .visible()
                .filter(|&(it, symbol)| it != name && matches!(symbol, ScopeSymbol::Functions(_)));
            let error = error.suggesting(text, others.map(|(name, _)| self.text(name)));
            self.report(if code == codes::MISSING_ENTRY_POINT {
                self.with_likely_entries(error)
            } else {
                error
            });
        }
        found
    }

    /// Names the functions that have a semantic or an attribute.
    fn with_likely_entries(&self, error: Diagnostic) -> Diagnostic {
        const MOST_SHOWN: usize = 8;
        let is_likely = |id: FunctionId| {
            let function = &self.module.functions[id];
            let varyings = self.module.parameters(id).iter().map(|&it| self.module.variables[it].varying);
            let fields = self.module.types.fields(function.result).iter().map(|field| field.varying);
            varyings.chain(fields).chain([function.varying]).any(|it| it.semantic.is_some())
                || !self.functions[id].attributes.is_empty()
        };
        let likely =
            self.module.functions.iter().filter(|&(id, function)| function.body.is_some() && is_likely(id));
        let names = Vec::from_iter(likely.map(|(_, function)| format!("`{}`", self.text(function.name))));
        match &names[names.len().saturating_sub(MOST_SHOWN)..] {
            [] => error,
            names => error.with_note(format!("these look like entry points: {}", names.join(", "))),
        }
    }

    fn check_reached(&mut self, id: FunctionId, call: Span) {
        let attributes = self.ast[self.functions[id].attributes].iter().copied();
        self.repeated_attributes(attributes).into_iter().for_each(|error| self.report(error));
        let function = &self.module.functions[id];
        let owner = self.functions[id].owner.map(|owner| self.module.types.structs[owner].kind);
        match function.body {
            None if owner != Some(StructKind::Interface) => {
                let error = Diagnostic::error(
                    codes::MISSING_BODY,
                    call,
                    format!("`{}` is never defined", self.signature_text(id)),
                );
                self.report(error.with_label(function.span, "declared here"));
            }
            Some(body) if function.result != TypeId::VOID && !self.options.has(Rule::FaultsAnywhere) => {
                let completes = flow::completes(self.module, body);
                // Constant arguments may close that path, which shows only once the function is inlined.
                if completes == Completes::Yes && call == Span::NONE {
                    let message =
                        format!("`{}` can reach its end without returning a value", self.text(function.name));
                    self.error(codes::MISSING_RETURN, function.span, message);
                }
                self.module.functions[id].may_omit_return = completes != Completes::No;
            }
            _ => {}
        }
    }
}
