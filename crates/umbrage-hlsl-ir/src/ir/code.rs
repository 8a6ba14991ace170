//! Expressions and statements.
//!
//! Every conversion is spelled out as a `Cast`, and variables are reached only through a [`Deref`]. An expression may be
//! used in more than one place, and is evaluated in each.

use umbrage_base::{List, Name, Span};

use super::{Deref, FunctionId, Intrinsic, Method, TypeId, VariableId};

umbrage_base::handle! {
    /// An [`Expr`] of a module.
    pub struct ExprId;
    /// A [`Stmt`] of a module.
    pub struct StmtId;
}

/// An expression that has passed the checker.
#[derive(Clone, Copy, Debug)]
pub struct Expr {
    /// What it computes.
    pub kind: ExprKind,
    /// The type of its value.
    pub ty: TypeId,
    /// Where it is in the source.
    pub span: Span,
}

/// A scalar, rounded to the type of its expression when it is used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    /// `true` or `false`.
    Bool(bool),
    /// An integer of any width and sign.
    Int(i64),
    /// A float of any width.
    Float(f64),
}

/// Up to four components of a scalar, vector or matrix, each counted row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzle {
    /// Only the first `len` count.
    pub components: [u8; 4],
    /// How many it picks.
    pub len: u8,
}

impl Swizzle {
    /// The components that it picks, in order.
    pub fn as_slice(&self) -> &[u8] {
        &self.components[..self.len.into()]
    }

    /// The run of components from the least that some of its picks name to the greatest.
    pub fn span(&self, picks: std::ops::Range<usize>) -> std::ops::Range<usize> {
        let components = self.as_slice()[picks].iter().map(|&component| usize::from(component));
        components.clone().min().unwrap_or(0)..components.max().map_or(0, |last| last + 1)
    }
}

umbrage_base::named_enum! {
    /// The operand has the result's type.
    pub enum UnaryOp {
        Negate = "-",
        /// On bools.
        Not = "!",
        Complement = "~",
    }

    /// Both operands have one numeric type, which is the result's unless this compares; a shift's count too.
    /// Arithmetic is never on bools, and `&&` and `||` always are. Both operands are always evaluated.
    pub enum BinaryOp {
        Add = "+",
        Subtract = "-",
        Multiply = "*",
        Divide = "/",
        Remainder = "%",
        ShiftLeft = "<<",
        ShiftRight = ">>",
        BitAnd = "&",
        BitOr = "|",
        BitXor = "^",
        And = "&&",
        Or = "||",
        Equal = "==",
        NotEqual = "!=",
        Less = "<",
        LessEqual = "<=",
        Greater = ">",
        GreaterEqual = ">=",
    }
}

impl BinaryOp {
    /// Whether it compares, or is `&&` or `||`.
    pub fn gives_bool(self) -> bool {
        self >= Self::And
    }
}

/// How an [`ExprKind::Update`] was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpdateForm {
    /// `a += b`, which gives the new value.
    Compound,
    /// `++a`, which gives the new value.
    Prefix,
    /// `a++`, which gives the old value.
    Postfix,
}

/// What an expression computes.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// Of a scalar type.
    Literal(Literal),
    /// A string literal.
    String(Name),
    /// What has no value in a plain shader: a state block, `NULL`, `compile`, or what the checker has reported.
    Opaque,
    /// The value at a place.
    Load(Deref),
    /// The place itself, as an argument that a call stores to.
    Reference(Deref),
    /// From one component, fills all of the result. From a matrix to a matrix, keeps the top left corner. Otherwise
    /// keeps the leading components. Each is converted. From a class to an interface, keeps the object.
    Cast(ExprId),
    /// The components of the operands in order, each converted: a constructor or an initialiser list. They are just
    /// as many as the result's.
    Construct(List<ExprId>),
    /// An operator on one operand, component by component.
    Unary(UnaryOp, ExprId),
    /// The same on two.
    Binary(BinaryOp, ExprId, ExprId),
    /// Evaluates all three. The arms have the result's type. The condition is one bool, or has one for each component.
    Select {
        /// What chooses.
        condition: ExprId,
        /// The value where it holds.
        if_true: ExprId,
        /// The value where it does not.
        if_false: ExprId,
    },
    /// Evaluates the condition, which is one bool, and then only the arm that it chooses.
    Choice {
        /// What chooses.
        condition: ExprId,
        /// The value if it holds.
        if_true: ExprId,
        /// The value if it does not.
        if_false: ExprId,
    },
    /// The value has the target's type. The language says whether it is evaluated before the target's indices.
    Assign {
        /// Where the value goes.
        target: Deref,
        /// What is stored.
        value: ExprId,
    },
    /// `target op= value`, and with a value of 1 `++` and `--`. The target is cast to the value's type for the
    /// operation, and the result back.
    Update {
        /// The operator.
        op: BinaryOp,
        /// What is loaded, and then stored to.
        target: Deref,
        /// The right operand.
        value: ExprId,
        /// Which value it gives.
        form: UpdateForm,
    },
    /// Evaluates both, and gives the second.
    Comma(ExprId, ExprId),
    /// One argument for each parameter, defaults and `this` included. That for an `in` parameter has its type. That
    /// for an `out` or `inout` one is a `Reference` of its own type, which the call casts from and to. It is followed
    /// before the call to load it, and again after the call to store to it. A call of an interface's method goes to
    /// the object's method of the same name and parameters.
    Call {
        /// The overload that was chosen.
        function: FunctionId,
        /// In the order of the parameters.
        arguments: List<ExprId>,
    },
    /// A call of a built-in function. Its outputs are `Reference`s, after its inputs.
    Intrinsic(Intrinsic, List<ExprId>),
    /// The object is the first operand.
    Method(Method, List<ExprId>),
}

/// A statement that has passed the checker.
#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    /// What it does.
    pub kind: StmtKind,
    /// Where it is in the source.
    pub span: Span,
}

/// What a statement's attribute asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    /// It has no attribute.
    #[default]
    None,
    /// With the most trips, or 0.
    Unroll(u32),
    /// `loop` and `fastopt`.
    Loop,
    /// `branch`, `forcecase` and `call`.
    Branch,
    /// `flatten`.
    Flatten,
}

/// What a statement does.
#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    /// Statements in a scope of their own.
    Block(List<StmtId>),
    /// An expression, for its effects.
    Expr(ExprId),
    /// Starts a local variable's life, with its initialiser if it has one.
    Declare(VariableId),
    /// An `if` and each `else if` after it. The first whose condition holds is taken.
    If {
        /// The conditions and their arms, in order.
        branches: List<Branch>,
        /// The last `else`.
        otherwise: Option<StmtId>,
    },
    /// A `for` loop's initialiser stands before it in a block. `do` has `tests_first` false.
    Loop {
        /// Its attribute.
        hint: Hint,
        /// Whether the condition comes before the first trip.
        tests_first: bool,
        /// One bool. With none, only a jump leaves the loop.
        condition: Option<ExprId>,
        /// What follows each trip, also after `continue`.
        step: Option<ExprId>,
        /// What each trip runs.
        body: StmtId,
    },
    /// The selector is an `int` or a `uint`.
    Switch {
        /// Its attribute.
        hint: Hint,
        /// The value that chooses a case.
        selector: ExprId,
        /// In the order of the source.
        cases: List<Case>,
    },
    /// Leaves the innermost loop or switch.
    Break,
    /// Goes to the step of the innermost loop.
    Continue,
    /// The value has the function's result type.
    Return(Option<ExprId>),
    /// Drops the pixel's results.
    Discard,
}

/// One `if` of a chain.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    /// Its attribute.
    pub hint: Hint,
    /// One bool.
    pub condition: ExprId,
    /// What runs if the condition holds.
    pub body: StmtId,
    /// Where it is in the source.
    pub span: Span,
}

/// One label of a switch. With no body, it shares that of the next.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// `None` for `default`.
    pub label: Option<u32>,
    /// The statements up to the next label.
    pub body: Option<StmtId>,
    /// Where it is in the source.
    pub span: Span,
}
