//! Incremental satisfiability queries on words, answered by Z3.

mod algebra;
mod bitvector;
mod integer;
mod lane;
mod polynomial;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use num_bigint::BigInt;
use z3::Model;
use z3::ast::{Bool, Int};

use lane::{Lane, Query};

use crate::control::{Control, Outcome};
use crate::system::Usage;
use crate::term::{Bv, Term, Terms};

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

/// The two encodings are good at different queries, so one that the first finds hard goes to the
/// other. Z3 cannot pause; retrying with more effort gives the scheduler its turn in between.
pub struct Smt {
    usage: Arc<Usage>,
    /// The encodings in the order in which they are tried, each with its solver once it is needed.
    lanes: Vec<(Encoding, Option<Lane>)>,
    /// The lane that gave the last answer, if there was a query.
    last: Option<usize>,
    /// How many queries in a row the first lane has had to pass on.
    setbacks: u32,
    asserted: Vec<Term>,
    observed: Vec<Term>,
    queries: u64,
    control: Control,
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
    pub fn new(encodings: &[Encoding], usage: &Arc<Usage>, control: &Control) -> Smt {
        Smt {
            usage: usage.clone(),
            lanes: encodings.iter().map(|&encoding| (encoding, None)).collect(),
            last: None,
            setbacks: 0,
            asserted: Vec::new(),
            observed: Vec::new(),
            queries: 0,
            control: control.clone(),
            precision: Precision::Exact,
            retries: 8,
        }
    }

    pub fn assert(&mut self, condition: Term) {
        self.asserted.push(condition);
    }

    /// Has the next models give these terms their values, even if no query mentions them.
    pub fn observe(&mut self, terms: Vec<Term>) {
        self.observed = terms;
    }

    /// Is there a model of the assertions, `given` and `assumptions`? Only the last can be in the core.
    pub fn check(&mut self, terms: &Terms, given: &[Term], assumptions: &[Term]) -> Outcome<Answer> {
        self.last = None;
        if given.contains(&Term::FALSE) {
            return Ok(Answer::Unsat);
        }
        self.control.counters().queries.add(1);
        self.queries += 1;
        if self.setbacks == 3 {
            self.lanes.reverse();
            self.setbacks = 0;
        }
        let query: Query = Query {
            asserted: &self.asserted,
            given,
            assumptions,
            observed: &self.observed,
            precision: self.precision,
        };
        for retry in 0..=self.retries {
            for (position, (encoding, lane)) in self.lanes.iter_mut().enumerate() {
                let lane: &mut Lane = lane.get_or_insert_with(|| Lane::new(*encoding, &self.usage));
                let answer: Answer = lane.check(terms, &query, 4u32.pow(retry), &self.control)?;
                if answer != Answer::Unknown {
                    (self.last, self.setbacks) =
                        (Some(position), if position == 0 { 0 } else { self.setbacks + 1 });
                    return Ok(answer);
                }
            }
        }
        Ok(Answer::Unknown)
    }

    /// How many queries there have been.
    pub fn work(&self) -> u64 {
        self.queries
    }

    /// Whether the last refutation used `assumption`.
    pub fn failed(&self, assumption: Term) -> bool {
        self.last
            .and_then(|last| self.lanes[last].1.as_ref())
            .is_some_and(|lane| lane.core.contains(&assumption))
    }

    fn answering_lane(&mut self) -> &mut Lane {
        self.last.and_then(|last| self.lanes[last].1.as_mut()).expect("the last query was satisfiable")
    }

    /// The value in the last model of a variable, or of a term that was in the query or is observed.
    pub fn value(&mut self, terms: &Terms, term: Term) -> Bv {
        self.answering_lane().value(terms, term)
    }

    pub fn holds(&mut self, terms: &Terms, condition: Term) -> bool {
        self.answering_lane().holds(terms, condition)
    }
}
