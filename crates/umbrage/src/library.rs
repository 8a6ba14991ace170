//! Libraries: which functions of a source are exported, and their way through the stages.

use umbrage_base::{Diagnostic, Span, Stage, codes};
use umbrage_dxbc::root_signature::{RootFlags, RootSignature};
use umbrage_hlsl_ir::{LibraryEntry, Module};
use umbrage_interface::SubobjectContents;
use umbrage_vsir::Library;

use crate::trace::Trace;
use crate::{Options, Target, back_end};

/// The exports that the options keep, under the names that they give. As in DXC, SPIR-V has every shader.
fn chosen(module: &Module, options: &Options) -> Result<Vec<LibraryEntry>, Diagnostic> {
    let is_spirv = options.target == Target::Spirv;
    let kept = module
        .exports
        .iter()
        .filter(|it| it.stage != Stage::Library || !is_spirv && !options.library.shaders_only);
    if is_spirv || options.library.exports.is_empty() {
        return Ok(kept.cloned().collect());
    }
    let mut entries = Vec::new();
    for item in
        options.library.exports.iter().flat_map(|list| list.split(';')).filter(|item| !item.is_empty())
    {
        let (names, own) = item.split_once('=').unwrap_or((item, item));
        let found = Vec::from_iter(kept.clone().filter(|entry| entry.name.rsplit("::").next() == Some(own)));
        if found.is_empty() {
            let message = format!("`-exports` names `{own}`, which is no shader and no exported function");
            return Err(Diagnostic::error(codes::MISSING_ENTRY_POINT, Span::NONE, message));
        }
        for (entry, name) in
            found.into_iter().flat_map(|entry| names.split(',').map(move |name| (entry, name)))
        {
            let scopes = &entry.name[..entry.name.len() - own.len()];
            entries.push(LibraryEntry { name: [scopes, name].concat(), ..entry.clone() });
        }
    }
    Ok(entries)
}

/// Lowers and optimises each export.
pub(crate) fn lower(
    module: &mut Module,
    options: &Options,
    trace: &mut Trace,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Library, Option<Diagnostic>> {
    let (entries, lowering) = (chosen(module, options)?, crate::hlsl::lowering(options, Vec::new()));
    let observe = &mut |pass: umbrage_hlsl_ir::Pass, text: &dyn Fn() -> String| trace.text(pass.name(), text);
    let mut programs = umbrage_hlsl_ir::lower_library(module, &entries, &lowering, diagnostics, observe)
        .ok_or_else(|| diagnostics.pop())?;
    for program in &mut programs {
        crate::hlsl::set_denormal_mode(program, options);
        trace.verify(umbrage_hlsl_ir::Pass::Lower.name(), program);
        trace.fault.take().map_or(Ok(()), Err)?;
        back_end::optimise(program, options.profile, options, trace)?;
    }
    let mut library =
        Library { profile: options.profile, programs, subobjects: std::mem::take(&mut module.subobjects) };
    if options.target.is_direct3d() {
        compile_root_signatures(&mut library, options)?;
    }
    Ok(library)
}

fn compile_root_signatures(library: &mut Library, options: &Options) -> Result<(), Diagnostic> {
    let exports =
        library.programs.iter_mut().filter_map(|it| it.interface.export.as_mut()?.root_signature.as_mut());
    let subobjects = library.subobjects.iter_mut().filter_map(|subobject| match &mut subobject.contents {
        SubobjectContents::GlobalRootSignature(written) => Some((written, RootFlags::empty())),
        SubobjectContents::LocalRootSignature(written) => Some((written, RootFlags::LOCAL_ROOT_SIGNATURE)),
        _ => None,
    });
    for (written, flags) in exports.map(|written| (written, RootFlags::empty())).chain(subobjects) {
        let mut signature =
            RootSignature::parse(&written.text, options.root_signature_version, written.span)?;
        signature.flags |= flags;
        written.bytes = signature.to_chunk();
    }
    Ok(())
}
