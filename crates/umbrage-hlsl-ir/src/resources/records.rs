//! The payloads, attributes and other records of one entry point.

use umbrage_base::{Diagnostic, Name, Stage};
use umbrage_interface::{PayloadAccess, Record, RecordKind};

use super::blocks::record_block;
use crate::analysis::Reach;
use crate::layout::Layout;
use crate::varyings::EntryWrapper;
use crate::{ExprKind, Intrinsic, Modifiers, Module, Options, Storage, TypeId, VariableId};

#[derive(Debug, Default)]
pub(crate) struct Records {
    all: Vec<(RecordKind, TypeId, Option<Name>)>,
    /// The group-shared variable that an amplification shader passes to its meshes.
    pub mesh_payload: Option<VariableId>,
}

impl Records {
    pub(crate) fn of_entry(module: &Module, entry: &EntryWrapper, reach: &Reach) -> Result<Self, Diagnostic> {
        let given = entry
            .records
            .iter()
            .map(|&(kind, id)| (kind, module.variables[id].ty, Some(module.variables[id].name)));
        let mut kinds = reach.exprs.iter().map(|&expr| module.exprs[expr].kind);
        let mesh_payload = match entry.interface.profile.stage {
            Stage::Amplification => kinds.find_map(|kind| {
                let ExprKind::Intrinsic(Intrinsic::DispatchMesh, operands) = kind else { return None };
                let payload = module.loaded_variable(*module.expr_lists[operands].last()?);
                payload.filter(|&it| module.variables[it].storage == Storage::GroupShared)
            }),
            // Each export has its own copy of a static, so one that a caller could change has no meaning.
            Stage::Library => {
                let mut variables =
                    kinds.filter_map(|kind| Some(&module.variables[kind.deref()?.variable()?]));
                let changing = variables.find(|it| {
                    it.storage == Storage::GroupShared
                        || it.storage == Storage::Static && it.is(Modifiers::WRITTEN)
                });
                let what =
                    "a static or group-shared variable that changes, in a function that a library exports";
                changing.map_or(Ok(None), |it| Err(Diagnostic::unsupported(it.span, what)))?
            }
            _ => None,
        };
        Ok(Self { all: given.collect(), mesh_payload })
    }

    /// The one record that the shader has for all that it hands on as this kind and type.
    pub(crate) fn outgoing(&mut self, kind: RecordKind, ty: TypeId, name: Option<Name>) -> u32 {
        let known = self.all.iter().position(|known| (known.0, known.1) == (kind, ty));
        known.unwrap_or_else(|| {
            self.all.push((kind, ty, name));
            self.all.len() - 1
        }) as u32
    }

    pub(crate) fn describe(&self, module: &Module, options: &Options) -> Vec<Record> {
        let describe = |&(kind, ty, name): &(RecordKind, TypeId, Option<Name>)| {
            let qualified =
                module.payload_access.iter().find(|known| Some(known.0) == module.types.struct_id(ty));
            let base = module.types.base(ty).map(|_| PayloadAccess::all());
            Record {
                kind,
                name: name.map_or("", |name| &module.names[name]).into(),
                size: Layout::Packed.size(&module.types, ty),
                block: record_block(module, ty, kind, options),
                access: qualified
                    .into_iter()
                    .flat_map(|known| base.iter().chain(&known.1).copied())
                    .collect(),
            }
        };
        self.all.iter().map(describe).collect()
    }
}
