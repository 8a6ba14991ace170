//! Takes any bytes through each reader and on through the back ends. Only a panic is a failure. The fuzz targets in
//! `tests/fuzz` share this file.

use umbrage::{Compilation, Include, ListOptions, MessageStyle, NoIncludes, Options, Source, Target};
use umbrage_dxbc::Container;
use umbrage_dxbc::root_signature::{RootSignature, Version};
use umbrage_vsir::Op;

const TARGETS: [Target; 2] = [Target::Dxbc, Target::Spirv];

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

/// What follows a form feed is the text of every include.
pub fn preprocessor(bytes: &[u8]) {
    let (main, included) = bytes.split_at(bytes.iter().position(|&byte| byte == 0xc).unwrap_or(bytes.len()));
    for target in TARGETS {
        let mut includes = |include: Include| Ok(Source::new(include.path, included));
        output(umbrage::preprocess(Source::new("main", main), &unverified(target), &mut includes));
    }
}

/// The first line may be a comment of a profile and `D3DCompile`'s flags, as `//vs_4_0 8`.
pub fn hlsl(bytes: &[u8]) {
    let line = String::from_utf8_lossy(bytes.split(|&byte| byte == b'\n').next().unwrap_or_default());
    let mut words = line.strip_prefix("//").unwrap_or("ps_5_0").split(' ');
    let (profile, flags) = (words.next().unwrap_or_default(), words.next().and_then(|it| it.parse().ok()));
    for target in TARGETS {
        let mut options = Options { target, verify: true, ..Options::default() };
        options.set_flag_word(flags.unwrap_or(0));
        let code =
            output(umbrage::compile_for(profile, Source::new("main", bytes), &options, &mut NoIncludes));
        if let (Some(code), Target::Dxbc) = (code, target) {
            umbrage::list(&code, &ListOptions::default()).expect("our own byte code has a listing");
        }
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
