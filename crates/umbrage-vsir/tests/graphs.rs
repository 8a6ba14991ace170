//! The structurizer, on seeded random graphs and on shapes whose tree is known.

use std::fmt::Write;

use fastrand::Rng;
use umbrage_vsir::graph::{Fault, structurize};
use umbrage_vsir::interpreter::{Invocation, Machine, Results};
use umbrage_vsir::{Op, Program, parse, verify};

/// The destinations of each block. The last block returns, and so does one with none.
type Shape = Vec<Vec<usize>>;

fn random_shape(random: &mut Rng, blocks: usize, reach: usize) -> Shape {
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

fn program(seed: u64, shape: impl Fn(&mut Rng) -> Shape) -> Program {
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

fn run(program: &Program) -> Vec<Results> {
    let invocation =
        |input: u32| Invocation { inputs: vec![vec![[input * 40503; 4]]; 2], ..Invocation::default() };
    Machine::new(program, Default::default()).run(&Vec::from_iter((0..12).map(invocation))).unwrap()
}

fn structured(graph: &Program) -> Result<Program, Fault> {
    verify(graph).unwrap();
    let mut tree = graph.clone();
    tree.functions.iter_mut().try_for_each(structurize)?;
    verify(&tree).unwrap_or_else(|error| panic!("{error}\n{graph}\n{tree}"));
    for function in &tree.functions {
        let mut breakables = Vec::new();
        for (position, inst) in (0..).zip(&function.insts) {
            let is_loop = |&&opener: &&u32| function.insts[opener as usize].op == Op::Loop;
            match inst.op {
                Op::Loop | Op::Switch => breakables.push(position),
                Op::End => _ = breakables.pop_if(|opener| *opener == inst.target),
                Op::Continue => assert_eq!(breakables.iter().rfind(is_loop), Some(&inst.target)),
                Op::Break => assert!(breakables.last().is_none_or(|&opener| opener <= inst.target)),
                op => assert!(!matches!(op, Op::Block | Op::Label | Op::Goto)),
            }
        }
    }
    Ok(tree)
}

#[test]
fn random_graphs_compute_the_same_as_their_trees() {
    for seed in 0..400 {
        let graph = program(seed, |random| {
            let (blocks, reach) = (random.usize(2..40), random.usize(1..12));
            random_shape(random, blocks, reach)
        });
        let tree = structured(&graph).unwrap();
        assert_eq!(run(&graph), run(&tree), "seed {seed}\n{graph}\n{tree}");
        assert_eq!(parse(&graph.to_string()).unwrap().to_string(), graph.to_string());
    }
}

/// Shapes that stress a structurizer: random, exits to one block, fall-through, and loops with far exits.
const FAMILIES: [fn(&mut Rng, usize) -> Shape; 4] = [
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

#[test]
fn trees_grow_in_proportion_to_their_graphs() {
    for (index, family) in FAMILIES.into_iter().enumerate() {
        let [small, large] = [300, 3000].map(|blocks| {
            let graph = program(1, |random| family(random, blocks));
            let tree = structured(&graph).unwrap();
            assert_eq!(run(&graph), run(&tree));
            tree.functions[0].insts.len() + tree.functions[0].all_operands().len()
        });
        assert!(large < small * 14, "family {index} grows from {small} to {large}");
    }
}

/// `cargo test --release -p umbrage-vsir --test graphs -- --ignored --nocapture`
#[test]
#[ignore = "a benchmark"]
fn time_for_each_block() {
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

fn markers(shape: &[&[usize]]) -> String {
    let tree = structured(&program(1, |_| shape.iter().map(|targets| targets.to_vec()).collect())).unwrap();
    let ops = tree.functions[0].insts.iter().map(|inst| inst.op);
    let markers =
        ops.filter(|op| matches!(op, Op::If | Op::Loop | Op::Switch | Op::Case | Op::End | Op::Continue));
    Vec::from_iter(markers.map(Op::name)).join(" ")
}

#[test]
fn plain_constructs_come_back() {
    assert_eq!(markers(&[&[1, 2], &[3], &[3], &[]]), "if end");
    assert_eq!(markers(&[&[1, 2, 3], &[4], &[4], &[4], &[]]), "switch case case case end");
    assert_eq!(markers(&[&[1], &[2, 4], &[3, 4], &[1], &[]]), "loop if end if end continue end");
}

#[test]
fn a_value_must_dominate_its_uses() {
    let text = "vs_6_0\nmain\nwhen true\ngoto a\ngoto b\na: label\n%x = int copy 1\ngoto b\nb: label\n%y = int ineg %x\nreturn";
    assert!(matches!(structurize(&mut parse(text).unwrap().functions[0]), Err(Fault::Malformed(_))));
}

#[test]
fn lanes_that_leave_a_loop_meet_after_it() {
    let mut program = parse(
        "vs_6_0
         output A type=uint mask=xy
         main
           %lane = int lane_index
           goto head 0, 0
           head: label
           %trip = int param
           %seen = int param
           %here = int wave_reduce @iadd 1
           %total = int iadd %seen, %here
           %next = int iadd %trip, 1
           %done = bool ieq %trip, %lane
           when %done
           goto after
           goto head %next, %total
           after: label
           %all = int wave_reduce @iadd 1
           store_output @0.x %total
           store_output @0.y %all
           return",
    )
    .unwrap();
    structurize(&mut program.functions[0]).unwrap();
    let outputs = Vec::from_iter(run(&program).iter().map(|it| it.vertices[0].outputs[0]).take(3));
    assert_eq!(outputs, [12, 23, 33].map(|total| [Some(total), Some(12), None, None]));
}
