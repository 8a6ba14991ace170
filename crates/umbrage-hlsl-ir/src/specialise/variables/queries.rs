//! Ray queries. Each that a variable starts its life with is a new one, and is known by its number.

use umbrage_vsir::Lane;

use super::{LocalId, Variables};
use crate::values::{Result, ValueBuilder};
use crate::{ObjectKind, TypeId, Types};

/// The high word of a query's lane. That of a uniform object is its variable, and no module has so many.
const TAG: u64 = u32::MAX as u64 - 1;

pub(crate) fn query_number(lane: Lane) -> Option<u32> {
    lane.constant().filter(|bits| bits >> 32 == TAG).map(|bits| bits as u32)
}

/// Adds the components of a type that are queries, counted from `first`.
fn find_queries(types: &Types, ty: TypeId, first: usize, found: &mut Vec<usize>) {
    if !types.has_objects(ty) {
        return;
    }
    found.extend(types.object(ty).filter(|object| object.kind == ObjectKind::RayQuery).map(|_| first));
    if let Some((element, length)) = types.array(ty) {
        (0..length as usize)
            .for_each(|at| find_queries(types, element, first + at * types.components(element), found));
    }
    types
        .fields(ty)
        .iter()
        .for_each(|field| find_queries(types, field.ty, first + field.first_component as usize, found));
}

impl Variables<'_> {
    pub(crate) fn make_queries(&mut self, values: &mut ValueBuilder, id: LocalId) -> Result {
        let mut components = Vec::new();
        find_queries(&self.module.types, self.type_of(id), 0, &mut components);
        components.into_iter().try_for_each(|component| {
            self.queries += 1;
            self.write_scalar(values, id, component, Lane::Constant(TAG << 32 | u64::from(self.queries - 1)))
        })
    }
}
