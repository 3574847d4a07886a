//! Lemmas on demand for polynomial equations, which the integer encoding leaves abstract.
//!
//! A model fixes every choice and every wrap-around, so each side of an equation is one polynomial.
//! If an equation that the model denies follows from those that it affirms, the implication, under
//! the conditions that were used, is true of all words and excludes the model.

use indexmap::IndexSet;
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use rustc_hash::FxHashMap;
use z3::Model;
use z3::ast::{Bool, Int};

use super::integer::{Integers, span};
use super::polynomial::{Polynomial, follows};
use super::{integer_in, numeral, truth_in};
use crate::term::{Linear, Node, Op, Reading, Shape, Term, Terms, deeper};

/// Remainders by at most this are split into cases.
const LARGEST_DIVISOR: u32 = 16;
const MOST_HYPOTHESES: usize = 128;

/// A polynomial for some value, valid under conditions that hold in the model.
#[derive(Clone, Default)]
struct Guarded {
    polynomial: Polynomial,
    conditions: Vec<Bool>,
}

impl Guarded {
    fn given(mut self, conditions: impl IntoIterator<Item = Bool>) -> Guarded {
        self.conditions = self.conditions.into_iter().chain(conditions).unique().collect();
        self
    }
}

struct Normaliser<'a> {
    encoder: &'a mut Integers,
    terms: &'a Terms,
    model: &'a Model,
    width: u32,
    variables: IndexSet<Reading>,
    known: FxHashMap<Reading, Guarded>,
    /// What ties each quotient to its dividend.
    divisions: Vec<Guarded>,
}

/// Adds lemmas that exclude `model`, and says whether there were any.
pub(super) fn refute(encoder: &mut Integers, terms: &Terms, cone: &[Term], model: &Model) -> bool {
    let is_atom = |&term: &Term| terms[term].op.is_comparison() && terms.width(terms[term].args[0]) > 1;
    let atoms: Vec<(Term, bool)> = cone
        .iter()
        .copied()
        .filter(is_atom)
        .map(|atom| (atom, truth_in(model, &encoder.condition(terms, atom))))
        .collect();
    let width_of = |atom: Term| -> u32 { terms.width(terms[atom].args[0]) };
    let denied = atoms
        .iter()
        .filter(|&&(atom, truth)| !truth && encoder.deferred.contains_key(&atom) && width_of(atom) <= 64);
    let mut lemmas: Vec<Bool> = Vec::new();
    for (width, goals) in
        denied.map(|&(atom, _)| (width_of(atom), atom)).into_group_map().into_iter().sorted()
    {
        let (variables, known, divisions) = Default::default();
        lemmas.extend(
            Normaliser { encoder, terms, model, width, variables, known, divisions }.lemmas(&goals, &atoms),
        );
    }
    encoder.facts.extend_from_slice(&lemmas);
    !lemmas.is_empty()
}

impl Normaliser<'_> {
    fn lemmas(&mut self, goals: &[Term], atoms: &[(Term, bool)]) -> Vec<Bool> {
        let terms: &Terms = self.terms;
        let goals: Vec<(Term, Guarded)> =
            goals.iter().copied().filter_map(|goal| Some((goal, self.sides(goal)?))).collect();
        if goals.is_empty() {
            return Vec::new();
        }
        let mut hypotheses: Vec<Guarded> = atoms
            .iter()
            .filter(|&&(atom, truth)| truth && terms[atom].op == Op::Eq)
            .filter_map(|&(atom, _)| self.affirmed(atom))
            .collect();
        let tight: Vec<Guarded> = atoms
            .iter()
            .filter(|(atom, _)| terms[*atom].op != Op::Eq)
            .filter_map(|&(atom, _)| self.tight(atom))
            .collect();
        let plain: usize = hypotheses.len();
        hypotheses.append(&mut self.divisions);
        let stages: [usize; 3] = [plain, hypotheses.len(), hypotheses.len() + tight.len()];
        hypotheses.extend(tight);
        let polynomials: Vec<Polynomial> =
            hypotheses.iter().map(|hypothesis| hypothesis.polynomial.clone()).collect();
        let lemma = |(atom, goal): (Term, Guarded)| -> Option<Bool> {
            // Fewer hypotheses first: they give the more general lemma.
            let mut stages = stages.iter().map(|&count| count.min(MOST_HYPOTHESES)).dedup();
            let used: u128 =
                stages.find_map(|count| follows(&goal.polynomial, &polynomials[..count], self.width))?;
            let needed =
                hypotheses.iter().take(MOST_HYPOTHESES).enumerate().filter(|(i, _)| used >> i & 1 == 1);
            let premise: Bool = Bool::and(
                &goal.given(needed.flat_map(|(_, hypothesis)| hypothesis.conditions.clone())).conditions,
            );
            Some(premise.implies(self.encoder.condition(terms, atom)))
        };
        goals.into_iter().filter_map(lemma).collect()
    }

    /// The difference of the sides of an equation.
    fn sides(&mut self, equation: Term) -> Option<Guarded> {
        let [a, b, _]: [Term; 3] = self.terms[equation].args;
        let form: Linear = match self.terms.width(a) >= self.width {
            true => self.encoder.loose(self.terms, a).minus(&self.encoder.loose(self.terms, b)),
            false => {
                let signed: bool = self.encoder.usage.reading(self.terms, a).signed;
                self.encoder.difference(self.terms, a, b, signed)
            }
        };
        self.form(&form)
    }

    fn affirmed(&mut self, equation: Term) -> Option<Guarded> {
        Some(self.sides(equation)?.given([self.encoder.condition(self.terms, equation)]))
    }

    /// An inequality that only just holds or fails is an equation, as at the exit of a counting loop.
    fn tight(&mut self, comparison: Term) -> Option<Guarded> {
        let Node { op, args: [a, b, _], .. } = self.terms[comparison];
        let difference: Linear = self.encoder.difference(self.terms, a, b, op == Op::Slt);
        let (value, condition): (BigInt, Bool) = self.pinned(&difference);
        (value.abs() <= 1.into()).then(|| Some(self.form(&difference.shifted(-value))?.given([condition])))?
    }

    /// The value of `form` in the model, and the condition that it has this value.
    fn pinned(&mut self, form: &Linear) -> (BigInt, Bool) {
        let expression: Int = self.encoder.expression(self.terms, form);
        let value: BigInt = integer_in(self.model, &expression);
        let condition: Bool = expression.eq(numeral(&value));
        (value, condition)
    }

    fn form(&mut self, form: &Linear) -> Option<Guarded> {
        let low_bits = |number: &BigInt| -> u64 { (number & (span(64) - 1u8)).to_u64().expect("64 bits") };
        let mut sum: Guarded = Guarded {
            polynomial: Polynomial::monomial(&[], low_bits(&form.constant)),
            conditions: Vec::new(),
        };
        for (leaf, factor) in &form.parts {
            if !self.known.contains_key(leaf) {
                let expanded: Guarded = deeper(|| self.leaf(*leaf))?;
                self.known.insert(*leaf, expanded);
            }
            sum.polynomial.add(low_bits(factor), &[], &self.known[leaf].polynomial);
            sum = sum.given(self.known[leaf].conditions.clone());
        }
        Some(sum)
    }

    fn leaf(&mut self, leaf: Reading) -> Option<Guarded> {
        let (terms, wide_enough): (&Terms, bool) = (self.terms, self.terms.width(leaf.term) >= self.width);
        if self.encoder.is_wrapped(terms, leaf) {
            let form: Linear = self.encoder.loose(terms, leaf.term);
            if wide_enough {
                return self.form(&form);
            }
            let (excess, condition): (BigInt, Bool) = self.pinned(&form.minus(&leaf.into()));
            return Some(self.form(&form.shifted(-excess))?.given([condition]));
        }
        match terms.shape(leaf.term) {
            Shape::Choice(condition, then, otherwise) => {
                let condition: Bool = self.encoder.condition(terms, condition);
                let (term, condition): (Term, Bool) = if truth_in(self.model, &condition) {
                    (then, condition)
                } else {
                    (otherwise, condition.not())
                };
                let arm: Linear = self.encoder.exact(terms, Reading { term, ..leaf });
                Some(self.form(&arm)?.given([condition]))
            }
            Shape::Product(a, b) if wide_enough => {
                let (a, b): (Linear, Linear) = (self.encoder.loose(terms, a), self.encoder.loose(terms, b));
                let (a, b): (Guarded, Guarded) = (self.form(&a)?, self.form(&b)?);
                Some(
                    Guarded { polynomial: a.polynomial.times(&b.polynomial)?, conditions: a.conditions }
                        .given(b.conditions),
                )
            }
            shape => {
                let variable: u32 = self.variables.insert_full(leaf).0 as u32;
                let plain: Guarded =
                    Guarded { polynomial: Polynomial::monomial(&[variable], 1), conditions: Vec::new() };
                if let Shape::Division { dividend, divisor, remainder: false } = shape
                    && divisor <= LARGEST_DIVISOR.into()
                {
                    self.known.insert(leaf, plain.clone());
                    let rest: Linear = self.encoder.exact(terms, dividend).plus(&-divisor, &leaf.into());
                    let (remainder, condition): (BigInt, Bool) = self.pinned(&rest);
                    let tie: Guarded = self.form(&rest.shifted(-remainder))?.given([condition]);
                    self.divisions.push(tie);
                }
                Some(plain)
            }
        }
    }
}
