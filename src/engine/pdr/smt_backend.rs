//! PDR's back end on Z3: one solver per location of the automaton, and one query per edge.

use std::sync::Arc;

use super::atoms::{Atom, Atoms, Unit};
use super::backend::{Backend, FOREVER, Point, Step};
use super::frames::Lemma;
use crate::circuit::Lit;
use crate::control::{Control, Outcome, Stop, give_up};
use crate::engine::Evidence;
use crate::engine::invariants::{Known, WordProblem};
use crate::solver::{Answer, Encoding, Smt};
use crate::system::{Automaton, Problem, Trace, Usage};
use crate::term::{Bv, Sort, Tape, Term, TermMap, Terms, Value};

pub struct SmtBackend {
    automaton: Automaton,
    encodings: &'static [Encoding],
    usage: Arc<Usage>,
    /// What was proved about each location before PDR started.
    known: Vec<Vec<Known>>,
    solvers: Vec<Smt>,
    /// For each location, the last frame that is known not to reach it.
    unreached_until: Vec<usize>,
    /// Switch `k` turns on the lemmas of frames `k + 1` and later.
    switches: Vec<Term>,
    /// The location of the last model, and the edge that it takes.
    last: (usize, Option<usize>),
    core: Unit,
    control: Control,
}

fn decided(answer: Answer) -> Outcome<bool> {
    if answer == Answer::Unknown { give_up("Z3 could not decide a query") } else { Ok(answer == Answer::Sat) }
}

impl SmtBackend {
    pub fn new(words: &WordProblem, control: &Control) -> SmtBackend {
        let solver = |known: &Vec<Known>| -> Smt {
            let mut solver: Smt = Smt::new(words.encodings, &words.usage, control);
            known.iter().for_each(|lemma| solver.assert(lemma.condition));
            solver
        };
        SmtBackend {
            automaton: words.automaton.clone(),
            encodings: words.encodings,
            usage: words.usage.clone(),
            solvers: words.known.iter().map(solver).collect(),
            known: words.known.clone(),
            unreached_until: vec![0; words.known.len()],
            switches: Vec::new(),
            last: (0, None),
            core: Unit::new(),
            control: control.clone(),
        }
    }

    /// Asks about the states of `frame` at `location`.
    fn check(
        &mut self,
        terms: &mut Terms,
        frame: usize,
        location: usize,
        given: &[Term],
        assumptions: &[Term],
    ) -> Outcome<Answer> {
        let states: Term = match frame {
            0 if location == 0 => self.automaton.initial(terms),
            _ if frame <= self.unreached_until[location] => Term::FALSE,
            FOREVER => Term::TRUE,
            _ => self.switches[frame - 1],
        };
        self.solvers[location].check(terms, &[given, &[states]].concat(), assumptions)
    }

    /// The literals of `unit` after `edge`, as conditions before it.
    fn before(&mut self, atoms: &mut Atoms, edge: usize, unit: &[Lit]) -> Vec<Term> {
        let before = |&lit: &Lit| -> Term {
            let after: Term = atoms.condition(lit);
            atoms.terms().substitute(after, &mut self.automaton.edges[edge].updates)
        };
        unit.iter().map(before).collect()
    }

    fn edges_into(&self, location: usize) -> Vec<usize> {
        let mut edges: Vec<usize> = (0..self.automaton.edges.len())
            .filter(|&edge| self.automaton.edges[edge].to == location)
            .collect();
        edges.sort_by_key(|&edge| self.automaton.edges[edge].from == location);
        edges
    }

    fn values(&mut self, terms: &Terms, vars: &[Term]) -> Vec<(Term, Bv)> {
        vars.iter().map(|&var| (var, self.solvers[self.last.0].value(terms, var))).collect()
    }

    /// Finds a state like `state` and inputs that lead from `location` into `target`.
    fn find_step(
        &mut self,
        atoms: &mut Atoms,
        location: usize,
        state: Term,
        target: Option<&Unit>,
    ) -> Outcome<()> {
        let goal: Vec<Term> = match target {
            None => vec![self.automaton.locations[location].bad],
            Some(unit) => {
                let edges: Vec<usize> = self.edges_into(atoms.location(unit));
                let edge: usize = edges
                    .into_iter()
                    .find(|&edge| self.automaton.edges[edge].from == location)
                    .expect("the obligation came this way");
                [self.before(atoms, edge, unit), vec![self.automaton.edges[edge].guard]].concat()
            }
        };
        self.last = (location, None);
        match decided(self.solvers[location].check(
            &atoms.problem.terms,
            &[goal, vec![state]].concat(),
            &[],
        )?)? {
            true => Ok(()),
            false => Err(Stop::Fault("a chain of obligations has no concrete trace".into())),
        }
    }
}

impl Backend for SmtBackend {
    fn add_frame(&mut self, atoms: &mut Atoms) {
        let terms: &mut Terms = atoms.terms();
        let switch: Term = terms.var(Sort::bits(1), "");
        if let Some(&previous) = self.switches.last() {
            let chained: Term = terms.implies(previous, switch);
            self.solvers.iter_mut().for_each(|solver| solver.assert(chained));
        }
        self.switches.push(switch);
    }

    fn add_lemma(&mut self, atoms: &mut Atoms, lemma: &Lemma, _: usize, last: usize) -> Outcome<()> {
        let (location, inside): (usize, Term) = (atoms.location(&lemma.unit), atoms.conjunction(&lemma.unit));
        if inside == Term::TRUE {
            self.unreached_until[location] = self.unreached_until[location].max(last);
        }
        let terms: &mut Terms = atoms.terms();
        let excluded: Term = terms.and(self.switches.get(last - 1).copied().unwrap_or(Term::TRUE), inside);
        let clause: Term = terms.not(excluded);
        self.solvers[location].assert(clause);
        Ok(())
    }

    fn has_bad_state(&mut self, atoms: &mut Atoms, frame: usize) -> Outcome<bool> {
        for location in 0..self.solvers.len() {
            let bad: Term = self.automaton.locations[location].bad;
            if bad != Term::FALSE && decided(self.check(atoms.terms(), frame, location, &[bad], &[])?)? {
                self.last = (location, None);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn meets(&mut self, atoms: &mut Atoms, frame: usize, unit: &[Lit]) -> Outcome<bool> {
        let (location, inside): (usize, Term) = (atoms.location(unit), atoms.conjunction(unit));
        Ok(self.check(atoms.terms(), frame, location, &[inside], &[])? != Answer::Unsat)
    }

    fn step(&mut self, atoms: &mut Atoms, frame: usize, unit: &[Lit], from_outside: bool) -> Outcome<Step> {
        let location: usize = atoms.location(unit);
        self.core = unit.iter().copied().filter(|&lit| matches!(atoms[lit], Atom::Location(_))).collect();
        for edge in self.edges_into(location) {
            let (from, mut given): (usize, Vec<Term>) =
                (self.automaton.edges[edge].from, vec![self.automaton.edges[edge].guard]);
            if from_outside && from == location {
                let inside: Term = atoms.conjunction(unit);
                given.push(atoms.terms().not(inside));
            }
            let before: Vec<Term> = self.before(atoms, edge, unit);
            // What earlier edges needed is free for this one.
            let (free, open): (Vec<_>, Vec<_>) =
                unit.iter().copied().zip(before).partition(|(lit, _)| self.core.contains(lit));
            given.extend(free.into_iter().map(|pair| pair.1));
            let assumptions: Vec<Term> =
                open.iter().map(|pair| pair.1).filter(|&condition| condition != Term::TRUE).collect();
            self.last = (from, Some(edge));
            match self.check(atoms.terms(), frame, from, &given, &assumptions)? {
                Answer::Sat => return Ok(Step::Reached),
                Answer::Unknown => return Ok(Step::Unknown),
                Answer::Unsat => self
                    .core
                    .extend(open.iter().filter(|pair| self.solvers[from].failed(pair.1)).map(|pair| pair.0)),
            }
        }
        Ok(Step::Blocked)
    }

    fn needed(&self, lit: Lit) -> bool {
        self.core.contains(&lit)
    }

    fn holds(&mut self, atoms: &mut Atoms, lit: Lit) -> bool {
        if let Atom::Location(location) = atoms[lit] {
            return location == self.last.0;
        }
        let condition: Term = atoms.condition(lit);
        self.solvers[self.last.0].holds(&atoms.problem.terms, condition)
    }

    fn point(&mut self, atoms: &mut Atoms, target: Option<&[Lit]>) -> Option<Point> {
        let conditions: Vec<Term> = match (target, self.last) {
            (Some(unit), (_, Some(edge))) => {
                [vec![self.automaton.edges[edge].guard], self.before(atoms, edge, unit)].concat()
            }
            (_, (location, _)) => vec![self.automaton.locations[location].bad],
        };
        let condition: Term = atoms.terms().all(conditions);
        let values: Vec<(Term, Bv)> =
            self.values(&atoms.problem.terms, &atoms.problem.terms.support([condition]));
        Some(Point {
            location: self.automaton.counter.map(|_| atoms.intern(Atom::Location(self.last.0))),
            condition,
            values,
        })
    }

    fn work(&self) -> u64 {
        self.solvers.iter().map(Smt::work).sum()
    }

    fn counterexample(&mut self, atoms: &mut Atoms, path: &[Unit]) -> Outcome<Evidence> {
        let problem: Arc<Problem> = atoms.problem.clone();
        let registers: Vec<Term> = self.automaton.registers.clone();
        let (initial, first): (Term, Term) =
            (self.automaton.initial(atoms.terms()), atoms.conjunction(&path[0]));
        let mut state: Term = atoms.terms().and(initial, first);
        let (mut start, mut frames): (TermMap<Value>, Vec<Vec<Value>>) = Default::default();
        for (position, unit) in path.iter().enumerate() {
            self.control.checkpoint()?;
            let (location, target): (usize, Option<&Unit>) = (atoms.location(unit), path.get(position + 1));
            self.find_step(atoms, location, state, target)?;
            let (now, inputs) =
                (self.values(&problem.terms, &registers), self.values(&problem.terms, &problem.inputs));
            let mut step: Tape = Tape::new(&problem.terms, problem.roots());
            now.iter().chain(&inputs).for_each(|(var, value)| step.set(*var, value.clone().into()));
            self.automaton.counter.iter().for_each(|&counter| {
                step.set(counter, self.automaton.locations[location].code.clone().into())
            });
            step.run();
            if position == 0 {
                start = now.into_iter().map(|(var, value)| (var, value.into())).collect();
            }
            frames.push(inputs.into_iter().map(|input| input.1.into()).collect());
            let data =
                problem.registers.iter().filter(|register| Some(register.var) != self.automaton.counter);
            let equalities: Vec<Term> =
                data.map(|register| atoms.terms().equals(register.var, step.bv(register.next))).collect();
            state = atoms.terms().all(equalities);
        }
        Ok(Evidence::Unsafe(Trace::stored(start, problem.inputs.clone(), frames)))
    }

    fn proof(&mut self, atoms: &mut Atoms, lemmas: &[Unit]) -> Outcome<Evidence> {
        let mut known: Vec<Vec<Known>> = self.known.clone();
        for unit in lemmas {
            let inside: Term = atoms.conjunction(unit);
            known[atoms.location(unit)]
                .push(Known { condition: atoms.terms().not(inside), text: atoms.lemma_text(unit) });
        }
        let (problem, automaton, usage) = (atoms.problem.clone(), self.automaton.clone(), self.usage.clone());
        Ok(WordProblem { problem, usage, automaton, encodings: self.encodings, known }.into_proof())
    }
}
