//! Which engines run, on which form of the problem, and with what share of the cores.

use std::sync::Arc;

use super::member::{self, Member};
use super::refine::{counterexample_only, refine, with_least_data};
use super::subject::Subject;
use super::{Engine, Options, Run};
use crate::engine::car::Direction;
use crate::engine::explore::Explorer;
use crate::engine::invariants::{Search, WordProblem};
use crate::engine::pdr::{Clauses, Ctg, Mode, SatEncoding};
use crate::engine::{BitProblem, sim};
use crate::system::{Abstraction, Problem};

/// Arrays with an index up to the first width are always expanded, and beyond the second never. In
/// between, the default portfolio tries both.
pub(super) const ALWAYS_EXPANDED: u32 = 5;
pub(super) const WIDEST_EXPANDED: u32 = 12;
/// Narrower multipliers and dividers are cheap enough as gates.
pub(super) const NARROWEST_ABSTRACTED: u32 = 12;

/// How often the share of the guided random search is set anew.
const ROUNDS_PER_REVIEW: usize = 40;

const BMC: Member = Member::Bmc { stride: 1, prove: false };

/// Name, engine, share on hardware, share on programs, and the fewest cores at which it takes part.
const PORTFOLIO: [(&str, Member, f64, f64, usize); 13] = [
    ("bmc", BMC, 2.0, 1.5, 1),
    ("kind", Member::Kind, 2.5, 1.0, 1),
    ("pdr-signals", Member::CubePdr(Clauses::WithSignals, Ctg::Dynamic), 1.2, 0.7, 1),
    ("car-backward", Member::Car(Direction::Backward), 1.0, 0.3, 1),
    ("sim-bits", Member::Swarm, 0.2, 0.1, 1),
    ("kind-equalities", Member::Equalities, 0.8, 0.2, 1),
    ("bmc-stride-10", Member::Bmc { stride: 10, prove: false }, 1.5, 1.0, 3),
    ("pdr-dynamic", Member::CubePdr(Clauses::Simplified, Ctg::Dynamic), 2.0, 1.0, 4),
    ("pdr-plain", Member::CubePdr(Clauses::Simplified, Ctg::Off), 2.0, 1.0, 6),
    ("car-forward", Member::Car(Direction::Forward), 1.0, 0.5, 6),
    ("pdr-signals-ctg", Member::CubePdr(Clauses::WithSignals, Ctg::Fixed), 2.0, 1.0, 8),
    ("bmc-stride-64", Member::Bmc { stride: 64, prove: false }, 1.0, 1.0, 10),
    ("pdr-signals-plain", Member::CubePdr(Clauses::WithSignals, Ctg::Off), 2.0, 1.0, 12),
];

/// The tasks that have nothing left to do once a proof is known, even one without a certificate.
pub(super) const BUG_FINDERS: [&str; 9] = [
    "bmc",
    "bmc-raw",
    "bmc-stride-10",
    "bmc-stride-64",
    "sim",
    "sim-bits",
    "sim-narrow",
    "pdr-narrow",
    "explore",
];

fn name_of(options: &Options) -> &'static str {
    match (options.engine, options.direction) {
        (Engine::Auto | Engine::Pdr, _) if options.solver == Some(super::Solver::Z3) => "pdr-z3",
        (Engine::Auto | Engine::Pdr, _) => "pdr",
        (Engine::Car, Direction::Forward) => "car-forward",
        (Engine::Car, Direction::Backward) => "car-backward",
        (Engine::Cfa, _) => "cfa",
        (Engine::Bmc, _) => "bmc",
        (Engine::Kind, _) => "kind",
        (Engine::Sim, _) => "sim",
    }
}

pub(super) fn start(run: &Run) {
    run.spawn("prepare", 10.0, |run, _| {
        let (mut problem, options): (Problem, &Options) =
            (Problem::new(&run.system, &run.bads()), &run.options);
        let (widest, is_auto): (u32, bool) = (problem.widest_index(), options.engine == Engine::Auto);
        if widest > WIDEST_EXPANDED || is_auto && widest > ALWAYS_EXPANDED {
            let mut memories: Problem = problem.clone();
            memories.expand_arrays(ALWAYS_EXPANDED);
            on_abstraction(run, memories, "arrays", 3.0);
            if widest > WIDEST_EXPANDED {
                return Ok(None);
            }
        }
        problem.expand_arrays(WIDEST_EXPANDED);
        let subject: Subject = Subject::new(problem.prepare(options.simplification()));
        let on_words: bool = subject.is_arithmetic() || !subject.problem.hints.is_empty();
        match options.engine {
            Engine::Auto => default_portfolio(run, &subject, on_words),
            Engine::Cfa => on_automaton(run, &subject),
            // Hybrid PDR tries both back ends: each is the quick one for one kind of unit.
            Engine::Pdr if on_words && options.solver.is_none() && options.mode != Mode::Cube => {
                run.spawn_on("pdr", 6.0, &subject, |subject, run, control| {
                    Member::Lead.solve(subject, &run.options, control)
                });
                on_automaton(run, &subject);
            }
            _ => run.spawn_on(name_of(options), 1.0, &subject, |subject, run, control| {
                member::chosen_engine(subject, &run.options, control)
            }),
        }
        Ok(None)
    });
}

fn default_portfolio(run: &Run, subject: &Subject, on_words: bool) {
    on_bits(run, subject, on_words);
    if on_words {
        on_automaton(run, subject);
    }
    run.spawn_on("sim", if on_words { 1.5 } else { 0.2 }, subject, |subject, run, control| {
        sim::run(&subject.problem, run.options.seed, run.options.depth, control)
    });
    if run.options.preprocess && subject.problem.has_operators_from(NARROWEST_ABSTRACTED) {
        on_abstraction(run, (*subject.problem).clone(), "abstract", if on_words { 0.5 } else { 2.0 });
    }
    if let Some(narrowed) = run.options.preprocess.then(|| with_least_data(&subject.problem)).flatten() {
        for (name, member, share) in [
            ("pdr-narrow", Member::CubePdr(Clauses::Simplified, Ctg::Fixed), 4.0),
            ("sim-narrow", Member::Swarm, 2.0),
        ] {
            let narrowed: Subject = narrowed.clone();
            run.spawn(name, share, move |run, control| {
                counterexample_only(&narrowed, member.solve(&narrowed, &run.options, control)?)
            });
        }
    }
}

/// The chosen engine, or by default PDR and k-induction, each with its own refinement loop.
fn on_abstraction(run: &Run, problem: Problem, suffix: &str, share: f64) {
    let is_auto: bool = run.options.engine == Engine::Auto;
    for engine in if is_auto { vec![Engine::Pdr, Engine::Kind] } else { vec![run.options.engine] } {
        let (abstraction, options) = (
            Abstraction::new(problem.clone(), if is_auto { NARROWEST_ABSTRACTED } else { u32::MAX }),
            Options { engine, ..(*run.options).clone() },
        );
        run.spawn(&format!("{}-{suffix}", name_of(&options)), share, move |_, control| {
            refine(abstraction, options.simplification(), control, |subject| {
                member::chosen_engine(subject, &options, control)
            })
        });
    }
}

/// PDR leads, and starts the other bit-level engines once it has preprocessed the netlist for them.
/// Until then, BMC looks for shallow bugs in the raw one.
fn on_bits(run: &Run, subject: &Subject, on_words: bool) {
    run.spawn_on("pdr", if on_words { 2.5 } else { 6.0 }, subject, move |subject, run, control| {
        let raw: Arc<BitProblem> = subject.blast(&run.options, control)?;
        if let Some(evidence) = member::quick_pdr(&raw, &run.options, control)? {
            return Ok(evidence);
        }
        let unreduced: Arc<BitProblem> = raw.clone();
        run.spawn_on("bmc-raw", 1.0, subject, move |_, run, control| {
            BMC.run(&unreduced, None, &run.options, control)
        });
        let bits: Arc<BitProblem> = member::reduce(raw, &run.options, control)?;
        let encoding: Arc<SatEncoding> = SatEncoding::new(&bits, Clauses::Simplified, control)?;
        run.scheduler.cancel("bmc-raw");
        for (number, (name, member, hardware, program, _)) in
            (1..).zip(PORTFOLIO).filter(|(_, row)| row.4 <= run.options.jobs.get())
        {
            // Programs often end within a few steps, which BMC can prove.
            let member: Member = if let Member::Bmc { stride: 1, .. } = member {
                Member::Bmc { stride: 1, prove: subject.is_small() }
            } else {
                member
            };
            let (encoding, options) = (
                encoding.clone(),
                Options { seed: run.options.seed.wrapping_add(number), ..(*run.options).clone() },
            );
            run.spawn_on(name, if on_words { program } else { hardware }, subject, move |_, _, control| {
                member.run(&encoding.bits.clone(), Some(encoding), &options, control)
            });
        }
        explore(run, subject, bits.clone());
        Member::Lead.run(&bits, Some(encoding), &run.options, control)
    });
}

/// The guided random search gets a large share where many latches act as twins that preprocessing could not merge:
/// those are two copies of a design that rarely differ.
fn explore(run: &Run, subject: &Subject, bits: Arc<BitProblem>) {
    if run.options.depth.is_some() {
        return;
    }
    run.spawn_on("explore", 1.0, subject, move |_, run, control| {
        let mut explorer: Explorer = Explorer::new(&bits, run.options.seed);
        loop {
            if let Some(evidence) = explorer.run_for(ROUNDS_PER_REVIEW, control)? {
                return Ok(evidence);
            }

            run.scheduler.set_share(control, if explorer.sees_twins() { 14.0 } else { 0.2 });
        }
    });
}

/// Looks for invariants, and hands those of the first round to PDR on the automaton and, by default,
/// to k-induction.
fn on_automaton(run: &Run, subject: &Subject) {
    let subject: Subject = subject.clone();
    run.spawn("invariants", 4.0, move |run, control| {
        let start_pdr = |words: WordProblem| {
            run.spawn("cfa", 3.0, move |run, control| {
                Ok(Some((words.problem.clone(), member::pdr_on_z3(&words, &run.options, control)?)))
            });
        };
        let words: WordProblem =
            WordProblem::new(&subject.problem, &subject.usage, subject.encodings(&run.options), true);
        if run.options.mode == Mode::Cube || !run.options.preprocess {
            start_pdr(words);
            return Ok(None);
        }
        let (mut search, mut first): (Search, bool) =
            (Search::new(words, run.options.mode == Mode::Polytope, run.options.seed, control)?, true);
        while search.has_rounds_left() {
            if let Some(evidence) = search.round()? {
                return subject.found(evidence);
            }
            if std::mem::take(&mut first) {
                start_pdr(search.words.clone());
                let words: WordProblem = search.words.clone();
                if run.options.engine == Engine::Auto && words.known.iter().any(|known| !known.is_empty()) {
                    run.spawn("kind-invariants", 0.7, move |run, control| {
                        let strengthened: Subject = Subject::new(words.strengthened(control)?);
                        strengthened.found(Member::Kind.solve(&strengthened, &run.options, control)?)
                    });
                }
            }
        }
        Ok(None)
    });
}
