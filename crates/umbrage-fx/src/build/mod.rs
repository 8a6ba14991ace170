//! Makes an [`Effect`] from HLSL IR.

mod linkage;
mod parameters;
mod states;
mod types;

use umbrage_base::{Diagnostic, Name};
use umbrage_hlsl_ir::{Module, effect as ir};
use umbrage_interface::Element;
use umbrage_vsir::Program;

use crate::{Effect, Profile, Section};

type Result<T> = std::result::Result<T, Diagnostic>;

/// What a compiler has made of an effect's IR.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    /// One for each of its shaders.
    pub shaders: Vec<CompiledShader>,
    /// One for each of its expressions, as [`lower_state`](crate::expression::lower_state) gives it.
    pub expressions: Vec<Program>,
}

/// One shader of an effect, as a compiler gave it.
#[derive(Clone, Debug, Default)]
pub struct CompiledShader {
    /// Its byte code.
    pub code: Vec<u8>,
    /// From model 4, the signatures, by which the stages of a pass are checked to fit.
    pub inputs: Vec<Element>,
    /// Its output signature, from model 4.
    pub outputs: Vec<Element>,
}

/// Both apply only to `fx_4_0` and `fx_4_1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// FXC's `/Gch`: what is `shared` comes from a pool.
    pub is_child: bool,
    /// Keeps the buffers that have no variables, as FXC once did.
    pub keeps_empty_buffers: bool,
}

/// Fails for what the effect's runtime could not load.
pub fn build<'a>(
    module: &Module,
    ir: &ir::Effect,
    compiled: &'a Compiled,
    options: Options,
) -> Result<Effect<'a>> {
    let has_pools = matches!(ir.profile, Profile::V4_0 | Profile::V4_1);
    let options = if has_pools { options } else { Options::default() };
    let builder = EffectBuilder { module, ir, compiled, options, profile: ir.profile };
    let (buffers, parameters) = builder.parameters()?;
    let groups = ir.groups.iter().map(|group| {
        builder.section(group, |technique| {
            builder.section(technique, |pass| builder.section(pass, |state| builder.assignment(state)))
        })
    });
    let shaders = compiled.shaders.iter().map(|shader| &shader.code[..]).collect();
    let effect =
        Effect { profile: ir.profile, buffers, parameters, groups: groups.collect::<Result<_>>()?, shaders };
    if ir.profile != Profile::V2_0 {
        linkage::check(&effect, ir, compiled)?;
    }
    Ok(effect)
}

struct EffectBuilder<'a> {
    module: &'a Module,
    ir: &'a ir::Effect,
    compiled: &'a Compiled,
    options: Options,
    profile: Profile,
}

impl EffectBuilder<'_> {
    fn text(&self, name: Name) -> String {
        self.module.names[name].to_owned()
    }

    fn is_fx_2(&self) -> bool {
        self.profile == Profile::V2_0
    }

    fn section<T, U>(&self, section: &ir::Section<T>, part: impl Fn(&T) -> Result<U>) -> Result<Section<U>> {
        Ok(Section {
            name: section.name.map(|name| self.text(name)),
            annotations: self.annotations(section.annotations)?,
            parts: section.parts.iter().map(part).collect::<Result<_>>()?,
        })
    }
}
