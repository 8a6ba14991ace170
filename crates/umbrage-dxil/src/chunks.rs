//! The chunks of a container: the header around bitcode, the signatures, and the validation data.

use umbrage_base::{Model, Profile, Stage};
use umbrage_interface::{Element, Interface, ResourceFlags};

use crate::error::{Result, corrupt};

/// One chunk of a container.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    /// The four letters that name it, such as `DXIL`.
    pub tag: [u8; 4],
    /// Its contents, without the tag and the size.
    pub data: &'a [u8],
    /// Of `data` in the container, for errors.
    pub offset: usize,
}

pub(crate) fn find<'a>(chunks: &[Chunk<'a>], tag: &[u8; 4]) -> Option<Chunk<'a>> {
    chunks.iter().find(|chunk| chunk.tag == *tag).copied()
}

impl<'a> Chunk<'a> {
    pub(crate) fn part(self, at: u32, size: u32) -> Result<Self> {
        let data = self.data.get(at as usize..).and_then(|rest| rest.get(..size as usize));
        let offset = self.offset + self.data.len().min(at as usize);
        let error = || {
            corrupt(offset, format_args!("{size} bytes run past the end of `{}`", self.tag.escape_ascii()))
        };
        Ok(Self { data: data.ok_or_else(error)?, offset, ..self })
    }

    pub(crate) fn words<const N: usize>(self, at: u32) -> Result<[u32; N]> {
        let words = self.part(at, 4 * N as u32)?.data.as_chunks().0;
        Ok(std::array::from_fn(|index| u32::from_le_bytes(words[index])))
    }

    /// The profile and the bitcode of a `DXIL` or `STAT` chunk.
    pub(crate) fn bitcode(self) -> Result<(Profile, Self)> {
        let [version, _, magic, _, start, size] = self.words(0)?;
        let model =
            Model::ALL.get(Model::V6_0 as usize + (version & 15) as usize).filter(|_| version >> 4 & 15 == 6);
        let Some(&model) = model.filter(|_| magic.to_le_bytes() == *b"DXIL") else {
            return Err(corrupt(self.offset, "the program's header is not that of model 6"));
        };
        let Some(stage) = Stage::from_number(version >> 16).filter(|&stage| stage <= Stage::Library) else {
            return Err(corrupt(self.offset, format_args!("unknown kind of shader {}", version >> 16)));
        };
        Ok((Profile { stage, model }, self.part(start.saturating_add(8), size)?))
    }
}

/// Takes from the signature chunks which components are used, which older metadata does not say.
pub(crate) fn read_signatures(chunks: &[Chunk], interface: &mut Interface) -> Result<()> {
    let writes_constants = matches!(interface.profile.stage, Stage::Hull | Stage::Mesh);
    let signatures = [
        (b"ISG1", &mut interface.inputs, false),
        (b"OSG1", &mut interface.outputs, true),
        (b"PSG1", &mut interface.patch_constants, writes_constants),
    ];
    for (tag, elements, is_output) in signatures {
        let Some(chunk) = find(chunks, tag) else { continue };
        let [count, start] = chunk.words(0)?;
        let records = chunk.part(start, count.saturating_mul(32))?;
        for record in 0..count {
            let [stream, _, _, _, _, register, masks] = records.words(32 * record)?;
            let place = (stream, Some(register), masks as u8 & 15);
            let is_named =
                |element: &&mut Element| (element.stream.into(), element.register, element.mask) == place;
            if let Some(element) = elements.iter_mut().find(is_named) {
                // An output's record says what is never written.
                element.used = element.mask & if is_output { !(masks >> 8) } else { masks >> 8 } as u8;
            }
        }
    }
    Ok(())
}

/// Checks the bindings against `PSV0`, from which Direct3D itself takes them.
pub(crate) fn check_validation(chunks: &[Chunk], interface: &Interface) -> Result<()> {
    let Some(chunk) = find(chunks, b"PSV0") else { return Ok(()) };
    let at = chunk.words::<1>(0)?[0].saturating_add(4);
    let [count] = chunk.words(at)?;
    let bound = interface.resources.iter().filter(|resource| !resource.flags.contains(ResourceFlags::HEAP));
    let mut described = Vec::from_iter(bound.map(|resource| [resource.space, resource.register]));
    let mut listed = Vec::new();
    if count != 0 {
        let [size] = chunk.words(at + 4)?;
        let records = chunk.part(at + 8, count.saturating_mul(size.max(16)))?;
        for record in 0..count {
            listed.push(records.words(record * size.max(16) + 4)?);
        }
    }
    described.sort_unstable();
    listed.sort_unstable();
    if described == listed {
        Ok(())
    } else {
        Err(corrupt(chunk.offset, "`PSV0` and the code name different resources"))
    }
}
