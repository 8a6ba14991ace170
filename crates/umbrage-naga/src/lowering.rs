//! The state of a translation, and the choice of what lowers each instruction.

use naga::diagnostic_filter::{
    DiagnosticFilter, DiagnosticFilterNode, FilterableTriggeringRule, Severity,
    StandardFilterableTriggeringRule,
};
use naga::{AddressSpace, Block, Expression, Handle, ShaderStage, Statement, Type, TypeInner};
use umbrage_base::{Diagnostic, Span, Stage};
use umbrage_interface::{Resource, ResourceFlags};
use umbrage_vsir::{Function, Inst, Op, Operand, Program, Scalar, Traits, analysis};

use crate::uniforms::UniformLayout;
use crate::values::{Expr, Lanes};
use crate::varyings::Varyings;
use crate::{Language, Options};

pub(crate) type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// What a global variable of the module stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Resource(u32),
    /// GLSL has a texture once for each sampler that it is read through.
    Pair {
        texture: u32,
        sampler: u32,
    },
    Counter(u32),
    Shared(u32),
    Variable(u32),
    /// A zero that the next compiler cannot fold.
    OpaqueZero,
}

pub(crate) type Globals = Vec<(Origin, Handle<naga::GlobalVariable>)>;

pub(crate) struct Lowering<'a> {
    pub program: &'a Program,
    pub source: &'a Function,
    pub options: &'a Options<'a>,
    pub module: naga::Module,
    pub function: naga::Function,
    /// The block that statements are added to.
    pub block: Block,
    pub globals: Globals,
    pub uniforms: Vec<Option<std::rc::Rc<UniformLayout>>>,
    pub varyings: Varyings,
    /// By position: each value, its lanes that are read, and the local that holds it if it outlives its block.
    pub values: Vec<Lanes>,
    pub live: Vec<u8>,
    pub locals: Vec<Option<Expr>>,
    /// How deeply each expression would nest in the text.
    pub depths: Vec<u8>,
    /// The source offset of the instruction at hand.
    pub origin: u32,
}

pub(crate) fn lower(program: &Program, options: &Options) -> Result<(naga::Module, Globals)> {
    let interface = &program.interface;
    let stage = match interface.profile.stage {
        Stage::Vertex => ShaderStage::Vertex,
        Stage::Pixel => ShaderStage::Fragment,
        Stage::Compute => ShaderStage::Compute,
        other => {
            return Err(Diagnostic::unsupported(
                Span::NONE,
                format_args!("a {} shader, in {}", other.long_name(), options.language),
            ));
        }
    };
    let source = &program.functions[program.entry_point.functions().next().unwrap_or(0)];
    let mut lowering = Lowering {
        program,
        source,
        options,
        module: naga::Module::default(),
        function: naga::Function { name: Some(options.entry_point.into()), ..Default::default() },
        block: Block::new(),
        globals: Vec::new(),
        uniforms: vec![None; interface.resources.len()],
        varyings: Varyings::default(),
        values: vec![Lanes::new(); source.insts().len()],
        live: analysis::live_lanes(source),
        locals: vec![None; source.insts().len()],
        depths: Vec::new(),
        origin: 0,
    };
    if interface.state.thread_group_constants != [None; 3] {
        return lowering.refuse("a group whose size is a specialisation constant");
    }
    if let Some(barrier) =
        lowering.is(Language::Wgsl).then(|| crate::uniformity::uneven_barrier(source)).flatten()
    {
        lowering.origin = barrier.origin;
        return lowering.refuse("a barrier under a condition that may differ between threads");
    }
    lowering.declare_varyings()?;
    lowering.body()?;
    let Lowering { mut module, mut function, block, globals, .. } = lowering;
    // HLSL may sample in any branch.
    let rule = FilterableTriggeringRule::Standard(StandardFilterableTriggeringRule::DerivativeUniformity);
    let filter = DiagnosticFilterNode {
        inner: DiagnosticFilter { new_severity: Severity::Off, triggering_rule: rule },
        parent: None,
    };
    module.diagnostic_filter_leaf = Some(module.diagnostic_filters.append(filter, naga::Span::UNDEFINED));
    (function.body, function.diagnostic_filter_leaf) = (block, module.diagnostic_filter_leaf);
    let is_early = interface.flags.contains(umbrage_interface::ShaderFlags::EARLY_DEPTH_STENCIL);
    module.entry_points.push(naga::EntryPoint {
        name: options.entry_point.into(),
        stage,
        early_depth_test: is_early.then_some(naga::EarlyDepthTest::Force),
        workgroup_size: interface.state.thread_group,
        workgroup_size_overrides: None,
        function,
        mesh_info: None,
        task_payload: None,
        incoming_ray_payload: None,
    });
    Ok((module, globals))
}

impl<'a> Lowering<'a> {
    pub(crate) fn refuse<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        let span = if self.origin == 0 { Span::NONE } else { Span::at(self.origin) };
        Err(Diagnostic::unsupported(span, format_args!("{what}, in {}", self.options.language)))
    }

    pub(crate) fn is(&self, language: Language) -> bool {
        self.options.language == language
    }

    pub(crate) fn span(&self) -> naga::Span {
        naga::Span::new(self.origin, self.origin + u32::from(self.origin != 0))
    }

    pub(crate) fn push(&mut self, statement: Statement) {
        self.block.push(statement, self.span());
    }

    pub(crate) fn ty(&mut self, inner: TypeInner) -> Handle<Type> {
        self.module.types.insert(Type { name: None, inner }, naga::Span::UNDEFINED)
    }

    /// A pointer to a global, or a texture or a sampler itself. `declare` is called at the first use.
    pub(crate) fn global(
        &mut self,
        origin: Origin,
        declare: impl FnOnce(&mut Self) -> Result<(AddressSpace, Handle<Type>)>,
    ) -> Result<Expr> {
        if let Some(&(_, global)) = self.globals.iter().find(|global| global.0 == origin) {
            return Ok(self.add(Expression::GlobalVariable(global)));
        }
        let (space, ty) = declare(self)?;
        let (name, binding) =
            crate::slots::name_and_binding(origin, &self.program.interface, self.options, self.globals.len());
        let variable = naga::GlobalVariable {
            name: Some(name),
            space,
            binding,
            ty,
            init: None,
            memory_decorations: Default::default(),
        };
        let global = self.module.global_variables.append(variable, self.span());
        self.globals.push((origin, global));
        Ok(self.add(Expression::GlobalVariable(global)))
    }

    /// The resource that a handle names, and its position in the interface.
    pub(crate) fn resource(&self, handle: Operand) -> Result<(u32, &'a Resource)> {
        let Some(inst) =
            self.source.definition(handle).filter(|inst| matches!(inst.op, Op::Resource | Op::View))
        else {
            return self.refuse("the render target's samples, or memory that is not a resource");
        };
        let resource = &self.program.interface.resources[inst.target as usize];
        let is_vertex = self.program.interface.profile.stage == Stage::Vertex;
        let lacks = [
            (resource.flags.contains(ResourceFlags::HEAP), "a descriptor heap"),
            (resource.count != 1, "an array of resources that is unbounded, or indexed at run time"),
            (resource.flags.contains(ResourceFlags::RASTERISER_ORDERED), "a rasteriser-ordered view"),
            (resource.flags.contains(ResourceFlags::LINKED), "class linkage"),
            (
                is_vertex && inst.op == Op::View && self.is(Language::Wgsl),
                "an unordered access view in a vertex shader",
            ),
            (resource.vulkan.input_attachment.is_some(), "a subpass input"),
        ];
        lacks.into_iter().find(|row| row.0).map_or(Ok((inst.target, resource)), |row| self.refuse(row.1))
    }

    /// Each instruction whose first operand is a handle that this one's opcode and target give.
    pub(crate) fn uses(&self, handle: Operand) -> impl Iterator<Item = &'a Inst> + Clone + use<'a> {
        let source = self.source;
        let named = move |handle: &Operand| source.definition(*handle).map(|inst| (inst.op, inst.target));
        source
            .insts()
            .iter()
            .filter(move |inst| source.operands(inst).first().and_then(named) == named(&handle))
    }

    /// Lowers an instruction that is no part of the control flow, and gives its value.
    pub(crate) fn instruction(
        &mut self,
        position: usize,
        inst: &Inst,
        operands: &[Operand],
    ) -> Result<Lanes> {
        use Op::*;
        match operands
            .iter()
            .map(|operand| operand.scalar)
            .chain([inst.ty.scalar])
            .find(|it| matches!(it, Scalar::Double | Scalar::Long))
        {
            Some(Scalar::Double) => return self.refuse("a `double`"),
            Some(_) => return self.refuse("a 64-bit integer or a buffer's address"),
            None => {}
        }
        let value = match inst.op {
            Nop | Resource | View | Shared | Message | Abort | DebugScope | DebugValue => None,
            Copy | Compose => return Ok(operands.iter().flat_map(|&operand| self.lanes(operand)).collect()),
            LoadInput | Builtin => return self.load_input(inst),
            LoadUniform => return self.load_uniform(inst, operands, self.live[position]),
            LoadBuffer => return self.load_buffer(inst, operands, self.live[position]),
            TextureSize => return self.texture_size(operands, self.live[position]),
            LoadTexel | StoreTexel if self.is_texel_buffer(operands[0]) => {
                return self.access_texel_buffer(inst, operands);
            }
            Undefined => Some(self.splat(inst.ty, 0)),
            HostConstant => Some(self.host_constant(inst)?),
            LoadVariable | StoreVariable => self.access_variable(inst, operands)?,
            StoreOutput => self.store_output(inst, operands[0]).map(|()| None)?,
            StoreBuffer => self.store_buffer(operands).map(|()| None)?,
            Atomic | Increment | Decrement => self.atomic(inst, operands, self.live[position] != 0)?,
            BufferSize => Some(self.buffer_size(operands[0])?),
            LoadTexel | StoreTexel | SampleCount => self.access_texture(inst, operands)?,
            Sample | SampleBias | SampleLevel | SampleGrad | SampleCompare | SampleCompareZero | Gather
            | GatherCompare => Some(self.sample(inst, operands)?),
            Discard | Barrier => self.effect(inst, operands).map(|()| None)?,
            op if op.is(Traits::LANEWISE) || matches!(op, Dot | ElementOffset) => {
                Some(self.arithmetic(inst, operands)?)
            }
            op => return self.refuse(feature_of(op)),
        };
        Ok(value.map(|value| crate::values::whole(value, inst.ty.lanes)).unwrap_or_default())
    }
}

/// How HLSL knows an operation that naga lacks.
pub(crate) fn feature_of(op: Op) -> String {
    use Op::*;
    match op {
        _ if op.is(Traits::READS_WAVE) || matches!(op, LaneIndex | LaneCount) => "a wave or quad operation",
        RayQuery | TraceInline => "a ray query",
        Lod => "`CalculateLevelOfDetail`",
        SamplePosition => "a sample's position",
        Status | IsMapped => "the status of a tiled resource",
        EvalCentroid | EvalSample | EvalSnapped | LoadVertexInput => "evaluating an input at another place",
        LoadShort | StoreShort => "a 16-bit number in a buffer",
        SampleCompareLevel | SampleCompareBias | SampleCompareGrad => {
            "a comparison with a level, a bias or gradients"
        }
        ViewId => "`SV_ViewID`",
        CallInterface => "class linkage",
        Inline | InlinePure | Pointer => "inline SPIR-V",
        _ => return format!("the operation `{op}`"),
    }
    .into()
}
