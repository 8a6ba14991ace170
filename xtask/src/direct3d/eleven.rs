//! Runs a shader of any stage on Direct3D 11, with helpers in the stages around it.
//!
//! | stage | is fed by | is read from |
//! | --- | --- | --- |
//! | vertex | a vertex buffer | stream output |
//! | hull | a vertex shader | a domain shader that stores its inputs to a view |
//! | domain | a vertex and a hull shader | a geometry shader's stream output |
//! | geometry | a vertex shader | stream output |
//! | pixel | a vertex shader | targets and the depth buffer |

use umbrage_base::Stage;
use umbrage_diff::{PIXELS, Stimulus};
use umbrage_interface::{
    Element, InputPrimitive, Interface, OutputTopology, Resource, ResourceKind, StageState, SystemValue,
};
use umbrage_vsir::Builtin;
use umbrage_vsir::interpreter::{Invocation, Results, Vertex, Words, Written};

use super::compare::{Decoder, Seen};
use super::helpers;
use super::resources::{self, D32_FLOAT, Description, Object, TRIANGLES, View, Writable, bind};
use super::script::{Command, NULL, Script};
use crate::Result;
use crate::harness::{self, SIDE, UNTOUCHED};

/// `D3D11_PRIMITIVE_TOPOLOGY`.
const POINTS: u32 = 1;
/// The instance in which a vertex shader is observed.
const INSTANCE: u32 = 2;
/// Every tessellation factor that a domain shader is given, and the most points that those make of a patch.
const FACTOR: f32 = 3.0;
const MOST_POINTS: usize = 16;
/// What the depth buffer holds where no pixel was drawn.
const UNTOUCHED_DEPTH: f32 = 0.987_654;

/// Gives the system values of a stimulus what the pipeline will give them.
pub(super) fn adapt(interface: &Interface, stimulus: &mut Stimulus) {
    let stage = interface.profile.stage;
    for (index, invocation) in (0..).zip(&mut stimulus.invocations).filter(|_| stage != Stage::Pixel) {
        invocation.builtins[Builtin::PrimitiveId as usize][0] = index;
        let inputs = invocation.inputs.iter_mut().flat_map(|vertex| interface.inputs.iter().zip(vertex));
        let constants = interface.patch_constants.iter().zip(&mut invocation.patch_constants);
        for (element, words) in inputs.chain(constants) {
            match element.system_value {
                SystemValue::InstanceId => *words = [INSTANCE; 4],
                value if (SystemValue::QuadEdgeFactor..=SystemValue::LineDensityFactor).contains(&value) => {
                    *words = [FACTOR.to_bits(); 4]
                }
                _ => {}
            }
        }
    }
}

/// Each invocation once for each value of a built-in input.
fn repeated(invocations: &[Invocation], builtin: Builtin, values: &[Words]) -> Vec<Invocation> {
    let with = |invocation: &Invocation, value: Words| {
        let mut invocation = invocation.clone();
        invocation.builtins[builtin as usize] = value;
        invocation
    };
    invocations.iter().flat_map(|invocation| values.iter().map(|&value| with(invocation, value))).collect()
}

/// A geometry shader's results as stream output has them: one for each stream, with its strips cut into primitives.
pub(super) fn as_streamed(state: &StageState, results: &[Results]) -> Vec<Results> {
    let stream = |(stream, topology): (u32, Option<OutputTopology>)| {
        let corners = topology.map_or(1, |topology| topology as usize + 1);
        let mut vertices = Vec::new();
        for results in results {
            let own = Vec::from_iter(results.vertices.iter().filter(|vertex| vertex.stream == stream));
            let strips = own.chunk_by(|_, next| !next.starts_strip);
            for (index, primitive) in strips.flat_map(|strip| strip.windows(corners).enumerate()) {
                let order = if corners == 3 && index % 2 == 1 { &[0, 2, 1] } else { &[0, 1, 2][..corners] };
                vertices
                    .extend(order.iter().map(|&at| Vertex { starts_strip: false, ..primitive[at].clone() }));
            }
        }
        Results { vertices, ..Results::default() }
    };
    (0..).zip(state.topologies).map(stream).collect()
}

/// From the reply, the invocations that the pipeline made, and their results.
type Outputs = Box<dyn Fn(&[u32]) -> (Vec<Invocation>, Vec<Results>)>;

struct Run<'a> {
    script: &'a mut Script,
    interface: &'a Interface,
    code: &'a [u8],
    stimulus: &'a Stimulus,
    writables: &'a [Writable],
}

pub(super) fn record(
    script: &mut Script,
    interface: &Interface,
    code: &[u8],
    stimulus: &Stimulus,
) -> Result<Decoder> {
    let (stage, writables) = (interface.profile.stage, &script.bind(interface, &stimulus.bindings)?);
    script.call(Command::SetViewport, &[SIDE, SIDE, u32::MAX]);
    script.set_shader(stage, code);
    let mut run = Run { script, interface, code, stimulus, writables };
    let outputs = match stage {
        Stage::Vertex => run.vertex(),
        Stage::Hull => run.hull()?,
        Stage::Domain => run.domain()?,
        Stage::Geometry => run.geometry()?,
        Stage::Pixel => run.pixel()?,
        _ => run.compute(),
    };
    let views = script.read_views(interface, &stimulus.bindings, writables)?;
    Ok(Box::new(move |reply| {
        let (invocations, results) = outputs(reply);
        Seen { invocations, results, bindings: views(reply) }
    }))
}

/// Appends the semantics to the code, and gives where each starts.
fn with_names<'a>(code: &[u8], elements: impl Iterator<Item = &'a Element>) -> (Vec<u8>, Vec<u32>) {
    let (mut data, mut starts) = (code.to_vec(), Vec::new());
    for element in elements {
        starts.push(data.len() as u32);
        data.extend(element.semantic.bytes().chain([0]));
    }
    (data, starts)
}

fn written(words: &[u32]) -> Written {
    [0, 1, 2, 3].map(|lane| words.get(lane).copied())
}

fn one_each(vertices: Vec<Vertex>) -> Vec<Results> {
    vertices.into_iter().map(|vertex| Results { vertices: vec![vertex], ..Results::default() }).collect()
}

/// The `D3D11_PRIMITIVE_TOPOLOGY` of what a stage reads.
fn topology(state: &StageState) -> u32 {
    match state.input_primitive.unwrap_or(InputPrimitive::Patch) {
        InputPrimitive::Point => POINTS,
        InputPrimitive::Line => 2,
        InputPrimitive::Triangle => TRIANGLES,
        InputPrimitive::LineAdjacency => 10,
        InputPrimitive::TriangleAdjacency => 12,
        InputPrimitive::Patch => 32 + state.input_vertices.max(1),
    }
}

impl Run<'_> {
    /// For the stages whose invocations are those of the stimulus.
    fn outputs(&self, results: impl Fn(&[u32]) -> Vec<Results> + 'static) -> Outputs {
        let invocations = self.stimulus.invocations.clone();
        Box::new(move |reply| (invocations.clone(), results(reply)))
    }

    /// Gives its view too.
    fn depth_buffer(&mut self) -> (Object, u32) {
        let depth = self.script.resource(Description::target(D32_FLOAT, 1, bind::DEPTH), &[]);
        let view = self.script.view(View::Depth, depth, &[]);
        self.script.call(Command::ClearDepth, &[view, UNTOUCHED_DEPTH.to_bits()]);
        (depth, view)
    }

    /// Binds targets by their registers, and the views, which share those registers.
    fn set_targets(&mut self, depth: u32, targets: &[(u32, u32)], extra: Option<&Writable>) {
        let views =
            self.writables.iter().chain(extra).map(|it| (it.register, [it.view, it.counter.unwrap_or(0)]));
        let mut slots = Vec::new();
        for (register, slot) in targets.iter().map(|&(register, view)| (register, [view, 0])).chain(views) {
            slots.resize(slots.len().max(register as usize + 1), [NULL, 0]);
            slots[register as usize] = slot;
        }
        let count = targets.iter().map(|&(register, _)| register + 1).max().unwrap_or(0);
        self.script.call(Command::SetTargets, &[&[depth, count], slots.as_flattened()].concat());
    }

    /// Draws, and catches what `code` gives, which is the last shader before the rasteriser. The function gives the
    /// vertices of each stream.
    fn stream(
        &mut self,
        (code, outputs): (&[u8], &[Element]),
        most_vertices: usize,
        draw: &dyn Fn(&mut Script),
    ) -> impl Fn(&[u32]) -> [Vec<Vertex>; 4] + use<> {
        let (data, names) = with_names(code, outputs.iter());
        let (mut strides, mut entries) = ([0; 4], Vec::new());
        for (output, name) in outputs.iter().zip(names) {
            strides[usize::from(output.stream)] += output.width();
            entries.extend([name, output.index, output.stream.into(), output.width() as u32]);
        }
        if let Some(last) = strides.iter().rposition(|&stride| stride != 0) {
            let arguments =
                [&[code.len() as u32, last as u32 + 1], &strides.map(|it| 4 * it as u32)[..], &entries];
            let shader = self.script.create_once(Command::CreateStreamShader, &arguments.concat(), &data);
            self.script.call(Command::SetShader, &[Stage::Geometry as u32, shader]);
        }
        let buffers = strides.map(|stride| {
            (stride != 0)
                .then(|| self.script.buffer(&vec![UNTOUCHED; stride * most_vertices], bind::STREAM_OUTPUT))
        });
        self.set_targets(NULL, &[], None);
        self.script.call(Command::SetStreams, &buffers.map(|buffer| buffer.map_or(NULL, |it| it.id)));
        draw(self.script);
        self.script.call(Command::SetStreams, &[NULL; 4]);
        let contents = buffers.map(|buffer| buffer.map_or(0..0, |buffer| self.script.read_back(buffer)));
        let outputs = outputs.to_vec();
        move |reply| {
            [0, 1, 2, 3].map(|stream: u8| {
                let vertex = |mut words: &[u32]| {
                    let mut next = |output: &Element| {
                        let width = if output.stream == stream { output.width() } else { 0 };
                        written(words.split_off(..width).unwrap_or_default())
                    };
                    Vertex {
                        outputs: outputs.iter().map(&mut next).collect(),
                        stream: stream.into(),
                        starts_strip: false,
                    }
                };
                let rows =
                    reply[contents[usize::from(stream)].clone()].chunks(strides[usize::from(stream)].max(1));
                rows.take_while(|row| row.iter().any(|&word| word != UNTOUCHED)).map(vertex).collect()
            })
        }
    }

    /// Sets a vertex shader that gives each primitive its inputs, and gives the call that draws them all.
    fn feed_primitives(&mut self) -> Result<impl Fn(&mut Script) + use<>> {
        let vertices = Vec::from_iter(self.stimulus.invocations.iter().flat_map(|it| &it.inputs));
        let fed = || self.interface.inputs.iter().enumerate().filter(|(_, input)| input.register.is_some());
        let rows = Vec::from_iter(fed().flat_map(|(index, _)| vertices.iter().flat_map(move |it| it[index])));
        self.script.set_helper(harness::feeder(
            fed().map(|it| it.1.clone()).collect(),
            vertices.len(),
            0,
        )?)?;
        self.script.set_constants(Stage::Vertex, 0, &rows);
        let (topology, indices) = (topology(&self.interface.state), Vec::from_iter(0..vertices.len() as u32));
        Ok(move |script: &mut Script| script.draw(topology, &indices, 1))
    }

    fn vertex(&mut self) -> Outputs {
        let (inputs, invocations) = (&self.interface.inputs, &self.stimulus.invocations);
        let id = inputs.iter().position(|input| input.system_value == SystemValue::VertexId);
        let indices: Vec<u32> =
            (0..).zip(invocations).map(|(index, it)| id.map_or(index, |id| it.inputs[0][id][0])).collect();
        let is_generated =
            |it: &Element| matches!(it.system_value, SystemValue::VertexId | SystemValue::InstanceId);
        let (data, names) = with_names(self.code, inputs.iter());
        let mut layout = vec![self.code.len() as u32];
        for ((input, name), offset) in inputs.iter().zip(names).zip((0..).step_by(16)) {
            if !is_generated(input) {
                layout.extend([name, input.index, resources::format(4, input.ty.name()), offset]);
            }
        }
        if layout.len() > 1 {
            let mut vertices =
                vec![vec![[0; 4]; inputs.len()]; indices.iter().max().map_or(0, |&it| it as usize + 1)];
            for (&index, invocation) in indices.iter().zip(invocations) {
                vertices[index as usize].clone_from(&invocation.inputs[0]);
            }
            let layout = self.script.create_once(Command::CreateLayout, &layout, &data);
            let buffer = self.script.buffer(vertices.concat().as_flattened(), bind::VERTICES).id;
            self.script.call(Command::SetInput, &[layout, buffer, 16 * inputs.len() as u32]);
        }
        let (count, earlier) = (indices.len(), indices.len() * INSTANCE as usize);
        let draw = |script: &mut Script| script.draw(POINTS, &indices, INSTANCE + 1);
        let streams = self.stream((self.code, &self.interface.outputs), earlier + count, &draw);
        self.outputs(move |reply| one_each(streams(reply)[0].iter().skip(earlier).cloned().collect()))
    }

    fn geometry(&mut self) -> Result<Outputs> {
        let state = &self.interface.state;
        let instances = Vec::from_iter((0..state.instances.unwrap_or(1)).map(|instance| [instance, 0, 0, 0]));
        let invocations = repeated(&self.stimulus.invocations, Builtin::GeometryInstanceId, &instances);
        let (most_vertices, draw) =
            (3 * invocations.len() * state.output_vertices.max(1) as usize, self.feed_primitives()?);
        let streams = self.stream((self.code, &self.interface.outputs), most_vertices, &draw);
        Ok(Box::new(move |reply| {
            (
                invocations.clone(),
                streams(reply).map(|vertices| Results { vertices, ..Results::default() }).into(),
            )
        }))
    }

    /// The order of a patch's points is the driver's choice, so a second draw finds their locations.
    fn domain(&mut self) -> Result<Outputs> {
        let (patches, draw) = (self.stimulus.invocations.clone(), self.feed_primitives()?);
        let constants = Vec::from_iter(patches.iter().flat_map(|it| it.patch_constants.concat()));
        self.script.set_helper(helpers::patch_feeder(self.interface, patches.len())?)?;
        self.script.set_constants(Stage::Hull, 0, &constants);
        let most_vertices = patches.len() * MOST_POINTS;
        let passer = self.script.set_helper(helpers::point_passer(&self.interface.outputs)?)?;
        let streams = self.stream((&passer, &self.interface.outputs), most_vertices, &draw);
        let locator = helpers::locator(self.interface)?;
        let location = locator.interface.outputs.clone();
        self.script.set_helper(locator)?;
        let passer = self.script.set_helper(helpers::point_passer(&location)?)?;
        let locations = self.stream((&passer, &location), most_vertices, &draw);
        Ok(Box::new(move |reply| {
            let [points, ..] = locations(reply);
            let points = points[..points.len() / patches.len()].iter();
            let points = Vec::from_iter(points.map(|point| point.outputs[0].map(Option::unwrap_or_default)));
            let [vertices, ..] = streams(reply);
            (repeated(&patches, Builtin::DomainLocation, &points), one_each(vertices))
        }))
    }

    /// A patch that its factors cull gives nothing.
    fn hull(&mut self) -> Result<Outputs> {
        let Interface { outputs, patch_constants, state, .. } = self.interface;
        let (draw, points) = (self.feed_primitives()?, state.output_vertices as usize);
        let rows = points * outputs.len() + patch_constants.len();
        let register = self.writables.iter().map(|it| it.register + 1).max().unwrap_or(0);
        for helper in helpers::patch_recorder(self.interface, register)? {
            self.script.set_helper(helper)?;
        }
        let words = vec![UNTOUCHED; 4 * rows * self.stimulus.invocations.len()];
        let (object, view) =
            self.script.untyped_buffer(&Resource::new("results", ResourceKind::RwRaw), &words);
        let view = self.script.view(View::UnorderedAccess, object, &view);
        let (_, depth_view) = self.depth_buffer();
        self.set_targets(depth_view, &[], Some(&Writable { register, view, counter: None, object }));
        draw(self.script);
        let (contents, elements) = (self.script.read_back(object), outputs.len());
        Ok(self.outputs(move |reply| {
            let patch = |words: &[u32]| {
                let row = |row: &Words| row.map(|word| Some(word).filter(|&it| it != UNTOUCHED));
                let mut rows = words.as_chunks().0.iter().map(row);
                let mut point =
                    |_| Vertex { outputs: rows.by_ref().take(elements).collect(), ..Vertex::default() };
                Results {
                    vertices: (0..points).map(&mut point).collect(),
                    patch_constants: rows.collect(),
                    ..Results::default()
                }
            };
            reply[contents.clone()].chunks(4 * rows).map(patch).collect()
        }))
    }

    /// The depth buffer shows which pixels were drawn, and the depth that the shader gave them.
    fn pixel(&mut self) -> Result<Outputs> {
        self.script.set_helper(harness::feeder(harness::varyings(self.interface), 3, 0)?)?;
        let rows = harness::triangle(self.interface, self.stimulus);
        self.script.set_constants(Stage::Vertex, 0, rows.as_flattened().as_flattened());
        let (untouched, mut views) = (vec![UNTOUCHED; 4 * PIXELS.len()], Vec::new());
        let mut target = |output: &Element| {
            let register = output.register?;
            let description = Description::target(resources::format(4, output.ty.name()), 4, bind::TARGET);
            let target = self.script.resource(description, &untouched);
            views.push((register, self.script.view(View::Target, target, &[])));
            Some(target)
        };
        let targets = Vec::from_iter(self.interface.outputs.iter().map(&mut target));
        let (depth, depth_view) = self.depth_buffer();
        self.set_targets(depth_view, &views, None);
        self.script.draw(TRIANGLES, &[0, 1, 2], 1);
        let targets =
            Vec::from_iter(targets.into_iter().map(|it| it.map(|target| self.script.read_back(target))));
        let (depth, outputs) = (self.script.read_back(depth), self.interface.outputs.clone());
        Ok(self.outputs(move |reply| {
            let texel = |&depth: &u32| {
                [
                    if depth == UNTOUCHED_DEPTH.to_bits() { UNTOUCHED } else { depth },
                    UNTOUCHED,
                    UNTOUCHED,
                    UNTOUCHED,
                ]
            };
            let depths = Vec::from_iter(reply[depth.clone()].iter().flat_map(texel));
            let texels = outputs.iter().zip(&targets).map(|(output, target)| match target {
                Some(target) => reply[target.clone()].to_vec(),
                None if matches!(output.system_value, SystemValue::Coverage | SystemValue::StencilRef) => {
                    untouched.clone()
                }
                None => depths.clone(),
            });
            harness::pixel_results(&Vec::from_iter(texels.chain([depths.clone()])))
        }))
    }

    fn compute(&mut self) -> Outputs {
        for writable in self.writables {
            self.script.call(
                Command::SetComputeView,
                &[writable.register, writable.view, writable.counter.unwrap_or(0)],
            );
        }
        self.script.call(Command::Dispatch, &[]);
        self.outputs(|_| Vec::new())
    }
}
