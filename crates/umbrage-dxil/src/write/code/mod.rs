//! From a prepared function to LLVM's instructions. Each lane that is live becomes a value of its own.

mod arithmetic;
mod buffers;
mod calls;
mod control;
mod memory;
mod rays;
mod textures;
mod values;
mod varyings;
mod waves;

use rustc_hash::FxHashMap;
use umbrage_base::{Diagnostic, Model, Span, codes};
use umbrage_interface::Interface;
use umbrage_vsir::{Flags, Function, Inst, Op, Traits, lanes_of};

pub(super) use self::calls::Declarations;
use self::control::OpenConstruct;
use self::values::{Number, Reuse};
use super::features::Features;
use super::resources::ResourceTable;
use super::shared::SharedArray;
use super::signatures::Signatures;
use crate::bitcode::{
    BlockLabel, BodyBuilder, BuiltBody, LlvmOpcode, LlvmTypeId, LlvmValueId, ModuleBuilder,
};

/// What the functions of a module share. Writing code adds what that code uses.
pub(super) struct ModuleWriter<'a> {
    pub module: ModuleBuilder,
    pub interface: &'a Interface,
    pub signatures: Signatures<'a>,
    pub resources: ResourceTable<'a>,
    pub features: Features,
    pub shared: &'a [SharedArray],
    pub declarations: Declarations,
}

/// A function of VSIR, with the live lanes of each instruction.
#[derive(Clone, Copy)]
pub(super) struct LiveFunction<'a> {
    pub function: &'a Function,
    pub live: &'a [u8],
}

impl ModuleWriter<'_> {
    /// One body that runs some functions in turn.
    pub(super) fn body(&mut self, parts: &[LiveFunction]) -> Result<BuiltBody, Diagnostic> {
        let mut body = BodyBuilder::with_capacity(parts.iter().map(|part| part.live.len() + 8).sum());
        let mut block = body.label();
        body.start_block(block);
        let arrays: Vec<_> =
            parts.iter().map(|part| memory::allocate(&mut self.module, &mut body, *part)).collect();
        for (index, (&part, arrays)) in parts.iter().zip(arrays).enumerate() {
            let next = (index + 1 < parts.len()).then(|| body.label());
            let mut writer = CodeWriter {
                shader: self,
                body: &mut body,
                function: part.function,
                live: part.live,
                values: vec![[Number::UNSET; 4]; part.live.len()],
                aggregates: FxHashMap::default(),
                reuse: Reuse::default(),
                arrays,
                open: Vec::new(),
                block,
                next_part: next,
                last_wave: 0,
                error: None,
            };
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
        Ok(body.finish())
    }
}

/// Writes one function of VSIR.
struct CodeWriter<'w, 'a> {
    shader: &'w mut ModuleWriter<'a>,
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
            Param | Compose | Undefined | Nop | Shared | RayQuery | Message | Abort | DebugScope
            | DebugValue => {}
            LoadVariable | StoreVariable => self.access_variable(position, inst),
            LoadInput | LoadOutput | LoadPatchConstant | LoadVertexInput | EvalCentroid | EvalSample
            | EvalSnapped => self.load_varying(position, inst),
            StoreOutput | StorePatchConstant => self.store_varying(inst),
            Builtin | ViewId => self.builtin(position, inst),
            Discard | Barrier | Emit | Cut => self.stage_effect(inst),
            Resource | View => self.values[position][0] = self.create_handle(inst),
            LoadBuffer | LoadShort | StoreBuffer | StoreShort | Atomic if self.is_shared(inst) => {
                self.access_shared(position, inst);
            }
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
