//! What names mean at a point of the program. The parser tracks which are types, and the checker all of them.

use rustc_hash::FxHashMap;
use umbrage_base::{Arena, Handle, Name, Names};

umbrage_base::handle! {
    /// The global scope, a namespace, or the members of a struct.
    pub(crate) struct Space;
}

impl Space {
    pub(crate) const GLOBAL: Self = Self(0);
}

/// The parts of qualified names.
#[derive(Clone, Debug, Default)]
pub(crate) struct Paths(FxHashMap<Name, Path>);

#[derive(Clone, Debug)]
struct Path {
    is_rooted: bool,
    qualifiers: Vec<Name>,
    last: Name,
}

impl Paths {
    pub(crate) fn add(&mut self, name: Name, names: &mut Names) {
        let text = names[name].to_owned();
        let mut qualifiers: Vec<_> =
            text.split("::").filter(|it| !it.is_empty()).map(|it| names.intern(it)).collect();
        let last = qualifiers.pop().unwrap_or(name);
        self.0.insert(name, Path { is_rooted: text.starts_with(':'), qualifiers, last });
    }
}

#[derive(Clone, Copy)]
struct Links {
    name: Option<Name>,
    outer: Option<Space>,
    /// For a struct, its base.
    inherited: Option<Space>,
}

#[derive(Clone, Copy)]
struct Binding<T> {
    meaning: T,
    /// The blocks around the declaration: 0 for a global.
    depth: u32,
}

pub(crate) struct Scopes<T> {
    pub(crate) paths: Paths,
    /// By name, the innermost local, or else the global.
    bindings: Vec<Option<Binding<T>>>,
    hidden: Vec<(Name, Option<Binding<T>>)>,
    /// The length of `hidden` at the start of each open block.
    blocks: Vec<usize>,
    spaces: Arena<Space, Links>,
    members: FxHashMap<(Space, Name), T>,
    children: FxHashMap<(Space, Name), Space>,
    pub(crate) current: Space,
    /// Locals of this depth or less belong to a function around the current struct.
    floor: u32,
}

impl<T: Copy> Scopes<T> {
    /// With room for so many names, spaces and members.
    pub(crate) fn new(paths: Paths, names: usize, spaces: usize, members: usize) -> Self {
        let mut links = Arena::with_capacity(spaces + 1);
        links.push(Links { name: None, outer: None, inherited: None });
        Self {
            paths,
            bindings: vec![None; names],
            hidden: Vec::with_capacity(32),
            blocks: Vec::with_capacity(8),
            spaces: links,
            members: FxHashMap::with_capacity_and_hasher(members, Default::default()),
            children: FxHashMap::with_capacity_and_hasher(spaces, Default::default()),
            current: Space::GLOBAL,
            floor: 0,
        }
    }

    fn depth(&self) -> u32 {
        self.blocks.len() as u32
    }

    pub(crate) fn is_global(&self) -> bool {
        self.current == Space::GLOBAL && self.blocks.is_empty()
    }

    pub(crate) fn open_block(&mut self) {
        self.blocks.push(self.hidden.len());
    }

    pub(crate) fn close_block(&mut self) {
        let Some(start) = self.blocks.pop() else { return };
        for (name, earlier) in self.hidden.drain(start..).rev() {
            self.bindings[name.index()] = earlier;
        }
    }

    /// Makes a space the current one, and returns what [`leave`](Self::leave) needs to undo that.
    pub(crate) fn enter(&mut self, space: Space) -> (Space, u32) {
        let outer = (self.current, self.floor);
        (self.current, self.floor) = (space, self.depth());
        outer
    }

    pub(crate) fn leave(&mut self, outer: (Space, u32)) {
        (self.current, self.floor) = outer;
    }

    /// The namespace of this name in the current one, which is made if it is new.
    pub(crate) fn namespace(&mut self, name: Name) -> Space {
        self.children.get(&(self.current, name)).copied().unwrap_or_else(|| self.add_space(Some(name), None))
    }

    pub(crate) fn add_space(&mut self, name: Option<Name>, inherited: Option<Space>) -> Space {
        let space = self.spaces.push(Links { name, outer: Some(self.current), inherited });
        if let Some(name) = name {
            self.children.insert((self.current, name), space);
        }
        space
    }

    /// A name with the namespaces around it.
    pub(crate) fn qualify(&self, name: Name, names: &mut Names) -> Name {
        if self.current == Space::GLOBAL {
            return name;
        }
        let mut parts: Vec<_> = self.outwards().filter_map(|space| self.spaces[space].name).collect();
        parts.reverse();
        parts.push(name);
        names.intern(&parts.into_iter().map(|part| &names[part]).collect::<Vec<_>>().join("::"))
    }

    /// Gives a name its meaning in the innermost scope, and returns the one it had in that scope.
    pub(crate) fn declare(&mut self, name: Name, meaning: T) -> Option<T> {
        let depth = if self.depth() > self.floor { self.depth() } else { 0 };
        if depth == 0 && self.current != Space::GLOBAL {
            return self.declare_member(name, meaning);
        }
        if self.bindings.len() <= name.index() {
            self.bindings.resize(name.index() + 256, None);
        }
        let earlier = self.bindings[name.index()].replace(Binding { meaning, depth });
        if depth > 0 {
            self.hidden.push((name, earlier));
        }
        earlier.filter(|earlier| earlier.depth == depth).map(|earlier| earlier.meaning)
    }

    fn declare_member(&mut self, name: Name, meaning: T) -> Option<T> {
        self.members.insert((self.current, name), meaning)
    }

    pub(crate) fn lookup(&self, name: Name) -> Option<T> {
        let meaning = self.bindings.get(name.index()).copied().flatten().map(|binding| binding.meaning);
        if self.current == Space::GLOBAL && self.paths.0.is_empty() {
            meaning
        } else {
            self.lookup_outwards(name)
        }
    }

    fn lookup_outwards(&self, name: Name) -> Option<T> {
        match self.bindings.get(name.index()).copied().flatten() {
            Some(binding) if binding.depth > self.floor || self.current == Space::GLOBAL => {
                Some(binding.meaning)
            }
            binding => self.search(name).or(binding.map(|binding| binding.meaning)),
        }
    }

    fn search(&self, name: Name) -> Option<T> {
        match self.split(name) {
            Some((space, last)) => self.member(space?, last),
            None => {
                self.outwards().take_while(|&it| it != Space::GLOBAL).find_map(|it| self.member(it, name))
            }
        }
    }

    fn outwards(&self) -> impl Iterator<Item = Space> {
        std::iter::successors(Some(self.current), |&space| self.spaces[space].outer)
    }

    /// For a qualified name, the space that it names, if there is one, and its last part.
    pub(crate) fn split(&self, name: Name) -> Option<(Option<Space>, Name)> {
        if self.paths.0.is_empty() { None } else { self.follow_path(name) }
    }

    fn follow_path(&self, name: Name) -> Option<(Option<Space>, Name)> {
        let path = self.paths.0.get(&name)?;
        let child = |space, name: &Name| self.children.get(&(space, *name)).copied();
        let mut starts = self.outwards().filter(|&space| !path.is_rooted || space == Space::GLOBAL);
        Some((starts.find_map(|start| path.qualifiers.iter().try_fold(start, child)), path.last))
    }

    /// What a space declares or inherits.
    pub(crate) fn member(&self, space: Space, name: Name) -> Option<T> {
        let mut lineage = std::iter::successors(Some(space), |&space| self.spaces[space].inherited);
        lineage.find_map(|space| self.own_member(space, name))
    }

    pub(crate) fn own_member(&self, space: Space, name: Name) -> Option<T> {
        if space != Space::GLOBAL {
            return self.members.get(&(space, name)).copied();
        }
        let binding = match self.bindings.get(name.index()).copied().flatten()? {
            global @ Binding { depth: 0, .. } => global,
            _ => self.hidden.iter().find(|hidden| hidden.0 == name)?.1?,
        };
        Some(binding.meaning)
    }

    /// Every name that has a meaning here, for suggestions.
    pub(crate) fn visible(&self) -> impl Iterator<Item = (Name, T)> {
        (0..self.bindings.len()).map(Name::from_index).filter_map(|name| Some((name, self.lookup(name)?)))
    }
}
