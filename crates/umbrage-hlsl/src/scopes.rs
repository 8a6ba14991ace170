//! A tree of scopes, and what names mean in each. The parser tracks which names are types, and the checker all of them.
//!
//! Nothing is removed when a scope closes. A [`Viewpoint`] marks a point of the program, and going back to it hides
//! what namespaces have declared since, so a function's body can be checked at any later time.

use std::iter::successors;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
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
    /// Under the empty name, each namespace that a scope is `using`.
    imports: DeclarationLog<ScopeId>,
}

#[derive(Clone, Copy, Default)]
struct ScopeNode {
    name: Option<Name>,
    outer: Option<ScopeId>,
    /// For a struct, the scope of its base.
    base: Option<ScopeId>,
    is_namespace: bool,
    /// A viewpoint hides its later members, as it does those of a namespace.
    is_ordered: bool,
    has_imports: bool,
    /// Its members are still to come, so a qualified name is followed only as far as this.
    is_pending: bool,
}

/// A point of the program: a scope, and how much had been declared by then.
#[derive(Clone, Copy)]
pub(crate) struct Viewpoint {
    pub(crate) scope: ScopeId,
    horizons: [u32; 3],
}

impl Viewpoint {
    /// The same point of the program, in another scope.
    pub(crate) fn within(self, scope: ScopeId) -> Self {
        Self { scope, ..self }
    }

    /// The same scope, with nothing hidden.
    pub(crate) fn at_end(self) -> Self {
        Self { horizons: [u32::MAX; 3], ..self }
    }
}

impl<T: Copy> Scopes<T> {
    pub(crate) fn declaration_count(&self) -> usize {
        self.meanings.all.len()
    }

    /// With room for so many scopes and declarations.
    pub(crate) fn new(paths: QualifiedPaths, scopes: usize, declarations: usize) -> Self {
        let mut tree = Arena::with_capacity(scopes + 1);
        let current = tree.push(ScopeNode { is_namespace: true, ..ScopeNode::default() });
        Self {
            paths,
            tree,
            current,
            meanings: DeclarationLog::new(declarations),
            qualifiers: DeclarationLog::new(0),
            imports: DeclarationLog::new(0),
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
        self.own(&self.qualifiers, self.current, name).unwrap_or_else(|| {
            let scope = self.add_scope(Some(name), None);
            self.tree[scope].is_namespace = true;
            scope
        })
    }

    pub(crate) fn add_scope(&mut self, name: Option<Name>, base: Option<ScopeId>) -> ScopeId {
        let scope =
            self.tree.push(ScopeNode { name, outer: Some(self.current), base, ..ScopeNode::default() });
        name.inspect(|&name| self.add_qualifier(name, scope));
        scope
    }

    /// The scope of a struct whose members are still to come. `outer` holds until then.
    pub(crate) fn add_pending(&mut self, name: Option<Name>, outer: ScopeId) -> ScopeId {
        self.tree.push(ScopeNode { name, outer: Some(outer), is_pending: true, ..ScopeNode::default() })
    }

    pub(crate) fn is_pending(&self, scope: ScopeId) -> bool {
        self.tree[scope].is_pending
    }

    pub(crate) fn is_namespace(&self, scope: ScopeId) -> bool {
        self.tree[scope].is_namespace
    }

    /// Whether the program has a `using namespace` anywhere.
    pub(crate) fn has_imports(&self) -> bool {
        !self.imports.all.is_empty()
    }

    /// Puts a struct's scope inside the current one, ready for its members.
    pub(crate) fn start_members(&mut self, scope: ScopeId, base: Option<ScopeId>, is_ordered: bool) {
        let node = &mut self.tree[scope];
        node.is_ordered = is_ordered;
        (node.outer, node.base, node.is_pending) = (Some(self.current), base, false);
    }

    /// Lets a name of the current scope stand before `::`.
    pub(crate) fn add_qualifier(&mut self, name: Name, scope: ScopeId) {
        self.qualifiers.add(self.current, name, scope);
    }

    /// `using namespace`.
    pub(crate) fn import(&mut self, namespace: ScopeId) {
        if !self.imported(self.current).contains(&namespace) {
            self.imports.add(self.current, Name(0), namespace);
            self.tree[self.current].has_imports = true;
        }
    }

    pub(crate) fn viewpoint(&self) -> Viewpoint {
        let horizons = [self.meanings.visible(), self.qualifiers.visible(), self.imports.visible()];
        Viewpoint { scope: self.current, horizons }
    }

    /// Goes to a viewpoint, and hides what namespaces have declared since it. Gives the way back.
    pub(crate) fn resume(&mut self, viewpoint: Viewpoint) -> Viewpoint {
        let horizons = [self.meanings.horizon, self.qualifiers.horizon, self.imports.horizon];
        [self.meanings.horizon, self.qualifiers.horizon, self.imports.horizon] = viewpoint.horizons;
        Viewpoint { scope: self.enter(viewpoint.scope), horizons }
    }

    /// A name with the namespaces and structs around it.
    pub(crate) fn qualify(&self, name: Name, names: &mut Names) -> Name {
        if self.is_global() {
            return name;
        }
        let mut parts: Vec<_> =
            self.outwards(self.current).filter_map(|scope| self.tree[scope].name).collect();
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
        qualified.or_else(|| self.outwards(self.current).find_map(|scope| self.member(scope, name)))
    }

    /// All that a name means where [`lookup`](Self::lookup) finds it, and in the namespaces that are used on the way.
    pub(crate) fn lookup_all(&self, name: Name, found: &mut impl Extend<T>) {
        let (start, last) = self.split(name).unwrap_or((Some(self.current), name));
        let reach = if last == name { usize::MAX } else { 1 };
        for scope in start.into_iter().flat_map(|start| self.outwards(start)).take(reach) {
            found.extend(self.imported(scope).into_iter().filter_map(|other| self.own_member(other, last)));
            if let Some(own) = self.inherited(&self.meanings, scope, last) {
                return found.extend([own]);
            }
        }
    }

    fn outwards(&self, start: ScopeId) -> impl Iterator<Item = ScopeId> {
        successors(Some(start), |&scope| self.tree[scope].outer)
    }

    /// The innermost namespace around a scope, or that itself.
    pub(crate) fn namespace_around(&self, scope: ScopeId) -> ScopeId {
        self.outwards(scope).find(|&scope| self.tree[scope].is_namespace).unwrap_or(ScopeId::GLOBAL)
    }

    /// For a qualified name, the scope that it names, if there is one, and its last part.
    pub(crate) fn split(&self, name: Name) -> Option<(Option<ScopeId>, Name)> {
        let path = self.paths.0.get(&name)?;
        let mut starts =
            self.outwards(self.current).filter(|&scope| !path.is_rooted || scope == ScopeId::GLOBAL);
        Some((starts.find_map(|start| self.follow(start, path)), path.last))
    }

    /// The same for any name that follows `scope::`.
    pub(crate) fn split_in(&self, scope: ScopeId, name: Name) -> (Option<ScopeId>, Name) {
        self.paths.0.get(&name).map_or((Some(scope), name), |path| (self.follow(scope, path), path.last))
    }

    fn follow(&self, start: ScopeId, path: &QualifiedPath) -> Option<ScopeId> {
        path.qualifiers.iter().try_fold(start, |scope, &name| {
            if self.is_pending(scope) { Some(scope) } else { self.find(&self.qualifiers, scope, name) }
        })
    }

    /// The namespace or struct that a name stands for before `::`.
    pub(crate) fn qualifier(&self, name: Name) -> Option<ScopeId> {
        match self.split(name) {
            Some((scope, last)) => self.find(&self.qualifiers, scope?, last),
            None => self.outwards(self.current).find_map(|scope| self.find(&self.qualifiers, scope, name)),
        }
    }

    /// What the first part of a qualified name means.
    pub(crate) fn lookup_qualifier(&self, name: Name) -> Option<T> {
        self.lookup(*self.paths.0.get(&name)?.qualifiers.first()?)
    }

    /// What a scope declares, inherits or uses.
    pub(crate) fn member(&self, scope: ScopeId, name: Name) -> Option<T> {
        self.find(&self.meanings, scope, name)
    }

    pub(crate) fn own_member(&self, scope: ScopeId, name: Name) -> Option<T> {
        self.own(&self.meanings, scope, name)
    }

    fn own<U: Copy>(&self, log: &DeclarationLog<U>, scope: ScopeId, name: Name) -> Option<U> {
        log.history(scope, name).find(|&(number, _)| self.shows(log, scope, number)).map(|it| it.1)
    }

    fn shows<U>(&self, log: &DeclarationLog<U>, scope: ScopeId, number: u32) -> bool {
        number < log.horizon || !(self.tree[scope].is_namespace || self.tree[scope].is_ordered)
    }

    /// Whether a struct's scope is this other one, or derives from it.
    pub(crate) fn inherits(&self, scope: ScopeId, base: ScopeId) -> bool {
        successors(Some(scope), |&scope| self.tree[scope].base).any(|scope| scope == base)
    }

    fn inherited<U: Copy>(&self, log: &DeclarationLog<U>, scope: ScopeId, name: Name) -> Option<U> {
        successors(Some(scope), |&scope| self.tree[scope].base).find_map(|scope| self.own(log, scope, name))
    }

    fn find<U: Copy>(&self, log: &DeclarationLog<U>, scope: ScopeId, name: Name) -> Option<U> {
        match self.inherited(log, scope, name) {
            None if self.tree[scope].has_imports => {
                self.imported(scope).into_iter().find_map(|other| self.own(log, other, name))
            }
            found => found,
        }
    }

    /// The namespaces that a scope uses, and those that they use in turn.
    fn imported(&self, scope: ScopeId) -> SmallVec<[ScopeId; 4]> {
        let (mut found, mut work): (SmallVec<_>, SmallVec<[ScopeId; 4]>) =
            (SmallVec::new(), smallvec![scope]);
        while let Some(user) = work.pop() {
            for (number, used) in self.imports.history(user, Name(0)) {
                if self.shows(&self.imports, user, number) && !found.contains(&used) {
                    found.push(used);
                    work.push(used);
                }
            }
        }
        found
    }

    /// The names that one scope declares, for suggestions.
    pub(crate) fn names_in(&self, scope: ScopeId) -> impl Iterator<Item = Name> {
        self.meanings.latest.keys().filter(move |key| key.0 == scope).map(|key| key.1)
    }

    /// Every name that any scope declares. They come in no order, and some more than once.
    pub(crate) fn all_names(&self) -> impl Iterator<Item = Name> {
        self.meanings.latest.keys().map(|key| key.1)
    }

    /// Every name that has a meaning here, for suggestions. They come in no order, and some more than once.
    pub(crate) fn visible(&self) -> impl Iterator<Item = (Name, T)> {
        let names = self.all_names().chain(self.paths.0.keys().copied());
        names.filter_map(|name| Some((name, self.lookup(name)?)))
    }
}

/// Every declaration that was made, numbered in the order of making.
struct DeclarationLog<T> {
    /// Each meaning, and the declaration of the same name in the same scope that it replaced.
    all: Vec<(T, Option<u32>)>,
    latest: FxHashMap<(ScopeId, Name), u32>,
    /// What namespaces have declared from this number on is hidden.
    horizon: u32,
}

impl<T: Copy> DeclarationLog<T> {
    fn new(capacity: usize) -> Self {
        let latest = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
        Self { all: Vec::with_capacity(capacity), latest, horizon: u32::MAX }
    }

    fn visible(&self) -> u32 {
        self.horizon.min(self.all.len() as u32)
    }

    /// Returns the meaning that this replaces.
    fn add(&mut self, scope: ScopeId, name: Name, meaning: T) -> Option<T> {
        let replaced = self.latest.insert((scope, name), self.all.len() as u32);
        self.all.push((meaning, replaced));
        Some(self.all[replaced? as usize].0)
    }

    /// Each declaration of a name in a scope, last first, with its number.
    fn history(&self, scope: ScopeId, name: Name) -> impl Iterator<Item = (u32, T)> {
        let numbers =
            successors(self.latest.get(&(scope, name)).copied(), |&number| self.all[number as usize].1);
        numbers.map(|number| (number, self.all[number as usize].0))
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
    pub(crate) fn is_qualified(&self, name: Name) -> bool {
        self.0.contains_key(&name)
    }

    /// The part of a name that is looked up first.
    pub(crate) fn first(&self, name: Name) -> Name {
        self.0
            .get(&name)
            .filter(|path| !path.is_rooted)
            .and_then(|path| path.qualifiers.first())
            .map_or(name, |&it| it)
    }

    /// A name without its qualifiers.
    pub(crate) fn last(&self, name: Name) -> Name {
        self.0.get(&name).map_or(name, |path| path.last)
    }

    pub(crate) fn add(&mut self, name: Name, names: &mut Names) {
        let text = names[name].to_owned();
        let mut qualifiers: Vec<_> =
            text.split("::").filter(|it| !it.is_empty()).map(|it| names.intern(it)).collect();
        let last = qualifiers.pop().unwrap_or(name);
        self.0.insert(name, QualifiedPath { is_rooted: text.starts_with(':'), qualifiers, last });
    }
}
