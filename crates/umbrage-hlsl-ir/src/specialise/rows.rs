//! How a value's components map to VSIR variables, should it have to live in them.
//!
//! Each array is one *segment*, as is each vector or matrix outside any array, and each segment is one variable.

use std::ops::Range;
use std::rc::Rc;

use umbrage_vsir as vsir;

use super::{Result, Specialiser};
use crate::{Numeric, Scalar, TypeId, Types};

#[derive(Clone, Copy, Debug)]
pub(super) struct Component {
    /// `None` for an object, which has no row.
    pub scalar: Option<Scalar>,
    pub lane: u8,
    pub segment: u32,
    pub row: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Segment {
    pub components: Range<usize>,
    /// Its rows are of ints if its components differ in type.
    pub variable: vsir::Variable,
}

#[derive(Debug, Default)]
pub(super) struct Rows {
    pub components: Vec<Component>,
    pub segments: Vec<Segment>,
}

impl Rows {
    fn add(&mut self, types: &Types, ty: TypeId, in_array: bool) {
        let starts_segment = !in_array && (ty.numeric().is_some() || types.array(ty).is_some());
        if starts_segment {
            let variable = vsir::Variable::new(vsir::Type::VOID, 0);
            self.segments.push(Segment { components: self.components.len()..0, variable });
        }
        if let Some(numeric) = ty.numeric() {
            self.add_numeric(numeric);
        } else if let Some((element, length)) = types.array(ty) {
            let length = if types.components(element) == 0 { 0 } else { length };
            (0..length).for_each(|_| self.add(types, element, true));
        } else if types.is_object(ty) {
            self.components.push(Component { scalar: None, lane: 0, segment: u32::MAX, row: 0 });
        } else {
            types.fields(ty).iter().for_each(|field| self.add(types, field.ty, in_array));
        }
        if starts_segment && let Some(segment) = self.segments.last_mut() {
            segment.components.end = self.components.len();
        }
    }

    fn add_numeric(&mut self, numeric: Numeric) {
        let segment = self.segments.len() - 1;
        let variable = &mut self.segments[segment].variable;
        // A double takes a row to itself, as two words.
        let (scalar, lanes, per_row) = match numeric.scalar.lowered() {
            vsir::Scalar::Double => (vsir::Scalar::Int, 2, 1),
            scalar => (scalar, numeric.columns, usize::from(numeric.columns)),
        };
        let agrees = variable.rows == 0 || variable.row.scalar == scalar;
        variable.row = vsir::Type {
            scalar: if agrees { scalar } else { vsir::Scalar::Int },
            lanes: variable.row.lanes.max(lanes),
        };
        let precision = numeric.scalar.precision();
        variable.precision = if variable.rows == 0 || variable.precision == precision {
            precision
        } else {
            Default::default()
        };
        self.components.extend((0..numeric.components()).map(|at| Component {
            scalar: Some(numeric.scalar),
            lane: (at % per_row) as u8,
            segment: segment as u32,
            row: variable.rows + (at / per_row) as u32,
        }));
        variable.rows += (numeric.components() / per_row) as u32;
    }
}

impl Specialiser<'_> {
    pub(super) fn rows(&mut self, ty: TypeId) -> Result<Rc<Rows>> {
        if let Some(rows) = self.locals.rows.get(&ty) {
            return Ok(rows.clone());
        }
        let mut rows = Rows { components: Vec::with_capacity(self.count(ty)?), segments: Vec::new() };
        rows.add(&self.module.types, ty, false);
        Ok(self.locals.rows.entry(ty).or_insert(Rc::new(rows)).clone())
    }

    /// The rows that one element of an array takes.
    pub(super) fn rows_per_element(&mut self, element: TypeId) -> Result<u32> {
        Ok(self.rows(element)?.segments.iter().map(|segment| segment.variable.rows).sum())
    }
}
