//! Removes registers that always equal a constant or another register, and operations that hide an input.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Problem;
use crate::term::{Node, Op, Term, TermMap, TermSet};

/// How many terms the search may rebuild. A deep pipeline needs a round per stage; the bit-level
/// preprocessor finds the same facts if this gives up.
const BUDGET: usize = 150_000;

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

    fn apply_leaders(&mut self, leaders: TermMap<Term>) {
        for register in self.registers.extract_if(.., |register| leaders.contains_key(&register.var)) {
            self.facts.push(self.terms.eq(register.var, leaders[&register.var]));
        }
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
