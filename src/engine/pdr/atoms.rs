//! The atoms that units are made of, interned, and the problem that they speak about.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed};
use rustc_hash::FxBuildHasher;

use crate::circuit::Lit;
use crate::system::{Problem, Usage};
use crate::term::{Linear, Term, TermMap, Terms};

/// A conjunction of literals over atoms: a cube, a polytope, or a mix of both.
pub type Unit = Vec<Lit>;

const ACTIVITY_DECAY: f32 = 0.99;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Bit {
        var: Term,
        index: u32,
    },
    /// `form <= bound`, without overflow. The form is interned, primitive and has no constant.
    Face {
        form: usize,
        bound: BigInt,
    },
    /// `modulus` divides `form`.
    Congruence {
        form: Linear,
        modulus: BigInt,
    },
    /// A condition on registers, taken from the design.
    Predicate(Term),
    /// Being at a location of the automaton.
    Location(usize),
    /// A gate of the netlist that reads only latches.
    Signal(Lit),
}

pub struct Atoms {
    /// Cloned on first use by an engine that builds terms.
    pub problem: Arc<Problem>,
    pub usage: Arc<Usage>,
    atoms: IndexSet<Atom, FxBuildHasher>,
    forms: IndexSet<Linear, FxBuildHasher>,
    /// The value of each atom in all initial states, if it has one.
    initial: Vec<Option<bool>>,
    /// One more than the form of each atom that is a face, else 0.
    face_forms: Vec<u32>,
    activity: Vec<f32>,
    bump: f32,
    /// Terms with the inits put in.
    at_start: TermMap<Term>,
    conditions: Vec<Option<Term>>,
}

impl std::ops::Index<Lit> for Atoms {
    type Output = Atom;

    fn index(&self, lit: Lit) -> &Atom {
        &self.atoms[lit.var()]
    }
}

impl Atoms {
    pub fn new(problem: Arc<Problem>, usage: Arc<Usage>) -> Atoms {
        let at_start: TermMap<Term> =
            problem.registers.iter().filter_map(|r| Some((r.var, r.init?))).collect();
        let (atoms, forms, initial, face_forms, activity, conditions) = Default::default();
        Atoms { problem, usage, atoms, forms, initial, face_forms, activity, bump: 1.0, at_start, conditions }
    }

    pub fn terms(&mut self) -> &mut Terms {
        &mut Arc::make_mut(&mut self.problem).terms
    }

    pub fn count(&self) -> usize {
        self.atoms.len()
    }

    /// Interns an atom whose initial value the caller knows.
    pub fn intern_with(&mut self, atom: Atom, initial: Option<bool>) -> Lit {
        let form: u32 = if let Atom::Face { form, .. } = atom { form as u32 + 1 } else { 0 };
        let (index, fresh): (usize, bool) = self.atoms.insert_full(atom);
        if fresh {
            self.initial.push(initial);
            self.face_forms.push(form);
            self.activity.push(0.0);
            self.conditions.push(None);
        }
        Lit::of(index)
    }

    pub fn intern(&mut self, atom: Atom) -> Lit {
        let known: usize = self.count();
        let lit: Lit = self.intern_with(atom, None);
        if lit.var() == known {
            self.initial[known] = match self[lit] {
                Atom::Location(location) => Some(location == 0),
                Atom::Bit { var, index } => self
                    .at_start
                    .get(&var)
                    .and_then(|&init| self.problem.terms.value(init))
                    .map(|init| init.bit(index)),
                _ => {
                    let condition: Term = self.condition(lit);
                    let value: Term =
                        Arc::make_mut(&mut self.problem).terms.substitute(condition, &mut self.at_start);
                    self.problem.terms.value(value).map(|_| value == Term::TRUE)
                }
            };
        }
        lit
    }

    /// The literal for `linear <= 0`, or its truth if the widths alone settle that.
    pub fn face(&mut self, linear: &Linear) -> Result<Lit, bool> {
        let (least, most): (BigInt, BigInt) = linear.range(|reading| reading.range(&self.problem.terms));
        if !most.is_positive() || least.is_positive() {
            return Err(!most.is_positive());
        }
        let (factor, form): (BigInt, Linear) = linear.primitive();
        let limit: BigInt = (-&linear.constant).div_floor(&factor.abs());
        let bound: BigInt = if factor.is_negative() { -limit - 1 } else { limit };
        let form: usize = self.forms.insert_full(form).0;
        Ok(self.intern(Atom::Face { form, bound }).flip_if(factor.is_negative()))
    }

    /// For a face literal, the form that it bounds by 0 from above.
    pub fn inequality(&self, lit: Lit) -> Option<Linear> {
        let Atom::Face { form, bound } = &self[lit] else { return None };
        let below: Linear = self.forms[*form].clone().shifted(-bound);
        Some(if lit.is_negated() { below.negated().shifted(1) } else { below })
    }

    pub fn is_face(&self, lit: Lit) -> bool {
        self.face_forms[lit.var()] != 0
    }

    /// A number that literals share when they differ at most in a bound.
    pub fn direction(&self, lit: Lit) -> u32 {
        match self.face_forms[lit.var()] {
            0 => lit.0,
            form => !(2 * form + u32::from(lit.is_negated())),
        }
    }

    pub fn implies(&self, a: Lit, b: Lit) -> bool {
        a == b
            || self.direction(a) == self.direction(b)
                && matches!((&self[a], &self[b]), (Atom::Face { bound: x, .. }, Atom::Face { bound: y, .. }) if (x < y) != a.is_negated())
    }

    /// Sorts a unit, and drops the faces that others in it imply.
    pub fn tidy(&self, unit: &mut Unit) {
        unit.sort_unstable();
        unit.dedup();
        let faces: Unit = unit.iter().copied().filter(|&lit| self.is_face(lit)).collect();
        unit.retain(|&lit| !faces.iter().any(|&other| other != lit && self.implies(other, lit)));
    }

    pub fn initially(&self, lit: Lit) -> Option<bool> {
        self.initial[lit.var()].map(|value| value != lit.is_negated())
    }

    pub fn activity(&self, lit: Lit) -> f32 {
        self.activity[lit.var()]
    }

    pub fn sort_by_falling_activity(&self, lits: &mut [Lit]) {
        lits.sort_unstable_by_key(|&lit| (!self.activity(lit).to_bits(), lit));
    }

    pub fn reward(&mut self, unit: &[Lit]) {
        self.bump /= ACTIVITY_DECAY;
        unit.iter().for_each(|lit| self.activity[lit.var()] += self.bump);
        if self.bump > 1e30 {
            self.activity.iter_mut().chain([&mut self.bump]).for_each(|activity| *activity /= 1e30);
        }
    }

    /// The literal as a term. A location holds wherever it is asked about; a signal has no term.
    pub fn condition(&mut self, lit: Lit) -> Term {
        let terms: &mut Terms = &mut Arc::make_mut(&mut self.problem).terms;
        let plain: Term = *self.conditions[lit.var()].get_or_insert_with(|| match &self.atoms[lit.var()] {
            Atom::Bit { var, index } => terms.bit(*var, *index),
            Atom::Face { form, bound } => self.forms[*form].clone().shifted(-bound).at_most_zero(terms),
            Atom::Congruence { form, modulus } => form.divisible_by(terms, modulus),
            Atom::Predicate(term) => *term,
            Atom::Location(_) => Term::TRUE,
            Atom::Signal(_) => unreachable!("signals are only used with lifting"),
        });
        terms.literal(plain, !lit.is_negated())
    }

    pub fn conjunction(&mut self, unit: &[Lit]) -> Term {
        let conditions: Vec<Term> = unit.iter().map(|&lit| self.condition(lit)).collect();
        self.terms().all(conditions)
    }

    pub fn location(&self, unit: &[Lit]) -> usize {
        unit.iter()
            .find_map(|&lit| if let Atom::Location(location) = self[lit] { Some(location) } else { None })
            .unwrap_or(0)
    }

    fn text(&self, lit: Lit) -> String {
        let (terms, value): (&Terms, u8) = (&self.problem.terms, u8::from(!lit.is_negated()));
        match &self[lit] {
            Atom::Bit { var, .. } if terms.width(*var) == 1 => format!("{} == {value}", terms.label(*var)),
            Atom::Bit { var, index } => format!("{}[{index}] == {value}", terms.label(*var)),
            Atom::Face { form, bound } if lit.is_negated() => {
                format!("{} >= {}", self.forms[*form].text(terms), bound + BigInt::one())
            }
            Atom::Face { form, bound } => format!("{} <= {bound}", self.forms[*form].text(terms)),
            Atom::Congruence { form, modulus } => {
                let sum: String =
                    if form.parts.len() > 1 { format!("({})", form.text(terms)) } else { form.text(terms) };
                format!(
                    "{sum} mod {modulus} {} {}",
                    ["!=", "=="][usize::from(value)],
                    (-&form.constant).mod_floor(modulus)
                )
            }
            Atom::Predicate(term) => terms.literal_text(*term, !lit.is_negated()),
            Atom::Location(_) => unreachable!("locations are shown by the back end"),
            Atom::Signal(gate) => format!("gate{} == {value}", gate.var()),
        }
    }

    /// The lemma that excludes `unit`, without its location.
    pub fn lemma_text(&self, unit: &[Lit]) -> String {
        let text: String = unit
            .iter()
            .filter(|&&lit| !matches!(self[lit], Atom::Location(_)))
            .map(|&lit| self.text(!lit))
            .join(" || ");
        if text.is_empty() { "false".into() } else { text }
    }
}
