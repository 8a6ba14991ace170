//! Gives the parameters that an expression reads their places among its inputs.

use rustc_hash::FxHashMap;
use umbrage_d3dbc::constants::{ConstantBase, RegisterSet};
use umbrage_hlsl_ir::{Layout, Module, Storage};
use umbrage_interface::{Interface, Variable};

use super::Input;

const ROW_BYTES: u32 = 16;

pub(super) struct ExpressionInputs<'a> {
    /// `None` if the interface has Direct3D 9's registers already, and not constant buffers.
    module: Option<&'a Module>,
    interface: &'a Interface,
    pub all: Vec<Input>,
    /// For each struct whose fields move, where each of its numbers goes.
    moves: FxHashMap<&'a str, FxHashMap<u32, u32>>,
}

impl<'a> ExpressionInputs<'a> {
    pub(super) fn new(module: Option<&'a Module>, interface: &'a Interface) -> Self {
        Self { module, interface, all: Vec::new(), moves: FxHashMap::default() }
    }

    /// The offset among the inputs of the number at a byte of a constant buffer, and the type of its parameter.
    pub(super) fn find(&mut self, resource: u32, byte: u32, is_indexed: bool) -> Option<(u32, ConstantBase)> {
        let resource = self
            .interface
            .resources
            .get(resource as usize)
            .filter(|it| self.module.is_some() || it.register == 0)?;
        let buffer = self.interface.buffers.iter().find(|buffer| buffer.name == resource.name)?;
        let variable = buffer.variables.iter().find(|it| (it.offset..it.offset + it.size).contains(&byte))?;
        let mut own = byte - variable.offset;
        if let Some(module) = self.module.filter(|_| !variable.ty.members.is_empty()) {
            let moves =
                self.moves.entry(&variable.name).or_insert_with(|| field_moves(module, &variable.name));
            if is_indexed && !moves.is_empty() {
                return None;
            }
            own = moves.get(&own).copied().unwrap_or(own);
        }
        let position =
            self.all.iter().position(|input| input.name == variable.name).or_else(|| self.add(variable))?;
        let input = &self.all[position];
        Some((u32::from(input.register) * 4 + own / 4, input.ty.base))
    }

    fn add(&mut self, variable: &Variable) -> Option<usize> {
        let ty = umbrage_d3dbc::constants::ConstantType::from(&variable.ty);
        let (register, count) = if self.module.is_none() {
            ((variable.offset / ROW_BYTES) as usize, variable.size.div_ceil(ROW_BYTES) as usize)
        } else {
            (self.all.iter().map(|input| usize::from(input.count)).sum(), ty.registers(RegisterSet::Float))
        };
        u16::try_from(register + count).ok()?;
        let (name, set) = (variable.name.clone(), RegisterSet::Float);
        self.all.push(Input {
            name,
            set,
            register: register as u16,
            count: count as u16,
            is_bound: false,
            ty,
            default: None,
        });
        Some(self.all.len() - 1)
    }
}

/// Among the inputs, each field of a struct starts a register.
fn field_moves(module: &Module, name: &str) -> FxHashMap<u32, u32> {
    let mut uniforms = module.globals.iter().map(|&id| &module.variables[id]);
    let uniform =
        uniforms.find(|it| matches!(it.storage, Storage::Uniform(_)) && &module.names[it.name] == name);
    let [packed, apart] = [Layout::Rows, Layout::Registers].map(|layout| {
        let mut offsets = Vec::new();
        uniform
            .inspect(|it| layout.components(&module.types, it.ty, 0, &mut |offset, _| offsets.push(offset)));
        offsets
    });
    packed.into_iter().zip(apart).filter(|(from, to)| from != to).collect()
}
