//! Words whose bits are each 0, 1 or unknown.

use crate::term::Op;

/// Bits in `unknown` may be anything; the others are as in `ones`, which is 0 at unknown bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ternary {
    pub ones: u128,
    pub unknown: u128,
}

pub(super) fn mask(width: u32) -> u128 {
    (1 << width) - 1
}

impl Ternary {
    pub fn any(width: u32) -> Ternary {
        Ternary { ones: 0, unknown: mask(width) }
    }

    pub fn exactly(ones: u128) -> Ternary {
        Ternary { ones, unknown: 0 }
    }

    /// The common prefix of two bounds.
    pub fn between(low: u128, high: u128) -> Ternary {
        let unknown: u128 = u128::MAX.checked_shr((low ^ high).leading_zeros()).unwrap_or(0);
        Ternary { ones: low & !unknown, unknown }
    }

    pub fn highest(self) -> u128 {
        self.ones | self.unknown
    }

    pub fn join(self, other: Ternary) -> Ternary {
        let unknown: u128 = self.unknown | other.unknown | (self.ones ^ other.ones);
        Ternary { ones: self.ones & !unknown, unknown }
    }

    /// Both sets must share a value.
    pub fn meet(self, other: Ternary) -> Ternary {
        Ternary { ones: self.ones | other.ones, unknown: self.unknown & other.unknown }
    }

    fn not(self, width: u32) -> Ternary {
        Ternary { ones: !self.highest() & mask(width), unknown: self.unknown }
    }

    /// A bit of a sum is known where both operands are, and the least and the greatest sum carry alike.
    fn add(self, other: Ternary, carry: u128) -> Ternary {
        let (least, most): (u128, u128) =
            (self.ones + other.ones + carry, self.highest() + other.highest() + carry);
        let unknown: u128 = self.unknown | other.unknown | (least ^ most);
        Ternary { ones: least & !unknown, unknown }
    }

    fn map(self, bits: impl Fn(u128) -> u128) -> Ternary {
        Ternary { ones: bits(self.ones), unknown: bits(self.unknown) }
    }

    /// Flipping the sign bit turns signed order into unsigned order.
    pub(super) fn flip_sign(self, width: u32) -> Ternary {
        Ternary { ones: self.ones ^ (1 << (width - 1) & !self.unknown), ..self }
    }

    /// A unary or binary operator with a result of `width` bits, on an `a` of `a_width` bits.
    pub fn apply(op: Op, width: u32, a_width: u32, a: Ternary, b: Ternary) -> Ternary {
        let extend = |bits: u128| -> i128 { (bits << (128 - a_width)) as i128 >> (128 - a_width) };
        let amount: u32 = b.ones.min(127) as u32;
        let result: Ternary = match op {
            Op::Not => a.not(width),
            Op::And => {
                Ternary { ones: a.ones & b.ones, unknown: a.highest() & b.highest() & !(a.ones & b.ones) }
            }
            Op::Xor => {
                Ternary { ones: (a.ones ^ b.ones) & !(a.unknown | b.unknown), unknown: a.unknown | b.unknown }
            }
            Op::Add => a.add(b, 0),
            Op::Sub => a.add(b.not(width), 1),
            Op::Mul => {
                let known: u32 = (a.unknown | b.unknown).trailing_zeros();
                let zeros: u32 = a.highest().trailing_zeros() + b.highest().trailing_zeros();
                let low: u128 = mask(known.max(zeros).min(width));
                Ternary { ones: a.ones.wrapping_mul(b.ones) & low, unknown: !low }
            }
            Op::Shl if b.unknown == 0 => a.map(|bits| bits << amount),
            Op::Lshr if b.unknown == 0 => a.map(|bits| bits >> amount),
            Op::Ashr if b.unknown == 0 => a.map(|bits| (extend(bits) >> amount) as u128),
            Op::Eq if (a.ones ^ b.ones) & !(a.unknown | b.unknown) != 0 => Ternary::exactly(0),
            Op::Eq if a.unknown | b.unknown == 0 => Ternary::exactly(1),
            Op::Ult if a.highest() < b.ones => Ternary::exactly(1),
            Op::Ult if a.ones >= b.highest() => Ternary::exactly(0),
            Op::Slt => Ternary::apply(Op::Ult, 1, a_width, a.flip_sign(a_width), b.flip_sign(a_width)),
            Op::Concat => Ternary {
                ones: a.ones << (width - a_width) | b.ones,
                unknown: a.unknown << (width - a_width) | b.unknown,
            },
            Op::Slice(low) => a.map(|bits| bits >> low),
            Op::Sext => a.map(|bits| extend(bits) as u128),
            _ => Ternary::any(width),
        };
        result.map(|bits| bits & mask(width))
    }
}
