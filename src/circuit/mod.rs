//! The bit level: gates, bit-blasting, netlists, unrolling and CNF.

mod blast;
mod classes;
mod cnf;
mod eliminate;
mod gates;
mod netlist;
mod unroll;

#[cfg(test)]
pub(crate) mod tests;

pub use blast::Blaster;
pub use classes::Classes;
pub use cnf::Cnf;
pub use gates::{Circuit, Copier, Gate, Lit};
pub use netlist::{BitTrace, Latch, Netlist};
pub use unroll::Unroller;
