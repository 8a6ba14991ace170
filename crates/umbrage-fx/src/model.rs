//! An effect as its runtime sees it, whatever its profile.

use rustc_hash::FxHashMap;
use umbrage_base::binary::{Error, Result};
use umbrage_base::{Diagnostic, Span, Stage};

use crate::expression::Expression;
use crate::{Base, Profile, State, Type, direct3d_9, direct3d_10};

/// An effect as its runtime sees it. Its `Display` is a listing that resembles its source.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect<'a> {
    /// Which of the formats it is in.
    pub profile: Profile,
    /// `fx_2_0` has none.
    pub buffers: Vec<Buffer>,
    /// Its global variables: numbers, textures, state objects and shaders.
    pub parameters: Vec<Parameter>,
    /// Techniques outside any group are in one with no name.
    pub groups: Vec<Group>,
    /// The byte code that each [`Shader`] points to.
    pub shaders: Vec<&'a [u8]>,
}

/// A constant buffer or a texture buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    /// As the source spells it, or `$Globals`.
    pub name: String,
    /// In bytes.
    pub size: u32,
    /// Whether it is a `tbuffer`.
    pub is_texture: bool,
    /// Whether it is declared `single`, so that clones of the effect share it.
    pub is_single: bool,
    /// Whether a pool holds it.
    pub is_shared: bool,
    /// The one that the source chose.
    pub register: Option<u32>,
    /// What the source has in `<>` after its name.
    pub annotations: Vec<Parameter>,
}

/// A parameter or an annotation.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// As the source spells it.
    pub name: String,
    /// Any name, by which a host may look it up.
    pub semantic: Option<String>,
    /// Its type, with the layout of its members.
    pub ty: Type,
    /// Whether a pool holds it.
    pub is_shared: bool,
    /// Where its numbers are in a buffer. Objects, annotations and all of `fx_2_0` have none.
    pub place: Option<Place>,
    /// What the source has in `<>` after its name.
    pub annotations: Vec<Parameter>,
    /// The bits of its numbers with no gaps, a matrix's row by row.
    pub default: Option<Vec<u32>>,
    /// For strings, state blocks, shaders and interfaces, one value for each element, or none if all are null.
    pub elements: Vec<Value>,
}

/// Where numbers are, from `fx_4_0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// An index into [`Effect::buffers`].
    pub buffer: usize,
    /// In bytes, from the start of that buffer.
    pub offset: u32,
    /// Whether the source chose the offset.
    pub is_chosen: bool,
}

/// A group, a technique or a pass, which differ only in their parts.
#[derive(Clone, Debug, PartialEq)]
pub struct Section<T> {
    /// The source may give none.
    pub name: Option<String>,
    /// What the source has in `<>` after its name.
    pub annotations: Vec<Parameter>,
    /// In the order of the source.
    pub parts: Vec<T>,
}

/// An `fxgroup` of `fx_5_0`, or the techniques outside any.
pub type Group = Section<Technique>;
/// One way to draw, as a list of passes.
pub type Technique = Section<Pass>;
/// The states and shaders of one draw.
pub type Pass = Section<Assignment>;

/// One state that a pass or a state object sets.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// Its position in [`State::all`].
    pub state: usize,
    /// Which of an array of states, such as the 1 of `BlendEnable[1]`, or 0.
    pub index: u32,
    /// The value's type, which only `fx_2_0` records.
    pub ty: Option<Type>,
    /// What it is set to.
    pub value: Value,
}

/// What a state is set to, or what an element of an object holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// No object or shader.
    Null,
    /// The text of a string parameter.
    String(String),
    /// The body of a sampler or of another state object.
    States(Vec<Assignment>),
    /// The type and the bits of each number.
    Constant(Vec<(Base, u32)>),
    /// Whatever a parameter holds when the pass is applied.
    Parameter(Reference),
    /// What the runtime computes from parameters.
    Expression(Expression),
    /// A shader that is compiled in this place.
    Shader(Shader),
}

/// A parameter, or an element of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// The parameter's name.
    pub name: String,
    /// Which element of an array.
    pub index: Option<Index>,
}

/// How a [`Reference`] chooses an element.
#[derive(Clone, Debug, PartialEq)]
pub enum Index {
    /// An element. In an array of numbers, it is the element's offset in words.
    Constant(u32),
    /// The value of the parameter with this name.
    Parameter(String),
    /// What the runtime computes from parameters.
    Expression(Expression),
}

/// Byte code, with what the runtime needs to create a shader of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shader {
    /// An index into [`Effect::shaders`].
    pub code: usize,
    /// The declarations of stream output: none, one, or one for each of four streams.
    pub stream_output: Vec<Option<String>>,
    /// The stream of a geometry shader that goes on to the rasteriser.
    pub rasterised_stream: u32,
    /// The class instances that fill its interfaces.
    pub bindings: Vec<Reference>,
}

/// A shader that a pass may set.
#[derive(Clone, Copy, Debug)]
pub struct PassShader<'e> {
    /// The stage whose state is set.
    pub stage: Stage,
    /// Its place in an array, if the runtime chooses from one.
    pub element: Option<usize>,
    /// What it is set to.
    pub shader: &'e Shader,
}

impl Parameter {
    pub(crate) fn new(name: String, ty: Type) -> Self {
        Self {
            name,
            semantic: None,
            ty,
            is_shared: false,
            place: None,
            annotations: Vec::new(),
            default: None,
            elements: Vec::new(),
        }
    }

    /// A value for each of an object's elements.
    pub(crate) fn each_element(&self) -> impl Iterator<Item = &Value> {
        self.elements.iter().chain(std::iter::repeat(&Value::Null)).take(self.ty.count() as usize)
    }
}

impl Value {
    pub(crate) fn shader(&self) -> Option<&Shader> {
        if let Self::Shader(shader) = self { Some(shader) } else { None }
    }

    pub(crate) fn states(&self) -> &[Assignment] {
        if let Self::States(states) = self { states } else { &[] }
    }
}

impl<'a> Effect<'a> {
    /// Whether bytes start as an effect's do.
    pub fn recognises(bytes: &[u8]) -> bool {
        direct3d_9::recognises(bytes) || direct3d_10::recognises(bytes)
    }

    /// Reads a binary of any profile. Its shaders are borrowed, and not checked.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        match bytes {
            _ if direct3d_9::recognises(bytes) => direct3d_9::read(bytes),
            _ if direct3d_10::recognises(bytes) => direct3d_10::read(bytes),
            _ => Err(Error::new(0, "this is not an effect")),
        }
    }

    /// Fails only for an effect that is too large. It must hold nothing that its profile lacks.
    pub fn to_bytes(&self) -> std::result::Result<Vec<u8>, Diagnostic> {
        let bytes =
            if self.profile == Profile::V2_0 { direct3d_9::write(self) } else { direct3d_10::write(self) };
        bytes.ok_or_else(|| Diagnostic::limit(Span::NONE, "bytes in an effect", crate::binary::LARGEST))
    }

    /// Those of all groups.
    pub fn techniques(&self) -> impl Iterator<Item = &Technique> {
        self.groups.iter().flat_map(|group| &group.parts)
    }

    /// A function that gives the shaders that a pass may set.
    pub fn pass_shaders<'e>(&'e self) -> impl Fn(&'e Pass) -> Vec<PassShader<'e>> {
        const STATES: [&str; 6] =
            ["VertexShader", "HullShader", "DomainShader", "GeometryShader", "PixelShader", "ComputeShader"];
        let stages = STATES.map(|name| State::find(self.profile, name));
        let parameters: FxHashMap<_, _> =
            self.parameters.iter().map(|it| (&*it.name, &it.elements[..])).collect();
        move |pass| {
            let mut all = Vec::new();
            for (&stage, state) in Stage::CLASSIC.iter().zip(stages) {
                let Some(assignment) = pass.parts.iter().rfind(|it| Some(it.state) == state) else {
                    continue;
                };
                let (values, is_chosen) = match &assignment.value {
                    Value::Parameter(Reference { name, index }) => {
                        let elements = parameters.get(&**name).copied().unwrap_or_default();
                        match index {
                            None => (elements.get(..1), false),
                            Some(Index::Constant(at)) => (elements.get(*at as usize..=*at as usize), false),
                            Some(_) => (Some(elements), true),
                        }
                    }
                    value => (Some(std::slice::from_ref(value)), false),
                };
                all.extend(values.into_iter().flatten().enumerate().filter_map(|(at, value)| {
                    Some(PassShader { stage, element: is_chosen.then_some(at), shader: value.shader()? })
                }));
            }
            all
        }
    }
}
