//! The structurizer, on seeded random graphs and on shapes whose tree is known.

mod shapes;

use shapes::{FAMILIES, program, random_shape};
use umbrage_vsir::graph::{Fault, structurize};
use umbrage_vsir::interpreter::{Invocation, Machine, Results};
use umbrage_vsir::{Op, Program, parse, verify};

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
        for (position, inst) in (0..).zip(function.insts()) {
            let is_loop = |&&opener: &&u32| function.insts()[opener as usize].op == Op::Loop;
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

#[test]
fn trees_grow_in_proportion_to_their_graphs() {
    for (index, family) in FAMILIES.into_iter().enumerate() {
        let [small, large] = [300, 3000].map(|blocks| {
            let graph = program(1, |random| family(random, blocks));
            let tree = structured(&graph).unwrap();
            assert_eq!(run(&graph), run(&tree));
            tree.functions[0].insts().len() + tree.functions[0].all_operands().len()
        });
        assert!(large < small * 14, "family {index} grows from {small} to {large}");
    }
}

fn markers(shape: &[&[usize]]) -> String {
    let tree = structured(&program(1, |_| shape.iter().map(|targets| targets.to_vec()).collect())).unwrap();
    let ops = tree.functions[0].insts().iter().map(|inst| inst.op);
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

#[test]
fn a_graph_past_the_limit_on_blocks_is_refused() {
    let chain = |blocks| {
        let labels: String = (1..blocks).map(|block| format!("goto b{block}\nb{block}: label\n")).collect();
        structurize(&mut parse(&format!("vs_6_0\nmain\n{labels}return")).unwrap().functions[0])
    };
    assert_eq!(chain(umbrage_vsir::graph::MOST_BLOCKS), Ok(()));
    assert_eq!(chain(umbrage_vsir::graph::MOST_BLOCKS + 1), Err(Fault::TooManyBlocks));
}

#[test]
fn a_back_edge_with_two_exits_becomes_a_loop() {
    let text = "vs_6_0\ninput N type=uint mask=x\noutput N type=uint mask=x\nmain
        %n = int load_input @0\ngoto head 1
        head: label\n%power = int param\n%found = bool ieq %power, %n\nwhen %found\ngoto done 0\ngoto step
        step: label\n%twice = int shl %power, 1\n%more = bool ult %twice, %n\nwhen %more\ngoto head %twice\ngoto done %twice
        done: label\n%result = int param\nstore_output @0.x %result\nreturn";
    insta::assert_snapshot!(structured(&parse(text).unwrap()).unwrap().functions[0].to_string());
}
