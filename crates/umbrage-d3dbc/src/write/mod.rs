//! The back end: VSIR to byte code.
//!
//! Instructions are [`select`]ed on any number of temporaries. Dead ones and moves go, the rest are [`legalise`]d and
//! given registers, and the validator has the last word.

mod allocate;
mod arithmetic;
mod bindings;
mod coalesce;
mod code;
mod conditions;
mod constants;
mod control;
mod legalise;
mod mapping;
mod select;
mod table;

use umbrage_base::binary::Bytes;
use umbrage_base::{Diagnostic, Profile, Span};
use umbrage_vsir::analysis;

use self::bindings::Bindings;
use crate::limits::Limits;
use crate::token::{Comment, Program};
use crate::validate::too_many;
use crate::{ConstantTable, validate};

/// How far a copy of a constant register is kept for others to use, unless registers run out.
const COPY_REACH: usize = 48;

/// What the constant table says of where the code came from.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    pub creator: &'a str,
    /// Those of `D3DCompile`.
    pub flags: u32,
}

/// Compiles a program that has been through `passes::on_floats` for this profile. For a level 9 profile, its interface is
/// that of model 4, and the result is the contents of the `Aon9` chunk.
pub fn write(
    program: &umbrage_vsir::Program,
    profile: Profile,
    origin: Origin<'_>,
) -> Result<Vec<u8>, Diagnostic> {
    let (Some(limits), [function]) = (Limits::of(profile), &program.functions[..]) else {
        return Err(Diagnostic::unsupported(
            Span::NONE,
            format_args!("Direct3D 9's byte code for {profile}"),
        ));
    };
    let (interface, live) = (&program.interface, analysis::live_lanes(function));
    let mut bindings = Bindings::new(function, &live, interface, &limits)?;
    let mut code = select::select(function, &live, interface, &limits, &mut bindings)?;
    coalesce::remove_dead(&mut code, &limits);
    coalesce::coalesce(&mut code, &limits);
    control::tidy(&mut code.lines);

    let (lines, mut out) = (std::mem::take(&mut code.lines), Program::new(limits.version));
    for reach in [COPY_REACH, 0] {
        let mut constants = bindings.constants.clone();
        code.lines = Vec::with_capacity(lines.len() + 16);
        legalise::legalise(&lines, &mut code, &mut constants, &limits, reach);
        if code.is_too_large() {
            return Err(Diagnostic::limit(Span::NONE, "values in Direct3D 9's byte code", u16::MAX.into()));
        }
        out.instructions = bindings.declarations(&constants, &code, &limits);
        match allocate::allocate(&code, &limits, &mut out.instructions) {
            count if count <= limits.temporaries.into() => break,
            count if reach == 0 => {
                return Err(too_many(
                    &limits,
                    4505,
                    count as u32,
                    "temporary registers",
                    limits.temporaries.into(),
                ));
            }
            _ => {}
        }
    }
    validate(&out, profile)?;
    if let Some(mappings) = &bindings.mappings {
        return Ok(mappings.to_chunk(limits.version, &out.to_bytes()?));
    }
    let table = ConstantTable {
        creator: origin.creator.into(),
        target: profile.to_string(),
        flags: origin.flags,
        constants: table::constants(interface),
    };
    let comment = table.to_comment(limits.version);
    out.comments.push(Comment { bytes: Bytes::from(&comment[..]) });
    out.to_bytes()
}
