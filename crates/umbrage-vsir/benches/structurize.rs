//! Prints the structurizer's time for each block, as graphs grow.

#[path = "../tests/shapes/mod.rs"]
mod shapes;

use shapes::{FAMILIES, program};
use umbrage_vsir::graph::structurize;

fn main() {
    for (index, family) in FAMILIES.into_iter().enumerate() {
        let times = [300, 1000, 3000].map(|blocks| {
            let graph = program(1, |random| family(random, blocks));
            let time = |_| {
                let (mut function, start) = (graph.functions[0].clone(), std::time::Instant::now());
                structurize(&mut function).unwrap();
                start.elapsed() / blocks as u32
            };
            (0..20).map(time).min()
        });
        println!("family {index}, at 300, 1,000 and 3,000 blocks: {times:?}");
    }
}
