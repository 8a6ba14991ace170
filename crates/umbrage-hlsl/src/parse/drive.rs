//! Runs lalrpop's automaton. Its own driver moves each token through memory three times, which doubles the cost.

use std::marker::PhantomData;

use umbrage_base::Span;

use super::automaton::{self, REDUCTIONS, StateIndex, Symbol};
use super::builder::Builder;
use super::errors::SyntaxError;
use super::feed::Feed;
use super::terminal::{Input, Terminal};

/// The most tokens and constructs that wait for the rest of theirs. The checker's limit on nesting is met first.
const DEEPEST: usize = 16 * umbrage_base::limits::NESTING;

struct Stacks {
    /// The state after each number of symbols. Those above the top are stale.
    states: Vec<StateIndex>,
    symbols: Vec<Symbol>,
}

/// Parses to the end, or to an error from which no rule recovers.
#[inline(never)]
pub(super) fn drive(feed: &mut Feed<'_, '_, '_>, builder: &mut Builder) -> Option<()> {
    let mut stacks = Stacks { states: vec![0; 128], symbols: Vec::with_capacity(128) };
    let mut top = 0;
    loop {
        let Input { terminal, name, span } = feed.next(&mut builder.words);
        let mut action = automaton::action(top, terminal);
        while action < 0 {
            top = stacks.reduce(action, span, feed, builder)?;
            action = automaton::action(top, terminal);
        }
        top = if action > 0 {
            stacks.symbols.push((span.start, automaton::name_value(name), span.end));
            stacks.enter(action - 1, feed)?
        } else {
            stacks.recover(Input { terminal, name, span }, feed, builder)?
        };
    }
}

impl Stacks {
    /// Records the state that the top symbol leads to.
    #[inline(always)]
    fn enter(&mut self, state: StateIndex, feed: &mut Feed<'_, '_, '_>) -> Option<StateIndex> {
        match self.states.get_mut(self.symbols.len()) {
            Some(slot) => *slot = state,
            None => self.deepen(state, feed)?,
        }
        Some(state)
    }

    #[cold]
    #[inline(never)]
    fn deepen(&mut self, state: StateIndex, feed: &mut Feed<'_, '_, '_>) -> Option<()> {
        if self.states.len() == DEEPEST {
            feed.too_deep(
                Span::at(self.symbols.last()?.0),
                "brackets and operators that are open at once",
                DEEPEST,
            );
            return None;
        }
        self.states.push(state);
        Some(())
    }

    /// Gives the new state, unless the program is complete.
    #[inline(always)]
    fn reduce(
        &mut self,
        action: i16,
        next: Span,
        feed: &mut Feed<'_, '_, '_>,
        builder: &mut Builder,
    ) -> Option<StateIndex> {
        let reduction = REDUCTIONS.get(!action as usize)?;
        let (_, nonterminal) = reduction(builder, Some(&{ next.start }), &mut self.symbols, PhantomData);
        self.enter(automaton::goto(self.states[self.symbols.len() - 1], nonterminal), feed)
    }

    /// Reports an error, then drops tokens up to the `;` or `}` of a rule with `!`, and shifts that.
    #[cold]
    #[inline(never)]
    fn recover(
        &mut self,
        mut input: Input,
        feed: &mut Feed<'_, '_, '_>,
        builder: &mut Builder,
    ) -> Option<StateIndex> {
        let mut found = input;
        if input.terminal == Terminal::End {
            // After other errors, a missing end is most likely the work of recovery.
            builder.words.errors.is_empty().then_some(())?;
            found.span = Span::at(self.symbols.last().map_or(0, |symbol| symbol.2));
        }
        let expected = automaton::expected(&self.states[..=self.symbols.len()]);
        builder.words.report(SyntaxError::Unexpected(found, expected));
        while let action @ ..0 = automaton::action(self.states[self.symbols.len()], Terminal::Error) {
            self.reduce(action, input.span, feed, builder)?;
        }
        // The states that `!` can lead to, each with the innermost place where it does.
        let mut exits: Vec<(usize, StateIndex)> = Vec::new();
        for depth in (0..=self.symbols.len()).rev() {
            let state = automaton::action(self.states[depth], Terminal::Error) - 1;
            if state >= 0 && exits.iter().all(|exit| exit.1 != state) {
                exits.push((depth, state));
            }
        }
        let start = input.span.start;
        while input.terminal != Terminal::End {
            let Input { terminal, name, span } = input;
            if let Some(&(depth, state)) = exits.iter().find(|exit| automaton::action(exit.1, terminal) > 0) {
                self.symbols.truncate(depth);
                self.symbols.push((start, automaton::ERROR_VALUE, span.start));
                self.enter(state, feed)?;
                self.symbols.push((span.start, automaton::name_value(name), span.end));
                return self.enter(automaton::action(state, terminal) - 1, feed);
            }
            input = feed.next(&mut builder.words);
        }
        None
    }
}
