//! The printer and the parser agree.

use crate::{parse, verify};

const EVERYTHING: &str = "\
ps_5_1 flags=early_depth_stencil|ieee_strict
resource maps texture dimension=2d texel=float channels=4 space=1 count=0
resource queue append stride=8 register=2 flags=globally_coherent binding=1,7
input TEXCOORD index=1 mask=yz used=y interpolation=centroid
output SV_Depth system=depth register=none mask=x
main strict
  variable float2 rows=2 precision=min16f table=1.0,-0.0,0x7f800000,1e-7
  %0 = float2 load_input @0
  %1 = int ftou %0.y
  %2 = handle resource.non_uniform @0 %1
  %3 = int4 texture_size %2, 0
  %4 = handle view @1
  %5 = int atomic @umax %4, %3.w, 4, 0x12345
  L0: loop -1, double2(0.5, 0x7ff8000000000001)
    %6 = int param
    %7 = double2 param
    L1: switch.branch %6
    case 1, 2
      continue L0 %5, -|%7|.yx
    case
      break L1
    end
    break L0
  end
  %8 = float2 load_variable @0+1
  %9 = float fmad.precise.min16f -%8.x, |%8|.y, float(0x7fc00000)
  discard false
  store_output @0.x %9
  return
";

#[test]
fn text_survives_a_round_trip() {
    let program = parse(EVERYTHING).unwrap();
    verify(&program).unwrap();
    assert_eq!(program.to_string(), EVERYTHING);
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let error = |text| parse(text).unwrap_err().to_string();
    assert_eq!(error(""), "line 1: expected a profile, found ``");
    assert_eq!(error("ps_5_0\n\ninput A width=2"), "line 3: expected a field, found `width`");
    assert_eq!(error("ps_5_0\nmain\n%a = float sqrt %b"), "line 3: expected a defined value, found `%b`");
    assert_eq!(error("ps_5_0\nmain\nend"), "line 3: `end` is in no construct");
}

#[test]
fn damaged_text_never_panics() {
    let words: Vec<_> = EVERYTHING.split_inclusive([' ', '\n', '.', ',']).collect();
    let mut refused = 0;
    for (at, other) in
        (0..words.len()).flat_map(|at| [1, 2, 7, 31].map(|step| (at, (at + step) % words.len())))
    {
        let mut damaged = words.clone();
        damaged[at] = words[other];
        let printed = parse(&damaged.concat()).ok().map(|program| (program.to_string(), verify(&program)));
        refused += usize::from(printed.is_none_or(|(_, verdict)| verdict.is_err()));
    }
    assert!(refused > words.len());
}
