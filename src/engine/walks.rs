//! 64 random walks through a netlist, side by side. The same seed and starts give the same walks, so
//! no trace is kept: the one that matters is walked again.

use fastrand::Rng;

use crate::circuit::{BitTrace, Lit, Netlist};

/// The lanes are divided into this many teams, each with a start of its own.
pub const TEAMS: usize = 8;
/// An input leaves its usual value once in two to the power of one more than this, or more often.
const RAREST: usize = 7;
/// How often the inputs of the lanes that break a constraint are redrawn; then those lanes wait a step.
const TRIES: usize = 3;

/// Per lane, an input's usual value and how rarely it leaves it.
#[derive(Clone, Default)]
struct Habits {
    usual: u64,
    /// Each mask has the lanes in which one more coin has to agree.
    coins: [u64; RAREST],
}

/// One lane at one step, for others to go on from.
pub struct Start {
    state: Vec<bool>,
    /// Each input's value in that step, and its number of coins.
    inputs: Vec<(bool, u8)>,
}

impl Start {
    /// The inputs will be fair coins.
    pub fn new(state: Vec<bool>, inputs: impl Iterator<Item = bool>) -> Start {
        Start { state, inputs: inputs.map(|value| (value, 0)).collect() }
    }

    pub fn bytes(&self) -> usize {
        self.state.len() + 2 * self.inputs.len()
    }
}

pub struct Walks<'a> {
    netlist: &'a Netlist,
    rng: Rng,
    habits: Vec<Habits>,
    state: Vec<u64>,
    /// The lanes whose first step repeats that of their start.
    faithful: u64,
    /// Every gate in the last step.
    pub values: Vec<u64>,
    /// The lanes that took the last step.
    pub legal: u64,
}

fn spread(bit: bool) -> u64 {
    u64::from(bit).wrapping_neg()
}

pub fn team_of(lane: u32) -> usize {
    lane as usize / (64 / TEAMS)
}

impl<'a> Walks<'a> {
    /// A team without a start begins in an initial state.
    pub fn new(netlist: &'a Netlist, seed: u64, starts: [Option<&Start>; TEAMS]) -> Walks<'a> {
        let mut rng: Rng = Rng::with_seed(seed);
        let mut state: Vec<u64> =
            netlist.latches.iter().map(|latch| latch.init.map_or_else(|| rng.u64(..), spread)).collect();
        let (mut habits, mut heirs): (Vec<Habits>, u64) = (vec![Habits::default(); netlist.inputs.len()], 0);
        for (team, start) in starts.into_iter().enumerate().filter_map(|(team, start)| Some((team, start?))) {
            let lanes: u64 = u64::MAX >> (64 - 64 / TEAMS) << (64 / TEAMS * team);
            heirs |= lanes;
            state
                .iter_mut()
                .zip(&start.state)
                .for_each(|(own, &bit)| *own = *own & !lanes | spread(bit) & lanes);
            for (habits, &(usual, coins)) in habits.iter_mut().zip(&start.inputs) {
                habits.usual |= spread(usual) & lanes;
                (0..).zip(&mut habits.coins).for_each(|(coin, own)| *own |= spread(coin < coins) & lanes);
            }
        }
        // The bits of a word share their rarity. Heirs change a few of theirs, and of flags fewer still.
        let mut rest = habits.iter_mut();
        for word in netlist.inputs.chunk_by(|a, b| a.1.0 == b.1.0) {
            let changed: u64 = !heirs | rng.u64(..) & rng.u64(..) & (spread(word.len() > 1) | rng.u64(..));
            let mut lanes: u64 = u64::MAX;
            let coins: [u64; RAREST] = std::array::from_fn(|coin| {
                lanes &= rng.u64(..) | rng.u64(..) | spread(coin > 0) & rng.u64(..);
                lanes
            });
            for habits in rest.by_ref().take(word.len()) {
                habits.usual ^= !heirs & rng.u64(..);
                habits
                    .coins
                    .iter_mut()
                    .zip(coins)
                    .for_each(|(own, new)| *own = *own & !changed | new & changed);
            }
        }
        let faithful: u64 = heirs & (rng.u64(..) | rng.u64(..));
        Walks {
            netlist,
            rng,
            habits,
            state,
            faithful,
            values: vec![0; netlist.circuit.size()],
            legal: u64::MAX,
        }
    }

    /// Takes one step, and returns a lane that it shows to be bad.
    pub fn step(&mut self) -> Option<u32> {
        let Walks { netlist, rng, habits, values, state, legal, .. } = self;
        netlist.latches.iter().zip(&*state).for_each(|(latch, &value)| values[latch.lit.var()] = value);
        let (free, waited): (u64, u64) = (!std::mem::take(&mut self.faithful), !*legal);
        for ((input, _), Habits { usual, coins }) in netlist.inputs.iter().zip(&*habits) {
            values[input.var()] = usual
                ^ coins.iter().fold(free & rng.u64(..), |leaves, lanes| leaves & (rng.u64(..) | !lanes));
        }
        for attempt in 1..=TRIES {
            netlist.circuit.simulate(values);
            *legal = netlist
                .constraints
                .iter()
                .fold(u64::MAX, |legal, constraint| legal & constraint.lanes(values));
            if legal.count_zeros() < 16 || attempt == TRIES {
                break;
            }
            netlist
                .inputs
                .iter()
                .for_each(|(input, _)| values[input.var()] ^= !*legal & rng.u64(..) & rng.u64(..));
        }
        // A lane that waits again and again has habits that the constraints forbid.
        if let stuck @ 1.. = waited & !*legal {
            habits.iter_mut().for_each(|habits| habits.usual ^= stuck & rng.u64(..) & rng.u64(..));
        }
        for (latch, value) in netlist.latches.iter().zip(state) {
            *value = latch.next.lanes(values) & *legal | *value & !*legal;
        }
        Some((*legal & netlist.bad.lanes(values)).trailing_zeros()).filter(|&lane| lane < 64)
    }

    fn bit(&self, lit: Lit, lane: u32) -> bool {
        lit.lanes(&self.values) >> lane & 1 == 1
    }

    /// Where `lane` was in the last step.
    pub fn start(&self, lane: u32) -> Start {
        let coins =
            |habits: &Habits| -> u8 { habits.coins.iter().map(|lanes| (lanes >> lane & 1) as u8).sum() };
        let inputs = self.netlist.inputs.iter().zip(&self.habits);
        Start {
            state: self.netlist.latches.iter().map(|latch| self.bit(latch.lit, lane)).collect(),
            inputs: inputs.map(|(input, habits)| (self.bit(input.0, lane), coins(habits))).collect(),
        }
    }

    /// What `lane` does in the next `steps` steps.
    pub fn trace(mut self, lane: u32, steps: usize) -> BitTrace {
        let initial: Vec<bool> = self.state.iter().map(|value| value >> lane & 1 == 1).collect();
        let frame = |_| -> Option<Vec<bool>> {
            self.step();
            let inputs = self.netlist.inputs.iter().map(|input| self.bit(input.0, lane));
            (self.legal >> lane & 1 == 1).then(|| inputs.collect())
        };
        BitTrace { initial, frames: (0..steps).filter_map(frame).collect() }
    }
}
