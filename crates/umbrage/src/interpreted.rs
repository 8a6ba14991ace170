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
    let (programs, compilation) = load_hlsl_shaders(source, options, includes);
    (programs.into_iter().next(), compilation)
}

/// The same for a profile of one shader or of a library, which gives each export. With an error, there are none.
pub fn load_hlsl_shaders<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> (Vec<umbrage_vsir::Program>, Compilation<'a>) {
    let vulkan = VulkanOptions { conventions: Some(Conventions::Direct3d), ..VulkanOptions::default() };
    let options = &Options { target: Target::Vsir, vulkan, ..options.clone() };
    let (analysis, mut loaded) = (umbrage_hlsl::analyse(source, &options.front_end(), includes), Vec::new());
    let compilation =
        conclude(analysis, options, |Program { mut module, entry_point, .. }, _, trace, diagnostics| {
            if options.profile.stage == crate::Stage::Library {
                loaded = crate::library::lower(&mut module, options, trace, diagnostics)?.programs;
            } else {
                let entry = entry_point.ok_or(None)?;
                let mut program = lower(&mut module, entry, Vec::new(), options, trace, diagnostics)?.program;
                back_end::optimise(&mut program, options.profile, options, trace)?;
                loaded.push(program);
            }
            Ok(Output::new(Vec::new(), None))
        });
    loaded.retain(|_| compilation.output.is_some());
    (loaded, compilation)
}
