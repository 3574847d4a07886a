//! A random depth-first search through concrete states, for goals behind constraints that kill a plain random walk.
//!
//! Each step tries 64 inputs at once and takes a legal one that leads somewhere new; at a dead end it backs up.
//! It prefers to flip the latch that has flipped least. Avoiding flips that never come back was tried, and lost.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::{BitProblem, Evidence};
use crate::circuit::{BitTrace, Netlist};
use crate::control::{Control, Outcome};

/// A search starts afresh after this many steps, times a random power of two.
const SHORTEST_SEARCH: u64 = 250;
const DOUBLINGS: u32 = 6;
/// Backing up after a few known successors is cheaper than emptying a dead region.
const TRIES: usize = 3;
/// What starting a search costs, in steps.
const START: u64 = 4;

fn lane(word: u64, lane: u32) -> bool {
    word >> lane & 1 == 1
}

fn spread(bit: bool) -> u64 {
    u64::from(bit).wrapping_neg()
}

pub struct Wanderer<'a> {
    bits: &'a BitProblem,
    rng: Rng,

    values: Vec<u64>,
}

impl<'a> Wanderer<'a> {
    pub fn new(bits: &'a BitProblem, seed: u64) -> Wanderer<'a> {
        let netlist: &Netlist = &bits.netlist;
        Wanderer { bits, rng: Rng::with_seed(seed), values: vec![0; netlist.circuit.size()] }
    }

    /// Looks for a counterexample for about `steps` steps.
    pub fn run(&mut self, mut steps: u64, control: &Control) -> Outcome<Option<Evidence>> {
        while steps > 0 {
            if let Some(trace) = self.search(&mut steps, control)? {
                return Ok(Some(self.bits.counterexample(&trace)));
            }
            steps = steps.saturating_sub(START);
        }
        Ok(None)
    }

    /// Simulates a step from `state`, and returns the legal lanes. The higher lanes stay nearer to the `last` inputs.
    fn step(&mut self, state: &[bool], last: &[bool]) -> u64 {
        let netlist: &Netlist = &self.bits.netlist;
        netlist
            .latches
            .iter()
            .zip(state)
            .for_each(|(latch, &bit)| self.values[latch.lit.var()] = spread(bit));
        for ((input, _), &bit) in netlist.inputs.iter().zip(last) {
            let changes: u64 = [!0, !0 << 24, !0 << 40]
                .into_iter()
                .fold(!0, |changes, lanes: u64| changes & (self.rng.u64(..) | !lanes));
            self.values[input.var()] = spread(bit) ^ changes;
        }
        netlist.circuit.simulate(&mut self.values);
        netlist.constraints.iter().fold(u64::MAX, |legal, constraint| legal & constraint.lanes(&self.values))
    }

    fn search(&mut self, steps: &mut u64, control: &Control) -> Outcome<Option<BitTrace>> {
        let netlist: &Netlist = &self.bits.netlist;
        let initial: Vec<bool> =
            netlist.latches.iter().map(|latch| latch.init.unwrap_or_else(|| self.rng.bool())).collect();
        // Each state on the path, with the inputs that led to it.
        let mut path: Vec<(Vec<bool>, Vec<bool>)> =
            vec![(initial, netlist.inputs.iter().map(|_| self.rng.bool()).collect())];
        let keys: Vec<u64> = netlist.latches.iter().map(|_| self.rng.u64(..)).collect();
        let mut flips: Vec<u32> = vec![0; keys.len()];
        let mut seen: FxHashSet<u64> = FxHashSet::default();
        for _ in 0..SHORTEST_SEARCH << self.rng.u32(..=DOUBLINGS) {
            control.checkpoint()?;
            *steps = steps.saturating_sub(1);
            let Some((state, last)) = path.last() else { break };
            let (mut lanes, values): (u64, &[u64]) = (self.step(state, last), &self.values);
            let inputs = |chosen: u32| -> Vec<bool> {
                netlist.inputs.iter().map(|input| lane(input.0.lanes(values), chosen)).collect()
            };
            let hits: u64 = lanes & netlist.bad.lanes(values);
            if hits != 0 {
                let frames =
                    path[1..].iter().map(|step| step.1.clone()).chain([inputs(hits.trailing_zeros())]);
                return Ok(Some(BitTrace { initial: path[0].0.clone(), frames: frames.collect() }));
            }
            let nexts: Vec<u64> = netlist.latches.iter().map(|latch| latch.next.lanes(values)).collect();
            let flipping = nexts.iter().zip(state).map(|(next, &bit)| lanes & (next ^ spread(bit)));
            let rarest = flipping
                .zip(&mut flips)
                .filter(|&(flipping, _)| flipping != 0 && flipping != lanes)
                .min_by_key(|pair| *pair.1);
            if let Some((flipping, count)) = rarest.filter(|_| self.rng.u8(..4) > 0) {
                (lanes, *count) = (flipping, *count + 1);
            }
            let digest = |chosen: u32| {
                nexts
                    .iter()
                    .zip(&keys)
                    .fold(0, |digest, (&next, key)| digest ^ key & spread(lane(next, chosen)))
            };
            let Some(chosen) = (0..64)
                .filter(|&chosen| lane(lanes, chosen))
                .take(TRIES)
                .find(|&chosen| seen.insert(digest(chosen)))
            else {
                path.pop();
                continue;
            };
            let successor: Vec<bool> = nexts.iter().map(|&next| lane(next, chosen)).collect();
            path.push((successor, inputs(chosen)));
        }
        Ok(None)
    }
}
