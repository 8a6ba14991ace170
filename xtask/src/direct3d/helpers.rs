//! The shaders that stand in the stages around a hull or domain shader.

use umbrage_interface::{
    Domain, Element, InputPrimitive, Interface, OutputTopology, Partitioning, StageState, TessellatorOutput,
};
use umbrage_vsir::Program;

use crate::Result;
use crate::harness::{type_and_lanes, wholly_used};

fn vector_type(element: &Element) -> String {
    [type_and_lanes(element).0, ["", "2", "3", "4"][element.width() - 1]].concat()
}

/// A hull shader that passes a domain shader's control points through, and copies the constants of each patch in
/// turn from `b0`. It makes points.
pub(super) fn patch_feeder(domain: &Interface, patches: usize) -> Result<Program> {
    let count = domain.patch_constants.len();
    let mut text = format!(
        "hs_5_0
         resource constants cbuffer stride={}
         fork
         %constants = handle resource @0
         %patch = int builtin @primitive_id
         %first = int imul %patch, {count}\n",
        16 * count.max(1) * patches
    );
    for (index, (ty, lanes)) in domain.patch_constants.iter().map(type_and_lanes).enumerate() {
        text += &format!("%row = {ty}4 load_uniform @0+{index} %constants, %first\n");
        text += &format!("store_patch_constant @{index}.{lanes} %row.{lanes}\n");
    }
    let mut program = umbrage_vsir::parse(&(text + "return"))?;
    let (hull, points) = (&mut program.interface, domain.state.input_vertices.max(1));
    (hull.inputs, hull.outputs) = (wholly_used(&domain.inputs), wholly_used(&domain.inputs));
    hull.patch_constants = wholly_used(&domain.patch_constants);
    hull.state = StageState {
        input_vertices: points,
        output_vertices: points,
        domain: domain.state.domain,
        partitioning: Some(Partitioning::Integer),
        tessellator_output: Some(TessellatorOutput::Point),
        ..StageState::default()
    };
    Ok(program)
}

/// A geometry shader that passes points through. Without one, Wine's driver has no stream output after tessellation.
pub(super) fn point_passer(elements: &[Element]) -> Result<Program> {
    let mut text = "gs_5_0\nmain\n".to_owned();
    for (index, element) in elements.iter().enumerate() {
        text += &format!("%value = {} load_input @{index} 0\n", vector_type(element));
        text += &format!("store_output @{index}.{} %value\n", type_and_lanes(element).1);
    }
    let mut program = umbrage_vsir::parse(&(text + "emit @0\nreturn"))?;
    let geometry = &mut program.interface;
    (geometry.inputs, geometry.outputs) = (wholly_used(elements), wholly_used(elements));
    geometry.state = StageState {
        input_primitive: Some(InputPrimitive::Point),
        input_vertices: 1,
        output_vertices: 1,
        topologies: [Some(OutputTopology::Points), None, None, None],
        ..StageState::default()
    };
    Ok(program)
}

/// A domain shader to take the place of another. Its one output is its location in the patch.
pub(super) fn locator(domain: &Interface) -> Result<Program> {
    let mut program = domain_shader(domain, "", "")?;
    program.interface.inputs = wholly_used(&domain.inputs);
    program.interface.state.input_vertices = domain.state.input_vertices;
    Ok(program)
}

/// A domain shader that stores what a hull shader gave to the raw view in `register`. Each patch has a row of 16 bytes
/// for each output of each control point, and then for each constant.
///
/// Wine's driver binds only the views that the pixel shader uses, so one comes with it, which stores out of range.
pub(super) fn patch_recorder(hull: &Interface, register: u32) -> Result<[Program; 2]> {
    let mut loads = Vec::new();
    for point in 0..hull.state.output_vertices {
        loads
            .extend((0..).zip(&hull.outputs).map(|(index, it)| (it, format!("load_input @{index} {point}"))));
    }
    loads.extend(
        (0..).zip(&hull.patch_constants).map(|(index, it)| (it, format!("load_patch_constant @{index}"))),
    );
    let mut body = "%view = handle view @0\n%patch = int builtin @primitive_id\n".to_owned();
    for (row, (element, load)) in loads.iter().enumerate() {
        body += &format!("%at = int imad %patch, {}, {}\n", 16 * loads.len(), 16 * row);
        body += &format!("%value = {} {load}\nstore_buffer %view, _, %at, %value\n", vector_type(element));
    }
    let view = format!("resource results rw_raw dimension=buffer register={register}");
    let mut program = domain_shader(hull, &view, &body)?;
    program.interface.inputs = wholly_used(&hull.outputs);
    program.interface.state.input_vertices = hull.state.output_vertices;
    let pixel =
        format!("ps_5_0\n{view}\nmain\n%view = handle view @0\nstore_buffer %view, _, 0x1000000, 0\nreturn");
    Ok([program, umbrage_vsir::parse(&pixel)?])
}

/// It has the domain and the patch constants of `other`, and its position is its location in the patch.
fn domain_shader(other: &Interface, resource: &str, body: &str) -> Result<Program> {
    let is_triangle = other.state.domain == Some(Domain::Triangle);
    let (lanes, rest, ones) = if is_triangle { ("xyz", "w", "1.0") } else { ("xy", "zw", "float2(1.0)") };
    let mut program = umbrage_vsir::parse(&format!(
        "ds_5_0
         {resource}
         output SV_Position system=position
         main
         {body}
         %location = float3 builtin @domain_location
         store_output @0.{lanes} %location.{lanes}
         store_output @0.{rest} {ones}
         return"
    ))?;
    program.interface.patch_constants = wholly_used(&other.patch_constants);
    program.interface.state.domain = other.state.domain;
    Ok(program)
}
