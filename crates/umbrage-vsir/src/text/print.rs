//! Prints programs and functions, numbering values and labels afresh.

use std::fmt::{Display, Formatter, Result};

use umbrage_interface::{Element, Interface, Precision, Record, Resource};

use super::fields::{ALL_USED, TextDeclaration, default_element};
use super::{lane_letters, lane_text, target_names};
use crate::{
    Constant, Function, Inst, Modifier, Op, Operand, Program, Scalar, SharedMemory, Swizzle, Traits, Type,
};
use crate::{Variable, lanes_of};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if self.lanes > 1 { write!(f, "{}{}", self.scalar, self.lanes) } else { self.scalar.fmt(f) }
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let lanes = self.bits.iter().take(self.ty.lanes.into()).map(|&bits| lane_text(self.ty.scalar, bits));
        let lanes = lanes.collect::<Vec<_>>().join(", ");
        let shows_type = self.ty.scalar != Scalar::Double
            && !self.ty.scalar.needs_model_6()
            && (self.ty.scalar == Scalar::Int || !lanes.contains('x'));
        if self.ty.lanes == 1 && shows_type { f.write_str(&lanes) } else { write!(f, "{}({lanes})", self.ty) }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Interface { profile, resources, inputs, outputs, patch_constants, .. } = &*self.interface;
        writeln!(
            f,
            "{profile}{}",
            changed_fields(Interface::clone(&self.interface), Interface::new(*profile))
        )?;
        for resource in resources {
            let fields = changed_fields(resource.clone(), Resource::new("", resource.kind));
            writeln!(f, "resource {} {}{fields}", word(&resource.name), resource.kind)?;
        }
        for (keyword, elements) in
            [("input", inputs), ("output", outputs), ("patch_constant", patch_constants)]
        {
            for (number, element) in elements.iter().enumerate() {
                let used = if element.used == element.mask { ALL_USED } else { element.used };
                let fields = changed_fields(Element { used, ..element.clone() }, default_element("", number));
                writeln!(f, "{keyword} {}{fields}", word(&element.semantic))?;
            }
        }
        for record in &self.interface.records {
            let fields = changed_fields(record.clone(), Record::new("", record.kind));
            writeln!(f, "record {} {}{fields}", word(&record.name), record.kind)?;
        }
        for &shared in &self.shared {
            writeln!(f, "shared{}", changed_fields(shared, SharedMemory { size: 0, stride: 0 }))?;
        }
        self.functions.iter().try_for_each(|function| function.fmt(f))
    }
}

/// A name as one word.
fn word(name: &str) -> String {
    if name.is_empty() { "_".into() } else { name.replace(|c: char| c.is_whitespace() || c == ';', "_") }
}

fn changed_fields<D: TextDeclaration>(mut declaration: D, mut default: D) -> String {
    let pairs = declaration.fields().into_iter().zip(default.fields());
    let changed = pairs.filter(|((_, field), (_, default))| field.text() != default.text());
    changed.map(|((key, field), _)| format!(" {key}={}", field.text())).collect()
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "{}{}", self.role, if self.strict { " strict" } else { "" })?;
        for variable in &self.variables {
            let fields = changed_fields(variable.clone(), Variable::new(variable.row, 1));
            write!(f, "  variable {}{fields}", variable.row)?;
            if let Some(table) = &variable.table {
                let lanes: Vec<_> = table.iter().map(|&bits| lane_text(variable.row.scalar, bits)).collect();
                write!(f, " table={}", lanes.join(","))?;
            }
            writeln!(f)?;
        }
        let printer = FunctionPrinter::new(self);
        let mut depth = 1usize;
        for (position, inst) in self.insts.iter().enumerate() {
            let indent = depth.saturating_sub(inst.op.is(Traits::SEPARATES).into());
            writeln!(f, "{:1$}{2}", "", indent.min(64) * 2, printer.line(position))?;
            depth = if inst.op == Op::End { indent } else { depth + usize::from(inst.op.is(Traits::OPENS)) };
        }
        Ok(())
    }
}

/// Prints even a function that is not valid, since that is when it is most wanted.
pub(crate) struct FunctionPrinter<'a> {
    function: &'a Function,
    /// Of each instruction's value or label.
    numbers: Vec<u32>,
}

impl<'a> FunctionPrinter<'a> {
    pub(crate) fn new(function: &'a Function) -> Self {
        let mut counts = [0; 2];
        let number = |inst: &Inst| {
            let count = &mut counts[usize::from(has_label(inst.op))];
            std::mem::replace(count, *count + u32::from(has_label(inst.op) || inst.ty != Type::VOID))
        };
        Self { function, numbers: function.insts.iter().map(number).collect() }
    }

    fn number(&self, position: usize) -> String {
        self.numbers.get(position).map_or("?".into(), u32::to_string)
    }

    pub(crate) fn line(&self, position: usize) -> String {
        let inst = &self.function.insts[position];
        let mut line = match inst.op {
            op if has_label(op) => format!("L{}: {op}", self.number(position)),
            op if inst.ty != Type::VOID => format!("%{} = {} {op}", self.number(position), inst.ty),
            op => op.to_string(),
        };
        line.extend(inst.flags.iter_names().map(|(name, _)| format!(".{}", name.to_lowercase())));
        line.extend((inst.precision != Precision::Full).then(|| format!(".{}", inst.precision)));
        line += &self.target(inst);
        let operands = self.function.operands(inst);
        let count = operands.iter().rposition(|operand| !operand.is_none()).map_or(0, |last| last + 1);
        for (index, &operand) in operands[..count].iter().enumerate() {
            line += if index == 0 { " " } else { ", " };
            line += &self.operand(operand);
        }
        line
    }

    fn target(&self, inst: &Inst) -> String {
        use Op::*;
        if matches!(inst.op, Break | Continue | Goto) {
            return format!(" L{}", self.number(inst.target as usize));
        }
        let always = matches!(inst.op, LoadVariable | LoadInput | LoadOutput | LoadPatchConstant)
            || matches!(inst.op, Resource | View | Shared | Atomic | Builtin | Call | Argument)
            || matches!(
                inst.op,
                Record | RayQuery | NodeOutput | Allocation | RayValue | CandidateValue | CommittedValue
            );
        if inst.op.is(Traits::CONTROL) || !(always || inst.target != 0 || inst.offset != 0 || inst.mask != 0)
        {
            return String::new();
        }
        let name = target_names(inst.op).get(inst.target as usize).copied();
        let mut text = name.map_or(format!(" @{}", inst.target), |name| format!(" @{name}"));
        text.extend((inst.offset != 0).then(|| format!("+{}", inst.offset)));
        text.extend((inst.mask != 0).then(|| format!(".{}", lane_letters(lanes_of(inst.mask)))));
        text
    }

    fn operand(&self, operand: Operand) -> String {
        let Some(position) = operand.value.inst() else {
            let constant = operand.value.constant().and_then(|index| self.function.constants().get(index));
            return constant.map_or("_".into(), Constant::to_string);
        };
        let [before, after] = match operand.modifier {
            Modifier::None => ["", ""],
            Modifier::Negate => ["-", ""],
            Modifier::Absolute => ["|", "|"],
            Modifier::NegateAbsolute => ["-|", "|"],
        };
        let lanes = operand.width().min(4);
        let is_whole = self.function.insts.get(position).is_some_and(|inst| inst.ty.lanes == operand.lanes)
            && operand.swizzle == Swizzle::identity(lanes);
        let mut text = format!("{before}%{}{after}", self.number(position));
        text.extend(
            (!is_whole).then(|| format!(".{}", lane_letters((0..lanes).map(|at| operand.swizzle.get(at))))),
        );
        text
    }
}

fn has_label(op: Op) -> bool {
    op.is(Traits::OPENS) || op == Op::Label
}
