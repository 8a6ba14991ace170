//! Expressions. A float's carries the bits that its value may need.

use crate::generator::Generator;
use crate::places::holds;
use crate::types::GeneratedScalar::{Bool, Float, Int, Int16, Int64, Uint, Uint16, Uint64};
use crate::types::Vector;

/// A float is a multiple of two to the minus `fraction`, and no larger than two to the `whole`.
#[derive(Clone, Copy, Default)]
struct Bits {
    whole: u32,
    fraction: u32,
}

/// What a float variable may hold.
const STORED: Bits = Bits { whole: 5, fraction: 2 };
/// Leaves a compiler room to reorder within the 24 bits of a float.
const MOST_BITS: u32 = 20;

impl Bits {
    fn either(self, other: Self) -> Self {
        Self { whole: self.whole.max(other.whole), fraction: self.fraction.max(other.fraction) }
    }

    fn grown(self, whole: u32) -> Self {
        Self { whole: self.whole + whole, ..self }
    }

    fn times(self, other: Self) -> Self {
        Self { whole: self.whole + other.whole, fraction: self.fraction + other.fraction }
    }
}

/// Its text needs no brackets round it.
type GeneratedTerm = (String, Bits);

fn stored((mut text, bits): GeneratedTerm) -> GeneratedTerm {
    if bits.whole > STORED.whole {
        text = format!("clamp({text}, -32.0, 32.0)");
    }
    if bits.fraction > STORED.fraction {
        text = format!("(floor({text} * 4.0) * 0.25)");
    }
    (text, Bits { whole: bits.whole.min(STORED.whole), fraction: bits.fraction.min(STORED.fraction) })
}

impl Generator {
    /// A value that a variable may take.
    pub(crate) fn expression(&mut self, ty: Vector, depth: usize) -> String {
        stored(self.term(ty, depth)).0
    }

    pub(crate) fn constant(&mut self, ty: Vector) -> String {
        let mut scalar = || match ty.scalar {
            Bool => self.pick(&["true", "false"]).into(),
            Int => self.pick(&[0, 1, 1, 2, 3, 4, 7, 8, 15, 100, 255, 0xffff, -1, -2, -8]).to_string(),
            Uint => {
                format!("{}u", self.pick(&[0, 1, 1, 2, 3, 4, 5, 8, 15, 16, 255, 0xff00, 0x9e37_79b1u32, !0]))
            }
            Int16 | Uint16 => {
                format!("({}){}", ty.scalar.by(1), self.pick(&[0, 1, 2, 7, 255, 0x7fff, -1, -300]))
            }
            Int64 | Uint64 => {
                let value = self.pick(&["0", "1", "3", "0xffffffff", "0x123456789ab", "-1", "-5000000000"]);
                format!("({}){value}", ty.scalar.by(1))
            }
            Float => {
                self.pick(&["0.0", "1.0", "1.0", "-1.0", "0.5", "2.0", "0.25", "3.0", "-1.5", "4.0"]).into()
            }
        };
        let lanes: Vec<String> = (0..ty.width).map(|_| scalar()).collect();
        if self.one_in(2) { format!("(({ty}){})", lanes[0]) } else { format!("{ty}({})", lanes.join(", ")) }
    }

    fn term(&mut self, ty: Vector, depth: usize) -> GeneratedTerm {
        if depth == 0 || self.one_in(6) {
            return self.leaf(ty, depth);
        }
        let (depth, width) = (depth - 1, ty.width);
        match self.below(14) {
            0 => {
                let condition_width = self.pick(&[1, width]);
                let condition = self.expression(Bool.by(condition_width), depth);
                let (a, b) = (self.term(ty, depth), self.term(ty, depth));
                let text = match condition_width > 1 && self.has_2021() {
                    true => format!("select({condition}, {}, {})", a.0, b.0),
                    false => format!("({condition} ? {} : {})", a.0, b.0),
                };
                (text, a.1.either(b.1))
            }
            1 if width > 1 => {
                let first = 1 + self.below(width - 1);
                let [a, b] = [first, width - first].map(|part| self.term(ty.scalar.by(part), depth));
                (format!("{ty}({}, {})", a.0, b.0), a.1.either(b.1))
            }
            2 => {
                let from = 1 + self.below(4);
                let (text, bits) = self.term(ty.scalar.by(from), depth);
                (self.swizzle(text, from, width), bits)
            }
            _ => match ty.scalar {
                Bool => (self.boolean(width, depth), Bits::default()),
                Float => self.float(ty, depth),
                _ => (self.integer(ty, depth), Bits::default()),
            },
        }
    }

    fn leaf(&mut self, ty: Vector, depth: usize) -> GeneratedTerm {
        let is_float = ty.scalar == Float;
        if depth > 0
            && self.one_in(3)
            && let Some(text) = self.effect(ty, depth - 1)
        {
            return (text, if is_float { STORED } else { Bits::default() });
        }
        let variable = self.variable(|variable| holds(&variable.ty, ty.scalar));
        let Some(variable) = variable.filter(|_| !self.one_in(if ty.scalar == Bool { 2 } else { 7 })) else {
            return match ty.scalar {
                Bool => (self.comparison(ty.width, 0), Bits::default()),
                _ => (self.constant(ty), Bits { whole: 2, fraction: 2 }),
            };
        };
        let (text, vector) = self.path(&variable, Some(ty.scalar), depth.max(1));
        let text = if ty.width == 1 && vector.width > 1 && self.one_in(12) {
            format!("{text}[{}]", self.index(vector.width, 1))
        } else {
            self.swizzle(text, vector.width, ty.width)
        };
        if is_float && variable.has_any_floats() {
            return (
                format!("(floor(clamp({text}, -4.0, 4.0) * 4.0) * 0.25)"),
                Bits { whole: 2, fraction: 2 },
            );
        }
        (text, if is_float { STORED } else { Bits::default() })
    }

    fn comparison(&mut self, width: usize, depth: usize) -> String {
        let scalar = self.pick(&[Int, Uint, Float]);
        let ty = self.or_sized(scalar).by(width);
        let (a, op) = (self.term(ty, depth).0, self.pick(&["<", "<=", ">", ">=", "==", "!="]));
        let b = if self.one_in(3) { self.constant(ty) } else { self.term(ty, depth).0 };
        format!("({a} {op} {b})")
    }

    fn boolean(&mut self, width: usize, depth: usize) -> String {
        match self.below(10) {
            0 | 1 => {
                let [a, b] = [(); 2].map(|()| self.expression(Bool.by(width), depth));
                match self.pick(&["&&", "||", "&&", "||", "==", "!="]) {
                    "&&" if width > 1 && self.has_2021() => format!("and({a}, {b})"),
                    "||" if width > 1 && self.has_2021() => format!("or({a}, {b})"),
                    op => format!("({a} {op} {b})"),
                }
            }
            2 => format!("(!{})", self.expression(Bool.by(width), depth)),
            3 if width == 1 => {
                let ty = self.vector();
                format!("{}({})", self.pick(&["any", "all"]), self.term(ty, depth).0)
            }
            4 => {
                let (value, bit) = (self.expression(Uint.by(width), depth), self.pick(&[1, 2, 3, 4]));
                format!("(({})({value} & {bit}u))", Bool.by(width))
            }
            _ => self.comparison(width, depth),
        }
    }

    fn integer(&mut self, ty: Vector, depth: usize) -> String {
        if let Some(text) = self.modern_integer(ty, depth) {
            return text;
        }
        let (choice, suffix) = (self.below(20), if ty.scalar == Uint { "u" } else { "" });
        if choice < 2 {
            let from = self.pick(&[Bool, Int, Uint, Float]);
            // A float may be too large for 16 bits.
            let from =
                if from == Float && matches!(ty.scalar, Int16 | Uint16) { Int } else { self.or_sized(from) };
            let value = self.term(from.by(ty.width), depth).0;
            let may_be_negative = from == Float && matches!(ty.scalar, Uint | Uint64);
            return format!("(({ty}){}({value}))", if may_be_negative { "abs" } else { "" });
        }
        let a = self.expression(ty, depth);
        let b = if self.one_in(3) { self.constant(ty) } else { self.expression(ty, depth) };
        let (count, mask) = (self.pick(&[1, 2, 3, 4, 8, 16, 24, 31]), self.pick(&[1, 3, 15, 255, 0xffff]));
        match choice {
            2 => format!("({}{a})", self.pick(&["~", "-"])),
            3 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            4 => format!("({a} {} (({b} & 7{suffix}) + 1{suffix}))", self.pick(&["/", "%"])),
            5 => format!("({a} {} {count}{suffix})", self.pick(&["/", "%", "*"])),
            6 => format!("({a} {} {count})", self.pick(&["<<", ">>"])),
            7 => format!("({a} {} ({b} & 7{suffix}))", self.pick(&["<<", ">>"])),
            8 => format!("(({a} >> {count}) & {mask}{suffix})"),
            9 => {
                let join = self.pick(&["|", "+", "^"]);
                format!(
                    "((({a} & {mask}{suffix}) << {count}) {join} ({b} & {}{suffix}))",
                    self.pick(&[1, 7, 255])
                )
            }
            10 => format!("(({a} << {count}) >> {})", self.pick(&[1, 8, 16, 24])),
            11 if ty.scalar == Int => format!("{}({a})", self.pick(&["abs", "sign"])),
            11 if self.profile.ends_with("5_0") || self.is_for_dxc() => {
                format!("{}({a})", self.pick(&["countbits", "reversebits", "firstbitlow", "firstbithigh"]))
            }
            _ => format!("({a} {} {b})", self.pick(&["+", "+", "-", "*", "&", "|", "^"])),
        }
    }

    /// Two terms whose product, and a sum of four such, is exact.
    fn factors(&mut self, ty: Vector, depth: usize) -> (String, String, Bits) {
        let other = ty.scalar.by(self.pick(&[ty.width, ty.width, 1]));
        let (mut a, mut b) = (self.term(ty, depth), self.term(other, depth));
        let product = a.1.times(b.1);
        if product.whole + product.fraction + 2 > MOST_BITS {
            (a, b) = (stored(a), stored(b));
        }
        (a.0, b.0, a.1.times(b.1))
    }

    fn float(&mut self, ty: Vector, depth: usize) -> GeneratedTerm {
        let term = match self.below(16) {
            0 => match self.pick(&[Bool, Int, Uint]).by(ty.width) {
                from if from.scalar == Bool => {
                    (format!("(({ty}){})", self.expression(from, depth)), Bits::default())
                }
                from => (
                    format!("(({ty})({} & 15))", self.expression(from, depth)),
                    Bits { whole: 4, fraction: 0 },
                ),
            },
            1..5 => {
                let (a, b, bits) = self.factors(ty, depth);
                (format!("({a} * {b})"), bits)
            }
            5 => {
                let width = 2 + self.below(3);
                let (a, b, bits) = self.factors(Float.by(width), depth);
                (format!("(({ty})dot({a}, {b}))"), bits.grown(2))
            }
            6..9 => self.float_function(ty, depth),
            9 => {
                let (a, b) = (self.term(ty, depth), self.term(ty, depth));
                (format!("{}({}, {})", self.pick(&["min", "max", "step"]), a.0, b.0), a.1.either(b.1))
            }
            _ => {
                let (a, b) = (self.term(ty, depth), self.term(ty, depth));
                (format!("({} {} {})", a.0, self.pick(&["+", "+", "-"]), b.0), a.1.either(b.1).grown(1))
            }
        };
        if term.1.whole + term.1.fraction > MOST_BITS { stored(term) } else { term }
    }

    fn float_function(&mut self, ty: Vector, depth: usize) -> GeneratedTerm {
        let (a, bits) = self.term(ty, depth);
        match self.below(8) {
            0 | 1 => {
                (format!("{}({a})", self.pick(&["saturate", "saturate", "frac"])), Bits { whole: 0, ..bits })
            }
            2 => {
                let name = self.pick(&["floor", "ceil", "trunc", "round"]);
                (format!("{name}({a})"), Bits { fraction: 0, ..bits })
            }
            3 => (format!("({a} / 2.0)"), Bits { fraction: bits.fraction + 1, ..bits }),
            // Of a short float, these are whole numbers or far from one.
            4 => {
                let (name, a) = (self.pick(&["sin", "cos"]), stored((a, bits)).0);
                (format!("floor({name}({a}) * 4.0)"), Bits { whole: 2, fraction: 0 })
            }
            5 => (format!("abs({a})"), bits),
            _ => (format!("(-{a})"), bits),
        }
    }
}
