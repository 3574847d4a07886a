//! Decides the checks of a witness circuit, by whichever of up to three methods is first.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::plan::{NARROWEST_ABSTRACTED, WIDEST_EXPANDED};
use super::scheduler::Scheduler;
use super::subject::Subject;
use super::{Engine, Options, member, refine};
use crate::control::{Control, Outcome};
use crate::engine::Evidence;
use crate::evidence::{holds_on_bits, holds_on_words, replay};
use crate::system::{Abstraction, Problem, System};

const SLICE: Duration = Duration::from_millis(10);

type Method = fn(&System, Problem, &Control) -> Outcome<bool>;

/// Multipliers and large memories are left out for as long as that works.
fn holds_abstractly(question: &System, problem: Problem, control: &Control) -> Outcome<bool> {
    let options: Options = Options { engine: Engine::Kind, ..Options::default() };
    let solve = |subject: &Subject| member::chosen_engine(subject, &options, control);
    let abstraction: Abstraction = Abstraction::new(problem, NARROWEST_ABSTRACTED);
    match refine::refine(abstraction, options.simplification(), control, solve)?
        .expect("refinement ends with evidence")
    {
        (_, Evidence::Safe(mut proof)) => proof.check(control).map(|_| true),
        (problem, Evidence::Unsafe(trace)) => {
            replay(question, &[0], &problem.trace_back(trace), control).map(|_| false)
        }
    }
}

/// Whether the one property of a system without states holds. The error is the reason that `stop` gave, or that no method could tell.
pub fn is_valid(
    question: System,
    jobs: usize,
    mut stop: impl FnMut() -> Option<String>,
) -> Result<bool, String> {
    let problem: Problem = Problem::new(&question, &[question.properties[0].bad]);
    let (question, scheduler, (sender, answers)) =
        (Arc::new(question), Scheduler::new(jobs), mpsc::channel());
    let (widest, on_bits, on_words): (u32, Method, Method) = (
        problem.widest_index(),
        |_, mut problem, control| {
            problem.expand_arrays(WIDEST_EXPANDED);
            holds_on_bits(problem, control)
        },
        |_, mut problem, control| {
            problem.expand_arrays(WIDEST_EXPANDED);
            holds_on_words(problem, control)
        },
    );
    let has_words: bool = question.inputs.iter().any(|&input| question.terms.width(input) > 1);
    let methods: [(Method, bool); 3] = [
        (on_bits, widest <= WIDEST_EXPANDED),
        (on_words, widest <= WIDEST_EXPANDED && has_words),
        (holds_abstractly, widest > 0 || problem.has_operators_from(NARROWEST_ABSTRACTED)),
    ];
    for (method, _) in methods.into_iter().filter(|method| method.1) {
        let (question, problem, sender) = (question.clone(), problem.clone(), sender.clone());
        let work = move |control: &Control| {
            method(&question, problem, control).map(|holds| sender.send(holds).unwrap_or(()))
        };
        scheduler.spawn("verify", 1.0, Box::new(work), Box::new(|| ()));
    }
    drop(sender);
    let answer: Result<bool, String> = loop {
        match answers.recv_timeout(SLICE) {
            Ok(holds) => break Ok(holds),
            Err(RecvTimeoutError::Disconnected) => break Err(super::reasons(&scheduler.reports())),
            Err(RecvTimeoutError::Timeout) if let Some(reason) = stop() => break Err(reason),
            Err(RecvTimeoutError::Timeout) => scheduler.rotate(),
        }
    };
    scheduler.shut_down(false);
    answer
}
