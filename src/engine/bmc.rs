//! Bounded model checking on CaDiCaL.

use super::{BitProblem, Evidence, loop_free};
use crate::circuit::Lit;
use crate::control::{Control, Outcome, Stop, give_up};
use crate::evidence::{Induction, Invariant};
use crate::solver::Paths;

/// The first effort for showing that no longer loop-free path exists.
const THRESHOLD_CONFLICTS: i32 = 2000;
/// The completeness threshold is looked for at every depth up to this, and more and more rarely beyond.
const DENSE_THRESHOLD: usize = 4;
const GLANCE_DEPTH: usize = 10;
const GLANCE_CONFLICTS: i32 = 300;
const GLANCE_GATES: usize = 100_000;

#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub depth: Option<usize>,
    /// How many depths one query may cover. Only 1 guarantees the shortest counterexample.
    pub stride: usize,
    /// Whether to look for the completeness threshold.
    pub prove: bool,
}

/// Searches for counterexamples, one stretch of depths after another.
pub(super) struct Search<'a> {
    bits: &'a BitProblem,
    paths: Paths<'a>,
    /// How many frames are known to be free of bad states.
    frames: usize,
}

impl<'a> Search<'a> {
    pub fn new(bits: &'a BitProblem, control: &Control) -> Search<'a> {
        Search { bits, paths: Paths::new(&bits.netlist, true, control), frames: 0 }
    }

    /// Goes on frame by frame until there are `frames`, or one takes more than `conflicts`.
    pub fn extend_to(&mut self, frames: usize, conflicts: Option<i32>) -> Outcome<Option<Evidence>> {
        while self.frames < frames {
            match self.extend(1, conflicts) {
                Ok(None) => {}
                Err(Stop::GaveUp(_)) => break,
                outcome => return outcome,
            }
        }
        Ok(None)
    }

    /// Looks for a counterexample that ends in one of the next `count` frames.
    fn extend(&mut self, count: usize, conflicts: Option<i32>) -> Outcome<Option<Evidence>> {
        let (netlist, end) = (&*self.bits.netlist, self.frames + count);
        let (mut failures, mut legal): (Vec<Lit>, Lit) = (Vec::new(), Lit::TRUE);
        self.paths.constrain(&[], self.frames);
        for frame in self.frames..end {
            // A counterexample that ends early need not keep the constraints of later frames.
            let constraints: Vec<Lit> =
                netlist.constraints.iter().map(|&lit| self.paths.unroller.at(lit, frame)).collect();
            if frame > self.frames {
                let all: Lit = self.paths.unroller.circuit.all(&constraints);
                legal = self.paths.unroller.circuit.and(legal, all);
            }
            if frame >= self.bits.exchange.bug_free_frames() {
                let bad: Lit = self.paths.unroller.at(netlist.bad, frame);
                failures.push(self.paths.unroller.circuit.and(legal, bad));
            }
        }
        let Paths { unroller, solver, .. } = &mut self.paths;
        let failure: Lit = unroller.circuit.any(&failures);
        if failure != Lit::FALSE
            && solver
                .solve_within(&unroller.circuit, &[failure], conflicts)?
                .map_or_else(|| give_up("work limit reached"), Ok)?
        {
            return Ok(Some(self.bits.counterexample(&unroller.trace(end, |lit| solver.value(lit)))));
        }
        failures.into_iter().chain([!legal]).for_each(|lit| solver.add_clause(&unroller.circuit, &[!lit]));
        self.frames = end;
        self.bits.exchange.report_bug_free(end);
        Ok(None)
    }
}

/// Looks at the first few depths for as long as they are easy.
pub fn glance(bits: &BitProblem, depth: Option<usize>, control: &Control) -> Outcome<Option<Evidence>> {
    let mut search: Search = Search::new(bits, control);
    for frame in 0..=depth.map_or(GLANCE_DEPTH, |depth| depth.min(GLANCE_DEPTH)) {
        if search.frames < frame || search.paths.unroller.circuit.size() >= GLANCE_GATES {
            break;
        }
        if let Some(evidence) = search.extend_to(frame + 1, Some(GLANCE_CONFLICTS))? {
            return Ok(Some(evidence));
        }
    }
    Ok(None)
}

pub fn run(bits: &BitProblem, config: Config, control: &Control) -> Outcome<Evidence> {
    let mut search: Search = Search::new(bits, control);
    let mut threshold: Option<Paths> = config.prove.then(|| Paths::new(&bits.netlist, true, control));
    threshold.iter_mut().for_each(|paths| paths.constrain(&[], 0));
    let (mut next_try, mut conflicts): (usize, i32) = (1, THRESHOLD_CONFLICTS);
    loop {
        control.checkpoint()?;
        let left: usize = config.depth.map_or(usize::MAX, |depth| depth.saturating_add(1) - search.frames);
        if left == 0 {
            return give_up(super::bound_reached(search.frames - 1));
        }
        if let Some(evidence) = search.extend(config.stride.min(1 + search.frames / 2).min(left), None)? {
            return Ok(evidence);
        }
        let depth: usize = search.frames;
        control.counters().depth.set(depth - 1);
        let Some(paths) = &mut threshold else { continue };
        paths.constrain(&[], depth);
        if depth >= next_try || left == 1 {
            next_try = depth + 1 + depth / DENSE_THRESHOLD;
            match loop_free::exists(paths, depth, &[], Some(conflicts))? {
                Some(true) => {}
                Some(false) => {
                    let induction: Induction =
                        Induction { depth, distinct: paths.distinct.clone(), exhaustive: true, joint: false };
                    return Ok(bits
                        .proof((*bits.netlist).clone(), Vec::new(), induction, Invariant::default())
                        .into());
                }
                None => (next_try, conflicts) = (2 * depth, conflicts.saturating_mul(2)),
            }
        }
    }
}
