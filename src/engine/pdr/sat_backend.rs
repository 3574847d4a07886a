//! PDR's and CAR's back end on our SAT solver: one solver per frame, and one for lifting.

use std::sync::Arc;

use super::atoms::{Atom, Atoms, Unit};
use super::backend::{Backend, FOREVER, Point, Step};
use super::frames::Lemma;
use super::sat_encoding::SatEncoding;
use crate::circuit::{BitTrace, Blaster, Cnf, Lit, Netlist};
use crate::control::{Control, Outcome, Stop, give_up};
use crate::engine::Evidence;
use crate::evidence::{Induction, Invariant};
use crate::solver::sat::Solver;
use crate::term::{Bv, Term, TermMap};

/// Words may add this many gates, and as many again as the netlist has: every lemma's cone joins every query.
const SPARE_GATES: usize = 20_000;
/// Lifting repeats in the reverse order while that shrinks the cube; one pass solved fewer models.
const LIFTING_PASSES: usize = 3;
const EASY_CONFLICTS: u64 = 200;

/// An atom in the present and the next state.
#[derive(Clone, Copy)]
struct Image {
    now: Lit,
    next: Lit,
    /// `now` as a literal of the circuit, not of the CNF.
    gate: Lit,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Gate,
    Input,
    Latch(Lit),
    Signal(Lit),
}

/// Builds atoms over words, for the present and for the next state.
struct Words {
    bits: TermMap<Vec<Option<Lit>>>,
    now: Blaster,
    next: Blaster,
    nexts: TermMap<Term>,
}

pub struct SatBackend {
    encoding: Arc<SatEncoding>,
    pub netlist: Arc<Netlist>,
    cnf: Arc<Cnf>,
    solvers: Vec<Solver>,
    forever: Solver,
    lifter: Solver,
    /// The frame of the last query.
    last: usize,
    images: Vec<Option<Image>>,
    /// By CNF variable.
    roles: Vec<Role>,
    words: Option<Words>,
    /// Whether to refuse atoms that are costly in gates.
    thrifty: bool,
    /// Whether steps go backwards: units are assumed in the present state, lemmas speak of the next,
    /// and frame 0 holds the bad states.
    backward: bool,
    /// How many lemmas have been taken from the exchange; none once ours can no longer be shared.
    exchanged: Option<usize>,
    work: u64,
    pub work_limit: Option<u64>,
    control: Control,
}

impl SatBackend {
    /// The first atoms are the latches, in order.
    pub fn new(
        encoding: &Arc<SatEncoding>,
        atoms: &mut Atoms,
        thrifty: bool,
        backward: bool,
        control: &Control,
    ) -> SatBackend {
        let (netlist, cnf): (&Netlist, &Cnf) = (&encoding.netlist, &encoding.cnf);
        let encoded = |lit: Lit| -> Lit { cnf.get(lit).expect("roots are not eliminated") };
        let (mut images, mut roles): (Vec<Option<Image>>, Vec<Role>) =
            (Vec::new(), vec![Role::Gate; cnf.vars()]);
        netlist.inputs.iter().for_each(|input| roles[encoded(input.0).var()] = Role::Input);
        for latch in &netlist.latches {
            let atom: Lit =
                atoms.intern_with(Atom::Bit { var: latch.origin.0, index: latch.origin.1 }, latch.init);
            roles[encoded(latch.lit).var()] = Role::Latch(atom);
            images.push(Some(Image { now: encoded(latch.lit), next: encoded(latch.next), gate: latch.lit }));
        }
        for signal in &encoding.signals {
            roles[encoded(signal.lit).var()] =
                Role::Signal(atoms.intern_with(Atom::Signal(signal.lit), signal.init));
            images.push(Some(Image {
                now: encoded(signal.lit),
                next: encoded(signal.next),
                gate: signal.lit,
            }));
        }
        let mut forever: Solver = encoding.solver.clone();
        netlist.constraints.iter().for_each(|&constraint| forever.add_clause(cnf, &[encoded(constraint)]));
        let mut first: Solver = forever.clone();
        let inits = netlist.latches.iter().filter_map(|latch| Some(latch.lit.flip_if(!latch.init?)));
        let start: Vec<Lit> = if backward { vec![netlist.bad] } else { inits.collect() };
        start.into_iter().for_each(|lit| first.add_clause(cnf, &[encoded(lit)]));
        SatBackend {
            encoding: encoding.clone(),
            netlist: encoding.netlist.clone(),
            cnf: encoding.cnf.clone(),
            solvers: vec![first],
            forever,
            lifter: encoding.solver.clone(),
            last: 0,
            images,
            roles,
            words: None,
            thrifty,
            backward,
            exchanged: Some(0),
            work: 0,
            work_limit: None,
            control: control.clone(),
        }
    }

    fn solver(&self) -> &Solver {
        self.solvers.get(self.last).unwrap_or(&self.forever)
    }

    fn solve(&mut self, frame: usize, assumptions: &[Lit], temporary: &[&[Lit]]) -> Outcome<bool> {
        self.last = frame;
        let solver: &mut Solver = self.solvers.get_mut(frame).unwrap_or(&mut self.forever);
        let conflicts: u64 = if self.work_limit.is_some() { EASY_CONFLICTS } else { u64::MAX };
        let answer: Option<bool> =
            solver.solve_within(&self.cnf, assumptions, temporary, conflicts, &self.control)?;
        self.work += 100 + std::mem::take(&mut solver.ticks);
        answer
            .filter(|_| self.work_limit.is_none_or(|limit| self.work <= limit))
            .map_or_else(|| give_up("work limit reached"), Ok)
    }

    fn image(&self, lit: Lit) -> Image {
        let Image { now, next, gate } =
            self.images[lit.var()].expect("units are accepted before they are used");
        Image {
            now: now.flip_if(lit.is_negated()),
            next: next.flip_if(lit.is_negated()),
            gate: gate.flip_if(lit.is_negated()),
        }
    }

    /// A unit's literal where a step looks for it.
    fn target(&self, lit: Lit) -> Lit {
        if self.backward { self.image(lit).now } else { self.image(lit).next }
    }

    /// The clause that excludes `unit` from the states that steps start from.
    fn clause(&self, unit: &[Lit]) -> Vec<Lit> {
        unit.iter()
            .map(|&lit| !if self.backward { self.image(lit).next } else { self.image(lit).now })
            .collect()
    }

    /// The clause that excludes `unit`, over the circuit.
    pub fn gate_clause(&self, unit: &[Lit]) -> Vec<Lit> {
        unit.iter().map(|&lit| !self.image(lit).gate).collect()
    }

    fn encoded(&self, lit: Lit) -> Lit {
        self.cnf.get(lit).expect("roots are not eliminated")
    }

    fn is_set(&self, lit: Lit) -> bool {
        self.solver().value(self.encoded(Lit::of(lit.var()))).unwrap_or(false) != lit.is_negated()
    }

    /// The state that the last model steps to, as a cube.
    pub fn successor(&mut self) -> Unit {
        let mut values: Vec<u64> = vec![0; self.netlist.circuit.size()];
        for lit in self
            .netlist
            .inputs
            .iter()
            .map(|input| input.0)
            .chain(self.netlist.latches.iter().map(|latch| latch.lit))
        {
            values[lit.var()] = self.is_set(lit).into();
        }
        self.netlist.circuit.simulate(&mut values);
        self.work += values.len() as u64;
        self.netlist
            .latches
            .iter()
            .enumerate()
            .map(|(atom, latch)| Lit::of(atom).flip_if(latch.next.lanes(&values) & 1 == 0))
            .collect()
    }

    fn words(&mut self, atoms: &Atoms) -> &mut Words {
        self.words.get_or_insert_with(|| {
            let (bits, positions) =
                (self.netlist.register_bits(&atoms.problem), self.netlist.latch_positions());
            let next_of = |lit: Lit| {
                positions[lit.var()]
                    .map_or(lit, |p| self.netlist.latches[p as usize].next.flip_if(lit.is_negated()))
            };
            let (mut now, mut next): (Blaster, Blaster) = Default::default();
            for (&var, word) in &bits {
                let word: Vec<Lit> = word.iter().map(|bit| bit.unwrap_or(Lit::FALSE)).collect();
                now.bind(var, &word);
                next.bind(var, &word.into_iter().map(next_of).collect::<Vec<Lit>>());
            }
            Words { bits, now, next, nexts: atoms.problem.nexts() }
        })
    }

    /// Builds the gates for an atom, unless it reads bits outside the cone of influence or costs too much.
    fn define(&mut self, atoms: &mut Atoms, atom: Lit) -> Option<Image> {
        let (condition, thrifty): (Term, bool) = (atoms.condition(atom), self.thrifty);
        let crowded: bool =
            self.netlist.circuit.size() > 2 * self.encoding.netlist.circuit.size() + SPARE_GATES;
        let (terms, bits) = (&atoms.problem.terms, &self.words(atoms).bits);
        let is_whole = |var: &Term| bits[var].iter().all(Option::is_some);
        let possible: bool = match atoms[atom] {
            Atom::Bit { var, index } => bits[&var][index as usize].is_some(),
            _ => {
                let support: Vec<Term> = terms.support([condition]);
                let costly: bool = crowded
                    || support.len() > 2
                    || terms.cone([condition]).into_iter().any(|term| terms.is_nonlinear(term));
                support.iter().all(is_whole) && !(thrifty && costly)
            }
        };
        let (words, circuit) =
            (self.words.as_mut().filter(|_| possible)?, &mut Arc::make_mut(&mut self.netlist).circuit);
        let gate: Lit = words.now.blast(terms, condition, circuit, &Control::default()).ok()?[0];
        let next: Lit = words.next.blast(terms, condition, circuit, &Control::default()).ok()?[0];
        let cnf: &mut Cnf = Arc::make_mut(&mut self.cnf);
        let image: Image = Image { now: cnf.encode(circuit, gate), next: cnf.encode(circuit, next), gate };
        self.roles.resize(cnf.vars(), Role::Gate);
        Some(image)
    }
}

impl Backend for SatBackend {
    fn add_frame(&mut self, _: &mut Atoms) {
        self.work += 10 * self.cnf.vars() as u64;
        self.solvers.push(self.forever.clone());
    }

    fn add_lemma(&mut self, _: &mut Atoms, lemma: &Lemma, first: usize, last: usize) -> Outcome<()> {
        let (clause, end): (Vec<Lit>, usize) =
            (self.clause(&lemma.unit), last.min(self.solvers.len() - 1) + 1);
        for solver in
            self.solvers[first..end].iter_mut().chain((last == FOREVER).then_some(&mut self.forever))
        {
            solver.add_lemma(&self.cnf, &clause, lemma.id);
        }
        if last == FOREVER {
            // A later lemma may rest on this one, so sharing ends with the first that others cannot read.
            self.exchanged.take_if(|_| lemma.unit.iter().any(|lit| lit.var() >= self.netlist.latches.len()));
            if self.exchanged.is_some() && first > 1 {
                self.encoding.bits.exchange.publish(self.gate_clause(&lemma.unit));
            }
        }
        Ok(())
    }

    fn retire(&mut self, lemma: &Lemma, last: usize) {
        self.solvers[1..=last].iter_mut().for_each(|solver| solver.retire(lemma.id));
    }

    fn has_bad_state(&mut self, _: &mut Atoms, frame: usize) -> Outcome<bool> {
        self.solve(frame, &[self.encoded(self.netlist.bad)], &[])
    }

    fn meets(&mut self, _: &mut Atoms, frame: usize, unit: &[Lit]) -> Outcome<bool> {
        self.solve(frame, &unit.iter().map(|&lit| self.image(lit).now).collect::<Vec<Lit>>(), &[])
    }

    fn step(&mut self, _: &mut Atoms, frame: usize, unit: &[Lit], from_outside: bool) -> Outcome<Step> {
        let assumptions: Vec<Lit> = unit.iter().map(|&lit| self.target(lit)).collect();
        let reached: bool = match from_outside {
            true => self.solve(frame, &assumptions, &[&self.clause(unit)])?,
            false => self.solve(frame, &assumptions, &[])?,
        };
        Ok(if reached { Step::Reached } else { Step::Blocked })
    }

    fn needed(&self, lit: Lit) -> bool {
        self.solver().failed(self.target(lit))
    }

    fn holds(&mut self, _: &mut Atoms, lit: Lit) -> bool {
        self.solver().value(self.image(lit).now) == Some(true)
    }

    fn lift(&mut self, atoms: &mut Atoms, target: Option<&[Lit]>, thorough: bool) -> Outcome<Option<Unit>> {
        let mut missed: Vec<Lit> =
            self.netlist.constraints.iter().map(|&constraint| !self.encoded(constraint)).collect();
        match target {
            Some(unit) => missed.extend(unit.iter().map(|&lit| !self.image(lit).next)),
            None => missed.push(!self.encoded(self.netlist.bad)),
        }
        self.lifter.pin_domain(&self.cnf, &missed);
        let (mut inputs, mut latches, mut cube): (Vec<Lit>, Unit, Unit) = Default::default();
        for &var in self.lifter.domain() {
            let (role, plain): (Role, Lit) = (self.roles[var as usize], Lit::of(var as usize));
            let is_false = || self.solver().value(plain) != Some(true);
            match role {
                Role::Gate => {}
                Role::Input => inputs.push(plain.flip_if(is_false())),
                Role::Latch(atom) => latches.push(atom.flip_if(is_false())),
                Role::Signal(atom) => cube.push(atom.flip_if(is_false())),
            }
        }
        // The deepest signals first: a core then names one gate instead of the latches under it.
        cube.sort_unstable_by_key(|&lit| !lit.0);
        atoms.sort_by_falling_activity(&mut latches);
        cube.extend(latches);
        for _ in 0..if thorough { LIFTING_PASSES } else { 1 } {
            let assumptions: Vec<Lit> =
                inputs.iter().copied().chain(cube.iter().map(|&lit| self.image(lit).now)).collect();
            if self.lifter.solve(&self.cnf, &assumptions, &[&missed], &self.control)? {
                return Err(Stop::Fault("a predecessor does not reach its target".into()));
            }
            let before: usize = cube.len();
            cube.retain(|&lit| self.lifter.failed(self.image(lit).now));
            cube.reverse();
            if cube.len() == before {
                break;
            }
        }
        self.work += std::mem::take(&mut self.lifter.ticks);
        Ok(Some(cube))
    }

    fn point(&mut self, atoms: &mut Atoms, target: Option<&[Lit]>) -> Option<Point> {
        let reached: Term = match target {
            Some(unit) if unit.iter().any(|&lit| matches!(atoms[lit], Atom::Signal(_))) => return None,
            Some(unit) => {
                let (now, words): (Term, &mut Words) = (atoms.conjunction(unit), self.words(atoms));
                atoms.terms().substitute(now, &mut words.nexts)
            }
            None => atoms.problem.bad,
        };
        let constraints: Vec<Term> = atoms.problem.constraints.clone();
        let condition: Term = atoms.terms().all(constraints.into_iter().chain([reached]));
        self.words(atoms);
        let inputs: Vec<bool> = self.netlist.inputs.iter().map(|input| self.is_set(input.0)).collect();
        let inputs =
            self.netlist.input_words(&atoms.problem, &inputs).into_iter().map(|value| value.bv().clone());
        let word = |bits: &[Option<Lit>]| {
            Bv::from_bits(bits.iter().map(|bit| bit.is_some_and(|lit| self.is_set(lit))))
        };
        let registers = self.words.as_ref()?.bits.iter().map(|(&var, bits)| (var, word(bits)));
        let values: Vec<(Term, Bv)> =
            atoms.problem.inputs.iter().copied().zip(inputs).chain(registers).collect();
        self.work += 100 * atoms.usage.size as u64;
        Some(Point { location: None, condition, values })
    }

    fn accepts(&mut self, atoms: &mut Atoms, unit: &[Lit]) -> bool {
        self.images.resize(atoms.count(), None);
        unit.iter().all(|lit| {
            if self.images[lit.var()].is_none() {
                self.images[lit.var()] = self.define(atoms, Lit::of(lit.var()));
            }
            self.images[lit.var()].is_some()
        })
    }

    fn focus(&mut self, frame: usize, unit: Option<&[Lit]>) {
        let Some(unit) = unit else { return self.solvers[frame].unpin_domain() };
        let roots: Vec<Lit> =
            unit.iter().flat_map(|&lit| [self.image(lit).now, self.image(lit).next]).collect();
        self.solvers[frame].pin_domain(&self.cnf, &roots);
    }

    fn exchange(&mut self, frames: usize) -> Vec<Unit> {
        let exchange = &self.encoding.bits.exchange;
        exchange.report_bug_free(frames);
        let lemmas: Vec<Vec<Lit>> = self.exchanged.map_or_else(Vec::new, |taken| exchange.lemmas_from(taken));
        self.exchanged = self.exchanged.map(|taken| taken + lemmas.len());
        let atom = |&lit: &Lit| match self.roles[self.encoded(lit).var()] {
            Role::Latch(atom) => atom.flip_if(!lit.is_negated()),
            _ => unreachable!("shared lemmas are over latches"),
        };
        lemmas.iter().map(|clause| clause.iter().map(atom).collect()).collect()
    }

    fn work(&self) -> u64 {
        self.work
    }

    fn counterexample(&mut self, atoms: &mut Atoms, path: &[Unit]) -> Outcome<Evidence> {
        let inits = (0..self.netlist.latches.len())
            .map(Lit::of)
            .filter_map(|atom| Some(atom.flip_if(!atoms.initially(atom)?)));
        let (mut state, mut trace): (Unit, BitTrace) =
            (inits.chain(path[0].iter().copied()).collect(), BitTrace::default());
        for target in path[1..].iter().map(Some).chain([None]) {
            let mut assumptions: Vec<Lit> = state.iter().map(|&lit| self.image(lit).now).collect();
            match target {
                Some(unit) => assumptions.extend(unit.iter().map(|&lit| self.image(lit).next)),
                None => assumptions.push(self.encoded(self.netlist.bad)),
            }
            if !self.solve(FOREVER, &assumptions, &[])? {
                return Err(Stop::Fault("a chain of obligations has no concrete trace".into()));
            }
            if trace.frames.is_empty() {
                trace.initial = self.netlist.latches.iter().map(|latch| self.is_set(latch.lit)).collect();
            }
            trace.frames.push(self.netlist.inputs.iter().map(|input| self.is_set(input.0)).collect());
            state = self.successor();
        }
        Ok(self.encoding.bits.counterexample(&trace))
    }

    fn proof(&mut self, atoms: &mut Atoms, lemmas: &[Unit]) -> Outcome<Evidence> {
        let mut shown: Invariant = Invariant::default();
        lemmas.iter().for_each(|unit| shown.add(|| atoms.lemma_text(unit)));
        let clauses: Vec<Vec<Lit>> = lemmas.iter().map(|unit| self.gate_clause(unit)).collect();
        Ok(self.encoding.bits.proof((*self.netlist).clone(), clauses, Induction::default(), shown).into())
    }
}
