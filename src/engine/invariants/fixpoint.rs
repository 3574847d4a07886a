//! Weakens the candidates of every location until no edge breaks them.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;

use super::cell::{Cell, Source};
use super::templates::{self, Samples};
use super::{Known, WordProblem};
use crate::control::{Control, Outcome};
use crate::solver::{Answer, Precision, Smt};
use crate::system::Edge;
use crate::term::{Bv, Linear, Op, Reading, Tape, Term, TermMap, TermSet, Terms};

/// More numbers than this at one location make too many candidates.
const MOST_NUMBERS: usize = 24;
const FEW_REGISTERS: usize = 8;

struct Place {
    cells: Vec<Cell>,
    /// The registers that the candidates may read.
    tracked: Vec<Term>,
    /// Evaluates the cases and the predicates.
    state: Tape,
}

struct Fixpoint<'a> {
    words: &'a mut WordProblem,
    places: Vec<Place>,
    /// The automaton's edges, after one from nowhere into the initial location.
    edges: Vec<Edge>,
    thresholds: Vec<BigInt>,
    smt: Smt,
}

const NOWHERE: usize = usize::MAX;

/// Adds what can be proved with the locations split by `split`. Says whether the bad states are now excluded.
pub(super) fn strengthen(
    words: &mut WordProblem,
    samples: &Samples,
    split: Term,
    polytopes_only: bool,
    control: &Control,
) -> Outcome<bool> {
    let places: Vec<Place> = samples
        .iter()
        .enumerate()
        .map(|(location, states)| Place::new(words, location, states, split, polytopes_only))
        .collect();
    let mut smt: Smt = Smt::new(words.encodings, &words.usage, control);
    (smt.precision, smt.retries) = (Precision::Relaxed, 0);
    let updates: TermMap<Term> = words
        .automaton
        .registers
        .iter()
        .map(|&var| (var, var))
        .chain(words.automaton.start.iter().copied())
        .collect();
    let start: Option<Edge> =
        (!words.automaton.harmless[0]).then_some(Edge { from: NOWHERE, to: 0, guard: Term::TRUE, updates });
    let edges: Vec<Edge> = start.into_iter().chain(words.automaton.edges.iter().cloned()).collect();
    let thresholds: Vec<BigInt> = words.problem.thresholds();
    let mut fixpoint: Fixpoint = Fixpoint { words, places, edges, thresholds, smt };
    let mut pending: BTreeSet<usize> = (0..fixpoint.edges.len()).collect();
    while let Some(edge) = pending.pop_first() {
        while fixpoint.weaken_across(edge)? {
            let changed: usize = fixpoint.edges[edge].to;
            pending.extend(
                fixpoint.edges.iter().positions(|other| other.from == changed).filter(|&other| other != edge),
            );
        }
    }
    fixpoint.conclude()
}

impl Place {
    fn new(
        words: &mut WordProblem,
        location: usize,
        states: &[Vec<Bv>],
        split: Term,
        polytopes_only: bool,
    ) -> Place {
        let (tests, hints): (Vec<Term>, Vec<Term>) =
            (templates::predicates(words, location), templates::hints(words, location));
        let WordProblem { problem, usage, automaton, .. } = words;
        let (terms, live): (&mut Terms, &[Term]) =
            (&mut Arc::make_mut(problem).terms, &automaton.locations[location].live);
        // A dead register can still be what ties live ones together, so a few of them are kept.
        let live: &[Term] = if automaton.registers.len() <= FEW_REGISTERS && location > 0 && !live.is_empty()
        {
            &automaton.registers
        } else {
            live
        };
        let is_number = |&&var: &&Term| (2..=64).contains(&terms.width(var));
        let numbers: Vec<Reading> =
            live.iter().filter(is_number).take(MOST_NUMBERS).map(|&var| usage.reading(terms, var)).collect();
        let forms: Vec<Linear> = templates::forms(terms, usage, &numbers, &tests);
        let predicates: Vec<Term> = tests
            .iter()
            .filter(|_| !polytopes_only)
            .flat_map(|&test| [test, terms.not(test)])
            .chain(hints)
            .collect();
        let applies: bool = terms.support([split]).iter().all(|var| live.contains(var));
        let cases: Vec<Term> = match split {
            _ if automaton.harmless[location] || !applies => Vec::new(),
            Term::TRUE => vec![split],
            _ => vec![split, terms.not(split)],
        };
        let mut state: Tape = Tape::new(terms, live.iter().chain(&cases).chain(&predicates).copied());
        let mut cells: Vec<Cell> =
            cases.iter().map(|&case| Cell::new(terms, case, &numbers, &forms, predicates.clone())).collect();
        // Where the split means nothing, the location still has to pass on what the others learn.
        if !applies && !automaton.harmless[location] {
            state.extend(terms, [Term::TRUE]);
            cells.push(Cell::new(terms, Term::TRUE, &numbers, &forms, predicates));
        }
        for cell in &mut cells {
            if usage.bitwise_operations > 0 && !polytopes_only {
                cell.track_bits();
            }
            let mut feed = |cell: &mut Cell| -> Vec<Vec<BigInt>> {
                let point = |sample: &Vec<Bv>| -> Option<Vec<BigInt>> {
                    automaton
                        .registers
                        .iter()
                        .zip(sample)
                        .for_each(|(&var, value)| state.set(var, value.clone().into()));
                    state.run();
                    state
                        .holds(cell.case)
                        .then(|| cell.absorb(&state, None, |predicate| state.holds(predicate)))?;
                    Some(numbers.iter().map(|number| state.bv(number.term).read(number.signed)).collect())
                };
                states.iter().filter_map(point).collect()
            };
            let points: Vec<Vec<BigInt>> = feed(cell);
            // An equation that holds without wrapping is two faces, which are easier to use than a congruence.
            let exact: Vec<(Linear, u32)> =
                cell.affine().into_iter().filter(|(form, _)| form.parts.len() > 1).collect();
            exact.iter().for_each(|(form, _)| cell.add_form(&form.primitive().1));
            if !exact.is_empty() {
                feed(cell);
            }
            if usage.nonlinear_operations > 0 && !polytopes_only {
                let polynomials: Vec<Term> = templates::polynomials(terms, &numbers, &points);
                state.extend(terms, polynomials.iter().copied());
                cell.add_predicates(polynomials);
            }
        }
        Place { cells, tracked: live.to_vec(), state }
    }
}

impl Fixpoint<'_> {
    fn terms(&mut self) -> &mut Terms {
        &mut Arc::make_mut(&mut self.words.problem).terms
    }

    fn candidates(&mut self, location: usize) -> Vec<(usize, Source, Known)> {
        let terms: &mut Terms = &mut Arc::make_mut(&mut self.words.problem).terms;
        let of_cell = |(index, cell): (usize, &Cell)| {
            cell.lemmas(terms).into_iter().map(move |(source, known)| (index, source, known))
        };
        self.places[location].cells.iter().enumerate().flat_map(of_cell).collect()
    }

    fn assumed(&mut self, location: usize) -> Vec<Term> {
        if location == NOWHERE {
            return Vec::new();
        }
        let candidates = self.candidates(location).into_iter().map(|candidate| candidate.2.condition);
        self.words.known[location].iter().map(|known| known.condition).chain(candidates).collect()
    }

    fn after(&mut self, edge: usize, term: Term) -> Term {
        Arc::make_mut(&mut self.words.problem).terms.substitute(term, &mut self.edges[edge].updates)
    }

    fn check(&mut self, given: &[Term], assumptions: &[Term]) -> Outcome<Answer> {
        self.smt.check(&self.words.problem.terms, given, assumptions)
    }

    /// Looks for a step along `edge` that breaks a candidate, and says whether any had to be weakened.
    fn weaken_across(&mut self, edge: usize) -> Outcome<bool> {
        let Edge { from, to, guard, .. } = self.edges[edge];
        let given: Vec<Term> = [self.assumed(from), vec![guard]].concat();
        let mut claims: Vec<(usize, Source, Term, Term)> = self
            .candidates(to)
            .into_iter()
            .map(|(cell, source, known)| (cell, source, known.condition, self.after(edge, known.condition)))
            .collect();
        claims.retain(|claim| claim.3 != Term::TRUE && !given.contains(&claim.3));
        self.smt.observe(self.places[to].tracked.iter().map(|var| self.edges[edge].updates[var]).collect());
        // All at once is usually quickest; if that is too hard, each is asked about alone.
        let mut groups: Vec<&[(usize, Source, Term, Term)]> = vec![&claims];
        while let Some(group) = groups.pop() {
            let all: Term = self.terms().all(group.iter().map(|claim| claim.3));
            let broken: Term = self.terms().not(all);
            let failed: Vec<_> = match self.check(&[&given[..], &[broken]].concat(), &[])? {
                Answer::Unsat => continue,
                Answer::Unknown if group.len() > 1 => {
                    groups.extend(group.chunks(group.len().div_ceil(4)));
                    continue;
                }
                Answer::Unknown => group.iter().collect(),
                Answer::Sat => {
                    let failed: Vec<_> = group
                        .iter()
                        .filter(|claim| !self.smt.holds(&self.words.problem.terms, claim.3))
                        .collect();
                    self.absorb_model(edge);
                    failed
                }
            };
            // A relaxed model can break a candidate that its own values satisfy; that one has to go too.
            let left: TermSet =
                self.candidates(to).into_iter().map(|candidate| candidate.2.condition).collect();
            for &(cell, source, lemma, _) in failed.into_iter().filter(|claim| left.contains(&claim.2)) {
                self.places[to].cells[cell].give_up(source, lemma);
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn absorb_model(&mut self, edge: usize) {
        let (terms, Edge { to, updates, .. }): (&Terms, &Edge) =
            (&self.words.problem.terms, &self.edges[edge]);
        let Place { cells, tracked, state } = &mut self.places[*to];
        for &var in &*tracked {
            state.set(var, self.smt.value(terms, updates[&var]).into());
        }
        state.run();
        // The model's products are only bounded, so its values say nothing about a polynomial.
        let is_polynomial = |predicate: Term| {
            terms
                .cone([predicate])
                .into_iter()
                .any(|term| terms[term].op == Op::Mul && terms.is_nonlinear(term))
        };
        let is_live = |predicate: Term| terms.support([predicate]).iter().all(|var| tracked.contains(var));
        for cell in cells.iter_mut().filter(|cell| state.holds(cell.case)) {
            cell.absorb(state, Some(&self.thresholds), |predicate| {
                state.holds(predicate) || is_polynomial(predicate) || !is_live(predicate)
            });
        }
    }

    /// Moves the candidates, now inductive, to what is known: all of them, or those that a proof needs.
    fn conclude(mut self) -> Outcome<bool> {
        for location in 0..self.places.len() {
            let candidates = self.candidates(location).into_iter().map(|candidate| candidate.2);
            let known: Vec<Known> = std::mem::take(&mut self.words.known[location]);
            self.words.known[location] =
                known.into_iter().chain(candidates).unique_by(|known| known.condition).collect();
        }
        let goals = self
            .words
            .automaton
            .locations
            .iter()
            .enumerate()
            .map(|(location, here)| (location, vec![here.bad]));
        let (mut duties, roots): (Vec<(usize, Vec<Term>)>, usize) = (goals.collect(), self.places.len());
        let mut needed: Vec<TermSet> = vec![TermSet::default(); roots];
        (self.smt.precision, self.smt.retries) = (Precision::Exact, 1);
        let mut done: usize = 0;
        while let Some((location, given)) = duties.get(done).cloned() {
            let (old, open): (Vec<Term>, Vec<Term>) = self.words.known[location]
                .iter()
                .map(|known| known.condition)
                .partition(|lemma| needed[location].contains(lemma));
            let refuted: bool = self.check(&[given, old].concat(), &open)? == Answer::Unsat;
            if !refuted && done < roots {
                self.drop_implied()?;
                return Ok(false);
            }
            for lemma in
                open.into_iter().filter(|&lemma| !refuted || self.smt.failed(lemma)).collect::<Vec<Term>>()
            {
                needed[location].insert(lemma);
                for edge in (0..self.edges.len())
                    .filter(|&edge| self.edges[edge].to == location && self.edges[edge].from != NOWHERE)
                    .collect::<Vec<usize>>()
                {
                    let after: Term = self.after(edge, lemma);
                    duties
                        .push((self.edges[edge].from, vec![self.edges[edge].guard, self.terms().not(after)]));
                }
            }
            done += 1;
        }
        self.words
            .known
            .iter_mut()
            .zip(needed)
            .for_each(|(known, needed)| known.retain(|lemma| needed.contains(&lemma.condition)));
        Ok(true)
    }

    /// Most candidates follow from the others, and would only slow later queries down.
    fn drop_implied(&mut self) -> Outcome<()> {
        (self.smt.precision, self.smt.retries) = (Precision::Relaxed, 0);
        for location in 0..self.places.len() {
            for position in (0..self.words.known[location].len()).rev() {
                let mut given: Vec<Term> =
                    self.words.known[location].iter().map(|known| known.condition).collect();
                given[position] = self.terms().not(given[position]);
                if self.check(&given, &[])? == Answer::Unsat {
                    self.words.known[location].remove(position);
                }
            }
        }
        Ok(())
    }
}
