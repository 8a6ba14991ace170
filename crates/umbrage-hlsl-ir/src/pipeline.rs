//! The passes, in order.

use umbrage_base::{Diagnostic, Model, Profile, Rule, Span, codes, limits};
use umbrage_vsir::{Program, passes};

use crate::analysis::{Indexable, Liveness, Reach};
use crate::debug_info::DebugInfoBuilder;
use crate::resources::{ReachedResources, Records};
use crate::specialise::{ShaderContext, specialise};
use crate::varyings::{EntryWrapper, expression_entry, separate_varyings};
use crate::verify::verify_body;
use crate::{ExprId, FunctionId, LibraryEntry, Module, Options, StmtId, TypeId, dump, faults};

umbrage_base::named_enum! {
    /// The passes from a checked module to VSIR, in order.
    pub enum Pass {
        /// Gives each semantic an input or output variable of its own.
        Varyings = "varyings",
        /// Marks the variables that may be indexed at run time.
        Indexable = "indexable",
        /// Finds what each loop changes, and where each variable is read for the last time.
        Liveness = "liveness",
        /// Inlines, unrolls, folds, and resolves objects.
        Specialise = "specialise",
        /// Makes SSA values of the variables that need no memory, legalises, drops dead code, and fixes the interface by what is left.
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
    require_register_model(options)?;
    let crate::Function { result, span, .. } = module.functions[entry];
    let passes_through = options.profile.stage == umbrage_base::Stage::Hull && result == TypeId::VOID;
    let (wrapper, earlier) = (separate_varyings(module, entry, options)?, warnings.len());
    match lower_entry(module, wrapper, passes_through.then_some(span), options, warnings, observe) {
        // Vulkan can index an array of resources in any model, once the array is one binding.
        Err(error)
            if error.code == codes::OBJECT_NOT_CONSTANT
                && options.has_typed_buffers()
                && options.profile.model == Model::V5_0
                && !options.keeps_resource_arrays =>
        {
            warnings.truncate(earlier);
            run(module, entry, &Options { keeps_resource_arrays: true, ..options.clone() }, warnings, observe)
        }
        result => result,
    }
}

/// Lowers an expression of numbers as a vertex shader that has an output for each of its components.
pub fn lower_expression(
    module: &mut Module,
    value: ExprId,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Program, Diagnostic> {
    require_register_model(options)?;
    let entry = expression_entry(module, value, options);
    lower_entry(module, entry, None, options, warnings, &mut |_, _| {}).map_err(|error| *error)
}

/// Lowers some of a module's [exports](Module::exports), each for its own stage. All get one list of resources. Gives
/// `None` if it reports an error.
pub fn lower_library(
    module: &mut Module,
    entries: &[LibraryEntry],
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
    observe: Observer,
) -> Option<Vec<Program>> {
    run_library(module, entries, options, diagnostics, observe).map_err(|error| diagnostics.push(*error)).ok()
}

fn run_library(
    module: &mut Module,
    entries: &[LibraryEntry],
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
    observe: Observer,
) -> Result<Vec<Program>, Box<Diagnostic>> {
    if entries.len() > limits::EXPORTS {
        return Err(Diagnostic::limit(Span::NONE, "exports of a library", limits::EXPORTS).into());
    }
    let mut instructions = 0;
    let (mut resources, mut programs, mut live) =
        (ReachedResources::new(module, &[], options)?, Vec::new(), Vec::new());
    for entry in entries {
        let options =
            &Options { profile: Profile { stage: entry.stage, ..options.profile }, ..options.clone() };
        let mut wrapper = separate_varyings(module, entry.function, options)?;
        if let Some(&uniform) = wrapper.uniforms.first() {
            let message = "in a library, no parameter can be a uniform or a resource";
            return Err(Diagnostic::error(
                codes::OBJECT_IN_PARAMETER,
                module.variables[uniform].span,
                message,
            )
            .into());
        }
        if let Some(node) = &entry.node {
            wrapper.interface.node =
                Some(Box::new(crate::varyings::lay_out_node(module, entry.function, node)?));
        }
        wrapper.interface.export = Some(crate::mangle::export(module, entry));
        let (program, lanes) = translate(module, wrapper, &mut resources, options, warnings, observe)?;
        instructions += program.instruction_count();
        if instructions > limits::LIBRARY_INSTRUCTIONS {
            let what = "instructions in all of a library's exports";
            return Err(Diagnostic::limit(Span::NONE, what, limits::LIBRARY_INSTRUCTIONS).into());
        }
        programs.push(program);
        live.push(lanes);
    }
    resources.bind(module, &mut programs, &live)?;
    programs.iter().for_each(|program| observe(Pass::Lower, &|| program.to_string()));
    Ok(programs)
}

/// `passes_through` is the place of a hull shader that gives its control points back as they are.
fn lower_entry(
    module: &mut Module,
    entry: EntryWrapper,
    passes_through: Option<Span>,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
    observe: Observer,
) -> Result<Program, Box<Diagnostic>> {
    let mut resources = ReachedResources::new(module, &entry.uniforms, options)?;
    let (mut program, live) = translate(module, entry, &mut resources, options, warnings, observe)?;
    if let Some(model) = options.constant_registers() {
        resources.bind_by(model, module, &mut program, &live[0])?;
    } else {
        resources.bind(module, std::slice::from_mut(&mut program), &[live])?;
    }
    if options.profile.stage == umbrage_base::Stage::Compute && !options.language.has(Rule::Races) {
        crate::races::check(&program)?;
    }
    if let Some(span) = passes_through {
        crate::varyings::pass_control_points_through(&mut program, span)?;
    }
    observe(Pass::Lower, &|| program.to_string());
    Ok(program)
}

/// Gives an entry point whose resources are still symbolic, and the live lanes of each of its functions.
fn translate(
    module: &Module,
    entry: EntryWrapper,
    resources: &mut ReachedResources,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
    observe: Observer,
) -> Result<(Program, Vec<Vec<u8>>), Box<Diagnostic>> {
    let copies = entry.streams.iter().filter_map(|stream| stream.copy_out.as_ref().ok());
    let roots: Vec<_> = entry.phases.iter().map(|phase| &phase.body).chain(copies).copied().collect();
    let reach = Reach::of(module, &roots);
    observe(Pass::Varyings, &|| dump::entry(module, &entry, &reach));
    if options.verify {
        verify_program(module, &roots, &reach)?;
    }
    let indexable = Indexable::of(module, &reach);
    observe(Pass::Indexable, &|| dump::indexable(module, &indexable));
    let liveness = Liveness::of(module, &reach);
    observe(Pass::Liveness, &|| dump::liveness(module, &reach, &liveness));

    resources.records = Records::of_entry(module, &entry, &reach)?;
    let shader = ShaderContext { module, entry: &entry, options, indexable: &indexable, liveness: &liveness };
    let (mut functions, mut live) = (Vec::with_capacity(2), Vec::with_capacity(2));
    let mut debug = options.debug_info.then(|| DebugInfoBuilder::new(module));
    for phase in &entry.phases {
        let mut code = specialise(shader, phase, resources, warnings)?;
        observe(Pass::Specialise, &|| dump::specialised(&entry, resources, &code.function));
        // What the walk has left with only constant indices needs no memory after all.
        passes::promote(&mut code.function);
        if let Some(debug) = &mut debug {
            debug.add(&mut code);
        }
        passes::legalise(&mut code.function, &options.capabilities, passes::Accuracy::Fxc);
        if entry.has_precise {
            passes::propagate_precise(&mut code.function);
            code.function.strict = options.ieee_strict || options.skip_optimisation;
        }
        let mut lanes = passes::remove_dead(&mut code.function);
        faults::report(module, &mut code, &lanes, options, warnings)?;
        // Both FXC and DXC give no register to a resource behind a flag that is always false.
        if !options.skip_optimisation && passes::constant_params(&mut code.function) {
            lanes = passes::remove_dead(&mut code.function);
        }
        functions.push(code.function);
        live.push(lanes);
    }
    let mut program = Program::new(entry.interface, functions, Vec::new());
    program.debug_info = debug.map(|debug| Box::new(debug.info));
    program.interface.specialisation_constants = crate::resources::specialisation_constants(module);
    if !entry.streams.is_empty() {
        crate::varyings::keep_used_streams(&entry.streams, &mut program)?;
    }
    if !module.inline_spirv.is_empty() {
        program.interface.inline_spirv = module.inline_spirv[..].into();
    }
    program.interface.records = resources.records.describe(module, options);
    Ok((program, live))
}

fn require_register_model(options: &Options) -> Result<(), Diagnostic> {
    if options.language.has(Rule::ConstantRegisters) && options.register_model.is_none() {
        let what = format_args!("lowering for {} with no `Options::register_model`", options.profile);
        return Err(Diagnostic::unsupported(Span::NONE, what));
    }
    Ok(())
}

fn verify_program(module: &Module, roots: &[StmtId], reach: &Reach) -> Result<(), Diagnostic> {
    let functions = reach.functions.iter().map(|&function| &module.functions[function]);
    let bodies = functions
        .filter_map(|function| Some((function.body?, function.result, &module.names[function.name])));
    let mut bodies =
        roots.iter().map(|&root| (root, TypeId::VOID, "the entry point's wrapper")).chain(bodies);
    let verdict = bodies.try_for_each(|(body, result, name)| verify_body(module, body, result, name));
    verdict.map_err(|fault| {
        Diagnostic::error(Diagnostic::UNSUPPORTED, Span::NONE, format!("a fault in Umbrage: {fault}"))
    })
}
