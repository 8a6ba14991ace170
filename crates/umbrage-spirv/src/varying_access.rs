//! Loads and stores of signature elements and built-ins.

use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, GlslStd450Op as Glsl, Op as Spv, StorageClass};
use umbrage_base::Stage;
use umbrage_interface::{Element, Interpolation, WhichSignature};
use umbrage_vsir::{Builtin, Inst, Op, Operand, lanes_of};

use crate::builtins::builtin_type;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, SpirvScalar};
use crate::typed_varyings::resized;
use crate::values::{SpirvLane, SwizzledId};
use crate::varyings::{ElementVariable, PendingStore, is_sampled};

/// A variable and the indices into it.
pub(crate) type AccessPath = SmallVec<[Id; 6]>;

impl SpirvEmitter<'_> {
    /// The pointer to a scalar of an array or a vector at the end of `path`.
    pub(crate) fn scalar_pointer(
        &mut self,
        class: StorageClass,
        number: SpirvScalar,
        path: &[Id],
        index: u32,
    ) -> Id {
        let mut path = AccessPath::from_slice(path);
        path.push(self.module.uint(index));
        let ty = self.module.ty(number, 1);
        self.module.chain(class, ty, &path)
    }

    /// Stores the lanes that are there to the vector at `path`, in one piece if all are.
    pub(crate) fn store_lanes(
        &mut self,
        class: StorageClass,
        number: SpirvScalar,
        path: &[Id],
        lanes: &[Option<SpirvLane>],
    ) {
        if let Some(lanes) = lanes.iter().copied().collect::<Option<SmallVec<[SpirvLane; 4]>>>() {
            let (ty, value) = (self.module.ty(number, lanes.len()), self.module.gather(number, &lanes));
            let pointer = self.module.chain(class, ty, path);
            return self.module.void(Spv::Store, &[pointer, value]);
        }
        self.store_scalars(class, number, path, 0, lanes);
    }

    fn store_scalars(
        &mut self,
        class: StorageClass,
        number: SpirvScalar,
        path: &[Id],
        first: u32,
        lanes: &[Option<SpirvLane>],
    ) {
        for (index, lane) in (first..).zip(lanes).filter_map(|(index, lane)| Some((index, (*lane)?))) {
            let operands =
                [self.scalar_pointer(class, number, path, index), self.module.gather(number, &[lane])];
            self.module.void(Spv::Store, &operands);
        }
    }

    pub(crate) fn load(&mut self, class: StorageClass, ty: Id, pointer: Id) -> Id {
        match class {
            StorageClass::Input => self.module.pure(Spv::Load, ty, &[pointer]),
            _ => self.module.op(Spv::Load, ty, &[pointer]),
        }
    }

    pub(crate) fn load_varying(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let signature = match inst.op {
            Op::LoadInput => WhichSignature::Input,
            Op::LoadOutput => WhichSignature::Output,
            _ => WhichSignature::PatchConstant,
        };
        if signature != WhichSignature::Input {
            self.flush_outputs();
        } else if self.is_per_vertex(&self.elements(signature)[inst.target as usize]) {
            return self.load_vertex_input(inst, None);
        }
        let vertices = self.vertices_of(signature, &self.elements(signature)[inst.target as usize]);
        let vertex = operands.first().and_then(|vertex| vertex.present()).filter(|_| vertices != 0);
        let vertex = vertex.map(|vertex| self.clamped_index(vertex, 0, vertices));
        let (number, swizzled) =
            self.read_element(signature, inst.target as usize, vertex, self.uses.values[self.position]);
        self.module.cast_swizzled(swizzled, number, inst.ty.scalar.into())
    }

    /// With no vertex, it reads the provoking one.
    pub(crate) fn load_vertex_input(&mut self, inst: &Inst, vertex: Option<Operand>) -> SwizzledId {
        if !self.is_per_vertex(&self.elements(WhichSignature::Input)[inst.target as usize]) {
            return self.refuse("reading a system value at a vertex");
        }
        let vertex = self.clamped_index(vertex.unwrap_or(Operand::NONE), 0, 3);
        let (number, swizzled) =
            self.read_element(WhichSignature::Input, inst.target as usize, Some(vertex), 0b1111);
        self.module.cast_swizzled(swizzled, number, inst.ty.scalar.into())
    }

    /// Gives an element's value as the conventions have it, with its type. Only the `wanted` lanes need be right.
    pub(crate) fn read_element(
        &mut self,
        signature: WhichSignature,
        index: usize,
        vertex: Option<Id>,
        wanted: u8,
    ) -> (SpirvScalar, SwizzledId) {
        let (declared, element) = (self.element_variable(signature, index), &self.elements(signature)[index]);
        let ElementVariable { variable, class, number, builtin, first_scalar, .. } = declared;
        let (width, path) = (element.width(), self.element_path(variable, vertex, element));
        if let Some(resized) = resized(element) {
            return (number, self.load_resized(declared, &path, resized));
        }
        if let Some(first) = first_scalar {
            let (ty, mut lanes) = (self.module.ty(number, 1), [SpirvLane::default(); 4]);
            for (index, lane) in (first..).zip(&mut lanes[..width]) {
                let pointer = self.scalar_pointer(class, number, &path, index);
                *lane = SpirvLane::scalar(self.load(class, ty, pointer));
            }
            return (number, SwizzledId::whole(self.module.gather(number, &lanes[..width]), width));
        }
        let width = builtin.map_or(width, |builtin| builtin_type(builtin).1);
        let ty = self.module.ty(number, width);
        let pointer = self.module.chain(class, ty, &path);
        let value = self.load(class, ty, pointer);
        let (options, is_direct3d) = (self.options, self.follows_direct3d());
        let value = match builtin {
            Some(BuiltIn::FrontFacing) => {
                return (SpirvScalar::Uint, SwizzledId::whole(self.module.mask(1, value), 1));
            }
            Some(BuiltIn::VertexIndex) if is_direct3d || options.subtract_base_vertex => {
                self.less_base(value, BuiltIn::BaseVertex)
            }
            // OpenGL's does not count the base.
            Some(BuiltIn::InstanceIndex) if self.module.environment == crate::Environment::OpenGl4_5 => value,
            Some(BuiltIn::InstanceIndex) if is_direct3d || options.subtract_base_instance => {
                self.less_base(value, BuiltIn::BaseInstance)
            }
            Some(BuiltIn::FragCoord) if is_direct3d => {
                self.pixel_position(value, element.interpolation, wanted)
            }
            Some(BuiltIn::FragCoord) if options.direct3d_position_w => {
                self.pixel_position(value, element.interpolation, wanted & 0b1000)
            }
            _ => value,
        };
        (number, SwizzledId::whole(value, width))
    }

    /// Vulkan gives 1/w, and moves x and y to the sample whenever the shader runs for each.
    fn pixel_position(&mut self, mut position: Id, interpolation: Interpolation, wanted: u8) -> Id {
        let needs_centre = !is_sampled(interpolation)
            && self.elements(WhichSignature::Input).iter().any(Element::is_per_sample);
        let module = &mut self.module;
        let ty = module.ty(SpirvScalar::Float, 4);
        if needs_centre && wanted & 0b11 != 0 {
            let corner =
                [module.glsl(Glsl::Floor, ty, &[position]), module.reals(SpirvScalar::Float, 4, 0.5)];
            let centre = module.pure(Spv::FAdd, ty, &corner);
            position = module.pure(Spv::VectorShuffle, ty, &[centre, position, 0, 1, 6, 7]);
        }
        if wanted & 0b1000 != 0 {
            let operands = [
                module.reals(SpirvScalar::Float, 1, 1.0),
                module.extract(SpirvScalar::Float, SwizzledId::whole(position, 4), 3),
            ];
            let w = module.compute(Spv::FDiv, SpirvScalar::Float, 1, &operands);
            position = module.pure(Spv::CompositeInsert, ty, &[w, position, 3]);
        }
        position
    }

    fn less_base(&mut self, index: Id, base: BuiltIn) -> Id {
        let base = self.read_builtin(base);
        self.module.compute(Spv::ISub, SpirvScalar::Uint, 1, &[index, base])
    }

    pub(crate) fn read_builtin(&mut self, builtin: BuiltIn) -> Id {
        let (number, lanes) = builtin_type(builtin);
        let is_array = builtin == BuiltIn::SampleMask;
        let mut pointer = self.builtin(builtin, StorageClass::Input, [is_array.into(), 0]);
        if is_array {
            pointer = self.scalar_pointer(StorageClass::Input, number, &[pointer], 0);
        }
        self.module.compute(Spv::Load, number, lanes, &[pointer])
    }

    pub(crate) fn load_builtin(&mut self, builtin: Builtin) -> SwizzledId {
        let mut id = self.read_builtin(match builtin {
            Builtin::DispatchThreadId => BuiltIn::GlobalInvocationId,
            Builtin::GroupId => BuiltIn::WorkgroupId,
            Builtin::GroupThreadId => BuiltIn::LocalInvocationId,
            Builtin::GroupIndex => BuiltIn::LocalInvocationIndex,
            Builtin::Coverage => BuiltIn::SampleMask,
            Builtin::InnerCoverage => BuiltIn::FullyCoveredEXT,
            Builtin::PrimitiveId => BuiltIn::PrimitiveId,
            Builtin::GeometryInstanceId | Builtin::OutputControlPointId => BuiltIn::InvocationId,
            Builtin::DomainLocation => BuiltIn::TessCoord,
        });
        if builtin == Builtin::InnerCoverage {
            let operands = [id, self.module.uint(1), self.module.uint(0)];
            id = self.module.compute(Spv::Select, SpirvScalar::Uint, 1, &operands);
        }
        SwizzledId::whole(id, builtin.ty().lanes.into())
    }

    pub(crate) fn interpolate(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let declared = self.element_variable(WhichSignature::Input, inst.target as usize);
        let element = &self.elements(WhichSignature::Input)[inst.target as usize];
        if declared.builtin.is_some() {
            return self.refuse("evaluating a system value at another place");
        }
        if declared.number != SpirvScalar::Float || self.is_per_vertex(element) {
            return self.load_varying(&Inst::new(Op::LoadInput, inst.ty).on(inst.target), &[]);
        }
        if resized(element).is_some() {
            return self.refuse("evaluating an input of 16 bits at another place");
        }
        self.module.capability(Capability::InterpolationFunction);
        let (op, place) = match inst.op {
            Op::EvalCentroid => (Glsl::InterpolateAtCentroid, 0),
            Op::EvalSample => (Glsl::InterpolateAtSample, self.operand(operands[0])),
            _ => {
                let sixteenths = self.signed_low_bits(operands[0], 4);
                (Glsl::InterpolateAtOffset, self.pixels_from_sixteenths(sixteenths))
            }
        };
        let (ty, path) = (self.ty(inst.ty), self.element_path(declared.variable, None, element));
        let pointer = self.module.chain(declared.class, ty, &path);
        SwizzledId::whole(
            self.module.glsl(op, ty, &[pointer, place][..1 + operands.len()]),
            inst.ty.lanes.into(),
        )
    }

    pub(crate) fn pixels_from_sixteenths(&mut self, pair: Id) -> Id {
        let module = &mut self.module;
        let operands = [
            module.compute(Spv::ConvertSToF, SpirvScalar::Float, 2, &[pair]),
            module.reals(SpirvScalar::Float, 2, 1.0 / 16.0),
        ];
        module.compute(Spv::FMul, SpirvScalar::Float, 2, &operands)
    }

    pub(crate) fn store_varying(&mut self, inst: &Inst, data: Operand) -> SwizzledId {
        let signature =
            if inst.op == Op::StoreOutput { WhichSignature::Output } else { WhichSignature::PatchConstant };
        let number = self.element_variable(signature, inst.target as usize).number;
        let swizzled = self.swizzled_as(data, number);
        self.write_element(signature, inst.target as usize, inst.mask, swizzled);
        SwizzledId::NONE
    }

    /// Notes a store, whose lanes have the type of the element's variable.
    pub(crate) fn write_element(
        &mut self,
        signature: WhichSignature,
        index: usize,
        mask: u8,
        data: SwizzledId,
    ) {
        let pending = &mut self.varyings.pending;
        let at = pending
            .iter()
            .position(|store| (store.signature, store.index) == (signature, index))
            .unwrap_or_else(|| {
                pending.push(PendingStore { signature, index, lanes: [None; 4] });
                pending.len() - 1
            });
        for (from, to) in lanes_of(mask).enumerate() {
            pending[at].lanes[to] = Some(data.lane(from));
        }
    }

    /// Writes the stores that were noted, so that lanes stored one by one still take one instruction.
    pub(crate) fn flush_outputs(&mut self) {
        while let Some(PendingStore { signature, index, mut lanes }) = self.varyings.pending.pop() {
            let (declared, element) =
                (self.element_variable(signature, index), &self.elements(signature)[index]);
            let ElementVariable { variable, class, number, builtin, first_scalar, mirror } = declared;
            let vertex = self.pipeline_variables.mesh_output.or_else(|| {
                (self.vertices(signature) != 0).then(|| self.read_builtin(BuiltIn::InvocationId))
            });
            let path = self.element_path(variable, vertex, element);
            if !self.captures.is_empty() {
                self.capture(element, number, &lanes);
            }
            if let Some(resized) = resized(element) {
                self.store_resized(declared, &path, resized, &lanes[..element.width()]);
                continue;
            }
            if let Some(builtin) = builtin {
                self.adjust_output(builtin, &mut lanes);
            }
            let mut width = builtin.map_or(element.width(), |builtin| builtin_type(builtin).1);
            if let Some(swizzle) = self.target_swizzle(signature, element) {
                (lanes, width) = (swizzle.map(|component| lanes[usize::from(component) % 4]), 4);
            }
            match first_scalar {
                Some(first) => self.store_scalars(class, number, &path, first, &lanes),
                None => self.store_lanes(class, number, &path, &lanes[..width]),
            }
            if let Some(mirror) = mirror {
                self.store_lanes(class, number, &[mirror], &lanes[..1]);
            }
        }
    }

    /// Turns y over if that is asked for, and clamps depth as Direct3D does, where Vulkan leaves it undefined.
    fn adjust_output(&mut self, builtin: BuiltIn, lanes: &mut [Option<SpirvLane>; 4]) {
        let float = SpirvScalar::Float;
        match (builtin, lanes) {
            (BuiltIn::Position, [_, Some(y), ..]) if self.options.invert_y && self.stage != Stage::Hull => {
                y.id = self.module.compute(Spv::FNegate, float, y.width.into(), &[y.id]);
            }
            (BuiltIn::FragDepth, [Some(depth), ..]) if self.follows_direct3d() => {
                let module = &mut self.module;
                let operands = [
                    module.gather(float, &[*depth]),
                    module.reals(float, 1, 0.0),
                    module.reals(float, 1, 1.0),
                ];
                let ty = module.ty(float, 1);
                *depth = SpirvLane::scalar(module.glsl(Glsl::NClamp, ty, &operands));
            }
            _ => {}
        }
    }

    pub(crate) fn emit_or_cut(&mut self, inst: &Inst) -> SwizzledId {
        if self.stage != Stage::Geometry {
            return self.refuse(format_args!("`{}` outside a geometry shader", inst.op));
        }
        self.flush_outputs();
        let is_emit = inst.op == Op::Emit;
        if is_emit && inst.target == 0 {
            self.write_point_size();
        }
        if inst.target == 0 && self.program.interface.state.topologies[1..].iter().all(Option::is_none) {
            self.module.void(if is_emit { Spv::EmitVertex } else { Spv::EndPrimitive }, &[]);
        } else {
            self.module.capability(Capability::GeometryStreams);
            let stream = self.module.uint(inst.target);
            self.module
                .void(if is_emit { Spv::EmitStreamVertex } else { Spv::EndStreamPrimitive }, &[stream]);
        }
        SwizzledId::NONE
    }
}
