//! Traces. Their frames are produced on demand, so a long one need not be held in memory.

use std::sync::Arc;

use super::{Simulator, State};
use crate::term::{Term, TermMap, Terms, Value};

/// The values of a trace's free variables for `frames` frames in a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub values: Vec<Value>,
    pub frames: u64,
}

type Runs = Box<dyn Iterator<Item = Run>>;

/// The choices that drive a system. Whatever it leaves out is zero.
#[derive(Clone)]
pub struct Trace {
    /// Values in frame 0 for states without an init.
    pub initial: TermMap<Value>,
    pub free: Vec<Term>,
    /// How many frames there are; depth `k` means `k + 1` frames.
    pub frames: u64,
    source: Arc<dyn Fn() -> Runs + Send + Sync>,
}

impl Trace {
    /// `source` must yield the same runs at every call, and at least `frames` frames.
    pub fn generated(
        initial: TermMap<Value>,
        free: Vec<Term>,
        frames: u64,
        source: impl Fn() -> Runs + Send + Sync + 'static,
    ) -> Trace {
        Trace { initial, free, frames, source: Arc::new(source) }
    }

    pub fn stored(initial: TermMap<Value>, free: Vec<Term>, frames: Vec<Vec<Value>>) -> Trace {
        let count: u64 = frames.len() as u64;
        Trace::looped(initial, free, frames, 0, count)
    }

    /// `count` frames: those given, then again and again those from `start` on.
    pub fn looped(
        initial: TermMap<Value>,
        free: Vec<Term>,
        frames: Vec<Vec<Value>>,
        start: usize,
        count: u64,
    ) -> Trace {
        let frames: Arc<Vec<Vec<Value>>> = Arc::new(frames);
        Trace::generated(initial, free, count, move || {
            let (frames, end): (Arc<Vec<Vec<Value>>>, usize) = (frames.clone(), frames.len());
            Box::new(
                (0..end)
                    .chain((start..end).cycle())
                    .map(move |k| Run { values: frames[k].clone(), frames: 1 }),
            )
        })
    }

    pub fn runs(&self) -> impl Iterator<Item = Run> + use<> {
        let (mut runs, mut left): (Runs, u64) = ((self.source)(), self.frames);
        std::iter::from_fn(move || {
            let mut run: Run = (left > 0).then(|| runs.next())??;
            run.frames = run.frames.min(left);
            left -= run.frames;
            Some(run)
        })
    }
}

/// How the free choices of a system follow from a trace of the system that it was turned into.
pub(super) struct WayBack {
    /// The states of the new system.
    pub states: Vec<State>,
    /// Old states, each with its value in frame 0 as a term of the new system.
    pub initial: Vec<(Term, Term)>,
    /// Old free variables, each with its value in any frame as a term of the new system.
    pub free: Vec<(Term, Term)>,
}

impl WayBack {
    pub fn apply(&self, terms: &Terms, trace: Trace) -> Trace {
        let images = |pairs: &[(Term, Term)]| -> Vec<Term> { pairs.iter().map(|pair| pair.1).collect() };
        let mut first: Simulator = Simulator::new(terms, &self.states, images(&self.initial));
        first.start(terms, &self.states, &trace);
        first.tape.run();
        let mut initial: TermMap<Value> = trace.initial.clone();
        initial.extend(self.initial.iter().map(|&(old, new)| (old, first.tape.get(new))));
        if self.free.is_empty() {
            return Trace { initial, ..trace };
        }

        let defined: TermMap<Term> = self.free.iter().copied().collect();
        let kept = trace.free.iter().filter(|var| !defined.contains_key(var)).map(|&var| (var, var));
        let sources: Vec<(Term, Term)> = kept.chain(self.free.iter().copied()).collect();
        let mut simulator: Simulator = Simulator::new(terms, &self.states, images(&sources));
        simulator.start(terms, &self.states, &trace);
        let (images, frames): (Vec<Term>, u64) = (images(&sources), trace.frames);
        Trace::generated(initial, sources.iter().map(|pair| pair.0).collect(), frames, move || {
            let (mut simulator, images, free) = (simulator.clone(), images.clone(), trace.free.clone());
            let (mut runs, mut left, mut started) = (trace.runs(), 0, false);
            Box::new(std::iter::from_fn(move || {
                if left == 0 {
                    let run: Run = runs.next()?;
                    left = run.frames;
                    if std::mem::replace(&mut started, true) {
                        simulator.choose(&free, &run.values);
                    }
                }
                simulator.tape.run();
                let values: Vec<Value> = images.iter().map(|&image| simulator.tape.get(image)).collect();
                let frames: u64 = if simulator.is_stateless() { left } else { 1 };
                left -= frames;
                simulator.advance();
                Some(Run { values, frames })
            }))
        })
    }
}
