//! From a prepared function to LLVM's instructions. Each lane that is live becomes a value of its own.

mod arithmetic;
mod buffers;
mod calls;
mod control;
mod memory;
mod nodes;
mod rays;
mod records;
mod textures;
mod values;
mod varyings;
mod waves;

use rustc_hash::FxHashMap;
use umbrage_base::{Diagnostic, Model, Span, codes};
use umbrage_vsir::{Flags, Function, Inst, Op, Traits, lanes_of};

pub(super) use self::calls::{Declarations, handle_type};
use self::control::OpenConstruct;
use self::values::{Number, Reuse};
pub(super) use self::varyings::stored_to;
use super::resources::ResourceTable;
use super::shader::{ModuleWriter, WrittenShader};
use super::usage::Usage;
use crate::bitcode::{
    BlockLabel, BodyBuilder, BuiltBody, LlvmOpcode, LlvmTypeId, LlvmValueId, ModuleBuilder,
};

/// A function of VSIR, with the live lanes of each instruction.
#[derive(Clone, Copy)]
pub(super) struct LiveFunction<'a> {
    pub function: &'a Function,
    pub live: &'a [u8],
}

impl<'a> ModuleWriter<'a> {
    /// One body that runs some functions in turn.
    pub(super) fn body(
        &mut self,
        shader: &mut WrittenShader<'a>,
        parts: &[LiveFunction],
    ) -> Result<BuiltBody, Diagnostic> {
        let mut body = BodyBuilder::with_capacity(parts.iter().map(|part| part.live.len() + 8).sum());
        let mut usage = Usage::of(shader.interface);
        self.declarations.start_function();
        let parameters =
            Vec::from_iter(super::record_types::parameters(shader.interface).map(|_| body.parameter()));
        let mut block = body.label();
        body.start_block(block);
        let arrays: Vec<_> =
            parts.iter().map(|part| memory::allocate(&mut self.module, &mut body, *part)).collect();
        for (index, (&part, arrays)) in parts.iter().zip(arrays).enumerate() {
            let next = (index + 1 < parts.len()).then(|| body.label());
            let mut writer = CodeWriter {
                module: &mut self.module,
                resources: &mut self.resources,
                declarations: &mut self.declarations,
                shader,
                usage: &mut usage,
                body: &mut body,
                function: part.function,
                live: part.live,
                values: vec![[Number::UNSET; 4]; part.live.len()],
                aggregates: FxHashMap::default(),
                reuse: Reuse::default(),
                arrays,
                records: Vec::new(),
                allocations: FxHashMap::default(),
                open: Vec::new(),
                block,
                next_part: next,
                last_wave: 0,
                error: None,
            };
            writer.place_records(&parameters);
            if index == 0 {
                writer.complete_outputs(parts);
            }
            writer.allocate_queries();
            writer.run();
            writer.error.map_or(Ok(()), Err)?;
            next.inspect(|&next| body.start_block(next));
            block = next.unwrap_or(block);
        }
        if parts.is_empty() {
            body.effect(LlvmOpcode::Return, 0, &[]);
        }
        shader.usages.push(usage);
        Ok(body.finish())
    }
}

/// Writes one function of VSIR.
struct CodeWriter<'w, 'a> {
    module: &'w mut ModuleBuilder,
    resources: &'w mut ResourceTable<'a>,
    declarations: &'w mut Declarations,
    shader: &'w mut WrittenShader<'a>,
    usage: &'w mut Usage,
    body: &'w mut BodyBuilder,
    function: &'w Function,
    live: &'w [u8],
    /// For each instruction, its lanes.
    values: Vec<[Number; 4]>,
    /// What each read of a resource returned, if any status is asked for.
    aggregates: FxHashMap<usize, LlvmValueId>,
    reuse: Reuse,
    /// For each lane of each variable, its address and its type.
    arrays: Vec<[Option<(LlvmValueId, LlvmTypeId)>; 4]>,
    /// For each of the interface's records, its address, if it has just one, and its type.
    records: Vec<(LlvmValueId, LlvmTypeId)>,
    /// The handle of each allocation of a node's records.
    allocations: FxHashMap<u32, LlvmValueId>,
    open: Vec<OpenConstruct>,
    /// The one that is being filled.
    block: BlockLabel,
    /// Where a `return` goes, if another function follows in the same body.
    next_part: Option<BlockLabel>,
    /// The position of the latest wave operation.
    last_wave: usize,
    error: Option<Diagnostic>,
}

impl CodeWriter<'_, '_> {
    fn run(&mut self) {
        let (function, mut position) = (self.function, 0);
        while let Some(inst) = function.insts().get(position) {
            self.body.origin = inst.origin;
            self.body.is_precise = function.strict || inst.flags.contains(Flags::PRECISE);
            if inst.op.is(Traits::CONTROL) {
                position = self.control(position, inst);
                continue;
            }
            if self.live[position] != 0 || inst.gives_effect() {
                self.instruction(position, inst);
            }
            position += 1;
        }
    }

    fn instruction(&mut self, position: usize, inst: &Inst) {
        use Op::*;
        match inst.op {
            op if op.is(Traits::LANEWISE) => {
                lanes_of(self.live[position])
                    .for_each(|lane| self.values[position][lane] = self.lanewise(inst, lane));
            }
            Dot => self.values[position][0] = self.dot(inst),
            Param | Compose | Undefined | Nop | Shared | RayQuery | ElementOffset | Record | Allocation
            | Message | Abort | DebugScope | DebugValue => {}
            LoadVariable | StoreVariable => self.access_variable(position, inst),
            LoadInput | LoadOutput | LoadPatchConstant | LoadVertexInput | EvalCentroid | EvalSample
            | EvalSnapped => self.load_varying(position, inst),
            StoreOutput | StorePatchConstant | StoreVertex | StorePrimitive => self.store_varying(inst),
            Builtin | ViewId => self.builtin(position, inst),
            Discard | Barrier | Emit | Cut => self.stage_effect(inst),
            Resource | View => self.values[position][0] = self.create_handle(inst),
            LoadBuffer | LoadShort | StoreBuffer | StoreShort | Atomic if self.is_shared(inst) => {
                self.access_shared(position, inst);
            }
            LoadBuffer | LoadShort | StoreBuffer | StoreShort | Atomic if self.is_in_record(inst) => {
                self.access_record(position, inst);
            }
            TraceRay | CallShader | ReportHit | IgnoreHit | AcceptHit | DispatchMesh | SetMeshCounts
            | StoreIndices => {
                self.pipeline_call(position, inst);
            }
            op if (NodeInput..=RemainingRecursion).contains(&op) => self.node_operation(position, inst),
            WriteFeedback => self.write_feedback(inst),
            LoadUniform => self.load_uniform(position, inst),
            LoadBuffer | LoadShort => self.load_buffer(position, inst),
            StoreBuffer | StoreShort => self.store_buffer(inst),
            Atomic => self.values[position][0] = self.resource_atomic(inst),
            Increment | Decrement => self.values[position][0] = self.update_counter(inst),
            LoadTexel => self.load_texel(position, inst),
            StoreTexel => self.store_texel(inst),
            Sample | SampleBias | SampleLevel | SampleGrad | SampleCompare | SampleCompareZero
            | SampleCompareLevel | SampleCompareBias | SampleCompareGrad | Gather | GatherCompare => {
                self.sample(position, inst);
            }
            TraceInline | Proceed | AbortQuery | CommitHit | RayValue | CandidateValue | CommittedValue => {
                self.use_query(position, inst)
            }
            Lod => self.level_of_detail(position, inst),
            Status | IsMapped => self.values[position][0] = self.status(inst),
            TextureSize | BufferSize | SampleCount | SamplePosition => self.query(position, inst),
            op if op.is(Traits::READS_WAVE) || matches!(op, IsHelper | LaneIndex | LaneCount) => {
                self.wave(position, inst)
            }
            op => self.refuse(format_args!("DXIL has nothing like `{op}`")),
        }
    }

    fn model(&self) -> Model {
        self.shader.interface.profile.model
    }

    fn require_model(&mut self, model: Model, what: &str) {
        if self.model() < model {
            let needed = umbrage_base::Profile { model, ..self.shader.interface.profile };
            self.refuse(format_args!("{what} needs {needed} or later"));
        }
    }

    /// Writing goes on, and only the first error is kept.
    fn refuse(&mut self, message: std::fmt::Arguments) {
        let span = Span::at(self.body.origin);
        self.error.get_or_insert_with(|| Diagnostic::error(codes::NOT_IN_PROFILE, span, message.to_string()));
    }
}
