//! What a container says of itself, with no code read. The container may have only its `STAT` chunk.

use umbrage_base::Stage;
use umbrage_interface::{Interface, RegisterClass};

use crate::bitcode::LlvmModule;
use crate::chunks::{self, Chunk};
use crate::error::Error;
use crate::{describe, runtime_data};

/// What [`summarise`] finds.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Its resources are in the order of their ids. Descriptor heaps and a library's exports are not in it.
    pub interface: Interface,
    /// The compiler's name and version.
    pub creator: String,
    /// The optional features that it needs, as the `SFI0` chunk has them.
    pub features: u64,
    /// DXC's counts of instructions, by its names for them.
    pub counters: Vec<(String, u32)>,
    /// Those of a library.
    pub functions: Vec<FunctionSummary>,
}

/// A function that a library exports.
#[derive(Clone, Debug)]
pub struct FunctionSummary {
    /// Its mangled name.
    pub symbol: String,
    /// `Library` if it is no shader.
    pub stage: Stage,
    /// As for the whole.
    pub features: u64,
    /// The class and the id of each resource that it uses.
    pub resources: Vec<(RegisterClass, u32)>,
}

/// Reads the description of a shader or a library.
pub fn summarise(chunks: &[Chunk]) -> Result<Summary, Error> {
    let (profile, bitcode) =
        chunks::find(chunks, b"STAT").map_or_else(|| describe::program(chunks), Chunk::bitcode)?;
    let module = LlvmModule::read_with_names(bitcode)?;
    let (mut interface, features) = describe::declarations(&module, profile)?;
    describe::buffers::add(&module, &mut interface)?;
    let counters = module.named("dx.counters").at(0);
    let counters = (0..counters.iter().len() / 2)
        .filter_map(|at| Some((counters.at(2 * at).text()?.into(), counters.word(2 * at + 1))));
    Ok(Summary {
        interface,
        creator: module.named("llvm.ident").at(0).at(0).text().unwrap_or_default().into(),
        features,
        counters: counters.collect(),
        functions: runtime_data::functions(chunks)?,
    })
}
