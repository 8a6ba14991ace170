//! The states that effects can set, and the names of their values.

use self::Block::{Blend, DepthStencil, Pass, Rasteriser, Sampler};
use self::Takes::{Floats, LightColour, Number, Object, Registers};
use super::EffectProfile;
use crate::Scalar;

umbrage_base::named_enum! {
    /// Where a state is set.
    pub enum Block {
        Pass = "pass",
        /// In `fx_2_0` a pass can set these too, for the sampler that an index names.
        Sampler = "SamplerState",
        Blend = "BlendState",
        DepthStencil = "DepthStencilState",
        Rasteriser = "RasterizerState",
    }
}

/// What a state can be set to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// One number. An `int`, which only `fx_2_0` has, may also be a colour of four.
    Number(Scalar),
    /// So many floats.
    Floats(usize),
    /// Three or four floats, or one packed number.
    LightColour,
    /// Any number of a shader's constants.
    Registers(Scalar),
    /// An object of the type with this name. `texture` and `SamplerState` stand for all of their kind.
    Object(&'static str),
}

/// Runs of names, each with the number of its first.
type Values = &'static [(u32, &'static str)];

/// A state of the pipeline or of an object, which an effect can set.
#[derive(Clone, Copy, Debug)]
pub struct State {
    /// As the source spells it.
    pub name: &'static str,
    /// Where it can be set.
    pub block: Block,
    /// What it can be set to.
    pub takes: Takes,
    /// How many indices it has, or 0 if it takes none.
    pub indices: u32,
    values: Values,
}

impl State {
    /// The states of a profile. The runtimes know each by its position.
    pub fn all(profile: EffectProfile) -> &'static [Self] {
        match profile {
            EffectProfile::V2_0 => DIRECT3D_9,
            EffectProfile::V5_0 => DIRECT3D_11,
            _ => &DIRECT3D_11[..DIRECT3D_11.len() - NEWER_STAGES],
        }
    }

    /// A state's position, by its name in any letter case.
    pub fn find(profile: EffectProfile, name: &str) -> Option<usize> {
        Self::all(profile).iter().position(|state| state.name.eq_ignore_ascii_case(name))
    }

    /// The values that have names.
    pub fn values(&self) -> impl Iterator<Item = (u32, &'static str)> + use<> {
        self.values.iter().flat_map(|&(first, names)| (first..).zip(names.split(' ')))
    }

    /// The value with a name, in any letter case.
    pub fn value(&self, name: &str) -> Option<u32> {
        self.values().find(|value| value.1.eq_ignore_ascii_case(name)).map(|value| value.0)
    }

    /// Whether it is one of the blend states that `fx_4_0` has once, and later profiles for each target.
    pub fn spans_targets(&self) -> bool {
        self.block == Blend && self.indices > 0 && self.takes == UINT && !self.values.is_empty()
    }
}

macro_rules! states {
    ($($block:ident $takes:expr, $indices:expr, $values:ident: $($name:ident)+;)+) => {
        &[$($(State { name: stringify!($name), block: $block, takes: $takes, indices: $indices, values: $values },)+)+]
    };
}

const INT: Takes = Number(Scalar::Int);
const UINT: Takes = Number(Scalar::Uint);
const BOOL: Takes = Number(Scalar::Bool);
const FLOAT: Takes = Number(Scalar::Float);
const ANY: u32 = u32::MAX;
/// Those of vertex shaders start at 257.
const SAMPLERS: u32 = 261;
const NEWER_STAGES: usize = 3;

const NONE: Values = &[];
const NULL: Values = &[(0, "NULL")];
const TRUTH: Values = &[(0, "FALSE TRUE")];
const DEPTH_9: Values = &[(0, "FALSE TRUE USEW")];
const FILL_9: Values = &[(1, "POINT WIREFRAME SOLID")];
const SHADE: Values = &[(1, "FLAT GOURAUD PHONG")];
const BLEND_9: Values = &[
    (1, "ZERO ONE SRCCOLOR INVSRCCOLOR SRCALPHA INVSRCALPHA DESTALPHA INVDESTALPHA DESTCOLOR INVDESTCOLOR"),
    (11, "SRCALPHASAT BOTHSRCALPHA BOTHINVSRCALPHA BLENDFACTOR INVBLENDFACTOR"),
];
const CULL_9: Values = &[(1, "NONE CW CCW")];
const COMPARE_9: Values = &[(1, "NEVER LESS EQUAL LESSEQUAL GREATER NOTEQUAL GREATEREQUAL ALWAYS")];
const FOG: Values = &[(0, "NONE EXP EXP2 LINEAR")];
const STENCIL_9: Values = &[(1, "KEEP ZERO REPLACE INCRSAT DECRSAT INVERT INCR DECR")];
const WRAP: Values = &[(1, "U V"), (4, "W"), (1, "COORD0 COORD1"), (4, "COORD2"), (8, "COORD3")];
const MATERIAL: Values = &[(0, "MATERIAL COLOR1 COLOR2")];
const WEIGHTS: Values = &[(0, "DISABLE 1WEIGHTS 2WEIGHTS 3WEIGHTS"), (255, "TWEENING 0WEIGHTS")];
const PLANES: Values = &[
    (1, "CLIPPLANE0 CLIPPLANE1"),
    (4, "CLIPPLANE2"),
    (8, "CLIPPLANE3"),
    (16, "CLIPPLANE4"),
    (32, "CLIPPLANE5"),
];
const EDGE: Values = &[(0, "DISCRETE CONTINUOUS")];
const CHANNELS: Values = &[(1, "RED GREEN"), (4, "BLUE"), (8, "ALPHA")];
const OPERATION_9: Values = &[(1, "ADD SUBTRACT REVSUBTRACT MIN MAX")];
const DEGREE: Values = &[(1, "LINEAR QUADRATIC CUBIC"), (5, "QUINTIC")];
const COMBINE: Values = &[
    (1, "DISABLE SELECTARG1 SELECTARG2 MODULATE MODULATE2X MODULATE4X ADD ADDSIGNED ADDSIGNED2X SUBTRACT"),
    (11, "ADDSMOOTH BLENDDIFFUSEALPHA BLENDTEXTUREALPHA BLENDFACTORALPHA BLENDTEXTUREALPHAPM"),
    (16, "BLENDCURRENTALPHA PREMODULATE MODULATEALPHA_ADDCOLOR MODULATECOLOR_ADDALPHA"),
    (20, "MODULATEINVALPHA_ADDCOLOR MODULATEINVCOLOR_ADDALPHA BUMPENVMAP BUMPENVMAPLUMINANCE"),
    (24, "DOTPRODUCT3 MULTIPLYADD LERP"),
];
const ARGUMENT: Values = &[
    (0, "DIFFUSE CURRENT TEXTURE TFACTOR SPECULAR TEMP CONSTANT"),
    (16, "COMPLEMENT"),
    (32, "ALPHAREPLICATE"),
];
const COORDINATES: Values = &[
    (0, "PASSTHRU"),
    (1 << 16, "CAMERASPACENORMAL"),
    (2 << 16, "CAMERASPACEPOSITION"),
    (3 << 16, "CAMERASPACEREFLECTIONVECTOR"),
    (4 << 16, "SPHEREMAP"),
];
const TRANSFORM: Values = &[(0, "DISABLE COUNT1 COUNT2 COUNT3 COUNT4"), (256, "PROJECTED")];
#[rustfmt::skip]
const VERTEX_FORMAT: Values = &[
    (2, "XYZ"), (4, "XYZRHW"), (6, "XYZB1"), (8, "XYZB2"), (10, "XYZB3"), (12, "XYZB4"), (14, "XYZB5"),
    (0x4002, "XYZW"), (0x10, "NORMAL"), (0x20, "PSIZE"), (0x40, "DIFFUSE"), (0x80, "SPECULAR"), (0, "TEX0"),
    (0x100, "TEX1"), (0x200, "TEX2"), (0x300, "TEX3"), (0x400, "TEX4"), (0x500, "TEX5"), (0x600, "TEX6"),
    (0x700, "TEX7"), (0x800, "TEX8"), (0x1000, "LASTBETA_UBYTE4"), (0x8000, "LASTBETA_D3DCOLOR"),
    (3 << 16, "TEXCOORDSIZE1_0"), (0, "TEXCOORDSIZE2_0"), (1 << 16, "TEXCOORDSIZE3_0"), (2 << 16, "TEXCOORDSIZE4_0"),
    (3 << 18, "TEXCOORDSIZE1_1"), (0, "TEXCOORDSIZE2_1"), (1 << 18, "TEXCOORDSIZE3_1"), (2 << 18, "TEXCOORDSIZE4_1"),
    (3 << 20, "TEXCOORDSIZE1_2"), (0, "TEXCOORDSIZE2_2"), (1 << 20, "TEXCOORDSIZE3_2"), (2 << 20, "TEXCOORDSIZE4_2"),
    (3 << 22, "TEXCOORDSIZE1_3"), (0, "TEXCOORDSIZE2_3"), (1 << 22, "TEXCOORDSIZE3_3"), (2 << 22, "TEXCOORDSIZE4_3"),
    (3 << 24, "TEXCOORDSIZE1_4"), (0, "TEXCOORDSIZE2_4"), (1 << 24, "TEXCOORDSIZE3_4"), (2 << 24, "TEXCOORDSIZE4_4"),
    (3 << 26, "TEXCOORDSIZE1_5"), (0, "TEXCOORDSIZE2_5"), (1 << 26, "TEXCOORDSIZE3_5"), (2 << 26, "TEXCOORDSIZE4_5"),
    (3 << 28, "TEXCOORDSIZE1_6"), (0, "TEXCOORDSIZE2_6"), (1 << 28, "TEXCOORDSIZE3_6"), (2 << 28, "TEXCOORDSIZE4_6"),
    (3 << 30, "TEXCOORDSIZE1_7"), (0, "TEXCOORDSIZE2_7"), (1 << 30, "TEXCOORDSIZE3_7"), (2 << 30, "TEXCOORDSIZE4_7"),
];
const LIGHT: Values = &[(1, "POINT SPOT DIRECTIONAL")];
const ADDRESS_9: Values = &[(1, "WRAP MIRROR CLAMP BORDER MIRRORONCE")];
const FILTER_9: Values = &[(0, "NONE POINT LINEAR ANISOTROPIC"), (6, "PYRAMIDALQUAD GAUSSIANQUAD")];

static DIRECT3D_9: &[State] = states! {
    Pass INT, 0, DEPTH_9: ZEnable;
    Pass INT, 0, FILL_9: FillMode;
    Pass INT, 0, SHADE: ShadeMode;
    Pass INT, 0, TRUTH: ZWriteEnable AlphaTestEnable LastPixel;
    Pass INT, 0, BLEND_9: SrcBlend DestBlend;
    Pass INT, 0, CULL_9: CullMode;
    Pass INT, 0, COMPARE_9: ZFunc;
    Pass INT, 0, NONE: AlphaRef;
    Pass INT, 0, COMPARE_9: AlphaFunc;
    Pass INT, 0, TRUTH: DitherEnable AlphaBlendEnable FogEnable SpecularEnable;
    Pass INT, 0, NONE: FogColor;
    Pass INT, 0, FOG: FogTableMode;
    Pass FLOAT, 0, NONE: FogStart FogEnd FogDensity;
    Pass INT, 0, TRUTH: RangeFogEnable StencilEnable;
    Pass INT, 0, STENCIL_9: StencilFail StencilZFail StencilPass;
    Pass INT, 0, COMPARE_9: StencilFunc;
    Pass INT, 0, NONE: StencilRef StencilMask StencilWriteMask TextureFactor;
    Pass INT, 0, WRAP: Wrap0 Wrap1 Wrap2 Wrap3 Wrap4 Wrap5 Wrap6 Wrap7;
    Pass INT, 0, WRAP: Wrap8 Wrap9 Wrap10 Wrap11 Wrap12 Wrap13 Wrap14 Wrap15;
    Pass INT, 0, TRUTH: Clipping Lighting;
    Pass INT, 0, NONE: Ambient;
    Pass INT, 0, FOG: FogVertexMode;
    Pass INT, 0, TRUTH: ColorVertex LocalViewer NormalizeNormals;
    Pass INT, 0, MATERIAL: DiffuseMaterialSource SpecularMaterialSource AmbientMaterialSource EmissiveMaterialSource;
    Pass INT, 0, WEIGHTS: VertexBlend;
    Pass INT, 0, PLANES: ClipPlaneEnable;
    Pass FLOAT, 0, NONE: PointSize PointSize_Min PointSize_Max;
    Pass INT, 0, TRUTH: PointSpriteEnable PointScaleEnable;
    Pass FLOAT, 0, NONE: PointScale_A PointScale_B PointScale_C;
    Pass INT, 0, TRUTH: MultiSampleAntialias;
    Pass INT, 0, NONE: MultiSampleMask;
    Pass INT, 0, EDGE: PatchEdgeStyle;
    Pass INT, 0, NONE: DebugMonitorToken;
    Pass INT, 0, TRUTH: IndexedVertexBlendEnable;
    Pass INT, 0, CHANNELS: ColorWriteEnable;
    Pass FLOAT, 0, NONE: TweenFactor;
    Pass INT, 0, OPERATION_9: BlendOp;
    Pass INT, 0, DEGREE: PositionDegree NormalDegree;
    Pass INT, 0, TRUTH: ScissorTestEnable;
    Pass FLOAT, 0, NONE: SlopeScaleDepthBias;
    Pass INT, 0, TRUTH: AntialiasedLineEnable;
    Pass FLOAT, 0, NONE: MinTessellationLevel MaxTessellationLevel;
    Pass FLOAT, 0, NONE: AdaptiveTess_X AdaptiveTess_Y AdaptiveTess_Z AdaptiveTess_W;
    Pass INT, 0, TRUTH: EnableAdaptiveTessellation TwoSidedStencilMode;
    Pass INT, 0, STENCIL_9: CCW_StencilFail CCW_StencilZFail CCW_StencilPass;
    Pass INT, 0, COMPARE_9: CCW_StencilFunc;
    Pass INT, 0, CHANNELS: ColorWriteEnable1 ColorWriteEnable2 ColorWriteEnable3;
    Pass INT, 0, NONE: BlendFactor;
    Pass INT, 0, TRUTH: SRGBWriteEnable;
    Pass FLOAT, 0, NONE: DepthBias;
    Pass INT, 0, TRUTH: SeparateAlphaBlendEnable;
    Pass INT, 0, BLEND_9: SrcBlendAlpha DestBlendAlpha;
    Pass INT, 0, OPERATION_9: BlendOpAlpha;

    Pass INT, 8, COMBINE: ColorOp;
    Pass INT, 8, ARGUMENT: ColorArg0 ColorArg1 ColorArg2;
    Pass INT, 8, COMBINE: AlphaOp;
    Pass INT, 8, ARGUMENT: AlphaArg0 AlphaArg1 AlphaArg2 ResultArg;
    Pass FLOAT, 8, NONE: BumpEnvMat00 BumpEnvMat01 BumpEnvMat10 BumpEnvMat11;
    Pass INT, 8, COORDINATES: TexCoordIndex;
    Pass FLOAT, 8, NONE: BumpEnvLScale BumpEnvLOffset;
    Pass INT, 8, TRANSFORM: TextureTransformFlags;
    Pass INT, 8, NONE: Constant;

    Pass FLOAT, 0, NONE: PatchSegments;
    Pass INT, 0, VERTEX_FORMAT: FVF;
    Pass Floats(16), 0, NONE: ProjectionTransform ViewTransform;
    Pass Floats(16), 256, NONE: WorldTransform;
    Pass Floats(16), 8, NONE: TextureTransform;
    Pass LightColour, 0, NONE: MaterialDiffuse MaterialAmbient MaterialSpecular MaterialEmissive;
    Pass FLOAT, 0, NONE: MaterialPower;
    Pass INT, ANY, LIGHT: LightType;
    Pass LightColour, ANY, NONE: LightDiffuse LightSpecular LightAmbient;
    Pass Floats(3), ANY, NONE: LightPosition LightDirection;
    Pass FLOAT, ANY, NONE: LightRange LightFalloff LightAttenuation0 LightAttenuation1 LightAttenuation2;
    Pass FLOAT, ANY, NONE: LightTheta LightPhi;
    Pass INT, ANY, TRUTH: LightEnable;

    Pass Object("VertexShader"), 0, NULL: VertexShader;
    Pass Object("PixelShader"), 0, NULL: PixelShader;
    Pass Registers(Scalar::Float), ANY, NONE: VertexShaderConstantF;
    Pass Registers(Scalar::Bool), ANY, TRUTH: VertexShaderConstantB;
    Pass Registers(Scalar::Int), ANY, NONE: VertexShaderConstantI;
    Pass Registers(Scalar::Float), ANY, NONE: VertexShaderConstant VertexShaderConstant1 VertexShaderConstant2;
    Pass Registers(Scalar::Float), ANY, NONE: VertexShaderConstant3 VertexShaderConstant4 PixelShaderConstantF;
    Pass Registers(Scalar::Bool), ANY, TRUTH: PixelShaderConstantB;
    Pass Registers(Scalar::Int), ANY, NONE: PixelShaderConstantI;
    Pass Registers(Scalar::Float), ANY, NONE: PixelShaderConstant PixelShaderConstant1 PixelShaderConstant2;
    Pass Registers(Scalar::Float), ANY, NONE: PixelShaderConstant3 PixelShaderConstant4;

    Sampler Object("texture"), SAMPLERS, NULL: Texture;
    Sampler INT, SAMPLERS, ADDRESS_9: AddressU AddressV AddressW;
    Sampler INT, SAMPLERS, NONE: BorderColor;
    Sampler INT, SAMPLERS, FILTER_9: MagFilter MinFilter MipFilter;
    Sampler FLOAT, SAMPLERS, NONE: MipMapLodBias;
    Sampler INT, SAMPLERS, NONE: MaxMipLevel MaxAnisotropy;
    Sampler INT, SAMPLERS, TRUTH: SRGBTexture;
    Sampler INT, SAMPLERS, NONE: ElementIndex DMapOffset;
    Pass Object("SamplerState"), SAMPLERS, NULL: Sampler;
};

const FILL: Values = &[(2, "WIREFRAME SOLID")];
const CULL: Values = &[(1, "NONE FRONT BACK")];
const DEPTH_MASK: Values = &[(0, "ZERO ALL")];
const COMPARE: Values = &[(1, "NEVER LESS EQUAL LESS_EQUAL GREATER NOT_EQUAL GREATER_EQUAL ALWAYS")];
const STENCIL: Values = &[(1, "KEEP ZERO REPLACE INCR_SAT DECR_SAT INVERT INCR DECR")];
const BLEND: Values = &[
    (1, "ZERO ONE SRC_COLOR INV_SRC_COLOR SRC_ALPHA INV_SRC_ALPHA DEST_ALPHA INV_DEST_ALPHA DEST_COLOR"),
    (10, "INV_DEST_COLOR SRC_ALPHA_SAT"),
    (14, "BLEND_FACTOR INV_BLEND_FACTOR SRC1_COLOR INV_SRC1_COLOR SRC1_ALPHA INV_SRC1_ALPHA"),
];
const OPERATION: Values = &[(1, "ADD SUBTRACT REV_SUBTRACT MIN MAX")];
const ADDRESS: Values = &[(1, "WRAP MIRROR CLAMP BORDER MIRROR_ONCE")];
const FILTER: Values = &[
    (0x00, "MIN_MAG_MIP_POINT MIN_MAG_POINT_MIP_LINEAR"),
    (0x04, "MIN_POINT_MAG_LINEAR_MIP_POINT MIN_POINT_MAG_MIP_LINEAR"),
    (0x10, "MIN_LINEAR_MAG_MIP_POINT MIN_LINEAR_MAG_POINT_MIP_LINEAR"),
    (0x14, "MIN_MAG_LINEAR_MIP_POINT MIN_MAG_MIP_LINEAR"),
    (0x55, "ANISOTROPIC"),
    (0x80, "COMPARISON_MIN_MAG_MIP_POINT COMPARISON_MIN_MAG_POINT_MIP_LINEAR"),
    (0x84, "COMPARISON_MIN_POINT_MAG_LINEAR_MIP_POINT COMPARISON_MIN_POINT_MAG_MIP_LINEAR"),
    (0x90, "COMPARISON_MIN_LINEAR_MAG_MIP_POINT COMPARISON_MIN_LINEAR_MAG_POINT_MIP_LINEAR"),
    (0x94, "COMPARISON_MIN_MAG_LINEAR_MIP_POINT COMPARISON_MIN_MAG_MIP_LINEAR"),
    (0xd5, "COMPARISON_ANISOTROPIC"),
    (1 << 31, "TEXT_1BIT"),
];

static DIRECT3D_11: &[State] = states! {
    Pass Object("RasterizerState"), 0, NULL: RasterizerState;
    Pass Object("DepthStencilState"), 0, NULL: DepthStencilState;
    Pass Object("BlendState"), 0, NULL: BlendState;
    Pass Object("RenderTargetView"), 8, NULL: RenderTargetView;
    Pass Object("DepthStencilView"), 0, NULL: DepthStencilView;
    Pass Object("texture"), 0, NULL: GenerateMips;
    Pass Object("VertexShader"), 0, NULL: VertexShader;
    Pass Object("PixelShader"), 0, NULL: PixelShader;
    Pass Object("GeometryShader"), 0, NULL: GeometryShader;
    Pass UINT, 0, NONE: DS_StencilRef;
    Pass Floats(4), 0, NONE: AB_BlendFactor;
    Pass UINT, 0, NONE: AB_SampleMask;

    Rasteriser UINT, 0, FILL: FillMode;
    Rasteriser UINT, 0, CULL: CullMode;
    Rasteriser BOOL, 0, TRUTH: FrontCounterClockwise;
    Rasteriser UINT, 0, NONE: DepthBias;
    Rasteriser FLOAT, 0, NONE: DepthBiasClamp SlopeScaledDepthBias;
    Rasteriser BOOL, 0, TRUTH: DepthClipEnable ScissorEnable MultisampleEnable AntialiasedLineEnable;

    DepthStencil BOOL, 0, TRUTH: DepthEnable;
    DepthStencil UINT, 0, DEPTH_MASK: DepthWriteMask;
    DepthStencil UINT, 0, COMPARE: DepthFunc;
    DepthStencil BOOL, 0, TRUTH: StencilEnable;
    DepthStencil UINT, 0, NONE: StencilReadMask StencilWriteMask;
    DepthStencil UINT, 0, STENCIL: FrontFaceStencilFail FrontFaceStencilDepthFail FrontFaceStencilPass;
    DepthStencil UINT, 0, COMPARE: FrontFaceStencilFunc;
    DepthStencil UINT, 0, STENCIL: BackFaceStencilFail BackFaceStencilDepthFail BackFaceStencilPass;
    DepthStencil UINT, 0, COMPARE: BackFaceStencilFunc;

    Blend BOOL, 0, TRUTH: AlphaToCoverageEnable;
    Blend BOOL, 8, TRUTH: BlendEnable;
    Blend UINT, 8, BLEND: SrcBlend DestBlend;
    Blend UINT, 8, OPERATION: BlendOp;
    Blend UINT, 8, BLEND: SrcBlendAlpha DestBlendAlpha;
    Blend UINT, 8, OPERATION: BlendOpAlpha;
    Blend UINT, 8, NONE: RenderTargetWriteMask;

    Sampler UINT, 0, FILTER: Filter;
    Sampler UINT, 0, ADDRESS: AddressU AddressV AddressW;
    Sampler FLOAT, 0, NONE: MipLODBias;
    Sampler UINT, 0, NONE: MaxAnisotropy;
    Sampler UINT, 0, COMPARE: ComparisonFunc;
    Sampler Floats(4), 0, NONE: BorderColor;
    Sampler FLOAT, 0, NONE: MinLOD MaxLOD;
    Sampler Object("texture"), 0, NULL: Texture;

    Pass Object("HullShader"), 0, NULL: HullShader;
    Pass Object("DomainShader"), 0, NULL: DomainShader;
    Pass Object("ComputeShader"), 0, NULL: ComputeShader;
};
