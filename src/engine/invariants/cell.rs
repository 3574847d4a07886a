//! The candidates for one location, or for one case of it, and how a state weakens them.

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::Known;
use super::equations::Equations;
use crate::domain::{Ternary, WordSet};
use crate::term::{Bv, Linear, Reading, Tape, Term, Terms};

/// A bound gives way to this many thresholds before it is dropped.
const MOST_WIDENINGS: u32 = 6;
const MOST_PATTERN_WIDENINGS: u32 = 2;
const LARGEST_MODULUS: u32 = 1 << 16;
/// Equations with larger coefficients are accidents of few points.
const LARGEST_COEFFICIENT: i128 = 1 << 12;

/// `form <= limit`.
struct Bound {
    form: Linear,
    limit: Option<BigInt>,
    widenings: u32,
}

/// `number` is congruent to `first` modulo `modulus`.
struct Stride {
    number: Reading,
    first: Option<BigInt>,
    modulus: BigInt,
}

/// The bits of `word` that have not changed. With the bounds, they make up the hybrid domain.
struct Pattern {
    word: Term,
    bits: Option<Ternary>,
    widenings: u32,
}

/// Which candidate a lemma stands for, so that it can be given up.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Unreached,
    Bound(usize),
    Stride(usize),
    Pattern(usize),
    Equation,
    Predicate(Term),
}

pub(super) struct Cell {
    /// The case that this cell is about.
    pub case: Term,
    reached: bool,
    numbers: Vec<Reading>,
    bounds: Vec<Bound>,
    strides: Vec<Stride>,
    patterns: Vec<Pattern>,
    equations: Equations,
    predicates: Vec<Term>,
    /// Equations that could not be decided, and are not offered again.
    abandoned: Vec<Term>,
}

impl Cell {
    pub fn new(
        terms: &Terms,
        case: Term,
        numbers: &[Reading],
        forms: &[Linear],
        predicates: Vec<Term>,
    ) -> Cell {
        let mut cell: Cell = Cell {
            case,
            reached: false,
            numbers: numbers.to_vec(),
            bounds: Vec::new(),
            strides: numbers
                .iter()
                .map(|&number| Stride { number, first: None, modulus: BigInt::ZERO })
                .collect(),
            equations: Equations::new(numbers.iter().map(|number| terms.width(number.term)).collect(), 1),
            patterns: Vec::new(),
            predicates,
            abandoned: Vec::new(),
        };
        forms.iter().for_each(|form| cell.add_form(form));
        cell
    }

    /// Bounds `form` from both sides, starting with the next state that is absorbed.
    pub fn add_form(&mut self, form: &Linear) {
        if self.bounds.iter().all(|bound| bound.form != *form) {
            self.bounds.extend([form.clone(), form.negated()].map(|form| Bound {
                form,
                limit: None,
                widenings: 0,
            }));
        }
    }

    pub fn track_bits(&mut self) {
        self.patterns = self
            .numbers
            .iter()
            .map(|number| Pattern { word: number.term, bits: None, widenings: 0 })
            .collect();
    }

    pub fn add_predicates(&mut self, predicates: Vec<Term>) {
        self.predicates.extend(predicates);
    }

    /// The affine equations that hold so far, each as a form that is zero, with the width at which it is.
    pub fn affine(&self) -> Vec<(Linear, u32)> {
        let form = |coefficients: &[i128]| -> Linear {
            let parts = self.numbers.iter().zip(&coefficients[1..]);
            parts.fold(BigInt::from(coefficients[0]).into(), |sum: Linear, (&number, &factor)| {
                sum.plus(&factor.into(), &number.into())
            })
        };
        let modest = |coefficients: &Vec<i128>| {
            coefficients[1..].iter().all(|factor| factor.abs() <= LARGEST_COEFFICIENT)
        };
        self.equations
            .found()
            .into_iter()
            .map(|row| row.1)
            .filter(modest)
            .map(|row| (form(&row), self.equations.width(&row)))
            .collect()
    }

    /// Weakens the candidates to hold in `state`. A bound moves to the state itself, or, given
    /// `thresholds`, to the next of those. Predicates are kept where `holds` says so.
    pub fn absorb(
        &mut self,
        state: &Tape,
        thresholds: Option<&[BigInt]>,
        mut holds: impl FnMut(Term) -> bool,
    ) {
        self.reached = true;
        let point: Vec<BigInt> =
            self.numbers.iter().map(|number| state.bv(number.term).read(number.signed)).collect();
        let value = |reading: Reading| {
            point[self
                .numbers
                .iter()
                .position(|&number| number == reading)
                .expect("forms are over the numbers")]
            .clone()
        };
        for bound in self.bounds.iter_mut().filter(|bound| bound.widenings <= MOST_WIDENINGS) {
            let reached: BigInt = bound.form.evaluate(value);
            match (&bound.limit, thresholds) {
                (Some(limit), _) if reached <= *limit => {}
                (Some(_), Some(marks)) => {
                    let next: Option<&BigInt> = marks.get(marks.partition_point(|mark| *mark < reached));
                    bound.widenings += if next.is_some() { 1 } else { MOST_WIDENINGS + 1 };
                    bound.limit = next.cloned();
                }
                _ => bound.limit = Some(reached),
            }
        }
        for (stride, reached) in self.strides.iter_mut().zip(&point) {
            stride.modulus =
                stride.modulus.gcd(&(reached - &*stride.first.get_or_insert_with(|| reached.clone())));
        }
        for pattern in &mut self.patterns {
            let reached: Ternary = WordSet::exactly(&state.bv(pattern.word)).bits;
            let joined: Option<Ternary> = Some(pattern.bits.map_or(reached, |bits| bits.join(reached)));
            pattern.widenings +=
                u32::from(std::mem::replace(&mut pattern.bits, joined) != joined && thresholds.is_some());
        }
        self.equations.absorb(&point);
        self.predicates.retain(|&predicate| holds(predicate));
    }

    pub fn give_up(&mut self, source: Source, lemma: Term) {
        match source {
            Source::Unreached => {
                (self.reached, self.equations) = (true, Equations::new(Vec::new(), 0));
                self.equations.absorb(&[]);
                (self.numbers, self.bounds, self.strides, self.patterns, self.predicates) =
                    Default::default();
            }
            Source::Bound(index) => self.bounds[index].widenings = MOST_WIDENINGS + 1,
            Source::Stride(index) => self.strides[index].modulus = BigInt::one(),
            Source::Pattern(index) => self.patterns[index].widenings = MOST_PATTERN_WIDENINGS + 1,
            Source::Equation => self.abandoned.push(lemma),
            Source::Predicate(predicate) => self.predicates.retain(|&other| other != predicate),
        }
    }

    /// The candidates as conditions that include the case, the simplest first.
    pub fn lemmas(&self, terms: &mut Terms) -> Vec<(Source, Known)> {
        let mut lemmas: Vec<(Source, Term, String)> = Vec::new();
        if !self.reached {
            lemmas.push((Source::Unreached, Term::FALSE, "false".into()));
        } else {
            for (index, bound) in
                self.bounds.iter().enumerate().filter(|(_, bound)| bound.widenings <= MOST_WIDENINGS)
            {
                let Some(limit) = &bound.limit else { continue };
                let text: String = match bound.form.parts[0].1.is_negative() {
                    true => format!("{} >= {}", bound.form.negated().text(terms), -limit),
                    false => format!("{} <= {limit}", bound.form.text(terms)),
                };
                lemmas.push((
                    Source::Bound(index),
                    bound.form.clone().shifted(-limit).at_most_zero(terms),
                    text,
                ));
            }
            for (form, width) in self.affine() {
                let sum: Term = form.to_term(terms, width);
                lemmas.push((
                    Source::Equation,
                    terms.is_zero(sum),
                    format!("{} == {} (mod 2^{width})", form.text(terms), -&form.constant),
                ));
            }
            for (index, Stride { number, first, modulus }) in self.strides.iter().enumerate() {
                if let Some(first) = first
                    .as_ref()
                    .filter(|_| !modulus.is_zero() && !modulus.is_one() && *modulus <= LARGEST_MODULUS.into())
                {
                    let (rest, word): (BigInt, Linear) = (first.mod_floor(modulus), Linear::from(*number));
                    let part: String =
                        if *modulus == 2.into() { "[0]".into() } else { format!(" mod {modulus}") };
                    let text: String = format!("{}{part} == {rest}", word.text(terms));
                    lemmas.push((
                        Source::Stride(index),
                        word.shifted(-rest).divisible_by(terms, modulus),
                        text,
                    ));
                }
            }
            for (index, pattern) in self
                .patterns
                .iter()
                .enumerate()
                .filter(|(_, pattern)| pattern.widenings <= MOST_PATTERN_WIDENINGS)
            {
                let Some(Ternary { ones, unknown }) = pattern.bits else { continue };
                let [mask, value]: [Bv; 2] =
                    [!unknown, ones].map(|bits| Bv::new(terms.width(pattern.word), bits as u64));
                let text: String =
                    format!("({} & {:#x}) == {ones:#x}", terms.label(pattern.word), mask.unsigned());
                let mask: Term = terms.constant(mask);
                let known: Term = terms.and(pattern.word, mask);
                lemmas.push((Source::Pattern(index), terms.equals(known, value), text));
            }
            lemmas.extend(
                self.predicates
                    .iter()
                    .map(|&predicate| (Source::Predicate(predicate), predicate, terms.text(predicate))),
            );
        }
        let case: String =
            if self.case == Term::TRUE { String::new() } else { format!("{} -> ", terms.text(self.case)) };
        let known = lemmas.into_iter().map(|(source, lemma, text)| {
            (source, Known { condition: terms.implies(self.case, lemma), text: format!("{case}{text}") })
        });
        known
            .filter(|(_, known)| known.condition != Term::TRUE && !self.abandoned.contains(&known.condition))
            .unique_by(|pair| pair.1.condition)
            .collect()
    }
}
