//! The shaders and functions that a library exports.

use umbrage_base::{Stage, codes};
use umbrage_hlsl_ir::{FunctionId, LibraryEntry};

use super::TypeChecker;
use crate::ast::{self, Modifiers};

impl TypeChecker<'_> {
    pub(super) fn is_library(&self) -> bool {
        self.options.profile.is_some_and(|profile| profile.stage == Stage::Library)
    }

    /// Adds a function that is defined outside any struct to the exports, if it is one.
    pub(super) fn note_export(&mut self, function: FunctionId, written: ast::FunctionId) {
        let modifiers = self.ast[self.ast[written].result].modifiers;
        let attributes = &self.ast[self.functions[function].attributes];
        let stage = match attributes.iter().find(|&&it| self.attribute_name(it) == "shader") {
            Some(attribute) => self.stage_named(*attribute),
            None if modifiers.contains(Modifiers::EXPORT) => Some(Stage::Library),
            None => Some(Stage::Library)
                .filter(|_| self.options.exports_all && !modifiers.contains(Modifiers::STATIC)),
        };
        if let Some(stage) = stage {
            let name = self.scopes.qualify(self.module.functions[function].name, &mut self.module.names);
            let node = (stage == Stage::Node).then(|| self.node(function, written));
            self.module.exports.push(LibraryEntry {
                function,
                stage,
                node,
                name: self.text(name).to_owned(),
            });
        }
    }

    fn stage_named(&mut self, attribute: ast::Attribute) -> Option<Stage> {
        let stages: Vec<_> = Stage::ALL.iter().copied().filter(|&stage| stage != Stage::Library).collect();
        let &[name] = &self.ast[attribute.arguments] else {
            self.error(codes::BAD_ATTRIBUTE_VALUE, attribute.word.span, "`shader` takes the name of a stage");
            return None;
        };
        let chosen = self.choice(name, &Vec::from_iter(stages.iter().map(|stage| stage.long_name())))?;
        stages.into_iter().find(|stage| stage.long_name() == chosen)
    }

    pub(super) fn check_exports(&mut self) {
        let entries: Vec<_> = self.module.exports.iter().map(|entry| entry.function).collect();
        if !self.reporter.has_errors() {
            self.check_entries(&entries);
        }
    }
}
