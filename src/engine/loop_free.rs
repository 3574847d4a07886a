//! The search for paths that repeat no state, which BMC and k-induction share.

use rustc_hash::FxHashMap;

use crate::circuit::Lit;
use crate::control::Outcome;
use crate::solver::Paths;

/// Is there a path over frames 0 to `last` that repeats no state? Frames are told to differ only
/// once a model shows them equal.
pub(super) fn exists(
    paths: &mut Paths,
    last: usize,
    assumptions: &[Lit],
    conflicts: Option<i32>,
) -> Outcome<Option<bool>> {
    loop {
        let answer: Option<bool> =
            paths.solver.solve_within(&paths.unroller.circuit, assumptions, conflicts)?;
        let Some(pair) = (answer == Some(true)).then(|| repeated_state(paths, last)).flatten() else {
            return Ok(answer);
        };
        paths.separate(pair);
    }
}

/// The solver knows only the cones that were asked for, so the states come from simulating its model.
fn repeated_state(paths: &mut Paths, last: usize) -> Option<(usize, usize)> {
    let netlist = paths.unroller.netlist;
    let mut values: Vec<u64> = vec![0; netlist.circuit.size()];
    let mut chosen = |lit: Lit, frame: usize| -> u64 {
        paths.unroller.built(lit, frame).is_some_and(|lit| paths.solver.value(lit)).into()
    };
    let from_init: bool = paths.unroller.from_init;
    let mut state: Vec<u64> = netlist
        .latches
        .iter()
        .map(|l| l.init.filter(|_| from_init).map_or_else(|| chosen(l.lit, 0), u64::from))
        .collect();
    let mut seen: FxHashMap<Vec<u64>, usize> = FxHashMap::default();
    (0..=last).find_map(|frame| {
        netlist.latches.iter().zip(&state).for_each(|(latch, &value)| values[latch.lit.var()] = value);
        netlist.inputs.iter().for_each(|&(input, _)| values[input.var()] = chosen(input, frame));
        netlist.circuit.simulate(&mut values);
        let next: Vec<u64> = netlist.latches.iter().map(|latch| latch.next.lanes(&values) & 1).collect();
        seen.insert(std::mem::replace(&mut state, next), frame).map(|earlier| (earlier, frame))
    })
}
