//! What only a library has: the names that it exports, and the parts of a ray tracing pipeline that it describes.

/// The names by which a host finds a shader or a function of a library.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Export {
    /// As the source spells it, without its namespaces, or as `-exports` renames it.
    pub name: String,
    /// Its symbol in DXIL. For a ray tracing shader or a function, that is the byte 1 and then the name with the types
    /// of its parameters, mangled as Microsoft's C++ does.
    pub symbol: String,
    /// What its attribute `RootSignature` says.
    pub root_signature: Option<RootSignature>,
}

impl Export {
    /// The export that has this symbol in DXIL.
    pub fn of_symbol(symbol: String) -> Self {
        let name = symbol.strip_prefix("\u{1}?").and_then(|mangled| mangled.split('@').next());
        Self { name: name.unwrap_or(&symbol).into(), symbol, root_signature: None }
    }
}

/// A part of a Direct3D state object that a library's source declares. Vulkan has no use for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subobject {
    /// The name of its variable.
    pub name: String,
    /// What it says.
    pub contents: SubobjectContents,
}

/// The root signature of a [`Subobject`] or an [`Export`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RootSignature {
    /// As the source spells it. DXIL does not keep it.
    pub text: String,
    /// Where that is.
    pub span: umbrage_base::Span,
    /// The contents of an `RTS0` chunk. The front end of HLSL leaves it empty, for its caller to compile.
    pub bytes: Vec<u8>,
}

/// What a [`Subobject`] says. Each variant is named as its type in HLSL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SubobjectContents {
    /// Its `STATE_OBJECT_FLAGS`.
    StateObjectConfig(u32),
    /// For all shaders of a pipeline.
    GlobalRootSignature(RootSignature),
    /// For the records of the shader table.
    LocalRootSignature(RootSignature),
    /// Ties another subobject to some exports.
    SubobjectToExportsAssociation {
        /// The name of that subobject.
        subobject: String,
        /// With none, it is the default for all.
        exports: Vec<String>,
    },
    /// The largest records of the pipeline.
    RaytracingShaderConfig {
        /// In bytes.
        max_payload_size: u32,
        /// In bytes.
        max_attribute_size: u32,
    },
    /// With flags, it is a `RaytracingPipelineConfig1`.
    RaytracingPipelineConfig {
        /// How deep calls of `TraceRay` may nest.
        max_recursion_depth: u32,
        /// Its `RAYTRACING_PIPELINE_FLAG`s.
        flags: Option<u32>,
    },
    /// A `TriangleHitGroup` or a `ProceduralPrimitiveHitGroup`. An empty name stands for no shader.
    HitGroup {
        /// The name of its any-hit shader.
        any_hit: String,
        /// The name of its closest-hit shader.
        closest_hit: String,
        /// The name of its intersection shader, which triangles have no place for.
        intersection: Option<String>,
    },
}
