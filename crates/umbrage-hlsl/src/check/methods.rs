//! The signatures of the methods of built-in objects.

use std::ops::RangeInclusive;

use umbrage_base::{Language, Rule};
use umbrage_hlsl_ir::{Access, Method, Normalisation, Numeric, Object, ObjectKind, Scalar, TypeId};
use umbrage_interface::Dimension;

use super::intrinsics::{BuiltInSignature, Scalars, Shapes, TypePattern, VOID, floats, ints, uints};

const OUT_UINT: TypePattern = TypePattern::Out(TypeId::UINT);

/// One form of a method. A call may leave out the parameters after the first `required`, from the end.
#[derive(Clone, Copy)]
pub(super) struct MethodForm {
    /// The most are those of `GatherCmpRed` with four offsets.
    parameters: [TypePattern; 8],
    count: usize,
    required: usize,
    result: TypePattern,
    /// What its `T` may be, which is a scalar.
    scalars: Scalars,
}

impl MethodForm {
    /// How many arguments a call may have.
    pub(super) fn counts(&self) -> RangeInclusive<usize> {
        self.required..=self.count
    }

    pub(super) fn signature(&self, count: usize) -> BuiltInSignature<'_> {
        BuiltInSignature {
            scalars: self.scalars,
            shapes: Shapes::Single,
            parameters: &self.parameters[..count],
            result: self.result,
        }
    }

    fn optional(&mut self, parameters: &[TypePattern]) -> &mut Self {
        for &parameter in parameters {
            self.parameters[self.count] = parameter;
            self.count += 1;
        }
        self
    }

    fn over(&mut self, scalars: Scalars) -> &mut Self {
        self.scalars = scalars;
        self
    }

    fn with(&mut self, parameters: &[TypePattern]) -> &mut Self {
        self.required = self.optional(parameters).count;
        self
    }
}

/// The forms of one method.
pub(super) struct MethodForms {
    all: [MethodForm; 2],
    count: usize,
    language: Language,
}

impl MethodForms {
    pub(super) fn new(language: Language) -> Self {
        let none = MethodForm {
            parameters: [VOID; _],
            count: 0,
            required: 0,
            result: VOID,
            scalars: Scalars::Words,
        };
        Self { all: [none; _], count: 0, language }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &MethodForm> {
        self.all[..self.count].iter()
    }

    fn add(&mut self, required: &[TypePattern], result: TypePattern) -> &mut MethodForm {
        let form = &mut self.all[self.count];
        self.count += 1;
        form.result = result;
        form.with(required)
    }

    /// Adds a method's forms and gives the last, unless the object lacks the method.
    pub(super) fn find(&mut self, object: Object, method: Method) -> Option<&mut MethodForm> {
        use {Method::*, ObjectKind as Kind};
        if method.since().is_some() && !self.language.has(Rule::Model6BuiltIns) {
            return None;
        }
        let element = TypePattern::Element(object.element);
        Some(match (object.kind, method) {
            (Kind::Texture(Dimension::None, ..), _) => return None,
            (Kind::Texture(dimension, access, _), _) => {
                self.texture(dimension, access, object.element, method)?
            }
            (Kind::Feedback(dimension), _) => self.feedback(dimension, method)?,
            (Kind::Raw(access), _) => self.raw(access, method)?,
            (Kind::Structured(_), Load) => {
                self.add(&[TypePattern::Is(TypeId::INT)], element).optional(&[OUT_UINT])
            }
            (Kind::Structured(_) | Kind::Append | Kind::Consume, GetDimensions) => {
                self.add(&[TypePattern::OutInteger; 2], VOID)
            }
            (Kind::Structured(access), IncrementCounter | DecrementCounter) if access != Access::Read => {
                self.add(&[], uints(1))
            }
            (Kind::Append | Kind::Stream(_), Append) => self.add(&[element], VOID),
            (Kind::Consume, Consume) => self.add(&[], element),
            (Kind::Stream(_), RestartStrip) => self.add(&[], VOID),
            _ => return None,
        })
    }

    fn feedback(&mut self, dimension: Dimension, method: Method) -> Option<&mut MethodForm> {
        let texture = ObjectKind::Texture(dimension, Access::Read, Normalisation::None);
        let [texture, sampler] = [texture, ObjectKind::Sampler(Dimension::None)].map(TypePattern::Object);
        let (sample, single) = ([texture, sampler, floats(dimension.coordinates() as u8)], [floats(1)]);
        Some(match method {
            Method::WriteSamplerFeedback => self.add(&sample, VOID).optional(&single),
            Method::WriteSamplerFeedbackBias => self.add(&sample, VOID).with(&single).optional(&single),
            Method::WriteSamplerFeedbackGrad => {
                self.add(&sample, VOID).with(&[floats(2); 2]).optional(&single)
            }
            Method::WriteSamplerFeedbackLevel => self.add(&sample, VOID).with(&single),
            _ => return None,
        })
    }

    fn raw(&mut self, access: Access, method: Method) -> Option<&mut MethodForm> {
        use Method::*;
        let (address, words) = (uints(1), |first: Method| uints(method as u8 - first as u8 + 1));
        Some(match method {
            GetDimensions => self.add(&[TypePattern::OutInteger], VOID),
            Load | Load2 | Load3 | Load4 => self.add(&[address], words(Load)).optional(&[OUT_UINT]),
            _ if access == Access::Read => return None,
            Store | Store2 | Store3 | Store4 => self.add(&[address, words(Store)], VOID),
            _ => self.raw_atomic(method)?,
        })
    }

    fn raw_atomic(&mut self, method: Method) -> Option<&mut MethodForm> {
        use {
            Method::*,
            TypePattern::{OutT, T},
        };
        let (address, word, float) = (uints(1), Scalars::Only(Scalar::Uint), Scalars::Only(Scalar::Float));
        let (parameters, scalars): (&[_], _) = match method {
            InterlockedAdd | InterlockedAnd | InterlockedOr | InterlockedXor => (&[T], word),
            InterlockedMax | InterlockedMin => (&[T], Scalars::Words),
            InterlockedExchange if self.language.has(Rule::RevisedSignatures) => (&[T, OutT], word),
            InterlockedExchange => (&[T, OutT], Scalars::Bits),
            InterlockedExchangeFloat => (&[T, OutT], float),
            InterlockedExchange64 => (&[T, OutT], Scalars::Longs),
            InterlockedCompareStore => (&[T, T], word),
            InterlockedCompareStoreFloatBitwise => (&[T, T], float),
            InterlockedCompareStore64 => (&[T, T], Scalars::Longs),
            InterlockedCompareExchange => (&[T, T, OutT], word),
            InterlockedCompareExchangeFloatBitwise => (&[T, T, OutT], float),
            InterlockedCompareExchange64 => (&[T, T, OutT], Scalars::Longs),
            _ if method >= InterlockedAdd64 => (&[T], Scalars::Longs),
            _ => return None,
        };
        let old = (parameters.len() == 1).then_some(OutT);
        Some(self.add(&[address], VOID).over(scalars).with(parameters).optional(old.as_slice()))
    }

    fn texture(
        &mut self,
        dimension: Dimension,
        access: Access,
        element: TypeId,
        method: Method,
    ) -> Option<&mut MethodForm> {
        let has_levels =
            access == Access::Read && dimension != Dimension::Buffer && !dimension.is_multisampled();
        let (coordinates, texel) = (dimension.coordinates() as u8, TypePattern::Is(element));
        let offset = ints(dimension.axes() as u8);
        let sizes = |extra: usize| &[OUT_UINT; 4][..dimension.extents() + extra];
        Some(match method {
            Method::GetDimensions if dimension == Dimension::Buffer => {
                self.add(&[TypePattern::OutInteger], VOID)
            }
            Method::GetDimensions if has_levels => {
                self.add(sizes(0), VOID);
                self.add(&[uints(1)], VOID).with(sizes(1))
            }
            Method::GetDimensions => self.add(sizes(dimension.is_multisampled().into()), VOID),
            Method::GetSamplePosition if dimension.is_multisampled() => self.add(&[ints(1)], floats(2)),
            Method::Load if dimension.is_cube() => return None,
            Method::Load if dimension.is_multisampled() && access != Access::Read => {
                self.add(&[ints(coordinates), ints(1)], texel).optional(&[OUT_UINT])
            }
            Method::Load if dimension.is_multisampled() => {
                self.add(&[ints(coordinates), ints(1)], texel).optional(&[offset, OUT_UINT])
            }
            Method::Load if has_levels => {
                self.add(&[ints(coordinates + 1)], texel).optional(&[offset, OUT_UINT])
            }
            Method::Load => self.add(&[ints(coordinates)], texel).optional(&[OUT_UINT]),
            _ if has_levels => self.sampling(dimension, element, method)?,
            _ => return None,
        })
    }

    fn sampling(&mut self, dimension: Dimension, element: TypeId, method: Method) -> Option<&mut MethodForm> {
        use Method::*;
        let (position, axes) = (floats(dimension.coordinates() as u8), floats(dimension.axes() as u8));
        let offset = (!dimension.is_cube()).then(|| ints(dimension.axes() as u8));
        let (sampler, texel) =
            (TypePattern::Object(ObjectKind::Sampler(Dimension::None)), TypePattern::Is(element));
        let comparison = [TypePattern::Object(ObjectKind::ComparisonSampler), position, floats(1)];
        let four =
            TypePattern::Is(Numeric::vector(element.numeric().map_or(Scalar::Float, |it| it.scalar), 4).id());
        let form = match method {
            CalculateLevelOfDetail | CalculateLevelOfDetailUnclamped => {
                if self.language.has(Rule::Model6BuiltIns) {
                    self.add(&[comparison[0], axes], floats(1));
                }
                return Some(self.add(&[sampler, axes], floats(1)));
            }
            Sample => self.add(&[sampler, position], texel),
            SampleBias | SampleLevel => self.add(&[sampler, position, floats(1)], texel),
            SampleGrad => self.add(&[sampler, position, axes, axes], texel),
            _ if dimension == Dimension::D3 => return None,
            SampleCmp | SampleCmpLevelZero => self.add(&comparison, floats(1)),
            SampleCmpBias | SampleCmpLevel => self.add(&comparison, floats(1)).with(&[floats(1)]),
            SampleCmpGrad => self.add(&comparison, floats(1)).with(&[axes, axes]),
            _ if dimension.axes() == 1 => return None,
            GatherRaw if !dimension.is_cube() => self.add(&[sampler, position], four),
            Gather | GatherCmp | GatherRed | GatherGreen | GatherBlue | GatherAlpha | GatherCmpRed
            | GatherCmpGreen | GatherCmpBlue | GatherCmpAlpha => {
                let plain = [sampler, position];
                let (start, result) =
                    if method >= GatherCmp { (&comparison[..], floats(4)) } else { (&plain[..], four) };
                self.add(start, result).optional(offset.as_slice()).optional(&[OUT_UINT]);
                return match offset.filter(|_| !matches!(method, Gather | GatherCmp)) {
                    Some(offset) => Some(self.add(start, result).with(&[offset; 4]).optional(&[OUT_UINT])),
                    None => self.all.first_mut(),
                };
            }
            _ => return None,
        };
        let clamp =
            matches!(method, Sample | SampleBias | SampleGrad | SampleCmp | SampleCmpBias | SampleCmpGrad)
                .then_some(floats(1));
        Some(form.optional(offset.as_slice()).optional(clamp.as_slice()).optional(&[OUT_UINT]))
    }
}
