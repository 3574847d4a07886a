use rustc_hash::FxHashSet;

use super::*;
use crate::circuit::Lit;
use crate::system::{Problem, Simplification, random};

/// Walks the reachable states of the source, and compares the reduced netlist with it in each.
#[test]
fn a_reduced_netlist_behaves_as_its_source_on_every_reachable_state() {
    let (control, mut latches_merged, mut gates_merged) = (Control::default(), 0, 0);
    for seed in 0..600 {
        let system = random::system(seed);
        let mut problem = Problem::new(&system, &[system.properties[0].bad]);
        problem.expand_arrays(1);
        let problem = problem.prepare(Simplification::None);
        let source = Netlist::new(&problem, true, &control).unwrap();
        let reduced = reduce(&source, &control).unwrap();
        latches_merged += reduced.merged.len();
        gates_merged +=
            usize::from(reduced.merged.is_empty() && reduced.circuit.size() < source.circuit.size());
        let position = |origin| source.latches.iter().position(|latch| latch.origin == origin).unwrap();
        let evaluate = |netlist: &Netlist, state: u64, inputs: u64| {
            let mut values = vec![0; netlist.circuit.size()];
            netlist
                .latches
                .iter()
                .for_each(|latch| values[latch.lit.var()] = state >> position(latch.origin));
            for (lit, origin) in &netlist.inputs {
                values[lit.var()] =
                    inputs >> source.inputs.iter().position(|input| input.1 == *origin).unwrap();
            }
            netlist.circuit.simulate(&mut values);
            move |lit: Lit| lit.lanes(&values) & 1 == 1
        };
        let is_initial = |state: &u64| {
            source
                .latches
                .iter()
                .enumerate()
                .all(|(i, latch)| latch.init.is_none_or(|init| init == (state >> i & 1 == 1)))
        };
        let mut pending: Vec<u64> = (0..1 << source.latches.len()).filter(is_initial).collect();
        let mut seen: FxHashSet<u64> = pending.iter().copied().collect();
        while let Some(state) = pending.pop() {
            for merge in &reduced.merged {
                assert_eq!(
                    state >> position(merge.bit) & 1
                        != merge.leader.map_or(0, |leader| state >> position(leader) & 1),
                    merge.negated
                );
            }
            for inputs in 0..1 << source.inputs.len() {
                let (old, new) = (evaluate(&source, state, inputs), evaluate(&reduced, state, inputs));
                let legal = source.constraints.iter().all(|&lit| old(lit));
                assert_eq!(
                    (legal, old(source.bad)),
                    (reduced.constraints.iter().all(|&lit| new(lit)), new(reduced.bad)),
                    "seed {seed}"
                );
                assert!(
                    reduced
                        .latches
                        .iter()
                        .all(|latch| new(latch.next) == old(source.latches[position(latch.origin)].next))
                );
                let next = source
                    .latches
                    .iter()
                    .rev()
                    .fold(0, |state, latch| state << 1 | u64::from(old(latch.next)));
                pending.extend((legal && seen.insert(next)).then_some(next));
            }
        }
    }
    assert!(latches_merged > 200 && gates_merged > 20, "{latches_merged} latches, {gates_merged} gates");
}
