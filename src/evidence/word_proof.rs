//! Invariants over words, one per location, re-proved by a fresh Z3 or, bit-blasted, by CaDiCaL.

use std::sync::Arc;

use super::Invariant;
use crate::circuit::{Blaster, Circuit, Lit};
use crate::control::{Control, Outcome, Stop};
use crate::solver::{Answer, Cadical, Encoding, Smt};
use crate::system::{Automaton, Claim, Problem, Usage};
use crate::term::{Term, TermMap, TermSet, Terms};

pub struct WordProof {
    pub terms: Terms,
    pub automaton: Automaton,
    pub usage: Arc<Usage>,
    pub encodings: &'static [Encoding],
    /// For each location, conditions on the registers that hold whenever it is reached.
    pub lemmas: Vec<Vec<Term>>,
    /// The lemmas as text.
    pub shown: Invariant,
}

/// Decides conjunctions with Z3, and with CaDiCaL where Z3 gives up.
struct Judge<'a> {
    smt: Smt,
    control: &'a Control,
}

impl Judge<'_> {
    fn satisfiable(&mut self, terms: &Terms, conditions: &[Term]) -> Outcome<bool> {
        match self.smt.check(terms, conditions, &[])? {
            Answer::Unknown => blasted(terms, conditions, self.control),
            answer => Ok(answer == Answer::Sat),
        }
    }

    fn prove(&mut self, terms: &mut Terms, known: &[Term], claims: &[Term], failure: &str) -> Outcome<()> {
        for &claim in claims.iter().filter(|claim| !known.contains(claim)) {
            let denied: Term = terms.not(claim);
            if self.satisfiable(terms, &[known, &[denied]].concat())? {
                return Err(Stop::Fault(failure.into()));
            }
        }
        Ok(())
    }
}

impl WordProof {
    fn judge<'a>(&self, control: &'a Control) -> Judge<'a> {
        let mut smt: Smt = Smt::new(self.encodings, &self.usage, control);
        smt.retries = 3;
        Judge { smt, control }
    }

    pub(super) fn claim(mut self, problem: &Problem) -> Claim {
        let holds: Term = self.automaton.invariant(&mut self.terms, &self.lemmas);
        problem.claim(self.terms, holds)
    }

    fn start(&mut self) -> [Term; 2] {
        [self.automaton.initial(&mut self.terms), self.automaton.locations[0].constraint]
    }

    /// Checks that the lemmas hold in every reachable state, whether or not they exclude the bad ones.
    pub fn check_inductive(&mut self, control: &Control) -> Outcome<()> {
        self.prove_inductive(&mut self.judge(control))
    }

    fn prove_inductive(&mut self, judge: &mut Judge) -> Outcome<()> {
        let registers: TermSet = self.automaton.registers.iter().copied().collect();
        let reads_input: bool = self
            .terms
            .support(self.lemmas.iter().flatten().copied())
            .iter()
            .any(|var| !registers.contains(var));
        // The automaton has no edges into harmless locations, so nothing could be checked there.
        if reads_input
            || self
                .automaton
                .harmless
                .iter()
                .zip(&self.lemmas)
                .any(|(&harmless, lemmas)| harmless && !lemmas.is_empty())
        {
            return Err(Stop::Fault("a lemma reads an input, or stands where it cannot be checked".into()));
        }
        let start: [Term; 2] = self.start();
        judge.prove(&mut self.terms, &start, &self.lemmas[0], "a lemma does not hold initially")?;
        for edge in &self.automaton.edges {
            let mut updates: TermMap<Term> = edge.updates.clone();
            let after: Vec<Term> = self.lemmas[edge.to]
                .iter()
                .map(|&lemma| self.terms.substitute(lemma, &mut updates))
                .collect();
            judge.prove(
                &mut self.terms,
                &[&self.lemmas[edge.from][..], &[edge.guard]].concat(),
                &after,
                "a lemma is not inductive",
            )?;
        }
        Ok(())
    }

    pub(super) fn check(&mut self, control: &Control) -> Outcome<Invariant> {
        let mut judge: Judge = self.judge(control);
        self.prove_inductive(&mut judge)?;
        for (location, lemmas) in self.automaton.locations.iter().zip(&self.lemmas) {
            let safe: Term = self.terms.not(location.bad);
            judge.prove(&mut self.terms, lemmas, &[safe], "the invariant admits a bad state")?;
        }
        let start: [Term; 2] = self.start();
        Ok(Invariant {
            vacuous: start[1] != Term::TRUE && !judge.satisfiable(&self.terms, &start)?,
            ..self.shown.clone()
        })
    }
}

fn blasted(terms: &Terms, conditions: &[Term], control: &Control) -> Outcome<bool> {
    let (mut circuit, mut blaster): (Circuit, Blaster) = Default::default();
    let lits: Vec<Lit> = conditions
        .iter()
        .map(|&term| Ok(blaster.blast(terms, term, &mut circuit, control)?[0]))
        .collect::<Outcome<_>>()?;
    Cadical::new(control).solve(&circuit, &lits)
}
