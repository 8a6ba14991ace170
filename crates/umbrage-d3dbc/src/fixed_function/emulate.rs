//! Copies a function, with code before each way out that does what the fixed parts of the pipeline would.

use umbrage_base::Stage;
use umbrage_interface::{Element, Interface};
use umbrage_vsir::rewrite::{self, Rewrite, Rewriter};
use umbrage_vsir::{Function, Op, Program, passes};

use super::linking::link;
use super::pixel::PixelPlan;
use super::shader::{EmulatedShader, is_kept, outputs, store_defaults};
use super::vertex::VertexPlan;
use super::{FixedFunction, Linking, find, is_of_direct3d_9};

/// Prepares a program in SSA form for Vulkan or OpenGL. State that is not for its stage is ignored. Afterwards the
/// register of a varying is its location. The error says why the state or the linking does not suit the program.
pub fn emulate(program: &mut Program, state: &FixedFunction, linking: &Linking) -> Result<(), String> {
    let Program { interface, functions, .. } = program;
    let (is_direct3d_9, is_mapped) = (is_of_direct3d_9(interface), matches!(linking, Linking::Mapped(_)));
    if state.0.is_empty() && !is_direct3d_9 && !is_mapped {
        return Ok(());
    }
    state.check()?;
    let function = match (interface.profile.stage, &mut functions[..]) {
        (Stage::Hull, _) if is_mapped => return keeps_places(interface, linking),
        (Stage::Vertex | Stage::Domain | Stage::Geometry | Stage::Pixel, [function]) => function,
        _ => return Ok(()),
    };
    link(interface, linking)?;
    let is_pixel = interface.profile.stage == Stage::Pixel;
    let fills_defaults = !is_pixel && (is_mapped || is_direct3d_9);
    if state.0.is_empty() && !fills_defaults {
        return Ok(());
    }
    let has_size = is_direct3d_9 && find(&interface.outputs, "PSIZE", 0).is_some();
    let has_one_exit = || {
        function.insts().iter().position(|inst| inst.op == Op::Return)
            == function.insts().len().checked_sub(1)
    };
    if is_direct3d_9
        && state.0.is_empty()
        && !has_size
        && interface.outputs.iter().all(is_kept)
        && has_one_exit()
    {
        // Defaults are all that it lacks, and they need no copy.
        let outputs = outputs(function, interface);
        function.push_before_exit(|function| store_defaults(function, interface, &outputs));
        return Ok(());
    }
    emulate_state(function, interface, state, fills_defaults)
}

fn emulate_state(
    function: &mut Function,
    interface: &mut Interface,
    state: &FixedFunction,
    fills_defaults: bool,
) -> Result<(), String> {
    let stage = if interface.profile.stage == Stage::Pixel {
        StagePlan::Pixel(PixelPlan::plan(interface, state))
    } else {
        StagePlan::Vertex(Box::new(VertexPlan::plan(interface, state)?))
    };
    let mut pass =
        Emulation { shader: EmulatedShader::new(function, interface, state), stage, fills_defaults };
    *function = rewrite::run(&mut pass);
    if !state.0.is_empty() || !interface.outputs.iter().all(is_kept) {
        interface.outputs.retain(is_kept);
        passes::remove_dead(function);
    }
    Ok(())
}

/// A hull shader's phases read its outputs, so those cannot move.
fn keeps_places(interface: &Interface, linking: &Linking) -> Result<(), String> {
    let mut linked = interface.clone();
    link(&mut linked, linking)?;
    let stays = |(index, new): (usize, &Element)| {
        new.register.is_none() || interface.outputs.get(index).is_some_and(|old| old.register == new.register)
    };
    let all_stay = linked.outputs.iter().enumerate().all(stays);
    if all_stay {
        Ok(())
    } else {
        Err("a hull shader's outputs must be in the registers that are read".into())
    }
}

enum StagePlan {
    Vertex(Box<VertexPlan>),
    Pixel(PixelPlan),
}

struct Emulation<'a> {
    shader: EmulatedShader<'a>,
    stage: StagePlan,
    fills_defaults: bool,
}

impl Emulation<'_> {
    fn finish(&mut self) {
        if self.fills_defaults {
            self.shader.store_defaults();
        }
        match &self.stage {
            StagePlan::Vertex(vertex) => vertex.finish(&mut self.shader),
            StagePlan::Pixel(pixel) => pixel.finish(&mut self.shader),
        }
    }
}

impl Rewrite for Emulation<'_> {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.shader.rewriter
    }

    fn inst(&mut self, position: usize) {
        let inst = self.rewriter().old.insts()[position];
        match (inst.op, &self.stage) {
            (Op::StoreOutput, _) => {
                let value = self.shader.rewriter.operands(position)[0];
                return self.shader.note_store(inst, value);
            }
            (Op::LoadInput, StagePlan::Pixel(pixel)) => {
                let value = pixel.input(&mut self.shader, inst);
                return self.rewriter().replace(position, value);
            }
            (Op::Emit, _) if inst.target == 0 => self.finish(),
            _ => {}
        }
        self.rewriter().copy(position);
    }

    fn before_control(&mut self, position: usize) {
        let returns = self.rewriter().old.insts()[position].op == Op::Return;
        if returns && self.shader.interface.profile.stage != Stage::Geometry {
            self.finish();
        }
    }
}
