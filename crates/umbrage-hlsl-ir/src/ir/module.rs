//! A module and its declarations.

use umbrage_base::{Arena, List, Name, Names, Pool, Span};
use umbrage_interface::{InputPrimitive, StageState, VulkanBuiltin, VulkanHints};

use super::{Branch, Case, Expr, ExprId, ExprKind, PathStep, Stmt, StmtId, TypeId, Types};

umbrage_base::handle! {
    /// A [`Variable`] of a module.
    pub struct VariableId;
    /// A [`Function`] of a module.
    pub struct FunctionId;
    /// A [`Buffer`] of a module.
    pub struct BufferId;
}

/// All that one source declares. Its parts name each other by handles into these tables.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The spelling of every name and string.
    pub names: Names,
    /// Every type.
    pub types: Types,
    /// Globals, parameters and locals alike.
    pub variables: Arena<VariableId, Variable>,
    /// The uniform and group-shared variables, in the order of the source, which is also that of their handles.
    pub globals: Vec<VariableId>,
    /// The static variables, local ones too, in the order in which they are initialised.
    pub statics: Vec<VariableId>,
    /// Each `cbuffer` and `tbuffer`.
    pub buffers: Arena<BufferId, Buffer>,
    /// Every function and method, whether or not anything calls it.
    pub functions: Arena<FunctionId, Function>,
    /// Every expression.
    pub exprs: Arena<ExprId, Expr>,
    /// Every statement.
    pub stmts: Arena<StmtId, Stmt>,
    /// The arguments of calls and constructors.
    pub expr_lists: Pool<ExprId>,
    /// The statements of blocks.
    pub stmt_lists: Pool<StmtId>,
    /// The parameters of functions.
    pub variable_lists: Pool<VariableId>,
    /// The paths of derefs.
    pub steps: Pool<PathStep>,
    /// The arms of `if` statements.
    pub branches: Pool<Branch>,
    /// The cases of switches.
    pub cases: Pool<Case>,
    /// The `register`s of variables and buffers.
    pub registers: Pool<Register>,
    /// The `c` registers that `#pragma def` keeps from variables.
    pub host_constants: Vec<HostConstant>,
    /// For the few globals that have any, in the order of their handles.
    pub vulkan: Vec<(VariableId, VulkanAttributes)>,
    /// The shaders and functions that it exports, if it is a library.
    pub exports: Vec<LibraryEntry>,
    /// The parts of a state object that it declares.
    pub subobjects: Vec<umbrage_interface::Subobject>,
    /// Each use of inline SPIR-V.
    pub inline_spirv: Vec<umbrage_interface::InlineSpirv>,
    /// What the attributes of its globals ask of every module, each as the expression that asks it.
    pub inline_requirements: Vec<ExprId>,
    /// Each bit-field with a name, after its struct and the field that holds it.
    pub bit_fields: Vec<(super::StructId, u32, umbrage_interface::Member)>,
    /// Each type of inline SPIR-V that is an address, and what it points to.
    pub pointees: Vec<(TypeId, TypeId)>,
    /// Each static that stands for a built-in output, and the expression that stores it there.
    pub builtin_outputs: Vec<(VariableId, ExprId)>,
    /// For each payload with qualifiers, those of each of its own fields.
    pub payload_access: Vec<(super::StructId, Vec<umbrage_interface::PayloadAccess>)>,
}

/// A function that a library exports.
#[derive(Clone, Debug)]
pub struct LibraryEntry {
    /// The function.
    pub function: FunctionId,
    /// What its attribute `shader` says, or with none [`Stage::Library`](umbrage_base::Stage::Library).
    pub stage: umbrage_base::Stage,
    /// What a node's attributes say. Its ports do not have the layouts of their records yet.
    pub node: Option<umbrage_interface::Node>,
    /// The name that it is exported as, with its namespaces.
    pub name: String,
}

umbrage_base::named_enum! {
    /// What a parameter of a mesh shader is for.
    pub enum MeshParameter {
        Vertices = "vertices",
        Primitives = "primitives",
        Indices = "indices",
        Payload = "payload",
    }
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// In a function, from its declaration to the end of its block.
    Local,
    /// With [`Modifiers::IN`], [`Modifiers::OUT`] or both.
    Parameter,
    /// With each thread, for the whole shader.
    Static,
    /// A global that the host sets, resources included, and the buffer that declares it, if one does.
    Uniform(Option<BufferId>),
    /// In memory that a thread group shares.
    GroupShared,
    /// Made by the varyings pass for one semantic: its index among the entry point's varyings.
    Input(u32),
    /// Likewise.
    Output(u32),
    /// Made by that pass for a payload or its like: its index among the entry point's records.
    Record(u32),
}

bitflags::bitflags! {
    /// The qualifiers of a declaration, and what the checker has found out about it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u16 {
        /// `const`.
        const CONST = 1;
        /// `in` or `inout`.
        const IN = 1 << 1;
        /// `out` or `inout`.
        const OUT = 1 << 2;
        /// On a parameter.
        const UNIFORM = 1 << 3;
        /// `precise`.
        const PRECISE = 1 << 4;
        /// `globallycoherent`.
        const GLOBALLY_COHERENT = 1 << 5;
        /// `linear`.
        const LINEAR = 1 << 6;
        /// `centroid`.
        const CENTROID = 1 << 7;
        /// `sample`.
        const SAMPLE = 1 << 8;
        /// `nointerpolation`.
        const NO_INTERPOLATION = 1 << 9;
        /// `noperspective`.
        const NO_PERSPECTIVE = 1 << 10;
        /// Some statement stores to it or to a part of it, or passes that as an `out` argument or to a method as
        /// `this`. Its initialiser does not count.
        const WRITTEN = 1 << 11;
        /// A method's first parameter, which is its object and is passed by reference.
        const THIS = 1 << 12;
        /// Its own initialiser names it, so it must exist, unset, while that is evaluated.
        const IN_OWN_INITIALISER = 1 << 13;
        /// A field that holds bit-fields, and is named after the first.
        const BIT_FIELDS = 1 << 14;
    }
}

/// The `: NAME` of a varying.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Semantic {
    /// As written, with its index and any `_centroid`.
    pub name: Name,
    /// Where it is in the source.
    pub span: Span,
}

/// What a variable, a field or a function's result says about itself, should it pass between stages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Varying {
    /// Its semantic, if it has one.
    pub semantic: Option<Semantic>,
    /// Its qualifiers, such as how it is interpolated.
    pub modifiers: Modifiers,
    /// From `[[vk::location]]`.
    pub location: Option<u16>,
    /// From `[[vk::index]]`: which of a target's two sources of blending it is.
    pub blend_index: Option<u8>,
    /// From `[[vk::builtin]]`.
    pub builtin: Option<VulkanBuiltin>,
}

/// A `register(...)` that applies to the profile being compiled; the checker drops those for others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// In lower case: `b't'`, `b'c'` and so on.
    pub letter: u8,
    /// With any `[offset]` added. `None` for a space alone, when the letter is 0, and for a `c` register that
    /// only follows those chosen before it.
    pub index: Option<u32>,
    /// The register space, or 0.
    pub space: u32,
    /// Where it is in the source.
    pub span: Span,
}

/// What `[[vk::...]]` says of a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VulkanAttributes {
    /// Those about its binding.
    pub hints: VulkanHints,
    /// From `[[vk::constant_id]]`.
    pub constant_id: Option<u32>,
    /// From `[[vk::offset]]`, in bytes.
    pub offset: Option<u32>,
    /// Those about its place between stages. It has no semantic or modifiers.
    pub varying: Varying,
}

/// A global, a parameter or a local.
#[derive(Clone, Debug)]
pub struct Variable {
    /// A global's has its namespaces, as `A::b`.
    pub name: Name,
    /// Its type, with the orientation of each matrix settled.
    pub ty: TypeId,
    /// The typedef that a global's type was written as, which reflection gives as its name.
    pub alias: Option<Name>,
    /// Where it is declared.
    pub span: Span,
    /// Where it lives.
    pub storage: Storage,
    /// Its semantic and its qualifiers.
    pub varying: Varying,
    /// Of the variable's type. A uniform's is its default value, and a parameter's its default argument.
    pub initialiser: Option<ExprId>,
    /// The registers that it chooses.
    pub registers: List<Register>,
    /// From `packoffset`, in bytes. With no number, the variable follows those that chose a place before it.
    pub pack_offset: Option<Option<u32>>,
    /// On a geometry shader's input, the primitive that it names.
    pub primitive: Option<InputPrimitive>,
    /// On a mesh shader's parameter, what it is for.
    pub mesh: Option<MeshParameter>,
}

impl Variable {
    /// A variable with no qualifier, semantic or initialiser.
    pub fn new(name: Name, ty: TypeId, span: Span, storage: Storage) -> Self {
        Self {
            name,
            ty,
            alias: None,
            span,
            storage,
            varying: Varying::default(),
            initialiser: None,
            registers: List::EMPTY,
            pack_offset: None,
            primitive: None,
            mesh: None,
        }
    }

    /// Whether it has any of these modifiers.
    pub fn is(&self, modifiers: Modifiers) -> bool {
        self.varying.modifiers.intersects(modifiers)
    }
}

/// A `cbuffer` or a `tbuffer`.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// The name that reflection gives it.
    pub name: Name,
    /// Where it is declared.
    pub span: Span,
    /// Whether it is a `tbuffer`.
    pub is_texture: bool,
    /// The registers that it chooses.
    pub registers: List<Register>,
    /// What its `[[vk::...]]` attributes say.
    pub vulkan: VulkanHints,
    /// How many of [`Module::globals`] were declared before it.
    pub position: u32,
}

/// One overload of a function or a method.
#[derive(Clone, Debug)]
pub struct Function {
    /// Without its namespaces or its class.
    pub name: Name,
    /// Where it is declared.
    pub span: Span,
    /// In order, with a method's `this` first.
    pub parameters: List<VariableId>,
    /// The type that it returns.
    pub result: TypeId,
    /// The semantic and the qualifiers of its result.
    pub varying: Varying,
    /// `None` for a prototype that was never defined, and for an interface's method. A definition fills in its
    /// prototype's entry, parameters included.
    pub body: Option<StmtId>,
    /// `None` if it has none of them.
    pub attributes: Option<Box<EntryAttributes>>,
    /// Some path has no `return` for its result. That is an error only if constants do not close the path.
    pub may_omit_return: bool,
}

/// The attributes of a function that only an entry point uses.
#[derive(Clone, Debug, Default)]
pub struct EntryAttributes {
    /// What `numthreads`, `maxvertexcount`, `outputcontrolpoints`, `instance`, `domain`, `partitioning`,
    /// `outputtopology` and `maxtessfactor` say.
    pub state: StageState,
    /// Whether it has `outputcontrolpoints`, whose count may be 0.
    pub has_output_control_points: bool,
    /// For a domain shader: some hull shader of the source makes points.
    pub may_get_points: bool,
    /// Whether it has `earlydepthstencil`.
    pub early_depth_stencil: bool,
    /// Whether it has `WaveOpsIncludeHelperLanes`.
    pub waves_include_helpers: bool,
    /// What `patchconstantfunc` names.
    pub patch_constant_function: Option<FunctionId>,
    /// The text of `RootSignature`, and where that is.
    pub root_signature: Option<(String, Span)>,
    /// The `float4` uniforms that `clipplanes` names.
    pub clip_planes: List<ExprId>,
}

impl Module {
    /// Adds an expression, and gives its handle.
    pub fn add_expr(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        self.exprs.push(Expr { kind, ty, span })
    }

    /// Adds a statement, and gives its handle.
    pub fn add_stmt(&mut self, kind: super::StmtKind, span: Span) -> StmtId {
        self.stmts.push(Stmt { kind, span })
    }

    /// The id of a static that is a Vulkan specialisation constant. Its initialiser is only a default.
    pub fn constant_id(&self, variable: VariableId) -> Option<u32> {
        let attributes = &self.vulkan.iter().find(|(known, _)| *known == variable)?.1;
        attributes.constant_id.filter(|_| self.variables[variable].storage == Storage::Static)
    }

    /// What a global's attributes say about its binding, if it has any.
    pub fn vulkan_hints(&self, variable: VariableId) -> Option<&VulkanHints> {
        let at = self.vulkan.binary_search_by_key(&variable, |(known, _)| *known).ok()?;
        Some(&self.vulkan[at].1.hints)
    }

    /// The operand of a cast, or any other expression itself.
    pub fn without_cast(&self, id: ExprId) -> ExprId {
        if let ExprKind::Cast(value) = self.exprs[id].kind { value } else { id }
    }

    /// The inputs of a built-in call, and the outputs that follow them.
    pub(crate) fn split_outputs<'a>(&self, arguments: &'a [ExprId]) -> (&'a [ExprId], &'a [ExprId]) {
        let is_input = |&argument: &ExprId| !matches!(self.exprs[argument].kind, ExprKind::Reference(_));
        arguments.split_at(arguments.iter().rposition(is_input).map_or(0, |last| last + 1))
    }

    /// A function's parameters, in order.
    pub fn parameters(&self, function: FunctionId) -> &[VariableId] {
        &self.variable_lists[self.functions[function].parameters]
    }
}

/// What `#pragma def` promises that the host puts in a `c` register.
#[derive(Clone, Copy, Debug)]
pub struct HostConstant {
    /// A profile, or a stage such as `vs`.
    pub target: Name,
    /// The number of the `c` register.
    pub register: u16,
    /// Its four components.
    pub values: [f32; 4],
}

impl Module {
    /// Those of the [`host_constants`](Self::host_constants) that hold for a profile.
    pub fn host_constants_for(&self, profile: umbrage_base::Profile) -> impl Iterator<Item = &HostConstant> {
        self.host_constants.iter().filter(move |constant| {
            let target = &self.names[constant.target];
            target == profile.stage.name() || target.parse() == Ok(profile)
        })
    }
}
