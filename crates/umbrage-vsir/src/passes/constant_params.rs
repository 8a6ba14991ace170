//! Finds the `param`s that hold one constant on every path, such as a flag that a loop only sets to what it already is.
//! The builder cannot see these, since it makes a loop's `param`s before their later values.

use rustc_hash::FxHashMap;

use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Function, Op, Operand, ops};

/// What has been seen to reach a `param`.
#[derive(Clone, Copy, PartialEq)]
enum Reaching {
    Constant(Operand),
    Several,
}

/// Puts constants in the place of such `param`s, folds what follows, and says whether there were any.
pub fn constant_params(function: &mut Function) -> bool {
    if !function.may_have(ops![Loop]) {
        return false;
    }
    let reaching = find_reaching(function);
    if reaching.values().all(|&it| it == Reaching::Several) {
        return false;
    }
    *function = rewrite::run(&mut Substitute { rewriter: Rewriter::new(function), reaching });
    true
}

fn find_reaching(function: &Function) -> FxHashMap<usize, Reaching> {
    // Pairs of a `param` and another that it is passed to.
    let (mut passes, mut pending) = (Vec::new(), Vec::new());
    for (position, inst) in function.insts.iter().enumerate() {
        let marker = match inst.op {
            Op::Loop => position,
            Op::Break | Op::Continue => function.destination(inst),
            _ => continue,
        };
        for (param, &argument) in function.params(marker).zip(function.operands(inst)) {
            let argument = match function.definition(argument) {
                Some(copy) if copy.is_plain_copy() && argument == Operand::whole(argument.value, copy.ty) => {
                    function.operand(copy, 0)
                }
                _ => argument,
            };
            match argument.value.inst().map(|source| (source, &function.insts[source])) {
                None => pending.push((param, Reaching::Constant(argument))),
                Some((source, it))
                    if it.op == Op::Param && argument == Operand::whole(argument.value, it.ty) =>
                {
                    passes.push((source, param));
                }
                Some(_) => pending.push((param, Reaching::Several)),
            }
        }
    }
    passes.sort_unstable();
    let mut reaching = FxHashMap::default();
    while let Some((param, arriving)) = pending.pop() {
        let old = reaching.get(&param).copied();
        let new = if old.is_none_or(|old| old == arriving) { arriving } else { Reaching::Several };
        if old != Some(new) {
            reaching.insert(param, new);
            let onward = passes[passes.partition_point(|it| it.0 < param)..].iter();
            pending.extend(onward.take_while(|it| it.0 == param).map(|it| (it.1, new)));
        }
    }
    reaching
}

struct Substitute {
    rewriter: Rewriter,
    reaching: FxHashMap<usize, Reaching>,
}

impl Rewrite for Substitute {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn bind(&mut self, marker: usize, values: &[Operand]) {
        self.rewriter.bind(marker, values);
        for param in self.rewriter.old.params(marker) {
            if let Some(&Reaching::Constant(constant)) = self.reaching.get(&param) {
                self.rewriter.replace_with_other(param, constant);
            }
        }
    }
}
