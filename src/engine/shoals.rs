//! Liveness by a depth-first search whose steps are safety checks (rlive: Xia, Cimatti, Griggio, Li, CAV 2024).
//!
//! From the end of the path, a safety engine looks for a way to a condition that the path has not met for
//! longest. If there is none, its invariant is a *shoal*: no fair path runs through it, so later steps avoid it
//! and the path backs out of it. The property holds once the initial states lie in a shoal.

use rustc_hash::FxHashMap;

use super::Evidence;
use crate::control::{Control, Outcome, give_up};
use crate::evidence::Invariant;
use crate::system::{Claim, Problem, Simplification, Simulator, State, System, Trace};
use crate::term::{Tape, Term, TermMap, Value};

/// A longer path is given up.
const MOST_FRAMES: usize = 100_000;

pub enum Found {
    Lasso(Trace),
    /// The invariant of the last safety check, and the number of shoals. Each has been re-proved.
    Proof(Invariant, usize),
}

struct Frame {
    /// The values of the looping states, before and after it.
    before: Vec<Value>,
    after: Vec<Value>,
    choices: Vec<Value>,
    meets: Vec<bool>,
}

struct Search {
    /// Its constraints keep each step out of the shoals.
    system: System,
    /// The states as the model has them.
    original: Vec<State>,
    looping: Vec<State>,
    conditions: Vec<Term>,
    initial: TermMap<Value>,
    path: Vec<Frame>,
}

impl Search {
    /// Makes the end of the path the initial state.
    fn restart(&mut self) {
        self.system.states = self.original.clone();
        let Some(last) = self.path.last() else { return };
        let values: TermMap<&Value> = self.looping.iter().map(|state| state.var).zip(&last.after).collect();
        for state in &mut self.system.states {
            state.init = values.get(&state.var).map(|value| self.system.terms.constant(value.bv().clone()));
        }
    }

    fn extend(&mut self, trace: &Trace, goal: Term) {
        let (free, System { terms, states, .. }) = (self.system.free_variables(), &self.system);
        let watched =
            self.looping.iter().map(|state| state.var).chain(free.iter().chain(&self.conditions).copied());
        if self.path.is_empty() {
            self.initial = trace.initial.clone();
        }
        Simulator::new(terms, states, watched.chain([goal])).play(terms, states, trace, |_, tape| {
            self.path.push(Frame {
                before: self.looping.iter().map(|state| tape.get(state.var)).collect(),
                after: self
                    .looping
                    .iter()
                    .filter_map(|state| state.next)
                    .map(|next| tape.get(next))
                    .collect(),
                choices: free.iter().map(|&var| tape.get(var)).collect(),
                meets: self.conditions.iter().map(|&condition| tape.holds(condition)).collect(),
            });
            tape.holds(goal).then_some(())
        });
    }

    /// The length of the shortest start of the path that is a lasso.
    fn lasso(&self) -> Option<usize> {
        let mut first_visit: FxHashMap<&[Value], usize> = FxHashMap::default();
        let mut last_met: Vec<Option<usize>> = vec![None; self.conditions.len()];

        for (index, frame) in self.path.iter().enumerate() {
            first_visit.entry(&frame.before).or_insert(index);
            last_met
                .iter_mut()
                .zip(&frame.meets)
                .filter(|pair| *pair.1)
                .for_each(|(last, _)| *last = Some(index));
            if first_visit
                .get(&frame.after[..])
                .is_some_and(|&start| last_met.iter().all(|&last| last >= Some(start)))
            {
                return Some(index + 1);
            }
        }
        None
    }

    /// Avoids `claim` from now on, and cuts the path where it enters it.
    fn add_shoal(&mut self, claim: &Claim) {
        let terms = &mut self.system.terms;
        let mut shoal: Term = terms.import(&claim.terms, claim.holds, &mut TermMap::default());
        // A state without a legal step need not satisfy the invariant that was found from it.
        let end = self.looping.iter().zip(&self.path.last().expect("the path has an end").after);
        let is_end: Vec<Term> =
            end.map(|(state, value)| terms.equals(state.var, value.bv().clone())).collect();
        let (is_end, mut tape): (Term, Tape) = (terms.all(is_end), Tape::new(terms, [shoal]));
        let mut is_inside = |frame: &Frame| -> bool {
            self.looping
                .iter()
                .zip(&frame.after)
                .for_each(|(state, value)| tape.set(state.var, value.clone()));
            tape.run();
            tape.holds(shoal)
        };
        let entry: Option<usize> = self.path.iter().position(&mut is_inside);
        if entry.is_none() {
            shoal = terms.or(shoal, is_end);
        }
        self.path.truncate(entry.unwrap_or(self.path.len() - 1));
        let mut nexts: TermMap<Term> =
            self.looping.iter().filter_map(|state| Some((state.var, state.next?))).collect();
        let enters: Term = terms.substitute(shoal, &mut nexts);
        self.system.constraints.push(terms.not(enters));
    }
}

/// `solve` must prove by an inductive invariant, and `system` have no arrays.
pub fn run(
    system: &System,
    justice: usize,
    control: &Control,
    solve: impl Fn(&Problem) -> Outcome<Evidence>,
) -> Outcome<Found> {
    let mut search: Search = Search {
        system: system.clone(),
        original: system.states.clone(),
        looping: system.looping_states(justice, false),
        conditions: [system.recurring(justice), vec![Term::TRUE]].concat(),
        initial: TermMap::default(),
        path: Vec::new(),
    };
    search.system.terms.rewriting = true;
    while search.path.len() < MOST_FRAMES {
        control.checkpoint()?;
        search.restart();
        let last_met = |&condition: &usize| search.path.iter().rposition(|frame| frame.meets[condition]);
        let goal: Term =
            search.conditions[(0..search.conditions.len()).min_by_key(last_met).expect("there is one")];
        let problem: Problem = Problem::new(&search.system, &[goal]).prepare(Simplification::Inputs);
        match solve(&problem)? {
            Evidence::Unsafe(trace) => search.extend(&problem.trace_back(trace), goal),
            Evidence::Safe(mut proof) => {
                let invariant: Invariant = proof.check(control)?;
                if search.path.is_empty() {
                    return Ok(Found::Proof(
                        invariant,
                        search.system.constraints.len() - system.constraints.len() + 1,
                    ));
                }
                search.add_shoal(&proof.claim(&problem, &search.system, &[], false));
            }
        }
        if let Some(length) = search.lasso() {
            let frames: Vec<Vec<Value>> = search.path.drain(..length).map(|frame| frame.choices).collect();
            return Ok(Found::Lasso(Trace::stored(search.initial, system.free_variables(), frames)));
        }
    }
    give_up("the search for a lasso found no end")
}
