//! Runs a pixel or a compute shader over a whole picture, on all cores.

use std::sync::atomic::{AtomicU32, Ordering};

use indicatif::ProgressBar;
use umbrage::Stage;
use umbrage::interface::{
    ComponentType, Dimension, Interface, Resource, ResourceKind, SystemValue, TexelType,
};
use umbrage_diff::Stimulus;
use umbrage_vsir::interpreter::{Binding, Bindings, Image, Invocation, Limit, Machine, Sampler, Slot, Words};
use umbrage_vsir::{Builtin, Op, Program, Traits};

use crate::CommandResult;
use crate::png_file::Picture;

pub(crate) struct Render<'a> {
    pub(crate) program: &'a Program,
    pub(crate) bindings: Bindings,
    /// For each input, the value that it has at every pixel, if one was given.
    pub(crate) fixed_inputs: Vec<Option<Words>>,
    pub(crate) size: [u32; 2],
    /// For each quad or group.
    pub(crate) step_limit: u64,
}

pub(crate) fn has_integers(resource: &Resource) -> bool {
    matches!(resource.texel, TexelType::Int | TexelType::Uint)
}

/// Gives uniforms their defaults or zeros, as a host would, and has samplers filter and clamp.
pub(crate) fn clear(stimulus: &mut Stimulus, interface: &Interface) {
    stimulus.bindings.retain(|slot, binding| {
        if let Binding::Sampler(sampler) = binding {
            *sampler = Sampler { linear: true, ..Sampler::default() };
        }
        slot.class != umbrage::interface::RegisterClass::UnorderedAccess
            || !matches!(binding, Binding::Image(_))
    });
    umbrage_diff::values(stimulus, interface, |value| {
        value.words.into_iter().for_each(|(_, word)| *word = 0)
    });
    for resource in &interface.resources {
        let Some(Binding::Buffer { words, .. }) = stimulus.bindings.get_mut(&Slot::of(resource, 0)) else {
            continue;
        };
        for variable in
            interface.buffers.iter().filter(|it| it.name == resource.name).flat_map(|it| &it.variables)
        {
            let defaults = variable.default.iter().flat_map(|bytes| bytes.as_chunks().0);
            words
                .iter_mut()
                .skip(variable.offset as usize / 4)
                .zip(defaults)
                .for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
        }
    }
}

/// One channel is grey, and with no alpha the pixel is opaque.
fn pixel(words: Words, channels: usize, is_integer: bool) -> [u8; 4] {
    let byte = |word: u32| {
        if is_integer {
            word.cast_signed().clamp(0, 255) as u8
        } else {
            (f32::from_bits(word) * 255.0).round() as u8
        }
    };
    std::array::from_fn(|channel| match channel {
        _ if channel < channels => byte(words[channel]),
        3 => u8::MAX,
        _ if channels == 1 => byte(words[0]),
        _ => 0,
    })
}

impl Render<'_> {
    pub(crate) fn picture(mut self) -> CommandResult<Picture> {
        let pixels = match self.program.interface.profile.stage {
            Stage::Pixel => self.shade()?,
            Stage::Compute => self.dispatch()?,
            _ => return Err("only a pixel or a compute shader makes a picture".into()),
        };
        Ok(Picture { size: self.size, pixels })
    }

    /// Whether no thread reads what another may have written to a UAV.
    fn is_parallel(&self) -> bool {
        self.program.functions.iter().all(|function| {
            !function.insts().iter().any(|inst| {
                let first = function.operands(inst).first().and_then(|&handle| function.definition(handle));
                let reads = inst.op.is(Traits::READS_MEMORY) || matches!(inst.op, Op::Atomic | Op::Increment);
                reads && first.is_some_and(|handle| handle.op == Op::View)
            })
        })
    }

    /// Shares rows among the cores, each of which has a machine of its own. Gives each machine's bindings, and its rows.
    fn each_row<T: Send>(
        &self,
        rows: u32,
        run: impl Fn(&mut Machine, u32) -> Result<T, Limit> + Sync,
    ) -> CommandResult<Vec<(Bindings, Vec<T>)>> {
        let (next, progress) = (AtomicU32::new(0), ProgressBar::new(rows.into()));
        let work = || {
            let mut machine = Machine::new(self.program, self.bindings.clone());
            machine.step_limit = self.step_limit;
            let own =
                std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&row| row < rows);
            let done = own
                .map(|row| run(&mut machine, row).inspect(|_| progress.inc(1)))
                .collect::<Result<_, Limit>>();
            done.map(|done| (machine.bindings, done)).inspect_err(|_| next.store(rows, Ordering::Relaxed))
        };
        let outcomes = if self.is_parallel() { rayon::broadcast(|_| work()) } else { vec![work()] };
        progress.finish_and_clear();
        Ok(outcomes.into_iter().collect::<Result<_, _>>().map_err(|limit| limit.to_string())?)
    }

    /// The pixel of a triangle that covers the picture. An input of floats holds its place, from 0 to 1.
    fn invocation(&self, position: [u32; 2]) -> Invocation {
        let [x, y] = position.map(|coordinate| coordinate as f32 + 0.5);
        let inputs = self.program.interface.inputs.iter().zip(&self.fixed_inputs).map(|(element, fixed)| {
            fixed.unwrap_or(match (element.system_value, element.ty) {
                (SystemValue::Position, _) => [x, y, 0.0, 1.0].map(f32::to_bits),
                (SystemValue::IsFrontFace, _) => [u32::MAX; 4],
                (SystemValue::None, ComponentType::Float) => {
                    [x / self.size[0] as f32, y / self.size[1] as f32, 0.0, 1.0].map(f32::to_bits)
                }
                _ => [0; 4],
            })
        });
        let mut invocation = Invocation { inputs: vec![inputs.collect()], ..Invocation::default() };
        invocation.builtins[Builtin::Coverage as usize][0] = 1;
        invocation
    }

    fn shade(&self) -> CommandResult<Vec<[u8; 4]>> {
        let (outputs, [width, height]) = (&self.program.interface.outputs, self.size);
        let target = outputs
            .iter()
            .position(|it| it.system_value == SystemValue::Target)
            .ok_or("the shader writes no `SV_Target`")?;
        let shade_quads = |machine: &mut Machine, row: u32| {
            let mut shaded = Vec::new();
            for column in 0..width.div_ceil(2) {
                let places = [0, 1, 2, 3].map(|corner| [2 * column + corner % 2, 2 * row + corner / 2]);
                machine.steps = 0;
                for (result, [x, y]) in
                    machine.run(&places.map(|place| self.invocation(place)))?.iter().zip(places)
                {
                    let words = result
                        .vertices
                        .first()
                        .filter(|_| x < width && y < height)
                        .map(|it| it.outputs[target].map(Option::unwrap_or_default));
                    shaded.extend(words.map(|words| {
                        (
                            y * width + x,
                            pixel(words, outputs[target].width(), outputs[target].ty != ComponentType::Float),
                        )
                    }));
                }
            }
            Ok(shaded)
        };
        let mut pixels = vec![[0; 4]; (width * height) as usize];
        for (at, pixel) in
            self.each_row(height.div_ceil(2), shade_quads)?.into_iter().flat_map(|it| it.1).flatten()
        {
            pixels[at as usize] = pixel;
        }
        Ok(pixels)
    }

    /// Dispatches a thread for each pixel. The picture is the first `RWTexture2D`.
    fn dispatch(&mut self) -> CommandResult<Vec<[u8; 4]>> {
        let (interface, [width, height]) = (&self.program.interface, self.size);
        let targets = interface
            .resources
            .iter()
            .filter(|it| it.kind == ResourceKind::RwTexture && it.dimension == Dimension::D2);
        for target in targets.clone() {
            let blank = || Binding::Image(Image::from_fn([width, height, 1], 1, 1, |_, _, _| [0; 4]));
            self.bindings.entry(Slot::of(target, 0)).or_insert_with(blank);
        }
        let target =
            targets.min_by_key(|it| (it.space, it.register)).ok_or("the shader writes no `RWTexture2D`")?;
        let texels = |bindings: &Bindings| match &bindings[&Slot::of(target, 0)] {
            Binding::Image(image) if image.size == [width, height, 1] => Ok(image.texels.clone()),
            _ => Err(format!("the texture of `{}` must have the size of the picture", target.name)),
        };
        let (before, group) = (texels(&self.bindings)?, interface.state.thread_group);
        let run_groups = |machine: &mut Machine, row| {
            (0..width.div_ceil(group[0].max(1))).try_for_each(|column| {
                machine.steps = 0;
                machine.run(&Invocation::group(group, [column, row, 0])).map(drop)
            })
        };
        let mut after = before.clone();
        for (bindings, _) in self.each_row(height.div_ceil(group[1].max(1)), run_groups)? {
            let changed =
                after.iter_mut().zip(texels(&bindings)?).zip(&before).filter(|((_, new), old)| new != *old);
            changed.for_each(|((texel, new), _)| *texel = new);
        }
        Ok(after
            .into_iter()
            .map(|words| pixel(words, target.channels.into(), has_integers(target)))
            .collect())
    }
}
