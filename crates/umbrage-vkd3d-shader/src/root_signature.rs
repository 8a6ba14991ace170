//! Root signatures as C structures. Version 1.1 adds flags to ranges and to root descriptors.

use std::ffi::{c_char, c_int};

use umbrage::interface::RegisterClass;
use umbrage_c::array;
use umbrage_dxbc::root_signature::*;
use umbrage_dxbc::{Coded, Container};

use crate::abi::{self, ApiError, ShaderCode, decode};

/// The versions differ only in what `parameters` lead to.
#[derive(Default)]
#[repr(C)]
struct RootDescription {
    version: u32,
    contents: RootContents,
}

#[derive(Default)]
#[repr(C)]
struct RootContents {
    parameter_count: u32,
    parameters: *mut RootParameter,
    sampler_count: u32,
    samplers: *mut [u32; 13],
    flags: u32,
}

#[repr(C)]
struct RootParameter {
    kind: u32,
    value: Value,
    visibility: u32,
}

#[repr(C)]
union Value {
    table: RootTable,
    /// A register and a space, then a count or in version 1.1 flags.
    numbers: [u32; 3],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct RootTable {
    count: u32,
    ranges: *mut u32,
}

const TABLE: u32 = 0;
const CONSTANTS: u32 = 1;
/// The kinds of parameter from 2 on.
const DESCRIPTORS: [RegisterClass; 3] =
    [RegisterClass::ConstantBuffer, RegisterClass::ShaderResource, RegisterClass::UnorderedAccess];

fn range_words(version: u32) -> usize {
    if version == Version::V1_0.code() { 5 } else { 6 }
}

impl RootDescription {
    fn new(signature: &RootSignature) -> Self {
        let parameter = |SignatureParameter { kind, visibility }: &SignatureParameter| {
            let (kind, value) = match *kind {
                ParameterKind::Table(ref ranges) => {
                    let words = ranges.iter().flat_map(|it| {
                        let flags = (signature.version != Version::V1_0).then_some(it.flags.bits());
                        [it.class.code(), it.count, it.register, it.space]
                            .into_iter()
                            .chain(flags)
                            .chain([it.offset])
                    });
                    (
                        TABLE,
                        Value {
                            table: RootTable {
                                count: ranges.len() as u32,
                                ranges: abi::hand_over(words.collect()),
                            },
                        },
                    )
                }
                ParameterKind::Constants { register, space, count } => {
                    (CONSTANTS, Value { numbers: [register, space, count] })
                }
                ParameterKind::Descriptor { class, register, space, flags } => {
                    let kind = DESCRIPTORS.iter().position(|&it| it == class).unwrap_or(0);
                    (2 + kind as u32, Value { numbers: [register, space, flags.bits()] })
                }
            };
            RootParameter { kind, value, visibility: visibility.code() }
        };
        let contents = RootContents {
            parameter_count: signature.parameters.len() as u32,
            parameters: abi::hand_over(signature.parameters.iter().map(parameter).collect()),
            sampler_count: signature.samplers.len() as u32,
            samplers: abi::hand_over(signature.samplers.iter().map(StaticSampler::to_words).collect()),
            flags: signature.flags.bits(),
        };
        Self { version: signature.version.code(), contents }
    }

    /// # Safety
    /// Its arrays must be valid.
    unsafe fn read(&self) -> Result<RootSignature, ApiError> {
        let (version, it) = (decode(self.version)?, &self.contents);
        let flags = |bits| DescriptorFlags::from_bits_retain(if version == Version::V1_0 { 0 } else { bits });
        let range = |words: &[u32]| {
            let (class, offset) = (decode(words[0])?, words[words.len() - 1]);
            Ok(DescriptorRange {
                class,
                count: words[1],
                register: words[2],
                space: words[3],
                flags: flags(words[4]),
                offset,
            })
        };
        let parameter = |it: &RootParameter| {
            // SAFETY: the kind says which of the union's fields is set, and version 1.0 sets only two numbers.
            let number = |index: usize| unsafe { it.value.numbers[index] };
            let kind = match it.kind {
                TABLE => {
                    let (RootTable { count, ranges }, size) =
                        (unsafe { it.value.table }, range_words(self.version));
                    let words = unsafe { array(ranges, count as usize * size) };
                    ParameterKind::Table(words.chunks(size).map(range).collect::<Result<_, ApiError>>()?)
                }
                CONSTANTS => {
                    ParameterKind::Constants { register: number(0), space: number(1), count: number(2) }
                }
                kind => {
                    let &class = DESCRIPTORS
                        .get(kind as usize - 2)
                        .ok_or_else(|| ApiError::argument("unknown kind of parameter"))?;
                    let flags = flags(if version == Version::V1_0 { 0 } else { number(2) });
                    ParameterKind::Descriptor { class, register: number(0), space: number(1), flags }
                }
            };
            Ok(SignatureParameter { kind, visibility: it.visibility.into() })
        };
        let (parameters, samplers) = unsafe {
            (array(it.parameters, it.parameter_count as usize), array(it.samplers, it.sampler_count as usize))
        };
        Ok(RootSignature {
            version,
            flags: RootFlags::from_bits_retain(it.flags),
            parameters: parameters.iter().map(parameter).collect::<Result<_, ApiError>>()?,
            samplers: samplers.iter().copied().map(StaticSampler::from_words).collect(),
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_parse_root_signature(
    code: *const ShaderCode,
    out: *mut RootDescription,
    messages: *mut *mut c_char,
) -> c_int {
    let parse = || match Container::parse(unsafe { abi::required(code)?.bytes() })?.chunk(b"RTS0") {
        Some(chunk) => Ok(RootDescription::new(&RootSignature::read(chunk)?)),
        // Callers know a container with none by the version 0.
        None => Ok(RootDescription::default()),
    };
    unsafe { abi::answer(messages, |_| abi::give(out, parse)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_serialize_root_signature(
    description: *const RootDescription,
    out: *mut ShaderCode,
    messages: *mut *mut c_char,
) -> c_int {
    let serialise = || {
        let signature = unsafe { abi::required(description)?.read() }?;
        // vkd3d checks no more than this, and leaves the rest to the device that is given the signature.
        let is_mixed =
            |it: &SignatureParameter| matches!(&it.kind, ParameterKind::Table(ranges) if mixes_heaps(ranges));
        if let Some(index) = signature.parameters.iter().position(is_mixed) {
            return Err(ApiError::argument(format!(
                "in root parameter {index}, samplers share a table with other kinds"
            )));
        }
        ShaderCode::new(&signature.to_container())
    };
    unsafe { abi::answer(messages, |_| abi::give(out, serialise)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_convert_root_signature(
    out: *mut RootDescription,
    version: u32,
    description: *const RootDescription,
) -> c_int {
    let convert = || {
        let (mut signature, version) = (unsafe { abi::required(description)?.read() }?, decode(version)?);
        if signature.version == version {
            return Err(ApiError::argument("it has that version"));
        }
        signature.convert(version);
        Ok(RootDescription::new(&signature))
    };
    unsafe { abi::answer(std::ptr::null_mut(), |_| abi::give(out, convert)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_root_signature(description: *mut RootDescription) {
    let Some(RootDescription { version, contents: it }) = (unsafe { description.as_mut() }) else { return };
    // SAFETY: `Description::new` made the arrays, with these lengths.
    unsafe {
        drop(abi::take_back(
            std::mem::take(&mut it.samplers),
            std::mem::take(&mut it.sampler_count) as usize,
        ));
        let parameters = abi::take_back(
            std::mem::take(&mut it.parameters),
            std::mem::take(&mut it.parameter_count) as usize,
        );
        for RootTable { count, ranges } in
            parameters.iter().filter(|it| it.kind == TABLE).map(|it| it.value.table)
        {
            drop(abi::take_back(ranges, count as usize * range_words(*version)));
        }
    }
}
