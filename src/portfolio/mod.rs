//! Runs engines side by side and returns the first answer that passes its check.

mod certify;
mod liveness;
mod many;
mod member;
mod memory;
mod options;
mod plan;
mod refine;
mod report;
mod scheduler;
mod subject;
mod survey;

#[cfg(test)]
mod certificate_tests;
#[cfg(test)]
mod liveness_tests;
#[cfg(test)]
mod tests;

pub use certify::is_valid;
pub use liveness::check_justice;
pub use many::{Observer, check_each};
pub use options::{Engine, Options, Proofs, Solver};
pub use report::{EngineReport, Report, Verdict};

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::control::{Control, Outcome, Stop};
use crate::engine::Evidence;
use crate::evidence::{Invariant, replay};
use crate::system::{Problem, System};
use crate::term::Term;
use liveness::Liveness;
use memory::MemoryWatch;
use scheduler::Scheduler;
use subject::Subject;

/// Time slices grow with the time spent, between these limits: short ones find easy answers early,
/// long ones keep caches warm.
const SHORTEST_SLICE: Duration = Duration::from_millis(2);
const LONGEST_SLICE: Duration = Duration::from_millis(50);

/// After a proof that gives no certificate, another is looked for this long, and ten times what the first took.
const CERTIFICATE_PATIENCE: Duration = Duration::from_secs(20);
pub const TIME_LIMIT: &str = "time limit reached";

/// One question being worked on: what every task needs in order to start others and to answer.
#[derive(Clone)]
struct Run {
    system: Arc<System>,
    properties: Arc<[usize]>,
    options: Arc<Options>,
    liveness: Option<Arc<Liveness>>,
    scheduler: Arc<Scheduler>,
    answers: Sender<Option<(String, Verdict)>>,
}

/// An answer, with the problem that it is about. A task that only prepares for others has none.
type Finding = Option<(Arc<Problem>, Evidence)>;

impl Run {
    fn bads(&self) -> Vec<Term> {
        self.properties.iter().map(|&property| self.system.properties[property].bad).collect()
    }

    /// Starts a task with a `share` of the cores. Its verdict must be a checked one.
    fn spawn_task(
        &self,
        name: &str,
        share: f64,
        work: impl FnOnce(&Run, &Control) -> Outcome<Option<Verdict>> + Send + 'static,
    ) {
        let (run, answers, own): (Run, Sender<_>, String) = (self.clone(), self.answers.clone(), name.into());
        let task = move |control: &Control| -> Outcome<()> {
            if let Some(verdict) = work(&run, control)? {
                // The receiver is gone if another engine was first.
                run.answers.send(Some((own, verdict))).ok();
            }
            Ok(())
        };
        self.scheduler.spawn(name, share, Box::new(task), Box::new(move || drop(answers.send(None))));
    }

    /// Starts a task whose evidence is then checked.
    fn spawn(
        &self,
        name: &str,
        share: f64,
        work: impl FnOnce(&Run, &Control) -> Outcome<Finding> + Send + 'static,
    ) {
        self.spawn_task(name, share, |run, control| {
            let Some((problem, evidence)) = work(run, control)? else { return Ok(None) };
            control.closing(|| {
                let verdict: Verdict = run.verify(&problem, evidence, control)?;
                match &run.liveness {
                    Some(liveness) => liveness.conclude(verdict, control).map(Some),
                    None => Ok(Some(verdict)),
                }
            })
        });
    }

    /// Starts a task whose evidence is about `subject`.
    fn spawn_on(
        &self,
        name: &str,
        share: f64,
        subject: &Subject,
        solve: impl FnOnce(&Subject, &Run, &Control) -> Outcome<Evidence> + Send + 'static,
    ) {
        let subject: Subject = subject.clone();
        self.spawn(name, share, move |run, control| subject.found(solve(&subject, run, control)?));
    }

    fn verify(&self, problem: &Problem, evidence: Evidence, control: &Control) -> Outcome<Verdict> {
        match evidence {
            Evidence::Unsafe(trace) => {
                replay(&self.system, &self.properties, &problem.trace_back(trace), control)
                    .map(Verdict::Unsafe)
            }
            Evidence::Safe(mut proof) => {
                let mut invariant: Invariant = proof.check(control)?;
                problem.facts.iter().for_each(|&fact| invariant.add(|| problem.terms.text(fact)));
                if self.options.proofs != Proofs::Checked {
                    let certify: bool = self.options.proofs == Proofs::Certified;
                    invariant.claim =
                        Some(Arc::new(proof.claim(problem, &self.system, &self.bads(), certify)));
                }
                Ok(Verdict::Safe(invariant))
            }
        }
    }
}

/// Decides whether any of the system's `properties` can fail.
///
/// `watch` is called every few milliseconds with the state of the engines. It stops the run by returning a reason.
pub fn check(
    system: &Arc<System>,
    properties: &[usize],
    options: &Options,
    watch: impl FnMut(&[EngineReport]) -> Option<String>,
) -> Report {
    race(system, properties, options, watch, |run| plan::start(run))
}

/// Runs the tasks that `start` spawns until one has a verdict.
fn race(
    system: &Arc<System>,
    properties: &[usize],
    options: &Options,
    mut watch: impl FnMut(&[EngineReport]) -> Option<String>,
    start: impl FnOnce(&mut Run),
) -> Report {
    let (started, scheduler): (Instant, Arc<Scheduler>) =
        (Instant::now(), Scheduler::new(options.jobs.get()));
    let (answers, inbox): (Sender<_>, Receiver<Option<(String, Verdict)>>) = mpsc::channel();
    let mut run: Run = Run {
        liveness: None,
        system: system.clone(),
        properties: properties.into(),
        options: Arc::new(options.clone()),
        scheduler: scheduler.clone(),
        answers,
    };
    start(&mut run);
    // A proof without a certificate, and until when a better one is looked for.
    let mut uncertified: Option<(String, Verdict, Duration)> = None;
    let mut memory: MemoryWatch = MemoryWatch::new(options.memory);
    let (engine, verdict): (Option<String>, Verdict) = loop {
        let left: Duration =
            options.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(started.elapsed()));
        let idle: bool = scheduler.is_idle();
        let slice: Duration = if idle {
            Duration::ZERO
        } else {
            (started.elapsed() / 16).clamp(SHORTEST_SLICE, LONGEST_SLICE).min(left)
        };
        let reason: Option<String> = match inbox.recv_timeout(slice) {
            Ok(Some((engine, verdict)))
                if options.proofs == Proofs::Certified && verdict.lacks_certificate() =>
            {
                if uncertified.is_none() && options.engine != Engine::Auto {
                    let Options { preprocess, proofs, jobs, seed, .. } = *options;
                    plan::start(&Run {
                        options: Arc::new(Options { preprocess, proofs, jobs, seed, ..Options::default() }),
                        ..run.clone()
                    });
                }
                plan::BUG_FINDERS.iter().for_each(|name| scheduler.cancel(name));
                uncertified.get_or_insert((engine, verdict, CERTIFICATE_PATIENCE + 10 * started.elapsed()));
                continue;
            }
            Ok(Some((engine, verdict))) => break (Some(engine), verdict),
            Ok(None) => continue,
            Err(_) if idle => Some(reasons(&scheduler.reports())),
            Err(_)
                if left.is_zero()
                    || uncertified.as_ref().is_some_and(|proof| started.elapsed() > proof.2) =>
            {
                Some(TIME_LIMIT.into())
            }
            Err(_) => watch(&scheduler.reports()),
        };
        if let Some(reason) = reason {
            break uncertified
                .map_or((None, Verdict::Unknown(reason)), |(engine, verdict, _)| (Some(engine), verdict));
        }
        memory.enforce(&scheduler, started.elapsed());
        scheduler.rotate();
    };
    let report: Report = Report { verdict, engine, time: started.elapsed(), engines: scheduler.reports() };
    scheduler.shut_down(!options.detach);
    report
}

/// Why the engines stopped, each reason once.
fn reasons(engines: &[EngineReport]) -> String {
    engines
        .iter()
        .filter_map(|engine| engine.stop.as_ref())
        .filter(|stop| **stop != Stop::Cancelled)
        .map(Stop::to_string)
        .unique()
        .join("; ")
}
