//! The command line of `vkd3d-compiler`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use umbrage::files::{self, STANDARD_STREAM};
use umbrage::flags::Arguments;
use umbrage::{Dialect, Linking, SpirvOptions, Target};

use crate::CommandResult;
use crate::messages::MessageFormat;
use crate::request::CompileRequest;

/// Compiles HLSL, and translates or lists byte code, with the options of vkd3d-compiler.
#[derive(Parser)]
#[command(name = "vkd3d-compiler", version, args_override_self = true)]
#[command(after_help = crate::arguments::examples(&["vkd3d-compiler -x dxbc-tpf -o blur.spv blur.dxbc"]))]
struct Vkd3dArguments {
    /// The source or the byte code, or - for standard input
    #[arg(default_value = STANDARD_STREAM)]
    file: PathBuf,
    /// The file to write, or - for standard output
    #[arg(short, long, default_value = STANDARD_STREAM)]
    output: PathBuf,
    /// The type of the source, if its bytes should not decide
    #[arg(short = 'x', value_name = "TYPE")]
    source_type: Option<SourceType>,
    /// The type of the output
    #[arg(short = 'b', value_name = "TYPE")]
    target_type: Option<TargetType>,
    /// The function to compile
    #[arg(short, long, default_value = "main")]
    entry: String,
    /// The stage and model, such as ps_5_0
    #[arg(short, long)]
    profile: Option<String>,
    /// Only preprocess
    #[arg(short = 'E')]
    preprocess: bool,
    /// The orientation of a matrix that declares none
    #[arg(long, value_parser = ["column", "row"])]
    matrix_storage_order: Option<String>,
    /// Allow the semantics of models 1 to 3
    #[arg(long)]
    semantic_compat_map: bool,
    /// Allow uniforms of the type half
    #[arg(long)]
    allow_half_globals: bool,
    /// Compile an effect whose shared parameters come from a pool
    #[arg(long)]
    child_effect: bool,
    /// Keep the buffers of an effect that have no variables
    #[arg(long)]
    fx_include_empty_buffers: bool,
    /// Only upper-left, as Vulkan has it
    #[arg(long, value_parser = ["upper-left"])]
    fragment_coordinate_origin: Option<String>,
    /// How raw and structured UAVs are bound
    #[arg(long, value_parser = ["buffer-texture", "storage-buffer"])]
    buffer_uav: Option<String>,
    /// No effect: listings have Microsoft's form
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    formatting: Option<String>,
    /// Take double for float in models 1 to 3
    #[arg(long)]
    alias_double_as_float: bool,
    /// No effect: this is always so
    #[arg(long)]
    strip_debug: bool,
    /// List the types of source
    #[arg(long)]
    print_source_types: bool,
    /// List the types of output for the type of source
    #[arg(long)]
    print_target_types: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum SourceType {
    DxbcTpf,
    Hlsl,
    D3dbc,
    DxbcDxil,
    Fx,
    Tx,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum TargetType {
    SpirvBinary,
    SpirvText,
    D3dAsm,
    D3dbc,
    DxbcTpf,
    Fx,
}

impl SourceType {
    fn targets(self) -> &'static [TargetType] {
        use TargetType::*;
        match self {
            Self::Hlsl => &[DxbcTpf, SpirvBinary, SpirvText, D3dAsm, D3dbc, Fx],
            Self::Fx | Self::Tx => &[D3dAsm],
            _ => &[SpirvBinary, SpirvText, D3dAsm],
        }
    }
}

fn print_types<T: ValueEnum>(title: &str, types: &[T]) -> CommandResult {
    let names =
        types.iter().filter_map(T::to_possible_value).map(|value| format!("  {}\n", value.get_name()));
    let text = format!("Supported {title} types:\n{}", names.collect::<String>());
    Ok(files::write_all(&[(Path::new(STANDARD_STREAM), text.as_bytes())])?)
}

pub(crate) fn run(arguments: &[OsString]) -> CommandResult {
    let arguments = Vkd3dArguments::try_parse_from(arguments).unwrap_or_else(crate::leave);
    if arguments.print_source_types {
        return print_types("source", SourceType::value_variants());
    } else if arguments.print_target_types {
        return print_types("target", arguments.source_type.unwrap_or(SourceType::DxbcTpf).targets());
    }
    let bytes = files::read(&arguments.file)?;
    let is_byte_code = umbrage::is_byte_code(&bytes);
    let source =
        arguments.source_type.unwrap_or(if is_byte_code { SourceType::DxbcTpf } else { SourceType::Hlsl });
    let target = arguments.target_type.unwrap_or(source.targets()[0]);
    if is_byte_code == (source == SourceType::Hlsl) {
        return Err(format!("`{}` is not of the type that -x names", arguments.file.display()).into());
    } else if !source.targets().contains(&target) {
        return Err("this source has no such target; --print-target-types lists those that it has".into());
    }

    let mut request = Arguments { profile: arguments.profile.as_deref(), ..Arguments::default() };
    request.options.entry_point = &arguments.entry;
    request.options.row_major = arguments.matrix_storage_order.as_deref().map(|order| order == "row");
    request.options.unbounded_tables = true;
    request.options.doubles_are_floats = arguments.alias_double_as_float;
    request.options.effect.is_child = arguments.child_effect;
    request.options.effect.keeps_empty_buffers = arguments.fx_include_empty_buffers;
    request.options.ignore_reflection = true;
    request.options.spirv = SpirvOptions::as_vkd3d();
    (request.options.linking, request.options.direct3d_9.boolean_rows) = (Linking::ByRegister, true);
    if arguments.buffer_uav.as_deref() == Some("storage-buffer") {
        request.options.spirv.buffers = umbrage::spirv::BufferDescriptors::StorageViews;
    }
    if arguments.semantic_compat_map || arguments.allow_half_globals {
        request.options.dialect = Dialect::Compatible;
    }
    let output = Some(&*arguments.output);
    match target {
        _ if arguments.preprocess => (request.preprocessed, request.only_preprocesses) = (output, true),
        TargetType::D3dAsm => (request.listing, request.is_compiled) = (output, is_byte_code),
        TargetType::SpirvText => (request.listing, request.options.target) = (output, Target::Spirv),
        TargetType::SpirvBinary => (request.object, request.options.target) = (output, Target::Spirv),
        TargetType::D3dbc | TargetType::DxbcTpf | TargetType::Fx => request.object = output,
    }
    CompileRequest::new(request, MessageFormat::Fxc).run_on(&arguments.file, bytes)
}
