//! Which HLSL a source is written in, as a table of named rules. A stage asks for one rule at a time, and never asks
//! which compiler, flag or target put it there.

use crate::Model;

/// FXC's choice of how much of Direct3D 9's HLSL to accept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// FXC's `-Gec`: Direct3D 9's sampling functions, and uniforms that are written to.
    Compatible,
    /// What FXC takes with neither flag.
    #[default]
    Standard,
    /// FXC's `-Ges`: none of Direct3D 9's syntax.
    Strict,
}

crate::named_enum! {
    /// A version of DXC's HLSL, spelled as for `-HV`.
    #[derive(Default)]
    pub enum HlslVersion {
        V2016 = "2016",
        V2017 = "2017",
        V2018 = "2018",
        #[default]
        V2021 = "2021",
        V202x = "202x",
    }
}

/// A reason for a language to have a rule.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    /// Every dialect but the strict one.
    NotStrict,
    Compatible,
    /// Shader models 1 to 3.
    Models1To3,
    /// Every compilation by FXC.
    Fxc,
    /// What FXC refuses only for a limit of its own, and what Vulkan's users expect.
    Extended,
    /// The same, where DXC has FXC's limit too.
    ExtendedFxc,
    /// Every version of DXC's HLSL.
    Dxc,
    /// DXC's HLSL from this version on.
    Since2017,
    Since2018,
    Since2021,
    Since202x,
    /// Only an option of its own brings it.
    OnRequest,
}

macro_rules! rules {
    ($($(#[$doc:meta])* $rule:ident: $($family:ident)|+;)+) => {
        /// One way in which the languages differ.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule { $($(#[$doc])* $rule,)+ }

        /// The rules of one family, as bits.
        const fn rules_of(family: Family) -> u128 {
            0 $(| ((false $(|| family as u8 == Family::$family as u8)+) as u128) << Rule::$rule as u32)+
        }
    };
}

rules! {
    /// `sampler2D`, `texture`, state blocks, and keywords in any letter case.
    OldSyntax: NotStrict;
    /// `tex2D` and its kin, `half` uniforms and `#pragma def`.
    OldFunctions: Compatible | Models1To3 | Extended;
    /// `POSITION`, `COLOR` and the like stand for system values.
    OldSemantics: Compatible;
    /// An effect of Direct3D 10 ignores the sampler states of Direct3D 9.
    OldSamplerStates: Compatible;
    /// A shader may store to its own copy of a uniform.
    WritableUniforms: Compatible;
    /// A `const` global that is not `static` is a uniform, and gets no warning for it.
    QuietConstUniforms: Compatible;

    /// Integers are floats: constants may pass 32 bits, keep their value when their sign changes, and a bool is 0 or 1.
    FloatIntegers: Models1To3;
    /// `round`, `lit`, `frexp`, `isinf`, `isfinite` and `D3DCOLORtoUBYTE4` compute what Direct3D 9's do.
    OldIntrinsics: Models1To3;
    /// Uniforms take `c`, `i` and `b` registers, and a texture and its sampler take one `s` register.
    ConstantRegisters: Models1To3;
    /// Each row of a varying takes a whole register, and is matched between stages by its semantic.
    VaryingsBySemantic: Models1To3;
    /// A store may go through a cast that converts.
    ConvertingStores: Models1To3 | ExtendedFxc;
    /// In code, a literal with no suffix is rounded to a float on its way to a double.
    RoundedLiterals: Fxc;
    /// Of a constructor's operands, only those that a swizzle or an index reaches are evaluated.
    PartialReads: Fxc;
    /// Warnings that a signed division is slow, and that `pow` may get a negative base.
    AdviceOnArithmetic: Fxc;
    /// `int64_t` and `uint64_t`. An integer literal with no suffix holds 64 bits.
    Integers64Bit: Dxc;
    /// `uint32_t`, `float64_t` and their kin.
    SizedTypeNames: Since2018;
    /// The intrinsics, methods and objects of shader model 6.
    Model6BuiltIns: Dxc | Extended;
    /// Which element of an array of resources a variable holds may be decided at run time.
    ChosenResources: Dxc;
    /// The signatures that DXC has changed: an atomic has its target's type, a raw buffer stores the bits of any type,
    /// `reversebits` keeps a sign, `refract` takes a scalar ratio, and `printf` takes vectors.
    RevisedSignatures: Dxc;
    /// A store to some components of a texel keeps the others.
    PartialTexelStores: Dxc;
    /// `printf` reaches Vulkan's validation layer.
    DebugPrintf: Dxc;
    /// A true `bool` is stored as 1, and not as all ones.
    TrueIsOne: Dxc;
    /// `%` and `fmod` take off a whole multiple of the divisor, where FXC scales the quotient's fraction.
    TruncatedRemainders: Dxc;
    /// `pow` multiplies out no power above 2, so it gives NaN for a negative base.
    PowersByLogarithm: Dxc;
    /// `Load` of a structured buffer reads each matrix by rows, whatever its orientation.
    LoadsIgnoreOrientation: Fxc;
    /// So does any `Load` of a lone matrix, except under DXC's conventions for Vulkan.
    MatrixLoadsIgnoreOrientation: Dxc;
    /// Without 16-bit types, the suffix `h` gives a `float`, and so does an intrinsic of a vector or matrix of halves.
    HalvesGiveFloats: Dxc;
    /// `double` is another name for `float`.
    DoublesAreFloats: OnRequest;
    /// `half` and the types of minimum precision have 16 bits, and `float16_t` and its kin exist.
    Native16BitTypes: OnRequest;
    /// A resource that is not used still keeps the register that it chose, as with FXC.
    LegacyResourceReservation: OnRequest;
    /// DXC expands the operands of `##` first, as FXC does.
    LegacyMacroExpansion: OnRequest;

    /// The attributes `[[vk::...]]`, `SubpassLoad`, and a `register` with only a space.
    Vulkan: Extended;
    /// Those attributes say nothing, as to DXC when it writes DXIL.
    IgnoredVulkan: OnRequest;
    /// The parts of C's preprocessor that FXC lacks, such as variadic macros.
    WholePreprocessor: Extended;
    /// `continue` inside a `switch`.
    ContinueInSwitch: Extended;
    /// `(void)x`.
    CastToVoid: Extended;
    /// A struct converts to a base that has fields, with no cast.
    ImplicitBases: Extended;
    /// A function's attributes may stand on its definition alone, after a prototype.
    AttributesOnDefinition: Extended;
    /// `++`, `+=` and the like on a `bool`.
    BoolUpdates: Extended;
    /// `?:` between structs or arrays.
    CompoundChoices: Extended;
    /// Division of signed integers of minimum precision.
    ShortDivision: ExtendedFxc;
    /// A struct with objects in it may be anywhere: `static`, a uniform in any model, a parameter, or a class with a UAV.
    StructsOfObjects: Extended;
    /// `ConstantBuffer<T>`, unbounded arrays, and the methods and intrinsics of later models than the profile's.
    LaterFeatures: Extended;
    /// A value that was never set may be used or output, with a warning.
    UnsetValues: Extended;
    /// A variable may choose registers of some classes and not others, and only some of a buffer may choose offsets.
    PartialChoices: Extended;
    /// A signed `SV_VertexID`, and `out` parameters on a hull shader's entry point.
    LooseEntryPoints: Extended;
    /// A negative constant may become a `uint` where integers are floats.
    NegativeUnsigned: Extended;
    /// `[flatten]` on a branch that stores to memory is only a wish.
    FlattenedStores: Extended;
    /// Races between threads, and barriers that not all of them reach, are the program's own business.
    Races: Extended;

    /// Macros expand as in C, `#if` computes in 64 bits, and DXC's macros and pragmas exist.
    StandardMacros: Dxc;
    /// Warnings are DXC's: they have names for `-W`, and those that only FXC gives are left out.
    NamedWarnings: Dxc;
    /// Declarations and statements are those of C++: `sizeof`, `using`, parameters with no name, typedefs before `::`,
    /// variables in conditions, and a `switch` that falls through.
    CppSyntax: Dxc;
    /// The words of effects and of Direct3D 9 are free to be names. What is left of their syntax is ignored, with a warning.
    IgnoredEffects: Dxc;
    /// A fault is an error in every function, whether or not the entry point reaches it. So is a path with no `return`.
    FaultsAnywhere: Dxc;
    /// Overloads are ranked as in DXC, an intrinsic comes before a function of its name, and the namespaces of the
    /// arguments are searched too.
    DxcOverloads: Dxc;
    /// Arguments are evaluated from right to left, a stored value before its target, and each index only once.
    RightToLeft: Dxc;
    /// An `out` parameter starts as its argument, if that is a local variable.
    OutputsKeepValues: Dxc;
    /// The initialiser of a uniform is ignored, with a warning.
    IgnoredDefaults: Dxc;
    /// A local `static` is initialised when control first reaches it.
    LateStatics: Dxc;
    /// An array's length and a `case` must be integers, and only a variable or a part of one can be stored to.
    StrictOperands: Dxc;
    /// An index that only inlining or unrolling shows to be out of bounds is no error, nor is a division by zero.
    UncheckedConstants: Dxc;
    /// Modifiers and attributes may be repeated, a `const` needs no value, an output may be `const` or have a default, and
    /// an array parameter needs no length.
    LooseDeclarations: Dxc;
    /// An entry point has no uniform parameters, a texel is a scalar or a vector, and `numthreads` is checked on every function.
    StrictDeclarations: Dxc;
    /// The entry point is neither `static` nor `inline`. A later prototype that returns a struct hides it, or a patch
    /// constant function.
    ExternalEntryPoints: Dxc;
    /// A patch of no points has one, a domain shader may take an `InputPatch`, and a structured buffer of resources may be declared.
    LooseObjects: Dxc;
    /// A patch or a multisampled texture is made only from one of its own type.
    DistinctObjects: Dxc;
    /// Of several semantics on a parameter or a result, the first holds, and not the last.
    FirstSemantic: Dxc;
    /// An escape in a string must give a byte.
    CheckedEscapes: Dxc;
    /// The last `register` that names the stage holds, or else the last of all. An index after the number is ignored.
    /// A texture may spell its register with `s`, and a sampler with `t`.
    RegistersByStage: Dxc;
    /// `!(a < b)` is true for a NaN.
    UnorderedNegation: Dxc;
    /// Where a struct and its field both give an interpolation mode, the field's holds.
    InnerInterpolation: Dxc;
    /// `enum` and `enum class`.
    Enums: Since2017;
    /// Arrays and vectors have no `Length`.
    NoLength: Since2017;
    /// A loop that `[unroll]` cannot unroll is an error. Otherwise it stays a loop.
    UnrollingIsBinding: Fxc | Since2017;
    /// A literal that is shifted by a variable takes that variable's type, with a warning.
    AmbiguousShifts: Dxc;
    /// Templates, overloaded operators and bit-fields.
    Templates: Since2021;
    /// `&&`, `||` and `?:` take scalar conditions, and evaluate only the operands that they need.
    ShortCircuits: Since2021;
    /// A variable of a `for` ends with its loop.
    LoopScopes: Since2021;
    /// Only a cast converts between two structs that have the same components.
    DistinctStructs: Since2021;
    /// A literal with no suffix is an `int` or a `float`, as in C, and `l` makes an integer 64 bits wide.
    TypedLiterals: Since202x;
    /// A vector before `?` is cut to its first component, if both results are scalars.
    TruncatedConditions: Since202x;
}

/// A set of [`Rule`]s.
///
/// ```
/// use umbrage_base::{Dialect, Language, Model, Rule};
///
/// let language = Language::fxc(Dialect::Standard).at(Model::V5_0);
/// assert!(!language.has(Rule::ContinueInSwitch) && language.extended().has(Rule::ContinueInSwitch));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language(u128);

impl Language {
    /// No rule at all: what a constant expression means in every language.
    pub const PLAIN: Self = Self(0);

    /// FXC's HLSL, as it is from shader model 4 on.
    pub const fn fxc(dialect: Dialect) -> Self {
        Self(
            rules_of(Family::Fxc)
                | match dialect {
                    Dialect::Compatible => rules_of(Family::NotStrict) | rules_of(Family::Compatible),
                    Dialect::Standard => rules_of(Family::NotStrict),
                    Dialect::Strict => 0,
                },
        )
    }

    /// DXC's HLSL, which has none of FXC's own limits.
    pub fn dxc(version: HlslVersion) -> Self {
        const ADDED: [u128; 5] = [
            rules_of(Family::Dxc),
            rules_of(Family::Since2017),
            rules_of(Family::Since2018),
            rules_of(Family::Since2021),
            rules_of(Family::Since202x),
        ];
        Self(ADDED[..=version as usize].iter().fold(0, |rules, added| rules | added)).extended()
    }

    /// The version of DXC's HLSL that this is, if it is DXC's.
    pub fn version(self) -> Option<HlslVersion> {
        let is_included = |version: &HlslVersion| Self::dxc(*version).0 & !self.0 == 0;
        HlslVersion::ALL.iter().copied().rfind(is_included)
    }

    /// With the rules that a shader model brings.
    #[must_use]
    pub fn at(self, model: Model) -> Self {
        if model < Model::Level9_0 { Self(self.0 | const { rules_of(Family::Models1To3) }) } else { self }
    }

    /// Without FXC's own limits, and with Vulkan's attributes.
    #[must_use]
    pub const fn extended(self) -> Self {
        let beyond_dxc = if self.has(Rule::CppSyntax) { 0 } else { const { rules_of(Family::ExtendedFxc) } };
        Self(self.0 | const { rules_of(Family::Extended) } | beyond_dxc)
    }

    /// With one more rule.
    #[must_use]
    pub const fn with(self, rule: Rule) -> Self {
        Self(self.0 | 1 << rule as u32)
    }

    /// Whether a rule holds.
    pub const fn has(self, rule: Rule) -> bool {
        self.0 >> rule as u32 & 1 != 0
    }
}

impl Default for Language {
    fn default() -> Self {
        Self::fxc(Dialect::Standard)
    }
}
