//! Root signatures.

use umbrage_base::Span;
use umbrage_dxbc::Container;
use umbrage_dxbc::root_signature::{RootSignature, Version};

use crate::chunks::interface;

fn parse(text: &str, version: Version) -> Result<RootSignature, u16> {
    RootSignature::parse(text, version, Span::NONE).map_err(|error| error.code)
}

#[test]
fn the_chunk_has_direct3d_12s_layout() {
    let signature = parse(
        "UAV(u3, space=2), descriptortable(CBV(b4, numDescriptors=unbounded, flags=DATA_STATIC))",
        Version::V1_1,
    );
    let bytes = signature.unwrap().to_container();
    let chunk = Container::parse(&bytes).unwrap().chunk(b"RTS0").unwrap();
    let words: Vec<u32> = chunk.data.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    assert_eq!(
        words,
        [2, 2, 24, 0, 92, 0, 4, 0, 48, 0, 0, 60, 3, 2, 0, 1, 68, 2, u32::MAX, 4, 0, 8, u32::MAX]
    );
}

#[test]
fn text_and_bytes_read_back_in_both_versions() {
    let text = "RootFlags(ALLOW_STREAM_OUTPUT), RootConstants(b1, num32BitConstants=3), SRV(t0), \
                DescriptorTable(Sampler(s1, offset=2), visibility=SHADER_VISIBILITY_PIXEL), \
                StaticSampler(s0, filter=FILTER_COMPARISON_MIN_MAG_MIP_LINEAR, mipLODBias=-1.5f)";
    let mut signature = parse(text, Version::V1_0).unwrap();
    for version in [Version::V1_0, Version::V1_1] {
        signature.convert(version);
        assert_eq!(parse(&signature.to_string(), version).as_ref(), Ok(&signature));
        assert_eq!(RootSignature::from_container(&signature.to_container()).as_ref(), Ok(&signature));
    }
    assert!(signature.to_string().contains("SRV(t0, space=0, flags=DATA_VOLATILE,"));
}

#[test]
fn faults_have_fxcs_codes() {
    for (text, code) in [
        ("CBV(b0) SRV(t0)", 4612),
        ("CBV(b0, space=1, space=2)", 4612),
        ("RootFlags(0), RootFlags(0)", 4613),
        ("CBV(b0), RootConstants(b0, num32BitConstants=1, visibility=SHADER_VISIBILITY_HULL)", 4614),
        ("DescriptorTable(SRV(t0), Sampler(s0))", 4614),
        ("DescriptorTable(SRV(t0, numDescriptors=unbounded), CBV(b0))", 4614),
        ("StaticSampler(s0, maxAnisotropy=17)", 4614),
        ("RootConstants(b0)", 4616),
        ("CBV(t0)", 4617),
    ] {
        assert_eq!(parse(text, Version::V1_1).unwrap_err(), code, "{text}");
    }
    assert_eq!(parse("CBV(b0, flags=DATA_STATIC)", Version::V1_0).unwrap_err(), 4619);
}

#[test]
fn a_shader_must_have_all_its_resources_bound() {
    for (rest, profile, is_bound) in [
        ("DescriptorTable(SRV(t5), SRV(t6))", "ps_5_0", true),
        ("DescriptorTable(SRV(t5, space=3), SRV(t6, space=3))", "ps_5_1", false),
        ("DescriptorTable(SRV(t4, space=3, numDescriptors=unbounded))", "ps_5_1", true),
        ("SRV(t5), SRV(t6)", "ps_5_0", false),
        ("DescriptorTable(SRV(t5), SRV(t6), visibility=SHADER_VISIBILITY_VERTEX)", "ps_5_0", false),
        ("DescriptorTable(SRV(t5), SRV(t6)), RootFlags(DENY_PIXEL_SHADER_ROOT_ACCESS)", "ps_5_0", false),
    ] {
        let signature =
            parse(&format!("CBV(b0), SRV(t0), StaticSampler(s0), {rest}"), Version::V1_1).unwrap();
        assert_eq!(signature.validate_shader(&interface(profile), Span::NONE).is_ok(), is_bound, "{rest}");
    }
}

#[test]
fn a_container_lists_as_text() {
    let text = "RootConstants(b1, num32BitConstants=3), DescriptorTable(SRV(t2, numDescriptors=4)), StaticSampler(s0)";
    let bytes = parse(text, Version::V1_1).unwrap().to_container();
    insta::assert_snapshot!(umbrage_dxbc::list(&bytes, &Default::default()).unwrap());
}
