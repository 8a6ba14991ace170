//! The state of a translation, and the walk over one function.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op as Spv;
use umbrage_base::{Diagnostic, Model, Sources, Span, Stage, codes};
use umbrage_vsir::analysis::IndexBounds;
use umbrage_vsir::{Function, Inst, Op, Operand, Program, Traits};

use crate::control::SpirvConstruct;
use crate::debug::DebugWriter;
use crate::inline::InlineResults;
use crate::module::{Id, OperandWords, SpirvModule, SpirvScalar};
use crate::placed::Placed;
use crate::rays::PipelineVariables;
use crate::resources::DeclaredResources;
use crate::specialisation::SpecialisationConstants;
use crate::usage::{FunctionUsage, ProgramUsage, function_usage, usage};
use crate::values::SwizzledId;
use crate::varyings::Varyings;
use crate::{Binding, Options};

pub(crate) struct SpirvEmitter<'a> {
    pub program: &'a Program,
    pub options: &'a Options,
    pub stage: Stage,
    pub module: SpirvModule,
    pub usage: ProgramUsage,
    pub resources: DeclaredResources,
    /// The part of the options' layout that this stage sees.
    pub layout: Option<&'a crate::PipelineLayout>,
    pub placed: Placed,
    pub varyings: Varyings,
    /// The variable of each of the options' captures.
    pub captures: Vec<Id>,
    /// The first thing that could not be translated.
    pub refusal: Option<Diagnostic>,
    /// There if names and lines are wanted.
    pub debug: Option<Box<DebugWriter<'a>>>,
    pub host_constants: SpecialisationConstants,
    /// The variables of the entry point's ray queries, and those that it has one of.
    pub pipeline_variables: PipelineVariables,

    /// The execution modes that the entry point's inline SPIR-V asks for.
    pub inline_modes: Vec<(Spv, OperandWords)>,
    // The rest is of the function being written.
    pub function: &'a Function,
    pub uses: FunctionUsage,
    /// Made when the first index needs it.
    pub index_bounds: OnceCell<IndexBounds>,
    pub position: usize,
    pub values: Vec<SwizzledId>,
    pub constants: SmallVec<[Id; 32]>,
    pub variables: Vec<Id>,
    /// The tiled-resource status of each value that has one.
    pub statuses: FxHashMap<usize, Id>,
    pub inline_results: FxHashMap<usize, InlineResults>,
    /// What each `pointer` points to.
    pub pointees: FxHashMap<usize, SpirvScalar>,
    pub constructs: Vec<SpirvConstruct>,
}

impl<'a> SpirvEmitter<'a> {
    /// `no_function` stands in until one is written.
    pub(crate) fn new(
        program: &'a Program,
        options: &'a Options,
        bindings: Vec<Binding>,
        sources: Option<&'a Sources<'a>>,
        no_function: &'a Function,
    ) -> Self {
        let insts = program.instruction_count();
        Self {
            program,
            options,
            stage: program.interface.profile.stage,
            module: SpirvModule::new(options.environment.for_shader(&program.interface), insts),
            usage: usage(program),
            resources: DeclaredResources::new(program, bindings),
            layout: None,
            placed: Placed::default(),
            captures: Vec::new(),
            varyings: Varyings::new(&program.interface),
            refusal: None,
            debug: sources.map(|sources| DebugWriter::new(program, options, sources)),
            host_constants: FxHashMap::default(),
            pipeline_variables: PipelineVariables::default(),
            function: no_function,
            uses: FunctionUsage::default(),
            index_bounds: OnceCell::new(),
            position: 0,
            values: Vec::new(),
            constants: SmallVec::new(),
            variables: Vec::new(),
            statuses: FxHashMap::default(),
            inline_modes: Vec::new(),
            inline_results: FxHashMap::default(),
            pointees: FxHashMap::default(),
            constructs: Vec::new(),
        }
    }

    /// Goes on to another entry point of a library, which shares the resources of those before.
    pub(crate) fn start_program(
        &mut self,
        program: &'a Program,
        usage: ProgramUsage,
        sources: Option<&'a Sources<'a>>,
    ) {
        if !std::ptr::eq(self.program, program) && program.debug_info.is_some() {
            self.debug = sources.map(|sources| DebugWriter::new(program, self.options, sources));
        }
        (self.program, self.stage, self.usage) = (program, program.interface.profile.stage, usage);
        (self.varyings, self.placed) = (Varyings::new(&program.interface), Placed::default());
        self.pipeline_variables = PipelineVariables::default();
        self.resources.start_program(program);
    }

    /// Writes a function that takes and returns nothing.
    pub(crate) fn define_function(&mut self, body: impl FnOnce(&mut Self)) -> Id {
        let void = self.module.global(Spv::TypeVoid, 0, &[]);
        let ty = self.module.global(Spv::TypeFunction, 0, &[void]);
        let id = self.module.op(Spv::Function, void, &[0, ty]);
        let (outer, entry) = (self.module.enter(), self.module.id());
        self.module.function = id;
        self.module.label(entry);
        body(self);
        self.module.leave(outer);
        self.module.void(Spv::FunctionEnd, &[]);
        id
    }

    pub(crate) fn translate(&mut self, function: &'a Function) -> Id {
        self.function = function;
        self.uses = function_usage(function);
        self.index_bounds.take();
        self.values.clear();
        self.values.resize(function.insts().len(), SwizzledId::NONE);
        self.constants = SmallVec::from_elem(0, function.constants().len());
        self.statuses.clear();
        self.inline_results.clear();
        self.pointees.clear();
        self.position = 0;
        self.define_function(|this| {
            this.declare_variables();
            this.declare_pipeline_variables();
            this.declare_debug_variables();
            this.prologue();
            while let Some(inst) = function.insts().get(this.position) {
                let operands = function.operands(inst);
                if this.debug.is_some() {
                    this.mark_origin(inst);
                }
                if inst.op.is(Traits::CONTROL) {
                    if !this.varyings.pending.is_empty() {
                        this.flush_outputs();
                    }
                    this.position = this.control(inst, operands);
                } else {
                    this.values[this.position] = this.instruction(inst, operands);
                    this.position += 1;
                }
            }
        })
    }

    fn instruction(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        use Op::*;
        if inst.op.is(Traits::READS_QUAD) && self.stage != Stage::Pixel {
            let profile = self.program.interface.profile;
            if !self.stage.has_groups() || profile.model < Model::V6_0 {
                return self.refuse(format_args!("`{}` outside a pixel shader", inst.op));
            } else if profile.model < Model::V6_6 {
                let why = format!(
                    "a derivative in a compute shader needs shader model 6.6, but the profile is {profile}"
                );
                self.refusal.get_or_insert(Diagnostic::error(
                    codes::NEEDS_LATER_MODEL,
                    Span::at(inst.origin),
                    why,
                ));
            }
            self.usage.groups_quads = true;
        }
        if inst.op.is(Traits::LANEWISE) {
            return self.arithmetic(inst, operands);
        }
        match inst.op {
            // A handle or an offset is looked up where it is used, and the jumps to a `param` define it.
            Nop | Resource | View | Shared | Address | Record | RayQuery | ElementOffset | Param => {
                self.values[self.position]
            }
            LoadUniform | LoadBuffer | StoreBuffer | LoadShort | StoreShort
                if let Some(value) = self.access_members(inst, operands) =>
            {
                value
            }
            LoadUniform | LoadBuffer | StoreBuffer | LoadShort | StoreShort
                if self.is_record(operands[0]) =>
            {
                self.refuse_record_access()
            }
            TraceRay | CallShader | ReportHit | IgnoreHit | AcceptHit => self.call_pipeline(inst, operands),
            WriteFeedback => self.refuse("sampler feedback"),
            NodeInput | NodeOutput | Allocation | AllocateRecords | CompleteRecords | SendEmpty
            | InputCount | FinishSharing | IsOutputValid | RemainingRecursion => self.refuse("a work graph"),
            RayValue if operands[0].is_none() => self.ray_builtin(inst),
            RayValue | CandidateValue | CommittedValue => self.query_value(inst, operands[0]),
            TraceInline | Proceed | AbortQuery | CommitHit => self.steer_query(inst, operands),
            DispatchMesh | SetMeshCounts | StoreVertex | StorePrimitive | StoreIndices => {
                self.mesh_operation(inst, operands)
            }
            Compose => self.compose(inst.ty, operands),
            LoadVariable | StoreVariable => self.access_variable(inst, operands),
            LoadInput | LoadOutput | LoadPatchConstant => self.load_varying(inst, operands),
            StoreOutput | StorePatchConstant => self.store_varying(inst, operands[0]),
            EvalCentroid | EvalSample | EvalSnapped => self.interpolate(inst, operands),
            Builtin if let Some(builtin) = inst.builtin() => self.load_builtin(builtin),
            LoadUniform => self.load_uniform(inst, operands),
            LoadBuffer | StoreBuffer | LoadShort | StoreShort
                if let Some(base) = self.address_of(operands[0]) =>
            {
                self.access_address(base, inst, operands)
            }
            LoadBuffer => self.load_buffer(inst, operands),
            StoreBuffer => self.store_buffer(operands),
            Atomic => self.atomic(inst, operands),
            Pointer => self.pointer(inst, operands),
            Inline | InlinePure => self.inline(inst, operands),
            InlinePart => self.inline_part(inst, operands[0]),
            Increment | Decrement => self.count(inst.op, operands[0]),
            Barrier => self.barrier(inst.barrier()),
            LoadTexel => self.load_texel(inst, operands),
            StoreTexel => self.store_texel(operands),
            Sample | SampleBias | SampleLevel | SampleGrad | SampleCompare | SampleCompareZero | Gather
            | SampleCompareLevel | SampleCompareBias | SampleCompareGrad | GatherCompare => {
                self.sample(inst, operands)
            }
            Lod => self.lod(operands),
            Status => self.status(operands[0]),
            TextureSize => self.texture_size(operands),
            BufferSize => self.buffer_size(operands[0]),
            SampleCount => self.sample_count(operands[0]),
            SamplePosition => self.sample_position(operands),
            Discard => self.discard(operands[0]),
            Emit | Cut => self.emit_or_cut(inst),
            LoadShort | StoreShort => self.access_short(operands),
            LoadVertexInput => self.load_vertex_input(inst, Some(operands[0])),
            ViewId => SwizzledId::whole(self.read_builtin(spirv::BuiltIn::ViewIndex), 1),
            IsHelper | LaneIndex | LaneCount | WaveBallot | WaveMatch | WaveIsFirst | WaveFirst
            | WaveRead | WaveReduce | WavePrefix | QuadRead | QuadSwap => self.wave(inst, operands),
            Message if self.program.interface.profile.model >= Model::V6_0 => {
                self.debug_printf(inst, operands)
            }
            DebugValue => self.debug_value(inst, operands[0]),
            Message | Abort | DebugScope => self.values[self.position],
            HostConstant => self.host_constant(inst),
            _ => self.arithmetic(inst, operands),
        }
    }

    /// Notes that the current instruction cannot be translated, and gives a stand-in for its value.
    pub(crate) fn refuse(&mut self, construct: impl std::fmt::Display) -> SwizzledId {
        let origin = self.function.insts().get(self.position).map_or(0, |inst| inst.origin);
        self.refusal.get_or_insert_with(|| {
            Diagnostic::unsupported(Span::at(origin), format_args!("{construct}, in SPIR-V"))
        });
        SwizzledId::NONE
    }

    /// Notes that the options do not suit the program.
    pub(crate) fn reject(&mut self, why: String) {
        self.refusal.get_or_insert_with(|| Diagnostic::error(crate::MISMATCH, Span::NONE, why));
    }
}
