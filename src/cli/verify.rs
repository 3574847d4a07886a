//! `polycube verify`: checks a witness or a certificate on the original model.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use polycube::Options;
use polycube::control::{Control, Outcome, Stop};
use polycube::evidence::{Obligations, loop_starts, replay, replay_lasso};
use polycube::format::{self, Model, Origin, Witness};
use polycube::portfolio::is_valid;
use polycube::system::{Goal, System, Trace};
use polycube::term::Term;

use super::input::{Input, Selection};
use super::progress::Progress;
use super::{Exit, Failure, arguments, files, render};

#[derive(Clone, clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    #[arg(skip)]
    evidence: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Give up after this time
    #[arg(long, value_name = "SECONDS", value_parser = arguments::seconds)]
    timeout: Option<Duration>,
}

fn invalid<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Stop::Fault(reason.into()))
}

/// A lasso may close at several frames, and a formula can tell them apart.
fn breaks_formula(
    model: &System,
    product: &System,
    justice: usize,
    trace: &Trace,
    control: &Control,
) -> Outcome<u64> {
    let states = model.states.iter().copied().filter(|state| state.next.is_some()).collect::<Vec<_>>();
    for start in loop_starts(model, &states, trace, control)? {
        if replay_lasso(product, justice, &product.with_true_guesses(trace, start as usize), true, control)
            .is_ok()
        {
            return Ok(start);
        }
    }
    invalid("the trace is no fair lasso on which the formula is false")
}

/// Returns what the witnesses show. A fault is what is wrong with them.
fn check_witnesses(
    arguments: &Arguments,
    bytes: &[u8],
    model: &Model,
    selected: (&System, &[Goal]),
    control: &Control,
) -> Outcome<String> {
    // A formula is no property of the model, so its witness names the first justice property that the model lacks.
    let known: Vec<Goal> = model.system.goals().chain(selected.1.iter().copied()).collect();
    let witnesses: Vec<Witness> = format::parse_witnesses(bytes, model, &known)
        .map_err(|error| Stop::Fault(format!("{}:{error}", files::describe(&arguments.evidence))))?;
    let mut shown: Vec<String> = Vec::new();
    for witness @ Witness { goals, trace, .. } in &witnesses {
        witness.contradiction(&model.system).map_or(Ok(()), invalid)?;
        for &goal in if arguments.selection.ltl.is_some() { selected.1 } else { goals } {
            let how: String = match goal {
                _ if !selected.1.contains(&goal) => {
                    return invalid(format!("the witness is for {goal}, which is not selected"));
                }
                Goal::Bad(index) => {
                    format!("at depth {}", replay(&model.system, &[index], trace, control)?.depth())
                }
                Goal::Justice(index) if arguments.selection.ltl.is_some() => {
                    format!(
                        "in a loop from step {}",
                        breaks_formula(&model.system, selected.0, index, trace, control)?
                    )
                }
                Goal::Justice(index) => format!(
                    "in a loop from step {}",
                    replay_lasso(&model.system, index, trace, true, control)?
                ),
            };
            shown.push(format!("property {} fails {how}", render::property(selected.0, goal)));
        }
    }
    Ok(shown.join("\n"))
}

fn check_certificate(
    arguments: &Arguments,
    bytes: &[u8],
    model: &Model,
    goals: &[Goal],
    control: &Control,
) -> Outcome<String> {
    let certificate: Model = format::parse_bits(bytes)
        .map_err(|error| Stop::Fault(format!("{}:{error}", files::describe(&arguments.evidence))))?;
    if matches!(model.origin, Origin::Aiger { .. }) != matches!(certificate.origin, Origin::Aiger { .. }) {
        return invalid("a certificate is AIGER if the model is, and otherwise BTOR2");
    }
    let bads: Vec<Term> = goals
        .iter()
        .filter(|goal| matches!(goal, Goal::Bad(_)))
        .map(|goal| model.system.properties[goal.index()].bad)
        .collect();
    if bads.is_empty() {
        return invalid("a certificate shows only safety properties");
    }
    let obligations: Obligations = format::shared_variables(model, &certificate)
        .and_then(|shared| Obligations::new(&model.system, &bads, &certificate.system, &shared))
        .map_err(|reason| Stop::Fault(format!("the certificate does not fit the model: {reason}")))?;
    for check in &obligations.checks {
        let stop = || control.checkpoint().err().map(|stop| stop.to_string());
        let holds = obligations
            .question(check)
            .map_or(Ok(true), |question| is_valid(question, Options::default().jobs.get(), stop));
        if !holds
            .map_err(|reason| Stop::GaveUp(format!("the {} check is undecided: {reason}", check.name)))?
        {
            return invalid(format!("the {} check fails: {}", check.name, check.failure));
        }
    }
    let justice: &str = if bads.len() < goals.len() { "; it says nothing about justice" } else { "" };
    Ok(format!("the certificate passes the reset, transition, safety, base and step checks{justice}"))
}

pub fn run(arguments: &Arguments) -> Result<Exit, Failure> {
    let (input, evidence): (Input, PathBuf) = arguments.input.with_last("a witness or a certificate")?;
    let (progress, arguments): (Progress, Arguments) =
        (Progress::start(arguments.timeout), Arguments { input, evidence, ..arguments.clone() });
    let outcome = progress.during("verifying", move |control| {
        let bytes: Vec<u8> = files::read(&arguments.evidence)?;
        let is_witness: bool = format::is_witness(&bytes);
        let model: Model =
            arguments.input.read(if is_witness { format::parse } else { format::parse_bits }, control)?;
        let (system, goals): (Arc<System>, Vec<Goal>) =
            arguments.selection.apply(&model, &arguments.input.name())?;
        Ok(match is_witness {
            true => check_witnesses(&arguments, &bytes, &model, (&system, &goals), control),
            false => check_certificate(&arguments, &bytes, &model, &goals, control),
        })
    })?;
    progress.clear();
    let (exit, word, details): (Exit, &str, String) = match outcome {
        Ok(Ok(shown)) => (Exit::Success, "valid", shown),
        Ok(Err(Stop::Fault(reason))) => (Exit::Rejected, "invalid", reason),
        Ok(Err(stop)) => (Exit::Undecided, "unknown", stop.to_string()),
        Err(reason) => (Exit::Undecided, "unknown", reason),
    };
    files::print(&render::printable(&format!("{word}\n{details}\n"))).map(|()| exit)
}
