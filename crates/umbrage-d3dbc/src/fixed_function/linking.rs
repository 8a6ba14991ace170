//! The Vulkan locations of varyings, which Direct3D 9 matches between stages by their semantics.

use umbrage_base::{Model, Stage};
use umbrage_interface::{Element, Interface, SystemValue};

use super::{find, is_named, is_of_direct3d_9, varying};

/// How varyings get their Vulkan locations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Linking {
    /// In models 1 to 3, each semantic has a fixed location, so stages that were compiled apart
    /// agree. Before model 3, a vertex shader writes all that a pixel shader can read.
    #[default]
    BySemantic,
    /// The location is the register. Before model 3, a vertex shader also writes `COLOR0`.
    ByRegister,
    /// The semantics and indices at the locations 0, 1, 2 and so on. A vertex shader writes these and no others.
    Listed(Vec<(String, u32)>),
    /// The same for a shader of any model whose next stage is linked by register.
    Mapped(Vec<Link>),
}

/// An input of the next stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The position in the signature of the output that feeds it, if any does.
    pub output: Option<usize>,
    /// Where the next stage reads it.
    pub location: u32,
    /// The components that it reads; x is bit 0.
    pub mask: u8,
}

const FIXED: [(&str, u32); 15] = [
    ("TEXCOORD", 0),
    ("TEXCOORD", 1),
    ("TEXCOORD", 2),
    ("TEXCOORD", 3),
    ("TEXCOORD", 4),
    ("TEXCOORD", 5),
    ("TEXCOORD", 6),
    ("TEXCOORD", 7),
    ("COLOR", 0),
    ("COLOR", 1),
    ("NORMAL", 0),
    ("FOG", 0),
    ("PSIZE", 0),
    ("TANGENT", 0),
    ("BINORMAL", 0),
];
/// What a pixel shader can read before model 3.
const OLD_VARYINGS: usize = 10;
const DIFFUSE_LOCATION: u32 = 8;
pub(super) const FOG_LOCATION: u32 = 11;
/// Of the two copies of the colours that are not interpolated.
pub(super) const FLAT_LOCATION: u32 = 15;
/// The first location that no semantic has to itself.
pub(crate) const SPARE_LOCATION: u32 = 17;
const SPARE_LOCATIONS: u32 = 13;

/// The rare semantics share 13 locations, so that all fit in the 30 that most devices have.
pub(crate) fn location_of(semantic: &str, index: u32) -> u32 {
    // These keep apart `TEXCOORD8` to `15`, `COLOR2` and `3`, `POSITION1`, `NORMAL1` and `DEPTH0`.
    const FIRSTS: [(&str, u32); 9] = [
        ("TEXCOORD", 5),
        ("COLOR", 6),
        ("POSITION", 9),
        ("NORMAL", 10),
        ("DEPTH", 12),
        ("BLENDWEIGHT", 7),
        ("BLENDINDICES", 6),
        ("TANGENT", 4),
        ("BINORMAL", 3),
    ];
    let fixed = FIXED.iter().position(|it| it.1 == index && it.0.eq_ignore_ascii_case(semantic));
    fixed.map_or_else(
        || {
            let first = FIRSTS.iter().find(|it| it.0.eq_ignore_ascii_case(semantic)).map(|it| it.1);
            let letters =
                || semantic.bytes().fold(0, |sum, letter| sum ^ u32::from(letter.to_ascii_uppercase()));
            SPARE_LOCATION + (first.unwrap_or_else(letters) + index % SPARE_LOCATIONS) % SPARE_LOCATIONS
        },
        |location| location as u32,
    )
}

/// What the next stage reads in the components that this one does not write.
pub(super) fn default_value(interface: &Interface, output: &Element) -> [f32; 4] {
    let is_diffuse = is_named(output, "COLOR") && output.index == 0
        || output.semantic.is_empty() && output.register == Some(DIFFUSE_LOCATION);
    match is_of_direct3d_9(interface) {
        true if is_diffuse || is_named(output, "FOG") => [1.0; 4],
        true if is_named(output, "TEXCOORD") => [0.0, 0.0, 0.0, 1.0],
        _ => [0.0; 4],
    }
}

fn is_plain(element: &Element) -> bool {
    element.system_value == SystemValue::None
}

/// Makes each varying's register its location, and adds the outputs that only the next stage has. An output that
/// nothing reads is left with no register.
pub(super) fn link(interface: &mut Interface, linking: &Linking) -> Result<(), String> {
    let (is_direct3d_9, profile) = (is_of_direct3d_9(interface), interface.profile);
    let is_pixel = profile.stage == Stage::Pixel;
    let elements = if is_pixel { &mut interface.inputs } else { &mut interface.outputs };
    let place = |elements: &mut Vec<Element>, names: &mut dyn Iterator<Item = (&str, u32)>| {
        elements.iter_mut().filter(|it| is_plain(it)).for_each(|element| element.register = None);
        for (location, (semantic, index)) in (0..).zip(names) {
            match find(elements, semantic, index) {
                Some(found) => elements[found].register = Some(location),
                None if !is_pixel => elements.push(varying(semantic, index, location)),
                None => {}
            }
        }
    };
    match linking {
        Linking::Mapped(links) if !is_pixel => map(elements, links, is_direct3d_9)?,
        Linking::ByRegister if profile.model < Model::V3_0 && !is_pixel => {
            let is_missing = elements.iter().all(|it| it.register != Some(DIFFUSE_LOCATION));
            elements.extend(is_missing.then(|| varying("COLOR", 0, DIFFUSE_LOCATION)));
            return Ok(());
        }
        Linking::ByRegister | Linking::Mapped(_) => return Ok(()),
        _ if !is_direct3d_9 => return Ok(()),
        Linking::Listed(names) if names.len() > FOG_LOCATION as usize => {
            return Err(format!("more than {FOG_LOCATION} varyings are listed"));
        }
        Linking::Listed(names) => place(elements, &mut names.iter().map(|it| (&*it.0, it.1))),
        Linking::BySemantic if profile.model < Model::V3_0 && !is_pixel => {
            place(elements, &mut FIXED[..OLD_VARYINGS].iter().copied());
            // HLSL that goes straight to SPIR-V may have any semantic.
            let is_other =
                |it: &&mut Element| is_plain(it) && it.register.is_none() && !is_named(it, "PSIZE");
            elements.iter_mut().filter(is_other).for_each(by_semantic);
        }
        Linking::BySemantic => elements.iter_mut().filter(|it| is_plain(it)).for_each(by_semantic),
    }
    // The fog's coordinate is read by no code of the next stage, so no list need have it.
    if let Some(fog) = find(elements, "FOG", 0).filter(|_| is_direct3d_9) {
        elements[fog].register.get_or_insert(FOG_LOCATION);
    }
    check(elements, is_pixel)
}

fn by_semantic(element: &mut Element) {
    element.register = Some(location_of(&element.semantic, element.index));
}

fn map(outputs: &mut Vec<Element>, links: &[Link], is_direct3d_9: bool) -> Result<(), String> {
    let count = outputs.len();
    outputs.iter_mut().filter(|it| is_plain(it)).for_each(|output| output.register = None);
    for link in links {
        let first = link.mask.trailing_zeros();
        if link.mask == 0 || link.mask > 0xf {
            return Err(format!(
                "the mask {:#x} of location {} is no set of components",
                link.mask, link.location
            ));
        }
        match link.output.filter(|&output| output < count).map(|output| &mut outputs[output]) {
            Some(output) if is_plain(output) => {
                (output.register, output.location) = (Some(link.location), None)
            }
            Some(_) => {}
            None => {
                let mask = if is_direct3d_9 {
                    0xf
                } else {
                    (u8::MAX >> link.mask.leading_zeros()) >> first << first
                };
                outputs.push(Element { mask, used: mask, ..varying("", 0, link.location) });
            }
        }
    }
    Ok(())
}

fn check(elements: &[Element], is_pixel: bool) -> Result<(), String> {
    let plain = || elements.iter().filter(|it| is_plain(it) && it.used != 0);
    for (count, one) in plain().enumerate() {
        let (semantic, index) = (&one.semantic, one.index);
        let location = |it: &Element| it.location.or(it.register);
        let Some(own) = location(one) else {
            if is_pixel {
                return Err(format!("the list of varyings lacks {semantic}{index}"));
            }
            continue;
        };
        if let Some(other) =
            plain().take(count).find(|it| location(it) == Some(own) && it.mask & one.mask != 0)
        {
            let other = format!("{}{}", other.semantic, other.index);
            return Err(format!(
                "{other} and {semantic}{index} share location {own}; list the varyings for both stages"
            ));
        }
    }
    Ok(())
}
