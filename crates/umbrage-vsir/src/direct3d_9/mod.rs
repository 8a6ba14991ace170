//! What Direct3D 9 does that VSIR's opcodes and Vulkan's pipeline do not, spelled out in VSIR.
//!
//! A front end builds its code through [`Arithmetic`], or passes what it has built to [`apply_arithmetic`] and
//! [`bind_as_byte_code`].
//! [`emulate`] then adds the [`FixedFunction`] state, and gives the varyings their locations.

mod arithmetic;
mod emulate;
mod linking;
mod pixel;
mod registers;
mod state;
mod vertex;

pub use arithmetic::{Arithmetic, apply_arithmetic};
pub use emulate::emulate;
pub use linking::{Link, Linking, SPARE_LOCATION, location_of};
pub use registers::bind_as_byte_code;
pub use state::{FixedFunction, Parameter, Setting, Supply};
use umbrage_base::Model;
use umbrage_interface::{ComponentType, Element, Interface, Interpolation, Precision, SystemValue};

use crate::{Builder, Inst, Op, Operand, Scalar, Type};

/// Whether a shader is of models 1 to 3.
pub fn applies_to(interface: &Interface) -> bool {
    interface.profile.model < Model::Level9_0
}

/// An element of four floats.
pub fn varying(semantic: &str, index: u32, register: u32) -> Element {
    Element {
        semantic: semantic.into(),
        index,
        system_value: SystemValue::None,
        ty: ComponentType::Float,
        precision: Precision::Full,
        register: Some(register),
        mask: 0xf,
        used: 0xf,
        stream: 0,
        interpolation: Interpolation::Linear,
        location: None,
    }
}

fn is_named(element: &Element, semantic: &str) -> bool {
    element.system_value == SystemValue::None && element.semantic.eq_ignore_ascii_case(semantic)
}

fn find(elements: &[Element], semantic: &str, index: u32) -> Option<usize> {
    elements.iter().position(|element| element.index == index && is_named(element, semantic))
}

impl Builder {
    /// Of a read-only resource that is no array.
    pub fn handle(&mut self, resource: u32) -> Operand {
        self.emit(Inst::new(Op::Resource, Type::HANDLE).on(resource), &[Operand::NONE])
    }

    /// A constant with one float in each lane.
    pub fn floats(&mut self, lanes: usize, value: f32) -> Operand {
        self.splat(Scalar::Float.vector(lanes), value.to_bits().into())
    }

    /// An operand's first lane, repeated.
    pub fn spread(&mut self, operand: Operand, lanes: usize) -> Operand {
        self.swizzle(operand, std::iter::repeat_n(0, lanes))
    }

    /// An operation whose second operand is this float in each lane.
    pub fn with_float(&mut self, op: Op, first: Operand, value: f32) -> Operand {
        let second = self.floats(first.width(), value);
        self.op(op, &[first, second])
    }

    /// The same for one int.
    pub fn with_int(&mut self, op: Op, first: Operand, value: u32) -> Operand {
        let second = self.int(value);
        self.op(op, &[first, second])
    }

    /// Whether an int has any of these bits.
    pub fn has_bits(&mut self, word: Operand, bits: u32) -> Operand {
        let masked = self.with_int(Op::And, word, bits);
        self.with_int(Op::INe, masked, 0)
    }

    /// A `select` on one condition for all lanes.
    pub fn choose(&mut self, condition: Operand, first: Operand, second: Operand) -> Operand {
        let condition = self.spread(condition, first.width());
        self.op(Op::Select, &[condition, first, second])
    }
}
