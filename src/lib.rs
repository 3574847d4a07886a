//! Polycube, a word-level model checker.
//!
//! Each module uses only those before it in this list: `control`, `term`, `system`, `format`, `domain`,
//! `circuit`, `solver`, `preprocess`, `evidence`, `engine`, `portfolio`.

pub mod circuit;
pub mod control;
pub mod domain;
pub mod engine;
pub mod evidence;
pub mod format;
pub mod portfolio;
pub mod preprocess;
pub mod solver;
pub mod system;
pub mod term;

pub use portfolio::{Engine, Options, Report, Verdict, check};

pub(crate) fn knob(name: &str, default: f64) -> f64 {
    static KNOBS: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_owned(), v.parse().ok()?))).collect());
    KNOBS.iter().find(|k| k.0 == name).map_or(default, |k| k.1)
}
