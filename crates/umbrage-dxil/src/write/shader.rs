//! Writes the functions of one shader into a module, and keeps what the metadata and the chunks must say of them.

use rustc_hash::{FxHashMap, FxHashSet};
use umbrage_base::{Diagnostic, Span, Stage, codes};
use umbrage_interface::{Element, Interface, Interpolation, RecordKind, ShaderFlags, SystemValue};
use umbrage_vsir::{EntryPoint, Program, analysis};

use super::code::{Declarations, LiveFunction};
use super::features::{Feature, Features};
use super::metadata::{Bodies, minor_version};
use super::resources::ResourceTable;
use super::shared::{SharedArray, SharedArrays};
use super::signatures::Signatures;
use super::usage::Usage;
use super::{ValidatorVersion, WriteOptions, prepare, rules, upgrade};
use crate::bitcode::{LlvmTypeId, LlvmValueId, ModuleBuilder};

/// What is known of a program once it has been checked and split into lanes.
pub(super) struct Prepared {
    shared: Vec<SharedArray>,
    live: Vec<Vec<u8>>,
}

impl Prepared {
    pub(super) fn of(program: &mut Program, options: &WriteOptions) -> Result<Self, Diagnostic> {
        rules::check(program)?;
        let minor = minor_version(program.interface.profile.model);
        if options.validator < ValidatorVersion(minor) {
            let message = format!("shader model 6.{minor} needs validator version 1.{minor} or later");
            return Err(Diagnostic::error(codes::OPTIONS_MISMATCH, Span::NONE, message));
        }
        if let EntryPoint::Hull { control_point: phase @ None, .. } = &mut program.entry_point {
            *phase = Some(program.functions.len());
            program.functions.push(upgrade::copy_control_points(&program.interface));
        }
        let interface = &mut *program.interface;
        if interface.profile.stage == Stage::Mesh {
            interface.patch_constants.iter_mut().for_each(|it| it.interpolation = Interpolation::Constant);
        }
        // It is not read, or the rules would have refused it.
        if let Some(at) = interface.position_against_depth() {
            interface.inputs[at].interpolation = Interpolation::NoPerspectiveCentroid;
        }
        let mut shared = SharedArrays::plan(program);
        for function in &mut program.functions {
            prepare::prepare(function, &program.interface, &mut shared);
        }
        Ok(Self { shared: shared.arrays, live: program.functions.iter().map(analysis::live_lanes).collect() })
    }

    /// The functions that the pipeline runs, in order.
    pub(super) fn phases<'p>(&'p self, program: &'p Program) -> Vec<LiveFunction<'p>> {
        let phase = |at: usize| LiveFunction { function: &program.functions[at], live: &self.live[at] };
        program.entry_point.functions().map(phase).collect()
    }
}

/// What the shaders of a module share. Writing code adds what that code uses.
pub(super) struct ModuleWriter<'a> {
    pub module: ModuleBuilder,
    pub resources: ResourceTable<'a>,
    pub declarations: Declarations,
    symbols: FxHashSet<String>,
}

impl<'a> ModuleWriter<'a> {
    pub(super) fn new(interface: &'a Interface) -> Self {
        Self {
            module: ModuleBuilder::default(),
            resources: ResourceTable::of(interface),
            declarations: Declarations::default(),
            symbols: FxHashSet::default(),
        }
    }

    /// Keeps patch constant functions from taking the symbol of an export.
    pub(super) fn reserve_symbol(&mut self, symbol: &str) -> bool {
        self.symbols.insert(symbol.into())
    }

    pub(super) fn shader(
        &mut self,
        program: &'a Program,
        prepared: &'a Prepared,
        symbol: &str,
    ) -> Result<(WrittenShader<'a>, Bodies), Diagnostic> {
        let (interface, phases) = (&*program.interface, prepared.phases(program));
        let mut shader = WrittenShader {
            interface,
            signatures: Signatures::of(interface),
            symbols: vec![symbol.into()],
            usages: Vec::with_capacity(1),
            shared: &prepared.shared,
            shared_globals: FxHashMap::default(),
            shared_bytes: 0,
        };
        let mut bodies = [Some(self.body(&mut shader, &phases[..1])?), None];
        if interface.profile.stage == Stage::Hull {
            bodies[1] = Some(self.body(&mut shader, &phases[1..])?);
            // Each hull shader has its own copy of the function.
            let mut symbol =
                interface.state.patch_constant_symbol.clone().unwrap_or("patch.constants".into());
            while !self.reserve_symbol(&symbol) {
                symbol += &format!(".{}", self.symbols.len());
            }
            shader.symbols.push(symbol);
        }
        let main = &mut shader.usages[0];
        main.features.add(Features::of_shader(interface));
        let is_of_meshes = matches!(interface.profile.stage, Stage::Mesh | Stage::Amplification);
        main.features.set(Feature::DerivativesInMeshes, is_of_meshes && main.has_derivatives);
        Ok((shader, bodies))
    }
}

/// One entry point or exported function of a module.
pub(super) struct WrittenShader<'a> {
    pub interface: &'a Interface,
    pub signatures: Signatures<'a>,
    /// Of its function, and then of a hull shader's patch constant function. Likewise the next.
    pub symbols: Vec<String>,
    pub usages: Vec<Usage>,
    pub shared: &'a [SharedArray],
    /// The global and the type of each of those that is used.
    pub shared_globals: FxHashMap<u32, (LlvmValueId, LlvmTypeId)>,
    pub shared_bytes: u32,
}

impl WrittenShader<'_> {
    pub(super) fn features(&self) -> Features {
        Features { flags: self.usages.iter().fold(0, |flags, usage| flags | usage.features.flags) }
    }

    fn record_size(&self, kinds: &[RecordKind]) -> u32 {
        self.interface.records.iter().find(|it| kinds.contains(&it.kind)).map_or(0, |it| match it.kind {
            // The validator counts an empty payload as one word.
            RecordKind::MeshPayload if it.size == 0 => 4,
            _ => it.size,
        })
    }

    /// The bytes of the payload that it is given, or that an amplification shader hands on.
    pub(super) fn payload_size(&self) -> u32 {
        self.record_size(&[
            RecordKind::IncomingPayload,
            RecordKind::IncomingCallableData,
            RecordKind::MeshPayload,
        ])
    }

    pub(super) fn attribute_size(&self) -> u32 {
        self.record_size(&[RecordKind::IncomingAttributes])
    }

    pub(super) fn writes_position(&self) -> bool {
        self.interface.outputs.iter().any(|it| it.system_value == SystemValue::Position)
    }

    pub(super) fn writes_depth(&self) -> bool {
        use SystemValue::*;
        self.interface
            .outputs
            .iter()
            .any(|it| matches!(it.system_value, Depth | DepthGreaterEqual | DepthLessEqual))
    }

    pub(super) fn is_per_sample(&self) -> bool {
        self.interface.flags.contains(ShaderFlags::PER_SAMPLE)
            || self.interface.inputs.iter().any(Element::is_per_sample)
    }
}
