//! Chooses instructions for each value in turn. A pattern looks back through its operands, and leaves what it has
//! absorbed for the removal of dead code.

use umbrage_base::{Diagnostic, Span, codes};
use umbrage_interface::{Interface, Precision};
use umbrage_vsir::{Flags, Function, Inst, Modifier, Op, Operand, Picks, Scalar, Traits, lanes_of};

use super::bindings::HostRegisters;
use super::code::{Line, LineSource, VirtualCode, inverse};
use super::control::SelectedConstruct;
use super::mapping::{conversions_in, variables_of};
use super::place::LinePlace;
use crate::level9::Conversion;
use crate::limits::Limits;
use crate::token::{D3dbcOpcode, SourceParameter};

#[derive(Clone, Copy)]
pub(super) struct SelectedValue {
    /// Its swizzle has the component of each lane.
    pub read: LineSource,
    /// In a pixel shader, a boolean is true if it is not negative, or with this flag if it is. Elsewhere it is 0 or 1.
    pub is_inverted: bool,
    /// The operands that read it.
    pub uses: u32,
}

pub(super) struct LineSelector<'a> {
    pub function: &'a Function,
    pub interface: &'a Interface,
    pub limits: &'a Limits,
    pub bindings: &'a mut HostRegisters,
    pub live: &'a [u8],
    pub code: VirtualCode,
    pub values: Vec<SelectedValue>,
    pub open: Vec<SelectedConstruct>,
    /// The line at which straight code last began.
    pub stretch: usize,
    /// The absolute values computed in this stretch: of what, which components, and where.
    pub magnitudes: Vec<(LinePlace, u8, LinePlace)>,
    pub origin: u32,
    pub fault: Option<Diagnostic>,
}

pub(super) fn select(
    function: &Function,
    live: &[u8],
    order: &[usize],
    interface: &Interface,
    limits: &Limits,
    bindings: &mut HostRegisters,
) -> Result<VirtualCode, Diagnostic> {
    let mut values =
        vec![SelectedValue { read: LineSource::NOTHING, is_inverted: false, uses: 0 }; live.len() + 1];
    for (inst, _) in function.insts().iter().zip(live).filter(|(_, lanes)| **lanes != 0) {
        function.operands(inst).iter().for_each(|operand| values[operand.slot(live.len())].uses += 1);
    }
    let code = VirtualCode {
        lines: Vec::with_capacity(live.len() + 8),
        temps: Vec::with_capacity(live.len() + 8),
        literals: Vec::with_capacity(32),
        is_strict: function.strict,
        ..VirtualCode::default()
    };
    let (open, magnitudes) = (Vec::new(), Vec::new());
    let mut selector = LineSelector {
        function,
        interface,
        limits,
        bindings,
        live,
        code,
        values,
        open,
        stretch: 0,
        magnitudes,
        origin: 0,
        fault: None,
    };
    let mut position = 0;
    while let Some(inst) = function.insts().get(position) {
        if !inst.op.is(Traits::CONTROL) {
            selector.inst(order.get(position).copied().unwrap_or(position));
            position += 1;
        } else if inst.op == Op::Return && selector.open.is_empty() {
            break;
        } else {
            position = selector.control(position, inst);
            selector.code.check_size()?;
        }
    }
    selector.code.check_size()?;
    selector.fault.map_or(Ok(selector.code), Err)
}

impl<'a> LineSelector<'a> {
    pub(super) fn refuse(&mut self, what: impl std::fmt::Display) -> LineSource {
        let message = format!("{} does not have {what}", self.limits.profile);
        self.fault
            .get_or_insert_with(|| Diagnostic::error(codes::NOT_IN_PROFILE, Span::at(self.origin), message));
        self.number(0.0)
    }

    pub(super) fn inst(&mut self, position: usize) {
        let (inst, lanes) = (&self.function.insts()[position], self.live[position]);
        if (lanes == 0) | umbrage_vsir::ops![Param, Nop, Resource].has(inst.op) {
            return;
        }
        self.origin = inst.origin;
        let operands = self.function.operands(inst);
        let start = self.code.lines.len();
        let read = match inst.op {
            Op::Undefined => self.number(0.0),
            _ if inst.ty.scalar == Scalar::Bool => return self.boolean(position, inst, operands),
            _ if inst.ty.scalar == Scalar::Double => self.refuse("doubles"),
            Op::LoadUniform | Op::LoadVariable => self.load(inst, operands),
            Op::LoadInput => self.bindings.inputs[inst.target as usize],
            Op::StoreOutput => return self.store(inst, operands[0]),
            Op::Discard => return self.discard(operands[0]),
            Op::SampleCompareZero if self.bindings.mappings.is_some() => self.sample(inst, operands, lanes),
            Op::Sample | Op::SampleBias | Op::SampleLevel | Op::SampleGrad => {
                self.sample(inst, operands, lanes)
            }
            Op::Copy => self.read(operands[0], lanes),
            Op::Mask if !self.limits.version.is_pixel() => self.read(operands[0], lanes).negated(),
            Op::FToI => self.index(operands[0], lanes),
            Op::IToF => self.host_integer(operands[0], lanes),
            Op::Compose => self.gather(operands, lanes),
            Op::Select => self.choose(operands, lanes),
            _ => self.arithmetic(inst, operands, lanes),
        };
        let saturates = inst.op == Op::Saturate || inst.flags.contains(Flags::SATURATE);
        self.values[position].read = if saturates { self.saturate(read, lanes, start) } else { read };
        if inst.precision != Precision::Full {
            self.allow_partial_precision(self.values[position].read, start);
        }
    }

    /// Whether the lines from `start` on made a value, and nothing else will read their result as another.
    fn is_new(&self, read: LineSource, start: usize) -> bool {
        read.place.as_temp().is_some_and(|temp| self.code.temps[temp].first as usize >= start)
            && self.magnitudes.last().is_none_or(|known| known.2 != read.place)
    }

    fn allow_partial_precision(&mut self, read: LineSource, start: usize) {
        if self.limits.has_partial_precision() && self.is_new(read, start) {
            // One `sincos` may also serve a value of full precision.
            let is_own = |line: &&mut Line| {
                line.to == read.place
                    && !matches!(line.opcode, D3dbcOpcode::SinCos | D3dbcOpcode::SinCosWithSeries)
            };
            self.code.lines[start..].iter_mut().filter(is_own).for_each(|line| line.is_partial = true);
        }
    }

    pub(super) fn number(&mut self, value: f32) -> LineSource {
        self.code.literal([value.to_bits(); 4]).lane(0)
    }

    /// An operand by its lanes, of which `lanes` are wanted.
    pub(super) fn read(&mut self, operand: Operand, lanes: u8) -> LineSource {
        let Some(value) = operand.value.inst() else {
            let bits = self.function.constant(operand).map_or([0; 4], |constant| constant.bits);
            let truths = if self.limits.version.is_pixel() { [-1f32, 0.0] } else { [0.0, 1.0] };
            let word = |bits: u64| match operand.scalar {
                Scalar::Bool => truths[bits as usize & 1].to_bits(),
                Scalar::Int => (bits as i32 as f32).to_bits(),
                _ => bits as u32,
            };
            let read = self.code.literal(bits.map(word));
            return if operand.lanes == 1 { read.lane(0) } else { read };
        };
        let last = operand.width() - 1;
        let read = self.values[value]
            .read
            .pick([0, 1, 2, 3].map(|lane: usize| operand.swizzle.get(lane.min(last)) as u8));
        self.modified(read, operand.modifier, lanes)
    }

    pub(super) fn modified(&mut self, read: LineSource, modifier: Modifier, lanes: u8) -> LineSource {
        let read = LineSource { modifier: read.modifier.then(modifier), ..read };
        if read.modifier < Modifier::Absolute || self.limits.version.major == 3 {
            read
        } else {
            self.magnitude(read, lanes)
        }
    }

    /// Computes the absolute value that a modifier asks for.
    fn magnitude(&mut self, read: LineSource, lanes: u8) -> LineSource {
        let (whole, mask) = (LineSource::of(read.place), read.components(lanes));
        let known =
            self.magnitudes.iter().rev().take(8).find(|known| known.0 == read.place && mask & !known.1 == 0);
        let place = known.map(|known| known.2).unwrap_or_else(|| {
            // Other components may be asked for later, and those that are not will go.
            let mask = mask | read.place.as_temp().map_or(0xf, |temp| self.code.temps[temp].mask);
            let place = self.code.temp(mask);
            self.code.lines.push(match self.limits.version.major {
                1 => Line::new(D3dbcOpcode::Max, place, mask, &[whole, whole.negated()]),
                _ => Line::new(D3dbcOpcode::Abs, place, mask, &[whole]),
            });
            self.magnitudes.push((read.place, mask, place));
            place
        });
        LineSource {
            place,
            modifier: if read.modifier == Modifier::Absolute { Modifier::None } else { Modifier::Negate },
            ..read
        }
    }

    /// Emits an instruction that works lane by lane. Where swizzles are few, its lanes may lie as an operand's do.
    pub(super) fn lanewise(&mut self, opcode: D3dbcOpcode, lanes: u8, sources: &[LineSource]) -> LineSource {
        if self.limits.has_any_swizzle || sources.iter().all(|read| read.is_plain(lanes)) {
            return LineSource::of(self.code.compute(opcode, lanes, sources).to);
        }
        let laid_out = |layout| {
            let (back, mask) = inverse(layout, lanes);
            let mut line = Line::new(opcode, LinePlace::Nowhere, mask, sources);
            line.reads_mut().iter_mut().for_each(|read| *read = read.pick(back));
            line
        };
        let (mut layout, mut line) =
            (SourceParameter::IDENTITY, Line::new(opcode, LinePlace::Nowhere, lanes, sources));

        for source in sources.iter().filter(|read| read.components(lanes).count_ones() == lanes.count_ones())
        {
            let other = laid_out(source.swizzle);
            if other.cost(self.limits) < line.cost(self.limits) {
                (layout, line) = (source.swizzle, other);
            }
        }
        line.to = self.code.temp(line.mask);
        self.code.lines.push(line);
        LineSource { swizzle: layout, ..LineSource::of(line.to) }
    }

    /// Moves lanes to their own components. Coalescing may then have them computed there.
    pub(super) fn in_order(&mut self, read: LineSource, lanes: u8) -> LineSource {
        LineSource::of(self.code.compute(D3dbcOpcode::Mov, lanes, &[read]).to)
    }

    /// Emits an instruction that reads `lanes` of its vectors, and writes `mask` of a new temporary.
    pub(super) fn across(
        &mut self,
        opcode: D3dbcOpcode,
        mask: u8,
        lanes: u8,
        sources: &[LineSource],
    ) -> LineSource {
        let line = self.code.compute(opcode, mask, sources);
        line.lanes = lanes;
        LineSource::of(line.to)
    }

    /// A `compose`. The scalars that it moves are read from there on where it put them, so that they need no other register.
    fn gather(&mut self, operands: &[Operand], lanes: u8) -> LineSource {
        let is_negated = lanes_of(lanes).all(|lane| operands[lane].modifier == Modifier::Negate);
        let (mut parts, mut plain) = ([LineSource::NOTHING; 4], 0);
        for lane in lanes_of(lanes) {
            let modifier = if is_negated { Modifier::None } else { operands[lane].modifier };
            parts[lane] = self.read(Operand { modifier, ..operands[lane] }, 1);
            plain |= u8::from(modifier == Modifier::None) << lane;
        }
        let all = self.compose(parts, lanes);
        for lane in lanes_of(plain).filter(|&lane| parts[lane].place != all.place) {
            if let (Some(value), Some(temp)) = (operands[lane].value.inst(), parts[lane].place.as_temp()) {
                let temp = self.code.temps[temp];
                if self.live[value].is_power_of_two()
                    && temp.mask.is_power_of_two()
                    && !temp.is_block_parameter
                    && temp.first as usize >= self.stretch
                {
                    self.values[value].read = all.lane(lane);
                }
            }
        }
        if is_negated { all.negated() } else { all }
    }

    /// A vector of the first lane of each part.
    pub(super) fn compose(&mut self, mut parts: [LineSource; 4], lanes: u8) -> LineSource {
        let literals = (0..4).fold(0, |all, lane| all | u8::from(parts[lane].place.is_literal()) << lane);
        if literals != 0 {
            let mut values = [0; 4];
            lanes_of(literals).for_each(|lane| values[lane] = self.code.value(parts[lane], 0));
            let all = self.code.literal(values);
            lanes_of(literals).for_each(|lane| parts[lane] = all.lane(lane));
        }
        let swizzle = [0, 1, 2, 3].map(|lane| parts[lane].swizzle[0]);
        let group = |lane: usize| {
            let part = parts[lane & 3];
            let is_alike =
                |other: &LineSource| (other.place == part.place) & (other.modifier == part.modifier);
            let alike = parts.iter().rfold(0, |mask, other| mask << 1 | u8::from(is_alike(other)));
            (LineSource { swizzle, ..part }, alike & lanes)
        };
        let (first, same) = group(lanes.trailing_zeros() as usize & 3);
        if same == lanes {
            return first;
        }
        // A vector that is in place already takes the other lanes in its spare components.
        let host = lanes_of(lanes).map(group).find_map(|(read, own)| {
            let temp = &mut self.code.temps[read.place.as_temp().filter(|_| !own.is_power_of_two())?];
            let is_open = !temp.is_block_parameter
                && temp.first as usize >= self.stretch
                && temp.mask & lanes & !own == 0;
            (is_open && read.is_in_order(own) && read.modifier == Modifier::None).then(|| {
                temp.mask |= lanes;
                (read.place, lanes & !own)
            })
        });
        let (place, mut left) = host.unwrap_or_else(|| (self.code.temp(lanes), lanes));
        while left != 0 {
            let (read, own) = group(left.trailing_zeros() as usize);
            self.code.add(D3dbcOpcode::Mov, place, own, &[read]);
            left &= !own;
        }
        LineSource::of(place)
    }

    /// Clamps a value, in the lines from `start` on if those made it.
    fn saturate(&mut self, read: LineSource, lanes: u8, start: usize) -> LineSource {
        if !self.limits.can_saturate(D3dbcOpcode::Mov) {
            let (zero, one) = (self.number(0.0), self.number(1.0));
            let raised = self.lanewise(D3dbcOpcode::Max, lanes, &[read, zero]);
            return self.lanewise(D3dbcOpcode::Min, lanes, &[raised, one]);
        }
        let is_new = self.is_new(read, start) && read.modifier == Modifier::None;
        let read = match self.code.lines.last() {
            Some(last) if is_new && last.to == read.place && self.limits.can_saturate(last.opcode) => read,
            _ => self.lanewise(D3dbcOpcode::Mov, lanes, &[read]),
        };
        self.code.lines[start..]
            .iter_mut()
            .filter(|line| line.to == read.place)
            .for_each(|line| line.saturate = true);
        read
    }

    /// The instruction behind an operand, and its operands, if that is a plain `op`.
    pub(super) fn parts(&self, operand: Operand, op: Op) -> Option<&'a [Operand]> {
        let inst = self.function.definition(operand).filter(|inst| inst.op == op && inst.flags.is_empty())?;
        (operand.modifier == Modifier::None).then(|| self.function.operands(inst))
    }

    /// The same if nothing else reads it, and it may be fused.
    pub(super) fn own_parts(&self, operand: Operand, op: Op) -> Option<&'a [Operand]> {
        self.parts(operand, op).filter(|_| {
            !self.function.strict && operand.value.inst().is_some_and(|value| self.values[value].uses == 1)
        })
    }

    /// The lanes of `part` that give those of `whole`, which is computed from it lane by lane.
    pub(super) fn read_through(&mut self, part: Operand, whole: Operand, lanes: u8) -> LineSource {
        self.read(part, whole.reads(lanes)).pick([0, 1, 2, 3].map(|lane| whole.swizzle.get(lane) as u8))
    }

    /// Whether an operand reads a `bool` from the host, which is 0 or 1.
    pub(super) fn is_host_boolean(&self, operand: Operand) -> bool {
        let load = self
            .function
            .definition(operand)
            .filter(|inst| inst.op == Op::LoadUniform && operand.modifier == Modifier::None);
        load.is_some_and(|load| {
            let conversions = conversions_in(variables_of(self.function, self.interface, load), load.offset);
            lanes_of(operand.lanes_read()).all(|lane| conversions[lane] == Conversion::Bool)
        })
    }

    pub(super) fn is(&self, operand: Operand, value: f32) -> bool {
        operand.scalar != Scalar::Int
            && self.function.splat_bits(operand).is_some_and(|bits| f32::from_bits(bits as u32) == value)
    }

    fn store(&mut self, inst: &Inst, data: Operand) {
        let (output, data) = (self.bindings.outputs[inst.target as usize], self.read(data, data.ty().mask()));
        let order = [0, 1, 2, 3].map(|at| Picks::spread(inst.mask).lanes.get(at) as u8);
        let (back, mask) = inverse(output.read.swizzle, inst.mask);
        let (mut data, mut mask) =
            if output.is_scalar { (data.lane(0), 0xf) } else { (data.pick(order).pick(back), mask) };
        if let Some(offset) = self
            .bindings
            .position_offset
            .filter(|_| output.read.place == LinePlace::Fixed(crate::token::RegisterType::Position, 0))
        {
            let moved = self.lanewise(D3dbcOpcode::Mad, 0b11, &[data.lane(3), offset, data]);
            self.code.add(D3dbcOpcode::Mov, output.read.place, 0b11, &[moved]);
            mask &= 0b1100;
        }
        if self.limits.is_pixel_model_2()
            && (data.modifier != Modifier::None
                || !output.is_scalar && !data.is_in_order(mask) && !data.place.is_literal())
        {
            data = if output.is_scalar { self.in_order(data, 1).lane(0) } else { self.in_order(data, mask) };
        }
        self.code.add(D3dbcOpcode::Mov, output.read.place, mask, &[data]);
    }
}
