//! What byte code says about itself.

use umbrage_base::Diagnostic;
use umbrage_dxbc::{Container, Shader, Statistics};
use umbrage_interface::Interface;
use umbrage_spirv::Binding;

use crate::SpirvOptions;

#[derive(Clone, Debug)]
pub struct Reflection {
    /// Where reflection was stripped, resources are as the code declares them, and there are no buffers.
    pub interface: Interface,
    /// For each of the interface's resources, the binding that it has in SPIR-V.
    pub vulkan: Vec<Binding>,
    pub statistics: Option<Statistics>,
}

/// Reflects byte code. `options` are those that it is translated with, which may shift its Vulkan bindings.
pub fn reflect(code: &[u8], options: &SpirvOptions) -> Result<Reflection, Diagnostic> {
    crate::byte_code::refuse_effect(code)?;
    let (statistics, interface) = if crate::old_byte_code::recognises(code) {
        (None, crate::load(code)?.interface)
    } else {
        of_container(code)?
    };
    Ok(Reflection { vulkan: umbrage_spirv::bindings(&interface.resources, options), interface, statistics })
}

fn of_container(code: &[u8]) -> Result<(Option<Statistics>, Interface), Diagnostic> {
    let container = Container::parse(code)?;
    Ok(match crate::byte_code::dxil(&container) {
        Some(chunks) => (None, umbrage_dxil::reflect(&chunks)?),
        None => match Shader::from_container(container)? {
            Shader { origin: Some(_), statistics, interface, .. } => (statistics, interface),
            stripped => (stripped.statistics, stripped.into_program()?.interface),
        },
    })
}
