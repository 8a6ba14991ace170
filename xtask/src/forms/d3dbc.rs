//! The forms of models 1 to 3. Each starts with its stage, and says `9` to stand apart from later models.

use umbrage_d3dbc::token::{
    D3dbcInstruction, D3dbcOpcode, Detail, OpcodeFamily, Program, RegisterType, SourceModifier,
    SourceParameter,
};

use super::{Forms, mask_kind, reads_overwritten};

pub(super) fn add(forms: &mut Forms, program: &Program) {
    for instruction in &program.instructions {
        let stage = program.version.stage;
        forms.insert(format!("{} {}", program.version, instruction.opcode.name()));
        facts(instruction, &mut |is_so, subject, fact| {
            forms.extend(is_so.then(|| format!("{stage}_9 {subject} {fact}")))
        });
    }
}

fn facts(instruction: &D3dbcInstruction, add: &mut dyn FnMut(bool, &str, &str)) {
    let (opcode, name) = (instruction.opcode, instruction.opcode.name());
    let family = if opcode.form() == OpcodeFamily::Arithmetic { "arithmetic" } else { name };
    if let Detail::Comparison(comparison) = instruction.detail {
        add(true, name, &format!("on {comparison}"));
    }
    add(instruction.predicate.is_some(), name, "predicated");
    if let Some(result) = instruction.destination {
        add(true, family, &format!("to {:?}", result.register.file));
        add(true, name, &format!("to {}", mask_kind(result.mask)));
        add(result.saturate, name, "saturated");
        add(result.partial_precision, family, "at partial precision");
        add(result.centroid, name, "at the centroid");
        let is_lanewise = opcode.form() == OpcodeFamily::Arithmetic
            && !matches!(opcode, D3dbcOpcode::Dp2Add | D3dbcOpcode::Dp3 | D3dbcOpcode::Dp4);
        for source in instruction.sources.iter().filter(|source| source.register == result.register) {
            add(true, name, "with a source in the register of its result");
            add(
                is_lanewise && reads_overwritten(result.mask, source.swizzle),
                name,
                "reading a component that it has overwritten",
            );
        }
    }
    for source in &instruction.sources {
        add(true, family, &format!("from {:?}", source.register.file));
        add(
            source.register.relative.is_some(),
            family,
            &format!("from an indexed {:?}", source.register.file),
        );
        add(
            source.modifier != SourceModifier::None,
            name,
            &format!("with the modifier {:?}", source.modifier),
        );
        let subject = if source.register.file == RegisterType::Sampler { "its sampler" } else { "a source" };
        add(source.swizzle != SourceParameter::IDENTITY, name, &format!("with a swizzle on {subject}"));
    }
}
