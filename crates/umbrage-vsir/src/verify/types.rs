//! The types and widths of one instruction, and what it names.

use umbrage_base::Stage;
use umbrage_interface::{
    ComponentType, Dimension, Element, RegisterClass, Resource, ResourceKind, TexelType,
};

use super::{Checked, ensure};
use crate::{
    AtomicOp, Builtin, Function, Inst, Modifier, Op, Operand, Program, Role, Scalar, ScalarClass, Swizzle,
    TargetKind, Traits, Type, Variable,
};

pub(super) fn check_variable(variable: &Variable) -> Checked {
    ensure(
        ScalarClass::Any.admits(variable.row.scalar) && is_sized(variable.row),
        "a variable's type is impossible",
    )?;
    let lanes = variable.rows as usize * usize::from(variable.row.lanes);
    ensure(variable.table.as_ref().is_none_or(|table| table.len() == lanes), "a table has the wrong length")
}

fn is_sized(ty: Type) -> bool {
    match ty.scalar {
        Scalar::Void | Scalar::Handle => ty == Type::VOID || ty == Type::HANDLE,
        scalar => (1..=scalar.max_lanes()).contains(&ty.lanes.into()),
    }
}

/// The instruction's operands are known to be visible.
pub(super) fn check(program: &Program, function: &Function, inst: &Inst) -> Checked {
    let (signature, operands) = (inst.op.signature(), function.operands(inst));
    ensure(signature.result.admits(inst.ty.scalar) && is_sized(inst.ty), "its result has the wrong type")?;
    ensure(inst.target == 0 || inst.op.target_kind() != TargetKind::None, "it can have no target")?;
    ensure(inst.mask == 0 || inst.op.has_mask() || inst.op == Op::Nop, "it can have no mask")?;
    let is_variadic = inst.op.is(Traits::VARIADIC);
    ensure(is_variadic || operands.len() == signature.operands.len(), "it has the wrong number of operands")?;
    for (index, (&operand, &(class, is_optional))) in
        operands.iter().zip(signature.operands.iter().cycle()).enumerate()
    {
        let checked = match operand.present() {
            Some(operand) => check_operand(function, operand, class),
            None => ensure(is_optional, "is missing"),
        };
        checked.map_err(|fault| format!("operand {index} {fault}"))?;
    }
    let checker = Checker { program, function, inst, operands };
    if inst.op.is(Traits::LANEWISE) { checker.lanewise() } else { checker.shaped() }
}

fn check_operand(function: &Function, operand: Operand, class: ScalarClass) -> Checked {
    ensure(class.admits(operand.scalar) && is_sized(operand.ty()), "has the wrong type")?;
    ensure(operand.modifier == Modifier::None || operand.scalar.is_real(), "may have no modifier")?;
    let Some(definition) = function.definition(operand) else {
        let constant = operand.value.constant().and_then(|index| function.constants().get(index));
        return ensure(
            constant.is_some_and(|it| operand == Operand::whole(operand.value, it.ty)),
            "is no whole constant",
        );
    };
    ensure(definition.ty.scalar == operand.scalar, "differs in type from its value")?;
    let lanes = (0..operand.width()).map(|lane| operand.swizzle.get(lane));
    ensure(lanes.clone().all(|lane| lane < definition.ty.lanes.into()), "reads a lane that its value lacks")?;
    ensure(Swizzle::new(lanes) == operand.swizzle, "has swizzle bits past its width")
}

pub(super) struct Checker<'a> {
    pub program: &'a Program,
    function: &'a Function,
    pub inst: &'a Inst,
    pub operands: &'a [Operand],
}

/// A width that stands for any.
pub(super) const ANY: usize = usize::MAX;

impl Checker<'_> {
    fn lanewise(&self) -> Checked {
        let (inst, signature) = (self.inst, self.inst.op.signature());
        ensure(self.operands.iter().all(|it| it.lanes == inst.ty.lanes), "its widths differ")?;
        ensure(inst.op != Op::Bitcast || self.operands[0].scalar != inst.ty.scalar, "it changes no type")?;
        let typed = signature.operands.iter().zip(self.operands).map(|(row, it)| (row.0, it.scalar));
        let typed = typed.chain([(signature.result, inst.ty.scalar)]);
        let agree = typed.clone().all(|a| typed.clone().all(|b| a.0 != b.0 || a.1 == b.1));
        ensure(agree || inst.op.is(Traits::CONVERTS), "its types differ")
    }

    /// Checks the widths of the result and of each operand that is there.
    pub(super) fn widths(&self, result: usize, operands: &[usize]) -> Checked {
        ensure(result == ANY || result == self.inst.ty.lanes.into(), "its result has the wrong width")?;
        let is_wrong =
            |(it, &width): (&Operand, &usize)| !it.is_none() && width != ANY && it.width() != width;
        let wrong = self.operands.iter().zip(operands.iter().chain(std::iter::repeat(&1))).position(is_wrong);
        wrong.map_or(Ok(()), |index| Err(format!("operand {index} has the wrong width")))
    }

    pub(super) fn present_if(&self, index: usize, needed: bool) -> Checked {
        let fault = if needed { "is missing" } else { "must be left out" };
        if self.operands[index].is_none() == needed {
            Err(format!("operand {index} {fault}"))
        } else {
            Ok(())
        }
    }

    pub(super) fn named<'t, T>(&self, table: &'t [T]) -> Checked<&'t T> {
        table.get(self.inst.target as usize).ok_or_else(|| "its target does not exist".into())
    }

    fn shaped(&self) -> Checked {
        use Op::*;
        let (inst, operands, interface) = (self.inst, self.operands, &self.program.interface);
        match inst.op {
            Loop | Break | Continue | Param | Undefined | Goto => Ok(()),
            Call => self.call(),
            Argument | Result => ensure(self.function.role == Role::Callee, "nothing calls its function"),
            When => {
                let is_label = |it: &Operand| it.is_constant() && it.ty() == Type::INT;
                let fits = match operands {
                    [condition] => condition.ty() == Type::BOOL,
                    [selector, labels @ ..] => selector.ty() == Type::INT && labels.iter().all(is_label),
                    [] => false,
                };
                ensure(fits, "it tests neither a bool nor an int against constants")
            }
            LoadVertexInput => self.widths(ANY, &[]).and(self.loads(self.element(&interface.inputs)?)),
            LoadShort => self.word_address().and(self.widths(1, &[])),
            StoreShort => self.word_address().and(self.widths(0, &[])),
            WaveBallot | WaveMatch => self.widths(4, &[]),
            WaveFirst | WaveRead | QuadRead | QuadSwap | WaveReduce | WavePrefix => {
                let identity = || crate::eval::identity(inst.wave_op()?, inst.ty.scalar);
                ensure(
                    !matches!(inst.op, WaveReduce | WavePrefix) || identity().is_some(),
                    "it cannot combine so",
                )?;
                ensure(inst.op != QuadSwap || (1..4).contains(&inst.target), "it names no other lane")?;
                self.widths(1, &[1, if inst.op == WavePrefix { 4 } else { 1 }])
                    .and(self.loads(operands[0].ty()))
            }
            Compose => {
                let is_lane = |it: &Operand| it.ty() == inst.ty.scalar.vector(1);
                ensure(
                    operands.len() == inst.ty.lanes.into() && operands.iter().all(is_lane),
                    "its lanes do not match",
                )
            }
            Dot => self.widths(1, &[operands[0].width().max(2); 2]),
            Noise => self.widths(1, &[ANY]),
            LoadVariable => self.widths(ANY, &[]).and(self.loads(self.variable()?.row)),
            StoreVariable => {
                ensure(self.variable()?.table.is_none(), "it stores to a constant table")?;
                self.widths(0, &[1, ANY]).and(self.stores(self.variable()?.row))
            }
            LoadInput => {
                self.present_if(
                    0,
                    matches!(interface.profile.stage, Stage::Hull | Stage::Domain | Stage::Geometry),
                )?;
                self.widths(ANY, &[]).and(self.loads(self.element(&interface.inputs)?))
            }
            EvalCentroid | EvalSample => {
                self.widths(ANY, &[]).and(self.loads(self.element(&interface.inputs)?))
            }
            EvalSnapped => self.widths(ANY, &[2]).and(self.loads(self.element(&interface.inputs)?)),
            LoadOutput => self.widths(ANY, &[]).and(self.loads(self.element(&interface.outputs)?)),
            LoadPatchConstant => self.loads(self.element(&interface.patch_constants)?),
            StoreOutput => self.stores(self.element(&interface.outputs)?),
            StorePatchConstant => self.stores(self.element(&interface.patch_constants)?),
            Builtin => self.loads(self.named(self::Builtin::ALL)?.ty()),
            Resource | View => {
                let resource = self.named(&interface.resources)?;
                let is_view = resource.kind.class() == RegisterClass::UnorderedAccess;
                ensure(is_view == (inst.op == View), "its resource is of the wrong class")?;
                self.present_if(0, resource.count != 1).and(self.widths(1, &[]))
            }
            Shared => self.named(&self.program.shared).map(drop),
            LoadUniform => {
                self.resource(0, |kind| kind == ResourceKind::ConstantBuffer).and(self.widths(4, &[]))
            }
            LoadBuffer => self.word_address().and(self.widths(ANY, &[])),
            StoreBuffer => self.word_address().and(self.widths(0, &[1, 1, 1, ANY])),
            LoadTexel | StoreTexel => self.texel(),
            Atomic => self.atomic(),
            Increment | Decrement => self.resource(0, ResourceKind::has_counter).and(self.widths(1, &[])),
            Sample | SampleBias | SampleLevel | SampleGrad | SampleCompare | SampleCompareZero | Gather
            | SampleCompareLevel | SampleCompareBias | SampleCompareGrad | GatherCompare | Lod => {
                self.sample()
            }
            Message | InlinePart | Pointer => Ok(()),
            Inline | InlinePure => self.named(&self.program.interface.inline_spirv).map(drop),
            op if (Record..=RemainingRecursion).contains(&op) => self.pipeline_operation(),
            Status => self.widths(1, &[ANY]),
            TextureSize => self.resource(0, has_texels).and(self.widths(4, &[])),
            SamplePosition => self.widths(2, &[]),
            Emit | Cut => self.named(&interface.state.topologies).map(drop),
            _ => self.widths(usize::from(inst.ty != Type::VOID), &[]),
        }
    }

    fn call(&self) -> Checked {
        let callee = self.named(&self.program.functions)?;
        ensure(callee.role == Role::Callee, "it calls an entry point")?;
        let fits = callee.having(crate::ops![Argument, Result]).all(|(_, inst)| match inst.op {
            Op::Argument => self.operands.get(inst.target as usize).is_some_and(|it| it.ty() == inst.ty),
            _ => callee.operand(inst, 0).ty() == self.inst.ty,
        });
        ensure(fits, "its types are not those of its function")
    }

    fn variable(&self) -> Checked<&Variable> {
        self.named(&self.function.variables)
    }

    pub(super) fn element(&self, elements: &[Element]) -> Checked<Type> {
        let element = self.named(elements)?;
        Ok(if element.ty == ComponentType::Float { Scalar::Float } else { Scalar::Int }
            .vector(element.width()))
    }

    pub(super) fn loads(&self, ty: Type) -> Checked {
        if self.inst.ty == ty { Ok(()) } else { Err(format!("its result must be a {ty}")) }
    }

    pub(super) fn stores(&self, ty: Type) -> Checked {
        ensure(self.inst.mask != 0 && self.inst.mask & !ty.mask() == 0, "its mask does not fit")?;
        let data = ty.scalar.vector(self.inst.mask.count_ones() as usize);
        if self.operands.last().map(|it| it.ty()) == Some(data) {
            Ok(())
        } else {
            Err(format!("its data must be a {data}"))
        }
    }

    pub(super) fn handle(&self, index: usize) -> Checked<&Inst> {
        self.function.definition(self.operands[index]).ok_or_else(|| "a handle is constant".into())
    }

    pub(super) fn resource(&self, index: usize, suits: impl Fn(ResourceKind) -> bool) -> Checked<&Resource> {
        let handle = self.handle(index)?;
        let resource = self.program.interface.resources.get(handle.target as usize);
        let resource =
            resource.filter(|resource| matches!(handle.op, Op::Resource | Op::View) && suits(resource.kind));
        resource.ok_or_else(|| format!("operand {index} is the wrong kind of resource"))
    }

    fn writable(&self) -> Checked {
        ensure(
            !self.inst.op.is(Traits::EFFECT) || self.handle(0)?.op != Op::Resource,
            "its resource is read-only",
        )
    }

    fn word_address(&self) -> Checked {
        let handle = self.handle(0)?;
        let is_structured = if handle.op == Op::Shared {
            self.program.shared[handle.target as usize].stride != 0
        } else if matches!(handle.op, Op::Address | Op::Record) {
            false
        } else {
            let has_words = |kind: ResourceKind| {
                kind.is_structured()
                    || matches!(kind, ResourceKind::Raw | ResourceKind::RwRaw | ResourceKind::ConstantBuffer)
            };
            self.resource(0, has_words)?.kind.is_structured()
        };
        self.present_if(1, is_structured).and(self.present_if(2, true)).and(self.writable())
    }

    fn texel(&self) -> Checked {
        let resource = self.resource(0, has_texels)?;
        let (coordinates, ty) = (resource.dimension.coordinates(), texel_type(resource));
        if self.inst.op == Op::StoreTexel {
            ensure(self.operands[2].ty() == ty, "its data is not its resource's texel")?;
            let sample = usize::from(resource.dimension.is_multisampled());
            return self.writable().and(self.widths(0, &[1, coordinates + sample, 4]));
        }
        let has_levels = resource.kind == ResourceKind::Texture && resource.dimension != Dimension::Buffer;
        ensure(self.operands[2].value.inst().is_none(), "its offset is not constant")?;
        self.present_if(3, has_levels || resource.dimension.is_multisampled()).and(self.loads(ty))?;
        self.widths(4, &[1, coordinates, resource.dimension.axes()])
    }

    fn atomic(&self) -> Checked {
        self.loads(self.operands[3].ty())?;
        self.present_if(4, *self.named(AtomicOp::ALL)? == AtomicOp::CompareExchange)?;
        let Ok(view) = self.resource(0, has_texels) else {
            return self.word_address().and(self.widths(1, &[]));
        };
        self.present_if(1, true).and(self.present_if(2, false)).and(self.writable())?;
        self.widths(1, &[1, view.dimension.coordinates()])
    }

    fn sample(&self) -> Checked {
        let texture = self.resource(0, |kind| kind == ResourceKind::Texture)?;
        self.resource(1, |kind| kind == ResourceKind::Sampler)?;
        let (op, axes) = (self.inst.op, texture.dimension.axes());
        if op == Op::Lod {
            return self.widths(2, &[1, 1, axes]);
        }
        let may_vary = matches!(op, Op::Gather | Op::GatherCompare)
            || self.program.interface.profile.model >= umbrage_base::Model::V6_7;
        ensure(may_vary || self.operands[3].value.inst().is_none(), "its offset is not constant")?;
        ensure(self.inst.target < 4, "its channel does not exist")?;
        self.loads(match op {
            Op::GatherCompare => Scalar::Float.vector(4),
            _ if op.compares() => Type::FLOAT,
            _ => texel_type(texture),
        })?;
        let extra = |at| if op.gradients().contains(&at) { axes } else { 1 };
        self.widths(
            ANY,
            &[
                1,
                1,
                if self.inst.flags.contains(crate::Flags::PACKED) {
                    4
                } else {
                    texture.dimension.coordinates()
                },
                axes,
                extra(4),
                extra(5),
                extra(6),
            ],
        )
    }
}

fn has_texels(kind: ResourceKind) -> bool {
    matches!(kind, ResourceKind::Texture | ResourceKind::TextureBuffer | ResourceKind::RwTexture)
}

fn texel_type(resource: &Resource) -> Type {
    let is_int = matches!(resource.texel, TexelType::Int | TexelType::Uint | TexelType::Double);
    if is_int || resource.kind == ResourceKind::TextureBuffer { Scalar::Int } else { Scalar::Float }.vector(4)
}
