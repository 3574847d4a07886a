//! `polycube check`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use itertools::Itertools;
use polycube::format::{Model, parse_candidates, write_witness};
use polycube::system::System;
use polycube::{Options, Report, Verdict};

use super::arguments::CheckArguments;
use super::files::{self, Output};
use super::progress::Progress;
use super::{Exit, Failure, render};

pub fn run(arguments: &CheckArguments) -> Result<Exit, Failure> {
    let (started, mut options): (Instant, Options) = (Instant::now(), arguments.options()?);
    let inputs: Vec<&Path> =
        [&arguments.model].into_iter().chain(&arguments.candidates).map(PathBuf::as_path).collect();
    let witness: Option<Output> =
        arguments.witness.as_ref().map(|path| Output::prepare(path, &inputs)).transpose()?;
    let progress: Progress = Progress::start();
    let (model, mut report): (Option<Model>, Report) = match load(arguments, options.timeout, &progress)? {
        Err(reason) => (
            None,
            Report {
                verdict: Verdict::Unknown(reason),
                engine: None,
                time: Duration::ZERO,
                engines: Vec::new(),
            },
        ),
        Ok(model) => {
            let properties: Vec<usize> = select(&model.system, arguments)?;
            options.timeout = options.timeout.map(|timeout| timeout.saturating_sub(started.elapsed()));
            let mut report: Report =
                polycube::check(&model.system, &properties, &options, |engines| progress.watch(engines));
            if matches!(report.verdict, Verdict::Safe(_))
                && arguments.property.is_none()
                && !model.system.justice.is_empty()
            {
                let reason: &str = "no bad state is reachable, but justice properties are not supported; select a safety property with --property";
                report.verdict = Verdict::Unknown(reason.into());
            }
            (Some(model), report)
        }
    };
    progress.clear();
    report.time = started.elapsed();
    report.faults().for_each(|(engine, fault)| eprintln!("warning: internal fault in {engine}: {fault}"));
    let system: &System = &model.as_ref().map_or_else(Arc::default, |model| model.system.clone());
    files::print(&if arguments.json {
        render::json(system, &report)
    } else {
        render::text(system, &report)
    })?;
    if let (Verdict::Unsafe(found), Some(model), Some(output)) = (&report.verdict, &model, witness) {
        output.write(|out| write_witness(out, model, &format!("b{}", found.property), &found.trace))?;
    }
    Ok(match report.verdict {
        Verdict::Safe(_) => Exit::Success,
        Verdict::Unsafe(_) => Exit::Unsafe,
        Verdict::Unknown(_)
            if report.faults().next().is_some() && report.engines.iter().all(|engine| !engine.running) =>
        {
            Exit::Fault
        }
        Verdict::Unknown(_) => Exit::Undecided,
    })
}

/// Reads on another thread, so that the time limit and signals hold. The inner error is the reason for stopping.
fn load(
    arguments: &CheckArguments,
    timeout: Option<Duration>,
    progress: &Progress,
) -> Result<Result<Model, String>, Failure> {
    let ((sender, receiver), started) = (mpsc::channel(), Instant::now());
    let (path, candidates): (PathBuf, Option<PathBuf>) =
        (arguments.model.clone(), arguments.candidates.clone());
    let read = move || -> Result<Model, Failure> {
        let mut model: Model = files::read_model(&path)?;
        if let Some(path) = candidates {
            parse_candidates(&files::read(&path)?, Arc::make_mut(&mut model.system))
                .map_err(|error| format!("{}:{error}", path.display()))?;
        }
        Ok(model)
    };
    std::thread::spawn(move || sender.send(read()).ok());
    loop {
        match receiver.recv_timeout(Duration::from_millis(20)) {
            Ok(model) => return model.map(Ok),
            Err(mpsc::RecvTimeoutError::Disconnected) => panic!("the reader failed"),
            Err(_) if progress.is_interrupted() => return Ok(Err("interrupted".into())),
            Err(_) if timeout.is_some_and(|timeout| started.elapsed() >= timeout) => {
                return Ok(Err("time limit reached".into()));
            }
            Err(_) => progress.say(|| "reading".into()),
        }
    }
}

fn select(system: &System, arguments: &CheckArguments) -> Result<Vec<usize>, Failure> {
    let (file, all) = (files::describe(&arguments.model), 0..system.properties.len());
    if all.is_empty() {
        let liveness: &str =
            if system.justice.is_empty() { "" } else { " (justice properties are not supported)" };
        return Err(format!("{file}: the model has no bad-state property to check{liveness}").into());
    }
    let Some(wanted) = &arguments.property else { return Ok(all.collect()) };
    let named: Vec<usize> =
        all.clone().filter(|&index| system.properties[index].name.as_ref() == Some(wanted)).collect();
    match all.clone().find(|index| format!("b{index}") == *wanted) {
        Some(index) => Ok(vec![index]),
        None if !named.is_empty() => Ok(named),
        None => {
            let shown: String = all.clone().take(8).map(|index| render::property(system, index)).join(", ");
            Err(format!(
                "{file} has no property `{wanted}`; it has {shown}{}",
                if all.len() > 8 { ", …" } else { "" }
            )
            .into())
        }
    }
}
