//! Runs lalrpop's automaton. Its own driver moves each token through memory three times, which doubles the cost.

use std::marker::PhantomData;

use umbrage_base::Span;

use super::automaton::{self, ACTIONS, REDUCTIONS, StateIndex as State, Symbol};
use super::builder::Builder;
use super::errors::SyntaxError;
use super::feed::Feed;
use super::terminal::{Input, Terminal};

struct Stacks {
    states: Vec<State>,
    symbols: Vec<Symbol>,
}

/// Parses to the end, or to an error from which no rule recovers.
#[inline(never)]
pub(super) fn drive(feed: &mut Feed<'_, '_, '_>, builder: &mut Builder) {
    let mut stacks = Stacks { states: Vec::with_capacity(128), symbols: Vec::with_capacity(128) };
    stacks.states.push(0);
    let (mut top, mut input) = (0, feed.next(&mut builder.words));
    loop {
        let action = ACTIONS[top as usize][input.terminal as usize];
        if action > 0 {
            top = action - 1;
            stacks.states.push(top);
            stacks.symbols.push((input.span.start, automaton::name_value(input.name), input.span.end));
            input = feed.next(&mut builder.words);
        } else if let Some(next) = stacks.reduce(action, input.span.start, builder) {
            top = next;
        } else if action == 0
            && let Some(resumed) = stacks.recover(input, feed, builder)
        {
            (top, input) = resumed;
        } else {
            return;
        }
    }
}

impl Stacks {
    /// Gives the new state, unless the action is to shift, to fail or to accept.
    #[inline(always)]
    fn reduce(&mut self, action: i16, next_start: u32, builder: &mut Builder) -> Option<State> {
        let reduction = REDUCTIONS.get(usize::from(!action as u16))?;
        let (taken, nonterminal) = reduction(builder, Some(&next_start), &mut self.symbols, PhantomData);
        let below = self.states.len() - taken - 1;
        let state = automaton::goto(self.states[below], nonterminal);
        self.states.truncate(below + 1);
        self.states.push(state);
        Some(state)
    }

    /// Reports an error, then drops symbols and tokens until a rule with `!` fits. Gives the state and the input.
    #[cold]
    #[inline(never)]
    fn recover(
        &mut self,
        mut input: Input,
        feed: &mut Feed<'_, '_, '_>,
        builder: &mut Builder,
    ) -> Option<(State, Input)> {
        // After other errors, a missing end is most likely the work of recovery.
        if input.terminal != Terminal::End || builder.words.errors.is_empty() {
            let mut found = input;
            if input.terminal == Terminal::End {
                found.span = Span::at(self.symbols.last().map_or(0, |symbol| symbol.2));
            }
            builder.words.report(SyntaxError::Unexpected(found, automaton::expected(&self.states)));
        }
        let on_error = |state: State| ACTIONS[state as usize][Terminal::Error as usize];
        while self.reduce(on_error(*self.states.last()?), input.span.start, builder).is_some() {}
        let start = input.span.start;
        loop {
            let fits = |&depth: &usize| {
                let action = on_error(self.states[depth]);
                action > 0 && automaton::accepts(&self.states[..=depth], action - 1, input.terminal)
            };
            if let Some(depth) = (0..self.states.len()).rev().find(fits) {
                let state = on_error(self.states[depth]) - 1;
                self.states.truncate(depth + 1);
                self.states.push(state);
                self.symbols.truncate(depth);
                self.symbols.push((start, automaton::ERROR_VALUE, input.span.start));
                return Some((state, input));
            } else if input.terminal == Terminal::End {
                return None;
            }
            input = feed.next(&mut builder.words);
        }
    }
}
