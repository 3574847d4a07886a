//! `polycube compat`: other checkers' arguments, output and exit codes.
//!
//! In a bounded run, SymbiYosys takes "unknown" for a pass. So that word is printed only once the bound is reached.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use polycube::engine::bound_reached;
use polycube::evidence::Counterexample;
use polycube::format::{self, Model, Origin};
use polycube::portfolio::{EngineReport, Observer, Proofs};
use polycube::system::{Goal, System};
use polycube::{Engine, Options, Report, Verdict};

use super::files::{self, Output};
use super::input::Input;
use super::outputs::write_certificate;
use super::progress::Progress;
use super::{Exit, Failure, arguments};

#[derive(clap::Args)]
pub struct Common {
    model: PathBuf,
    /// Fail after this time
    #[arg(long, value_name = "SECONDS", value_parser = arguments::seconds)]
    timeout: Option<Duration>,
    /// The number of cores to use [default: all]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Has no effect
    #[arg(short = 'v', value_name = "LEVEL")]
    verbosity: Option<u32>,
}

#[derive(clap::Subcommand)]
pub enum Tool {
    /// As rIC3: prints SAT, UNSAT or UNKNOWN, and exits with 10, 20 or 30
    Ric3 {
        #[command(flatten)]
        common: Common,
        /// Where the witness or the certificate goes
        evidence: Option<PathBuf>,
        /// Any but `bmc` is the default portfolio
        #[arg(short, long, value_parser = ["bmc", "ic3", "kind", "portfolio"])]
        engine: Option<String>,
        /// The last depth to search
        #[arg(long, visible_alias = "bmc-max-k", value_name = "K")]
        end: Option<usize>,
        /// Print the witness
        #[arg(long)]
        witness: bool,
    },
    /// As btormc: prints a witness for each bad state that is reached
    Btormc {
        #[command(flatten)]
        common: Common,
        /// The last depth to search; also -kmax
        #[arg(long, value_name = "K", default_value_t = 20)]
        bound_max: usize,
        /// The first depth to search; also -kmin
        #[arg(long, value_name = "K", default_value_t = 0)]
        bound_min: u64,
        /// 1 stops at the first witness
        #[arg(long, value_name = "0|1", default_value_t = 1)]
        stop_first: u8,
    },
    /// As the Hardware Model Checking Competition asks: prints sat or unsat
    Hwmcc {
        #[command(flatten)]
        common: Common,
        counterexample: PathBuf,
        certificate: Option<PathBuf>,
    },
}

/// btormc's options that have one dash and several letters.
pub fn respelt(argument: std::ffi::OsString) -> std::ffi::OsString {
    match argument.to_str() {
        Some("-kmax") => "--bound-max".into(),
        Some("-kmin") => "--bound-min".into(),
        _ => argument,
    }
}

struct Collector {
    progress: Progress,
    verdicts: Vec<Verdict>,
}

impl Observer for Collector {
    fn watch(&mut self, engines: &[EngineReport]) -> Option<String> {
        self.progress.watch(engines)
    }

    fn decided(&mut self, _: &[Goal], report: Report) {
        self.verdicts.push(report.verdict);
    }
}

/// Checks the bad states from depth `first` on. An unknown verdict is an error unless it is the bound, or follows the first failure.
fn solve(
    common: &Common,
    options: Options,
    first: u64,
    stop_at_first: bool,
) -> Result<(Model, Vec<Verdict>), Failure> {
    let (progress, input): (Progress, Input) = (Progress::start(common.timeout), Input::of(&common.model));
    let model: Model = progress.during("reading", move |control| input.read(format::parse, control))??;
    if model.system.properties.is_empty() && !model.system.justice.is_empty() {
        return Err("only `polycube check` decides justice properties".into());
    }
    let system: Arc<System> =
        if first == 0 { model.system.clone() } else { Arc::new(model.system.failing_from(first)) };
    let options: Options = Options {
        timeout: progress.time_left(),
        jobs: common.jobs.unwrap_or(options.jobs),
        detach: true,
        ..options
    };
    let goals: Vec<Goal> = (0..system.properties.len()).map(Goal::Bad).collect();
    let mut collector: Collector = Collector { progress, verdicts: Vec::new() };
    polycube::check_each(&system, &goals, &options, stop_at_first, &mut collector);
    collector.progress.clear();
    let mut verdicts: Vec<Verdict> = collector.verdicts;
    verdicts.truncate(if stop_at_first { 1 } else { usize::MAX });
    for verdict in &verdicts {
        match verdict {
            Verdict::Unknown(reason) if Some(reason) != options.depth.map(bound_reached).as_ref() => {
                return Err(reason.into());
            }
            _ => {}
        }
    }
    Ok((model, verdicts))
}

fn write_witness(output: &Output, model: &Model, found: &Counterexample) -> Result<(), Failure> {
    output.write(|out| format::write_witness(out, model, found.property, &found.trace))
}

fn prepare(path: Option<&PathBuf>, common: &Common) -> Result<Option<Output>, Failure> {
    path.map(|path| Output::prepare(path, std::slice::from_ref(&common.model))).transpose()
}

fn certify(output: Option<&Output>, model: &Model, verdicts: &[Verdict]) -> Result<(), Failure> {
    match output.map_or(Ok(true), |output| write_certificate(output, model, verdicts))? {
        true => Ok(()),
        false => Err("the certificate is missing".into()),
    }
}

fn wanting(certificate: Option<&Output>) -> Options {
    Options {
        proofs: if certificate.is_some() { Proofs::Certified } else { Proofs::Checked },
        ..Options::default()
    }
}

pub fn run(tool: &Tool) -> Result<Exit, Failure> {
    let screen: Output = Output::prepare(Path::new("-"), &[])?;
    match tool {
        Tool::Ric3 { common, evidence, engine, end, witness } => {
            let evidence: Option<Output> = prepare(evidence.as_ref(), common)?;
            let engine: Engine =
                if engine.as_deref() == Some("bmc") || end.is_some() { Engine::Bmc } else { Engine::Auto };
            let (model, verdicts) =
                solve(common, Options { engine, depth: *end, ..wanting(evidence.as_ref()) }, 0, true)?;
            let status = |digit: u8| {
                if *witness && matches!(model.origin, Origin::Aiger { .. }) {
                    format!("{digit}\nb0\n.\n")
                } else {
                    String::new()
                }
            };
            match verdicts.first() {
                Some(Verdict::Unsafe(found)) => {
                    let step: String = format!("bmc found counter-example in depth {}\n", found.depth());
                    files::print(&format!("{}SAT\n", if engine == Engine::Bmc { &step } else { "" }))?;
                    evidence
                        .iter()
                        .chain(witness.then_some(&screen))
                        .try_for_each(|output| write_witness(output, &model, found))?;
                    Ok(Exit::Unsafe)
                }
                Some(Verdict::Unknown(_)) => {
                    files::print(&format!("UNKNOWN\n{}", status(2))).map(|()| Exit::Undecided)
                }
                _ => {
                    certify(evidence.as_ref(), &model, &verdicts)?;
                    files::print(&format!("UNSAT\n{}", status(0))).map(|()| Exit::Unsatisfiable)
                }
            }
        }
        Tool::Btormc { common, bound_max, bound_min, stop_first } => {
            let options: Options =
                Options { engine: Engine::Bmc, depth: Some(*bound_max), ..Options::default() };
            let (model, verdicts) = solve(common, options, *bound_min, *stop_first != 0)?;
            files::print(&format!(
                "[polycube] calling BMC on {} properties\n",
                model.system.properties.len()
            ))?;
            for verdict in &verdicts {
                let Verdict::Unsafe(found) = verdict else { continue };
                files::print(&format!(
                    "[polycube] {} is SATISFIABLE at bound k = {}\n",
                    found.property,
                    found.depth()
                ))?;
                write_witness(&screen, &model, found)?;
            }
            files::print("[polycube] deleting model checker: done\n").map(|()| Exit::Success)
        }
        Tool::Hwmcc { common, counterexample, certificate } => {
            let (witness, certificate) =
                (prepare(Some(counterexample), common)?, prepare(certificate.as_ref(), common)?);
            let (model, verdicts) = solve(common, wanting(certificate.as_ref()), 0, true)?;
            match (verdicts.first(), &witness) {
                (Some(Verdict::Unsafe(found)), Some(output)) => {
                    write_witness(output, &model, found).and_then(|()| files::print("sat\n"))
                }
                _ => certify(certificate.as_ref(), &model, &verdicts).and_then(|()| files::print("unsat\n")),
            }
            .map(|()| Exit::Success)
        }
    }
}
