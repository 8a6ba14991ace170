//! `umbrage reflect`, which describes a shader or an effect as JSON.

mod effect;
mod library;
mod shader;

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::Value;
use umbrage::files::{self, FileIncludes, STANDARD_STREAM, write_all};
use umbrage::interface::{Interface, Resource};
use umbrage::{Diagnostic, Model, Options, Profile, Reflection, Target};

use self::effect::effect;
use self::shader::{VulkanPlace, shader, shader_placed_by};
use crate::request::CompileRequest;
use crate::source_flags::{SourceFlags, one_of};
use crate::{CommandResult, Failure, fxc};

#[derive(Args)]
pub(crate) struct Reflect {
    /// Byte code or HLSL, or - for standard input
    file: PathBuf,
    /// The file to write
    #[arg(short, long, default_value = STANDARD_STREAM)]
    output: PathBuf,
    /// Which compilation of HLSL to describe, if not SPIR-V for model 6 and byte code before
    #[arg(long, value_parser = one_of(&[Target::Dxbc, Target::Dxil, Target::Spirv, Target::Wgsl, Target::Msl, Target::Glsl], Target::name))]
    target: Option<Target>,
    /// Shift Vulkan bindings, as for `compile`
    #[arg(long, num_args = 3, value_names = ["CLASS", "AMOUNT", "SPACE"])]
    shift: Vec<String>,
    /// The Vulkan descriptor set of descriptor heaps, as for `compile`
    #[arg(long, value_name = "SET")]
    heap_set: Option<u32>,
    #[command(flatten)]
    source: SourceFlags,
}

impl Reflect {
    pub(crate) fn run(&self) -> CommandResult {
        let (bytes, mut request) = (files::read(&self.file)?, self.source.request());
        let options = &mut request.arguments.options;
        (options.spirv.shifts, options.spirv.heap_set) = (fxc::shifts(&self.shift)?, self.heap_set);
        let json = match umbrage::is_byte_code(&bytes) && !self.target.is_some_and(Target::is_source) {
            true => self.of_byte_code(&bytes, options)?,
            false => self.of_source(&bytes, request)?,
        };
        Ok(write_all(&[(Path::new(&self.output), format!("{json:#}\n").as_bytes())])?)
    }

    fn of_byte_code(&self, code: &[u8], options: &Options) -> CommandResult<Value> {
        let json = if umbrage::effect::Effect::recognises(code) {
            effect(code, options)
        } else {
            umbrage::reflect(code, options).map(|reflection| shader(&reflection))
        };
        json.map_err(|error| self.failure(&error))
    }

    fn of_source(&self, source: &[u8], mut request: CompileRequest) -> CommandResult<Value> {
        let model =
            request.arguments.profile.and_then(|text| text.parse::<Profile>().ok()).map(|it| it.model);
        let is_for_vulkan =
            model >= Some(Model::V6_0) || request.arguments.options.vulkan != Default::default();
        let target = self.target.unwrap_or(if is_for_vulkan { Target::Spirv } else { Target::Dxbc });
        request.arguments.options.target = target;
        let output = request.compile(&self.file, source)?;
        if let Some(interface) = output.interface {
            let vulkan = umbrage::spirv::bindings(&interface.resources, &request.arguments.options.spirv);
            return Ok(shader(&Reflection { interface: *interface, vulkan, statistics: None }));
        }
        if model < Some(Model::Level9_0) {
            return self.of_byte_code(&output.bytes, &request.arguments.options);
        }
        // Byte code does not hold what places its resources in Vulkan, so the module is asked.
        request.arguments.options.target = Target::Spirv;
        let mut includes = FileIncludes::from(request.arguments.search_path(&self.file));
        let module = request.compile_with(&self.file, source, &mut includes, &mut String::new());
        let module = module.ok().and_then(|output| output.interface);
        let reflection = umbrage::reflect(&output.bytes, &request.arguments.options)
            .map_err(|error| self.failure(&error))?;
        Ok(shader_placed_by(&reflection, &|_, resource| place_in(module.as_deref()?, resource)))
    }

    fn failure(&self, error: &Diagnostic) -> Failure {
        format!("`{}`: {}", self.file.display(), error.message).into()
    }
}

/// Where a module has the resource that byte code has. An element of an array may be in the whole array's binding.
fn place_in(module: &Interface, resource: &Resource) -> Option<VulkanPlace> {
    let named = |name: &str| {
        module.resources.iter().find(|it| it.name == name && it.kind.class() == resource.kind.class())
    };
    let own = named(&resource.name).or_else(|| named(resource.name.split('[').next()?))?;
    Some(VulkanPlace::of(own, umbrage::spirv::bindings(std::slice::from_ref(own), &Default::default())[0]))
}
