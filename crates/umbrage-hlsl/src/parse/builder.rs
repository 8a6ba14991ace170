//! The actions of the grammar: they add nodes to the tree, and tell the feed which names are types.

use std::cell::RefCell;

use umbrage_base::{List, Name, Span};
use umbrage_hlsl_ir::{self as ir, BinaryOp, StructKind, UnaryOp};

use super::classes::Class;
use super::errors::SyntaxError;
use super::terminal::ParseError;
use super::words::Words;
use crate::ast::*;
use crate::operators::precedence;
use crate::scopes::Space;

/// Where an unfinished list starts on its stack.
#[derive(Clone, Copy)]
pub(crate) struct Mark(u32);

/// An unfinished run of binary operators: where its waiting operands start, and its last operand.
#[derive(Clone, Copy)]
pub(crate) struct Chain(u32, ExprId);

pub(crate) struct Builder<'w> {
    pub(crate) ast: Ast,
    words: &'w RefCell<Words>,
    /// Left operands, each with an operator that binds more tightly than the one before.
    waiting: Vec<(ExprId, BinaryOp)>,
    /// What `leave_space` goes back to: the space and its floor.
    outer_spaces: Vec<(Space, u32)>,
}

impl<'w> Builder<'w> {
    pub(super) fn new(words: &'w RefCell<Words>, ast: Ast) -> Self {
        Self { ast, words, waiting: Vec::with_capacity(16), outer_spaces: Vec::new() }
    }

    pub(crate) fn open_list<T: Listed>(&mut self, item: T) -> Mark {
        let mark = self.mark::<T>();
        self.extend_list(mark, item)
    }

    pub(crate) fn mark<T: Listed>(&mut self) -> Mark {
        Mark(T::lists(&mut self.ast).open.len() as u32)
    }

    pub(crate) fn extend_list<T: Listed>(&mut self, mark: Mark, item: T) -> Mark {
        T::lists(&mut self.ast).open.push(item);
        mark
    }

    pub(crate) fn close_list<T: Listed>(&mut self, mark: Mark) -> List<T> {
        let Lists { open, finished } = T::lists(&mut self.ast);
        let list = finished.add_slice(&open[mark.0 as usize..]);
        open.truncate(mark.0 as usize);
        list
    }

    pub(crate) fn single<T: Listed>(&mut self, item: T) -> List<T> {
        T::lists(&mut self.ast).finished.add_one(item)
    }

    pub(crate) fn expr(&mut self, start: u32, kind: ExprKind, end: u32) -> ExprId {
        self.ast.exprs.push(Expr { kind, span: Span { start, end } })
    }

    pub(crate) fn stmt(&mut self, start: u32, kind: StmtKind, end: u32) -> StmtId {
        self.ast.stmts.push(Stmt { kind, span: Span { start, end } })
    }

    pub(crate) fn ty(&mut self, start: u32, kind: TypeKind, end: u32) -> TypeId {
        let (modifiers, row_major) = (Modifiers::empty(), self.words.borrow().row_major);
        self.ast.types.push(Type { kind, modifiers, row_major, span: Span { start, end } })
    }

    pub(crate) fn known_type(&mut self, start: u32, name: Name, end: u32) -> TypeId {
        let kind = match self.class(name) {
            Class::Known(ty) => TypeKind::Known(ty),
            _ => TypeKind::Named(name),
        };
        self.ty(start, kind, end)
    }

    fn class(&self, name: Name) -> Class {
        self.words.borrow().classes[name.0 as usize]
    }

    pub(crate) fn modifier(&self, name: Name) -> Modifiers {
        match self.class(name) {
            Class::Modifier(modifier) | Class::SoftModifier(modifier) => modifier,
            _ => unreachable!("the terminal came from the class"),
        }
    }

    pub(crate) fn modify(&mut self, modifiers: Modifiers, ty: TypeId) -> TypeId {
        self.ast.types[ty].modifiers = modifiers;
        ty
    }

    pub(crate) fn signed(&mut self, start: u32, sign: BinaryOp, value: ExprId, end: u32) -> ExprId {
        let kind = if sign == BinaryOp::Add {
            ExprKind::Plus(value)
        } else {
            ExprKind::Unary(UnaryOp::Negate, value)
        };
        self.expr(start, kind, end)
    }

    pub(crate) fn open_chain(&mut self, left: ExprId, op: BinaryOp, right: ExprId) -> Chain {
        self.waiting.push((left, op));
        Chain(self.waiting.len() as u32 - 1, right)
    }

    pub(crate) fn extend_chain(&mut self, chain: Chain, op: BinaryOp, right: ExprId) -> Chain {
        let left = self.reduce_chain(chain, precedence(op));
        self.waiting.push((left, op));
        Chain(chain.0, right)
    }

    pub(crate) fn close_chain(&mut self, chain: Chain, op: BinaryOp, right: ExprId) -> ExprId {
        let chain = self.extend_chain(chain, op, right);
        self.reduce_chain(chain, 0)
    }

    pub(crate) fn binary(&mut self, left: ExprId, op: BinaryOp, right: ExprId) -> ExprId {
        let (start, end) = (self.ast[left].span.start, self.ast[right].span.end);
        self.expr(start, ExprKind::Binary(op, left, right), end)
    }

    fn reduce_chain(&mut self, Chain(start, mut right): Chain, weakest: u8) -> ExprId {
        while self.waiting.len() > start as usize
            && let Some((left, op)) = self.waiting.pop_if(|&mut (_, op)| precedence(op) >= weakest)
        {
            right = self.binary(left, op, right);
        }
        right
    }

    pub(crate) fn attributed(&mut self, start: u32, attribute: Attribute, stmt: StmtId) -> StmtId {
        self.stmt(start, StmtKind::Attributed(attribute, stmt), attribute.word.span.end)
    }

    pub(crate) fn declaration(
        &mut self,
        attributes: List<Attribute>,
        ty: TypeId,
        declarators: List<Declarator>,
    ) -> DeclarationId {
        self.ast.declarations.push(Declaration { is_typedef: false, attributes, ty, declarators })
    }

    pub(crate) fn typedef(&mut self, ty: TypeId, declarators: List<Declarator>) -> DeclarationId {
        self.ast.declarations.push(Declaration { is_typedef: true, attributes: List::EMPTY, ty, declarators })
    }

    pub(crate) fn declarator(&mut self, word: Word, dimensions: List<ExprId>, is_type: bool) -> Declarator {
        self.words.borrow_mut().declare(word, is_type);
        Declarator { word, dimensions, locations: List::EMPTY, annotations: List::EMPTY, initialiser: None }
    }

    pub(crate) fn last(&mut self, declarators: List<Declarator>) -> &mut Declarator {
        &mut self.ast.declarators.finished[declarators][declarators.len() - 1]
    }

    pub(crate) fn initialise(&mut self, declarator: List<Declarator>, value: ExprId) -> List<Declarator> {
        self.last(declarator).initialiser = Some(value);
        declarator
    }

    /// `(void)`, or the error of a parameter with no name.
    pub(crate) fn void_parameters(&mut self, ty: TypeId) -> List<DeclarationId> {
        if !matches!(self.ast[ty].kind, TypeKind::Known(ir::TypeId::VOID)) {
            let error = SyntaxError::Unnamed(self.ast[ty].span);
            self.words.borrow_mut().report(error);
        }
        List::EMPTY
    }

    pub(crate) fn open_function(
        &mut self,
        attributes: List<Attribute>,
        result: TypeId,
        word: Word,
    ) -> FunctionId {
        self.words.borrow_mut().declare(word, false);
        let space = {
            let types = &self.words.borrow().types;
            types.split(word.name).and_then(|(space, _)| space).unwrap_or(types.current)
        };
        self.enter_space(space);
        self.open_block();
        let (parameters, locations) = (List::EMPTY, List::EMPTY);
        self.ast.functions.push(Function { attributes, result, word, parameters, locations, body: None })
    }

    pub(crate) fn close_function(&mut self) {
        self.close_block();
        self.leave_space();
    }

    pub(crate) fn technique(
        &mut self,
        keyword: Word,
        word: Option<Word>,
        annotations: List<DeclarationId>,
        parts: List<TechniqueId>,
        states: List<State>,
    ) -> TechniqueId {
        self.ast.techniques.push(Technique { keyword, word, annotations, parts, states })
    }

    pub(crate) fn enter_namespace(&mut self, word: Word) -> Word {
        let space = self.words.borrow_mut().types.namespace(word.name);
        self.enter_space(space);
        word
    }

    pub(crate) fn enter_struct(
        &mut self,
        kind: StructKind,
        word: Option<Word>,
        bases: List<Word>,
    ) -> StructId {
        word.inspect(|&word| self.words.borrow_mut().declare(word, true));
        let space = self.words.borrow_mut().types.add_space(word.map(|word| word.name), None);
        self.enter_space(space);
        self.ast.structs.push(Struct { kind, word, bases, members: List::EMPTY })
    }

    fn enter_space(&mut self, space: Space) {
        self.outer_spaces.push(self.words.borrow_mut().types.enter(space));
    }

    pub(crate) fn leave_space(&mut self) {
        if let Some(outer) = self.outer_spaces.pop() {
            self.words.borrow_mut().types.leave(outer);
        }
    }

    /// Reports a syntax error, and has the feed skip the rest of the statement or declaration that begins at `start`.
    pub(crate) fn recover(&mut self, start: u32, error: ParseError) {
        let mut words = self.words.borrow_mut();
        words.report_parse_error(error);
        words.faulty_since = Some(start);
    }

    pub(crate) fn open_block(&mut self) {
        self.words.borrow_mut().types.open_block();
    }

    pub(crate) fn close_block(&mut self) {
        self.words.borrow_mut().types.close_block();
    }
}
