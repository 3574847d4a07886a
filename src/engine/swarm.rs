//! Long random walks from the initial states, for bugs behind long but likely input patterns.

use fastrand::Rng;

use super::walks::{TEAMS, Walks};
use super::{BitProblem, Evidence};
use crate::control::{Control, Outcome, give_up};

const LENGTHS: [usize; 4] = [48, 200, 400, 1500];
/// How many rounds are tried when their depth is bounded.
const BOUNDED_ROUNDS: usize = 300;

pub fn run(bits: &BitProblem, seed: u64, depth: Option<usize>, control: &Control) -> Outcome<Evidence> {
    let mut rng: Rng = Rng::with_seed(seed);
    for length in LENGTHS.into_iter().cycle().take(depth.map_or(usize::MAX, |_| BOUNDED_ROUNDS)) {
        let seed: u64 = rng.u64(..);
        let round = || Walks::new(&bits.netlist, seed, [None; TEAMS]);
        let mut walks: Walks = round();
        for steps in 1..=depth.map_or(length, |depth| length.min(depth.saturating_add(1))) {
            control.checkpoint()?;
            control.counters().queries.add(1);
            if let Some(lane) = walks.step() {
                return Ok(bits.counterexample(&round().trace(lane, steps)));
            }
        }
    }
    give_up(format!("simulation found no counterexample up to depth {}", depth.unwrap_or_default()))
}
