//! Probabilistic specialisation: a model becomes a cube or a polytope, and is then expanded.

use fastrand::Rng;

use super::atoms::Unit;
use super::backend::{Backend, Point};
use super::reach::Reach;
use super::{Config, Mode, Simulation, expand, project};
use crate::circuit::Lit;
use crate::control::{Outcome, Stop};
use crate::term::Tape;

/// Either kind is still tried this often when the other pays better.
const LEAST_SHARE: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Cube,
    Polytope,
}

/// What each kind has cost and earned lately.
#[derive(Clone, Copy, Default)]
struct Account {
    work: f64,
    gain: f64,
}

pub struct Specialiser {
    config: Config,
    accounts: [Account; 2],
    rng: Rng,
}

impl Specialiser {
    pub fn new(config: &Config) -> Specialiser {
        Specialiser {
            config: config.clone(),
            accounts: Default::default(),
            rng: Rng::with_seed(config.seed ^ 0x5eed),
        }
    }

    /// Books the work of blocking an obligation. Short lemmas that reach high frames are what pays.
    pub fn book(&mut self, kind: Kind, work: u64, lemma_length: usize, frames_gained: usize) {
        let account: &mut Account = &mut self.accounts[kind as usize];
        account.work = 0.98 * account.work + work as f64;
        account.gain =
            0.98 * account.gain + (1.0 + frames_gained.min(3) as f64) / (lemma_length.max(1) as f64).powi(2);
    }

    fn cube_probability(&self) -> f64 {
        match (self.config.mode, self.config.cube_probability) {
            (Mode::Cube, _) => 1.0,
            (Mode::Polytope, _) => 0.0,
            (Mode::Hybrid, Some(fixed)) => fixed,
            (Mode::Hybrid, None) => {
                let mean_work: f64 = 1.0
                    + self.accounts.iter().map(|a| a.work).sum::<f64>()
                        / (1.0 + self.accounts.iter().map(|a| a.gain).sum::<f64>());
                let [cube, polytope]: [f64; 2] = self
                    .accounts
                    .map(|account| ((account.gain + 0.5) / (account.work + 0.5 * mean_work)).powi(2));
                let cube: f64 = cube * self.config.cube_prior;
                (cube / (cube + polytope * (1.0 - self.config.cube_prior)))
                    .clamp(LEAST_SHARE, 1.0 - LEAST_SHARE)
            }
        }
    }

    /// A unit around the last model's state, all of whose states step into `target`, or are bad if there is none.
    pub fn specialise<B: Backend>(
        &mut self,
        reach: &mut Reach<B>,
        target: Option<&[Lit]>,
    ) -> Outcome<(Unit, Kind)> {
        let Reach { atoms, backend, .. } = reach;
        let kind: Kind = if self.rng.f64() < self.cube_probability() { Kind::Cube } else { Kind::Polytope };
        let own_means: bool = matches!(self.config.simulation, None | Some(Simulation::None));
        if kind == Kind::Cube
            && own_means
            && let Some(cube) = backend.lift(atoms, target, true)?
        {
            return Ok((cube, kind));
        }
        if let Some(Point { location, condition, values }) = backend.point(atoms, target) {
            let mut point: Tape = Tape::new(&atoms.problem.terms, [condition]);
            values.into_iter().for_each(|(var, value)| point.set(var, value.into()));
            point.run();
            if point.holds(condition) {
                let projected: Option<Unit> = (kind == Kind::Polytope && own_means)
                    .then(|| project::project(atoms, &mut point, condition, self.config.mode))
                    .flatten();
                let mut unit: Unit =
                    projected.unwrap_or_else(|| expand::expand(atoms, &point, condition, kind, &self.config));
                unit.extend(location);
                atoms.tidy(&mut unit);
                if backend.accepts(atoms, &unit) {
                    return Ok((unit, kind));
                }
            }
        }
        self.accounts[kind as usize].gain *= 0.9;
        self.accounts[kind as usize].work *= 1.1;
        let cube: Option<Unit> = backend.lift(atoms, target, true)?;
        Ok((
            cube.ok_or_else(|| Stop::Fault("a model from the solver does not satisfy its query".into()))?,
            Kind::Cube,
        ))
    }
}
