//! The state that Direct3D 9 keeps outside its shaders, and how a host supplies each part.

use std::str::FromStr;

use umbrage_interface::{Interface, Resource, ResourceFlags, ResourceKind};

use umbrage_vsir::{Builder, Inst, Lane, Op, Operand, Scalar};

enum StateValueKind {
    /// With the names of its values from 0 on.
    Int(&'static [&'static str], u32),
    Float(f32),
    /// Four floats, of which each is 0 by default.
    Vector,
}

macro_rules! parameters {
    ($($(#[$doc:meta])* $parameter:ident $name:literal $count:literal $kind:expr;)+) => {
        umbrage_base::named_enum! {
            /// One piece of Direct3D 9's state.
            pub enum Parameter { $($(#[$doc])* $parameter = $name,)+ }
        }

        static ROWS: [(u8, StateValueKind); Parameter::ALL.len()] = [$(($count, $kind)),+];
    };
}

const SWITCH: StateValueKind = StateValueKind::Int(&["off", "on"], 0);
const COMPARISONS: &[&str] =
    &["0", "never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always"];

parameters! {
    /// A `D3DCMPFUNC`. A pixel stays if its alpha compares so with the reference.
    AlphaFunction "alpha-function" 1 StateValueKind::Int(COMPARISONS, 8);
    AlphaReference "alpha-reference" 1 StateValueKind::Float(0.0);
    /// Takes the reference's place for a target of integers: alpha's bits are compared with it, as unsigned.
    AlphaInteger "alpha-integer" 1 StateValueKind::Int(&[], 0);
    FlatShading "flat-shading" 1 SWITCH;
    /// A bit for each plane that clips. By default, all that are supplied do.
    ClipMask "clip-mask" 1 StateValueKind::Int(&[], 0);
    ClipPlane "clip-plane" 8 StateValueKind::Vector;
    /// For a shader that writes none.
    PointSize "point-size" 1 StateValueKind::Float(1.0);
    PointSizeMin "point-size-min" 1 StateValueKind::Float(0.0);
    PointSizeMax "point-size-max" 1 StateValueKind::Float(f32::MAX);
    PointSprite "point-sprite" 1 SWITCH;
    /// With the coordinate c, the share of the pixel's own colour is 1, 2^(-scale c), 2^(-(scale c)²),
    /// (end - c) scale, or c.
    FogMode "fog-mode" 1 StateValueKind::Int(&["none", "exp", "exp2", "linear", "vertex"], 0);
    FogColour "fog-colour" 1 StateValueKind::Vector;
    FogEnd "fog-end" 1 StateValueKind::Float(1.0);
    FogScale "fog-scale" 1 StateValueKind::Float(1.0);
    /// The coordinate is the `FOG` output, that or else the alpha of `COLOR1`, or the position's z or w.
    FogSource "fog-source" 1 StateValueKind::Int(&["fog", "specular", "z", "w"], 0);
    /// Of each texture stage of pixel model 1, as are the next two: `D3DTSS_BUMPENVMAT00`, `01`, `10` and `11`.
    BumpMatrix "bump-matrix" 6 StateValueKind::Vector;
    LuminanceScale "luminance-scale" 6 StateValueKind::Float(0.0);
    LuminanceOffset "luminance-offset" 6 StateValueKind::Float(0.0);
    /// A bit for each stage whose coordinates are divided by their w, up to `ps_1_3`.
    ProjectedTextures "projected-textures" 1 StateValueKind::Int(&[], 0);
}

impl Parameter {
    /// How many there are of it.
    pub fn count(self) -> u8 {
        ROWS[self as usize].0
    }

    /// The 32-bit words of one.
    pub fn words(self) -> usize {
        if matches!(ROWS[self as usize].1, StateValueKind::Vector) { 4 } else { 1 }
    }

    /// Whether its words are floats, and not integers.
    pub fn is_float(self) -> bool {
        !matches!(ROWS[self as usize].1, StateValueKind::Int(..))
    }

    fn default_bits(self) -> u32 {
        match ROWS[self as usize].1 {
            StateValueKind::Int(_, default) => default,
            StateValueKind::Float(default) => default.to_bits(),
            StateValueKind::Vector => 0,
        }
    }

    fn word(self, text: &str) -> Result<u32, String> {
        let StateValueKind::Int(names, _) = ROWS[self as usize].1 else {
            return text.parse().map(f32::to_bits).map_err(|_| format!("`{text}` is no float"));
        };
        let named = names.iter().position(|&name| name == text).map(|value| value as u32);
        named
            .map_or_else(|| integer(text), Ok)
            .ok()
            .filter(|&it| names.is_empty() || it < names.len() as u32)
            .ok_or_else(|| match names {
                [] => format!("`{text}` is no integer"),
                _ => format!("`{self}` is one of {}", names.strip_prefix(&["0"]).unwrap_or(names).join(", ")),
            })
    }
}

fn integer(text: &str) -> Result<u32, String> {
    let parsed =
        text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16));
    parsed.map_err(|_| format!("`{text}` is no integer"))
}

/// Where the value of a [`Parameter`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// The bits of each word.
    Constant([u32; 4]),
    /// The id of a specialisation constant. A vector takes four in a row.
    Specialisation(u32),
    /// Words of a uniform buffer, at an offset in bytes.
    Buffer {
        /// The buffer's descriptor set.
        set: u32,
        /// Its binding in that set.
        binding: u32,
        /// A multiple of 4, in the first 64 KiB.
        offset: u32,
    },
}

/// A [`Parameter`], and where its value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    /// What is set.
    pub parameter: Parameter,
    /// Which plane or texture stage, or 0.
    pub index: u8,
    /// Its value, or where the shader finds that.
    pub supply: Supply,
}

/// Reads `fog-mode=linear`, `clip-plane2=0,1,0,0.5`, `fog-end=spec:ID` or `fog-colour=buffer:SET:BINDING:OFFSET`.
impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("a setting is a name, `=` and a value")?;
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let parameter = Parameter::from_name(stem).ok_or_else(|| {
            let names: Vec<_> = Parameter::ALL.iter().map(|parameter| parameter.name()).collect();
            format!("there is no state `{name}`; there are {}", names.join(", "))
        })?;
        let index = if stem == name { Some(0) } else { name[stem.len()..].parse().ok() };
        let index = index.filter(|&index| index < parameter.count());
        let index = index.ok_or_else(|| format!("there are only {} of `{stem}`", parameter.count()))?;
        let supply = match value.split(':').collect::<Vec<_>>()[..] {
            ["spec", id] => Supply::Specialisation(integer(id)?),
            ["buffer", set, binding, offset] => {
                Supply::Buffer { set: integer(set)?, binding: integer(binding)?, offset: integer(offset)? }
            }
            [list] if list.split(',').count() == parameter.words() => {
                let mut words = [0; 4];
                for (word, text) in words.iter_mut().zip(list.split(',')) {
                    *word = parameter.word(text.trim())?;
                }
                Supply::Constant(words)
            }
            _ => {
                let what = if parameter.words() == 1 { "one value" } else { "four values" };
                return Err(format!("`{stem}` takes {what}, spec:ID or buffer:SET:BINDING:OFFSET"));
            }
        };
        Ok(Self { parameter, index, supply })
    }
}

/// What is not set has its default, which changes nothing. Of two settings of one thing, the later counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FixedFunction(pub Vec<Setting>);

impl FixedFunction {
    /// The register space of the buffers that supply state. Their register is their binding.
    pub const SPACE: u32 = u32::MAX;
    const MOST_BYTES: u32 = 1 << 16;

    /// The last setting of a parameter, for one plane or texture stage.
    pub fn get(&self, parameter: Parameter, index: u8) -> Option<Supply> {
        self.0.iter().rfind(|it| (it.parameter, it.index) == (parameter, index)).map(|it| it.supply)
    }

    /// Whether it may be other than its default.
    pub(crate) fn is_set(&self, parameter: Parameter) -> bool {
        self.get(parameter, 0).is_some_and(
            |supply| !matches!(supply, Supply::Constant([word, ..]) if word == parameter.default_bits()),
        )
    }

    /// Whether it is set, but not known until the shader runs.
    pub(super) fn is_dynamic(&self, parameter: Parameter) -> bool {
        self.get(parameter, 0).is_some_and(|supply| !matches!(supply, Supply::Constant(_)))
    }

    /// Finds a setting that no buffer could hold.
    pub(super) fn check(&self) -> Result<(), String> {
        self.0.iter().try_for_each(|it| match it.supply {
            Supply::Buffer { offset, .. } if offset % 4 != 0 || offset > Self::MOST_BYTES - 16 => {
                Err(format!("the offset of `{}` must be a multiple of 4, in the first 64 KiB", it.parameter))
            }
            _ => Ok(()),
        })
    }

    /// Emits what gives a parameter's value, and adds any buffer for it to the interface.
    pub(crate) fn read(
        &self,
        builder: &mut Builder,
        interface: &mut Interface,
        parameter: Parameter,
        index: u8,
    ) -> Operand {
        let scalar = if parameter.is_float() { Scalar::Float } else { Scalar::Int };
        let (default, mut lanes) = (parameter.default_bits(), [Lane::ZERO; 4]);
        let supply = self.get(parameter, index).unwrap_or(Supply::Constant([default; 4]));
        for (word, lane) in (0..).zip(&mut lanes[..parameter.words()]) {
            *lane = match supply {
                Supply::Constant(words) => Lane::Constant(words[word as usize].into()),
                Supply::Specialisation(id) => {
                    let constant = Inst::new(Op::HostConstant, scalar.vector(1)).on(id.wrapping_add(word));
                    let value = builder.emit(constant.at(default), &[]);
                    builder.lane(value, 0)
                }
                Supply::Buffer { set, binding, offset } => {
                    let word = offset.min(Self::MOST_BYTES) / 4 + word;
                    let handle = builder.handle(buffer(interface, (set, binding), word / 4));
                    let load = Inst::new(Op::LoadUniform, scalar.vector(4)).at(word / 4);
                    let row = builder.emit(load, &[handle, Operand::NONE]);
                    builder.lane(row, word as usize % 4)
                }
            };
        }
        builder.gather(scalar, &lanes[..parameter.words()])
    }
}

/// The index of the buffer at a binding, which is made long enough for a row.
fn buffer(interface: &mut Interface, binding: (u32, u32), row: u32) -> u32 {
    let resources = &mut interface.resources;
    let is_it = |it: &Resource| it.flags == ResourceFlags::PLACED && it.vulkan.binding == Some(binding);
    let index = resources.iter().position(is_it).unwrap_or_else(|| {
        let mut buffer = Resource::new("$State", ResourceKind::ConstantBuffer);
        (buffer.space, buffer.register) = (FixedFunction::SPACE, binding.1);
        (buffer.flags, buffer.vulkan.binding) = (ResourceFlags::PLACED, Some(binding));
        resources.push(buffer);
        resources.len() - 1
    });
    resources[index].stride = resources[index].stride.max(16 * (row + 1));
    index as u32
}
