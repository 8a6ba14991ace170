//! PNG files as textures, and pictures as PNG files. A byte stands for a 255th, with no gamma curve.

use std::path::Path;

use png::{ColorType, Transformations};
use umbrage::files;
use umbrage_vsir::interpreter::Image;

use crate::CommandResult;

/// Direct3D's limit on a texture's width and height.
pub(crate) const LONGEST_SIDE: u32 = 16384;

pub(crate) struct Picture {
    pub(crate) size: [u32; 2],
    /// Row by row, from the top.
    pub(crate) pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub(crate) fn read(path: &Path) -> CommandResult<Self> {
        let bytes = files::read(path)?;
        Ok(Self::decode(&bytes)
            .map_err(|error| format!("cannot read `{}` as PNG: {error}", path.display()))?)
    }

    fn decode(bytes: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
        decoder.set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
        let mut reader = decoder.read_info()?;
        let size: [u32; 2] = reader.info().size().into();
        let length = reader.output_buffer_size().filter(|_| size.iter().all(|&side| side <= LONGEST_SIDE));
        let mut data =
            vec![0; length.ok_or(format!("it is past the limit of {LONGEST_SIDE} pixels a side"))?];
        let pixels = match reader.next_frame(&mut data)?.color_type {
            ColorType::GrayscaleAlpha => {
                data.as_chunks().0.iter().map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect()
            }
            _ => data.as_chunks().0.to_vec(),
        };
        Ok(Self { size, pixels })
    }

    pub(crate) fn write(&self, path: &Path) -> CommandResult {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0], self.size[1]);
        encoder.set_color(ColorType::Rgba);
        let written =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(self.pixels.as_flattened()));
        written.map_err(|error| error.to_string())?;
        Ok(files::write_all(&[(path, &bytes)])?)
    }

    /// Each texel of a smaller level is the mean of the pixels that it covers.
    pub(crate) fn to_image(&self, is_integer: bool, has_levels: bool) -> Image {
        let [width, height] = self.size;
        let levels = if has_levels { width.max(height).ilog2() + 1 } else { 1 };
        Image::from_fn([width, height, 1], 1, levels, |[x, y, _], [columns, rows, _], _| {
            let (across, down) =
                (x * width / columns..(x + 1) * width / columns, y * height / rows..(y + 1) * height / rows);
            let covered =
                down.clone().flat_map(|y| across.clone().map(move |x| self.pixels[(y * width + x) as usize]));
            std::array::from_fn(|channel| {
                let sum: u64 = covered.clone().map(|pixel| u64::from(pixel[channel])).sum();
                let mean = sum as f32 / (across.len() * down.len()) as f32;
                if is_integer { mean as u32 } else { (mean / 255.0).to_bits() }
            })
        })
    }
}
