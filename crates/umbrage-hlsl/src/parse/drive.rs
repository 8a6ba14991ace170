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
pub(super) fn drive(feed: &mut Feed<'_, '_, '_>, builder: &mut Builder) {
    let mut stacks = Stacks { states: vec![0; 128], symbols: Vec::with_capacity(128) };
    automaton::preload();
    stacks.run(feed, builder);
    if stacks.symbols.len() >= DEEPEST {
        let span = Span::at(stacks.symbols[DEEPEST - 1].0);
        feed.too_deep(span, "brackets and operators that are open at once", DEEPEST);
    }
}

impl Stacks {
    #[inline(always)]
    fn run(&mut self, feed: &mut Feed<'_, '_, '_>, builder: &mut Builder) -> Option<()> {
        let (mut top, mut previous, mut loan) = (0, Terminal::Semicolon, feed.lend());
        loop {
            let Input { terminal, name, span } = match loan.next(&builder.words) {
                Some(input) => input,
                None => {
                    feed.take_back(loan.end(), previous);
                    let input = feed.next(&mut builder.words);
                    loan = feed.lend();
                    input
                }
            };
            let mut action = automaton::action(top, terminal);
            while action < 0 {
                top = self.reduce(action, span, builder)?;
                action = automaton::action(top, terminal);
            }
            previous = terminal;
            if action > 0 {
                self.symbols.push((span.start, automaton::name_value(name), span.end));
                top = self.enter(action - 1)?;
            } else {
                feed.take_back(loan.end(), previous);
                top = self.recover(Input { terminal, name, span }, feed, builder)?;
                (previous, loan) = (Terminal::Semicolon, feed.lend());
            }
        }
    }

    /// Records the state that the top symbol leads to, unless that is too deep.
    #[inline(always)]
    fn enter(&mut self, state: StateIndex) -> Option<StateIndex> {
        match self.states.get_mut(self.symbols.len()) {
            Some(slot) => *slot = state,
            None => self.deepen(state)?,
        }
        Some(state)
    }

    #[cold]
    #[inline(never)]
    fn deepen(&mut self, state: StateIndex) -> Option<()> {
        (self.states.len() < DEEPEST).then(|| self.states.push(state))
    }

    /// Gives the new state, unless the program is complete.
    #[inline(always)]
    fn reduce(&mut self, action: i16, next: Span, builder: &mut Builder) -> Option<StateIndex> {
        let reduction = REDUCTIONS.get(!action as usize)?;
        let (_, nonterminal) = reduction(builder, Some(&{ next.start }), &mut self.symbols, PhantomData);
        self.enter(automaton::goto(self.states[self.symbols.len() - 1], nonterminal))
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
            self.reduce(action, input.span, builder)?;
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
                self.enter(state)?;
                self.symbols.push((span.start, automaton::name_value(name), span.end));
                return self.enter(automaton::action(state, terminal) - 1);
            }
            input = feed.next(&mut builder.words);
        }
        None
    }
}
