//! Removes registers that always equal a constant or another register, and operations that hide an input.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Problem;
use super::claim::Lift;
use crate::term::{Node, Op, Term, TermMap, TermSet};

/// How many terms the search may rebuild. A deep pipeline needs a round per stage; the bit-level
/// preprocessor finds the same facts if this gives up.
const BUDGET: usize = 150_000;
const RETIMING_BUDGET: usize = 10_000;
const MOST_CHOICES: usize = 3;

impl Problem {
    /// The equalities are proved by induction, on the structure of the next values.
    pub(super) fn merge_registers(&mut self) {
        // Assume that every register keeps its init, then split the classes that one step tells apart.
        let mut leaders: TermMap<Term> =
            self.registers.iter().filter_map(|r| Some((r.var, r.init?))).collect();
        let mut spent: usize = 0;
        while !leaders.is_empty() {
            let mut map: TermMap<Term> = leaders.clone();
            let mut classes: FxHashMap<(Term, Term), Term> = FxHashMap::default();
            let mut refined: TermMap<Term> = TermMap::default();
            for register in self.registers.iter().filter(|register| register.init.is_some()) {
                let leader: Term = leaders.get(&register.var).copied().unwrap_or(register.var);
                let next: Term = self.terms.substitute(register.next, &mut map);
                let stays_constant: bool = next == leader && !self.terms.is_var(leader);
                let new: Term = if stays_constant {
                    leader
                } else {
                    *classes.entry((leader, next)).or_insert(register.var)
                };
                if new != register.var {
                    refined.insert(register.var, new);
                }
            }
            if refined == leaders {
                return self.apply_leaders(leaders);
            }
            leaders = refined;
            spent += map.len();
            if spent > BUDGET {
                return;
            }
        }
    }

    /// Removes a register that always equals a term of other registers, as when one pipeline computes a
    /// stage earlier than another. The step is compared in each case of the choices that steer it.
    /// Says whether there was one.
    pub(super) fn merge_retimed(&mut self) -> bool {
        let mut at_start: TermMap<Term> =
            self.registers.iter().filter_map(|r| Some((r.var, r.init?))).collect();
        let (mut nexts, stateful): (TermMap<Term>, TermSet) = (self.nexts(), self.state_terms());
        let arms =
            self.registers.iter().flat_map(|r| self.terms[r.next].operands().iter().copied().chain([r.next]));
        let is_computed = |&term: &Term| {
            stateful.contains(&term) && self.terms[term].op.arity() > 1 && self.terms.width(term) > 1
        };
        let candidates: Vec<Term> = arms.filter(is_computed).unique().collect();
        let mut spent: usize = 0;
        for (term, register) in candidates.into_iter().cartesian_product(self.registers.clone()) {
            spent += 1;
            if spent > RETIMING_BUDGET {
                break;
            }
            if register.init != Some(self.terms.substitute(term, &mut at_start)) {
                continue;
            }
            let (support, later): (Vec<Term>, Term) =
                (self.terms.support([term]), self.terms.substitute(term, &mut nexts));
            let steps =
                support.iter().map(|var| nexts[var]).chain([register.next]).map(|next| self.terms[next]);
            let choices: Vec<Term> = steps
                .filter(|node| node.op == Op::Ite)
                .map(|node| node.args[0])
                .unique()
                .take(MOST_CHOICES)
                .collect();
            let agrees = |case: usize| -> bool {
                let truths =
                    choices.iter().enumerate().map(|(i, &choice)| (choice, Term::of(case >> i & 1 == 1)));
                let mut map: TermMap<Term> = truths.collect();
                let here: Term = self.terms.substitute(term, &mut map);
                map.insert(register.var, here);
                let same: bool =
                    self.terms.substitute(register.next, &mut map) == self.terms.substitute(later, &mut map);
                spent += map.len();
                same
            };
            if !support.contains(&register.var) && (0..1 << choices.len()).all(agrees) {
                self.apply_leaders(TermMap::from_iter([(register.var, term)]));
                self.merge_registers();
                return true;
            }
        }
        false
    }

    fn apply_leaders(&mut self, leaders: TermMap<Term>) {
        let known: usize = self.facts.len();
        for register in self.registers.extract_if(.., |register| leaders.contains_key(&register.var)) {
            self.facts.push(self.terms.eq(register.var, leaders[&register.var]));
        }
        let merged: Term = self.terms.all(self.facts[known..].iter().copied());
        self.lift(Lift::Require(merged));
        self.substitute(leaders);
        self.restrict();
    }

    /// A sum or an exclusive or with an input that nothing else reads can be anything: it is an input itself.
    pub(super) fn absorb_inputs(&mut self) {
        let cone: Vec<Term> = self.terms.cone(self.roots());
        let readers =
            cone.iter().flat_map(|&term| self.terms[term].operands()).copied().chain(self.roots()).counts();
        let lone: TermSet =
            self.inputs.iter().copied().filter(|input| readers.get(input) == Some(&1)).collect();
        let (mut map, mut free): (TermMap<Term>, Vec<(Term, Term)>) = Default::default();
        for term in cone {
            let Node { op, args: [a, b, _], .. } = self.terms[term];
            let Some(input) =
                [a, b].into_iter().find(|operand| matches!(op, Op::Add | Op::Xor) && lone.contains(operand))
            else {
                continue;
            };
            let (result, other): (Term, Term) =
                (self.add_input(term, ""), self.terms.substitute(if input == a { b } else { a }, &mut map));
            free.push((
                input,
                self.terms.binary(if op == Op::Add { Op::Sub } else { Op::Xor }, result, other),
            ));
            map.insert(term, result);
        }
        if !free.is_empty() {
            self.substitute(map);
            self.record(Vec::new(), free);
            self.restrict();
        }
    }
}
