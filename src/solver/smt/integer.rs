//! Words as integers, exactly.
//!
//! Sums are kept as linear forms modulo `2^width`, and wrap once, where a comparison, an extension or a
//! division needs their true value; not at all if their range shows that they cannot overflow. An
//! operation that linear arithmetic cannot express becomes a bounded unknown with a deferred definition.

use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive};
use rustc_hash::FxHashMap;
use z3::ast::{BV, Bool, Int};

use super::{bitvector, numeral};
use crate::system::Usage;
use crate::term::{Linear, Node, Op, Reading, Shape, Term, TermMap, Terms, deeper};

/// A form that can wrap in at most this many ways is split into cases; beyond, it gets a modulus.
const MOST_WRAPS: u32 = 4;
const MOST_WRAPS_IN_EQUATION: u32 = 16;
const MOST_CHOICES: usize = 3;

type Range = (BigInt, BigInt);

pub(super) struct Integers {
    pub usage: Arc<Usage>,
    conditions: TermMap<Bool>,
    congruent: TermMap<Linear>,
    products: TermMap<bool>,
    /// The readings that forms are built from, each with its expression and range.
    leaves: FxHashMap<Reading, (Int, Range)>,
    /// Always true, and not yet given to the solver.
    pub facts: Vec<Bool>,
    /// What the bounded unknowns really are.
    pub deferred: TermMap<Bool>,
}

pub(super) fn span(width: u32) -> BigInt {
    BigInt::one() << width
}

impl Integers {
    pub fn new(usage: Arc<Usage>) -> Integers {
        let (conditions, congruent, products, leaves, facts, deferred) = Default::default();
        Integers { usage, conditions, congruent, products, leaves, facts, deferred }
    }

    /// An integer congruent to `term`.
    pub fn word(&mut self, terms: &Terms, term: Term) -> Int {
        let form: Linear = self.loose(terms, term);
        self.expression(terms, &form)
    }

    pub fn condition(&mut self, terms: &Terms, term: Term) -> Bool {
        if let Some(known) = self.conditions.get(&term) {
            return known.clone();
        }
        let Node { op, args: [a, b, c], .. } = terms[term];
        let encoded: Bool = deeper(|| match op {
            Op::Const(_) => Bool::from_bool(term == Term::TRUE),
            Op::Var => Bool::new_const(term.index() as u32),
            Op::Not => self.condition(terms, a).not(),
            Op::And => Bool::and(&[self.condition(terms, a), self.condition(terms, b)]),
            Op::Xor => self.condition(terms, a).xor(self.condition(terms, b)),
            Op::Ite => self.condition(terms, a).ite(&self.condition(terms, b), &self.condition(terms, c)),
            Op::Eq => self.equation(terms, term, a, b),
            Op::Ult | Op::Slt => {
                let difference: Linear = self.difference(terms, a, b, op == Op::Slt);
                self.at_most(terms, &difference, -BigInt::one())
            }
            Op::Slice(low) if low + 1 == terms.width(a) => {
                let signed: bool = self.usage.reading(terms, a).signed;
                let form: Linear = self.exact(terms, Reading { term: a, signed });
                if signed {
                    self.at_most(terms, &form, -BigInt::one())
                } else {
                    self.at_most(terms, &form, span(low) - 1).not()
                }
            }
            Op::Slice(low) => {
                let form: Linear = self.loose(terms, a).reduced(&span(low + 1));
                self.expression(terms, &form).modulo(numeral(&span(low + 1))).ge(numeral(&span(low)))
            }
            _ => {
                let [a, b] = [a, b]
                    .map(|bit| self.condition(terms, bit).ite(&BV::from_u64(1, 1), &BV::from_u64(0, 1)));
                bitvector::apply(op, &a, &b).eq(BV::from_u64(1, 1))
            }
        });
        self.conditions.insert(term, encoded.clone());
        encoded
    }

    pub fn difference(&mut self, terms: &Terms, a: Term, b: Term, signed: bool) -> Linear {
        self.exact(terms, Reading { term: a, signed }).minus(&self.exact(terms, Reading { term: b, signed }))
    }

    fn at_most(&mut self, terms: &Terms, form: &Linear, bound: BigInt) -> Bool {
        self.expression(terms, &form.clone().shifted(-&form.constant)).le(numeral(&(bound - &form.constant)))
    }

    fn equation(&mut self, terms: &Terms, term: Term, a: Term, b: Term) -> Bool {
        let modulus: BigInt = span(terms.width(a));
        let form: Linear = self.loose(terms, a).minus(&self.loose(terms, b)).reduced(&modulus);
        let (sum, (least, most)): (Int, Range) = (self.expression(terms, &form), self.range(terms, &form));
        let (first, last): (BigInt, BigInt) = (least.div_ceil(&modulus), most.div_floor(&modulus));
        let exact: Bool =
            match (&last - &first + 1u8).to_u32().filter(|&count| count <= MOST_WRAPS_IN_EQUATION) {
                Some(count) => Bool::or(
                    &(0..count).map(|k| sum.eq(numeral(&((&first + k) * &modulus)))).collect::<Vec<Bool>>(),
                ),
                None => sum.modulo(numeral(&modulus)).eq(0),
            };
        let choices: usize = form.parts.iter().filter(|(leaf, _)| terms[leaf.term].op == Op::Ite).count();
        if choices <= MOST_CHOICES && !form.parts.iter().any(|(leaf, _)| self.has_product(terms, leaf.term)) {
            return exact;
        }
        // Algebra decides polynomial and long equations; as congruences they only slow the arithmetic down.
        let atom: Bool = Bool::fresh_const("equation");
        self.deferred.insert(term, atom.iff(exact));
        atom
    }

    /// Whether `term` is a product of words, or a sum or a choice with one.
    fn has_product(&mut self, terms: &Terms, term: Term) -> bool {
        if !self.products.contains_key(&term) {
            let found: bool = deeper(|| match terms.shape(term) {
                Shape::Product(..) => true,
                Shape::Sum { loose, .. } => loose.iter().any(|part| self.has_product(terms, part.0)),
                Shape::Choice(_, then, otherwise) => {
                    self.has_product(terms, then) || self.has_product(terms, otherwise)
                }
                _ => false,
            });
            self.products.insert(term, found);
        }
        self.products[&term]
    }

    /// A form congruent to `term` modulo `2^width`.
    pub fn loose(&mut self, terms: &Terms, term: Term) -> Linear {
        if let Some(known) = self.congruent.get(&term) {
            return known.clone();
        }
        let form: Linear = deeper(|| match terms.shape(term) {
            Shape::Sum { constant, loose, exact } => {
                let start: Linear =
                    exact.map(|reading| self.exact(terms, reading)).unwrap_or_default().shifted(constant);
                let sum: Linear = loose
                    .iter()
                    .fold(start, |sum, (part, factor)| sum.plus(factor, &self.loose(terms, *part)));
                sum.reduced(&span(terms.width(term)))
            }
            _ => self.base_reading(terms, term).into(),
        });
        self.congruent.insert(term, form.clone());
        form
    }

    /// The reading in which a term that is no sum gets its expression.
    fn base_reading(&self, terms: &Terms, term: Term) -> Reading {
        match terms.shape(term) {
            Shape::Division { dividend, .. } => Reading { term, signed: dividend.signed },
            _ => self.usage.reading(terms, term),
        }
    }

    /// A form equal to `reading`.
    pub fn exact(&mut self, terms: &Terms, reading: Reading) -> Linear {
        let form: Linear = self.loose(terms, reading.term);
        match self.wraps(terms, &form, reading) {
            (first, last) if first == last => form.shifted(-first * span(terms.width(reading.term))),
            _ => reading.into(),
        }
    }

    /// The least and the greatest multiple of `2^width` by which `form` may exceed `reading`.
    fn wraps(&mut self, terms: &Terms, form: &Linear, reading: Reading) -> Range {
        let ((least, most), (lowest, _)): (Range, Range) = (self.range(terms, form), reading.range(terms));
        let modulus: BigInt = span(terms.width(reading.term));
        ((least - &lowest).div_floor(&modulus), (most - &lowest).div_floor(&modulus))
    }

    fn range(&mut self, terms: &Terms, form: &Linear) -> Range {
        form.range(|reading| self.leaf(terms, reading).1)
    }

    pub fn expression(&mut self, terms: &Terms, form: &Linear) -> Int {
        let product = |(reading, factor): &(Reading, BigInt)| -> Int {
            let leaf: Int = self.leaf(terms, *reading).0;
            if factor.is_one() { leaf } else { numeral(factor) * leaf }
        };
        let mut summands: Vec<Int> = form.parts.iter().map(product).collect();
        if form.constant != BigInt::ZERO || summands.is_empty() {
            summands.push(numeral(&form.constant));
        }
        if summands.len() == 1 { summands.remove(0) } else { Int::add(&summands) }
    }

    fn bounded(&mut self, terms: &Terms, reading: Reading) -> (Int, Range) {
        let form: Linear = self.exact(terms, reading);
        (self.expression(terms, &form), self.range(terms, &form))
    }

    /// Whether `leaf` is another form, wrapped, and not a value in its own right.
    pub fn is_wrapped(&mut self, terms: &Terms, leaf: Reading) -> bool {
        self.loose(terms, leaf.term) != leaf.into()
    }

    fn leaf(&mut self, terms: &Terms, reading: Reading) -> (Int, Range) {
        if let Some(known) = self.leaves.get(&reading) {
            return known.clone();
        }
        let like = |term: Term| Reading { term, ..reading };
        let leaf: (Int, Range) = deeper(|| match terms.shape(reading.term) {
            _ if self.is_wrapped(terms, reading) => (self.wrap(terms, reading), reading.range(terms)),
            Shape::Choice(condition, then, otherwise) => {
                let ((x, first), (y, second)) =
                    (self.bounded(terms, like(then)), self.bounded(terms, like(otherwise)));
                (self.condition(terms, condition).ite(&x, &y), (first.0.min(second.0), first.1.max(second.1)))
            }
            Shape::Division { dividend, divisor, remainder } => {
                let (value, range): (Int, Range) = self.division(terms, dividend, &divisor, remainder);
                // A slice from the middle of a word also drops the bits above it.
                let own: Range = reading.range(terms);
                if range.1 > own.1 { (value.modulo(numeral(&(&own.1 + 1))), own) } else { (value, range) }
            }
            _ if terms.width(reading.term) == 1 => (
                self.condition(terms, reading.term).ite(&Int::from_i64(1), &Int::from_i64(0)),
                reading.range(terms),
            ),
            _ => self.unknown(terms, reading),
        });
        self.leaves.insert(reading, leaf.clone());
        leaf
    }

    fn wrap(&mut self, terms: &Terms, reading: Reading) -> Int {
        let form: Linear = self.loose(terms, reading.term);
        let (sum, (first, last)): (Int, Range) =
            (self.expression(terms, &form), self.wraps(terms, &form, reading));
        let (modulus, (lowest, highest)): (BigInt, Range) =
            (span(terms.width(reading.term)), reading.range(terms));
        let less = |k: &BigInt| -> Int { &sum - numeral(&(k * &modulus)) };
        match (&last - &first).to_u32().filter(|&count| count < MOST_WRAPS) {
            Some(count) => (0..count).rev().map(|k| &first + k).fold(less(&last), |above, k| {
                sum.le(numeral(&(&highest + &k * &modulus))).ite(&less(&k), &above)
            }),
            None => (&sum - numeral(&lowest)).modulo(numeral(&modulus)) + numeral(&lowest),
        }
    }

    fn division(
        &mut self,
        terms: &Terms,
        dividend: Reading,
        divisor: &BigInt,
        remainder: bool,
    ) -> (Int, Range) {
        let ((value, (least, most)), by): ((Int, Range), Int) =
            (self.bounded(terms, dividend), numeral(divisor));
        let quotient: Int = truncated(&value, &by, least.is_negative());
        if !remainder {
            return (quotient, (least / divisor, most / divisor));
        }
        let largest: BigInt = divisor - 1;
        (value - by * quotient, (least.clamp(-&largest, BigInt::ZERO), most.clamp(BigInt::ZERO, largest)))
    }

    fn unknown(&mut self, terms: &Terms, reading: Reading) -> (Int, Range) {
        let (Node { op, sort, args: [a, b, _] }, value) = (terms[reading.term], Int::fresh_const("word"));
        let (mut lowest, mut highest): Range = reading.range(terms);
        let modulus: Int = numeral(&span(sort.width));
        if op != Op::Var {
            let signed: bool = matches!(op, Op::Sdiv | Op::Srem) || op == Op::Mul && reading.signed;
            let [(x, first), (y, second)] = [a, b].map(|term| self.bounded(terms, Reading { term, signed }));
            let is_congruent_to = |exact: Int| -> Bool { (exact - &value).modulo(&modulus).eq(0) };
            let definition: Bool = if op == Op::Mul {
                let mut corners: [BigInt; 4] =
                    [&first.0 * &second.0, &first.0 * &second.1, &first.1 * &second.0, &first.1 * &second.1];
                corners.sort();
                let [least, _, _, most]: [BigInt; 4] = corners;
                let fits: bool = lowest <= least && most <= highest;
                if fits {
                    (lowest, highest) = (least, most);
                }
                if fits { value.eq(x * y) } else { is_congruent_to(x * y) }
            } else if op.is_division() {
                let (quotient, zero): (Int, Bool) = (truncated(&x, &y, signed), y.eq(0));
                if matches!(op, Op::Urem | Op::Srem) && reading.signed == signed {
                    let natural: Bool = Bool::and(&[x.ge(0), y.gt(0)]);
                    self.facts.push(natural.implies(Bool::and(&[value.ge(0), value.lt(&y), value.le(&x)])));
                }
                is_congruent_to(match op {
                    Op::Udiv | Op::Sdiv => {
                        zero.ite(&x.lt(0).ite(&Int::from_i64(1), &Int::from_i64(-1)), &quotient)
                    }
                    _ => zero.ite(&x, &(&x - y * quotient)),
                })
            } else {
                let result: BV =
                    bitvector::apply(op, &BV::from_int(&x, sort.width), &BV::from_int(&y, sort.width));
                value.eq(Int::from_bv(&result, reading.signed))
            };
            self.deferred.insert(reading.term, definition);
        }
        self.facts.extend([value.ge(numeral(&lowest)), value.le(numeral(&highest))]);
        (value, (lowest, highest))
    }
}

/// Division that rounds towards zero. Z3's keeps the remainder non-negative, which differs below zero.
fn truncated(dividend: &Int, divisor: &Int, may_be_negative: bool) -> Int {
    let plain: Int = dividend.div(divisor);
    if may_be_negative {
        dividend.ge(0).ite(&plain, &dividend.unary_minus().div(divisor).unary_minus())
    } else {
        plain
    }
}
