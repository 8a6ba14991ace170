//! The passes, in order.

use umbrage_base::Diagnostic;
use umbrage_vsir::{Program, analysis, passes};

use crate::resources::Resources;
use crate::specialise::specialise;
use crate::varyings::{Entry, expression_entry, separate_varyings};
use crate::{ExprId, FunctionId, Module, Options, dump, faults};

umbrage_base::named_enum! {
    pub enum Pass {
        /// Gives each semantic an input or output variable of its own.
        Varyings = "varyings",
        /// Inlines, unrolls, folds, and resolves objects.
        Specialise = "specialise",
        /// Marks the variables that must live in memory.
        Indexable = "indexable",
        /// Finds what each loop and branch carries out.
        Liveness = "liveness",
        /// Makes SSA values of the other variables, drops dead code, and fixes the interface by what is left.
        Lower = "lower",
    }
}

/// Is called after each pass, for each function, with a way to get its result as text.
pub type Observer<'a> = &'a mut dyn FnMut(Pass, &dyn Fn() -> String);

/// Lowers one entry point of a module that has passed the type checker, adding to the module as it goes. Gives
/// `None` if it reports an error.
pub fn lower(
    module: &mut Module,
    entry: FunctionId,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
    observe: Observer,
) -> Option<Program> {
    run(module, entry, options, diagnostics, observe).map_err(|error| diagnostics.push(*error)).ok()
}

fn run(
    module: &mut Module,
    entry: FunctionId,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
    observe: Observer,
) -> Result<Program, Box<Diagnostic>> {
    let crate::Function { result, span, .. } = module.functions[entry];
    let passes_through = options.profile.stage == umbrage_base::Stage::Hull && result == crate::TypeId::VOID;
    let entry = separate_varyings(module, entry, options)?;
    observe(Pass::Varyings, &|| dump::entry(module, &entry));
    lower_entry(module, entry, passes_through.then_some(span), options, warnings, observe)
}

/// Lowers an expression of numbers as a vertex shader that has an output for each of its components.
pub fn lower_expression(
    module: &mut Module,
    value: ExprId,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Program, Diagnostic> {
    let entry = expression_entry(module, value, options);
    lower_entry(module, entry, None, options, warnings, &mut |_, _| {}).map_err(|error| *error)
}

/// `passes_through` is the place of a hull shader that gives its control points back as they are.
fn lower_entry(
    module: &mut Module,
    entry: Entry,
    passes_through: Option<umbrage_base::Span>,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
    observe: Observer,
) -> Result<Program, Box<Diagnostic>> {
    let mut resources = Resources::new(module, &entry.uniforms, options)?;
    let (mut functions, mut live) = (Vec::with_capacity(2), Vec::with_capacity(2));
    for phase in &entry.phases {
        let mut code = specialise(module, &entry, phase, options, &mut resources, warnings)?;
        observe(Pass::Specialise, &|| dump::specialised(&entry, &resources, &code));

        let indexable = analysis::indexable(&code.function);
        observe(Pass::Indexable, &|| dump::indexable(module, &code, &indexable));
        let carried = analysis::carried(&code.function, &indexable);
        observe(Pass::Liveness, &|| dump::liveness(module, &code, &carried));

        passes::promote(&mut code.function, &carried);
        if entry.has_precise {
            passes::propagate_precise(&mut code.function);
            code.function.strict = options.ieee_strict || options.skip_optimisation;
        }
        let lanes = passes::remove_dead(&mut code.function);
        faults::report(module, &mut code, &lanes, options, warnings)?;
        functions.push(code.function);
        live.push(lanes);
    }
    let mut program = Program { interface: entry.interface, functions, shared: Vec::new() };
    if !entry.streams.is_empty() {
        crate::varyings::keep_used_streams(&entry.streams, &mut program)?;
    }
    if options.is_legacy() {
        resources.bind_legacy(module, &mut program, &live[0])?;
    } else {
        resources.bind(module, &mut program, &live)?;
    }
    if options.profile.stage == umbrage_base::Stage::Compute && !options.lenient {
        crate::races::check(&program)?;
    }
    if let Some(span) = passes_through {
        crate::varyings::pass_control_points_through(&mut program, span)?;
    }
    observe(Pass::Lower, &|| program.to_string());
    Ok(program)
}
