//! What a run found, and what each engine did.

use std::time::Duration;

use crate::control::{Control, Stop};
use crate::evidence::{Counterexample, Invariant};

#[derive(Clone)]
pub enum Verdict {
    Safe(Invariant),
    Unsafe(Counterexample),
    /// Holds the reason.
    Unknown(String),
}

impl Verdict {
    pub fn lacks_certificate(&self) -> bool {
        matches!(self, Verdict::Safe(invariant) if invariant.claim.as_ref().is_none_or(|claim| !claim.is_inductive))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Verdict::Safe(_) => "safe",
            Verdict::Unsafe(_) => "unsafe",
            Verdict::Unknown(_) => "unknown",
        }
    }
}

#[derive(Clone)]
pub struct EngineReport {
    pub name: String,
    /// How long it has had a core.
    pub time: Duration,
    pub running: bool,
    /// Why it ended without an answer, if it has.
    pub stop: Option<Stop>,
    /// Gives its counters.
    pub control: Control,
}

#[derive(Clone)]
pub struct Report {
    pub verdict: Verdict,
    /// The engine that decided.
    pub engine: Option<String>,
    pub time: Duration,
    pub engines: Vec<EngineReport>,
}

impl Report {
    /// The report of a run that did not start.
    pub fn unknown(reason: String) -> Report {
        Report { verdict: Verdict::Unknown(reason), engine: None, time: Duration::ZERO, engines: Vec::new() }
    }

    /// The engines that failed through a fault in Polycube, with the fault.
    pub fn faults(&self) -> impl Iterator<Item = (&str, &str)> {
        self.engines.iter().filter_map(|engine| match &engine.stop {
            Some(Stop::Fault(fault)) => Some((&*engine.name, &**fault)),
            _ => None,
        })
    }
}
