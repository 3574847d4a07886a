//! What is compared: Polycube with some options, or an outside tool.

use std::ffi::OsString;
use std::process::Command;

use clap::Parser;
use itertools::Itertools;

use super::cases::Case;
use super::process::{self, Finished};
use super::{Answer, Arguments, Row};
use crate::cli::arguments::CheckArguments;
use crate::cli::input::is_task;
use crate::cli::{Exit, Failure};

pub struct Contender {
    pub name: String,
    words: Vec<String>,
    outside: bool,
}

#[derive(Parser)]
#[command(name = "check")]
struct Trial {
    #[command(flatten)]
    arguments: CheckArguments,
}

fn parse(specification: &str, outside: bool) -> Result<Contender, Failure> {
    let split = specification.split_once('=').filter(|(name, _)| !name.is_empty() && !name.starts_with('-'));
    let (name, command): (&str, &str) =
        split.ok_or_else(|| format!("`{specification}` needs a name, as in NAME=…"))?;
    let words: Vec<String> = shlex::split(command)
        .filter(|words| !outside || !words.is_empty())
        .ok_or_else(|| format!("{name}: `{command}` is no command"))?;
    if !outside {
        let trial =
            Trial::try_parse_from(["check", "model"].into_iter().chain(words.iter().map(String::as_str)));
        let first_line =
            |error: clap::Error| error.to_string().lines().next().unwrap_or_default().replace("error: ", "");
        let options =
            trial.map_err(|error| Failure(first_line(error))).and_then(|trial| trial.arguments.options());
        options.map_err(|Failure(message)| format!("{name}: {message}"))?;
    }
    Ok(Contender { name: name.into(), words, outside })
}

pub fn collect(arguments: &Arguments) -> Result<Vec<Contender>, Failure> {
    let mut configs: Vec<String> = Vec::new();
    if arguments.modes
        || !arguments.simulations
            && arguments.config.is_empty()
            && arguments.tool.is_empty()
            && !arguments.paths.is_empty()
    {
        configs.extend(["cube", "polytope", "hybrid"].map(|mode| format!("{mode}=--mode {mode} --jobs 1")));
    }
    if arguments.simulations {
        configs.extend(
            ["ternary", "interval", "hybrid"]
                .map(|simulation| format!("{simulation}-simulation=--simulation {simulation} --jobs 1")),
        );
    }
    let own = configs.iter().chain(&arguments.config).map(|config| parse(config, false));
    let contenders: Vec<Contender> =
        own.chain(arguments.tool.iter().map(|tool| parse(tool, true))).try_collect()?;
    match contenders.iter().map(|contender| &contender.name).duplicates().next() {
        Some(name) => Err(format!("the name `{name}` is used twice").into()),
        None => Ok(contenders),
    }
}

/// The verdict in the words of rIC3, btormc, Pono, ABC, or a tool that just says `safe` or `unsafe`.
fn read_verdict(output: &str) -> Option<Answer> {
    output.lines().find_map(|line| match line.trim().to_lowercase().trim_start_matches("result: ") {
        "unsat" | "safe" => Some(Answer::Safe),
        "sat" | "unsafe" => Some(Answer::Unsafe),
        "unknown" => Some(Answer::Unknown),
        line if line.starts_with("property proved") => Some(Answer::Safe),
        line => line.contains("was asserted in frame").then_some(Answer::Unsafe),
    })
}

impl Contender {
    /// The model's path is always one argument, or part of one; no shell reads it.
    fn command(&self, case: &Case) -> Result<Command, Failure> {
        let model: OsString = std::path::absolute(&case.path)?.into();
        if !self.outside {
            let mut command: Command = Command::new(std::env::current_exe()?);
            command
                .arg("check")
                .arg(model)
                .args(&self.words)
                .args(self.words.iter().all(|word| word != "--json").then_some("--json"));
            let option: &str = if is_task(&case.path) { "--spec" } else { "--property" };
            command.args(case.property.iter().map(|property| format!("{option}={property}")));
            return Ok(command);
        }
        let mut command: Command = Command::new(&self.words[0]);
        command.args(
            self.words[1..]
                .iter()
                .map(|word| word.split("{}").map(OsString::from).collect::<Vec<OsString>>().join(&model)),
        );
        command.args(self.words.iter().all(|word| !word.contains("{}")).then_some(model));
        Ok(command)
    }

    /// Gives no row if `interrupted` stops the run.
    pub fn run(
        &self,
        case: &Case,
        arguments: &Arguments,
        interrupted: impl Fn() -> bool,
    ) -> Result<Option<Row>, Failure> {
        let limits = (arguments.timeout, arguments.memory.map(|size| size.as_u64()));
        let finished = process::run(self.command(case)?, limits, &interrupted)
            .map_err(|error| format!("cannot run {}: {error}", self.name))?;
        let Finished { code, output, time, peak_kib, over_limit } = finished;
        let verdict: Answer = match code {
            _ if over_limit => Answer::Unknown,
            _ if self.outside => {
                read_verdict(&output).unwrap_or(if code == Some(0) { Answer::Unknown } else { Answer::Error })
            }
            Some(code) if code == Exit::Success as i32 => Answer::Safe,
            Some(code) if code == Exit::Unsafe as i32 => Answer::Unsafe,
            Some(code) if code == Exit::Undecided as i32 => Answer::Unknown,
            _ => Answer::Error,
        };
        let result: serde_json::Value = serde_json::from_str(&output).unwrap_or_default();
        Ok((!interrupted()).then(|| Row {
            family: case.family.clone(),
            model: case.name.clone(),
            expected: case.expected,
            config: self.name.clone(),
            verdict,
            seconds: (time.as_secs_f64() * 1e4).round() / 1e4,
            limit_seconds: arguments.timeout.as_secs_f64(),
            peak_kib,
            engine: result["engine"].as_str().unwrap_or_default().into(),
        }))
    }
}
