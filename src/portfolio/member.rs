//! One engine configuration, and how to run it to its end.

use std::sync::Arc;

use super::subject::Subject;
use super::{Engine, Options, Proofs, Solver};
use crate::control::{Control, Outcome, Stop};
use crate::engine::car::Direction;
use crate::engine::invariants::WordProblem;
use crate::engine::pdr::{Clauses, Config, Ctg, Mode, Pdr, SatEncoding};
use crate::engine::wander::Wanderer;
use crate::engine::{BitProblem, Evidence, bmc, car, equalities, kind, sim, swarm};
use crate::preprocess;
use crate::solver::Encoding;

/// The work that PDR gets before preprocessing, per gate and at least: easy models end here.
const QUICK_TICKS_PER_GATE: u64 = 100;
const QUICK_TICKS: u64 = 300_000;
/// Simulating this many gates takes about as long as a tick of the SAT solver.
const GATES_PER_TICK: u64 = 6;
/// Where the adaptive cube probability starts: on SAT a polytope costs most, on integers a cube.
const CUBE_PRIOR_ON_SAT: f64 = 0.98;
const CUBE_PRIOR_ON_INTEGERS: f64 = 0.01;

/// A bit-level engine.
#[derive(Clone, Copy)]
pub(super) enum Member {
    /// PDR in the mode that the user chose.
    Lead,
    CubePdr(Clauses, Ctg),
    Bmc {
        stride: usize,
        prove: bool,
    },
    Kind,
    Equalities,
    Car(Direction),
    Swarm,
}

fn pdr_config(options: &Options, cube_prior: f64) -> Config {
    let &Options { mode, simulation, cube_probability, depth, seed, .. } = options;
    Config { mode, simulation, cube_probability, cube_prior, ctg: Ctg::Fixed, depth, seed }
}

pub(super) fn reduce(
    bits: Arc<BitProblem>,
    options: &Options,
    control: &Control,
) -> Outcome<Arc<BitProblem>> {
    if !options.preprocess {
        return Ok(bits);
    }
    let reduced: Arc<BitProblem> =
        BitProblem::new(&bits.problem, &bits.usage, preprocess::reduce(&bits.netlist, control)?);
    reduced.exchange.report_bug_free(bits.exchange.bug_free_frames());
    Ok(reduced)
}

/// A short run of PDR on the raw netlist, so that easy answers do not wait for preprocessing.
pub(super) fn quick_pdr(
    raw: &Arc<BitProblem>,
    options: &Options,
    control: &Control,
) -> Outcome<Option<Evidence>> {
    let budget: u64 = QUICK_TICKS + QUICK_TICKS_PER_GATE * raw.netlist.circuit.size() as u64;
    let encoding: Arc<SatEncoding> = SatEncoding::new(raw, Clauses::Plain, control)?;
    match Pdr::on_sat(&encoding, &pdr_config(options, CUBE_PRIOR_ON_SAT), control).limited_to(budget).run() {
        Err(Stop::GaveUp(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// PDR and the random search take turns.
pub(super) fn pdr_or_wander(
    bits: &Arc<BitProblem>,
    options: &Options,
    control: &Control,
) -> Outcome<Evidence> {
    let encoding: Arc<SatEncoding> = SatEncoding::new(bits, Clauses::Simplified, control)?;
    let (mut pdr, mut wanderer) = (
        Pdr::on_sat(&encoding, &pdr_config(options, CUBE_PRIOR_ON_SAT), control),
        Wanderer::new(bits, options.seed),
    );
    let steps: u64 = 1 + QUICK_TICKS * GATES_PER_TICK / bits.netlist.circuit.size() as u64;
    loop {
        let found: Option<Evidence> = pdr.run_for(QUICK_TICKS)?;
        if let Some(evidence) =
            found.map_or_else(|| wanderer.run(steps, control), |evidence| Ok(Some(evidence)))?
        {
            return Ok(evidence);
        }
    }
}

pub(super) fn pdr_on_z3(words: &WordProblem, options: &Options, control: &Control) -> Outcome<Evidence> {
    let prior: f64 = if words.encodings[0] == Encoding::Integer { CUBE_PRIOR_ON_INTEGERS } else { 0.5 };
    Pdr::on_smt(words, &pdr_config(options, prior), control).run()
}

/// The one engine that the options name, with nothing beside it.
pub(super) fn chosen_engine(subject: &Subject, options: &Options, control: &Control) -> Outcome<Evidence> {
    let member: Member = match options.engine {
        Engine::Sim => return sim::run(&subject.problem, options.seed, options.depth, control),
        _ if options.engine == Engine::Cfa || options.solver == Some(Solver::Z3) => {
            let words: WordProblem = WordProblem::new(
                &subject.problem,
                &subject.usage,
                subject.encodings(options),
                options.engine == Engine::Cfa,
            );
            return pdr_on_z3(&words, options, control);
        }
        Engine::Bmc => Member::Bmc { stride: 1, prove: true },

        Engine::Kind => Member::Kind,
        Engine::Car => Member::Car(options.direction),
        _ => Member::Lead,
    };
    member.solve(subject, options, control)
}

impl Member {
    /// Blasts and preprocesses for itself.
    pub fn solve(self, subject: &Subject, options: &Options, control: &Control) -> Outcome<Evidence> {
        let raw: Arc<BitProblem> = subject.blast(options, control)?;
        let early: Option<Evidence> = match self {
            Member::Lead => quick_pdr(&raw, options, control)?,
            Member::Bmc { .. } | Member::Kind => bmc::glance(&raw, options.depth, control)?,
            _ => None,
        };
        early.map_or_else(|| self.run(&reduce(raw, options, control)?, None, options, control), Ok)
    }

    /// `simplified` is the encoding with [`Clauses::Simplified`], if there is one already.
    pub fn run(
        self,
        bits: &Arc<BitProblem>,
        simplified: Option<Arc<SatEncoding>>,
        options: &Options,
        control: &Control,
    ) -> Outcome<Evidence> {
        let &Options { depth, seed, .. } = options;
        let encoding = |clauses: Clauses| {
            simplified
                .filter(|_| clauses == Clauses::Simplified)
                .map_or_else(|| SatEncoding::new(bits, clauses, control), Ok)
        };
        match self {
            Member::Lead => {
                Pdr::on_sat(&encoding(Clauses::Simplified)?, &pdr_config(options, CUBE_PRIOR_ON_SAT), control)
                    .run()
            }
            Member::CubePdr(clauses, ctg) => Pdr::on_sat(
                &encoding(clauses)?,
                &Config { mode: Mode::Cube, ctg, depth, seed, ..Config::default() },
                control,
            )
            .run(),
            Member::Bmc { stride, prove } => bmc::run(bits, bmc::Config { depth, stride, prove }, control),
            Member::Equalities => equalities::run(bits, seed, control),
            Member::Swarm => swarm::run(bits, seed, depth, control),
            Member::Kind => {
                let simple_paths: bool =
                    options.proofs != Proofs::Certified || options.engine != Engine::Auto;
                kind::run(bits, depth, simple_paths, control)
            }
            Member::Car(direction) => {
                car::run(&encoding(Clauses::Simplified)?, direction, depth, seed, control)
            }
        }
    }
}
