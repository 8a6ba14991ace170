//! Bounds on input, set well above real use. Past one, the error names it.

/// Expressions and statements inside each other in one function, and branches and loops after inlining. A chain of
/// operators or of `else if` is flat.
pub const NESTING: usize = 512;
/// Expressions and statements inside each other, counted through inlined calls.
pub const INLINED_NESTING: usize = 1 << 15;
/// Scalars in one variable or value.
pub const COMPONENTS: usize = 1 << 20;
/// Trips of one unrolled loop, unless `[unroll(n)]` asks for more. FXC stops at the same count.
pub const UNROLLED_TRIPS: usize = 1024;
/// Steps of work that inlining and unrolling may take for one shader.
pub const SPECIALISE_STEPS: usize = 1 << 24;
/// Instructions in one function after inlining and unrolling.
pub const INSTRUCTIONS: usize = 1 << 20;
/// Scalars in all of a shader's variables and values, and changes to them in open branches.
pub const TRACKED_SCALARS: usize = 1 << 22;
/// Instances of templates that each need the next. DXC stops at the same depth.
pub const TEMPLATE_DEPTH: usize = 256;
/// Instances of templates in one program, with the candidates that were tried.
pub const TEMPLATE_INSTANCES: usize = 1 << 18;
/// Expressions and declarations in all of those instances. DXC takes over ten seconds for as many.
pub const TEMPLATE_CODE: usize = 1 << 21;
/// Shaders and functions that one library exports.
pub const EXPORTS: usize = 1 << 15;
/// Instructions in all of a library's exports, after inlining and unrolling.
pub const LIBRARY_INSTRUCTIONS: usize = 1 << 21;
/// Instructions in a shader that becomes WGSL, MSL or GLSL. naga takes kilobytes for each.
pub const TEXT_INSTRUCTIONS: usize = 1 << 17;
