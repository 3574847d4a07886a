//! The command line: arguments, progress and reports.

mod arguments;
mod check;
mod compare;
mod files;
mod progress;
mod render;

use clap::{Parser, Subcommand};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// `compare` found a disagreement.
    Rejected = 1,
    BadInput = 2,
    Unsafe = 10,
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

/// A word-level model checker for BTOR2 and AIGER.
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
    Check(arguments::CheckArguments),
    /// Run configurations and outside tools over many models, and compare them
    Compare(compare::Arguments),
}

pub fn run() -> Exit {
    let command: Command = Cli::parse().command;
    let result = std::panic::catch_unwind(|| match command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
    });
    result.unwrap_or(Ok(Exit::Fault)).unwrap_or_else(|Failure(message)| {
        eprintln!("error: {message}");
        Exit::BadInput
    })
}
