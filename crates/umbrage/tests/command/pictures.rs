//! `umbrage run` on whole pictures.

use crate::Folder;

const RAMP: &str = "float blue = 0.2;
float4 main(float2 uv : TEXCOORD, float4 at : SV_Position) : SV_Target { if (all(at.xy < 1)) discard; return float4(uv, blue, 1); }";

/// The size and the pixels of a file.
fn decoded(folder: &Folder, name: &str) -> ((u32, u32), Vec<[u8; 4]>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(folder.read(name))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    (reader.info().size(), bytes.as_chunks().0.to_vec())
}

#[test]
fn a_pixel_shader_covers_the_picture() {
    let folder = Folder::with("picture-pixels", &[("a.hlsl", RAMP)]);
    assert_eq!(folder.run("run a.hlsl -T ps_5_0 --size 5x1 -o a.png").unwrap(), "");
    let (size, pixels) = decoded(&folder, "a.png");
    assert_eq!(
        (size, pixels[0], pixels[2], pixels[4]),
        ((5, 1), [0; 4], [128, 128, 51, 255], [230, 128, 51, 255])
    );
    folder.run("run a.hlsl -T ps_6_0 --size 2x1 --set blue=1 --set TEXCOORD=0.4 -o a.png").unwrap();
    assert_eq!(decoded(&folder, "a.png").1[1], [102, 0, 255, 255]);
}

#[test]
fn a_texture_is_read_by_both_stages() {
    let shaders = "Texture2D source; SamplerState smooth; RWTexture2D<float4> target;
        float4 copy(float2 uv : UV) : SV_Target { return source.Sample(smooth, uv); }
        [numthreads(4, 2, 1)] void swap(uint2 at : SV_DispatchThreadID) { target[at] = source[at].grba; }";
    let folder = Folder::with("picture-textures", &[("a.hlsl", RAMP), ("b.hlsl", shaders)]);
    folder.run("run a.hlsl -T ps_5_0 --size 7x9 -o a.png").unwrap();
    let (size, pixels) = decoded(&folder, "a.png");
    folder.run("run b.hlsl -T ps_6_0 -E copy --texture source=a.png -o b.png").unwrap();
    assert_eq!(decoded(&folder, "b.png"), (size, pixels.clone()));
    folder.run("run b.hlsl -T cs_5_0 -E swap --texture source=a.png -o b.png").unwrap();
    assert_eq!(decoded(&folder, "b.png").1, Vec::from_iter(pixels.iter().map(|&[r, g, b, a]| [g, r, b, a])));
    for (arguments, cause) in [
        ("source=a.hlsl -o b.png", "as PNG"),
        ("sauce=a.png", "no 2D texture"),
        ("source=a.png -o a.png", "replace"),
    ] {
        assert!(
            folder
                .run(&format!("run b.hlsl -T ps_6_0 -E copy --texture {arguments}"))
                .unwrap_err()
                .contains(cause)
        );
    }
}

#[test]
fn groups_that_share_a_counter_see_each_other() {
    let shader = "RWTexture2D<uint> target : register(u0); RWByteAddressBuffer count : register(u1);
        [numthreads(1, 1, 1)] void main(uint2 at : SV_DispatchThreadID) { uint old; count.InterlockedExchange(0, at.y + 1, old); target[at] = old; }";
    let folder = Folder::with("picture-counter", &[("a.hlsl", shader)]);
    folder.run("run a.hlsl -T cs_6_0 --size 1x200 -o a.png").unwrap();
    assert!(decoded(&folder, "a.png").1.iter().zip(0..).skip(1).all(|(pixel, row)| pixel[0] == row));
}
