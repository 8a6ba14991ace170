//! Statements.

use crate::generator::Generator;
use crate::places::{GeneratedVariable, VariableAccess};
use crate::types::GeneratedScalar::{Bool, Float, Int, Int64, Uint, Uint64};
use crate::types::{GeneratedType, Vector};

/// What may be written at a place.
#[derive(Clone, Copy)]
pub(crate) struct StatementContext {
    result: Option<Vector>,
    depth: usize,
    loops: usize,
    may_break: bool,
    may_continue: bool,
}

impl StatementContext {
    pub(crate) fn of_function(result: Option<Vector>) -> Self {
        Self { result, depth: 0, loops: 0, may_break: false, may_continue: false }
    }

    fn inner(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }
}

impl Generator {
    /// Up to `most` of them, and fewer if the budget runs out.
    pub(crate) fn statements(&mut self, context: StatementContext, most: usize) {
        self.statement(context);
        for _ in 1..most {
            if self.budget == 0 {
                break;
            }
            self.statement(context);
        }
    }

    fn body(&mut self, context: StatementContext) {
        let most = 1 + self.below(3);
        self.statements(context.inner(), most);
    }

    fn statement(&mut self, context: StatementContext) {
        self.budget = self.budget.saturating_sub(1);
        let may_nest = context.depth < 3 && self.budget > 0;
        match self.below(24) {
            0..4 if may_nest => self.branch(context),
            4..7 if may_nest && context.loops < 2 => self.any_loop(context),
            7 if may_nest => self.switch(context),
            8..10 if context.depth > 0 || self.one_in(2) => {
                let head = format!("if ({})", self.condition());
                self.scope(head, |this| this.exit(context), "");
            }
            10..13 if !self.functions.is_empty() => self.call(),
            13 => self.local(),
            14 => self.copy(),
            15..18 if self.profile.starts_with("cs") => self.memory_access(),
            _ => self.assignment(),
        }
    }

    fn condition(&mut self) -> String {
        let depth = 1 + self.below(2);
        self.expression(Bool.by(1), depth)
    }

    pub(crate) fn declare(
        &mut self,
        words: &str,
        ty: GeneratedType,
        access: VariableAccess,
        value: fn(&mut Self, Vector) -> String,
    ) {
        let name = self.name("v");
        let values = ty.leaves().into_iter().map(|leaf| value(self, leaf)).collect::<Vec<_>>().join(", ");
        let value = if matches!(ty, GeneratedType::Vector(_)) { values } else { format!("{{ {values} }}") };
        self.line(format!("{words}{} = {value};", ty.declare(&name)));
        self.variables.push(GeneratedVariable::new(&name, ty, access));
    }

    pub(crate) fn local(&mut self) {
        let ty = self.any_type();
        self.local_of(ty);
    }

    pub(crate) fn local_of(&mut self, ty: GeneratedType) {
        match ty {
            GeneratedType::Vector(vector) => {
                let words = if vector.scalar == Float && self.one_in(12) { "precise " } else { "" };
                self.declare(words, ty, VariableAccess::Local, |this, leaf| this.expression(leaf, 2));
            }
            _ => self.declare("", ty, VariableAccess::Local, |this, leaf| {
                if this.one_in(2) { this.constant(leaf) } else { this.expression(leaf, 0) }
            }),
        }
    }

    fn assignment(&mut self) {
        let Some((place, ty, _)) = self.destination() else { return self.local() };
        let depth = 1 + self.below(3);
        let value = self.expression(ty, depth);
        let statement = match ty.scalar {
            scalar if scalar.is_integer() => {
                format!("{place} {} {value};", self.pick(&["=", "=", "+=", "+=", "-=", "^=", "*=", "|="]))
            }
            _ => format!("{place} = {value};"),
        };
        self.line(statement);
    }

    /// Of a whole variable, of any type.
    fn copy(&mut self) {
        let Some(to) = self.variable(|variable| variable.access == VariableAccess::Local) else {
            return self.local();
        };
        let is_source =
            |from: &GeneratedVariable| from.ty == to.ty && from.name != to.name && !from.has_any_floats();
        match self.variable(is_source) {
            Some(from) => self.line(format!("{} = {};", to.name, from.name)),
            None => {
                let name = self.name("v");
                self.line(format!("{} = {};", to.ty.declare(&name), to.name));
                self.variables.push(GeneratedVariable { name, ..to });
            }
        }
    }

    fn memory_access(&mut self) {
        let width = 1 + self.below(4);
        let suffix = ["", "2", "3", "4"][width - 1];
        let address = format!("({}) * 4u + {}u", self.index(4, 1), 4 * self.below(3));
        let (value, word) = (self.expression(Uint.by(width), 1), self.index(4, 1));
        let (name, atomic) = (self.name("v"), self.pick(&["Add", "Xor", "Or", "Max", "Min"]));
        match self.below(6) {
            0 | 1 => self.line(format!("raw.Store{suffix}({address}, {value});")),
            2 | 3 => {
                self.line(format!("{} {name} = raw.Load{suffix}({address});", Uint.by(width)));
                self.variables.push(GeneratedVariable::new(&name, Uint.by(width), VariableAccess::Local));
            }
            4 => self.line(format!("Interlocked{atomic}(words[{word}], {value}.x);")),
            _ => {
                self.line(format!("uint {name}; raw.Interlocked{atomic}({address}, {value}.x, {name});"));
                self.variables.push(GeneratedVariable::new(&name, Uint.by(1), VariableAccess::Local));
            }
        }
    }

    fn call(&mut self) {
        let function = self.pick(&self.functions.clone());
        for (ty, _) in &function.parameters {
            if self.variable(|it| it.ty == *ty && it.access == VariableAccess::Local).is_none() {
                self.local_of(ty.clone());
            }
        }
        let Some(call) = self.call_text(&function, 2) else { return };
        let call = call + ";";
        let Some(result) = function.result else { return self.line(call) };
        let name = self.name("v");
        self.line(format!("{result} {name} = {call}"));
        self.variables.push(GeneratedVariable::new(&name, result, VariableAccess::Local));
        self.assignment();
    }

    /// Adds a part of a variable to the entry point's outputs.
    pub(crate) fn observe(&mut self, variable: &GeneratedVariable) {
        for _ in 0..variable.ty.leaves().len().min(2) {
            let (path, vector) = self.path(variable, None, 1);
            let first = self.below(5 - vector.width);
            let lanes = &"xyzw"[first..first + vector.width];
            self.line(match vector.scalar {
                Float => format!("of.{lanes} += {path};"),
                Int64 | Uint64 => {
                    format!("ou.{lanes} += ({})({path} ^ ({path} >> 32));", Uint.by(vector.width))
                }
                _ => format!("ou.{lanes} = ou.{lanes} * 3u + ({}){path};", Uint.by(vector.width)),
            });
        }
    }

    pub(crate) fn return_statement(&mut self, result: Option<Vector>) {
        let value = result.map(|result| format!(" {}", self.expression(result, 2)));
        self.line(format!("return{};", value.unwrap_or_default()));
    }

    fn exit(&mut self, context: StatementContext) {
        if self.one_in(2) {
            self.assignment();
        }
        match self.below(8) {
            0..3 if context.may_break => self.line("break;"),
            3..6 if context.may_continue => self.line("continue;"),
            6 if self.profile.starts_with("ps") => self.line("discard;"),
            _ => self.return_statement(context.result),
        }
    }

    fn branch(&mut self, context: StatementContext) {
        let condition = self.condition();
        if self.one_in(8) && !self.profile.starts_with("cs") {
            return self.scope(format!("[flatten] if ({condition})"), Self::assignment, "");
        }
        let attribute = self.pick(&["", "", "", "[branch] "]);
        let (has_else, exits) = (self.one_in(2), self.below(8));
        for (arm, head) in [format!("{attribute}if ({condition})"), "else".into()].into_iter().enumerate() {
            let body = |this: &mut Self| {
                this.body(context);
                if arm == exits {
                    this.exit(context);
                } else if this.one_in(8) {
                    this.scope(format!("if ({condition})"), Self::assignment, "");
                }
            };
            if arm == 0 || has_else {
                self.scope(head, body, "");
            }
        }
    }

    fn any_loop(&mut self, context: StatementContext) {
        let (counter, ty) = (self.name("i"), self.pick(&[Int, Uint, Uint]).by(1));
        let is_counted = self.one_in(2);
        let trips = match is_counted {
            true => (1 + self.below(4)).to_string(),
            false => format!("({} & 3)", self.expression(ty, 1)),
        };
        let attribute = self.pick(&["", "", "[loop] ", if is_counted { "[unroll] " } else { "" }]);
        let context =
            StatementContext { loops: context.loops + 1, may_break: true, may_continue: true, ..context };
        let body = |this: &mut Self| {
            this.variables.push(GeneratedVariable::new(&counter, ty, VariableAccess::Constant));
            this.body(context);
        };
        let start = format!("{ty} {counter} = 0");
        match self.below(6) {
            0 => self.scope(format!("{start}; {attribute}while ({counter}++ < {trips})"), body, ""),
            1 => self.scope(
                format!("{start}; {attribute}do"),
                body,
                &format!(" while (++{counter} < {trips});"),
            ),
            2 => {
                let head = format!("{attribute}for ({ty} {counter} = {trips}; {counter} > 0; {counter}--)");
                self.scope(head, body, "");
            }
            _ => self.scope(format!("{attribute}for ({start}; {counter} < {trips}; {counter}++)"), body, ""),
        }
    }

    fn switch(&mut self, context: StatementContext) {
        // FXC refuses a `continue` in a switch.
        let context = StatementContext { may_break: true, may_continue: false, ..context };
        let ty = self.pick(&[Int, Uint]).by(1);
        let attribute = self.pick(&["", "", "", "[branch] ", "[forcecase] "]);
        let head = format!("{attribute}switch ({} & 3)", self.expression(ty, 1));
        let labels = self.pick(&[
            ["case 0:", "case 1:", "default:"],
            ["case 1: case 2:", "default:", "case 3:"],
            ["case 3:", "case 0: case 5:", "case 2:"],
        ]);
        let cases = |this: &mut Self| {
            // FXC runs the only case of a switch whatever the selector is.
            for label in &labels[..2 + this.below(2)] {
                this.scope(label, |this| this.body(context), " break;");
            }
        };
        self.scope(head, cases, "");
    }
}
