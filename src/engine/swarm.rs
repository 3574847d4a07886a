//! Random simulation of a netlist, 64 walks at a time, for bugs behind long but likely input patterns.

use fastrand::Rng;

use super::{BitProblem, Evidence};
use crate::circuit::{BitTrace, Netlist};
use crate::control::{Control, Outcome, give_up};

/// An input leaves its usual value once in two to the power of at most this.
const RAREST: usize = 7;
/// How often the inputs of the lanes that break a constraint are redrawn; then those lanes wait a step.
const TRIES: usize = 3;
const LENGTHS: [usize; 4] = [48, 200, 400, 1500];
/// How many rounds are tried when their depth is bounded.
const BOUNDED_ROUNDS: usize = 300;

/// Per lane, an input's usual value and how rarely it leaves it.
struct Habits {
    usual: u64,
    /// Each mask has the lanes in which one more coin has to agree.
    coins: [u64; RAREST - 1],
}

impl Habits {
    fn new(rng: &mut Rng) -> Habits {
        let rarities: [usize; 64] = std::array::from_fn(|_| rng.usize(..RAREST + 2).saturating_sub(2));
        let coins = std::array::from_fn(|coin| {
            rarities.iter().fold(0, |mask, &rarity| mask << 1 | u64::from(rarity > coin))
        });
        Habits { usual: rng.u64(..), coins }
    }

    fn draw(&self, rng: &mut Rng) -> u64 {
        self.usual ^ self.coins.iter().fold(rng.u64(..), |leaves, lanes| leaves & (rng.u64(..) | !lanes))
    }
}

pub fn run(bits: &BitProblem, seed: u64, depth: Option<usize>, control: &Control) -> Outcome<Evidence> {
    let mut rng: Rng = Rng::with_seed(seed);
    for length in LENGTHS.into_iter().cycle().take(depth.map_or(usize::MAX, |_| BOUNDED_ROUNDS)) {
        if let Some(trace) = round(
            &bits.netlist,
            length.min(depth.map_or(length, |depth| depth.saturating_add(1))),
            &mut rng,
            control,
        )? {
            return Ok(bits.counterexample(&trace));
        }
    }
    give_up(format!("simulation found no counterexample up to depth {}", depth.unwrap_or_default()))
}

fn round(netlist: &Netlist, length: usize, rng: &mut Rng, control: &Control) -> Outcome<Option<BitTrace>> {
    let mut habits: Vec<Habits> = netlist.inputs.iter().map(|_| Habits::new(rng)).collect();
    let initial: Vec<u64> = netlist
        .latches
        .iter()
        .map(|latch| latch.init.map_or_else(|| rng.u64(..), |init| u64::from(init).wrapping_neg()))
        .collect();
    let (mut values, mut state): (Vec<u64>, Vec<u64>) = (vec![0; netlist.circuit.size()], initial.clone());
    // Per step, the lanes that took it, and the inputs.
    let mut history: Vec<(u64, Vec<u64>)> = Vec::new();
    let mut waited: u64 = 0;
    for _ in 0..length {
        control.checkpoint()?;
        control.counters().queries.add(1);
        netlist.latches.iter().zip(&state).for_each(|(latch, &value)| values[latch.lit.var()] = value);
        let (mut inputs, mut legal): (Vec<u64>, u64) =
            (habits.iter().map(|habit| habit.draw(rng)).collect(), 0);
        for attempt in 0..TRIES {
            for ((lit, _), input) in netlist.inputs.iter().zip(&mut inputs) {
                *input ^= if attempt > 0 { !legal & rng.u64(..) & rng.u64(..) } else { 0 };
                values[lit.var()] = *input;
            }
            netlist.circuit.simulate(&mut values);
            legal = netlist
                .constraints
                .iter()
                .fold(u64::MAX, |legal, constraint| legal & constraint.lanes(&values));
            if legal.count_zeros() < 16 {
                break;
            }
        }
        // A lane that waits again and again has habits that the constraints forbid.
        habits.iter_mut().for_each(|habit| habit.usual ^= waited & !legal & rng.u64(..) & rng.u64(..));
        waited = !legal;
        history.push((legal, inputs));
        if let lane @ ..64 = (legal & netlist.bad.lanes(&values)).trailing_zeros() {
            let pick =
                |words: &[u64]| -> Vec<bool> { words.iter().map(|word| word >> lane & 1 == 1).collect() };
            let frames: Vec<Vec<bool>> =
                history.iter().filter(|step| step.0 >> lane & 1 == 1).map(|step| pick(&step.1)).collect();
            return Ok(Some(BitTrace { initial: pick(&initial), frames }));
        }
        netlist
            .latches
            .iter()
            .zip(&mut state)
            .for_each(|(latch, value)| *value = latch.next.lanes(&values) & legal | *value & !legal);
    }
    Ok(None)
}
