//! A cursor over the words of one line.

use crate::ModelVersion;

/// The error is a message, to which the caller adds the line.
pub(super) type LineResult<T> = Result<T, String>;

#[derive(Clone, Copy)]
pub(super) struct ScriptWords<'a> {
    rest: &'a str,
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ','
}

impl<'a> ScriptWords<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text.trim_start_matches(is_separator) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub(super) fn expected(&self, what: &str) -> String {
        format!("expected {what}, found `{}`", self.rest.trim_end())
    }

    pub(super) fn end(&self) -> LineResult<()> {
        if self.is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    pub(super) fn word(&mut self) -> LineResult<&'a str> {
        let end = self.rest.find(|c| is_separator(c) || c == '(').unwrap_or(self.rest.len());
        if end == 0 {
            return Err(self.expected("a word"));
        }
        let (word, rest) = self.rest.split_at(end);
        *self = Self::new(rest);
        Ok(word)
    }

    /// Takes `phrase` if its words are next.
    pub(super) fn eat(&mut self, phrase: &str) -> bool {
        let mut ahead = *self;
        let found = phrase.split(' ').all(|word| ahead.rest.starts_with(word) && ahead.word() == Ok(word));
        if found {
            *self = ahead;
        }
        found
    }

    pub(super) fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|&(_, value)| value)
    }

    pub(super) fn choose<T: Copy>(&mut self, what: &str, choices: &[(&str, T)]) -> LineResult<T> {
        self.one_of(choices).ok_or_else(|| self.expected(what))
    }

    /// Takes what is in parentheses, if they are next.
    pub(super) fn parenthesised(&mut self) -> Option<&'a str> {
        let (inside, rest) = self.rest.strip_prefix('(')?.split_once(')')?;
        *self = Self::new(rest);
        Some(inside)
    }

    pub(super) fn group(&mut self) -> LineResult<Self> {
        self.parenthesised().map(Self::new).ok_or_else(|| self.expected("parentheses"))
    }

    /// Parses the rest of the line as items of one kind.
    pub(super) fn all<T>(&mut self, mut item: impl FnMut(&mut Self) -> LineResult<T>) -> LineResult<Vec<T>> {
        std::iter::from_fn(|| (!self.is_empty()).then(|| item(self))).collect()
    }

    /// A decimal or hexadecimal integer, in two's complement.
    pub(super) fn integer(&mut self) -> LineResult<u64> {
        let word = self.word()?;
        let digits = word.trim_start_matches('-');
        let magnitude = digits.strip_prefix("0x").map_or(digits.parse(), |hex| u64::from_str_radix(hex, 16));
        let magnitude = magnitude.map_err(|_| format!("expected an integer, found `{word}`"))?;
        Ok(if word.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
    }

    pub(super) fn number(&mut self) -> LineResult<u32> {
        u32::try_from(self.integer()?).map_err(|_| "expected a number from 0 to 2^32 - 1".into())
    }

    pub(super) fn float<T: std::str::FromStr>(&mut self) -> LineResult<T> {
        let word = self.word()?;
        word.parse().map_err(|_| format!("expected a float, found `{word}`"))
    }

    pub(super) fn floats<const N: usize>(&mut self) -> LineResult<[f32; N]> {
        self.all(Self::float)?.try_into().map_err(|_| format!("expected {N} floats"))
    }

    /// The bits of an integer, or else of a float.
    pub(super) fn bits(&mut self) -> LineResult<u32> {
        let mut as_float = *self;
        self.integer().map(|value| value as u32).or_else(|_| as_float.float().map(f32::to_bits))
    }
}

pub(super) fn version(text: &str) -> LineResult<ModelVersion> {
    let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
    let parts = major.parse().ok().zip(minor.parse().ok());
    parts.map(|(major, minor)| ModelVersion(major, minor)).ok_or_else(|| format!("unknown model `{text}`"))
}
