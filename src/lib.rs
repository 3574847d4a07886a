//! Polycube, a word-level model checker.
//!
//! Build a [`system::System`], or read one with [`format::parse`], and give it to [`check`], [`check_justice`] or
//! [`check_each`]. `examples/counter.rs` shows how.
//!
//! Each module uses only those before it in this list: `control`, `interner`, `term`, `system`, `domain`, `circuit`,
//! `format`, `solver`, `preprocess`, `evidence`, `engine`, `portfolio`.

pub mod circuit;
pub mod control;
pub mod domain;
pub mod engine;
pub mod evidence;
pub mod format;

mod interner;
pub mod portfolio;
pub mod preprocess;
pub mod solver;
pub mod system;
pub mod term;

pub use portfolio::{Engine, Options, Report, Verdict, check, check_each, check_justice};
