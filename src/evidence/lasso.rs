//! Replays lassos on the model as the user wrote it.

use rustc_hash::FxHashSet;

use super::{Counterexample, Lasso};
use crate::control::{Control, Outcome, Stop};
use crate::system::{Goal, Simulator, State, System, Trace};
use crate::term::{Sort, Tape, Term, Value};

/// A loop is repeated for up to so many frames, until the states that do not matter repeat too.
const MOST_FRAMES: u64 = 1 << 20;

fn same(a: &Value, b: &Value, sort: Sort) -> bool {
    if sort.is_array() { a.array().same_cells(b.array(), sort.index) } else { a == b }
}

fn simulator(system: &System, watched: impl IntoIterator<Item = Term>, states: &[State]) -> Simulator {
    Simulator::new(&system.terms, &system.states, states.iter().map(|state| state.var).chain(watched))
}

/// The frames in which `states` are what they become after the last frame.
pub fn loop_starts(system: &System, states: &[State], trace: &Trace, control: &Control) -> Outcome<Vec<u64>> {
    let (mut after, mut starts): (Vec<Value>, Vec<u64>) = (Vec::new(), Vec::new());
    simulator(system, [], states).play(&system.terms, &system.states, trace, |frame, tape| {
        if frame + 1 == trace.frames {
            after = states.iter().filter_map(|state| state.next).map(|next| tape.get(next)).collect();
        }
        control.checkpoint().err()
    });
    let stop: Option<Stop> =
        simulator(system, [], states).play(&system.terms, &system.states, trace, |frame, tape| {
            let returns = |(state, value): (&State, &Value)| {
                same(&tape.get(state.var), value, system.terms[state.var].sort)
            };
            starts.extend(states.iter().zip(&after).all(returns).then_some(frame));
            control.checkpoint().err()
        });
    stop.map_or(Ok(starts), Err)
}

/// Checks that `trace` keeps the constraints and closes a loop in which each condition holds. Returns where
/// the loop starts. Unless `all_states` have to repeat, those that cannot matter need not.
pub fn replay_lasso(
    system: &System,
    justice: usize,
    trace: &Trace,
    all_states: bool,
    control: &Control,
) -> Outcome<u64> {
    let starts: Vec<u64> = loop_starts(system, &system.looping_states(justice, all_states), trace, control)?;
    let conditions: Vec<Term> = system.recurring(justice);
    let mut last_seen: Vec<Option<u64>> = vec![None; conditions.len()];
    let watched = conditions.iter().chain(&system.constraints).copied();
    let broken = simulator(system, watched, &[]).play(&system.terms, &system.states, trace, |frame, tape| {
        for (seen, _) in last_seen.iter_mut().zip(&conditions).filter(|pair| tape.holds(*pair.1)) {
            *seen = Some(frame);
        }
        let broken: Option<usize> = system.constraints.iter().position(|&constraint| !tape.holds(constraint));
        broken.map(|constraint| format!("the trace breaks constraint {constraint} in frame {frame}"))
    });
    let fault: String = match (broken, starts.first()) {
        (Some(broken), _) => broken,
        (None, None) => "the state after the last frame is none of the earlier ones".into(),
        (None, Some(&start)) => match last_seen.iter().position(|&seen| seen < Some(start)) {
            Some(condition) => format!("justice or fairness condition {condition} never holds in the loop"),
            None => return Ok(start),
        },
    };
    Err(Stop::Fault(fault))
}

/// Makes a counterexample of a lasso on the states that matter. A witness needs every state to repeat,
/// so the loop is run until they do.
pub fn close_lasso(
    system: &System,
    justice: usize,
    trace: &Trace,
    control: &Control,
) -> Outcome<Counterexample> {
    let found = |trace: Trace, start: u64, repeats_all: bool| -> Outcome<Counterexample> {
        Ok(Counterexample {
            property: Goal::Justice(justice),
            trace,
            lasso: Some(Lasso { start, repeats_all }),
        })
    };
    let start: u64 = replay_lasso(system, justice, trace, false, control)?;
    if let Ok(start) = replay_lasso(system, justice, trace, true, control) {
        return found(trace.clone(), start, true);
    }
    let (free, states): (Vec<Term>, Vec<State>) =
        (system.free_variables(), system.looping_states(justice, true));
    let values =
        |tape: &Tape, vars: &[Term]| -> Vec<Value> { vars.iter().map(|&var| tape.get(var)).collect() };
    let mut frames: Vec<Vec<Value>> = Vec::new();
    simulator(system, free.clone(), &[]).play(&system.terms, &system.states, trace, |_, tape| {
        frames.push(values(tape, &free));
        None::<()>
    });
    let period: u64 = trace.frames - start;
    let mut long: Trace =
        Trace::looped(trace.initial.clone(), free, frames, start as usize, trace.frames.max(MOST_FRAMES));
    let vars: Vec<Term> = states.iter().map(|state| state.var).collect();
    let mut seen: FxHashSet<u64> = FxHashSet::default();
    let end = simulator(system, [], &states).play(&system.terms, &system.states, &long, |frame, tape| {
        let is_turn: bool = frame >= start && (frame - start).is_multiple_of(period);
        let digest = || std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, values(tape, &vars));
        (is_turn && !seen.insert(digest()) || control.checkpoint().is_err()).then_some(frame)
    });
    control.checkpoint()?;
    long.frames = end.unwrap_or(0);
    match end.and_then(|_| replay_lasso(system, justice, &long, true, control).ok()) {
        Some(start) => found(long, start, true),
        None => found(trace.clone(), start, false),
    }
}
