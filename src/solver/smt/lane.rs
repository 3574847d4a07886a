//! One Z3 solver with one encoding.

use std::sync::Arc;

use num_bigint::BigInt;
use z3::ast::Bool;
use z3::{Model, Params, SatResult, Solver};

use super::bitvector::BitVectors;
use super::integer::Integers;
use super::{Answer, Encoding, Precision, algebra, integer_in, truth_in};
use crate::control::{Control, Outcome};
use crate::system::Usage;
use crate::term::{Bv, Term, Terms};

/// One unit of effort, in Z3's own resource count. Z3 does not count all of its work, such as that on
/// big numbers, so there is a time limit as well.
const RESOURCES_PER_EFFORT: u32 = 100_000;
const MILLISECONDS_PER_EFFORT: u32 = 60;
/// How many algebraic lemmas one query may add.
const MOST_LEMMAS: usize = 200;

enum Encoder {
    BitVectors(BitVectors),
    Integers(Box<Integers>),
}

pub(super) struct Query<'a> {
    pub asserted: &'a [Term],
    pub given: &'a [Term],
    pub assumptions: &'a [Term],
    pub observed: &'a [Term],
    pub precision: Precision,
}

pub(super) struct Lane {
    solver: Solver,
    encoder: Encoder,
    /// How many of the assertions the solver has.
    loaded: usize,
    effort: u32,
    model: Option<Model>,
    pub core: Vec<Term>,
}

impl Lane {
    pub fn new(encoding: Encoding, usage: &Arc<Usage>) -> Lane {
        let (solver, encoder): (Solver, Encoder) = match encoding {
            Encoding::BitVector => (
                Solver::new_for_logic("QF_BV").expect("Z3 knows QF_BV"),
                Encoder::BitVectors(BitVectors::default()),
            ),
            Encoding::Integer => (Solver::new(), Encoder::Integers(Box::new(Integers::new(usage.clone())))),
        };
        Lane { solver, encoder, loaded: 0, effort: 0, model: None, core: Vec::new() }
    }

    fn encode(&mut self, terms: &Terms, conditions: &[Term]) -> Vec<Bool> {
        let encode = |&condition: &Term| match &mut self.encoder {
            Encoder::BitVectors(encoder) => encoder.condition(terms, condition),
            Encoder::Integers(encoder) => encoder.condition(terms, condition),
        };
        conditions.iter().map(encode).collect()
    }

    pub fn check(&mut self, terms: &Terms, query: &Query, effort: u32, control: &Control) -> Outcome<Answer> {
        self.set_effort(effort);
        let fresh: &[Term] = &query.asserted[std::mem::replace(&mut self.loaded, query.asserted.len())..];
        self.encode(terms, fresh).into_iter().for_each(|condition| self.solver.assert(condition));
        let (fixed, assumed): (Vec<Bool>, Vec<Bool>) =
            (self.encode(terms, query.given), self.encode(terms, query.assumptions));
        for _ in 0..MOST_LEMMAS {
            control.checkpoint()?;
            if let Encoder::Integers(encoder) = &mut self.encoder {
                query.observed.iter().for_each(|&term| drop(encoder.word(terms, term)));
                encoder.facts.drain(..).for_each(|fact| self.solver.assert(fact));
            }
            let answer: Answer = self.solve(&fixed, &assumed, query.assumptions);
            let (Some(model), Encoder::Integers(encoder)) = (&self.model, &mut self.encoder) else {
                return Ok(answer);
            };
            if encoder.deferred.is_empty() {
                return Ok(answer);
            }
            let cone: Vec<Term> = terms.cone([query.asserted, query.given, query.assumptions].concat());
            if algebra::refute(encoder, terms, &cone, model) {
                continue;
            }
            let definitions = cone.iter().filter_map(|term| encoder.deferred.get(term)).cloned();
            let exact: Vec<Bool> = definitions.chain(encoder.facts.clone()).chain(fixed.clone()).collect();
            let settled: bool = query.precision == Precision::Relaxed
                || exact.iter().all(|condition| truth_in(model, condition));
            return Ok(if settled { answer } else { self.solve(&exact, &assumed, query.assumptions) });
        }
        Ok(Answer::Unknown)
    }

    fn solve(&mut self, fixed: &[Bool], assumed: &[Bool], assumptions: &[Term]) -> Answer {
        self.solver.push();
        fixed.iter().for_each(|condition| self.solver.assert(condition));
        let result: SatResult = self.solver.check_assumptions(assumed);
        self.model = (result == SatResult::Sat).then(|| self.solver.get_model()).flatten();
        let core: Vec<Bool> =
            if result == SatResult::Unsat { self.solver.get_unsat_core() } else { Vec::new() };
        self.solver.pop(1);
        let recognised: bool = core.iter().all(|member| assumed.contains(member));
        self.core = assumptions
            .iter()
            .zip(assumed)
            .filter(|(_, encoded)| !recognised || core.contains(encoded))
            .map(|pair| *pair.0)
            .collect();
        match (result, &self.model) {
            (SatResult::Unsat, _) => Answer::Unsat,
            (_, Some(_)) => Answer::Sat,
            (_, None) => Answer::Unknown,
        }
    }

    fn set_effort(&mut self, effort: u32) {
        if std::mem::replace(&mut self.effort, effort) != effort {
            let mut parameters: Params = Params::new();
            parameters.set_u32("rlimit", effort.saturating_mul(RESOURCES_PER_EFFORT));
            parameters.set_u32("timeout", effort.saturating_mul(MILLISECONDS_PER_EFFORT));
            self.solver.set_params(&parameters);
        }
    }

    pub fn value(&mut self, terms: &Terms, term: Term) -> Bv {
        let model: &Model = self.model.as_ref().expect("the last query was satisfiable");
        let value: BigInt = match &mut self.encoder {
            Encoder::BitVectors(encoder) => encoder.value(terms, term, model),
            Encoder::Integers(encoder) => integer_in(model, &encoder.word(terms, term)),
        };
        Bv::from_int(terms.width(term), &value)
    }

    pub fn holds(&mut self, terms: &Terms, condition: Term) -> bool {
        let encoded: Vec<Bool> = self.encode(terms, &[condition]);
        truth_in(self.model.as_ref().expect("the last query was satisfiable"), &encoded[0])
    }
}
