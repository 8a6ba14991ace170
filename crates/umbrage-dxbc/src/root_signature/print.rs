//! Lists a root signature as the text that HLSL gives it in.

use std::fmt::{self, Display, Formatter};

use bitflags::Flags;

use super::*;
use crate::codes::Coded;

fn flag_names(flags: &impl Flags) -> String {
    let names: Vec<_> = flags.iter_names().map(|(name, _)| name).collect();
    if names.is_empty() { "0".to_owned() } else { names.join(" | ") }
}

fn descriptor_flags(flags: DescriptorFlags) -> String {
    if flags.is_empty() { String::new() } else { format!(", flags={}", flag_names(&flags)) }
}

impl Display for RootSignature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "RootFlags({})", flag_names(&self.flags))?;
        self.parameters.iter().try_for_each(|parameter| write!(f, ",\n{parameter}"))?;
        self.samplers.iter().try_for_each(|sampler| write!(f, ",\n{sampler}"))
    }
}

impl Display for SignatureParameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.kind {
            ParameterKind::Table(ref ranges) => {
                f.write_str("DescriptorTable(")?;
                ranges.iter().try_for_each(|range| write!(f, "{range}, "))?;
            }
            ParameterKind::Constants { register, space, count } => {
                write!(f, "RootConstants(num32BitConstants={count}, b{register}, space={space}, ")?;
            }
            ParameterKind::Descriptor { class, register, space, flags } => {
                write!(
                    f,
                    "{}({class}{register}, space={space}{}, ",
                    class.spelling(),
                    descriptor_flags(flags)
                )?;
            }
        }
        write!(f, "visibility={})", self.visibility)
    }
}

impl Display for DescriptorRange {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { class, count, register, space, flags, offset } = *self;
        let count: &dyn Display = if count == Self::UNBOUNDED { &"unbounded" } else { &count };
        write!(f, "{}({class}{register}, numDescriptors={count}, space={space}", class.spelling())?;
        if offset != Self::APPEND {
            write!(f, ", offset={offset}")?;
        }
        write!(f, "{})", descriptor_flags(flags))
    }
}

impl Display for StaticSampler {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { register, space, mip_lod_bias, max_anisotropy, min_lod, max_lod, .. } = *self;
        let named = words::filters().find(|row| row.0 == self.filter);
        let filter =
            named.map_or_else(|| self.filter.to_string(), |(_, reduction, rest)| [reduction, rest].concat());
        let [u, v, w] = self.address;
        write!(f, "StaticSampler(s{register}, filter={filter}, addressU={u}, addressV={v}, addressW={w}, ")?;
        write!(f, "mipLODBias={mip_lod_bias:?}, maxAnisotropy={max_anisotropy}, ")?;
        write!(f, "comparisonFunc={}, borderColor={}, ", self.comparison, self.border)?;
        write!(f, "minLOD={min_lod:?}, maxLOD={max_lod:?}, space={space}, visibility={})", self.visibility)
    }
}
