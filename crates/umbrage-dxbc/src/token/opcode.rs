//! The opcode table, from which decoding, encoding, listing, assembling and statistics all work.

use umbrage_base::{Model, Stage};

/// The statistic that an opcode counts toward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tally {
    Declaration,
    /// A declaration of an input or an output.
    Varying,
    Other,
    Float,
    Int,
    Uint,
    Static,
    Dynamic,
    Cut,
    Emit,
    Sample,
    Load,
    Compare,
    Bias,
    Gradient,
    Move,
    Select,
    Convert,
    /// Both float arithmetic and a conversion.
    Round,
    Gather,
    Lod,
    Barrier,
    Atomic,
    Store,
}

#[derive(Clone, Copy)]
struct OpcodeRow {
    opcode: Opcode,
    shape: &'static str,
    tally: Tally,
    since: Model,
    stage: Option<Stage>,
}

macro_rules! opcodes {
    (@stage) => { None };
    (@stage $stage:ident) => { Some(Stage::$stage) };
    ($($code:literal $variant:ident $name:literal $shape:literal $tally:ident $since:ident $($stage:ident)?;)+) => {
        /// An instruction or declaration, named as in listings.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode { $(#[doc = concat!("Spelled `", $name, "`.")] $variant = $code),+ }

        impl Opcode {
            /// Its name in listings, without suffixes.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            /// The opcode with exactly this name.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)+ _ => None }
            }
        }

        /// By code. A code that no opcode has holds the first row.
        static ROWS: [OpcodeRow; 256] = {
            let given = [$(OpcodeRow {
                opcode: Opcode::$variant,
                shape: $shape,
                tally: Tally::$tally,
                since: Model::$since,
                stage: opcodes!(@stage $($stage)?),
            }),+];
            let (mut rows, mut index) = ([given[0]; 256], 0);
            while index < given.len() {
                rows[given[index].opcode as usize] = given[index];
                index += 1;
            }
            rows
        };
    };
}

impl Opcode {
    /// The opcode with this number, which is the low 11 bits of its token.
    pub fn from_code(code: u32) -> Option<Self> {
        ROWS.get(code as usize).map(|row| row.opcode).filter(|&opcode| opcode as u32 == code)
    }

    fn row(self) -> &'static OpcodeRow {
        &ROWS[self as usize]
    }

    /// A letter for each operand, in upper case for a destination: `f` float, `i` signed, `u` unsigned,
    /// `d` double, `x` any 32 bits, `r` a resource or a register that is only named.
    pub fn shape(self) -> &'static [u8] {
        self.row().shape.as_bytes()
    }

    pub(crate) fn tally(self) -> Tally {
        self.row().tally
    }

    /// Whether it is not executed: a `dcl`, custom data, or the start of a hull phase.
    pub fn is_declaration(self) -> bool {
        matches!(self.tally(), Tally::Declaration | Tally::Varying)
    }

    /// The first model that has it.
    pub fn since(self) -> Model {
        self.row().since
    }

    /// The stage that has it, if only one does.
    pub(crate) fn only_stage(self) -> Option<Stage> {
        self.row().stage
    }

    /// Whether it tests its first operand against zero.
    pub(crate) fn is_conditional(self) -> bool {
        matches!(self, Self::If | Self::Breakc | Self::Continuec | Self::Retc | Self::Callc | Self::Discard)
    }
}

// Code, variant, name, shape, statistic, first model, only stage.
opcodes! {
    0 Add "add" "Fff" Float V4_0;
    1 And "and" "Uuu" Uint V4_0;
    2 Break "break" "" Static V4_0;
    3 Breakc "breakc" "u" Dynamic V4_0;
    4 Call "call" "r" Static V4_0;
    5 Callc "callc" "ur" Dynamic V4_0;
    6 Case "case" "i" Other V4_0;
    7 Continue "continue" "" Static V4_0;
    8 Continuec "continuec" "u" Dynamic V4_0;
    9 Cut "cut" "" Cut V4_0 Geometry;
    10 Default "default" "" Other V4_0;
    11 DerivRtx "deriv_rtx" "Ff" Float V4_0 Pixel;
    12 DerivRty "deriv_rty" "Ff" Float V4_0 Pixel;
    13 Discard "discard" "u" Other V4_0 Pixel;
    14 Div "div" "Fff" Float V4_0;
    15 Dp2 "dp2" "Fff" Float V4_0;
    16 Dp3 "dp3" "Fff" Float V4_0;
    17 Dp4 "dp4" "Fff" Float V4_0;
    18 Else "else" "" Static V4_0;
    19 Emit "emit" "" Emit V4_0 Geometry;
    20 EmitThenCut "emit_then_cut" "" Emit V4_0 Geometry;
    21 Endif "endif" "" Other V4_0;
    22 Endloop "endloop" "" Other V4_0;
    23 Endswitch "endswitch" "" Other V4_0;
    24 Eq "eq" "Uff" Float V4_0;
    25 Exp "exp" "Ff" Float V4_0;
    26 Frc "frc" "Ff" Round V4_0;
    27 Ftoi "ftoi" "If" Convert V4_0;
    28 Ftou "ftou" "Uf" Convert V4_0;
    29 Ge "ge" "Uff" Float V4_0;
    30 Iadd "iadd" "Iii" Int V4_0;
    31 If "if" "u" Dynamic V4_0;
    32 Ieq "ieq" "Uii" Int V4_0;
    33 Ige "ige" "Uii" Int V4_0;
    34 Ilt "ilt" "Uii" Int V4_0;
    35 Imad "imad" "Iiii" Int V4_0;
    36 Imax "imax" "Iii" Int V4_0;
    37 Imin "imin" "Iii" Int V4_0;
    38 Imul "imul" "IIii" Int V4_0;
    39 Ine "ine" "Uii" Int V4_0;
    40 Ineg "ineg" "Ii" Int V4_0;
    41 Ishl "ishl" "Iii" Int V4_0;
    42 Ishr "ishr" "Iii" Int V4_0;
    43 Itof "itof" "Fi" Convert V4_0;
    44 Label "label" "r" Other V4_0;
    45 Ld "ld" "Xir" Load V4_0;
    46 Ldms "ldms" "Xiri" Load V4_0;
    47 Log "log" "Ff" Float V4_0;
    48 Loop "loop" "" Other V4_0;
    49 Lt "lt" "Uff" Float V4_0;
    50 Mad "mad" "Ffff" Float V4_0;
    51 Min "min" "Fff" Float V4_0;
    52 Max "max" "Fff" Float V4_0;
    53 CustomData "customdata" "" Declaration V4_0;
    54 Mov "mov" "Xx" Move V4_0;
    55 Movc "movc" "Xxxx" Select V4_0;
    56 Mul "mul" "Fff" Float V4_0;
    57 Ne "ne" "Uff" Float V4_0;
    58 Nop "nop" "" Other V4_0;
    59 Not "not" "Uu" Uint V4_0;
    60 Or "or" "Uuu" Uint V4_0;
    61 Resinfo "resinfo" "Xur" Other V4_0;
    62 Ret "ret" "" Static V4_0;
    63 Retc "retc" "u" Dynamic V4_0;
    64 RoundNe "round_ne" "Ff" Round V4_0;
    65 RoundNi "round_ni" "Ff" Round V4_0;
    66 RoundPi "round_pi" "Ff" Round V4_0;
    67 RoundZ "round_z" "Ff" Round V4_0;
    68 Rsq "rsq" "Ff" Float V4_0;
    69 Sample "sample" "Xfrr" Sample V4_0 Pixel;
    70 SampleC "sample_c" "Xfrrf" Compare V4_0 Pixel;
    71 SampleCLz "sample_c_lz" "Xfrrf" Compare V4_0;
    72 SampleL "sample_l" "Xfrrf" Load V4_0;
    73 SampleD "sample_d" "Xfrrff" Gradient V4_0;
    74 SampleB "sample_b" "Xfrrf" Bias V4_0 Pixel;
    75 Sqrt "sqrt" "Ff" Float V4_0;
    76 Switch "switch" "i" Dynamic V4_0;
    77 Sincos "sincos" "FFf" Float V4_0;
    78 Udiv "udiv" "UUuu" Uint V4_0;
    79 Ult "ult" "Uuu" Uint V4_0;
    80 Uge "uge" "Uuu" Uint V4_0;
    81 Umul "umul" "UUuu" Uint V4_0;
    82 Umad "umad" "Uuuu" Uint V4_0;
    83 Umax "umax" "Uuu" Uint V4_0;
    84 Umin "umin" "Uuu" Uint V4_0;
    85 Ushr "ushr" "Uuu" Uint V4_0;
    86 Utof "utof" "Fu" Convert V4_0;
    87 Xor "xor" "Uuu" Uint V4_0;
    88 DclResource "dcl_resource" "r" Declaration V4_0;
    89 DclConstantBuffer "dcl_constantbuffer" "r" Declaration V4_0;
    90 DclSampler "dcl_sampler" "r" Declaration V4_0;
    91 DclIndexRange "dcl_indexrange" "r" Varying V4_0;
    92 DclOutputTopology "dcl_outputtopology" "" Declaration V4_0;
    93 DclInputPrimitive "dcl_inputprimitive" "" Declaration V4_0;
    94 DclMaxout "dcl_maxout" "" Declaration V4_0;
    95 DclInput "dcl_input" "r" Varying V4_0;
    96 DclInputSgv "dcl_input_sgv" "r" Varying V4_0;
    97 DclInputSiv "dcl_input_siv" "r" Varying V4_0;
    98 DclInputPs "dcl_input_ps" "r" Varying V4_0;
    99 DclInputPsSgv "dcl_input_ps_sgv" "r" Varying V4_0;
    100 DclInputPsSiv "dcl_input_ps_siv" "r" Varying V4_0;
    101 DclOutput "dcl_output" "r" Varying V4_0;
    102 DclOutputSgv "dcl_output_sgv" "r" Varying V4_0;
    103 DclOutputSiv "dcl_output_siv" "r" Varying V4_0;
    104 DclTemps "dcl_temps" "" Declaration V4_0;
    105 DclIndexableTemp "dcl_indexableTemp" "" Declaration V4_0;
    106 DclGlobalFlags "dcl_globalFlags" "" Declaration V4_0;
    108 Lod "lod" "Ffrr" Lod V4_1 Pixel;
    109 Gather4 "gather4" "Xfrr" Gather V4_1;
    110 Samplepos "samplepos" "Fri" Other V4_1;
    111 Sampleinfo "sampleinfo" "Xr" Other V4_1;
    113 HsDecls "hs_decls" "" Declaration V5_0;
    114 HsControlPointPhase "hs_control_point_phase" "" Declaration V5_0;
    115 HsForkPhase "hs_fork_phase" "" Declaration V5_0;
    116 HsJoinPhase "hs_join_phase" "" Declaration V5_0;
    117 EmitStream "emit_stream" "r" Emit V5_0 Geometry;
    118 CutStream "cut_stream" "r" Cut V5_0 Geometry;
    119 EmitThenCutStream "emit_then_cut_stream" "r" Emit V5_0 Geometry;
    120 Fcall "fcall" "r" Other V5_0;
    121 Bufinfo "bufinfo" "Ur" Other V5_0;
    122 DerivRtxCoarse "deriv_rtx_coarse" "Ff" Float V5_0 Pixel;
    123 DerivRtxFine "deriv_rtx_fine" "Ff" Float V5_0 Pixel;
    124 DerivRtyCoarse "deriv_rty_coarse" "Ff" Float V5_0 Pixel;
    125 DerivRtyFine "deriv_rty_fine" "Ff" Float V5_0 Pixel;
    126 Gather4C "gather4_c" "Xfrrf" Other V5_0;
    127 Gather4Po "gather4_po" "Xfirr" Gather V5_0;
    128 Gather4PoC "gather4_po_c" "Xfirrf" Gather V5_0;
    129 Rcp "rcp" "Ff" Other V5_0;
    130 F32tof16 "f32tof16" "Uf" Other V5_0;
    131 F16tof32 "f16tof32" "Fu" Other V5_0;
    132 Uaddc "uaddc" "UUuu" Uint V5_0;
    133 Usubb "usubb" "UUuu" Uint V5_0;
    134 Countbits "countbits" "Uu" Other V5_0;
    135 FirstbitHi "firstbit_hi" "Uu" Other V5_0;
    136 FirstbitLo "firstbit_lo" "Uu" Other V5_0;
    137 FirstbitShi "firstbit_shi" "Ui" Other V5_0;
    138 Ubfe "ubfe" "Uuuu" Other V5_0;
    139 Ibfe "ibfe" "Iuui" Other V5_0;
    140 Bfi "bfi" "Uuuuu" Other V5_0;
    141 Bfrev "bfrev" "Uu" Other V5_0;
    142 Swapc "swapc" "XXxxx" Other V5_0;
    143 DclStream "dcl_stream" "r" Declaration V5_0;
    144 DclFunctionBody "dcl_function_body" "" Declaration V5_0;
    145 DclFunctionTable "dcl_function_table" "" Declaration V5_0;
    146 DclInterface "dcl_interface" "" Declaration V5_0;
    147 DclInputControlPointCount "dcl_input_control_point_count" "" Declaration V5_0;
    148 DclOutputControlPointCount "dcl_output_control_point_count" "" Declaration V5_0;
    149 DclTessellatorDomain "dcl_tessellator_domain" "" Declaration V5_0;
    150 DclTessellatorPartitioning "dcl_tessellator_partitioning" "" Declaration V5_0;
    151 DclTessellatorOutputPrimitive "dcl_tessellator_output_primitive" "" Declaration V5_0;
    152 DclHsMaxTessfactor "dcl_hs_max_tessfactor" "" Declaration V5_0;
    153 DclHsForkPhaseInstanceCount "dcl_hs_fork_phase_instance_count" "" Declaration V5_0;
    154 DclHsJoinPhaseInstanceCount "dcl_hs_join_phase_instance_count" "" Declaration V5_0;
    155 DclThreadGroup "dcl_thread_group" "" Declaration V4_0;
    156 DclUavTyped "dcl_uav_typed" "r" Declaration V5_0;
    157 DclUavRaw "dcl_uav_raw" "r" Declaration V4_0;
    158 DclUavStructured "dcl_uav_structured" "r" Declaration V4_0;
    159 DclTgsmRaw "dcl_tgsm_raw" "r" Declaration V5_0;
    160 DclTgsmStructured "dcl_tgsm_structured" "r" Declaration V4_0;
    161 DclResourceRaw "dcl_resource_raw" "r" Declaration V4_0;
    162 DclResourceStructured "dcl_resource_structured" "r" Declaration V4_0;
    163 LdUavTyped "ld_uav_typed" "Xir" Load V5_0;
    164 StoreUavTyped "store_uav_typed" "Rix" Store V5_0;
    165 LdRaw "ld_raw" "Xir" Load V4_0;
    166 StoreRaw "store_raw" "Rix" Store V4_0;
    167 LdStructured "ld_structured" "Xiir" Load V4_0;
    168 StoreStructured "store_structured" "Riix" Store V4_0;
    169 AtomicAnd "atomic_and" "Riu" Atomic V5_0;
    170 AtomicOr "atomic_or" "Riu" Atomic V5_0;
    171 AtomicXor "atomic_xor" "Riu" Atomic V5_0;
    172 AtomicCmpStore "atomic_cmp_store" "Riuu" Atomic V5_0;
    173 AtomicIadd "atomic_iadd" "Rii" Atomic V5_0;
    174 AtomicImax "atomic_imax" "Rii" Atomic V5_0;
    175 AtomicImin "atomic_imin" "Rii" Atomic V5_0;
    176 AtomicUmax "atomic_umax" "Riu" Atomic V5_0;
    177 AtomicUmin "atomic_umin" "Riu" Atomic V5_0;
    178 ImmAtomicAlloc "imm_atomic_alloc" "UR" Atomic V5_0;
    179 ImmAtomicConsume "imm_atomic_consume" "UR" Atomic V5_0;
    180 ImmAtomicIadd "imm_atomic_iadd" "IRii" Atomic V5_0;
    181 ImmAtomicAnd "imm_atomic_and" "URiu" Atomic V5_0;
    182 ImmAtomicOr "imm_atomic_or" "URiu" Atomic V5_0;
    183 ImmAtomicXor "imm_atomic_xor" "URiu" Atomic V5_0;
    184 ImmAtomicExch "imm_atomic_exch" "URiu" Atomic V5_0;
    185 ImmAtomicCmpExch "imm_atomic_cmp_exch" "URiuu" Atomic V5_0;
    186 ImmAtomicImax "imm_atomic_imax" "IRii" Atomic V5_0;
    187 ImmAtomicImin "imm_atomic_imin" "IRii" Atomic V5_0;
    188 ImmAtomicUmax "imm_atomic_umax" "URiu" Atomic V5_0;
    189 ImmAtomicUmin "imm_atomic_umin" "URiu" Atomic V5_0;
    190 Sync "sync" "" Barrier V4_0;
    191 Dadd "dadd" "Ddd" Other V5_0;
    192 Dmax "dmax" "Ddd" Other V5_0;
    193 Dmin "dmin" "Ddd" Other V5_0;
    194 Dmul "dmul" "Ddd" Other V5_0;
    195 Deq "deq" "Udd" Other V5_0;
    196 Dge "dge" "Udd" Other V5_0;
    197 Dlt "dlt" "Udd" Other V5_0;
    198 Dne "dne" "Udd" Other V5_0;
    199 Dmov "dmov" "Dd" Other V5_0;
    200 Dmovc "dmovc" "Dxdd" Other V5_0;
    201 Dtof "dtof" "Fd" Convert V5_0;
    202 Ftod "ftod" "Df" Convert V5_0;
    203 EvalSnapped "eval_snapped" "Ffi" Other V5_0 Pixel;
    204 EvalSampleIndex "eval_sample_index" "Ffi" Other V5_0 Pixel;
    205 EvalCentroid "eval_centroid" "Ff" Other V5_0 Pixel;
    206 DclGsInstances "dcl_gsinstances" "" Declaration V5_0;
    207 Abort "abort" "" Other V4_0;
    208 DebugBreak "debug_break" "" Other V4_0;
    210 Ddiv "ddiv" "Ddd" Other V5_0;
    211 Dfma "dfma" "Dddd" Other V5_0;
    212 Drcp "drcp" "Dd" Other V5_0;
    213 Msad "msad" "Uuuu" Uint V5_0;
    214 Dtoi "dtoi" "Id" Convert V5_0;
    215 Dtou "dtou" "Ud" Convert V5_0;
    216 Itod "itod" "Di" Convert V5_0;
    217 Utod "utod" "Du" Convert V5_0;
    219 Gather4S "gather4_s" "XUfrr" Gather V5_0;
    220 Gather4CS "gather4_c_s" "XUfrrf" Other V5_0;
    221 Gather4PoS "gather4_po_s" "XUfirr" Gather V5_0;
    222 Gather4PoCS "gather4_po_c_s" "XUfirrf" Gather V5_0;
    223 LdS "ld_s" "XUir" Load V5_0;
    224 LdmsS "ldms_s" "XUiri" Load V5_0;
    225 LdUavTypedS "ld_uav_typed_s" "XUir" Load V5_0;
    226 LdRawS "ld_raw_s" "XUir" Load V5_0;
    227 LdStructuredS "ld_structured_s" "XUiir" Load V5_0;
    228 SampleLS "sample_l_s" "XUfrrf" Load V5_0;
    229 SampleCLzS "sample_c_lz_s" "XUfrrf" Compare V5_0;
    230 SampleClS "sample_cl_s" "XUfrrf" Sample V5_0 Pixel;
    231 SampleBClS "sample_b_cl_s" "XUfrrff" Bias V5_0 Pixel;
    232 SampleDClS "sample_d_cl_s" "XUfrrfff" Gradient V5_0;
    233 SampleCClS "sample_c_cl_s" "XUfrrff" Compare V5_0 Pixel;
    234 CheckAccessFullyMapped "check_access_fully_mapped" "Uu" Other V5_0;
}
