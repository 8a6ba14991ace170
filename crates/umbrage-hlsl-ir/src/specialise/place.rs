//! Where the components that a deref names live.

use smallvec::SmallVec;
use umbrage_vsir::{Inst, Op, Operand, Type};

use super::variables::LocalId;
use crate::layout::Layout;
use crate::values::{Result, ValueBuilder};
use crate::{Numeric, TypeId, VariableId};

#[derive(Clone, Copy, Debug)]
pub(super) enum Root {
    Local(LocalId),
    /// A value that is no variable's; `component` is its position on the stack.
    Stack,
    /// A uniform variable: its numbers in its buffer, and its objects.
    Uniform(VariableId),
    /// The contents of a `ConstantBuffer<T>` or a `TextureBuffer<T>`.
    Constants {
        handle: Operand,
    },
    /// The object that the host has put in an interface slot, and the row that says where that is.
    Instance {
        registers: Operand,
        class: TypeId,
    },
    /// A structured buffer's element, a record, or shared memory. `element` is none until an array there is indexed.
    Memory {
        handle: Operand,
        element: Operand,
        stride: u32,
    },
    Texel {
        handle: Operand,
        coordinates: Operand,
    },
    /// A variable that the varyings pass made, and the vertex if one has been chosen.
    Port {
        port: u32,
        vertex: Operand,
    },
    /// Past the end of an array, with the fault's number.
    Nowhere(u32),
}

/// Some components of a vector or a matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct ComponentPicks {
    pub of: Numeric,
    components: [u8; 16],
    pub len: u8,
    /// If it is there, `components` holds several choices one after another, and this says which is meant.
    pub choice: Operand,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LValue {
    pub root: Root,
    pub ty: TypeId,
    /// The rule that gives its components their byte offsets, if its root is in memory.
    pub layout: Option<Layout>,
    /// The first component and its byte offset, with each index that is not constant taken as 0.
    pub component: u32,
    pub bytes: u32,
    /// What those indices add, if there are any: rows, or bytes in `Memory`, objects in an array of them,
    /// or components in a `Port`.
    pub dynamic: Operand,
    /// In a `Local`, the last of those indices, as a position in the variables' list of them.
    pub last_index: Option<u32>,
    pub picks: Option<ComponentPicks>,
}

/// An index into a local array that is not constant.
#[derive(Clone, Copy, Debug)]
pub(super) struct ResolvedIndex {
    pub value: Operand,
    /// The components of one element.
    pub stride: usize,
    pub earlier: Option<u32>,
}

impl LValue {
    pub(super) fn new(root: Root, ty: TypeId) -> Self {
        let layout = match root {
            Root::Uniform(_) | Root::Constants { .. } | Root::Instance { .. } => Some(Layout::Rows),
            Root::Memory { .. } => Some(Layout::Packed),
            _ => None,
        };
        Self {
            root,
            ty,
            layout,
            component: 0,
            bytes: 0,
            dynamic: Operand::NONE,
            last_index: None,
            picks: None,
        }
    }

    /// All of the entry point's record `index`.
    pub(super) fn of_record(values: &mut ValueBuilder, index: u32, ty: TypeId) -> Self {
        let handle = values.builder.emit(Inst::new(Op::Record, Type::HANDLE).on(index), &[Operand::NONE; 2]);
        Self::new(Root::Memory { handle, element: Operand::NONE, stride: 0 }, ty)
    }

    /// That of the memory that it is in, if it is in any.
    pub(super) fn handle(&self) -> Operand {
        if let Root::Memory { handle, .. } = self.root { handle } else { Operand::NONE }
    }

    /// A value that starts at this position on the stack.
    pub(super) fn on_stack(start: usize, ty: TypeId) -> Self {
        Self { component: start as u32, ..Self::new(Root::Stack, ty) }
    }

    /// Which of its root's components it has.
    pub(super) fn components(&self, values: &mut ValueBuilder) -> Result<SmallVec<[usize; 4]>> {
        let first = self.component as usize;
        Ok(match self.picked() {
            Some((_, picks)) => picks.iter().map(|&pick| first + usize::from(pick)).collect(),
            None => (first..first + values.count(self.ty)?).collect(),
        })
    }

    pub(super) fn retyped(self, ty: TypeId) -> Self {
        Self { ty, ..self }
    }

    /// The same place, in a buffer that has another layout than Direct3D's.
    pub(super) fn laid_out(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// The type whose components are picked from, and the picks.
    pub(super) fn picked(&self) -> Option<(Numeric, &[u8])> {
        self.picks.as_ref().map(|picks| (picks.of, &picks.components[..picks.len.into()]))
    }

    /// Narrows a numeric place to some of its components, or to one of several such choices.
    pub(super) fn pick(&mut self, ty: TypeId, components: &[u8]) -> bool {
        let Some(numeric) = self.ty.numeric() else { return false };
        let all = || ComponentPicks {
            of: numeric,
            components: std::array::from_fn(|at| at as u8),
            len: numeric.components() as u8,
            choice: Operand::NONE,
        };
        let old = self.picks.unwrap_or_else(all);
        let choices = usize::from(old.len) / numeric.components();
        if choices * components.len() > old.components.len() {
            return false;
        }
        let mut new = ComponentPicks { len: 0, ..old };
        for choice in old.components[..old.len.into()].chunks(numeric.components()) {
            for &component in components {
                new.components[usize::from(new.len)] = choice[usize::from(component)];
                new.len += 1;
            }
        }
        (self.ty, self.picks) = (ty, Some(new));
        true
    }
}
