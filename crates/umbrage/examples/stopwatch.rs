//! Times each stage of each job in a list, for `cargo xtask bench`: `stopwatch REQUESTS TARGET`.

use std::cell::RefCell;
use std::error::Error;
use std::time::Instant;

use umbrage::{Include, Options, Source, Target};

thread_local! {
    static LAPS: RefCell<Vec<(&'static str, Instant)>> = RefCell::new(Vec::with_capacity(256));
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, list, target] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give a list of requests, and a target".into());
    };
    let target = Target::from_name(target).ok_or("there is no such target")?;
    std::fs::read_to_string(list)?.lines().try_for_each(|request| time(request, target))
}

fn time(request: &str, target: Target) -> Result<(), Box<dyn Error>> {
    let [name, profile, entry_point, flags, rest @ ..] = &Vec::from_iter(request.split('\t'))[..] else {
        return Err(format!("`{request}` is too short").into());
    };
    let defines: Vec<_> = rest.iter().filter_map(|it| it.strip_prefix("-D")?.split_once('=')).collect();
    let files: Vec<_> = rest[defines.len()..].iter().map(std::fs::read).collect::<Result<_, _>>()?;
    let mut files = files.iter().map(|bytes| Source::new(*name, bytes));
    let mut options = Options { target, entry_point, defines: &defines, verify: false, ..Options::default() };
    options.set_flag_word(flags.parse()?);
    options.after_stage = Some(|stage| LAPS.with_borrow_mut(|laps| laps.push((stage, Instant::now()))));

    let main = files.next().ok_or("a request needs a file")?;
    let mut includes = |_: Include| files.next().ok_or_else(String::new);
    let start = Instant::now();
    let has_compiled = umbrage::compile_for(profile, main, &options, &mut includes).output.is_some();
    let mut line = format!("{name}\t{}", start.elapsed().as_nanos());
    LAPS.with_borrow_mut(|laps| {
        laps.drain(..).fold(start, |last, (stage, time)| {
            line += &format!("\t{stage}={}", (time - last).as_nanos());
            time
        })
    });
    if has_compiled {
        println!("{line}");
    }
    Ok(())
}
