//! Local variables as rows in memory or in constant tables, for where paths meet or an index is not constant.

use smallvec::SmallVec;
use umbrage_base::{Handle, codes};
use umbrage_vsir::{self as vsir, Inst, Lane, Op, Operand};

use super::{LocalId, ScalarState, Variables};
use crate::Scalar;
use crate::specialise::place::ResolvedIndex;
use crate::values::{Component, Result, Rows, ValueBuilder};

impl Variables<'_> {
    pub(super) fn store_rows(
        &mut self,
        values: &mut ValueBuilder,
        id: LocalId,
        rows: &Rows,
        parts: &[(Component, Lane)],
        index: Operand,
    ) {
        for row in parts.chunk_by(|(a, _), (b, _)| (a.segment, a.row) == (b.segment, b.row)) {
            let Component { scalar: Some(scalar), segment, row: offset, .. } = row[0].0 else { continue };
            let (mut lanes, mut mask) = ([Lane::ZERO; 4], 0);
            for &(component, lane) in row {
                (lanes[usize::from(component.lane)], mask) = (lane, mask | 1 << component.lane);
            }
            let lanes: SmallVec<[Lane; 4]> = vsir::lanes_of(mask).map(|lane| lanes[lane]).collect();
            let value = values.builder.gather(scalar.lowered(), &lanes);
            let value = values.encode(value, rows.segments[segment as usize].variable.row.scalar);
            let mask = if scalar.bytes() == 8 { 3 } else { mask };
            let store =
                Inst::new(Op::StoreVariable, vsir::Type::VOID).on(self.memory(values, id, rows, segment));
            values.builder.emit(store.at(offset).masked(mask), &[index, value]);
        }
    }

    pub(super) fn memory(
        &mut self,
        values: &mut ValueBuilder,
        id: LocalId,
        rows: &Rows,
        segment: u32,
    ) -> u32 {
        let local = &mut self.locals[id.index()];
        local.memory.resize(rows.segments.len(), [None; 2]);
        *local.memory[segment as usize][0].get_or_insert_with(|| {
            self.sources.push(local.source);
            values.builder.function.add_variable(rows.segments[segment as usize].variable.clone())
        })
    }

    /// A constant table with what a segment holds now, if that is all constant.
    fn table(&mut self, values: &mut ValueBuilder, id: LocalId, rows: &Rows, segment: u32) -> Option<u32> {
        let local = &mut self.locals[id.index()];
        local.memory.resize(rows.segments.len(), [None; 2]);
        let (first, is_fixed, known) =
            (local.slots.start, !local.needs_flush, local.memory[segment as usize][1]);
        if is_fixed && known.is_some() {
            return known;
        }
        let (components, variable) =
            (rows.segments[segment as usize].components(), &rows.segments[segment as usize].variable);
        let width = usize::from(variable.row.lanes);
        let constant = |slot: &ScalarState| {
            matches!(slot, ScalarState::Clean(Lane::Constant(_)) | ScalarState::Dirty(Lane::Constant(_)))
        };
        if !components.clone().all(|at| constant(&self.slots[first + at])) {
            return None;
        }
        let mut table = vec![0; variable.rows as usize * width];
        for at in components {
            let (ScalarState::Clean(lane) | ScalarState::Dirty(lane)) = self.slots[first + at] else {
                return None;
            };
            let Component { scalar, lane: column, row, .. } = rows.components[at];
            let (bits, cell) = (lane.constant()?, row as usize * width + usize::from(column));
            match scalar?.lowered() {
                vsir::Scalar::Double | vsir::Scalar::Long => {
                    (table[cell], table[cell + 1]) = (bits & 0xffff_ffff, bits >> 32)
                }
                _ => table[cell] = bits,
            }
        }
        let variable = vsir::Variable { table: Some(table), ..variable.clone() };
        let same = values.builder.function.variables.iter().position(|other| *other == variable);
        let index = same.map(|index| index as u32).unwrap_or_else(|| self.add_unnamed(values, variable));
        self.locals[id.index()].memory[segment as usize][1] = Some(index);
        Some(index)
    }

    /// The rows that a place's indices add, in the segment of the component `at`.
    fn indexed_row(
        &mut self,
        values: &mut ValueBuilder,
        rows: &Rows,
        at: usize,
        last_index: Option<u32>,
    ) -> Operand {
        let (mut sum, mut next) = (Operand::NONE, last_index);
        while let Some(ResolvedIndex { value, stride, earlier }) =
            next.map(|index| self.indices[index as usize])
        {
            let step = rows
                .components
                .get(at + stride)
                .map_or(0, |later| later.row.wrapping_sub(rows.components[at].row));
            (sum, next) = (values.scaled_sum(sum, value, step), earlier);
        }
        sum
    }

    /// Pushes components of an array, which are named as if each index that is not constant were 0.
    pub(crate) fn read_indexed(
        &mut self,
        values: &mut ValueBuilder,
        id: LocalId,
        components: &[usize],
        last_index: Option<u32>,
    ) -> Result {
        let rows = values.rows(self.locals[id.index()].ty)?;
        for same in components.chunk_by(|&a, &b| rows.components[a].segment == rows.components[b].segment) {
            let segment = indexed_segment(values, &rows, same[0])?;
            let variable = match self.table(values, id, &rows, segment) {
                Some(table) => table,
                None => {
                    self.flush_components(values, id, rows.segments[segment as usize].components())?;
                    self.memory(values, id, &rows, segment)
                }
            };
            let index = self.indexed_row(values, &rows, same[0], last_index);
            for row in same.chunk_by(|&a, &b| rows.components[a].row == rows.components[b].row) {
                let value = load_row(values, variable, rows.components[row[0]].row, index);
                for component in row.iter().map(|&at| rows.components[at]) {
                    let lane =
                        values.decode(value, component.lane.into(), component.scalar.unwrap_or(Scalar::Uint));
                    values.stack.push(lane);
                }
            }
        }
        Ok(())
    }

    /// Stores the components from `start` on the stack likewise.
    pub(crate) fn write_indexed(
        &mut self,
        values: &mut ValueBuilder,
        id: LocalId,
        components: &[usize],
        last_index: Option<u32>,
        mut start: usize,
    ) -> Result {
        let rows = values.rows(self.locals[id.index()].ty)?;
        let first = self.locals[id.index()].slots.start;
        self.locals[id.index()].needs_flush = true;
        for same in components.chunk_by(|&a, &b| rows.components[a].segment == rows.components[b].segment) {
            let segment = &rows.segments[indexed_segment(values, &rows, same[0])? as usize];
            self.flush_components(values, id, segment.components())?;
            let parts: SmallVec<[_; 16]> = same
                .iter()
                .map(|&at| rows.components[at])
                .zip(values.stack[start..].iter().copied())
                .collect();
            let index = self.indexed_row(values, &rows, same[0], last_index);
            self.store_rows(values, id, &rows, &parts, index);
            start += same.len();
            for at in segment.components() {
                if self.slots[first + at] != ScalarState::InMemory {
                    self.set(id, first + at, ScalarState::InMemory, true);
                }
            }
        }
        Ok(())
    }
}

pub(super) fn load_row(values: &mut ValueBuilder, variable: u32, row: u32, index: Operand) -> Operand {
    let vsir::Variable { row: ty, precision, .. } = values.builder.function.variables[variable as usize];
    values
        .builder
        .emit(Inst::new(Op::LoadVariable, ty).on(variable).at(row).at_precision(precision), &[index])
}

fn indexed_segment(values: &ValueBuilder, rows: &Rows, component: usize) -> Result<u32> {
    let Component { scalar, segment, .. } = rows.components[component];
    scalar.map(|_| segment).ok_or_else(|| {
        values.needs_constant(codes::OBJECT_NOT_CONSTANT, "the index of an array of objects must be constant")
    })
}
