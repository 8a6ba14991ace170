//! Replaces each call with the code of its function.

use umbrage_base::{Diagnostic, Span};

use crate::{
    Builder, EntryPoint, Flags, Function, Inst, Op, Operand, Program, Role, TargetKind, Traits, Type,
    Variable,
};

const MOST_INSTRUCTIONS: usize = 1 << 20;
const DEEPEST_CALL: usize = 256;

/// Leaves a program with only the functions of its entry point. It comes before [`to_ssa`](super::to_ssa), so no
/// function may have `param`s.
pub fn inline(program: &mut Program) -> Result<(), Diagnostic> {
    if program.functions.iter().all(|function| function.role != Role::Callee) {
        return Ok(());
    }
    let mut functions = Vec::new();
    for root in program.entry_point.functions().map(|at| &program.functions[at]) {
        let builder = Builder::new(root.role, root.insts.len());
        let mut inliner = Inliner { functions: &program.functions, builder, budget: MOST_INSTRUCTIONS };
        inliner.copy(root, None)?;
        functions.push(inliner.builder.function);
    }
    program.entry_point = EntryPoint::of(program.interface.profile.stage, &functions);
    program.functions = functions;
    Ok(())
}

struct Inliner<'a> {
    functions: &'a [Function],
    builder: Builder,
    budget: usize,
}

/// The call whose function is being copied.
#[derive(Clone, Copy)]
struct CallSite<'a> {
    arguments: &'a [Operand],
    /// The block that a `return` leaves.
    exit: u32,
    /// The variable that takes the result.
    result: Option<u32>,
    depth: usize,
}

impl Inliner<'_> {
    fn copy(&mut self, from: &Function, site: Option<CallSite>) -> Result<(), Diagnostic> {
        let left = self.budget.checked_sub(from.insts.len() + from.variables.len());
        self.budget = left
            .ok_or_else(|| Diagnostic::limit(Span::NONE, "instructions after inlining", MOST_INSTRUCTIONS))?;
        let first_variable = self.builder.function.variables.len() as u32;
        self.builder.function.variables.extend_from_slice(&from.variables);
        self.builder.function.strict |= from.strict;
        let (mut values, mut labels) = (vec![Operand::NONE; from.insts.len()], vec![0; from.insts.len()]);
        let mut position = 0;
        while let Some(&inst) = from.insts.get(position) {
            // What follows a call that never returns is left out.
            if !self.builder.is_reachable() && !inst.op.is(Traits::SEPARATES) {
                position = if inst.op.is(Traits::OPENS) { inst.target as usize } else { position } + 1;
                continue;
            }
            let operands: Vec<_> =
                from.operands(&inst).iter().map(|&it| self.operand(from, &values, it)).collect();
            let builder = &mut self.builder;
            builder.origin = inst.origin;
            match (inst.op, site) {
                (Op::Nop, _) => {}
                (op, _) if op.is(Traits::OPENS) => labels[position] = builder.open(op, inst.flags, &operands),
                (Op::Else | Op::Case, _) => builder.arm(inst.op, &operands),
                (Op::End, _) => _ = builder.close(),
                (Op::Break | Op::Continue, _) => builder.jump(inst.op, labels[inst.target as usize], &[]),
                (Op::Return, Some(site)) => builder.jump(Op::Break, site.exit, &[]),
                (Op::Return, None) => builder.ret(),
                (Op::Argument, Some(site)) => values[position] = site.arguments[inst.target as usize],
                (Op::Result, Some(CallSite { result: Some(result), .. })) => {
                    let store = Inst::new(Op::StoreVariable, Type::VOID).on(result);
                    builder.emit(store.masked(operands[0].ty().mask()), &[Operand::NONE, operands[0]]);
                }
                (Op::Call, _) => {
                    values[position] = self.call(&inst, &operands, site.map_or(1, |it| it.depth + 1))?
                }
                (op, _) => {
                    let shift = if op.target_kind() == TargetKind::Variable { first_variable } else { 0 };
                    values[position] = builder.emit(inst.on(inst.target + shift), &operands);
                }
            }
            position += 1;
        }
        Ok(())
    }

    fn call(&mut self, call: &Inst, arguments: &[Operand], depth: usize) -> Result<Operand, Diagnostic> {
        if depth > DEEPEST_CALL {
            return Err(Diagnostic::limit(Span::NONE, "nested calls", DEEPEST_CALL));
        }
        let result =
            (call.ty != Type::VOID).then(|| self.builder.function.add_variable(Variable::new(call.ty, 1)));
        let exit = self.builder.open(Op::Block, Flags::empty(), &[]);
        self.copy(&self.functions[call.target as usize], Some(CallSite { arguments, exit, result, depth }))?;
        self.builder.close();
        Ok(result.filter(|_| self.builder.is_reachable()).map_or(Operand::NONE, |result| {
            self.builder.emit(Inst::new(Op::LoadVariable, call.ty).on(result), &[Operand::NONE])
        }))
    }

    fn operand(&mut self, from: &Function, values: &[Operand], old: Operand) -> Operand {
        let Some(position) = old.value.inst() else {
            return from.constant(old).map_or(old, |&constant| self.builder.function.intern(constant));
        };
        let lanes =
            self.builder.swizzle(values[position], (0..old.width()).map(|lane| old.swizzle.get(lane)));
        self.builder.modify(lanes, old.modifier)
    }
}
