//! How a running engine is paused, stopped and watched.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Why an engine ended without an answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("cancelled")]
    Cancelled,
    /// The engine reached a bound of its own, or cannot handle this model.
    #[error("{0}")]
    GaveUp(String),
    /// An answer failed its check. This is a fault in Polycube.
    #[error("{0}")]
    Fault(String),
}

pub type Outcome<T> = Result<T, Stop>;

pub fn give_up<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Stop::GaveUp(reason.into()))
}

/// A counter that its engine writes and any thread reads.
#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn set(&self, value: usize) {
        self.0.store(value as u64, Relaxed);
    }

    pub fn add(&self, amount: u64) {
        self.0.store(self.get() + amount, Relaxed);
    }
}

#[derive(Debug, Default)]
pub struct Counters {
    /// Frames, or steps unrolled or simulated.
    pub depth: Counter,
    pub queries: Counter,
    pub obligations: Counter,
    pub cube_lemmas: Counter,
    pub polytope_lemmas: Counter,
    pub mixed_lemmas: Counter,
}

/// Blocks until the engine may go on, and says whether it should.
pub type Wait = Box<dyn Fn() -> Outcome<()> + Send + Sync>;

#[derive(Default)]
struct Shared {
    interrupted: AtomicBool,
    closing: AtomicBool,
    wait: Option<Wait>,
    counters: Counters,
}

/// An engine's link to whoever runs it. The default never interrupts.
#[derive(Clone, Default)]
pub struct Control(Arc<Shared>);

impl Control {
    pub fn new(wait: Wait) -> Control {
        Control(Arc::new(Shared { wait: Some(wait), ..Shared::default() }))
    }

    /// One for which an interruption is the end.
    pub fn cancellable() -> Control {
        Control::new(Box::new(|| Err(Stop::Cancelled)))
    }

    /// Engines call this often. It costs one load unless the scheduler wants the core back.
    #[inline]
    pub fn checkpoint(&self) -> Outcome<()> {
        match &self.0.wait {
            Some(wait) if self.0.interrupted.load(Relaxed) => wait(),
            _ => Ok(()),
        }
    }

    pub fn set_interrupted(&self, interrupted: bool) {
        self.0.interrupted.store(interrupted, Relaxed);
    }

    /// Runs `check`, after which the engine expects to have an answer. Meanwhile it gets most of a core.
    pub fn closing<R>(&self, check: impl FnOnce() -> R) -> R {
        let before: bool = self.0.closing.swap(true, Relaxed);
        let result: R = check();
        self.0.closing.store(before, Relaxed);
        result
    }

    pub fn is_closing(&self) -> bool {
        self.0.closing.load(Relaxed)
    }

    /// Whether both belong to the same engine.
    pub fn is(&self, other: &Control) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn counters(&self) -> &Counters {
        &self.0.counters
    }
}
