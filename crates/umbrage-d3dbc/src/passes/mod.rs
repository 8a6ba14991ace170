//! The passes on VSIR that only Direct3D 9 needs.

mod arithmetic;
mod on_floats;
mod registers;
mod split_preshader;

pub(crate) use arithmetic::Arithmetic;
pub use arithmetic::apply_arithmetic;
pub use on_floats::on_floats;
pub use registers::bind_as_byte_code;
pub use split_preshader::{Preshader, split_preshader};
