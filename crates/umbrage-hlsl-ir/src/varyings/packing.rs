//! Puts varyings into registers as FXC does, so that our stages link with those that it compiled. Under DXC's
//! conventions, each row has a register to itself.

use umbrage_base::{Diagnostic, Model, Span, Stage, codes};
use umbrage_interface::{ComponentType, Conventions, Domain, Element, Interpolation, SystemValue};
use umbrage_vsir::Builtin;

use super::leaves::{Leaf, Leaves, MOST_ROWS};
use super::semantics::{Meaning, SignatureKind};
use super::{EntryWrapper, Result, VaryingSource, locations};
use crate::{Modifiers, Module, Options, Scalar};

/// What may share a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum PackingClass {
    Plain,
    /// A system value that the pipeline reads. Nothing plain may follow it in its register.
    Interpreted,
    /// One that the pipeline makes. It follows only others of its kind.
    Generated,
    Distance,
    Factor,
}

#[derive(Clone, Copy)]
struct PackedRegister {
    /// A bit for each component.
    taken: u8,
    interpolation: Interpolation,
    /// Of the last varying put in it.
    kind: PackingClass,
}

fn kind(value: SystemValue) -> PackingClass {
    use SystemValue::*;
    match value {
        None => PackingClass::Plain,
        ClipDistance | CullDistance => PackingClass::Distance,
        IsFrontFace | SampleIndex => PackingClass::Generated,
        TriangleEdgeFactor | TriangleInsideFactor => PackingClass::Factor,
        _ => PackingClass::Interpreted,
    }
}

fn interpolation(leaf: &Leaf, value: SystemValue) -> Interpolation {
    use Interpolation::*;
    let has = |modifier| leaf.varying.modifiers.contains(modifier);
    if !leaf.numeric.scalar.is_float()
        || leaf.numeric.scalar == Scalar::Double
        || has(Modifiers::NO_INTERPOLATION)
        || value == SystemValue::IsFrontFace
    {
        return Constant;
    }
    let is_flat_in_screen = has(Modifiers::NO_PERSPECTIVE) || value == SystemValue::Position;
    let modes = if is_flat_in_screen {
        [NoPerspective, NoPerspectiveCentroid, NoPerspectiveSample]
    } else {
        [Linear, Centroid, Sample]
    };
    modes[if has(Modifiers::SAMPLE) { 2 } else { usize::from(has(Modifiers::CENTROID)) }]
}

/// Finds room for a leaf, and gives its first register and component. The search goes down each column in turn.
fn allocate(
    registers: &mut Vec<PackedRegister>,
    leaf: &Leaf,
    kind: PackingClass,
    interpolation: Interpolation,
) -> (usize, u8) {
    let (rows, lanes) = (leaf.rows as usize, (1u8 << leaf.width()) - 1);
    let admits = |register: &PackedRegister, component: u8| {
        let agrees = match (register.kind, kind) {
            (PackingClass::Distance, _) | (_, PackingClass::Distance) => register.kind == kind,
            (PackingClass::Factor, _) => kind == PackingClass::Plain,
            (earlier, PackingClass::Plain | PackingClass::Generated) => earlier == kind,
            _ => true,
        };
        agrees && register.interpolation == interpolation && register.taken & lanes << component == 0
    };
    let is_full = leaf.is_aligned || registers.iter().fold(0xf, |all, register| all & register.taken) == 0xf;
    let room = (1..if is_full { 1 } else { 5 - leaf.width() }).find_map(|component| {
        let first =
            registers.windows(rows).position(|run| run.iter().all(|register| admits(register, component)))?;
        Some((first, component))
    });
    let (first, component) = room.unwrap_or((registers.len(), 0));
    registers.resize(registers.len().max(first + rows), PackedRegister { taken: 0, interpolation, kind });
    for register in &mut registers[first..first + rows] {
        register.taken |= lanes << component;
        if register.kind != PackingClass::Factor {
            register.kind = kind;
        }
    }
    (first, component)
}

pub(super) fn factor(value: SystemValue, domain: Option<Domain>, index: u32) -> SystemValue {
    use SystemValue::*;
    match (value, domain) {
        (TriangleEdgeFactor, Some(Domain::Quad)) => QuadEdgeFactor,
        (TriangleInsideFactor, Some(Domain::Quad)) => QuadInsideFactor,
        (TriangleEdgeFactor, Some(Domain::Isoline)) => {
            [LineDensityFactor, LineDetailFactor][index.min(1) as usize]
        }
        _ => value,
    }
}

pub(super) fn component_type(scalar: Scalar) -> ComponentType {
    match scalar {
        _ if scalar.is_float() => ComponentType::Float,
        _ if scalar.is_unsigned() || scalar == Scalar::Bool => ComponentType::Uint,
        _ => ComponentType::Int,
    }
}

pub(super) fn element(
    leaf: &Leaf,
    semantic: String,
    row: u32,
    system_value: SystemValue,
    place: (Option<u32>, u8),
    stream: u8,
) -> Element {
    let is_words = kind(system_value) == PackingClass::Generated || leaf.numeric.scalar.bytes() == 8;
    let ty = if is_words { ComponentType::Uint } else { component_type(leaf.numeric.scalar) };
    Element {
        semantic,
        index: leaf.index.saturating_add(row),
        system_value,
        ty,
        precision: leaf.numeric.scalar.precision(),
        register: place.0.map(|register| register + row),
        mask: ((1 << leaf.row_width(row)) - 1) << place.1,
        used: 0,
        stream,
        interpolation: interpolation(leaf, system_value),
        location: leaf.varying.location.map(|location| u32::from(location) + row),
        varying: None,
        row: 0,
    }
}

/// The same as [`pack`], where each row takes a whole register.
pub(super) fn pack_by(
    model: &dyn crate::RegisterModel,
    leaves: &Leaves,
    entry: &mut EntryWrapper,
    options: &Options,
) -> Result {
    let rows = leaves.iter().flat_map(|leaf| (0..leaf.rows).map(move |row| (leaf, row)));
    let mut rows = rows.map(|(leaf, row)| crate::VaryingRow {
        element: Element {
            precision: leaf.numeric.scalar.computed_as(&options.capabilities).precision(),
            ..element(leaf, leaf.semantic.to_string(), row, SystemValue::None, (None, 0), 0)
        },
        is_output: leaf.signature == SignatureKind::Output,
        modifiers: leaf.varying.modifiers,
        span: leaf.span,
    });
    let positions = model.place_varyings(&mut rows, &mut entry.interface)?;
    for cell in &mut entry.cells {
        if let VaryingSource::Input(row) | VaryingSource::Output(row) = &mut cell.source {
            *row = positions[*row as usize];
        }
    }
    Ok(())
}

/// Fills in the entry's signatures, and makes its ports name their elements.
pub(super) fn pack(
    module: &Module,
    leaves: &Leaves,
    entry: &mut EntryWrapper,
    options: &Options,
    span: Span,
) -> Result {
    let mut positions = vec![0; leaves.rows as usize];
    let is_unpacked = options.conventions() == Conventions::Dxc;
    let (profile, domain) = (options.profile, entry.interface.state.domain);
    let signatures =
        [&mut entry.interface.inputs, &mut entry.interface.outputs, &mut entry.interface.patch_constants];
    let mut elements = Vec::<(Element, u32, &Leaf)>::with_capacity(positions.len());
    let mut registers = Vec::<PackedRegister>::with_capacity(positions.len());
    let count = if matches!(profile.stage, Stage::Hull | Stage::Domain | Stage::Mesh) { 3 } else { 2 };
    for (which, signature) in signatures.into_iter().enumerate().take(count) {
        let mut last_stream = 0;
        registers.clear();
        for leaf in leaves.iter() {
            let own = leaf.signature.which() as usize;
            let stream = if let SignatureKind::Stream(stream) = leaf.signature { stream } else { 0 };
            if own != which {
                continue;
            }
            if std::mem::replace(&mut last_stream, stream) != stream {
                registers.clear();
            }
            let is_output = own == 1 || (own == 2 && profile.stage != Stage::Domain);
            if is_unpacked {
                refuse_same_spelling(&elements, leaf, stream, is_output)?;
                registers.iter_mut().for_each(|register| register.taken = 0xf);
            } else if let Some(row) = same_semantic(&elements, leaf, stream, is_output)? {
                (0..leaf.rows).for_each(|at| positions[(leaf.first_row + at) as usize] = u32::MAX - row - at);
                continue;
            }
            let Some((value, place)) = place(leaf, profile.stage, &mut registers) else { continue };
            for row in 0..leaf.rows {
                let value = factor(value, domain, leaf.index + row);
                elements.push((
                    element(leaf, leaf.semantic.clone(), row, value, place, stream),
                    leaf.first_row + row,
                    leaf,
                ));
            }
            let most = if is_unpacked {
                MOST_ROWS
            } else if profile.model == Model::V4_0
                && (profile.stage == Stage::Vertex || own == 0 && profile.stage != Stage::Pixel)
            {
                16
            } else {
                32
            };
            if registers.len() > most {
                return Err(Diagnostic::error(
                    codes::TOO_MANY_VARYINGS,
                    leaf.span,
                    format!("{profile} has only {most} registers for these varyings"),
                )
                .into());
            }
        }
        // Mostly they are in order already.
        let place = |(element, ..): &(Element, _, _)| {
            (element.stream, element.register.map(|row| (row, element.mask)))
        };
        if !elements.is_sorted_by(|a, b| a.0.register.is_some() && place(a) < place(b)) {
            elements.sort_by_key(|(element, ..)| {
                // Those with no register go by name.
                let name = element
                    .semantic
                    .as_bytes()
                    .get(3)
                    .filter(|_| element.register.is_none())
                    .map(u8::to_ascii_lowercase);
                (element.stream, element.register.unwrap_or(u32::MAX), element.first_component(), name)
            });
        }
        if !is_unpacked
            && elements.iter().any(|(element, ..)| kind(element.system_value) > PackingClass::Interpreted)
        {
            check_packing(&elements, which == 0 && profile.stage == Stage::Pixel, span)?;
        }
        if let Some(domain) = domain.filter(|_| which == 2) {
            check_factors(&elements, domain, span)?;
        }
        *signature = Vec::with_capacity(elements.len());
        for (position, (element, row, _)) in elements.drain(..).enumerate() {
            positions[row as usize] = position as u32;
            signature.push(element);
        }
    }
    let is_placed = |leaf: &Leaf| leaf.varying.location.is_some() || leaf.varying.blend_index.is_some();
    if is_unpacked || leaves.iter().any(is_placed) {
        let is_listed = |leaf: &&Leaf| {
            matches!(leaf.meaning, Meaning::Element(_))
                && leaf.rows > 0
                && positions[leaf.first_row as usize] < leaves.rows
        };
        locations::assign(
            module,
            leaves.iter().filter(is_listed),
            &positions,
            &mut entry.interface,
            options,
        )?;
    }
    for cell in &mut entry.cells {
        if let VaryingSource::Input(row) | VaryingSource::Output(row) | VaryingSource::PatchConstant(row) =
            &mut cell.source
        {
            // A repeated input holds the row of its first declaration, counted down from the top.
            let position = positions[*row as usize];
            *row = if position < leaves.rows { position } else { positions[(u32::MAX - position) as usize] };
        }
    }
    Ok(())
}

/// A leaf's system value, register and first component, unless no signature lists it.
fn place(
    leaf: &Leaf,
    stage: Stage,
    registers: &mut Vec<PackedRegister>,
) -> Option<(SystemValue, (Option<u32>, u8))> {
    let value = match leaf.meaning {
        Meaning::Builtin(Builtin::PrimitiveId) if stage == Stage::Geometry => {
            return Some((SystemValue::PrimitiveId, (None, 0)));
        }
        Meaning::Element(value) => value,
        _ => return None,
    };
    let is_apart = matches!(
        value,
        SystemValue::Barycentrics
            | SystemValue::CullPrimitive
            | SystemValue::BaseVertex
            | SystemValue::BaseInstance
    );
    if is_apart || leaf.varying.builtin.is_some() {
        return Some((value, (None, 0)));
    }
    if stage == Stage::Pixel && leaf.signature == SignatureKind::Output {
        return Some((value, ((value == SystemValue::Target).then_some(leaf.index), 0)));
    }
    if stage == Stage::Vertex && leaf.signature == SignatureKind::Input {
        registers.iter_mut().for_each(|register| register.taken = 0xf);
    }
    let mode = if leaf.signature == SignatureKind::PatchConstant {
        Interpolation::Constant
    } else {
        interpolation(leaf, value)
    };
    let kind = match value {
        SystemValue::PrimitiveId if stage == Stage::Geometry => PackingClass::Generated,
        SystemValue::None if leaf.semantic.eq_ignore_ascii_case("SV_InstanceID") => PackingClass::Interpreted,
        _ => kind(value),
    };
    let (register, component) = allocate(registers, leaf, kind, mode);
    Some((value, (Some(register as u32), component)))
}

/// The row of an earlier input with the same semantic, which the leaf then reads too.
pub(super) fn same_semantic(
    elements: &[(Element, u32, &Leaf)],
    leaf: &Leaf,
    stream: u8,
    is_output: bool,
) -> Result<Option<u32>> {
    let clashes = |element: &Element| {
        element.stream == stream
            && element.index.wrapping_sub(leaf.index) < leaf.rows
            && element.semantic.eq_ignore_ascii_case(&leaf.semantic)
    };
    let Some((element, row, earlier)) = elements.iter().find(|(element, ..)| clashes(element)) else {
        return Ok(None);
    };
    let is_within = element.index == leaf.index && element.index + leaf.rows <= earlier.index + earlier.rows;
    let layout = |leaf: &Leaf| (leaf.numeric.scalar.is_float(), leaf.numeric.shape == crate::Shape::RowMajor);
    if is_output || !is_within || layout(earlier) != layout(leaf) || leaf.width() > earlier.width() {
        return Err(used_twice(element, leaf, earlier, is_output));
    }
    Ok(Some(*row))
}

/// DXC compares semantics only as they are written, so `TEXCOORD` and `TEXCOORD0` are two varyings.
fn refuse_same_spelling(
    elements: &[(Element, u32, &Leaf)],
    leaf: &Leaf,
    stream: u8,
    is_output: bool,
) -> Result {
    let spelling = |leaf: &Leaf| (leaf.varying.semantic.map(|semantic| semantic.name), leaf.index);
    let is_same = |(element, _, earlier): &&(Element, u32, &Leaf)| {
        element.stream == stream && spelling(earlier) == spelling(leaf)
    };
    let earlier = elements.iter().find(is_same);
    earlier.map_or(Ok(()), |(element, _, earlier)| Err(used_twice(element, leaf, earlier, is_output)))
}

fn used_twice(element: &Element, leaf: &Leaf, earlier: &Leaf, is_output: bool) -> Box<Diagnostic> {
    let message = format!("the semantic {}{} is used twice", element.semantic, element.index);
    let code = if is_output { codes::DUPLICATE_OUTPUT } else { codes::DUPLICATE_INPUT };
    Diagnostic::error(code, leaf.span, message).with_label(earlier.span, "first used here").into()
}

fn check_packing(elements: &[(Element, u32, &Leaf)], is_pixel_input: bool, span: Span) -> Result {
    let of_kind = |wanted| elements.iter().filter(move |(element, ..)| kind(element.system_value) == wanted);
    if let Some((first, ..)) = of_kind(PackingClass::Distance).next() {
        let in_stream =
            || of_kind(PackingClass::Distance).filter(|(element, ..)| element.stream == first.stream);
        if in_stream().filter(|(element, ..)| element.first_component() == 0).count() > 2 {
            return Err(Diagnostic::error(
                codes::BAD_SYSTEM_VALUE,
                span,
                "clip and cull distances must fit in two registers",
            )
            .into());
        }
    }
    if is_pixel_input {
        // What counts is where each is packed, so a later input may still fit in an earlier register.
        let is_generated =
            |(element, ..): &&(Element, _, _)| kind(element.system_value) == PackingClass::Generated;
        let packed = elements.iter().filter(|(element, ..)| element.register.is_some());
        if let Some((.., leaf)) = packed.skip_while(|it| !is_generated(it)).find(|it| !is_generated(it)) {
            return Err(Diagnostic::error(
                codes::BAD_SYSTEM_VALUE,
                leaf.span,
                "this input must come before the system-generated ones",
            )
            .into());
        }
    }
    Ok(())
}

pub(super) fn check_factors(elements: &[(Element, u32, &Leaf)], domain: Domain, span: Span) -> Result {
    let count =
        |wanted| elements.iter().filter(|(.., leaf)| leaf.meaning == Meaning::Element(wanted)).count();
    let counts = [count(SystemValue::TriangleEdgeFactor), count(SystemValue::TriangleInsideFactor)];
    let wanted = [[2, 0], [3, 1], [4, 2]][domain as usize];
    if counts != wanted {
        let message = format!(
            "the {domain} domain needs {} SV_TessFactor and {} SV_InsideTessFactor",
            wanted[0], wanted[1]
        );
        return Err(Diagnostic::error(codes::BAD_SYSTEM_VALUE, span, message).into());
    }
    Ok(())
}
