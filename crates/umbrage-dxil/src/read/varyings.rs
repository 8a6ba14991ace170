//! Inputs, outputs, patch constants and built-ins.

use smallvec::SmallVec;
use umbrage_base::Stage;
use umbrage_interface::{ComponentType, Element, SystemValue};
use umbrage_vsir::{Builtin, Inst, Op, Operand, Role, Scalar, Type};

use super::DxilReader;
use super::values::{Held, lane};
use crate::bitcode::{LlvmInstruction, ValueForm};
use crate::error::Result;
use crate::opcodes::DxilOpcode;

const INPUTS: usize = 0;
const OUTPUTS: usize = 1;
const PATCH_CONSTANTS: usize = 2;

/// One component of some elements, which are alike.
struct ElementComponent {
    elements: std::ops::Range<u32>,
    /// Which of them, if that is not known. It counts from the first.
    row: Operand,
    column: usize,
    ty: Type,
    is_signed: bool,
}

fn type_of(element: &Element) -> Type {
    if element.ty == ComponentType::Float { Scalar::Float } else { Scalar::Int }.vector(element.width())
}

impl DxilReader<'_> {
    /// The arguments start with the number of the element, its row and its column.
    fn place(&mut self, signature: usize, arguments: &[u32]) -> Result<ElementComponent> {
        let (id, column) = (self.literal(arguments[0])? as usize, self.literal(arguments[2])? as usize);
        let description = &self.shader.description;
        let interface = &description.interface;
        let all = [&interface.inputs, &interface.outputs, &interface.patch_constants][signature];
        let found = description.rows[signature].get(id).map(|rows| (*rows, &all[rows.first as usize]));
        let Some((rows, first)) = found.filter(|(_, first)| column < first.width()) else {
            return Err(self.error("the signature has no such element or column"));
        };
        let (ty, is_signed) = (type_of(first), first.ty == ComponentType::Int);
        let (elements, row) = match self.module.values.get(arguments[1] as usize).map(|row| row.form) {
            Some(ValueForm::Bits(row)) if row >= rows.count.into() => {
                return Err(self.error("the element has no such row"));
            }
            Some(ValueForm::Bits(row)) => (row as u32..row as u32 + 1, Operand::NONE),
            _ => (0..rows.count, self.int(arguments[1])?),
        };
        Ok(ElementComponent {
            elements: rows.first + elements.start..rows.first + elements.end,
            row,
            column,
            ty,
            is_signed,
        })
    }

    pub(super) fn load_varying(
        &mut self,
        call: &LlvmInstruction,
        opcode: DxilOpcode,
        arguments: &[u32],
    ) -> Result<Operand> {
        let has_vertices = matches!(self.stage(), Stage::Hull | Stage::Domain | Stage::Geometry);
        if !matches!(
            opcode,
            DxilOpcode::LoadInput | DxilOpcode::LoadOutputControlPoint | DxilOpcode::LoadPatchConstant
        ) {
            self.require_stage(opcode, &[Stage::Pixel])?;
        }
        let (mut op, signature, mut operand) = match opcode {
            DxilOpcode::LoadInput if has_vertices => (Op::LoadInput, INPUTS, Some(self.int(arguments[3])?)),
            DxilOpcode::LoadInput => (Op::LoadInput, INPUTS, Some(Operand::NONE)),
            DxilOpcode::LoadOutputControlPoint if self.builder.function.role == Role::Fork => {
                (Op::LoadOutput, OUTPUTS, Some(self.int(arguments[3])?))
            }
            DxilOpcode::LoadOutputControlPoint => {
                return Err(self.error("only a patch constant function reads control points"));
            }
            DxilOpcode::LoadPatchConstant => (Op::LoadPatchConstant, PATCH_CONSTANTS, None),
            DxilOpcode::EvalCentroid => (Op::EvalCentroid, INPUTS, None),
            DxilOpcode::EvalSampleIndex => (Op::EvalSample, INPUTS, Some(self.int(arguments[3])?)),
            DxilOpcode::EvalSnapped => {
                (Op::EvalSnapped, INPUTS, Some(self.vector(&arguments[3..], Scalar::Int)?))
            }
            _ => (Op::LoadVertexInput, INPUTS, Some(self.int(arguments[3])?)),
        };
        let place = self.place(signature, arguments)?;
        // Only floats are interpolated.
        if place.ty.scalar == Scalar::Int && matches!(op, Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped)
        {
            (op, operand) = (Op::LoadInput, Some(Operand::NONE));
        }
        let mut word = lane(self.emit(op, place.ty, place.elements.start, operand.as_slice()), place.column);
        for (row, element) in (0..).zip(place.elements).skip(1) {
            self.spend(3)?;
            let is_this = self.with(Op::IEq, place.row, row);
            let value = lane(self.emit(op, place.ty, element, operand.as_slice()), place.column);
            word = self.op(Op::Select, &[is_this, value, word]);
        }
        self.read_word(word, self.numeric(call.ty)?)
    }

    pub(super) fn store_varying(&mut self, opcode: DxilOpcode, arguments: &[u32]) -> Result<Held> {
        let (op, signature) = match opcode {
            DxilOpcode::StorePatchConstant => (Op::StorePatchConstant, PATCH_CONSTANTS),
            DxilOpcode::StoreVertexOutput => (Op::StoreVertex, OUTPUTS),
            DxilOpcode::StorePrimitiveOutput => (Op::StorePrimitive, PATCH_CONSTANTS),
            _ => (Op::StoreOutput, OUTPUTS),
        };
        let (is_constant, index) =
            (op == Op::StorePatchConstant, arguments.get(4).map(|&it| self.int(it)).transpose()?);
        if is_constant != (self.builder.function.role == Role::Fork)
            || index.is_some() != (self.stage() == Stage::Mesh)
        {
            return Err(self.error("a function writes what is not its own to write"));
        }
        let place = self.place(signature, arguments)?;
        let mut word = self.write_word(arguments[3], place.ty.scalar, place.is_signed)?;
        let interface = &self.shader.description.interface;
        // DXC leaves the limit to the driver, and Vulkan has none.
        if let Some(most) = interface.state.max_tessellation_factor
            && is_constant
            && place.ty.scalar == Scalar::Float
            && interface.patch_constants[place.elements.start as usize].system_value != SystemValue::None
        {
            let most = self.builder.float(most);
            word = self.op(Op::FMin, &[word, most]);
        }
        let operands = &[index.unwrap_or(word), word][usize::from(index.is_none())..];
        let store = Inst::new(op, Type::VOID).masked(1 << place.column);
        if place.row.is_none() {
            self.builder.function.push(store.on(place.elements.start), operands);
            return Ok(Held::Nothing);
        }
        self.spend(5 * place.elements.len())?;
        // A switch on the row, with a store in each case.
        let rows = (0..place.elements.len() as u32).map(|row| {
            let test = [place.row, self.builder.int(row)];
            self.builder.goto(&test, 0, &[])
        });
        let cases: SmallVec<[usize; 8]> = rows.collect();
        let mut exits = SmallVec::<[usize; 8]>::from_elem(self.builder.goto(&[], 0, &[]), 1);
        for (case, element) in cases.into_iter().zip(place.elements) {
            let label = self.builder.label();
            self.builder.function.set_target(case, label);
            self.builder.function.push(store.on(element), operands);
            exits.push(self.builder.goto(&[], 0, &[]));
        }
        let after = self.builder.label();
        exits.into_iter().for_each(|exit| self.builder.function.set_target(exit, after));
        self.is_graph = true;
        Ok(Held::Nothing)
    }

    pub(super) fn builtin(&mut self, opcode: DxilOpcode, arguments: &[u32]) -> Result<Operand> {
        use Stage::*;
        const GROUPED: &[Stage] = &[Compute, Amplification, Mesh, Node];
        let (builtin, stages): (_, &[_]) = match opcode {
            DxilOpcode::ViewID => return Ok(self.emit(Op::ViewId, Type::INT, 0, &[])),
            DxilOpcode::SampleIndex => return self.system_input(opcode, SystemValue::SampleIndex),
            DxilOpcode::PrimitiveID if self.stage() == Pixel => {
                return self.system_input(opcode, SystemValue::PrimitiveId);
            }
            DxilOpcode::PrimitiveID => (Builtin::PrimitiveId, &[Hull, Domain, Geometry]),
            DxilOpcode::Coverage => (Builtin::Coverage, &[Pixel]),
            DxilOpcode::InnerCoverage => (Builtin::InnerCoverage, &[Pixel]),
            DxilOpcode::ThreadId => (Builtin::DispatchThreadId, GROUPED),
            DxilOpcode::GroupId => (Builtin::GroupId, GROUPED),
            DxilOpcode::ThreadIdInGroup => (Builtin::GroupThreadId, GROUPED),
            DxilOpcode::FlattenedThreadIdInGroup => (Builtin::GroupIndex, GROUPED),
            DxilOpcode::GSInstanceID => (Builtin::GeometryInstanceId, &[Geometry]),
            DxilOpcode::DomainLocation => (Builtin::DomainLocation, &[Domain]),
            _ => (Builtin::OutputControlPointId, &[Hull]),
        };
        self.require_stage(opcode, stages)?;
        let component = arguments.first().map_or(Ok(0), |&component| self.literal(component))?;
        if component >= builtin.ty().lanes.into() {
            return Err(self.error("a built-in has no such component"));
        }
        Ok(lane(self.emit(Op::Builtin, builtin.ty(), builtin as u32, &[]), component as usize))
    }

    /// What VSIR reads from a pixel shader's signature, and DXIL by an operation.
    fn system_input(&mut self, opcode: DxilOpcode, value: SystemValue) -> Result<Operand> {
        self.require_stage(opcode, &[Stage::Pixel])?;
        let inputs = &self.shader.description.interface.inputs;
        let index =
            inputs.iter().position(|input| input.system_value == value && type_of(input) == Type::INT);
        let index = index.ok_or_else(|| self.error("the signature lacks a system value that is read"))?;
        Ok(self.emit(Op::LoadInput, Type::INT, index as u32, &[Operand::NONE]))
    }
}
