//! Runs programs on the CPU, with the arithmetic of [`eval`](crate::eval).
//!
//! A [`Machine`] holds what is bound, and runs [`Invocation`]s together: the four pixels of a quad, the threads of a
//! group, or any number from another stage. Each thread runs alone until it needs the others, at a derivative, a
//! barrier or a wave operation. A wave has 32 lanes, unless the shader asks for another size.  The render target has one sample, and every tile is mapped.
//! A ray query searches a [`Scene`] in the order of its primitives. A ray tracing shader runs alone: what it asks of
//! other shaders is noted as a [`Handover`], and answered from the scene.
//!
//! ```
//! use umbrage_vsir::interpreter::{Invocation, Machine};
//!
//! let program = umbrage_vsir::parse(
//!     "vs_5_0
//!      input SIZE mask=x
//!      output AREA mask=x
//!      main
//!        %size = float load_input @0
//!        %area = float fmul %size, %size
//!        store_output @0.x %area
//!        return",
//! )?;
//! let invocation = Invocation { inputs: vec![vec![[3f32.to_bits(); 4]]], ..Invocation::default() };
//! let mut machine = Machine::new(&program, Default::default());
//! let results = machine.run(&[invocation])?;
//! assert_eq!(results[0].vertices[0].outputs[0][0], Some(9f32.to_bits()));
//! assert_eq!(machine.steps, 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bindings;
mod coverage;
mod memory;
mod meshes;
mod nodes;
mod rays;
mod sampling;
mod scene;
mod schedule;
mod thread;
mod waves;

pub use bindings::{Address, Binding, Bindings, Image, Sampler, Slot};
pub use coverage::Coverage;
pub use scene::{Geometry, Hit, Instance, Ray, Scene, Shapes};
use umbrage_interface::ShaderFlags;

use crate::{Builtin, Program};

/// The words of one signature element, from its first component.
pub type Words = [u32; 4];
/// The same for an output, whose lanes may be unwritten.
pub type Written = [Option<u32>; 4];

/// What one thread, patch or primitive is given. What is missing reads as zeros.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Invocation {
    /// Each input element of each vertex. A vertex or a pixel shader has one.
    pub inputs: Vec<Vec<Words>>,
    /// For a domain shader.
    pub patch_constants: Vec<Words>,
    /// Indexed by [`Builtin`].
    pub builtins: [Words; Builtin::ALL.len()],
    /// The first words of each of the interface's records. A group shares its first thread's mesh payload.
    pub records: Vec<Vec<u32>>,
    /// For a ray tracing shader: its index in the dispatch, and the size of that.
    pub launch: [[u32; 3]; 2],
    /// The ray that it runs for.
    pub ray: Ray,
    /// And what that has hit.
    pub hit: Hit,
}

impl Invocation {
    /// The threads of one group.
    pub fn group(size: [u32; 3], id: [u32; 3]) -> Vec<Self> {
        let thread = |index: u32| {
            let local = [index % size[0], index / size[0] % size[1], index / size[0] / size[1]];
            let mut invocation = Self::default();
            invocation.builtins[Builtin::GroupIndex as usize][0] = index;
            for axis in 0..3 {
                let global = id[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]);
                invocation.builtins[Builtin::DispatchThreadId as usize][axis] = global;
                invocation.builtins[Builtin::GroupId as usize][axis] = id[axis];
                invocation.builtins[Builtin::GroupThreadId as usize][axis] = local[axis];
            }
            invocation
        };
        (0..size.into_iter().fold(1, u32::saturating_mul).min(MOST_THREADS + 1)).map(thread).collect()
    }
}

/// Direct3D's limit on a thread group.
const MOST_THREADS: u32 = 1024;
/// The most bytes of values, variables and shared memory in one run.
const MOST_BYTES: u64 = 1 << 30;

/// The outputs of one vertex, control point or pixel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Vertex {
    /// For each output element.
    pub outputs: Vec<Written>,
    /// The stream that a geometry shader emitted it to.
    pub stream: u32,
    /// Whether it is the first of a strip.
    pub starts_strip: bool,
}

/// What one invocation gave.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Results {
    /// Those that a geometry shader emits, a hull shader's control points, or else one. A discarded pixel has none.
    pub vertices: Vec<Vertex>,
    /// For each of a hull shader's patch constant elements.
    pub patch_constants: Vec<Written>,
    /// The outputs of a mesh's primitives. The first thread of a group has these and the mesh's vertices.
    pub primitives: Vec<Vertex>,
    /// In the order that they happened.
    pub handovers: Vec<Handover>,
}

/// Words that a shader hands to the pipeline or to another shader: the arguments of a call, or a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handover {
    /// Such as `trace_ray` or `payload`.
    pub name: &'static str,
    /// `None` for one that the shader has not set.
    pub words: Vec<Option<u32>>,
}

/// Why a run was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// It executed more instructions than this.
    Steps(u64),
    /// It needs too many threads, or too much memory for them.
    Memory,
}

impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Steps(steps) => write!(f, "past the limit of {steps} executed instructions"),
            Self::Memory => {
                write!(f, "past the limit of {MOST_THREADS} threads or {MOST_BYTES} bytes for them")
            }
        }
    }
}

impl std::error::Error for Limit {}

/// Rounds inexact float results otherwise than the evaluator does, as another driver or compiler might. An output
/// that moves far under this is not worth comparing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Jitter {
    /// Chooses which way each result moves.
    pub seed: u64,
    /// The most units in the last place by which a result moves.
    pub ulps: u32,
}

/// Its program must pass [`verify`](crate::verify).
#[derive(Clone, Debug)]
pub struct Machine<'a> {
    program: &'a Program,
    /// The resources, which a run may change.
    pub bindings: Bindings,
    /// The instructions that all threads have executed, with no count for markers, `param`s and handles.
    pub steps: u64,
    /// Which instructions have run.
    pub coverage: Coverage,
    /// A run is given up after so many steps.
    pub step_limit: u64,
    /// `None` for the evaluator's own rounding.
    pub jitter: Option<Jitter>,
    /// The first thing done whose result Direct3D leaves undefined.
    pub undefined: Option<&'static str>,
    shared: Vec<Vec<u32>>,
    /// For each thread, each of its records.
    records: Vec<Vec<rays::RecordMemory>>,
    node_records: nodes::NodeRecords,
}

impl<'a> Machine<'a> {
    /// A machine that has run nothing yet.
    pub fn new(program: &'a Program, bindings: Bindings) -> Self {
        Self {
            program,
            bindings,
            steps: 0,
            coverage: Coverage::new(program),
            step_limit: 1 << 24,
            jitter: None,
            undefined: None,
            shared: Vec::new(),
            records: Vec::new(),
            node_records: Default::default(),
        }
    }

    /// Runs invocations together. Pixels come in fours: left and right in the upper row, then in the lower.
    pub fn run(&mut self, invocations: &[Invocation]) -> Result<Vec<Results>, Limit> {
        schedule::run(self, invocations)
    }

    fn keeps_denormals(&self) -> bool {
        self.program.interface.flags.contains(ShaderFlags::PRESERVE_DENORMALS)
    }

    fn note_undefined(&mut self, what: &'static str) {
        self.undefined.get_or_insert(what);
    }
}

#[cfg(test)]
mod tests;
