//! Words seen as integers: the one-level arithmetic view that the integer encoding, projection and
//! polynomial normalisation share.

use num_bigint::BigInt;
use num_traits::One;

use super::{Node, Op, Term, Terms};

/// A word read as a signed or an unsigned integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reading {
    pub term: Term,
    pub signed: bool,
}

impl Reading {
    /// The least and the greatest integer that the word's width allows.
    pub fn range(self, terms: &Terms) -> (BigInt, BigInt) {
        let span: BigInt = BigInt::one() << terms.width(self.term);
        let lowest: BigInt = if self.signed { -(&span >> 1u8) } else { BigInt::ZERO };
        let highest: BigInt = &lowest + span - 1;
        (lowest, highest)
    }
}

/// What a word of `w` bits is congruent to, modulo `2^w`.
pub enum Shape {
    /// `constant + sum(factor * loose) + exact`. Any integer congruent to a `loose` term, modulo
    /// that term's own width, may stand for it; `exact` must be the reading itself.
    Sum {
        constant: BigInt,
        loose: Vec<(Term, BigInt)>,
        exact: Option<Reading>,
    },
    Product(Term, Term),
    /// The quotient or remainder by a constant of at least 1. Signed division rounds towards zero.
    Division {
        dividend: Reading,
        divisor: BigInt,
        remainder: bool,
    },
    Choice(Term, Term, Term),
    /// A variable, or an operation with no arithmetic meaning here.
    Opaque,
}

impl Terms {
    pub fn shape(&self, term: Term) -> Shape {
        let Node { op, args: [a, b, c], .. } = self[term];
        let sum = |constant: BigInt, loose: &[(Term, BigInt)], exact: Option<Reading>| Shape::Sum {
            constant,
            loose: loose.to_vec(),
            exact,
        };
        let (zero, one): (BigInt, BigInt) = (BigInt::ZERO, BigInt::one());
        match op {
            Op::Const(_) => sum(self.value(term).expect("a constant").signed(), &[], None),
            _ if self.width(term) == 1 => Shape::Opaque,
            Op::Add => sum(zero, &[(a, one.clone()), (b, one)], None),
            Op::Sub => sum(zero, &[(a, one.clone()), (b, -one)], None),
            Op::Not => sum(-&one, &[(a, -one)], None),
            Op::Mul => match self.value(b) {
                Some(factor) => sum(zero, &[(a, factor.signed())], None),
                None => Shape::Product(a, b),
            },
            Op::Slice(0) => sum(zero, &[(a, one)], None),
            Op::Sext => sum(zero, &[], Some(Reading { term: a, signed: true })),
            Op::Concat => sum(zero, &[(a, one << self.width(b))], Some(Reading { term: b, signed: false })),
            Op::Ite => Shape::Choice(a, b, c),
            _ => self.division_shape(term).unwrap_or(Shape::Opaque),
        }
    }

    fn division_shape(&self, term: Term) -> Option<Shape> {
        let Node { op, args: [a, b, _], .. } = self[term];
        let signed: bool = matches!(op, Op::Sdiv | Op::Srem);
        let divisor: BigInt = match op {
            Op::Slice(low) => BigInt::one() << low,
            _ if op.is_division() => self.value(b)?.read(signed),
            _ => return None,
        };
        let remainder: bool = matches!(op, Op::Urem | Op::Srem);
        (divisor >= BigInt::one()).then_some(Shape::Division {
            dividend: Reading { term: a, signed },
            divisor,
            remainder,
        })
    }
}
