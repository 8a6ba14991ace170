//! Umbrage's own command line.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, CommandFactory, Parser, Subcommand};
use umbrage::flags::Arguments;
use umbrage::{Environment, ListOptions, Numbers, Optimisation, Options, Target, files};

use crate::build::Build;
use crate::extract::Extract;
use crate::messages::MessageFormat;
use crate::reflect::Reflect;
use crate::request::CompileRequest;
use crate::run::{Diff, RunCommand};
use crate::source_flags::{SourceFlags, one_of};
use crate::{CommandResult, Failure, fxc};
use umbrage::files::STANDARD_STREAM;

/// Compiles HLSL for Direct3D, Vulkan, WebGPU, Metal and OpenGL.
#[derive(Parser)]
#[command(name = "umbrage", version)]
struct CommandLine {
    #[command(subcommand)]
    command: UmbrageCommand,
}

#[derive(Subcommand)]
enum UmbrageCommand {
    /// Compile one entry point or an effect, or translate byte code
    #[command(after_help = examples(&["compile blur.hlsl -T ps_6_0 -o blur.spv", "compile blur.hlsl -T ps_5_0 -E main -DRADIUS=4 -o blur.dxbc"]))]
    Compile(Box<Compile>),
    /// Compile all the shaders of a manifest that have changed
    #[command(after_help = examples(&["build", "build shaders.toml --jobs 2"]))]
    Build(Build),
    /// List byte code, an effect or a root signature
    #[command(after_help = examples(&["dis blur.dxbc", "dis blur.dxbc --exact -o blur.asm"]))]
    Dis {
        /// The byte code, or - for standard input
        file: PathBuf,
        /// The listing to write
        #[arg(short, long, default_value = STANDARD_STREAM)]
        output: PathBuf,
        /// Print floats so that `asm` gives the same bits back
        #[arg(long)]
        exact: bool,
    },
    /// Assemble a listing to byte code
    #[command(after_help = examples(&["asm blur.asm -o blur.dxbc"]))]
    Asm {
        /// The listing, or - for standard input
        file: PathBuf,
        /// The file to write, or - for standard output
        #[arg(short, long)]
        output: PathBuf,
    },
    /// Print a shader's interface, or an effect's parameters and techniques, as JSON
    #[command(after_help = examples(&["reflect blur.dxbc", "reflect blur.hlsl -T ps_6_0 --target spirv"]))]
    Reflect(Box<Reflect>),
    /// Write the shaders of each pass of an effect, as byte code or SPIR-V
    #[command(after_help = examples(&["extract basic.fx -T fx_2_0 -o passes"]))]
    Extract(Box<Extract>),
    /// Run a shader on the CPU, and print its outputs
    #[command(after_help = examples(&["run blur.hlsl -T ps_6_0 --set tint=1,0,0,1", "run blur.hlsl -T ps_6_0 --size 64x48 -o blur.png"]))]
    Run(Box<RunCommand>),
    /// Run two shaders on the same inputs, and report the first output that differs
    #[command(after_help = examples(&["diff old.dxbc blur.hlsl"]))]
    Diff(Box<Diff>),
    /// Serve an editor, by the language server protocol on standard input and output
    #[command(after_help = examples(&["lsp"]))]
    Lsp {
        /// Has no effect; some editors pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Compile with the flags of fxc.exe; `umbrage fxc /?` lists them
    Fxc,
    /// Compile with the flags of dxc; `umbrage dxc -help` lists them
    Dxc,
    /// Compile with the options of vkd3d-compiler
    Vkd3dCompiler,
    /// List and change a container's chunks, with the options of vkd3d-dxbc
    Vkd3dDxbc,
    /// Print a script that completes these commands in a shell
    #[command(after_help = examples(&["completions bash"]))]
    Completions { shell: clap_complete::Shell },
}

pub(crate) fn examples(lines: &[&str]) -> String {
    lines.iter().fold("Examples:".to_owned(), |text, line| text + "\n  umbrage " + line)
}

#[derive(Args)]
struct Compile {
    /// The HLSL source or the byte code, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    source: SourceFlags,
    /// The file to write, or - for standard output
    #[arg(short, long, required_unless_present = "dump_after")]
    output: Option<PathBuf>,
    /// What to write, where the output's extension does not say
    #[arg(long, value_parser = one_of(Target::ALL, Target::name))]
    target: Option<Target>,
    /// Write a Make rule that names the files read
    #[arg(long, value_name = "FILE", requires = "output")]
    depfile: Option<PathBuf>,
    /// Print the program as it is after this pass
    #[arg(long, value_name = "PASS", value_parser = PossibleValuesParser::new(umbrage::pass_names()))]
    dump_after: Option<String>,

    /// Keep floating-point arithmetic in the order written
    #[arg(long)]
    ieee_strict: bool,
    /// Do only what the source demands
    #[arg(long)]
    no_optimise: bool,
    /// Fail on a warning
    #[arg(long)]
    deny_warnings: bool,
    /// Put the source and its variables in SPIR-V, for a debugger
    #[arg(short = 'g', long)]
    debug: bool,
    /// The oldest Vulkan that must accept the SPIR-V
    #[arg(long, value_parser = one_of(Environment::ALL, Environment::name))]
    target_env: Option<Environment>,
    /// The version of GLSL: 330 to 460, or 300es to 320es [default: 450]
    #[arg(long, value_name = "VERSION")]
    glsl_version: Option<String>,
    /// The version of Metal's shading language [default: 2.3]
    #[arg(long, value_name = "VERSION")]
    msl_version: Option<String>,
    /// Add to the Vulkan bindings of a class of register (b, t, s or u), in one space or in `all`
    #[arg(long, num_args = 3, value_names = ["CLASS", "AMOUNT", "SPACE"])]
    shift: Vec<String>,
    /// Negate the y of the position written, for Vulkan
    #[arg(long)]
    invert_y: bool,
    /// Let the driver assume that floats are finite, so that the SPIR-V needs no float controls
    #[arg(long)]
    finite_floats: bool,
    /// Declare maximal reconvergence in SPIR-V that has wave operations
    #[arg(long)]
    maximal_reconvergence: bool,
    /// The Vulkan descriptor set of DXIL's descriptor heaps, if not 7
    #[arg(long, value_name = "SET")]
    heap_set: Option<u32>,
    #[command(flatten)]
    direct3d_9: crate::direct3d_9::Direct3d9Flags,
}

pub(crate) fn run(arguments: &[OsString]) -> CommandResult {
    // DXC's users know it by this spelling, which clap would take for two short flags.
    let arguments =
        arguments.iter().map(|word| if word == "-HV" { OsStr::new("--hlsl-version") } else { word });
    match CommandLine::try_parse_from(arguments).unwrap_or_else(crate::leave).command {
        UmbrageCommand::Compile(compile) => {
            compile.request().and_then(|request| request.run()).map_err(|failure| {
                failure.report_as(compile.source.message_format);
                Failure::Reported
            })
        }
        UmbrageCommand::Build(build) => build.run(),
        UmbrageCommand::Dis { file, output, exact } => {
            let list_options = ListOptions {
                numbers: if exact { Numbers::Exact } else { Numbers::Rounded },
                ..ListOptions::default()
            };
            let arguments = Arguments {
                input: Some(&file),
                listing: Some(&output),
                is_compiled: true,
                list_options,
                ..Arguments::default()
            };
            CompileRequest::new(arguments, MessageFormat::Human).run()
        }
        UmbrageCommand::Asm { file, output } => {
            let arguments = Arguments { input: Some(&file), object: Some(&output), ..Arguments::default() };
            CompileRequest { is_assembly: true, ..CompileRequest::new(arguments, MessageFormat::Human) }.run()
        }
        UmbrageCommand::Reflect(reflect) => reflect.run(),
        UmbrageCommand::Extract(extract) => extract.run(),
        UmbrageCommand::Lsp { .. } => crate::lsp::run(),
        UmbrageCommand::Run(run) => run.run(),
        UmbrageCommand::Diff(diff) => diff.run(),
        UmbrageCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "umbrage", &mut script);
            Ok(files::write_all(&[(Path::new(STANDARD_STREAM), &script)])?)
        }
        UmbrageCommand::Fxc
        | UmbrageCommand::Dxc
        | UmbrageCommand::Vkd3dCompiler
        | UmbrageCommand::Vkd3dDxbc => Err("this must be the first argument".into()),
    }
}

impl Compile {
    fn request(&self) -> CommandResult<CompileRequest<'_>> {
        let base = self.source.request().arguments;
        let mut options = Options {
            target: self.target()?,

            optimisation: if self.no_optimise { Optimisation::Skip } else { Optimisation::default() },
            ieee_strict: self.ieee_strict,
            debug: self.debug,
            warnings_are_errors: self.deny_warnings,

            dump_after: self.dump_after.as_deref(),
            ..base.options.clone()
        };
        self.glsl_version.iter().try_for_each(|text| options.versions.set_glsl(text))?;
        self.msl_version.iter().try_for_each(|text| options.versions.set_msl(text))?;
        options.spirv.environment = self.target_env.unwrap_or_default();
        options.spirv.debug_info = self.debug;
        options.spirv.invert_y = self.invert_y;
        options.spirv.finite_floats = self.finite_floats;
        options.spirv.maximal_reconvergence = self.maximal_reconvergence;
        options.spirv.heap_set = self.heap_set;
        self.direct3d_9.apply(&mut options);
        options.spirv.shifts = fxc::shifts(&self.shift)?;
        let arguments = Arguments {
            input: Some(&self.file),
            object: self.output.as_deref(),
            dependency_file: self.depfile.as_deref(),
            options,
            ..base
        };
        Ok(CompileRequest::new(arguments, self.source.message_format))
    }

    fn target(&self) -> CommandResult<Target> {
        if let Some(target) = self.target {
            return Ok(target);
        }
        let Some(output) = &self.output else { return Ok(Target::Dxbc) };
        match output.extension().and_then(|it| Target::of_extension(&it.to_string_lossy())) {
            Some(target) => Ok(target),
            _ if output == Path::new(STANDARD_STREAM) => Err("standard output needs `--target`".into()),
            _ => Err(format!(
                "`{}` does not end in .dxbc, .dxil, .cso, .fxb, .spv, .wgsl, .metal, .glsl or .vsir, so give `--target`",
                output.display()
            )
            .into()),
        }
    }
}
