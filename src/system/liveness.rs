//! Liveness as safety: two systems whose one bad state is unreachable if a justice property holds.

use super::{Property, State, System};
use crate::term::{Sort, Term, TermMap, TermSet, Terms};

impl System {
    /// What must hold infinitely often on a path that breaks the justice property.
    pub fn recurring(&self, justice: usize) -> Vec<Term> {
        [&self.justice[justice].conditions[..], &self.fairness].concat()
    }

    /// The states that have to repeat for a lasso: all that have a next value, or only those that can matter.
    pub fn looping_states(&self, justice: usize, all: bool) -> Vec<State> {
        let cone: TermSet =
            self.influence(self.recurring(justice).into_iter().chain(self.constraints.iter().copied()));
        self.states
            .iter()
            .copied()
            .filter(|state| state.next.is_some() && (all || cone.contains(&state.var)))
            .collect()
    }

    /// The same system, constrained to keep every flag that a condition needs and that never comes back once it is lost.
    /// The fair paths that break the property stay as they are.
    pub fn without_dead_ends(&self, justice: usize) -> System {
        let mut system: System = self.clone();
        let terms: &mut Terms = &mut system.terms;
        terms.rewriting = true;
        let is_phase = |state: &&State| state.next == Some(Term::TRUE);
        let later: TermMap<Term> =
            self.states.iter().filter(is_phase).map(|state| (state.var, Term::TRUE)).collect();
        let conditions: Vec<Term> = self
            .recurring(justice)
            .into_iter()
            .map(|condition| terms.substitute(condition, &mut later.clone()))
            .collect();
        let needed: TermMap<bool> = conditions
            .into_iter()
            .flat_map(|condition| terms.conjuncts(condition))
            .map(|part| terms.polarity(part))
            .collect();
        for state in &mut system.states {
            let (var, Some(next), Some(&truth)) = (state.var, state.next, needed.get(&state.var)) else {
                continue;
            };
            let mut lost: TermMap<Term> =
                later.clone().into_iter().chain([(var, Term::of(!truth))]).collect();
            if terms.substitute(next, &mut lost) == Term::of(!truth) {
                system.constraints.push(terms.literal(next, truth));
                state.next = Some(Term::of(truth));
            }
        }
        terms.rewriting = self.terms.rewriting;
        system
    }

    /// A flag that starts as 0. `next` gets the flag itself.
    pub fn add_flag(&mut self, name: &str, next: impl FnOnce(&mut System, Term) -> Term) -> Term {
        let var: Term = self.terms.var(Sort::bits(1), name);
        let next: Term = next(self, var);
        self.states.push(State { var, init: Some(Term::FALSE), next: Some(next) });
        var
    }

    fn with_property(mut self, bad: Term) -> System {
        self.properties = vec![Property::new(bad)];
        self
    }

    /// Guesses where the loop starts, and keeps a copy of that state. The bad state is the return to it after
    /// every condition has held, so a counterexample is a lasso and one more frame (Biere, Artho, Schuppan).
    pub fn lasso_search(&self, justice: usize, all_states: bool) -> System {
        let mut system: System = self.clone();
        let starts: Term = system.add_input(Sort::bits(1), "$start");
        let looping: Term = system.add_flag("$looping", |system, own| system.terms.or(own, starts));
        let (inside, mut parts): (Term, Vec<Term>) = (system.terms.or(looping, starts), vec![looping]);
        for (number, condition) in self.recurring(justice).into_iter().enumerate() {
            let now: Term = system.terms.and(inside, condition);
            parts.push(system.add_flag(&format!("$seen{number}"), |system, own| system.terms.or(own, now)));
        }
        for State { var, init, .. } in self.looping_states(justice, all_states) {
            let copy: Term =
                system.terms.var(self.terms[var].sort, &format!("$saved({})", self.terms.label(var)));
            let (init, next) =
                (init.filter(|&init| self.terms.value(init).is_some()), system.terms.ite(looping, copy, var));
            system.states.push(State { var: copy, init, next: Some(next) });
            parts.push(system.terms.eq(copy, var));
        }
        let bad: Term = system.terms.all(parts);
        system.with_property(bad)
    }

    /// The bad state is that every condition has held in each of `rounds` stretches, one after the other
    /// (k-liveness: Claessen, Sörensson). A counterexample means nothing.
    pub fn round_counter(&self, justice: usize, rounds: usize) -> System {
        let mut system: System = self.clone();
        let conditions: Vec<Term> = self.recurring(justice);
        let flags: Vec<Term> =
            (0..conditions.len()).map(|i| system.terms.var(Sort::bits(1), &format!("$seen{i}"))).collect();
        let seen: Vec<Term> =
            flags.iter().zip(conditions).map(|(&flag, now)| system.terms.or(flag, now)).collect();
        let complete: Term = system.terms.all(seen.iter().copied());
        for (var, seen) in flags.into_iter().zip(seen) {
            let next: Term = system.terms.ite(complete, Term::FALSE, seen);
            system.states.push(State { var, init: Some(Term::FALSE), next: Some(next) });
        }
        let mut reaches: Term = complete;
        for round in 1..rounds {
            let done: Term =
                system.add_flag(&format!("$round{round}"), |system, own| system.terms.or(own, reaches));
            reaches = system.terms.and(done, complete);
        }
        system.with_property(reaches)
    }
}
