//! Checks that a module keeps the rules that [`ExprKind`] and [`StmtKind`] state. A fault here is the front end's.

use std::fmt;

use crate::{
    BinaryOp, Deref, DerefRoot, ExprId, ExprKind, Modifiers, Module, Numeric, Scalar, Selector, Shape,
    StmtId, StmtKind, TypeId, UnaryOp,
};

/// A rule that a module breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidModule {
    /// The function that breaks it.
    pub function: String,
    /// The expression that breaks it, as text.
    pub code: String,
    /// What should hold.
    pub rule: &'static str,
}

impl fmt::Display for InvalidModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in `{}`, `{}` breaks the rule that {}", self.function, self.code, self.rule)
    }
}

impl std::error::Error for InvalidModule {}

/// Checks every function of a module, whether or not an entry point reaches it.
pub fn verify(module: &Module) -> Result<(), InvalidModule> {
    module.functions.as_slice().iter().try_for_each(|function| {
        function
            .body
            .map_or(Ok(()), |body| verify_body(module, body, function.result, &module.names[function.name]))
    })
}

pub(crate) fn verify_body(
    module: &Module,
    body: StmtId,
    result: TypeId,
    name: &str,
) -> Result<(), InvalidModule> {
    let (mut statements, mut fault) = (vec![body], None);
    while let Some(statement) = statements.pop().filter(|_| fault.is_none()) {
        module.for_substatements(statement, |inner| statements.push(inner));
        module.for_expressions(statement, |root| {
            fault = fault.or(statement_rule(module, statement, root, result).err().map(|rule| (root, rule)));
            module.for_subexpressions(root, |id| {
                fault = fault.or(expr_rule(module, id).err().map(|rule| (id, rule)))
            });
        });
    }
    fault.map_or(Ok(()), |(id, rule)| {
        Err(InvalidModule { function: name.into(), code: module.print_expr(id), rule })
    })
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

/// Whether a value of one type can stand for the other as it is. A matrix's orientation does not matter.
fn agree(module: &Module, first: TypeId, second: TypeId) -> bool {
    let types = &module.types;
    match (first.numeric().zip(second.numeric()), types.array(first).zip(types.array(second))) {
        (Some((a, b)), _) if a.is_matrix() && b.is_matrix() => a == Numeric { shape: a.shape, ..b },
        (_, Some((a, b))) => (a.1 == b.1 || types.differ_in_bound(first, second)) && agree(module, a.0, b.0),
        _ => first == second,
    }
}

fn statement_rule(module: &Module, statement: StmtId, value: ExprId, result: TypeId) -> Verdict {
    let ty = module.exprs[value].ty;
    require(!matches!(module.exprs[value].kind, ExprKind::Reference(_)), "a reference is an argument")?;
    match module.stmts[statement].kind {
        StmtKind::Declare(variable) => require(
            agree(module, ty, module.variables[variable].ty),
            "an initialiser has its variable's type",
        ),
        StmtKind::Loop { condition, .. } if condition != Some(value) => Ok(()),
        StmtKind::If { .. } | StmtKind::Loop { .. } => require(ty == TypeId::BOOL, "a condition is one bool"),
        StmtKind::Switch { .. } => {
            require(matches!(ty, TypeId::INT | TypeId::UINT), "a selector is an int or a uint")
        }
        StmtKind::Return(_) => require(agree(module, ty, result), "a returned value has the function's type"),
        _ => Ok(()),
    }
}

fn expr_rule(module: &Module, id: ExprId) -> Verdict {
    let (kind, ty, types) = (module.exprs[id].kind, module.exprs[id].ty, &module.types);
    let type_of = |operand: ExprId| module.exprs[operand].ty;
    let has_type = |operand: ExprId, ty| agree(module, type_of(operand), ty);
    require(ty != TypeId::ERROR, "no type is an error")?;
    if let Some(deref) = kind.deref() {
        path_rule(module, deref)?;
        require(agree(module, module.deref_type(deref), ty), "a deref has its expression's type")?;
        let is_in_resource = || module.path(deref).any(|(outer, _)| types.is_object(outer));
        let is_place = matches!(kind, ExprKind::Load(_))
            || matches!(deref.root, DerefRoot::Variable(_))
            || is_in_resource();
        require(is_place, "a store goes to a variable or a resource")?;
    }
    if !matches!(kind, ExprKind::Call { .. } | ExprKind::Intrinsic(..) | ExprKind::Method(..)) {
        let mut has_reference = false;
        module.for_operands(id, |operand| {
            has_reference |= matches!(module.exprs[operand].kind, ExprKind::Reference(_))
        });
        require(!has_reference, "a reference is an argument")?;
    }
    match kind {
        ExprKind::Literal(_) => {
            require(ty.numeric().is_some_and(|it| it.shape == Shape::Scalar), "a literal is a scalar")
        }
        ExprKind::Construct(parts) => {
            let given: usize =
                module.expr_lists[parts].iter().map(|&part| types.components(type_of(part))).sum();
            require(given == types.components(ty), "a constructor has as many components as its operands")
        }
        ExprKind::Unary(op, value) => {
            let is_bool = ty.numeric().map(|it| it.scalar == Scalar::Bool);
            require(
                has_type(value, ty) && is_bool == Some(op == UnaryOp::Not),
                "an operand has its operator's type",
            )
        }
        ExprKind::Binary(op, left, right) => {
            let operand = type_of(left).numeric().filter(|_| has_type(right, type_of(left)));
            let operand = operand.ok_or("both operands have one numeric type")?;
            require(
                !matches!(op, BinaryOp::And | BinaryOp::Or) || operand.scalar == Scalar::Bool,
                "logic is on bools",
            )?;
            let gives = if op.gives_bool() { operand.with_scalar(Scalar::Bool) } else { operand };
            require(
                agree(module, gives.id(), ty),
                "an operator gives its operands' type, or bools if it compares",
            )
        }
        ExprKind::Select { condition, if_true, if_false }
        | ExprKind::Choice { condition, if_true, if_false } => {
            let test = type_of(condition).numeric().filter(|it| it.scalar == Scalar::Bool);
            let fits = test.is_some_and(|it| [1, types.components(ty)].contains(&it.components()));
            require(fits, "a choice has one bool, or one for each component")?;
            require(has_type(if_true, ty) && has_type(if_false, ty), "both arms have the result's type")
        }
        ExprKind::Assign { value, .. } => {
            require(has_type(value, ty), "a stored value has its target's type")
        }
        ExprKind::Update { value, .. } => {
            require(ty.numeric().and(type_of(value).numeric()).is_some(), "an update is numeric")
        }
        ExprKind::Comma(_, last) => require(has_type(last, ty), "a comma gives its last operand"),
        ExprKind::Call { function, arguments } => {
            require(
                module.parameters(function).len() == arguments.len(),
                "a call has an argument for each parameter",
            )?;
            require(
                agree(module, module.functions[function].result, ty),
                "a call gives its function's result",
            )?;
            module.parameters(function).iter().zip(&module.expr_lists[arguments]).try_for_each(
                |(&parameter, &argument)| {
                    let (parameter, kind) = (&module.variables[parameter], module.exprs[argument].kind);
                    let is_output = parameter.is(Modifiers::OUT);
                    require(
                        is_output == matches!(kind, ExprKind::Reference(_)),
                        "just the outputs of a call are references",
                    )?;
                    require(
                        is_output || has_type(argument, parameter.ty),
                        "an input has its parameter's type",
                    )
                },
            )
        }
        ExprKind::Method(_, operands) => {
            let object =
                module.expr_lists[operands].first().and_then(|&object| types.object(type_of(object)));
            require(object.is_some(), "a method's first operand is its object")
        }
        _ => Ok(()),
    }
}

fn path_rule(module: &Module, deref: Deref) -> Verdict {
    let types = &module.types;
    module.path(deref).try_for_each(|(outer, step)| match step.selector {
        Selector::Field(index) => {
            let field = types.fields(outer).get(index as usize);
            require(field.is_some_and(|field| field.ty == step.ty), "a field is one of its struct's")
        }
        Selector::Index(index) => {
            let is_integer = module.exprs[index]
                .ty
                .numeric()
                .is_some_and(|it| matches!(it.scalar, Scalar::Int | Scalar::Uint));
            require(is_integer, "an index is made of ints or uints")?;
            let element = types.array(outer).map(|it| it.0).or(types.object(outer).map(|it| it.element));
            require(
                element.map_or(outer.numeric().is_some(), |element| element == step.ty),
                "an index gives an element",
            )
        }
        Selector::Swizzle(swizzle) => {
            let count = outer.numeric().map_or(0, Numeric::components);
            let is_inside = swizzle.as_slice().iter().all(|&at| usize::from(at) < count);
            require(
                is_inside && types.components(step.ty) == swizzle.len.into(),
                "a swizzle picks components that exist",
            )
        }
        Selector::Cast => Ok(()),
    })
}
