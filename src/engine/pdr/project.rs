//! Predecessors by model-based projection, so that obligations carry the model's own faces.
//!
//! The point picks one case of every choice and every wrap-around. What remains of the condition is a
//! conjunction of linear constraints, from which inputs and quotients are eliminated. Every state
//! of the result satisfies the condition for some inputs, and the point is one of them.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::Mode;
use super::atoms::{Atom, Atoms, Unit};
use crate::term::{Bv, Linear, Node, Op, Reading, Shape, Tape, Term, TermMap, TermSet, Terms, deeper};

/// Divisions by at most this are split by their remainder.
const LARGEST_DIVISOR: u32 = 16;
/// A larger term without arithmetic meaning is not kept as an atom; its registers are fixed instead.
const LARGEST_OPAQUE: usize = 24;
/// A projection with more constraints than this is no better than a cube.
const MOST_CONSTRAINTS: usize = 200;

#[derive(Clone, PartialEq, Eq)]
enum Relation {
    AtMostZero,
    Zero,
    DivisibleBy(BigInt),
}

struct Projector<'a> {
    atoms: &'a mut Atoms,
    point: &'a mut Tape,
    mode: Mode,
    inputs: TermSet,
    constraints: Vec<(Linear, Relation)>,
    /// Bits and predicates.
    literals: Unit,
    /// The readings that must not appear in the result.
    hidden: Vec<Reading>,
    justified: TermSet,
    congruent: TermMap<Linear>,
    resolved: TermMap<Term>,
}

pub fn project(atoms: &mut Atoms, point: &mut Tape, condition: Term, mode: Mode) -> Option<Unit> {
    let inputs: TermSet = atoms.problem.inputs.iter().copied().collect();
    let (constraints, literals, hidden, justified, congruent, resolved) = Default::default();
    let mut projector: Projector = Projector {
        atoms,
        point,
        mode,
        inputs,
        constraints,
        literals,
        hidden,
        justified,
        congruent,
        resolved,
    };
    projector.justify(condition);
    if projector.constraints.len() > MOST_CONSTRAINTS {
        return None;
    }
    while let Some(reading) = projector.hidden.pop() {
        projector.eliminate(reading);
    }
    Some(projector.finish())
}

impl Projector<'_> {
    fn terms(&self) -> &Terms {
        &self.atoms.problem.terms
    }

    fn value(&self, form: &Linear) -> BigInt {
        form.evaluate(|reading| self.point.bv(reading.term).read(reading.signed))
    }

    fn require(&mut self, form: Linear, relation: Relation) {
        let constraint: (Linear, Relation) = (form, relation);
        if !constraint.0.parts.is_empty()
            && !self.constraints.iter().rev().take(MOST_CONSTRAINTS).any(|known| *known == constraint)
        {
            self.constraints.push(constraint);
        }
    }

    /// Collects constraints that give the Boolean `term` the value it has at the point.
    fn justify(&mut self, term: Term) {
        if !self.justified.insert(term) {
            return;
        }
        let (Node { op, args: [a, b, c], .. }, truth): (Node, bool) =
            (self.terms()[term], self.point.holds(term));
        let reasons: Vec<Term> = match op {
            Op::Const(_) => Vec::new(),
            Op::Not => vec![a],
            Op::And if truth => vec![a, b],
            Op::And => vec![if self.point.holds(a) || !self.point.holds(b) && self.justified.contains(&b) {
                b
            } else {
                a
            }],
            Op::Xor => vec![a, b],
            Op::Ite => vec![a, if self.point.holds(a) { b } else { c }],
            Op::Eq | Op::Ult | Op::Slt => return deeper(|| self.compare(op, a, b, truth)),
            Op::Slice(index) if !self.terms().is_var(a) || self.mode == Mode::Polytope => {
                return deeper(|| self.pick_bit(term, a, index));
            }
            _ => return self.keep_predicate(term),
        };
        reasons.into_iter().for_each(|reason| deeper(|| self.justify(reason)));
    }

    fn compare(&mut self, op: Op, a: Term, b: Term, truth: bool) {
        let signed: bool = match op {
            Op::Eq => self.atoms.usage.reading(self.terms(), a).signed,
            _ => op == Op::Slt,
        };
        let difference: Linear =
            self.exact(Reading { term: a, signed }).minus(&self.exact(Reading { term: b, signed }));
        let is_data = |(reading, _): &(Reading, BigInt)| {
            self.terms().is_var(reading.term)
                && !self.inputs.contains(&reading.term)
                && !self.atoms.usage.is_arithmetic(reading.term)
        };
        if op == Op::Eq
            && self.mode == Mode::Hybrid
            && !difference.parts.is_empty()
            && difference.parts.iter().all(is_data)
        {
            // Words that are only moved and compared have no order worth keeping.
            let (a, b): (Term, Term) = (self.resolve(a), self.resolve(b));
            let equation: Term = self.atoms.terms().eq(a, b);
            return self.keep_literal(equation);
        }
        match (op, truth, self.value(&difference).is_negative()) {
            (Op::Eq, true, _) => self.require(difference, Relation::Zero),
            (_, _, true) => self.require(difference.shifted(1), Relation::AtMostZero),
            _ => self.require(difference.negated().shifted(u8::from(op == Op::Eq)), Relation::AtMostZero),
        }
    }

    fn pick_bit(&mut self, bit: Term, word: Term, index: u32) {
        let Node { op, sort, args: [a, b, c] } = self.terms()[word];
        let operands: Vec<Term> = match op {
            Op::Ite => {
                self.justify(a);
                vec![if self.point.holds(a) { b } else { c }]
            }
            Op::And | Op::Xor => vec![a, b],
            _ if index == 0 => {
                let form: Linear = self.loose(word);
                return self.require(form.shifted(self.point.holds(bit)), Relation::DivisibleBy(2.into()));
            }
            _ if index + 1 == sort.width => {
                let form: Linear = self.exact(Reading { term: word, signed: true });
                return self.require(
                    if self.point.holds(bit) { form.shifted(1) } else { form.negated() },
                    Relation::AtMostZero,
                );
            }
            _ => return self.keep_predicate(bit),
        };
        for operand in operands {
            let bit: Term = self.atoms.terms().bit(operand, index);
            self.point.extend(&self.atoms.problem.terms, [bit]);
            self.justify(bit);
        }
    }

    fn keep_predicate(&mut self, term: Term) {
        let resolved: Term = self.resolve(term);
        self.keep_literal(resolved);
    }

    /// Keeps a condition on registers, with the value that it has at the point.
    fn keep_literal(&mut self, condition: Term) {
        let (term, _): (Term, bool) = self.terms().polarity(condition);
        self.point.extend(&self.atoms.problem.terms, [term]);
        let atom: Atom = match self.terms()[term] {
            Node { op: Op::Var, .. } => Atom::Bit { var: term, index: 0 },
            _ if !self.may_keep(term) => return self.fix_support(term),
            Node { op: Op::Slice(index), args: [var, ..], .. } if self.terms().is_var(var) => {
                Atom::Bit { var, index }
            }
            _ => Atom::Predicate(term),
        };
        self.literals.push(self.atoms.intern(atom).flip_if(!self.point.holds(term)));
    }

    fn may_keep(&self, term: Term) -> bool {
        self.mode == Mode::Hybrid
            && self.terms().value(term).is_none()
            && self.terms().cone([term]).len() <= LARGEST_OPAQUE
    }

    fn fix_support(&mut self, term: Term) {
        for var in self.terms().support([term]) {
            if self.terms().width(var) == 1 {
                self.justify(var);
            } else {
                let form: Linear = self.loose(var);
                let value: BigInt = self.value(&form);
                self.require(form.shifted(-value), Relation::Zero);
            }
        }
    }

    /// A term over registers that equals `term` once its choices and inputs are as at the point.
    fn resolve(&mut self, term: Term) -> Term {
        if let Some(&known) = self.resolved.get(&term) {
            return known;
        }
        let node @ Node { op, sort, args: [a, b, c] } = self.terms()[term];
        let resolved: Term = deeper(|| match op {
            Op::Ite => {
                self.justify(a);
                self.resolve(if self.point.holds(a) { b } else { c })
            }
            Op::Var if self.inputs.contains(&term) => {
                if sort.width > 1 {
                    self.fix_support(term);
                }
                let value: Bv = self.point.bv(term);
                self.atoms.terms().constant(value)
            }
            Op::Var | Op::Const(_) => term,
            _ => {
                let node: Node = node.map(|operand| self.resolve(operand));
                self.atoms.terms().make(node)
            }
        });
        self.resolved.insert(term, resolved);
        resolved
    }

    /// A form that equals `reading` under the constraints.
    fn exact(&mut self, reading: Reading) -> Linear {
        let form: Linear = self.loose(reading.term);
        let excess: BigInt = self.value(&form) - self.value(&reading.into());
        let form: Linear = form.shifted(-excess);
        self.confine(&form, reading);
        form
    }

    fn confine(&mut self, form: &Linear, like: Reading) {
        let ((lowest, highest), (least, most)) =
            (like.range(self.terms()), form.range(|reading| reading.range(self.terms())));
        if least < lowest {
            self.require(form.negated().shifted(lowest), Relation::AtMostZero);
        }
        if most > highest {
            self.require(form.clone().shifted(-highest), Relation::AtMostZero);
        }
    }

    /// A form congruent to `term` under the constraints.
    fn loose(&mut self, term: Term) -> Linear {
        if let Some(known) = self.congruent.get(&term) {
            return known.clone();
        }
        let width: u32 = self.terms().width(term);
        let form: Linear = deeper(|| match self.terms().shape(term) {
            Shape::Sum { constant, loose, exact } => {
                let start: Linear =
                    exact.map(|reading| self.exact(reading)).unwrap_or_default().shifted(constant);
                loose
                    .iter()
                    .fold(start, |sum, (part, factor)| sum.plus(factor, &self.loose(*part)))
                    .reduced(&(BigInt::one() << width))
            }
            _ if width == 1 => {
                self.justify(term);
                BigInt::from(self.point.holds(term)).into()
            }
            Shape::Choice(condition, then, otherwise) => {
                self.justify(condition);
                self.loose(if self.point.holds(condition) { then } else { otherwise })
            }
            Shape::Division { dividend, divisor, remainder } if divisor <= LARGEST_DIVISOR.into() => {
                self.divide(dividend, divisor, remainder)
            }
            _ if self.terms().is_var(term) => {
                let reading: Reading = self.atoms.usage.reading(self.terms(), term);
                self.hidden.extend(self.inputs.contains(&term).then_some(reading));
                reading.into()
            }
            _ => self.opaque(term),
        });
        if self.is_periodic(term) {
            let value: BigInt = self.point.bv(term).unsigned();
            self.require(form.shifted(-&value), Relation::DivisibleBy(BigInt::one() << width));
            self.congruent.insert(term, value.into());
        } else {
            self.congruent.insert(term, form);
        }
        self.congruent[&term].clone()
    }

    /// The few low bits of a wide word repeat too often to follow one wrap-around at a time.
    fn is_periodic(&self, term: Term) -> bool {
        let Node { op, sort, args: [word, ..] } = self.terms()[term];
        matches!(op, Op::Slice(_))
            && (2..=LARGEST_DIVISOR.ilog2()).contains(&sort.width)
            && self.terms().width(word) > 2 * sort.width + 4
    }

    fn divide(&mut self, dividend: Reading, divisor: BigInt, remainder: bool) -> Linear {
        let form: Linear = self.exact(dividend);
        let rest: BigInt = self.value(&form) % &divisor;
        if !rest.is_zero() && dividend.signed {
            self.require(form.scaled(&-rest.signum()), Relation::AtMostZero);
        }
        if remainder {
            self.require(form.shifted(-&rest), Relation::DivisibleBy(divisor));
            return rest.into();
        }
        let terms: &mut Terms = self.atoms.terms();
        let by: Term = terms.integer(terms.width(dividend.term), &divisor);
        // Without rewriting, so that the quotient is a term of its own even if it could be folded.
        terms.rewriting = false;
        let term: Term = terms.binary(if dividend.signed { Op::Sdiv } else { Op::Udiv }, dividend.term, by);
        terms.rewriting = true;
        self.point.extend(&self.atoms.problem.terms, [term]);
        let quotient: Reading = Reading { term, signed: dividend.signed };
        self.hidden.push(quotient);
        self.require(form.plus(&-divisor, &quotient.into()).shifted(-rest), Relation::Zero);
        quotient.into()
    }

    fn opaque(&mut self, term: Term) -> Linear {
        let resolved: Term = self.resolve(term);
        self.point.extend(&self.atoms.problem.terms, [resolved]);
        if resolved != term {
            return self.loose(resolved);
        }
        if self.may_keep(term) {
            return self.atoms.usage.reading(self.terms(), term).into();
        }
        self.fix_support(term);
        self.point.bv(term).signed().into()
    }

    /// Removes a reading from the constraints: by an equation, else by its tightest bound, else by its value.
    fn eliminate(&mut self, reading: Reading) {
        let (mut own, others): (Vec<_>, Vec<_>) = std::mem::take(&mut self.constraints)
            .into_iter()
            .partition(|(form, _)| form.coefficient(reading).is_some());
        self.constraints = others;
        let (word, (lowest, highest)): (Linear, (BigInt, BigInt)) =
            (reading.into(), reading.range(self.terms()));
        if self.terms().is_var(reading.term) {
            own.extend([
                (word.negated().shifted(lowest), Relation::AtMostZero),
                (word.clone().shifted(-highest), Relation::AtMostZero),
            ]);
        }
        let factor =
            |form: &Linear| -> BigInt { form.coefficient(reading).expect("partitioned by it").clone() };
        let equation = own
            .iter()
            .filter(|(_, relation)| *relation == Relation::Zero)
            .min_by_key(|(form, _)| (factor(form).abs(), form.parts.len()));
        let only_bounds: bool = own.iter().all(|(_, relation)| *relation == Relation::AtMostZero);
        let lower = own
            .iter()
            .filter(|(form, _)| only_bounds && factor(form) == -BigInt::one())
            .max_by_key(|(form, _)| self.value(form));
        let unit_lower_bounds: bool = own.iter().all(|(form, _)| factor(form) >= -BigInt::one());
        let mut definition: Linear = match equation.or(lower.filter(|_| unit_lower_bounds)) {
            Some((form, _)) => form.clone(),
            None => word.clone().shifted(-self.value(&word)),
        };
        if factor(&definition).is_negative() {
            definition = definition.negated();
        }
        let scale: BigInt = factor(&definition);
        if !scale.is_one() {
            self.require(definition.plus(&-&scale, &word), Relation::DivisibleBy(scale.clone()));
        }
        for (form, relation) in own {
            let relation: Relation = if let Relation::DivisibleBy(modulus) = relation {
                Relation::DivisibleBy(modulus * &scale)
            } else {
                relation
            };
            self.require(form.scaled(&scale).plus(&-factor(&form), &definition), relation);
        }
    }

    fn finish(mut self) -> Unit {
        for (form, relation) in std::mem::take(&mut self.constraints) {
            match relation {
                Relation::AtMostZero => self.literals.extend(self.atoms.face(&form)),
                Relation::Zero => self
                    .literals
                    .extend([&form, &form.negated()].map(|face| self.atoms.face(face)).into_iter().flatten()),
                Relation::DivisibleBy(modulus) => self.keep_congruence(form.reduced(&modulus), modulus),
            }
        }
        self.literals
    }

    fn keep_congruence(&mut self, form: Linear, modulus: BigInt) {
        let (factor, primitive): (BigInt, Linear) = form.primitive();
        if factor.is_zero() {
            return;
        }
        let common: BigInt = factor.gcd(&modulus) * factor.signum();
        let modulus: BigInt = modulus / common.abs();
        let form: Linear = primitive.scaled(&(factor / &common)).shifted(&form.constant / &common);
        match form.parts[..] {
            [(Reading { term: var, .. }, _)]
                if self.mode == Mode::Hybrid
                    && self.terms().is_var(var)
                    && modulus.magnitude().count_ones() == 1
                    && modulus.bits() <= self.terms().width(var).into() =>
            {
                let bits = (0..modulus.bits() as u32 - 1).map(|index| {
                    self.atoms.intern(Atom::Bit { var, index }).flip_if(!self.point.bv(var).bit(index))
                });
                self.literals.extend(bits);
            }
            _ => {
                let form: Linear = Linear { constant: form.constant.mod_floor(&modulus), ..form };
                self.literals.push(self.atoms.intern(Atom::Congruence { form, modulus }));
            }
        }
    }
}
