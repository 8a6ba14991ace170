//! Resolves names and checks types, turning the syntax tree into HLSL IR in one walk.
//!
//! A fault gives an expression of [`TypeId::ERROR`], about which nothing more is said, so one run reports
//! several independent errors.

mod access;
mod attributes;
mod builtin_calls;
mod calls;
mod chains;
mod convert;
mod effects;
mod expressions;
mod flow;
mod functions;
mod initialisers;
mod intrinsics;
mod locations;
mod methods;
mod modifiers;
mod operators;
mod partial_reads;
mod reach;
mod report;
mod statements;
mod stores;
mod structs;
mod types;
mod variables;

use rustc_hash::FxHashSet;
use umbrage_base::{Arena, Diagnostic, List, Model, Name, Pool, Span};
use umbrage_hlsl_ir::effect::Effect;
use umbrage_hlsl_ir::{
    BufferId, ExprId, ExprKind, FunctionId, Literal, Module, StmtId, StructId, TypeId, Types, VariableId,
};

use crate::Options;
use crate::ast::{self, Ast, Item};
use crate::scopes::{Paths, Scopes};
use crate::vocabulary::{VOCABULARY, Vocabulary};

/// Fills `module`, and returns the entry point or the effect.
pub(crate) fn check(
    ast: &Ast,
    paths: Paths,
    options: &Options<'_>,
    module: &mut Module,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Option<FunctionId>, Option<Effect>) {
    module.exprs = Arena::with_capacity(ast.exprs.len() * 5 / 4 + 64);
    module.stmts = Arena::with_capacity(ast.stmts.len() + ast.functions.len() + 16);
    module.variables = Arena::with_capacity(ast.declarators.finished.size() + 24);
    module.functions = Arena::with_capacity(ast.functions.len());
    module.expr_lists = Pool::with_capacity(ast.expr_lists.finished.size() * 5 / 4 + 16);
    module.stmt_lists = Pool::with_capacity(ast.stmts.len() + 16);
    module.variable_lists = Pool::with_capacity(ast.declaration_lists.finished.size());
    module.types = Types::with_capacity(ast.structs.len());
    let members = ast.structs.as_slice().iter().map(|it| it.members.len()).sum();
    let mut checker = Checker {
        ast,
        options,
        scopes: Scopes::new(paths, module.names.len(), ast.structs.len(), members),
        module,
        diagnostics,
        vocabulary: &VOCABULARY,
        typedefs: Vec::new(),
        numbers: [None; _],
        errors: 0,
        depth: 0,
        structs: Arena::with_capacity(ast.structs.len()),
        functions: Arena::with_capacity(ast.functions.len()),
        body: Body::default(),
        initialising: None,
        open_stmts: Vec::with_capacity(64),
        calls: Vec::with_capacity(48),
        if_reached: Vec::new(),
        techniques: FxHashSet::default(),
        effect: options.effect.map(effects::EffectFacts::new),
    };
    checker.items(ast.root, None);
    if checker.effect.is_some() {
        checker.finish_effect();
    }
    (checker.entry_point(), checker.effect.map(|facts| facts.effect))
}

struct Checker<'a> {
    ast: &'a Ast,
    options: &'a Options<'a>,
    module: &'a mut Module,
    diagnostics: &'a mut Vec<Diagnostic>,
    errors: usize,
    /// Expressions and statements around the current one.
    depth: usize,
    vocabulary: &'static Vocabulary,
    scopes: Scopes<Symbol>,
    typedefs: Vec<types::Qualified>,
    /// Recent literals, each by its spelling.
    numbers: [Option<(Name, Literal, TypeId)>; 32],
    structs: Arena<StructId, structs::StructFacts>,
    functions: Arena<FunctionId, functions::FunctionFacts>,
    body: Body,
    /// The variable whose initialiser is being checked.
    initialising: Option<VariableId>,
    /// The statements of the unfinished blocks, innermost last.
    open_stmts: Vec<StmtId>,
    /// Each caller (none for a global's initialiser), its callee, and the call.
    calls: Vec<(Option<FunctionId>, FunctionId, Span)>,
    /// What FXC reports only of functions that the entry point reaches.
    if_reached: Vec<(FunctionId, Diagnostic)>,
    techniques: FxHashSet<Name>,
    effect: Option<Box<effects::EffectFacts>>,
}

/// Where in a function the checker is.
#[derive(Clone, Copy, Default)]
struct Body {
    function: Option<FunctionId>,
    this: Option<VariableId>,
    in_loop: bool,
    /// The innermost loop or switch is a switch.
    in_switch: bool,
    /// In the value of a state, which is never run.
    in_state: bool,
}

#[derive(Clone, Copy)]
enum Symbol {
    Variable(VariableId),
    /// The last overload declared.
    Functions(FunctionId),
    Type(TypeId),
    /// Its place in `typedefs`.
    Typedef(u32),
    Field(u32),
}

impl Checker<'_> {
    fn items(&mut self, items: List<Item>, buffer: Option<BufferId>) {
        for &item in &self.ast[items] {
            match item {
                Item::Empty => {}
                Item::Declaration(id) => self.declaration(id, variables::Place::Global(buffer)),
                Item::Function(id) => self.function(id),
                Item::Buffer(id) => self.nested(self.ast[id].declarator.word.span, |this| this.buffer(id)),
                Item::Namespace(id) => {
                    let crate::ast::Namespace { word, items } = self.ast[id];
                    self.nested(word.span, |this| this.namespace(word, items, buffer))
                }
                Item::Technique(id) => self.technique(id),
            }
        }
    }

    fn namespace(&mut self, word: ast::Word, items: List<Item>, buffer: Option<BufferId>) {
        let space = self.scopes.namespace(word.name);
        let outer = self.scopes.enter(space);
        self.items(items, buffer);
        self.scopes.leave(outer);
    }

    /// Runs a recursive step, unless that would go too deep.
    fn nested(&mut self, span: Span, step: impl FnOnce(&mut Self)) {
        if self.descend(span) {
            step(self);
            self.depth -= 1;
        }
    }

    #[inline]
    fn descend(&mut self, span: Span) -> bool {
        let has_room = self.depth < umbrage_base::limits::NESTING;
        if has_room {
            self.depth += 1;
        } else {
            self.too_deep(span);
        }
        has_room
    }

    #[inline]
    fn add(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        self.module.add_expr(kind, ty, span)
    }

    #[inline]
    fn ty(&self, expr: ExprId) -> TypeId {
        self.module.exprs[expr].ty
    }

    #[inline]
    fn span(&self, expr: ExprId) -> Span {
        self.module.exprs[expr].span
    }

    /// Whether a profile is being compiled for whose model this holds.
    fn model_is(&self, test: impl FnOnce(Model) -> bool) -> bool {
        self.options.profile.is_some_and(|profile| test(profile.model))
    }
}
