//! Transition systems, their traces, and the transformations that prepare them for the engines.
//!
//! A [`System`] is the model as the user wrote it. A [`Problem`] is one safety question about it,
//! simplified, together with the way back for traces.

mod abstraction;
mod arrays;
mod automaton;
mod concretise;
mod narrow;
mod normalise;
mod problem;
mod reduce;
mod relation;
mod simulate;
mod solve_relation;
mod trace;
mod usage;

#[cfg(test)]
pub(crate) mod random;

pub use abstraction::{Abstraction, Approximation};
pub use automaton::{Automaton, Edge, Location};
pub use problem::{Problem, Register};
pub use simulate::{Simulator, init_order};
pub use trace::{Run, Trace};
pub use usage::Usage;

use crate::term::{Sort, Term, Terms};

#[derive(Clone, Copy, Debug)]
pub struct State {
    pub var: Term,
    /// Without one, the state starts with any value. It may read other states, but not in a cycle.
    pub init: Option<Term>,
    /// Without one, the state takes any value in each later frame.
    pub next: Option<Term>,
}

/// A safety property: it fails in a frame in which `bad` is 1.
#[derive(Clone, Debug)]
pub struct Property {
    pub name: Option<String>,
    pub bad: Term,
}

/// A liveness property: it fails on a fair path on which every condition is 1 infinitely often.
#[derive(Clone, Debug)]
pub struct Justice {
    pub name: Option<String>,
    pub conditions: Vec<Term>,
}

#[derive(Clone, Debug, Default)]
pub struct System {
    pub terms: Terms,
    pub inputs: Vec<Term>,
    pub states: Vec<State>,
    /// These hold in every frame of a trace, the last one included.
    pub constraints: Vec<Term>,
    pub properties: Vec<Property>,
    pub justice: Vec<Justice>,
    pub fairness: Vec<Term>,
    /// Named signals other than inputs and states.
    pub wires: Vec<(String, Term)>,
    /// Candidate invariants. They are proved before use, never trusted.
    pub hints: Vec<Term>,
}

impl System {
    pub fn add_input(&mut self, sort: Sort, name: &str) -> Term {
        let var: Term = self.terms.var(sort, name);
        self.inputs.push(var);
        var
    }

    /// Every input, state and named wire.
    pub fn signals(&self) -> impl Iterator<Item = (String, Term)> {
        let vars = self.inputs.iter().copied().chain(self.states.iter().map(|state| state.var));
        vars.map(|var| (self.terms.label(var), var)).chain(self.wires.iter().cloned())
    }

    /// The variables that a trace chooses in every frame: inputs, and states without a next value.
    pub fn free_variables(&self) -> Vec<Term> {
        let unbound = self.states.iter().filter(|state| state.next.is_none());
        self.inputs.iter().copied().chain(unbound.map(|state| state.var)).collect()
    }
}
