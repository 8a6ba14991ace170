//! Seeded graphs, for the structurizer's tests and its benchmark.

use std::fmt::Write;

use fastrand::Rng;
use umbrage_vsir::{Program, parse};

/// The destinations of each block. The last block returns, and so does one with none.
pub(crate) type Shape = Vec<Vec<usize>>;

pub(crate) fn random_shape(random: &mut Rng, blocks: usize, reach: usize) -> Shape {
    let edges = |block: usize| {
        let count = [1, 1, 2, 2, 2, 2, 3, 5][random.usize(..8)];
        let mut targets = vec![block + 1];
        targets.extend((1..count).map(|_| match random.u8(..4) {
            0 => block.saturating_sub(random.usize(..reach)).max(1),
            _ => (block + 1 + random.usize(..reach)).min(blocks - 1),
        }));
        random.shuffle(&mut targets);
        if block + 1 == blocks || block > blocks / 2 && random.usize(..blocks) == 0 {
            Vec::new()
        } else {
            targets
        }
    };
    (0..blocks).map(edges).collect()
}

/// Each block mixes its number, its arguments and values of its dominators into a hash, which also picks its edge.
/// Fuel runs down, and then every block takes the edge that goes furthest.
fn function(random: &mut Rng, shape: &Shape, role: &str, load: &str, store: &str) -> String {
    let edges =
        shape.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (from as u32, to as u32)));
    let graph = petgraph::graph::DiGraph::<(), ()>::from_edges(edges);
    let dominators = petgraph::algo::dominators::simple_fast(&graph, 0.into());
    let extras = Vec::from_iter(shape.iter().map(|_| random.usize(..3)));
    let mut text = format!("{role}\n%h0 = int {load}\n%f0 = int copy {}\n", 4 * shape.len());
    for (block, targets) in shape.iter().enumerate() {
        let Some(above) = dominators.strict_dominators((block as u32).into()) else { continue };
        let above = Vec::from_iter(above.take(12).map(|node| node.index()).filter(|&other| other < block));
        if block > 0 {
            _ = writeln!(text, "b{block}: label\n%h{block} = int param\n%f{block} = int param");
            (0..extras[block]).for_each(|_| _ = writeln!(text, "%extra = int2 param"));
        }
        _ = writeln!(text, "%h = int imad %h{block}, 1664525, {}", block * 7919 + 1);
        if block > 0 && extras[block] > 0 {
            text += "%h = int xor %h, %extra.y\n";
        }
        if let Some(other) = random.choice(above) {
            _ = writeln!(text, "%h = int iadd %h, %v{other}.{}", ["x", "y"][random.usize(..2)]);
        }
        _ = writeln!(
            text,
            "%v{block} = int2 ushr %h.xx, int2(9, 17)\n%f = int iadd %f{block}, -1\n{store} %h"
        );
        let furthest = (0..targets.len()).max_by_key(|&index| targets[index]).unwrap_or(0);
        _ = writeln!(text, "%pick = int urem %v{block}.y, {}\n%dry = bool ilt %f, 0", targets.len().max(1));
        _ = writeln!(text, "%pick = int select %dry, {furthest}, %pick\n%first = bool ieq %pick, 0");
        for (index, &target) in targets.iter().enumerate() {
            match targets.len() {
                count if index + 1 == count => {}
                2 => text += "when %first\n",
                _ => _ = writeln!(text, "when %pick, {index}"),
            }
            let extra =
                [format!(", %v{block}.yx"), ", int2(3, 5)".into()][random.usize(..2)].repeat(extras[target]);
            _ = writeln!(text, "goto b{target} %h, %f{extra}");
        }
        text += if targets.is_empty() { "return\n" } else { "" };
    }
    text
}

pub(crate) fn program(seed: u64, shape: impl Fn(&mut Rng) -> Shape) -> Program {
    let random = &mut Rng::with_seed(seed);
    let mut make = |role, load, store| {
        let shape = shape(random);
        function(random, &shape, role, load, store)
    };
    let signatures = "input A type=uint mask=x\noutput B type=uint mask=x\n";
    let text = if seed.is_multiple_of(4) {
        format!("hs_6_0 input_vertices=2 output_vertices=2\n{signatures}patch_constant C type=uint mask=x\n")
            + &make("control_point", "load_input @0 1", "store_output @0.x")
            + &make("fork", "load_output @0 0", "store_patch_constant @0.x")
    } else {
        format!("vs_6_0\n{signatures}") + &make("main", "load_input @0", "store_output @0.x")
    };
    parse(&text).unwrap()
}

/// Shapes that stress a structurizer: random, exits to one block, fall-through, and loops with far exits.
pub(crate) const FAMILIES: [fn(&mut Rng, usize) -> Shape; 4] = [
    |random, blocks| random_shape(random, blocks, 6),
    |_, blocks| {
        (1..=blocks).map(|next| if next < blocks { vec![next, blocks - 1] } else { vec![] }).collect()
    },
    |_, blocks| {
        let rest = (2..=blocks).map(|next| Vec::from_iter((next < blocks).then_some(next)));
        std::iter::once((1..blocks).collect()).chain(rest).collect()
    },
    |_, blocks| {
        let edges = |block: usize| match block % 3 {
            _ if block + 1 == blocks => vec![],
            1 => vec![blocks - 1, block + 1],
            2 => vec![block - 1, block + 1],
            _ => vec![block + 1],
        };
        (0..blocks).map(edges).collect()
    },
];
