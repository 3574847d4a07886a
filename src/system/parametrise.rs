//! Solves constraints for the one-bit inputs that they restrict.
//!
//! Models from SMV let an input choose each next value, and constrain it. Hardly any random step is
//! then legal. An input that the constraints force is replaced by its value.

use itertools::Itertools;

use super::Problem;
use crate::term::{Bv, Tape, Term, TermMap, TermSet, Terms};

/// Solving copies the constraints on an input, so only this many terms of them take part.
const MOST_TERMS: usize = 150;
const MOST_TRIED: usize = 9;

impl Problem {
    /// The register that is 0 in frame 0 and 1 ever after.
    pub(super) fn phase(&self) -> Option<Term> {
        self.registers
            .iter()
            .find(|r| r.init == Some(Term::FALSE) && r.next == Term::TRUE)
            .map(|register| register.var)
    }

    fn cofactor(&mut self, term: Term, var: Term, truth: bool) -> Term {
        self.terms.substitute(term, &mut TermMap::from_iter([(var, Term::of(truth))]))
    }

    /// The constraints as many small ones, also where they choose by the phase.
    fn constraint_parts(&mut self) -> Vec<Term> {
        let all: Term = self.terms.all(self.constraints.iter().copied());
        let Some(phase) = self.phase() else { return self.terms.conjuncts(all) };
        let mut parts: Vec<Term> = Vec::new();
        for (whole, truth) in self.terms.conjuncts(all).into_iter().cartesian_product([false, true]) {
            let (case, when): (Term, Term) =
                (self.cofactor(whole, phase, truth), self.terms.literal(phase, truth));
            let conjuncts: Vec<Term> = self.terms.conjuncts(case);
            let guard = |part: Term| if case == whole { part } else { self.terms.implies(when, part) };
            parts.extend(conjuncts.into_iter().map(guard));
        }
        parts.into_iter().unique().collect()
    }

    pub(super) fn parametrise_inputs(&mut self) {
        let nexts: TermSet = self.registers.iter().map(|register| register.next).collect();
        let inputs: Vec<Term> = self
            .inputs
            .iter()
            .copied()
            .filter(|input| self.terms.is_bool(*input) && nexts.contains(input))
            .collect();
        if inputs.is_empty() || self.constraints.is_empty() {
            return;
        }
        let mut parts: Vec<Term> = self.constraint_parts();
        // The small parts that read each variable. One that is used up becomes true.
        let mut readers: TermMap<Vec<usize>> = TermMap::default();
        let note = |terms: &Terms, readers: &mut TermMap<Vec<usize>>, position: usize, part: Term| {
            let cone: Vec<Term> = terms.cone([part]);
            let vars = cone.iter().filter(|&&term| cone.len() <= MOST_TERMS && terms.is_var(term));
            vars.for_each(|&var| readers.entry(var).or_default().push(position));
        };
        parts
            .iter()
            .enumerate()
            .for_each(|(position, &part)| note(&self.terms, &mut readers, position, part));
        let mut solved: Vec<(Term, Term, [Term; 2])> = Vec::new();
        for input in inputs
            .into_iter()
            .sorted_by_cached_key(|input| readers.get(input).map_or(0, Vec::len))
            .collect_vec()
        {
            let own: Vec<usize> = readers.remove(&input).unwrap_or_default();
            let condition: Term = self.terms.all(own.iter().map(|&position| parts[position]));
            if condition == Term::TRUE || self.terms.cone([condition]).len() > MOST_TERMS {
                continue;
            }
            own.iter().for_each(|&position| parts[position] = Term::TRUE);
            let allows: [Term; 2] = [false, true].map(|truth| self.cofactor(condition, input, truth));
            let rest: Term = self.terms.any(allows);
            if !self.is_tautology(rest) {
                parts.push(rest);
                note(&self.terms, &mut readers, parts.len() - 1, rest);
            }
            solved.push((input, self.add_input(input, ""), allows));
        }
        // A value reads only inputs that were solved after it.
        let (mut map, mut free): (TermMap<Term>, Vec<(Term, Term)>) = Default::default();
        for (input, choice, allows) in solved.into_iter().rev() {
            let [zero, one]: [Term; 2] = allows.map(|allows| self.terms.substitute(allows, &mut map));
            let wanted: Term = self.terms.implies(zero, choice);
            free.push((input, self.terms.and(one, wanted)));
            map.extend(free.last().copied());
        }
        if !free.is_empty() {
            self.constraints = parts;
            self.substitute(map);
            self.record(Vec::new(), free);
            self.restrict();
        }
    }

    /// By trying every assignment, if there are few.
    fn is_tautology(&self, condition: Term) -> bool {
        let (vars, mut tape): (Vec<Term>, Tape) =
            (self.terms.support([condition]), Tape::new(&self.terms, [condition]));
        vars.len() <= MOST_TRIED
            && vars.iter().all(|&var| self.terms.is_bool(var))
            && (0..1u64 << vars.len()).all(|values| {
                (0..).zip(&vars).for_each(|(bit, &var)| tape.set(var, Bv::new(1, values >> bit).into()));
                tape.run();
                tape.holds(condition)
            })
    }
}
