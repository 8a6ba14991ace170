//! Runs a shader on Direct3D 9, where only targets can be read back.
//!
//! A vertex shader draws points, and a pixel shader copies its outputs to the targets. Its position would go to the
//! rasteriser, so that one register is renamed to a texture coordinate.

use umbrage_base::Stage;
use umbrage_d3dbc::token::{
    self, D3dbcInstruction, D3dbcOpcode, D3dbcRegister, DeclarationUsage, DestinationParameter, Detail,
    RegisterType, VersionToken,
};
use umbrage_diff::{PIXELS, Stimulus};
use umbrage_interface::{Dimension, Element, Interface, RegisterClass, ResourceKind, SystemValue};
use umbrage_vsir::interpreter::{Binding, Bindings, Results, Slot, Vertex, Words};

use super::compare::{Decoder, Seen};
use super::resources::address_mode;
use super::script::{Command, NULL, Readback, Script, to_bytes};
use crate::Result;
use crate::harness::{self, SIDE, UNTOUCHED};

const TARGETS: usize = 4;
// `D3DPRIMITIVETYPE`.
const POINTS: u32 = 1;
const TRIANGLES: u32 = 4;
/// The semantic of the input that places a point, and in model 3 of the output that the position becomes.
const SPARE: (DeclarationUsage, u8) = (DeclarationUsage::TexCoord, 15);

type Outputs = Box<dyn Fn(&[u32]) -> Vec<Results>>;

pub(super) fn record(
    script: &mut Script,
    interface: &Interface,
    code: &[u8],
    stimulus: &Stimulus,
) -> Result<Decoder> {
    let program = token::Program::parse(code)?;
    set_constants(script, program.version, &stimulus.bindings);
    let samplers = set_textures(script, interface, &stimulus.bindings);
    let outputs = if program.version.is_pixel() {
        pixel(script, interface, (code, program.version), stimulus)?
    } else {
        vertex(script, interface, program, stimulus)?
    };
    samplers.into_iter().for_each(|sampler| script.call(Command::SetTexture9, &[sampler, NULL]));
    let Stimulus { invocations, bindings, .. } = stimulus.clone();
    Ok(Box::new(move |reply| Seen {
        invocations: invocations.clone(),
        results: outputs(reply),
        bindings: bindings.clone(),
    }))
}

/// Sets every register, so that nothing is left from another script.
fn set_constants(script: &mut Script, version: VersionToken, bindings: &Bindings) {
    let (floats, mut all) = (if version.is_pixel() { 224 } else { 256 }, Vec::new());
    for (register, count) in (0..).zip([4 * floats, 4 * 16, 16]) {
        let words = match bindings.get(&Slot { class: RegisterClass::ConstantBuffer, space: 0, register }) {
            Some(Binding::Buffer { words, .. }) => &words[..],
            _ => &[],
        };
        all.extend(words.iter().copied().chain(std::iter::repeat(0)).take(count as usize));
    }
    script.send(Command::SetConstants9, &[version.stage as u32, floats], &to_bytes(&all));
}

/// Gives the samplers that it has set.
fn set_textures(script: &mut Script, interface: &Interface, bindings: &Bindings) -> Vec<u32> {
    const FIRST_VERTEX_SAMPLER: u32 = 257;
    // `D3DSAMPLERSTATETYPE`.
    const ADDRESSES: [u32; 3] = [1, 2, 3];
    const FILTERS: [u32; 3] = [5, 6, 7];
    let mut samplers = Vec::new();
    for resource in interface.resources.iter().filter(|it| it.kind == ResourceKind::Texture) {
        let slot = Slot::of(resource, 0);
        let (Some(Binding::Image(image)), Some(Binding::Sampler(state))) =
            (bindings.get(&slot), bindings.get(&Slot { class: RegisterClass::Sampler, ..slot }))
        else {
            continue;
        };
        // `D3DRESOURCETYPE`.
        let ty = match resource.dimension {
            Dimension::D3 => 4,
            Dimension::Cube => 5,
            _ => 3,
        };
        let texture =
            script.create(Command::CreateTexture9, &[&[ty], &image.size[..], &[image.levels]].concat(), &[]);
        for (face, level) in
            (0..image.layers).flat_map(|face| (0..image.levels).map(move |level| (face, level)))
        {
            let size = image.size.map(|size| (size >> level).max(1));
            let texels = &image.texels[image.index([0; 3], face, level).unwrap_or(0)..]
                [..size.iter().product::<u32>() as usize];
            script.send(
                Command::Update9,
                &[[texture, face, level], size].concat(),
                &to_bytes(texels.as_flattened()),
            );
        }
        let sampler =
            slot.register + u32::from(interface.profile.stage == Stage::Vertex) * FIRST_VERTEX_SAMPLER;
        script.call(Command::SetTexture9, &[sampler, texture]);
        for (address, filter) in ADDRESSES.into_iter().zip(FILTERS) {
            script.call(Command::SetSamplerState9, &[sampler, address, address_mode(state.address)]);
            script.call(Command::SetSamplerState9, &[sampler, filter, 1 + u32::from(state.linear)]);
        }
        samplers.push(sampler);
    }
    samplers
}

fn assemble(text: &str) -> Result<Vec<u8>> {
    Ok(umbrage_d3dbc::assemble(text, 1)
        .and_then(|program| program.to_bytes())
        .map_err(|error| error.message)?)
}

fn semantic(element: &Element) -> Result<(DeclarationUsage, u8)> {
    let usage = DeclarationUsage::from_name(&element.semantic.to_ascii_lowercase());
    Ok((usage.ok_or_else(|| format!("`{}` is no usage", element.semantic))?, element.index as u8))
}

struct Draw<'a> {
    shaders: [&'a [u8]; 2],
    /// The semantic of each four floats of a vertex.
    layout: &'a [(DeclarationUsage, u8)],
    vertices: &'a [Words],
    primitives: (u32, u32),
}

impl Draw<'_> {
    /// Draws to this many targets, and reads them back.
    fn record(&self, script: &mut Script, targets: usize) -> Vec<Readback> {
        const FLOAT4: u8 = 3;
        const END: [u8; 8] = [0xff, 0, 0, 0, 17, 0, 0, 0];
        let element = |(offset, &(usage, index)): (u16, &(DeclarationUsage, u8))| {
            [0, 0, offset as u8, (offset >> 8) as u8, FLOAT4, 0, usage as u8, index]
        };
        let elements = Vec::from_iter((0..).step_by(16).zip(self.layout).map(element).chain([END]));
        script.create(Command::SetLayout9, &[], elements.as_flattened());
        let shaders = [(Stage::Vertex, self.shaders[0]), (Stage::Pixel, self.shaders[1])]
            .map(|(stage, code)| script.create_once(Command::CreateShader9, &[stage as u32], code));
        script.call(Command::SetShaders9, &shaders);
        let untouched = to_bytes(&[UNTOUCHED; 4 * PIXELS.len()]);
        let targets =
            Vec::from_iter((0..targets).map(|_| script.create(Command::CreateTarget9, &[SIDE], &untouched)));
        for index in 0..TARGETS {
            script.call(Command::SetTarget9, &[index as u32, targets.get(index).copied().unwrap_or(NULL)]);
        }
        let (ty, count) = self.primitives;
        script.send(
            Command::Draw9,
            &[ty, count, 16 * self.layout.len() as u32],
            &to_bytes(self.vertices.as_flattened()),
        );
        targets
            .into_iter()
            .map(|target| script.read(Command::Read9, &[target, SIDE], 4 * PIXELS.len()))
            .collect()
    }
}

/// Depth cannot be read back.
fn pixel(
    script: &mut Script,
    interface: &Interface,
    (code, version): (&[u8], VersionToken),
    stimulus: &Stimulus,
) -> Result<Outputs> {
    let varyings = harness::varyings(interface);
    let (mut declarations, mut moves) = (format!("vs_{}_0\n", version.major.max(2)), String::new());
    for (number, varying) in varyings.iter().enumerate() {
        let (usage, index) = if number == 0 { (DeclarationUsage::Position, 0) } else { semantic(varying)? };
        declarations += &format!("dcl_texcoord{number} v{number}\n");
        let output = match usage {
            _ if version.major == 3 => {
                declarations += &format!("dcl_{usage}{index} o{number}\n");
                format!("o{number}")
            }
            DeclarationUsage::Position => "oPos".into(),
            DeclarationUsage::Colour => format!("oD{index}"),
            _ => format!("oT{index}"),
        };
        moves += &format!("mov {output}, v{number}\n");
    }
    let mut rows = harness::triangle(interface, stimulus);
    // Pixel centres are half a pixel up and left of Direct3D 11's.
    for position in &mut rows[0] {
        let [x, y, z, w] = position.map(f32::from_bits);
        *position = [x - w / SIDE as f32, y + w / SIDE as f32, z, w].map(f32::to_bits);
    }
    let draw = Draw {
        shaders: [&assemble(&(declarations + &moves))?, code],
        layout: &Vec::from_iter((0..varyings.len() as u8).map(|number| (DeclarationUsage::TexCoord, number))),
        vertices: &Vec::from_iter((0..3).flat_map(|corner| rows.iter().map(move |row| row[corner]))),
        primitives: (TRIANGLES, 1),
    };
    let registers = Vec::from_iter(interface.outputs.iter().map(|output| output.register));
    let targets = draw.record(script, registers.iter().flatten().max().map_or(1, |&last| last as usize + 1));
    Ok(Box::new(move |reply| {
        let texels = |register: &Option<u32>| match register {
            Some(register) => reply[targets[*register as usize].clone()].to_vec(),
            None => vec![UNTOUCHED; 4 * PIXELS.len()],
        };
        harness::pixel_results(&Vec::from_iter(registers.iter().map(texels)))
    }))
}

/// Sends a vertex shader's position to a texture coordinate, whose index it gives, and takes the real one from the
/// [`SPARE`] input.
fn divert_position(program: &mut token::Program) -> Result<u8> {
    let free = |file: RegisterType, count: u16| {
        let is_free = |register: &D3dbcRegister| {
            program.instructions.iter().all(|it| it.destination.is_none_or(|it| it.register != *register))
        };
        (0..count)
            .map(|index| D3dbcRegister::new(file, index))
            .find(is_free)
            .ok_or("no register is free for the position")
    };
    let declare = |register, (usage, index)| D3dbcInstruction {
        detail: Detail::Usage(usage, index),
        ..D3dbcInstruction::new(D3dbcOpcode::Dcl, Some(DestinationParameter::new(register, 0xf)), &[])
    };
    let input = free(RegisterType::Input, 16)?;
    let mut added = vec![declare(input, SPARE)];
    let (position, index) = if program.version.major == 3 {
        let position = free(RegisterType::Output, 12)?;
        for instruction in &mut program.instructions {
            let is_output =
                instruction.destination.is_some_and(|it| it.register.file == RegisterType::Output);
            if is_output && instruction.detail == Detail::Usage(DeclarationUsage::Position, 0) {
                instruction.detail = Detail::Usage(SPARE.0, SPARE.1);
            }
        }
        added.push(declare(position, (DeclarationUsage::Position, 0)));
        (position, SPARE.1)
    } else {
        let (position, coordinate) =
            (D3dbcRegister::new(RegisterType::Position, 0), free(RegisterType::TexCoord, 8)?);
        let destinations = program.instructions.iter_mut().flat_map(|it| &mut it.destination);
        destinations.filter(|it| it.register == position).for_each(|it| it.register = coordinate);
        (position, coordinate.index as u8)
    };
    added.push(D3dbcInstruction::new(
        D3dbcOpcode::Mov,
        Some(DestinationParameter::new(position, 0xf)),
        &[input.into()],
    ));
    let start = program
        .instructions
        .iter()
        .rposition(|it| matches!(it.detail, Detail::Usage(..) | Detail::Texture(_) | Detail::Values(_)));
    let start = start.map_or(0, |last| last + 1);
    program.instructions.splice(start..start, added);
    Ok(index)
}

/// Fog and the size of points cannot be read back.
fn vertex(
    script: &mut Script,
    interface: &Interface,
    mut program: token::Program,
    stimulus: &Stimulus,
) -> Result<Outputs> {
    let position = divert_position(&mut program)?;
    let (code, major) = (program.to_bytes().map_err(|error| error.message)?, program.version.major.max(2));
    let layout: Vec<_> = interface.inputs.iter().map(semantic).chain([Ok(SPARE)]).collect::<Result<_>>()?;
    let mut vertices = Vec::new();
    for (pixel, invocation) in stimulus.invocations.iter().enumerate() {
        let [x, y] =
            [pixel as u32 % SIDE, pixel as u32 / SIDE].map(|it| (it as f32 + 0.25) * 2.0 / SIDE as f32 - 1.0);
        vertices.extend(invocation.inputs[0].iter().copied().chain([[x, -y, 0.5, 1.0].map(f32::to_bits)]));
    }
    let mut visible = Vec::new();
    for (element, output) in interface.outputs.iter().enumerate() {
        let is_position = output.system_value == SystemValue::Position;
        let (usage, index) =
            if is_position { (DeclarationUsage::TexCoord, position) } else { semantic(output)? };
        visible.extend(
            (!matches!(usage, DeclarationUsage::Fog | DeclarationUsage::PointSize))
                .then_some((element, usage, index)),
        );
    }
    let (mut targets, count) = (vec![None; interface.outputs.len()], stimulus.invocations.len());
    for outputs in visible.chunks(TARGETS) {
        let (mut declarations, mut moves) = (format!("ps_{major}_0\n"), String::new());
        for (target, &(_, usage, index)) in outputs.iter().enumerate() {
            let (declaration, input) = match usage {
                _ if major == 3 => (format!("dcl_{usage}{index}"), format!("v{target}")),
                DeclarationUsage::Colour => ("dcl".into(), format!("v{index}")),
                _ => ("dcl".into(), format!("t{index}")),
            };
            declarations += &format!("{declaration} {input}\n");
            moves += &format!("mov oC{target}, {input}\n");
        }
        let shaders = [&code[..], &assemble(&(declarations + &moves))?];
        let draw = Draw { shaders, layout: &layout, vertices: &vertices, primitives: (POINTS, count as u32) };
        for (&(element, ..), target) in outputs.iter().zip(draw.record(script, outputs.len())) {
            targets[element] = Some(target);
        }
    }
    Ok(Box::new(move |reply| {
        let vertex = |pixel: usize| {
            let output = |target: &Option<Readback>| {
                [0, 1, 2, 3].map(|lane| {
                    Some(reply[target.as_ref()?.start + 4 * pixel + lane]).filter(|&it| it != UNTOUCHED)
                })
            };
            let vertex = Vertex { outputs: targets.iter().map(output).collect(), ..Vertex::default() };
            Results { vertices: vec![vertex], ..Results::default() }
        };
        (0..count).map(vertex).collect()
    }))
}
