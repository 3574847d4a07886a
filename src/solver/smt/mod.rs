//! Incremental satisfiability queries on words, answered by Z3.

mod algebra;
mod bitvector;
mod integer;
mod polynomial;

#[cfg(test)]
mod tests;

use num_bigint::BigInt;
use z3::ast::{Bool, Int};
use z3::{Model, Params, SatResult, Solver};

use bitvector::BitVectors;
use integer::Integers;

use crate::control::{Control, Outcome};
use crate::term::{Bv, Term, Terms};

/// Z3's resource units for the first try at a query, a few tens of milliseconds. Z3 cannot pause,
/// so a hard query is retried with more, and the scheduler gets its turn in between.
const FIRST_EFFORT: u32 = 200_000;
/// How many algebraic lemmas one query may add.
const MOST_LEMMAS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    BitVector,
    /// Words as bounded integers, with every wrap-around written out.
    Integer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Exact,
    /// Products and bitwise operations on integers are only bounded, so a model may be spurious.
    /// A refutation never is.
    Relaxed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat,
    Unsat,
    Unknown,
}

enum Encoder {
    BitVectors(BitVectors),
    Integers(Box<Integers>),
}

pub struct Smt {
    solver: Solver,
    encoder: Encoder,
    asserted: Vec<Term>,
    model: Option<Model>,
    core: Vec<Term>,
    control: Control,
    effort: u32,
    queries: u64,
    pub precision: Precision,
    /// How often the effort may be quadrupled before a query is answered with unknown.
    pub retries: u32,
}

fn numeral(value: &BigInt) -> Int {
    i64::try_from(value).map_or_else(|_| value.to_string().parse().expect("a decimal numeral"), Int::from_i64)
}

fn integer_in(model: &Model, expression: &Int) -> BigInt {
    let value: Int = model.eval(expression, true).expect("the model is completed");
    value.as_i64().map(BigInt::from).unwrap_or_else(|| {
        // Z3 prints a negative numeral as `(- 5)`.
        value.to_string().replace(['(', ')', ' ', '\n'], "").parse().expect("a numeral")
    })
}

fn truth_in(model: &Model, condition: &Bool) -> bool {
    model.eval(condition, true).and_then(|value| value.as_bool()).expect("the model is completed")
}

impl Smt {
    pub fn new(encoding: Encoding, usage: &std::sync::Arc<crate::system::Usage>, control: &Control) -> Smt {
        let (solver, encoder): (Solver, Encoder) = match encoding {
            Encoding::BitVector => {
                (Solver::new_for_logic("QF_BV").expect("Z3 knows QF_BV"), Encoder::BitVectors(BitVectors::default()))
            }
            Encoding::Integer => (Solver::new(), Encoder::Integers(Box::new(Integers::new(usage.clone())))),
        };
        let (asserted, core, control) = (Vec::new(), Vec::new(), control.clone());
        Smt { solver, encoder, asserted, model: None, core, control, effort: 0, queries: 0, precision: Precision::Exact, retries: 7 }
    }

    fn encode(&mut self, terms: &Terms, condition: Term) -> Bool {
        match &mut self.encoder {
            Encoder::BitVectors(encoder) => encoder.condition(terms, condition),
            Encoder::Integers(encoder) => encoder.condition(terms, condition),
        }
    }

    pub fn assert(&mut self, terms: &Terms, condition: Term) {
        let encoded: Bool = self.encode(terms, condition);
        self.solver.assert(encoded);
        self.asserted.push(condition);
    }

    /// Has a model give `term` its value even if no query mentions it.
    pub fn observe(&mut self, terms: &Terms, term: Term) {
        if let Encoder::Integers(encoder) = &mut self.encoder {
            encoder.word(terms, term);
        }
    }

    /// Is there a model of the assertions, `given` and `assumptions`? Only the last can be in the core.
    pub fn check(&mut self, terms: &Terms, given: &[Term], assumptions: &[Term]) -> Outcome<Answer> {
        self.control.counters().queries.add(1);
        self.queries += 1;
        let fixed: Vec<Bool> = given.iter().map(|&condition| self.encode(terms, condition)).collect();
        let assumed: Vec<Bool> = assumptions.iter().map(|&condition| self.encode(terms, condition)).collect();
        let mut lemmas: usize = 0;
        let answer: Answer = loop {
            if let Encoder::Integers(encoder) = &mut self.encoder {
                encoder.facts.drain(..).for_each(|fact| self.solver.assert(fact));
            }
            let answer: Answer = self.solve(&fixed, &assumed, assumptions)?;
            let (Answer::Sat, Encoder::Integers(encoder)) = (answer, &mut self.encoder) else { break answer };
            if encoder.deferred.is_empty() {
                break answer;
            }
            let roots = self.asserted.iter().chain(given).chain(assumptions).copied();
            if lemmas < MOST_LEMMAS && algebra::refute(encoder, terms, roots, self.model.as_ref().expect("satisfiable")) {
                lemmas += 1;
                continue;
            }
            if self.precision == Precision::Relaxed {
                break answer;
            }
            let exact: Vec<Bool> = [&fixed[..], &encoder.deferred, &encoder.facts].concat();
            break self.solve(&exact, &assumed, assumptions)?;
        };
        Ok(answer)
    }

    fn solve(&mut self, fixed: &[Bool], assumed: &[Bool], assumptions: &[Term]) -> Outcome<Answer> {
        for retry in 0..=self.retries {
            self.control.checkpoint()?;
            self.set_effort(FIRST_EFFORT.saturating_mul(4u32.saturating_pow(retry)));
            self.solver.push();
            fixed.iter().for_each(|condition| self.solver.assert(condition));
            let result: SatResult = self.solver.check_assumptions(assumed);
            self.model = (result == SatResult::Sat).then(|| self.solver.get_model()).flatten();
            let core: Vec<Bool> = if result == SatResult::Unsat { self.solver.get_unsat_core() } else { Vec::new() };
            self.solver.pop(1);
            if result == SatResult::Unsat {
                let known: bool = core.iter().all(|member| assumed.contains(member));
                self.core = assumptions.iter().zip(assumed).filter(|(_, encoded)| !known || core.contains(encoded)).map(|pair| *pair.0).collect();
                return Ok(Answer::Unsat);
            }
            if self.model.is_some() {
                return Ok(Answer::Sat);
            }
        }
        Ok(Answer::Unknown)
    }

    fn set_effort(&mut self, effort: u32) {
        if std::mem::replace(&mut self.effort, effort) != effort {
            let mut parameters: Params = Params::new();
            parameters.set_u32("rlimit", effort);
            self.solver.set_params(&parameters);
        }
    }

    /// How many queries there have been.
    pub fn work(&self) -> u64 {
        self.queries
    }

    /// Empties the core, for a query that the caller has refuted by itself.
    pub fn forget_core(&mut self) {
        self.core.clear();
    }

    /// Whether the last refutation used `assumption`.
    pub fn failed(&self, assumption: Term) -> bool {
        self.core.contains(&assumption)
    }

    /// The value of a variable, or of a term that a query or [`Smt::observe`] mentioned, in the last model.
    pub fn value(&mut self, terms: &Terms, term: Term) -> Bv {
        let model: &Model = self.model.as_ref().expect("the last query was satisfiable");
        let value: BigInt = match &mut self.encoder {
            Encoder::BitVectors(encoder) => encoder.value(terms, term, model),
            Encoder::Integers(encoder) => integer_in(model, &encoder.word(terms, term)),
        };
        Bv::from_int(terms.width(term), &value)
    }

    pub fn holds(&mut self, terms: &Terms, condition: Term) -> bool {
        let encoded: Bool = self.encode(terms, condition);
        truth_in(self.model.as_ref().expect("the last query was satisfiable"), &encoded)
    }
}
