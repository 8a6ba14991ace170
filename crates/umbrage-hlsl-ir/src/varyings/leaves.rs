//! Walks a varying's structs and arrays down to the parts that have one semantic each.

use std::ops::Deref;

use umbrage_base::{Diagnostic, Name, Span, codes};

use super::semantics::{Meaning, Side, SignatureKind};
use super::{Result, VaryingCell, VaryingSource};
use crate::layout::{vector_of, vectors};
use crate::{
    ExprId, ExprKind, Literal, Modifiers, Module, Numeric, Scalar, Selector, Shape, TypeId, Variable, Varying,
};

/// More rows than any stage has registers for.
pub(super) const MOST_ROWS: usize = 1024;

/// A scalar, vector or matrix, or an array of them.
#[derive(Clone, Debug)]
pub(super) struct Leaf {
    pub name: Name,
    pub span: Span,
    pub ty: TypeId,
    /// Its vectors are those that pass between stages.
    pub numeric: Numeric,
    /// With the modifiers of all that it is part of.
    pub varying: Varying,
    /// A load of it, for an output.
    pub path: Option<ExprId>,
    pub semantic: String,
    pub index: u32,
    /// It is not the first under the declaration that has the semantic, so the source does not spell its index.
    pub is_counted_on: bool,
    pub meaning: Meaning,
    pub signature: SignatureKind,
    /// Each row takes a register and a semantic index. Rows are numbered across all leaves.
    pub first_row: u32,
    pub rows: u32,
    /// Whether it begins a register, as arrays and the first field of a struct do.
    pub is_aligned: bool,
    /// In a later element of an array of structs, the same part of the first element.
    pub repeats: Option<usize>,
}

impl Leaf {
    /// The components of its first row.
    pub(super) fn width(&self) -> u8 {
        self.row_width(0)
    }

    /// A scalar of 64 bits takes two components, so that three or four take two rows.
    pub(super) fn row_width(&self, row: u32) -> u8 {
        let words = vector_words(self.numeric);
        (words - row % words.div_ceil(4) * 4).min(4) as u8
    }

    /// Its semantic with the index, as DXC names and sorts it.
    pub(super) fn spelling(&self, module: &Module) -> String {
        match self.varying.semantic.filter(|_| !self.is_counted_on) {
            Some(written) => module.names[written.name].to_owned(),
            None => format!("{}{}", self.semantic, self.index),
        }
    }

    /// Their sources name rows, until packing has put the signatures in order.
    pub(super) fn add_cells(&self, cells: &mut Vec<VaryingCell>) {
        let (per_vector, components) =
            (vector_words(self.numeric).div_ceil(4), self.numeric.components() as u32);
        let per_element = vectors(self.numeric).0 * per_vector;
        for at in 0..self.rows / per_element * components {
            let (vector, lane) = vector_of(self.numeric, at % components);
            let word = lane * self.numeric.scalar.bytes().div_ceil(4);
            let row = self.first_row + at / components * per_element + vector * per_vector + word / 4;
            let lane = word % 4;
            let (source, lane) = match (self.meaning, self.signature) {
                (Meaning::Builtin(builtin), _) => (VaryingSource::Builtin(builtin), at),
                (Meaning::ViewId, _) => (VaryingSource::ViewId, at),
                (Meaning::IsHelper, _) => (VaryingSource::IsHelper, at),
                (Meaning::Zero, _) => (VaryingSource::Zero, 0),
                (Meaning::Absent, _) => (VaryingSource::Absent, 0),
                (_, SignatureKind::Input | SignatureKind::Vertex) => (VaryingSource::Input(row), lane),
                (_, SignatureKind::PatchConstant) => (VaryingSource::PatchConstant(row), lane),
                _ => (VaryingSource::Output(row), lane),
            };
            cells.push(VaryingCell { source, lane: lane as u8, scalar: self.numeric.scalar });
        }
    }
}

fn vector_words(numeric: Numeric) -> u32 {
    vectors(numeric).1 * numeric.scalar.bytes().div_ceil(4)
}

/// For DXC, each row of a matrix takes a location whatever its orientation, but a single column is one vector.
fn by_rows(numeric: Numeric) -> Numeric {
    match numeric {
        Numeric { scalar, rows, columns: 1, .. } => Numeric::vector(scalar, rows),
        _ => Numeric { shape: Shape::RowMajor, ..numeric },
    }
}

#[derive(Debug, Default)]
pub(super) struct Leaves {
    leaves: Vec<Leaf>,
    pub rows: u32,
    starts_struct: bool,
}

impl Deref for Leaves {
    type Target = [Leaf];

    fn deref(&self) -> &[Leaf] {
        &self.leaves
    }
}

/// What a part takes from the declarations around it.
#[derive(Clone, Copy)]
struct LeafContext {
    name: Name,
    span: Span,
    varying: Varying,
    /// The first row under the declaration that has the semantic.
    semantic_row: u32,
}

/// A semantic's name and index, and whether it ends in `_centroid`.
fn split(spelling: &str) -> (&str, u32, bool) {
    let cut = spelling.len().saturating_sub("_centroid".len());
    let is_centroid = cut > 0 && spelling.as_bytes()[cut..].eq_ignore_ascii_case(b"_centroid");
    let spelling = if is_centroid { &spelling[..cut] } else { spelling };
    let digits = spelling.bytes().rev().take_while(u8::is_ascii_digit).count();
    let (name, digits) = spelling.split_at(spelling.len() - digits);
    (name, digits.parse().unwrap_or(0), is_centroid)
}

impl Leaves {
    pub(super) fn with_capacity(leaves: usize) -> Self {
        Self { leaves: Vec::with_capacity(leaves), ..Self::default() }
    }
    pub(super) fn collect(
        &mut self,
        module: &mut Module,
        side: Side,
        declared: &Variable,
        ty: TypeId,
        path: Option<ExprId>,
    ) -> Result {
        if module.types.components(ty) > 4 * MOST_ROWS {
            return Err(Diagnostic::error(
                codes::TOO_MANY_VARYINGS,
                declared.span,
                "too many varyings for any stage",
            )
            .into());
        }
        let Variable { name, span, varying, .. } = *declared;
        self.walk(module, side, LeafContext { name, span, varying, semantic_row: self.rows }, ty, path)
    }

    fn walk(
        &mut self,
        module: &mut Module,
        side: Side,
        context: LeafContext,
        ty: TypeId,
        path: Option<ExprId>,
    ) -> Result {
        if let Some(numeric) = module.types.innermost(ty).numeric() {
            return self.leaf(module, side, context, (ty, numeric), path);
        }
        if module.types.is_object(ty) {
            return Err(Diagnostic::error(
                codes::BAD_INPUT,
                context.span,
                "an object cannot pass between stages",
            )
            .into());
        }
        if let Some((element, length)) = module.types.array(ty).filter(|_| module.types.components(ty) > 0) {
            let first = self.len();
            for at in 0..length {
                let path = path.map(|base| {
                    let index = module.add_expr(
                        ExprKind::Literal(Literal::Int(at.into())),
                        TypeId::UINT,
                        context.span,
                    );
                    module.add_part(base, Selector::Index(index), element, context.span)
                });
                let start = self.len();
                self.walk(module, side, context, element, path)?;
                for (own, original) in (start..self.len()).zip(first..start) {
                    self.leaves[own].repeats = self[original].repeats.or(Some(original));
                }
            }
        }
        self.starts_struct |= !module.types.fields(ty).is_empty();
        for index in 0..module.types.fields(ty).len() {
            let crate::Field { name, ty, span, mut varying, .. } = module.types.fields(ty)[index];
            let modes = Modifiers::LINEAR
                | Modifiers::CENTROID
                | Modifiers::SAMPLE
                | Modifiers::NO_INTERPOLATION
                | Modifiers::NO_PERSPECTIVE;
            let keeps_mode = varying.modifiers.intersects(modes)
                && side.options.language.has(umbrage_base::Rule::InnerInterpolation);
            varying.modifiers |=
                if keeps_mode { context.varying.modifiers - modes } else { context.varying.modifiers };
            let semantic_row =
                if context.varying.semantic.is_some() { context.semantic_row } else { self.rows };
            varying.semantic = context.varying.semantic.or(varying.semantic);
            let path = path.map(|base| module.add_part(base, Selector::Field(index as u32), ty, span));
            self.walk(module, side, LeafContext { name, span, varying, semantic_row }, ty, path)?;
        }
        Ok(())
    }

    fn leaf(
        &mut self,
        module: &Module,
        side: Side,
        context: LeafContext,
        (ty, numeric): (TypeId, Numeric),
        path: Option<ExprId>,
    ) -> Result {
        let LeafContext { name, span, mut varying, .. } = context;
        let Some(semantic) = varying.semantic else {
            let (code, kind) =
                if side.is_output { (codes::BAD_OUTPUT, "output") } else { (codes::BAD_INPUT, "input") };
            return Err(Diagnostic::error(
                code,
                span,
                format!("the {kind} `{}` has no semantic", &module.names[name]),
            )
            .into());
        };
        let numeric = if side.is_unpacked() && numeric.is_matrix() { by_rows(numeric) } else { numeric };
        if numeric.scalar.bytes() == 8 && !side.is_unpacked() {
            return Err(Diagnostic::error(
                codes::DOUBLE_VARYING,
                span,
                match numeric.scalar {
                    Scalar::Double => "a double cannot pass between stages; use asuint and asdouble",
                    _ => "a 64-bit integer cannot pass between stages; pass its words as a uint2",
                },
            )
            .into());
        }
        let (spelling, mut index, is_centroid) = split(&module.names[semantic.name]);
        index = index.saturating_add(self.rows - context.semantic_row);

        if is_centroid {
            varying.modifiers |= Modifiers::CENTROID;
        }
        let (meaning, spelling) = match varying.builtin {
            Some(builtin) => (side.interpret_builtin(builtin, span)?, spelling),
            None => side.interpret(spelling, semantic.span)?,
        };
        let vectors = (module.types.components(ty) / numeric.components()) as u32 * vectors(numeric).0;
        let rows = vectors * vector_words(numeric).div_ceil(4);
        let (semantic, signature, first_row) = (spelling.to_owned(), side.signature, self.rows);
        let is_aligned = std::mem::take(&mut self.starts_struct) || ty.numeric().is_none();
        let leaf = Leaf {
            name,
            span,
            ty,
            numeric,
            varying,
            path,
            semantic,
            index,
            is_counted_on: self.rows != context.semantic_row,
            meaning,
            signature,
            first_row,
            rows,
            is_aligned,
            repeats: None,
        };
        side.check(&leaf)?;
        self.rows += rows;
        self.leaves.push(leaf);
        Ok(())
    }

    /// Gives the leaves of a vertex, which are those from `first` on, their signature. Both phases of a hull shader
    /// may declare the same vertex, and then the first declaration's leaves serve.
    pub(super) fn place_vertex(
        &mut self,
        first: usize,
        signature: SignatureKind,
        is_repeat: bool,
        span: Span,
    ) -> Result<Vec<usize>> {
        let earlier: Vec<usize> = (0..first).filter(|&at| self[at].signature == signature).collect();
        if earlier.is_empty() || !is_repeat {
            self.leaves[first..].iter_mut().for_each(|leaf| leaf.signature = signature);
            return Ok((first..self.len()).collect());
        }
        let own = self.leaves.split_off(first);
        let agrees = |leaf: &Leaf, other: &Leaf| {
            other.semantic.eq_ignore_ascii_case(&leaf.semantic)
                && (other.index, other.ty) == (leaf.index, leaf.ty)
        };
        let found = own.iter().map(|leaf| earlier.iter().copied().find(|&at| agrees(leaf, &self[at])));
        let message =
            "the patch constant function's patch differs from that of the hull shader's entry point";
        found
            .collect::<Option<_>>()
            .ok_or_else(|| Diagnostic::error(codes::PATCH_MISMATCH, span, message).into())
    }
}
