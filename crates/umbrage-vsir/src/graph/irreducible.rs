//! Gives each cycle one entry, without copying code.
//!
//! A cycle with several entries runs through blocks that have one immediate dominator. Each such set gets a new block,
//! the dispatcher, through which all edges to the set then go, saying which member they mean. No member dominated
//! another, so every value still dominates its uses, and a member's own loop stays as it is.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::blocks::Graph;
use super::dominators::Dominators;
use super::flow::slots;
use super::{Fault, WorkBudget};
use crate::{Constant, Function, Inst, Op, Operand, Type};

/// Says whether it added any.
pub(super) fn add_dispatchers(
    function: &mut Function,
    graph: &Graph,
    dominators: &Dominators,
    budget: &mut WorkBudget,
) -> Result<bool, Fault> {
    if dominators.is_reducible(graph) {
        return Ok(false);
    }
    let place = |parent: u32, block: u32| (parent, dominators.order(block));
    let mut children = Vec::from_iter(graph.numbers().skip(1));
    children.sort_unstable_by_key(|&block| place(dominators.parents[block as usize], block));
    let (mut entering, mut between_siblings) = (vec![Vec::new(); graph.blocks.len()], Vec::new());
    for (source, edge) in
        graph.numbers().flat_map(|block| graph.edges(block).iter().map(move |edge| (block, edge)))
    {
        let parent = dominators.parents[edge.to as usize];
        if dominators.dominates(edge.to, source) {
            continue;
        }
        entering[edge.to as usize].push(edge.goto as usize);
        if source != parent {
            let after = children
                .partition_point(|&it| place(dominators.parents[it as usize], it) <= place(parent, source));
            between_siblings.push((children[after - 1], edge.to));
        }
    }
    for set in
        kosaraju_scc(&DiGraph::<(), ()>::from_edges(between_siblings)).iter().filter(|set| set.len() > 1)
    {
        let members = set.iter().map(|member| {
            let label = graph.blocks[member.index()].params.start - 1;
            (label, &entering[member.index()][..])
        });
        add_dispatcher(function, &Vec::from_iter(members), budget)?;
    }
    Ok(true)
}

/// Each member is its label and the `goto`s that enter it. Their `param`s share the dispatcher's.
fn add_dispatcher(
    function: &mut Function,
    members: &[(u32, &[usize])],
    budget: &mut WorkBudget,
) -> Result<(), Fault> {
    let own_slots = |function: &Function, label: u32| {
        Vec::from_iter(slots(function.params(label as usize).map(|param| function.insts[param].ty)))
    };
    let mut all = Vec::from_iter(members.iter().flat_map(|&(label, _)| own_slots(function, label)));
    all.sort_unstable();
    all.dedup();
    let dispatcher = function.insts.len() as u32;
    function.push(Inst::new(Op::Label, Type::VOID), &[]);
    let params = Vec::from_iter(all.iter().map(|slot| function.push(Inst::new(Op::Param, slot.ty()), &[])));
    let selector = function.push(Inst::new(Op::Param, Type::INT), &[]);
    let zeros =
        Vec::from_iter(all.iter().map(|slot| function.intern(Constant { ty: slot.ty(), bits: [0; 4] })));
    for (index, &(label, gotos)) in members.iter().enumerate() {
        let places =
            Vec::from_iter(own_slots(function, label).iter().map(|slot| all.partition_point(|it| it < slot)));
        let number = function.intern(Constant { ty: Type::INT, bits: [index as u64, 0, 0, 0] });
        for &goto in gotos {
            budget.spend(zeros.len())?;
            let mut arguments: Vec<Operand> = [&zeros[..], &[number]].concat();
            places
                .iter()
                .zip(function.operands(&function.insts[goto]))
                .for_each(|(&at, &given)| arguments[at] = given);
            function.replace(goto, Op::Goto, &arguments);
            function.insts[goto].target = dispatcher;
        }
        if index + 1 < members.len() {
            function.push(Inst::new(Op::When, Type::VOID), &[selector, number]);
        }
        function.push(
            Inst::new(Op::Goto, Type::VOID).on(label),
            &Vec::from_iter(places.iter().map(|&at| params[at])),
        );
    }
    Ok(())
}
