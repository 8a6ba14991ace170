//! Runs lalrpop's automaton. Its own driver moves each token through memory three times, which doubles the cost.

use umbrage_base::Span;

use super::automaton::{self, REDUCTIONS, StateIndex, Symbol};
use super::builder::Builder;
use super::errors::SyntaxError;
use super::feed::Feed;
use super::terminal::{Input, Terminal};

/// The most tokens and constructs that wait for the rest of theirs. The checker's limit on nesting is met first.
const DEEPEST: usize = 16 * umbrage_base::limits::NESTING;
/// More than the symbols that empty productions can add between two tokens.
const SPARE_STATES: usize = 8;

pub(crate) struct Parser {
    pub(super) builder: Builder,
    pub(super) symbols: Vec<Symbol>,
    /// The state after each number of symbols. Those above the top are stale.
    states: Vec<StateIndex>,
}

impl Parser {
    pub(super) fn new(builder: Builder) -> Self {
        Self { builder, symbols: Vec::with_capacity(128), states: vec![0; 128] }
    }

    /// Parses to the end, or to an error from which no rule recovers.
    pub(super) fn parse(&mut self, feed: &mut Feed<'_, '_, '_>) {
        automaton::preload();
        self.run(feed);
        if let Some(symbol) = self.symbols.get(DEEPEST - 1) {
            feed.too_deep(Span::at(symbol.0), "brackets and operators that are open at once", DEEPEST);
        }
    }

    #[inline(never)]
    fn run(&mut self, feed: &mut Feed<'_, '_, '_>) -> Option<()> {
        let (mut top, mut loan) = (0, feed.lend());
        loop {
            let Input { terminal, name, span } = match loan.next(&self.builder.words) {
                Some(input) => input,
                None => {
                    feed.take_back(loan.end());
                    let input = feed.next(&mut self.builder.words);
                    loan = feed.lend();
                    input
                }
            };
            let mut action = automaton::action(top, terminal);
            while action < 0 {
                top = REDUCTIONS.get(!action as usize)?(self, span.start);
                action = automaton::action(top, terminal);
            }
            if action > 0 {
                top = self.shift((span.start, automaton::name_value(name), span.end), action - 1)?;
            } else {
                feed.take_back(loan.end());
                top = self.recover(Input { terminal, name, span }, feed)?;
                loan = feed.lend();
            }
        }
    }

    /// Gives the state, unless the stack is too deep.
    #[inline(always)]
    fn shift(&mut self, symbol: Symbol, state: StateIndex) -> Option<StateIndex> {
        self.symbols.push(symbol);
        let depth = self.symbols.len();
        match self.states.get_mut(depth..depth + SPARE_STATES) {
            Some(slots) => slots[0] = state,
            None => self.deepen(state)?,
        }
        Some(state)
    }

    #[cold]
    fn deepen(&mut self, state: StateIndex) -> Option<()> {
        let depth = Some(self.symbols.len()).filter(|&depth| depth < DEEPEST)?;
        self.states.resize(depth + SPARE_STATES, 0);
        self.states[depth] = state;
        Some(())
    }

    /// Enters the state that a nonterminal on top of the stack leads to.
    #[inline(always)]
    pub(super) fn go_to(&mut self, nonterminal: usize) -> StateIndex {
        let depth = self.symbols.len();
        let states = &mut self.states[..=depth];
        states[depth] = automaton::goto(states[depth - 1], nonterminal);
        states[depth]
    }

    /// Reports an error, then drops tokens up to the `;` or `}` of a rule with `!`, and shifts that.
    #[cold]
    #[inline(never)]
    fn recover(&mut self, mut input: Input, feed: &mut Feed<'_, '_, '_>) -> Option<StateIndex> {
        let mut found = input;
        if input.terminal == Terminal::End {
            // After other errors, a missing end is most likely the work of recovery.
            self.builder.words.errors.is_empty().then_some(())?;
            found.span = Span::at(self.symbols.last().map_or(0, |symbol| symbol.2));
        }
        let expected = automaton::expected(&self.states[..=self.symbols.len()]);
        self.builder.words.report(SyntaxError::Unexpected(found, expected));
        while let action @ ..0 = automaton::action(self.states[self.symbols.len()], Terminal::Error) {
            REDUCTIONS.get(!action as usize)?(self, input.span.start);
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
                self.shift((start, automaton::ERROR_VALUE, span.start), state)?;
                let token = (span.start, automaton::name_value(name), span.end);
                return self.shift(token, automaton::action(state, terminal) - 1);
            }
            input = feed.next(&mut self.builder.words);
        }
        None
    }
}
