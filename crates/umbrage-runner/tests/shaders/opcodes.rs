//! Checks that Vulkan computes each arithmetic opcode as VSIR's evaluator does, on the values at its edges.

use libtest_mimic::Failed;
use umbrage_runner::gpu::{Bound, Class as Slots, Gpu, Region, ResourceShape, ResourceSpec, Shader};
use umbrage_vsir::{Capabilities, Op, Scalar, passes};

const THREADS: usize = 256;
const INTS: [u32; 16] =
    [0, 1, 2, 5, 8, 31, 32, 33, 0x3c00, 0xfbff, 0x1234_5678, 0x00ff_0180, 0x7fff_ffff, 1 << 31, !1, !0];
/// The last four are left out for functions that Vulkan defines only on finite numbers.
const FLOATS: [f32; 16] = [
    0.0,
    1.0,
    -1.0,
    0.3,
    1.5,
    2.5,
    -2.5,
    1.0007,
    3e-6,
    7e4,
    3e9,
    -3e9,
    5e9,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

/// Each is exact, and the first six are tame.
const HALVES: [f32; 10] = [1.0, -1.0, 0.25, 1.5, -2.5, 12.0, 0.0, 65504.0, f32::INFINITY, f32::NAN];

/// The values that one lane of one operand takes in one thread. The first two operands meet in every pair.
fn input(op: Op, scalar: Scalar, thread: usize, operand: usize, lane: usize) -> u64 {
    let index = ([thread, thread / 16, thread * 7 / 5, thread * 3 / 11][operand] + lane * 5) % 16;
    let float = match op {
        Op::Sin | Op::Cos | Op::Exp2 | Op::Tan | Op::Atan | Op::Sinh | Op::Cosh | Op::Tanh => {
            FLOATS[index % 9]
        }
        // Vulkan leaves the angle of the origin undefined.
        Op::Atan2 => FLOATS[1 + index % 8],
        Op::Asin | Op::Acos => FLOATS[index % 4],
        _ if scalar == Scalar::Half || op == Op::FToH => {
            HALVES[index % if matches!(op, Op::FMad | Op::FDiv | Op::Rcp) { 6 } else { 10 }]
        }
        Op::Sqrt | Op::Rsq | Op::Log2 | Op::Rcp | Op::FDiv => FLOATS[1 + index % 12].abs(),
        Op::Fract | Op::FMad => FLOATS[index % 12],
        _ => FLOATS[index],
    };
    match scalar {
        Scalar::Bool => index as u64 % 2,
        Scalar::Int => INTS[index].into(),
        Scalar::Long => u64::from(INTS[index]) | u64::from(INTS[index * 7 % 16] * u32::from(index > 7)) << 32,
        _ => umbrage_vsir::eval::real(scalar, float.into()),
    }
}

/// Each thread has two lanes of four operands, with room for doubles, and writes its result over the first.
fn program(op: Op, operands: &[Scalar], result: Scalar) -> String {
    let mut text = format!(
        "cs_5_0 threads={THREADS},1,1\nresource data rw_structured stride=64\nmain
         %data = handle view @0\n%id = int builtin @group_index\n"
    );
    for (index, scalar) in operands.iter().enumerate() {
        let conversion = match scalar {
            Scalar::Bool => "ine %words.xz, int2(0)",
            Scalar::Int => "copy %words.xz",
            Scalar::Double => "pack_double %words.xz, %words.yw",
            Scalar::Long => "pack_long %words.xz, %words.yw",
            Scalar::Half => "pack_half %words.xz",
            _ => "bitcast %words.xz",
        };
        text += &format!(
            "%words = int4 load_buffer %data, %id, {}\n%{index} = {scalar}2 {conversion}\n",
            index * 16
        );
    }
    let list: Vec<_> = (0..operands.len()).map(|index| format!("%{index}")).collect();
    let [low, high] = match result {
        Scalar::Bool => ["select %result, int2(1), int2(0)", "copy int2(0)"],
        Scalar::Int => ["copy %result", "copy int2(0)"],
        Scalar::Double => ["double_low %result", "double_high %result"],
        Scalar::Long => ["long_low %result", "long_high %result"],
        Scalar::Half => ["half_bits %result", "copy int2(0)"],
        _ => ["bitcast %result", "copy int2(0)"],
    };
    text + &format!(
        "%result = {result}2 {op} {}\n%low = int2 {low}\n%high = int2 {high}
         %words = int4 compose %low.x, %high.x, %low.y, %high.y\nstore_buffer %data, %id, 0, %words\nreturn",
        list.join(", ")
    )
}

fn agrees(op: Op, scalar: Scalar, expected: u64, found: u64) -> bool {
    let [expected_real, found_real] = [expected, found].map(|bits| match scalar {
        Scalar::Double => f64::from_bits(bits),
        Scalar::Half => {
            f32::from_bits(Op::HToF.signature().evaluator.unwrap()(scalar, [bits; 4]) as u32).into()
        }
        _ => f32::from_bits(bits as u32).into(),
    });
    let is_rounded = matches!(
        op,
        Op::Sin | Op::Cos | Op::Exp2 | Op::Log2 | Op::Sqrt | Op::Rsq | Op::Rcp | Op::FDiv | Op::FMad
    );
    let is_loose =
        matches!(op, Op::Tan | Op::Asin | Op::Acos | Op::Atan | Op::Atan2 | Op::Sinh | Op::Cosh | Op::Tanh)
            || is_rounded && scalar == Scalar::Half;
    let error = (expected_real.abs() + 1.0)
        * if is_loose {
            1e-3
        } else if is_rounded {
            1e-5
        } else {
            0.0
        };
    let is_nan = |half: u64| half & 0x7fff > 0x7c00;
    expected == found
        || (matches!(op, Op::FToHalf | Op::PackHalf) && is_nan(expected) && is_nan(found))
        || scalar.is_real()
            && ((expected_real - found_real).abs() <= error || expected_real.is_nan() && found_real.is_nan())
}

/// Each opcode that has an evaluator, with each type that its last operand may have.
pub(crate) fn cases() -> impl Iterator<Item = (Op, Scalar)> {
    let ops = Op::ALL.iter().filter(|op| op.signature().evaluator.is_some());
    let typed = ops.flat_map(|&op| Scalar::ALL.iter().map(move |&scalar| (op, scalar)));
    typed
        .filter(|(op, scalar)| op.signature().operands.last().is_some_and(|(class, _)| class.admits(*scalar)))
}

pub(crate) fn check(gpu: &Gpu, op: Op, last: Scalar) -> Result<(), Failed> {
    let classes = op.signature().operands.iter();
    let operands: Vec<_> =
        classes.map(|(class, _)| if class.admits(last) { last } else { Scalar::Bool }).collect();
    let result = op.result_scalar(last);
    let mut program = umbrage_vsir::parse(&program(op, &operands, result))?;
    passes::legalise(&mut program.functions[0], &Capabilities::ALL, passes::Accuracy::Full);
    umbrage_vsir::verify(&program)?;
    let spirv = umbrage_spirv::write(&program, &Default::default(), None).map_err(|error| error.message)?;

    let inputs = |thread, lane| {
        [0, 1, 2, 3].map(|at| operands.get(at).map_or(0, |&it| input(op, it, thread, at, lane)))
    };
    let values = (0..THREADS * 8).map(|index| inputs(index / 8, index % 2)[index / 2 % 4]);
    let data = values.flat_map(|value| [value as u32, (value >> 32) as u32]).collect();
    let (mut bound, slot) = (Bound::default(), Slots::UnorderedAccess.at(0));
    bound.resources.insert(
        slot,
        gpu.create(&ResourceSpec { shape: ResourceShape::RawBuffer, ..ResourceSpec::buffer(data) })?,
    );
    gpu.dispatch(&Shader { spirv, text: String::new(), interface: *program.interface }, &bound, [1; 3])?;
    let words =
        bound.get(slot)?.read(Region { x: 0, y: 0, layer: 0, width: THREADS as u32 * 16, height: 1 })?;

    for (thread, lane) in (0..THREADS).flat_map(|thread| [(thread, 0), (thread, 1)]) {
        let (inputs, at) = (inputs(thread, lane), thread * 16 + lane * 2);
        let expected = op.signature().evaluator.unwrap()(operands[0], inputs);
        let found = u64::from(words[at]) | u64::from(words[at + 1]) << 32;
        // Direct3D lets a device round a multiply-add once or twice.
        let [a, b, c, _] = inputs.map(|bits| f32::from_bits(bits as u32));
        let is_fused = (op, result, found) == (Op::FMad, Scalar::Float, a.mul_add(b, c).to_bits().into());
        if !is_fused && !agrees(op, result, expected, found) {
            return Err(format!("{op} of {inputs:x?} is {expected:#x}, but Vulkan gave {found:#x}").into());
        }
    }
    Ok(())
}
