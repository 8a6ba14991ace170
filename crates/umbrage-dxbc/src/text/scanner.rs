//! Reads the instructions of a listing.

use umbrage_interface::{InputPrimitive, Precision};

use super::number;
use super::operand::{COMPONENTS, is_bound};
use super::syntax::{self, GLOBAL_FLAGS, Item, Names};
use crate::codes::Coded;
use crate::token::*;

/// An error is a message about the text at the scanner's position.
pub(super) type Scanned<T> = Result<T, String>;

pub(super) struct Scanner<'t> {
    pub(super) rest: &'t str,
    /// Whether resources are ranges, as in model 5.1.
    pub(super) has_ranges: bool,
}

fn is_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '<' | '>')
}

fn components(letters: &str) -> Option<Vec<u8>> {
    letters.chars().map(|letter| Some(COMPONENTS.iter().position(|&one| one == letter)? as u8)).collect()
}

fn mask_of(components: &[u8]) -> u8 {
    components.iter().fold(0, |mask, component| mask | 1 << component)
}

impl<'t> Scanner<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { rest: text, has_ranges: false }
    }

    /// Skips blank lines and comments, and says whether anything is left.
    pub(super) fn next_line(&mut self) -> bool {
        loop {
            self.rest = self.rest.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '\0');
            let Some(comment) = self.rest.strip_prefix("//") else { return !self.rest.is_empty() };
            self.rest = &comment[comment.find(['\r', '\n']).unwrap_or(comment.len())..];
        }
    }

    pub(super) fn end_line(&mut self) -> Scanned<()> {
        self.eat("");
        let is_over =
            self.rest.is_empty() || self.rest.starts_with(['\r', '\n', '\0']) || self.rest.starts_with("//");
        if is_over { Ok(()) } else { Err("expected the end of the line".to_owned()) }
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, text: &str) -> Scanned<()> {
        text.split_whitespace()
            .try_for_each(|part| if self.eat(part) { Ok(()) } else { Err(format!("expected `{part}`")) })
    }

    /// Reads a run of letters that `belongs` accepts, if `parse` makes something of it.
    fn run_as<T>(
        &mut self,
        what: &str,
        belongs: impl Fn(char) -> bool,
        parse: impl FnOnce(&'t str) -> Option<T>,
    ) -> Scanned<T> {
        self.eat("");
        let (run, rest) =
            self.rest.split_at(self.rest.find(|letter| !belongs(letter)).unwrap_or(self.rest.len()));
        let value = parse(run).ok_or_else(|| format!("expected {what}"))?;
        self.rest = rest;
        Ok(value)
    }

    pub(super) fn word_as<T>(&mut self, what: &str, parse: impl FnOnce(&'t str) -> Option<T>) -> Scanned<T> {
        self.run_as(what, is_name, parse)
    }

    fn constant<T>(&mut self, parse: fn(&str) -> Option<T>) -> Scanned<T> {
        self.run_as("a constant", |letter| letter.is_ascii_alphanumeric() || "+-.#".contains(letter), parse)
    }

    fn number<T: std::str::FromStr>(&mut self) -> Scanned<T> {
        self.run_as(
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
            Err(format!("{number} is too large here"))
        }
    }

    /// The longest run of up to three words that is a name, or else a number.
    fn named(&mut self, names: Names) -> Scanned<u32> {
        self.eat("");
        let ends = self
            .rest
            .match_indices(|letter| !is_name(letter))
            .map(|found| found.0)
            .chain([self.rest.len()])
            .take(3);
        let found = ends.filter_map(|end| Some(((names.find)(&self.rest[..end])?, &self.rest[end..]))).last();
        found
            .map(|(code, rest)| (self.rest = rest, code).1)
            .map_or_else(|| self.number().or(Err("expected a known name".to_owned())), Ok)
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Scanned<T>) -> Scanned<Vec<T>> {
        let mut items = Vec::new();
        while self.next_line() && !self.rest.starts_with(close) {
            self.expect(if items.is_empty() { "" } else { "," })?;
            self.next_line();
            items.push(item(self)?);
        }
        self.expect(close).map(|()| items)
    }

    fn exactly<T, const N: usize>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl FnMut(&mut Self) -> Scanned<T>,
    ) -> Scanned<[T; N]> {
        self.expect(open)?;
        self.list(close, item)?.try_into().map_err(|_| format!("expected {N} items before this"))
    }

    fn returns(&mut self) -> Scanned<[ReturnType; 4]> {
        self.exactly(["(", ")"], |scanner| scanner.word_as("a return type", ReturnType::from_spelling))
    }

    pub(super) fn instruction(&mut self, instruction: &mut Instruction) -> Scanned<()> {
        *instruction = Instruction::new(Opcode::CustomData);
        if self.eat("dcl_immediateConstantBuffer") {
            self.expect("{")?;
            let rows = self.list("}", |scanner| {
                scanner.exactly::<_, 4>(["{", "}"], |scanner| scanner.constant(number::parse_word))
            })?;
            (instruction.controls, instruction.data) =
                (Field::FLAGS.put(IMMEDIATE_BUFFER), rows.into_flattened());
            return Ok(());
        }
        self.name(instruction)?;
        if instruction.opcode == Opcode::CustomData {
            instruction.controls = self.field(Field::FLAGS)?;
            self.expect("{")?;
            instruction.data = self.list("}", |scanner| scanner.constant(number::parse_word))?;
            return Ok(());
        }
        syntax::items(instruction.opcode).iter().try_for_each(|&item| self.item(item, instruction))?;
        while self.eat(";") {
            instruction.data.push(self.constant(number::parse_word)?);
        }
        Ok(())
    }

    fn suffixes(&mut self, instruction: &mut Instruction) {
        for &(_, bits, text) in syntax::suffixes(instruction.opcode) {
            if let Some(rest) = self.rest.strip_prefix(text) {
                (self.rest, instruction.controls) = (rest, instruction.controls | bits);
            }
        }
    }

    fn name(&mut self, instruction: &mut Instruction) -> Scanned<()> {
        // The longest part of the word, up to an underscore, that names an opcode.
        let word = &self.rest[..self.rest.find(|letter| !is_name(letter)).unwrap_or(self.rest.len())];
        let ends = word.match_indices('_').map(|found| found.0).take(8).chain([word.len()]);
        let opcode =
            ends.filter_map(|end| Opcode::from_name(&word[..end])).last().ok_or("expected an instruction")?;
        (instruction.opcode, self.rest) = (opcode, &self.rest[opcode.name().len()..]);
        if syntax::names_shape(opcode) {
            self.expect("_")?;
            let shape = self.run_as(
                "a kind of resource",
                |letter| letter.is_ascii_alphanumeric(),
                Shape::from_spelling,
            )?;
            instruction.controls = Field::SHAPE.put(shape as u32);
            if syntax::has_samples(opcode, shape) {
                self.expect("(")?;
                instruction.controls |= self.field(Field::SAMPLES)?;
                self.expect(")")?;
            }
        }
        let (has_offsets, has_shape) = (self.eat("_aoffimmi"), self.eat("_indexable"));
        self.suffixes(instruction);
        if self.eat("[precise") {
            let mask = if self.eat("(") { mask_of(&self.word_as("components", components)?) } else { 0xf };
            instruction.controls |= Field::PRECISE.put(mask.into());
            self.eat(")");
            self.expect("]")?;
        }
        if has_offsets {
            let offset = |scanner: &mut Self| {
                Some(scanner.number()?)
                    .filter(|one| (-8..8).contains(one))
                    .ok_or("an offset is outside -8 to 7".to_owned())
            };
            instruction.extensions.offsets = Some(self.exactly(["(", ")"], offset)?);
        }
        if has_shape {
            self.expect("(")?;
            let shape = self.word_as("a kind of resource", Shape::from_spelling)?;
            let stride =
                if self.eat(",") { self.expect("stride =").and_then(|()| self.number())? } else { 0 };
            self.expect(")")?;
            (instruction.extensions.shape, instruction.extensions.returns) =
                (Some((shape, stride)), Some(self.returns()?));
        }
        self.suffixes(instruction);
        Ok(())
    }

    fn item(&mut self, item: Item, instruction: &mut Instruction) -> Scanned<()> {
        let Instruction { opcode, controls, operands, data, .. } = instruction;
        match item {
            Item::Text(text) => self.expect(text)?,
            Item::Operands => {
                for (index, &letter) in opcode.shape().iter().enumerate() {
                    self.expect(if index == 0 { "" } else { "," })?;
                    operands.push(self.operand(*opcode, letter, true)?);
                }
            }
            Item::Register => operands.push(self.declared_register()?),
            Item::Number => data.push(self.number()?),
            Item::Float => data.push(self.constant(number::parse_word)?),
            Item::Named(names) => data.push(self.named(names)?),
            Item::Returns => data.push(ReturnType::pack(self.returns()?)),
            Item::Halves => {
                let ([elements], [call_sites]) =
                    (self.exactly(["[", "]"], Self::number::<u16>)?, self.exactly(["[", "]"], Self::number)?);
                data.extend([call_sites, u32::from(elements) << 16]);
            }
            Item::List(prefix, is_counted) => {
                self.expect("{")?;
                let entries: Vec<u32> =
                    self.list("}", |scanner| scanner.expect(prefix).and_then(|()| scanner.number()))?;
                let before = if is_counted { 0 } else { data.pop().unwrap_or(0) };
                data.push(before | entries.len() as u32);
                data.extend(entries);
            }
            Item::Mode(names) => *controls |= Field::MODE.put(self.named(names)?),
            Item::Count => *controls |= self.field(Field::MODE)?,
            Item::Primitive if self.eat("patch") => {
                *controls |= Field::MODE.put(InputPrimitive::Patch.code() + u32::from(self.number::<u8>()?))
            }
            Item::Primitive => *controls |= Field::MODE.put(self.named(syntax::names::<InputPrimitive>())?),
            Item::GlobalFlags => {
                while self.end_line().is_err() {
                    self.eat("|");
                    *controls |= Field::FLAGS.put(
                        1 << self.word_as("a global flag", |word| {
                            GLOBAL_FLAGS.iter().position(|&one| one == word)
                        })?,
                    );
                }
            }
            Item::Rows if self.has_ranges => data.extend(self.exactly::<u32, 1>(["[", "]"], Self::number)?),
            Item::Space if self.has_ranges => {
                data.push(self.expect(", space =").and_then(|()| self.number())?)
            }
            Item::Rows | Item::Space => {}
        }
        Ok(())
    }

    fn file(&mut self) -> Scanned<File> {
        let find = |name: &str| {
            File::ROWS.iter().find(|row| row.2 == name || is_bound(row.0) && row.2.eq_ignore_ascii_case(name))
        };
        self.run_as("a register", |letter| letter.is_ascii_alphabetic(), |name| find(name).map(|row| row.0))
    }

    fn declared_register(&mut self) -> Scanned<Operand> {
        let (file, id) = (self.file()?, self.number()?);
        if self.has_ranges {
            let first = self.expect("[").and_then(|()| self.number())?;
            self.expect(":")?;
            let last = if self.eat("*") { u32::MAX } else { self.number()? };
            self.expect("]").map(|()| Operand::new(file, &[id, first, last]).with(Components::XYZW))
        } else if file == File::ConstantBuffer {
            let [rows] = self.exactly(["[", "]"], Self::number)?;
            Ok(Operand::new(file, &[id, rows]).with(Components::XYZW))
        } else {
            Ok(Operand::new(file, &[id]))
        }
    }

    fn operand(&mut self, opcode: Opcode, letter: u8, may_be_relative: bool) -> Scanned<Operand> {
        let (negate, absolute) = (self.eat("-"), self.eat("|"));
        let mut operand = Operand { negate, absolute, ..Operand::new(self.file()?, &[]) };
        if operand.is_immediate() {
            self.immediate(&mut operand)?;
        } else {
            self.indices(&mut operand, may_be_relative)?;
            operand.components = self.components(operand.file, opcode, letter)?;
        }
        while self.eat("{") {
            if self.eat("nonuniform") {
                operand.non_uniform = true;
            } else {
                operand.precision = self.word_as("a precision", Precision::from_spelling)?;
                if self.eat("as") {
                    self.word_as("a precision", Precision::from_spelling)?;
                }
            }
            self.expect("}")?;
        }
        self.expect(if absolute { "|" } else { "" }).map(|()| operand)
    }

    fn immediate(&mut self, operand: &mut Operand) -> Scanned<()> {
        self.expect("(")?;
        let words = if operand.file == File::Immediate64 {
            self.list(")", |scanner| {
                scanner.constant(number::parse_double).map(|bits| [bits as u32, (bits >> 32) as u32])
            })?
            .into_flattened()
        } else {
            self.list(")", |scanner| scanner.constant(number::parse_word))?
        };
        operand.components = if words.len() == 4 { Components::Mask(0) } else { Components::Scalar };
        if words.len() != operand.values().len() {
            return Err("expected one value, or a whole register of them, before this".to_owned());
        }
        operand.words[..words.len()].copy_from_slice(&words);
        Ok(())
    }

    fn indices(&mut self, operand: &mut Operand, may_be_relative: bool) -> Scanned<()> {
        if self.rest.starts_with(|letter: char| letter.is_ascii_digit()) {
            (operand.words[0], operand.dimensions) = (self.number()?, 1);
        }
        // The last bracket of an `fcall` is its call site.
        while operand.dimensions < if operand.file == File::Interface { 2 } else { 3 } && self.eat("[") {
            let dimension = usize::from(operand.dimensions);
            let is_relative = may_be_relative && self.eat("") && self.rest.starts_with(char::is_alphabetic);
            if is_relative {
                let index = self.operand(Opcode::Mov, b'i', false)?;
                operand.relative[dimension] =
                    Some(Relative::from_operand(&index).ok_or("an index must be one plain component")?);
            }
            if !is_relative || self.eat("+") {
                operand.words[dimension] = self.constant(number::parse_word)?;
            }
            operand.dimensions += 1;
            self.expect("]")?;
        }
        Ok(())
    }

    fn components(&mut self, file: File, opcode: Opcode, letter: u8) -> Scanned<Components> {
        use File::*;
        if !self.eat(".") {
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
        self.word_as("one to four components", |letters| {
            match *components(letters).filter(|picked| (1..=4).contains(&picked.len()))? {
                ref picked if is_mask => Some(Components::Mask(mask_of(picked))),
                [one] => Some(Components::Select(one)),
                ref picked => {
                    Some(Components::Swizzle([0, 1, 2, 3].map(|at| picked[at.min(picked.len() - 1)])))
                }
            }
        })
    }
}
