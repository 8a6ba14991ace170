//! Prints instructions and declarations.

use std::fmt::{Result, Write};

use umbrage_interface::InputPrimitive;

use super::columns::Columns;
use super::syntax::{self, EnumSpellings, GLOBAL_FLAGS, SyntaxItem};
use super::{number, operand};
use crate::codes::Coded;
use crate::token::{Field, IMMEDIATE_BUFFER, Instruction, Opcode, OperandPlace, ReturnType, Shape, Tally};

pub(super) struct ListingPrinter {
    pub(super) out: String,
    pub(super) numbers: number::Numbers,
    /// Whether resources are ranges, as in model 5.1.
    pub(super) has_ranges: bool,
    pub(super) depth: usize,
}

/// Indentation stops growing here, so that corrupt nesting cannot make a listing huge.
const DEEPEST: usize = 64;

/// Whether a source is converted to the precision of the instruction's first destination.
fn is_converted(opcode: Opcode, index: usize) -> bool {
    use Opcode::*;
    let shape = opcode.shape();
    let keeps_its_own = match opcode {
        Movc | Dmovc => index == 1,
        Ishl | Ishr | Ushr | Ubfe | Ibfe => index == 2,
        Ult | Uge => true,
        _ => shape.contains(&b'r') || shape.contains(&b'R') || opcode.tally() == Tally::Convert,
    };
    !keeps_its_own && shape[0].is_ascii_uppercase() && shape[index] == shape[0].to_ascii_lowercase()
}

impl ListingPrinter {
    pub(super) fn instruction(&mut self, instruction: &Instruction) -> Result {
        use Opcode::*;
        let opcode = instruction.opcode;
        self.depth -= usize::from(matches!(opcode, Else | Endif | Endloop | Endswitch) && self.depth != 0);
        self.out.spaces(2 * self.depth.min(DEEPEST));
        self.depth += usize::from(matches!(opcode, If | Else | Loop | Switch));
        if opcode == CustomData {
            return self.custom_data(instruction);
        }
        self.name(instruction)?;
        self.out.push(' ');
        let mut data = instruction.data.iter().copied();
        syntax::items(opcode).iter().try_for_each(|&item| self.item(item, instruction, &mut data))?;
        // FXC leaves a word that means nothing after `samplepos`.
        data.filter(|_| self.numbers == number::Numbers::Exact)
            .try_for_each(|spare| write!(self.out, "; {spare}"))?;
        self.out.write_char('\n')
    }

    fn name(&mut self, instruction: &Instruction) -> Result {
        let Instruction { opcode, controls, extensions, .. } = *instruction;
        self.out.push_str(opcode.name());
        if let Some(shape) =
            Shape::from_code(instruction.get(Field::SHAPE)).filter(|_| syntax::names_shape(opcode))
        {
            self.out.extend(["_", shape.spelling()]);
            if syntax::has_samples(opcode, shape) {
                write!(self.out, "({})", instruction.get(Field::SAMPLES))?;
            }
        }
        let suffixes = syntax::suffixes(opcode)
            .iter()
            .filter(|suffix| controls & suffix.0 == suffix.1)
            .map(|suffix| suffix.2);
        let is_extended = extensions != Default::default();
        self.out.extend(
            extensions.offsets.map(|_| "_aoffimmi").into_iter().chain(extensions.shape.map(|_| "_indexable")),
        );
        self.out.extend(suffixes.clone().filter(|_| !is_extended));
        match instruction.get(Field::PRECISE) as u8 {
            mask if mask == 0 || opcode.is_declaration() => {}
            0xf => self.out.push_str(" [precise]"),
            mask => write!(self.out, " [precise({})]", operand::masked(mask).collect::<String>())?,
        }
        if let Some([u, v, w]) = extensions.offsets {
            write!(self.out, "({u},{v},{w})")?;
        }
        match extensions.shape {
            Some((Shape::Structured, stride)) => write!(self.out, "(structured_buffer, stride={stride})")?,
            Some((shape, _)) => self.out.extend(["(", shape.spelling(), ")"]),
            None => {}
        }
        extensions.returns.into_iter().try_for_each(|returns| self.returns(ReturnType::pack(returns)))?;
        self.out.extend(suffixes.filter(|_| is_extended));
        Ok(())
    }

    fn named(&mut self, names: EnumSpellings, code: u32) -> Result {
        match (names.spell)(code) {
            Some(name) => self.out.write_str(name),
            None => write!(self.out, "{code}"),
        }
    }

    fn returns(&mut self, packed: u32) -> Result {
        for (before, shift) in ['(', ',', ',', ','].into_iter().zip([0, 4, 8, 12]) {
            self.out.push(before);
            self.named(syntax::names::<ReturnType>(), packed >> shift & 15)?;
        }
        self.out.write_char(')')
    }

    fn item(
        &mut self,
        item: SyntaxItem,
        instruction: &Instruction,
        data: &mut impl Iterator<Item = u32>,
    ) -> Result {
        let (mode, mut next) = (instruction.get(Field::MODE), || data.next().unwrap_or(0));
        match item {
            SyntaxItem::Text(text) => self.out.write_str(text),
            SyntaxItem::Operands => self.operands(instruction),
            SyntaxItem::Register => self.register(&instruction.operands[0], OperandPlace::Declaration),
            SyntaxItem::Number => self.out.write_str(itoa::Buffer::new().format(next())),
            SyntaxItem::Float => number::word(&mut self.out, next(), b'f', self.numbers),
            SyntaxItem::Named(names) => self.named(names, next()),
            SyntaxItem::Returns => self.returns(next()),
            SyntaxItem::Halves => {
                let (call_sites, sizes) = (next(), next());
                write!(self.out, "[{}][{call_sites}]", sizes >> 16)
            }
            SyntaxItem::List { prefix, is_counted } => {
                let entries: Vec<_> =
                    data.skip(is_counted.into()).map(|id| format!("{prefix}{id}")).collect();
                write!(self.out, "{{{}}}", entries.join(", "))
            }
            SyntaxItem::Mode(names) => self.named(names, mode),
            SyntaxItem::Count => write!(self.out, "{mode}"),
            SyntaxItem::Primitive if mode > InputPrimitive::Patch.code() => {
                write!(self.out, "patch{}", mode - InputPrimitive::Patch.code())
            }
            SyntaxItem::Primitive => self.named(syntax::names::<InputPrimitive>(), mode),
            SyntaxItem::GlobalFlags => {
                let set =
                    (0..).zip(GLOBAL_FLAGS).filter(|(bit, _)| instruction.get(Field::FLAGS) >> bit & 1 != 0);
                self.out.write_str(&set.map(|(_, name)| name).collect::<Vec<_>>().join(" | "))
            }
            SyntaxItem::Rows if self.has_ranges => write!(self.out, "[{}]", next()),
            SyntaxItem::Space if self.has_ranges => write!(self.out, ", space={}", next()),
            SyntaxItem::Rows | SyntaxItem::Space => Ok(()),
        }
    }

    fn operands(&mut self, instruction: &Instruction) -> Result {
        let Instruction { opcode, ref operands, .. } = *instruction;
        for (index, (operand, &letter)) in operands.iter().zip(opcode.shape()).enumerate() {
            if index != 0 {
                self.out.push_str(", ");
            }
            let letter = match opcode {
                Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Not => b'i',
                Opcode::StoreUavTyped => b'x',
                _ if opcode.is_conditional() => b'i',
                _ => letter,
            };
            let differs = operand.precision != operands[0].precision;
            self.operand(
                operand,
                letter,
                (differs && is_converted(opcode, index)).then_some(operands[0].precision),
            )?;
        }
        Ok(())
    }

    fn custom_data(&mut self, instruction: &Instruction) -> Result {
        let (class, data) = (instruction.get(Field::FLAGS), &instruction.data);
        if class != IMMEDIATE_BUFFER || data.len() % 4 != 0 {
            let words: Vec<_> = data.iter().map(|word| format!("{word:#010x}")).collect();
            return writeln!(self.out, "customdata {class} {{{}}}", words.join(", "));
        }
        self.out.push_str("dcl_immediateConstantBuffer { ");
        for (index, &word) in data.iter().enumerate() {
            self.out.push_str(match index {
                0 => "{ ",
                _ if index % 4 == 0 => "},\n                              { ",
                _ => ", ",
            });
            number::word(&mut self.out, word, b'x', self.numbers)?;
        }
        self.out.write_str(if data.is_empty() { "}\n" } else { "} }\n" })
    }
}
