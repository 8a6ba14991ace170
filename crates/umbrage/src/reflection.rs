//! What byte code says about itself.

use umbrage_base::Diagnostic;
use umbrage_dxbc::{Container, Shader, Statistics};
use umbrage_interface::Interface;

use crate::dxil;

/// What [`reflect`] finds in byte code.
#[derive(Clone, Debug)]
pub struct Reflection {
    /// Where reflection was stripped, resources are as the code declares them, and there are no buffers.
    pub interface: Interface,
    /// For each of the interface's resources, the binding that it has in SPIR-V.
    #[cfg(feature = "spirv")]
    pub vulkan: Vec<crate::Binding>,
    /// The counts of instructions that DXBC records, unless they were stripped.
    pub statistics: Option<Statistics>,
}

/// Reflects byte code. `options` are those that it is translated with, which may shift its Vulkan bindings.
#[cfg_attr(not(feature = "spirv"), expect(unused_variables))]
pub fn reflect(code: &[u8], options: &crate::Options) -> Result<Reflection, Diagnostic> {
    crate::byte_code::refuse_effect(code)?;
    let (statistics, interface) = if crate::d3dbc::recognises(code) {
        (None, *crate::load(code)?.interface)
    } else {
        of_container(code)?
    };
    Ok(Reflection {
        #[cfg(feature = "spirv")]
        vulkan: umbrage_spirv::bindings(&interface.resources, &options.spirv),
        interface,
        statistics,
    })
}

fn of_container(code: &[u8]) -> Result<(Option<Statistics>, Interface), Diagnostic> {
    let container = Container::parse(code)?;
    if dxil::recognises(&container) {
        return Ok((None, dxil::reflect(&container)?));
    }
    Ok(match Shader::from_container(container)? {
        Shader { origin: Some(_), statistics, interface, .. } => (statistics, interface),
        stripped => (stripped.statistics, *stripped.into_program()?.interface),
    })
}
