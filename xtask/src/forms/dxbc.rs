//! The forms of models 4 and 5.

use umbrage_dxbc::Container;
use umbrage_dxbc::token::{Code, Components, Field, File, Instruction, Opcode, Operand, Relative};

use super::{Forms, mask_kind, reads_overwritten};
use crate::Result;

pub(super) fn add(forms: &mut Forms, container: &Container) -> Result<()> {
    let code = Code::find(container)?;
    let tags = Vec::from_iter(container.chunks.iter().map(|(tag, _)| String::from_utf8_lossy(tag)));
    forms.insert(format!("model {} in the chunks {}", code.profile.model, tags.join(" ")));
    let (mut decoder, mut instruction) = (code.decode(), Instruction::new(Opcode::Nop));
    while decoder.read(&mut instruction)? {
        add_instruction(forms, &instruction);
    }
    Ok(())
}

fn selection(operand: &Operand) -> &'static str {
    match operand.components {
        Components::None => "with no components",
        Components::Scalar => "as a scalar",
        Components::Mask(_) => "as a vector",
        Components::Swizzle(_) => "with a swizzle",
        Components::Select(_) => "with one component selected",
    }
}

fn is_same_register(a: &Operand, b: &Operand) -> bool {
    matches!(a.file, File::Temp | File::IndexableTemp) && (a.file, a.words) == (b.file, b.words)
}

fn add_instruction(forms: &mut Forms, instruction: &Instruction) {
    let (opcode, operands) = (instruction.opcode, &instruction.operands);
    let (name, shape) = (opcode.name(), opcode.shape());
    let (results, sources) = operands.split_at(shape.iter().filter(|it| it.is_ascii_uppercase()).count());
    let is_arithmetic = !results.is_empty() && !shape.iter().any(|it| it.eq_ignore_ascii_case(&b'r'));
    let is_lanewise = is_arithmetic && !matches!(opcode, Opcode::Dp2 | Opcode::Dp3 | Opcode::Dp4);
    // Drivers load the operands of all plain arithmetic with the same code, and likewise those of atomics.
    let is_plain =
        is_arithmetic && results.len() == 1 && !shape.iter().any(|it| it.eq_ignore_ascii_case(&b'd'));
    let family = match name.split_once("atomic_") {
        Some(("", _)) => "an atomic",
        Some(_) => "an atomic with a result",
        None if is_plain => "arithmetic",
        None => name,
    };
    let mut add = |is_so: bool, subject: &str, fact: &str| {
        forms.extend(is_so.then(|| format!("{subject} {fact}").trim_end().to_owned()));
    };
    add(true, name, "");
    for operand in operands {
        for (dimension, index) in operand.relative.iter().enumerate() {
            add(
                index.is_some(),
                &format!("{:?}", operand.file),
                &format!("with index {dimension} in {:?}", index.map_or(File::Null, |it| it.file)),
            );
        }
        add(opcode.is_declaration(), name, &format!("of {:?} {}", operand.file, selection(operand)));
    }
    if opcode.is_declaration() {
        return;
    }
    add(!results.is_empty() && instruction.has(Field::SATURATE), name, "saturated");
    add(!results.is_empty() && instruction.has(Field::PRECISE), family, "precise");
    add(matches!(shape, b"u") && !instruction.has(Field::NONZERO), name, "on zero");
    add(instruction.extensions.offsets.is_some(), name, "with offsets");
    add(instruction.extensions.shape.is_some(), name, "with the type of its resource");
    let is_constant = |source: &Operand| matches!(source.file, File::Immediate | File::Immediate64);
    add(is_arithmetic && sources.iter().all(is_constant), name, "of constants alone");
    for (index, result) in results.iter().enumerate() {
        add(true, family, &format!("with result {index} in {:?}", result.file));
        add(true, name, &format!("with result {index} in {}", mask_kind(result.components.mask())));
        // Only the last component may overwrite what all of them need.
        let early = result.components.mask() & !(1 << result.components.mask().max(1).ilog2());
        let mut indices = sources.iter().flat_map(|source| source.relative).flatten().map(Relative::operand);
        let is_overwritten =
            |index: Operand| is_same_register(&index, result) && index.components.mask() & early != 0;
        add(is_lanewise && indices.any(is_overwritten), name, "overwriting the index of a source");
        for source in sources.iter().filter(|source| is_lanewise && is_same_register(source, result)) {
            let (mask, swizzle) = (result.components.mask(), source.components.swizzle());
            add(reads_overwritten(mask, swizzle), name, "reading a component that it has overwritten");
            let is_read_again = results.get(index + 1).is_some_and(|next| {
                (0..4).any(|at| next.components.mask() >> at & mask >> swizzle[at] & 1 != 0)
            });
            add(is_read_again, name, "with its first result over a source of its second");
        }
    }
    if let [first, second] = results
        && is_arithmetic
        && first.file != File::Null
        && second.file != File::Null
    {
        let likeness = if first.components == second.components { "the same" } else { "different" };
        add(true, name, &format!("with two results, in {likeness} components"));
    }
    for (index, source) in sources.iter().enumerate() {
        let kind = match source.file {
            _ if is_constant(source) => "a constant",
            File::Sampler | File::Resource | File::Uav | File::Shared => "a resource",
            _ => "a register",
        };
        add(true, &format!("{:?}", source.file), &format!("read {}", selection(source)));
        add(true, family, &format!("with source {index} {kind} {}", selection(source)));
        add(source.negate, name, "with a source negated");
        add(source.absolute, name, "with the absolute value of a source");
    }
}
