//! The syntax tree, in arenas. It records what was written, and gives it no meaning.

use std::ops::Index;

use umbrage_base::{Arena, List, Name, Pool, Span};
use umbrage_hlsl_ir::{BinaryOp, StructKind, UnaryOp};

umbrage_base::handle! {
    pub(crate) struct ExprId;
    pub(crate) struct StmtId;
    pub(crate) struct TypeId;
    pub(crate) struct StructId;
    pub(crate) struct FunctionId;
    pub(crate) struct BufferId;
    pub(crate) struct DeclarationId;
    pub(crate) struct TechniqueId;
    pub(crate) struct NamespaceId;
    pub(crate) struct FaultyId;
    pub(crate) struct PathId;
    pub(crate) struct TemplateId;
    pub(crate) struct EnumId;
    pub(crate) struct AuxiliaryId;
}

macro_rules! tables {
    (arenas { $($arena:ident: $handle:ident => $node:ident,)+ } lists { $($pool:ident: $item:ident,)+ }) => {
        #[derive(Debug, Default)]
        pub(crate) struct Ast {
            pub(crate) root: List<Item>,
            $(pub(crate) $arena: Arena<$handle, $node>,)+
            $(pub(crate) $pool: Lists<$item>,)+
        }

        $(impl Index<$handle> for Ast {
            type Output = $node;

            fn index(&self, handle: $handle) -> &$node {
                &self.$arena[handle]
            }
        })+

        $(impl Index<List<$item>> for Ast {
            type Output = [$item];

            fn index(&self, list: List<$item>) -> &[$item] {
                &self.$pool.finished[list]
            }
        }

        impl Listed for $item {
            fn lists(ast: &mut Ast) -> &mut Lists<Self> {
                &mut ast.$pool
            }
        })+
    };
}

tables! {
    arenas {
        exprs: ExprId => Expr,
        stmts: StmtId => Stmt,
        types: TypeId => Type,
        structs: StructId => Struct,
        functions: FunctionId => Function,
        buffers: BufferId => Buffer,
        declarations: DeclarationId => Declaration,
        techniques: TechniqueId => Technique,
        namespaces: NamespaceId => Namespace,
        faulty: FaultyId => Faulty,
        paths: PathId => Path,
        templates: TemplateId => Template,
        enums: EnumId => Enum,
        auxiliaries: AuxiliaryId => Auxiliary,
    }
    lists {
        items: Item,
        expr_lists: ExprId,
        stmt_lists: StmtId,
        declaration_lists: DeclarationId,
        technique_lists: TechniqueId,
        declarators: Declarator,
        attributes: Attribute,
        locations: Location,
        words: Identifier,
        states: State,
        type_lists: TypeId,
        template_parameters: TemplateParameter,
        enumerators: Enumerator,
    }
}

impl Ast {
    /// Room that is never touched costs nothing, while growing copies. This holds all but the largest programs.
    pub(crate) fn with_room() -> Self {
        Self {
            exprs: Arena::with_capacity(1 << 15),
            stmts: Arena::with_capacity(1 << 11),
            types: Arena::with_capacity(1 << 11),
            functions: Arena::with_capacity(1 << 7),
            declarations: Arena::with_capacity(1 << 10),
            items: Lists { open: Vec::with_capacity(1 << 7), finished: Pool::with_capacity(1 << 9) },
            expr_lists: Lists::with_room(1 << 10),
            stmt_lists: Lists::with_room(1 << 10),
            declaration_lists: Lists::with_room(1 << 8),
            declarators: Lists::with_room(1 << 10),
            locations: Lists::with_room(1 << 8),
            structs: Arena::with_capacity(1 << 5),
            ..Self::default()
        }
    }
}

/// Lists of one kind of item. Those still being parsed lie on a stack, innermost last.
#[derive(Debug)]
pub(crate) struct Lists<T> {
    pub(crate) open: Vec<T>,
    pub(crate) finished: Pool<T>,
}

impl<T> Lists<T> {
    fn with_room(items: usize) -> Self {
        Self { open: Vec::with_capacity(32), finished: Pool::with_capacity(items) }
    }
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { open: Vec::new(), finished: Pool::default() }
    }
}

pub(crate) trait Listed: Copy {
    fn lists(ast: &mut Ast) -> &mut Lists<Self>;
}

/// A name where it was written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identifier {
    pub(crate) name: Name,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Item {
    Empty,
    Declaration(DeclarationId),
    Function(FunctionId),
    Buffer(BufferId),
    Namespace(NamespaceId),
    Technique(TechniqueId),
    Template(TemplateId),
    Auxiliary(AuxiliaryId),
    Faulty(FaultyId),
}

/// A name that has template arguments, or that follows a type which has: `f<int>`, `A::B<T>::c`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    /// What stands before the last `>::`.
    pub(crate) owner: Option<TypeId>,
    /// The name after that, which may be qualified. Its span is that of the whole path.
    pub(crate) word: Identifier,
    /// A type among them is an [`ExprKind::Type`], unless it is a name that the parser did not know for one.
    pub(crate) arguments: Option<List<ExprId>>,
}

/// `template<...>` and what it stands before. With no parameters, it is an explicit specialisation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Template {
    pub(crate) parameters: List<TemplateParameter>,
    pub(crate) item: Item,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TemplateParameter {
    pub(crate) kind: TemplateParameterKind,
    /// Its name may be empty.
    pub(crate) word: Identifier,
    pub(crate) default: Option<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TemplateParameterKind {
    Type,
    Value(TypeId),
    Template,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Enum {
    /// `enum class`.
    pub(crate) is_scoped: bool,
    pub(crate) word: Option<Identifier>,
    pub(crate) underlying: Option<TypeId>,
    pub(crate) enumerators: List<Enumerator>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Enumerator {
    pub(crate) word: Identifier,
    pub(crate) value: Option<ExprId>,
}

/// A declaration that makes nothing of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Auxiliary {
    UsingNamespace(Identifier),
    /// `using A::b;`.
    Using(Identifier),
    /// `_Static_assert`, with its condition and its message.
    Assertion(ExprId, Option<ExprId>),
}

/// What is left of a declaration or a statement that has a syntax error.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Faulty {
    /// The names that it seems to declare.
    pub(crate) declared: List<Identifier>,
    /// Other names in it, which it may declare.
    pub(crate) mentioned: List<Identifier>,
    /// The part that the parser has read.
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Namespace {
    pub(crate) word: Identifier,
    pub(crate) items: List<Item>,
}

/// Variables, fields, a parameter, typedefs, or with no declarator a struct alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Declaration {
    pub(crate) is_typedef: bool,
    pub(crate) attributes: List<Attribute>,
    pub(crate) ty: TypeId,
    pub(crate) declarators: List<Declarator>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Declarator {
    /// The name of a parameter or a bit-field may be empty.
    pub(crate) word: Identifier,
    /// How the name was written, if that has template arguments.
    pub(crate) path: Option<PathId>,
    /// An empty pair of brackets holds [`ExprKind::Omitted`].
    pub(crate) dimensions: List<ExprId>,
    pub(crate) locations: List<Location>,
    pub(crate) annotations: List<DeclarationId>,
    pub(crate) initialiser: Option<ExprId>,
}

/// What follows a colon in a declaration.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Location {
    Semantic(Identifier),
    /// A profile, a register and a space, of which only the register is needed.
    Register(List<ExprId>, Span),
    PackOffset(Identifier, Option<Identifier>),
    /// `read` or `write`, and the stages.
    Access(Identifier, List<Identifier>),
    /// The bits of a bit-field.
    Width(ExprId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Attribute {
    pub(crate) word: Identifier,
    pub(crate) arguments: List<ExprId>,
}

bitflags::bitflags! {
    /// Each flag is named after its keyword.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Modifiers: u64 {
        const CONST = 1;
        const STATIC = 1 << 1;
        const UNIFORM = 1 << 2;
        const EXTERN = 1 << 3;
        const VOLATILE = 1 << 4;
        const SHARED = 1 << 5;
        const GROUPSHARED = 1 << 6;
        const INLINE = 1 << 7;
        const EXPORT = 1 << 8;
        const PRECISE = 1 << 9;
        const GLOBALLYCOHERENT = 1 << 10;
        const IN = 1 << 11;
        const OUT = 1 << 12;
        const ROW_MAJOR = 1 << 13;
        const COLUMN_MAJOR = 1 << 14;
        const UNORM = 1 << 15;
        const SNORM = 1 << 16;
        const LINEAR = 1 << 17;
        const CENTROID = 1 << 18;
        const SAMPLE = 1 << 19;
        const NOINTERPOLATION = 1 << 20;
        const NOPERSPECTIVE = 1 << 21;
        const POINT = 1 << 22;
        const LINE = 1 << 23;
        const TRIANGLE = 1 << 24;
        const LINEADJ = 1 << 25;
        const TRIANGLEADJ = 1 << 26;
        /// Some modifier was written twice.
        const REPEATED = 1 << 27;
        const CENTER = 1 << 28;
        const VERTICES = 1 << 29;
        const PRIMITIVES = 1 << 30;
        const INDICES = 1 << 31;
        const PAYLOAD = 1 << 32;
    }
}

impl Modifiers {
    pub(crate) fn join(self, next: Self) -> Self {
        self | next | if self.intersects(next) { Self::REPEATED } else { Self::empty() }
    }
}

/// How a matrix is laid out in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Orientation {
    RowMajor,
    ColumnMajor,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Type {
    pub(crate) kind: TypeKind,
    pub(crate) modifiers: Modifiers,
    /// The default orientation where the type was written.
    pub(crate) orientation: Option<Orientation>,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TypeKind {
    /// A built-in name that nothing hides.
    Known(umbrage_hlsl_ir::TypeId),
    Named(Name),
    /// `struct Name`.
    NamedStruct(Name),
    Unsigned(TypeId),
    Path(PathId),
    Struct(StructId),
    Enum(EnumId),
    /// `__decltype(...)`.
    Of(ExprId),
    /// In a cast.
    Array(TypeId, List<ExprId>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Struct {
    pub(crate) attributes: List<Attribute>,
    pub(crate) kind: StructKind,
    pub(crate) word: Option<Identifier>,
    /// How the name of a specialisation was written.
    pub(crate) path: Option<PathId>,
    pub(crate) bases: List<TypeId>,
    /// `None` in `struct S;`.
    pub(crate) members: Option<List<Item>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Function {
    pub(crate) attributes: List<Attribute>,
    pub(crate) result: TypeId,
    pub(crate) word: Identifier,
    /// How the name was written, if that has template arguments.
    pub(crate) path: Option<PathId>,
    pub(crate) parameters: List<DeclarationId>,
    /// A syntax error in FXC, which leaves `parameters` empty.
    pub(crate) has_unnamed_parameter: bool,
    pub(crate) locations: List<Location>,
    pub(crate) body: Option<List<StmtId>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub(crate) attributes: List<Attribute>,
    pub(crate) modifiers: Modifiers,
    /// The word before the keyword, which only `single` may be.
    pub(crate) prefix: Option<Identifier>,
    pub(crate) is_texture: bool,
    pub(crate) declarator: Declarator,
    pub(crate) items: List<Item>,
}

/// An `fxgroup`, a technique or a pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Technique {
    pub(crate) keyword: Identifier,
    pub(crate) word: Option<Identifier>,
    pub(crate) annotations: List<DeclarationId>,
    pub(crate) parts: List<TechniqueId>,
    pub(crate) states: List<State>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum State {
    Assign {
        target: Identifier,
        index: Option<Name>,
        value: ExprId,
    },
    /// Such as `SetPixelShader(...);`.
    Call(Identifier, List<ExprId>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ExprKind {
    Integer(Name),
    Float(Name),
    Character(Name),
    Bool(bool),
    /// Adjacent strings, as they are spelled.
    String(List<Identifier>),
    Name(Name),
    Member(ExprId, Name),
    Index(ExprId, ExprId),
    Call(Name, List<ExprId>),
    /// The first operand is a [`Member`](Self::Member) or a [`MemberTemplate`](Self::MemberTemplate).
    MethodCall(ExprId, List<ExprId>),
    /// `object.name<...>`.
    MemberTemplate(ExprId, PathId),
    Path(PathId),
    /// A call of a path, or of a value that has `operator()`.
    Apply(ExprId, List<ExprId>),
    /// As the argument of a template or of `sizeof`.
    Type(TypeId),
    SizeOf(ExprId),
    /// A condition that declares a variable.
    Declared(DeclarationId),
    Construct(TypeId, List<ExprId>),
    Cast(TypeId, ExprId),
    Plus(ExprId),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    Step {
        op: BinaryOp,
        target: ExprId,
        postfix: bool,
    },
    Assign(Option<BinaryOp>, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    /// An initialiser in braces.
    Braces(List<ExprId>),
    Omitted,
    Null,
    /// `sampler_state { ... }` and its like, which have the keyword, or states that follow a declarator.
    States(Option<Name>, List<State>),
    /// `compile profile call`.
    Compile(Name, ExprId),
    /// An `asm` block, with its text as preprocessed.
    Assembly(Name),
    /// A state's value whose name starts with a digit, such as `1WEIGHTS`: the number and the rest.
    Numbered(Name, Name),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stmt {
    pub(crate) kind: StmtKind,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum StmtKind {
    Empty,
    Attributed(Attribute, StmtId),
    Block(List<StmtId>),
    Expr(ExprId),
    Declaration(DeclarationId),
    If(ExprId, StmtId, Option<StmtId>),
    While(ExprId, StmtId),
    Do(StmtId, ExprId),
    For {
        start: StmtId,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    Switch(ExprId, List<StmtId>),
    /// `case` or `default`.
    Label(Option<ExprId>),
    Break,
    Continue,
    Return(Option<ExprId>),
    Discard,
    Auxiliary(AuxiliaryId),
    Faulty(FaultyId),
}
