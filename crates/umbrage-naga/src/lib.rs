//! Lowers a vertex, pixel or compute shader from VSIR to a [`naga::Module`], which naga validates and prints as WGSL,
//! MSL or GLSL. Buffers keep Direct3D's layouts, and varyings its registers.

#![warn(missing_docs)]

mod arithmetic;
mod buffers;
mod control;
mod lowering;
mod print;
mod slots;
mod textures;
mod uniformity;
mod uniforms;
mod values;
mod varyings;

pub use naga;
use umbrage_base::{Diagnostic, Span, limits};
use umbrage_interface::Slot;
use umbrage_vsir::Program;

umbrage_base::named_enum! {
    /// What naga prints.
    pub enum Language {
        Wgsl = "WGSL",
        Msl = "MSL",
        Glsl = "GLSL",
    }
}

/// The versions to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Versions {
    /// As `#version` has it, such as 330.
    pub glsl: u16,
    /// Whether that is a version of GLSL ES.
    pub is_embedded: bool,
    /// Major and minor.
    pub msl: (u8, u8),
}

impl Default for Versions {
    fn default() -> Self {
        Self { glsl: 450, is_embedded: false, msl: (2, 3) }
    }
}

impl Versions {
    /// Reads a version such as `330` or `300es`.
    pub fn set_glsl(&mut self, text: &str) -> Result<(), String> {
        let (number, is_embedded) =
            text.strip_suffix("es").map_or((text, false), |number| (number.trim_end(), true));
        let known: &[u16] =
            if is_embedded { &[300, 310, 320] } else { &[330, 400, 410, 420, 430, 440, 450, 460] };
        let glsl = number.parse().ok().filter(|it| known.contains(it));
        (self.glsl, self.is_embedded) = (
            glsl.ok_or_else(|| format!("`{text}` is no version of GLSL: 330 to 460, or 300es to 320es"))?,
            is_embedded,
        );
        Ok(())
    }

    /// Reads a version such as `2.3`.
    pub fn set_msl(&mut self, text: &str) -> Result<(), String> {
        let version =
            text.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        self.msl = version
            .filter(|it| ((1, 0)..=(3, 2)).contains(it))
            .ok_or_else(|| format!("`{text}` is no version of MSL: 1.0 to 3.2"))?;
        Ok(())
    }
}

/// Where the host wants a resource.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// For WGSL.
    pub group: u32,
    /// Likewise.
    pub binding: u32,
    /// Likewise, that of its counter.
    pub counter: Option<u32>,
    /// For MSL and GLSL. If that is taken, it gets the next that is free.
    pub slot: u32,
}

/// How to [`translate`].
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// What to print.
    pub language: Language,
    /// Its version.
    pub versions: Versions,
    /// The entry point's name.
    pub entry_point: &'a str,
    /// One for each of the program's resources.
    pub placements: &'a [Placement],
}

/// What [`translate`] gives.
#[derive(Debug)]
pub struct Translation {
    /// It has passed naga's validator. That for WGSL can go straight to wgpu.
    pub module: naga::Module,
    /// The module in the language that was asked for.
    pub text: String,
    /// What the host binds.
    pub slots: Vec<Slot>,
}

/// Translates a program that has been through the optimiser. What the language lacks is refused by name.
pub fn translate(program: &Program, options: &Options) -> Result<Translation, Diagnostic> {
    if program.instruction_count() > limits::TEXT_INSTRUCTIONS {
        return Err(Diagnostic::limit(
            Span::NONE,
            "instructions in WGSL, MSL or GLSL",
            limits::TEXT_INSTRUCTIONS,
        ));
    }
    let (module, globals) = lowering::lower(program, options)?;
    let mut slots = slots::assign(&module, &globals, &program.interface, options);
    let text = print::print(&module, &globals, &mut slots, options)?;
    Ok(Translation { module, text, slots })
}
