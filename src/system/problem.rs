//! One safety question, in the form that engines work on.

use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;

use super::claim::Lift;
use super::simulate::influence;
use super::trace::WayBack;
use super::{State, System, Trace};
use crate::term::{Bv, Term, TermMap, TermSet, Terms};

#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub var: Term,
    /// A constant, once the problem is prepared.
    pub init: Option<Term>,
    pub next: Term,
}

/// Can `bad` hold at the end of a trace on which `constraints` hold throughout?
///
/// Its terms extend the arena of the system that it came from, so variables keep their handles.
#[derive(Clone)]
pub struct Problem {
    pub terms: Terms,
    pub inputs: Vec<Term>,
    pub registers: Vec<Register>,
    pub constraints: Vec<Term>,
    pub bad: Term,
    /// Invariants that were used to remove registers. They belong to any invariant of what is left.
    pub facts: Vec<Term>,
    /// Conditions that the user believes to be invariant.
    pub hints: Vec<Term>,
    way_back: Vec<Arc<WayBack>>,
    pub(super) lifts: Vec<Arc<Lift>>,
}

impl Problem {
    /// Asks whether any of `bads` can hold. Arrays and inits stay as written.
    pub fn new(system: &System, bads: &[Term]) -> Problem {
        let mut terms: Terms = system.terms.clone();
        terms.rewriting = true;
        let mut problem: Problem = Problem {
            bad: terms.any(bads.iter().copied()),
            terms,
            inputs: system.inputs.clone(),
            registers: Vec::new(),
            constraints: system.constraints.clone(),
            facts: Vec::new(),
            hints: system.hints.clone(),
            way_back: Vec::new(),
            lifts: Vec::new(),
        };
        let mut free: Vec<(Term, Term)> = Vec::new();
        for &State { var, init, next } in &system.states {
            if init.is_none() && next.is_none() {
                problem.inputs.push(var);
                continue;
            }
            let next: Term = next.unwrap_or_else(|| {
                free.push((var, var));
                problem.add_input(var, "")
            });
            problem.registers.push(Register { var, init, next });
        }
        problem.record(Vec::new(), free);
        problem.restrict();
        problem.substitute(TermMap::default());
        problem
    }

    /// A fresh input with the sort of `like`.
    pub(super) fn add_input(&mut self, like: Term, name: &str) -> Term {
        let var: Term = self.terms.var(self.terms[like].sort, name);
        self.inputs.push(var);
        var
    }

    pub fn states(&self) -> Vec<State> {
        self.registers.iter().map(|r| State { var: r.var, init: r.init, next: Some(r.next) }).collect()
    }

    pub fn init(&self, register: &Register) -> Option<&Bv> {
        register.init.map(|init| self.terms.value(init).expect("the problem is prepared"))
    }

    /// Each register with its next value: the substitution that turns a term into its weakest precondition.
    pub fn nexts(&self) -> TermMap<Term> {
        self.registers.iter().map(|register| (register.var, register.next)).collect()
    }

    /// The terms that make up one step: the property, the constraints and the next values.
    pub fn roots(&self) -> impl Iterator<Item = Term> {
        let nexts = self.registers.iter().map(|register| register.next);
        std::iter::once(self.bad).chain(self.constraints.iter().copied()).chain(nexts)
    }

    /// The terms of one step that read no input.
    pub fn state_terms(&self) -> TermSet {
        let mut found: TermSet = self.registers.iter().map(|register| register.var).collect();
        for term in self.terms.cone(self.roots()) {
            if !self.terms.is_var(term)
                && self.terms[term].operands().iter().all(|operand| found.contains(operand))
            {
                found.insert(term);
            }
        }
        found
    }

    /// The constants of the model, their negations and their neighbours, sorted: where bounds tend to lie.
    pub fn thresholds(&self) -> Vec<BigInt> {
        let cone: Vec<Term> =
            self.terms.cone(self.roots().chain(self.registers.iter().filter_map(|register| register.init)));
        let constants = cone
            .iter()
            .filter_map(|&term| self.terms.value(term))
            .flat_map(|value| [value.signed(), -value.signed(), value.unsigned()]);
        constants
            .chain([BigInt::ZERO])
            .flat_map(|constant| [&constant - 1, &constant + 1, constant])
            .sorted()
            .dedup()
            .collect()
    }

    /// Replaces terms everywhere, rewriting on the way.
    pub(super) fn substitute(&mut self, mut map: TermMap<Term>) {
        let registers = self.registers.iter_mut().flat_map(|r| r.init.iter_mut().chain([&mut r.next]));
        for root in registers.chain(&mut self.constraints).chain(&mut self.hints).chain([&mut self.bad]) {
            *root = self.terms.substitute(*root, &mut map);
        }
        let mut seen: TermSet = TermSet::from_iter([Term::TRUE]);
        self.constraints.retain(|&constraint| seen.insert(constraint));
    }

    /// Drops what lies outside the cone of influence of the property and the constraints.
    pub(super) fn restrict(&mut self) {
        let by_var: TermMap<Register> =
            self.registers.iter().map(|&register| (register.var, register)).collect();
        let links = |var: Term| by_var.get(&var).into_iter().flat_map(|r| r.init.into_iter().chain([r.next]));
        let cone: TermSet = influence(&self.terms, self.constraints.iter().copied().chain([self.bad]), links);
        self.inputs.retain(|input| cone.contains(input));
        self.registers.retain(|register| cone.contains(&register.var));
    }

    /// Notes how removed variables follow from the present ones. Call it before [`Problem::restrict`].
    pub(super) fn record(&mut self, initial: Vec<(Term, Term)>, free: Vec<(Term, Term)>) {
        if !initial.is_empty() || !free.is_empty() {
            self.way_back.push(Arc::new(WayBack { states: self.states(), initial, free }));
        }
    }

    /// A copy whose traces lead back to this problem, and no further.
    pub(super) fn without_way_back(&self) -> Problem {
        Problem { way_back: Vec::new(), ..self.clone() }
    }

    /// Turns a trace of this problem into one of the original system.
    pub fn trace_back(&self, trace: Trace) -> Trace {
        self.way_back.iter().rev().fold(trace, |trace, step| step.apply(&self.terms, trace))
    }
}
