//! Concrete simulation, one frame at a time.

use super::{State, Trace};
use crate::term::{Tape, Term, TermMap, TermSet, Terms, Value};

/// The states that have an init, each after those that its init reads. The error is a state on a cycle.
pub fn init_order(terms: &Terms, states: &[State]) -> Result<Vec<(Term, Term)>, Term> {
    let inits: TermMap<Term> = states.iter().filter_map(|state| Some((state.var, state.init?))).collect();
    let mut finished: TermMap<bool> = TermMap::default();
    let mut order: Vec<(Term, Term)> = Vec::new();
    let mut stack: Vec<(Term, bool)> = states.iter().map(|state| (state.var, false)).collect();
    while let Some((term, leaving)) = stack.pop() {
        match finished.get(&term) {
            _ if leaving => {
                finished.insert(term, true);
                order.extend(inits.get(&term).map(|&init| (term, init)));
            }
            Some(true) => {}
            Some(false) => {
                let mut open =
                    stack.iter().rev().filter(|(term, leaving)| *leaving && inits.contains_key(term));
                return Err(open.next().expect("every cycle passes through an init").0);
            }
            None => {
                finished.insert(term, false);
                stack.push((term, true));
                stack
                    .extend(terms[term].operands().iter().chain(inits.get(&term)).map(|&next| (next, false)));
            }
        }
    }
    Ok(order)
}

/// Everything that can affect `roots` in any frame, with `links` from a state to the terms that define it.
pub(crate) fn influence<I: IntoIterator<Item = Term>>(
    terms: &Terms,
    roots: impl IntoIterator<Item = Term>,
    links: impl Fn(Term) -> I,
) -> TermSet {
    let (mut seen, mut pending): (TermSet, Vec<Term>) = (TermSet::default(), roots.into_iter().collect());
    while let Some(term) = pending.pop() {
        if seen.insert(term) {
            pending.extend(terms[term].operands());
            if terms.is_var(term) {
                pending.extend(links(term));
            }
        }
    }
    seen
}

/// Runs the part of a system that some terms depend on. Per frame: `choose`, `tape.run`, read, `advance`.
#[derive(Clone)]
pub struct Simulator {
    pub tape: Tape,
    /// The slots of each state and of its next value, machine words apart from the rest.
    word_updates: Vec<(u32, u32)>,
    wide_updates: Vec<(u32, u32)>,
    pending: Vec<u64>,
}

impl Simulator {
    pub fn new(terms: &Terms, states: &[State], watched: impl IntoIterator<Item = Term>) -> Simulator {
        let nexts: TermMap<Term> = states.iter().filter_map(|state| Some((state.var, state.next?))).collect();
        let tape: Tape = Tape::new(terms, influence(terms, watched, |var| nexts.get(&var).copied()));
        let slots = states.iter().filter_map(|state| Some((tape.slot(state.var)?, tape.slot(state.next?)?)));
        let (word_updates, wide_updates): (Vec<_>, Vec<_>) = slots.partition(|&(slot, _)| tape.is_word(slot));
        Simulator { pending: vec![0; word_updates.len()], tape, word_updates, wide_updates }
    }

    /// Gives every variable its value in frame 0 of `trace`.
    pub fn start(&mut self, terms: &Terms, states: &[State], trace: &Trace) {
        let first: Vec<Value> = trace.runs().next().map_or_else(Vec::new, |run| run.values);
        let chosen = trace
            .initial
            .iter()
            .map(|(&var, value)| (var, value.clone()))
            .chain(trace.free.iter().copied().zip(first));
        // A trace may also choose variables that a transformation added after these terms were copied.
        let chosen: Vec<(Term, Value)> = chosen.filter(|(var, _)| var.index() < terms.count()).collect();
        let mut inits: Tape = Tape::new(terms, chosen.iter().map(|pair| pair.0));
        for (var, value) in chosen {
            self.tape.set(var, value.clone());
            inits.set(var, value);
        }
        for (var, init) in init_order(terms, states).expect("readers refuse cyclic inits") {
            inits.extend(terms, [init, var]);
            self.tape.set(var, inits.get(init));
            inits.set(var, inits.get(init));
        }
    }

    pub fn choose(&mut self, free: &[Term], values: &[Value]) {
        for (&var, value) in free.iter().zip(values) {
            self.tape.set(var, value.clone());
        }
    }

    pub fn is_stateless(&self) -> bool {
        self.word_updates.is_empty() && self.wide_updates.is_empty()
    }

    /// Moves every state to its next value, and says whether any changed.
    pub fn advance(&mut self) -> bool {
        let words: &mut [u64] = self.tape.words();
        for (pending, &(_, next)) in self.pending.iter_mut().zip(&self.word_updates) {
            *pending = words[next as usize];
        }
        let mut changed: bool = false;
        for (&pending, &(state, _)) in self.pending.iter().zip(&self.word_updates) {
            changed |= std::mem::replace(&mut words[state as usize], pending) != pending;
        }
        if !self.wide_updates.is_empty() {
            let values: Vec<Value> =
                self.wide_updates.iter().map(|&(_, next)| self.tape.load(next)).collect();
            for (value, &(state, _)) in values.into_iter().zip(&self.wide_updates) {
                changed |= self.tape.load(state) != value;
                self.tape.store(state, value);
            }
        }
        changed
    }

    /// Plays `trace` from its start and shows each evaluated frame to `visit`, until that returns a result.
    pub fn play<R>(
        mut self,
        terms: &Terms,
        states: &[State],
        trace: &Trace,
        mut visit: impl FnMut(u64, &mut Tape) -> Option<R>,
    ) -> Option<R> {
        self.start(terms, states, trace);
        let mut frame: u64 = 0;
        for run in trace.runs() {
            for repeat in 0..run.frames {
                // An init overrides the choice in frame 0 for a state that has no next value.
                if frame > 0 && (repeat == 0 || frame == 1) {
                    self.choose(&trace.free, &run.values);
                }
                self.tape.run();
                if let Some(result) = visit(frame, &mut self.tape) {
                    return Some(result);
                }
                self.advance();
                frame += 1;
            }
        }
        None
    }
}
