//! Hash-consed bit-vector and array terms: values, rewriting and evaluation.
//!
//! A term's operands always have smaller handles than the term. Walks over a whole cone are loops;
//! the few demand-driven walks that recurse go through [`deeper`], which grows the stack.

mod build;
mod eval;
mod linear;
mod rewrite;
mod shape;
mod store;
mod text;
mod value;

#[cfg(test)]
pub(crate) mod random;
#[cfg(test)]
mod tests;

pub use eval::Tape;
pub use linear::Linear;
pub use shape::{Reading, Shape};
pub use store::{Node, Op, Sort, Term, TermMap, TermSet, Terms};
pub use value::{Array, Bv, Value};

/// Runs one level of a recursion over term depth, on a fresh stack segment if this one is nearly full.
pub fn deeper<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}
