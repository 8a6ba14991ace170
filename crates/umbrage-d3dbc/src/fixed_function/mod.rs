//! The state of Direct3D 9's pipeline that Vulkan's lacks, spelled out in VSIR. [`emulate()`] adds the [`FixedFunction`]
//! state to a program, and gives its varyings their locations.

mod emulate;
mod linking;
mod pixel;
mod shader;
mod state;
mod vertex;

pub use emulate::emulate;
pub use linking::{Link, Linking};
pub(crate) use linking::{SPARE_LOCATION, location_of};
pub use state::{FixedFunction, Parameter, Setting, Supply};
use umbrage_base::Model;
use umbrage_interface::{ComponentType, Element, Interface, Interpolation, Precision, SystemValue};

/// Whether a shader is of models 1 to 3.
fn is_of_direct3d_9(interface: &Interface) -> bool {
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
        varying: None,
        row: 0,
    }
}

pub(crate) fn is_named(element: &Element, semantic: &str) -> bool {
    element.system_value == SystemValue::None && element.semantic.eq_ignore_ascii_case(semantic)
}

fn find(elements: &[Element], semantic: &str, index: u32) -> Option<usize> {
    elements.iter().position(|element| element.index == index && is_named(element, semantic))
}
