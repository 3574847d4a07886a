//! Times every path through the library and the command line on generated models of 10 kB, 10 MB and 100 MB,
//! and prints a table of seconds. `CATBTOR` may name btor2tools' `catbtor`, to time its parser too.

use std::fmt::Write as _;
use std::io::sink;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use indexmap::IndexMap;
use polycube::circuit::Netlist;
use polycube::control::Control;
use polycube::evidence::replay;
use polycube::format::{self, Format, Model};
use polycube::portfolio::Proofs;
use polycube::system::{Goal, Problem, Simplification, System};
use polycube::{Engine, Options, Verdict, check};

const SIZES: [usize; 3] = [10_000, 10_000_000, 100_000_000];
const START: &str = "1 sort bitvec 1\n2 sort bitvec 4\n3 input 1 enable\n4 input 2 data\n5 zero 2\n6 constd 2 -2\n\
    7 and 2 4 6\n8 state 2 ticks\n9 init 2 8 5\n10 inc 2 8\n11 next 2 8 10\n";

/// A chain of accumulators of even numbers. `b0` fails after ten steps, `b1` holds, and both read every stage.
fn chain(bytes: usize) -> String {
    let (mut text, mut id, mut previous, mut any): (String, usize, usize, usize) = (START.into(), 12, 7, 5);
    while text.len() < bytes {
        let [state, init, sum, choice, next, or]: [usize; 6] = std::array::from_fn(|offset| id + offset);
        write!(
            text,
            "{state} state 2 unit{}.stage{id}\n{init} init 2 {state} 5\n{sum} add 2 {state} {previous}\n\
             {choice} ite 2 3 {sum} {state}\n{next} next 2 {state} {choice}\n{or} or 2 {any} {state}\n",
            id / 1000
        )
        .expect("a string takes anything");
        (id, previous, any) = (id + 6, state, or);
    }
    let [ten, late, busy, both, first, odd, second]: [usize; 7] = std::array::from_fn(|offset| id + offset);
    text + &format!(
        "{ten} constd 2 10\n{late} eq 1 8 {ten}\n{busy} redor 1 {any}\n{both} and 1 {late} {busy}\n{first} bad {both}\n\
         {odd} slice 1 {any} 0 0\n{second} bad {odd}\n"
    )
}

#[derive(Default)]
struct Table(IndexMap<String, Vec<f64>>);

impl Table {
    fn time<R>(&mut self, row: &str, work: impl FnOnce() -> R) -> R {
        let started: Instant = Instant::now();
        let result: R = work();
        eprintln!("{row}: {:.3?}", started.elapsed());
        self.0.entry(row.into()).or_default().push(started.elapsed().as_secs_f64());
        result
    }
}

fn library(text: &str, table: &mut Table) {
    let control: Control = Control::default();
    let model: Model = table.time("Reading", || format::parse(text.as_bytes())).expect("it is well formed");
    let system: &System = &model.system;
    let problem: Problem = table.time("Rewriting", || {
        Problem::new(system, &[system.properties[0].bad]).prepare(Simplification::Full)
    });
    table.time("Bit-blasting", || Netlist::new(&problem, false, &control)).expect("it is within the limits");
    drop(problem);
    let options: Options = Options { engine: Engine::Sim, ..Options::default() };
    let Verdict::Unsafe(found) = check(&model.system, &[0], &options, |_| None).verdict else {
        panic!("b0 fails")
    };
    table.time("Simulating a trace", || replay(system, &[0], &found.trace, &control)).expect("it replays");
    table
        .time("Writing a witness", || format::write_witness(&mut sink(), &model, Goal::Bad(0), &found.trace))
        .ok();
    table.time("Writing a waveform", || format::write_vcd(&mut sink(), system, &found.trace, None)).ok();
    let options: Options = Options { proofs: Proofs::Certified, ..Options::default() };
    let Verdict::Safe(invariant) = check(&model.system, &[1], &options, |_| None).verdict else {
        panic!("b1 holds")
    };
    let certificate = || system.certificate(invariant.claim.as_deref());
    table
        .time("Writing a certificate", || {
            format::write_certificate(&mut sink(), &model, &certificate(), Format::Btor2)
        })
        .ok();
}

fn command_line(folder: &Path, table: &mut Table) {
    let mut run = |program: &str, arguments: &str, code: i32| {
        let mut command: Command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(folder).stdout(Stdio::null());
        let row: String = format!("`{} {arguments}`", program.rsplit('/').next().unwrap_or(program));
        assert_eq!(table.time(&row, || command.status()).expect("it starts").code(), Some(code), "{row}");
    };
    for (arguments, code) in [
        ("convert m.btor2 out.btor2", 0),
        ("convert m.btor2 out.aig", 0),
        ("check m.btor2 --property b0 --witness m.wit --vcd m.vcd", 10),
        ("check m.btor2 --property b1 --certificate proof.btor2", 0),
        ("verify m.btor2 m.wit", 0),
        ("verify m.btor2 proof.btor2 --property b1", 0),
        ("compare m.btor2 --timeout 100 --config first=--stop-at-first", 0),
    ] {
        run(env!("CARGO_BIN_EXE_polycube"), arguments, code);
    }
    std::env::var("CATBTOR").iter().for_each(|catbtor| run(catbtor, "m.btor2", 0));
}

fn main() -> std::io::Result<()> {
    let (mut table, folder): (Table, tempfile::TempDir) = (Table::default(), tempfile::tempdir()?);
    for size in SIZES {
        let text: String = chain(size);
        std::fs::write(folder.path().join("m.btor2"), &text)?;
        library(&text, &mut table);
        command_line(folder.path(), &mut table);
    }
    for (row, times) in table.0 {
        println!("| {row} | {:.4} | {:.2} | {:.1} |", times[0], times[1], times[2]);
    }
    Ok(())
}
