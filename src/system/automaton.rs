//! The control-flow automaton of a problem, recovered from its structure.
//!
//! A program counter is a register with a constant init whose next value only chooses among constants
//! and itself. Without one, the automaton has one location and one edge.

use itertools::Itertools;

use super::{Problem, Register};
use crate::term::{Bv, Node, Op, Term, TermMap, TermSet, Terms};

/// Each location costs a copy of the step, so their number times its size is limited.
const MOST_TERMS: usize = 2_000_000;

#[derive(Clone, Debug)]
pub struct Location {
    /// The program counter's value here.
    pub code: Bv,
    pub constraint: Term,
    /// The property's violation here, with the constraints.
    pub bad: Term,
    /// The registers whose values can still matter here.
    pub live: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// Includes the constraints at the source.
    pub guard: Term,
    /// The next value of every register but the counter, simplified under the guard.
    pub updates: TermMap<Term>,
}

/// Location 0 is the initial one. There are no edges into locations from which no bad state can be reached.
#[derive(Clone, Debug)]
pub struct Automaton {
    pub counter: Option<Term>,
    /// The other registers.
    pub registers: Vec<Term>,
    pub locations: Vec<Location>,
    pub edges: Vec<Edge>,
    /// The values that the registers other than the counter start with.
    pub start: Vec<(Term, Term)>,
    /// The locations from which no bad state can be reached; nothing needs to be known there.
    pub harmless: Vec<bool>,
}

/// The choices at the top of `next`, operands first, if its leaves are constants or `var`.
fn choice_tree(terms: &Terms, var: Term, next: Term) -> Option<Vec<Term>> {
    let (mut seen, mut pending): (TermSet, Vec<Term>) = (TermSet::default(), vec![next]);
    while let Some(term) = pending.pop() {
        match terms[term] {
            _ if !seen.insert(term) => {}
            Node { op: Op::Ite, args: [_, then, otherwise], .. } => pending.extend([then, otherwise]),
            Node { op: Op::Const(_), .. } => {}
            _ if term == var => {}
            _ => return None,
        }
    }
    Some(seen.into_iter().sorted().collect())
}

impl Problem {
    /// The register that acts most like a program counter: the one that the most next values read.
    pub fn program_counter(&self) -> Option<Register> {
        let size: usize = self.terms.cone(self.roots()).len();
        let codes = |r: &Register| -> Option<usize> {
            let tree: Vec<Term> = choice_tree(&self.terms, r.var, r.next)?;
            let count: usize =
                tree.into_iter().chain(r.init).unique().filter(|&t| self.terms.value(t).is_some()).count();
            (r.init.is_some() && count >= 2 && count * size <= MOST_TERMS).then_some(count)
        };
        let candidates: Vec<(Register, usize)> =
            self.registers.iter().filter_map(|r| Some((*r, codes(r)?))).collect();
        let candidates: Vec<(Register, usize)> =
            candidates.into_iter().sorted_by_key(|c| !c.1).take(64).collect();
        let mut reads: TermMap<u64> = candidates.iter().enumerate().map(|(i, c)| (c.0.var, 1 << i)).collect();
        for term in self.terms.missing(self.roots(), &reads) {
            reads.insert(
                term,
                self.terms[term].operands().iter().fold(0, |all, operand| all | reads[operand]),
            );
        }
        let readers = |i: usize| -> usize { self.roots().filter(|root| reads[root] >> i & 1 == 1).count() };
        let steers_itself = |&i: &usize| reads[&candidates[i].0.next] >> i & 1 == 1;
        let best: usize = (0..candidates.len())
            .filter(steers_itself)
            .max_by_key(|&i| (readers(i), !candidates[i].0.var.index()))?;
        Some(candidates[best].0)
    }
}

impl Automaton {
    pub fn new(problem: &mut Problem, counter: Option<Register>) -> Automaton {
        let is_data = |r: &&Register| counter.is_none_or(|counter| counter.var != r.var);
        let data: Vec<Register> = problem.registers.iter().filter(is_data).copied().collect();
        let terms: &mut Terms = &mut problem.terms;
        let constraint: Term = terms.all(problem.constraints.iter().copied());
        let bad: Term = terms.and(constraint, problem.bad);
        let (var, next): (Term, Term) =
            counter.map_or((Term::TRUE, Term::TRUE), |counter| (counter.var, counter.next));
        let mut codes: Vec<Term> = vec![counter.and_then(|counter| counter.init).unwrap_or(Term::TRUE)];
        let (mut locations, mut edges): (Vec<Location>, Vec<Edge>) = (Vec::new(), Vec::new());
        while let Some(&code) = codes.get(locations.len()) {
            let mut here: TermMap<Term> = TermMap::from_iter([(var, code)]);
            let (next, constraint): (Term, Term) =
                (terms.substitute(next, &mut here), terms.substitute(constraint, &mut here));
            let tree: Vec<Term> = choice_tree(terms, var, next).expect("a choice among constants stays one");
            for target in
                tree.iter().copied().filter(|&term| terms.value(term).is_some()).collect::<Vec<Term>>()
            {
                let taken: Term = condition_for(terms, &tree, target);
                let guard: Term = terms.and(taken, constraint);
                let (guard, mut implied): (Term, TermMap<Term>) = assume(terms, guard);
                if guard == Term::FALSE {
                    continue;
                }
                let mut update = |next: Term| -> Term {
                    let next: Term = terms.substitute(next, &mut here);
                    terms.substitute(next, &mut implied)
                };
                let updates = data.iter().map(|r| (r.var, update(r.next))).collect();
                let to: usize = codes.iter().position(|&code| code == target).unwrap_or(codes.len());
                codes.extend((to == codes.len()).then_some(target));
                edges.push(Edge { from: locations.len(), to, guard, updates });
            }
            locations.push(Location {
                code: terms.value(code).expect("a constant").clone(),
                constraint,
                bad: terms.substitute(bad, &mut here),
                live: Vec::new(),
            });
        }
        let mut harmless: Vec<bool> = locations.iter().map(|location| location.bad == Term::FALSE).collect();
        while let Some(edge) = edges.iter().find(|edge| harmless[edge.from] && !harmless[edge.to]) {
            harmless[edge.from] = false;
        }
        edges.retain(|edge| !harmless[edge.to]);
        let start: Vec<(Term, Term)> = data.iter().filter_map(|r| Some((r.var, r.init?))).collect();
        let mut automaton: Automaton = Automaton {
            counter: counter.map(|r| r.var),
            registers: data.iter().map(|r| r.var).collect(),
            locations,
            edges,
            start,
            harmless,
        };
        automaton.find_live(terms);
        automaton
    }

    /// The condition on the registers at the initial location.
    pub fn initial(&self, terms: &mut Terms) -> Term {
        let equalities: Vec<Term> = self.start.iter().map(|&(var, init)| terms.eq(var, init)).collect();
        terms.all(equalities)
    }

    /// The condition that the counter is at one of the locations, and that the `lemmas` of that location hold.
    pub fn invariant(&self, terms: &mut Terms, lemmas: &[Vec<Term>]) -> Term {
        let here = |location: &Location| {
            self.counter.map_or(Term::TRUE, |counter| terms.equals(counter, location.code.clone()))
        };
        let places: Vec<Term> = self.locations.iter().map(here).collect();
        let mut parts: Vec<Term> = vec![terms.any(places.iter().copied())];
        for (&here, lemmas) in places.iter().zip(lemmas) {
            let holds: Term = terms.all(lemmas.iter().copied());
            parts.push(terms.implies(here, holds));
        }
        terms.all(parts)
    }

    fn find_live(&mut self, terms: &Terms) {
        let registers: TermSet = self.registers.iter().copied().collect();
        let read = |roots: Vec<Term>| terms.support(roots).into_iter().filter(|var| registers.contains(var));
        let mut changed: bool = true;
        while std::mem::take(&mut changed) {
            for index in (0..self.locations.len()).rev() {
                let mut roots: Vec<Term> = vec![self.locations[index].bad];
                for edge in self.edges.iter().filter(|edge| edge.from == index) {
                    roots.extend(
                        self.locations[edge.to].live.iter().map(|var| edge.updates[var]).chain([edge.guard]),
                    );
                }
                let live: Vec<Term> = read(roots).collect();
                changed |= live != self.locations[index].live;
                self.locations[index].live = live;
            }
        }
    }
}

/// The condition under which the last term of `tree` chooses `target`.
fn condition_for(terms: &mut Terms, tree: &[Term], target: Term) -> Term {
    let mut conditions: TermMap<Term> = TermMap::default();
    for &term in tree {
        let Node { op, args: [choice, then, otherwise], .. } = terms[term];
        let condition: Term = if op == Op::Ite {
            terms.ite(choice, conditions[&then], conditions[&otherwise])
        } else {
            Term::of(term == target)
        };
        conditions.insert(term, condition);
    }
    conditions[tree.last().expect("a tree has a root")]
}

/// Simplifies each disjunction in `guard` under its plain conjuncts. Also returns the truth values it implies.
fn assume(terms: &mut Terms, mut guard: Term) -> (Term, TermMap<Term>) {
    let truths = |terms: &Terms, parts: &[Term]| -> TermMap<Term> {
        parts.iter().map(|&part| terms.polarity(part)).map(|(atom, truth)| (atom, Term::of(truth))).collect()
    };
    let mut implied: TermMap<Term> = TermMap::default();
    loop {
        let parts: Vec<Term> = terms.conjuncts(guard);
        let own: TermMap<Term> = truths(terms, &parts);
        if own.len() < parts.len() || parts.contains(&Term::FALSE) {
            return (Term::FALSE, implied);
        }
        let before: usize = implied.len();
        implied.extend(own);
        if implied.len() == before {
            return (guard, implied);
        }
        let (choices, plain): (Vec<Term>, Vec<Term>) =
            parts.into_iter().partition(|&part| terms[terms.polarity(part).0].op == Op::And);
        let mut map: TermMap<Term> = truths(terms, &plain);
        let choices: Vec<Term> =
            choices.into_iter().map(|choice| terms.substitute(choice, &mut map)).collect();
        guard = terms.all(plain.into_iter().chain(choices));
    }
}
