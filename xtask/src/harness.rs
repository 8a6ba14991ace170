//! What it takes to give a stimulus to a shader on a driver, whichever the API.

use umbrage_d3dbc::fixed_function::varying;
use umbrage_diff::{PIXELS, Stimulus};
use umbrage_interface::{ComponentType, Element, Interface, RegisterClass, Resource, SystemValue};
use umbrage_vsir::Program;
use umbrage_vsir::interpreter::{Results, Slot, Vertex, Words};

use crate::Result;

/// The side of the targets, in pixels.
pub(crate) const SIDE: u32 = 4;
/// What a target or a buffer holds where nothing was written.
pub(crate) const UNTOUCHED: u32 = 0x7f7f_7f7f;

fn is_interpolated(element: &Element) -> bool {
    matches!(element.system_value, SystemValue::None | SystemValue::ClipDistance | SystemValue::CullDistance)
}

/// What a vertex shader must give a pixel shader: a position, and then each input that is interpolated.
pub(crate) fn varyings(pixel: &Interface) -> Vec<Element> {
    let free = pixel.inputs.iter().filter_map(|input| input.register).max().map_or(0, |last| last + 1);
    let declared = pixel.inputs.iter().find(|input| input.system_value == SystemValue::Position);
    let register = declared.and_then(|position| position.register).unwrap_or(free);
    let position = Element { system_value: SystemValue::Position, ..varying("SV_Position", 0, register) };
    [position].into_iter().chain(pixel.inputs.iter().filter(|it| is_interpolated(it)).cloned()).collect()
}

/// An element's scalar type and lanes, as VSIR's text has them.
pub(crate) fn type_and_lanes(element: &Element) -> (&'static str, &'static str) {
    (if element.ty == ComponentType::Float { "float" } else { "int" }, &"xyzw"[..element.width()])
}

/// The same elements for a shader that uses all of each.
pub(crate) fn wholly_used(elements: &[Element]) -> Vec<Element> {
    elements.iter().map(|element| Element { used: element.mask, ..element.clone() }).collect()
}

/// A vertex shader that copies its outputs from the constant buffer in `register`, which has `vertices` rows for
/// each of them in turn.
pub(crate) fn feeder(outputs: Vec<Element>, vertices: usize, register: u32) -> Result<Program> {
    let mut text = format!(
        "vs_5_0
         resource vertices cbuffer register={register} stride={}
         input SV_VertexID system=vertex_id type=uint mask=x
         main
         %id = int load_input @0
         %vertices = handle resource @0\n",
        outputs.len().max(1) * vertices * 16
    );
    for (index, (ty, lanes)) in outputs.iter().map(type_and_lanes).enumerate() {
        text += &format!(
            "%row = {ty}4 load_uniform @0+{} %vertices, %id\nstore_output @{index}.{lanes} %row.{lanes}\n",
            index * vertices
        );
    }
    let mut program = umbrage_vsir::parse(&(text + "return"))?;
    program.interface.outputs = wholly_used(&outputs);
    Ok(program)
}

/// The three values of each of the [`varyings`]: a triangle whose planes give each pixel the inputs of the stimulus.
pub(crate) fn triangle(pixel: &Interface, stimulus: &Stimulus) -> Vec<[Words; 3]> {
    let at =
        |position| &stimulus.invocations[PIXELS.iter().position(|&it| it == position).unwrap_or(0)].inputs[0];
    let (origin, right, below) = (at([0, 0]), at([SIDE - 1, 0]), at([0, SIDE - 1]));
    let system =
        |value| pixel.inputs.iter().position(|it| it.system_value == value).map(|index| origin[index]);
    let [_, _, z, w] =
        system(SystemValue::Position).map_or([0.0, 0.0, 0.0, 1.0], |words| words.map(f32::from_bits));
    let far = SIDE as f32 * 2.0;
    let mut corners = [[0.0, 0.0], [far, 0.0], [0.0, far]];
    if system(SystemValue::IsFrontFace).is_some_and(|words| words[0] == 0) {
        corners.reverse();
    }
    let clip =
        |[x, y]: [f32; 2]| [x * 4.0 / far - 1.0, 1.0 - y * 4.0 / far, z, 1.0].map(|it| (it * w).to_bits());
    let mut rows = vec![corners.map(clip)];
    for index in (0..pixel.inputs.len()).filter(|&index| is_interpolated(&pixel.inputs[index])) {
        rows.push(corners.map(|[x, y]| {
            [0, 1, 2, 3].map(|lane| {
                let [origin, right, below] =
                    [origin, right, below].map(|inputs| f32::from_bits(inputs[index][lane]));
                let change =
                    ((right - origin) * (x - 0.5) + (below - origin) * (y - 0.5)) / (SIDE - 1) as f32;
                if change == 0.0 { origin } else { origin + change }.to_bits()
            })
        }));
    }
    rows
}

/// What each of the [`PIXELS`] gave, from the texels of a target for each output.
pub(crate) fn pixel_results(targets: &[Vec<u32>]) -> Vec<Results> {
    let results = PIXELS.map(|[x, y]| {
        let texel = |target: &Vec<u32>| {
            target.as_chunks().0[(y * SIDE + x) as usize].map(|word| Some(word).filter(|&it| it != UNTOUCHED))
        };
        let vertex = Vertex { outputs: targets.iter().map(texel).collect(), ..Vertex::default() };
        let is_drawn = vertex.outputs.iter().flatten().any(Option::is_some);
        Results { vertices: Vec::from_iter(is_drawn.then_some(vertex)), ..Results::default() }
    });
    results.into()
}

/// Nothing can be copied to a multisampled image, so it is drawn. These shaders draw one sample, with a triangle for
/// each layer as its instance. They read the 3D texture in `t0`, which has the samples of each layer in turn.
pub(crate) fn sample_fillers(is_integer: bool, samples: u32, sample: u32) -> Result<[Program; 2]> {
    let (name, ty) = if is_integer { ("uint", "int4") } else { ("float", "float4") };
    let vertex = "vs_5_0
        input ID system=vertex_id type=uint mask=x
        input LAYER system=instance_id type=uint mask=x
        output POSITION system=position
        output LAYER system=render_target_array_index type=uint mask=x
        main
        %id = int load_input @0
        %layer = int load_input @1
        %far = bool2 ieq %id.xx, int2(1, 2)
        %corner = float2 select %far, float2(3.0), float2(-1.0)
        store_output @0.xy %corner
        store_output @0.zw float2(0.0, 1.0)
        store_output @1.x %layer
        return";
    let pixel = format!(
        "ps_5_0
            resource texels texture dimension=3d texel={name} channels=4
            input POSITION system=position
            input LAYER system=render_target_array_index type=uint mask=x
            output SV_Target system=target type={name}
            main
            %texels = handle resource @0
            %position = float4 load_input @0
            %layer = int load_input @1
            %pixel = int2 ftou %position.xy
            %slice = int imad %layer, {samples}, {sample}
            %place = int3 compose %pixel.x, %pixel.y, %slice
            %texel = {ty} load_texel %texels, %place, _, 0
            store_output @0.xyzw %texel
            return"
    );
    Ok([umbrage_vsir::parse(vertex)?, umbrage_vsir::parse(&pixel)?])
}

pub(crate) fn declaration(interface: &Interface, slot: Slot) -> std::result::Result<&Resource, &'static str> {
    let is_before = |it: &&Resource| {
        (it.kind.class(), it.space) == (slot.class, slot.space) && it.register <= slot.register
    };
    interface.resources.iter().filter(is_before).max_by_key(|it| it.register).ok_or("a slot has no resource")
}

/// The channels of an image's format. Atomics need a format of one.
pub(crate) fn stored_channels(resource: &Resource) -> usize {
    if resource.channels == 1 && resource.kind.class() == RegisterClass::UnorderedAccess { 1 } else { 4 }
}

/// Takes what was read back from a view. What is stored to the channels that the shader does not declare means nothing.
pub(crate) fn update_texels(texels: &mut [Words], words: &[u32], resource: &Resource) {
    let channels = usize::from(resource.channels);
    for (texel, words) in texels.iter_mut().zip(words.chunks(stored_channels(resource))) {
        texel[..channels].copy_from_slice(&words[..channels]);
    }
}
