//! SAT sweeping: merges gates that compute the same function of the inputs and latches.

use rustc_hash::FxHashMap;

use super::prover::{Comparison, Prover};
use crate::circuit::{Circuit, Classes, Gate, Lit, Netlist};
use crate::control::{Control, Outcome};

const RANDOM_ROUNDS: usize = 32;
const CONFLICTS_PER_PAIR: u64 = 100;
/// The budget starts at so much per gate, and every merge earns more.
const TICKS_PER_GATE: u64 = 150;
const TICKS_PER_MERGE: u64 = 20_000;
/// In a large circuit, refuting assignments are collected and simulated together: one per this many gates.
const GATES_PER_BATCHED: usize = 10_000;
const FEWEST_TICKS: u64 = 2_000_000;

/// Groups the variables that random simulation does not tell apart, up to negation.
fn guess_classes(circuit: &Circuit, rng: &mut fastrand::Rng) -> Classes {
    let mut values: Vec<u64> = vec![0; circuit.size()];
    circuit.simulate(&mut values);
    let phases: Vec<u64> = values.clone();
    let mut signatures: Vec<u64> = vec![0; circuit.size()];
    for round in 0..RANDOM_ROUNDS {
        for (value, _) in
            values.iter_mut().zip(circuit.gates()).skip(1).filter(|(_, gate)| **gate == Gate::Free)
        {
            // Words that are mostly zeros or mostly ones reach the wide comparisons.
            let sparse: u64 = (0..=round % 4).fold(u64::MAX, |bits, _| bits & rng.u64(..));
            *value = sparse ^ 0xffff;
        }
        circuit.simulate(&mut values);
        for ((signature, value), phase) in signatures.iter_mut().zip(&values).zip(&phases) {
            *signature = (signature.rotate_left(23) ^ value ^ phase).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
    let mut first: FxHashMap<u64, Lit> = FxHashMap::default();
    let leader = |var: usize| {
        first
            .entry(signatures[var])
            .or_insert(Lit::of(var).flip_if(phases[var] != 0))
            .flip_if(phases[var] != 0)
    };
    let pairs = (0..circuit.size()).map(Lit::of).zip((0..circuit.size()).map(leader));
    Classes { followers: pairs.filter(|(own, leader)| own.var() != leader.var()).collect() }
}

pub(super) fn merge_gates(netlist: &Netlist, control: &Control) -> Outcome<Netlist> {
    let (source, mut rng): (&Circuit, fastrand::Rng) = (&netlist.circuit, fastrand::Rng::with_seed(1));
    let (mut classes, mut prover): (Classes, Prover) = (guess_classes(source, &mut rng), Prover::default());
    let mut values: Vec<u64> = vec![0; source.size()];
    let free: Vec<usize> = (1..source.size()).filter(|&var| source.gates()[var] == Gate::Free).collect();
    let mut images: Vec<Lit> = vec![Lit::FALSE];
    // What each gate of the new circuit was merged into, for the gates that hash to it later.
    let mut merged: FxHashMap<usize, Lit> = FxHashMap::default();
    let (mut budget, mut simulated): (u64, u64) = (FEWEST_TICKS + TICKS_PER_GATE * source.size() as u64, 0);
    let (batch, mut pending): (usize, usize) = ((source.size() / GATES_PER_BATCHED).clamp(1, 32), 0);
    for (var, gate) in source.gates().iter().enumerate().skip(1) {
        let made: Lit = prover.circuit.make(gate.map(|operand| operand.through(&images)));
        let mut image: Lit = merged.get(&made.var()).map_or(made, |target| target.flip_if(made.is_negated()));
        while *gate != Gate::Free
            && prover.ticks() + simulated < budget
            && let Some(leader) = classes.leader(var)
        {
            let target: Lit = leader.through(&images);
            match prover.compare(image, target, CONFLICTS_PER_PAIR, control)? {
                Comparison::Undecided => break,
                Comparison::Equal if image == target => break,
                Comparison::Equal => {
                    merged.insert(image.var(), target.flip_if(image.is_negated()));
                    (image, budget) = (target, budget + TICKS_PER_MERGE);
                    break;
                }
                Comparison::Different => {
                    // Each assignment takes over the lanes from its own share on.
                    let (shift, earlier): (usize, u64) =
                        (64 / batch * pending, (1 << (64 / batch * pending)) - 1);
                    for &var in &free {
                        values[var] =
                            values[var] & earlier | prover.lanes(images.get(var).copied(), &mut rng) << shift;
                    }
                    (pending, simulated) = ((pending + 1) % batch, simulated + 2 * free.len() as u64);
                    if pending > 0 {
                        break;
                    }
                    source.simulate(&mut values);
                    classes.followers.retain(|pair| pair.0.var() >= var);
                    classes.split(&values, u64::MAX);
                    simulated += source.size() as u64;
                }
            }
        }
        images.push(image);
    }
    Ok(netlist.moved(prover.circuit, |lit| Some(lit.through(&images))).compact())
}
