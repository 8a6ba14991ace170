//! The table of opcodes. The enum, the text form, the verifier and the evaluator all come from it.

use super::{Scalar, ScalarClass, Signature, Traits};
use crate::eval::{self, Evaluator};

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident $text:literal [$($class:ident $(/ $optional:ident)?),*] $result:ident
        [$($trait:ident),*] $($evaluator:ident)?;)+) => {
        umbrage_base::named_enum! {
            /// Arithmetic follows Direct3D 11's rules. Coordinates are as wide as their resource's
            /// `Dimension::coordinates`, and offsets and gradients as its `axes`.
            pub enum Op { $($(#[$doc])* $name = $text,)+ }
        }

        static SIGNATURES: [Signature; Op::ALL.len()] = [$(Signature {
            operands: &[$((ScalarClass::$class, opcodes!(@has $($optional)?))),*],
            result: ScalarClass::$result,
            traits: TRAITS[Op::$name as usize],
            evaluator: opcodes!(@evaluator false $($evaluator)?),
            evaluator_keeping_denormals: opcodes!(@evaluator true $($evaluator)?),
        }),+];

        const TRAITS: [Traits; Op::ALL.len()] = [$(Traits::empty()$(.union(Traits::$trait))*),+];
    };
    (@has) => { false };
    (@has None) => { true };
    (@evaluator $keeps:literal) => { None };
    (@evaluator $keeps:literal $name:ident) => { Some(eval::$name::<$keeps>) };
}

impl Op {
    /// [`Signature::evaluator`], or its twin for shaders that preserve denormals.
    pub fn evaluator(self, keeps_denormals: bool) -> Option<Evaluator> {
        let signature = self.signature();
        if keeps_denormals { signature.evaluator_keeping_denormals } else { signature.evaluator }
    }

    /// Its row of the table.
    pub fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }

    /// The type of an arithmetic result, given the type of the last operand.
    pub fn result_scalar(self, last: Scalar) -> Scalar {
        const OWN_SCALARS: [Scalar; Op::ALL.len()] = {
            let (mut scalars, mut op) = ([Scalar::Void; Op::ALL.len()], 0);
            while op < scalars.len() {
                scalars[op] = match SIGNATURES[op].result {
                    ScalarClass::Bool => Scalar::Bool,
                    ScalarClass::Int | ScalarClass::Word => Scalar::Int,
                    ScalarClass::Float => Scalar::Float,
                    ScalarClass::Double => Scalar::Double,
                    ScalarClass::Half => Scalar::Half,
                    ScalarClass::Long => Scalar::Long,
                    _ => Scalar::Void,
                };
                op += 1;
            }
            scalars
        };
        let own = OWN_SCALARS[self as usize];
        if (own == Scalar::Int) & (last == Scalar::Int) && self.signature().result == ScalarClass::Word {
            return Scalar::Float;
        }
        if own == Scalar::Void { last } else { own }
    }

    /// Whether it reads a register that nothing changes, so that byte code can name that in its place.
    pub const fn is_in_place(self) -> bool {
        self.is(Traits::IN_PLACE)
    }

    /// Whether the arms of its construct are `case`s.
    pub const fn has_cases(self) -> bool {
        matches!(self, Self::Switch | Self::CallInterface)
    }

    /// Whether it has any of these traits.
    pub const fn is(self, traits: Traits) -> bool {
        TRAITS[self as usize].intersects(traits)
    }
}

opcodes! {
    // The marker that opens a construct has the position of its `end` in `target`; the other markers have the
    // position of the opener. Each but `end` has the position of the construct's next marker in `offset`.
    /// One arm, run once.
    Block "block" [] Void [OPENS];
    /// Always has an `else`.
    If "if" [Bool] Void [OPENS];
    Else "else" [] Void [SEPARATES];
    /// One arm, run again at each `continue`. The operands are the first values of the `param`s that follow.
    Loop "loop" [Any] Void [OPENS, VARIADIC];
    /// A `case` follows at once.
    Switch "switch" [Int] Void [OPENS];
    /// The operands are its constant labels. Just one case of a switch has none, and is the default.
    Case "case" [Int] Void [SEPARATES, VARIADIC];
    /// Calls a method of the class instance in an interface slot, which the operand names. It is a switch in all else:
    /// each `case` holds the method of one class, and its label is that class's position among those that fit the slot.
    CallInterface "call_interface" [Handle] Void [OPENS];
    End "end" [] Void [SEPARATES];
    /// Follows a `loop` or an `end`, or another `param`. The nth takes the nth argument of the jump that arrived.
    Param "param" [] Any [];
    /// Goes to the `end` of the construct opened at `target`.
    Break "break" [Any] Void [JUMPS, VARIADIC];
    /// Goes to the start of the loop opened at `target`.
    Continue "continue" [Any] Void [JUMPS, VARIADIC];
    Return "return" [] Void [JUMPS];
    Nop "nop" [] Void [];

    /// Runs the function `target` on the operands, and gives its `result`, if it has one.
    Call "call" [Any] AnyOrVoid [EFFECT, VARIADIC];
    /// In a function that is called, the operand `target` of the call.
    Argument "argument" [] Any [];
    /// Sets what a function that is called gives back.
    Result "result" [Any] Void [EFFECT];

    // A graph has these in place of constructs. See `graph`.
    /// Starts a block, whose `param`s follow. The first block has none.
    Label "label" [] Void [];
    /// Goes to the `label` at `target`.
    Goto "goto" [Any] Void [JUMPS, VARIADIC];
    /// Skips the `goto` that follows, unless its one operand is true, or its first equals one of the constants after.
    When "when" [Bits] Void [JUMPS, VARIADIC];

    /// Any value will do, so a back end may skip a move from it. `target` is the front end's to use.
    Undefined "undefined" [] Any [];
    Copy "copy" [Any] Any [LANEWISE] copy;
    /// A vector from one single-lane operand for each of its lanes.
    Compose "compose" [Any] Any [VARIADIC];
    Select "select" [Bool, Any, Any] Any [LANEWISE] select;

    FAdd "fadd" [Real, Real] Real [LANEWISE, COMMUTES] fadd;
    FMul "fmul" [Real, Real] Real [LANEWISE, COMMUTES] fmul;
    /// Fused for doubles, and fused or not for floats.
    FMad "fmad" [Real, Real, Real] Real [LANEWISE, COMMUTES] fmad;
    FDiv "fdiv" [Real, Real] Real [LANEWISE] fdiv;
    /// Of a NaN and a number, the number; likewise `fmax`.
    FMin "fmin" [Real, Real] Real [LANEWISE, COMMUTES] fmin;
    FMax "fmax" [Real, Real] Real [LANEWISE, COMMUTES] fmax;
    /// Clamps to 0..1, with NaN as 0.
    Saturate "saturate" [Real] Real [LANEWISE] saturate;
    Rcp "rcp" [Real] Real [LANEWISE] rcp;
    Sqrt "sqrt" [Float] Float [LANEWISE] sqrt;
    Rsq "rsq" [Float] Float [LANEWISE] rsq;
    Exp2 "exp2" [Float] Float [LANEWISE] exp2;
    Log2 "log2" [Float] Float [LANEWISE] log2;
    Sin "sin" [Float] Float [LANEWISE] sin;
    Cos "cos" [Float] Float [LANEWISE] cos;
    // `passes::legalise` expands these where a target lacks them.
    Tan "tan" [Float] Float [LANEWISE, MODEL_6] tan;
    Asin "asin" [Float] Float [LANEWISE, MODEL_6] asin;
    Acos "acos" [Float] Float [LANEWISE, MODEL_6] acos;
    Atan "atan" [Float] Float [LANEWISE, MODEL_6] atan;
    /// The angle of the point whose y and x the operands are.
    Atan2 "atan2" [Float, Float] Float [LANEWISE, MODEL_6] atan2;
    Sinh "sinh" [Float] Float [LANEWISE, MODEL_6] sinh;
    Cosh "cosh" [Float] Float [LANEWISE, MODEL_6] cosh;
    Tanh "tanh" [Float] Float [LANEWISE, MODEL_6] tanh;
    Fract "fract" [Float] Float [LANEWISE] fract;
    Floor "floor" [Float] Float [LANEWISE] floor;
    Ceil "ceil" [Float] Float [LANEWISE] ceil;
    Trunc "trunc" [Float] Float [LANEWISE] trunc;
    RoundEven "round_even" [Float] Float [LANEWISE] round_even;
    /// One lane from two operands of two to four.
    Dot "dot" [Float, Float] Float [COMMUTES];
    /// Perlin noise at a point of one to four axes. Only the runtime of texture shaders can compute it.
    Noise "noise" [Float] Float [];
    FEq "feq" [Real, Real] Bool [LANEWISE, COMMUTES] feq;
    /// True if either is NaN; the other comparisons are then false.
    FNe "fne" [Real, Real] Bool [LANEWISE, COMMUTES] fne;
    FLt "flt" [Real, Real] Bool [LANEWISE] flt;
    FGe "fge" [Real, Real] Bool [LANEWISE] fge;
    /// The only derivatives of model 4. The other four are model 5's.
    DerivX "deriv_x" [Float] Float [LANEWISE, READS_QUAD];
    DerivY "deriv_y" [Float] Float [LANEWISE, READS_QUAD];
    DerivXCoarse "deriv_x_coarse" [Float] Float [LANEWISE, READS_QUAD];
    DerivYCoarse "deriv_y_coarse" [Float] Float [LANEWISE, READS_QUAD];
    DerivXFine "deriv_x_fine" [Float] Float [LANEWISE, READS_QUAD];
    DerivYFine "deriv_y_fine" [Float] Float [LANEWISE, READS_QUAD];

    IAdd "iadd" [Integer, Integer] Integer [LANEWISE, COMMUTES] iadd;
    ISub "isub" [Integer, Integer] Integer [LANEWISE] isub;
    INeg "ineg" [Integer] Integer [LANEWISE] ineg;
    /// The low word of the product.
    IMul "imul" [Integer, Integer] Integer [LANEWISE, COMMUTES] imul;
    IMad "imad" [Integer, Integer, Integer] Integer [LANEWISE, COMMUTES] imad;
    IMulHigh "imul_high" [Int, Int] Int [LANEWISE, COMMUTES] imul_high;
    UMulHigh "umul_high" [Int, Int] Int [LANEWISE, COMMUTES] umul_high;
    /// All ones for a divisor of 0; likewise `urem`.
    UDiv "udiv" [Integer, Integer] Integer [LANEWISE] udiv;
    URem "urem" [Integer, Integer] Integer [LANEWISE] urem;
    /// `udiv` of the magnitudes, negated if the signs differ. `passes::legalise` expands it and `irem` for all but DXIL.
    IDiv "idiv" [Integer, Integer] Integer [LANEWISE] idiv;
    /// `urem` of the magnitudes, with the sign of the dividend.
    IRem "irem" [Integer, Integer] Integer [LANEWISE] irem;
    IMin "imin" [Integer, Integer] Integer [LANEWISE, COMMUTES] imin;
    IMax "imax" [Integer, Integer] Integer [LANEWISE, COMMUTES] imax;
    UMin "umin" [Integer, Integer] Integer [LANEWISE, COMMUTES] umin;
    UMax "umax" [Integer, Integer] Integer [LANEWISE, COMMUTES] umax;
    /// Shifts use the low five bits of their count, or six for a long.
    Shl "shl" [Integer, Integer] Integer [LANEWISE] shl;
    IShr "ishr" [Integer, Integer] Integer [LANEWISE] ishr;
    UShr "ushr" [Integer, Integer] Integer [LANEWISE] ushr;
    And "and" [Bits, Bits] Bits [LANEWISE, COMMUTES] and;
    Or "or" [Bits, Bits] Bits [LANEWISE, COMMUTES] or;
    Xor "xor" [Bits, Bits] Bits [LANEWISE, COMMUTES] xor;
    Not "not" [Bits] Bits [LANEWISE] not;
    IEq "ieq" [Integer, Integer] Bool [LANEWISE, COMMUTES] ieq;
    INe "ine" [Integer, Integer] Bool [LANEWISE, COMMUTES] ine;
    ILt "ilt" [Integer, Integer] Bool [LANEWISE] ilt;
    IGe "ige" [Integer, Integer] Bool [LANEWISE] ige;
    ULt "ult" [Integer, Integer] Bool [LANEWISE] ult;
    UGe "uge" [Integer, Integer] Bool [LANEWISE] uge;
    CountBits "count_bits" [Int] Int [LANEWISE] count_bits;
    ReverseBits "reverse_bits" [Int] Int [LANEWISE] reverse_bits;
    /// All ones if no bit is found; likewise the next two.
    FirstBitLow "first_bit_low" [Int] Int [LANEWISE] first_bit_low;
    /// Counted from the top, as the next is too.
    FirstBitHigh "first_bit_high" [Int] Int [LANEWISE] first_bit_high;
    FirstBitSigned "first_bit_signed" [Int] Int [LANEWISE] first_bit_signed;
    /// Width, offset, bits to insert, base. Widths and offsets use their low five bits.
    BitInsert "bit_insert" [Int, Int, Int, Int] Int [LANEWISE] bit_insert;
    /// Width, offset, source.
    UBitExtract "ubit_extract" [Int, Int, Int] Int [LANEWISE] ubit_extract;
    IBitExtract "ibit_extract" [Int, Int, Int] Int [LANEWISE] ibit_extract;
    /// Reference, source, accumulator.
    Msad "msad" [Int, Int, Int] Int [LANEWISE] msad;

    /// Rounds towards 0 and clamps, with NaN as 0; likewise `ftou`.
    FToI "ftoi" [Real] Int [LANEWISE, CONVERTS] ftoi;
    FToU "ftou" [Real] Int [LANEWISE, CONVERTS] ftou;
    IToF "itof" [Int] Float [LANEWISE, CONVERTS] itof;
    UToF "utof" [Int] Float [LANEWISE, CONVERTS] utof;
    IToD "itod" [Int] Double [LANEWISE, CONVERTS] itod;
    UToD "utod" [Int] Double [LANEWISE, CONVERTS] utod;
    FToD "ftod" [Float] Double [LANEWISE, CONVERTS] ftod;
    DToF "dtof" [Double] Float [LANEWISE, CONVERTS] dtof;
    /// The half is in the low 16 bits, and is rounded towards 0.
    FToHalf "ftohalf" [Float] Int [LANEWISE, CONVERTS] ftohalf;
    HalfToF "halftof" [Int] Float [LANEWISE, CONVERTS] halftof;
    Bitcast "bitcast" [Word] Word [LANEWISE, CONVERTS] copy;
    /// All ones for true, and 0 for false.
    Mask "mask" [Bool] Int [LANEWISE, CONVERTS] mask;
    /// Low word, high word.
    PackDouble "pack_double" [Int, Int] Double [LANEWISE, CONVERTS] pack_double;
    DoubleLow "double_low" [Double] Int [LANEWISE, CONVERTS] double_low;
    DoubleHigh "double_high" [Double] Int [LANEWISE, CONVERTS] double_high;
    PackLong "pack_long" [Int, Int] Long [LANEWISE, CONVERTS, MODEL_6] pack_double;
    LongLow "long_low" [Long] Int [LANEWISE, CONVERTS, MODEL_6] double_low;
    LongHigh "long_high" [Long] Int [LANEWISE, CONVERTS, MODEL_6] double_high;
    FToL "ftol" [Real] Long [LANEWISE, CONVERTS, MODEL_6] ftol;
    FToUL "ftoul" [Real] Long [LANEWISE, CONVERTS, MODEL_6] ftoul;
    LToF "ltof" [Long] Float [LANEWISE, CONVERTS, MODEL_6] ltof;
    ULToF "ultof" [Long] Float [LANEWISE, CONVERTS, MODEL_6] ultof;
    LToD "ltod" [Long] Double [LANEWISE, CONVERTS, MODEL_6] ltod;
    ULToD "ultod" [Long] Double [LANEWISE, CONVERTS, MODEL_6] ultod;
    /// Rounds to the nearest half here, and either way on a device.
    FToH "ftoh" [Float] Half [LANEWISE, CONVERTS, MODEL_6] ftoh;
    HToF "htof" [Half] Float [LANEWISE, CONVERTS, MODEL_6] halftof;
    /// To and from the low 16 bits.
    HalfBits "half_bits" [Half] Int [LANEWISE, CONVERTS, MODEL_6] copy;
    PackHalf "pack_half" [Int] Half [LANEWISE, CONVERTS, MODEL_6] pack_half;

    /// The row `offset`, plus the operand, of the variable `target`. Out of range, the value is undefined.
    LoadVariable "load_variable" [Int/None] Any [READS_MEMORY];
    /// The `mask` lanes of such a row.
    StoreVariable "store_variable" [Int/None, Any] Void [EFFECT];

    // A signature element is named by its index in `target`. Its value has its type and width, and lane 0 is its
    // first component. `SV_IsFrontFace` is an int, of all ones for true.
    /// The operand is the vertex or control point, in the stages that read several.
    LoadInput "load_input" [Int/None] Word [IN_PLACE];
    /// In a fork or join phase, an output of the control point that the operand names.
    LoadOutput "load_output" [Int] Word [IN_PLACE];
    LoadPatchConstant "load_patch_constant" [] Word [IN_PLACE];
    /// The `mask` lanes of an output.
    StoreOutput "store_output" [Word] Void [EFFECT];
    StorePatchConstant "store_patch_constant" [Word] Void [EFFECT];
    /// A pixel shader's input, interpolated at another place.
    EvalCentroid "eval_centroid" [] Float [];
    EvalSample "eval_sample" [Int] Float [];
    /// The operand is x and y, in 16ths of a pixel.
    EvalSnapped "eval_snapped" [Int] Float [];
    /// Vulkan's specialisation constant `target`, of one lane. `offset` has the bits of its default.
    HostConstant "host_constant" [] Any [];
    /// A pixel shader's flat input, as it is at one vertex of the primitive.
    LoadVertexInput "load_vertex_input" [Int] Word [MODEL_6];
    ViewId "view_id" [] Int [MODEL_6];
    /// `target` is a [`Builtin`](super::Builtin). Unless `offset` is 0, every lane is less than that.
    Builtin "builtin" [] Word [IN_PLACE];

    /// The read-only resource or sampler `target` of the interface. The operand is the index in an array of them,
    /// counted from its first register, and is there just if the resource's count is not 1.
    Resource "resource" [Int/None] Handle [];
    /// The same for an unordered access view.
    View "view" [Int/None] Handle [];
    /// The program's shared memory `target`.
    Shared "shared" [] Handle [];
    /// The device's memory from an address on, as a raw buffer. The address is a multiple of `target`.
    Address "address" [Long] Handle [MODEL_6];
    /// An index times the stride `target`, plus the second operand and `offset`. No pass takes it apart, so a target with
    /// typed buffers can tell which arrays an access indexes. The second operand is such a sum too.
    ElementOffset "element_offset" [Int, Int/None] Int [MODEL_6];
    /// Four words of a constant buffer: the row `offset`, plus the second operand.
    LoadUniform "load_uniform" [Handle, Int/None] Word [IN_PLACE];
    /// Neighbouring words of a buffer or of shared memory: the element, if it is structured, and the byte offset.
    /// One long is for shared memory alone, which then holds nothing else.
    LoadBuffer "load_buffer" [Handle, Int/None, Int] Stored [READS_MEMORY];
    StoreBuffer "store_buffer" [Handle, Int/None, Int, Stored] Void [EFFECT];
    /// Two bytes, in the low end of an int. Shared memory that is accessed so is accessed in no other way.
    LoadShort "load_short" [Handle, Int/None, Int] Int [READS_MEMORY, MODEL_6];
    StoreShort "store_short" [Handle, Int/None, Int, Int] Void [EFFECT, MODEL_6];
    /// Four channels of a texture, typed buffer or texture buffer: coordinates, constant offset, and the mip level
    /// or the sample where it has those. The type is the resource's: float, or int for ints, doubles and a
    /// texture buffer. Samples and gathers have the same.
    LoadTexel "load_texel" [Handle, Int, Int/None, Int/None] Word [READS_MEMORY];
    /// Coordinates, with one more for the sample where there are several, and four channels.
    StoreTexel "store_texel" [Handle, Int, Word] Void [EFFECT];
    /// `target` is an [`AtomicOp`](super::AtomicOp). The element or coordinates, the byte offset (not for a typed
    /// view), the value, and the value to compare with. Gives the old value.
    Atomic "atomic" [Handle, Int/None, Int/None, Integer, Integer/None] Integer [EFFECT];
    /// Gives the counter's old value.
    Increment "increment" [Handle] Int [EFFECT];
    /// Gives the counter's new value.
    Decrement "decrement" [Handle] Int [EFFECT];

    // Sampling starts with the texture, the sampler, the coordinates and the offset, which is constant except
    // in a gather.
    /// Then the least mip level.
    Sample "sample" [Handle, Handle, Float, Int/None, Float/None] Word [READS_QUAD];
    /// Then the bias, and the least mip level.
    SampleBias "sample_bias" [Handle, Handle, Float, Int/None, Float, Float/None] Word [READS_QUAD];
    SampleLevel "sample_level" [Handle, Handle, Float, Int/None, Float] Word [];
    /// Then the gradients in x and y, and the least mip level.
    SampleGrad "sample_grad" [Handle, Handle, Float, Int/None, Float, Float, Float/None] Word [];
    /// Then the reference, and the least mip level. Gives one lane, as the next does.
    SampleCompare "sample_compare" [Handle, Handle, Float, Int/None, Float, Float/None] Float [READS_QUAD];
    SampleCompareZero "sample_compare_zero" [Handle, Handle, Float, Int/None, Float] Float [];
    /// Then the reference and the mip level. Gives one lane, as the next two do.
    SampleCompareLevel "sample_compare_level" [Handle, Handle, Float, Int/None, Float, Float] Float [MODEL_6];
    /// Then the reference, the bias, and the least mip level.
    SampleCompareBias "sample_compare_bias" [Handle, Handle, Float, Int/None, Float, Float, Float/None] Float
        [READS_QUAD, MODEL_6];
    /// Then the reference, the gradients in x and y, and the least mip level.
    SampleCompareGrad "sample_compare_grad" [Handle, Handle, Float, Int/None, Float, Float, Float, Float/None] Float
        [MODEL_6];
    /// `target` is the channel.
    Gather "gather" [Handle, Handle, Float, Int/None] Word [];
    GatherCompare "gather_compare" [Handle, Handle, Float, Int/None, Float] Float [];
    /// The clamped and the unclamped mip level. The coordinates have no layer.
    Lod "lod" [Handle, Handle, Float] Float [READS_QUAD];
    /// The tiled-resource status of the load, sample or gather that the operand reads a lane of.
    Status "status" [Word] Int [];
    /// Whether a status says that all was mapped.
    IsMapped "is_mapped" [Int] Bool [];
    /// Four lanes: a texture's `Dimension::extents` at a mip level (where it has levels), zeros, and in the last
    /// lane the number of levels.
    TextureSize "texture_size" [Handle, Int/None] Int [];
    /// The elements of a buffer, or the bytes of a raw one.
    BufferSize "buffer_size" [Handle] Int [];
    /// Of a texture, or with no handle of the render target; likewise the next.
    SampleCount "sample_count" [Handle/None] Int [];
    /// Two lanes.
    SamplePosition "sample_position" [Handle/None, Int] Float [];

    /// If the operand is true, the pixel's results are dropped. It goes on as a helper for its quad.
    Discard "discard" [Bool] Void [EFFECT];
    /// `target` is a [`Barrier`](super::Barrier).
    Barrier "barrier" [] Void [EFFECT];
    /// Sends the outputs to the stream `target`, and leaves them undefined.
    Emit "emit" [] Void [EFFECT];
    Cut "cut" [] Void [EFFECT];

    // Waves work on one lane of a value. A helper pixel takes part only in reads from a lane and in quads.
    IsHelper "is_helper" [] Bool [EFFECT, MODEL_6];
    LaneIndex "lane_index" [] Int [MODEL_6];
    LaneCount "lane_count" [] Int [MODEL_6];
    /// Four words, with a bit for each active lane where the operand is true.
    WaveBallot "wave_ballot" [Bool] Int [EFFECT, READS_WAVE, MODEL_6];
    /// The same for the lanes where the operand has the bits that it has in this one.
    WaveMatch "wave_match" [Bits] Int [EFFECT, READS_WAVE, MODEL_6];
    WaveIsFirst "wave_is_first" [] Bool [EFFECT, READS_WAVE, MODEL_6];
    WaveFirst "wave_first" [Any] Any [EFFECT, READS_WAVE, MODEL_6];
    /// From the lane that the second operand names.
    WaveRead "wave_read" [Any, Int] Any [EFFECT, READS_WAVE, MODEL_6];
    /// Combines the active lanes by the opcode `target`, which has an [`identity`](crate::eval::identity).
    WaveReduce "wave_reduce" [Any] Any [EFFECT, READS_WAVE, MODEL_6];
    /// The same for the lanes before this one, among those with the same four words in the second operand.
    WavePrefix "wave_prefix" [Any, Int/None] Any [EFFECT, READS_WAVE, MODEL_6];
    QuadRead "quad_read" [Any, Int] Any [EFFECT, READS_WAVE, MODEL_6];
    /// From the lane whose index differs from this one's in the bits of `target`, which is 1 to 3.
    QuadSwap "quad_swap" [Any] Any [EFFECT, READS_WAVE, MODEL_6];

    // Shaders that hand structs to each other. A ray is its origin, its least distance, its direction and its greatest.
    /// The interface's record `target`, as a raw buffer. An index into one of its arrays is an `element_offset`, and an
    /// access is to whole scalars of its type, so that a back end can find the member. A node's record has
    /// the input or the allocation that it is one of, and its index there.
    Record "record" [Handle/None, Int/None] Handle [MODEL_6];
    /// The scene, the flags, the instance mask, the offset and the stride of hit groups, the miss shader, the ray, and the payload.
    TraceRay "trace_ray" [Handle, Int, Int, Int, Int, Int, Float, Float, Float, Float, Handle] Void [EFFECT, MODEL_6];
    /// The index of a callable shader, and its data.
    CallShader "call_shader" [Int, Handle] Void [EFFECT, MODEL_6];
    /// The distance, the kind and the attributes of a hit. Gives whether it was accepted.
    ReportHit "report_hit" [Float, Int, Handle] Bool [EFFECT, MODEL_6];
    /// Ends the shader, as the next does. Neither is a jump, so code that never runs may follow.
    IgnoreHit "ignore_hit" [] Void [EFFECT, MODEL_6];
    AcceptHit "accept_hit" [] Void [EFFECT, MODEL_6];
    /// `target` is a [`RayProperty`](super::RayProperty) of a query's ray, or with no query of the ray and the hit that
    /// the shader runs for.
    RayValue "ray_value" [Handle/None] Any [READS_MEMORY, MODEL_6];
    /// The thread's query `target`. `offset` has the flags that it adds to each ray's, which are the same wherever it is named.
    RayQuery "ray_query" [] Handle [MODEL_6];
    /// The query, the scene, the flags, the instance mask and the ray.
    TraceInline "trace_inline" [Handle, Handle, Int, Int, Float, Float, Float, Float] Void [EFFECT, MODEL_6];
    /// Goes on to a query's next candidate, and gives whether there is one.
    Proceed "proceed" [Handle] Bool [EFFECT, MODEL_6];
    AbortQuery "abort_query" [Handle] Void [EFFECT, MODEL_6];
    /// Accepts a query's candidate: a triangle, or with a distance a procedural primitive.
    CommitHit "commit_hit" [Handle, Float/None] Void [EFFECT, MODEL_6];
    /// `target` is a [`RayProperty`](super::RayProperty) of a query's candidate, and for the next of its closest hit so far.
    CandidateValue "candidate_value" [Handle] Any [READS_MEMORY, MODEL_6];
    CommittedValue "committed_value" [Handle] Any [READS_MEMORY, MODEL_6];

    /// The three counts of the groups of mesh shaders to start, and their payload. It is also a barrier for the group.
    DispatchMesh "dispatch_mesh" [Int, Handle] Void [EFFECT, MODEL_6];
    /// How many vertices and primitives a mesh shader's group makes.
    SetMeshCounts "set_mesh_counts" [Int, Int] Void [EFFECT, MODEL_6];
    /// The `mask` lanes of the output `target` of the vertex that the first operand names.
    StoreVertex "store_vertex" [Int, Word] Void [EFFECT, MODEL_6];
    /// The same for a primitive, whose outputs are the interface's patch constants.
    StorePrimitive "store_primitive" [Int, Word] Void [EFFECT, MODEL_6];
    /// A primitive, and the index of each of its vertices.
    StoreIndices "store_indices" [Int, Int] Void [EFFECT, MODEL_6];


    /// The feedback map, and the texture, the sampler and the coordinates of a sample. Then at most one of a bias, a mip
    /// level and the gradients in x and y, and last the least mip level.
    WriteFeedback "write_feedback" [Handle, Handle, Handle, Float, Float/None, Float/None, Float/None, Float/None, Float/None] Void [EFFECT, MODEL_6];

    // The nodes of a work graph.
    /// All the records that the node is given.
    NodeInput "node_input" [] Handle [MODEL_6];
    /// The node's output `target`, with the index in it if it is an array.
    NodeOutput "node_output" [Int/None] Handle [MODEL_6];
    /// The records of the last `allocate_records` that named the number `target`, which dominates each use. `offset` is 1
    /// if each thread has its own, and 0 if the group shares them.
    Allocation "allocation" [] Handle [MODEL_6];
    /// The allocation, the output, and how many records.
    AllocateRecords "allocate_records" [Handle, Handle, Int] Void [EFFECT, MODEL_6];
    /// Sends an allocation's records.
    CompleteRecords "complete_records" [Handle] Void [EFFECT, MODEL_6];
    /// Sends so many empty records to an output: for each thread if `target` is 1, or else for the group.
    SendEmpty "send_empty" [Handle, Int] Void [EFFECT, MODEL_6];
    InputCount "input_count" [Handle] Int [MODEL_6];
    /// Gives whether this group is the last to have done with the input.
    FinishSharing "finish_sharing" [Handle] Bool [EFFECT, MODEL_6];
    /// Whether the graph has a node at an output.
    IsOutputValid "is_output_valid" [Handle] Bool [MODEL_6];
    RemainingRecursion "remaining_recursion" [] Int [MODEL_6];

    // Inline SPIR-V, which only that target takes.
    /// The interface's inline SPIR-V `target`. Each operand is one number of an argument, or a whole one that is a handle.
    Inline "inline" [AnyOrHandle] Handle [EFFECT, VARIADIC, MODEL_6];
    InlinePure "inline_pure" [AnyOrHandle] Handle [VARIADIC, MODEL_6];
    /// The number `offset` of one's result, or unless `target` is 0 of what it has left in that argument, counted from 1.
    InlinePart "inline_part" [Handle] AnyOrHandle [MODEL_6];
    /// The place that an `atomic` with these operands would work on. The value only tells its width.
    Pointer "pointer" [Handle, Int/None, Int/None, Integer] Handle [EFFECT, MODEL_6];

    /// For a debug layer, as the next is; elsewhere they do nothing. `target` is a constant table with the bytes of a
    /// `printf` format. Before model 6 it has up to eight operands, each one word.
    Message "message" [Stored] Void [EFFECT, VARIADIC];
    Abort "abort" [] Void [EFFECT];

    // Marks for a debugger, which name parts of the program's `DebugInfo`. Only SPIR-V takes them.
    /// What follows is part of the frame `target`.
    DebugScope "debug_scope" [] Void [EFFECT];
    /// The component `offset` of the variable `target` now has the value of the operand, which is one lane.
    DebugValue "debug_value" [Any] Void [EFFECT];
}
