//! The variables that a query works on. Every variable outside is a total function of others, so a
//! model of the domain always extends to the whole formula.

use super::{OPEN, OUTSIDE, Solver};
use crate::circuit::{Cnf, Lit};

#[derive(Clone, Default)]
pub(super) struct Domain {
    /// The cones of the permanent clauses, then those of the present query.
    pub vars: Vec<u32>,
    permanent: usize,
    member: Vec<bool>,
    /// Whether the present domain is to serve every query that fits in it.
    pinned: bool,
}

impl Domain {
    pub fn grow(&mut self, vars: usize) {
        self.member.resize(vars, false);
        self.member[0] = true;
    }
}

impl Solver {
    /// Uses the cones of `roots` for the next queries, as long as they fit, instead of finding each query's own.
    pub fn pin_domain(&mut self, cnf: &Cnf, roots: &[Lit]) {
        self.load(cnf);
        self.reset();
        self.shrink_domain();
        self.extend_domain(cnf, roots.iter());
        self.domain.pinned = true;
    }

    pub fn unpin_domain(&mut self) {
        self.domain.pinned = false;
    }

    /// The variables of the last query, settled ones included.
    pub fn domain(&self) -> &[u32] {
        &self.domain.vars
    }

    pub(super) fn cover<'a>(&mut self, cnf: &Cnf, roots: impl Iterator<Item = &'a Lit> + Clone) {
        if !self.domain.pinned || !roots.clone().all(|root| self.domain.member[root.var()]) {
            self.shrink_domain();
            self.extend_domain(cnf, roots);
        }
    }

    pub(super) fn extend_permanent_domain(&mut self, cnf: &Cnf, roots: &[Lit]) {
        self.shrink_domain();
        self.extend_domain(cnf, roots.iter());
        self.domain.permanent = self.domain.vars.len();
    }

    fn shrink_domain(&mut self) {
        self.domain.pinned = false;
        for var in self.domain.vars.drain(self.domain.permanent..) {
            self.domain.member[var as usize] = false;
            let values: &mut [u8] = &mut self.values[2 * var as usize..][..2];
            if values[0] == OPEN {
                values.fill(OUTSIDE);
            }
        }
    }

    fn extend_domain<'a>(&mut self, cnf: &Cnf, roots: impl Iterator<Item = &'a Lit>) {
        let Domain { vars, member, .. } = &mut self.domain;
        let (start, mut next): (usize, usize) = (vars.len(), vars.len());
        vars.extend(
            roots
                .map(|root| root.var() as u32)
                .filter(|&var| !std::mem::replace(&mut member[var as usize], true)),
        );
        while let Some(&var) = vars.get(next) {
            next += 1;
            let values: &mut [u8] = &mut self.values[2 * var as usize..][..2];
            if values[0] == OUTSIDE {
                values.fill(OPEN);
            }
            for &operand in cnf.operands(var as usize) {
                if !std::mem::replace(&mut member[operand as usize], true) {
                    vars.push(operand);
                }
            }
        }
        self.ticks += (next - start) as u64;
    }
}
