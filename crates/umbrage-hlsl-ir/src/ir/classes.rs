//! Which classes implement an interface, and with which methods.

use super::{FunctionId, Modifiers, Module, StructId, StructKind, Type, TypeId, Types};

impl Types {
    /// Whether a type was declared with `interface`.
    pub fn is_interface(&self, ty: TypeId) -> bool {
        self.struct_id(ty).is_some_and(|id| self.structs[id].kind == StructKind::Interface)
    }

    /// A struct and its bases, nearest first.
    pub(crate) fn lineage(&self, ty: TypeId) -> impl Iterator<Item = StructId> {
        let first = self.struct_id(ty);
        std::iter::successors(first, |&id| self.structs[id].base)
    }

    /// The last declared comes first, as FXC numbers them.
    pub(crate) fn implementers(&self, interface: TypeId) -> Vec<TypeId> {
        let Some(interface) = self.struct_id(interface) else { return Vec::new() };
        let implements =
            |&ty: &TypeId| self.lineage(ty).any(|id| self.structs[id].interfaces.contains(&interface));
        let mut classes: Vec<_> = self
            .structs
            .iter()
            .filter_map(|(id, _)| self.find(Type::Struct(id)))
            .filter(implements)
            .collect();
        classes.reverse();
        classes
    }
}

impl Module {
    /// The interface that a function is a method of.
    pub(crate) fn interface_of(&self, method: FunctionId) -> Option<TypeId> {
        let this = &self.variables[*self.parameters(method).first()?];
        (this.is(Modifiers::THIS) && self.types.is_interface(this.ty)).then_some(this.ty)
    }

    /// The functions that a call may go to: its own, or for an interface's method those of each class.
    pub(crate) fn callees(&self, function: FunctionId) -> smallvec::SmallVec<[FunctionId; 1]> {
        let Some(interface) = self.interface_of(function) else { return [function].into() };
        let classes = self.types.implementers(interface).into_iter();
        classes.filter_map(|class| self.implementation(class, function)).collect()
    }

    /// The method of a class that stands for an interface's.
    pub(crate) fn implementation(&self, class: TypeId, method: FunctionId) -> Option<FunctionId> {
        let types = |function| self.parameters(function).iter().skip(1).map(|&it| self.variables[it].ty);
        let is_method = |function| {
            self.parameters(function).first().is_some_and(|&it| self.variables[it].is(Modifiers::THIS))
        };
        let mut methods = self.types.lineage(class).flat_map(|id| &self.types.structs[id].methods).copied();
        methods.find(|&own| {
            self.functions[own].name == self.functions[method].name
                && is_method(own)
                && types(own).eq(types(method))
        })
    }
}
