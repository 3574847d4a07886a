//! `polycube check`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use polycube::format::{self, Model, Origin, parse_candidates};
use polycube::portfolio::{EngineReport, Observer, Proofs};
use polycube::system::{Goal, System};
use polycube::{Options, Report, Verdict};

use super::arguments::CheckArguments;
use super::outputs::Outputs;
use super::progress::Progress;
use super::{Exit, Failure, files, json, render};

/// The verdict on some properties.
pub struct Decision {
    pub goals: Vec<Goal>,
    pub report: Report,
    /// Since the start of the command.
    pub time: Duration,
    /// The witness that was written.
    pub witness: Option<PathBuf>,
}

/// A finished run.
pub struct Results {
    pub model: Model,
    /// The model's system, or for LTL its product with the formula.
    pub system: Arc<System>,
    /// In the order in which they came.
    pub decisions: Vec<Decision>,
    pub time: Duration,
}

impl Results {
    /// The decision that stands for the run: the first failure, or else something undecided, or else a proof.
    pub fn leading(&self) -> &Decision {
        let rank = |decision: &&Decision| match decision.report.verdict {
            Verdict::Unsafe(_) => 0,
            Verdict::Unknown(_) => 1,
            Verdict::Safe(_) => 2,
        };
        self.decisions.iter().min_by_key(rank).expect("every run decides something")
    }

    pub fn each(&self) -> Vec<(Goal, &Decision)> {
        let mut all: Vec<_> = self
            .decisions
            .iter()
            .flat_map(|decision| decision.goals.iter().map(move |&goal| (goal, decision)))
            .collect();
        all.sort_by_key(|pair| pair.0);
        all
    }
}

/// Shows each result and writes its evidence as soon as it is known.
struct Reporter<'a> {
    results: Results,
    progress: &'a Progress,
    outputs: &'a Outputs,
    lists_each: bool,
    failure: Option<Failure>,
}

impl Observer for Reporter<'_> {
    fn watch(&mut self, engines: &[EngineReport]) -> Option<String> {
        self.progress.watch(engines)
    }

    fn decided(&mut self, goals: &[Goal], report: Report) {
        let mut decision: Decision =
            Decision { goals: goals.into(), report, time: self.progress.elapsed(), witness: None };
        let done: Result<(), Failure> = self.progress.aside(|| {
            decision
                .report
                .faults()
                .for_each(|(engine, fault)| eprintln!("warning: internal fault in {engine}: {fault}"));
            if let Verdict::Unsafe(found) = &decision.report.verdict {
                let is_first: bool = !self
                    .results
                    .decisions
                    .iter()
                    .any(|earlier| matches!(earlier.report.verdict, Verdict::Unsafe(_)));
                match self.outputs.counterexample(&self.results.model, found, is_first) {
                    Ok(path) => decision.witness = path,
                    Err(failure) => self.failure = Some(failure),
                }
            }
            if self.lists_each {
                files::print(&render::lines(&self.results.system, &decision))
            } else {
                Ok(())
            }
        });
        self.failure = self.failure.take().or(done.err());
        self.results.decisions.push(decision);
    }
}

pub fn run(arguments: &CheckArguments) -> Result<Exit, Failure> {
    let mut options: Options = arguments.options()?;
    let (outputs, progress): (Outputs, Progress) =
        (Outputs::prepare(arguments)?, Progress::start(options.timeout));
    let (input, selection, candidates) =
        (arguments.input(), arguments.selection.clone(), arguments.candidates.clone());
    let loaded = progress.during("reading", move |control| {
        let mut model: Model = input.read(format::parse, control)?;
        if let Some(path) = candidates {
            parse_candidates(&files::read(&path)?, Arc::make_mut(&mut model.system))
                .map_err(|error| format!("{}:{error}", path.display()))?;
        }
        selection.apply(&model, &input.name()).map(|(system, goals)| (model, system, goals))
    })?;
    let (model, system, goals): (Model, Arc<System>, Vec<Goal>) =
        loaded.as_ref().map_or_else(|_| Default::default(), Clone::clone);
    let is_program: bool = matches!(model.origin, Origin::C(_));
    let mut reporter: Reporter = Reporter {
        results: Results { model, system: system.clone(), decisions: Vec::new(), time: Duration::ZERO },
        progress: &progress,
        outputs: &outputs,
        lists_each: goals.len() > 1 && !arguments.json && !is_program,
        failure: None,
    };
    if let Err(reason) = loaded {
        reporter.decided(&[], Report::unknown(reason));
    } else {
        outputs.check_fit(&reporter.results.model, &goals)?;
        options.timeout = progress.time_left();
        if is_program && options.proofs == Proofs::Checked {
            options.proofs = Proofs::Claimed;
        }
        polycube::check_each(&system, &goals, &options, arguments.stop_at_first || is_program, &mut reporter);
    }
    progress.clear();
    let Reporter { mut results, failure, .. } = reporter;
    results.time = progress.elapsed();
    let complete: Result<bool, Failure> = outputs.finish(&results, &arguments.input.name());
    files::print(&if arguments.json { json::results(&results) } else { render::results(&results) })?;
    let report: &Report = &results.leading().report;
    Ok(match (&report.verdict, failure.map_or(complete, Err)?) {
        (Verdict::Unsafe(_), _) => Exit::Unsafe,
        (Verdict::Safe(_), true) => Exit::Success,
        (Verdict::Unknown(_), _)
            if report.faults().next().is_some() && report.engines.iter().all(|engine| !engine.running) =>
        {
            Exit::Fault
        }
        _ => Exit::Undecided,
    })
}
