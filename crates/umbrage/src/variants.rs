//! Compiles one source in several ways, and does the work that they have in common once.

use umbrage_hlsl::{Analysis, IncludeResolver, Program, Source, TokenCache, analyse_shared};

use crate::hlsl::{self, conclude};
use crate::trace::Trace;
use crate::{Compilation, Options, Profile, Target};

/// What differs between the outputs of [`compile_variants`]. Each field takes the place of that in the options.
#[derive(Clone, Copy, Debug)]
pub struct Variant<'a> {
    /// The function to compile.
    pub entry_point: &'a str,
    /// The stage and the model.
    pub profile: Profile,
    /// What to compile to.
    pub target: Target,
    /// Each macro's name and text.
    pub defines: &'a [(&'a str, &'a str)],
}

/// The variants that one lowering serves, by their positions, and the options of that.
struct Lowering<'o> {
    options: Options<'o>,
    variants: Vec<usize>,
}

/// Gives the bytes that [`compile`](crate::compile) would give for each variant, in less time.
///
/// Each file is lexed once. Variants with the same macros are parsed and checked once, unless the source asks for its stage
/// or its target. `includes` makes a resolver each time that the source is read. `take` gets each variant's position, its
/// result and the resolver that served it, in no fixed order.
pub fn compile_variants<'a, R: IncludeResolver<'a>>(
    source: &Source<'a>,
    options: &Options,
    variants: &[Variant],
    mut includes: impl FnMut(usize) -> R,
    mut take: impl FnMut(usize, Compilation<'a>, &R),
) {
    let all = Vec::from_iter(variants.iter().map(|&Variant { entry_point, profile, target, defines }| {
        Options { entry_point, profile, target, defines, ..options.clone() }
    }));
    let mut permutations: Vec<Vec<Lowering>> = Vec::new();
    for (position, options) in all.iter().enumerate() {
        if !hlsl::is_one_shader(options) || options.dump_after.is_some() || all.len() == 1 {
            let mut resolver = includes(position);
            take(position, crate::compile(source.clone(), options, &mut resolver), &resolver);
            continue;
        }
        // The text targets differ only in their back ends.
        let options = Options {
            target: if options.target.is_source() { Target::Wgsl } else { options.target },
            ..options.clone()
        }
        .for_model();
        let key = |it: &Options<'_>| (it.profile, it.target, it.entry_point.to_owned());
        let at = permutations.iter().rposition(|it| it[0].options.defines == options.defines).unwrap_or_else(
            || {
                permutations.push(Vec::new());
                permutations.len() - 1
            },
        );
        match permutations[at].iter_mut().find(|it| key(&it.options) == key(&options)) {
            Some(known) => known.variants.push(position),
            None => permutations[at].push(Lowering { options, variants: vec![position] }),
        }
    }
    let mut tokens = (permutations.iter().map(Vec::len).sum::<usize>() > 1).then(TokenCache::default);
    for mut pending in permutations {
        // A reading that defines no macros of a target can tell whether the source names them.
        pending.sort_by_key(|it| it.options.target == Target::Spirv);
        while let Some(first) = pending.first() {
            let (mut resolver, mut done) = (includes(first.variants[0]), Vec::new());
            let front_ends = Vec::from_iter(pending.iter().map(|it| it.options.front_end()));
            analyse_shared(source.clone(), &front_ends, &mut resolver, tokens.as_mut(), |at, analysis| {
                done.extend(generate(analysis, &pending[at], &all));
            });
            pending.retain(|it| !done.iter().any(|(position, _)| *position == it.variants[0]));
            done.into_iter().for_each(|(position, compilation)| take(position, compilation, &resolver));
        }
    }
}

fn generate<'a>(
    analysis: Analysis<'a>,
    lowering: &Lowering,
    all: &[Options],
) -> Vec<(usize, Compilation<'a>)> {
    let (Analysis { program, diagnostics, sources, warning_pragmas }, options) =
        (analysis, &lowering.options);
    let program = program.map(|Program { mut module, entry_point, .. }| {
        let mut warnings = Vec::new();
        let lower = |entry| {
            hlsl::lower(&mut module, entry, Vec::new(), options, &mut Trace::new(options), &mut warnings)
        };
        (entry_point.ok_or(None).and_then(lower), warnings)
    });
    let copies = std::iter::repeat_n(
        Analysis { program, diagnostics, sources, warning_pragmas },
        lowering.variants.len(),
    );
    let finish = |(&position, analysis): (&usize, Analysis<'a, (Result<_, _>, Vec<_>)>)| {
        let own = all[position].clone().for_model();
        let compilation = conclude(analysis, &own, |(lowered, warnings), sources, trace, diagnostics| {
            diagnostics.extend(warnings);
            hlsl::write_shader(lowered?, &own, sources, trace)
        });
        (position, hlsl::translated(compilation, &all[position]))
    };
    lowering.variants.iter().zip(copies).map(finish).collect()
}
