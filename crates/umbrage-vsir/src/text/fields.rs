//! The `key=value` fields of declarations, listed once for the printer and the parser.

use umbrage_interface::*;

use super::{lane_letters, parse_mask};
use crate::{SharedMemory, Variable, lanes_of};

pub(super) trait TextField {
    fn text(&self) -> String;
    fn set(&mut self, text: &str) -> Option<()>;
}

pub(super) type TextFields<'a> = Vec<(&'static str, Box<dyn TextField + 'a>)>;

/// A declaration's fields.
pub(super) trait TextDeclaration {
    fn fields(&mut self) -> TextFields<'_>;
}

trait FieldValue: Sized {
    fn text(&self) -> String;
    fn parse(text: &str) -> Option<Self>;
}

impl<T: FieldValue> TextField for &mut T {
    fn text(&self) -> String {
        T::text(self)
    }

    fn set(&mut self, text: &str) -> Option<()> {
        T::parse(text).map(|value| **self = value)
    }
}

macro_rules! values {
    ($($($ty:ty),+ => $text:expr, $parse:expr;)+) => {$($(
        impl FieldValue for $ty {
            fn text(&self) -> String {
                $text(self)
            }

            fn parse(text: &str) -> Option<Self> {
                $parse(text)
            }
        }
    )+)+};
}

values! {
    u8, u32, f32, bool, String => Self::to_string, |text: &str| text.parse().ok();
    Dimension, TexelType, SystemValue, ComponentType, Precision, Interpolation, InputPrimitive, OutputTopology, Domain, MeshTopology, Partitioning, TessellatorOutput, ConstantRegisters => Self::to_string, Self::from_name;
    ResourceFlags, ShaderFlags => flags_text, |text: &str| bitflags::parser::from_str(&text.to_uppercase()).ok();
    (u32, u32) => |&pair: &Self| <[u32; 2]>::from(pair).text(), |text| <[u32; 2]>::parse(text).map(Self::from);
}

fn flags_text(flags: &impl bitflags::Flags) -> String {
    flags.iter_names().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>().join("|")
}

impl<T: FieldValue> FieldValue for Option<T> {
    fn text(&self) -> String {
        self.as_ref().map_or("none".into(), T::text)
    }

    fn parse(text: &str) -> Option<Self> {
        if text == "none" { Some(None) } else { T::parse(text).map(Some) }
    }
}

impl<T: FieldValue, const N: usize> FieldValue for [T; N] {
    fn text(&self) -> String {
        self.iter().map(T::text).collect::<Vec<_>>().join(",")
    }

    fn parse(text: &str) -> Option<Self> {
        text.split(',').map(T::parse).collect::<Option<Vec<_>>>()?.try_into().ok()
    }
}

struct Mask<'a>(&'a mut u8);

/// Stands in an element's `used` for the whole of its mask, which is the default.
pub(super) const ALL_USED: u8 = u8::MAX;

impl TextField for Mask<'_> {
    fn text(&self) -> String {
        if *self.0 == ALL_USED { "all".into() } else { lane_letters(lanes_of(*self.0)) }
    }

    fn set(&mut self, text: &str) -> Option<()> {
        parse_mask(text).map(|mask| *self.0 = mask)
    }
}

pub(super) fn default_element(semantic: &str, number: usize) -> Element {
    Element {
        semantic: semantic.into(),
        index: 0,
        system_value: SystemValue::None,
        ty: ComponentType::Float,
        precision: Precision::Full,
        register: Some(number as u32),
        mask: 0b1111,
        used: ALL_USED,
        stream: 0,
        interpolation: Interpolation::Linear,
        location: None,
        varying: None,
        row: 0,
    }
}

macro_rules! declarations {
    ($($ty:ty { $($key:ident: $($path:ident).+ $(as $wrapper:ident)?,)+ })+) => {$(
        impl TextDeclaration for $ty {
            fn fields(&mut self) -> TextFields<'_> {
                vec![$((stringify!($key), Box::new($($wrapper)?(&mut self.$($path).+)))),+]
            }
        }
    )+};
}

declarations! {
    Interface {
        flags: flags,
        threads: state.thread_group,
        input_vertices: state.input_vertices,
        output_vertices: state.output_vertices,
        output_primitives: state.output_primitives,
        mesh_topology: state.mesh_topology,
        primitive: state.input_primitive,
        topologies: state.topologies,
        instances: state.instances,
        domain: state.domain,
        partitioning: state.partitioning,
        tessellator_output: state.tessellator_output,
        max_factor: state.max_tessellation_factor,
        wave_size: state.wave_size,
        wave_size_range: state.wave_size_range,
    }
    Resource {
        dimension: dimension,
        texel: texel,
        channels: channels,
        samples: samples,
        stride: stride,
        space: space,
        register: register,
        count: count,
        registers: constant_registers,
        flags: flags,
        binding: vulkan.binding,
        counter_binding: vulkan.counter_binding,
        push_constant: vulkan.push_constant,
        shader_record: vulkan.shader_record,
        input_attachment: vulkan.input_attachment,
        image_format: vulkan.image_format,
    }
    Element {
        index: index,
        system: system_value,
        type: ty,
        precision: precision,
        register: register,
        mask: mask as Mask,
        used: used as Mask,
        stream: stream,
        interpolation: interpolation,
        location: location,
    }
    Record {
        size: size,
    }
SharedMemory {
        size: size,
        stride: stride,
    }
    Variable {
        rows: rows,
        precision: precision,
    }
}
