//! Reads a listing, or assembly as people write it.

use umbrage_base::assembly::{self, AssemblySyntax, Scanned, Scanner, is_word, swizzle, write_mask};
use umbrage_base::{Diagnostic, Span, Stage, codes};

use super::instruction::SCALES;
use super::number;
use crate::token::*;

const SYNTAX: AssemblySyntax = AssemblySyntax {
    line_comments: &["//", ";", "#line"],
    has_block_comments: true,
    is_line_based: false,
    error_code: codes::BAD_ASSEMBLY,
};

/// Assembles text whose first byte has the offset `base` in its [`Sources`](umbrage_base::Sources). Names are in any
/// letter case, lines need not end instructions, and `;` starts a comment.
pub fn assemble(text: &str, base: u32) -> Result<Program<'static>, Diagnostic> {
    let mut scanner = Scanner::new(text, base, &SYNTAX);
    let mut program = Program::new(scanner.take("a version, such as `ps_2_0`", is_in_version, version)?);
    let mut parser = AssemblyParser { scanner };
    while parser.scanner.next_line() {
        program.offsets.push(parser.scanner.span().start);
        program.instructions.push(parser.instruction(program.version)?);
    }
    Ok(program)
}

/// Whether text starts, comments aside, with a version of models 1 to 3.
pub fn is_assembly(text: &str) -> bool {
    version(Scanner::new(text, 0, &SYNTAX).peek(is_in_version)).is_some()
}

struct AssemblyParser<'t> {
    scanner: Scanner<'t>,
}

/// A version is written as `vs_1_1` or as `vs.1.1`.
fn is_in_version(letter: char) -> bool {
    is_word(letter) || letter == '.'
}

fn version(text: &str) -> Option<VersionToken> {
    let text = text.to_ascii_lowercase();
    let [stage, major, minor] = text.split(['_', '.']).collect::<Vec<_>>()[..] else { return None };
    let minor = match minor {
        "x" | "a" | "b" if major == "2" => 1,
        "sw" => 255,
        _ => minor.parse().ok()?,
    };
    let stage = Stage::from_name(stage).filter(|stage| matches!(stage, Stage::Vertex | Stage::Pixel))?;
    VersionToken::from_token(VersionToken { stage, major: major.parse().ok()?, minor }.token())
}

fn components(text: &str) -> Option<Vec<u8>> {
    assembly::components(text, "xyzwrgbaXYZWRGBA")
}

/// Splits a word into its letters, and the number after them if there is one.
fn numbered(word: &str) -> Option<(&str, Option<u16>)> {
    let (letters, digits) =
        word.split_at(word.find(|letter: char| letter.is_ascii_digit()).unwrap_or(word.len()));
    Some((letters, if digits.is_empty() { None } else { Some(digits.parse().ok()?) }))
}

/// The first part of an instruction's name, and what its suffixes say.
struct Mnemonic {
    name: String,
    detail: Detail,
    flags: DestinationParameter,
}

fn mnemonic(word: &str) -> Option<Mnemonic> {
    let word = word.to_ascii_lowercase();
    let mut parts = word.split('_');
    let name = parts.next().map(|name| if name == "breakp" { "break" } else { name })?.to_owned();
    D3dbcOpcode::ALL.iter().find(|opcode| opcode.name() == name)?;
    let (mut detail, mut flags) =
        (Detail::None, DestinationParameter::new(D3dbcRegister::new(RegisterType::Temporary, 0), 0xf));
    for part in parts {
        match part {
            "sat" => flags.saturate = true,
            "pp" => flags.partial_precision = true,
            "centroid" => flags.centroid = true,
            "pred" => {}
            _ if name == "dcl" => {
                let usage = || {
                    let (usage, index) = numbered(part)?;
                    Some(Detail::Usage(
                        DeclarationUsage::from_name(usage)?,
                        Some(index.unwrap_or(0)).filter(|&it| it < 16)? as u8,
                    ))
                };
                detail = TextureKind::from_name(part).map(Detail::Texture).or_else(usage)?;
            }
            _ => match Comparison::from_name(part) {
                Some(comparison) => detail = Detail::Comparison(comparison),
                None => flags.shift = SCALES.iter().find(|row| row.1 == part)?.0,
            },
        }
    }
    Some(Mnemonic { name, detail, flags })
}

impl<'t> AssemblyParser<'t> {
    fn word_as<T>(&mut self, what: &str, parse: impl FnOnce(&'t str) -> Option<T>) -> Scanned<T> {
        self.scanner.take(what, is_word, parse)
    }

    fn instruction(&mut self, version: VersionToken) -> Scanned<D3dbcInstruction> {
        let is_co_issued = self.scanner.eat("+");
        let predicate = self
            .scanner
            .eat("(")
            .then(|| self.source().and_then(|it| self.scanner.expect(")").map(|()| it)))
            .transpose()?;
        let span = self.scanner.span();
        let Mnemonic { name, detail, flags } = self.word_as("an instruction", mnemonic)?;
        let compares = matches!(detail, Detail::Comparison(_));
        // Only its operand tells a `break` on a predicate from a plain one.
        let has_operand = self.scanner.skip_blanks().starts_with('!')
            || self.scanner.peek(is_word).eq_ignore_ascii_case("p0");
        let mut named = D3dbcOpcode::ALL.iter().copied().filter(|&opcode| {
            opcode.name() == name
                && opcode.compares() == compares
                && (opcode != D3dbcOpcode::Break || !has_operand)
        });
        let Some(opcode) = named.find(|opcode| opcode.exists_in(version)) else {
            return Err(self.scanner.error_at(span, format!("{version} has no such `{name}`")));
        };
        let mut instruction =
            D3dbcInstruction { detail, is_co_issued, predicate, ..D3dbcInstruction::new(opcode, None, &[]) };
        if opcode.form() != OpcodeFamily::Control {
            let destination = *instruction.destination.insert(self.destination(flags)?);
            if opcode.form() == OpcodeFamily::Declaration {
                instruction.detail = self.declaration(opcode, destination.register.file, detail, span)?;
            }
        }
        for position in 0..opcode.sources() {
            if position > 0 || instruction.destination.is_some() {
                self.scanner.expect(",")?;
            }
            instruction.sources.push(self.source()?);
        }
        Ok(instruction)
    }

    fn declaration(
        &mut self,
        opcode: D3dbcOpcode,
        file: RegisterType,
        detail: Detail,
        span: Span,
    ) -> Scanned<Detail> {
        match (opcode, file == RegisterType::Sampler, detail) {
            (D3dbcOpcode::Dcl, true, Detail::Texture(_)) | (D3dbcOpcode::Dcl, false, Detail::Usage(..)) => {
                Ok(detail)
            }
            (D3dbcOpcode::Dcl, true, Detail::None) => Ok(Detail::Texture(TextureKind::Unstated)),
            (D3dbcOpcode::Dcl, false, Detail::None) => Ok(Detail::Usage(DeclarationUsage::Position, 0)),
            (D3dbcOpcode::Dcl, ..) => {
                Err(self.scanner.error_at(span, "this `dcl` does not suit its register"))
            }
            _ => {
                let mut values = [0; 4];
                for value in &mut values[..if opcode == D3dbcOpcode::DefB { 1 } else { 4 }] {
                    self.scanner.expect(",")?;
                    *value = self.value(opcode)?;
                }
                Ok(Detail::Values(values))
            }
        }
    }

    fn value(&mut self, opcode: D3dbcOpcode) -> Scanned<u32> {
        let sign = if !self.scanner.eat("+") && self.scanner.eat("-") { "-" } else { "" };
        let mut previous = ' ';
        let is_in_value = |letter| {
            let is_exponent =
                matches!(std::mem::replace(&mut previous, letter), 'e' | 'E') && opcode == D3dbcOpcode::Def;
            is_word(letter) || matches!(letter, '.' | '#') || is_exponent && matches!(letter, '+' | '-')
        };
        self.scanner.take("a value", is_in_value, |text| match opcode {
            D3dbcOpcode::DefB => text.to_ascii_lowercase().parse::<bool>().ok().map(u32::from),
            D3dbcOpcode::DefI => format!("{sign}{text}").parse().ok().map(i32::cast_unsigned),
            _ => number::parse(&format!("{sign}{text}")),
        })
    }

    /// A register as `c4`, `c4[a0.x]` or `c[a0.x + 4]`, and any suffix, as in `r0_abs`.
    fn register(&mut self) -> Scanned<(D3dbcRegister, &'t str)> {
        let span = self.scanner.span();
        let (file, index, mut suffix) = self.word_as("a register", |word| {
            let (name, suffix) = word.split_at(word.find('_').unwrap_or(word.len()));
            let (letters, index) = numbered(name)?;
            let &file = RegisterType::ALL.iter().find(|file| file.name().eq_ignore_ascii_case(letters))?;
            (index.is_none() || file.fixed_index().is_none()).then_some((file, index, suffix))
        })?;
        let (mut register, is_indexed) =
            (D3dbcRegister::new(file, index.unwrap_or(0)), self.scanner.eat("["));
        if is_indexed {
            self.index(&mut register)?;
            if self.scanner.skip_blanks().starts_with('_') {
                suffix = self.word_as("a modifier", Some)?;
            }
        }
        let is_complete = index.is_some() || is_indexed || file.fixed_index().is_some();
        if !is_complete || !register.is_encodable() {
            return Err(self.scanner.error_at(span, "there is no such register"));
        }
        Ok((register, suffix))
    }

    /// The terms in brackets, and the closing one.
    fn index(&mut self, register: &mut D3dbcRegister) -> Scanned<()> {
        loop {
            match &*self.scanner.peek(is_word).to_ascii_lowercase() {
                name @ ("a0" | "al") if register.relative.is_none() => {
                    self.scanner.advance(name.len());
                    let component =
                        if self.scanner.eat(".") { self.word_as("a component", components)?[0] } else { 0 };
                    register.relative = Some(if name == "a0" {
                        RelativeAddress::Address(component)
                    } else {
                        RelativeAddress::Loop
                    });
                }
                _ => {
                    register.index =
                        self.word_as("an index", |text| register.index.checked_add(text.parse().ok()?))?
                }
            }
            if !self.scanner.eat("+") {
                return self.scanner.expect("]");
            }
        }
    }

    fn destination(&mut self, flags: DestinationParameter) -> Scanned<DestinationParameter> {
        let span = self.scanner.span();
        let (register, "") = self.register()? else {
            return Err(self.scanner.error_at(span, "a destination takes no modifier"));
        };
        let in_order = |text| components(text).filter(|all| all.is_sorted_by(|first, next| first < next));
        let written = if self.scanner.eat(".") {
            self.word_as("a mask", in_order)?
        } else {
            SourceParameter::IDENTITY.to_vec()
        };
        Ok(DestinationParameter { register, mask: write_mask(&written), ..flags })
    }

    fn source(&mut self) -> Scanned<SourceParameter> {
        let span = self.scanner.span();
        let before = if self.scanner.eat("1") {
            self.scanner.expect("-").map(|()| "1-")?
        } else {
            ["-", "!"].into_iter().find(|mark| self.scanner.eat(mark)).unwrap_or("")
        };
        let (register, suffix) = self.register()?;
        let after = match &*suffix.to_ascii_lowercase() {
            "_db" => "_dz".to_owned(),
            "_da" => "_dw".to_owned(),
            other => other.to_owned(),
        };
        let Some(&(modifier, ..)) = SourceModifier::ROWS.iter().find(|row| row.1 == before && row.2 == after)
        else {
            return Err(self.scanner.error_at(span, format!("there is no modifier `{before}x{after}`")));
        };
        let read = if self.scanner.eat(".") {
            self.word_as("a swizzle", components)?
        } else {
            SourceParameter::IDENTITY.to_vec()
        };
        Ok(SourceParameter { register, swizzle: swizzle(&read), modifier })
    }
}
