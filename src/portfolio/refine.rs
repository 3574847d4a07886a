//! Runs engines on approximations of a problem: abstractions that are refined, and narrowed data.

use std::sync::Arc;

use super::Finding;
use super::subject::Subject;
use crate::control::{Control, Outcome, Stop, give_up};
use crate::engine::Evidence;
use crate::system::{Abstraction, Approximation, Compared, Problem, Simplification, Trace};

/// Solves ever finer approximations until one is safe or has a real counterexample. Once all
/// operators are restored, the problem is left to the engines that are already working on it.
pub(super) fn refine(
    mut abstraction: Abstraction,
    simplification: Simplification,
    control: &Control,
    solve: impl Fn(&Subject) -> Outcome<Evidence>,
) -> Outcome<Finding> {
    loop {
        control.checkpoint()?;
        let approximation: Approximation = abstraction.approximate();
        if approximation.is_exact() && abstraction.concrete().widest_index() == 0 {
            return Err(Stop::Cancelled);
        }
        let subject: Subject = Subject::new(approximation.problem.clone().prepare(simplification));
        let trace: Trace = match solve(&subject)? {
            Evidence::Unsafe(trace) => trace,
            proof => return subject.found(proof),
        };
        if let Some(real) =
            abstraction.concretise(&approximation, &subject.problem.trace_back(trace), control)?
        {
            return Ok(Some((Arc::new(abstraction.concrete().clone()), Evidence::Unsafe(real))));
        }
    }
}

/// The problem with one value besides the constants for its data, if that halves its state.
pub(super) fn with_least_data(problem: &Problem) -> Option<Subject> {
    let bits = |problem: &Problem| -> u64 {
        problem.registers.iter().map(|register| u64::from(problem.terms.width(register.var))).sum()
    };
    let mut narrowed: Problem = problem.clone();
    narrowed.narrow_data(Compared::Starve);
    (2 * bits(&narrowed) <= bits(problem) && bits(problem) > 0).then(|| Subject::new(narrowed))
}

/// Only a counterexample carries over from a problem that has lost traces.
pub(super) fn counterexample_only(subject: &Subject, evidence: Evidence) -> Outcome<Finding> {
    match evidence {
        Evidence::Unsafe(_) => subject.found(evidence),
        Evidence::Safe(_) => give_up("no counterexample with few data values"),
    }
}
