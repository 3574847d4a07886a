//! The solvers: our own for PDR's queries, CaDiCaL for unrollings and checks, Z3 for words.

mod cadical;
pub mod sat;
mod smt;

pub use cadical::Cadical;
pub use smt::{Answer, Encoding, Precision, Smt};
