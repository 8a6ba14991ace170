//! Reads the text form as it stands: nothing is folded, and only the syntax is checked.

use std::fmt;

use rustc_hash::FxHashMap;
use umbrage_interface::{Element, Interface, Precision, Record, RecordKind, Resource, ResourceKind};

use super::fields::{ALL_USED, TextDeclaration, default_element};
use super::{parse_lane, parse_lanes, parse_mask, parse_type, target_names};
use crate::{
    Constant, Flags, Function, Inst, Modifier, Op, Operand, Program, Role, Scalar, SharedMemory, Swizzle,
};
use crate::{Traits, Type, Variable};

/// Why a text is not VSIR.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// From 1.
    pub line: usize,
    /// What was expected there.
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

type Parsed<T> = Result<T, String>;

/// Reads a program in the [text form](crate::text). [`verify`](crate::verify) says whether it is valid.
pub fn parse(text: &str) -> Result<Program, ParseError> {
    let lines = text.lines().map(|line| line.split(';').next().unwrap_or_default().trim());
    let mut lines = (1..).zip(lines).filter(|(_, text)| !text.is_empty());
    let (line, header) = lines.next().unwrap_or((1, ""));
    let interface = parse_header(header).map_err(|message| ParseError { line, message })?;
    let mut program = Program::new(Box::new(interface), Vec::new(), Vec::new());
    let mut scope = Scope::default();
    for (line, text) in lines {
        parse_line(&mut program, &mut scope, text).map_err(|message| ParseError { line, message })?;
    }
    Ok(Program::new(program.interface, program.functions, program.shared))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn known<T>(found: Option<T>, what: &str, text: &str) -> Parsed<T> {
    found.ok_or_else(|| format!("expected {what}, found `{text}`"))
}

fn with_fields<D: TextDeclaration>(mut declaration: D, text: &str) -> Parsed<D> {
    for word in text.split_whitespace() {
        let (key, value) = known(word.split_once('='), "`key=value`", word)?;
        let mut fields = declaration.fields();
        let (_, field) = known(fields.iter_mut().find(|(name, _)| *name == key), "a field", key)?;
        known(field.set(value), &format!("a value of `{key}`"), value)?;
    }
    Ok(declaration)
}

fn parse_header(text: &str) -> Parsed<Interface> {
    let (profile, fields) = first_word(text);
    with_fields(Interface::new(known(profile.parse().ok(), "a profile", profile)?), fields)
}

fn parse_line<'a>(program: &mut Program, scope: &mut Scope<'a>, text: &'a str) -> Parsed<()> {
    let (keyword, rest) = first_word(text);
    if let Some(role) = Role::from_name(keyword) {
        let strict =
            known((rest == "strict" || rest.is_empty()).then_some(!rest.is_empty()), "`strict`", rest)?;
        program.functions.push(Function { role, strict, ..Function::default() });
        *scope = Scope::default();
        return Ok(());
    }
    let interface = &mut program.interface;
    match (program.functions.last_mut(), keyword) {
        (Some(function), "variable") => function.variables.push(parse_variable(rest)?),
        (Some(function), _) => scope.instruction(function, text)?,
        (None, "resource") => {
            let (name, rest) = first_word(rest);
            let (kind, fields) = first_word(rest);
            let kind = known(ResourceKind::from_name(kind), "a kind of resource", kind)?;
            interface.resources.push(with_fields(Resource::new(name, kind), fields)?);
        }
        (None, "record") => {
            let (name, rest) = first_word(rest);
            let (kind, fields) = first_word(rest);
            let kind = known(RecordKind::from_name(kind), "a kind of record", kind)?;
            interface.records.push(with_fields(Record::new(name, kind), fields)?);
        }
        (None, "input") => add_element(&mut interface.inputs, rest)?,
        (None, "output") => add_element(&mut interface.outputs, rest)?,
        (None, "patch_constant") => add_element(&mut interface.patch_constants, rest)?,
        (None, "shared") => program.shared.push(with_fields(SharedMemory { size: 0, stride: 0 }, rest)?),
        (None, _) => return known(None, "a declaration or a function", keyword),
    }
    Ok(())
}

fn add_element(elements: &mut Vec<Element>, text: &str) -> Parsed<()> {
    let (semantic, fields) = first_word(text);
    let element = with_fields(default_element(semantic, elements.len()), fields)?;
    let used = if element.used == ALL_USED { element.mask } else { element.used };
    elements.push(Element { used, ..element });
    Ok(())
}

fn parse_variable(text: &str) -> Parsed<Variable> {
    let (row, rest) = first_word(text);
    let row = known(parse_type(row), "a type", row)?;
    let (fields, table) =
        rest.split_once("table=").map_or((rest, None), |(fields, table)| (fields, Some(table)));
    let table = table.map(|table| parse_lane_list(row.scalar, table)).transpose()?;
    with_fields(Variable { table, ..Variable::new(row, 1) }, fields)
}

fn parse_lane_list(scalar: Scalar, text: &str) -> Parsed<Vec<u64>> {
    text.split(',').map(|lane| known(parse_lane(scalar, lane.trim()), scalar.name(), lane)).collect()
}

fn parse_constant(text: &str) -> Parsed<Constant> {
    let (ty, lanes) = match text.strip_suffix(')').and_then(|text| text.split_once('(')) {
        Some((ty, lanes)) => (known(parse_type(ty), "a type", ty)?, lanes),
        None => {
            let ty = [Type::BOOL, Type::INT, Type::FLOAT]
                .into_iter()
                .find(|ty| parse_lane(ty.scalar, text).is_some());
            (known(ty, "an operand", text)?, text)
        }
    };
    let lanes = parse_lane_list(ty.scalar, lanes)?;
    let mut bits = [0; 4];
    match lanes[..] {
        [splat] => bits[..ty.lanes.into()].fill(splat),
        _ if lanes.len() == ty.lanes.into() => bits[..lanes.len()].copy_from_slice(&lanes),
        _ => return known(None, &format!("{} lanes", ty.lanes), text),
    }
    Ok(Constant { ty, bits })
}

fn parse_opcode(text: &str, ty: Type) -> Parsed<Inst> {
    let mut parts = text.split('.');
    let name = parts.next().unwrap_or_default();
    parts.try_fold(Inst::new(known(Op::from_name(name), "an opcode", name)?, ty), |inst, part| {
        let flagged = Flags::from_name(&part.to_uppercase()).map(|flag| inst.with(flag));
        known(flagged.or(Precision::from_name(part).map(|it| inst.at_precision(it))), "a flag", part)
    })
}

/// Parses `target+offset.mask`.
fn parse_target(inst: Inst, text: &str) -> Option<Inst> {
    let (rest, mask) = text.split_once('.').unwrap_or((text, ""));
    let (target, offset) = rest.split_once('+').unwrap_or((rest, "0"));
    let named = target_names(inst.op).iter().position(|&name| name == target).map(|index| index as u32);
    Some(inst.on(named.or(target.parse().ok())?).at(offset.parse().ok()?).masked(parse_mask(mask)?))
}

/// The names of one function.
#[derive(Default)]
struct Scope<'a> {
    values: FxHashMap<&'a str, Operand>,
    labels: FxHashMap<&'a str, u32>,
    /// The `goto`s to each label, which may come later.
    gotos: FxHashMap<&'a str, Vec<u32>>,
    /// The opener and the last marker of each open construct.
    open: Vec<(u32, u32)>,
}

impl<'a> Scope<'a> {
    fn instruction(&mut self, function: &mut Function, mut text: &'a str) -> Parsed<()> {
        let position = function.insts.len() as u32;
        let (mut name, mut ty) = (None, Type::VOID);
        if let Some((value, rest)) = text.split_once('=') {
            let (word, rest) = first_word(rest.trim_start());
            (name, ty, text) = (Some(value.trim_end()), known(parse_type(word), "a type", word)?, rest);
        } else if let Some((label, rest)) = text.split_once(':') {
            self.labels.insert(label, position);
            for goto in self.gotos.remove(label).unwrap_or_default() {
                function.insts[goto as usize].target = position;
            }
            text = rest.trim_start();
        }
        let (opcode, mut rest) = first_word(text);
        let mut inst = parse_opcode(opcode, ty)?;
        let (word, after_word) = first_word(rest);
        if matches!(inst.op, Op::Break | Op::Continue) {
            (inst.target, rest) = (*known(self.labels.get(word), "a label", word)?, after_word);
        } else if inst.op == Op::Goto {
            self.gotos.entry(word).or_default().push(position);
            (inst.target, rest) = (self.labels.get(word).copied().unwrap_or(u32::MAX), after_word);
        } else if let Some(target) = word.strip_prefix('@') {
            (inst, rest) = (known(parse_target(inst, target), "a target", word)?, after_word);
        }
        let operands = self.operands(function, inst.op, rest)?;
        self.link(function, &mut inst)?;
        let value = function.push(inst, &operands);
        self.values.extend(name.map(|name| (name, value)));
        Ok(())
    }

    fn link(&mut self, function: &mut Function, inst: &mut Inst) -> Parsed<()> {
        let position = function.insts.len() as u32;
        if inst.op.is(Traits::OPENS) {
            self.open.push((position, position));
        } else if inst.op.is(Traits::SEPARATES) {
            let (opener, last) = self.open.pop().ok_or(format!("`{}` is in no construct", inst.op))?;
            inst.target = opener;
            function.insts[last as usize].offset = position;
            if inst.op == Op::End {
                function.insts[opener as usize].target = position;
            } else {
                self.open.push((opener, position));
            }
        }
        Ok(())
    }

    fn operands(&self, function: &mut Function, op: Op, text: &str) -> Parsed<Vec<Operand>> {
        let mut in_parentheses = false;
        let is_separator = |c| {
            in_parentheses = c == '(' || (in_parentheses && c != ')');
            c == ',' && !in_parentheses
        };
        let texts = text.split_terminator(is_separator);
        let mut operands: Vec<_> =
            texts.map(|text| self.operand(function, text.trim())).collect::<Parsed<_>>()?;
        if !op.is(Traits::VARIADIC) {
            operands.resize(operands.len().max(op.signature().operands.len()), Operand::NONE);
        }
        Ok(operands)
    }

    fn operand(&self, function: &mut Function, text: &str) -> Parsed<Operand> {
        if text == "_" {
            return Ok(Operand::NONE);
        }
        if !text.contains('%') {
            return Ok(function.intern(parse_constant(text)?));
        }
        let (value, swizzle) = text.split_once('.').unwrap_or((text, ""));
        let name = value.trim_matches(['-', '|']);
        let mut operand = *known(self.values.get(name), "a defined value", name)?;
        operand.modifier = match (value.starts_with('-'), value.ends_with('|')) {
            (false, false) => Modifier::None,
            (true, false) => Modifier::Negate,
            (false, true) => Modifier::Absolute,
            (true, true) => Modifier::NegateAbsolute,
        };
        let lanes = known(parse_lanes(swizzle), "a swizzle", swizzle)?;
        if !lanes.is_empty() {
            (operand.lanes, operand.swizzle) = (lanes.len() as u8, Swizzle::new(lanes));
        }
        Ok(operand)
    }
}
