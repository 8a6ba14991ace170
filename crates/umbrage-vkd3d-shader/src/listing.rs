//! The text targets, and the option that formats them.

use umbrage::ListOptions;

use crate::abi::{ApiError, ApiRequest, OptionName};

const COLOUR: u32 = 1;
const INDENT: u32 = 2;
const OFFSETS: u32 = 4;
const HEADER: u32 = 8;
const IO_SIGNATURES: u32 = 0x20;

fn flags(request: ApiRequest<'_>) -> u32 {
    request.option(OptionName::Formatting).unwrap_or(INDENT | HEADER)
}

pub(crate) fn of_spirv(request: ApiRequest<'_>, code: &[u8]) -> Result<Vec<u8>, ApiError> {
    if flags(request) & OFFSETS != 0 {
        return Err(ApiError::unsupported("offsets in a listing of SPIR-V"));
    }
    Ok(format(umbrage::list_spirv(code)?, flags(request)))
}

pub(crate) fn of_byte_code(request: ApiRequest<'_>, code: &[u8]) -> Result<Vec<u8>, ApiError> {
    let offsets = flags(request) & OFFSETS != 0;
    if offsets && !umbrage_dxbc::Container::parse(code).is_ok_and(|it| it.find(&[b"SHDR", b"SHEX"]).is_some())
    {
        return Err(ApiError::unsupported("offsets in any listing but one of models 4 and 5"));
    }
    Ok(format(umbrage::list(code, &ListOptions { offsets, ..ListOptions::default() })?, flags(request)))
}

/// The header is the comments that a listing starts with, and the signatures are among them.
fn format(listing: String, flags: u32) -> Vec<u8> {
    let has_header = flags & (HEADER | IO_SIGNATURES) != 0;
    if has_header && flags & (COLOUR | INDENT) == INDENT {
        return listing.into_bytes();
    }
    let is_comment = |line: &str| ["//", ";"].iter().any(|mark| line.trim_start().starts_with(mark));
    let mut text = String::with_capacity(listing.len());
    for line in listing.lines().skip_while(|line| !has_header && (line.is_empty() || is_comment(line))) {
        let line = if flags & INDENT == 0 { line.trim_start() } else { line };
        match flags & COLOUR != 0 && is_comment(line) {
            true => text.extend(["\x1b[32m", line, "\x1b[m\n"]),
            false => text.extend([line, "\n"]),
        }
    }
    text.into_bytes()
}
