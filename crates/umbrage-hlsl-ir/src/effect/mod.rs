//! What an effect adds to a [`Module`]: parameters, techniques, states and the shaders that they name.

mod extract;
mod states;

use umbrage_base::{Arena, List, Model, Name, Profile, Span};

pub use self::extract::Extractor;
pub use self::states::{Block, State, Takes};
use crate::{BufferId, ExprId, FunctionId, Literal, Module, Register, TypeId, VariableId};

umbrage_base::named_enum! {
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
    pub struct ShaderId;
    pub struct ExpressionId;
}

/// Local variables, each with a constant or strings as its initialiser.
pub type Annotations = List<VariableId>;

#[derive(Clone, Debug)]
pub struct Effect {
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
    Variable(VariableId),
    Buffer(BufferId),
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub variable: VariableId,
    pub is_shared: bool,
    pub annotations: Annotations,
    /// One for each element of an object, or none if it has no initialiser.
    pub elements: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub is_shared: bool,
    pub is_single: bool,
    pub annotations: Annotations,
}

#[derive(Clone, Debug)]
pub struct Section<T> {
    pub name: Option<Name>,
    pub annotations: Annotations,
    pub parts: Vec<T>,
}

pub type Group = Section<Technique>;
pub type Technique = Section<Pass>;
pub type Pass = Section<Assignment>;

#[derive(Clone, Debug)]
pub struct Assignment {
    /// Its position in [`State::all`].
    pub state: usize,
    pub index: u32,
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    String(Name),
    States(Vec<Assignment>),
    /// The components of a value of this type.
    Constant(TypeId, Vec<Literal>),
    Parameter(Reference),
    Expression(ExpressionId),
    Shader(ShaderUse),
}

/// A parameter, or one element of it.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub variable: VariableId,
    pub index: Option<Index>,
}

#[derive(Clone, Copy, Debug)]
pub enum Index {
    Constant(u32),
    Parameter(VariableId),
    Expression(ExpressionId),
}

#[derive(Clone, Debug)]
pub struct ShaderUse {
    pub shader: ShaderId,
    /// The declarations of `ConstructGSWithSO`: none, one, or one for each of the four streams.
    pub stream_output: Vec<Option<Name>>,
    pub rasterised_stream: u32,
    /// The instances of `BindInterfaces`.
    pub bindings: Vec<Reference>,
}

#[derive(Clone, Debug)]
pub enum Shader {
    /// With the value of each uniform parameter.
    Compiled { profile: Profile, function: FunctionId, arguments: Vec<(VariableId, ExprId)>, span: Span },
    /// The text between the braces of an `asm` block, and the offset at which it starts in the source.
    Assembly { text: Name, start: u32 },
}

impl Effect {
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
