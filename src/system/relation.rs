//! Turns a step written as a relation back into functions.
//!
//! Some translators make each next value a free input and keep a sticky flag that records whether
//! the relation between states and those inputs has held. A counterexample needs the flag, so only
//! steps that satisfy the relation matter, and in those most inputs are functions of the state.

use super::claim::Lift;
use super::solve_relation::{Branch, Solver, disjuncts};
use super::{Problem, Register};
use crate::term::{Sort, Term, TermMap, TermSet};

impl Problem {
    pub(super) fn make_functional(&mut self) {
        let observed: TermSet =
            self.terms.support(self.constraints.iter().copied().chain([self.bad])).into_iter().collect();
        let unknowns: TermSet =
            self.inputs.iter().copied().filter(|input| !observed.contains(input)).collect();
        if !self.registers.iter().any(|register| unknowns.contains(&register.next)) {
            return;
        }
        let started: Option<Term> = self.phase();
        let needed: Vec<Term> = self.terms.conjuncts(self.bad);
        let flags: Vec<Register> =
            self.registers.iter().copied().filter(|r| needed.contains(&r.var)).collect();
        let Some((flag, cases)) =
            flags.into_iter().find_map(|flag| Some((flag.var, self.cases(flag, started)?)))
        else {
            return;
        };

        let mut solver: Solver = Solver::new(&mut self.terms, unknowns);
        let branches: Vec<Branch> = solver.branches(&cases, &TermMap::default());
        if branches.iter().all(|branch| branch.values.iter().all(|(var, value)| var == value)) {
            return;
        }
        let selectors: Vec<Term> = solver.selectors(&branches);
        let whole: Branch = solver.merge(&branches, &selectors);
        self.inputs.extend(solver.choices);

        let old: Vec<Register> = self.registers.clone();
        let mut map: TermMap<Term> = whole.values.clone();
        for register in &mut self.registers {
            register.next = if register.var == flag {
                whole.guard
            } else {
                self.terms.substitute(register.next, &mut map)
            };
        }
        let mut free: Vec<(Term, Term)> = whole.values.into_iter().collect();
        free.sort_unstable();
        self.record(Vec::new(), free);
        let broken: Term = self.terms.not(flag);
        let dead: Term = self.terms.and(started.unwrap_or(Term::TRUE), broken);
        self.lift(Lift::Allow(dead));
        self.gather_control(&old, flag, started, &branches, &selectors);
        self.restrict();
    }

    /// The cases of the relation that `flag` records, if it stays false once it is false after frame 0.
    fn cases(&mut self, flag: Register, started: Option<Term>) -> Option<Vec<Term>> {
        let mut in_phase = |truth: bool| -> Term {
            let step: Term = self
                .terms
                .substitute(flag.next, &mut started.map(|var| (var, Term::of(truth))).into_iter().collect());
            let phase: Term = started.map_or(Term::of(truth), |var| self.terms.literal(var, truth));
            self.terms.and(phase, step)
        };
        let (first, later): (Term, Term) = (in_phase(false), in_phase(true));
        let (flags, rest): (Vec<Term>, Vec<Term>) = self
            .terms
            .conjuncts(later)
            .into_iter()
            .partition(|&term| term == flag.var || Some(term) == started);
        if !flags.contains(&flag.var) {
            return None;
        }
        let (flags, rest): (Term, Term) = (self.terms.all(flags), self.terms.all(rest));
        let edges: Vec<Term> = disjuncts(&mut self.terms, rest);
        Some(
            std::iter::once(first).chain(edges.into_iter().map(|edge| self.terms.and(flags, edge))).collect(),
        )
    }

    /// The word equals its bits, except in frame 0, where some of them have no value.
    fn lift_control(&mut self, var: Term, init: Term, bits: &[Register]) {
        let first: Term = self.remember_first_frame();
        let inits: Vec<Term> =
            bits.iter().filter_map(|bit| Some(self.terms.eq(bit.var, bit.init?))).collect();
        let (inits, joined): (Term, Term) =
            (self.terms.all(inits), self.terms.join(&bits.iter().map(|bit| bit.var).collect::<Vec<Term>>()));
        let (starts_right, word): (Term, Term) =
            (self.terms.implies(first, inits), self.terms.ite(first, init, joined));
        self.lift(Lift::Require(starts_right));
        self.lift(Lift::Replace(vec![(var, word)]));
    }

    /// Joins the flags and the bits that every case sets to a constant into one word: the program counter.
    fn gather_control(
        &mut self,
        old: &[Register],
        flag: Term,
        started: Option<Term>,
        branches: &[Branch],
        selectors: &[Term],
    ) {
        let value_in = |register: &Register, branch: &Branch| -> Option<Term> {
            let is_flag: bool = register.var == flag || Some(register.var) == started;
            let value: Term = if is_flag { Term::TRUE } else { *branch.values.get(&register.next)? };
            matches!(value, Term::TRUE | Term::FALSE).then_some(value)
        };
        let bits: Vec<Register> = old
            .iter()
            .copied()
            .filter(|r| branches.iter().all(|branch| value_in(r, branch).is_some()))
            .collect();
        // The word needs a constant init, so its bits that have none must not matter in frame 0.
        let mut at_start: TermMap<Term> = bits.iter().filter_map(|r| Some((r.var, r.init?))).collect();
        let roots: Vec<Term> = self.roots().collect();
        let first_step: Vec<Term> =
            roots.into_iter().map(|root| self.terms.substitute(root, &mut at_start)).collect();
        let read: TermSet = self.terms.support(first_step).into_iter().collect();
        if bits.iter().any(|bit| read.contains(&bit.var)) {
            return;
        }

        let var: Term = self.terms.var(Sort::bits(bits.len() as u32), "$control");
        let mut code = |value: &dyn Fn(&Register) -> Option<Term>| -> Term {
            self.terms.join(&bits.iter().map(|bit| value(bit).unwrap_or(Term::FALSE)).collect::<Vec<Term>>())
        };
        let (init, stuck): (Term, Term) =
            (code(&|bit| bit.init), code(&|bit| Some(Term::of(Some(bit.var) == started))));
        let codes: Vec<Term> = branches.iter().map(|branch| code(&|bit| value_in(bit, branch))).collect();
        let next: Term = selectors
            .iter()
            .zip(codes)
            .rev()
            .fold(stuck, |rest, (&taken, code)| self.terms.ite(taken, code, rest));
        self.lift_control(var, init, &bits);
        let mut map: TermMap<Term> = TermMap::default();
        for (position, bit) in (0..).zip(&bits) {
            let slice: Term = self.terms.bit(var, position);
            self.facts.push(self.terms.eq(slice, bit.var));
            map.insert(bit.var, slice);
        }
        self.registers.retain(|register| !map.contains_key(&register.var));
        self.registers.push(Register { var, init: Some(init), next });
        self.substitute(map);
    }
}
