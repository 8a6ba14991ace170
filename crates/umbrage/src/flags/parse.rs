//! Finds each word of a command line in the tables of flags.

use std::path::Path;

use super::{Arguments, dxc, fxc, shared};
use crate::files::STANDARD_STREAM;

pub(super) type Outcome = Result<(), String>;

#[derive(Clone, Copy)]
pub(super) enum FlagAction {
    Switch(fn(&mut Arguments<'_>)),
    /// Takes a value, joined to the flag or as the next word. The text names the value in the help.
    Value(&'static str, for<'a> fn(&mut Arguments<'a>, &'a str)),
    Checked(&'static str, fn(&mut Arguments<'_>, &str) -> Outcome),
    /// Takes as many values as the text has words.
    Several(&'static str, fn(&mut Arguments<'_>, &[&str]) -> Outcome),
    NoEffect,
    /// It would change the result, and is not honoured.
    Unsupported,
}

impl FlagAction {
    fn value_names(self) -> &'static str {
        match self {
            Self::Value(names, _) | Self::Checked(names, _) | Self::Several(names, _) => names,
            Self::Switch(_) | Self::NoEffect | Self::Unsupported => "",
        }
    }
}

/// Its spellings, what it does, and its line of help.
pub(super) type Flag = (&'static [&'static str], FlagAction, &'static str);

/// Whose command line is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// FXC's flags in any letter case, with DXC's for SPIR-V.
    Fxc,
    /// DXC's flags, and its defaults.
    Dxc,
    /// FXC's way of reading, with the flags of both. Where they differ, FXC's meaning holds.
    Both,
}

struct FoundFlag<'a> {
    name: &'static str,
    action: FlagAction,
    joined: Option<&'a str>,
}

impl Syntax {
    fn flags(self) -> impl Iterator<Item = &'static Flag> {
        let own: [&[Flag]; 2] = match self {
            Self::Fxc => [fxc::FLAGS, &[]],
            Self::Dxc => [dxc::FLAGS, &[]],
            Self::Both => [fxc::FLAGS, dxc::FLAGS],
        };
        [shared::FLAGS, own[0], own[1], shared::VULKAN_FLAGS].into_iter().flatten()
    }

    fn find(self, word: &str) -> Option<FoundFlag<'_>> {
        let text = word.strip_prefix(['-', '/'])?;
        let (first, mut best) = (text.as_bytes().first()?, None::<FoundFlag<'_>>);
        for &(names, action, _) in self.flags() {
            for &name in names.iter().filter(|name| name.as_bytes()[0].eq_ignore_ascii_case(first)) {
                let Some((start, rest)) = text.split_at_checked(name.len()) else { continue };
                // `-W` keeps its case, so that a slip such as `-wx2` is not taken for a warning.
                let is_same =
                    start == name || self != Self::Dxc && name != "W" && start.eq_ignore_ascii_case(name);
                let may_join = !action.value_names().is_empty() || name.ends_with('=');
                // The longest spelling wins, since `-force_rootsig_ver` also starts as `-Fo` does.
                let is_longest = || best.as_ref().is_none_or(|best| best.name.len() < name.len());
                if is_same && (rest.is_empty() || may_join) && is_longest() {
                    best = Some(FoundFlag { name, action, joined: Some(rest) });
                }
            }
        }
        let found = best?;
        let value = found.joined.unwrap_or_default();
        // `/tmp/a.hlsl` is a path, not `/T` with a value.
        let takes_path = matches!(found.action.value_names(), "FILE" | "FOLDER");
        let has_slash = value.split('=').next().is_some_and(|it| it.contains('/'));
        let is_path = word.starts_with('/')
            && !value.is_empty()
            && (has_slash && !takes_path || Path::new(word).is_file());
        // Only a colon right after the flag is a separator, so `/FoC:\a.cso` keeps its drive.
        let value = value.strip_prefix(':').unwrap_or(value);
        (!is_path).then_some(FoundFlag { joined: Some(value).filter(|value| !value.is_empty()), ..found })
    }

    /// Scripts for Windows part folders with backslashes. Only a macro's text can mean one as it stands.
    pub fn use_forward_slashes(self, words: &mut [String]) {
        let mut is_macro = false;
        for word in words {
            let define = self.find(word).filter(|flag| flag.name == "D").map(|flag| flag.joined.is_none());
            if !is_macro && define.is_none() && word.contains('\\') && !Path::new(word).exists() {
                *word = word.replace('\\', "/");
            }
            is_macro = !is_macro && define == Some(true);
        }
    }

    /// The usage of the command, and a line for each flag.
    pub fn help(self) -> String {
        let (usage, dash) = match self {
            Self::Dxc => ("dxc [FLAGS] [@FILE] FILE\n\nFlags start with - or /.", '-'),
            _ => ("fxc [FLAGS] [@FILE] FILE\n\nFlags start with / or -, in any letter case.", '/'),
        };
        let rows = self.flags().map(|&(names, action, help)| {
            let names: Vec<_> = names.iter().map(|name| format!("{dash}{name}")).collect();
            let spelled = format!("{} {}", names.join(" "), action.value_names());
            let spelled = if action.value_names().is_empty() { spelled } else { spelled.replace("= ", "=") };
            format!("  {spelled:28} {help}\n")
        });
        let example = match self {
            Self::Dxc => "dxc -spirv -T ps_6_0 -E main -Fo blur.spv blur.hlsl",
            _ => "fxc /T ps_5_0 /E main /Fo blur.cso blur.hlsl",
        };
        format!("Usage: umbrage {usage}\n\n{}\nExamples:\n  umbrage {example}\n", rows.collect::<String>())
    }

    fn unknown_flag(self, word: &str) -> String {
        let help = match self {
            Self::Fxc => "`umbrage fxc /?` lists",
            Self::Dxc => "`umbrage dxc -help` lists",
            Self::Both => "`umbrage fxc /?` and `umbrage dxc -help` list",
        };
        format!("unknown flag `{word}`; {help} them")
    }
}

impl<'a> Arguments<'a> {
    /// Reads the words that follow the program's name. A flag that would change the result and is not honoured is an error.
    pub fn parse(syntax: Syntax, words: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let (mut arguments, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next().filter(|_| arguments.question.is_none()) {
            let Some(FoundFlag { action, mut joined, .. }) = syntax.find(word) else {
                // Scripts pass an empty word where they have no flag to give.
                if !word.is_empty() {
                    arguments.set_input(syntax, word)?;
                }
                continue;
            };
            let mut value = || {
                let names = action.value_names();
                let needs = if names.contains(' ') { names } else { "a value" };
                joined.take().or_else(|| words.next()).ok_or_else(|| format!("`{word}` needs {needs}"))
            };
            match action {
                FlagAction::Switch(set) => set(&mut arguments),
                FlagAction::Value(_, set) => set(&mut arguments, value()?),
                FlagAction::Checked(_, set) => set(&mut arguments, value()?)?,
                FlagAction::Several(names, set) => {
                    let values: Result<Vec<_>, _> = names.split(' ').map(|_| value()).collect();
                    set(&mut arguments, &values?)?;
                }
                FlagAction::NoEffect => {}
                FlagAction::Unsupported => return Err(format!("not supported: the flag `{word}`")),
            }
        }
        if syntax == Syntax::Dxc {
            dxc::promote_profile(&mut arguments);
        }
        Ok(arguments)
    }

    fn set_input(&mut self, syntax: Syntax, word: &'a str) -> Outcome {
        if word.starts_with('-') && word != STANDARD_STREAM {
            return Err(syntax.unknown_flag(word));
        }
        let Some(first) = self.input.replace(Path::new(word)) else { return Ok(()) };
        Err(match first.to_str().into_iter().chain([word]).find(|word| looks_like_flag(word)) {
            Some(flag) => syntax.unknown_flag(flag),
            None => format!("`{}` and `{word}` are both taken as the input file", first.display()),
        })
    }
}

/// `/Zq` could be a path, but is more likely a slip.
fn looks_like_flag(word: &str) -> bool {
    word.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.'])) && !Path::new(word).exists()
}
