//! Resolves names and checks types, turning the syntax tree into HLSL IR, in three phases:
//!
//! 1. Declarations, in the order of the source. Each function's body is put off, with its place among the scopes.
//! 2. Each of those bodies, by itself, and then those of the templates' instances that are called. See [`bodies`] and
//!    [`templates`].
//! 3. What is wrong only in code that the entry point reaches. See [`reach`].
//!
//! A fault gives an expression of [`TypeId::ERROR`], about which nothing more is said, so one run reports
//! several independent errors. See [`faults`].

mod access;
mod attributes;
mod bit_fields;
mod bodies;
mod builtin_calls;
mod call_graph;
mod calls;
mod chains;
mod completion;
mod constants;
mod convert;
mod effects;
mod exports;
mod expressions;
mod faults;
mod flow;
mod functions;
mod globals;
mod index;
mod initialisers;
mod inline_spirv;
mod intrinsics;
mod lints;
mod locations;
mod methods;
mod modifiers;
mod nodes;
mod operators;
mod overloads;
mod partial_reads;
mod paths;
mod payloads;
mod pipelines;
mod predeclared;
mod raw_access;
mod reach;
mod reporter;
mod sequencing;
mod signatures;
mod statements;
mod stores;
mod structs;
mod subobjects;
mod symbols;
mod template_types;
mod templates;
mod type_rules;
mod types;
mod variables;
mod vulkan;

use rustc_hash::{FxHashMap, FxHashSet};
use umbrage_base::{Arena, Diagnostic, List, Name, Pool, Span};
use umbrage_hlsl_ir::effect::Effect;
use umbrage_hlsl_ir::{
    BufferId, EnumId, ExprId, ExprKind, FunctionId, Module, StmtId, StructId, TypeId, Types, VariableId,
};

use self::bodies::{Agenda, BodyContext};
use self::call_graph::CallGraph;
use self::overloads::FunctionTable;
use self::reporter::Reporter;
use self::symbols::ScopeSymbol;
use self::type_rules::TypeRules;
use crate::ast::{self, Ast, Item};
use crate::scopes::{QualifiedPaths, ScopeId, Scopes};
use crate::vocabulary::{VOCABULARY, Vocabulary};
use crate::{Options, Program};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Compiler,
    /// What each name stands for is noted too.
    Editor,
}

impl<'a> TypeChecker<'a> {
    /// Fills `module`, in the two phases that need no entry point.
    pub(crate) fn run(
        ast: &'a Ast,
        paths: QualifiedPaths,
        options: &'a Options<'a>,
        module: &'a mut Module,
        diagnostics: &'a mut Vec<Diagnostic>,
        purpose: Purpose,
    ) -> Self {
        module.exprs = Arena::with_capacity(ast.exprs.len() * 5 / 4 + 64);
        module.stmts = Arena::with_capacity(ast.stmts.len() + ast.functions.len() + 16);
        module.variables = Arena::with_capacity(ast.declarators.finished.size() + 24);
        module.functions = Arena::with_capacity(ast.functions.len());
        module.expr_lists = Pool::with_capacity(ast.expr_lists.finished.size() * 5 / 4 + 16);
        module.stmt_lists = Pool::with_capacity(ast.stmts.len() + 16);
        module.variable_lists = Pool::with_capacity(ast.declaration_lists.finished.size());
        module.types = Types::with_capacity(ast.structs.len());
        let declarations = ast.declarators.finished.size() + 2 * ast.functions.len() + ast.structs.len();
        let mut checker = TypeChecker {
            ast,
            options,
            vocabulary: &VOCABULARY,
            module,
            reporter: Reporter::new(diagnostics),
            scopes: Scopes::new(
                paths,
                ast.stmts.len() / 4 + ast.functions.len() + ast.structs.len(),
                declarations,
            ),
            typedefs: Vec::new(),
            structs: Arena::with_capacity(ast.structs.len()),
            functions: FunctionTable::with_capacity(ast.functions.len()),
            pending_structs: FxHashMap::default(),
            enum_scopes: Arena::default(),
            constants: Vec::new(),
            bit_fields: Default::default(),
            templates: Default::default(),
            lazy: Default::default(),
            instantiations: Default::default(),
            techniques: FxHashSet::default(),
            effect: options.effect.map(effects::EffectFacts::new),
            agenda: Agenda::with_capacity(ast.functions.len()),
            call_graph: CallGraph::default(),
            body: BodyContext::default(),
            notes: (purpose == Purpose::Editor).then(Box::default),
            uses_stage: false,
            depth: 0,
            initialising: None,
            open_stmts: Vec::with_capacity(64),
        };
        checker.items(ast.root, None);
        checker.check_bodies();
        checker.check_called_instances();
        checker
    }

    /// Runs the last phase, and gives the entry point or the effect.
    pub(crate) fn finish(mut self) -> (Option<FunctionId>, Option<Effect>) {
        if self.effect.is_some() {
            self.finish_effect();
        } else if self.is_library() {
            self.check_exports();
            return (None, None);
        }
        (self.entry_point(), self.effect.map(|facts| facts.effect))
    }

    /// Runs the last phase for other options, on copies, if all so far holds for those too. An error may name the profile.
    pub(crate) fn fork(
        &mut self,
        options: &'a Options<'a>,
        uses_stage: bool,
    ) -> Option<(Program, Vec<Diagnostic>)> {
        let uses_stage = uses_stage || self.uses_stage || self.reporter.has_errors();
        self.options.serves(options, &self.module.names, uses_stage).then(|| {
            let saved = (std::mem::replace(&mut self.options, options), self.call_graph.clone());
            let earlier = self.reporter.diagnostics().to_vec();
            let (entry_point, diagnostics) = (self.entry_point(), self.reporter.take());
            (self.options, self.call_graph) = saved;
            earlier.into_iter().for_each(|diagnostic| self.reporter.add(diagnostic));
            (Program { module: self.module.clone(), entry_point, effect: None }, diagnostics)
        })
    }
}

pub(crate) struct TypeChecker<'a> {
    ast: &'a Ast,
    options: &'a Options<'a>,
    vocabulary: &'static Vocabulary,
    module: &'a mut Module,
    reporter: Reporter<'a>,

    // What declarations leave for the code that follows them.
    scopes: Scopes<ScopeSymbol>,
    typedefs: Vec<types::QualifiedType>,
    structs: Arena<StructId, structs::StructFacts>,
    /// Those that have no members yet, by their scopes.
    pending_structs: FxHashMap<ScopeId, StructId>,
    enum_scopes: Arena<EnumId, ScopeId>,
    constants: Vec<constants::NamedConstant>,
    bit_fields: bit_fields::BitFields,
    functions: FunctionTable,
    templates: templates::TemplateTable,
    techniques: FxHashSet<Name>,
    effect: Option<Box<effects::EffectFacts>>,
    /// Something has been decided by the profile's stage, so the module serves for no other.
    uses_stage: bool,
    /// Only for an editor.
    notes: Option<Box<index::CheckerNotes>>,

    // What waits for a later phase.
    agenda: Agenda,
    lazy: templates::LazyMembers,
    call_graph: CallGraph,

    // Where the walk is.
    body: BodyContext,
    instantiations: templates::Instantiations,
    /// Expressions and statements around the current one.
    depth: usize,
    /// The variable whose initialiser is being checked.
    initialising: Option<VariableId>,
    /// The statements of the unfinished blocks, innermost last.
    open_stmts: Vec<StmtId>,
}

impl TypeChecker<'_> {
    fn items(&mut self, items: List<Item>, buffer: Option<BufferId>) {
        for &item in &self.ast[items] {
            match item {
                Item::Empty => {}
                Item::Declaration(id) => self.declaration(id, variables::DeclarationSite::Global(buffer)),
                Item::Function(id) => self.function(id),
                Item::Buffer(id) => self.nested(self.ast[id].declarator.word.span, |this| this.buffer(id)),
                Item::Namespace(id) => {
                    let crate::ast::Namespace { word, items } = self.ast[id];
                    self.nested(word.span, |this| this.namespace(word, items, buffer))
                }
                Item::Technique(id) => self.technique(id),
                Item::Template(id) => {
                    self.template_declaration(id, variables::DeclarationSite::Global(buffer))
                }
                Item::Auxiliary(id) => self.auxiliary(id),
                Item::Faulty(id) => self.declare_faulty(id),
            }
        }
    }

    fn namespace(&mut self, word: ast::Identifier, items: List<Item>, buffer: Option<BufferId>) {
        let scope = self.scopes.namespace(word.name);
        let outer = self.scopes.enter(scope);
        self.items(items, buffer);
        self.scopes.enter(outer);
    }

    /// Runs a recursive step, unless that would go too deep.
    fn nested(&mut self, span: Span, step: impl FnOnce(&mut Self)) {
        if self.descend(span) {
            step(self);
            self.depth -= 1;
        }
    }

    fn descend(&mut self, span: Span) -> bool {
        let has_room = self.depth < umbrage_base::limits::NESTING;
        if has_room {
            self.depth += 1;
        } else {
            self.too_deep(span);
        }
        has_room
    }

    fn add(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        self.module.add_expr(kind, ty, span)
    }

    fn ty(&self, expr: ExprId) -> TypeId {
        self.module.exprs[expr].ty
    }

    fn span(&self, expr: ExprId) -> Span {
        self.module.exprs[expr].span
    }

    fn text(&self, name: Name) -> &str {
        &self.module.names[name]
    }

    fn spell(&self, ty: TypeId) -> String {
        self.module.types.spelling(ty, &self.module.names)
    }

    fn rules(&self) -> TypeRules<'_> {
        TypeRules { types: &self.module.types, options: self.options }
    }
}
