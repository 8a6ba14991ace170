//! What a line reads or writes: a temporary, a literal, or a register.

use crate::limits::port;
use crate::token::{D3dbcRegister, RegisterType, RelativeAddress};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LinePlace {
    Nowhere,
    /// By its index in [`Code::temps`](super::code::VirtualCode::temps).
    Temp(u32),
    /// By its index in [`Code::literals`](super::code::VirtualCode::literals).
    Literal(u16),
    /// A register that is already chosen.
    Fixed(RegisterType, u16),
    /// The constant register that is a component of a temporary past the first.
    Indexed {
        first: u16,
        temp: u32,
        component: u8,
    },
    /// The same, with a component of the address register.
    Addressed {
        first: u16,
        component: u8,
    },
}

impl LinePlace {
    pub(super) fn temp(temp: usize) -> Self {
        Self::Temp(temp as u32)
    }

    pub(super) fn indexed(first: u16, temp: usize, component: u8) -> Self {
        Self::Indexed { first, temp: temp as u32, component }
    }

    pub(super) fn addressed(first: u16, component: u8) -> Self {
        Self::Addressed { first, component }
    }

    pub(super) fn file(self) -> Option<RegisterType> {
        match self {
            Self::Nowhere => None,
            Self::Temp(_) => Some(RegisterType::Temporary),
            Self::Fixed(file, _) => Some(file),
            Self::Literal(_) | Self::Indexed { .. } | Self::Addressed { .. } => Some(RegisterType::Constant),
        }
    }

    /// Whether it is read through one of the [`PORTS`](crate::limits::PORTS).
    pub(super) fn is_in_port(self, file: RegisterType) -> bool {
        self.file().map(port) == Some(file)
    }

    /// Of its register, with any index taken as 0.
    pub(super) fn number(self) -> u16 {
        match self {
            Self::Nowhere | Self::Temp(_) => 0,
            Self::Literal(number) | Self::Fixed(_, number) => number,
            Self::Indexed { first, .. } | Self::Addressed { first, .. } => first,
        }
    }

    /// The same, if it is a fixed register of this file.
    pub(super) fn number_in(self, file: RegisterType) -> Option<u16> {
        (self == Self::Fixed(file, self.number())).then_some(self.number())
    }

    /// The temporary that it is, or that has its index.
    pub(super) fn needed_temp(self) -> Option<usize> {
        match self {
            Self::Temp(temp) | Self::Indexed { temp, .. } => Some(temp as usize),
            _ => None,
        }
    }

    /// Whether it needs a temporary, which is given as a place.
    pub(super) fn needs(self, temp: Self) -> bool {
        self.needed_temp() == temp.needed_temp()
    }

    pub(super) fn as_temp(self) -> Option<usize> {
        if let Self::Temp(temp) = self { Some(temp as usize) } else { None }
    }

    pub(super) fn is_literal(self) -> bool {
        matches!(self, Self::Literal(_))
    }

    pub(super) fn as_literal(self) -> Option<usize> {
        if let Self::Literal(index) = self { Some(index.into()) } else { None }
    }

    /// The temporary and the component that have its index.
    pub(super) fn as_indexed(self) -> Option<(usize, u8)> {
        if let Self::Indexed { temp, component, .. } = self { Some((temp as usize, component)) } else { None }
    }

    /// The register of a fixed or an addressed place.
    pub(super) fn register(self) -> Option<D3dbcRegister> {
        let relative = match self {
            Self::Addressed { component, .. } => Some(RelativeAddress::Address(component)),
            _ => None,
        };
        Some(D3dbcRegister { file: self.file()?, index: self.number(), relative })
    }
}
