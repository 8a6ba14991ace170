//! How a value's components map to VSIR variables, should it have to live in them.
//!
//! Each scalar, vector or matrix in the type is one *segment*, over all elements of the arrays that it is in, and
//! each segment is one variable. So indexing one field of an array of structs keeps only that field in memory.

use std::rc::Rc;

use umbrage_vsir as vsir;

use super::{Result, ValueBuilder};
use crate::{Numeric, Scalar, TypeId, Types};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Component {
    /// `None` for an object, which has no row.
    pub scalar: Option<Scalar>,
    pub lane: u8,
    pub segment: u32,
    pub row: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub components: smallvec::SmallVec<[u32; 4]>,
    pub variable: vsir::Variable,
}

#[derive(Debug, Default)]
pub(crate) struct Rows {
    pub components: Vec<Component>,
    pub segments: Vec<Segment>,
}

impl Rows {
    /// Adds a type whose first segment is `segment`, and gives the segment after its last.
    fn add(&mut self, types: &Types, ty: TypeId, segment: usize) -> usize {
        if let Some(numeric) = ty.numeric() {
            self.add_numeric(numeric, segment);
            segment + 1
        } else if let Some((element, length)) = types.array(ty).filter(|_| types.components(ty) > 0) {
            (0..length).fold(segment, |_, _| self.add(types, element, segment))
        } else if types.is_object(ty) {
            self.components.push(Component { scalar: None, lane: 0, segment: u32::MAX, row: 0 });
            segment
        } else {
            types.fields(ty).iter().fold(segment, |segment, field| self.add(types, field.ty, segment))
        }
    }

    fn add_numeric(&mut self, numeric: Numeric, segment: usize) {
        // A 64-bit number takes a row to itself, as two words.
        let (row, per_row) = match numeric.scalar.lowered() {
            vsir::Scalar::Double | vsir::Scalar::Long => (vsir::Scalar::Int.vector(2), 1),
            scalar => (scalar.vector(numeric.columns.into()), usize::from(numeric.columns)),
        };
        if segment == self.segments.len() {
            let variable =
                vsir::Variable { precision: numeric.scalar.precision(), ..vsir::Variable::new(row, 0) };
            self.segments.push(Segment { components: Default::default(), variable });
        }
        let Segment { components, variable } = &mut self.segments[segment];
        components.extend((0..numeric.components()).map(|at| (self.components.len() + at) as u32));
        self.components.extend((0..numeric.components()).map(|at| Component {
            scalar: Some(numeric.scalar),
            lane: (at % per_row) as u8,
            segment: segment as u32,
            row: variable.rows + (at / per_row) as u32,
        }));
        variable.rows += (numeric.components() / per_row) as u32;
    }
}

impl Segment {
    pub(crate) fn components(&self) -> impl Iterator<Item = usize> + Clone {
        self.components.iter().map(|&at| at as usize)
    }
}

impl ValueBuilder<'_> {
    pub(crate) fn rows(&mut self, ty: TypeId) -> Result<Rc<Rows>> {
        if let Some(rows) = self.rows.get(&ty) {
            return Ok(rows.clone());
        }
        let mut rows =
            Rows { components: Vec::with_capacity(self.count(ty)?), segments: Vec::with_capacity(4) };
        rows.add(self.types, ty, 0);
        Ok(self.rows.entry(ty).or_insert(Rc::new(rows)).clone())
    }
}
