//! Ternary, interval and hybrid values, and simulation on sets of states.

mod interval;
mod simulate;
mod ternary;
mod value;

#[cfg(test)]
mod tests;

pub use interval::Interval;
pub use simulate::SetSimulator;
pub use ternary::Ternary;
pub use value::{Domain, WIDEST, WordSet};
