//! What a script asks of a compiler.

use umbrage::Direct3d9Options;
use umbrage_base::Stage;

use crate::gpu::{Bound, DrawState, Gpu, Primitives, Shader};

/// A shader model, as major and minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModelVersion(pub u8, pub u8);

impl ModelVersion {
    /// That of a profile such as `ps_5_1`.
    pub fn of(profile: umbrage_base::Profile) -> Self {
        let digit = |at: usize| profile.model.name().as_bytes()[at] - b'0';
        Self(digit(0), digit(2))
    }
}

/// The models that share one byte code. A script is run once for each range.
#[derive(Clone, Copy, Debug)]
pub struct ModelRange {
    /// Oldest first.
    pub models: &'static [ModelVersion],
    /// How a section says that its body is this byte code.
    pub hex_tag: &'static str,
    /// Script features that these models lack on any device.
    pub lacks: &'static [&'static str],
}

/// Models 2 and 3.
pub const D3DBC_MODELS: ModelRange = ModelRange {
    models: &[ModelVersion(2, 0), ModelVersion(3, 0)],
    hex_tag: "d3dbc-hex",
    lacks: &["int64", "wave-ops", "native-16-bit"],
};

/// Models 4 and 5.
pub const DXBC_MODELS: ModelRange = ModelRange {
    models: &[ModelVersion(4, 0), ModelVersion(4, 1), ModelVersion(5, 0), ModelVersion(5, 1)],
    hex_tag: "dxbc-tpf-hex",
    lacks: &["fog", "int64", "wave-ops", "native-16-bit"],
};

/// Model 6.
pub const DXIL_MODELS: ModelRange = ModelRange {
    models: &[
        ModelVersion(6, 0),
        ModelVersion(6, 1),
        ModelVersion(6, 2),
        ModelVersion(6, 3),
        ModelVersion(6, 4),
        ModelVersion(6, 5),
        ModelVersion(6, 6),
        ModelVersion(6, 7),
        ModelVersion(6, 8),
    ],
    hex_tag: "dxbc-dxil-hex",
    lacks: &["fog"],
};

/// One compilation, of the entry point `main`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScriptJob {
    /// `None` for an effect.
    pub stage: Option<Stage>,
    /// What to compile for.
    pub model: ModelVersion,
    /// HLSL, or byte code.
    pub source: Vec<u8>,
    /// Whether `source` is byte code.
    pub is_bytecode: bool,
    /// As FXC or DXC spells them.
    pub flags: Vec<&'static str>,
}

impl ScriptJob {
    /// As FXC's `/T` spells it.
    pub fn profile(&self) -> String {
        format!("{}_{}_{}", self.stage.map_or("fx", Stage::name), self.model.0, self.model.1)
    }

    /// Whether it is written in DXC's HLSL.
    pub fn is_for_dxc(&self) -> bool {
        self.model.0 >= 6
    }

    /// Whether its model has its stage.
    pub(crate) fn exists(&self) -> bool {
        match self.stage {
            None => !matches!(self.model, ModelVersion(3, 0) | ModelVersion(5, 1) | ModelVersion(6, _)),
            Some(_) => self.profile().parse::<umbrage_base::Profile>().is_ok(),
        }
    }
}

/// Why a compiler gave no code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompilerRefusal {
    /// Its first error.
    pub message: String,
    /// Whether the compiler found the source wrong. Being unable to compile it is no verdict.
    pub is_verdict: bool,
}

impl CompilerRefusal {
    /// A refusal that says nothing of the source.
    pub fn fault(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_verdict: false }
    }
}

/// One way from a script's shaders to SPIR-V.
pub trait ScriptCompiler {
    /// Gives SPIR-V with the default bindings.
    fn spirv(&self, job: &ScriptJob, direct3d_9: &Direct3d9Options) -> Result<Shader, CompilerRefusal>;

    /// A route that does not end in SPIR-V runs its shaders elsewhere, and writes the results back to what is bound.
    fn dispatch(&self, gpu: &Gpu, shader: &Shader, bound: &Bound, groups: [u32; 3]) -> Result<(), String> {
        gpu.dispatch(shader, bound, groups)
    }

    /// The same for a draw.
    fn draw(
        &self,
        gpu: &Gpu,
        shaders: &[&Shader],
        bound: &Bound,
        state: &DrawState,
        primitives: Primitives,
    ) -> Result<(), String> {
        gpu.draw(shaders, bound, state, primitives)
    }
}
