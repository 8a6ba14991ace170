//! Has lalrpop turn the grammar into an automaton and its actions, and opens them to `parse::drive`.

use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    lalrpop::Configuration::new().use_cargo_dir_conventions().emit_rerun_directives(true).process()?;
    let folder = Path::new(&std::env::var("OUT_DIR")?).join("parse");
    let parser = std::fs::read_to_string(folder.join("grammar.rs"))?;
    let tables = std::fs::read_to_string("src/parse/tables.rs.in")?;
    println!("cargo::rerun-if-changed=src/parse/tables.rs.in");

    // As the value of `!`, an error would make every symbol 100 bytes long, with a destructor.
    const RECOVERY: &str = "__lalrpop_util::ErrorRecovery<u32, Lexeme, &'static str>";
    let (error, name) = (variant(&parser, RECOVERY)?, variant(&parser, "Name")?);
    let reductions: Vec<_> = (0..)
        .map(|index| format!("__reduce{index}"))
        .take_while(|it| parser.contains(&format!("fn {it}<")))
        .collect();
    let (goto_rows, gotos) = goto_rows(&parser);
    let tables = tables
        .replace("$NAME", &name)
        .replace("$ERROR", &error)
        .replace("$REDUCTIONS", &reductions.join(", "))
        .replace("$GOTO_ROWS", &format!("{goto_rows:?}"))
        .replace("$GOTOS", &gotos.to_string());

    let mut parser = parser;
    for (old, new) in [
        (&*format!("{error}(recovery)"), &*format!("{error}(drop(recovery))")),
        (RECOVERY, "()"),
        (GOTO, &format!("{tables}\nconst {GOTO}")),
        ("use self::__parse__Program::ProgramParser;", "use self::__parse__Program::*;"),
    ] {
        if !parser.contains(old) {
            return Err(format!("lalrpop no longer writes `{old}`").into());
        }
        parser = parser.replace(old, new);
    }
    Ok(std::fs::write(folder.join("automaton.rs"), parser)?)
}

const GOTO: &str = "fn __goto(";

/// The variant of the stack's symbols that holds a type.
fn variant(parser: &str, ty: &str) -> Result<String, String> {
    let name = parser.split_once(&format!("({ty}),\n")).and_then(|(before, _)| before.rsplit(' ').next());
    name.map(|name| format!("__Symbol::{name}")).ok_or(format!("lalrpop wrote no symbol for `{ty}`"))
}

/// Lays out the nested matches of `__goto` as one table, and gives its length. For each nonterminal, a row has a start,
/// and a last state, which is the first after those that its match names.
fn goto_rows(parser: &str) -> (Vec<(usize, usize)>, usize) {
    let body = parser.split_once(GOTO).and_then(|(_, rest)| rest.split_once("\n    }\n"));
    let mut rows: Vec<(usize, usize)> = Vec::new();
    for (pattern, _) in body.map_or("", |(body, _)| body).lines().filter_map(|line| line.split_once(" =>")) {
        let highest = pattern.split([' ', '.', '=']).filter_map(|number| number.parse::<usize>().ok()).max();
        match (highest, rows.last_mut()) {
            (Some(state), Some(row)) if pattern.starts_with(&" ".repeat(16)) => row.1 = row.1.max(state + 1),
            (Some(nonterminal), _) => rows.resize(nonterminal + 1, (0, 0)),
            (None, _) => {}
        }
    }
    let mut length = 0;
    for (start, last) in &mut rows {
        (*start, length) = (length, length + *last + 1);
    }
    (rows, length)
}
