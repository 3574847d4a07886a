//! Turns a trace of an approximation into a real one, or refines the abstraction so that it goes away.

use std::sync::Arc;

use itertools::Itertools;

use super::abstraction::{Abstraction, Approximation};
use super::{Problem, Register, Simulator, State, Trace};
use crate::control::{Control, Outcome, give_up};
use crate::term::{Array, Bv, Node, Op, Tape, Term, TermMap, Value};

/// How many wrong values are tried, the latest first, in search of those that the trace depends on.
const MOST_SUSPECTS: usize = 300;

/// A hole whose value in one frame is not what its operation gives.
struct Lie {
    frame: usize,
    term: Term,
    hole: Term,
    truth: Bv,
}

/// An abstract trace, evaluated in every frame.
struct Inspection<'a> {
    concrete: &'a Problem,
    approximation: &'a Approximation,
    registers: TermMap<Register>,
    frames: Vec<Tape>,
    /// Per frame, the cells that the reads ask of arrays that nothing defines.
    chosen: Vec<TermMap<Array>>,
}

impl Problem {
    fn is_counterexample(&self, trace: &Trace) -> bool {
        let states: Vec<State> = self.states();
        let simulator: Simulator =
            Simulator::new(&self.terms, &states, self.constraints.iter().copied().chain([self.bad]));
        let verdict = |_, tape: &mut Tape| {
            if self.constraints.iter().all(|&c| tape.holds(c)) {
                tape.holds(self.bad).then_some(true)
            } else {
                Some(false)
            }
        };
        simulator.play(&self.terms, &states, trace, verdict) == Some(true)
    }
}

impl Inspection<'_> {
    fn value(&self, term: Term, frame: usize) -> Bv {
        self.frames[frame].bv(self.approximation.images[&term][0])
    }

    /// What a read really gives: it is followed back through writes and frames to where its cell comes from.
    fn read(&mut self, read: Term, mut frame: usize) -> Bv {
        let [mut array, index, _]: [Term; 3] = self.concrete.terms[read].args;
        let (index, claimed): (Bv, Bv) = (self.value(index, frame), self.value(read, frame));
        loop {
            let Node { op, sort, args: [a, b, c] } = self.concrete.terms[array];
            match (op, self.registers.get(&array)) {
                (Op::Fill, _) => return self.value(a, frame),
                (Op::Write, _) if self.value(b, frame) == index => return self.value(c, frame),
                (Op::Write, _) => array = a,
                (Op::Ite, _) => array = if self.value(a, frame).is_zero() { c } else { b },
                (_, Some(register)) if frame > 0 => (array, frame) = (register.next, frame - 1),
                (_, Some(&Register { init: Some(init), .. })) => array = init,
                _ => {
                    let asked: &mut Array = self.chosen[frame]
                        .entry(array)
                        .or_insert_with(|| Array::filled(Bv::zero(sort.width)));
                    return asked.cells.entry(index).or_insert(claimed).clone();
                }
            }
        }
    }

    fn lies(&mut self) -> Vec<Lie> {
        let holes = (0..self.frames.len()).cartesian_product(&self.approximation.holes);
        let lie = |(frame, &(term, hole)): (usize, &(Term, Term))| -> Option<Lie> {
            let Node { op, sort, args: [a, b, _] } = self.concrete.terms[term];
            let truth: Bv = match op {
                Op::Eq => return None,
                Op::Read => self.read(term, frame),
                _ => Bv::apply(op, sort.width, &self.value(a, frame), &self.value(b, frame)),
            };
            (truth != self.value(term, frame)).then_some(Lie { frame, term, hole, truth })
        };
        holes.filter_map(lie).collect()
    }

    /// The same choices as a trace of `problem`, with the `corrections` made.
    fn trace(&self, problem: &Problem, corrections: &[&Lie]) -> Trace {
        let value = |var: Term, frame: usize| -> Value {
            match corrections.iter().find(|lie| (lie.hole, lie.frame) == (var, frame)) {
                Some(lie) => lie.truth.clone().into(),
                None if !problem.terms[var].sort.is_array() => self.frames[frame].get(var),
                None => self.chosen[frame].get(&var).map_or(Value::zero(problem.terms[var].sort), |asked| {
                    let mut array: Array = Array::filled(asked.default.clone());
                    asked.cells.iter().for_each(|(index, cell)| array.write(index.clone(), cell.clone()));
                    Value::Array(Arc::new(array))
                }),
            }
        };
        let frames = (0..self.frames.len())
            .map(|frame| problem.inputs.iter().map(|&input| value(input, frame)).collect());
        Trace::stored(
            problem.registers.iter().map(|r| (r.var, value(r.var, 0))).collect(),
            problem.inputs.clone(),
            frames.collect(),
        )
    }
}

impl Abstraction {
    /// Returns a counterexample of the concrete problem, or none after refining.
    pub fn concretise(
        &mut self,
        approximation: &Approximation,
        trace: &Trace,
        control: &Control,
    ) -> Outcome<Option<Trace>> {
        let (abstracted, concrete): (&Problem, &Problem) = (&approximation.problem, &self.concrete);
        let vars = [abstracted, concrete]
            .into_iter()
            .flat_map(|p| p.inputs.iter().copied().chain(p.registers.iter().map(|r| r.var)));
        let watched = approximation
            .images
            .values()
            .flat_map(|cells| cells.iter().copied())
            .chain(vars)
            .chain([abstracted.bad]);
        let (states, mut frames): (Vec<State>, Vec<Tape>) = (abstracted.states(), Vec::new());
        Simulator::new(&abstracted.terms, &states, watched).play(
            &abstracted.terms,
            &states,
            trace,
            |_, tape| {
                frames.push(tape.clone());
                tape.holds(abstracted.bad).then_some(())
            },
        );
        let registers: TermMap<Register> =
            concrete.registers.iter().map(|&register| (register.var, register)).collect();
        let mut inspection: Inspection = Inspection {
            concrete,
            approximation,
            registers,
            chosen: vec![TermMap::default(); frames.len()],
            frames,
        };
        let lies: Vec<Lie> = inspection.lies();
        let real: Trace = inspection.trace(concrete, &[]);
        if concrete.is_counterexample(&real) {
            return Ok(Some(real));
        }

        let last: usize = inspection.frames.len() - 1;
        let is_read = |lie: &Lie| concrete.terms[lie.term].op == Op::Read;
        let suspects: Vec<&Lie> = lies
            .iter()
            .rev()
            .filter(|lie| !self.prophecies.contains(&(lie.term, last - lie.frame)))
            .collect();
        let mut culprits: Vec<&Lie> = Vec::new();
        for &lie in suspects.iter().take(MOST_SUSPECTS) {
            control.checkpoint()?;
            if !culprits.iter().any(|known| known.term == lie.term)
                && !abstracted.is_counterexample(&inspection.trace(abstracted, &[lie]))
            {
                culprits.push(lie);
            }
        }
        if culprits.is_empty() {
            culprits.push(
                suspects
                    .first()
                    .map_or_else(|| give_up("an equality of large arrays cannot be decided"), Ok)?,
            );
        }
        let (reads, operators): (Vec<&Lie>, Vec<&Lie>) = culprits.into_iter().partition(|lie| is_read(lie));
        self.prophecies.extend(reads.first().map(|lie| (lie.term, last - lie.frame)));
        self.restored.extend(operators.iter().map(|lie| lie.term));
        Ok(None)
    }
}
