//! `polycube compare`: runs configurations and outside tools over models, each run in its own process.

mod cases;
mod contender;
mod html;
mod plots;
mod process;
mod summary;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use bytesize::ByteSize;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::files::{self, Output};
use super::progress::Progress;
use super::{Exit, Failure, arguments};
use cases::Case;
use contender::Contender;
use summary::Summary;

#[derive(clap::Args)]
pub struct Arguments {
    /// Models, SV-COMP tasks, folders of them, or manifests (tab-separated, with the columns `file` and `expected`)
    #[arg(required_unless_present = "merge")]
    paths: Vec<PathBuf>,
    /// Run the three modes; the default if nothing else is named
    #[arg(long)]
    modes: bool,
    /// Run hybrid PDR with each of the three simulations
    #[arg(long)]
    simulations: bool,
    /// Run `check` with these options, such as 'car=--engine car'
    #[arg(long, value_name = "NAME=OPTIONS")]
    config: Vec<String>,
    /// Run an outside tool, such as 'ric3=rIC3 -e ic3 {}'; `{}` is the model, and goes last if absent
    #[arg(long, value_name = "NAME=COMMAND")]
    tool: Vec<String>,
    /// The time limit of each run
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = arguments::seconds)]
    timeout: Duration,
    /// The memory limit of each run, such as 8GiB
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// How many runs go at once
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Write one row per run, as each ends
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Keep the rows that the CSV file already has, and run only the rest
    #[arg(long, requires = "csv")]
    resume: bool,
    /// Run only every Nth model, from the Ith on; the shards 0/N to N-1/N make up the whole
    #[arg(long, value_name = "I/N", default_value = "0/1", value_parser = shard)]
    shard: (usize, usize),
    /// Add the rows of earlier CSV files to the report
    #[arg(long, value_name = "FILE", num_args = 1..)]
    merge: Vec<PathBuf>,
    /// Write a self-contained report with cactus and scatter plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Safe,
    Unsafe,
    Unknown,
    /// Refused the input, or crashed.
    Error,
}

impl Answer {
    fn is_verdict(self) -> bool {
        matches!(self, Answer::Safe | Answer::Unsafe)
    }
}

/// One run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    family: String,
    model: String,
    expected: Answer,
    config: String,
    verdict: Answer,
    seconds: f64,
    limit_seconds: f64,
    peak_kib: u64,
    engine: String,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let numbers: Option<(usize, usize)> =
        text.split_once('/').and_then(|(own, all)| own.parse().ok().zip(all.parse().ok()));
    numbers.filter(|(own, all)| own < all).ok_or_else(|| "expected I/N with I from 0 to N - 1".into())
}

fn read_rows(path: &Path) -> Result<Vec<Row>, Failure> {
    let rows: Result<Vec<Row>, csv::Error> =
        csv::Reader::from_reader(&files::read(path)?[..]).deserialize().collect();
    rows.map_err(|error| format!("{}: {error}", path.display()).into())
}

fn write_rows(out: &mut dyn std::io::Write, rows: &[Row]) -> std::io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    writer.flush()
}

pub fn run(arguments: &Arguments) -> Result<Exit, Failure> {
    let (cases, contenders): (Vec<Case>, Vec<Contender>) =
        (cases::collect(&arguments.paths)?, contender::collect(arguments)?);
    let inputs: Vec<PathBuf> = arguments
        .paths
        .iter()
        .chain(&arguments.merge)
        .chain(cases.iter().map(|case| &case.path))
        .cloned()
        .collect();
    let [csv, html] = [&arguments.csv, &arguments.html]
        .map(|path| path.as_ref().map(|path| Output::prepare(path, &inputs)).transpose());
    let (csv, html): (Option<Output>, Option<Output>) = (csv?, html?);
    let earlier =
        arguments.merge.iter().chain(arguments.csv.iter().filter(|path| arguments.resume && path.exists()));
    let rows: Vec<Row> = earlier.map(|path| read_rows(path)).flatten_ok().collect::<Result<_, _>>()?;
    let rows: Vec<Row> = rows
        .into_iter()
        .unique_by(|row| (row.family.clone(), row.model.clone(), row.config.clone()))
        .collect();
    let done: HashSet<[&String; 3]> = rows.iter().map(|row| [&row.family, &row.model, &row.config]).collect();
    let own = cases.iter().skip(arguments.shard.0).step_by(arguments.shard.1).cartesian_product(&contenders);
    let runs: Vec<(&Case, &Contender)> = own
        .filter(|(case, contender)| !done.contains(&[&case.family, &case.name, &contender.name]))
        .collect();
    let (progress, queue, rows) =
        (Progress::start(None), Mutex::new(runs.iter().enumerate()), Mutex::new(rows));
    let save = |rows: &[Row]| csv.iter().try_for_each(|csv| csv.write(|out| write_rows(out, rows)));
    let work = || -> Result<(), Failure> {
        while let Some((number, (case, contender))) = { queue.lock().expect("no holder panics").next() } {
            let status = || format!("{}/{} {} {}", number + 1, runs.len(), contender.name, case.name);
            let Some(row) =
                contender.run(case, arguments, || (progress.say(status), progress.is_interrupted()).1)?
            else {
                break;
            };
            let mut rows = rows.lock().expect("no holder panics");
            rows.push(row);
            if csv.as_ref().is_some_and(Output::is_file) {
                save(&rows)?;
            }
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..arguments.jobs.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("workers do not panic"))
    })?;
    progress.clear();

    let mut rows: Vec<Row> = rows.into_inner().expect("no holder panics");
    let order: Vec<String> = contenders
        .iter()
        .map(|contender| &contender.name)
        .chain(rows.iter().map(|row| &row.config))
        .unique()
        .cloned()
        .collect();
    rows.sort_by_cached_key(|row| {
        (row.family.clone(), row.model.clone(), order.iter().position(|name| *name == row.config))
    });
    save(&rows)?;
    let summary: Summary = Summary::new(&rows, &order);
    files::print(&summary.text())?;
    html.iter().try_for_each(|html| html.write(|out| out.write_all(html::page(&summary).as_bytes())))?;
    Ok(match (summary.disagreements().is_empty(), progress.is_interrupted()) {
        (false, _) => Exit::Rejected,
        (true, true) => Exit::Undecided,
        (true, false) => Exit::Success,
    })
}
