//! Derefs: the places that are loaded from and stored to.

use smallvec::SmallVec;
use umbrage_base::{List, Span};

use super::{ExprId, ExprKind, Module, ObjectKind, Swizzle, Type, TypeId, Types, VariableId};

/// A variable, and a path to a part of it, such as `lights[i].colour.rgb`.
///
/// Its indices are evaluated from the last to the first, and then its root. In DXC's HLSL, those of vectors, matrices and
/// resources follow the others, from the first to the last.
#[derive(Clone, Copy, Debug)]
pub struct Deref {
    /// Where the path starts.
    pub root: DerefRoot,
    /// In [`Module::steps`].
    pub path: List<PathStep>,
}

/// Where the path of a [`Deref`] starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DerefRoot {
    /// A variable of any storage.
    Variable(VariableId),
    /// A value that no variable holds, such as a call's result. Only a resource's contents can be stored to through it.
    Value(ExprId),
}

/// One step of a path.
#[derive(Clone, Copy, Debug)]
pub struct PathStep {
    /// Which part it takes.
    pub selector: Selector,
    /// The type of that part.
    pub ty: TypeId,
    /// The source of the deref as far as this step.
    pub span: Span,
}

/// The part of a value that a [`PathStep`] takes.
#[derive(Clone, Copy, Debug)]
pub enum Selector {
    /// A struct's field, by its position.
    Field(u32),
    /// An element of an array, a patch or a structured buffer, a row of a matrix, or a component of a vector, by an
    /// `int` or a `uint`. Or a texel of a texture or typed buffer, by `uint` coordinates, at level or sample 0. For
    /// `t.mips[l][c]` and `t.sample[s][c]`, use [`Method::Load`](super::Method::Load). On a multisampled UAV, one more
    /// coordinate names the sample.
    Index(ExprId),
    /// Some components of a scalar, a vector or a matrix.
    Swizzle(Swizzle),
    /// The same place as another type: the contents of a `ConstantBuffer<T>`, or a struct's base. On the way to a store
    /// it may be any cast that keeps the leading components.
    Cast,
}

impl Deref {
    /// All of a variable.
    pub fn whole(variable: VariableId) -> Self {
        Self { root: DerefRoot::Variable(variable), path: List::EMPTY }
    }

    /// The variable that the path starts from.
    pub fn variable(self) -> Option<VariableId> {
        match self.root {
            DerefRoot::Variable(variable) => Some(variable),
            DerefRoot::Value(_) => None,
        }
    }
}

impl Types {
    /// Whether a cast only gives a place another type: a buffer's contents, a struct's base, or an array's bound.
    pub(crate) fn keeps_place(&self, from: TypeId, to: TypeId) -> bool {
        match (self.get(from), self.get(to)) {
            (Type::Numeric(_), _) => false,
            (Type::Object(object), _) => {
                matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer)
                    && object.element == to
            }
            (Type::Struct(_), Type::Struct(to)) => self.lineage(from).any(|base| base == to),
            _ => self.differ_in_bound(from, to),
        }
    }
}

impl Module {
    /// Adds a load of all of a variable.
    pub fn add_load(&mut self, variable: VariableId, span: Span) -> ExprId {
        self.add_expr(ExprKind::Load(Deref::whole(variable)), self.variables[variable].ty, span)
    }

    /// Adds a load of a part of what `base` gives.
    pub fn add_part(&mut self, base: ExprId, selector: Selector, ty: TypeId, span: Span) -> ExprId {
        let deref = self.extended(self.source(base), &[PathStep { selector, ty, span }]);
        self.add_expr(ExprKind::Load(deref), ty, span)
    }

    /// Adds a cast, which is a step of a path if it only gives a place another type.
    pub fn add_cast(&mut self, value: ExprId, ty: TypeId, span: Span) -> ExprId {
        if self.types.keeps_place(self.exprs[value].ty, ty) {
            self.add_part(value, Selector::Cast, ty, span)
        } else {
            self.add_expr(ExprKind::Cast(value), ty, span)
        }
    }

    /// Where the value of an expression is: in what it loads, or else in no variable.
    pub fn source(&self, value: ExprId) -> Deref {
        match self.exprs[value].kind {
            ExprKind::Load(deref) => deref,
            _ => Deref { root: DerefRoot::Value(value), path: List::EMPTY },
        }
    }

    /// The place that an expression names when it is stored to. That goes through its casts.
    pub fn destination(&mut self, target: ExprId) -> Deref {
        let deref = self.source(target);
        let DerefRoot::Value(root) = deref.root else { return deref };
        let super::Expr { kind: ExprKind::Cast(inner), ty, span } = self.exprs[root] else { return deref };
        if self.types.is_object(ty) {
            return deref;
        }
        let mut rest = SmallVec::<[PathStep; 4]>::from_slice(&self.steps[deref.path]);
        rest.insert(0, PathStep { selector: Selector::Cast, ty, span });
        let start = self.destination(inner);
        self.extended(start, &rest)
    }

    fn extended(&mut self, deref: Deref, rest: &[PathStep]) -> Deref {
        let mut path = SmallVec::<[PathStep; 4]>::from_slice(&self.steps[deref.path]);
        path.extend_from_slice(rest);
        Deref { path: self.steps.add_slice(&path), ..deref }
    }

    /// The variable that an expression loads all of.
    pub fn loaded_variable(&self, value: ExprId) -> Option<VariableId> {
        let deref = self.source(value);
        deref.variable().filter(|_| deref.path.is_empty())
    }

    /// The type where a path starts.
    pub fn root_type(&self, deref: Deref) -> TypeId {
        match deref.root {
            DerefRoot::Variable(variable) => self.variables[variable].ty,
            DerefRoot::Value(value) => self.exprs[value].ty,
        }
    }

    /// The type where a path ends.
    pub fn deref_type(&self, deref: Deref) -> TypeId {
        self.steps[deref.path].last().map_or_else(|| self.root_type(deref), |step| step.ty)
    }

    /// Each step of a path, after the type that it takes a part of.
    pub fn path(&self, deref: Deref) -> impl DoubleEndedIterator<Item = (TypeId, PathStep)> {
        let (steps, root) = (&self.steps[deref.path], self.root_type(deref));
        (0..steps.len()).map(move |at| (at.checked_sub(1).map_or(root, |before| steps[before].ty), steps[at]))
    }
}
