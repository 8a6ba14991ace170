//! Reads a listing back. The code gives the tokens, and the comments give the signatures, the features and the class linkage.

use umbrage_base::assembly::{AssemblySyntax, Scanned, Scanner, components, write_mask};
use umbrage_base::{Diagnostic, Model, Profile, codes};
use umbrage_interface::*;

use super::header::{FEATURES, SIGNATURE_TITLES};
use super::parse::ListingParser;
use crate::codes::Coded;
use crate::token::{Field, GlobalFlags, Instruction, MESSAGE, Opcode};
use crate::{Features, Parts, Statistics};

const SYNTAX: AssemblySyntax = AssemblySyntax {
    line_comments: &["//"],
    has_block_comments: false,
    is_line_based: true,
    error_code: codes::BAD_LISTING,
};

/// A shader read from its listing.
#[derive(Clone, Debug)]
pub struct AssembledShader {
    /// The profile, the signatures and the class linkage.
    pub interface: Interface,
    /// The tokens that follow the version and the length.
    pub tokens: Vec<u32>,
    /// The features that the comments name.
    pub features: Features,
    /// Whether the code has `abort`, `printf` or `errorf`.
    pub needs_debug_layer: bool,
}

impl AssembledShader {
    /// A container with no reflection, which a listing does not give in full.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { interface, tokens, features, .. } = self;
        let statistics = &Statistics::default();
        Parts {
            interface,
            tokens,
            statistics,
            features: *features,
            origin: None,
            root_signature: None,
            level_9: None,
            needs_debug_layer: self.needs_debug_layer,
        }
        .to_bytes()
    }
}

/// Assembles a listing. The spans of errors count `text`'s first byte as `start`.
pub fn assemble(text: &str, start: u32) -> Result<AssembledShader, Diagnostic> {
    let mut parser = ListingParser { scanner: Scanner::new(text, start, &SYNTAX), has_ranges: false };
    parser.scanner.next_line();
    let header = &text[..text.len() - parser.scanner.rest().len()];
    let profile = parser.word_as("the profile that starts a listing, such as ps_5_0", |word| {
        word.parse().ok().filter(|one: &Profile| one.model >= Model::V4_0)
    })?;
    parser.has_ranges = profile.model == Model::V5_1;
    let mut assembled = AssembledShader {
        interface: Interface::new(profile),
        tokens: Vec::new(),
        features: Features::empty(),
        needs_debug_layer: false,
    };
    let mut instruction = Instruction::new(Opcode::Nop);
    parser.end_line()?;
    while parser.scanner.next_line() {
        parser.instruction(&mut instruction)?;
        parser.end_line()?;
        instruction.encode(&mut assembled.tokens);
        assembled.needs_debug_layer |= instruction.opcode == Opcode::Abort
            || instruction.opcode == Opcode::CustomData && instruction.get(Field::FLAGS) == MESSAGE;
        // The comments leave this feature out.
        if instruction.opcode == Opcode::DclGlobalFlags && profile.model < Model::V5_0 {
            let is_set = instruction.get(Field::FLAGS) & GlobalFlags::RAW_AND_STRUCTURED.bits() != 0;
            assembled.features.set(Features::RAW_AND_STRUCTURED_IN_MODEL_4, is_set);
        }
    }
    read_header(header, &parser.scanner, &mut assembled)?;
    Ok(assembled)
}

fn read_header<'t>(header: &'t str, scanner: &Scanner<'t>, assembled: &mut AssembledShader) -> Scanned<()> {
    let (mut title, mut in_rows) = ("", false);
    for line in header
        .lines()
        .flat_map(|line| line.split('\r'))
        .map(|line| line.trim().trim_start_matches('/').trim())
    {
        if let Some(bit) = FEATURES.iter().position(|&note| note == line) {
            assembled.features |= Features::from_bits_retain(1 << bit);
        } else if let Some(next) = line.strip_suffix(':') {
            (title, in_rows) = (next, false);
        } else if line.is_empty() || line.starts_with("no ") {
            title = if in_rows { "" } else { title };
        } else if line.starts_with(['-', '+']) {
            in_rows = true;
        } else if in_rows {
            row(title, line, &mut assembled.interface).ok_or_else(|| {
                scanner.error_at(scanner.span_of(line), format!("this is no row of the table `{title}`"))
            })?;
        }
    }
    Ok(())
}

/// Reads a row of one of the header's tables.
fn row(title: &str, line: &str, interface: &mut Interface) -> Option<()> {
    let Interface { patch_constants, inputs, outputs, linkage, .. } = interface;
    let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
    let mut numbers = rest.split_whitespace().map(|number| number.parse::<u16>().ok());
    let [first, second, third, fourth, fifth] = std::array::from_fn(|_| numbers.next().flatten());
    if let Some(table) =
        SIGNATURE_TITLES.iter().position(|&one| title.strip_suffix(" signature") == Some(one))
    {
        [patch_constants, inputs, outputs][table].push(element(line)?);
    } else if title == "Available Class Types" {
        linkage.classes.push(Class {
            name: name.to_owned(),
            registers: second?,
            textures: third?,
            samplers: fourth?,
        });
    } else if title == "Available Class Instances" {
        let (name, count) = name.trim_end_matches(']').split_once('[').unwrap_or((name, "1"));
        let (name, count, [buffer, offset]) =
            (name.to_owned(), count.parse().ok()?, [second, third].map(|one| one.unwrap_or(u16::MAX)));
        linkage.instances.push(ClassInstance {
            name,
            class: first?,
            count,
            buffer,
            offset,
            first_texture: fourth,
            first_sampler: fifth,
        });
    } else if title.starts_with("Interface slots") {
        slot_row(line, &mut linkage.slots)?;
    }
    Some(())
}

fn slot_row(line: &str, slots: &mut Vec<InterfaceSlots>) -> Option<()> {
    let mut cells = line.split('|').skip(1).map(str::trim);
    let (kind, range, ids) = (cells.next()?, cells.next()?, cells.next()?.split_whitespace());
    if kind == "Type ID" {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let count = u32::from(last.parse::<u16>().ok()?.checked_sub(first.parse().ok()?)?) + 1;
        slots.push(InterfaceSlots {
            count,
            classes: ids.map(|id| Some((id.parse().ok()?, 0))).collect::<Option<_>>()?,
        });
        return Some(());
    }
    slots
        .last_mut()?
        .classes
        .iter_mut()
        .zip(ids)
        .try_for_each(|(class, id)| id.parse().ok().map(|id| class.1 = id))
}

fn element(row: &str) -> Option<Element> {
    let mask_of = |letters: &str| match letters {
        "N/A" | "YES" => Some(1),
        "NO" => Some(0),
        _ => components(letters, "xyzw").map(|all| write_mask(&all)),
    };
    let mut fields = row.split_whitespace();
    let [name, index, mask, register, system_value, format] =
        std::array::from_fn(|_| fields.next().unwrap_or(""));
    let (stream, semantic) = name.split_once(':').unwrap_or(("m0", name));
    let precision = Precision::from_spelling(format).unwrap_or_default();
    let ty = match precision {
        Precision::Full => ComponentType::from_spelling(format)?,
        Precision::Float16 | Precision::Float10 => ComponentType::Float,
        Precision::Int16 => ComponentType::Int,
        Precision::Uint16 => ComponentType::Uint,
    };
    Some(Element {
        semantic: semantic.to_owned(),
        index: index.parse().ok()?,
        system_value: SystemValue::from_spelling(system_value)?,
        ty,
        precision,
        register: if mask == "N/A" { None } else { Some(register.parse().ok()?) },
        mask: mask_of(mask)?,
        used: fields.try_fold(0, |used, letters| Some(used | mask_of(letters)?))?,
        stream: stream.strip_prefix('m')?.parse().ok()?,
        interpolation: Interpolation::Constant,
        location: None,
        varying: None,
        row: 0,
    })
}
