//! Many properties in one run.
//!
//! Bad-state properties are checked together for as long as that works: they then share preprocessing, frames
//! and one proof. A group that uses up its time is halved, and what is still open after a round gets more.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{EngineReport, Options, Report, TIME_LIMIT, Verdict, check, check_justice};
use crate::control::Control;
use crate::engine::bound_reached;
use crate::evidence::replay;
use crate::system::{Goal, System};

const FIRST_ALLOWANCE: Duration = Duration::from_millis(500);
const GROWTH: u32 = 4;
const OUT_OF_TURN: &str = "its turn is over";

/// Who is told about a run.
pub trait Observer {
    /// Called every few milliseconds. Stops the run by returning a reason.
    fn watch(&mut self, engines: &[EngineReport]) -> Option<String>;
    /// Called once for every property, as soon as its verdict is final. Several may share one report.
    fn decided(&mut self, goals: &[Goal], report: Report);
}

struct Session<'a> {
    system: &'a Arc<System>,
    options: &'a Options,
    observer: &'a mut dyn Observer,
    started: Instant,
    open: Vec<Goal>,
    stop_at_first: bool,
    /// Why nothing more is tried.
    ended: Option<String>,
}

/// Decides each of `goals`. With `stop_at_first`, the first failure ends the run, and the bad-state properties stay one group.
pub fn check_each(
    system: &Arc<System>,
    goals: &[Goal],
    options: &Options,
    stop_at_first: bool,
    observer: &mut dyn Observer,
) {
    let mut session: Session = Session {
        system,
        options,
        observer,
        started: Instant::now(),
        open: goals.into(),
        stop_at_first,
        ended: None,
    };
    let mut allowance: Duration = FIRST_ALLOWANCE;
    while session.ended.is_none() && !session.open.is_empty() {
        let (bads, justice): (Vec<Goal>, Vec<Goal>) =
            session.open.iter().partition(|goal| matches!(goal, Goal::Bad(_)));
        session.attempt(bads, allowance);
        justice.into_iter().for_each(|goal| session.attempt(vec![goal], allowance));
        allowance = allowance.saturating_mul(GROWTH);
    }
    if let Some(reason) = session.ended.take().filter(|_| !session.open.is_empty()) {
        let open: Vec<Goal> = session.open.clone();
        session.settle(&open, Report::unknown(reason));
    }
}

impl Session<'_> {
    fn settle(&mut self, goals: &[Goal], report: Report) {
        self.open.retain(|goal| !goals.contains(goal));
        if self.stop_at_first && matches!(report.verdict, Verdict::Unsafe(_)) {
            self.ended = Some("not decided before the first failure".into());
        }
        self.observer.decided(goals, report);
    }

    fn run(&mut self, group: &[Goal], allowance: Duration) -> Report {
        let timeout: Option<Duration> =
            self.options.timeout.map(|timeout| timeout.saturating_sub(self.started.elapsed()));
        let is_all: bool = group.len() == self.open.len() && (group.len() == 1 || self.stop_at_first);
        let (options, started): (Options, Instant) =
            (Options { timeout, ..self.options.clone() }, Instant::now());
        let watch = |engines: &[EngineReport]| -> Option<String> {
            self.ended = self.observer.watch(engines);
            self.ended.clone().or((!is_all && started.elapsed() > allowance).then(|| OUT_OF_TURN.into()))
        };
        match *group {
            [Goal::Justice(justice)] => check_justice(self.system, justice, &options, watch),
            _ => check(
                self.system,
                &group.iter().map(|goal| goal.index()).collect::<Vec<usize>>(),
                &options,
                watch,
            ),
        }
    }

    fn attempt(&mut self, mut group: Vec<Goal>, allowance: Duration) {
        loop {
            group.retain(|goal| self.open.contains(goal));
            if group.is_empty() || self.ended.is_some() {
                return;
            }
            let report: Report = self.run(&group, allowance);
            match &report.verdict {
                Verdict::Safe(_) => return self.settle(&group, report),
                Verdict::Unsafe(_) => self.settle_failures(report),
                Verdict::Unknown(reason) if reason == TIME_LIMIT || self.ended.is_some() => {
                    self.ended = Some(reason.clone());
                    return self.settle(&group, report);
                }
                Verdict::Unknown(reason) => {
                    let is_bounded: bool =
                        self.options.depth.is_some_and(|depth| reason.contains(&bound_reached(depth)));
                    let may_split: bool = group.len() > 1 && !self.stop_at_first && !is_bounded;
                    if may_split {
                        let second: Vec<Goal> = group.split_off(group.len() / 2);
                        [group, second].into_iter().for_each(|half| self.attempt(half, allowance));
                    } else if reason != OUT_OF_TURN {
                        self.settle(&group, report);
                    }
                    return;
                }
            }
        }
    }

    /// Settles the property that failed, and the others that fail on the same trace.
    fn settle_failures(&mut self, report: Report) {
        let Verdict::Unsafe(found) = report.verdict.clone() else { return };
        self.settle(&[found.property], report.clone());
        while self.ended.is_none() && found.lasso.is_none() {
            let bads: Vec<usize> = self
                .open
                .iter()
                .filter(|goal| matches!(goal, Goal::Bad(_)))
                .map(|goal| goal.index())
                .collect();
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
