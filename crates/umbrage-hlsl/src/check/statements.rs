//! Statements. Each adds what it becomes to the innermost open block.

use rustc_hash::FxHashMap;
use umbrage_base::{Diagnostic, List, Rule, Span, codes};
use umbrage_hlsl_ir::{
    BinaryOp, Case, ExprId, ExprKind, Hint, Literal, Numeric, Scalar, StmtId, StmtKind, TypeId,
};

use super::flow::Completes;
use super::variables::DeclarationSite;
use super::{BodyContext, TypeChecker, flow};
use crate::ast::{self, StmtKind as Written};

/// Each attribute before a statement, with what follows it.
fn attribute_layers(
    ast: &ast::Ast,
    outermost: ast::StmtId,
) -> impl Iterator<Item = (ast::Attribute, ast::StmtId)> {
    let peel = |id: ast::StmtId| match ast[id].kind {
        Written::Attributed(attribute, inner) => Some((attribute, inner)),
        _ => None,
    };
    std::iter::successors(peel(outermost), move |&(_, inner)| peel(inner))
}

impl TypeChecker<'_> {
    pub(super) fn emit(&mut self, kind: StmtKind, span: Span) {
        let stmt = self.module.add_stmt(kind, span);
        self.open_stmts.push(stmt);
    }

    pub(super) fn statements(&mut self, stmts: &[ast::StmtId]) -> List<StmtId> {
        let start = self.open_stmts.len();
        stmts.iter().for_each(|&stmt| self.statement(stmt, Hint::None));
        self.close_block(start)
    }

    fn close_block(&mut self, start: usize) -> List<StmtId> {
        let stmts = self.module.stmt_lists.add_slice(&self.open_stmts[start..]);
        self.open_stmts.truncate(start);
        stmts
    }

    /// The body of an `if` or a loop, as one statement.
    pub(super) fn substatement(&mut self, stmt: ast::StmtId) -> StmtId {
        let (start, outer) = (self.open_stmts.len(), self.scopes.current());
        if self.options.has(Rule::CppSyntax) && !matches!(self.ast[stmt].kind, Written::Block(_)) {
            self.scopes.open_block();
        }
        self.statement(stmt, Hint::None);
        self.scopes.enter(outer);
        if self.open_stmts.len() == start + 1 {
            return self.open_stmts.swap_remove(start);
        }
        let stmts = self.close_block(start);
        self.module.add_stmt(StmtKind::Block(stmts), self.ast[stmt].span)
    }

    fn statement(&mut self, id: ast::StmtId, hint: Hint) {
        let ast::Stmt { kind, span } = self.ast[id];
        if !self.descend(span) {
            return;
        }
        // A condition or a loop may open a scope of its own.
        let outer = self.scopes.current();
        match kind {
            Written::Empty => {}
            Written::Auxiliary(id) => self.auxiliary(id),
            Written::Faulty(id) => self.declare_faulty(id),
            Written::Attributed(..) => {
                let (stmt, hint) = self.attributed(id);
                // Attributes are no level of nesting.
                self.depth -= 1;
                return self.statement(stmt, hint);
            }
            Written::Block(stmts) => self.block(stmts, span),
            Written::Expr(expr) => {
                let expr = self.expr(expr);
                self.lint_unused(expr);
                self.emit(StmtKind::Expr(expr), span);
            }
            Written::Declaration(declaration) => self.declaration(declaration, DeclarationSite::Local),
            Written::If(..) => self.if_chain(id, hint, span),
            Written::While(condition, body) => self.tested_loop(hint, Some(condition), None, body, span),
            Written::For { start, condition, step, body } => {
                match self.ast[start].kind {
                    Written::Declaration(declaration) if self.options.has(Rule::LoopScopes) => {
                        self.scopes.open_block();
                        self.declaration(declaration, DeclarationSite::Local)
                    }
                    Written::Declaration(declaration) => self.declaration(declaration, DeclarationSite::Loop),
                    _ => self.statement(start, Hint::None),
                }
                self.tested_loop(hint, condition, step, body, span);
            }
            Written::Do(body, condition) => {
                let (body, condition) = (self.loop_body(body), Some(self.condition(condition)));
                self.emit(StmtKind::Loop { hint, tests_first: false, condition, step: None, body }, span);
            }
            Written::Switch(selector, stmts) => self.switch(hint, selector, stmts, span),
            Written::Label(_) => {
                self.error(codes::SYNTAX, span, "a label must stand directly inside a `switch`")
            }
            Written::Break => self.jump(StmtKind::Break, span),
            Written::Continue => self.jump(StmtKind::Continue, span),
            Written::Return(value) => self.return_statement(value, span),
            Written::Discard => self.emit(StmtKind::Discard, span),
        }
        self.scopes.enter(outer);
        self.depth -= 1;
    }

    pub(super) fn without_attributes(&self, outermost: ast::StmtId) -> ast::StmtId {
        attribute_layers(self.ast, outermost).last().map_or(outermost, |(_, inner)| inner)
    }

    /// The statement under any attributes, and what they ask for.
    pub(super) fn attributed(&mut self, outermost: ast::StmtId) -> (ast::StmtId, Hint) {
        let (ast, stmt) = (self.ast, self.without_attributes(outermost));
        if let Written::Faulty(_) = ast[stmt].kind {
            return (stmt, Hint::None);
        }
        let attributes = || attribute_layers(ast, outermost).map(|(attribute, _)| attribute);
        self.repeated_attributes(attributes()).into_iter().for_each(|error| self.report_if_reached(error));
        (stmt, attributes().fold(Hint::None, |hint, attribute| self.hint(hint, attribute, ast[stmt].kind)))
    }

    fn block(&mut self, stmts: List<ast::StmtId>, span: Span) {
        self.scopes.open_block();
        let stmts = self.statements(&self.ast[stmts]);
        self.scopes.close_block();
        self.emit(StmtKind::Block(stmts), span);
    }

    /// An expression that must have one component.
    fn single(&mut self, written: ast::ExprId, role: &str) -> ExprId {
        let expr = self.expr(written);
        if self.ty(expr).numeric().is_some_and(|numeric| numeric.components() == 1) {
            return expr;
        }
        let code = if self.ty(expr).numeric().is_some() { codes::NOT_SCALAR } else { codes::TYPE_MISMATCH };
        self.fail_on(code, self.span(expr), [self.ty(expr)], |[ty]| {
            format!("{role} must be a scalar, but this is `{ty}`")
        })
    }

    pub(super) fn condition(&mut self, written: ast::ExprId) -> ExprId {
        let condition = self.single(written, "a condition");
        self.convert(condition, TypeId::BOOL)
    }

    fn loop_body(&mut self, body: ast::StmtId) -> StmtId {
        let outer = self.body;
        self.body = BodyContext { in_loop: true, in_switch: false, ..outer };
        let body = self.substatement(body);
        self.body = outer;
        body
    }

    fn tested_loop(
        &mut self,
        hint: Hint,
        condition: Option<ast::ExprId>,
        step: Option<ast::ExprId>,
        body: ast::StmtId,
        span: Span,
    ) {
        let condition = condition.map(|condition| self.condition(condition));
        let (step, body) = (step.map(|step| self.expr(step)), self.loop_body(body));
        self.emit(StmtKind::Loop { hint, tests_first: true, condition, step, body }, span);
    }

    fn jump(&mut self, kind: StmtKind, span: Span) {
        let BodyContext { in_loop, in_switch, .. } = self.body;
        let fault = match kind {
            StmtKind::Break if !in_loop && !in_switch => {
                Some((codes::MISPLACED_BREAK, "`break` must be inside a loop or a `switch`"))
            }
            StmtKind::Continue if in_switch && !self.options.has(Rule::ContinueInSwitch) => {
                Some((codes::CONTINUE_IN_SWITCH, "FXC does not allow `continue` inside a `switch`"))
            }
            StmtKind::Continue if !in_loop => {
                Some((codes::MISPLACED_CONTINUE, "`continue` must be inside a loop"))
            }
            _ => None,
        };
        if let Some((code, message)) = fault {
            self.report_if_reached(Diagnostic::error(code, span, message));
        }
        self.emit(kind, span);
    }

    fn return_statement(&mut self, value: Option<ast::ExprId>, span: Span) {
        let result =
            self.body.function.map_or(TypeId::ERROR, |function| self.module.functions[function].result);
        let value = match (value, result) {
            (None, TypeId::VOID) => None,
            (Some(value), TypeId::VOID) if self.options.has(Rule::CppSyntax) => {
                let value = self.expr_as(value, result);
                self.emit(StmtKind::Expr(value), span);
                None
            }
            (Some(_), TypeId::VOID) => {
                Some(self.fail(codes::RETURN_WITH_VALUE, span, "a `void` function cannot return a value"))
            }
            (None, _) => Some(self.fail_on(codes::RETURN_WITHOUT_VALUE, span, [result], |[ty]| {
                format!("this function must return a `{ty}`")
            })),
            (Some(value), _) => Some(self.expr_as(value, result)),
        };
        self.emit(StmtKind::Return(value), span);
    }

    fn switch(&mut self, hint: Hint, selector: ast::ExprId, stmts: List<ast::StmtId>, span: Span) {
        let selector = self.single(selector, "what a `switch` tests");
        let is_signed = self
            .ty(selector)
            .numeric()
            .is_some_and(|it| !it.scalar.is_unsigned() && !it.scalar.is_float() && it.scalar != Scalar::Bool);
        let is_wide =
            self.ty(selector).numeric().is_some_and(|it| matches!(it.scalar, Scalar::Int64 | Scalar::Uint64));
        let integer =
            self.cast(selector, self.ty(selector).numeric().map_or(TypeId::ERROR, Numeric::id), span);
        let mut wide_labels = Vec::new();
        let selector = if is_wide {
            integer
        } else {
            self.convert(integer, if is_signed { TypeId::INT } else { TypeId::UINT })
        };
        let (ast, outer) = (self.ast, self.body);
        let is_label = |stmt: &ast::StmtId| matches!(ast[*stmt].kind, Written::Label(_));
        let may_be_label =
            |stmt: &ast::StmtId| matches!(ast[*stmt].kind, Written::Label(_) | Written::Faulty(_));
        let starts_well = self.options.has(Rule::CppSyntax) || ast[stmts].first().is_some_and(may_be_label);
        if !starts_well || ast[stmts].last().is_some_and(is_label) {
            return self.error(
                codes::SYNTAX,
                span,
                "a `switch` must start with a label and end with a statement",
            );
        }
        self.body.in_switch = true;
        self.scopes.open_block();
        let mut cases = Vec::new();
        for section in ast[stmts].chunk_by(|_, next| !is_label(next)) {
            let ast::Stmt { kind: Written::Label(value), span } = ast[section[0]] else {
                // No label leads here, or the first has a syntax error.
                self.statements(section);
                continue;
            };
            let label = value.map(|value| match self.case_value(value) {
                value if is_wide => {
                    wide_labels.push(value);
                    wide_labels.iter().take_while(|&&other| other != value).count() as u32
                }
                value => value as u32,
            });
            let body = (section.len() > 1).then(|| self.statements(&section[1..]));
            cases.push(Case {
                label,
                body: body.map(|body| self.module.add_stmt(StmtKind::Block(body), span)),
                span,
            });
        }
        self.scopes.close_block();
        self.body = outer;
        self.check_cases(&cases);
        let cases = self.module.cases.add(cases);
        let selector = if is_wide { self.position_among(selector, &wide_labels) } else { selector };
        self.emit(StmtKind::Switch { hint, selector, cases }, span);
    }

    /// A switch has labels of 32 bits, so one on 64 bits tests the position of the label that its value equals.
    fn position_among(&mut self, value: ExprId, labels: &[i64]) -> ExprId {
        let ((keep, value), span) = (self.kept(value), self.span(value));
        let mut position = self.literal(Literal::Int(labels.len() as i64), Scalar::Uint, span);
        for (at, &label) in labels.iter().enumerate().rev() {
            let label = self.add(ExprKind::Literal(Literal::Int(label)), self.ty(value), span);
            let condition = self.add(ExprKind::Binary(BinaryOp::Equal, value, label), TypeId::BOOL, span);
            let if_true = self.literal(Literal::Int(at as i64), Scalar::Uint, span);
            position =
                self.add(ExprKind::Select { condition, if_true, if_false: position }, TypeId::UINT, span);
        }
        self.after(Some(keep), position)
    }

    fn case_value(&mut self, written: ast::ExprId) -> i64 {
        let value = self.expr(written);
        if self.options.has(Rule::StrictOperands) {
            return self.integer_constant(value, "a `case`").unwrap_or(0);
        }
        self.constant_integer(value).unwrap_or_else(|| {
            self.fail_on(codes::TYPE_MISMATCH, self.span(value), [self.ty(value)], |_| {
                "a `case` needs a constant scalar".to_owned()
            });
            0
        })
    }

    fn check_cases(&mut self, cases: &[Case]) {
        let mut seen = FxHashMap::default();
        for case in cases {
            if let Some(earlier) = seen.insert(case.label, case.span) {
                let error = Diagnostic::error(
                    codes::DUPLICATE_CASE,
                    case.span,
                    "the `switch` already has this label",
                );
                self.report_if_reached(error.with_label(earlier, "here"));
            }
            if case.body.is_some_and(|body| {
                !self.options.has(Rule::CppSyntax)
                    && !self.reporter.has_errors()
                    && flow::completes(self.module, body) == Completes::Yes
            }) {
                let message = "a case with statements must end with `break` or `return`";
                self.report_if_reached(Diagnostic::error(codes::FALL_THROUGH, case.span, message));
            }
        }
    }
}
