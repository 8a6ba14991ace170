//! The instruction stream, token by token. [`Code::decode`] reads it and [`Instruction::encode`] writes it.

mod decode;
mod fields;
mod opcode;
mod operand;

pub use decode::{Code, Decoder};
pub use fields::*;
pub use opcode::Opcode;
pub(crate) use opcode::Tally;
use operand::EXTENDED;
pub(crate) use operand::OperandPlace;
pub use operand::{Components, File, Operand, Relative};

/// What extended opcode tokens add to an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extensions {
    /// Texel offsets, each from -8 to 7.
    pub offsets: Option<[i8; 3]>,
    /// The resource's shape, and its stride if it is structured.
    pub shape: Option<(Shape, u16)>,
    /// What each channel of the resource gives.
    pub returns: Option<[ReturnType; 4]>,
}

/// One instruction or declaration. A [`Decoder`] refills the same one, so nothing is allocated for each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Decides the number of operands, and what the controls mean.
    pub opcode: Opcode,
    /// The bits of the opcode token from 11 up that are not its length, in place. See [`Field`].
    pub controls: u32,
    /// What its extended opcode tokens say.
    pub extensions: Extensions,
    /// Destinations come first.
    pub operands: Vec<Operand>,
    /// The plain words after the operands; for `fcall`, the one before them.
    pub data: Vec<u32>,
}

impl Instruction {
    /// An instruction with no controls, operands or data.
    pub fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            controls: 0,
            extensions: Extensions::default(),
            operands: Vec::new(),
            data: Vec::new(),
        }
    }

    /// The value of one of its controls.
    pub fn get(&self, field: Field) -> u32 {
        field.get(self.controls)
    }

    /// Whether that is not 0.
    pub fn has(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// Appends its tokens.
    pub fn encode(&self, out: &mut Vec<u32>) {
        encode(out, self.opcode, self.controls, self.extensions, &self.operands, &self.data);
    }
}

pub(crate) const LENGTH: Field = Field::new(24, 7);

/// Appends an instruction from its parts.
pub(crate) fn encode(
    out: &mut Vec<u32>,
    opcode: Opcode,
    controls: u32,
    extensions: Extensions,
    operands: &[Operand],
    data: &[u32],
) {
    let start = begin(out, opcode, controls, extensions);
    if opcode == Opcode::CustomData {
        out.push(data.len() as u32 + 2);
        return out.extend_from_slice(data);
    }
    let add = |out: &mut Vec<u32>| operands.iter().for_each(|operand| operand.encode(out));
    if opcode == Opcode::Fcall {
        out.extend_from_slice(data);
        add(out);
    } else {
        add(out);
        data.iter().for_each(|&word| out.push(word));
    }
    finish(out, start);
}

/// Appends what comes before an instruction's operands, and gives where that starts.
pub(crate) fn begin(out: &mut Vec<u32>, opcode: Opcode, controls: u32, extensions: Extensions) -> usize {
    let start = out.len();
    out.push(opcode as u32 | controls);
    let mut extend = |token: u32| {
        let last = out.len() - 1;
        out[last] |= EXTENDED;
        out.push(token);
    };
    if let Some(offsets) = extensions.offsets {
        extend(1 | nibbles(offsets.map(|offset| offset as u32)) << 9);
    }
    if let Some((shape, stride)) = extensions.shape {
        extend(2 | (shape as u32) << 6 | u32::from(stride) << 11);
    }
    if let Some(returns) = extensions.returns {
        extend(3 | ReturnType::pack(returns) << 6);
    }
    start
}

/// Fills in the length of the instruction at `start`.
pub(crate) fn finish(out: &mut Vec<u32>, start: usize) {
    let length = (out.len() - start) as u32;
    if length <= LENGTH.get(u32::MAX) {
        out[start] |= LENGTH.put(length);
    } else {
        // Only the tables of class linkage grow this long, and their length follows the opcode.
        out[start] |= EXTENDED;
        out.insert(start + 1, length + 1);
    }
}

fn nibbles<const N: usize>(values: [u32; N]) -> u32 {
    values.iter().rev().fold(0, |packed, value| packed << 4 | value & 15)
}
