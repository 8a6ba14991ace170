//! The state that acts on a vertex: clip planes, the point size, and what the pixel stage needs for fog and flat colours.

use smallvec::SmallVec;
use umbrage_interface::{Element, Interface, SystemValue};

use super::linking::{FLAT_LOCATION, FOG_LOCATION};
use super::shader::EmulatedShader;
use super::{FixedFunction, Parameter, Supply, find, is_of_direct3d_9, varying};
use umbrage_vsir::{Op, Operand};

/// The positions of the outputs that matter.
pub(super) struct VertexPlan {
    position: Option<usize>,
    /// Each plane, and the output of its distance.
    planes: SmallVec<[(u8, usize); 8]>,
    has_mask: bool,
    /// The size that the shader writes, and the one that the pipeline takes.
    sizes: [Option<usize>; 2],
    limits: SmallVec<[(Op, Parameter); 2]>,
    /// The shader's own coordinate, and the one at the fog's location.
    fog: [Option<usize>; 2],
    colours: [Option<usize>; 2],
    flat_colours: [Option<usize>; 2],
}

impl VertexPlan {
    /// Adds the outputs that the state needs.
    pub(super) fn plan(interface: &mut Interface, state: &FixedFunction) -> Result<Self, String> {
        let (is_direct3d_9, outputs) = (is_of_direct3d_9(interface), &mut interface.outputs);
        let position =
            outputs.iter().position(|it| it.system_value == SystemValue::Position && it.stream == 0);
        let has_distances = outputs.iter().any(|it| it.system_value == SystemValue::ClipDistance);
        let own_size = find(outputs, "PSIZE", 0).filter(|_| is_direct3d_9);
        let (own_fog, colours) = (find(outputs, "FOG", 0), [0, 1].map(|index| find(outputs, "COLOR", index)));
        let at_fog = outputs
            .iter()
            .position(|it| it.system_value == SystemValue::None && it.register == Some(FOG_LOCATION));
        let mut add = |element| {
            outputs.push(element);
            outputs.len() - 1
        };
        let scalar = |semantic, index, system_value| Element {
            system_value,
            register: None,
            mask: 1,
            used: 1,
            ..varying(semantic, index, 0)
        };

        let mask = state.get(Parameter::ClipMask, 0);
        let clips = |&plane: &u8| match mask {
            Some(Supply::Constant([mask, ..])) => mask >> plane & 1 != 0,
            _ => state.get(Parameter::ClipPlane, plane).is_some(),
        };
        let planes = (0..Parameter::ClipPlane.count()).filter(clips).filter(|_| position.is_some());
        let planes: SmallVec<_> = planes
            .map(|plane| (plane, add(scalar("SV_ClipDistance", plane.into(), SystemValue::ClipDistance))))
            .collect();
        if has_distances && !planes.is_empty() {
            return Err("a shader that writes clip distances cannot have clip planes too".into());
        }
        let has_size = own_size.is_some() || state.get(Parameter::PointSize, 0).is_some();
        let size = (has_size && position.is_some()).then(|| add(scalar("PSIZE", 0, SystemValue::PointSize)));
        let limits = [(Op::FMax, Parameter::PointSizeMin), (Op::FMin, Parameter::PointSizeMax)];
        let has_fog = state.is_set(Parameter::FogSource) || state.is_set(Parameter::FogMode);
        let fog = has_fog.then(|| at_fog.unwrap_or_else(|| add(varying("FOG", 0, FOG_LOCATION))));
        let may_be_flat = is_direct3d_9 && state.is_dynamic(Parameter::FlatShading);
        Ok(Self {
            position,
            planes,
            has_mask: mask.is_some(),
            sizes: [own_size, size],
            limits: limits.into_iter().filter(|limit| state.is_set(limit.1)).collect(),
            fog: [own_fog, fog],
            colours,
            flat_colours: [0, 1]
                .map(|index| may_be_flat.then(|| add(varying("COLOR", index, FLAT_LOCATION + index)))),
        })
    }

    pub(super) fn finish(&self, shader: &mut EmulatedShader) {
        let position = self.position.map(|position| shader.output(position));
        if let Some(position) = position {
            self.planes.iter().for_each(|&(plane, output)| self.clip(shader, position, plane, output));
        }
        if let [own, Some(output)] = self.sizes {
            self.size_point(shader, own, output);
        }
        if self.fog[1].is_some() {
            let coordinate = self.fog_coordinate(shader, position);
            self.fog.into_iter().flatten().for_each(|output| shader.store(output, 1, coordinate));
        }
        for (colour, copy) in self.colours.into_iter().zip(self.flat_colours).filter_map(|(a, b)| a.zip(b)) {
            let value = shader.output(colour);
            shader.store(copy, 0xf, value);
        }
    }

    fn clip(&self, shader: &mut EmulatedShader, position: Operand, plane: u8, output: usize) {
        let coefficients = shader.read(Parameter::ClipPlane, plane);
        let mut distance = shader.code().op(Op::Dot, &[position, coefficients]);
        if self.has_mask {
            let (mask, code) = (shader.read(Parameter::ClipMask, 0), shader.code());
            let (clips, inside) = (code.has_bits(mask, 1 << plane), code.float(1.0));
            distance = code.choose(clips, distance, inside);
        }
        shader.store(output, 1, distance);
    }

    fn size_point(&self, shader: &mut EmulatedShader, own: Option<usize>, output: usize) {
        let mut size = match own.filter(|&own| shader.is_stored(own, 0)) {
            Some(own) => lane(shader, own, 0),
            None => shader.read(Parameter::PointSize, 0),
        };
        for &(op, limit) in &self.limits {
            let limit = shader.read(limit, 0);
            size = shader.code().op(op, &[size, limit]);
        }
        shader.store(output, 1, size);
    }

    fn fog_coordinate(&self, shader: &mut EmulatedShader, position: Option<Operand>) -> Operand {
        let own = self.fog[0].filter(|&own| shader.is_stored(own, 0)).map(|own| lane(shader, own, 0));
        let specular = self.colours[1].filter(|&it| own.is_none() && shader.is_stored(it, 3));
        let [z, w] = [2, 3].map(|lane| position.map(|position| shader.code().swizzle(position, [lane])));
        let others = [specular.map(|specular| lane(shader, specular, 3)), z, w];
        let mut coordinate = own.unwrap_or_else(|| shader.code().float(1.0));
        for (source, other) in (1..).zip(others).filter_map(|(source, other)| Some((source, other?))) {
            let is_chosen = shader.is(Parameter::FogSource, source);
            coordinate = shader.code().choose(is_chosen, other, coordinate);
        }
        coordinate
    }
}

fn lane(shader: &mut EmulatedShader, output: usize, lane: usize) -> Operand {
    let value = shader.output(output);
    shader.code().swizzle(value, [lane])
}
