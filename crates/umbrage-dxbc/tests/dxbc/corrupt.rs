//! Bad byte code and bad listings give errors, never panics.

use umbrage_dxbc::{Bytes, Container, Features, Shader, assemble, list, read};

use crate::{Random, assembled, chunks, listing, shader};

#[test]
fn a_changed_or_missing_byte_is_found() {
    let mut bytes = shader("ret");
    assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_err()));
    *bytes.last_mut().unwrap() ^= 1;
    let error = read(&bytes).unwrap_err();
    assert_eq!((error.offset, &*error.cause), (4, "the checksum does not match the contents"));
}

#[test]
fn faults_in_the_code_are_named() {
    for (code, cause) in [
        ("endif", "`endif` is out of place"),
        ("loop", "a branch or loop has no end"),
        ("break", "`break` is out of place"),
        ("mov r9.x, l(0)", "r9 is not declared"),
        ("mov r0.x, cb2[0].x", "cb2 is not declared, or is out of place"),
        ("dcl_resource_raw t0\nld r0.x, l(0), t0.x", "`ld` cannot use this kind of resource"),
        ("call label0\nret\nlabel label0\ncall label0", "past the limit of 32 calls inside each other"),
    ] {
        assert_eq!(read(&shader(code)).unwrap_err().cause, cause);
    }
}

#[test]
fn changed_words_under_a_right_checksum_never_panic() {
    let mut samples: Vec<_> = listing::SAMPLES.iter().map(|sample| assembled(sample)).collect();
    samples.push(chunks::container(&chunks::interface("ps_5_1"), Features::empty()));
    let (mut random, mut refused) = (Random(1), 0);
    for round in 0..8000 {
        let mut container = Container::parse(&samples[round % samples.len()]).unwrap();
        let chunk = if round % 3 == 0 {
            random.below(container.chunks.len())
        } else {
            container.chunks.iter().position(|chunk| &chunk.0 == b"SHEX").unwrap()
        };
        let mut data = container.chunks[chunk].1.data.to_vec();
        let at = random.below(data.len());
        data[at] = [data[at] ^ 1 << random.below(8), 0, 0xff, random.below(256) as u8][random.below(4)];
        container.chunks[chunk].1 = Bytes::from(&data[..]);
        let bytes = container.to_bytes();
        _ = list(&bytes, &Default::default());
        match Shader::parse(&bytes).and_then(Shader::into_program) {
            Ok(program) => {
                umbrage_vsir::verify(&program).unwrap_or_else(|error| panic!("round {round}: {error}"));
                _ = umbrage_dxbc::write(program, &Default::default());
            }
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 1000, "{refused}");
}

#[test]
fn a_bad_listing_is_refused_at_its_place() {
    let text = "vs_5_0\nmov r0.x, q1.x";
    let error = assemble(text, 0).unwrap_err();
    assert_eq!(
        (&text[error.span.start as usize..], &*error.message),
        ("q1.x", "expected a register, found `q1`")
    );
    for sample in listing::SAMPLES {
        (0..sample.len()).step_by(7).for_each(|length| _ = assemble(&sample[..length], 0));
    }
}
