//! Types, values, and the operands that read them.

umbrage_base::named_enum! {
    /// Integers have no sign; operations have.
    pub enum Scalar {
        Void = "void",
        Bool = "bool",
        Int = "int",
        Float = "float",
        Double = "double",
        /// A resource, a view, shared memory, a record or a ray query. It is never selected, stored or passed to a `param`.
        Handle = "handle",
        /// A float of 16 bits. Only model 6 has it, and the next.
        Half = "half",
        /// An integer of 64 bits.
        Long = "long",
    }
}

impl Scalar {
    /// Whether it is a floating-point type.
    pub const fn is_real(self) -> bool {
        matches!(self, Self::Float | Self::Double | Self::Half)
    }

    /// Whether byte code of model 5 lacks it.
    pub const fn needs_model_6(self) -> bool {
        matches!(self, Self::Half | Self::Long)
    }

    /// The most lanes that a value of this type has.
    pub const fn max_lanes(self) -> usize {
        if matches!(self, Self::Double | Self::Long) { 2 } else { 4 }
    }

    /// The type with so many lanes of it.
    pub const fn vector(self, lanes: usize) -> Type {
        Type { scalar: self, lanes: lanes as u8 }
    }
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Type {
    /// The type of each lane.
    pub scalar: Scalar,
    /// From 1 to 4, or 0 for void.
    pub lanes: u8,
}

impl Type {
    /// No value.
    pub const VOID: Self = Scalar::Void.vector(0);
    /// One bool.
    pub const BOOL: Self = Scalar::Bool.vector(1);
    /// One int.
    pub const INT: Self = Scalar::Int.vector(1);
    /// One float.
    pub const FLOAT: Self = Scalar::Float.vector(1);
    /// A resource, a sampler or shared memory.
    pub const HANDLE: Self = Scalar::Handle.vector(1);

    /// One bit for each lane.
    pub const fn mask(self) -> u8 {
        (1 << self.lanes) - 1
    }
}

/// The lanes whose bits are set in `mask`, lowest first.
pub fn lanes_of(mask: u8) -> impl Iterator<Item = usize> + Clone {
    let mut left = mask & 0xf;
    std::iter::from_fn(move || {
        let lane = (left != 0).then_some(left.trailing_zeros() as usize & 3);
        left &= left.wrapping_sub(1);
        lane
    })
}

/// The number of lanes in `mask`. Not every processor can count bits.
pub const fn lane_count(mask: u8) -> u8 {
    (0x4332_3221_3221_2110_u64 >> (4 * (mask & 0xf))) as u8 & 7
}

/// The result of an instruction, or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) u32);

impl Value {
    const CONSTANT: u32 = 1 << 31;
    const NONE: Self = Self(u32::MAX);

    /// The value of the instruction at a position.
    pub const fn of_inst(position: usize) -> Self {
        Self(position as u32)
    }

    pub(crate) const fn of_constant(index: usize) -> Self {
        Self(index as u32 | Self::CONSTANT)
    }

    /// The position of the instruction that defines it.
    pub const fn inst(self) -> Option<usize> {
        if self.0 < Self::CONSTANT { Some(self.0 as usize) } else { None }
    }

    /// Its index in [`Function::constants`](crate::Function::constants).
    pub const fn constant(self) -> Option<usize> {
        if self.0 >= Self::CONSTANT && self.0 != Self::NONE.0 {
            Some((self.0 - Self::CONSTANT) as usize)
        } else {
            None
        }
    }
}

/// For each lane of an operand, the lane of the value that it reads: two bits each, lowest first, as in
/// Direct3D's tokens. Lanes past the operand's width are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Swizzle(pub u8);

impl Swizzle {
    /// The first lanes, in order.
    pub const fn identity(lanes: usize) -> Self {
        Self(0b11_10_01_00).first(lanes)
    }

    /// Only so many of its lanes.
    pub const fn first(self, lanes: usize) -> Self {
        Self(self.0 & ((1u32 << (2 * lanes)) - 1) as u8)
    }

    /// The swizzle that picks these lanes, in order.
    pub fn new(lanes: impl IntoIterator<Item = usize>) -> Self {
        Self(lanes.into_iter().enumerate().fold(0, |bits, (at, lane)| bits | (lane as u8) << (2 * at)))
    }

    /// The first `lanes` lanes of `outer`, applied to what this gives.
    pub const fn then(self, outer: Self, lanes: usize) -> Self {
        let all = self.get(outer.get(0))
            | self.get(outer.get(1)) << 2
            | self.get(outer.get(2)) << 4
            | self.get(outer.get(3)) << 6;
        Self(all as u8).first(lanes)
    }

    /// The lanes that it picks for those in `mask`.
    pub fn reads(self, mask: u8) -> u8 {
        reads(self, 4, mask)
    }

    /// The source of one lane.
    pub const fn get(self, lane: usize) -> usize {
        (self.0 >> (2 * lane) & 3) as usize
    }
}

/// The lanes that a swizzle of some width picks for those in `mask`.
fn reads(swizzle: Swizzle, width: u8, mask: u8) -> u8 {
    /// For each swizzle with a bit set after its last lane, four bits for each mask.
    static READS: [u64; 512] = {
        let (mut table, mut at) = ([0; 512], 4 * 16);
        while at < 512 * 16 {
            let (key, mask) = (at / 16, at % 16);
            let (first, rest) = ((mask as u64 & 1) << (key & 3), table[key >> 2] >> (4 * (mask >> 1)) & 0xf);
            table[key] |= (first | rest) << (4 * mask);
            at += 1;
        }
        table
    };
    let key = u32::from(swizzle.0) | 1u32.wrapping_shl(2 * u32::from(width));
    READS[key as usize % 512].wrapping_shr(4 * u32::from(mask)) as u8 & 0xf
}

/// For some components of a register, the lane of a value that each takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Picks {
    /// The components that take a lane.
    pub mask: u8,
    /// It means nothing outside the mask.
    pub lanes: Swizzle,
}

impl Picks {
    /// It fills no component.
    pub const NONE: Self = Self::leading(0);

    /// The first `count` lanes, in order.
    pub const fn leading(count: usize) -> Self {
        Self { mask: (1 << count) - 1, lanes: Swizzle::identity(4) }
    }

    /// The first lanes, in order, in the components of `mask`.
    pub const fn spread(mask: u8) -> Self {
        Self { mask, lanes: Swizzle((mask & 1) << 2 | lane_count(mask & 3) << 4 | lane_count(mask & 7) << 6) }
    }

    /// The lane that a component takes, if it takes one.
    pub fn get(self, component: usize) -> Option<usize> {
        (self.mask >> component & 1 != 0).then_some(self.lanes.get(component))
    }

    /// Each component, and its lane.
    pub fn iter(self) -> impl Iterator<Item = (usize, usize)> {
        lanes_of(self.mask).map(move |component| (component, self.lanes.get(component)))
    }

    /// The same in later components.
    pub const fn shifted(self, by: usize) -> Self {
        Self { mask: self.mask << by & 0xf, lanes: Swizzle(self.lanes.0 << (2 * by)) }
    }

    /// Its lanes, with the first of them in the other components too.
    pub fn filled(self) -> Swizzle {
        let halves = (self.mask | self.mask << 2) & 0x33;
        let own = ((halves | halves << 1) & 0x55) * 3;
        let first = self.lanes.get(self.mask.trailing_zeros() as usize & 3) as u8;
        Swizzle(self.lanes.0 & own | (first * 0x55) & !own)
    }
}

/// Only halves, floats and doubles take a modifier, but they do so in any operand. It changes just the sign bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Modifier {
    /// The value as it is.
    #[default]
    None,
    /// `-x`.
    Negate,
    /// `abs(x)`.
    Absolute,
    /// `-abs(x)`.
    NegateAbsolute,
}

impl Modifier {
    /// The one modifier that does this and then `outer`.
    pub const fn then(self, outer: Self) -> Self {
        // One bit negates, and the other takes the absolute value first.
        let inner = if outer as u8 & 2 == 0 { self as u8 } else { 0 };
        Self::from_bits(inner ^ outer as u8)
    }

    pub(crate) const fn from_bits(bits: u8) -> Self {
        match bits & 3 {
            0 => Self::None,
            1 => Self::Negate,
            2 => Self::Absolute,
            _ => Self::NegateAbsolute,
        }
    }

    /// Applies it to the bits of one lane.
    pub const fn apply(self, scalar: Scalar, bits: u64) -> u64 {
        let sign = match scalar {
            Scalar::Double => 1 << 63,
            Scalar::Half => 1 << 15,
            _ => 1 << 31,
        };
        (bits & !(sign * (self as u64 >> 1))) ^ (sign * (self as u64 & 1))
    }
}

/// Some lanes of a value. One that reads a constant reads all of it, in order and with no modifier.
#[derive(Clone, Copy, Debug, Eq, PartialOrd, Ord)]
// In this order, `bits` is one load.
#[repr(C)]
pub struct Operand {
    /// What it reads.
    pub value: Value,
    /// The type of each lane.
    pub scalar: Scalar,
    /// How many lanes it reads.
    pub lanes: u8,
    /// Which lanes those are.
    pub swizzle: Swizzle,
    /// What is done to their signs.
    pub modifier: Modifier,
}

impl PartialEq for Operand {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Operand {
    /// Stands in the place of an optional operand that is left out.
    pub const NONE: Self = Self::whole(Value::NONE, Type::VOID);

    /// All the lanes of a value, in order.
    pub const fn whole(value: Value, ty: Type) -> Self {
        let swizzle = Swizzle::identity(ty.lanes as usize);
        Self { value, scalar: ty.scalar, lanes: ty.lanes, swizzle, modifier: Modifier::None }
    }

    /// The type of what it gives.
    pub const fn ty(self) -> Type {
        Type { scalar: self.scalar, lanes: self.lanes }
    }

    /// Its number of lanes.
    pub const fn width(self) -> usize {
        self.lanes as usize
    }

    /// Whether it is left out.
    pub const fn is_none(self) -> bool {
        self.value.0 == Value::NONE.0
    }

    /// Itself, unless it is left out.
    pub const fn present(self) -> Option<Self> {
        if self.is_none() { None } else { Some(self) }
    }

    /// Whether it reads a constant.
    pub const fn is_constant(self) -> bool {
        (self.value.0 as i32) < Value::NONE.0 as i32
    }

    /// The position of its instruction, or `spare` if it reads none. A table with that one more entry takes any
    /// operand.
    pub fn slot(self, spare: usize) -> usize {
        self.value.inst().unwrap_or(spare)
    }

    /// The lanes of the value that the operand's lanes in `mask` read.
    pub fn reads(self, mask: u8) -> u8 {
        reads(self.swizzle, self.lanes, mask)
    }

    /// All the lanes of the value that it reads.
    pub fn lanes_read(self) -> u8 {
        self.reads(0xf)
    }

    /// Whether it reads some lane twice.
    pub fn repeats_lanes(self) -> bool {
        lane_count(self.lanes_read()) < self.lanes
    }

    /// A number that sorts as the operand does.
    pub(crate) const fn order(self) -> u64 {
        (self.value.0 as u64) << 32 | ((self.bits() >> 32) as u32).swap_bytes() as u64
    }

    /// All of it in one word, for hashing.
    pub(crate) const fn bits(self) -> u64 {
        self.value.0 as u64
            | (self.scalar as u64) << 32
            | (self.lanes as u64) << 40
            | (self.swizzle.0 as u64) << 48
            | (self.modifier as u64) << 56
    }
}
