//! Ray queries, the calls of ray tracing shaders, and the records that those pass.

use umbrage_interface::{BaseType, Interface, RecordKind};

use super::scene::{Query, inverse};
use super::schedule::{bits, float};
use super::thread::{LaneValues, Thread};
use super::{Binding, Handover, Hit, Invocation, Machine, Ray};
use crate::{Inst, Op, Operand, RayFlags, RayProperty, Scalar};

#[derive(Clone, Debug)]
pub(super) struct RecordMemory {
    pub words: Vec<u32>,
    /// Which words the shader has stored since it last handed the record over.
    is_set: Vec<bool>,
}

pub(super) fn first_records(interface: &Interface, invocation: &Invocation) -> Vec<RecordMemory> {
    let memory = |(index, record): (usize, &umbrage_interface::Record)| {
        let mut words = invocation.records.get(index).cloned().unwrap_or_default();
        words.resize(record.size.div_ceil(4) as usize, 0);
        RecordMemory { is_set: vec![record.kind.is_given(); words.len()], words }
    };
    interface.records.iter().enumerate().map(memory).collect()
}

impl RecordMemory {
    pub(super) fn of_words(words: Vec<u32>) -> Self {
        Self { is_set: vec![false; words.len()], words }
    }

    pub(super) fn take(&mut self) -> impl Iterator<Item = Option<u32>> {
        self.words.iter().zip(&mut self.is_set).map(|(&word, is_set)| std::mem::take(is_set).then_some(word))
    }
}

fn floats<const N: usize>(values: [f32; N]) -> LaneValues {
    std::array::from_fn(|lane| values.get(lane).map_or(0, |&value| bits(value)))
}

fn property(inst: &Inst, ray: &Ray, hit: &Hit) -> Option<LaneValues> {
    use RayProperty::*;
    const FRONT_FACE_KIND: u32 = 254;
    let word = match inst.ray_property()? {
        TMin => return Some(floats([ray.range[0]])),
        T => return Some(floats([hit.t])),
        WorldOrigin => return Some(floats(ray.origin)),
        WorldDirection => return Some(floats(ray.direction)),
        ObjectOrigin => return Some(floats(ray.in_space_of(hit.transform).origin)),
        ObjectDirection => return Some(floats(ray.in_space_of(hit.transform).direction)),
        ObjectToWorld => return Some(floats(hit.transform[inst.offset as usize])),
        WorldToObject => return Some(floats(inverse(hit.transform)[inst.offset as usize])),
        Barycentrics => return hit.barycentrics.map(floats),
        LaunchIndex | LaunchSize => return None,
        Flags => ray.flags.bits(),
        InstanceIndex => hit.indices[0],
        GeometryIndex => hit.indices[1],
        PrimitiveIndex => hit.indices[2],
        InstanceId => hit.instance_id,
        HitGroupOffset => hit.hit_group_offset,
        HitKind => FRONT_FACE_KIND + u32::from(!hit.is_front_face),
        Status => u32::from(hit.barycentrics.is_none()) + u32::from(inst.op == Op::CommittedValue),
        IsFrontFace => hit.is_front_face.into(),
        IsNonOpaque => (!hit.is_opaque).into(),
    };
    Some([word.into(); 4])
}

impl Thread<'_> {
    pub(super) fn record<'m>(
        &self,
        machine: &'m mut Machine,
        handle: Operand,
    ) -> Option<&'m mut RecordMemory> {
        let index = self.function.definition(handle).filter(|inst| inst.op == Op::Record)?.target as usize;
        let kind = machine.program.interface.records[index].kind;
        if matches!(kind, RecordKind::NodeInput | RecordKind::NodeOutput) {
            return self.node_record(machine, handle);
        }
        let is_shared = kind == RecordKind::MeshPayload;
        machine.records.get_mut(if is_shared { 0 } else { self.index })?.get_mut(index)
    }

    pub(super) fn note_record_store(&self, machine: &mut Machine, inst: &Inst, operands: &[Operand]) {
        if matches!(inst.op, Op::StoreBuffer | Op::Atomic)
            && let Some(record) = self.record(machine, operands[0])
        {
            let words = record.is_set.iter_mut().skip(self.word(operands[2]) as usize / 4);
            words.take(operands[3].width()).for_each(|is_set| *is_set = true);
        }
    }

    /// Notes the numbers among some operands, and then the record that is the last.
    pub(super) fn hand_over(&mut self, machine: &mut Machine, name: &'static str, operands: &[Operand]) {
        let numbers = operands.iter().filter(|operand| operand.scalar != Scalar::Handle);
        let words =
            numbers.flat_map(|&it| self.read(it).into_iter().take(it.width()).map(|lane| Some(lane as u32)));
        self.handovers.push(Handover { name, words: words.collect() });
        if let Some(record) = operands.last().and_then(|&last| self.record(machine, last)) {
            self.handovers.push(Handover { name: "record", words: record.take().collect() });
        }
    }

    pub(super) fn give_records_back(&mut self, machine: &mut Machine) {
        let records = machine.program.interface.records.iter().zip(&mut machine.records[self.index]);
        for (record, memory) in records.filter(|(record, _)| record.kind.is_given_back()) {
            self.handovers.push(Handover { name: record.kind.name(), words: memory.take().collect() });
        }
    }

    /// Fills a record as another shader might: its floats follow from a value, and its integers say whether there is one.
    fn answer(&self, machine: &mut Machine, handle: Operand, value: Option<f32>) {
        let index = self.function.definition(handle).map_or(0, |inst| inst.target as usize);
        let block = &machine.program.interface.records[index].block;
        let Some(RecordMemory { words, .. }) = self.record(machine, handle) else { return };
        words.fill(0);
        block.for_scalars(0, &mut |offset, scalar| {
            let Some(word) = words.get_mut(offset as usize / 4) else { return };
            *word = match scalar {
                BaseType::Float => value.map_or(-1.0, |value| value / (2 + offset / 4 % 7) as f32).to_bits(),
                BaseType::Half | BaseType::Double => 0,
                _ => value.is_some().into(),
            };
        });
    }

    /// The ray that some operands give, and all that it meets.
    fn cast(
        &self,
        machine: &Machine,
        [scene, flags, mask]: [Operand; 3],
        more_flags: u32,
        ray: &[Operand],
    ) -> (Ray, Vec<Hit>) {
        let vector = |at: usize| [0, 1, 2].map(|axis| float(self.read(ray[at])[axis]));
        let flags = RayFlags::from_bits_retain(self.word(flags) | more_flags);
        let ray = Ray { flags, origin: vector(0), direction: vector(2), range: [vector(1)[0], vector(3)[0]] };
        match self.resource(machine, scene).and_then(|(_, slot)| machine.bindings.get(&slot?)) {
            Some(Binding::Scene(scene)) => (ray, scene.hits(&ray, self.word(mask) as u8)),
            _ => (ray, Vec::new()),
        }
    }

    pub(super) fn ray_operation(
        &mut self,
        machine: &mut Machine,
        inst: &Inst,
        operands: &[Operand],
    ) -> LaneValues {
        let handle = operands.first().and_then(|&handle| self.function.definition(handle));
        if let Some(query) = handle.filter(|handle| handle.op == Op::RayQuery) {
            return self.query_operation(machine, query, inst, operands).unwrap_or_else(|| {
                machine.note_undefined("a hit that a query does not have");
                [0; 4]
            });
        }
        let Invocation { launch, ray, hit, .. } = self.invocation;
        let closest = self.reported.unwrap_or(hit.t);
        if inst.op == Op::RayValue {
            let launch = || [0, 1, 2, 2].map(|axis| launch[inst.target as usize][axis].into());
            return property(inst, ray, &Hit { t: closest, ..*hit }).unwrap_or_else(launch);
        }
        self.hand_over(machine, inst.op.name(), operands);
        match inst.op {
            Op::TraceRay => {
                let (_, hits) = self.cast(machine, [0, 1, 2].map(|at| operands[at]), 0, &operands[6..]);
                self.answer(machine, operands[10], hits.iter().map(|hit| hit.t).reduce(f32::min));
            }
            Op::CallShader => self.answer(machine, operands[1], Some(self.word(operands[0]) as f32 + 1.0)),
            Op::ReportHit
                if let t = float(self.read(operands[0])[0])
                    && (ray.range[0]..=closest).contains(&t) =>
            {
                self.reported = Some(t);
                return [1; 4];
            }
            _ => {}
        }
        [0; 4]
    }

    fn query_operation(
        &mut self,
        machine: &Machine,
        handle: &Inst,
        inst: &Inst,
        operands: &[Operand],
    ) -> Option<LaneValues> {
        if inst.op == Op::TraceInline {
            let (ray, hits) =
                self.cast(machine, [1, 2, 3].map(|at| operands[at]), handle.offset, &operands[4..]);
            self.queries.insert(handle.target, Query::new(ray, hits));
            return Some([0; 4]);
        }
        let distance = operands.get(1).and_then(|it| it.present()).map(|it| float(self.read(it)[0]));
        let query = self.queries.get_mut(&handle.target)?;
        match inst.op {
            Op::Proceed => return Some([query.proceed().into(); 4]),
            Op::AbortQuery => query.abort(),
            Op::CommitHit => {
                let hit = query.candidate.filter(|hit| hit.barycentrics.is_none() == distance.is_some())?;
                let t = distance.unwrap_or(hit.t);
                (query.ray.range[0]..=query.closest())
                    .contains(&t)
                    .then(|| query.commit(Hit { t, ..hit }))?;
            }
            Op::RayValue => return property(inst, &query.ray, &Hit::default()),
            Op::CandidateValue => return property(inst, &query.ray, &query.candidate?),
            _ if let Some(hit) = &query.committed => return property(inst, &query.ray, hit),
            _ if inst.ray_property() == Some(RayProperty::T) => return Some(floats([query.closest()])),
            // Compilers read these ahead of the test for a hit, and then drop them.
            _ => {}
        }
        Some([0; 4])
    }
}
