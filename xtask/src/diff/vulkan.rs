//! Runs a stimulus on Vulkan, so that the interpreter and the SPIR-V back end check each other.

use umbrage_base::Stage;
use umbrage_diff::{Observation, PIXELS, Report, Settings, Stimulus, Verdict};
use umbrage_interface::{
    ComponentType, Dimension, Element, Interface, RegisterClass, Resource, ResourceFlags, SystemValue,
    TexelType,
};
use umbrage_runner::gpu::{
    self, Bound, Class, DrawState, Gpu, Primitives, Region, ResourceShape, ResourceSpec, SamplerSpec, Shader,
    TexelFormat,
};
use umbrage_vsir::interpreter::{Address, Binding, Bindings, Image, Results, Slot};
use umbrage_vsir::{Op, Program};

use crate::Result;
use crate::harness::{self, SIDE, UNTOUCHED, declaration};

/// The constant buffer that holds the triangle's vertices.
const VERTICES: u32 = 200;

pub(super) fn diff(gpu: &Gpu, program: &Program, settings: &Settings) -> Result<Report> {
    let mut program = with_visible_results(program)?;
    program.interface.state.wave_size = Some(gpu.wave_size());
    let program = &program;
    let shader = translate(program)?;
    let is_compute = program.interface.profile.stage == Stage::Compute;
    let feeder = || translate(&harness::feeder(harness::varyings(&program.interface), 3, VERTICES)?);
    let vertex_shader = if is_compute { None } else { Some(feeder()?) };
    let settings = Settings { against_driver: true, tolerance: 1e-3, ..settings.clone() };
    Ok(umbrage_diff::diff_with(program, &settings, |stimulus| {
        let interface = &program.interface;
        let mut bound = bind(gpu, interface, &stimulus.bindings)?;
        let results = match &vertex_shader {
            Some(vertex_shader) => draw(gpu, [vertex_shader, &shader], &mut bound, stimulus)?,
            None => gpu.dispatch(&shader, &bound, [1; 3]).map(|()| Vec::new())?,
        };
        Ok(Observation::new(
            interface,
            &results,
            &stimulus.bindings,
            &read_views(interface, &bound, &stimulus.bindings)?,
        ))
    }))
}

/// Makes each value of a pixel shader its output in turn, and describes the first that differs.
pub(super) fn trace(gpu: &Gpu, program: &Program, seed: u64) -> Result<Option<String>> {
    if program.interface.profile.stage != Stage::Pixel {
        return Ok(None);
    }
    let settings = Settings { seeds: seed..seed + 1, ..Settings::default() };
    let text = program.to_string();
    let lines = Vec::from_iter(
        text.lines()
            .map(str::trim)
            .filter(|line| !line.starts_with("output ") && !line.starts_with("store_output ")),
    );
    let main = lines.iter().position(|line| line.starts_with("main")).ok_or("it has no function")?;
    for (index, line) in lines.iter().enumerate() {
        let [value, "=", ty, op, ..] = Vec::from_iter(line.split(' '))[..] else { continue };
        let scalar = ty.trim_end_matches(['2', '3', '4']);
        if !matches!(scalar, "float" | "int") || op == "param" {
            continue;
        }
        let lanes = &"xyzw"[..ty[scalar.len()..].parse().unwrap_or(1)];
        let mut shown = lines.clone();
        let (output, store) = (
            format!("output SV_Target system=target type={scalar} mask={lanes}"),
            format!("store_output @0.{lanes} {value}"),
        );
        shown.insert(index + 1, &store);
        shown.insert(main, &output);
        let mut shown = umbrage_vsir::parse(&shown.join("\n"))?;
        shown.interface.buffers.clone_from(&program.interface.buffers);
        shown.interface.resources.clone_from(&program.interface.resources);
        shown.interface.inputs.clone_from(&program.interface.inputs);
        shown.interface.outputs[0].register = Some(0);
        if let verdict @ Verdict::Different(_) = diff(gpu, &shown, &settings)?.verdict {
            return Ok(Some(format!("; first at `{line}`, which is {verdict}")));
        }
    }
    Ok(None)
}

/// Only targets can be read back, since depth is clamped and coverage is not stored. So those go to targets too, and
/// a pixel shader with no output gets one, which shows what it discards.
fn with_visible_results(program: &Program) -> Result<Program> {
    let mut program = program.clone();
    if program.interface.profile.stage == Stage::Pixel && program.interface.outputs.is_empty() {
        let text = program.to_string();
        let visible = "\noutput SV_Target system=target mask=x\nmain$strict\nstore_output @0.x 1.0\n";
        let (before, main) = text.split_once("\nmain").ok_or("it has no function")?;
        let (strict, body) = main.split_once('\n').ok_or("it has no code")?;
        let buffers = program.interface.buffers;
        program = umbrage_vsir::parse(&[before, &visible.replace("$strict", strict), body].concat())?;
        program.interface.buffers = buffers;
    }
    // A coarse derivative may come from either row or column of the quad.
    for function in &mut program.functions {
        for position in 0..function.insts().len() {
            match function.insts()[position].op {
                Op::DerivXCoarse => function.set_op(position, Op::DerivXFine),
                Op::DerivYCoarse => function.set_op(position, Op::DerivYFine),
                _ => {}
            }
        }
    }
    let outputs = &mut program.interface.outputs;
    let free = outputs.iter().filter_map(|output| output.register).max().map_or(0, |last| last + 1);
    for (index, output) in (free..).zip(outputs.iter_mut().filter(|output| output.register.is_none())) {
        (output.system_value, output.index, output.register) = (SystemValue::Target, index, Some(index));
    }
    Ok(program)
}

fn translate(program: &Program) -> Result<Shader> {
    let spirv = umbrage_spirv::write(program, &Default::default(), None).map_err(|error| error.message)?;
    Ok(Shader { spirv, text: String::new(), interface: *program.interface.clone() })
}

fn format(channels: &str, ty: &str) -> TexelFormat {
    TexelFormat::from_name(&format!("{channels}-{ty}")).unwrap_or(TexelFormat::RGBA)
}

fn draw(
    gpu: &Gpu,
    shaders: [&Shader; 2],
    bound: &mut Bound,
    stimulus: &Stimulus,
) -> gpu::Result<Vec<Results>> {
    let interface = &shaders[1].interface;
    bound.resources.insert(
        Class::Constants.at(VERTICES),
        gpu.create(&ResourceSpec::buffer(
            harness::triangle(interface, stimulus).into_flattened().into_flattened(),
        ))?,
    );

    for &Element { index, ty, .. } in &interface.outputs {
        let format = format("r32g32b32a32", if ty == ComponentType::Int { "sint" } else { ty.name() });
        let target =
            ResourceSpec { format, ..ResourceSpec::image(SIDE, SIDE, vec![UNTOUCHED; PIXELS.len() * 4]) };
        bound.resources.insert(Class::Target.at(index), gpu.create(&target)?);
    }
    gpu.draw(&shaders, bound, &Default::default(), Primitives::TRIANGLE)?;
    let whole = Region { x: 0, y: 0, layer: 0, width: SIDE, height: SIDE };
    let read = |output: &Element| bound.get(Class::Target.at(output.index))?.read(whole);
    let targets: Vec<_> = interface.outputs.iter().map(read).collect::<gpu::Result<_>>()?;
    Ok(harness::pixel_results(&targets))
}

fn gpu_slot(Slot { class, space, register }: Slot) -> gpu::BindingSlot {
    gpu::BindingSlot { class: class.into(), space, register }
}

fn bind(gpu: &Gpu, interface: &Interface, bindings: &Bindings) -> gpu::Result<Bound> {
    let mut bound = Bound::default();
    for (&slot, binding) in bindings {
        let resource = declaration(interface, slot)?;
        let spec = match binding {
            Binding::Scene(_) => continue,
            Binding::Sampler(sampler) => {
                let spec = SamplerSpec::new(
                    sampler.linear,
                    sampler.address == Address::Wrap,
                    resource.flags.contains(ResourceFlags::COMPARISON),
                );
                bound.samplers.insert((slot.space, slot.register), spec);
                continue;
            }
            Binding::Buffer { words, counter } => ResourceSpec {
                shape: ResourceShape::RawBuffer,
                counter: *counter,
                ..ResourceSpec::buffer(words.clone())
            },
            Binding::Image(image) if resource.dimension.is_multisampled() && resource.samples != 1 => {
                bound.resources.insert(gpu_slot(slot), multisampled(gpu, image_spec(resource, image))?);
                continue;
            }
            Binding::Image(image) => image_spec(resource, image),
        };
        bound.resources.insert(gpu_slot(slot), gpu.create(&spec)?);
    }
    Ok(bound)
}

/// Nothing can be copied to a multisampled image, so each sample of each layer is drawn. `spec` has the samples as
/// its depth.
fn multisampled(gpu: &Gpu, spec: ResourceSpec) -> gpu::Result<gpu::Resource> {
    let ResourceSpec { size: [width, height, samples], layers, .. } = spec;
    let is_integer = spec.format.is_integer();
    let mut bound = Bound::default();
    let target = ResourceSpec { size: [width, height, 1], samples, data: Vec::new(), ..spec };
    let slices =
        ResourceSpec { shape: ResourceShape::D3, size: [width, height, samples * layers], layers: 1, ..spec };
    bound.resources.insert(Class::Target.at(0), gpu.create(&target)?);
    bound.resources.insert(Class::ShaderResource.at(0), gpu.create(&slices)?);
    for sample in 0..samples {
        let state = DrawState { sample_mask: 1 << sample, ..DrawState::default() };
        let primitives = Primitives { instances: layers, ..Primitives::TRIANGLE };
        let shaders = harness::sample_fillers(is_integer, samples, sample)
            .and_then(|[vertex, pixel]| Ok([translate(&vertex)?, translate(&pixel)?]))
            .map_err(|error| error.to_string())?;
        gpu.draw(&shaders.each_ref(), &bound, &state, primitives)?;
    }
    bound.resources.remove(&Class::Target.at(0)).ok_or_else(|| "the target is gone".into())
}

fn image_spec(resource: &Resource, image: &Image) -> ResourceSpec {
    let shape = match resource.dimension {
        Dimension::None | Dimension::Buffer => ResourceShape::Buffer,
        Dimension::D1 | Dimension::D1Array => ResourceShape::D1,

        Dimension::D3 => ResourceShape::D3,
        Dimension::Cube | Dimension::CubeArray => ResourceShape::Cube,
        _ => ResourceShape::D2,
    };
    let ty = match resource.texel {
        TexelType::Int => "sint",
        TexelType::Uint | TexelType::Double | TexelType::None => "uint",
        _ => "float",
    };
    let format = format(if harness::stored_channels(resource) == 1 { "r32" } else { "r32g32b32a32" }, ty);
    let data = image.texels.iter().flat_map(|texel| &texel[..format.channels as usize]).copied().collect();
    ResourceSpec {
        shape,
        format,
        size: image.size,
        layers: image.layers,
        levels: image.levels,
        ..ResourceSpec::buffer(data)
    }
}

fn read_views(interface: &Interface, bound: &Bound, before: &Bindings) -> gpu::Result<Bindings> {
    let mut after = before.clone();
    for (&slot, binding) in after.iter_mut().filter(|(slot, _)| slot.class == RegisterClass::UnorderedAccess)
    {
        let resource = bound.get(gpu_slot(slot))?;
        let read = |width, height, layer| resource.read(Region { x: 0, y: 0, layer, width, height });
        match binding {
            Binding::Buffer { words, counter } => {
                (*words, *counter) = (read(words.len() as u32, 1, 0)?, resource.read_counter()?)
            }
            Binding::Image(Image { size: [width, height, _], texels, .. }) => {
                for (layer, texels) in (0..).zip(texels.chunks_mut((*width * *height) as usize)) {
                    harness::update_texels(
                        texels,
                        &read(*width, *height, layer)?,
                        declaration(interface, slot)?,
                    );
                }
            }
            Binding::Sampler(_) | Binding::Scene(_) => {}
        }
    }
    Ok(after)
}
