//! The live line on a terminal, and stopping on a signal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use polycube::portfolio::EngineReport;
use signal_hook::consts::{SIGINT, SIGTERM};

/// An answer that comes sooner needs no progress line.
const QUIET_START: Duration = Duration::from_millis(200);

/// Draws on standard error if that is a terminal, and clears the line when dropped.
pub struct Progress {
    line: ProgressBar,
    interrupted: Arc<AtomicBool>,
}

impl Progress {
    pub fn start() -> Progress {
        let style: ProgressStyle =
            ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("a valid template");
        let interrupted: Arc<AtomicBool> = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            // A second signal ends the process at once.
            signal_hook::flag::register_conditional_default(signal, interrupted.clone())
                .expect("these signals can be caught");
            signal_hook::flag::register(signal, interrupted.clone()).expect("these signals can be caught");
        }
        Progress {
            line: ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear),
            interrupted,
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    pub fn say(&self, message: impl FnOnce() -> String) {
        if !self.line.is_hidden() && self.line.elapsed() > QUIET_START {
            self.line.set_message(message());
            self.line.tick();
        }
    }

    /// Shows each engine's depth. Returns the reason to stop, if there is one.
    pub fn watch(&self, engines: &[EngineReport]) -> Option<String> {
        let running = engines.iter().filter(|engine| engine.running);
        self.say(|| {
            running
                .map(|engine| format!("{} {}", engine.name, engine.control.counters().depth.get()))
                .join(" | ")
        });
        self.is_interrupted().then(|| "interrupted".into())
    }

    pub fn clear(&self) {
        self.line.finish_and_clear();
    }
}
