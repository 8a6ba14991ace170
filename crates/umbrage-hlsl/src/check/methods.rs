//! The signatures of the methods of built-in objects.

use smallvec::{SmallVec, smallvec};
use umbrage_hlsl_ir::{Access, Method, Numeric, Object, ObjectKind, Scalar, TypeId};
use umbrage_interface::Dimension;

use super::intrinsics::{Slot, VOID, floats, ints, uints};

const OUT_UINT: Slot = Slot::Out(TypeId::UINT);

/// One form of a method. A call may leave out the parameters after the first `required`, from the end.
pub(super) struct Form {
    pub(super) parameters: SmallVec<[Slot; 8]>,
    pub(super) required: usize,
    pub(super) result: Slot,
}

impl Form {
    fn new(required: &[Slot], result: Slot) -> Self {
        Self { parameters: required.into(), required: required.len(), result }
    }

    fn optional(mut self, parameters: impl IntoIterator<Item = Slot>) -> Self {
        self.parameters.extend(parameters);
        self
    }

    fn with(self, parameters: impl IntoIterator<Item = Slot>) -> Self {
        let form = self.optional(parameters);
        Self { required: form.parameters.len(), ..form }
    }
}

pub(super) type Forms = SmallVec<[Form; 2]>;

/// Empty if the object lacks the method. `T` is a 32-bit scalar.
pub(super) fn forms(object: Object, method: Method) -> Forms {
    use {Method::*, ObjectKind as Kind};
    let element = Slot::Element(object.element);
    let form = match (object.kind, method) {
        (Kind::Texture(Dimension::None, ..), _) => return Forms::new(),
        (Kind::Texture(dimension, access, _), _) => {
            return texture_forms(dimension, access, object.element, method);
        }
        (Kind::Raw(access), _) => return raw_form(access, method).into_iter().collect(),
        (Kind::Structured(_), Load) => Form::new(&[Slot::Is(TypeId::INT)], element).optional([OUT_UINT]),
        (Kind::Structured(_) | Kind::Append | Kind::Consume, GetDimensions) => {
            Form::new(&[Slot::OutInteger; 2], VOID)
        }
        (Kind::Structured(access), IncrementCounter | DecrementCounter) if access != Access::Read => {
            Form::new(&[], uints(1))
        }
        (Kind::Append | Kind::Stream(_), Append) => Form::new(&[element], VOID),
        (Kind::Consume, Consume) => Form::new(&[], element),
        (Kind::Stream(_), RestartStrip) => Form::new(&[], VOID),
        _ => return Forms::new(),
    };
    smallvec![form]
}

fn raw_form(access: Access, method: Method) -> Option<Form> {
    use Method::*;
    let address = |result| Form::new(&[uints(1)], result);
    let words = |first: Method| uints(method as u8 - first as u8 + 1);
    Some(match method {
        GetDimensions => Form::new(&[Slot::OutInteger], VOID),
        Load | Load2 | Load3 | Load4 => address(words(Load)).optional([OUT_UINT]),
        _ if access == Access::Read => return None,
        Store | Store2 | Store3 | Store4 => address(VOID).with([words(Store)]),
        InterlockedAdd | InterlockedAnd | InterlockedOr | InterlockedXor => {
            address(VOID).with([uints(1)]).optional([OUT_UINT])
        }
        InterlockedMax | InterlockedMin => address(VOID).with([Slot::T]).optional([OUT_UINT]),
        InterlockedExchange => address(VOID).with([Slot::T, Slot::OutT]),
        InterlockedCompareStore => address(VOID).with([uints(1); 2]),
        InterlockedCompareExchange => address(VOID).with([uints(1), uints(1), OUT_UINT]),
        _ => return None,
    })
}

fn texture_forms(dimension: Dimension, access: Access, element: TypeId, method: Method) -> Forms {
    let has_levels = access == Access::Read && dimension != Dimension::Buffer && !dimension.is_multisampled();
    let (coordinates, texel) = (dimension.coordinates() as u8, Slot::Is(element));
    let offset = ints(dimension.axes() as u8);
    let sizes = |count| std::iter::repeat_n(OUT_UINT, count);
    let form = match method {
        Method::GetDimensions if dimension == Dimension::Buffer => Form::new(&[Slot::OutInteger], VOID),
        Method::GetDimensions => {
            let plain = Form::new(&[], VOID)
                .with(sizes(dimension.extents() + usize::from(dimension.is_multisampled())));
            let at_level =
                has_levels.then(|| Form::new(&[uints(1)], VOID).with(sizes(dimension.extents() + 1)));
            return std::iter::once(plain).chain(at_level).collect();
        }
        Method::GetSamplePosition if dimension.is_multisampled() => Form::new(&[ints(1)], floats(2)),
        Method::Load if dimension.is_cube() => return Forms::new(),
        Method::Load if dimension.is_multisampled() => {
            Form::new(&[ints(coordinates), ints(1)], texel).optional([offset, OUT_UINT])
        }
        Method::Load if has_levels => Form::new(&[ints(coordinates + 1)], texel).optional([offset, OUT_UINT]),
        Method::Load => Form::new(&[ints(coordinates)], texel).optional([OUT_UINT]),
        _ if has_levels => return sampling_forms(dimension, element, method),
        _ => return Forms::new(),
    };
    smallvec![form]
}

fn sampling_forms(dimension: Dimension, element: TypeId, method: Method) -> Forms {
    use Method::*;
    let (position, axes) = (floats(dimension.coordinates() as u8), floats(dimension.axes() as u8));
    let offset = (!dimension.is_cube()).then(|| ints(dimension.axes() as u8));
    let sampler = Slot::Object(ObjectKind::Sampler(Dimension::None));
    let sample = |result| Form::new(&[sampler, position], result);
    let compare =
        |result| Form::new(&[Slot::Object(ObjectKind::ComparisonSampler), position, floats(1)], result);
    let finish = |form: Form| form.optional(offset).optional([OUT_UINT]);
    let finish_clamped = |form: Form| form.optional(offset).optional([floats(1), OUT_UINT]);
    let texel = Slot::Is(element);
    let four = Slot::Is(Numeric::vector(element.numeric().map_or(Scalar::Float, |it| it.scalar), 4).id());
    let gather = |compares| if compares { compare(floats(4)) } else { sample(four) };
    let form = match method {
        CalculateLevelOfDetail | CalculateLevelOfDetailUnclamped => Form::new(&[sampler, axes], floats(1)),
        Sample => finish_clamped(sample(texel)),
        SampleBias => finish_clamped(sample(texel).with([floats(1)])),
        SampleGrad => finish_clamped(sample(texel).with([axes; 2])),
        SampleLevel => finish(sample(texel).with([floats(1)])),
        _ if dimension == Dimension::D3 => return Forms::new(),
        SampleCmp => finish_clamped(compare(floats(1))),
        SampleCmpLevelZero => finish(compare(floats(1))),
        _ if dimension.axes() == 1 => return Forms::new(),
        Gather | GatherCmp => finish(gather(method == GatherCmp)),
        GatherRed | GatherGreen | GatherBlue | GatherAlpha | GatherCmpRed | GatherCmpGreen
        | GatherCmpBlue | GatherCmpAlpha => {
            let start = || gather(method > GatherCmp);
            let four_offsets = offset.map(|offset| start().with([offset; 4]).optional([OUT_UINT]));
            return std::iter::once(finish(start())).chain(four_offsets).collect();
        }
        _ => return Forms::new(),
    };
    smallvec![form]
}
