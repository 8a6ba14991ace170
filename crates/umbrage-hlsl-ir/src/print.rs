//! HLSL IR as text. It reads like HLSL, with every conversion and bracket spelled out, and is not meant to be parsed.

use std::fmt::Write;

use crate::{
    Deref, DerefRoot, ExprId, ExprKind, FunctionId, Hint, Literal, Modifiers, Module, Selector, StmtId,
    StmtKind, Storage, TypeId, UpdateForm, VariableId,
};

impl Module {
    /// A function's signature and body.
    pub fn print_function(&self, function: FunctionId) -> String {
        let declared = &self.functions[function];
        let parameters = self.parameters(function).iter().map(|&parameter| {
            let direction = match [Modifiers::IN, Modifiers::OUT].map(|it| self.variables[parameter].is(it)) {
                [true, true] => "inout ",
                [false, true] => "out ",
                _ => "",
            };
            format!("{direction}{}", self.print_declaration(parameter))
        });
        let parameters = parameters.collect::<Vec<_>>().join(", ");
        let head =
            format!("{} {}({parameters})\n", self.spell(declared.result), self.function_name(function));
        head + &declared.body.map(|body| self.print_body(body, &|_| String::new())).unwrap_or_default()
    }

    /// The statements of a body, one level in. `note` gives what to add to the end of each one's first line.
    pub(crate) fn print_body(&self, body: StmtId, note: &dyn Fn(StmtId) -> String) -> String {
        let mut printer = StatementPrinter { module: self, note, text: String::new() };
        printer.body(body, 1);
        printer.text
    }

    /// An expression on one line. A literal or a built-in call has its type after a colon.
    pub fn print_expr(&self, id: ExprId) -> String {
        let (mut text, mut rest) = (String::new(), vec![Piece::Expr(id)]);
        while let Some(piece) = rest.pop() {
            match piece {
                Piece::Text(part) => text += &part,
                Piece::Expr(id) => rest.extend(self.pieces(id).into_iter().rev()),
            }
        }
        text
    }

    pub(crate) fn print_name(&self, id: VariableId) -> String {
        let name = &self.names[self.variables[id].name];
        match self.variables[id].storage {
            Storage::Input(port) => format!("in{port}_{name}"),
            Storage::Output(port) => format!("out{port}_{name}"),
            _ => name.into(),
        }
    }

    pub(crate) fn print_declaration(&self, id: VariableId) -> String {
        format!("{} {}", self.spell(self.variables[id].ty), self.print_name(id))
    }

    /// With its number, which tells overloads apart.
    fn function_name(&self, function: FunctionId) -> String {
        format!("{}#{}", &self.names[self.functions[function].name], function.0)
    }

    fn spell(&self, ty: TypeId) -> String {
        self.types.spelling(ty, &self.names)
    }

    /// One level of an expression. Printing does not recurse, since a chain of operators may be very deep.
    fn pieces(&self, id: ExprId) -> Vec<Piece> {
        use Piece::Expr;
        let ty = self.spell(self.exprs[id].ty);
        let call = |name: &str, list, after: &str| {
            let arguments =
                self.expr_lists[list].iter().flat_map(|&argument| [text(", "), Expr(argument)]).skip(1);
            [text(format!("{name}("))]
                .into_iter()
                .chain(arguments)
                .chain([text(format!("){after}"))])
                .collect()
        };
        let around = |before: String, deref, after: Vec<Piece>| {
            [text(before)].into_iter().chain(self.deref_pieces(deref)).chain(after).collect()
        };
        match self.exprs[id].kind {
            ExprKind::Literal(Literal::Bool(value)) => vec![text(value.to_string())],
            ExprKind::Literal(Literal::Int(value)) => vec![text(format!("{value}:{ty}"))],
            ExprKind::Literal(Literal::Float(value)) => vec![text(format!("{value:?}:{ty}"))],
            ExprKind::String(name) => vec![text(format!("{:?}", &self.names[name]))],
            ExprKind::Opaque => vec![text(format!("opaque:{ty}"))],
            ExprKind::Load(deref) => self.deref_pieces(deref),
            ExprKind::Reference(deref) => around("&".into(), deref, Vec::new()),
            ExprKind::Cast(value) => vec![text(format!("({ty})")), Expr(value)],
            ExprKind::Construct(parts) => call(&ty, parts, ""),
            ExprKind::Unary(op, value) => vec![text(op.name()), Expr(value)],
            ExprKind::Binary(op, left, right) => {
                vec![text("("), Expr(left), text(format!(" {op} ")), Expr(right), text(")")]
            }
            ExprKind::Select { condition, if_true, if_false }
            | ExprKind::Choice { condition, if_true, if_false } => {
                vec![
                    text("("),
                    Expr(condition),
                    text(if matches!(self.exprs[id].kind, ExprKind::Choice { .. }) { " ?? " } else { " ? " }),
                    Expr(if_true),
                    text(" : "),
                    Expr(if_false),
                    text(")"),
                ]
            }
            ExprKind::Assign { target, value } => {
                around("(".into(), target, vec![text(" = "), Expr(value), text(")")])
            }
            ExprKind::Update { op, target, value, form } => match form {
                UpdateForm::Compound => {
                    around("(".into(), target, vec![text(format!(" {op}= ")), Expr(value), text(")")])
                }
                UpdateForm::Prefix => around(format!("{op}{op}"), target, Vec::new()),
                UpdateForm::Postfix => around(String::new(), target, vec![text(format!("{op}{op}"))]),
            },
            ExprKind::Comma(first, second) => {
                vec![text("("), Expr(first), text(", "), Expr(second), text(")")]
            }
            ExprKind::Call { function, arguments } => call(&self.function_name(function), arguments, ""),
            ExprKind::Intrinsic(intrinsic, arguments) => call(intrinsic.name(), arguments, &format!(":{ty}")),
            ExprKind::Method(method, arguments) => call(method.name(), arguments, &format!(":{ty}")),
        }
    }

    fn deref_pieces(&self, deref: Deref) -> Vec<Piece> {
        let mut pieces = match deref.root {
            DerefRoot::Variable(variable) => vec![text(self.print_name(variable))],
            DerefRoot::Value(value) => vec![text("("), Piece::Expr(value), text(")")],
        };
        for (outer, step) in self.path(deref) {
            match step.selector {
                Selector::Field(index) => pieces
                    .push(text(format!(".{}", &self.names[self.types.fields(outer)[index as usize].name]))),
                Selector::Index(index) => pieces.extend([text("["), Piece::Expr(index), text("]")]),
                Selector::Swizzle(swizzle) => {
                    let component = |&at: &u8| match outer.numeric().filter(|it| it.is_matrix()) {
                        Some(matrix) => format!("_m{}{}", at / matrix.columns, at % matrix.columns),
                        None => char::from(b"xyzw"[usize::from(at & 3)]).into(),
                    };
                    pieces.push(text(format!(
                        ".{}",
                        swizzle.as_slice().iter().map(component).collect::<String>()
                    )));
                }
                Selector::Cast => pieces.push(text(format!(".({})", self.spell(step.ty)))),
            }
        }
        pieces
    }
}

enum Piece {
    Text(String),
    Expr(ExprId),
}

fn text(text: impl Into<String>) -> Piece {
    Piece::Text(text.into())
}

fn attribute(hint: Hint) -> String {
    match hint {
        Hint::None => String::new(),
        Hint::Unroll(0) => "[unroll] ".into(),
        Hint::Unroll(trips) => format!("[unroll({trips})] "),
        Hint::Loop => "[loop] ".into(),
        Hint::Branch => "[branch] ".into(),
        Hint::Flatten => "[flatten] ".into(),
    }
}

struct StatementPrinter<'a> {
    module: &'a Module,
    note: &'a dyn Fn(StmtId) -> String,
    text: String,
}

impl StatementPrinter<'_> {
    fn line(&mut self, depth: usize, line: std::fmt::Arguments) {
        _ = writeln!(self.text, "{}{line}", "    ".repeat(depth));
    }

    /// The statements of a block, or any other statement itself.
    fn body(&mut self, id: StmtId, depth: usize) {
        match self.module.stmts[id].kind {
            StmtKind::Block(_) => self.module.for_substatements(id, |inner| self.statement(inner, depth)),
            _ => self.statement(id, depth),
        }
    }

    fn statement(&mut self, id: StmtId, depth: usize) {
        let (module, mut note) = (self.module, (self.note)(id));
        let optional = |before: &str, value: Option<ExprId>| {
            value.map(|value| format!("{before}{}", module.print_expr(value))).unwrap_or_default()
        };
        let mut part = |this: &mut Self, head: String, body: Option<StmtId>| {
            this.line(depth, format_args!("{head}{}", std::mem::take(&mut note)));
            body.into_iter().for_each(|body| this.body(body, depth + 1));
        };
        match module.stmts[id].kind {
            StmtKind::Block(_) => part(self, "block".into(), Some(id)),
            StmtKind::Expr(value) => part(self, module.print_expr(value), None),
            StmtKind::Declare(variable) => {
                let value = optional(" = ", module.variables[variable].initialiser);
                part(self, module.print_declaration(variable) + &value, None)
            }
            StmtKind::If { branches, otherwise } => {
                for (at, branch) in module.branches[branches].iter().enumerate() {
                    let (before, condition) =
                        (if at == 0 { "" } else { "else " }, module.print_expr(branch.condition));
                    part(
                        self,
                        format!("{before}{}if {condition}", attribute(branch.hint)),
                        Some(branch.body),
                    );
                }
                otherwise.into_iter().for_each(|body| part(self, "else".into(), Some(body)));
            }
            StmtKind::Loop { hint, tests_first, condition, step, body } => {
                let (keyword, condition) =
                    (if tests_first { "loop" } else { "do" }, optional(" while ", condition));
                part(
                    self,
                    format!("{}{keyword}{condition}{}", attribute(hint), optional(" step ", step)),
                    Some(body),
                )
            }
            StmtKind::Switch { hint, selector, cases } => {
                part(self, format!("{}switch {}", attribute(hint), module.print_expr(selector)), None);
                for case in &module.cases[cases] {
                    part(
                        self,
                        case.label.map_or("default".into(), |label| format!("case {label}")),
                        case.body,
                    );
                }
            }
            StmtKind::Break => part(self, "break".into(), None),
            StmtKind::Continue => part(self, "continue".into(), None),
            StmtKind::Return(value) => part(self, format!("return{}", optional(" ", value)), None),
            StmtKind::Discard => part(self, "discard".into(), None),
        }
    }
}
