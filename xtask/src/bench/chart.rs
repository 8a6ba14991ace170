//! Draws each job's time against each reference compiler's, on logarithmic axes.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use super::clients::{Clients, Measurement};

use crate::Result;

/// Each tool of `peer`, and its title.
const RIVALS: [(&str, &str); 3] =
    [("vkd3d", "vkd3d, to byte code"), ("fxc", "FXC, to byte code"), ("glslang", "glslang, to SPIR-V")];
const DECADES: [&str; 7] = ["10 µs", "100 µs", "1 ms", "10 ms", "0.1 s", "1 s", "10 s"];
/// In pixels.
const DECADE: f64 = 45.0;
const SIDE: f64 = DECADE * (DECADES.len() - 1) as f64;
const MARGIN: f64 = 60.0;

pub(super) fn draw(clients: &Clients, list: &Path, ours: &Measurement, path: &Path) -> Result<()> {
    let (width, height) = (RIVALS.len() as f64 * (SIDE + MARGIN) + MARGIN / 2.0, SIDE / 2.0 + 2.0 * MARGIN);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='10'>\n\
         <rect width='100%' height='100%' fill='white'/>\n"
    );
    for (index, (tool, title)) in RIVALS.iter().enumerate() {
        let mut peer = Command::new("../shared/peers/peer");
        peer.arg(tool).arg(list).args(["--repeat", "1", "-o"]).arg(clients.folder.join(tool));
        let output = peer.output().map_err(|error| format!("cannot run {peer:?}: {error}"))?;
        let point = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
            [name, "ok", time] => Some((time.parse::<f64>().ok()? / 1e9, ours.jobs.get(name)?.seconds)),
            _ => None,
        };
        let points: Vec<_> = String::from_utf8_lossy(&output.stdout).lines().filter_map(point).collect();
        writeln!(
            svg,
            "<g transform='translate({} {})'>",
            MARGIN + index as f64 * (SIDE + MARGIN),
            height - MARGIN
        )?;
        panel(&mut svg, title, &points)?;
        svg += "</g>\n";
    }
    Ok(std::fs::write(path, svg + "</svg>\n")?)
}

/// The origin is the lower left. A point is the rival's seconds, and ours.
fn panel(svg: &mut String, title: &str, points: &[(f64, f64)]) -> std::fmt::Result {
    let (top, place) = (SIDE / 2.0, |seconds: f64| (seconds.log10() + 5.0) * DECADE);
    for (index, label) in DECADES.iter().enumerate() {
        let at = index as f64 * DECADE;
        writeln!(
            svg,
            "<path d='M{at} 0v-{top}' stroke='#ddd'/><text x='{at}' y='14' text-anchor='middle'>{label}</text>"
        )?;
        if at <= top {
            writeln!(
                svg,
                "<path d='M0 -{at}h{SIDE}' stroke='#ddd'/><text x='-4' y='-{at}' text-anchor='end'>{label}</text>"
            )?;
        }
    }
    for times in [1.0_f64, 10.0, 100.0] {
        let start = times.log10() * DECADE;
        writeln!(
            svg,
            "<path d='M{start} 0l{top} -{top}' stroke='#888'/><text x='{}' y='-{}'>{times}×</text>",
            start + top - 6.0,
            top + 4.0
        )?;
    }
    let dots: String = points
        .iter()
        .map(|&(theirs, ours)| format!("M{:.0} {:.0}h.1", place(theirs), -place(ours)))
        .collect();
    writeln!(svg, "<path d='{dots}' stroke='#26a' stroke-width='3' stroke-linecap='round' opacity='.7'/>")?;

    writeln!(svg, "<text x='{top}' y='34' text-anchor='middle' font-size='12'>{title}</text>")?;
    writeln!(svg, "<text y='-{}' font-size='12'>Umbrage, on {} jobs</text>", top + 24.0, points.len())
}
