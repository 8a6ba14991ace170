//! A scene to trace rays through, and the state of a query. Every primitive is tested, in order.

use crate::RayFlags;

type Vector = [f32; 3];
/// The columns of an affine transformation.
type Transform = [Vector; 4];

/// What an acceleration structure holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// In the order of their indices.
    pub instances: Vec<Instance>,
}

/// Some geometry, placed in a scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    /// The columns of the matrix from its own space to the world's.
    pub transform: Transform,
    /// The number that the host gives it.
    pub id: u32,
    /// A ray sees it if its own mask shares a bit with this.
    pub mask: u8,
    /// What it adds to the index of a hit group.
    pub hit_group_offset: u32,
    /// In the order of their indices.
    pub geometries: Vec<Geometry>,
}

/// Primitives of one kind.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    /// Whether a hit on a triangle is accepted with no shader's say.
    pub is_opaque: bool,
    /// In the order of their indices.
    pub shapes: Shapes,
}

/// The primitives of a [`Geometry`].
#[derive(Clone, Debug, PartialEq)]
pub enum Shapes {
    /// Each has three corners, and faces those who see them run clockwise in a left-handed space.
    Triangles(Vec<[Vector; 3]>),
    /// The bounds of procedural primitives, as their least and their greatest corner.
    Boxes(Vec<[Vector; 2]>),
}

/// A ray in the world's space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ray {
    /// What it does with hits.
    pub flags: RayFlags,
    /// Where it starts.
    pub origin: Vector,
    /// The step for each unit of distance.
    pub direction: Vector,
    /// The least and the greatest distance of a hit.
    pub range: [f32; 2],
}

/// Where a ray meets a primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hit {
    /// The distance along the ray. For a box, where the ray enters it.
    pub t: f32,
    /// The indices of the instance, the geometry and the primitive.
    pub indices: [u32; 3],
    /// As the [`Instance`] has it; likewise the next two.
    pub instance_id: u32,
    /// What the instance adds to the index of a hit group.
    pub hit_group_offset: u32,
    /// From the instance's space to the world's.
    pub transform: Transform,
    /// On a triangle, the weights of its second and third corners.
    pub barycentrics: Option<[f32; 2]>,
    /// Whether a triangle faces the ray.
    pub is_front_face: bool,
    /// With the ray's flags taken into account.
    pub is_opaque: bool,
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

fn difference(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

pub(super) fn inverse([x, y, z, shift]: Transform) -> Transform {
    let determinant = dot(x, cross(y, z));
    let rows = [cross(y, z), cross(z, x), cross(x, y)].map(|row| row.map(|cell| cell / determinant));
    [0, 1, 2, 3].map(|column| rows.map(|row| if column < 3 { row[column] } else { -dot(row, shift) }))
}

impl Ray {
    /// The same ray in the space of an instance.
    pub(super) fn in_space_of(self, transform: Transform) -> Self {
        let [x, y, z, shift] = inverse(transform);
        let apply = |vector: Vector, weight: f32| {
            [0, 1, 2].map(|axis| dot([x[axis], y[axis], z[axis]], vector) + weight * shift[axis])
        };
        Self { origin: apply(self.origin, 1.0), direction: apply(self.direction, 0.0), ..self }
    }

    /// By Möller and Trumbore's method.
    fn meet_triangle(&self, [first, second, third]: [Vector; 3]) -> Option<Hit> {
        let (along, across, from) =
            (difference(second, first), difference(third, first), difference(self.origin, first));
        let (p, q) = (cross(self.direction, across), cross(from, along));
        let determinant = dot(along, p);
        let [u, v, t] = [dot(from, p), dot(self.direction, q), dot(across, q)].map(|it| it / determinant);
        let is_front_face = determinant > 0.0;
        let culling = if is_front_face {
            RayFlags::CULL_FRONT_FACING_TRIANGLES
        } else {
            RayFlags::CULL_BACK_FACING_TRIANGLES
        };
        let is_hit = u >= 0.0 && v >= 0.0 && u + v <= 1.0 && self.range[0] < t && t < self.range[1];
        (is_hit && !self.flags.intersects(culling | RayFlags::SKIP_TRIANGLES)).then_some(Hit {
            t,
            barycentrics: Some([u, v]),
            is_front_face,
            ..Hit::default()
        })
    }

    fn meet_box(&self, corners: [Vector; 2]) -> Option<Hit> {
        let [mut enters, mut leaves] = self.range;
        for axis in 0..3 {
            let [a, b] = corners.map(|corner| (corner[axis] - self.origin[axis]) / self.direction[axis]);
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        }
        (enters <= leaves && !self.flags.contains(RayFlags::SKIP_PROCEDURAL_PRIMITIVES))
            .then_some(Hit { t: enters, ..Hit::default() })
    }
}

impl Scene {
    /// Every primitive that a ray meets and its flags do not cull.
    pub fn hits(&self, ray: &Ray, mask: u8) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (index, instance) in (0..).zip(&self.instances).filter(|(_, instance)| instance.mask & mask != 0)
        {
            let &Instance { transform, id: instance_id, hit_group_offset, .. } = instance;
            let local = ray.in_space_of(transform);
            for (geometry, Geometry { is_opaque, shapes }) in (0..).zip(&instance.geometries) {
                let is_opaque = ray.flags.contains(RayFlags::FORCE_OPAQUE)
                    || *is_opaque && !ray.flags.contains(RayFlags::FORCE_NON_OPAQUE);
                let met: Vec<_> = match shapes {
                    _ if ray.flags.contains(if is_opaque {
                        RayFlags::CULL_OPAQUE
                    } else {
                        RayFlags::CULL_NON_OPAQUE
                    }) =>
                    {
                        continue;
                    }
                    Shapes::Triangles(triangles) => {
                        triangles.iter().map(|&it| local.meet_triangle(it)).collect()
                    }
                    Shapes::Boxes(boxes) => boxes.iter().map(|&it| local.meet_box(it)).collect(),
                };
                hits.extend((0..).zip(met).filter_map(|(primitive, hit)| {
                    Some(Hit {
                        indices: [index, geometry, primitive],
                        instance_id,
                        hit_group_offset,
                        transform,
                        is_opaque,
                        ..hit?
                    })
                }));
            }
        }
        hits
    }
}

/// A search that a shader steers.
#[derive(Debug, Default)]
pub(super) struct Query {
    pub ray: Ray,
    left: std::vec::IntoIter<Hit>,
    pub candidate: Option<Hit>,
    pub committed: Option<Hit>,
}

impl Query {
    pub(super) fn new(ray: Ray, hits: Vec<Hit>) -> Self {
        Self { ray, left: hits.into_iter(), candidate: None, committed: None }
    }

    pub(super) fn closest(&self) -> f32 {
        self.committed.map_or(self.ray.range[1], |hit| hit.t)
    }

    pub(super) fn proceed(&mut self) -> bool {
        self.candidate = None;
        while self.candidate.is_none()
            && let Some(hit) = self.left.next()
        {
            match hit.barycentrics {
                _ if hit.t > self.closest() => {}
                Some(_) if hit.is_opaque => self.commit(hit),
                _ => self.candidate = Some(hit),
            }
        }
        self.candidate.is_some()
    }

    pub(super) fn commit(&mut self, hit: Hit) {
        self.committed = Some(hit);
        if self.ray.flags.contains(RayFlags::ACCEPT_FIRST_HIT_AND_END_SEARCH) {
            self.abort();
        }
    }

    pub(super) fn abort(&mut self) {
        self.left = Default::default();
    }
}
