//! The command line: arguments, progress and reports.

mod arguments;
mod check;
mod compare;
mod compat;
mod convert;
mod files;
mod input;
mod json;
mod junit;
mod outputs;
mod program_text;
mod progress;
mod render;
mod table;
mod verify;

use clap::{CommandFactory, Parser, Subcommand};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// `compare` found a disagreement, or `verify` a flaw.
    Rejected = 1,
    BadInput = 2,
    Unsafe = 10,
    /// rIC3's code for safe.
    Unsatisfiable = 20,
    Undecided = 30,
    Fault = 70,
}

/// Bad input or usage, as the user should read it.
#[derive(Debug)]
pub struct Failure(String);

impl<T: std::fmt::Display> From<T> for Failure {
    fn from(message: T) -> Failure {
        Failure(message.to_string())
    }
}

/// A word-level model checker for BTOR2, AIGER, C and Verilog.
#[derive(Parser)]
#[command(name = "polycube", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Decide a model's properties
    #[command(
        after_help = "Exit codes: 0 safe, 10 unsafe, 30 undecided, 2 bad input or usage, 70 internal fault."
    )]
    Check(Box<arguments::CheckArguments>),
    /// Check a witness or a certificate on the original model
    #[command(
        override_usage = "polycube verify [OPTIONS] <MODEL>... <EVIDENCE>",
        after_help = "Exit codes: 0 valid, 1 invalid, 30 undecided, 2 bad input or usage."
    )]
    Verify(verify::Arguments),
    /// Write a model as BTOR2 or AIGER
    #[command(
        override_usage = "polycube convert [OPTIONS] <MODEL>... <OUTPUT>",
        after_help = "OUTPUT ends in .btor2, .btor, .aag or .aig; `-` prints BTOR2."
    )]
    Convert(input::Input),
    /// Run configurations and outside tools over many models, and compare them
    Compare(compare::Arguments),
    /// Take another checker's arguments, and answer as it does
    #[command(subcommand)]
    Compat(compat::Tool),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { folder: std::path::PathBuf },
}

pub fn run() -> Exit {
    let command: Command = Cli::parse_from(std::env::args_os().map(compat::respelt)).command;
    let result = std::panic::catch_unwind(|| match command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Compat(tool) => compat::run(&tool),
        Command::Completions { shell } => {
            let mut script: Vec<u8> = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "polycube", &mut script);
            files::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Success)
        }
        Command::Man { folder } => (std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder)))
        .map(|()| Exit::Success)
        .map_err(|error| format!("cannot write to {}: {error}", folder.display()).into()),
    });
    result.unwrap_or(Ok(Exit::Fault)).unwrap_or_else(|Failure(message)| {
        eprintln!("error: {}", render::printable(&message.replace('\t', " ")));
        Exit::BadInput
    })
}
