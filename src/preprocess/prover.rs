//! Proves literals of a growing circuit equal, under a budget.

use crate::circuit::{Circuit, Cnf, Lit};
use crate::control::{Control, Outcome};
use crate::solver::sat::Solver;

pub(super) enum Comparison {
    Equal,
    /// The prover holds an assignment that tells the literals apart.
    Different,
    Undecided,
}

#[derive(Default)]
pub(super) struct Prover {
    pub circuit: Circuit,
    cnf: Cnf,
    solver: Solver,
}

impl Prover {
    pub fn ticks(&self) -> u64 {
        self.solver.ticks
    }

    pub fn assume(&mut self, lit: Lit) {
        let lit: Lit = self.cnf.encode(&self.circuit, lit);
        self.solver.add_clause(&self.cnf, &[lit]);
    }

    pub fn compare(&mut self, a: Lit, b: Lit, conflicts: u64, control: &Control) -> Outcome<Comparison> {
        if a == b {
            return Ok(Comparison::Equal);
        }
        let [a, b]: [Lit; 2] = [a, b].map(|lit| self.cnf.encode(&self.circuit, lit));
        for (one, other) in [(a, b), (b, a)] {
            match self.solver.solve_within(&self.cnf, &[one, !other], &[], conflicts, control)? {
                Some(true) => return Ok(Comparison::Different),
                Some(false) => self.solver.add_consequence(&self.cnf, &[!one, other]),
                None => return Ok(Comparison::Undecided),
            }
        }
        Ok(Comparison::Equal)
    }

    /// The value of `lit` in the last assignment, if it matters there.
    pub fn value(&self, lit: Lit) -> Option<bool> {
        self.solver.value(self.cnf.get(lit)?)
    }

    /// 64 lanes for a free variable. Lane 0 is the last assignment, and the others are close to it.
    pub fn lanes(&self, lit: Option<Lit>, rng: &mut fastrand::Rng) -> u64 {
        match lit.and_then(|lit| self.value(lit)) {
            Some(value) => u64::from(value).wrapping_neg() ^ (0..5).fold(!1, |flips, _| flips & rng.u64(..)),
            None => rng.u64(..),
        }
    }
}
