//! A CDCL solver for the many small queries of PDR, CAR and sweeping.
//!
//! It follows the ideas published for IC3-specific solvers (arXiv 2501.18612): a query decides and
//! propagates only inside the cones of its assumptions and of the permanent clauses, decisions come
//! from buckets instead of a heap, and one activation variable serves every temporary clause.
//! All assumptions share decision level 1, so backjumps and restarts do not repeat them.

mod analyse;
mod clauses;
mod domain;
mod order;
mod propagate;
mod watches;

#[cfg(test)]
mod tests;

use clauses::{Arena, ClauseRef, Kind};
use order::Order;
use watches::Watches;

use crate::circuit::{Cnf, Lit};
use crate::control::{Control, Outcome};

/// The value of a literal. One outside the domain compares like a true one, so a single test skips both.
const FALSE: u8 = 0;
const OPEN: u8 = 1;
const TRUE: u8 = 2;
const OUTSIDE: u8 = 3;

/// Variable 0 is the constant in a CNF. Constants are folded out of clauses and assumptions as they
/// arrive, which frees its number to activate temporary clauses.
const ACTIVE: Lit = Lit(0);

const RESTART_UNIT: u64 = 100;
/// After this many restarts a query is hard enough to pay for an exact decision order.
const RESTARTS_WITH_BUCKETS: u64 = 10;

#[derive(Clone, Copy)]
struct Origin {
    reason: ClauseRef,
    level: u32,
}

#[derive(Clone, Default)]
pub struct Solver {
    values: Vec<u8>,
    origins: Vec<Origin>,
    phases: Vec<bool>,
    trail: Vec<Lit>,
    /// Where each decision level starts on the trail.
    levels: Vec<u32>,
    propagated: usize,
    arena: Arena,
    watches: Watches,
    order: Order,
    domain: domain::Domain,
    scratch: analyse::Scratch,
    inconsistent: bool,
    /// Work done so far, in units that repeat exactly from run to run.
    pub ticks: u64,
}

impl Solver {
    /// Takes in the variables that `cnf` has gained. Every call must get the same, growing, `cnf`.
    pub fn load(&mut self, cnf: &Cnf) {
        let known: usize = self.origins.len();
        if known == cnf.vars() {
            return;
        }
        self.reset();
        self.values.resize(2 * cnf.vars(), OUTSIDE);
        self.values[..2].fill(OPEN);
        self.origins.resize(cnf.vars(), Origin { reason: ClauseRef::NONE, level: 0 });
        self.phases.resize(cnf.vars(), false);
        self.watches.grow(2 * cnf.vars());
        self.order.grow(cnf.vars());
        self.scratch.grow(cnf.vars());
        self.domain.grow(cnf.vars());
        for clause in cnf.clauses_from(known) {
            self.insert(clause, Kind::Given, 0);
        }
    }

    /// Adds a clause for good. Its cone joins every query.
    pub fn add_clause(&mut self, cnf: &Cnf, clause: &[Lit]) {
        self.add_lemma(cnf, clause, u32::MAX);
    }

    /// Like [`Solver::add_clause`], for a clause that [`Solver::retire`] can name later.
    pub fn add_lemma(&mut self, cnf: &Cnf, clause: &[Lit], id: u32) {
        self.load(cnf);
        self.reset();
        self.extend_permanent_domain(cnf, clause);
        self.insert(clause, Kind::Lemma, id);
    }

    /// Adds a clause that follows from the others, so its cone need not join any query.
    pub fn add_consequence(&mut self, cnf: &Cnf, clause: &[Lit]) {
        self.load(cnf);
        self.reset();
        self.insert(clause, Kind::Given, 0);
    }

    /// Notes that other clauses now imply lemma `id`. It is removed at the next clean-up.
    pub fn retire(&mut self, id: u32) {
        self.arena.retired.push(id);
    }

    /// Is there a model with all `assumptions`, and one literal of each `temporary` clause?
    pub fn solve(
        &mut self,
        cnf: &Cnf,
        assumptions: &[Lit],
        temporary: &[&[Lit]],
        control: &Control,
    ) -> Outcome<bool> {
        Ok(self.solve_within(cnf, assumptions, temporary, u64::MAX, control)?.expect("there is no limit"))
    }

    /// The answer is none if it takes more than `conflicts` conflicts.
    pub fn solve_within(
        &mut self,
        cnf: &Cnf,
        assumptions: &[Lit],
        temporary: &[&[Lit]],
        conflicts: u64,
        control: &Control,
    ) -> Outcome<Option<bool>> {
        control.counters().queries.add(1);
        self.load(cnf);
        self.reset();
        self.scratch.clear_core();
        self.clean_if_due(0);
        for clause in temporary {
            self.insert(clause, Kind::Temporary, 0);
        }
        self.cover(cnf, assumptions.iter().chain(temporary.iter().copied().flatten()));
        let mut left: u64 = conflicts;
        for restarts in 0.. {
            control.checkpoint()?;
            if restarts == RESTARTS_WITH_BUCKETS {
                self.order.use_exact_order();
            }
            let allowed: u64 = left.min(RESTART_UNIT * luby(restarts));
            if let Some(answer) = self.search(assumptions, allowed) {
                return Ok(Some(answer));
            }
            left -= allowed;
            if left == 0 {
                break;
            }
            self.backtrack(1);
            self.clean_if_due(2000 + (conflicts - left).isqrt() as usize * 20);
        }
        Ok(None)
    }

    /// The value in the last model; none outside the query's domain, where any choice of free variables will do.
    pub fn value(&self, lit: Lit) -> Option<bool> {
        match self.values.get(lit.index()) {
            _ if lit.is_constant() => Some(lit == Lit::TRUE),
            Some(&TRUE) => Some(true),
            Some(&FALSE) => Some(false),
            _ => None,
        }
    }

    /// The literals of the last model, with those that hold in every model first.
    pub fn model(&self) -> &[Lit] {
        &self.trail
    }

    /// Whether the last refutation used the assumption `lit`.
    pub fn failed(&self, lit: Lit) -> bool {
        self.scratch.in_core(lit)
    }

    fn search(&mut self, assumptions: &[Lit], mut conflicts: u64) -> Option<bool> {
        loop {
            if self.levels.is_empty() && !self.assume(assumptions) {
                return Some(false);
            }
            match self.propagate::<false>() {
                Some(conflict) if self.levels.len() == 1 => {
                    self.find_core(conflict);
                    return Some(false);
                }
                Some(conflict) => {
                    self.learn(conflict);
                    conflicts = conflicts.saturating_sub(1);
                }
                None if conflicts == 0 => return None,
                None => {
                    let Some(var) = self.order.pick(&self.domain.vars, &self.values) else {
                        return Some(true);
                    };
                    self.levels.push(self.trail.len() as u32);
                    self.assign(Lit::of(var).flip_if(!self.phases[var]), ClauseRef::NONE);
                }
            }
        }
    }

    /// Opens level 1 and propagates the assumptions one by one, so that cores prefer early ones.
    fn assume(&mut self, assumptions: &[Lit]) -> bool {
        self.inconsistent = self.inconsistent || self.propagate::<true>().is_some();
        if self.inconsistent || self.values[ACTIVE.index()] == FALSE {
            return false;
        }
        self.levels.push(self.trail.len() as u32);
        self.assign(ACTIVE, ClauseRef::NONE);
        for &lit in assumptions {
            if let Some(conflict) = self.propagate::<false>() {
                self.find_core(conflict);
                return false;
            }
            match self.value(lit) {
                Some(true) => {}
                Some(false) => {
                    self.find_core_against(lit);
                    return false;
                }
                None => self.assign(lit, ClauseRef::NONE),
            }
        }
        true
    }

    #[inline(always)]
    fn assign(&mut self, lit: Lit, reason: ClauseRef) {
        self.values[lit.index()] = TRUE;
        self.values[(!lit).index()] = FALSE;
        self.origins[lit.var()] = Origin { reason, level: self.levels.len() as u32 };
        self.trail.push(lit);
    }

    fn backtrack(&mut self, level: usize) {
        let Some(&start) = self.levels.get(level) else { return };
        for &lit in &self.trail[start as usize..] {
            self.values[2 * lit.var()..][..2].fill(OPEN);
            self.phases[lit.var()] = !lit.is_negated();
            self.order.release(lit.var());
        }
        self.trail.truncate(start as usize);
        self.levels.truncate(level);
        self.propagated = start as usize;
    }

    /// Forgets the last query: its assignment, its temporary clauses, and whatever they implied.
    fn reset(&mut self) {
        self.order.end_query();
        self.backtrack(0);
        self.drop_temporary();
        if self.values.first() == Some(&FALSE) {
            self.values[..2].fill(OPEN);
            let position: usize = self.trail.iter().rposition(|&lit| lit == !ACTIVE).expect("it is assigned");
            self.trail.remove(position);
            self.propagated -= usize::from(position < self.propagated);
        }
    }
}

/// 1, 1, 2, 1, 1, 2, 4, …
fn luby(index: u64) -> u64 {
    let mut position: u64 = index + 1;
    while !(position + 1).is_power_of_two() {
        position -= (1 << position.ilog2()) - 1;
    }
    position.div_ceil(2)
}
