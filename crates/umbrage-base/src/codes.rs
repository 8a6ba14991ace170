//! The numbers in [`Diagnostic::code`](crate::Diagnostic::code), named for their meaning.
//!
//! Each is the number that FXC gives the same fault, as in `error X3004`. FXC uses a few numbers for unrelated faults, and
//! those have a name for each.
//!
//! ```
//! use umbrage_base::{Diagnostic, Span, codes};
//!
//! let error = Diagnostic::error(codes::UNDECLARED, Span::NONE, "there is no variable named `tnit`");
//! assert_eq!(error.code, 3004);
//! ```

// The preprocessor

/// A `/*` comment has no end.
pub const UNCLOSED_COMMENT: u16 = 1001;
/// A string is not closed on its line.
pub const UNCLOSED_STRING: u16 = 1005;
/// A directive or a macro call is malformed, or a file is not plain text.
pub const DIRECTIVE_SYNTAX: u16 = 1500;
/// An `#if` has no `#endif`.
pub const UNCLOSED_CONDITIONAL: u16 = 1502;
/// An `#error` line was reached.
pub const ERROR_DIRECTIVE: u16 = 1503;
/// The condition of an `#if` divides by zero.
pub const CONDITION_DIVIDES_BY_ZERO: u16 = 1503;
/// A `#` is followed by no known directive.
pub const UNKNOWN_DIRECTIVE: u16 = 1504;
/// An included file cannot be read.
pub const MISSING_INCLUDE: u16 = 1507;
/// An `#elif` has no `#if`.
pub const ELIF_WITHOUT_IF: u16 = 1508;
/// An `#else` has no `#if`.
pub const ELSE_WITHOUT_IF: u16 = 1509;
/// An `#endif` has no `#if`.
pub const ENDIF_WITHOUT_IF: u16 = 1510;
/// An `#elif` follows the `#else`.
pub const ELIF_AFTER_ELSE: u16 = 1513;
/// A conditional has a second `#else`.
pub const ELSE_AFTER_ELSE: u16 = 1514;
/// A macro is given the wrong number of arguments.
pub const MACRO_ARGUMENT_COUNT: u16 = 1516;
/// A macro is defined again, with other text.
pub const MACRO_REDEFINED: u16 = 1519;
/// A pragma is unknown or malformed, and is ignored.
pub const BAD_PRAGMA: u16 = 3568;
/// `#pragma def` needs `-Gec` in this profile.
pub const OLD_PRAGMA: u16 = 3589;

// Syntax and declarations

/// A syntax error, or a name that is no type where a type must stand.
pub const SYNTAX: u16 = 3000;
/// A fault in an effect, for which FXC has no number of its own.
pub const INVALID_EFFECT: u16 = 3000;
/// A name is defined twice in one scope.
pub const REDEFINITION: u16 = 3003;
/// A name has not been declared.
pub const UNDECLARED: u16 = 3004;
/// A function is used as a variable, or the reverse.
pub const WRONG_KIND_OF_NAME: u16 = 3005;
/// `extern` is not allowed here.
pub const MISPLACED_EXTERN: u16 = 3006;
/// `static` is not allowed here.
pub const MISPLACED_STATIC: u16 = 3007;
/// `volatile` is not allowed here.
pub const MISPLACED_VOLATILE: u16 = 3008;
/// A field, or an entry point's parameter that is an object, has a default value.
pub const MISPLACED_INITIALISER: u16 = 3009;
/// `groupshared` is not allowed here.
pub const MISPLACED_GROUPSHARED: u16 = 3010;
/// A default value is not constant.
pub const INITIALISER_NOT_CONSTANT: u16 = 3011;
/// A `const` variable has no value.
pub const MISSING_INITIALISER: u16 = 3012;
/// `const` is not allowed here.
pub const MISPLACED_CONST: u16 = 3035;
/// A local variable has a parameter's name.
pub const PARAMETER_REDEFINED: u16 = 3036;
/// A variable, a field or a parameter is `void`.
pub const VOID_VARIABLE: u16 = 3038;
/// A local variable or a field has annotations.
pub const MISPLACED_ANNOTATIONS: u16 = 3040;
/// A local variable has a semantic or a register.
pub const LOCAL_WITH_SEMANTIC: u16 = 3043;
/// A parameter with no default value follows one that has one.
pub const MISSING_DEFAULT_ARGUMENT: u16 = 3044;
/// An `out` parameter is `const`.
pub const CONST_OUTPUT: u16 = 3046;
/// `uniform` is not allowed here.
pub const MISPLACED_UNIFORM: u16 = 3047;
/// A modifier is repeated, or contradicts another.
pub const CONFLICTING_MODIFIERS: u16 = 3048;
/// `shared` is not allowed here.
pub const MISPLACED_SHARED: u16 = 3054;
/// `inline` or `export` is on something other than a function.
pub const MISPLACED_INLINE: u16 = 3055;
/// An `out` parameter is `uniform`.
pub const UNIFORM_OUTPUT: u16 = 3062;
/// A state block, a shader or `NULL` stands in a function.
pub const EFFECT_OBJECT_IN_FUNCTION: u16 = 3064;
/// A function is declared again with another result type.
pub const RESULT_TYPE_DIFFERS: u16 = 3068;
/// A function with no result has a semantic.
pub const VOID_WITH_SEMANTIC: u16 = 3076;
/// The variable of a `for` replaces an earlier one.
pub const LOOP_VARIABLE_REDEFINED: u16 = 3078;
/// Strict mode refuses a construct of Direct3D 9.
pub const OLD_SYNTAX: u16 = 3086;
/// An `out` parameter has a default value.
pub const OUTPUT_WITH_DEFAULT: u16 = 3113;
/// A default value is not on a function's first declaration.
pub const LATE_DEFAULT_ARGUMENT: u16 = 3114;
/// A definition with a qualified name matches no declaration.
pub const NO_MATCHING_DECLARATION: u16 = 3126;
/// A `const` global's value is only a default, since it is not `static`.
pub const CONST_UNIFORM: u16 = 3207;
/// `groupshared` is used outside a compute shader.
pub const GROUPSHARED_IGNORED: u16 = 3579;
/// A `half` uniform needs `-Gec` in this profile.
pub const HALF_UNIFORM: u16 = 3650;
/// `globallycoherent` is on something other than an unordered access view.
pub const MISPLACED_GLOBALLYCOHERENT: u16 = 3679;

// Types, structs and interfaces

/// A type cannot be constructed, or cannot be this resource's element.
pub const UNSUITABLE_TYPE: u16 = 3037;
/// A vector's size is not a constant from 1 to 4.
pub const BAD_VECTOR_SIZE: u16 = 3052;
/// A matrix's rows or columns are not a constant from 1 to 4.
pub const BAD_MATRIX_SIZE: u16 = 3053;
/// An array's length or a template's count is not constant.
pub const LENGTH_NOT_CONSTANT: u16 = 3058;
/// An array's length is too small or too large.
pub const LENGTH_OUT_OF_RANGE: u16 = 3059;
/// An array needs a length here.
pub const MISSING_LENGTH: u16 = 3072;
/// A length other than the first is left out.
pub const MISSING_INNER_LENGTH: u16 = 3073;
/// An array has neither a length nor an initialiser.
pub const MISSING_LENGTH_OR_INITIALISER: u16 = 3074;
/// An initialiser does not fill a whole number of elements.
pub const INCOMPLETE_ELEMENT: u16 = 3075;
/// `row_major` or `column_major` is on something other than a matrix.
pub const MISPLACED_ORIENTATION: u16 = 3077;
/// `unsigned`, `unorm` or `snorm` does not suit the type.
pub const MISPLACED_TYPE_MODIFIER: u16 = 3085;
/// A struct holds an object where the profile does not allow that.
pub const OBJECT_IN_STRUCT: u16 = 3090;
/// A base is no struct, class or interface.
pub const BAD_BASE: u16 = 3094;
/// More than one base is a struct or a class.
pub const SEVERAL_BASES: u16 = 3095;
/// An interface has a field.
pub const INTERFACE_WITH_FIELD: u16 = 3104;
/// An interface's method has a body.
pub const INTERFACE_METHOD_WITH_BODY: u16 = 3106;
/// An interface inherits.
pub const INTERFACE_WITH_BASE: u16 = 3107;
/// A class lacks a method of its interface.
pub const MISSING_METHOD: u16 = 3108;
/// A field is an interface.
pub const INTERFACE_AS_FIELD: u16 = 3110;
/// A struct holds itself.
pub const RECURSIVE_TYPE: u16 = 3111;
/// A vector's component type is no scalar.
pub const BAD_VECTOR_COMPONENT: u16 = 3122;
/// A matrix's component type is no scalar.
pub const BAD_MATRIX_COMPONENT: u16 = 3123;
/// A resource's element is an object, or `void`.
pub const OBJECT_AS_ELEMENT: u16 = 3124;
/// An interface is declared in a buffer.
pub const INTERFACE_IN_BUFFER: u16 = 3132;
/// In this profile, an interface must refer to a known object.
pub const UNKNOWN_INTERFACE_OBJECT: u16 = 3544;
/// No class implements an interface that is called.
pub const NO_IMPLEMENTATION: u16 = 3545;
/// An object in an interface slot is changed.
pub const STORE_TO_INTERFACE_SLOT: u16 = 3547;
/// A resource's element is a struct that holds an object.
pub const OBJECT_IN_ELEMENT: u16 = 3683;

// Expressions and calls

/// No function takes these arguments.
pub const NO_MATCHING_OVERLOAD: u16 = 3013;
/// A constructor is given the wrong number of components.
pub const COMPONENT_COUNT: u16 = 3014;
/// A value does not convert to the type that is needed.
pub const CANNOT_CONVERT: u16 = 3017;
/// A type has no such field or swizzle.
pub const NO_SUCH_MEMBER: u16 = 3018;
/// A condition has several components.
pub const NOT_SCALAR: u16 = 3019;
/// A value's type or range does not suit its use.
pub const TYPE_MISMATCH: u16 = 3020;
/// An operator needs a scalar, a vector or a matrix.
pub const NOT_NUMERIC: u16 = 3022;
/// What is stored to cannot be changed.
pub const READ_ONLY: u16 = 3025;
/// Two overloads match a call equally well.
pub const AMBIGUOUS_CALL: u16 = 3067;
/// A comma drops a value that has no effect.
pub const COMMA_DROPS_VALUE: u16 = 3081;
/// A bitwise operator is given floats.
pub const NOT_INTEGER: u16 = 3082;
/// A method is called on a value that is no object or struct.
pub const METHOD_ON_NUMBER: u16 = 3087;
/// An object or a struct has no such method.
pub const NO_SUCH_METHOD: u16 = 3088;
/// An unsigned literal is negated.
pub const NEGATED_UNSIGNED: u16 = 3092;
/// A member that is not static is used with no object.
pub const MEMBER_NEEDS_OBJECT: u16 = 3097;
/// A static method is called on an object.
pub const STATIC_METHOD_ON_OBJECT: u16 = 3099;
/// An index has the wrong number of components.
pub const BAD_INDEX: u16 = 3120;
/// A value cannot be indexed.
pub const NOT_INDEXABLE: u16 = 3121;
/// Signed and unsigned integers are compared.
pub const SIGNED_COMPARISON: u16 = 3203;
/// An implicit conversion may lose precision.
pub const PRECISION_LOSS: u16 = 3205;
/// An implicit conversion drops components.
pub const TRUNCATION: u16 = 3206;
/// What is stored to needs a constant index.
pub const STORE_INDEX_NOT_CONSTANT: u16 = 3500;
/// A constant index is outside its array.
pub const OUT_OF_BOUNDS: u16 = 3504;
/// Which object is used must be known when compiling.
pub const OBJECT_NOT_CONSTANT: u16 = 3512;
/// An atomic's target is no unordered access view or group-shared memory.
pub const BAD_ATOMIC_TARGET: u16 = 3549;
/// Signed integers are divided.
pub const SLOW_SIGNED_DIVISION: u16 = 3556;
/// The base of `pow` may be negative.
pub const NEGATIVE_POWER_BASE: u16 = 3571;
/// What is evaluated is no interpolated input.
pub const NOT_INTERPOLATED: u16 = 3674;
/// An atomic's target is not one `int` or `uint`.
pub const BAD_ATOMIC_TYPE: u16 = 3681;
/// An operation cannot be used with doubles, or with a type of minimum precision.
pub const UNSUPPORTED_OPERAND_TYPE: u16 = 3684;
/// Signed integers of minimum precision are divided.
pub const MINIMUM_PRECISION_DIVISION: u16 = 3706;
/// A value is used before it is initialised.
pub const UNINITIALISED: u16 = 4000;
/// A float is divided by zero.
pub const FLOAT_DIVISION_BY_ZERO: u16 = 4008;
/// An integer is divided by zero.
pub const INTEGER_DIVISION_BY_ZERO: u16 = 4010;
/// A cast that converts is stored to.
pub const STORE_TO_CAST: u16 = 4555;
/// A texel offset is out of range, or is not constant.
pub const BAD_TEXEL_OFFSET: u16 = 4566;
/// The position is evaluated at another place.
pub const POSITION_EVALUATED: u16 = 4574;
/// A texture that does not hold floats is sampled.
pub const SAMPLED_INTEGERS: u16 = 4582;
/// A counter is both incremented and decremented.
pub const COUNTER_BOTH_WAYS: u16 = 4595;
/// A store to a typed view leaves out a component.
pub const PARTIAL_TYPED_STORE: u16 = 4596;

// Statements, attributes and control flow

/// A `void` function returns a value.
pub const RETURN_WITH_VALUE: u16 = 3079;
/// A function with a result returns none.
pub const RETURN_WITHOUT_VALUE: u16 = 3080;
/// An attribute's argument is negative.
pub const NEGATIVE_ATTRIBUTE_ARGUMENT: u16 = 3084;
/// A function calls itself.
pub const RECURSION: u16 = 3500;
/// A function can reach its end without returning a value.
pub const MISSING_RETURN: u16 = 3507;
/// An `out` parameter is not completely initialised.
pub const OUTPUT_PARAMETER_NOT_SET: u16 = 3508;
/// A function is called but never defined.
pub const MISSING_BODY: u16 = 3510;
/// A loop must be unrolled, and cannot be.
pub const CANNOT_UNROLL: u16 = 3511;
/// `break` is outside any loop or `switch`.
pub const MISPLACED_BREAK: u16 = 3518;
/// `continue` is outside any loop.
pub const MISPLACED_CONTINUE: u16 = 3519;
/// An attribute is repeated, or contradicts another.
pub const CONFLICTING_ATTRIBUTES: u16 = 3524;
/// A `switch` has the same label twice.
pub const DUPLICATE_CASE: u16 = 3532;
/// A case with statements does not end with a jump.
pub const FALL_THROUGH: u16 = 3533;
/// A loop is unrolled to make an index constant.
pub const UNROLLED_FOR_INDEX: u16 = 3550;
/// In a profile of Direct3D 9, a loop is unrolled since it takes a gradient.
pub const UNROLLED_FOR_OLD_GRADIENT: u16 = 3553;
/// An attribute is unknown, or its arguments are wrong.
pub const IGNORED_ATTRIBUTE: u16 = 3554;
/// A loop runs once or never.
pub const TRIVIAL_LOOP: u16 = 3557;
/// An attribute's string is none of those allowed.
pub const BAD_ATTRIBUTE_VALUE: u16 = 3559;
/// A loop runs more often than the profile allows.
pub const TOO_MANY_ITERATIONS: u16 = 3569;
/// A loop is unrolled since it takes a gradient.
pub const UNROLLED_FOR_GRADIENT: u16 = 3570;
/// A loop is unrolled to make a texel offset constant.
pub const UNROLLED_FOR_OFFSET: u16 = 3582;
/// A gradient is taken in a loop that neighbouring pixels may leave.
pub const GRADIENT_IN_DIVERGENT_LOOP: u16 = 3595;
/// Some threads of a group may not reach a barrier.
pub const DIVERGENT_BARRIER: u16 = 3663;
/// An attribute's argument has side effects.
pub const ATTRIBUTE_SIDE_EFFECT: u16 = 3682;
/// Several threads store to the same place in a resource.
pub const RACE_ON_RESOURCE: u16 = 3694;
/// Several threads store to the same place in group-shared memory.
pub const RACE_ON_GROUPSHARED: u16 = 3695;
/// A branch with side effects cannot be flattened.
pub const CANNOT_FLATTEN: u16 = 3705;
/// `continue` is inside a `switch`.
pub const CONTINUE_IN_SWITCH: u16 = 3708;

// Entry points and varyings

/// A parameter holds a stream and something else.
pub const STREAM_IN_AGGREGATE: u16 = 3128;
/// The patch constant function is not defined.
pub const MISSING_PATCH_FUNCTION: u16 = 3500;
/// The entry point, or a root signature's macro, is not defined.
pub const MISSING_ENTRY_POINT: u16 = 3501;
/// An input has no semantic, or a varying is an object.
pub const BAD_INPUT: u16 = 3502;
/// An output has no semantic.
pub const BAD_OUTPUT: u16 = 3503;
/// The entry point lacks an attribute that its stage needs.
pub const MISSING_ATTRIBUTE: u16 = 3504;
/// A primitive, a stream or a geometry shader's attribute is wrong.
pub const BAD_PRIMITIVE: u16 = 3514;
/// A stream is no `inout` parameter of a geometry shader.
pub const MISPLACED_STREAM: u16 = 3530;
/// `clipplanes` cannot be used here.
pub const BAD_CLIP_PLANES: u16 = 3536;
/// An output is not completely written.
pub const PARTIAL_OUTPUT: u16 = 3578;
/// A geometry shader has more streams than its profile allows.
pub const TOO_MANY_STREAMS: u16 = 3619;
/// `numthreads` is out of range.
pub const BAD_THREAD_GROUP: u16 = 3653;
/// A hull shader's attribute is out of range, or does not suit its domain.
pub const BAD_TESSELLATION_ATTRIBUTE: u16 = 3657;
/// A double passes between stages.
pub const DOUBLE_VARYING: u16 = 3671;
/// A hull shader that returns nothing has no patch to pass on.
pub const MISSING_INPUT_PATCH: u16 = 3680;
/// A patch is too large, or is not allowed here.
pub const BAD_PATCH: u16 = 3681;
/// What the patch constant function reads is not what the entry point gives.
pub const PATCH_MISMATCH: u16 = 3686;
/// The output patch's size differs from `outputcontrolpoints`.
pub const PATCH_SIZE_MISMATCH: u16 = 3687;
/// A hull shader's function has a parameter that it cannot have.
pub const BAD_HULL_PARAMETER: u16 = 3688;
/// Two outputs have the same semantic.
pub const DUPLICATE_OUTPUT: u16 = 4500;
/// A semantic cannot be used here.
pub const INVALID_SEMANTIC: u16 = 4502;
/// The inputs or the outputs need more registers than there are.
pub const TOO_MANY_VARYINGS: u16 = 4506;
/// An output such as the depth has several components.
pub const OUTPUT_NOT_SCALAR: u16 = 4528;
/// In a profile of Direct3D 9, an output needs all four components.
pub const OUTPUT_NOT_FULL: u16 = 4529;
/// In a profile of Direct3D 9, an output that is needed is missing.
pub const MISSING_OUTPUT: u16 = 4530;
/// One of several streams is no `PointStream`.
pub const STREAM_NOT_POINTS: u16 = 4573;
/// Two inputs have the same semantic.
pub const DUPLICATE_INPUT: u16 = 4574;
/// A system value has the wrong type or the wrong place.
pub const BAD_SYSTEM_VALUE: u16 = 4576;
/// A control point's position is not completely written.
pub const PARTIAL_POSITION: u16 = 4577;
/// An output that is a system value is not completely written.
pub const PARTIAL_SYSTEM_VALUE: u16 = 4580;
/// From model 5.1, an entry point's parameter is a struct that holds objects.
pub const OBJECT_IN_PARAMETER: u16 = 4609;
/// FXC's own validator would refuse the result.
pub const INVALID_BYTE_CODE: u16 = 8000;

// Registers and buffers

/// A `register` names neither a stage nor a profile.
pub const BAD_REGISTER_PROFILE: u16 = 3089;
/// `packoffset` is outside any buffer.
pub const MISPLACED_PACKOFFSET: u16 = 3091;
/// A variable has two registers for the same profile.
pub const CONFLICTING_REGISTERS: u16 = 3115;
/// A `register` or a `packoffset` does not suit what it places.
pub const BAD_REGISTER: u16 = 3530;
/// A `packoffset` does not name a `c` register.
pub const BAD_PACKOFFSET: u16 = 3541;
/// A `register` is malformed, or in model 5.1 has the wrong class.
pub const BAD_BINDING: u16 = 3591;
/// An unbounded array needs another profile or a flag.
pub const UNBOUNDED_ARRAY: u16 = 3596;
/// Two different registers hold for the profile.
pub const AMBIGUOUS_REGISTER: u16 = 4017;
/// Two variables overlap in a buffer.
pub const OVERLAPPING_VARIABLES: u16 = 4019;
/// Two resources or variables are given the same register.
pub const OVERLAPPING_REGISTERS: u16 = 4500;
/// A register that was asked for does not exist.
pub const REGISTER_OUT_OF_RANGE: u16 = 4509;
/// More resources or interfaces are used than there are slots.
pub const TOO_MANY_SLOTS: u16 = 4510;
/// Group-shared memory is too large.
pub const TOO_MUCH_GROUPSHARED: u16 = 4586;
/// A constant buffer, or a structured buffer's element, is too large.
pub const BUFFER_TOO_LARGE: u16 = 4600;

// What a profile lacks

/// Assembly of models 1 to 3 cannot be assembled.
pub const BAD_ASSEMBLY: u16 = 2000;
/// An effect compiles a shader for an unknown profile.
pub const UNKNOWN_COMPILE_PROFILE: u16 = 3041;
/// The profile that was asked for is unknown.
pub const UNKNOWN_PROFILE: u16 = 3506;
/// An intrinsic of Direct3D 9 needs `-Gec` in this profile.
pub const OLD_INTRINSIC: u16 = 3523;
/// The profile cannot branch.
pub const NO_FLOW_CONTROL: u16 = 3528;
/// `-Gpp` does not suit the profile.
pub const NO_PARTIAL_PRECISION: u16 = 3534;
/// An operation needs a later model, or other operands.
pub const NEEDS_LATER_MODEL: u16 = 3535;
/// HLSL is not compiled to `ps_1_x`.
pub const NO_PIXEL_SHADER_1: u16 = 3539;
/// The profile has no unsigned integers, and the value may be negative.
pub const NO_UNSIGNED: u16 = 3548;
/// `ps_1_x` is compiled as `ps_2_0`.
pub const PIXEL_SHADER_1_UPGRADED: u16 = 3561;
/// The profile has no atomics or counters.
pub const NO_ATOMICS: u16 = 3660;
/// The profile lacks this barrier.
pub const NO_SUCH_BARRIER: u16 = 3664;
/// In model 4, a thread stores outside its own element of group-shared memory.
pub const BAD_GROUPSHARED_STORE: u16 = 3668;
/// The profile cannot evaluate an input at another place.
pub const NO_ATTRIBUTE_EVALUATION: u16 = 3672;
/// The profile cannot load from a typed unordered access view.
pub const NO_TYPED_LOAD: u16 = 3676;
/// `-Gfa` needs `-all_resources_bound` in model 5.1.
pub const NEEDS_ALL_RESOURCES_BOUND: u16 = 3722;
/// `-Gec` cannot be used in model 5.1.
pub const NO_COMPATIBILITY_MODE: u16 = 3723;
/// A shader needs more temporary registers than its profile has.
pub const TOO_MANY_TEMPORARIES: u16 = 4505;
/// A shader needs more registers of another kind than its profile has.
pub const TOO_MANY_REGISTERS: u16 = 4507;
/// Control flow is nested more deeply than the profile allows.
pub const NESTED_TOO_DEEPLY: u16 = 4527;
/// The profile has no instruction for this.
pub const NOT_IN_PROFILE: u16 = 4532;
/// The profile lacks this kind of texture, or a sampler is used with two kinds.
pub const UNSUPPORTED_TEXTURE: u16 = 4539;
/// A constant is infinite or NaN, which the profile does not allow.
pub const NOT_FINITE: u16 = 4579;
/// The profile has no unordered access views, or too few.
pub const NO_UNORDERED_ACCESS: u16 = 4585;
/// In model 4, group-shared memory is no array with an element for each thread.
pub const BAD_GROUPSHARED_LAYOUT: u16 = 4588;
/// The profile has no rasteriser-ordered views.
pub const NO_RASTERISER_ORDERED_VIEWS: u16 = 4611;
/// Texture reads depend on each other more deeply than the profile allows.
pub const TOO_MANY_DEPENDENT_READS: u16 = 5426;
/// A shader has more texture instructions than its profile allows.
pub const TOO_MANY_TEXTURE_INSTRUCTIONS: u16 = 5607;
/// A shader has more instructions than its profile allows.
pub const TOO_MANY_INSTRUCTIONS: u16 = 5608;
/// A vertex shader has too many outputs.
pub const TOO_MANY_OUTPUT_REGISTERS: u16 = 5622;
/// In a profile of Direct3D 9, a gradient is taken where only some pixels may run.
pub const GRADIENT_IN_DIVERGENT_FLOW: u16 = 6077;

// Root signatures

/// A root signature's text is malformed.
pub const ROOT_SIGNATURE_SYNTAX: u16 = 4612;
/// `RootFlags` is given twice.
pub const REPEATED_ROOT_FLAGS: u16 = 4613;
/// A root signature breaks a rule, or does not cover the shader's resources.
pub const INVALID_ROOT_SIGNATURE: u16 = 4614;
/// A root signature needs model 5.0 or later.
pub const ROOT_SIGNATURE_NOT_IN_PROFILE: u16 = 4615;
/// A root parameter lacks its register or its count.
pub const MISSING_ROOT_ARGUMENT: u16 = 4616;
/// A root parameter's register has the wrong class.
pub const WRONG_ROOT_REGISTER: u16 = 4617;
/// A descriptor has flags in version 1.0.
pub const ROOT_FLAGS_NOT_IN_VERSION: u16 = 4619;

// Umbrage's own, which FXC does not have

/// Valid input that Umbrage cannot compile. It is no verdict on the shader.
pub const UNSUPPORTED: u16 = 9900;
/// The input is past one of the [`limits`](crate::limits).
pub const LIMIT: u16 = 9901;
/// Byte code or another binary is malformed.
pub const BAD_BYTE_CODE: u16 = 9910;
/// DXIL is malformed.
pub const BAD_DXIL: u16 = 9911;
/// A listing of models 4 and 5 cannot be assembled.
pub const BAD_LISTING: u16 = 9912;
/// The options do not suit the program, as when a layout lacks a resource.
pub const OPTIONS_MISMATCH: u16 = 9920;

// DXC's warnings, which have names in place of numbers

/// A `#warning` line was reached.
pub const WARNING_DIRECTIVE: u16 = 9950;
/// Text follows a directive that takes none.
pub const EXTRA_TOKENS: u16 = 9951;
/// The syntax of effects is ignored.
pub const EFFECT_SYNTAX: u16 = 9952;
/// A statement computes a value and drops it.
pub const UNUSED_VALUE: u16 = 9953;
/// A statement compares two values and drops the result.
pub const UNUSED_COMPARISON: u16 = 9954;
/// A literal is shifted by a variable.
pub const AMBIGUOUS_SHIFT: u16 = 9957;
/// A literal has another value in the type that it is converted to.
pub const CHANGED_LITERAL: u16 = 9958;
/// A declaration has a type and no name.
pub const EMPTY_DECLARATION: u16 = 9959;

// Faults that only DXC's HLSL can have

/// A template's arguments do not fit its parameters, or it is declared wrongly.
pub const BAD_TEMPLATE: u16 = 9970;
/// The condition of a `_Static_assert` is false.
pub const FAILED_ASSERTION: u16 = 9971;
/// A struct is used where it has been declared and not defined.
pub const INCOMPLETE_TYPE: u16 = 9972;
/// An operator is overloaded that cannot be.
pub const BAD_OPERATOR: u16 = 9973;
/// A bit-field has the wrong type or width.
pub const BAD_BIT_FIELD: u16 = 9974;
