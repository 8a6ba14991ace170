//! Writes the tree that a plan describes, in one walk with no recursion.

use smallvec::SmallVec;

use super::blocks::{Edge, Graph, NONE};
use super::flow::Flow;
use super::plan::{BlockPlacement, TreePlan};
use super::repair::Repairs;
use super::{Fault, MOST_NESTING, WorkBudget};
use crate::{Builder, Flags, Function, Op, Operand, Results, Type};

/// With more jumps to one block than this, what comes before it goes in a loop of one trip, so that they can be
/// `break`s and need not nest.
const MOST_NESTED_JUMPS: usize = 24;

enum Task {
    /// Takes an edge of a block.
    Follow(u32, Edge),
    /// Goes on with a block that is not inline, for the threads that are on their way to it.
    Arrive(u32),
    /// Takes the other edge of the innermost `if`.
    Otherwise(u32, Edge),
    /// Gives the innermost `if` an `else` for the threads that are going elsewhere.
    Bypass(Box<Flow>),
    Case(u32, Edge),
    Close,
    CloseLoop,
}

struct OpenRegion {
    opener: u32,
    /// Where its arrivals begin.
    first_arrival: usize,
    /// The innermost loop, and whether a `break` here would leave it.
    innermost_loop: Option<Loop>,
    can_break: bool,
}

#[derive(Clone, Copy)]
struct Loop {
    opener: u32,
    /// The key that repeats it, or `NONE`; and the first key after it.
    repeat_key: u32,
    end_key: u32,
}

struct TreeEmitter<'a> {
    old: &'a Function,
    graph: &'a Graph,
    plan: &'a TreePlan,
    repairs: &'a Repairs,
    budget: WorkBudget,
    builder: Builder,
    /// What stands for each old value.
    map: Vec<Operand>,
    tasks: Vec<Task>,
    frames: Vec<OpenRegion>,
    /// The `break`s to open `if`s and switches, and those to open loops, with what goes through each.
    arrivals: [Vec<(u32, Flow)>; 2],
    /// There between blocks, wherever the code can be reached.
    flow: Option<Flow>,
}

pub(super) fn emit(
    function: &mut Function,
    graph: &Graph,
    plan: &TreePlan,
    repairs: &Repairs,
    budget: WorkBudget,
) -> Result<Function, Fault> {
    let mut builder = Builder::new(function.role, 0);
    let new = &mut builder.function;
    new.insts.reserve(function.insts.len() + 3 * graph.blocks.len());
    new.operands = umbrage_base::Pool::with_capacity(function.all_operands().len() + 4 * graph.blocks.len());
    new.strict = function.strict;
    new.variables = std::mem::take(&mut function.variables);
    new.constants = std::mem::take(&mut function.constants);
    new.constant_indices = std::mem::take(&mut function.constant_indices);
    let mut emitter = TreeEmitter {
        old: function,
        graph,
        plan,
        repairs,
        budget,
        builder,
        map: vec![Operand::NONE; function.insts.len()],
        tasks: Vec::with_capacity(16),
        frames: Vec::with_capacity(8),
        arrivals: Default::default(),
        flow: None,
    };
    emitter.enter(0, &[])?;
    while let Some(task) = emitter.tasks.pop() {
        emitter.run(task)?;
    }
    Ok(emitter.builder.finish())
}

impl TreeEmitter<'_> {
    fn run(&mut self, task: Task) -> Result<(), Fault> {
        match task {
            Task::Follow(from, edge) => return self.follow(from, edge),
            Task::Arrive(block) => return self.arrive(block),
            Task::Otherwise(from, edge) => {
                // If the first arm never goes on, the second need not be in the `if`.
                if self.flow.is_none() {
                    self.frames.pop();
                    self.builder.close();
                } else {
                    self.next_arm(Op::Else, &[]);
                    self.tasks.push(Task::Close);
                }
                return self.follow(from, edge);
            }
            Task::Bypass(flow) => {
                self.next_arm(Op::Else, &[]);
                self.flow = Some(*flow);
                return self.close(false);
            }
            Task::Case(from, edge) => {
                let test = &self.old.insts[edge.goto as usize - 1];
                self.next_arm(
                    Op::Case,
                    if test.op == Op::When { &self.old.operands(test)[1..] } else { &[] },
                );
                return self.follow(from, edge);
            }
            Task::Close => return self.close(false),
            Task::CloseLoop => self.close_loop()?,
        }
        Ok(())
    }

    fn operand(&mut self, old: Operand) -> Operand {
        let Some(position) = old.value.inst() else { return old };
        let new = self.builder.function.swizzled(self.map[position], old);
        self.builder.function.modified(new, old.modifier)
    }

    /// The old values that a jump to a block gives new ones, unless it repeats a loop.
    fn bound(&self, block: u32, repeats: bool) -> impl Iterator<Item = u32> + use<'_> {
        let repaired = self.repairs.get(&block).filter(|_| !repeats);
        self.graph.blocks[block as usize].params.clone().chain(repaired.into_iter().flatten().copied())
    }

    fn arguments(&self, flow: &Flow, key: u32) -> Results {
        let block = self.plan.blocks[key as usize];
        flow.arguments(
            self.bound(block, key != self.plan[block].key).map(|value| self.old.insts[value as usize].ty),
        )
    }

    fn open(&mut self, op: Op, flags: Flags, operands: &[Operand], keys: [u32; 2]) -> Result<(), Fault> {
        if self.frames.len() == MOST_NESTING {
            return Err(Fault::TooDeep);
        }
        let opener = self.builder.open(op, flags, operands);
        let (outer, can_break) =
            self.frames.last().map_or((None, false), |it| (it.innermost_loop, it.can_break));
        let (is_loop, [repeat_key, end_key]) = (op == Op::Loop, keys);
        self.frames.push(OpenRegion {
            opener,
            first_arrival: self.arrivals[usize::from(is_loop)].len(),
            innermost_loop: if is_loop { Some(Loop { opener, repeat_key, end_key }) } else { outer },
            can_break: is_loop || can_break && op == Op::If,
        });
        Ok(())
    }

    fn open_if(&mut self, condition: Operand, flags: Flags) -> Result<(), Fault> {
        self.open(Op::If, flags, &[condition], [NONE; 2])
    }

    /// Sends the flow, if there is any, to the end of a construct.
    fn leave(&mut self, opener: u32, is_loop: bool) {
        if let Some(flow) = self.flow.take() {
            self.arrivals[usize::from(is_loop)].push((self.builder.function.insts.len() as u32, flow));
            self.builder.jump(Op::Break, opener, &[]);
        }
    }

    fn next_arm(&mut self, op: Op, labels: &[Operand]) {
        self.leave(self.frames[self.frames.len() - 1].opener, false);
        self.builder.arm(op, labels);
    }

    fn close(&mut self, is_loop: bool) -> Result<(), Fault> {
        let Some(OpenRegion { opener, first_arrival, .. }) = self.frames.pop() else { return Ok(()) };
        self.leave(opener, is_loop);
        let arrivals = &mut self.arrivals[usize::from(is_loop)];
        self.flow = Flow::merge(&mut self.builder, opener, &mut arrivals[first_arrival..], &mut self.budget)?;
        arrivals.truncate(first_arrival);
        self.try_jump();
        Ok(())
    }

    /// The jump that would take the threads of a flow from here straight to where they are going, and its loop.
    fn direct_jump(&self, first: u32, only: Option<u32>) -> Option<(Op, u32)> {
        let frame = self.frames.last()?;
        match frame.innermost_loop? {
            around if only == Some(around.repeat_key) => Some((Op::Continue, around.opener)),
            around => (frame.can_break && first >= around.end_key).then_some((Op::Break, around.opener)),
        }
    }

    fn try_jump(&mut self) {
        let Some(flow) = &self.flow else { return };
        match self.direct_jump(flow.first(), flow.only()) {
            Some((Op::Continue, opener)) => {
                let arguments = self.arguments(flow, flow.first());
                self.builder.jump(Op::Continue, opener, &arguments);
                self.flow = None;
            }
            Some((_, opener)) => self.leave(opener, true),
            None => {}
        }
    }

    /// Takes the first destination out of a flow. Gives its arguments, and if there are others, the selector and
    /// their flow.
    fn split(&mut self, mut flow: Flow) -> (Results, Option<(Operand, Flow)>) {
        let (arguments, selector) = (self.arguments(&flow, flow.first()), flow.selector());
        if flow.only().is_some() {
            return (arguments, None);
        }
        flow.drop_first();
        let rest = flow.only().map(|key| Flow::new(key, &self.arguments(&flow, key)));
        (arguments, Some((selector, rest.unwrap_or(flow))))
    }

    fn compare(&mut self, op: Op, selector: Operand, key: u32) -> Operand {
        let key = self.builder.int(key);
        self.builder.function.push(crate::Inst::new(op, Type::BOOL), &[selector, key])
    }

    fn close_loop(&mut self) -> Result<(), Fault> {
        let around = self.frames.last().and_then(|frame| frame.innermost_loop);
        if let Some(Loop { opener, repeat_key, .. }) = around
            && let Some(flow) = self.flow.take_if(|flow| flow.first() == repeat_key)
        {
            let (arguments, rest) = self.split(flow);
            if let Some((selector, rest)) = rest {
                let leaves = self.compare(Op::INe, selector, repeat_key);
                self.builder.open(Op::If, Flags::empty(), &[leaves]);
                self.flow = Some(rest);
                self.leave(opener, true);
                self.builder.close();
            }
            self.builder.jump(Op::Continue, opener, &arguments);
        }
        self.close(true)
    }

    fn arrive(&mut self, block: u32) -> Result<(), Fault> {
        let key = self.plan[block].key;
        // Nothing arrives if a branch on a constant has cut the block off.
        let Some(flow) = self.flow.take_if(|flow| flow.first() == key) else { return Ok(()) };
        let (arguments, rest) = self.split(flow);
        if let Some((selector, rest)) = rest {
            let jumps = self.direct_jump(rest.first(), rest.only()).is_some();
            let condition = self.compare(if jumps { Op::INe } else { Op::IEq }, selector, key);
            self.open_if(condition, Flags::empty())?;
            if jumps {
                self.flow = Some(rest);
                self.try_jump();
                self.frames.pop();
                self.builder.close();
            } else {
                self.tasks.push(Task::Bypass(Box::new(rest)));
            }
        }
        self.enter(block, &arguments)
    }

    fn key_of(&self, from: u32, edge: Edge) -> Option<u32> {
        match self.plan[edge.to] {
            node if edge.to <= from => Some(node.repeat_key),
            node => (node.place != BlockPlacement::Inline).then_some(node.key),
        }
    }

    fn follow(&mut self, from: u32, edge: Edge) -> Result<(), Fault> {
        let old = self.old;
        let mut arguments = Results::new();
        for &argument in old.operands(&old.insts[edge.goto as usize]) {
            arguments.push(self.operand(argument));
        }
        let Some(key) = self.key_of(from, edge) else { return self.enter(edge.to, &arguments) };
        if let Some(repaired) = self.repairs.get(&edge.to).filter(|_| edge.to > from) {
            self.budget.spend(repaired.len())?;
            arguments.extend(repaired.iter().map(|&value| self.map[value as usize]));
        }
        self.flow = Some(Flow::new(key, &arguments));
        self.try_jump();
        Ok(())
    }

    fn enter(&mut self, block: u32, arguments: &[Operand]) -> Result<(), Fault> {
        let (old, plan, own) = (self.old, self.plan, &self.graph.blocks[block as usize]);
        let repaired = self.repairs.get(&block).into_iter().flatten().copied();
        own.params
            .clone()
            .chain(repaired)
            .zip(arguments)
            .for_each(|(value, &new)| self.map[value as usize] = new);
        let mut children = plan.children(block).peekable();
        if plan[block].is_header {
            self.tasks.extend(
                std::iter::from_fn(|| children.next_if(|&it| plan[it].place == BlockPlacement::AfterLoop))
                    .map(Task::Arrive),
            );
            self.tasks.push(Task::CloseLoop);
            let repeat_key = plan[block].repeat_key;
            self.open(
                Op::Loop,
                Flags::empty(),
                &arguments[..own.params.len()],
                [repeat_key, repeat_key + 1],
            )?;
            for param in own.params.clone() {
                let inst = &old.insts[param as usize];
                self.map[param as usize] = self.builder.param(inst.ty, inst.precision);
            }
        }
        let mut operands = SmallVec::<[Operand; 8]>::new();
        for position in own.params.end as usize..own.exit as usize {
            let inst = &old.insts[position];
            operands.clear();
            for &operand in old.operands(inst) {
                operands.push(self.operand(operand));
            }
            self.map[position] = self.builder.function.push(*inst, &operands);
        }
        let mut is_wrapped = false;
        for child in children {
            self.tasks.push(Task::Arrive(child));
            let is_switch = self.graph.edges(block).len() > 2;
            if !is_wrapped && !is_switch && self.graph.split_sources(child).0.len() > MOST_NESTED_JUMPS {
                self.tasks.push(Task::CloseLoop);
                self.open(Op::Loop, Flags::empty(), &[], [NONE, plan[child].key])?;
                is_wrapped = true;
            }
        }
        self.branch(block)
    }

    fn branch(&mut self, block: u32) -> Result<(), Fault> {
        let (edges, exit) =
            (self.graph.edges(block), &self.old.insts[self.graph.blocks[block as usize].exit as usize]);
        let tested =
            self.old.operands(exit).first().filter(|_| exit.op == Op::When).map(|&it| self.operand(it));
        match (edges, tested) {
            ([], _) => self.builder.ret(),
            (&[only, ..], None) => self.tasks.push(Task::Follow(block, only)),
            (&[taken, other], Some(condition)) if condition.ty() == Type::BOOL => {
                return self.two_ways(block, condition, exit.flags, [taken, other]);
            }
            (_, Some(selector)) => {
                self.open(Op::Switch, exit.flags, &[selector], [NONE; 2])?;
                self.tasks.push(Task::Close);
                self.tasks.extend(edges.iter().rev().map(|&edge| Task::Case(block, edge)));
            }
        }
        Ok(())
    }

    fn two_ways(
        &mut self,
        block: u32,
        mut condition: Operand,
        flags: Flags,
        mut edges: [Edge; 2],
    ) -> Result<(), Fault> {
        if let Some(holds) = self.builder.as_splat(condition) {
            self.tasks.push(Task::Follow(block, edges[usize::from(holds == 0)]));
            return Ok(());
        }
        let [first, second] = edges.map(|edge| self.key_of(block, edge));
        let jumps =
            |key: Option<u32>| key.and_then(|key| self.direct_jump(key, Some(key))).map(|jump| jump.0);
        let size = |edge: Edge, key: Option<u32>| key.map_or(self.plan[edge.to].size, |_| 0);
        // An arm that only jumps goes in the `if`, and of two such, the one that leaves the loop.
        if jumps(second).is_some() && jumps(first) != Some(Op::Break) {
            self.open_if(condition, flags)?;
            self.builder.arm(Op::Else, &[]);
            self.follow(block, edges[1])?;
            self.frames.pop();
            self.builder.close();
            self.tasks.push(Task::Follow(block, edges[0]));
            return Ok(());
        }
        // So does a small arm, which may turn out to return, so that a long run of such tests stays flat.
        if second.is_none() && size(edges[0], first) > 8 * size(edges[1], second) {
            condition = self.builder.function.push(crate::Inst::new(Op::Not, Type::BOOL), &[condition]);
            edges.reverse();
        }
        self.open_if(condition, flags)?;
        self.tasks.extend([Task::Otherwise(block, edges[1]), Task::Follow(block, edges[0])]);
        Ok(())
    }
}
