//! Concrete random simulation, for bugs that are too deep to unroll.
//!
//! A walk is a function of its seed, so a counterexample is replayed from the seed and needs no memory.

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;

use super::Evidence;
use crate::control::{Control, Outcome, give_up};
use crate::system::{Problem, Run, Simulator, Trace};
use crate::term::{Bv, Op, Term, TermMap, Value};

/// How often a frame's inputs are redrawn to satisfy the constraints before the walk ends.
const TRIES: usize = 60;
/// A walk ends after this many steps in a row that change no state.
const IDLE_STEPS: u32 = 20;
/// Operations per turn of the long walk, and of the short ones in between.
const TURN: u64 = 200_000;
const SHORT_WALK: u64 = 400;

/// How an input is drawn during one walk.
#[derive(Clone, Copy)]
enum Habit {
    Uniform,
    Small,
    /// Near a constant of the model.
    Landmark,
    /// All zeros or all ones, except once in two to the given power.
    Mostly(bool, u32),
}

impl Habit {
    fn random(width: u32, rng: &mut Rng) -> Habit {
        match rng.u8(..6) {
            0 => Habit::Uniform,
            1..=3 if width > 1 => [Habit::Uniform, Habit::Small, Habit::Landmark][rng.usize(..3)],
            _ => Habit::Mostly(rng.bool(), rng.u32(1..=7)),
        }
    }
}

/// What all walks through one problem share.
pub struct Terrain {
    problem: Arc<Problem>,
    simulator: Simulator,
    landmarks: Vec<Bv>,
    /// The constants that a variable is tested for, which chance would never hit.
    keys: TermMap<Vec<Bv>>,
    constraints: Vec<usize>,
    bad: usize,
}

pub struct Walk {
    terrain: Arc<Terrain>,
    pub simulator: Simulator,
    rng: Rng,
    habits: Vec<Habit>,
    repairs: Vec<u64>,
    inputs: Vec<Value>,
    initial: TermMap<Value>,
    /// From this frame on, inputs change only when a constraint demands it.
    steady_from: u64,
    frames: u64,
    idle: u32,
    seed: u64,
    /// Only small numbers are drawn, so that nothing overflows.
    modest: bool,
}

impl Terrain {
    pub fn new(problem: &Arc<Problem>) -> Arc<Terrain> {
        let watched = problem.roots().chain(problem.registers.iter().map(|register| register.var));
        let simulator: Simulator = Simulator::new(&problem.terms, &problem.states(), watched);
        let slot = |term: Term| -> usize { simulator.tape.slot(term).expect("it is watched") as usize };
        let terms = &problem.terms;
        let compared = terms
            .cone(problem.roots())
            .into_iter()
            .filter(|&term| terms[term].op.is_comparison() || terms[term].op == Op::Add);
        let landmarks = compared
            .flat_map(|term| terms[term].operands())
            .filter_map(|&term| terms.value(term))
            .unique()
            .cloned()
            .collect();
        let mut keys: TermMap<Vec<Bv>> = TermMap::default();
        for [var, key, _] in terms
            .cone(problem.roots())
            .into_iter()
            .filter(|&term| terms[term].op == Op::Eq)
            .map(|term| terms[term].args)
        {
            terms
                .value(key)
                .filter(|_| terms.is_var(var))
                .into_iter()
                .for_each(|key| keys.entry(var).or_default().push(key.clone()));
        }
        let constraints: Vec<usize> = problem.constraints.iter().copied().map(slot).collect();
        Arc::new(Terrain {
            problem: problem.clone(),
            bad: slot(problem.bad),
            constraints,
            landmarks,
            keys,
            simulator,
        })
    }

    pub fn walk(self: &Arc<Terrain>, seed: u64, modest: bool) -> Walk {
        let mut rng: Rng = Rng::with_seed(seed);
        let mut walk: Walk = Walk {
            terrain: self.clone(),
            simulator: self.simulator.clone(),
            habits: self
                .problem
                .inputs
                .iter()
                .map(|&input| Habit::random(self.problem.terms.width(input), &mut rng))
                .collect(),
            inputs: self
                .problem
                .inputs
                .iter()
                .map(|&input| Value::zero(self.problem.terms[input].sort))
                .collect(),
            repairs: vec![0; self.problem.inputs.len()],
            initial: TermMap::default(),
            steady_from: if !modest && seed.is_multiple_of(4) { 2 + rng.u64(..16) } else { u64::MAX },
            rng,
            frames: 0,
            idle: 0,
            seed,
            modest,
        };
        for register in &self.problem.registers {
            let habit: Habit = Habit::random(self.problem.terms.width(register.var), &mut walk.rng);
            let value: Bv =
                self.problem.init(register).cloned().unwrap_or_else(|| walk.draw(habit, register.var));
            walk.initial.insert(register.var, value.clone().into());
            walk.simulator.tape.set(register.var, value.into());
        }
        walk
    }
}

impl Walk {
    fn draw(&mut self, habit: Habit, var: Term) -> Bv {
        let (width, rng): (u32, &mut Rng) = (self.terrain.problem.terms.width(var), &mut self.rng);
        let landmarks: &[Bv] = &self.terrain.landmarks;
        if let Some(keys) = self.terrain.keys.get(&var).filter(|_| !self.modest && rng.u8(..4) == 0) {
            return keys[rng.usize(..keys.len())].clone();
        }
        match habit {
            Habit::Landmark if !landmarks.is_empty() && width > 1 && (!self.modest || rng.bool()) => {
                Bv::from_int(width, &(landmarks[rng.usize(..landmarks.len())].signed() + rng.i32(-1..=1)))
            }
            Habit::Mostly(ones, rarity) if (width == 1 || !self.modest) && rng.u32(..1 << rarity) > 0 => {
                if ones {
                    Bv::ones(width)
                } else {
                    Bv::zero(width)
                }
            }
            Habit::Mostly(ones, _) if width == 1 => Bv::new(1, u64::from(!ones)),
            Habit::Uniform | Habit::Mostly(..) if !self.modest => Bv::random(width, rng),
            _ if rng.u8(..) < 24 => Bv::from_int(width, &rng.i32(-8..0).into()),
            _ => {
                let limit: u64 = 2 << rng.u32(..6);
                Bv::new(width, rng.u64(..limit))
            }
        }
    }

    fn is_legal(&mut self) -> bool {
        let words: &[u64] = self.simulator.tape.words();
        self.terrain.constraints.iter().all(|&slot| words[slot] == 1)
    }

    /// Moves on to the next frame and evaluates it. False if the walk has ended.
    #[inline]
    pub fn step(&mut self) -> bool {
        if self.frames > 0 {
            self.idle = if self.simulator.advance() { 0 } else { self.idle + 1 };
        }
        self.frames += 1;
        if self.idle > IDLE_STEPS {
            return false;
        }
        if self.frames > self.steady_from {
            self.simulator.tape.run();
            if self.is_legal() {
                return true;
            }
        }
        self.draw_inputs()
    }

    /// Climbs towards legal inputs: redraws some, and keeps them unless they break more constraints.
    fn draw_inputs(&mut self) -> bool {
        let terrain: Arc<Terrain> = self.terrain.clone();
        let (inputs, mut fewest): (&[Term], usize) = (&terrain.problem.inputs, usize::MAX);
        for attempt in 0..TRIES {
            let mut undo: Vec<(usize, Value)> = Vec::new();
            for (position, &input) in inputs.iter().enumerate() {
                if attempt == 0 || self.rng.usize(..inputs.len() + 4) < 2 + inputs.len() / 8 {
                    let habit: Habit =
                        if attempt > 0 && self.rng.bool() { Habit::Uniform } else { self.habits[position] };
                    let value: Value = self.draw(habit, input).into();
                    let old: Value = std::mem::replace(&mut self.inputs[position], value);
                    undo.extend((attempt > 0).then_some((position, old)));
                }
            }
            self.simulator.choose(inputs, &self.inputs);
            self.simulator.tape.run();
            let words: &[u64] = self.simulator.tape.words();
            match terrain.constraints.iter().filter(|&&slot| words[slot] == 0).count() {
                0 => {
                    // A flag that had to change, such as a reset, probably has to stay that way.
                    for (position, old) in undo
                        .into_iter()
                        .filter(|(position, old)| old.bv().width() == 1 && *old != self.inputs[*position])
                    {
                        self.repairs[position] += 1;
                        if self.repairs[position] > 2 + self.frames / 4 {
                            self.habits[position] = Habit::Mostly(old.bv().is_zero(), 7);
                        }
                    }
                    return true;
                }
                broken if broken <= fewest => fewest = broken,
                _ => undo.into_iter().for_each(|(position, old)| self.inputs[position] = old),
            }
        }
        false
    }

    pub fn is_bad(&mut self) -> bool {
        self.simulator.tape.words()[self.terrain.bad] == 1
    }

    /// The trace of this walk so far.
    pub fn trace(&self) -> Trace {
        let (terrain, seed, modest, frames) = (self.terrain.clone(), self.seed, self.modest, self.frames);
        Trace::generated(self.initial.clone(), terrain.problem.inputs.clone(), frames, move || {
            let mut walk: Walk = terrain.walk(seed, modest);
            Box::new(std::iter::from_fn(move || {
                walk.step();
                let holds: bool = walk.frames >= walk.steady_from && walk.terrain.constraints.is_empty()
                    || walk.inputs.is_empty();
                Some(Run { values: walk.inputs.clone(), frames: if holds { frames } else { 1 } })
            }))
        })
    }

    /// Takes up to `steps` steps, or goes to depth `deepest`. The answer is none if it can go on.
    fn finds_bug(&mut self, steps: u64, deepest: u64) -> Option<bool> {
        (0..steps).find_map(|_| {
            if self.frames <= deepest && self.step() { self.is_bad().then_some(true) } else { Some(false) }
        })
    }
}

/// How many walks are tried when their depth is bounded.
const BOUNDED_WALKS: u64 = 20_000;

/// Alternates between one long walk and many short ones.
pub fn run(problem: &Arc<Problem>, seed: u64, depth: Option<usize>, control: &Control) -> Outcome<Evidence> {
    let (terrain, mut seeds): (Arc<Terrain>, Rng) = (Terrain::new(problem), Rng::with_seed(seed));
    let steps: u64 = 1 + TURN / (terrain.simulator.tape.cost() as u64 + 4);
    let deepest: u64 = depth.map_or(u64::MAX, |depth| depth as u64);
    let (mut long, mut patience): (Walk, u64) = (terrain.walk(seeds.u64(..) & !3, false), 1 << 25);
    let (mut walks, mut credit): (u64, i64) = (0, 0);
    while depth.is_none() || walks < BOUNDED_WALKS {
        control.checkpoint()?;
        // A long walk through a program that waits for no input is worth more than new starts.
        credit += 1 + steps as i64
            / if long.frames > 10_000 && long.idle == 0 && problem.inputs.len() < 3 { 16 } else { 1 };
        while credit > 0 {
            control.checkpoint()?;
            let mut short: Walk = terrain.walk(seeds.u64(..), seeds.u8(..4) == 0);
            if short.finds_bug(SHORT_WALK, deepest) == Some(true) {
                return Ok(Evidence::Unsafe(short.trace()));
            }
            (walks, credit) = (walks + 1, credit - short.frames as i64 - 20);
        }
        let found: Option<bool> = long.finds_bug(steps, deepest);
        control.counters().depth.set(control.counters().depth.get().max(long.frames) as usize);
        if found == Some(true) {
            return Ok(Evidence::Unsafe(long.trace()));
        }
        // Without choices there is only one walk, and no reason to start it again.
        let tired: bool = long.frames > patience && !problem.inputs.is_empty();
        if found.is_some() || tired {
            patience *= if tired { 4 } else { 1 };
            long = terrain.walk(seeds.u64(..), false);
        }
    }
    give_up(format!("simulation found no counterexample up to depth {deepest}"))
}
