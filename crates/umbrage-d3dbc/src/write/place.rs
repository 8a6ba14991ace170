//! What a line reads or writes: a temporary, a literal, or a register.

use crate::limits::port;
use crate::token::{File, Register, Relative};

/// It is one word, since places are mostly copied and compared, and an enum would branch to do that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place(u64);

// The lowest byte is the file.
const LITERAL: u64 = 1 << 8;
const INDEXED: u64 = 1 << 9;
const ADDRESSED: u64 = 1 << 10;
/// Where the other fields start: an index's component, the number of a register or a literal, and one more than the
/// temporary that it needs.
const COMPONENT: u32 = 12;
const NUMBER: u32 = 16;
const TEMP: u32 = 32;

impl Place {
    pub(super) const NOWHERE: Self = Self(0xff);

    pub(super) fn fixed(file: File, number: u16) -> Self {
        Self(file as u64 | u64::from(number) << NUMBER)
    }

    pub(super) fn temp(temp: usize) -> Self {
        Self(File::Temporary as u64 | (temp as u64 + 1) << TEMP)
    }

    /// By its index in [`Code::literals`](super::code::Code::literals).
    pub(super) fn literal(index: u16) -> Self {
        Self(Self::fixed(File::Constant, index).0 | LITERAL)
    }

    /// The constant register that is a component of a temporary past the first.
    pub(super) fn indexed(first: u16, temp: usize, component: u8) -> Self {
        let index = (temp as u64 + 1) << TEMP | u64::from(component) << COMPONENT;
        Self(Self::fixed(File::Constant, first).0 | INDEXED | index)
    }

    /// The same, with a component of the address register.
    pub(super) fn addressed(first: u16, component: u8) -> Self {
        Self(Self::fixed(File::Constant, first).0 | ADDRESSED | u64::from(component) << COMPONENT)
    }

    pub(super) fn file(self) -> Option<File> {
        const FILES: &[Option<File>; 32] = &{
            let (mut files, mut at) = ([None; 32], 0);
            while at < File::ALL.len() {
                (files[at], at) = (Some(File::ALL[at]), at + 1);
            }
            files
        };
        FILES[self.0 as usize % 32]
    }

    /// Whether it is read through one of the [`PORTS`](crate::limits::PORTS).
    pub(super) fn is_in_port(self, file: File) -> bool {
        let is_own = |own: File| (self.0 as u8 == own as u8) & (port(own) == file);
        is_own(file) | is_own(File::Texture)
    }

    /// Of its register, with any index taken as 0.
    pub(super) fn number(self) -> u16 {
        (self.0 >> NUMBER) as u16
    }

    /// The same, if it is a [`fixed`](Self::fixed) register of this file.
    pub(super) fn number_in(self, file: File) -> Option<u16> {
        (self == Self::fixed(file, self.number())).then_some(self.number())
    }

    /// The temporary that it is, or that has its index.
    pub(super) fn needed_temp(self) -> Option<usize> {
        ((self.0 >> TEMP) as usize).checked_sub(1)
    }

    /// Whether it needs a temporary, which is given as a place.
    pub(super) fn needs(self, temp: Self) -> bool {
        self.0 >> TEMP == temp.0 >> TEMP
    }

    pub(super) fn as_temp(self) -> Option<usize> {
        (self.0 as u8 == File::Temporary as u8).then_some(((self.0 >> TEMP) as usize).wrapping_sub(1))
    }

    pub(super) fn is_literal(self) -> bool {
        self.0 & LITERAL != 0
    }

    pub(super) fn as_literal(self) -> Option<usize> {
        self.is_literal().then_some(self.number().into())
    }

    /// The temporary and the component that have its index.
    pub(super) fn as_indexed(self) -> Option<(usize, u8)> {
        (self.0 & INDEXED != 0).then_some((((self.0 >> TEMP) as usize).wrapping_sub(1), self.component()))
    }

    fn component(self) -> u8 {
        (self.0 >> COMPONENT) as u8 & 3
    }

    /// The register of a fixed or an addressed place.
    pub(super) fn register(self) -> Option<Register> {
        let relative = (self.0 & ADDRESSED != 0).then_some(Relative::Address(self.component()));
        Some(Register { file: self.file()?, index: self.number(), relative })
    }
}
