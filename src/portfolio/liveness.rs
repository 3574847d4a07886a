//! Justice properties: the portfolio on the search for a lasso, with k-liveness and the depth-first search beside it.

use std::sync::Arc;

use super::member::{self, Member};
use super::plan::WIDEST_EXPANDED;
use super::subject::Subject;
use super::{Engine, EngineReport, Options, Proofs, Report, Solver, Verdict, plan, race};
use crate::control::{Control, Outcome, give_up};
use crate::engine::pdr::Mode;
use crate::engine::shoals::{self, Found};
use crate::engine::{Evidence, bound_reached};
use crate::evidence::{Counterexample, Invariant, close_lasso};
use crate::system::{Problem, System, Trace};

/// The engines on the search for a lasso have about 13 together.
const SHOALS_SHARE: f64 = 25.0;
const ROUNDS_SHARE: f64 = 20.0;
/// A longer count is slower than the search for a lasso.
const MOST_ROUNDS: usize = 200;

/// A justice property of the system that a run's own was made from.
pub(super) struct Liveness {
    system: Arc<System>,
    /// What is searched: the system without paths that cannot be counterexamples.
    pruned: System,
    justice: usize,
}

impl Liveness {
    pub fn new(system: &Arc<System>, justice: usize) -> Liveness {
        Liveness { system: system.clone(), pruned: system.without_dead_ends(justice), justice }
    }

    /// Turns a verdict on the search for a lasso into one on the property.
    pub fn conclude(&self, verdict: Verdict, control: &Control) -> Outcome<Verdict> {
        match verdict {
            Verdict::Unsafe(Counterexample { mut trace, .. }) => {
                trace.frames -= 1;
                self.lasso(&trace, control)
            }
            Verdict::Safe(invariant) => {
                Ok(safe(invariant, "no loop can be closed in which every condition holds".into()))
            }
            unknown => Ok(unknown),
        }
    }

    fn lasso(&self, trace: &Trace, control: &Control) -> Outcome<Verdict> {
        close_lasso(&self.system, self.justice, trace, control).map(Verdict::Unsafe)
    }

    pub fn search_depth_first(&self, options: &Options, control: &Control) -> Outcome<Verdict> {
        let options: Options = Options { preprocess: false, mode: Mode::Cube, ..options.clone() };
        let solve = |problem: &Problem| {
            member::pdr_or_wander(&Subject::new(problem.clone()).blast(&options, control)?, &options, control)
        };
        match shoals::run(&self.pruned, self.justice, control, solve)? {
            Found::Lasso(trace) => self.lasso(&trace, control),
            Found::Proof(invariant, shoals) => Ok(safe(
                invariant,
                format!("every path ends up in one of {shoals} regions, each of which lacks a condition"),
            )),
        }
    }

    /// Dropping the constraints of other properties' monitors first was tried, and proved nothing more.
    pub fn count_rounds(&self, options: &Options, control: &Control) -> Outcome<Verdict> {
        for rounds in std::iter::successors(Some(1), |rounds| Some(rounds + 1 + rounds / 2))
            .take_while(|&rounds| rounds <= MOST_ROUNDS)
        {
            let counter: System = self.pruned.round_counter(self.justice, rounds);
            let mut problem: Problem = Problem::new(&counter, &[counter.properties[0].bad]);
            if problem.widest_index() > WIDEST_EXPANDED {
                break;
            }
            problem.expand_arrays(WIDEST_EXPANDED);
            let subject: Subject = Subject::new(problem.prepare(options.simplification()));
            if let Evidence::Safe(mut proof) = Member::Lead.solve(&subject, options, control)? {
                let reason: String = format!(
                    "no path meets every condition {rounds} time{}",
                    if rounds == 1 { "" } else { "s" }
                );
                return Ok(safe(proof.check(control)?, reason));
            }
        }
        give_up("k-liveness found no bound")
    }
}

fn safe(invariant: Invariant, reason: String) -> Verdict {
    Verdict::Safe(Invariant { liveness: Some(reason), ..invariant })
}

/// Decides whether a fair path can meet every condition of a justice property infinitely often.
pub fn check_justice(
    system: &Arc<System>,
    justice: usize,
    options: &Options,
    watch: impl FnMut(&[EngineReport]) -> Option<String>,
) -> Report {
    // The search takes one frame more than its lasso. The shortest witness is one in which every state repeats.
    let depth: Option<usize> = options.depth.map(|depth| depth.saturating_add(1));
    let liveness: Arc<Liveness> = Arc::new(Liveness::new(system, justice));
    let search: Arc<System> = Arc::new(liveness.pruned.lasso_search(justice, options.engine == Engine::Bmc));
    let mut report: Report =
        race(&search, &[0], &Options { depth, proofs: Proofs::Checked, ..options.clone() }, watch, |run| {
            run.liveness = Some(liveness.clone());
            plan::start(run);
            if depth.is_some() || options.solver == Some(Solver::Z3) {
                return;
            }
            if options.engine == Engine::Auto
                && system.variables().all(|var| !system.terms[var].sort.is_array())
            {
                let liveness: Arc<Liveness> = liveness.clone();
                run.spawn_task("shoals", SHOALS_SHARE, move |run, control| {
                    liveness.search_depth_first(&run.options, control).map(Some)
                });
            }
            if matches!(options.engine, Engine::Auto | Engine::Pdr) {
                run.spawn_task("k-liveness", ROUNDS_SHARE, move |run, control| {
                    liveness.count_rounds(&run.options, control).map(Some)
                });
            }
        });
    if let (Verdict::Unknown(reason), Some(depth)) = (&mut report.verdict, depth) {
        *reason = reason.replace(&bound_reached(depth), &bound_reached(depth - 1));
    }
    report
}
