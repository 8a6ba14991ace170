//! A tree of scopes, and what names mean in each. The parser tracks which names are types, and the checker all of them.
//!
//! Nothing is removed when a scope closes. A [`Viewpoint`] marks a point of the program, and going back to it hides
//! what has been declared since, so a function's body can be checked at any later time.

use std::iter::successors;
use std::ops::Range;

use rustc_hash::FxHashMap;
use umbrage_base::{Arena, Name, Names};

umbrage_base::handle! {
    /// The global scope, a namespace, the members of a struct, or a block.
    pub(crate) struct ScopeId;
}

impl ScopeId {
    const GLOBAL: Self = Self(0);
}

pub(crate) struct Scopes<T> {
    pub(crate) paths: QualifiedPaths,
    tree: Arena<ScopeId, ScopeNode>,
    current: ScopeId,
    meanings: DeclarationLog<T>,
    /// The namespaces and structs, which can stand before `::`.
    qualifiers: DeclarationLog<ScopeId>,
}

#[derive(Clone, Copy, Default)]
struct ScopeNode {
    name: Option<Name>,
    outer: Option<ScopeId>,
    /// For a struct, the scope of its base.
    base: Option<ScopeId>,
}

/// A point of the program: a scope, and how much had been declared by then.
#[derive(Clone, Copy)]
pub(crate) struct Viewpoint {
    scope: ScopeId,
    meanings: u32,
    qualifiers: u32,
}

impl<T: Copy> Scopes<T> {
    /// With room for so many scopes and declarations.
    pub(crate) fn new(paths: QualifiedPaths, scopes: usize, declarations: usize) -> Self {
        let mut tree = Arena::with_capacity(scopes + 1);
        let current = tree.push(ScopeNode::default());
        Self {
            paths,
            tree,
            current,
            meanings: DeclarationLog::new(declarations),
            qualifiers: DeclarationLog::new(0),
        }
    }

    pub(crate) fn current(&self) -> ScopeId {
        self.current
    }

    pub(crate) fn is_global(&self) -> bool {
        self.current == ScopeId::GLOBAL
    }

    /// Makes a scope the current one, and returns the one that was.
    pub(crate) fn enter(&mut self, scope: ScopeId) -> ScopeId {
        std::mem::replace(&mut self.current, scope)
    }

    pub(crate) fn open_block(&mut self) {
        self.current = self.add_scope(None, None);
    }

    pub(crate) fn close_block(&mut self) {
        self.current = self.tree[self.current].outer.unwrap_or(ScopeId::GLOBAL);
    }

    /// The namespace of this name in the current scope, which is made if it is new.
    pub(crate) fn namespace(&mut self, name: Name) -> ScopeId {
        self.qualifiers.get(self.current, name).unwrap_or_else(|| self.add_scope(Some(name), None))
    }

    pub(crate) fn add_scope(&mut self, name: Option<Name>, base: Option<ScopeId>) -> ScopeId {
        let scope = self.tree.push(ScopeNode { name, outer: Some(self.current), base });
        if let Some(name) = name {
            self.qualifiers.add(self.current, name, scope);
        }
        scope
    }

    pub(crate) fn viewpoint(&self) -> Viewpoint {
        Viewpoint { scope: self.current, meanings: self.meanings.len(), qualifiers: self.qualifiers.len() }
    }

    /// Goes to a viewpoint, and hides what has been declared since it. What is declared from now on is visible.
    pub(crate) fn resume(&mut self, viewpoint: Viewpoint) {
        self.current = viewpoint.scope;
        self.meanings.hide_from(viewpoint.meanings);
        self.qualifiers.hide_from(viewpoint.qualifiers);
    }

    /// A name with the namespaces and structs around it.
    pub(crate) fn qualify(&self, name: Name, names: &mut Names) -> Name {
        if self.is_global() {
            return name;
        }
        let mut parts: Vec<_> = self.outwards().filter_map(|scope| self.tree[scope].name).collect();
        parts.reverse();
        parts.push(name);
        names.intern(&parts.into_iter().map(|part| &names[part]).collect::<Vec<_>>().join("::"))
    }

    /// Gives a name its meaning in the current scope, and returns the one that it had there.
    pub(crate) fn declare(&mut self, name: Name, meaning: T) -> Option<T> {
        self.meanings.add(self.current, name, meaning)
    }

    /// This takes one look in a hash table for each scope that it passes.
    pub(crate) fn lookup(&self, name: Name) -> Option<T> {
        let qualified = self.split(name).and_then(|(scope, last)| self.member(scope?, last));
        qualified.or_else(|| self.outwards().find_map(|scope| self.member(scope, name)))
    }

    fn outwards(&self) -> impl Iterator<Item = ScopeId> {
        successors(Some(self.current), |&scope| self.tree[scope].outer)
    }

    /// For a qualified name, the scope that it names, if there is one, and its last part.
    pub(crate) fn split(&self, name: Name) -> Option<(Option<ScopeId>, Name)> {
        let path = self.paths.0.get(&name)?;
        let inner = |scope, name: &Name| self.qualifiers.get(scope, *name);
        let mut starts = self.outwards().filter(|&scope| !path.is_rooted || scope == ScopeId::GLOBAL);
        Some((starts.find_map(|start| path.qualifiers.iter().try_fold(start, inner)), path.last))
    }

    /// What the first part of a qualified name means.
    pub(crate) fn lookup_qualifier(&self, name: Name) -> Option<T> {
        self.lookup(*self.paths.0.get(&name)?.qualifiers.first()?)
    }

    /// What a scope declares or inherits.
    pub(crate) fn member(&self, scope: ScopeId, name: Name) -> Option<T> {
        successors(Some(scope), |&scope| self.tree[scope].base).find_map(|scope| self.own_member(scope, name))
    }

    pub(crate) fn own_member(&self, scope: ScopeId, name: Name) -> Option<T> {
        self.meanings.get(scope, name)
    }

    /// Every name that has a meaning here, for suggestions. They come in no order, and some more than once.
    pub(crate) fn visible(&self) -> impl Iterator<Item = (Name, T)> {
        let names = self.meanings.latest.keys().map(|key| key.1).chain(self.paths.0.keys().copied());
        names.filter_map(|name| Some((name, self.lookup(name)?)))
    }
}

/// Every declaration that was made, numbered in the order of making.
struct DeclarationLog<T> {
    /// Each meaning, and the declaration of the same name in the same scope that it replaced.
    all: Vec<(T, Option<u32>)>,
    latest: FxHashMap<(ScopeId, Name), u32>,
    hidden: Range<u32>,
}

impl<T: Copy> DeclarationLog<T> {
    fn new(capacity: usize) -> Self {
        let latest = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
        Self { all: Vec::with_capacity(capacity), latest, hidden: 0..0 }
    }

    fn len(&self) -> u32 {
        self.all.len() as u32
    }

    fn hide_from(&mut self, first: u32) {
        self.hidden = first..self.len();
    }

    /// Returns the meaning that this replaces.
    fn add(&mut self, scope: ScopeId, name: Name, meaning: T) -> Option<T> {
        let replaced = self.latest.insert((scope, name), self.len());
        self.all.push((meaning, replaced));
        self.last_visible(replaced?)
    }

    fn get(&self, scope: ScopeId, name: Name) -> Option<T> {
        self.last_visible(*self.latest.get(&(scope, name))?)
    }

    fn last_visible(&self, mut number: u32) -> Option<T> {
        while self.hidden.contains(&number) {
            number = self.all[number as usize].1?;
        }
        Some(self.all[number as usize].0)
    }
}

/// The parts of qualified names.
#[derive(Clone, Debug, Default)]
pub(crate) struct QualifiedPaths(FxHashMap<Name, QualifiedPath>);

#[derive(Clone, Debug)]
struct QualifiedPath {
    is_rooted: bool,
    qualifiers: Vec<Name>,
    last: Name,
}

impl QualifiedPaths {
    pub(crate) fn add(&mut self, name: Name, names: &mut Names) {
        let text = names[name].to_owned();
        let mut qualifiers: Vec<_> =
            text.split("::").filter(|it| !it.is_empty()).map(|it| names.intern(it)).collect();
        let last = qualifiers.pop().unwrap_or(name);
        self.0.insert(name, QualifiedPath { is_rooted: text.starts_with(':'), qualifiers, last });
    }
}
