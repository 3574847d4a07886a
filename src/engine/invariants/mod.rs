//! Invariants found ahead of PDR: guessed from simulated runs, then weakened until they are inductive.
//!
//! Each location has a conjunction of candidates: bounds on linear forms, known bits, congruences, affine and
//! polynomial equations, and the model's own conditions. A step that breaks some of them weakens or
//! removes those, so what is left at the end is the strongest inductive choice among them. Later rounds
//! split locations by one of their branch conditions, which gives invariants with phases.

mod cell;
mod equations;
mod fixpoint;
mod templates;

use std::sync::Arc;

use itertools::Itertools;

use super::Evidence;
use crate::control::{Control, Outcome};
use crate::evidence::{Invariant, Proof, WordProof};
use crate::solver::Encoding;
use crate::system::{Automaton, Problem, Usage};
use crate::term::Term;

/// A proved condition on the registers.
#[derive(Clone, Debug)]
pub struct Known {
    pub condition: Term,
    pub text: String,
}

/// A problem as an automaton, with what has been proved about each location.
#[derive(Clone)]
pub struct WordProblem {
    pub problem: Arc<Problem>,
    pub usage: Arc<Usage>,
    pub automaton: Automaton,
    pub encodings: &'static [Encoding],
    pub known: Vec<Vec<Known>>,
}

impl WordProblem {
    /// With `locations`, the automaton follows the program counter if there is one.
    pub fn new(
        problem: &Problem,
        usage: &Arc<Usage>,
        encodings: &'static [Encoding],
        locations: bool,
    ) -> WordProblem {
        let mut problem: Problem = problem.clone();
        let counter = locations.then(|| problem.program_counter()).flatten();
        let automaton: Automaton = Automaton::new(&mut problem, counter);
        let known: Vec<Vec<Known>> = vec![Vec::new(); automaton.locations.len()];
        WordProblem { problem: Arc::new(problem), usage: usage.clone(), automaton, encodings, known }
    }

    /// The claim that what is known is inductive and excludes the bad states.
    pub fn into_proof(self) -> Evidence {
        Evidence::Safe(Proof::Words(Box::new(self.into_word_proof())))
    }

    fn into_word_proof(self) -> WordProof {
        let mut shown: Invariant = Invariant::default();
        let counter: Option<String> = self.automaton.counter.map(|counter| self.problem.terms.label(counter));
        if let Some(counter) = &counter {
            let codes = self.automaton.locations.iter().map(|location| location.code.unsigned());
            shown.add(|| format!("{counter} in {{{}}}", codes.sorted().join(", ")));
        }
        for (location, lemmas) in self.automaton.locations.iter().zip(&self.known) {
            let place: String = counter
                .as_ref()
                .map_or_else(String::new, |counter| format!("{counter} == {} -> ", location.code.unsigned()));
            lemmas.iter().for_each(|lemma| shown.add(|| format!("{place}{}", lemma.text)));
        }
        let lemmas: Vec<Vec<Term>> =
            self.known.iter().map(|known| known.iter().map(|lemma| lemma.condition).collect()).collect();
        let terms = Arc::unwrap_or_clone(self.problem).terms;
        WordProof {
            terms,
            automaton: self.automaton,
            usage: self.usage,
            encodings: self.encodings,
            lemmas,
            shown,
        }
    }

    /// The problem with what is known, once re-proved, as constraints: the form that any engine can use.
    pub fn strengthened(&self, control: &Control) -> Outcome<Problem> {
        let mut proof: WordProof = self.clone().into_word_proof();
        proof.check_inductive(control)?;
        let mut problem: Problem = (*self.problem).clone();
        let invariant: Term = self.automaton.invariant(&mut problem.terms, &proof.lemmas);
        problem.assume(invariant);
        for (location, known) in self.automaton.locations.iter().zip(&self.known) {
            let here: Term = self
                .automaton
                .counter
                .map_or(Term::TRUE, |counter| problem.terms.equals(counter, location.code.clone()));
            problem.facts.extend(known.iter().map(|lemma| problem.terms.implies(here, lemma.condition)));
        }
        Ok(problem)
    }
}

/// The search for invariants, one round at a time.
pub struct Search {
    pub words: WordProblem,
    samples: templates::Samples,
    splits: Vec<Term>,
    polytopes_only: bool,
    control: Control,
}

impl Search {
    /// With `polytopes_only`, candidates are linear: no bits, predicates or polynomials.
    pub fn new(words: WordProblem, polytopes_only: bool, seed: u64, control: &Control) -> Outcome<Search> {
        let samples: templates::Samples = templates::sample(&words, seed, control)?;
        let mut splits: Vec<Term> = templates::splits(&words);
        splits.insert(0, Term::TRUE);
        splits.reverse();
        Ok(Search { words, samples, splits, polytopes_only, control: control.clone() })
    }

    pub fn has_rounds_left(&self) -> bool {
        !self.splits.is_empty()
    }

    /// Adds to what is known. If that now excludes the bad states, returns the proof.
    pub fn round(&mut self) -> Outcome<Option<Evidence>> {
        let Some(split) = self.splits.pop() else { return Ok(None) };
        let safe: bool =
            fixpoint::strengthen(&mut self.words, &self.samples, split, self.polytopes_only, &self.control)?;
        Ok(safe.then(|| self.words.clone().into_proof()))
    }
}
