//! The signature chunks: `ISGN`, `OSGN` and `PCSG`, `OSG5` with streams, and `ISG1`, `OSG1` and `PSG1`
//! with minimum precision too.

use umbrage_base::binary::{Budget, Bytes, ChunkWriter, Result, collect};
use umbrage_interface::{Element, Interpolation, SystemValue};

use crate::codes::Coded;
use crate::container::Tag;

/// What a pixel shader's outputs are told by, since their records give no system value.
const PIXEL_OUTPUTS: [(&str, SystemValue); 6] = [
    ("SV_Target", SystemValue::Target),
    ("SV_Depth", SystemValue::Depth),
    ("SV_Coverage", SystemValue::Coverage),
    ("SV_DepthGreaterEqual", SystemValue::DepthGreaterEqual),
    ("SV_DepthLessEqual", SystemValue::DepthLessEqual),
    ("SV_StencilRef", SystemValue::StencilRef),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SignatureDirection {
    Input,
    Output,
    PixelOutput,
}

impl SignatureDirection {
    /// An input's record says what is read, and an output's what is never written.
    fn flip(self, used: u8) -> u8 {
        if self == Self::Input { used } else { !used & 15 }
    }
}

/// Which words of the longest record a chunk has.
fn fields(tag: &Tag) -> std::ops::Range<usize> {
    match tag[3] {
        b'1' => 0..8,
        b'5' => 0..7,
        _ => 1..7,
    }
}

pub(crate) fn write<'s>(
    out: &mut ChunkWriter<'_, 's>,
    tag: &Tag,
    elements: &'s [Element],
    direction: SignatureDirection,
) {
    let size = 4 * fields(tag).len();
    out.expect_strings(elements.len());
    out.words(&[elements.len() as u32, 8]);
    let table = out.reserve(size * elements.len());
    for (index, element) in elements.iter().enumerate() {
        let system_value =
            Some(element.system_value.code()).filter(|&code| code < SystemValue::Target.code());
        let record = [
            element.stream.into(),
            out.string(&element.semantic),
            element.index,
            system_value.unwrap_or(0),
            element.ty.code(),
            element.register.unwrap_or(u32::MAX),
            u32::from(element.mask) | u32::from(direction.flip(element.used)) << 8,
            element.precision.code(),
        ];
        out.patch(table + (index * size) as u32, &record[fields(tag)]);
    }
}

pub(crate) fn read(tag: &Tag, chunk: Bytes, direction: SignatureDirection) -> Result<Vec<Element>> {
    let [count, at] = chunk.record(0, "a signature's header")?;
    let mut budget = Budget::of(chunk);
    let read_element = |record: Bytes| {
        let (stream, rest) = record.data.split_at(if fields(tag).start == 0 { 4 } else { 0 });
        let [stream] = Bytes::from(stream).words();
        let [name, index, system_value, ty, register, masks, precision] = Bytes::from(rest).words();
        let semantic = budget.string(chunk, name)?;
        let named = if direction == SignatureDirection::PixelOutput { &PIXEL_OUTPUTS[..] } else { &[] };
        let system_value = match named.iter().find(|row| row.0.eq_ignore_ascii_case(&semantic)) {
            Some(row) => row.1,
            None => Coded::decode(system_value, record.start)?,
        };
        let (mask, register) = (masks as u8 & 15, Some(register).filter(|&register| register != u32::MAX));
        if mask == 0 || stream > 3 || register.is_some_and(|register| register >= 32) {
            return Err(record
                .error(0, format!("`{semantic}` has no components, or a register or stream out of range")));
        }
        Ok(Element {
            semantic,
            index,
            system_value,
            ty: Coded::decode(ty, record.start)?,
            precision: Coded::decode(precision, record.start)?,
            register,
            mask,
            used: direction.flip((masks >> 8) as u8) & mask,
            stream: stream as u8,
            interpolation: Interpolation::Constant,
            location: None,
            varying: None,
            row: 0,
        })
    };
    collect(chunk.table(at, count, 4 * fields(tag).len(), "a signature")?.map(read_element))
}
