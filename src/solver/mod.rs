//! The solvers: our own for PDR's queries, CaDiCaL for unrollings and checks, Z3 for words.

mod cadical;
mod paths;
pub mod sat;
mod smt;

pub use cadical::Cadical;
pub use paths::Paths;
pub use smt::{Answer, Encoding, Precision, Smt};
