//! Many properties in one run.
//!
//! Each round first surveys the open bad-state properties with short runs of PDR that share their work. Then the
//! portfolio tries them all together, and in batches that grow while they succeed, several batches at once.
//! A counterexample is tried on every open property. Each round allows more time than the last.

use std::collections::{BTreeSet, VecDeque};
use std::num::NonZeroUsize;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::survey::Survey;
use super::{Engine, EngineReport, Options, Proofs, Report, TIME_LIMIT, Verdict, check, check_justice};
use crate::control::{Control, Stop};
use crate::engine::bound_reached;
use crate::evidence::replay;
use crate::system::{Goal, System};

const FIRST_ALLOWANCE: Duration = Duration::from_millis(50);
/// An attempt on a large cone needs about this long before an engine runs.
const SETUP_PER_TERM: Duration = Duration::from_micros(8);
const GROWTH: u32 = 5;
/// The survey is for this many properties, and is given up if it takes longer than this to set up.
const SURVEYED: std::ops::RangeInclusive<usize> = 4..=10_000;
const LONGEST_SETUP: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);
const OUT_OF_TURN: &str = "its turn is over";

/// Who is told about a run.
pub trait Observer {
    /// Called every few milliseconds. Stops the run by returning a reason.
    fn watch(&mut self, engines: &[EngineReport]) -> Option<String>;
    /// Called once for every property, as soon as its verdict is final. Several may share one report.
    fn decided(&mut self, goals: &[Goal], report: Report);
}

enum Message {
    Progress(Vec<EngineReport>),
    Done(Vec<Goal>, Box<Report>),
}

struct Rounds<'a> {
    system: &'a Arc<System>,
    options: &'a Options,
    observer: &'a mut dyn Observer,
    started: Instant,
    open: BTreeSet<Goal>,
    stop_at_first: bool,
    /// Faults of the survey, which go out with the next report.
    faults: Vec<EngineReport>,
    /// Why nothing more is tried.
    ended: &'a OnceLock<String>,
}

fn is_safety(goal: &Goal) -> bool {
    matches!(goal, Goal::Bad(_))
}

/// Decides each of `goals`. With `stop_at_first`, the first failure ends the run, and the bad-state properties stay one batch.
pub fn check_each(
    system: &Arc<System>,
    goals: &[Goal],
    options: &Options,
    stop_at_first: bool,
    observer: &mut dyn Observer,
) {
    let (open, ended): (BTreeSet<Goal>, OnceLock<String>) =
        (goals.iter().copied().collect(), OnceLock::new());
    let mut rounds: Rounds = Rounds {
        system,
        options,
        observer,
        started: Instant::now(),
        open,
        stop_at_first,
        faults: Vec::new(),
        ended: &ended,
    };
    let first_bad = goals
        .iter()
        .filter(|goal| is_safety(goal) && goals.len() > 1)
        .take(1)
        .map(|goal| system.properties[goal.index()].bad);
    let (mut allowance, mut survey): (Duration, Option<Arc<Survey>>) = (
        FIRST_ALLOWANCE.max(SETUP_PER_TERM * system.influence(first_bad).len() as u32),
        rounds.prepare_survey(),
    );
    survey.iter().for_each(|survey| rounds.survey(survey, allowance / GROWTH));
    while ended.get().is_none() && !rounds.open.is_empty() {
        // The survey goes on for as long as it decides a quarter of what is open.
        let open: usize = rounds.open.len();
        survey.iter().for_each(|survey| rounds.survey(survey, allowance));
        survey = survey.filter(|_| rounds.open.len() <= open * 3 / 4 && !rounds.open.is_empty());
        rounds.round(allowance);
        allowance = allowance.saturating_mul(GROWTH);
    }
    if let Some(reason) = ended.get().filter(|_| !rounds.open.is_empty()) {
        rounds.settle(&Vec::from_iter(rounds.open.iter().copied()), Report::unknown(reason.clone()));
    }
}

fn attempt(
    system: &Arc<System>,
    batch: Vec<Goal>,
    options: &Options,
    allowance: Duration,
    ended: &OnceLock<String>,
    messages: &Sender<Message>,
) {
    let started: Instant = Instant::now();
    let watch = |engines: &[EngineReport]| -> Option<String> {
        messages.send(Message::Progress(engines.into())).ok();
        ended.get().cloned().or((started.elapsed() > allowance).then(|| OUT_OF_TURN.into()))
    };
    let report: Report = match batch[..] {
        [Goal::Justice(justice)] => check_justice(system, justice, options, watch),
        _ => check(system, &batch.iter().map(|goal| goal.index()).collect::<Vec<usize>>(), options, watch),
    };
    messages.send(Message::Done(batch, Box::new(report))).ok();
}

impl Rounds<'_> {
    fn open_bads(&self) -> Vec<usize> {
        self.open.iter().copied().filter(is_safety).map(Goal::index).collect()
    }

    /// Waits for what another thread sends, unless the run ends first.
    fn receive<T>(&mut self, results: &Receiver<T>, patience: Duration) -> Option<T> {
        let started: Instant = Instant::now();
        while self.ended.get().is_none() && started.elapsed() < patience {
            let result: Result<T, RecvTimeoutError> = results.recv_timeout(POLL);
            let is_late: bool = self.options.timeout.is_some_and(|timeout| self.started.elapsed() >= timeout);
            self.observer
                .watch(&[])
                .or(is_late.then(|| TIME_LIMIT.into()))
                .into_iter()
                .for_each(|reason| self.end(reason));
            if !matches!(result, Err(RecvTimeoutError::Timeout)) {
                return result.ok();
            }
        }
        None
    }

    fn prepare_survey(&mut self) -> Option<Arc<Survey>> {
        let (system, bads, options) = (self.system.clone(), self.open_bads(), self.options.clone());
        let is_default: bool =
            options.engine == Engine::Auto && options.proofs == Proofs::Checked && options.depth.is_none();
        if !is_default || self.stop_at_first || !SURVEYED.contains(&bads.len()) {
            return None;
        }
        let ((sender, results), control) = (mpsc::channel(), Control::cancellable());
        let own: Control = control.clone();
        std::thread::spawn(move || sender.send(Survey::new(&system, &bads, &options, &own)).ok());
        let survey: Option<Survey> = self.receive(&results, LONGEST_SETUP).and_then(Result::ok);
        control.set_interrupted(true);
        survey.map(Arc::new)
    }

    /// What the survey cannot decide, for whatever reason, is left to the portfolio.
    fn survey(&mut self, survey: &Arc<Survey>, allowance: Duration) {
        let ((sender, results), queue) =
            (mpsc::channel(), Arc::new(Mutex::new(self.open_bads().into_iter())));
        let controls: Vec<Control> = (0..self.options.jobs.get()).map(|_| Control::cancellable()).collect();
        for control in &controls {
            let (control, survey, sender, queue, seed) =
                (control.clone(), survey.clone(), sender.clone(), queue.clone(), self.options.seed);
            std::thread::spawn(move || {
                while let Some(property) = { queue.lock().expect("no holder panics").next() } {
                    let started: Instant = Instant::now();
                    match survey.decide(property, allowance, seed, &control) {
                        Ok(Some(verdict)) => drop(sender.send((property, Ok(verdict), started.elapsed()))),
                        Err(fault @ Stop::Fault(_)) => {
                            drop(sender.send((property, Err(fault), started.elapsed())))
                        }
                        Err(Stop::Cancelled) => return,
                        _ => {}
                    }
                }
            });
        }
        drop(sender);
        while let Some((property, verdict, time)) = self.receive(&results, Duration::MAX) {
            let name: String = "pdr-shared".into();
            match verdict {
                Ok(verdict) => self.conclude(
                    &[Goal::Bad(property)],
                    Report { verdict, engine: Some(name), time, engines: Vec::new() },
                ),
                Err(fault) => self.faults.push(EngineReport {
                    name,
                    time,
                    running: false,
                    stop: Some(fault),
                    control: Control::default(),
                }),
            }
        }
        controls.iter().for_each(|control| control.set_interrupted(true));
    }

    fn round(&mut self, allowance: Duration) {
        let (bads, justice): (Vec<Goal>, Vec<Goal>) = self.open.iter().copied().partition(is_safety);
        let is_split: bool = bads.len() > 1 && !self.stop_at_first;
        let mut waiting: VecDeque<Goal> = bads.iter().filter(|_| is_split).chain(&justice).copied().collect();
        let mut joint: Option<Vec<Goal>> = (!bads.is_empty()).then_some(bads);
        let attempts: usize = waiting.len() + usize::from(joint.is_some());
        let lanes: usize = attempts.min(self.options.jobs.get()).max(1);
        // If the time left does not reach for the next round too, this one shares it out.
        let left: Option<Duration> =
            self.options.timeout.map(|timeout| timeout.saturating_sub(self.started.elapsed()));
        let share: Option<Duration> =
            left.map(|left| (left / attempts.max(1) as u32).saturating_mul(lanes as u32));
        let share: Option<Duration> =
            share.filter(|&share| (FIRST_ALLOWANCE..allowance.saturating_mul(GROWTH)).contains(&share));
        let allowance: Duration = if attempts == 1 { Duration::MAX } else { share.unwrap_or(allowance) };
        let jobs: NonZeroUsize =
            NonZeroUsize::new(self.options.jobs.get() / lanes).expect("no more lanes than cores");
        let (sender, messages) = mpsc::channel();
        let (mut running, mut size, all): (usize, usize, usize) = (0, 1, joint.as_ref().map_or(0, Vec::len));
        std::thread::scope(|scope| {
            loop {
                while running < lanes && self.ended.get().is_none() {
                    let (batch, allowance): (Vec<Goal>, Duration) = match joint.take() {
                        Some(all) => (
                            all,
                            allowance.saturating_mul(if is_split && share.is_none() { GROWTH } else { 1 }),
                        ),
                        None => (self.take(&mut waiting, size), allowance),
                    };
                    if batch.is_empty() {
                        break;
                    }
                    let timeout: Option<Duration> =
                        self.options.timeout.map(|timeout| timeout.saturating_sub(self.started.elapsed()));
                    let (options, sender) =
                        (Options { timeout, jobs, ..self.options.clone() }, sender.clone());
                    let (system, ended): (&Arc<System>, &OnceLock<String>) = (self.system, self.ended);
                    scope.spawn(move || attempt(system, batch, &options, allowance, ended, &sender));
                    running += 1;
                }
                if running == 0 {
                    return;
                }
                match messages.recv().expect("a sender is kept") {
                    Message::Progress(engines) => {
                        self.observer.watch(&engines).into_iter().for_each(|reason| self.end(reason))
                    }
                    Message::Done(batch, report) => {
                        size = if matches!(report.verdict, Verdict::Safe(_)) {
                            (2 * batch.len()).min(all / 2)
                        } else {
                            1
                        };
                        running -= 1;
                        self.conclude(&batch, *report);
                        // What a smaller batch leaves open is tried again one by one.
                        if (2..all).contains(&batch.len()) {
                            batch.iter().rev().for_each(|&goal| waiting.push_front(goal));
                        }
                    }
                }
            }
        });
    }

    /// The next batch: up to `size` open bad-state properties, or one justice property.
    fn take(&self, waiting: &mut VecDeque<Goal>, size: usize) -> Vec<Goal> {
        waiting.retain(|goal| self.open.contains(goal));
        let count: usize = waiting.iter().take(size).take_while(|goal| is_safety(goal)).count();
        waiting.drain(..count.max(1).min(waiting.len())).collect()
    }

    fn end(&self, reason: String) {
        self.ended.get_or_init(|| reason);
    }

    fn settle(&mut self, goals: &[Goal], mut report: Report) {
        let fresh: Vec<Goal> = goals.iter().copied().filter(|goal| self.open.remove(goal)).collect();
        if self.stop_at_first && matches!(report.verdict, Verdict::Unsafe(_)) {
            self.end("not decided before the first failure".into());
        }
        if !fresh.is_empty() {
            report.engines.append(&mut self.faults);
            self.observer.decided(&fresh, report);
        }
        if self.open.is_empty() {
            self.end(OUT_OF_TURN.into());
        }
    }

    fn conclude(&mut self, batch: &[Goal], report: Report) {
        match &report.verdict {
            Verdict::Safe(_) => self.settle(batch, report),
            Verdict::Unsafe(_) => self.settle_failures(report),
            Verdict::Unknown(reason) if reason == OUT_OF_TURN => {}
            Verdict::Unknown(reason) => {
                if reason == TIME_LIMIT {
                    self.end(reason.clone());
                }
                let is_bounded: bool =
                    self.options.depth.is_some_and(|depth| reason.contains(&bound_reached(depth)));
                if batch.len() == 1 || self.stop_at_first || is_bounded {
                    self.settle(batch, report);
                }
            }
        }
    }

    /// Settles the property that failed, and the others that fail on the same trace, unless each needs its shortest.
    fn settle_failures(&mut self, report: Report) {
        let Verdict::Unsafe(found) = report.verdict.clone() else { return };
        self.settle(&[found.property], report.clone());
        while self.ended.get().is_none() && found.lasso.is_none() && self.options.engine != Engine::Bmc {
            let bads: Vec<usize> = self.open_bads();
            let Some(Ok(also)) =
                (!bads.is_empty()).then(|| replay(self.system, &bads, &found.trace, &Control::default()))
            else {
                return;
            };
            self.settle(
                &[also.property],
                Report { verdict: Verdict::Unsafe(also), time: Duration::ZERO, ..report.clone() },
            );
        }
    }
}
