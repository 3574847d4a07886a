//! Linear forms over the integer readings of words.

use itertools::{EitherOrBoth, Itertools};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::{Reading, Term, Terms};

/// `constant + sum(coefficient * reading)` over the integers. Parts are sorted and none is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    pub parts: Vec<(Reading, BigInt)>,
    pub constant: BigInt,
}

impl From<Reading> for Linear {
    fn from(reading: Reading) -> Linear {
        Linear { parts: vec![(reading, BigInt::one())], constant: BigInt::ZERO }
    }
}

impl From<BigInt> for Linear {
    fn from(constant: BigInt) -> Linear {
        Linear { parts: Vec::new(), constant }
    }
}

impl Linear {
    /// `self + factor * other`.
    pub fn plus(&self, factor: &BigInt, other: &Linear) -> Linear {
        let merged =
            self.parts.iter().merge_join_by(&other.parts, |a, b| a.0.cmp(&b.0)).map(|pair| match pair {
                EitherOrBoth::Left(own) => own.clone(),
                EitherOrBoth::Right((reading, theirs)) => (*reading, factor * theirs),
                EitherOrBoth::Both((reading, own), (_, theirs)) => (*reading, own + factor * theirs),
            });
        Linear {
            parts: merged.filter(|part| !part.1.is_zero()).collect(),
            constant: &self.constant + factor * &other.constant,
        }
    }

    pub fn minus(&self, other: &Linear) -> Linear {
        self.plus(&-BigInt::one(), other)
    }

    pub fn scaled(&self, factor: &BigInt) -> Linear {
        Linear::default().plus(factor, self)
    }

    pub fn negated(&self) -> Linear {
        Linear::default().minus(self)
    }

    pub fn shifted(mut self, by: impl Into<BigInt>) -> Linear {
        self.constant += by.into();
        self
    }

    pub fn coefficient(&self, reading: Reading) -> Option<&BigInt> {
        self.parts.iter().find(|part| part.0 == reading).map(|part| &part.1)
    }

    /// The congruent form whose numbers are nearest to zero.
    pub fn reduced(mut self, modulus: &BigInt) -> Linear {
        let half: BigInt = (modulus - 1) / 2;
        for number in self.parts.iter_mut().map(|part| &mut part.1).chain([&mut self.constant]) {
            *number = (&*number + &half).mod_floor(modulus) - &half;
        }
        self.parts.retain(|part| !part.1.is_zero());
        self
    }

    /// Splits off the largest factor of the coefficients, signed so that the first that remains is
    /// positive. The constant is dropped.
    pub fn primitive(&self) -> (BigInt, Linear) {
        let content: BigInt = self.parts.iter().fold(BigInt::ZERO, |gcd, part| gcd.gcd(&part.1));
        let factor: BigInt =
            if self.parts.first().is_some_and(|part| part.1.is_negative()) { -content } else { content };
        let parts: Vec<(Reading, BigInt)> =
            self.parts.iter().map(|(reading, number)| (*reading, number / &factor)).collect();
        (factor, Linear { parts, constant: BigInt::ZERO })
    }

    pub fn evaluate(&self, mut value: impl FnMut(Reading) -> BigInt) -> BigInt {
        self.parts.iter().fold(self.constant.clone(), |sum, (reading, number)| sum + number * value(*reading))
    }

    /// The least and the greatest value, given those of each reading.
    pub fn range(&self, mut of: impl FnMut(Reading) -> (BigInt, BigInt)) -> (BigInt, BigInt) {
        self.parts.iter().fold(
            (self.constant.clone(), self.constant.clone()),
            |(least, most), (reading, number)| {
                let (low, high): (BigInt, BigInt) = of(*reading);
                let (low, high): (BigInt, BigInt) =
                    if number.is_negative() { (high, low) } else { (low, high) };
                (least + number * low, most + number * high)
            },
        )
    }

    /// The form modulo `2^width`.
    pub fn to_term(&self, terms: &mut Terms, width: u32) -> Term {
        let part = |(reading, number): &(Reading, BigInt)| {
            (terms.resize(reading.term, width, reading.signed), number.clone())
        };
        let parts: Vec<(Term, BigInt)> = self.parts.iter().map(part).collect();
        terms.linear(width, &parts, &self.constant)
    }

    /// The form as a signed word that is wide enough never to wrap, with room for `also`.
    fn to_exact_term(&self, terms: &mut Terms, also: &BigInt) -> Term {
        let (least, most): (BigInt, BigInt) = self.range(|reading| reading.range(terms));
        self.to_term(terms, least.bits().max(most.bits()).max(also.bits()) as u32 + 1)
    }

    /// The condition `self <= 0`, evaluated without overflow.
    pub fn at_most_zero(&self, terms: &mut Terms) -> Term {
        let (least, most): (BigInt, BigInt) = self.range(|reading| reading.range(terms));
        if !most.is_positive() || least.is_positive() {
            return Term::of(!most.is_positive());
        }
        match &self.parts[..] {
            [(_, first), ..] if first.is_negative() => {
                let opposite: Term = self.negated().shifted(1).at_most_zero(terms);
                terms.not(opposite)
            }
            [(x, one)] if one.is_one() => {
                let bound: Term = terms.integer(terms.width(x.term), &-&self.constant);
                terms.at_most(x.term, bound, x.signed)
            }
            [(x, one), (y, minus_one)]
                if one.is_one()
                    && (-minus_one).is_one()
                    && (x.signed, terms.width(x.term)) == (y.signed, terms.width(y.term))
                    && (self.constant.is_zero() || self.constant.is_one()) =>
            {
                if self.constant.is_one() {
                    terms.less(x.term, y.term, x.signed)
                } else {
                    terms.at_most(x.term, y.term, x.signed)
                }
            }
            _ => {
                let sum: Term = self.clone().shifted(-&self.constant).to_exact_term(terms, &self.constant);
                let bound: Term = terms.integer(terms.width(sum), &-&self.constant);
                terms.at_most(sum, bound, true)
            }
        }
    }

    /// The condition that `modulus` divides the form.
    pub fn divisible_by(&self, terms: &mut Terms, modulus: &BigInt) -> Term {
        let remainder: Term = if modulus.magnitude().count_ones() == 1 {
            self.to_term(terms, modulus.bits() as u32 - 1)
        } else {
            // A multiple of the modulus lifts the form above zero, where a remainder needs no sign.
            let (least, _): (BigInt, BigInt) = self.range(|reading| reading.range(terms));
            let sum: Term =
                self.clone().shifted(-least.div_floor(modulus) * modulus).to_exact_term(terms, modulus);
            let modulus: Term = terms.integer(terms.width(sum), modulus);
            terms.binary(super::Op::Urem, sum, modulus)
        };
        terms.is_zero(remainder)
    }

    /// The parts as text, such as `x - 2*y`.
    pub fn text(&self, terms: &Terms) -> String {
        let part = |(position, (reading, number)): (usize, &(Reading, BigInt))| -> String {
            let sign: &str =
                [["", "-"], [" + ", " - "]][usize::from(position > 0)][usize::from(number.is_negative())];
            let factor: String =
                if number.abs().is_one() { String::new() } else { format!("{}*", number.abs()) };
            let name: String = terms.text(reading.term);
            if name.contains(' ') {
                format!("{sign}{factor}({name})")
            } else {
                format!("{sign}{factor}{name}")
            }
        };
        self.parts.iter().enumerate().map(part).collect()
    }
}
