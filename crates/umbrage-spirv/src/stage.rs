//! The entry point: its execution modes, what it does around the program's code, and a hull shader's phases.

use spirv::{BuiltIn, Capability, ExecutionMode as Mode, ExecutionModel, Op as Spv, Scope, StorageClass};
use umbrage_base::{Diagnostic, Sources, Span, Stage};
use umbrage_interface::{
    Conventions, Domain, InputPrimitive, OutputTopology, Partitioning, ResourceFlags, ShaderFlags,
    SystemValue, TessellatorOutput, WhichSignature,
};
use umbrage_vsir::{EntryPoint, Function, Library, Program};

use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection, OperandWords, SpirvScalar};
use crate::usage::library_usage;
use crate::{Denormals, Environment, Options, program_bindings};

/// Translates a program that passes [`umbrage_vsir::verify`] and has been through `to_ssa`. With `sources`, the
/// module has names and line numbers.
pub fn write(
    program: &Program,
    options: &Options,
    sources: Option<&Sources>,
) -> Result<Vec<u32>, Diagnostic> {
    let no_function = Function::default();
    let layout = options.layout.as_ref().map(|layout| layout.of_stage(program.interface.profile.stage));
    let mut emitter =
        SpirvEmitter::new(program, options, program_bindings(program, options)?, sources, &no_function);
    emitter.layout = layout.as_ref();
    emitter.write_entry_point(options.entry_point.as_deref().unwrap_or("main"), &[program]);
    emitter.finish()
}

/// The same for the shaders of a library, each under its own name. Vulkan links nothing, so functions are left out.
pub fn write_library(
    library: &Library,
    options: &Options,
    sources: Option<&Sources>,
) -> Result<Vec<u32>, Diagnostic> {
    let programs =
        Vec::from_iter(library.programs.iter().filter(|it| it.interface.profile.stage != Stage::Library));
    let Some(first) = programs.first() else {
        return Err(Diagnostic::unsupported(Span::NONE, "a library with no shader in it, in SPIR-V"));
    };
    let of_stage =
        |program: &&Program| options.layout.as_ref().map(|it| it.of_stage(program.interface.profile.stage));
    let (layouts, no_function) = (Vec::from_iter(programs.iter().map(of_stage)), Function::default());
    let mut emitter =
        SpirvEmitter::new(first, options, program_bindings(first, options)?, sources, &no_function);
    let environments = programs.iter().map(|program| options.environment.for_shader(&program.interface));
    emitter.module.environment = environments.fold(Environment::Default, Environment::max);
    for (at, usage) in library_usage(&programs).into_iter().enumerate() {
        emitter.start_program(programs[at], usage, sources);
        emitter.layout = layouts[at].as_ref();
        let name = programs[at].interface.export.as_ref().map_or("main", |export| &export.name);
        emitter.write_entry_point(name, if at == 0 { &programs } else { &[] });
    }
    emitter.finish()
}

impl<'a> SpirvEmitter<'a> {
    /// It also declares the resources that the interface keeps though none of `users` names them, if there are any users.
    fn write_entry_point(&mut self, name: &str, users: &[&Program]) {
        if self.stage == Stage::Node {
            self.refuse("a work graph");
            return;
        } else if !Stage::CLASSIC.contains(&self.stage) && self.module.environment < Environment::PIPELINES {
            let stage = self.stage.long_name();
            return self.reject(format!(
                "a {stage} shader needs SPIR-V 1.4; pass -fspv-target-env=vulkan1.2, or a later one"
            ));
        }
        if !self.options.captures.is_empty() {
            self.captures = self.declare_captures();
        }
        let program = self.program;
        let entry = match &program.entry_point {
            &EntryPoint::Main(main) => self.translate(&program.functions[main]),
            EntryPoint::Hull { control_point, patch_constants } => {
                self.hull_phases(*control_point, patch_constants)
            }
        };
        self.declare_unused_elements();
        if !users.is_empty() {
            self.declare_unused_resources(users);
        }
        let model = self.entry_point(entry);
        for (op, operands) in std::mem::take(&mut self.inline_modes) {
            self.module.write(
                ModuleSection::Modes,
                op,
                0,
                0,
                &[&[self.module.entry], &operands[..]].concat(),
            );
        }
        self.describe_entry_point(entry, name);
        self.module.declare_entry_point(model, name);
    }

    fn finish(mut self) -> Result<Vec<u32>, Diagnostic> {
        if self.options.reflect {
            self.reflect_resources();
        }
        self.check_heap_set();
        let is_named =
            |name: &String| self.program.interface.inline_spirv.iter().any(|it| it.extensions.contains(name));
        if let Some(name) =
            self.module.extensions().iter().find(|name| !self.options.allows(name) && !is_named(name))
        {
            self.reject(format!(
                "the shader needs the extension {name}, which `-fspv-extension` does not allow"
            ));
        }
        self.refusal.take().map_or_else(|| self.module.finish(), Err)
    }

    /// Each invocation makes its control point, and then the first makes the patch constants.
    fn hull_phases(&mut self, control_point: Option<usize>, patch_constants: &[usize]) -> Id {
        let (functions, has_control_point) = (&self.program.functions, control_point.is_some());
        let phases = control_point.iter().chain(patch_constants);
        let functions: OperandWords = phases.map(|&phase| self.translate(&functions[phase])).collect();
        let (control_point, patch) = functions.split_at(has_control_point.into());
        let call = |this: &mut Self, functions: &[Id]| {
            let void = this.module.global(Spv::TypeVoid, 0, &[]);
            for &function in functions {
                this.module.op(Spv::FunctionCall, void, &[function]);
            }
            true
        };
        self.define_function(|this| {
            let invocation = this.read_builtin(BuiltIn::InvocationId);
            call(this, control_point);
            if !has_control_point {
                this.pass_control_point_through(invocation);
            }
            if this.usage.reads_outputs {
                let operands =
                    [Scope::Workgroup as u32, Scope::Invocation as u32, 0].map(|word| this.module.uint(word));
                this.module.void(Spv::ControlBarrier, &operands);
            }
            let operands = [invocation, this.module.uint(0)];
            let is_first = this.module.compute(Spv::IEqual, SpirvScalar::Bool, 1, &operands);
            this.when(is_first, |this| call(this, patch));
            this.module.void(Spv::Return, &[]);
        })
    }

    fn pass_control_point_through(&mut self, invocation: Id) {
        let inputs = self.elements(WhichSignature::Input);
        for (index, output) in self.elements(WhichSignature::Output).iter().enumerate() {
            let Some(input) = inputs
                .iter()
                .position(|input| (input.register, input.mask) == (output.register, output.mask))
            else {
                continue;
            };
            let (from, value) = self.read_element(WhichSignature::Input, input, Some(invocation), 0b1111);
            let to = self.element_variable(WhichSignature::Output, index).number;
            let value = self.module.cast_swizzled(value, from, to);
            self.write_element(WhichSignature::Output, index, (1 << output.width()) - 1, value);
        }
        self.flush_outputs();
    }

    /// Whether it has rasteriser-ordered views. The whole shader is then one critical section.
    pub(crate) fn is_ordered(&self) -> bool {
        let resources = &self.program.interface.resources;
        self.stage == Stage::Pixel
            && resources.iter().any(|resource| resource.flags.contains(ResourceFlags::RASTERISER_ORDERED))
    }

    pub(crate) fn prologue(&mut self) {
        if self.is_ordered() {
            self.module.void(Spv::BeginInvocationInterlockEXT, &[]);
        }
        // Vulkan shades each sample only if the code refers to such an input.
        if self.program.interface.flags.contains(ShaderFlags::PER_SAMPLE) && !self.reads_per_sample_input() {
            self.read_builtin(BuiltIn::SampleId);
        }
        if self.stage != Stage::Geometry {
            self.write_point_size();
        }
    }

    fn reads_per_sample_input(&self) -> bool {
        let mut loads = self.function.having(umbrage_vsir::ops![LoadInput]);
        loads.any(|(_, load)| self.program.interface.inputs[load.target as usize].is_per_sample())
    }

    pub(crate) fn epilogue(&mut self) {
        if self.is_ordered() {
            self.module.void(Spv::EndInvocationInterlockEXT, &[]);
        }
    }

    /// Direct3D's points are one pixel wide, and Vulkan's have no size unless the shader gives one.
    pub(crate) fn write_point_size(&mut self) {
        let interface = &self.program.interface;
        let may_make_points = match self.stage {
            _ if !self.follows_direct3d() => false,
            Stage::Vertex => true,
            _ if self.options.no_late_point_size => false,
            Stage::Domain => {
                self.tessellator_output() == Some(TessellatorOutput::Point)
                    || interface.flags.contains(ShaderFlags::MAY_MAKE_POINTS)
            }
            Stage::Geometry => interface.state.topologies[0] == Some(OutputTopology::Points),
            _ => false,
        };
        let writes = |value| interface.outputs.iter().any(|output| output.system_value == value);
        if may_make_points && writes(SystemValue::Position) && !writes(SystemValue::PointSize) {
            let operands = [
                self.builtin(BuiltIn::PointSize, StorageClass::Output, [0; 2]),
                self.module.reals(SpirvScalar::Float, 1, 1.0),
            ];
            self.module.void(Spv::Store, &operands);
        }
    }

    fn tessellator_output(&self) -> Option<TessellatorOutput> {
        self.program.interface.state.tessellator_output.or(self.options.tessellator_output)
    }

    fn entry_point(&mut self, entry: Id) -> ExecutionModel {
        self.module.entry = entry;
        let model = match self.stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Hull => {
                self.module.mode(Mode::OutputVertices, &[self.vertices(WhichSignature::Output)]);
                self.tessellation_modes();
                ExecutionModel::TessellationControl
            }
            Stage::Domain => {
                self.tessellation_modes();
                ExecutionModel::TessellationEvaluation
            }
            Stage::Geometry => {
                self.geometry_modes();
                ExecutionModel::Geometry
            }
            Stage::Pixel => {
                self.pixel_modes();
                ExecutionModel::Fragment
            }
            Stage::Compute => ExecutionModel::GLCompute,
            Stage::Amplification | Stage::Mesh => self.mesh_model(),
            _ => self.ray_model(),
        };
        if self.stage.has_groups() {
            self.declare_thread_group();
            if self.usage.groups_quads {
                self.group_quads();
            }
        }
        if self.options.maximal_reconvergence && self.module.has_capability(Capability::GroupNonUniform) {
            self.module.extension("SPV_KHR_maximal_reconvergence", None, Capability::Shader);
            self.module.mode(Mode::MaximallyReconvergesKHR, &[]);
        }
        self.feedback_mode();
        for bits in self.module.float_widths() {
            let denormals = self.denormals(bits).map(|denormals| match denormals {
                Denormals::Preserve => (Capability::DenormPreserve, Mode::DenormPreserve),
                Denormals::Flush => (Capability::DenormFlushToZero, Mode::DenormFlushToZero),
            });
            let specials = (Capability::SignedZeroInfNanPreserve, Mode::SignedZeroInfNanPreserve);
            for (capability, mode) in denormals.into_iter().chain(self.keeps_specials().then_some(specials)) {
                self.module.extension("SPV_KHR_float_controls", Some(Environment::Vulkan1_2), capability);
                self.module.mode(mode, &[bits]);
            }
        }
        model
    }

    /// Whether NaN, infinities and negative zero must survive the driver's optimiser.
    fn keeps_specials(&self) -> bool {
        let is_strict = self.program.interface.flags.contains(ShaderFlags::IEEE_STRICT);
        !self.options.finite_floats && (self.follows_direct3d() || is_strict)
    }

    /// Whether corner cases get Direct3D's results, at the cost of guards and features. Under DXC's conventions they
    /// get Vulkan's own.
    pub(crate) fn follows_direct3d(&self) -> bool {
        self.program.interface.conventions == Conventions::Direct3d
    }

    /// What the shader itself asks for comes before the options.
    fn denormals(&self, bits: u32) -> Option<Denormals> {
        let flags = self.program.interface.flags;
        match bits {
            32 if flags.contains(ShaderFlags::PRESERVE_DENORMALS) => Some(Denormals::Preserve),
            32 if flags.contains(ShaderFlags::FLUSH_DENORMALS) => Some(Denormals::Flush),
            _ => self.options.denormals[bits.ilog2() as usize - 4],
        }
    }

    fn group_quads(&mut self) {
        let (capability, mode) = match umbrage_vsir::analysis::has_square_quads(self.program) {
            true => (Capability::ComputeDerivativeGroupQuadsKHR, Mode::DerivativeGroupQuadsKHR),
            false => (Capability::ComputeDerivativeGroupLinearKHR, Mode::DerivativeGroupLinearKHR),
        };
        self.module.extension("SPV_KHR_compute_shader_derivatives", None, capability);
        self.module.mode(mode, &[]);
    }

    fn add_modes(&mut self, modes: &[Option<Mode>]) {
        modes.iter().flatten().for_each(|&mode| self.module.mode(mode, &[]));
    }

    fn tessellation_modes(&mut self) {
        self.module.capability(Capability::Tessellation);
        let state = &self.program.interface.state;
        let domain = state.domain.map(|domain| match domain {
            Domain::Isoline => Mode::Isolines,
            Domain::Triangle => Mode::Triangles,
            Domain::Quad => Mode::Quads,
        });
        let spacing =
            state.partitioning.or(self.options.partitioning).map(|partitioning| match partitioning {
                Partitioning::Integer | Partitioning::Pow2 => Mode::SpacingEqual,
                Partitioning::FractionalOdd => Mode::SpacingFractionalOdd,
                Partitioning::FractionalEven => Mode::SpacingFractionalEven,
            });
        // Vulkan wants a winding even for points and lines.
        let output = self.tessellator_output();
        // OpenGL's domain is upside down.
        let is_mirrored = self.module.environment == Environment::OpenGl4_5;
        let winding = output.map(|it| {
            if (it == TessellatorOutput::TriangleCcw) != is_mirrored {
                Mode::VertexOrderCcw
            } else {
                Mode::VertexOrderCw
            }
        });
        let points = (output == Some(TessellatorOutput::Point)).then_some(Mode::PointMode);
        self.add_modes(&[domain, spacing, winding, points]);
    }

    fn geometry_modes(&mut self) {
        self.module.capability(Capability::Geometry);
        let state = &self.program.interface.state;
        // Only the number of vertices matters, so a small patch passes for the primitive of its size.
        let input = match (state.input_primitive, state.input_vertices) {
            (Some(InputPrimitive::Point), _) | (Some(InputPrimitive::Patch), 1) => Mode::InputPoints,
            (Some(InputPrimitive::Line), _) | (Some(InputPrimitive::Patch), 2) => Mode::InputLines,
            (Some(InputPrimitive::Triangle), _) | (Some(InputPrimitive::Patch), 3) => Mode::Triangles,
            (Some(InputPrimitive::LineAdjacency), _) | (Some(InputPrimitive::Patch), 4) => {
                Mode::InputLinesAdjacency
            }
            (Some(InputPrimitive::TriangleAdjacency), _) | (Some(InputPrimitive::Patch), 6) => {
                Mode::InputTrianglesAdjacency
            }
            (_, points) => {
                self.refuse(format_args!("a geometry shader that reads patches of {points} points"));
                return;
            }
        };
        let output = match state.topologies.into_iter().flatten().next() {
            None | Some(OutputTopology::Points) => Mode::OutputPoints,
            Some(OutputTopology::LineStrip) => Mode::OutputLineStrip,
            Some(OutputTopology::TriangleStrip) => Mode::OutputTriangleStrip,
        };
        self.add_modes(&[Some(input), Some(output)]);
        self.module.mode(Mode::OutputVertices, &[state.output_vertices.max(1)]);
        self.module.mode(Mode::Invocations, &[state.instances.unwrap_or(1).max(1)]);
    }

    fn pixel_modes(&mut self) {
        let interface = &self.program.interface;
        let writes_depth = self.has_builtin(BuiltIn::FragDepth);
        let depth_promise = interface.outputs.iter().find_map(|output| match output.system_value {
            SystemValue::DepthGreaterEqual if writes_depth => Some(Mode::DepthGreater),
            SystemValue::DepthLessEqual if writes_depth => Some(Mode::DepthLess),
            _ => None,
        });
        let is_early = interface.flags.contains(ShaderFlags::EARLY_DEPTH_STENCIL);
        self.add_modes(&[
            Some(if self.options.origin_lower_left { Mode::OriginLowerLeft } else { Mode::OriginUpperLeft }),
            is_early.then_some(Mode::EarlyFragmentTests),
            writes_depth.then_some(Mode::DepthReplacing),
            depth_promise,
            self.has_builtin(BuiltIn::FragStencilRefEXT).then_some(Mode::StencilRefReplacingEXT),
        ]);
        self.declare_fragment_tests(depth_promise);
        if self.is_ordered() {
            let (capability, mode) = match self.module.has_capability(Capability::SampleRateShading) {
                true => (Capability::FragmentShaderSampleInterlockEXT, Mode::SampleInterlockOrderedEXT),
                false => (Capability::FragmentShaderPixelInterlockEXT, Mode::PixelInterlockOrderedEXT),
            };
            self.module.extension("SPV_EXT_fragment_shader_interlock", None, capability);
            self.add_modes(&[Some(mode)]);
        }
    }
}
