//! Takes any bytes through each reader and on through the back ends. Only a panic is a failure. The fuzz targets in
//! `tests/fuzz` share this file.

use umbrage::flags::{Arguments, Syntax};
use umbrage::{Compilation, Include, ListOptions, MessageStyle, NoIncludes, Options, Source, Target};
use umbrage_dxbc::Container;
use umbrage_dxbc::root_signature::{RootSignature, Version};
use umbrage_vsir::Op;

const TARGETS: [Target; 6] =
    [Target::Dxbc, Target::Dxil, Target::Spirv, Target::Wgsl, Target::Msl, Target::Glsl];

/// Byte code is not verified in a release build, so the back ends must bear whatever a reader lets through.
fn unverified(target: Target) -> Options<'static> {
    Options { target, verify: false, ..Options::default() }
}

fn output(compilation: Compilation) -> Option<Vec<u8>> {
    let messages = compilation.messages(MessageStyle::Plain) + &compilation.messages(MessageStyle::Fxc);
    assert!(
        !compilation.diagnostics.iter().any(|it| it.message.starts_with("a fault in Umbrage")),
        "{messages}"
    );
    assert!(compilation.output.is_some() || !messages.is_empty(), "a failure has no message");
    compilation.output.map(|output| output.bytes)
}

/// The first line may be a comment of FXC's or DXC's flags, as `//-T ps_6_0 -HV 2018 -spirv`. They choose the language and the target.
pub fn flags_of(bytes: &[u8]) -> Option<Arguments<'_>> {
    let line = str::from_utf8(bytes.split(|&byte| byte == b'\n').next()?).unwrap_or_default();
    Arguments::parse(Syntax::Both, line.strip_prefix("//").unwrap_or("-T ps_5_0").split(' ')).ok()
}

/// What follows a form feed is the text of every include.
pub fn preprocessor(bytes: &[u8]) {
    let (main, included) = bytes.split_at(bytes.iter().position(|&byte| byte == 0xc).unwrap_or(bytes.len()));
    let Some(flags) = flags_of(main) else { return };
    let mut includes = |include: Include| Ok(Source::new(include.path, included));
    output(Arguments { only_preprocesses: true, ..flags }.compile(Source::new("main", main), &mut includes));
}

pub fn hlsl(bytes: &[u8]) {
    let Some(mut flags) = flags_of(bytes) else { return };
    flags.options.verify = true;
    let code = output(flags.compile(Source::new("main", bytes), &mut NoIncludes));
    if let Some(code) = code.filter(|code| umbrage::is_byte_code(code)) {
        umbrage::list(&code, &ListOptions::default()).expect("our own byte code has a listing");
    }
}

pub fn vsir(bytes: &[u8]) {
    let Ok(mut program) = umbrage_vsir::parse(&String::from_utf8_lossy(bytes)) else { return };
    _ = program.to_string();
    if umbrage_vsir::verify(&program).is_err() {
        return;
    }
    for function in &mut program.functions {
        let has = |op| function.insts().iter().any(|inst| inst.op == op);
        if has(Op::Label) {
            let Ok(()) = umbrage_vsir::graph::structurize(function) else { return };
        } else if !has(Op::Param) {
            umbrage_vsir::passes::to_ssa(function);
        } else {
            return;
        }
    }
    for byte_code in [true, false] {
        let mut program = program.clone();
        let goal = umbrage_vsir::Goal { byte_code, bit_fields: byte_code, ..Default::default() };
        umbrage_vsir::optimise(&mut program, &goal, &mut |_, _| {});
        if byte_code {
            _ = umbrage_dxbc::write(program, &Default::default());
        } else {
            _ = umbrage_spirv::write(&program, &Default::default(), None);
        }
    }
}

pub fn assembly(bytes: &[u8]) {
    output(umbrage::assemble(Source::new("main", bytes))).inspect(|code| byte_code(code));
}

/// D3DBC, DXBC, DXIL or an effect. A container gets the checksum that it should have.
pub fn byte_code(bytes: &[u8]) {
    let sealed = Container::parse_unchecked(bytes).map(|container| container.to_bytes());
    let code = sealed.as_deref().unwrap_or(bytes);
    _ = (umbrage::list(code, &ListOptions::default()), umbrage::reflect(code, &Default::default()));
    _ = umbrage::pass_shaders(code);
    _ = umbrage::summarise_dxil(code);
    for target in TARGETS {
        output(umbrage::translate(code, &unverified(target)));
    }
    let as_vkd3d = Options {
        spirv: umbrage::SpirvOptions::as_vkd3d(),
        ignore_reflection: true,
        ..unverified(Target::Spirv)
    };
    _ = (umbrage::scan(code, &as_vkd3d), output(umbrage::translate(code, &as_vkd3d)));
}

/// As text, and as a chunk.
pub fn root_signature(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let parsed = [Version::V1_0, Version::V1_1]
        .map(|version| RootSignature::parse(&text, version, umbrage::Span::NONE).ok());
    for signature in parsed.iter().flatten() {
        assert_eq!(RootSignature::from_container(&signature.to_container()).as_ref(), Ok(signature));
    }
    if let Ok(signature) = RootSignature::read(bytes.into()) {
        byte_code(&signature.to_container());
    }
}
