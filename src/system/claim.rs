//! Carries an invariant of a problem back to the system that it came from.

use itertools::Itertools;

use super::{Problem, State};
use crate::term::{Term, TermMap, Terms};

/// How many terms a claim may take to spell out every address of a memory.
const MOST_INSTANCES: usize = 1 << 20;

/// What one transformation means for an invariant of its result.
pub(super) enum Lift {
    /// Its new variables stand for these terms.
    Replace(Vec<(Term, Term)>),
    /// It relied on this invariant.
    Require(Term),
    /// It left out these states, which no step leaves and none of which is bad.
    Allow(Term),
    /// It added this register.
    Remember(State),
    /// It guessed this variable's value in frame 0, so the invariant holds for every value.
    ForAll(Term),
    /// Its new variables are no function of the old ones.
    Lose,
}

/// A condition that holds in every frame of a system.
#[derive(Clone, Debug)]
pub struct Claim {
    /// Extends the system's arena.
    pub terms: Terms,
    pub holds: Term,
    /// Registers that `holds` reads besides the system's own. They do not act on the system.
    pub history: Vec<State>,
    /// Whether `holds` is inductive and reads nothing else. If not, it is still true of its other variables' right values.
    pub is_inductive: bool,
}

impl Problem {
    pub(super) fn lift(&mut self, lift: Lift) {
        self.lifts.push(lift.into());
    }

    /// Takes a proved inductive invariant for granted from now on.
    pub fn assume(&mut self, invariant: Term) {
        self.constraints.push(invariant);
        self.lift(Lift::Require(invariant));
    }

    /// `holds` is an inductive invariant of this problem, in an extension of its arena.
    pub fn claim(&self, terms: Terms, holds: Term) -> Claim {
        let mut claim: Claim = Claim { terms, holds, history: Vec::new(), is_inductive: true };
        for lift in self.lifts.iter().rev() {
            match **lift {
                Lift::Replace(ref pairs) => claim.replace(pairs.iter().copied().collect()),
                Lift::Require(fact) => claim.holds = claim.terms.and(claim.holds, fact),
                Lift::Allow(dead) => claim.holds = claim.terms.or(claim.holds, dead),
                Lift::Remember(state) => claim.history.push(state),
                Lift::ForAll(guess) => claim.instantiate(guess),
                Lift::Lose => claim.is_inductive = false,
            }
        }
        claim
    }
}

impl Claim {
    fn replace(&mut self, mut map: TermMap<Term>) {
        let nexts = self.history.iter_mut().flat_map(|state| &mut state.next);
        for root in nexts.chain([&mut self.holds]) {
            *root = self.terms.substitute(*root, &mut map);
        }
    }

    fn instantiate(&mut self, guess: Term) {
        let (width, size): (u32, usize) = (self.terms.width(guess), self.terms.cone([self.holds]).len());
        if size > MOST_INSTANCES.checked_shr(width).unwrap_or(0) {
            self.is_inductive = false;
            return;
        }
        let instance = |value: u64| -> Vec<Term> {
            let value: Term = self.terms.number(width, value);
            let holds: Term = self.terms.substitute(self.holds, &mut TermMap::from_iter([(guess, value)]));
            self.terms.conjuncts(holds)
        };
        let conjuncts: Vec<Term> = (0..1 << width).flat_map(instance).unique().collect();
        self.holds = self.terms.all(conjuncts);
    }
}
