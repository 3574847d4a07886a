//! Latch correspondence: the largest set of equalities between latches, and constants, that is inductive.
//!
//! All candidate equalities are assumed at once, so those that depend on each other are found.

use super::prover::{Comparison, Prover};
use crate::circuit::{Classes, Copier, Lit, Netlist};
use crate::control::{Control, Outcome};

const CONFLICTS_PER_PAIR: u64 = 1000;
/// Simulation goes on until this many steps in a row split no class.
const IDLE_STEPS: usize = 12;
/// Work allowed per gate, and at least. Past it, only pairs with the same next gate are kept; past twice
/// that, nothing is merged, as nothing is proved before the fixed point.
const TICKS_PER_GATE: u64 = 300;
const FEWEST_TICKS: u64 = 6_000_000;

struct Search<'a> {
    netlist: &'a Netlist,
    /// Of latches only.
    classes: Classes,
    values: Vec<u64>,
    rng: fastrand::Rng,
    ticks: u64,
}

pub(super) fn merge_latches(netlist: &Netlist, control: &Control) -> Outcome<Netlist> {
    let mut search: Search = Search {
        netlist,
        classes: Classes::of_stuck_latches(netlist),
        values: vec![0; netlist.circuit.size()],
        rng: fastrand::Rng::with_seed(1),
        ticks: 0,
    };
    for latch in &netlist.latches {
        search.values[latch.lit.var()] =
            latch.init.map_or_else(|| search.rng.u64(..), |init| u64::from(init).wrapping_neg());
    }
    search.choose_inputs();
    search.simulate(control)?;
    let budget: u64 = FEWEST_TICKS + TICKS_PER_GATE * netlist.circuit.size() as u64;
    while !search.classes.followers.is_empty() && search.ticks < 2 * budget {
        if search.is_inductive(budget, control)? {
            return Ok(netlist.merge_latches(&search.classes.followers));
        }
    }
    Ok(netlist.clone())
}

impl Search<'_> {
    fn choose_inputs(&mut self) {
        for (input, _) in &self.netlist.inputs {
            // Lanes differ in bias, so that some keep a reset or an enable steady for long.
            let (fair, rare): (u64, u64) =
                (self.rng.u64(..), self.rng.u64(..) & self.rng.u64(..) & self.rng.u64(..));
            let steady: u64 =
                (input.var() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(input.var() as u32);
            self.values[input.var()] = fair & 0xffff_ffff | (rare ^ steady) & !0xffff_ffff;
        }
    }

    /// Steps from the present values, which must satisfy the true equalities, and splits classes on the way.
    fn simulate(&mut self, control: &Control) -> Outcome<()> {
        let mut idle: usize = 0;
        while idle < IDLE_STEPS {
            control.checkpoint()?;
            self.netlist.circuit.simulate(&mut self.values);
            self.ticks += self.values.len() as u64;
            // A lane whose step breaks a constraint stays where it is.
            let legal: u64 =
                self.netlist.constraints.iter().fold(u64::MAX, |legal, lit| legal & lit.lanes(&self.values));
            let step = |latch: &crate::circuit::Latch| {
                latch.next.lanes(&self.values) & legal | latch.lit.lanes(&self.values) & !legal
            };
            let nexts: Vec<u64> = self.netlist.latches.iter().map(step).collect();
            self.netlist
                .latches
                .iter()
                .zip(nexts)
                .for_each(|(latch, next)| self.values[latch.lit.var()] = next);
            idle = if self.classes.split(&self.values, legal) != 0 {
                0
            } else {
                idle + if legal == 0 { IDLE_STEPS / 2 } else { 1 }
            };
            self.choose_inputs();
        }
        Ok(())
    }

    /// Checks one step under all the equalities, and refines them if it fails.
    fn is_inductive(&mut self, budget: u64, control: &Control) -> Outcome<bool> {
        let (netlist, assumed): (&Netlist, Vec<(Lit, Lit)>) = (self.netlist, self.classes.followers.clone());
        let (mut prover, mut copier): (Prover, Copier) = (Prover::default(), Copier::new(&netlist.circuit));
        for &(own, leader) in &assumed {
            let image: Lit = copier.copy(&netlist.circuit, leader, &mut prover.circuit);
            copier.set(own, image);
        }
        for &constraint in &netlist.constraints {
            let image: Lit = copier.copy(&netlist.circuit, constraint, &mut prover.circuit);
            prover.assume(image);
        }
        let positions: Vec<Option<u32>> = netlist.latch_positions();
        let (mut inductive, mut given_up): (bool, Vec<Lit>) = (true, Vec::new());
        let next = |lit: Lit| -> Lit {
            positions[lit.var()].map_or(lit, |p| netlist.latches[p as usize].next.flip_if(lit.is_negated()))
        };
        for &(own, _) in &assumed {
            let Some(leader) = self.classes.leader(own.var()) else { continue };
            let [a, b]: [Lit; 2] =
                [own, leader].map(|lit| copier.copy(&netlist.circuit, next(lit), &mut prover.circuit));
            let affordable: bool = a == b || self.ticks + prover.ticks() < budget;
            match if affordable {
                prover.compare(a, b, CONFLICTS_PER_PAIR, control)?
            } else {
                Comparison::Undecided
            } {
                Comparison::Equal => continue,
                Comparison::Undecided => given_up.push(own),
                Comparison::Different => {
                    for lit in netlist
                        .inputs
                        .iter()
                        .map(|input| input.0)
                        .chain(netlist.latches.iter().map(|latch| latch.lit))
                    {
                        self.values[lit.var()] = prover.lanes(copier.get(lit), &mut self.rng);
                    }
                    for &(own, leader) in &assumed {
                        self.values[own.var()] = leader.lanes(&self.values);
                    }
                    self.simulate(control)?;
                }
            }
            inductive = false;
        }
        self.classes.followers.retain(|pair| given_up.binary_search(&pair.0).is_err());
        self.ticks += prover.ticks() + 10 * prover.circuit.size() as u64;
        Ok(inductive)
    }
}
