//! FXC takes a macro to be undefined for as long as the names in its body lead to a cycle.

use smallvec::{SmallVec, smallvec};

use super::Preprocessor;
use super::macros::{MacroForm, MacroId, RecursionMemo};
use crate::lexer::TokenKind;

impl Preprocessor<'_, '_> {
    pub(super) fn is_recursive(&mut self, id: MacroId) -> bool {
        !self.is_standard && self.recursion(id).unwrap_or_else(|| self.finds_cycle(id))
    }

    fn recursion(&self, id: MacroId) -> Option<bool> {
        let RecursionMemo { changes, is_recursive } = self.macros.all[id].recursion;
        (changes == self.macros.changes).then_some(is_recursive)
    }

    fn finds_cycle(&mut self, start: MacroId) -> bool {
        // Each macro on the path, and how many tokens of its body have been followed.
        let mut path: SmallVec<[(MacroId, usize); 8]> = smallvec![(start, 0)];
        while let Some((id, passed)) = path.pop() {
            let mut next = None;
            if let MacroForm::Object(body) | MacroForm::Function { body, .. } = self.macro_form(id) {
                let mut tokens = self.macros.tokens[body][passed..].iter().zip(passed + 1..);
                next = tokens.find_map(|(token, passed)| {
                    let other = self
                        .macros
                        .get(token.name)
                        .filter(|_| token.kind == TokenKind::Word && !token.is_inert)?;
                    (self.recursion(other) != Some(false)).then_some((other, passed))
                });
                self.spend(next.map_or(body.len(), |next| next.1) - passed, self.macros.all[id].span);
            }
            self.macros.all[id].recursion =
                RecursionMemo { changes: self.macros.changes, is_recursive: next.is_some() };
            match next {
                Some((other, _)) if self.recursion(other).is_some() => return true,
                Some((other, passed)) => path.extend([(id, passed), (other, 0)]),
                None => {}
            }
        }
        false
    }
}
