//! From HLSL of model 6 to the program that the interpreter runs. Earlier models get there through their byte code.

use umbrage_hlsl::{IncludeResolver, Program, Source};
use umbrage_interface::Conventions;

use crate::hlsl::{conclude, lower};
use crate::{Compilation, Options, Output, Target, VulkanOptions, back_end};

/// Compiles one entry point to VSIR, with the registers and the layouts that its DXIL would have. The compilation's own
/// output is empty.
pub fn load_hlsl<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> (Option<umbrage_vsir::Program>, Compilation<'a>) {
    let vulkan = VulkanOptions { conventions: Some(Conventions::Direct3d), ..VulkanOptions::default() };
    let options = &Options { target: Target::Vsir, vulkan, ..options.clone() };
    let (analysis, mut loaded) = (umbrage_hlsl::analyse(source, &options.front_end(), includes), None);
    let compilation =
        conclude(analysis, options, |Program { mut module, entry_point, .. }, _, trace, diagnostics| {
            let entry = entry_point.ok_or(None)?;
            let mut program = lower(&mut module, entry, Vec::new(), options, trace, diagnostics)?.program;
            back_end::optimise(&mut program, options.profile, options, trace)?;
            loaded = Some(program);
            Ok(Output { bytes: Vec::new(), interface: None })
        });
    (loaded.filter(|_| compilation.output.is_some()), compilation)
}
