//! Replays a trace on the model as the user wrote it.

use crate::control::{Control, Outcome, Stop};
use crate::system::{Goal, Simulator, System, Trace};

#[derive(Clone, Copy, Debug)]
pub struct Lasso {
    /// The frame that follows the last one.
    pub start: u64,
    /// If not, some state that cannot affect the property has not repeated yet, so there is no standard witness.
    pub repeats_all: bool,
}

/// A trace that has been replayed. It ends in the first frame in which a bad state holds, or closes a loop.
#[derive(Clone)]
pub struct Counterexample {
    pub property: Goal,
    pub trace: Trace,
    pub lasso: Option<Lasso>,
}

impl Counterexample {
    pub fn depth(&self) -> u64 {
        self.trace.frames - 1
    }
}

/// Finds the first frame of `trace` in which one of `properties` fails, with all constraints kept so far.
pub fn replay(
    system: &System,
    properties: &[usize],
    trace: &Trace,
    control: &Control,
) -> Outcome<Counterexample> {
    let bads = properties.iter().map(|&property| system.properties[property].bad);
    let simulator: Simulator =
        Simulator::new(&system.terms, &system.states, bads.clone().chain(system.constraints.iter().copied()));
    let slot = |term| simulator.tape.slot(term).expect("it is watched") as usize;
    let (bads, constraints): (Vec<usize>, Vec<usize>) =
        (bads.map(slot).collect(), system.constraints.iter().copied().map(slot).collect());
    let outcome = simulator.play(&system.terms, &system.states, trace, |frame, tape| {
        let words: &[u64] = tape.words();
        if let Some(broken) = constraints.iter().position(|&slot| words[slot] == 0) {
            return Some(Err(Stop::Fault(format!("the trace breaks constraint {broken} in frame {frame}"))));
        }
        match bads.iter().position(|&slot| words[slot] == 1) {
            Some(position) => Some(Ok((properties[position], frame))),
            None => control.checkpoint().err().map(Err),
        }
    });
    let (property, frame): (usize, u64) =
        outcome.unwrap_or_else(|| Err(Stop::Fault("the trace reaches no bad state".into())))?;
    let mut trace: Trace = trace.clone();
    trace.frames = frame + 1;
    Ok(Counterexample { property: Goal::Bad(property), trace, lasso: None })
}
