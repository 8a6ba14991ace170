//! `mul`, `transpose` and `determinant`.

use smallvec::SmallVec;
use umbrage_vsir::{self as vsir, Lane, Operand};

use super::math::{Math, is_contiguous};
use super::{Result, ValueBuilder};
use crate::{BinaryOp, Numeric, Scalar, Shape};

/// A matrix on the stack.
#[derive(Clone, Copy)]
struct StackedMatrix {
    start: usize,
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
}

impl StackedMatrix {
    fn new(start: usize, rows: usize, columns: usize) -> Self {
        Self { start, rows, columns, row_step: columns, column_step: 1 }
    }

    fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            row_step: self.column_step,
            column_step: self.row_step,
            ..self
        }
    }

    fn at(self, row: usize, column: usize) -> usize {
        self.start + row * self.row_step + column * self.column_step
    }

    fn row(self, row: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.columns).map(move |column| self.at(row, column))
    }
}

impl ValueBuilder<'_> {
    pub(crate) fn transpose(&mut self, ty: Numeric, start: usize) {
        let (view, end) =
            (StackedMatrix::new(start, ty.rows.into(), ty.columns.into()).transposed(), self.stack.len());
        (0..view.rows).flat_map(|row| view.row(row)).for_each(|at| self.stack.push(self.stack[at]));
        self.keep(start, end);
    }

    pub(crate) fn multiply(&mut self, a: Numeric, b: Numeric, result: Numeric, start: usize) -> Result {
        let second = start + a.components();
        if a.shape == Shape::Scalar || b.shape == Shape::Scalar {
            let (at, copies) =
                (if a.shape == Shape::Scalar { start } else { second }, result.components() - 1);
            self.stack.splice(at..at, std::iter::repeat_n(self.stack[at], copies));
            return self.binary(BinaryOp::Multiply, result, start);
        }
        let left = StackedMatrix::new(start, a.rows.into(), a.columns.into());
        let right = StackedMatrix::new(second, b.rows.into(), b.columns.into());
        let right = if b.is_matrix() { right } else { right.transposed() };
        let product = StackedMatrix::new(self.stack.len(), left.rows, right.columns);
        self.stack.resize(product.start + left.rows * right.columns, Lane::ZERO);
        // Each form works on rows of its second operand, so the transposed product is the other choice.
        let by_columns = right.columns == 1
            || (left.rows > 1 && !self.holds_rows(right) && self.holds_rows(left.transposed()));
        if by_columns {
            self.multiply_rows(result.scalar, right.transposed(), left.transposed(), product.transposed());
        } else {
            self.multiply_rows(result.scalar, left, right, product);
        }
        self.keep(start, product.start);
        Ok(())
    }

    fn holds_rows(&self, matrix: StackedMatrix) -> bool {
        (0..matrix.rows).all(|row| is_contiguous(matrix.row(row).map(|at| self.stack[at])))
    }

    /// The `count` components that are `step` apart from `first` on.
    fn gather(&mut self, scalar: Scalar, first: usize, step: usize, count: usize) -> Operand {
        let lanes = [0, 1, 2, 3].map(|at: usize| self.stack[first + at.min(count - 1) * step]);
        self.builder.gather(scalar.lowered(), &lanes[..count])
    }

    /// Makes each row of the product from dots with `right`'s columns if it is held so, or else from sums of its rows.
    fn multiply_rows(
        &mut self,
        scalar: Scalar,
        left: StackedMatrix,
        right: StackedMatrix,
        product: StackedMatrix,
    ) {
        let inner = left.columns.min(right.rows);
        let is_float = scalar.lowered() == vsir::Scalar::Float;
        let by_dots = is_float
            && inner > 1
            && (right.columns == 1 || (!self.holds_rows(right) && self.holds_rows(right.transposed())));
        let width = if by_dots { 1 } else { scalar.lowered().max_lanes() };
        for row in 0..left.rows {
            for first in (0..right.columns).step_by(width) {
                let columns = first..right.columns.min(first + width);
                let value = if by_dots {
                    let a = self.gather(scalar, left.at(row, 0), left.column_step, inner);
                    let b = self.gather(scalar, right.at(0, first), right.row_step, inner);
                    self.math(scalar).dot(a, b)
                } else {
                    let term = |walk: &mut Self, at: usize| {
                        let weight = walk.gather(scalar, left.at(row, at), 0, columns.len());
                        let terms =
                            walk.gather(scalar, right.at(at, first), right.column_step, columns.len());
                        walk.math(scalar).mul(weight, terms)
                    };
                    let leading = term(self, 0);
                    (1..inner).fold(leading, |sum, at| {
                        let term = term(self, at);
                        self.math(scalar).add(term, sum)
                    })
                };
                for (lane, column) in columns.enumerate() {
                    self.stack[product.at(row, column)] = self.builder.lane(value, lane);
                }
            }
        }
    }

    pub(crate) fn determinant(&mut self, ty: Numeric, start: usize) {
        let matrix = StackedMatrix::new(start, ty.rows.into(), ty.columns.into());
        let matrix = if self.holds_rows(matrix) { matrix } else { matrix.transposed() };
        let size = matrix.rows.min(matrix.columns);
        let rows: SmallVec<[Operand; 4]> = (0..size)
            .map(|row| self.gather(ty.scalar, matrix.at(row, 0), matrix.column_step, size))
            .collect();
        let value = determinant(&mut self.math(ty.scalar), &rows);
        self.stack.truncate(start);
        self.push(value);
    }
}

/// The 2 by 2 minors of two rows, one in each lane, over the given pairs of columns.
fn minors(m: &mut Math, [a, b]: [Operand; 2], left: &[usize], right: &[usize]) -> Operand {
    let [a_left, a_right, b_left, b_right] = [(a, left), (a, right), (b, left), (b, right)]
        .map(|(row, lanes)| m.builder.swizzle(row, lanes.iter().copied()));
    let back = m.mul(a_right, b_left);
    let forward = m.mul(a_left, b_right);
    m.sub(forward, back)
}

fn determinant(m: &mut Math, rows: &[Operand]) -> Operand {
    match *rows {
        [a, b] => minors(m, [a, b], &[0], &[1]),
        [a, b, c] => {
            let cofactors = minors(m, [b, c], &[1, 2, 0], &[2, 0, 1]);
            m.dot(a, cofactors)
        }
        [a, b, c, d] => {
            // Laplace's expansion along the first two rows.
            let (first, others) = ([&[0, 0, 0][..], &[1, 2, 3]], [&[2, 3, 1][..], &[3, 1, 2]]);
            let [p, q] = [(first, others), (others, first)].map(|(top, bottom)| {
                let (top, bottom) =
                    (minors(m, [a, b], top[0], top[1]), minors(m, [c, d], bottom[0], bottom[1]));
                m.dot(top, bottom)
            });
            m.add(p, q)
        }
        _ => rows[0],
    }
}
