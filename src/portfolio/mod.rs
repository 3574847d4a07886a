//! Runs engines side by side and returns the first answer that passes its check.

mod member;
mod memory;
mod options;
mod plan;
mod refine;
mod report;
mod scheduler;
mod subject;

#[cfg(test)]
mod tests;

pub use options::{Engine, Options, Solver};
pub use report::{EngineReport, Report, Verdict};

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::control::{Control, Outcome, Stop};
use crate::engine::Evidence;
use crate::evidence::{Invariant, replay};
use crate::system::{Problem, System};
use memory::MemoryWatch;
use scheduler::Scheduler;
use subject::Subject;

/// Time slices grow with the time spent, between these limits: short ones find easy answers early,
/// long ones keep caches warm.
const SHORTEST_SLICE: Duration = Duration::from_millis(2);
const LONGEST_SLICE: Duration = Duration::from_millis(50);

/// One question being worked on: what every task needs in order to start others and to answer.
#[derive(Clone)]
struct Run {
    system: Arc<System>,
    properties: Arc<[usize]>,
    options: Arc<Options>,
    scheduler: Arc<Scheduler>,
    answers: Sender<Option<(String, Verdict)>>,
}

/// An answer, with the problem that it is about. A task that only prepares for others has none.
type Finding = Option<(Arc<Problem>, Evidence)>;

impl Run {
    /// Starts a task with a `share` of the cores.
    fn spawn(
        &self,
        name: &str,
        share: f64,
        work: impl FnOnce(&Run, &Control) -> Outcome<Finding> + Send + 'static,
    ) {
        let (run, answers): (Run, Sender<_>) = (self.clone(), self.answers.clone());
        let task = move |control: &Control| -> Outcome<()> {
            if let Some((problem, evidence)) = work(&run, control)? {
                let name: String = run.scheduler.favour(control);
                let verdict: Verdict = run.verify(&problem, evidence, control)?;
                // The receiver is gone if another engine was first.
                run.answers.send(Some((name, verdict))).ok();
            }
            Ok(())
        };
        self.scheduler.spawn(name, share, Box::new(task), Box::new(move || drop(answers.send(None))));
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
    mut watch: impl FnMut(&[EngineReport]) -> Option<String>,
) -> Report {
    let (started, scheduler): (Instant, Arc<Scheduler>) =
        (Instant::now(), Scheduler::new(options.jobs.get()));
    let (answers, inbox): (Sender<_>, Receiver<Option<(String, Verdict)>>) = mpsc::channel();
    let run: Run = Run {
        system: system.clone(),
        properties: properties.into(),
        options: Arc::new(options.clone()),
        scheduler: scheduler.clone(),
        answers,
    };
    plan::start(&run);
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
            Ok(Some((engine, verdict))) => break (Some(engine), verdict),
            Ok(None) => continue,
            Err(_) if idle => Some(reasons(&scheduler.reports())),
            Err(_) if left.is_zero() => Some("time limit reached".into()),
            Err(_) => watch(&scheduler.reports()),
        };
        if let Some(reason) = reason {
            break (None, Verdict::Unknown(reason));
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
