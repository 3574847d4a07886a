//! Transition systems, their traces, and the transformations that prepare them for the engines.
//!
//! A [`System`] is the model as the user wrote it. A [`Problem`] is one safety question about it,
//! simplified, together with the way back for traces.

mod abstraction;
mod arrays;
mod automaton;
mod certificate;
mod claim;
mod concretise;
mod explicit;
mod liveness;
mod narrow;
mod normalise;
mod parametrise;
mod problem;
mod reduce;
mod relation;
mod simulate;
mod solve_relation;
mod temporal;
mod trace;
mod usage;

#[cfg(test)]
pub(crate) mod random;

pub use abstraction::{Abstraction, Approximation};
pub use automaton::{Automaton, Edge, Location};
pub use claim::Claim;
pub use narrow::Compared;
pub use normalise::Simplification;
pub use problem::{Problem, Register};
pub use simulate::{Simulator, init_order};
pub use temporal::Promise;
pub use trace::{Run, Trace};
pub use usage::Usage;

pub(crate) use simulate::influence;

use crate::term::{Op, Sort, Term, TermMap, TermSet, Terms};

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
    /// Where it was written, such as `fifo.sv:12`.
    pub location: Option<String>,
    pub bad: Term,
}

impl Property {
    pub fn new(bad: Term) -> Property {
        Property { name: None, location: None, bad }
    }

    pub fn named(name: &str, bad: Term) -> Property {
        Property { name: Some(name.into()), ..Property::new(bad) }
    }
}

/// One of a system's properties, by its position. It is shown as in witnesses: `b0`, `j2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    Bad(usize),
    Justice(usize),
}

impl Goal {
    pub fn index(self) -> usize {
        let (Goal::Bad(index) | Goal::Justice(index)) = self;
        index
    }
}

impl std::fmt::Display for Goal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}{}", if matches!(self, Goal::Bad(_)) { 'b' } else { 'j' }, self.index())
    }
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
    /// The tableau of an LTL formula, operands first.
    pub promises: Vec<Promise>,
}

impl System {
    pub fn add_input(&mut self, sort: Sort, name: &str) -> Term {
        let var: Term = self.terms.var(sort, name);
        self.inputs.push(var);
        var
    }

    pub fn goals(&self) -> impl Iterator<Item = Goal> + use<> {
        (0..self.properties.len()).map(Goal::Bad).chain((0..self.justice.len()).map(Goal::Justice))
    }

    pub fn name_of(&self, goal: Goal) -> Option<&str> {
        match goal {
            Goal::Bad(index) => self.properties[index].name.as_deref(),
            Goal::Justice(index) => self.justice[index].name.as_deref(),
        }
    }

    pub fn location_of(&self, goal: Goal) -> Option<&str> {
        if let Goal::Bad(index) = goal { self.properties[index].location.as_deref() } else { None }
    }

    /// The same system, in which no bad state counts before frame `first`.
    pub fn failing_from(&self, first: u64) -> System {
        let mut system: System = self.clone();
        let (terms, width): (&mut Terms, u32) = (&mut system.terms, first.max(1).ilog2() + 1);
        let (left, init, one): (Term, Term, Term) =
            (terms.var(Sort::bits(width), "$wait"), terms.number(width, first), terms.number(width, 1));
        let (counts, less): (Term, Term) = (terms.is_zero(left), terms.binary(Op::Sub, left, one));
        system.states.push(State { var: left, init: Some(init), next: Some(terms.ite(counts, left, less)) });
        system.properties.iter_mut().for_each(|property| property.bad = terms.and(counts, property.bad));
        system
    }

    /// The inputs, then the states.
    pub fn variables(&self) -> impl Iterator<Item = Term> {
        self.inputs.iter().copied().chain(self.states.iter().map(|state| state.var))
    }

    /// The terms that define its traces and its properties.
    pub fn roots(&self) -> impl Iterator<Item = Term> {
        let conditions = self
            .justice
            .iter()
            .flat_map(|justice| &justice.conditions)
            .chain(&self.fairness)
            .chain(&self.constraints);
        let steps = self.states.iter().flat_map(|state| state.init.into_iter().chain(state.next));
        steps.chain(self.properties.iter().map(|property| property.bad)).chain(conditions.copied())
    }

    /// Everything that can affect `roots` in any frame.
    pub fn influence(&self, roots: impl IntoIterator<Item = Term>) -> TermSet {
        state_influence(&self.terms, &self.states, roots)
    }

    /// Every input, state and named wire.
    pub fn signals(&self) -> impl Iterator<Item = (String, Term)> {
        self.variables().map(|var| (self.terms.label(var), var)).chain(self.wires.iter().cloned())
    }

    /// The variables that a trace chooses in every frame: inputs, and states without a next value.
    pub fn free_variables(&self) -> Vec<Term> {
        let unbound = self.states.iter().filter(|state| state.next.is_none());
        self.inputs.iter().copied().chain(unbound.map(|state| state.var)).collect()
    }
}

fn state_influence(terms: &Terms, states: &[State], roots: impl IntoIterator<Item = Term>) -> TermSet {
    let by_var: TermMap<&State> = states.iter().map(|state| (state.var, state)).collect();
    influence(terms, roots, |var| {
        by_var.get(&var).into_iter().flat_map(|state| state.init.into_iter().chain(state.next))
    })
}
