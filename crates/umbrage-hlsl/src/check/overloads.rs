//! The program's own functions, and the choice among those of one name.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashSet;
use umbrage_base::{Arena, List};
use umbrage_hlsl_ir::{ExprId, FunctionId, Modifiers, Module, Scalar, StructId, TypeId, VariableId};

use super::ScopeSymbol;
use super::templates::{Arguments, LazyBody, TemplateId};
use super::type_rules::TypeRules;
use crate::ast::Attribute;

/// What the checker knows of each function, beyond what the IR holds.
pub(super) struct FunctionTable {
    facts: Arena<FunctionId, FunctionFacts>,
    /// Each overload, and those that were declared before it.
    sets: Arena<OverloadSet, (Overload, Option<OverloadSet>)>,
    /// A hash of the parameters of each overload, so that a new one need not be compared with all before it.
    pub(super) signatures: FxHashSet<u64>,
}

umbrage_base::handle! {
    /// The functions and function templates that one name stands for.
    pub(super) struct OverloadSet;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overload {
    Function(FunctionId),
    Template(TemplateId),
}

pub(super) struct FunctionFacts {
    /// The template and the arguments that it is an instance of.
    pub(super) origin: Option<(TemplateId, Arguments)>,
    pub(super) lazy: Option<LazyBody>,
    /// The struct whose member it is.
    pub(super) owner: Option<StructId>,
    pub(super) has_this: bool,
    pub(super) is_defined: bool,
    /// It is neither `static` nor `inline`.
    pub(super) is_external: bool,
    pub(super) inline: Option<Box<super::inline_spirv::InlineDeclaration>>,
    pub(super) attributes: List<Attribute>,
}

impl FunctionTable {
    pub(super) fn with_capacity(functions: usize) -> Self {
        Self {
            facts: Arena::with_capacity(functions),
            sets: Arena::with_capacity(functions),
            signatures: FxHashSet::default(),
        }
    }

    pub(super) fn push(&mut self, facts: FunctionFacts) {
        self.facts.push(facts);
    }

    /// The set that has one more overload.
    pub(super) fn extended(&mut self, set: Option<OverloadSet>, overload: Overload) -> OverloadSet {
        self.sets.push((overload, set))
    }

    /// The overloads that a symbol stands for, last first.
    pub(super) fn members(&self, symbol: Option<ScopeSymbol>) -> impl Iterator<Item = Overload> {
        let set = if let Some(ScopeSymbol::Functions(set)) = symbol { Some(set) } else { None };
        std::iter::successors(set, |&set| self.sets[set].1).map(|set| self.sets[set].0)
    }

    /// The parameters that a call has arguments for: all but `this`.
    pub(super) fn explicit_parameters<'m>(
        &self,
        module: &'m Module,
        function: FunctionId,
    ) -> &'m [VariableId] {
        &module.parameters(function)[usize::from(self[function].has_this)..]
    }
}

impl Index<FunctionId> for FunctionTable {
    type Output = FunctionFacts;

    fn index(&self, function: FunctionId) -> &FunctionFacts {
        &self.facts[function]
    }
}

impl IndexMut<FunctionId> for FunctionTable {
    fn index_mut(&mut self, function: FunctionId) -> &mut FunctionFacts {
        &mut self.facts[function]
    }
}

/// What an argument undergoes on its way to a parameter, mildest first. One step of a kind outweighs any number
/// of milder ones.
#[derive(Clone, Copy)]
enum ConversionStep {
    Broadcast,
    Widening,
    Narrowing,
    ChangeOfSign,
    /// To a type that arithmetic would convert to the argument's.
    Demotion,
    Promotion,
    Truncation,
}

impl ConversionStep {
    fn cost(self) -> u128 {
        1 << (16 * self as u32)
    }
}

fn scalar_cost(from: Scalar, to: Scalar) -> u128 {
    let step = match (from, to) {
        _ if from == to => return 0,
        (Scalar::LiteralInt64, _) => return scalar_cost(Scalar::LiteralInt, to),
        (Scalar::LiteralInt, Scalar::Int | Scalar::Uint) => return 0,
        (Scalar::LiteralFloat, Scalar::Half | Scalar::Float | Scalar::Double) => return 0,
        (Scalar::LiteralInt, _) if !to.is_float() && to != Scalar::Bool => ConversionStep::Narrowing,
        (Scalar::LiteralFloat, _) if to.is_float() => ConversionStep::Narrowing,
        (Scalar::Int, Scalar::Uint) | (Scalar::Uint, Scalar::Int) => ConversionStep::ChangeOfSign,
        (Scalar::Int16, Scalar::Int | Scalar::Int64)
        | (Scalar::Uint16, Scalar::Uint | Scalar::Uint64)
        | (Scalar::Int, Scalar::Int64)
        | (Scalar::Uint, Scalar::Uint64) => ConversionStep::Widening,
        (Scalar::Min12Int | Scalar::Min16Int, Scalar::Int) | (Scalar::Min16Uint, Scalar::Uint) => {
            ConversionStep::Widening
        }
        _ if from.is_float() && to.is_float() => {
            if to > from {
                ConversionStep::Widening
            } else {
                ConversionStep::Narrowing
            }
        }
        (Scalar::Bool | Scalar::Int | Scalar::Uint, Scalar::Half) => {
            return ConversionStep::Promotion.cost() + ConversionStep::Narrowing.cost();
        }
        _ if to > from => ConversionStep::Promotion,
        _ => ConversionStep::Demotion,
    };
    step.cost()
}

/// The outcome of comparing overloads.
#[derive(Clone, Copy)]
pub(super) enum OverloadChoice {
    None,
    One(FunctionId),
    Tie(FunctionId, FunctionId),
}

/// Ranks functions by the conversions that a call's arguments would need.
pub(super) struct OverloadResolver<'a> {
    pub(super) module: &'a Module,
    pub(super) functions: &'a FunctionTable,
    pub(super) rules: TypeRules<'a>,
}

impl OverloadResolver<'_> {
    pub(super) fn choose(
        &self,
        overloads: impl Iterator<Item = FunctionId>,
        operands: &[ExprId],
    ) -> OverloadChoice {
        let (mut choice, mut least) = (OverloadChoice::None, u128::MAX);
        for function in overloads {
            let parameters = self.functions.explicit_parameters(self.module, function);
            match (self.arguments_cost(parameters, operands), &choice) {
                (Some(cost), _) if cost < least => (choice, least) = (OverloadChoice::One(function), cost),
                (Some(cost), &OverloadChoice::One(other)) if cost == least => {
                    choice = OverloadChoice::Tie(function, other)
                }
                _ => {}
            }
        }
        choice
    }

    pub(super) fn arguments_cost(&self, parameters: &[VariableId], operands: &[ExprId]) -> Option<u128> {
        if parameters.len() != operands.len() {
            let has_default =
                |&parameter: &VariableId| self.module.variables[parameter].initialiser.is_some();
            parameters.get(operands.len()..)?.iter().all(has_default).then_some(())?;
        }
        parameters.iter().zip(operands).try_fold(0, |total, (&parameter, &operand)| {
            let (parameter, argument) = (&self.module.variables[parameter], self.module.exprs[operand].ty);
            if argument == parameter.ty || parameter.ty == TypeId::ERROR {
                return Some(total);
            }
            if parameter.is(Modifiers::OUT)
                && self.module.types.components(argument) != self.module.types.components(parameter.ty)
            {
                return None;
            }
            let inward =
                if parameter.is(Modifiers::IN) { self.conversion_cost(argument, parameter.ty)? } else { 0 };
            let outward =
                if parameter.is(Modifiers::OUT) { self.conversion_cost(parameter.ty, argument)? } else { 0 };
            Some(total + inward + outward)
        })
    }

    fn conversion_cost(&self, from: TypeId, to: TypeId) -> Option<u128> {
        if !self.rules.converts(from, to) {
            return None;
        }
        let is_enum = from.enumeration().is_some();
        let (Some(from), Some(to)) = (from.numeric(), to.numeric()) else {
            return Some(if self.rules.inherits(from, to) { ConversionStep::Demotion.cost() } else { 0 });
        };
        let reshaping = match from.components().cmp(&to.components()) {
            std::cmp::Ordering::Less => ConversionStep::Broadcast.cost(),
            std::cmp::Ordering::Equal => 0,
            std::cmp::Ordering::Greater => ConversionStep::Truncation.cost(),
        };
        Some(
            reshaping
                + if is_enum {
                    ConversionStep::Promotion.cost()
                } else {
                    scalar_cost(from.scalar, to.scalar)
                },
        )
    }
}
