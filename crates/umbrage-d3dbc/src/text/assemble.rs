//! Reads a listing, or assembly as people write it.

use logos::Logos;
use umbrage_base::{Diagnostic, Span, Stage};

use super::instruction::SCALES;
use super::number;
use crate::token::*;

/// The [`Diagnostic`] code of bad assembly.
const CODE: u16 = 2000;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x00]+")]
#[logos(skip(r"(//|;|#line)[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
enum Kind {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex(r"[vpVP][sS]\.[0-9]\.([0-9]|x|sw)")]
    DottedVersion,
    #[regex(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?[fF]?|1\.#(INF|IND|QNAN)")]
    Number,
    #[regex(r"[-+!(),.\[\]]")]
    Mark,
}

/// Assembles text whose first byte has the offset `base` in its [`Sources`](umbrage_base::Sources). Names are in any
/// letter case, lines need not end instructions, and `;` starts a comment.
pub fn assemble(text: &str, base: u32) -> Result<Program<'static>, Diagnostic> {
    let mut parser = Parser { lexer: Kind::lexer(text), next: None, base };
    parser.advance();
    let mut program = Program::new(parser.take("a version, such as `ps_2_0`", version)?);
    while parser.next.is_some() {
        program.offsets.push(parser.span().start);
        program.instructions.push(parser.instruction(program.version)?);
    }
    Ok(program)
}

/// Whether text starts, comments aside, with a version of models 1 to 3.
pub fn is_assembly(text: &str) -> bool {
    let mut lexer = Kind::lexer(text);
    lexer.next().is_some() && version(lexer.slice()).is_some()
}

type Parsed<T> = Result<T, Diagnostic>;

struct Parser<'t> {
    lexer: logos::Lexer<'t, Kind>,
    /// The text of the token that the lexer has just read.
    next: Option<&'t str>,
    base: u32,
}

fn version(text: &str) -> Option<Version> {
    let text = text.to_ascii_lowercase();
    let [stage, major, minor] = text.split(['_', '.']).collect::<Vec<_>>()[..] else { return None };
    let minor = match minor {
        "x" | "a" | "b" if major == "2" => 1,
        "sw" => 255,
        _ => minor.parse().ok()?,
    };
    let stage = Stage::from_name(stage).filter(|stage| matches!(stage, Stage::Vertex | Stage::Pixel))?;
    Version::from_token(Version { stage, major: major.parse().ok()?, minor }.token())
}

fn components(text: &str) -> Option<Vec<u8>> {
    let component =
        |letter: u8| Some(b"xyzwrgba".iter().position(|&it| it == letter.to_ascii_lowercase())? as u8 % 4);
    text.bytes().map(component).collect::<Option<Vec<_>>>().filter(|all| (1..=4).contains(&all.len()))
}

/// Splits a word into its letters, and the number after them if there is one.
fn numbered(word: &str) -> Option<(&str, Option<u16>)> {
    let (letters, digits) =
        word.split_at(word.find(|letter: char| letter.is_ascii_digit()).unwrap_or(word.len()));
    Some((letters, if digits.is_empty() { None } else { Some(digits.parse().ok()?) }))
}

/// The first part of an instruction's name, and what its suffixes say.
struct Head {
    name: String,
    detail: Detail,
    flags: Destination,
}

fn head(word: &str) -> Option<Head> {
    let word = word.to_ascii_lowercase();
    let mut parts = word.split('_');
    let name = parts.next().map(|name| if name == "breakp" { "break" } else { name })?.to_owned();
    Opcode::ALL.iter().find(|opcode| opcode.name() == name)?;
    let (mut detail, mut flags) = (Detail::None, Destination::new(Register::new(File::Temporary, 0), 0xf));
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
                        Usage::from_name(usage)?,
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
    Some(Head { name, detail, flags })
}

impl<'t> Parser<'t> {
    fn advance(&mut self) {
        self.next = self.lexer.next().map(|_| self.lexer.slice());
    }

    fn span(&self) -> Span {
        let range = self.lexer.span();
        Span { start: self.base + range.start as u32, end: self.base + range.end as u32 }
    }

    fn take<T>(&mut self, what: &str, read: impl FnOnce(&'t str) -> Option<T>) -> Parsed<T> {
        let Some(value) = self.next.and_then(read) else {
            let found = self.next.map_or_else(|| "the end".to_owned(), |text| format!("`{text}`"));
            return Err(Diagnostic::error(CODE, self.span(), format!("expected {what}, found {found}")));
        };
        self.advance();
        Ok(value)
    }

    fn eat(&mut self, mark: &str) -> bool {
        let is_next = self.next == Some(mark);
        if is_next {
            self.advance();
        }
        is_next
    }

    fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { self.take(&format!("`{mark}`"), |_| None) }
    }

    fn instruction(&mut self, version: Version) -> Parsed<Instruction> {
        let is_co_issued = self.eat("+");
        let predicate =
            self.eat("(").then(|| self.source().and_then(|it| self.expect(")").map(|()| it))).transpose()?;
        let span = self.span();
        let Head { name, detail, flags } = self.take("an instruction", head)?;
        let compares = matches!(detail, Detail::Comparison(_));
        // Only its operand tells a `break` on a predicate from a plain one.
        let has_operand = self.next.is_some_and(|next| next == "!" || next.eq_ignore_ascii_case("p0"));
        let mut named = Opcode::ALL.iter().copied().filter(|&opcode| {
            opcode.name() == name
                && opcode.compares() == compares
                && (opcode != Opcode::Break || !has_operand)
        });
        let Some(opcode) = named.find(|opcode| opcode.exists_in(version)) else {
            return Err(Diagnostic::error(CODE, span, format!("{version} has no such `{name}`")));
        };
        let mut instruction =
            Instruction { detail, is_co_issued, predicate, ..Instruction::new(opcode, None, &[]) };
        if opcode.form() != Form::Control {
            let destination = *instruction.destination.insert(self.destination(flags)?);
            if opcode.form() == Form::Declaration {
                instruction.detail = self.declaration(opcode, destination.register.file, detail, span)?;
            }
        }
        for position in 0..opcode.sources() {
            if position > 0 || instruction.destination.is_some() {
                self.expect(",")?;
            }
            instruction.sources.push(self.source()?);
        }
        Ok(instruction)
    }

    fn declaration(&mut self, opcode: Opcode, file: File, detail: Detail, span: Span) -> Parsed<Detail> {
        match (opcode, file == File::Sampler, detail) {
            (Opcode::Dcl, true, Detail::Texture(_)) | (Opcode::Dcl, false, Detail::Usage(..)) => Ok(detail),
            (Opcode::Dcl, true, Detail::None) => Ok(Detail::Texture(TextureKind::Unstated)),
            (Opcode::Dcl, false, Detail::None) => Ok(Detail::Usage(Usage::Position, 0)),
            (Opcode::Dcl, ..) => Err(Diagnostic::error(CODE, span, "this `dcl` does not suit its register")),
            _ => {
                let mut values = [0; 4];
                for value in &mut values[..if opcode == Opcode::DefB { 1 } else { 4 }] {
                    self.expect(",")?;
                    *value = self.value(opcode)?;
                }
                Ok(Detail::Values(values))
            }
        }
    }

    fn value(&mut self, opcode: Opcode) -> Parsed<u32> {
        let sign = if !self.eat("+") && self.eat("-") { "-" } else { "" };
        self.take("a value", |text| match opcode {
            Opcode::DefB => text.to_ascii_lowercase().parse::<bool>().ok().map(u32::from),
            Opcode::DefI => format!("{sign}{text}").parse().ok().map(i32::cast_unsigned),
            _ => number::parse(&format!("{sign}{text}")),
        })
    }

    /// A register as `c4`, `c4[a0.x]` or `c[a0.x + 4]`, and any suffix, as in `r0_abs`.
    fn register(&mut self) -> Parsed<(Register, &'t str)> {
        let span = self.span();
        let (file, index, mut suffix) = self.take("a register", |word| {
            let (name, suffix) = word.split_at(word.find('_').unwrap_or(word.len()));
            let (letters, index) = numbered(name)?;
            let &file = File::ALL.iter().find(|file| file.name().eq_ignore_ascii_case(letters))?;
            (index.is_none() || file.fixed_index().is_none()).then_some((file, index, suffix))
        })?;
        let (mut register, is_indexed) = (Register::new(file, index.unwrap_or(0)), self.eat("["));
        if is_indexed {
            self.index(&mut register)?;
            suffix = self.take("", |word| word.starts_with('_').then_some(word)).unwrap_or(suffix);
        }
        let is_complete = index.is_some() || is_indexed || file.fixed_index().is_some();
        if !is_complete || !register.is_encodable() {
            return Err(Diagnostic::error(CODE, span, "there is no such register"));
        }
        Ok((register, suffix))
    }

    /// The terms in brackets, and the closing one.
    fn index(&mut self, register: &mut Register) -> Parsed<()> {
        loop {
            match self.next.map(str::to_ascii_lowercase).as_deref() {
                Some(name @ ("a0" | "al")) if register.relative.is_none() => {
                    self.advance();
                    let component = if self.eat(".") { self.take("a component", components)?[0] } else { 0 };
                    register.relative =
                        Some(if name == "a0" { Relative::Address(component) } else { Relative::Loop });
                }
                _ => {
                    register.index =
                        self.take("an index", |text| register.index.checked_add(text.parse().ok()?))?
                }
            }
            if !self.eat("+") {
                return self.expect("]");
            }
        }
    }

    fn destination(&mut self, flags: Destination) -> Parsed<Destination> {
        let span = self.span();
        let (register, "") = self.register()? else {
            return Err(Diagnostic::error(CODE, span, "a destination takes no modifier"));
        };
        let in_order = |text| components(text).filter(|all| all.is_sorted_by(|first, next| first < next));
        let written = if self.eat(".") { self.take("a mask", in_order)? } else { Source::IDENTITY.to_vec() };
        Ok(Destination { register, mask: written.iter().map(|component| 1 << component).sum(), ..flags })
    }

    fn source(&mut self) -> Parsed<Source> {
        let span = self.span();
        let before = if self.eat("1") {
            self.expect("-").map(|()| "1-")?
        } else {
            ["-", "!"].into_iter().find(|mark| self.eat(mark)).unwrap_or("")
        };
        let (register, suffix) = self.register()?;
        let after = match &*suffix.to_ascii_lowercase() {
            "_db" => "_dz".to_owned(),
            "_da" => "_dw".to_owned(),
            other => other.to_owned(),
        };
        let Some(&(modifier, ..)) = Modifier::ROWS.iter().find(|row| row.1 == before && row.2 == after)
        else {
            return Err(Diagnostic::error(CODE, span, format!("there is no modifier `{before}x{after}`")));
        };
        let read =
            if self.eat(".") { self.take("a swizzle", components)? } else { Source::IDENTITY.to_vec() };
        Ok(Source { register, swizzle: std::array::from_fn(|lane| read[lane.min(read.len() - 1)]), modifier })
    }
}
