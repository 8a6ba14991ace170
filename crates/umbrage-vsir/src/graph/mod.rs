//! Functions whose control flow is any graph, and the structurizer that makes trees of them.
//!
//! A graph is a [`Function`] with no constructs. Its first block starts at its start, and each other at a `label`,
//! which its `param`s follow. A block ends with `return`, or with a `goto` after any number of pairs of `when` and
//! `goto`. All the `when`s of a block test one int against distinct constants, or there is one and it tests a bool. A
//! value can be read wherever its definition dominates. A graph prints, parses, verifies and runs as a tree does.
//!
//! ```
//! let mut program = umbrage_vsir::parse(
//!     "vs_6_0
//!      input N type=uint mask=x
//!      output N type=uint mask=x
//!      main
//!        %n = int load_input @0
//!        goto head 1
//!        head: label
//!        %power = int param
//!        %twice = int shl %power, 1
//!        %more = bool ult %twice, %n
//!        when %more
//!        goto head %twice
//!        goto done
//!        done: label
//!        store_output @0.x %twice
//!        return",
//! )?;
//! umbrage_vsir::graph::structurize(&mut program.functions[0])?;
//! umbrage_vsir::verify(&program)?;
//! assert!(program.to_string().contains("L0: loop 1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blocks;
mod dominators;
mod emit;
mod flow;
mod irreducible;
mod plan;
mod repair;

use std::fmt;

use self::blocks::Graph;
use self::dominators::Dominators;
use self::plan::TreePlan;
use crate::Function;

/// SPIR-V allows 1,023 constructs inside each other, and the back end adds a few.
pub const MOST_NESTING: usize = 1000;
/// Finding dominators is quadratic where a long chain of blocks all exit to one.
pub const MOST_BLOCKS: usize = 1 << 14;

/// Why a graph has no tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It breaks a rule of graphs, which this names.
    Malformed(&'static str),
    /// The tree would have more than [`MOST_NESTING`] constructs inside each other.
    TooDeep,
    /// More than [`MOST_BLOCKS`] can be reached.
    TooManyBlocks,
    /// The tree would pass far more values around than the graph has.
    TooLarge,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed(rule) => f.write_str(rule),
            Self::TooDeep => {
                write!(f, "past the limit of {MOST_NESTING} branches and loops inside each other")
            }
            Self::TooManyBlocks => write!(f, "past the limit of {MOST_BLOCKS} blocks in a function"),
            Self::TooLarge => f.write_str("past the limit on the values that structured branches may add"),
        }
    }
}

impl std::error::Error for Fault {}

/// The work that may still be done, so that time and memory stay in proportion to the function.
struct WorkBudget(usize);

impl WorkBudget {
    fn of(function: &Function) -> Self {
        Self((1 << 20) + 64 * (function.insts.len() + function.all_operands().len()))
    }

    fn spend(&mut self, work: usize) -> Result<(), Fault> {
        self.0 = self.0.checked_sub(work).ok_or(Fault::TooLarge)?;
        Ok(())
    }
}

/// Turns a graph into a tree in the form that back ends take. No block is copied.
///
/// Threads that part meet again at the first block that both paths lead to and the branch dominates, and those that
/// leave a loop meet after it. Where a jump cannot be a `break` or a `continue`, its destination becomes a value that
/// later code tests.
pub fn structurize(function: &mut Function) -> Result<(), Fault> {
    let mut budget = WorkBudget::of(function);
    let mut graph = Graph::new(function)?;
    let mut dominators = Dominators::new(&graph);
    if irreducible::add_dispatchers(function, &graph, &dominators, &mut budget)? {
        graph = Graph::new(function)?;
        dominators = Dominators::new(&graph);
    }
    let plan = TreePlan::new(function, &graph, &dominators, &mut budget)?;
    let repairs = repair::find(function, &graph, &dominators, &plan, &mut budget)?;
    *function = emit::emit(function, &graph, &plan, &repairs, budget)?;
    Ok(())
}

/// Checks the rules of graphs.
pub(crate) fn check(function: &Function) -> Result<(), Fault> {
    let graph = Graph::new(function)?;
    repair::for_each_far_use(function, &graph, &Dominators::new(&graph), |_, _, _| Ok(()))
}
