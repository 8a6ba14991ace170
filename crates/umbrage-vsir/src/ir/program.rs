//! Programs: an entry point, and the functions that it runs.

use umbrage_base::Stage;
use umbrage_interface::Interface;

use super::{Function, Op};

/// One shader.
#[derive(Clone, Debug)]
pub struct Program {
    /// The stage of its entry point, and what the host binds to that.
    pub interface: Box<Interface>,
    /// The functions that the pipeline runs.
    pub entry_point: EntryPoint,
    /// Those functions, and any that they call. A function calls only those after it, so nothing recurses.
    pub functions: Vec<Function>,
    /// What the threads of a group share.
    pub shared: Vec<SharedMemory>,
    /// What its marks for a debugger name, if it has any. The text form leaves it out.
    pub debug_info: Option<Box<super::DebugInfo>>,
}

/// Several shaders and functions in one module. All have the same list of resources, of which each may use only some.
#[derive(Clone, Debug)]
pub struct Library {
    /// Its stage is [`Stage::Library`].
    pub profile: umbrage_base::Profile,
    /// One for each [`Export`](umbrage_interface::Export). None calls another.
    pub programs: Vec<Program>,
    /// In the order of the source.
    pub subobjects: Vec<umbrage_interface::Subobject>,
}

impl Library {
    /// What a host sees of the whole library.
    pub fn into_interface(self) -> Interface {
        let mut whole = Interface { subobjects: self.subobjects, ..Interface::new(self.profile) };
        for Program { mut interface, .. } in self.programs {
            (whole.resources, whole.buffers) =
                (std::mem::take(&mut interface.resources), std::mem::take(&mut interface.buffers));
            (whole.conventions, whole.layout) = (interface.conventions, interface.layout);
            whole.declarations = std::mem::take(&mut interface.declarations);
            whole.specialisation_constants = std::mem::take(&mut interface.specialisation_constants);
            whole.exports.push(*interface);
        }
        whole
    }
}

/// What the pipeline runs, as positions in [`Program::functions`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryPoint {
    /// The one function of any stage but the hull shader.
    Main(usize),
    /// The phases of a hull shader.
    Hull {
        /// Without it, the input control points pass through.
        control_point: Option<usize>,
        /// The fork phases, and then the join phases.
        patch_constants: Vec<usize>,
    },
}

/// Memory that a thread group shares, addressed as a structured or a raw buffer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedMemory {
    /// In bytes.
    pub size: u32,
    /// The bytes of an element, or 0 if it is raw.
    pub stride: u32,
}

umbrage_base::named_enum! {
    /// Who runs a function, which decides the varyings that it may read and write.
    #[derive(Default)]
    pub enum Role {
        /// The pipeline, once for each invocation.
        #[default]
        Main = "main",
        /// Runs for each output control point.
        ControlPoint = "control_point",
        /// Runs once for a patch, after the control points, and writes patch constants.
        Fork = "fork",
        /// The same, but after every fork phase, whose patch constants it may read.
        Join = "join",
        /// An [`Op::Call`].
        Callee = "function",
    }
}

impl EntryPoint {
    /// The entry point of a stage that some functions make up, by their roles.
    pub fn of(stage: Stage, functions: &[Function]) -> Self {
        let with = |role| (0..functions.len()).filter(move |&at| functions[at].role == role);
        match stage {
            Stage::Hull => Self::Hull {
                control_point: with(Role::ControlPoint).next(),
                patch_constants: with(Role::Fork).chain(with(Role::Join)).collect(),
            },
            _ => Self::Main(with(Role::Main).next().unwrap_or(0)),
        }
    }

    /// Its functions, in the order that they run.
    pub fn functions(&self) -> impl Iterator<Item = usize> {
        let (first, rest) = match self {
            Self::Main(main) => (Some(*main), &[][..]),
            Self::Hull { control_point, patch_constants } => (*control_point, &patch_constants[..]),
        };
        first.into_iter().chain(rest.iter().copied())
    }
}

impl Program {
    /// In all of its functions.
    pub fn instruction_count(&self) -> usize {
        self.functions.iter().map(|function| function.insts().len()).sum()
    }

    /// A program whose entry point is what the roles of its functions say.
    pub fn new(interface: Box<Interface>, functions: Vec<Function>, shared: Vec<SharedMemory>) -> Self {
        Self {
            entry_point: EntryPoint::of(interface.profile.stage, &functions),
            interface,
            functions,
            shared,
            debug_info: None,
        }
    }

    /// A hull shader's control point phase, if it has one.
    pub fn control_point_phase(&self) -> Option<&Function> {
        let EntryPoint::Hull { control_point, .. } = self.entry_point else { return None };
        self.functions.get(control_point?)
    }

    /// Takes that phase away, so that the input control points pass through.
    pub fn take_control_point_phase(&mut self) -> Option<Function> {
        let EntryPoint::Hull { control_point, patch_constants } = &mut self.entry_point else { return None };
        let removed = control_point.take()?;
        patch_constants.iter_mut().for_each(|phase| *phase -= usize::from(*phase > removed));
        let insts = self.functions.iter_mut().flat_map(|function| &mut function.insts);
        insts
            .filter(|inst| inst.op == Op::Call && inst.target as usize > removed)
            .for_each(|call| call.target -= 1);
        Some(self.functions.remove(removed))
    }
}
