//! Signatures, as the metadata and the chunks `ISG1`, `OSG1` and `PSG1` have them.

use smallvec::SmallVec;
use umbrage_base::Stage;
use umbrage_base::binary::ChunkWriter;
use umbrage_interface::{
    ComponentType, Element, Interface, Precision, ShaderFlags, SystemValue, WhichSignature,
};
use umbrage_vsir::Scalar;

use super::ValidatorVersion;
use crate::bitcode::{LlvmScalar, MetadataId, ModuleBuilder};
use crate::describe::signatures::{INTERPOLATIONS, SYSTEM_VALUES, SystemValueCodes};

pub(super) fn scalar_of(element: &Element) -> Scalar {
    if element.ty == ComponentType::Float { Scalar::Float } else { Scalar::Int }
}

fn codes(value: SystemValue) -> Option<&'static SystemValueCodes> {
    SYSTEM_VALUES.iter().find(|codes| codes.value == value)
}

/// An element as DXIL counts them: all the rows of an array or a matrix.
#[derive(Clone, Copy)]
pub(super) struct SignatureElement<'a> {
    pub rows: &'a [Element],
    /// The columns that the code reads from an input, or writes to an output, counted from its own first.
    used: u8,
    /// DXIL's number for the mode, or 0 where nothing is interpolated.
    pub interpolation: u8,
}

impl<'a> SignatureElement<'a> {
    pub(super) fn first(self) -> &'a Element {
        &self.rows[0]
    }

    /// DXIL's number for its system value, or 0.
    pub(super) fn kind(self) -> u8 {
        codes(self.first().system_value).map_or(0, |codes| codes.kind)
    }

    /// A system value has one spelling.
    pub(super) fn name(self) -> &'a str {
        codes(self.first().system_value).map_or(&self.first().semantic, |codes| codes.name)
    }

    fn is_narrow(self) -> bool {
        self.first().precision != Precision::Full
    }

    /// Its type as the chunks number them.
    pub(super) fn chunk_type(self) -> u8 {
        self.first().ty as u8 + if self.is_narrow() { 4 } else { 1 }
    }

    /// Its type as the metadata numbers them.
    pub(super) fn component_type(self) -> u8 {
        match self.first().system_value {
            SystemValue::CullPrimitive => 1,
            _ => [[5, 4, 9], [3, 2, 8]][usize::from(self.is_narrow())][self.first().ty as usize],
        }
    }

    fn node(self, module: &mut ModuleBuilder, id: u32, has_usage: bool) -> MetadataId {
        let (first, ty) = (self.first(), self.component_type());
        let indices: SmallVec<[u32; 8]> = self.rows.iter().map(|row| row.index).collect();
        let tags = [(0, first.stream), (3, if has_usage { self.used } else { 0 })];
        let tags: SmallVec<[u32; 4]> =
            tags.into_iter().filter(|tag| tag.1 != 0).flat_map(|(tag, value)| [tag, value.into()]).collect();
        let column = if first.register.is_some() { first.first_component() as u8 } else { u8::MAX };
        let [ty, kind, interpolation, columns, column] =
            [ty, self.kind(), self.interpolation, first.width() as u8, column]
                .map(|byte| module.number_node(LlvmScalar::I8, byte.into()));
        let [id, rows, row] = [id, self.rows.len() as u32, first.register.unwrap_or(u32::MAX)]
            .map(|word| module.int_node(word));
        let (name, indices) = (module.text_node(self.name()), module.ints_node(&indices));
        let tags = if tags.is_empty() { MetadataId::NULL } else { module.ints_node(&tags) };
        module.list_node(&[id, name, ty, kind, indices, interpolation, rows, columns, row, column, tags])
    }
}

pub(super) struct Signatures<'a> {
    interface: &'a Interface,
    /// In the order of [`WhichSignature`].
    pub elements: [Vec<SignatureElement<'a>>; 3],
    /// For each element of the interface, the one here that it is a row of.
    ids: [SmallVec<[u8; 32]>; 3],
}

impl<'a> Signatures<'a> {
    pub(super) fn of(interface: &'a Interface) -> Self {
        let mut signatures = Self { interface, elements: Default::default(), ids: Default::default() };
        for which in WhichSignature::ALL {
            let is_interpolated = !matches!(
                (interface.profile.stage, which),
                (Stage::Vertex, WhichSignature::Input)
                    | (Stage::Pixel, WhichSignature::Output)
                    | (Stage::Hull | Stage::Domain, WhichSignature::PatchConstant)
            );
            for rows in interface.signature(which).chunk_by(|_, next| next.row != 0) {
                let elements = &mut signatures.elements[which as usize];
                signatures.ids[which as usize].extend(rows.iter().map(|_| elements.len() as u8));
                let is_of_primitive =
                    rows[0].system_value == SystemValue::PrimitiveId && rows[0].register.is_none();
                let mode = INTERPOLATIONS
                    .iter()
                    .rposition(|&mode| is_interpolated && !is_of_primitive && mode == rows[0].interpolation);
                // Operations of their own give these two.
                if !matches!(rows[0].system_value, SystemValue::BaseVertex | SystemValue::BaseInstance) {
                    elements.push(SignatureElement { rows, used: 0, interpolation: mode.unwrap_or(0) as u8 });
                }
            }
        }
        signatures
    }

    /// The number and the row by which code names an element of the interface.
    pub(super) fn place(&self, which: WhichSignature, index: u32) -> (u32, u32) {
        (
            self.ids[which as usize][index as usize].into(),
            self.interface.signature(which)[index as usize].row.into(),
        )
    }

    pub(super) fn mark_used(&mut self, which: WhichSignature, index: u32, columns: u8) {
        let id = self.ids[which as usize][index as usize];
        self.elements[which as usize][usize::from(id)].used |= columns;
    }

    /// The components of one stream up to the last that is taken, at four to a register.
    pub(super) fn components(&self, which: WhichSignature, stream: u8) -> u32 {
        let elements = self.interface.signature(which).iter().filter(|element| element.stream == stream);
        elements.filter_map(|it| Some(4 * it.register? + it.mask.ilog2() + 1)).max().unwrap_or(0)
    }

    /// The three lists, or null if all are empty.
    pub(super) fn node(&self, module: &mut ModuleBuilder, has_usage: bool) -> MetadataId {
        let lists = self.elements.each_ref().map(|elements| {
            let nodes: Vec<_> =
                (0..).zip(elements).map(|(id, element)| element.node(module, id, has_usage)).collect();
            if nodes.is_empty() { MetadataId::NULL } else { module.list_node(&nodes) }
        });
        if lists == [MetadataId::NULL; 3] { MetadataId::NULL } else { module.list_node(&lists) }
    }

    pub(super) fn chunk(&self, which: WhichSignature, validator: ValidatorVersion) -> Vec<u8> {
        let (elements, is_input) =
            (&self.elements[which as usize], which.is_input(self.interface.profile.stage));
        let count: usize = elements.iter().map(|element| element.rows.len()).sum();
        let (mut bytes, mut records) = (Vec::with_capacity(8 + 48 * count), Vec::with_capacity(count));
        let mut out = ChunkWriter::new(&mut bytes);
        out.words(&[count as u32, 8]);
        let table = out.reserve(32 * count);
        for element in elements {
            let (first, name) = (element.first(), out.string(element.name()));
            let used = element.used << first.first_component();
            let usage = match (validator >= ValidatorVersion(5), is_input) {
                (false, _) => 0,
                (true, true) => used,
                (true, false) => !used & 15,
            };
            let precision = match first.precision {
                _ if self.interface.flags.contains(ShaderFlags::NATIVE_16_BITS) => 0,
                Precision::Full => 0,
                Precision::Float16 | Precision::Float10 => 1,
                Precision::Int16 => 4,
                Precision::Uint16 => 5,
            };
            records.extend(element.rows.iter().map(|row| {
                let (value, masks) = (
                    codes(row.system_value).map_or(0, |codes| codes.in_chunk),
                    u32::from(row.mask) | u32::from(usage) << 8,
                );
                let register = row.register.unwrap_or(u32::MAX);
                [
                    row.stream.into(),
                    name,
                    row.index,
                    value.into(),
                    element.chunk_type().into(),
                    register,
                    masks,
                    precision,
                ]
            }));
        }
        records.sort_by_key(|&[stream, name, .., register, _, _]| (stream, register, name));
        out.patch(table, records.as_flattened());
        if validator >= ValidatorVersion(7) {
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        bytes
    }
}
