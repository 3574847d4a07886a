//! Random walks that go on from wherever an earlier one saw something new, for bugs behind a series of rare events.
//!
//! A step is new if it tells apart two gates that had always agreed, or moves one that had been constant. In
//! two copies of a design that follows a difference from its cause to the outputs.

use fastrand::Rng;
use itertools::Itertools;

use super::walks::{Start, TEAMS, Walks, team_of};
use super::{BitProblem, Evidence};
use crate::circuit::{BitTrace, Classes, Lit};
use crate::control::{Control, Outcome};

/// Most walks have this many steps; each doubling is a quarter as likely.
const SHORTEST_WALK: usize = 8;
/// The most promising of this many landmarks is picked.
const TOURNAMENT: usize = 64;
/// One team in this many begins in an initial state.
const FRESH_TEAMS: usize = 32;
/// The search forgets everything after this many rounds, and each time lasts half as long again.
const FIRST_SEARCH: usize = 600;
const FEWEST_TWINS: usize = 32;
const MOST_BYTES: usize = 64 << 20;

/// One lane of one round, after so many steps.
#[derive(Clone, Copy)]
struct Place {
    round: usize,
    steps: usize,
    lane: u32,
}

struct Landmark {
    place: Place,
    start: Start,
    visits: u32,
}

struct Round {
    seed: u64,
    landmarks: [Option<usize>; TEAMS],
}

pub struct Explorer<'a> {
    bits: &'a BitProblem,
    rng: Rng,
    classes: Classes,
    rounds: Vec<Round>,
    landmarks: Vec<Landmark>,
    longest_search: usize,
}

impl<'a> Explorer<'a> {
    pub fn new(bits: &'a BitProblem, seed: u64) -> Explorer<'a> {
        let mut values: Vec<u64> = vec![0; bits.netlist.circuit.size()];
        bits.netlist.circuit.simulate(&mut values);
        let constant = |var: usize| (Lit::of(var), Lit::constant(values[var] != 0));
        Explorer {
            bits,
            rng: Rng::with_seed(seed),
            classes: Classes { followers: (1..values.len()).map(constant).collect() },
            rounds: Vec::new(),
            landmarks: Vec::new(),
            longest_search: FIRST_SEARCH,
        }
    }

    /// Whether many of the latches that have changed did so only together with another, as in two copies of a design.
    pub fn sees_twins(&self) -> bool {
        let leaders =
            self.bits.netlist.latches.iter().map(|latch| self.classes.leader(latch.lit.var()).map(Lit::var));
        let moving: Vec<Option<usize>> = leaders.filter(|&leader| leader != Some(0)).collect();
        let twins: usize = moving.iter().flatten().unique().count();

        twins >= FEWEST_TWINS && 10 * twins > moving.len()
    }

    /// Looks for a counterexample for so many rounds; another call goes on from there.
    pub fn run_for(&mut self, rounds: usize, control: &Control) -> Outcome<Option<Evidence>> {
        for _ in 0..rounds {
            let bytes: usize =
                self.landmarks.first().map_or(0, |first| first.start.bytes()) * self.landmarks.len();
            if self.rounds.len() == self.longest_search || bytes > MOST_BYTES {
                let longest_search: usize = self.longest_search.max(self.rounds.len() * 3 / 2);
                *self = Explorer { longest_search, ..Explorer::new(self.bits, self.rng.u64(..)) };
            }
            if let Some(place) = self.round(control)? {
                return Ok(Some(self.bits.counterexample(&self.trace(place))));
            }
        }
        Ok(None)
    }

    /// What took long to find, and has had few visits, is the most promising.
    fn pick(&mut self) -> Option<usize> {
        let (count, landmarks): (usize, &[Landmark]) = (self.landmarks.len(), &self.landmarks);
        if count == 0 || self.rng.usize(..FRESH_TEAMS) == 0 {
            return None;
        }
        let promise = |&index: &usize| {
            (landmarks[index].place.round + 1) * 1024 / (landmarks[index].visits as usize + 1)
        };
        let best: usize = (0..TOURNAMENT).map(|_| self.rng.usize(..count)).max_by_key(promise)?;
        self.landmarks[best].visits += 1;
        Some(best)
    }

    fn walks(&self, round: usize) -> Walks<'a> {
        let Round { seed, landmarks } = self.rounds[round];
        Walks::new(&self.bits.netlist, seed, landmarks.map(|index| Some(&self.landmarks[index?].start)))
    }

    fn round(&mut self, control: &Control) -> Outcome<Option<Place>> {
        let (round, landmarks): (usize, [Option<usize>; TEAMS]) =
            (self.rounds.len(), [(); TEAMS].map(|()| self.pick()));
        self.rounds.push(Round { seed: self.rng.u64(..), landmarks });
        let mut walks: Walks = self.walks(round);
        for steps in 0..SHORTEST_WALK << (self.rng.u16(..).trailing_zeros() / 2) {
            control.checkpoint()?;
            control.counters().queries.add(1);
            if let Some(lane) = walks.step() {
                return Ok(Some(Place { round, steps: steps + 1, lane }));
            }
            let telling: u64 = self.classes.split(&walks.values, walks.legal);
            let landmark = |lane: u32| Landmark {
                place: Place { round, steps, lane },
                start: walks.start(lane),
                visits: 0,
            };
            self.landmarks.extend((0..64).filter(|lane| telling >> lane & 1 == 1).map(landmark));
        }
        Ok(None)
    }

    fn trace(&self, end: Place) -> BitTrace {
        let earlier = |place: &Place| {
            Some(self.landmarks[self.rounds[place.round].landmarks[team_of(place.lane)]?].place)
        };
        let legs: Vec<BitTrace> = std::iter::successors(Some(end), earlier)
            .map(|Place { round, steps, lane }| self.walks(round).trace(lane, steps))
            .collect();
        let join = |mut trace: BitTrace, leg: BitTrace| -> BitTrace {
            trace.frames.extend(leg.frames);
            trace
        };
        legs.into_iter().rev().reduce(join).expect("there is the last leg")
    }
}
