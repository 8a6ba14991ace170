//! A module and its declarations.

use umbrage_base::{Arena, List, Name, Names, Pool, Span};
use umbrage_interface::{InputPrimitive, StageState, VulkanHints};

use super::{Branch, Case, Expr, ExprId, ExprKind, PathStep, Stmt, StmtId, TypeId, Types};

umbrage_base::handle! {
    pub struct VariableId;
    pub struct FunctionId;
    pub struct BufferId;
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub names: Names,
    pub types: Types,
    pub variables: Arena<VariableId, Variable>,
    /// The uniform and group-shared variables, in the order of the source, which is also that of their handles.
    pub globals: Vec<VariableId>,
    /// The static variables, local ones too, in the order in which they are initialised.
    pub statics: Vec<VariableId>,
    pub buffers: Arena<BufferId, Buffer>,
    pub functions: Arena<FunctionId, Function>,
    pub exprs: Arena<ExprId, Expr>,
    pub stmts: Arena<StmtId, Stmt>,
    pub expr_lists: Pool<ExprId>,
    pub stmt_lists: Pool<StmtId>,
    pub variable_lists: Pool<VariableId>,
    pub steps: Pool<PathStep>,
    pub branches: Pool<Branch>,
    pub cases: Pool<Case>,
    pub registers: Pool<Register>,
    /// The `c` registers that `#pragma def` keeps from variables.
    pub host_constants: Vec<HostConstant>,
    /// For the few variables that have any.
    pub vulkan: Vec<(VariableId, VulkanAttributes)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    /// With [`Modifiers::IN`], [`Modifiers::OUT`] or both.
    Parameter,
    Static,
    /// A global that the host sets, resources included, and the buffer that declares it, if one does.
    Uniform(Option<BufferId>),
    GroupShared,
    /// Made by the varyings pass for one semantic: its index among the entry point's varyings.
    Input(u32),
    Output(u32),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u16 {
        const CONST = 1;
        const IN = 1 << 1;
        const OUT = 1 << 2;
        /// On a parameter.
        const UNIFORM = 1 << 3;
        const PRECISE = 1 << 4;
        const GLOBALLY_COHERENT = 1 << 5;
        const LINEAR = 1 << 6;
        const CENTROID = 1 << 7;
        const SAMPLE = 1 << 8;
        const NO_INTERPOLATION = 1 << 9;
        const NO_PERSPECTIVE = 1 << 10;
        /// Some statement stores to it or to a part of it, or passes that as an `out` argument or to a method as
        /// `this`. Its initialiser does not count.
        const WRITTEN = 1 << 11;
        /// A method's first parameter, which is its object and is passed by reference.
        const THIS = 1 << 12;
        /// Its own initialiser names it, so it must exist, unset, while that is evaluated.
        const IN_OWN_INITIALISER = 1 << 13;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Semantic {
    /// As written, with its index and any `_centroid`.
    pub name: Name,
    pub span: Span,
}

/// What a variable, a field or a function's result says about itself, should it pass between stages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Varying {
    pub semantic: Option<Semantic>,
    pub modifiers: Modifiers,
    /// From `[[vk::location]]`.
    pub location: Option<u16>,
}

/// A `register(...)` that applies to the profile being compiled; the checker drops those for others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// In lower case: `b't'`, `b'c'` and so on.
    pub letter: u8,
    /// With any `[offset]` added. `None` for a space alone, when the letter is 0, and for a `c` register that
    /// only follows those chosen before it.
    pub index: Option<u32>,
    pub space: u32,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VulkanAttributes {
    pub hints: VulkanHints,
    pub constant_id: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// A global's has its namespaces, as `A::b`.
    pub name: Name,
    pub ty: TypeId,
    /// The typedef that a global's type was written as, which reflection gives as its name.
    pub alias: Option<Name>,
    pub span: Span,
    pub storage: Storage,
    pub varying: Varying,
    /// Of the variable's type. A uniform's is its default value, and a parameter's its default argument.
    pub initialiser: Option<ExprId>,
    pub registers: List<Register>,
    /// From `packoffset`, in bytes. With no number, the variable follows those that chose a place before it.
    pub pack_offset: Option<Option<u32>>,
    pub primitive: Option<InputPrimitive>,
}

impl Variable {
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
    pub name: Name,
    pub span: Span,
    pub is_texture: bool,
    pub registers: List<Register>,
    pub vulkan: VulkanHints,
    /// How many of [`Module::globals`] were declared before it.
    pub position: u32,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Without its namespaces or its class.
    pub name: Name,
    pub span: Span,
    pub parameters: List<VariableId>,
    pub result: TypeId,
    pub varying: Varying,
    /// `None` for a prototype that was never defined, and for an interface's method. A definition fills in its
    /// prototype's entry, parameters included.
    pub body: Option<StmtId>,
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
    pub has_output_control_points: bool,
    pub early_depth_stencil: bool,
    pub patch_constant_function: Option<FunctionId>,
    pub root_signature: Option<(String, Span)>,
    /// The `float4` uniforms that `clipplanes` names.
    pub clip_planes: List<ExprId>,
}

impl Module {
    pub fn add_expr(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        self.exprs.push(Expr { kind, ty, span })
    }

    pub fn add_stmt(&mut self, kind: super::StmtKind, span: Span) -> StmtId {
        self.stmts.push(Stmt { kind, span })
    }

    /// The id of a static that is a Vulkan specialisation constant. Its initialiser is only a default.
    pub fn constant_id(&self, variable: VariableId) -> Option<u32> {
        let attributes = &self.vulkan.iter().find(|(known, _)| *known == variable)?.1;
        attributes.constant_id.filter(|_| self.variables[variable].storage == Storage::Static)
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

    pub fn parameters(&self, function: FunctionId) -> &[VariableId] {
        &self.variable_lists[self.functions[function].parameters]
    }
}

/// What `#pragma def` promises that the host puts in a `c` register.
#[derive(Clone, Copy, Debug)]
pub struct HostConstant {
    /// A profile, or a stage such as `vs`.
    pub target: Name,
    pub register: u16,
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
