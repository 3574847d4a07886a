//! Sets of words in one of three domains. In the hybrid one, ranges and known bits tighten each other.

use num_traits::ToPrimitive;

use super::{Interval, Ternary};
use crate::term::{Bv, Op};

/// Wider words are only ever exact or unknown. The limit keeps sums of bounds inside an `i128`.
pub const WIDEST: u32 = 125;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Ternary,
    Interval,
    Hybrid,
}

/// The words that match `bits` and lie in `bounds`. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WordSet {
    pub width: u32,
    pub bits: Ternary,
    pub bounds: Interval,
}

impl WordSet {
    pub fn any(width: u32) -> WordSet {
        WordSet { width, bits: Ternary::any(width), bounds: Interval::any(width) }
    }

    pub fn exactly(value: &Bv) -> WordSet {
        let ones: u128 = value
            .to_u64()
            .map_or_else(|| value.unsigned().to_u128().expect("at most WIDEST bits"), u128::from);
        let bounds: Interval = Interval::wrapping(value.width(), (ones as i128, ones as i128));
        WordSet { width: value.width(), bits: Ternary::exactly(ones), bounds }
    }

    pub fn matching(width: u32, bits: Ternary) -> WordSet {
        WordSet { bits, ..WordSet::any(width) }.tightened()
    }

    pub fn within(width: u32, low: i128, high: i128) -> WordSet {
        WordSet { bounds: Interval::wrapping(width, (low, high)), ..WordSet::any(width) }.tightened()
    }

    /// The only member, if the bits or the bounds show that there is just one.
    pub fn only(self) -> Option<u128> {
        let (low, high): (i128, i128) = self.bounds.range(false);
        if self.bits.unknown == 0 { Some(self.bits.ones) } else { (low == high).then_some(low as u128) }
    }

    pub fn contains(self, value: &Bv) -> bool {
        self.join(WordSet::exactly(value)) == self
    }

    pub fn join(self, other: WordSet) -> WordSet {
        WordSet {
            width: self.width,
            bits: self.bits.join(other.bits),
            bounds: self.bounds.join(other.bounds),
        }
    }

    /// The common prefix of the bounds gives bits, and the bits clip the bounds.
    fn tightened(mut self) -> WordSet {
        let (width, half): (u32, i128) = (self.width, 1 << (self.width - 1));
        let [(low, high), (least, most)] = self.bounds.0;
        let from_signed: Ternary =
            Ternary::between((least + half) as u128, (most + half) as u128).flip_sign(width);
        self.bits = self.bits.meet(Ternary::between(low as u128, high as u128)).meet(from_signed);
        let flipped: Ternary = self.bits.flip_sign(width);
        let clipped: Interval = Interval([
            (self.bits.ones as i128, self.bits.highest() as i128),
            (flipped.ones as i128 - half, flipped.highest() as i128 - half),
        ]);
        self.bounds = self.bounds.meet(clipped);
        self
    }

    /// What `domain` can keep of this set.
    pub fn seen_by(self, domain: Domain) -> WordSet {
        match domain {
            Domain::Ternary => WordSet { bounds: Interval::any(self.width), ..self },
            Domain::Interval => WordSet { bits: Ternary::any(self.width), ..self },
            Domain::Hybrid => self.tightened(),
        }
    }

    /// A superset of the results of a unary or binary operator.
    pub fn apply(domain: Domain, op: Op, width: u32, a: WordSet, b: WordSet) -> WordSet {
        let mut result: WordSet = WordSet::any(width);
        if domain != Domain::Interval {
            result.bits = Ternary::apply(op, width, a.width, a.bits, b.bits);
        }
        if domain != Domain::Ternary {
            result.bounds = Interval::apply(op, width, a.width, a.bounds, b.bounds);
        }
        result.seen_by(domain)
    }
}
