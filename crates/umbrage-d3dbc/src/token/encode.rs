//! From instructions to tokens.

use umbrage_base::{Diagnostic, Span};

use super::decode::{CO_ISSUED, COMMENT, END, PREDICATED, RELATIVE};
use super::*;

/// A comment's token has 15 bits for its words.
const LONGEST_COMMENT: usize = 4 * 0x7fff;

impl Program<'_> {
    /// The byte code, with the comments first.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Diagnostic> {
        let comments: usize = self.comments.iter().map(|comment| comment.bytes.data.len() + 8).sum();
        let bytes = Vec::with_capacity(comments + 20 * self.instructions.len() + 8);
        let mut writer = TokenEncoder { bytes, version: self.version };
        writer.word(self.version.token());
        for Comment { bytes } in &self.comments {
            if bytes.data.len() > LONGEST_COMMENT {
                return Err(Diagnostic::limit(Span::NONE, "bytes in a constant table", LONGEST_COMMENT));
            }
            writer.word(COMMENT | (bytes.data.len().div_ceil(4) as u32) << 16);
            writer.bytes.extend_from_slice(bytes.data);
            writer.bytes.resize(writer.bytes.len().next_multiple_of(4), 0xab);
        }
        self.instructions.iter().for_each(|instruction| writer.instruction(instruction));
        writer.word(END);
        Ok(writer.bytes)
    }
}

struct TokenEncoder {
    bytes: Vec<u8>,
    version: VersionToken,
}

impl TokenEncoder {
    fn word(&mut self, word: u32) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }

    fn instruction(&mut self, instruction: &D3dbcInstruction) {
        let start = self.bytes.len();
        let mut token = instruction.opcode.code();
        token |= if instruction.is_co_issued { CO_ISSUED } else { 0 };
        token |= if instruction.predicate.is_some() { PREDICATED } else { 0 };
        if let Detail::Comparison(comparison) = instruction.detail {
            token |= (comparison as u32 + 1) << 16;
        }
        self.word(token);
        if let Detail::Usage(usage, index) = instruction.detail {
            self.word(1 << 31 | u32::from(index) << 16 | usage as u32);
        } else if let Detail::Texture(kind) = instruction.detail {
            self.word(1 << 31 | (kind as u32) << 27);
        }
        if let Some(it) = instruction.destination {
            let flags =
                u32::from(it.saturate) | u32::from(it.partial_precision) << 1 | u32::from(it.centroid) << 2;
            self.register(it.register, u32::from(it.mask) | flags << 4 | (it.shift as u32 & 0xf) << 8);
        }
        if let Detail::Values(values) = instruction.detail {
            let count = if instruction.opcode == D3dbcOpcode::DefB { 1 } else { 4 };
            self.bytes.extend_from_slice(values.map(u32::to_le_bytes).as_flattened());
            self.bytes.truncate(self.bytes.len() - 4 * (4 - count));
        }
        if let Some(predicate) = instruction.predicate {
            self.source(predicate);
        }
        instruction.sources.iter().for_each(|&source| self.source(source));
        if self.version.major >= 2 {
            self.bytes[start + 3] |= ((self.bytes.len() - start) / 4 - 1) as u8;
        }
    }

    fn source(&mut self, SourceParameter { register, swizzle, modifier }: SourceParameter) {
        self.register(register, u32::from(SourceParameter::packed(swizzle)) | (modifier as u32) << 8);
    }

    /// `fields` are bits 16 to 27.
    fn register(&mut self, register: D3dbcRegister, fields: u32) {
        self.word(register.bits() | fields << 16);
        register.relative.inspect(|&relative| self.make_relative(relative));
    }

    /// Makes the last register relative.
    fn make_relative(&mut self, relative: RelativeAddress) {
        let token = self.bytes.len() - 4;
        self.bytes[token + 1] |= (RELATIVE >> 8) as u8;
        match relative {
            _ if self.version.major < 2 => {}
            RelativeAddress::Address(component) => self.source(SourceParameter {
                swizzle: [component; 4],
                ..D3dbcRegister::new(RegisterType::Address, 0).into()
            }),
            RelativeAddress::Loop => self.source(D3dbcRegister::new(RegisterType::Loop, 0).into()),
        }
    }
}
