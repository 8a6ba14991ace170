//! Inputs and outputs. All that share a register are one varying, which has the same type in both stages.

use naga::{
    Binding, BuiltIn, Expression, Interpolation as Mode, Sampling, Scalar as Number, Statement, StructMember,
    TypeInner,
};
use umbrage_base::Stage;
use umbrage_interface::{ComponentType, Element, Interpolation, SystemValue};
use umbrage_vsir::{Builtin, Inst, Operand, Scalar, lanes_of};

use crate::lowering::{Lowering, Result};
use crate::values::{Expr, Lanes, scalar, whole};

#[derive(Default)]
pub(crate) struct Varyings {
    /// The local that holds each member of the result.
    outputs: Vec<(Varying, Expr)>,
}

#[derive(Clone, PartialEq)]
struct Varying {
    name: String,
    binding: Binding,
    number: Number,
    lanes: u8,
}

fn location(element: &Element) -> Option<u32> {
    element
        .location
        .or(element.register)
        .filter(|_| matches!(element.system_value, SystemValue::None | SystemValue::Target))
}

fn number(element: &Element) -> Number {
    match element.ty {
        ComponentType::Float => Number::F32,
        ComponentType::Int => Number::I32,
        ComponentType::Uint => Number::U32,
    }
}

fn built_in(name: &str, built_in: BuiltIn, number: Number, lanes: u8) -> Varying {
    Varying { name: name.into(), binding: Binding::BuiltIn(built_in), number, lanes }
}

impl Lowering<'_> {
    /// The varying that an element is part of, and the lane at which it starts there.
    fn varying(&self, element: &Element, is_output: bool) -> Result<(Varying, usize)> {
        use SystemValue::*;
        let interface = &self.program.interface;
        let (stage, signature) =
            (interface.profile.stage, if is_output { &interface.outputs } else { &interface.inputs });
        let Some(at) = location(element) else {
            let (kind, number, lanes) = match (element.system_value, is_output) {
                (Position, _) => (BuiltIn::Position { invariant: false }, Number::F32, 4),
                (VertexId, false) => (BuiltIn::VertexIndex, Number::U32, 1),
                (InstanceId, false) => (BuiltIn::InstanceIndex, Number::U32, 1),
                (IsFrontFace, false) => (BuiltIn::FrontFacing, Number::BOOL, 1),
                (SampleIndex, false) => (BuiltIn::SampleIndex, Number::U32, 1),
                (PrimitiveId, false) => (BuiltIn::PrimitiveIndex, Number::U32, 1),
                (Coverage, true) => (BuiltIn::SampleMask, Number::U32, 1),
                (Depth | DepthGreaterEqual | DepthLessEqual, true) => (BuiltIn::FragDepth, Number::F32, 1),
                (PointSize, true) if !self.is(crate::Language::Wgsl) => (BuiltIn::PointSize, Number::F32, 1),
                (ClipDistance, true) if !self.is(crate::Language::Msl) => {
                    let width = |it: &Element| if it.system_value == ClipDistance { it.width() } else { 0 };
                    let before = signature.iter().filter(|it| it.index < element.index).map(width).sum();
                    let lanes = signature.iter().map(width).sum::<usize>() as u8;
                    return Ok((
                        built_in("clip_distances", BuiltIn::ClipDistances, Number::F32, lanes),
                        before,
                    ));
                }
                _ => {
                    return self.refuse(format_args!(
                        "the {} `{}`",
                        if is_output { "output" } else { "input" },
                        element.semantic
                    ));
                }
            };
            return Ok((built_in(&element.semantic, kind, number, lanes), 0));
        };
        let blend_src = element.varying.as_ref().and_then(|varying| varying.blend_index);
        let sharers = signature.iter().filter(|it| {
            location(it) == Some(at) && it.varying.as_ref().and_then(|it| it.blend_index) == blend_src
        });
        let name = Vec::from_iter(sharers.clone().map(|it| format!("{}{}", it.semantic, it.index))).join("_");
        let mut varying = Varying {
            name,
            binding: Binding::Location {
                location: at,
                interpolation: Option::None,
                sampling: Option::None,
                blend_src: blend_src.map(u32::from),
                per_primitive: false,
            },
            number: number(element),
            lanes: if stage == Stage::Vertex && !is_output {
                (element.first_component() + element.width()) as u8
            } else {
                4
            },
        };
        if is_output == (stage == Stage::Vertex)
            && let Binding::Location { interpolation, sampling, .. } = &mut varying.binding
        {
            // DXBC does not say how a vertex shader's outputs are interpolated, which shows in its position.
            let is_known =
                !is_output || signature.iter().any(|it| it.interpolation != Interpolation::Constant);
            let has_integers = sharers.clone().any(|it| it.ty != ComponentType::Float);
            (*interpolation, *sampling) = match if has_integers {
                Interpolation::Constant
            } else if is_known {
                element.interpolation
            } else {
                Interpolation::Linear
            } {
                Interpolation::Constant => (Some(Mode::Flat), Option::None),
                Interpolation::Linear => (Some(Mode::Perspective), Some(Sampling::Center)),
                Interpolation::Centroid => (Some(Mode::Perspective), Some(Sampling::Centroid)),
                Interpolation::Sample => (Some(Mode::Perspective), Some(Sampling::Sample)),
                Interpolation::NoPerspective => (Some(Mode::Linear), Some(Sampling::Center)),
                Interpolation::NoPerspectiveCentroid => (Some(Mode::Linear), Some(Sampling::Centroid)),
                Interpolation::NoPerspectiveSample => (Some(Mode::Linear), Some(Sampling::Sample)),
            };
            varying.number = if *interpolation == Some(Mode::Flat) { Number::U32 } else { Number::F32 };
        }
        Ok((varying, element.first_component()))
    }

    fn varying_type(&mut self, varying: &Varying) -> naga::Handle<naga::Type> {
        if varying.binding != Binding::BuiltIn(BuiltIn::ClipDistances) {
            return self.vector_type(varying.number, varying.lanes);
        }
        let float = self.vector_type(Number::F32, 1);
        self.array_type(float, varying.lanes.into(), 4)
    }

    pub(crate) fn declare_varyings(&mut self) -> Result {
        let interface = &self.program.interface;
        // Such an input makes the shader run for each sample, even if it is not read.
        for element in interface.inputs.iter().filter(|it| {
            interface.flags.contains(umbrage_interface::ShaderFlags::PER_SAMPLE) && it.is_per_sample()
        }) {
            self.argument(self.varying(element, false)?.0);
        }
        let mut outputs: Vec<_> = interface
            .outputs
            .iter()
            .map(|element| Ok(self.varying(element, true)?.0))
            .collect::<Result<_>>()?;
        // These languages want a position of every vertex shader. One that has none draws nothing, as with this.
        let position = built_in("SV_Position", BuiltIn::Position { invariant: false }, Number::F32, 4);
        outputs.extend((interface.profile.stage == Stage::Vertex).then_some(position));
        let mut members = Vec::new();
        for varying in outputs {
            if !self.varyings.outputs.iter().any(|known| known.0.binding == varying.binding) {
                let (name, ty) = (Some(varying.name.clone()), self.varying_type(&varying));
                let local = self
                    .function
                    .local_variables
                    .append(naga::LocalVariable { name: name.clone(), ty, init: None }, self.span());
                members.push(StructMember { name, ty, binding: Some(varying.binding.clone()), offset: 0 });
                let local = self.add(Expression::LocalVariable(local));
                self.varyings.outputs.push((varying, local));
            }
        }
        let mut end: u32 = 0;
        for (member, (varying, _)) in members.iter_mut().zip(&self.varyings.outputs) {
            member.offset = end.next_multiple_of(4 * u32::from(varying.lanes.next_power_of_two().min(4)));
            end = member.offset + 4 * u32::from(varying.lanes);
        }
        if !members.is_empty() {
            let inner = TypeInner::Struct { members, span: end.next_multiple_of(16) };
            let ty =
                self.module.types.insert(naga::Type { name: Some("Outputs".into()), inner }, self.span());
            self.function.result = Some(naga::FunctionResult { ty, binding: None });
        }
        Ok(())
    }

    fn argument(&mut self, varying: Varying) -> Expr {
        let known =
            self.function.arguments.iter().position(|it| it.binding.as_ref() == Some(&varying.binding));
        let index = known.unwrap_or_else(|| {
            let ty = self.varying_type(&varying);
            self.function.arguments.push(naga::FunctionArgument {
                name: Some(varying.name),
                ty,
                binding: Some(varying.binding),
            });
            self.function.arguments.len() - 1
        });
        self.add(Expression::FunctionArgument(index as u32))
    }

    pub(crate) fn load_input(&mut self, inst: &Inst) -> Result<Lanes> {
        let of_group = |name, kind| (built_in(name, kind, Number::U32, inst.ty.lanes), 0);
        let (varying, first) = match inst.builtin() {
            None => self.varying(&self.program.interface.inputs[inst.target as usize], false)?,
            Some(Builtin::DispatchThreadId) => of_group("SV_DispatchThreadID", BuiltIn::GlobalInvocationId),
            Some(Builtin::GroupId) => of_group("SV_GroupID", BuiltIn::WorkGroupId),
            Some(Builtin::GroupThreadId) => of_group("SV_GroupThreadID", BuiltIn::LocalInvocationId),
            Some(Builtin::GroupIndex) => of_group("SV_GroupIndex", BuiltIn::LocalInvocationIndex),
            Some(Builtin::Coverage) => of_group("SV_Coverage", BuiltIn::SampleMask),
            Some(other) => return self.refuse(format_args!("the input `{other}`")),
        };
        let (number, width, binding) = (varying.number, varying.lanes, varying.binding.clone());
        let mut value = self.argument(varying);
        if number == Number::BOOL {
            let [front, back] = [u32::MAX, 0].map(|bits| self.uint(bits));
            value = self.select(value, front, back);
        }
        let value = self.recast(
            value,
            [if number == Number::BOOL { Number::U32 } else { number }, scalar(inst.ty.scalar)],
            width,
        );
        let mut lanes = whole(value, width);
        if matches!(binding, Binding::BuiltIn(BuiltIn::Position { .. })) && inst.ty.scalar == Scalar::Float {
            let (one, reciprocal) =
                (self.splat(Scalar::Float.vector(1), 1f32.to_bits().into()), self.part(value, 3));
            lanes[3] = whole(self.binary(naga::BinaryOperator::Divide, one, reciprocal), 1)[0];
        }
        Ok(lanes.into_iter().skip(first).take(inst.ty.lanes.into()).collect())
    }

    pub(crate) fn store_output(&mut self, inst: &Inst, stored: Operand) -> Result {
        let (varying, first) = self.varying(&self.program.interface.outputs[inst.target as usize], true)?;
        let Some(&(_, pointer)) =
            self.varyings.outputs.iter().find(|known| known.0.binding == varying.binding)
        else {
            return Ok(());
        };
        let value = self.operand(stored);
        let value = self.recast(value, [scalar(stored.scalar), varying.number], stored.lanes);
        if varying.binding != Binding::BuiltIn(BuiltIn::ClipDistances) {
            self.store_lanes(pointer, varying.lanes, inst.mask << first, value);
            return Ok(());
        }
        for (lane, to) in whole(value, stored.lanes).into_iter().zip(lanes_of(inst.mask)) {
            let (pointer, value) =
                (self.part(pointer, (first + to) as u32), self.gather(&[lane], Number::F32));
            self.push(Statement::Store { pointer, value });
        }
        Ok(())
    }

    pub(crate) fn return_outputs(&mut self) {
        let components =
            (0..self.varyings.outputs.len()).map(|at| self.load(self.varyings.outputs[at].1)).collect();
        let value = self
            .function
            .result
            .as_ref()
            .map(|result| result.ty)
            .map(|ty| self.add(Expression::Compose { ty, components }));
        self.push(Statement::Return { value });
    }
}
