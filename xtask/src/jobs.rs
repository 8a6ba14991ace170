//! Lists of jobs. A line has a name, a file, an entry point, a profile and FXC's options, between tabs.

use crate::Result;

pub(crate) struct Job<'a> {
    pub name: &'a str,
    /// From the list's folder, as the options' paths are.
    pub file: &'a str,
    pub entry: &'a str,
    pub profile: &'a str,
    pub options: &'a str,
}

impl<'a> Job<'a> {
    pub(crate) fn parse_list(list: &'a str) -> Result<Vec<Self>> {
        list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(Self::parse).collect()
    }

    fn parse(line: &'a str) -> Result<Self> {
        match line.split('\t').chain([""]).collect::<Vec<_>>()[..] {
            [name, file, entry, profile, options, ..] => Ok(Self { name, file, entry, profile, options }),
            _ => Err(format!("a job needs a name, a file, an entry point and a profile: `{line}`").into()),
        }
    }

    pub(crate) fn is_effect(&self) -> bool {
        self.profile.starts_with("fx_")
    }

    /// The arguments of `umbrage`, less the input and the output.
    pub(crate) fn command_line(&self) -> impl Iterator<Item = &'a str> {
        ["fxc", "-nologo", "-T", self.profile, "-E", self.entry]
            .into_iter()
            .chain(self.options.split_whitespace())
    }
}
