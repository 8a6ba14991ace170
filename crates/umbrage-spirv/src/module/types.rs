//! Declares types, and the variables, constants and computed values that have them.

use spirv::{Capability, Op, StorageClass};
use umbrage_vsir::Scalar;

use super::{Id, ModuleSection, SpirvModule};
use crate::Environment;

/// The scalar types of SPIR-V. VSIR's integers are unsigned, and become signed only where an interface says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpirvScalar {
    Bool,
    Uint,
    Sint,
    Float,
    Double,
    Half,
    Long,
    /// Only in buffers.
    Short,
}

impl SpirvScalar {
    pub(crate) fn bytes(self) -> u32 {
        match self {
            Self::Half | Self::Short => 2,
            Self::Double | Self::Long => 8,
            Self::Bool | Self::Uint | Self::Sint | Self::Float => 4,
        }
    }
}

impl From<Scalar> for SpirvScalar {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Self::Bool,
            Scalar::Float => Self::Float,
            Scalar::Double => Self::Double,
            Scalar::Half => Self::Half,
            Scalar::Long => Self::Long,
            Scalar::Int | Scalar::Void | Scalar::Handle => Self::Uint,
        }
    }
}

impl SpirvModule {
    /// The bits of each kind of float that is used.
    pub(crate) fn float_widths(&self) -> impl Iterator<Item = u32> + use<> {
        let widths = [(SpirvScalar::Float, 32), (SpirvScalar::Double, 64), (SpirvScalar::Half, 16)];
        widths
            .map(|(number, bits)| (self.numbers[number as usize][0] != 0).then_some(bits))
            .into_iter()
            .flatten()
    }

    /// The type of a scalar or a vector.
    pub(crate) fn ty(&mut self, number: SpirvScalar, lanes: usize) -> Id {
        match self.numbers[number as usize][lanes - 1] {
            0 => self.declare_number(number, lanes),
            id => id,
        }
    }

    fn declare_number(&mut self, number: SpirvScalar, lanes: usize) -> Id {
        let (op, operands): (Op, &[u32]) = match number {
            _ if lanes > 1 => (Op::TypeVector, &[self.ty(number, 1), lanes as u32]),
            SpirvScalar::Bool => (Op::TypeBool, &[]),
            SpirvScalar::Uint => (Op::TypeInt, &[32, 0]),
            SpirvScalar::Sint => (Op::TypeInt, &[32, 1]),
            SpirvScalar::Float => (Op::TypeFloat, &[32]),
            SpirvScalar::Double => {
                self.capability(Capability::Float64);
                (Op::TypeFloat, &[64])
            }
            SpirvScalar::Half => {
                self.capability(Capability::Float16);
                (Op::TypeFloat, &[16])
            }
            SpirvScalar::Long => {
                self.capability(Capability::Int64);
                (Op::TypeInt, &[64, 0])
            }
            SpirvScalar::Short => {
                let core = Some(crate::Environment::Vulkan1_1);
                self.extension("SPV_KHR_16bit_storage", core, Capability::StorageBuffer16BitAccess);
                (Op::TypeInt, &[16, 0])
            }
        };
        let id = self.global(op, 0, operands);
        self.numbers[number as usize][lanes - 1] = id;
        id
    }

    /// With no layout.
    pub(crate) fn array(&mut self, element: Id, length: u32) -> Id {
        let length = self.uint(length.max(1));
        self.global(Op::TypeArray, 0, &[element, length])
    }

    pub(crate) fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.global(Op::TypePointer, 0, &[class as u32, pointee])
    }

    /// That of a pointer into a buffer by its device address.
    pub(crate) fn address_type(&mut self, pointee: Id) -> Id {
        let capability = Capability::PhysicalStorageBufferAddresses;
        self.extension("SPV_KHR_physical_storage_buffer", Some(Environment::Vulkan1_2), capability);
        self.pointer(StorageClass::PhysicalStorageBuffer, pointee)
    }

    /// A global variable, which the entry point lists if the environment wants that.
    pub(crate) fn variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let pointer = self.pointer(class, pointee);
        let id = self.define(ModuleSection::Globals, Op::Variable, pointer, &[class as u32]);
        if matches!(class, StorageClass::Input | StorageClass::Output)
            || self.environment > Environment::Vulkan1_1
        {
            self.interface.push(id);
        }
        id
    }

    /// A pointer to a part of `path[0]`, which is the variable itself if the path has no more.
    pub(crate) fn chain(&mut self, class: StorageClass, pointee: Id, path: &[Id]) -> Id {
        if let &[variable] = path {
            return variable;
        }
        let pointer = self.pointer(class, pointee);
        self.pure(Op::AccessChain, pointer, path)
    }

    pub(crate) fn constant(&mut self, number: SpirvScalar, lanes: &[u64]) -> Id {
        let ty = self.ty(number, lanes.len());
        match (number, lanes) {
            (SpirvScalar::Bool, &[bits]) => {
                self.global(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, ty, &[])
            }
            (SpirvScalar::Double | SpirvScalar::Long, &[bits]) => {
                self.global(Op::Constant, ty, &[bits as u32, (bits >> 32) as u32])
            }
            (_, &[bits]) => self.global(Op::Constant, ty, &[bits as u32]),
            _ => {
                let mut ids = [0; 4];
                for (id, &bits) in ids.iter_mut().zip(lanes) {
                    *id = self.constant(number, &[bits]);
                }
                self.global(Op::ConstantComposite, ty, &ids[..lanes.len()])
            }
        }
    }

    pub(crate) fn uint(&mut self, value: u32) -> Id {
        if let Some(&id @ 1..) = self.small_uints.get(value as usize) {
            return id;
        }
        let ty = self.ty(SpirvScalar::Uint, 1);
        let id = self.global(Op::Constant, ty, &[value]);
        self.small_uints.get_mut(value as usize).into_iter().for_each(|known| *known = id);
        id
    }

    pub(crate) fn uints(&mut self, lanes: usize, value: u32) -> Id {
        self.constant(SpirvScalar::Uint, &[value.into(); 4][..lanes])
    }

    /// Of halves, floats or doubles.
    pub(crate) fn reals(&mut self, number: SpirvScalar, lanes: usize, value: f64) -> Id {
        let scalar = match number {
            SpirvScalar::Double => Scalar::Double,
            SpirvScalar::Half => Scalar::Half,
            _ => Scalar::Float,
        };
        self.splat_constant(number, lanes, umbrage_vsir::eval::real(scalar, value))
    }

    pub(crate) fn splat_constant(&mut self, number: SpirvScalar, lanes: usize, bits: u64) -> Id {
        self.constant(number, &[bits; 4][..lanes])
    }

    /// A pure instruction whose result is a scalar or a vector.
    pub(crate) fn compute(&mut self, op: Op, number: SpirvScalar, lanes: usize, operands: &[u32]) -> Id {
        let ty = self.ty(number, lanes);
        self.pure(op, ty, operands)
    }

    /// An unsigned operation whose second operand is a constant.
    pub(crate) fn with_uint(&mut self, op: Op, lanes: usize, left: Id, right: u32) -> Id {
        let right = self.uints(lanes, right);
        self.compute(op, SpirvScalar::Uint, lanes, &[left, right])
    }

    /// All ones where the condition holds, and 0 elsewhere.
    pub(crate) fn mask(&mut self, lanes: usize, condition: Id) -> Id {
        let operands = [condition, self.uints(lanes, u32::MAX), self.uints(lanes, 0)];
        self.compute(Op::Select, SpirvScalar::Uint, lanes, &operands)
    }

    pub(crate) fn cast(&mut self, id: Id, from: SpirvScalar, to: SpirvScalar, lanes: usize) -> Id {
        if from == to { id } else { self.compute(Op::Bitcast, to, lanes, &[id]) }
    }
}
