//! What an effect adds to a [`Module`]: parameters, techniques, states and the shaders that they name.

mod extract;
mod states;

use umbrage_base::{Arena, List, Model, Name, Profile, Span};

pub use self::extract::Extractor;
pub use self::states::{Block, State, Takes};
use crate::{BufferId, ExprId, FunctionId, Literal, Module, Register, TypeId, VariableId};

umbrage_base::named_enum! {
    /// The runtime that an effect is compiled for.
    pub enum EffectProfile {
        V2_0 = "fx_2_0",
        V4_0 = "fx_4_0",
        V4_1 = "fx_4_1",
        V5_0 = "fx_5_0",
    }
}

impl EffectProfile {
    /// Whether its runtime loads shaders of a model.
    pub fn holds(self, model: Model) -> bool {
        let newest = [Model::V3Software, Model::V4_0, Model::V4_1, Model::V5_0][self as usize];
        model <= newest && (self == Self::V2_0 || model >= Model::Level9_0)
    }
}

umbrage_base::handle! {
    /// One of [`Effect::shaders`].
    pub struct ShaderId;
    /// One of [`Effect::expressions`].
    pub struct ExpressionId;
}

/// Local variables, each with a constant or strings as its initialiser.
pub type Annotations = List<VariableId>;

/// An effect whose source has passed the checker.
#[derive(Clone, Debug)]
pub struct Effect {
    /// The runtime that it is for.
    pub profile: EffectProfile,
    /// The uniforms, in the order of the source.
    pub parameters: Vec<Parameter>,
    /// One for each of the module's buffers.
    pub buffers: Arena<BufferId, Buffer>,
    /// Techniques outside any group are in one with no name. Those for other runtimes are left out.
    pub groups: Vec<Group>,
    /// Each stands once, however many passes name it.
    pub shaders: Arena<ShaderId, Shader>,
    /// The values that the runtime computes from parameters.
    pub expressions: Arena<ExpressionId, ExprId>,
    /// For each of the shaders' profiles, what [`Effect::choose_registers`] puts in place.
    pub registers: Vec<(Profile, Owner, List<Register>)>,
}

/// What a `register` was written on.
#[derive(Clone, Copy, Debug)]
pub enum Owner {
    /// A uniform.
    Variable(VariableId),
    /// A `cbuffer` or a `tbuffer`.
    Buffer(BufferId),
}

/// A uniform, as the runtime sees it.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its declaration in the module.
    pub variable: VariableId,
    /// Whether it is `shared` through an effect pool.
    pub is_shared: bool,
    /// Its annotations.
    pub annotations: Annotations,
    /// One for each element of an object, or none if it has no initialiser.
    pub elements: Vec<Value>,
}

/// What an effect adds to a `cbuffer` or a `tbuffer`.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// Whether it is `shared` through an effect pool.
    pub is_shared: bool,
    /// Whether it is `single`, so that clones of the effect use the same one.
    pub is_single: bool,
    /// Its annotations.
    pub annotations: Annotations,
}

/// A group, a technique or a pass.
#[derive(Clone, Debug)]
pub struct Section<T> {
    /// Its name, if it has one.
    pub name: Option<Name>,
    /// Its annotations.
    pub annotations: Annotations,
    /// What is between its braces, in order.
    pub parts: Vec<T>,
}

/// An `fxgroup`.
pub type Group = Section<Technique>;
/// A technique of any version.
pub type Technique = Section<Pass>;
/// A `pass`.
pub type Pass = Section<Assignment>;

/// One state that a pass or a state block sets.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// Its position in [`State::all`].
    pub state: usize,
    /// Which element of the state, or 0.
    pub index: u32,
    /// What it is set to.
    pub value: Value,
    /// Where it is in the source.
    pub span: Span,
}

/// What a state or an object is set to.
#[derive(Clone, Debug)]
pub enum Value {
    /// `NULL`.
    Null,
    /// A string.
    String(Name),
    /// A state block.
    States(Vec<Assignment>),
    /// The components of a value of this type.
    Constant(TypeId, Vec<Literal>),
    /// The value that a parameter has when the pass is applied.
    Parameter(Reference),
    /// What the runtime computes from parameters.
    Expression(ExpressionId),
    /// A shader.
    Shader(ShaderUse),
}

/// A parameter, or one element of it.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// The parameter.
    pub variable: VariableId,
    /// The element, if it names just one.
    pub index: Option<Index>,
}

/// What chooses an element of a parameter.
#[derive(Clone, Copy, Debug)]
pub enum Index {
    /// A number.
    Constant(u32),
    /// The value of another parameter.
    Parameter(VariableId),
    /// What the runtime computes from parameters.
    Expression(ExpressionId),
}

/// A shader, with what one use of it adds.
#[derive(Clone, Debug)]
pub struct ShaderUse {
    /// Its code.
    pub shader: ShaderId,
    /// The declarations of `ConstructGSWithSO`: none, one, or one for each of the four streams.
    pub stream_output: Vec<Option<Name>>,
    /// The stream that goes to the rasteriser.
    pub rasterised_stream: u32,
    /// The instances of `BindInterfaces`.
    pub bindings: Vec<Reference>,
}

/// The code of a shader.
#[derive(Clone, Debug)]
pub enum Shader {
    /// A function of the module.
    Compiled {
        /// What it is compiled for.
        profile: Profile,
        /// Its entry point.
        function: FunctionId,
        /// The value of each uniform parameter.
        arguments: Vec<(VariableId, ExprId)>,
        /// Where the source asks for it.
        span: Span,
    },
    /// An `asm` block.
    Assembly {
        /// What is between its braces.
        text: Name,
        /// The offset at which that starts in the source.
        start: u32,
    },
}

impl Effect {
    /// An effect with nothing in it.
    pub fn new(profile: EffectProfile) -> Self {
        Self {
            profile,
            parameters: Vec::new(),
            buffers: Arena::default(),
            groups: Vec::new(),
            shaders: Arena::default(),
            expressions: Arena::default(),
            registers: Vec::new(),
        }
    }

    /// Runs `work` while the module has the registers that hold for one profile, such as that of `register(vs, c1)`.
    /// What `work` adds to the module is then dropped, so that one shader costs the next nothing.
    pub fn choose_registers<T>(
        &self,
        module: &mut Module,
        profile: Profile,
        work: impl FnOnce(&mut Module) -> T,
    ) -> T {
        fn place(module: &mut Module, owner: Owner) -> &mut List<Register> {
            match owner {
                Owner::Variable(id) => &mut module.variables[id].registers,
                Owner::Buffer(id) => &mut module.buffers[id].registers,
            }
        }
        let chosen = self.registers.iter().filter(|row| row.0 == profile);
        let general: Vec<_> =
            chosen.map(|&(_, owner, list)| (owner, std::mem::replace(place(module, owner), list))).collect();
        let (variables, exprs, stmts) = (module.variables.len(), module.exprs.len(), module.stmts.len());
        let result = work(module);
        module.variables.truncate(variables);
        module.exprs.truncate(exprs);
        module.stmts.truncate(stmts);
        general.into_iter().for_each(|(owner, list)| *place(module, owner) = list);
        result
    }
}
