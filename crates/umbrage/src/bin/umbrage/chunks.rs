//! The command line of `vkd3d-dxbc`, which lists, extracts and replaces the chunks of a container.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::{ArgAction, CommandFactory, FromArgMatches, Parser};
use umbrage::files::{self, STANDARD_STREAM};
use umbrage_dxbc::{Container, Tag};

use crate::CommandResult;

/// Lists, extracts and replaces the chunks of a container. Options act in their order.
#[derive(Parser)]
#[command(name = "vkd3d-dxbc", version, args_override_self = true)]
#[command(after_help = crate::arguments::examples(&["vkd3d-dxbc --list blur.dxbc"]))]
struct ChunkArguments {
    /// The container, or - for standard input
    #[arg(default_value = STANDARD_STREAM)]
    file: PathBuf,
    /// List the chunks
    #[arg(short = 't', long)]
    list: bool,
    /// List the chunks and their bytes
    #[arg(long)]
    list_data: bool,
    /// Write the container, with a new checksum
    #[arg(short, long, action = ArgAction::Append, num_args = 0, default_missing_value = "true")]
    emit: Vec<bool>,
    /// Write a chunk's bytes. A chunk is i:INDEX, or t:TAG in letters or hexadecimal
    #[arg(short = 'x', long, value_name = "CHUNK", value_parser = selector)]
    extract: Vec<ChunkSelector>,
    /// Replace a chunk's bytes
    #[arg(short, long, value_name = "CHUNK", value_parser = selector)]
    update: Vec<ChunkSelector>,
    /// The file that later updates read
    #[arg(short, long)]
    input: Vec<PathBuf>,
    /// The file that later options write
    #[arg(short, long)]
    output: Vec<PathBuf>,
    /// Accept a wrong checksum
    #[arg(long)]
    ignore_checksum: bool,
    /// No effect
    #[arg(long, visible_alias = "no-colour")]
    colour: bool,
}

#[derive(Clone, Copy)]
enum ChunkSelector {
    Index(usize),
    Tag(Tag),
}

fn selector(text: &str) -> Result<ChunkSelector, &'static str> {
    let found = match text.split_once(':') {
        Some(("i", index)) => index.parse().ok().map(ChunkSelector::Index),
        Some(("t", tag)) => {
            let number = || u32::from_str_radix(tag.trim_start_matches("0x"), 16).ok().map(u32::to_le_bytes);
            tag.as_bytes().try_into().ok().or_else(number).map(ChunkSelector::Tag)
        }
        _ => None,
    };
    found.ok_or("a chunk is named as i:2, t:SHDR or t:52444853")
}

enum ChunkStep<'a> {
    Emit,
    Extract(ChunkSelector),
    Update(ChunkSelector),
    Input(&'a Path),
    Output(&'a Path),
}

pub(crate) fn run(arguments: &[OsString]) -> CommandResult {
    let matches = ChunkArguments::command().try_get_matches_from(arguments).unwrap_or_else(crate::leave);
    let arguments = ChunkArguments::from_arg_matches(&matches).map_err(|error| error.to_string())?;
    let places = |name| matches.indices_of(name).into_iter().flatten();
    let mut steps: Vec<_> = places("emit").map(|place| (place, ChunkStep::Emit)).collect();
    steps.extend(places("extract").zip(arguments.extract.iter().copied().map(ChunkStep::Extract)));
    steps.extend(places("update").zip(arguments.update.iter().copied().map(ChunkStep::Update)));
    steps.extend(places("input").zip(arguments.input.iter().map(|path| ChunkStep::Input(path))));
    steps.extend(places("output").zip(arguments.output.iter().map(|path| ChunkStep::Output(path))));
    steps.sort_by_key(|step| step.0);

    let bytes = files::read(&arguments.file)?;
    let container =
        if arguments.ignore_checksum { Container::parse_unchecked(&bytes) } else { Container::parse(&bytes) };
    let container = container.map_err(|error| error.to_string())?;
    let (mut input, mut output) = (Path::new(STANDARD_STREAM), Path::new(STANDARD_STREAM));
    let mut written = Vec::new();
    if arguments.list || arguments.list_data {
        written.push((output, list(&bytes, &container, arguments.list_data).into_bytes()));
    }
    let mut chunks: Vec<_> =
        container.chunks.iter().map(|(tag, bytes)| (*tag, bytes.data.to_vec())).collect();
    for (_, step) in steps {
        let find = |selector| match selector {
            ChunkSelector::Index(index) => (index < chunks.len()).then_some(index),
            ChunkSelector::Tag(tag) => chunks.iter().position(|chunk| chunk.0 == tag),
        };
        let find = |selector| find(selector).ok_or("the container has no such chunk");
        match step {
            ChunkStep::Input(path) => input = path,
            ChunkStep::Output(path) => output = path,
            ChunkStep::Extract(selector) => written.push((output, chunks[find(selector)?].1.clone())),
            ChunkStep::Update(selector) => {
                let index = find(selector)?;
                chunks[index].1 = files::read(input)?;
            }
            ChunkStep::Emit => {
                let chunks = chunks.iter().map(|(tag, data)| (*tag, data[..].into())).collect();
                written.push((output, Container { chunks }.to_bytes()));
            }
        }
    }
    Ok(files::write_all(&written.iter().map(|(path, bytes)| (*path, &bytes[..])).collect::<Vec<_>>())?)
}

fn printable(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if (b' '..=b'~').contains(&byte) { char::from(byte) } else { '.' }).collect()
}

fn list(bytes: &[u8], container: &Container<'_>, shows_data: bool) -> String {
    let [magic, sum @ .., version, size, count] = umbrage_dxbc::Bytes::from(bytes).words::<8>();
    let sum = sum.map(|word| format!("{word:08x}")).join(" ");
    let mut text =
        format!("         tag: {magic:08x} (DXBC)\n    checksum: {sum}\n     version: {version}\n");
    _ = writeln!(text, "        size: {size:#x} ({size}) bytes\n    sections: {count}\n");
    text += " #  tag              size (bytes)             offset (bytes)\n";
    for (index, (tag, chunk)) in container.chunks.iter().enumerate() {
        let (number, name, size) = (u32::from_le_bytes(*tag), printable(tag), chunk.data.len());
        let [size_text, offset] = [size, chunk.start].map(|value| format!("{value:#010x} ({value})"));
        _ = writeln!(text, "{index:2}  {number:08x} ({name})  {size_text:24} {offset}");
        if shows_data {
            text.push('\n');
            for (row, bytes) in chunk.data.chunks(16).enumerate() {
                let halves: Vec<String> = bytes
                    .chunks(8)
                    .map(|half| half.iter().map(|it| format!(" {it:02x}")).collect())
                    .collect();
                _ = writeln!(text, "  {:08x} {:49}  |{}|", 16 * row, halves.join(" "), printable(bytes));
            }
            _ = writeln!(text, "  {size:08x}\n");
        }
    }
    text
}
