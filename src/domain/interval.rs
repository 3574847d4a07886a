//! Words known to lie in a range, under the unsigned and the signed reading at once.

use crate::term::Op;

type Range = (i128, i128);

/// Inclusive bounds, the unsigned ones first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval(pub [Range; 2]);

fn whole(width: u32, signed: bool) -> Range {
    let lowest: i128 = if signed { -(1 << (width - 1)) } else { 0 };
    (lowest, lowest + (1 << width) - 1)
}

impl Interval {
    pub fn any(width: u32) -> Interval {
        Interval([whole(width, false), whole(width, true)])
    }

    /// The words congruent to an integer in `low..=high`. A reading keeps the range if both ends wrap alike.
    pub fn wrapping(width: u32, (low, high): Range) -> Interval {
        Interval([false, true].map(|signed| {
            let all: Range = whole(width, signed);
            let start: i128 = (low.wrapping_sub(all.0) & ((1 << width) - 1)) + all.0;
            high.checked_sub(low)
                .filter(|&span| span <= all.1 - start)
                .map_or(all, |span| (start, start + span))
        }))
    }

    pub fn range(self, signed: bool) -> Range {
        self.0[usize::from(signed)]
    }

    pub fn join(self, other: Interval) -> Interval {
        Interval([0, 1].map(|i| (self.0[i].0.min(other.0[i].0), self.0[i].1.max(other.0[i].1))))
    }

    /// Both sets must share a value.
    pub fn meet(self, other: Interval) -> Interval {
        Interval([0, 1].map(|i| (self.0[i].0.max(other.0[i].0), self.0[i].1.min(other.0[i].1))))
    }

    /// A unary or binary operator with a result of `width` bits, on an `a` of `a_width` bits.
    pub fn apply(op: Op, width: u32, a_width: u32, a: Interval, b: Interval) -> Interval {
        let under =
            |signed: bool| exact(op, width - a_width.min(width), signed, a.range(signed), b.range(signed));
        [false, true]
            .into_iter()
            .filter_map(under)
            .map(|range| Interval::wrapping(width, range))
            .fold(Interval::any(width), Interval::meet)
    }
}

/// Bounds on an integer congruent to the result, from one reading of the operands.
fn exact(op: Op, added_bits: u32, signed: bool, a: Range, b: Range) -> Option<Range> {
    let corners = |combine: fn(i128, i128) -> Option<i128>| -> Option<Range> {
        let values: [i128; 4] =
            [combine(a.0, b.0)?, combine(a.0, b.1)?, combine(a.1, b.0)?, combine(a.1, b.1)?];
        Some((*values.iter().min()?, *values.iter().max()?))
    };
    let points: bool = a.0 == a.1 && b.0 == b.1;
    Some(match (op, signed) {
        (Op::Not, _) => (!a.1, !a.0),
        (Op::Add, _) => (a.0 + b.0, a.1 + b.1),
        (Op::Sub, _) => (a.0 - b.1, a.1 - b.0),
        (Op::Mul, _) => corners(i128::checked_mul)?,
        (Op::And, _) if points => (a.0 & b.0, a.0 & b.0),
        (Op::Xor, _) if points => (a.0 ^ b.0, a.0 ^ b.0),
        (Op::And, false) => (0, a.1.min(b.1)),
        (Op::Udiv, false) | (Op::Sdiv, true) if b.0 > 0 => corners(i128::checked_div)?,
        (Op::Urem, false) | (Op::Srem, true)
            if b.0 > 0 && b.0 == b.1 && a.0 >= 0 && a.0 / b.0 == a.1 / b.0 =>
        {
            (a.0 % b.0, a.1 % b.0)
        }
        (Op::Urem, false) | (Op::Srem, true) if b.0 > 0 => (a.0.clamp(1 - b.1, 0), a.1.clamp(0, b.1 - 1)),
        (Op::Lshr, false) | (Op::Ashr, true) if b.0 >= 0 => corners(|x, by| Some(x >> by.min(127)))?,
        (Op::Shl, false) if b.1 < 127 => corners(|x, by| x.checked_mul(1 << by))?,
        (Op::Eq, _) if a.1 < b.0 || b.1 < a.0 => (0, 0),
        (Op::Eq, _) if points => (1, 1),
        (Op::Ult, false) | (Op::Slt, true) => (i128::from(a.1 < b.0), i128::from(a.0 < b.1)),
        (Op::Concat, false) => (a.0 << added_bits | b.0, a.1 << added_bits | b.1),
        (Op::Slice(low), _) => (a.0 >> low, a.1 >> low),
        (Op::Sext, true) => a,
        _ => return None,
    })
}
