//! Generates the parser from the grammar, and tunes two parts of what lalrpop writes.

use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    lalrpop::Configuration::new().use_cargo_dir_conventions().emit_rerun_directives(true).process()?;
    let folder = Path::new(&std::env::var("OUT_DIR")?).join("parse");
    let parser = std::fs::read_to_string(folder.join("grammar.rs"))?;
    let parser = tabulate_goto(report_errors_at_once(parser)?)?;
    Ok(std::fs::write(folder.join("tuned_grammar.rs"), parser)?)
}

fn replace(text: String, old: &str, new: &str) -> Result<String, String> {
    match text.contains(old) {
        true => Ok(text.replace(old, new)),
        false => Err(format!("lalrpop no longer writes `{old}`")),
    }
}

/// As the value of `!`, an error makes every symbol on the stack 100 bytes long, with a destructor.
fn report_errors_at_once(parser: String) -> Result<String, String> {
    const RECOVERY: &str = "__lalrpop_util::ErrorRecovery<u32, Lexeme, &'static str>";
    let variant =
        parser.split_once(&format!("({RECOVERY}),")).and_then(|(before, _)| before.rsplit(' ').next());
    let symbol = format!("__Symbol::{}", variant.ok_or("lalrpop wrote no symbol for errors")?);
    let parser =
        replace(parser, &format!("{symbol}(recovery)"), &format!("{symbol}(self.b.recover(recovery))"))?;
    replace(parser, RECOVERY, "()")
}

/// Nested matches cost two indirect jumps for each reduction.
fn tabulate_goto(parser: String) -> Result<String, String> {
    const HEAD: &str = "fn __goto(state: i16, nt: usize) -> i16 {";
    let body = parser.split_once(HEAD).and_then(|(_, rest)| rest.split_once("\n    }\n"));
    let arms = body.map_or("", |(body, _)| body).lines().filter_map(|line| Some(line.split_once(" =>")?.0));
    let (mut nonterminals, mut states) = (0, 0);
    for pattern in arms {
        let count = if pattern.starts_with(&" ".repeat(16)) { &mut states } else { &mut nonterminals };
        let numbers = pattern.split([' ', '.', '=']).filter_map(|number| number.parse::<usize>().ok());
        // One more, for the arm that takes all the others.
        *count = numbers.fold(*count, |count, number| usize::max(count, number + 2));
    }
    let table = format!(
        "{HEAD}
        static TABLE: [[i16; {states}]; {nonterminals}] = {{
            let (mut table, mut at) = ([[0; {states}]; {nonterminals}], 0);
            while at < {states} * {nonterminals} {{
                table[at / {states}][at % {states}] = __match_goto((at % {states}) as i16, at / {states});
                at += 1;
            }}
            table
        }};
        TABLE[nt][(state as usize).min({states} - 1)]
    }}
    const fn __match_goto(state: i16, nt: usize) -> i16 {{"
    );
    replace(parser, HEAD, &table)
}
