//! Inline SPIR-V. The operands of `inline` are single numbers, which are put together as the source's types again.

use rspirv::{dr, grammar};
use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Op as Spv, StorageClass};
use umbrage_interface::{
    BaseType, BlockType, InlineAction, InlineOperand, InlineSpirv, InlineType, InlineTypeOperand,
};
use umbrage_vsir::{Inst, Op, Operand, Scalar};

use crate::builtins::builtin_type;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection, OperandWords, SpirvScalar};
use crate::values::{SpirvLane, SwizzledId};

/// The operands of an instruction that are still to be used.
type Numbers<'o> = std::slice::Iter<'o, Operand>;

/// What an instruction has given: its result, and then what it has left in each argument that was copied for it.
pub(crate) type InlineResults = SmallVec<[(Id, Option<InlineType>); 1]>;

/// A type that an instruction works on in place of the source's.
#[derive(Clone, Copy)]
enum Retyping {
    /// Our memory may hold a number as another integer.
    Number { declared: BaseType, held: BaseType },
    /// A bit cast needs only the bits of an address, and so not the layout of what is there.
    Address,
}

impl Retyping {
    fn apply(this: Option<Self>, ty: &InlineType) -> InlineType {
        match (this, ty) {
            (
                Some(Self::Number { declared, held }),
                &InlineType::Numbers(BlockType::Vector { scalar, lanes: 1 }),
            ) if scalar == declared => InlineType::Numbers(BlockType::Vector { scalar: held, lanes: 1 }),
            (Some(Self::Address), InlineType::Address(_)) => {
                InlineType::Numbers(BlockType::Vector { scalar: BaseType::Uint64, lanes: 1 })
            }
            _ => ty.clone(),
        }
    }
}

fn scalar_of(ty: &InlineType) -> Option<BaseType> {
    match ty {
        InlineType::Numbers(BlockType::Vector { scalar, .. }) => Some(*scalar),
        InlineType::Opaque(_, operands)
            if let [.., InlineTypeOperand::Type(Some(pointee))] = &operands[..] =>
        {
            scalar_of(pointee)
        }
        _ => None,
    }
}

/// The type of each member of a composite. SPIR-V's columns are HLSL's rows.
fn members(ty: &BlockType) -> Vec<BlockType> {
    match *ty {
        BlockType::Vector { .. } => Vec::new(),
        BlockType::Matrix { scalar, rows, columns, .. } => {
            vec![BlockType::Vector { scalar, lanes: columns }; rows.into()]
        }
        BlockType::Array { ref element, length, .. } => vec![(**element).clone(); length as usize],
        BlockType::Struct(ref contents) => contents.members.iter().map(|member| member.ty.clone()).collect(),
    }
}

fn count(ty: &BlockType) -> u32 {
    let mut count = 0;
    ty.for_scalars(0, &mut |_, _| count += 1);
    count
}

impl SpirvEmitter<'_> {
    pub(crate) fn inline(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let spirv = &self.program.interface.inline_spirv[inst.target as usize];
        self.require(spirv);
        let retyping = operands.first().and_then(|&first| self.retyping(first, spirv));
        let (mut numbers, mut words, mut copies) = (operands.iter(), OperandWords::new(), Vec::new());
        for (nth, operand) in (1..).zip(&spirv.operands) {
            let is_pointer = numbers.clone().next().is_some_and(|next| next.scalar == Scalar::Handle);
            match operand {
                InlineOperand::Literal => self.literal(numbers.next(), &mut words),
                InlineOperand::Reference(ty) if !is_pointer => {
                    let (value, declared) = (self.argument(ty, &mut numbers), self.inline_type(Some(ty)));
                    let variable = self.module.variable(StorageClass::Private, declared);
                    words.push(variable);
                    self.module.void(Spv::Store, &[variable, value]);
                    copies.push((nth, variable, ty));
                }
                InlineOperand::Value(ty) | InlineOperand::Reference(ty) => {
                    words.push(self.argument(&Retyping::apply(retyping, ty), &mut numbers));
                }
            }
        }
        let ty = spirv.result.as_ref().map(|ty| Retyping::apply(retyping, ty));
        let mut results = InlineResults::from_elem((0, None), 1 + spirv.operands.len());
        results[0] = self.perform(spirv, ty, &words);
        for decoration in spirv.decorations.iter().filter(|_| results[0].0 != 0) {
            self.module.write(
                ModuleSection::Decorations,
                Spv::Decorate,
                0,
                0,
                &[&[results[0].0], &decoration[..]].concat(),
            );
        }
        for (nth, variable, ty) in copies {
            let declared = self.inline_type(Some(ty));
            results[nth] = (self.module.op(Spv::Load, declared, &[variable]), Some(ty.clone()));
        }
        self.inline_results.insert(self.position, results);
        SwizzledId::NONE
    }

    /// Declares the capabilities and the extensions that the source asks for.
    pub(crate) fn require(&mut self, spirv: &InlineSpirv) {
        for &number in &spirv.capabilities {
            match Capability::from_u32(number) {
                Some(capability) => self.module.capability(capability),
                None => _ = self.refuse(format_args!("the unknown capability {number}")),
            }
        }
        spirv.extensions.iter().for_each(|name| self.module.named_extension(name));
    }

    /// Declares one of some capabilities, unless the module has any.
    fn require_any(&mut self, capabilities: &[Capability]) {
        let mut usable =
            capabilities.iter().filter(|&&it| !matches!(it, Capability::Kernel | Capability::Matrix));
        if !usable.clone().any(|&it| self.module.has_capability(it)) {
            usable.next().inspect(|&&first| self.module.capability(first));
        }
    }

    fn retyping(&mut self, first: Operand, spirv: &InlineSpirv) -> Option<Retyping> {
        if spirv.action == InlineAction::Instruction(Spv::Bitcast as u32) {
            return Some(Retyping::Address);
        }
        let held = match self.pointees.get(&first.value.inst()?)? {
            SpirvScalar::Sint => BaseType::Int,
            SpirvScalar::Long => BaseType::Uint64,
            SpirvScalar::Float => BaseType::Float,
            _ => BaseType::Uint,
        };
        let (InlineOperand::Value(ty) | InlineOperand::Reference(ty)) = spirv.operands.first()? else {
            return None;
        };
        let declared = scalar_of(ty)?;
        if (declared == BaseType::Float) != (held == BaseType::Float) {
            self.refuse("a pointer to a float in memory that is declared as words");
        }
        Some(Retyping::Number { declared, held })
    }

    fn literal(&mut self, operand: Option<&Operand>, words: &mut OperandWords) {
        match operand.and_then(|&it| Some((self.function.splat_bits(it)?, it.scalar))) {
            Some((bits, Scalar::Long | Scalar::Double)) => words.extend([bits as u32, (bits >> 32) as u32]),
            Some((bits, Scalar::Bool)) => words.push((bits != 0).into()),
            Some((bits, _)) => words.push(bits as u32),
            None => _ = self.refuse("a `vk::ext_literal` that is not constant"),
        }
    }

    /// Writes what the source asks for, and gives the result with its type.
    fn perform(
        &mut self,
        spirv: &InlineSpirv,
        ty: Option<InlineType>,
        words: &[u32],
    ) -> (Id, Option<InlineType>) {
        let id = match spirv.action {
            InlineAction::Require => 0,
            InlineAction::Instruction(opcode) => self.inline_instruction(opcode, ty.as_ref(), words),
            InlineAction::Extended(ref set, opcode) => {
                let (start, ty) = ([self.module.import(set), opcode], self.inline_type(ty.as_ref()));
                self.module.op(Spv::ExtInst, ty, &[&start, words].concat())
            }
            InlineAction::LoadBuiltin(builtin) => return self.load_inline_builtin(builtin, ty),
            InlineAction::StoreBuiltin(builtin) => {
                if let [InlineOperand::Value(stored)] = &spirv.operands[..] {
                    let variable = self.inline_builtin(builtin, StorageClass::Output, Some(stored));
                    self.module.void(Spv::Store, &[variable, words[0]]);
                }
                0
            }
            InlineAction::ExecutionMode => {
                let takes_ids = spirv.operands.iter().any(|it| *it != InlineOperand::Literal);
                let mode = (if takes_ids { Spv::ExecutionModeId } else { Spv::ExecutionMode }, words.into());
                self.inline_modes.extend(Some(mode).filter(|mode| !self.inline_modes.contains(mode)));
                0
            }
        };
        (id, ty)
    }

    fn known_instruction(&mut self, opcode: u32) -> Option<&'static grammar::Instruction<'static>> {
        let Some(class) = crate::module::instruction_class(opcode) else {
            self.refuse(format_args!("the unknown opcode {opcode}"));
            return None;
        };
        self.require_any(class.capabilities);
        Some(class)
    }

    fn inline_instruction(&mut self, opcode: u32, ty: Option<&InlineType>, words: &[u32]) -> Id {
        let Some(class) = self.known_instruction(opcode) else { return 0 };
        if class.operands.iter().any(|operand| operand.kind == grammar::OperandKind::IdResult) {
            let ty = self.inline_type(ty);
            return self.module.op(class.opcode, ty, words);
        }
        self.module.void(class.opcode, words);
        if grammar::reflect::is_block_terminator(class.opcode) {
            self.refuse("an instruction that ends a block");
        }
        0
    }

    /// The rest of the shader may read the same built-in, as the type that we declare it with.
    fn load_inline_builtin(&mut self, number: u32, mut ty: Option<InlineType>) -> (Id, Option<InlineType>) {
        if let (Some(builtin), Some(InlineType::Numbers(BlockType::Vector { scalar, .. }))) =
            (BuiltIn::from_u32(number), &mut ty)
            && (builtin_type(builtin).0, *scalar) == (SpirvScalar::Uint, BaseType::Int)
        {
            *scalar = BaseType::Uint;
        }
        let (variable, declared) =
            (self.inline_builtin(number, StorageClass::Input, ty.as_ref()), self.inline_type(ty.as_ref()));
        (self.module.op(Spv::Load, declared, &[variable]), ty)
    }

    fn inline_builtin(&mut self, number: u32, class: StorageClass, ty: Option<&InlineType>) -> Id {
        let Some(builtin) = BuiltIn::from_u32(number) else {
            return self.refuse(format_args!("the unknown built-in {number}")).id;
        };
        let ty = self.inline_type(ty);
        let variable = self.builtin_of_type(builtin, class, ty);
        let mut capabilities = dr::Operand::BuiltIn(builtin).required_capabilities();
        capabilities.sort_by_key(|&it| {
            !matches!(it, Capability::GroupNonUniform | Capability::GroupNonUniformBallot)
        });
        self.require_any(&capabilities);
        variable
    }

    fn inline_type(&mut self, ty: Option<&InlineType>) -> Id {
        match ty {
            None => self.module.global(Spv::TypeVoid, 0, &[]),
            Some(InlineType::Numbers(numbers)) => self.unlaid_type(numbers, true),
            Some(InlineType::Resource) => self.refuse("a resource as a part of a type, or as a result").id,
            Some(InlineType::Address(pointee)) => {
                let pointee = self.inline_type(Some(pointee));
                self.module.address_type(pointee)
            }
            Some(InlineType::Opaque(opcode, operands)) => {
                let words = Vec::from_iter(operands.iter().map(|operand| match *operand {
                    InlineTypeOperand::Literal(word) => word,
                    InlineTypeOperand::Constant(BaseType::Bool, bits) => {
                        self.module.constant(SpirvScalar::Bool, &[bits])
                    }
                    InlineTypeOperand::Constant(scalar, bits) => self.module.constant(scalar.into(), &[bits]),
                    InlineTypeOperand::Type(ref ty) => self.inline_type(ty.as_ref()),
                }));
                self.known_instruction(*opcode).map_or(0, |class| self.module.global(class.opcode, 0, &words))
            }
        }
    }

    fn argument(&mut self, ty: &InlineType, numbers: &mut Numbers) -> Id {
        match (ty, numbers.clone().next().copied()) {
            (_, Some(handle)) if handle.scalar == Scalar::Handle => {
                numbers.next();
                if !self
                    .function
                    .definition(handle)
                    .is_some_and(|it| matches!(it.op, Op::Resource | Op::View))
                {
                    return self.operand(handle);
                }
                let resource = self.handle(handle);
                self.object(&resource)
            }
            (InlineType::Numbers(shape), _) => self.composite(shape, numbers),
            (_, address) => {
                let (pointer, address) =
                    (self.inline_type(Some(ty)), address.map_or(0, |it| self.operand(it)));
                numbers.next();
                self.module.op(Spv::ConvertUToPtr, pointer, &[address])
            }
        }
    }

    fn composite(&mut self, shape: &BlockType, numbers: &mut Numbers) -> Id {
        let ty = self.unlaid_type(shape, true);
        let &BlockType::Vector { scalar, lanes } = shape else {
            let parts = Vec::from_iter(members(shape).iter().map(|member| self.composite(member, numbers)));
            return self.module.op(Spv::CompositeConstruct, ty, &parts);
        };
        let parts = SmallVec::<[Operand; 4]>::from_iter(numbers.take(lanes.into()).copied());
        let held = parts.first().map_or(SpirvScalar::Uint, |first| first.scalar.into());
        // A scope or a mask must stay a constant.
        if let ([only], 4) = (&parts[..], scalar.bytes())
            && only.is_constant()
            && scalar != BaseType::Bool
        {
            return self.operand_as(*only, scalar.into());
        }
        let parts =
            SmallVec::<[SpirvLane; 4]>::from_iter(parts.iter().map(|&part| self.swizzled(part).lane(0)));
        let value = self.module.gather(held, &parts);
        match scalar {
            _ if ty == self.module.ty(held, lanes.into()) => value,
            BaseType::Int16 => self.module.pure(Spv::SConvert, ty, &[value]),
            BaseType::Uint16 => self.module.pure(Spv::UConvert, ty, &[value]),
            _ => self.module.pure(Spv::Bitcast, ty, &[value]),
        }
    }

    /// One number of what an instruction has given, or all of a value that has no numbers.
    pub(crate) fn inline_part(&mut self, inst: &Inst, results: Operand) -> SwizzledId {
        let results = results.value.inst().and_then(|position| self.inline_results.get(&position));
        let Some((mut id, Some(ty))) = results.and_then(|it| it.get(inst.target as usize)).cloned() else {
            return SwizzledId::NONE;
        };
        let mut shape = match ty {
            InlineType::Numbers(shape) => shape,
            InlineType::Address(_) => {
                return SwizzledId::whole(
                    self.module.compute(Spv::ConvertPtrToU, SpirvScalar::Long, 1, &[id]),
                    1,
                );
            }
            _ => return SwizzledId::whole(id, 1),
        };
        let mut lane = inst.offset;
        let (scalar, lanes) = loop {
            if let BlockType::Vector { scalar, lanes } = shape {
                break (scalar, usize::from(lanes));
            }
            let holds = |(_, member): &(u32, BlockType)| {
                lane.checked_sub(count(member)).map(|rest| lane = rest).is_none()
            };
            let Some((index, member)) = (0..).zip(members(&shape)).find(holds) else {
                return SwizzledId::NONE;
            };
            let ty = self.unlaid_type(&member, true);
            (id, shape) = (self.module.pure(Spv::CompositeExtract, ty, &[id, index]), member);
        };
        let held = self.module.ty(inst.ty.scalar.into(), lanes);
        let id = match scalar {
            _ if held == self.unlaid_type(&shape, true) => id,
            BaseType::Int16 => self.module.pure(Spv::SConvert, held, &[id]),
            BaseType::Uint16 => self.module.pure(Spv::UConvert, held, &[id]),
            _ => self.module.pure(Spv::Bitcast, held, &[id]),
        };
        SwizzledId { swizzle: umbrage_vsir::Swizzle::new([lane as usize; 4]), ..SwizzledId::whole(id, lanes) }
    }
}
