//! From tokens to instructions.

use umbrage_base::binary::{Bytes, Error, Result};

use super::*;

pub(super) const END: u32 = 0xffff;
pub(super) const COMMENT: u32 = 0xfffe;
pub(super) const RELATIVE: u32 = 1 << 13;
pub(super) const PREDICATED: u32 = 1 << 28;
pub(super) const CO_ISSUED: u32 = 1 << 30;

/// Data that the code does not depend on. A tool's starts with a tag of four letters.
#[derive(Clone, Copy, Debug)]
pub struct Comment<'a> {
    /// Its contents, with the tag.
    pub bytes: Bytes<'a>,
}

/// A shader's byte code, decoded but not checked.
#[derive(Clone, Debug)]
pub struct Program<'a> {
    /// Its stage and model.
    pub version: VersionToken,
    /// In the order of the file, wherever they stood among the instructions.
    pub comments: Vec<Comment<'a>>,
    /// Declarations among them, and without the end token.
    pub instructions: Vec<D3dbcInstruction>,
    /// Where each instruction is in the file, for errors. It is empty in a program that was not read.
    pub offsets: Vec<u32>,
}

impl<'a> Program<'a> {
    /// A program with no instructions.
    pub fn new(version: VersionToken) -> Self {
        Self { version, comments: Vec::new(), instructions: Vec::new(), offsets: Vec::new() }
    }

    /// Whether bytes start as a program does.
    pub fn recognises(bytes: &[u8]) -> bool {
        bytes.first_chunk().and_then(|&word| VersionToken::from_token(u32::from_le_bytes(word))).is_some()
    }

    /// The bytes up to and with the end token, for a host that knows only where code starts. `word` gives the word at
    /// an index, and is asked for none past that token.
    pub fn measure(word: impl Fn(usize) -> u32) -> usize {
        const DEF: u32 = 0x51;
        let (states_lengths, mut at) = (word(0) >> 8 & 0xff >= 2, 1);
        loop {
            // Model 1 states no lengths, but of its operands only the numbers of a `def` can look like an instruction.
            at += 1 + match word(at) {
                END => return 4 * (at + 1),
                token if token & 0x8000_ffff == COMMENT => token >> 16,
                token if states_lengths => token >> 24 & 0xf,
                token if token & 0x8000_ffff == DEF => 5,
                _ => 0,
            } as usize;
        }
    }

    /// Reads up to the end token. What follows that is ignored, as Direct3D does.
    pub fn parse(bytes: impl Into<Bytes<'a>>) -> Result<Self> {
        let bytes = bytes.into();
        let [token] = bytes.record(0, "the version")?;
        let version = VersionToken::from_token(token);
        let version = version.ok_or_else(|| bytes.error(0, format!("unknown version {token:#x}")))?;
        let (mut reader, mut program) = (TokenDecoder { bytes, at: 4, version }, Self::new(version));
        program.instructions.reserve(bytes.data.len() / 16);
        program.offsets.reserve(bytes.data.len() / 16);
        loop {
            let (start, token) = (reader.at, reader.word()?);
            if token == END {
                return Ok(program);
            } else if token & 0x8000_ffff == COMMENT {
                let bytes = bytes.slice(reader.at as u32, 4 * (token >> 16) as usize, "a comment")?;
                reader.at += bytes.data.len();
                program.comments.push(Comment { bytes });
                continue;
            }
            let instruction =
                program.instructions.push_mut(D3dbcInstruction::new(D3dbcOpcode::Nop, None, &[]));
            reader.instruction(token, instruction)?;
            let (stated, length) = (token >> 24 & 0xf, (reader.at - start) as u32 / 4 - 1);
            if version.major >= 2 && stated != length {
                let name = instruction.opcode.name();
                return Err(bytes.error(start, format!("`{name}` has {length} tokens, but says {stated}")));
            }
            program.offsets.push((bytes.start + start) as u32);
        }
    }

    /// The contents of the first comment with a tag.
    pub fn comment(&self, tag: &[u8; 4]) -> Option<Bytes<'a>> {
        self.comments.iter().find_map(|Comment { bytes }| {
            Some(Bytes { data: bytes.data.strip_prefix(tag)?, start: bytes.start + tag.len() })
        })
    }
}

struct TokenDecoder<'a> {
    bytes: Bytes<'a>,
    at: usize,
    version: VersionToken,
}

impl TokenDecoder<'_> {
    fn word(&mut self) -> Result<u32> {
        let word = self.bytes.data.get(self.at..).and_then(<[u8]>::first_chunk);
        let &word = word.ok_or_else(|| self.bytes.error(self.at, "the code has no end token"))?;
        self.at += 4;
        Ok(u32::from_le_bytes(word))
    }

    /// An error in the word just read.
    fn unknown(&self, what: &str, code: u32) -> Error {
        self.bytes.error(self.at - 4, format!("unknown {what} {code:#x}"))
    }

    fn choose<T: Copy>(&self, all: &[T], code: u32, what: &str) -> Result<T> {
        all.get(code as usize).copied().ok_or_else(|| self.unknown(what, code))
    }

    fn instruction(&mut self, token: u32, instruction: &mut D3dbcInstruction) -> Result<()> {
        let opcode = D3dbcOpcode::decode(token & 0xff_ffff, self.version).filter(|_| token >> 31 == 0);
        let opcode = opcode.ok_or_else(|| self.unknown("instruction", token))?;
        (instruction.opcode, instruction.is_co_issued) = (opcode, token & CO_ISSUED != 0);
        if opcode.compares() {
            let code = (token >> 16 & 0xff).wrapping_sub(1);
            instruction.detail = Detail::Comparison(self.choose(Comparison::ALL, code, "comparison")?);
        }
        let declared = if opcode == D3dbcOpcode::Dcl { self.word()? } else { 0 };
        if opcode.form() != OpcodeFamily::Control {
            let destination = instruction.destination.insert(self.destination()?);
            if opcode.form() == OpcodeFamily::Declaration {
                instruction.detail = self.declaration(opcode, destination.register.file, declared)?;
            }
        }
        let predicates = usize::from(token & PREDICATED != 0);
        for position in 0..predicates + opcode.sources() {
            let source = self.source()?;
            if position < predicates {
                instruction.predicate = Some(source)
            } else {
                instruction.sources.push(source)
            }
        }
        Ok(())
    }

    fn declaration(&mut self, opcode: D3dbcOpcode, file: RegisterType, declared: u32) -> Result<Detail> {
        Ok(match (opcode, file) {
            (D3dbcOpcode::Dcl, RegisterType::Sampler) => {
                Detail::Texture(self.choose(TextureKind::ALL, declared >> 27 & 0xf, "kind of texture")?)
            }
            (D3dbcOpcode::Dcl, _) => Detail::Usage(
                self.choose(DeclarationUsage::ALL, declared & 0x1f, "usage")?,
                (declared >> 16 & 0xf) as u8,
            ),
            (D3dbcOpcode::DefB, _) => Detail::Values([self.word()?, 0, 0, 0]),
            _ => Detail::Values([self.word()?, self.word()?, self.word()?, self.word()?]),
        })
    }

    /// A register, and its first token.
    fn register(&mut self) -> Result<(D3dbcRegister, u32)> {
        let token = self.word()?;
        let register = D3dbcRegister::from_bits(token, self.version);
        let mut register = register.ok_or_else(|| self.unknown("register", token))?;
        if token & RELATIVE != 0 {
            register.relative = Some(self.relative()?);
        }
        Ok((register, token))
    }

    fn relative(&mut self) -> Result<RelativeAddress> {
        if self.version.major < 2 {
            return Ok(RelativeAddress::Address(0));
        }
        let token = self.word()?;
        match D3dbcRegister::from_bits(token, self.version) {
            Some(D3dbcRegister { file: RegisterType::Address, index: 0, .. }) => {
                Ok(RelativeAddress::Address((token >> 16 & 3) as u8))
            }
            Some(D3dbcRegister { file: RegisterType::Loop, .. }) => Ok(RelativeAddress::Loop),
            _ => Err(self.unknown("address register", token)),
        }
    }

    fn destination(&mut self) -> Result<DestinationParameter> {
        let (register, token) = self.register()?;
        let [saturate, partial_precision, centroid] = [20, 21, 22].map(|bit| token >> bit & 1 != 0);
        let (mask, shift) = ((token >> 16 & 0xf) as u8, ((token >> 20) as i8) >> 4);
        Ok(DestinationParameter { register, mask, saturate, partial_precision, centroid, shift })
    }

    fn source(&mut self) -> Result<SourceParameter> {
        let (register, token) = self.register()?;
        let (modifier, ..) = self.choose(&SourceModifier::ROWS, token >> 24 & 0xf, "modifier")?;
        Ok(SourceParameter {
            register,
            swizzle: [16, 18, 20, 22].map(|bit| (token >> bit & 3) as u8),
            modifier,
        })
    }
}
