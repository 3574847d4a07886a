//! A prepared problem, and the features that decide which engines suit it.

use std::sync::Arc;

use super::{Finding, Options};
use crate::circuit::Netlist;
use crate::control::{Control, Outcome};
use crate::engine::pdr::Mode;
use crate::engine::{BitProblem, Evidence};
use crate::solver::Encoding;
use crate::system::{Problem, Register, Usage};

/// Z3 is too slow per query for models with more terms or registers than this.
const MOST_TERMS_FOR_Z3: usize = 3000;
const MOST_REGISTERS_FOR_Z3: usize = 40;

#[derive(Clone)]
pub(super) struct Subject {
    pub problem: Arc<Problem>,
    pub usage: Arc<Usage>,
}

impl Subject {
    pub fn new(problem: Problem) -> Subject {
        Subject { usage: Arc::new(Usage::of(&problem)), problem: Arc::new(problem) }
    }

    pub fn is_small(&self) -> bool {
        self.usage.size <= MOST_TERMS_FOR_Z3 && self.problem.registers.len() <= MOST_REGISTERS_FOR_Z3
    }

    /// Whether it is small and most of its state is wide numbers, so that reasoning on integers may pay.
    pub fn is_arithmetic(&self) -> bool {
        let width = |register: &Register| -> u32 { self.problem.terms.width(register.var) };
        let numbers =
            self.problem.registers.iter().filter(|r| width(r) >= 8 && self.usage.is_arithmetic(r.var));
        self.is_small()
            && 2 * numbers.map(width).sum::<u32>() > self.problem.registers.iter().map(width).sum()
    }

    /// The encodings for Z3, in the order in which each query tries them.
    pub fn encodings(&self, options: &Options) -> &'static [Encoding] {
        let mostly_numbers: bool = 8 * self.usage.bitwise_operations <= self.usage.word_operations;
        match options.encoding {
            Some(Encoding::Integer) => &[Encoding::Integer],
            None if options.mode != Mode::Cube && mostly_numbers => &[Encoding::Integer, Encoding::BitVector],
            None if options.mode != Mode::Cube => &[Encoding::BitVector, Encoding::Integer],
            _ => &[Encoding::BitVector],
        }
    }

    pub fn blast(&self, options: &Options, control: &Control) -> Outcome<Arc<BitProblem>> {
        let whole_words: bool = options.mode == Mode::Polytope || options.simulation.is_some();
        Ok(BitProblem::new(&self.problem, &self.usage, Netlist::new(&self.problem, whole_words, control)?))
    }

    pub fn found(&self, evidence: Evidence) -> Outcome<Finding> {
        Ok(Some((self.problem.clone(), evidence)))
    }
}
