//! The actions of the grammar: they add nodes to the tree, and tell the feed which names are types.

mod names;

use std::cell::RefCell;

use umbrage_base::{List, Name, Rule, Span};
use umbrage_hlsl_ir::{self as ir, BinaryOp, UnaryOp};

use super::errors::SyntaxError;
use super::words::{LostNames, NameRole, ParserContext};
use crate::ast::*;
use crate::keywords::WordClass;
use crate::operators::precedence;
use crate::scopes::{ScopeId, Scopes};
use crate::terminal::{Lexeme, ParseError, Terminal};

/// Where an unfinished list starts on its stack.
#[derive(Clone, Copy)]
pub(crate) struct ListStart(u32);

/// An unfinished run of binary operators: where its waiting operands start, and its last operand.
#[derive(Clone, Copy)]
pub(crate) struct OperatorChain(u32, ExprId);

pub(crate) struct AstBuilder<'w> {
    pub(crate) ast: Ast,
    words: &'w RefCell<ParserContext>,
    /// Left operands, each with an operator that binds more tightly than the one before.
    waiting: Vec<(ExprId, BinaryOp)>,
    /// Innermost last.
    open_scopes: Vec<OpenScope>,
}

struct OpenScope {
    /// What closing it goes back to.
    outer: ScopeId,
    /// The items of unfinished lists that come before it.
    items_before: usize,
    /// It holds only parameters or annotations so far, so a syntax error gives up the declaration that opened it.
    is_in_header: bool,
    kind: ScopeKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ScopeKind {
    Plain,
    Struct,
    /// It holds a template's parameters. The template itself is declared outside it.
    Template,
    /// The same with no parameters: what follows names a template that exists.
    Specialisation,
}

impl<'w> AstBuilder<'w> {
    pub(super) fn new(words: &'w RefCell<ParserContext>, ast: Ast) -> Self {
        Self { ast, words, waiting: Vec::with_capacity(16), open_scopes: Vec::with_capacity(16) }
    }

    /// The tree of a parse that stopped early: the top-level items that were complete by then.
    pub(super) fn salvage(mut self) -> Ast {
        if let Some(outermost) = self.open_scopes.first() {
            self.ast.items.open.truncate(outermost.items_before);
        }
        if self.words.borrow().has_given_up() {
            self.distrust_last_variables();
        }
        self.ast.root = self.close_list(ListStart(0));
        self.ast
    }

    pub(crate) fn open_list<T: Listed>(&mut self, item: T) -> ListStart {
        let mark = self.mark::<T>();
        self.extend_list(mark, item)
    }

    pub(crate) fn mark<T: Listed>(&mut self) -> ListStart {
        ListStart(T::lists(&mut self.ast).open.len() as u32)
    }

    pub(crate) fn extend_list<T: Listed>(&mut self, mark: ListStart, item: T) -> ListStart {
        T::lists(&mut self.ast).open.push(item);
        mark
    }

    pub(crate) fn close_list<T: Listed>(&mut self, mark: ListStart) -> List<T> {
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
        let (modifiers, orientation) = (Modifiers::empty(), self.words.borrow().orientation);
        self.ast.types.push(Type { kind, modifiers, orientation, span: Span { start, end } })
    }

    pub(crate) fn known_type(&mut self, start: u32, name: Name, end: u32) -> TypeId {
        let kind = match self.class(name) {
            WordClass::Known(ty) => TypeKind::Known(ty),
            _ => TypeKind::Named(name),
        };
        self.ty(start, kind, end)
    }

    fn class(&self, name: Name) -> WordClass {
        self.words.borrow().classes[name.0 as usize]
    }

    pub(crate) fn modifier(&self, name: Name) -> Modifiers {
        match self.class(name) {
            WordClass::Modifier(modifier) | WordClass::SoftModifier(modifier) => modifier,
            _ => unreachable!("the terminal came from the class"),
        }
    }

    pub(crate) fn modify(&mut self, modifiers: Modifiers, ty: TypeId) -> TypeId {
        let own = &mut self.ast.types[ty].modifiers;
        *own = own.join(modifiers);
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

    pub(crate) fn open_chain(&mut self, left: ExprId, op: BinaryOp, right: ExprId) -> OperatorChain {
        self.waiting.push((left, op));
        OperatorChain(self.waiting.len() as u32 - 1, right)
    }

    pub(crate) fn extend_chain(
        &mut self,
        chain: OperatorChain,
        op: BinaryOp,
        right: ExprId,
    ) -> OperatorChain {
        let left = self.reduce_chain(chain, precedence(op));
        self.waiting.push((left, op));
        OperatorChain(chain.0, right)
    }

    pub(crate) fn close_chain(&mut self, chain: OperatorChain, op: BinaryOp, right: ExprId) -> ExprId {
        let chain = self.extend_chain(chain, op, right);
        self.reduce_chain(chain, 0)
    }

    pub(crate) fn binary(&mut self, left: ExprId, op: BinaryOp, right: ExprId) -> ExprId {
        let (start, end) = (self.ast[left].span.start, self.ast[right].span.end);
        self.expr(start, ExprKind::Binary(op, left, right), end)
    }

    fn reduce_chain(&mut self, OperatorChain(start, mut right): OperatorChain, weakest: u8) -> ExprId {
        while self.waiting.len() > start as usize
            && let Some((left, op)) = self.waiting.pop_if(|&mut (_, op)| precedence(op) >= weakest)
        {
            right = self.binary(left, op, right);
        }
        right
    }

    pub(crate) fn attributed(&mut self, start: u32, attributes: List<Attribute>, stmt: StmtId) -> StmtId {
        (0..attributes.len()).rfold(stmt, |inner, at| {
            let attribute = self.ast[attributes][at];
            self.stmt(start, StmtKind::Attributed(attribute, inner), attribute.word.span.end)
        })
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

    pub(crate) fn declarator(
        &mut self,
        word: Identifier,
        dimensions: List<ExprId>,
        role: NameRole,
    ) -> Declarator {
        self.declare(word, role);
        bare_declarator(word, dimensions)
    }

    /// `v<int>` or `S<T>::v`, which names what is declared elsewhere.
    pub(crate) fn path_declarator(&mut self, path: PathId, dimensions: List<ExprId>) -> List<Declarator> {
        self.single(Declarator { path: Some(path), ..bare_declarator(self.ast[path].word, dimensions) })
    }

    /// The declarator that is left out after a type.
    pub(crate) fn unnamed(&mut self, ty: TypeId, dimensions: List<ExprId>) -> List<Declarator> {
        self.single(bare_declarator(Identifier { name: Name(0), span: self.ast[ty].span }, dimensions))
    }

    pub(crate) fn bit_field(&mut self, declarator: List<Declarator>, width: ExprId) -> List<Declarator> {
        self.last(declarator).locations = self.single(Location::Width(width));
        declarator
    }

    /// `using name = type;`.
    pub(crate) fn alias(
        &mut self,
        word: Identifier,
        attributes: List<Attribute>,
        ty: TypeId,
    ) -> DeclarationId {
        let declarator = self.declarator(word, List::EMPTY, NameRole::Type);
        let declarators = self.single(declarator);
        let id = self.typedef(ty, declarators);
        self.ast.declarations[id].attributes = attributes;
        id
    }

    /// Refuses syntax of C++ where the language is FXC's.
    pub(crate) fn require_cpp(&mut self, start: u32, construct: &'static str, end: u32) {
        let mut words = self.words.borrow_mut();
        if !words.language.has(Rule::CppSyntax) {
            words.report(SyntaxError::Newer(Span { start, end }, construct));
        }
    }

    /// An expression that only DXC's HLSL has.
    pub(crate) fn cpp_expr(
        &mut self,
        start: u32,
        kind: ExprKind,
        construct: &'static str,
        end: u32,
    ) -> ExprId {
        self.require_cpp(start, construct, end);
        self.expr(start, kind, end)
    }

    pub(crate) fn last(&mut self, declarators: List<Declarator>) -> &mut Declarator {
        &mut self.ast.declarators.finished[declarators][declarators.len() - 1]
    }

    pub(crate) fn initialise(&mut self, declarator: List<Declarator>, value: ExprId) -> List<Declarator> {
        self.last(declarator).initialiser = Some(value);
        declarator
    }

    /// Gives a function its parameters, of which `(void)` has none.
    pub(crate) fn set_parameters(&mut self, id: FunctionId, parameters: List<DeclarationId>) {
        let (ast, mut words) = (&self.ast, self.words.borrow_mut());
        let is_unnamed = |parameter: &Declaration| ast[parameter.declarators][0].word.name == Name(0);
        let unnamed = ast[parameters].iter().map(|&it| ast[it]).find(is_unnamed).map(|it| ast[it.ty]);
        match unnamed {
            Some(Type { kind: TypeKind::Known(ir::TypeId::VOID), .. }) if parameters.len() == 1 => {}
            Some(ty) if !words.language.has(Rule::CppSyntax) => {
                words.report(SyntaxError::Unnamed(ty.span));
                self.ast.functions[id].has_unnamed_parameter = true;
            }
            _ => self.ast.functions[id].parameters = parameters,
        }
    }

    /// `float f()[2]`.
    pub(crate) fn set_result_lengths(&mut self, id: FunctionId, lengths: List<ExprId>, end: u32) {
        let Type { span, modifiers, .. } = self.ast[self.ast[id].result];
        self.require_cpp(span.start, "an array as a function's result", end);
        let array = self.ty(span.start, TypeKind::Array(self.ast[id].result, lengths), span.end);
        self.ast.functions[id].result = self.modify(modifiers, array);
    }

    pub(crate) fn open_function(
        &mut self,
        attributes: List<Attribute>,
        result: TypeId,
        word: Identifier,
        path: Option<PathId>,
    ) -> FunctionId {
        if path.is_none() {
            self.declare(word, NameRole::Value);
        }
        let of_template = path.and_then(|path| self.ast[path].owner).and_then(|owner| self.scope_of(owner));
        let has_parameters = self.open_scopes.last().is_some_and(|scope| scope.kind == ScopeKind::Template);
        self.open_header(|types| match of_template.or(types.split(word.name).and_then(|it| it.0)) {
            // Both the owner's members and the parameters of the template around it are in scope.
            Some(owner) if has_parameters => types.add_scope(None, Some(owner)),
            Some(owner) => {
                types.enter(owner);
                types.add_scope(None, None)
            }
            None => types.add_scope(None, None),
        });
        self.ast.functions.push(Function {
            attributes,
            result,
            word,
            path,
            parameters: List::EMPTY,
            has_unnamed_parameter: false,
            locations: List::EMPTY,
            body: None,
        })
    }

    pub(crate) fn function_item(&mut self, id: FunctionId) -> Item {
        if !self.ast[id].has_unnamed_parameter {
            return Item::Function(id);
        }
        let declared = self.single(self.ast[id].word);
        Item::Faulty(self.ast.faulty.push(Faulty { declared, mentioned: List::EMPTY, span: Span::NONE }))
    }

    pub(crate) fn technique(
        &mut self,
        keyword: Identifier,
        word: Option<Identifier>,
        annotations: List<DeclarationId>,
        parts: List<TechniqueId>,
        states: List<State>,
    ) -> TechniqueId {
        self.ast.techniques.push(Technique { keyword, word, annotations, parts, states })
    }

    pub(crate) fn open_block(&mut self) {
        self.open_scope(|types| types.add_scope(None, None));
    }

    pub(crate) fn open_annotations(&mut self) {
        self.open_header(|types| types.add_scope(None, None));
    }

    /// Starts the list of a block or of a function's body.
    pub(crate) fn open_statements(&mut self) -> ListStart {
        if let Some(innermost) = self.open_scopes.last_mut() {
            innermost.is_in_header = false;
        }
        self.mark::<StmtId>()
    }

    fn open_header(&mut self, choose: impl FnOnce(&mut Scopes<NameRole>) -> ScopeId) {
        self.open_scope(choose).is_in_header = true;
    }

    fn open_scope(&mut self, choose: impl FnOnce(&mut Scopes<NameRole>) -> ScopeId) -> &mut OpenScope {
        let types = &mut self.words.borrow_mut().types;
        let (outer, scope) = (types.current(), choose(types));
        types.enter(scope);
        let innermost = self.open_scopes.len();
        self.open_scopes.push(OpenScope {
            outer,
            items_before: self.ast.items.open.len(),
            is_in_header: false,
            kind: ScopeKind::Plain,
        });
        &mut self.open_scopes[innermost]
    }

    pub(crate) fn close_scope(&mut self) {
        if let Some(scope) = self.open_scopes.pop() {
            self.words.borrow_mut().types.enter(scope.outer);
        }
    }

    /// Reports a syntax error, and has the feed skip the rest of the statement or declaration that begins at `start`.
    pub(crate) fn recover(&mut self, start: u32, error: ParseError) {
        while self.open_scopes.last().is_some_and(|scope| scope.is_in_header) {
            self.close_scope();
        }
        let is_brace = matches!(
            error,
            ParseError::UnrecognizedToken { token: (_, Lexeme(Terminal::CloseBrace, _), _), .. }
        );
        if is_brace && self.open_scopes.is_empty() {
            self.distrust_last_variables();
        }
        self.report(error);
        self.words.borrow_mut().faulty_since = Some(start);
    }

    pub(crate) fn report(&mut self, error: ParseError) {
        self.words.borrow_mut().report_parse_error(error);
    }

    /// A `}` too many suggests that a `{` is missing, and so that the globals since the last function were meant as locals.
    fn distrust_last_variables(&mut self) {
        for position in (0..self.ast.items.open.len()).rev() {
            let declaration = match self.ast.items.open[position] {
                Item::Function(_) | Item::Buffer(_) | Item::Namespace(_) | Item::Technique(_) => return,
                Item::Declaration(id) => self.ast[id],
                Item::Template(_) => return,
                Item::Empty | Item::Auxiliary(_) | Item::Faulty(_) => continue,
            };
            if matches!(self.ast[declaration.ty].kind, TypeKind::Struct(_) | TypeKind::Enum(_)) {
                return;
            }
            let names = self.ast.declarators.finished[declaration.declarators].iter().map(|it| it.word);
            let declared = self.ast.words.finished.add(names);
            self.ast.items.open[position] = Item::Faulty(self.ast.faulty.push(Faulty {
                declared,
                mentioned: List::EMPTY,
                span: Span::NONE,
            }));
        }
    }

    /// The node for the text that the feed has just skipped.
    pub(crate) fn faulty(&mut self, span: Span) -> FaultyId {
        let LostNames { declared, mentioned } = std::mem::take(&mut self.words.borrow_mut().lost);
        // The only built-in types among them are those that a variable seems to hide.
        for &word in &mentioned {
            if self.class(word.name) == WordClass::Alias {
                self.words.borrow_mut().declare(word, NameRole::Value);
            }
        }
        let [declared, mentioned] = [declared, mentioned].map(|words| self.ast.words.finished.add(words));
        self.ast.faulty.push(Faulty { declared, mentioned, span })
    }
}

fn bare_declarator(word: Identifier, dimensions: List<ExprId>) -> Declarator {
    let (locations, annotations) = (List::EMPTY, List::EMPTY);
    Declarator { word, path: None, dimensions, locations, annotations, initialiser: None }
}
