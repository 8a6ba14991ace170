//! Seeded scenes, rays and records.

use umbrage_base::Stage;
use umbrage_interface::{BaseType, Interface, Record};
use umbrage_vsir::RayFlags;
use umbrage_vsir::interpreter::{Geometry, Instance, Invocation, Ray, Scene, Shapes};

use crate::random::{Random, Seed};

fn point(random: &mut Random, reach: f32) -> [f32; 3] {
    [(); 3].map(|()| random.between(-reach, reach))
}

/// Three instances of different sizes around the origin, so that most rays meet something. Each has opaque triangles,
/// others that are not, and boxes.
pub(crate) fn scene(random: &mut Random) -> Scene {
    let instance = |size: f32| {
        let mut transform = [0.25, 0.25, 0.25, 0.5].map(|reach| point(random, reach * size));
        (0..3).for_each(|axis| transform[axis][axis] += size);
        let [opaque, other] = [true, false].map(|is_opaque| {
            let triangles = (0..8).map(|_| [(); 3].map(|()| point(random, 2.0)));
            Geometry { is_opaque, shapes: Shapes::Triangles(triangles.collect()) }
        });
        let boxes =
            (0..3).map(|_| point(random, 1.0)).map(|at| [-0.4, 0.4].map(|side| at.map(|axis| axis + side)));
        let shapes = Shapes::Boxes(boxes.collect());
        Instance {
            transform,
            id: random.below(8),
            mask: if random.below(4) == 0 { 1 << random.below(4) } else { 0xff },
            hit_group_offset: random.below(4),
            geometries: vec![opaque, other, Geometry { is_opaque: random.below(2) == 0, shapes }],
        }
    };
    Scene { instances: [1.5, 8.0, 100.0].map(instance).into() }
}

/// DXIL does not say which integers are signed or are bools, so all are drawn alike.
fn contents(record: &Record, random: &mut Random) -> Vec<u32> {
    let mut bytes = vec![0; record.size.next_multiple_of(4) as usize];
    record.block.for_scalars(0, &mut |offset, scalar| {
        let bits = match scalar {
            BaseType::Float => random.float().to_bits().into(),
            BaseType::Double => f64::from(random.float()).to_bits(),
            BaseType::Half => umbrage_vsir::eval::real(umbrage_vsir::Scalar::Half, random.float().into()),
            _ => random.unsigned().into(),
        };
        let place = bytes.iter_mut().skip(offset as usize).take(scalar.bytes() as usize);
        place.zip(u64::to_le_bytes(bits)).for_each(|(place, byte)| *place = byte);
    });
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The first words of the records that a shader is given.
pub(crate) fn records(interface: &Interface, seed: Seed, invocation: u32) -> Vec<Vec<u32>> {
    let given = interface.records.iter().enumerate().map(|(index, record)| {
        let is_given = record.kind.is_given() || interface.profile.stage == Stage::Mesh;
        if is_given {
            contents(record, &mut Random::new(seed, ("record", index, invocation)))
        } else {
            Vec::new()
        }
    });
    given.collect()
}

/// A ray tracing shader runs for a ray through a scene of its own, and for one of that ray's hits.
pub(crate) fn invocation(interface: &Interface, seed: Seed, index: u32) -> Invocation {
    let random = &mut Random::new(seed, ("ray", index));
    let scene = scene(random);
    let mut rays = std::iter::repeat_with(|| Ray {
        flags: RayFlags::from_bits_retain(random.below(2) << random.below(4)),
        origin: point(random, 2.0),
        direction: point(random, 1.0),
        range: [random.between(0.0, 0.1), 1000.0],
    });
    // The largest instance is about as likely as not to be hit.
    let hit = rays.by_ref().take(64).find_map(|ray| Some((ray, *scene.hits(&ray, 0xff).first()?)));
    let (ray, hit) = hit.unwrap_or_default();
    let launch = [[random.below(16), index + 4 * random.below(4), 0], [32, 16, 1]];
    Invocation { records: records(interface, seed, index), launch, ray, hit, ..Invocation::default() }
}
