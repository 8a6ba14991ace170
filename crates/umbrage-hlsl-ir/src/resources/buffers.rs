//! Lays uniforms out in their constant and texture buffers.

use umbrage_base::{Diagnostic, Handle, Model, Rule, Span, codes};
use umbrage_interface::{Conventions, Resource, ResourceKind};

use crate::layout::{BufferUse, Layout, ROW_BYTES, is_minimum_precision};
use crate::{BufferId, Module, Options, Storage, TypeId, VariableId};

/// The buffers that no source declares come first.
const IMPLICIT: [&str; 2] = ["$Globals", "$Params"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferMember {
    pub variable: VariableId,
    pub offset: u32,
    pub size: u32,
    pub is_user_packed: bool,
    /// A struct or an array with no numbers stands before it. That takes no room, but starts a row as any other does.
    starts_row: bool,
}

#[derive(Debug, Default)]
pub(super) struct Buffers {
    /// For each buffer, in the order of the source.
    pub members: Vec<Vec<BufferMember>>,
    /// For each buffer.
    pub layouts: Vec<Layout>,
    /// The buffer and the offset of each variable.
    places: Vec<(u32, u32)>,
}

pub(super) fn declaration(module: &Module, buffer: usize) -> Option<&crate::Buffer> {
    buffer.checked_sub(IMPLICIT.len()).map(|index| &module.buffers[BufferId::from_index(index)])
}

fn use_of(declared: Option<&crate::Buffer>) -> BufferUse {
    match declared {
        Some(declared) if declared.vulkan.is_inline() => BufferUse::PushConstants,
        Some(declared) if declared.is_texture => BufferUse::Texture,
        _ => BufferUse::Constant,
    }
}

impl Buffers {
    pub(super) fn lay_out(
        module: &Module,
        uniforms: &[VariableId],
        first_parameter: usize,
        options: &Options,
    ) -> Result<Self, Box<Diagnostic>> {
        let has_registers = options.language.has(Rule::ConstantRegisters);
        let mut buffers =
            Self { members: vec![Vec::new(); IMPLICIT.len() + module.buffers.len()], ..Self::default() };
        let layout = |buffer| options.layout_of(use_of(declaration(module, buffer)));
        buffers.layouts = (0..buffers.members.len()).map(layout).collect();
        let is_dxc = options.conventions() == Conventions::Dxc;
        if !options.language.has(Rule::PartialChoices) && !has_registers {
            check_choices(module, uniforms)?;
        }
        buffers.places = vec![(0, 0); module.variables.len()];
        let mut after_empty = Vec::new();
        // Globals that choose a register of any class are laid out before the others.
        let mut choices_end_with_empty = false;
        for (position, &variable) in uniforms.iter().enumerate() {
            let declared = &module.variables[variable];
            if !module.types.holds(declared.ty).numbers {
                match declared.storage {
                    _ if module.types.is_object(declared.ty) => {}
                    Storage::Uniform(None) if !declared.registers.is_empty() => choices_end_with_empty = true,
                    storage => after_empty.push(storage),
                }
                continue;
            }
            if has_registers {
                // Every variable has rows of its own, until it is known which are used.
                let (offset, size) = (
                    buffers.members[0]
                        .last()
                        .map_or(0, |last| last.offset + last.size.next_multiple_of(ROW_BYTES)),
                    Layout::Registers.size(&module.types, declared.ty),
                );
                if size > 1 << 20 || offset > 1 << 30 {
                    return Err(Diagnostic::limit(declared.span, "registers in one variable", 1 << 16).into());
                }
                buffers.members[0].reserve(uniforms.len() - position);
                buffers.members[0].push(BufferMember {
                    variable,
                    offset,
                    size,
                    is_user_packed: false,
                    starts_row: true,
                });
                continue;
            }
            let starts_row = !after_empty.is_empty()
                && !is_dxc
                && !options.has_dxil_interface()
                && after_empty.extract_if(.., |storage| *storage == declared.storage).count() > 0;
            let (buffer, chosen) = match declared.storage {
                Storage::Uniform(Some(buffer)) => (IMPLICIT.len() + buffer.index(), declared.pack_offset),
                _ => {
                    let register =
                        module.registers[declared.registers].iter().find(|register| register.letter == b'c');
                    let offset =
                        register.map(|register| register.index.map(|index| index.saturating_mul(ROW_BYTES)));
                    (usize::from(position >= first_parameter), offset.filter(|_| position < first_parameter))
                }
            };
            if module.types.components(declared.ty) > umbrage_base::limits::COMPONENTS {
                return Err(Diagnostic::limit(
                    declared.span,
                    "components in one variable",
                    umbrage_base::limits::COMPONENTS,
                )
                .into());
            }
            let layout = buffers.layouts[buffer];
            let size = layout.size(&module.types, declared.ty);
            if buffers.members[buffer].is_empty() {
                buffers.members[buffer] = Vec::with_capacity(32.min(uniforms.len() - position));
            }
            // In DXIL, members of minimum precision share rows only with each other.
            let changes_precision = options.has_dxil_interface()
                && buffers.members[buffer].last().is_some_and(|last| {
                    is_minimum_precision(module.variables[last.variable].ty)
                        != is_minimum_precision(declared.ty)
                });
            let member = BufferMember {
                variable,
                offset: chosen.map_or(0, |offset| {
                    offset.unwrap_or_else(|| {
                        next_offset(module, layout, &buffers.members[buffer], variable, size)
                    })
                }),
                size,
                is_user_packed: chosen.is_some(),
                starts_row: starts_row || changes_precision,
            };
            buffers.members[buffer].push(member);
            choices_end_with_empty &= buffer != 0 || chosen.is_none();
        }
        if choices_end_with_empty
            && let Some(first) = buffers.members[0].iter_mut().find(|it| !it.is_user_packed)
        {
            first.starts_row = true;
        }
        for (buffer, members) in
            buffers.members.iter_mut().enumerate().filter(|(_, members)| !members.is_empty())
        {
            let layout = buffers.layouts[buffer];
            if is_dxc && buffer >= IMPLICIT.len() {
                place_in_order(module, layout, members);
            } else if !has_registers {
                place_members(
                    module,
                    layout,
                    members,
                    buffer == 0
                        && !is_dxc
                        && !options.has_dxil_interface()
                        && options.profile.model >= Model::V5_1,
                )?;
            }
            if buffer == 0 && !has_registers && members.iter().any(|member| member.is_user_packed) {
                members.sort_by_key(|member| !member.is_user_packed);
            }
            members
                .iter()
                .for_each(|member| buffers.places[member.variable.index()] = (buffer as u32, member.offset));
        }
        if options.has_dxil_interface() {
            (IMPLICIT.len()..buffers.members.len())
                .try_for_each(|buffer| buffers.check_overlap(module, buffer))?;
        }
        Ok(buffers)
    }

    /// A uniform's buffer and offset.
    pub(super) fn place(&self, variable: VariableId) -> (usize, u32) {
        self.places.get(variable.index()).map_or((0, 0), |&(buffer, offset)| (buffer as usize, offset))
    }

    /// Refuses chosen offsets that overlap, which matters only in a buffer that is used.
    pub(super) fn check_overlap(&self, module: &Module, buffer: usize) -> Result<(), Box<Diagnostic>> {
        if self.members[buffer].is_sorted_by(|a, b| a.offset.saturating_add(a.size) <= b.offset) {
            return Ok(());
        }
        let mut chosen: Vec<&BufferMember> =
            self.members[buffer].iter().filter(|member| member.is_user_packed).collect();
        chosen.sort_by_key(|member| member.offset);
        let span = |member: &BufferMember| module.variables[member.variable].span;
        chosen.windows(2).find(|pair| pair[0].offset.saturating_add(pair[0].size) > pair[1].offset).map_or(
            Ok(()),
            |pair| {
                Err(Diagnostic::error(
                    codes::OVERLAPPING_VARIABLES,
                    span(pair[1]),
                    "this variable overlaps another",
                )
                .with_label(span(pair[0]), "the other")
                .into())
            },
        )
    }

    pub(super) fn resource(&self, module: &Module, buffer: usize, options: &Options) -> Resource {
        let declared = declaration(module, buffer);
        let name = declared.map_or_else(|| IMPLICIT[buffer], |declared| &module.names[declared.name]);
        let is_texture = use_of(declared) == BufferUse::Texture;
        let kind = if is_texture { ResourceKind::TextureBuffer } else { ResourceKind::ConstantBuffer };
        let vulkan = declared.map(|declared| declared.vulkan.clone()).unwrap_or_default();
        let mut resource = Resource { vulkan, ..Resource::new(name, kind) };
        let end = self.members[buffer].iter().map(|member| member.offset.saturating_add(member.size)).max();
        hold_constants(&mut resource, end.unwrap_or(0), options);
        resource
    }
}

/// Completes a constant or texture buffer whose contents take so many bytes.
pub(super) fn hold_constants(resource: &mut Resource, bytes: u32, options: &Options) {
    let unit = if resource.vulkan.is_inline() { 4 } else { ROW_BYTES };
    resource.stride = bytes.checked_next_multiple_of(unit).unwrap_or(u32::MAX);
    if resource.kind == ResourceKind::TextureBuffer
        && (options.conventions() == Conventions::Dxc
            || options.layout_of(BufferUse::Texture) != Layout::Rows)
        && options.has_typed_buffers()
    {
        // DXC binds it as a storage buffer, and only Direct3D's layout is made of texels.
        (resource.kind, resource.dimension) = (ResourceKind::Raw, umbrage_interface::Dimension::Buffer);
    }
}

/// FXC wants each variable of a buffer to choose a place, or none to. Any register but a `c` counts as a choice.
fn check_choices(module: &Module, uniforms: &[VariableId]) -> Result<(), Box<Diagnostic>> {
    let chooses = |variable: VariableId| {
        let declared = &module.variables[variable];
        declared.pack_offset.is_some()
            || module.registers[declared.registers].iter().any(|register| register.letter != b'c')
    };
    for pair in uniforms.windows(2) {
        let [first, second] = [pair[0], pair[1]].map(|variable| &module.variables[variable]);
        if matches!(first.storage, Storage::Uniform(Some(_)))
            && first.storage == second.storage
            && chooses(pair[0]) != chooses(pair[1])
        {
            let message = "a buffer must have `packoffset` or `register` on all of its variables or on none";
            return Err(Diagnostic::error(codes::BAD_REGISTER, second.span, message).into());
        }
    }
    Ok(())
}

/// The first place for a variable after the members that have chosen theirs.
fn next_offset(
    module: &Module,
    layout: Layout,
    earlier: &[BufferMember],
    variable: VariableId,
    size: u32,
) -> u32 {
    let end = |member: &BufferMember| member.offset.saturating_add(member.size);
    let last = earlier.iter().filter(|member| member.is_user_packed).max_by_key(|member| end(member));
    let types =
        [last.map_or(TypeId::VOID, |last| module.variables[last.variable].ty), module.variables[variable].ty];
    layout.place(&module.types, types, size, last.map_or(0, end))
}

/// Puts each member with no chosen offset after the one before it, as DXC does.
fn place_in_order(module: &Module, layout: Layout, members: &mut [BufferMember]) {
    let mut end = 0;
    for member in members {
        if !member.is_user_packed {
            member.offset =
                layout.place(&module.types, [module.variables[member.variable].ty; 2], member.size, end);
        }
        end = member.offset.saturating_add(member.size);
    }
}

/// Puts the members with no chosen offset after all that have one. With `follows_last`, as in the globals of model
/// 5.1, they follow the last that is declared, unless they would then overlap another.
fn place_members(
    module: &Module,
    layout: Layout,
    members: &mut [BufferMember],
    follows_last: bool,
) -> Result<(), Box<Diagnostic>> {
    let span = |member: &BufferMember| -> Span { module.variables[member.variable].span };
    let mut end = 0;
    for member in members.iter().filter(|member| member.is_user_packed) {
        end = member.offset.saturating_add(member.size).max(end);
        let ty = module.variables[member.variable].ty;
        let is_skewed_matrix =
            ty.numeric().is_some_and(crate::Numeric::is_matrix) && member.offset % ROW_BYTES != 0;
        if is_skewed_matrix
            || layout.place(&module.types, [ty; 2], member.size, member.offset) != member.offset
        {
            return Err(Diagnostic::error(
                codes::BAD_REGISTER,
                span(member),
                "a value of this type cannot start at this offset",
            )
            .into());
        }
    }

    let last = members.iter().rfind(|member| member.is_user_packed).copied();
    if let Some(last) = last.filter(|_| follows_last) {
        let start = last.offset.saturating_add(last.size);
        let free = start..place_free(module, layout, members, start, None);
        let is_apart =
            |it: &BufferMember| it.offset >= free.end || it.offset.saturating_add(it.size) <= free.start;
        if members.iter().filter(|member| member.is_user_packed).all(is_apart) {
            return Ok(());
        }
    }
    let previous = last.map_or(TypeId::VOID, |last| module.variables[last.variable].ty);
    place_free(module, layout, members, end, Some(previous));
    Ok(())
}

/// Lays out the members with no chosen offset from `end` on, and gives the new end. With no `previous` type, a
/// change of precision starts no row.
fn place_free(
    module: &Module,
    layout: Layout,
    members: &mut [BufferMember],
    mut end: u32,
    mut previous: Option<TypeId>,
) -> u32 {
    for member in members.iter_mut().filter(|member| !member.is_user_packed) {
        let ty = module.variables[member.variable].ty;
        let start =
            if member.starts_row { end.checked_next_multiple_of(ROW_BYTES).unwrap_or(end) } else { end };
        member.offset = layout.place(&module.types, [previous.unwrap_or(ty), ty], member.size, start);
        previous = previous.and(Some(ty));
        end = member.offset.saturating_add(member.size);
    }
    end
}
