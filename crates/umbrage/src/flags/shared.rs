//! The flags that mean the same to FXC and DXC, and DXC's for Vulkan, which both commands take.

use std::path::Path;

use umbrage_interface::{BufferLayout, Conventions, RegisterClass};

use super::parse::FlagAction::{Checked, NoEffect, Several, Switch, Unsupported, Value};
use super::parse::{Flag, Outcome};
use super::{Arguments, Question};
use crate::container::Part;
use crate::spirv::SetAndBinding;
use crate::{Environment, FlowControl, Numbers, Optimisation, RootSignatureVersion, Shift, Target};

#[rustfmt::skip]
pub(super) const FLAGS: &[Flag] = &[
    (&["T"], Value("PROFILE", |a, it| a.profile = Some(it)), "the stage and model, such as ps_5_0 or ps_6_0"),
    (&["E"], Value("NAME", |a, it| a.options.entry_point = it), "the entry point, if not main"),
    (&["D"], Value("NAME[=VALUE]", |a, it| a.defines.push(it)), "define a macro"),
    (&["I"], Value("FOLDER", |a, it| a.include_folders.push(Path::new(it))), "look for includes here too"),
    (&["Fo"], Value("FILE", |a, it| a.object = Some(Path::new(it))), "write the code"),
    (&["Fc"], Value("FILE", |a, it| a.listing = Some(Path::new(it))), "write a listing"),
    (&["Ni"], Switch(|a| a.list_options.numbered = true), "number a listing's instructions"),
    (&["No"], Switch(|a| a.list_options.offsets = true), "give their offsets"),
    (&["Lx"], Switch(|a| a.list_options.numbers = Numbers::Hexadecimal), "list constants in hexadecimal"),
    (&["Fh"], Value("FILE", |a, it| a.header = Some(Path::new(it))), "write a C header"),
    (&["Vn"], Value("NAME", |a, it| a.header_variable = Some(it)), "the header's variable, if not g_ENTRY"),
    (&["Fe"], Value("FILE", |a, it| a.message_file = Some(Path::new(it))), "write errors and warnings here too"),
    (&["dumpbin"], Switch(|a| a.is_compiled = true), "the input is byte code"),
    (&["MF"], Value("FILE", |a, it| a.dependency_file = Some(Path::new(it))), "write a Make rule of the files read"),
    (&["Vi"], Switch(|a| a.shows_includes = true), "print each included file"),
    (&["Od"], Switch(|a| a.options.optimisation = Optimisation::Skip), "do not optimise"),
    (&["O0"], Switch(|a| a.options.optimisation = Optimisation::Level0), "optimisation level 0"),
    (&["O1"], Switch(|a| a.options.optimisation = Optimisation::Level1), "level 1, the default"),
    (&["O2"], Switch(|a| a.options.optimisation = Optimisation::Level2), "level 2"),
    (&["O3"], Switch(|a| a.options.optimisation = Optimisation::Level3), "level 3"),
    (&["WX"], Switch(|a| a.options.warnings_are_errors = true), "fail on a warning"),
    (&["no-warnings"], Switch(|a| a.hides_warnings = true), "print only errors"),
    (&["Vd"], Switch(|a| a.options.skip_validation = true), "lift Direct3D 9's limits on slots and dependent reads"),
    (&["Zi"], Switch(|a| a.options.debug = true), "the source, names and line numbers in SPIR-V"),
    (&["Zpr"], Switch(|a| a.options.row_major = Some(true)), "matrices are row-major"),
    (&["Zpc"], Switch(|a| a.options.row_major = Some(false)), "matrices are column-major, the default"),
    (&["Gis"], Switch(|a| a.options.ieee_strict = true), "keep floating-point arithmetic as written"),
    (&["Gfa"], Switch(|a| a.options.flow_control = FlowControl::Avoid), "avoid branches"),
    (&["Gfp"], Switch(|a| a.options.flow_control = FlowControl::Prefer), "prefer branches"),
    (&["Qstrip_reflect"], Switch(strip_reflection), "leave out reflection data"),
    (&["Qstrip_rootsignature"], Switch(|a| a.edits.strip.push(Part::RootSignature)), "leave out the root signature"),
    (&["Qstrip_debug"], Switch(|a| a.edits.strip.push(Part::Debug)), "leave out debug data"),
    (&["Qstrip_priv"], Switch(|a| a.edits.strip.push(Part::Private)), "leave out private data"),
    (&["setprivate"], Value("FILE", |a, it| a.edits.set_private = Some(Path::new(it))), "add this as private data"),
    (&["getprivate"], Value("FILE", |a, it| a.private_data = Some(Path::new(it))), "write the private data"),
    (&["setrootsignature"], Value("FILE", |a, it| a.edits.set_root_signature = Some(Path::new(it))), "add its root signature"),
    (&["verifyrootsignature"], Value("FILE", |a, it| a.edits.verify_root_signature = Some(Path::new(it))), "check against it"),
    (&["extractrootsignature"], Switch(|a| a.edits.extracts_root_signature = true), "the output is the root signature"),
    (&["force_rootsig_ver", "force-rootsig-ver"], Checked("PROFILE", root_signature_version), "rootsig_1_0 or rootsig_1_1"),
    (&["res_may_alias", "res-may-alias"], Switch(|a| a.options.resources_may_alias = true), "let two resources be the same memory"),
    (&["all_resources_bound", "all-resources-bound"], Switch(|a| a.options.all_resources_bound = true), "promise that all is bound"),
    (&["?", "help", "-help"], Switch(|a| a.question = Some(Question::Help)), "print this"),
    (&["nologo", "Cc", "Zsb", "Zss"], NoEffect, "no effect"),
];

#[rustfmt::skip]
pub(super) const VULKAN_FLAGS: &[Flag] = &[
    (&["dxil"], Switch(|a| a.options.target = Target::Dxil), "write DXIL, even for a model below 6"),
    (&["spirv"], Switch(|a| a.options.target = Target::Spirv), "write SPIR-V"),
    (&["wgsl"], Switch(|a| a.options.target = Target::Wgsl), "write WGSL; only Umbrage has this flag and the next four"),
    (&["msl"], Switch(|a| a.options.target = Target::Msl), "write MSL"),
    (&["glsl"], Switch(|a| a.options.target = Target::Glsl), "write GLSL"),
    #[cfg(feature = "naga")]
    (&["glsl-version="], Checked("VERSION", |a, it| a.options.versions.set_glsl(it)), "330 to 460, or 300es to 320es; 450 by default"),
    #[cfg(feature = "naga")]
    (&["msl-version="], Checked("VERSION", |a, it| a.options.versions.set_msl(it)), "1.0 to 3.2; 2.3 by default"),
    (&["fspv-target-env="], Checked("ENVIRONMENT", environment), "vulkan1.0 to vulkan1.3, or vulkan1.1spirv1.4"),
    (&["fspv-extension="], Checked("NAME", allow_extension), "use only such extensions; KHR stands for all of those"),
    (&["fspv-entrypoint-name="], Value("NAME", |a, it| a.options.spirv.entry_point = Some(it.into())), "the entry point's name in the module"),
    (&["fspv-debug="], Checked("WHAT", debug), "file, source, line or tool, as -Zi; vulkan-with-source for a debugger"),
    (&["fspv-reflect"], Switch(|a| a.options.spirv.reflect = true), "record semantics, HLSL's types and counters"),
    (&["fspv-preserve-interface"], Switch(|a| a.options.spirv.preserve_interface = true), "declare unused inputs too"),
    (&["fspv-preserve-bindings"], Switch(|a| a.options.vulkan.preserve_bindings = true), "declare unused resources too"),
    (&["fspv-flatten-resource-arrays"], Switch(|a| a.options.vulkan.flatten_resource_arrays = true), "a binding for each element"),
    (&["fspv-use-unknown-image-format"], Switch(|a| a.options.spirv.unknown_image_formats = true), "storage images have no format"),
    (&["fspv-enable-maximal-reconvergence"], Switch(|a| a.options.spirv.maximal_reconvergence = true), "declare maximal reconvergence"),
    (&["fvk-conventions="], Checked("NAME", conventions), "direct3d or dxc, whatever the model; only Umbrage has this flag"),
    (&["fvk-stage-io-order="], Checked("ORDER", varying_order), "locations follow the declarations (decl) or the alphabet (alpha)"),
    (&["fvk-invert-y"], Switch(|a| a.options.spirv.invert_y = true), "negate the y of the position"),
    (&["fvk-use-dx-position-w"], Switch(|a| a.options.spirv.direct3d_position_w = true), "a pixel's w is not a reciprocal"),
    (&["fvk-support-nonzero-base-vertex"], Switch(|a| a.options.spirv.subtract_base_vertex = true), "SV_VertexID leaves out the base vertex"),
    (&["fvk-support-nonzero-base-instance"], Switch(|a| a.options.spirv.subtract_base_instance = true), "SV_InstanceID leaves out the base instance"),
    (&["fvk-use-dx-layout"], Switch(|a| a.options.vulkan.layout = Some(BufferLayout::Direct3d)), "buffers have Direct3D's layout"),
    (&["fvk-use-gl-layout"], Switch(|a| a.options.vulkan.layout = Some(BufferLayout::OpenGl)), "strict std140 and std430"),
    (&["fvk-use-scalar-layout"], Switch(|a| a.options.vulkan.layout = Some(BufferLayout::Scalar)), "the scalar layout"),
    (&["fvk-b-shift"], Several("AMOUNT SPACE", |a, it| shift(a, "b", it)), "add to the bindings of b registers, in a space or in `all`"),
    (&["fvk-t-shift"], Several("AMOUNT SPACE", |a, it| shift(a, "t", it)), "of t registers"),
    (&["fvk-s-shift"], Several("AMOUNT SPACE", |a, it| shift(a, "s", it)), "of s registers"),
    (&["fvk-u-shift"], Several("AMOUNT SPACE", |a, it| shift(a, "u", it)), "of u registers"),
    (&["fspv-max-id"], Value("ID", |_, _| {}), "no effect"),
    (&["fspv-reduce-load-size", "fspv-fix-func-call-arguments", "fspv-use-emulated-heap"], NoEffect, "no effect"),
    (&["fvk-auto-shift-bindings"], Switch(|a| a.options.spirv.placement.shifts_all = true), "shift resources with no register too"),
    (&["auto-binding-space"], Checked("SET", default_set), "the space or the set of a resource that chooses none"),
    (&["fvk-bind-register", "vkbr"], Several("REGISTER SPACE BINDING SET", bind_register), "place a register, such as t0; then all need this"),
    (&["fvk-bind-globals"], Several("BINDING SET", |a, it| place(&mut a.options.spirv.placement.globals, it)), "place $Globals"),
    (&["fvk-bind-resource-heap"], Several("BINDING SET", |a, it| place(&mut a.options.spirv.placement.heaps[0], it)), "place ResourceDescriptorHeap"),
    (&["fvk-bind-sampler-heap"], Several("BINDING SET", |a, it| place(&mut a.options.spirv.placement.heaps[1], it)), "place SamplerDescriptorHeap"),
    (&["fvk-bind-counter-heap"], Several("BINDING SET", |a, it| place(&mut a.options.spirv.placement.heaps[2], it)), "place the heap's counters"),
    (&["fspv-use-vulkan-memory-model", "fspv-use-legacy-buffer-matrix-order", "fspv-use-descriptor-heap", "fspv-print-all"], Unsupported, "not supported"),
];

fn strip_reflection(arguments: &mut Arguments<'_>) {
    arguments.options.dxil.strips_reflection = true;
    arguments.edits.strip.push(Part::Reflection);
}

fn root_signature_version(arguments: &mut Arguments<'_>, text: &str) -> Outcome {
    let version = RootSignatureVersion::from_profile(text);
    arguments.options.root_signature_version =
        version.ok_or_else(|| format!("`{text}` is not rootsig_1_0 or rootsig_1_1"))?;
    Ok(())
}

fn environment(arguments: &mut Arguments<'_>, text: &str) -> Outcome {
    arguments.options.spirv.environment = Environment::from_name(&text.replace("spirv", "spv"))
        .ok_or_else(|| format!("`{text}` is not vulkan1.0, 1.1, 1.1spirv1.4, 1.2 or 1.3"))?;
    Ok(())
}

fn conventions(arguments: &mut Arguments<'_>, text: &str) -> Outcome {
    let conventions =
        Conventions::from_name(text).ok_or_else(|| format!("`{text}` is not direct3d or dxc"))?;
    arguments.options.vulkan.conventions = Some(conventions);
    Ok(())
}

fn allow_extension(arguments: &mut Arguments<'_>, name: &str) -> Outcome {
    if name != "KHR" && !name.starts_with("SPV_") {
        return Err(format!("`{name}` is neither KHR nor an extension of SPIR-V, such as SPV_KHR_multiview"));
    }
    arguments.options.spirv.extensions.push(name.into());
    Ok(())
}

fn debug(arguments: &mut Arguments<'_>, text: &str) -> Outcome {
    match text {
        "file" | "source" | "line" | "tool" => {}
        "vulkan" | "vulkan-with-source" | "rich" | "rich-with-source" => {
            arguments.options.spirv.debug_info = true
        }
        _ => return Err(format!("`{text}` is not file, source, line, tool or vulkan-with-source")),
    }
    arguments.options.debug = true;
    Ok(())
}

fn varying_order(arguments: &mut Arguments<'_>, text: &str) -> Outcome {
    arguments.options.vulkan.alphabetical_locations = match text {
        "alpha" => true,
        "decl" => false,
        _ => return Err(format!("`{text}` is not alpha or decl")),
    };
    Ok(())
}

fn shift(arguments: &mut Arguments<'_>, class: &str, values: &[&str]) -> Outcome {
    arguments.options.spirv.shifts.push(parse_shift(class, values[0], values[1])?);
    Ok(())
}

fn whole_number(text: &str) -> Result<u32, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number"))
}

fn default_set(arguments: &mut Arguments<'_>, text: &str) -> Outcome {
    let space = whole_number(text)?;
    (arguments.options.spirv.placement.default_set, arguments.options.dxil.default_space) =
        (space, Some(space));
    Ok(())
}

/// `values` are a binding and a set.
fn place(place: &mut Option<SetAndBinding>, values: &[&str]) -> Outcome {
    *place = Some((whole_number(values[1])?, whole_number(values[0])?));
    Ok(())
}

fn bind_register(arguments: &mut Arguments<'_>, values: &[&str]) -> Outcome {
    let (class, number) = values[0].split_at_checked(1).unwrap_or_default();
    let class = RegisterClass::from_name(class)
        .ok_or_else(|| format!("`{}` is no register, such as t0", values[0]))?;
    let register = (class, whole_number(values[1])?, whole_number(number)?);
    arguments
        .options
        .spirv
        .placement
        .registers
        .push((register, (whole_number(values[3])?, whole_number(values[2])?)));
    Ok(())
}

/// The shift of `-fvk-CLASS-shift AMOUNT SPACE`.
pub fn parse_shift(class: &str, amount: &str, space: &str) -> Result<Shift, String> {
    let number = |text: &str| text.parse().map_err(|_| format!("a shift needs whole numbers, not `{text}`"));
    Ok(Shift {
        class: RegisterClass::from_name(class).ok_or_else(|| format!("`{class}` is not b, t, s or u"))?,
        amount: number(amount)?,
        space: (space != "all").then(|| number(space)).transpose()?,
    })
}
