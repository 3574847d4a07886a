//! Bit-level preprocessing that needs a solver: latch correspondence and SAT sweeping.
//!
//! Both keep the inputs and the remaining latches as they are, so a trace of the result is a trace
//! of the source, and an invariant of it holds there together with the merges that the netlist lists.

mod correspondence;
mod prover;
mod sweep;

#[cfg(test)]
mod tests;

use crate::circuit::Netlist;
use crate::control::{Control, Outcome};

/// Merges equivalent latches and gates. The effort follows the size of the netlist and the merges found.
pub fn reduce(netlist: &Netlist, control: &Control) -> Outcome<Netlist> {
    let merged: Netlist = correspondence::merge_latches(netlist, control)?;
    sweep::merge_gates(&merged, control)
}
