//! Reads the instructions of a listing.

use umbrage_base::assembly::{self, Scanned, Scanner, swizzle, write_mask};
use umbrage_interface::{InputPrimitive, Precision};

use super::number;
use super::operand::is_bound;
use super::syntax::{self, EnumSpellings, GLOBAL_FLAGS, SyntaxItem};
use crate::codes::Coded;
use crate::token::*;

pub(super) struct ListingParser<'t> {
    pub(super) scanner: Scanner<'t>,
    /// Whether resources are ranges, as in model 5.1.
    pub(super) has_ranges: bool,
}

fn is_name(letter: char) -> bool {
    assembly::is_word(letter) || matches!(letter, '<' | '>')
}

fn components(letters: &str) -> Option<Vec<u8>> {
    assembly::components(letters, "xyzw")
}

impl<'t> ListingParser<'t> {
    pub(super) fn end_line(&mut self) -> Scanned<()> {
        if self.scanner.is_at_line_end() { Ok(()) } else { Err(self.scanner.expected("the end of the line")) }
    }

    pub(super) fn word_as<T>(&mut self, what: &str, parse: impl FnOnce(&'t str) -> Option<T>) -> Scanned<T> {
        self.scanner.take(what, is_name, parse)
    }

    fn constant<T>(&mut self, parse: fn(&str) -> Option<T>) -> Scanned<T> {
        self.scanner.take(
            "a constant",
            |letter| letter.is_ascii_alphanumeric() || "+-.#".contains(letter),
            parse,
        )
    }

    fn number<T: std::str::FromStr>(&mut self) -> Scanned<T> {
        self.scanner.take(
            "a number that fits",
            |letter| letter.is_ascii_digit() || letter == '-',
            |digits| digits.parse().ok(),
        )
    }

    fn field(&mut self, field: Field) -> Scanned<u32> {
        let number = self.number()?;
        if number <= field.get(u32::MAX) {
            Ok(field.put(number))
        } else {
            Err(self.scanner.error(format!("{number} is too large here")))
        }
    }

    /// The longest run of up to three words that is a name, or else a number.
    fn named(&mut self, names: EnumSpellings) -> Scanned<u32> {
        let rest = self.scanner.skip_blanks();
        let ends = rest.match_indices(|letter| !is_name(letter)).map(|found| found.0).chain([rest.len()]);
        match ends.take(3).filter_map(|end| Some(((names.find)(&rest[..end])?, end))).last() {
            Some((code, length)) => {
                self.scanner.advance(length);
                Ok(code)
            }
            None => self.number().map_err(|_| self.scanner.expected("a known name")),
        }
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Scanned<T>) -> Scanned<Vec<T>> {
        let mut items = Vec::new();
        while self.scanner.next_line() && !self.scanner.rest().starts_with(close) {
            self.scanner.expect(if items.is_empty() { "" } else { "," })?;
            self.scanner.next_line();
            items.push(item(self)?);
        }
        self.scanner.expect(close).map(|()| items)
    }

    fn exactly<T, const N: usize>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl FnMut(&mut Self) -> Scanned<T>,
    ) -> Scanned<[T; N]> {
        self.scanner.expect(open)?;
        self.list(close, item)?
            .try_into()
            .map_err(|_| self.scanner.error(format!("expected {N} items before this")))
    }

    fn returns(&mut self) -> Scanned<[ReturnType; 4]> {
        self.exactly(["(", ")"], |parser| parser.word_as("a return type", ReturnType::from_spelling))
    }

    pub(super) fn instruction(&mut self, instruction: &mut Instruction) -> Scanned<()> {
        *instruction = Instruction::new(Opcode::CustomData);
        if self.scanner.eat("dcl_immediateConstantBuffer") {
            self.scanner.expect("{")?;
            let rows = self.list("}", |parser| {
                parser.exactly::<_, 4>(["{", "}"], |parser| parser.constant(number::parse_word))
            })?;
            (instruction.controls, instruction.data) =
                (Field::FLAGS.put(IMMEDIATE_BUFFER), rows.into_flattened());
            return Ok(());
        }
        self.name(instruction)?;
        if instruction.opcode == Opcode::CustomData {
            instruction.controls = self.field(Field::FLAGS)?;
            self.scanner.expect("{")?;
            instruction.data = self.list("}", |parser| parser.constant(number::parse_word))?;
            return Ok(());
        }
        syntax::items(instruction.opcode).iter().try_for_each(|&item| self.item(item, instruction))?;
        while self.scanner.eat(";") {
            instruction.data.push(self.constant(number::parse_word)?);
        }
        Ok(())
    }

    fn suffixes(&mut self, instruction: &mut Instruction) {
        for &(_, bits, text) in syntax::suffixes(instruction.opcode) {
            if self.scanner.rest().starts_with(text) {
                self.scanner.advance(text.len());
                instruction.controls |= bits;
            }
        }
    }

    fn name(&mut self, instruction: &mut Instruction) -> Scanned<()> {
        // The longest part of the word, up to an underscore, that names an opcode.
        let word = self.scanner.peek(is_name);
        let ends = word.match_indices('_').map(|found| found.0).take(8).chain([word.len()]);
        let opcode = ends.filter_map(|end| Opcode::from_name(&word[..end])).last();
        let opcode = opcode.ok_or_else(|| self.scanner.expected("an instruction"))?;
        instruction.opcode = opcode;
        self.scanner.advance(opcode.name().len());
        if syntax::names_shape(opcode) {
            self.scanner.expect("_")?;
            let shape = self.scanner.take(
                "a kind of resource",
                |letter| letter.is_ascii_alphanumeric(),
                Shape::from_spelling,
            )?;
            instruction.controls = Field::SHAPE.put(shape as u32);
            if syntax::has_samples(opcode, shape) {
                self.scanner.expect("(")?;
                instruction.controls |= self.field(Field::SAMPLES)?;
                self.scanner.expect(")")?;
            }
        }
        let (has_offsets, has_shape) = (self.scanner.eat("_aoffimmi"), self.scanner.eat("_indexable"));
        self.suffixes(instruction);
        if self.scanner.eat("[precise") {
            let mask = if self.scanner.eat("(") {
                write_mask(&self.word_as("components", components)?)
            } else {
                0xf
            };
            instruction.controls |= Field::PRECISE.put(mask.into());
            self.scanner.eat(")");
            self.scanner.expect("]")?;
        }
        if has_offsets {
            let offset = |parser: &mut Self| {
                Some(parser.number()?)
                    .filter(|one| (-8..8).contains(one))
                    .ok_or_else(|| parser.scanner.error("an offset is outside -8 to 7"))
            };
            instruction.extensions.offsets = Some(self.exactly(["(", ")"], offset)?);
        }
        if has_shape {
            self.scanner.expect("(")?;
            let shape = self.word_as("a kind of resource", Shape::from_spelling)?;
            let stride = if self.scanner.eat(",") {
                self.scanner.expect("stride =").and_then(|()| self.number())?
            } else {
                0
            };
            self.scanner.expect(")")?;
            (instruction.extensions.shape, instruction.extensions.returns) =
                (Some((shape, stride)), Some(self.returns()?));
        }
        self.suffixes(instruction);
        Ok(())
    }

    fn item(&mut self, item: SyntaxItem, instruction: &mut Instruction) -> Scanned<()> {
        let Instruction { opcode, controls, operands, data, .. } = instruction;
        match item {
            SyntaxItem::Text(text) => self.scanner.expect(text)?,
            SyntaxItem::Operands => {
                for (index, &letter) in opcode.shape().iter().enumerate() {
                    self.scanner.expect(if index == 0 { "" } else { "," })?;
                    operands.push(self.operand(*opcode, letter, OperandPlace::Instruction)?);
                }
            }
            SyntaxItem::Register => operands.push(self.declared_register()?),
            SyntaxItem::Number => data.push(self.number()?),
            SyntaxItem::Float => data.push(self.constant(number::parse_word)?),
            SyntaxItem::Named(names) => data.push(self.named(names)?),
            SyntaxItem::Returns => data.push(ReturnType::pack(self.returns()?)),
            SyntaxItem::Halves => {
                let ([elements], [call_sites]) =
                    (self.exactly(["[", "]"], Self::number::<u16>)?, self.exactly(["[", "]"], Self::number)?);
                data.extend([call_sites, u32::from(elements) << 16]);
            }
            SyntaxItem::List { prefix, is_counted } => {
                self.scanner.expect("{")?;
                let entries: Vec<u32> =
                    self.list("}", |parser| parser.scanner.expect(prefix).and_then(|()| parser.number()))?;
                let before = if is_counted { 0 } else { data.pop().unwrap_or(0) };
                data.push(before | entries.len() as u32);
                data.extend(entries);
            }
            SyntaxItem::Mode(names) => *controls |= Field::MODE.put(self.named(names)?),
            SyntaxItem::Count => *controls |= self.field(Field::MODE)?,
            SyntaxItem::Primitive if self.scanner.eat("patch") => {
                *controls |= Field::MODE.put(InputPrimitive::Patch.code() + u32::from(self.number::<u8>()?))
            }
            SyntaxItem::Primitive => {
                *controls |= Field::MODE.put(self.named(syntax::names::<InputPrimitive>())?)
            }
            SyntaxItem::GlobalFlags => {
                while !self.scanner.is_at_line_end() {
                    self.scanner.eat("|");
                    *controls |= Field::FLAGS.put(
                        1 << self.word_as("a global flag", |word| {
                            GLOBAL_FLAGS.iter().position(|&one| one == word)
                        })?,
                    );
                }
            }
            SyntaxItem::Rows if self.has_ranges => {
                data.extend(self.exactly::<u32, 1>(["[", "]"], Self::number)?)
            }
            SyntaxItem::Space if self.has_ranges => {
                data.push(self.scanner.expect(", space =").and_then(|()| self.number())?)
            }
            SyntaxItem::Rows | SyntaxItem::Space => {}
        }
        Ok(())
    }

    fn file(&mut self) -> Scanned<File> {
        let find = |name: &str| {
            File::ROWS.iter().find(|row| row.2 == name || is_bound(row.0) && row.2.eq_ignore_ascii_case(name))
        };
        self.scanner.take(
            "a register",
            |letter| letter.is_ascii_alphabetic(),
            |name| find(name).map(|row| row.0),
        )
    }

    fn declared_register(&mut self) -> Scanned<Operand> {
        let (file, id) = (self.file()?, self.number()?);
        if self.has_ranges {
            let first = self.scanner.expect("[").and_then(|()| self.number())?;
            self.scanner.expect(":")?;
            let last = if self.scanner.eat("*") { u32::MAX } else { self.number()? };
            self.scanner.expect("]").map(|()| Operand::new(file, &[id, first, last]).with(Components::XYZW))
        } else if file == File::ConstantBuffer {
            let [rows] = self.exactly(["[", "]"], Self::number)?;
            Ok(Operand::new(file, &[id, rows]).with(Components::XYZW))
        } else {
            Ok(Operand::new(file, &[id]))
        }
    }

    fn operand(&mut self, opcode: Opcode, letter: u8, place: OperandPlace) -> Scanned<Operand> {
        let (negate, absolute) = (self.scanner.eat("-"), self.scanner.eat("|"));
        let mut operand = Operand { negate, absolute, ..Operand::new(self.file()?, &[]) };
        if operand.is_immediate() {
            self.immediate(&mut operand)?;
        } else {
            self.indices(&mut operand, place)?;
            operand.components = self.components(operand.file, opcode, letter)?;
        }
        while self.scanner.eat("{") {
            if self.scanner.eat("nonuniform") {
                operand.non_uniform = true;
            } else {
                operand.precision = self.word_as("a precision", Precision::from_spelling)?;
                if self.scanner.eat("as") {
                    self.word_as("a precision", Precision::from_spelling)?;
                }
            }
            self.scanner.expect("}")?;
        }
        self.scanner.expect(if absolute { "|" } else { "" }).map(|()| operand)
    }

    fn immediate(&mut self, operand: &mut Operand) -> Scanned<()> {
        self.scanner.expect("(")?;
        let words = if operand.file == File::Immediate64 {
            self.list(")", |parser| {
                parser.constant(number::parse_double).map(|bits| [bits as u32, (bits >> 32) as u32])
            })?
            .into_flattened()
        } else {
            self.list(")", |parser| parser.constant(number::parse_word))?
        };
        operand.components = if words.len() == 4 { Components::Mask(0) } else { Components::Scalar };
        if words.len() != operand.values().len() {
            return Err(self.scanner.error("expected one value, or a whole register of them, before this"));
        }
        operand.words[..words.len()].copy_from_slice(&words);
        Ok(())
    }

    fn indices(&mut self, operand: &mut Operand, place: OperandPlace) -> Scanned<()> {
        if self.scanner.rest().starts_with(|letter: char| letter.is_ascii_digit()) {
            (operand.words[0], operand.dimensions) = (self.number()?, 1);
        }
        // The last bracket of an `fcall` is its call site.
        while operand.dimensions < if operand.file == File::Interface { 2 } else { 3 }
            && self.scanner.eat("[")
        {
            let dimension = usize::from(operand.dimensions);
            let is_relative = place == OperandPlace::Instruction
                && self.scanner.skip_blanks().starts_with(char::is_alphabetic);
            if is_relative {
                let index = self.operand(Opcode::Mov, b'i', OperandPlace::Index)?;
                let index = Relative::from_operand(&index)
                    .ok_or_else(|| self.scanner.error("an index must be one plain component"))?;
                operand.relative[dimension] = Some(index);
            }
            if !is_relative || self.scanner.eat("+") {
                operand.words[dimension] = self.constant(number::parse_word)?;
            }
            operand.dimensions += 1;
            self.scanner.expect("]")?;
        }
        Ok(())
    }

    fn components(&mut self, file: File, opcode: Opcode, letter: u8) -> Scanned<Components> {
        use File::*;
        if !self.scanner.eat(".") {
            let is_scalar = match file {
                Depth | DepthGreaterEqual | DepthLessEqual | StencilRef | InputCoverage | InnerCoverage => {
                    true
                }
                OutputCoverage | PrimitiveId | ControlPointId | ThreadIndex | GsInstance | ForkInstance
                | JoinInstance => !opcode.is_declaration(),
                _ => false,
            };
            return Ok(if is_scalar { Components::Scalar } else { Components::None });
        }
        let is_mask = letter.is_ascii_uppercase() || opcode.is_declaration();
        self.word_as("one to four components", |letters| match *components(letters)? {
            ref picked if is_mask => Some(Components::Mask(write_mask(picked))),
            [one] => Some(Components::Select(one)),
            ref picked => Some(Components::Swizzle(swizzle(picked))),
        })
    }
}
