//! The rules that a root signature must keep, alone and against a shader.

use umbrage_base::{Diagnostic, Model, Span, Stage, codes};
use umbrage_interface::{Interface, RegisterClass, Resource, ResourceFlags, ResourceKind};

use super::*;
use crate::codes::Coded;

const FIRST_RESERVED_SPACE: u32 = 0xffff_fff0;

/// Registers that the signature binds. The order of the fields is the order to sort by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BoundRegisters {
    class: RegisterClass,
    space: u32,
    first: u32,
    last: u32,
    visibility: Visibility,
    is_root_descriptor: bool,
}

impl BoundRegisters {
    fn is_seen_by(&self, stage: Visibility) -> bool {
        self.visibility == Visibility::All || self.visibility == stage
    }
}

fn last_register(first: u32, count: u32) -> u32 {
    if count == 0 || count == DescriptorRange::UNBOUNDED { u32::MAX } else { first.saturating_add(count - 1) }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

impl RootSignature {
    /// Checks what Direct3D 12 checks when it serialises a signature. Errors point at `span`.
    pub fn validate(&self, span: Span) -> Result<(), Diagnostic> {
        self.check().map_err(|fault| {
            Diagnostic::error(codes::INVALID_ROOT_SIGNATURE, span, format!("invalid root signature: {fault}"))
        })
    }

    /// Checks that the signature binds every resource of a shader. Errors point at `span`.
    pub fn validate_shader(&self, interface: &Interface, span: Span) -> Result<(), Diagnostic> {
        if interface.profile.model < Model::V5_0 {
            return Err(Diagnostic::error(
                codes::ROOT_SIGNATURE_NOT_IN_PROFILE,
                span,
                "a root signature needs shader model 5.0 or later",
            ));
        }
        self.check_shader(interface)
            .map_err(|fault| Diagnostic::error(codes::INVALID_ROOT_SIGNATURE, span, fault))
    }

    /// Sorted.
    fn bounds(&self) -> Vec<BoundRegisters> {
        let mut bounds = Vec::with_capacity(2 * self.parameters.len() + self.samplers.len());
        let bound = |class, space, first, count, visibility| BoundRegisters {
            class,
            space,
            first,
            last: last_register(first, count),
            visibility,
            is_root_descriptor: false,
        };
        for &SignatureParameter { ref kind, visibility } in &self.parameters {
            match *kind {
                ParameterKind::Table(ref ranges) => bounds.extend(
                    ranges.iter().map(|one| bound(one.class, one.space, one.register, one.count, visibility)),
                ),
                ParameterKind::Constants { register, space, .. } => {
                    bounds.push(bound(RegisterClass::ConstantBuffer, space, register, 1, visibility));
                }
                ParameterKind::Descriptor { class, register, space, .. } => {
                    bounds.push(BoundRegisters {
                        is_root_descriptor: true,
                        ..bound(class, space, register, 1, visibility)
                    });
                }
            }
        }
        let samplers = self.samplers.iter();
        bounds.extend(
            samplers.map(|one| bound(RegisterClass::Sampler, one.space, one.register, 1, one.visibility)),
        );
        bounds.sort_unstable();
        bounds
    }

    fn check(&self) -> Result<(), String> {
        for (index, parameter) in self.parameters.iter().enumerate() {
            let checked = match &parameter.kind {
                ParameterKind::Table(ranges) => check_table(ranges),
                ParameterKind::Constants { .. } => Ok(()),
                ParameterKind::Descriptor { flags, .. } => check_data_flags(*flags),
            };
            checked.map_err(|fault| format!("in root parameter {index}, {fault}"))?;
        }
        for sampler in &self.samplers {
            let checked = require(sampler.max_anisotropy <= 16, "`maxAnisotropy` is above 16").and(require(
                (-16.0..=15.99).contains(&sampler.mip_lod_bias),
                "`mipLODBias` is outside -16 to 15.99",
            ));
            checked.map_err(|fault| format!("in the static sampler s{}, {fault}", sampler.register))?;
        }
        // The last range that each stage sees; the first entry is for compute shaders, which see only `All`.
        let mut previous: [Option<BoundRegisters>; 8] = [None; 8];
        for bound in self.bounds() {
            let BoundRegisters { class, space, first, .. } = bound;
            if space >= FIRST_RESERVED_SPACE {
                return Err(format!("space {space:#x} is reserved for the system"));
            }
            let stages = match bound.visibility {
                Visibility::All => 0..=7,
                Visibility::Other(code) => return Err(format!("there is no visibility {code}")),
                stage => stage.code() as usize..=stage.code() as usize,
            };
            for seen in &mut previous[stages] {
                if seen
                    .replace(bound)
                    .is_some_and(|seen| (seen.class, seen.space) == (class, space) && seen.last >= first)
                {
                    return Err(format!("{class}{first} of space {space} is bound twice for one stage"));
                }
            }
        }
        Ok(())
    }

    fn check_shader(&self, interface: &Interface) -> Result<(), String> {
        let (stage, denial) = match interface.profile.stage {
            Stage::Vertex => (Visibility::Vertex, RootFlags::DENY_VERTEX_SHADER_ROOT_ACCESS),
            Stage::Hull => (Visibility::Hull, RootFlags::DENY_HULL_SHADER_ROOT_ACCESS),
            Stage::Domain => (Visibility::Domain, RootFlags::DENY_DOMAIN_SHADER_ROOT_ACCESS),
            Stage::Geometry => (Visibility::Geometry, RootFlags::DENY_GEOMETRY_SHADER_ROOT_ACCESS),
            Stage::Pixel => (Visibility::Pixel, RootFlags::DENY_PIXEL_SHADER_ROOT_ACCESS),
            Stage::Amplification => {
                (Visibility::Amplification, RootFlags::DENY_AMPLIFICATION_SHADER_ROOT_ACCESS)
            }
            Stage::Mesh => (Visibility::Mesh, RootFlags::DENY_MESH_SHADER_ROOT_ACCESS),
            _ => (Visibility::All, RootFlags::empty()),
        };
        let mut bounds = self.bounds();
        bounds.retain(|bound| bound.is_seen_by(stage));
        let mut resources = interface.resources.iter().filter(|it| !it.flags.contains(ResourceFlags::HEAP));
        for resource in resources.clone() {
            // Model 5.0 declares each register alone, so an array may span ranges.
            if interface.profile.model == Model::V5_0 {
                let registers = resource.register..resource.register.saturating_add(resource.count);
                registers
                    .into_iter()
                    .try_for_each(|register| check_bound(&bounds, resource, register, register))?;
            } else {
                let last = if resource.count == 0 {
                    resource.register
                } else {
                    last_register(resource.register, resource.count)
                };
                check_bound(&bounds, resource, resource.register, last)?;
            }
        }
        let denied = self.flags.intersects(denial) && resources.next().is_some();
        require(!denied, "the shader uses resources, but the root signature denies its stage access")
    }
}

fn check_bound(bounds: &[BoundRegisters], resource: &Resource, first: u32, last: u32) -> Result<(), String> {
    let (class, Resource { name, space, kind, .. }) = (resource.kind.class(), resource);
    let after =
        bounds.partition_point(|bound| (bound.class, bound.space, bound.first) <= (class, *space, first));
    let Some(bound) =
        bounds[..after].last().filter(|one| (one.class, one.space) == (class, *space) && one.last >= last)
    else {
        return Err(format!(
            "the root signature does not bind all of `{name}`, at {class}{first} of space {space}"
        ));
    };
    let is_typed =
        matches!(kind, ResourceKind::Texture | ResourceKind::RwTexture | ResourceKind::TextureBuffer);
    if bound.is_root_descriptor && (is_typed || *kind == ResourceKind::RwStructuredWithCounter) {
        return Err(format!(
            "`{name}` is typed or has a counter, so a root descriptor cannot bind it; use a table"
        ));
    }
    Ok(())
}

fn check_data_flags(flags: DescriptorFlags) -> Result<(), String> {
    require((flags & DescriptorFlags::DATA).bits().count_ones() <= 1, "more than one `DATA_` flag is given")
}

/// Whether a table has both samplers and other descriptors, which no one heap can hold.
pub fn mixes_heaps(table: &[DescriptorRange]) -> bool {
    let is_sampler = |range: &DescriptorRange| range.class == RegisterClass::Sampler;
    table.iter().any(is_sampler) && !table.iter().all(is_sampler)
}

fn check_table(ranges: &[DescriptorRange]) -> Result<(), String> {
    require(!mixes_heaps(ranges), "samplers share a table with other kinds")?;
    // Where an appended range would start; `None` after an unbounded one.
    let mut next = Some(0);
    for range in ranges {
        require(range.count != 0, "`numDescriptors` is 0")?;
        check_data_flags(range.flags)?;
        require(
            range.class != RegisterClass::Sampler || !range.flags.intersects(DescriptorFlags::DATA),
            "samplers have a `DATA_` flag",
        )?;
        let fixed =
            DescriptorFlags::DATA_STATIC | DescriptorFlags::DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS;
        let is_volatile = range.flags.contains(DescriptorFlags::DESCRIPTORS_VOLATILE);
        require(
            !is_volatile || !range.flags.intersects(fixed),
            "`DESCRIPTORS_VOLATILE` is given with a static flag",
        )?;
        let start =
            if range.offset == DescriptorRange::APPEND { next } else { Some(u64::from(range.offset)) };
        let start = start.ok_or("a range with no offset follows an unbounded one")?;
        next = (range.count != DescriptorRange::UNBOUNDED).then_some(start + u64::from(range.count));
        let fits =
            next.is_none_or(|end| end <= 1 << 32 && range.register.checked_add(range.count - 1).is_some());
        require(fits, "a range runs past the last register or descriptor")?;
    }
    Ok(())
}
