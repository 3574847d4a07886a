//! The live line on a terminal, and stopping on a signal or at the time limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use polycube::control::Control;
use polycube::portfolio::{EngineReport, TIME_LIMIT};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::Failure;

const POLL: Duration = Duration::from_millis(20);
/// How long cancelled work gets to end its child process and remove its files.
const GRACE: Duration = Duration::from_millis(100);
/// An answer that comes sooner needs no progress line.
const QUIET_START: Duration = Duration::from_millis(200);

/// Draws on standard error if that is a terminal, and clears the line when dropped.
pub struct Progress {
    line: ProgressBar,
    interrupted: Arc<AtomicBool>,
    started: Instant,
    timeout: Option<Duration>,
}

impl Progress {
    pub fn start(timeout: Option<Duration>) -> Progress {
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
            started: Instant::now(),
            timeout,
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

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.timeout.map(|timeout| timeout.saturating_sub(self.elapsed()))
    }

    /// Runs `work` on another thread, so that the time limit and signals hold. The inner error is the reason for stopping.
    pub fn during<T: Send + 'static>(
        &self,
        activity: &str,
        work: impl FnOnce(&Control) -> Result<T, Failure> + Send + 'static,
    ) -> Result<Result<T, String>, Failure> {
        let ((sender, receiver), control) = (mpsc::channel(), Control::cancellable());
        let own: Control = control.clone();
        std::thread::spawn(move || sender.send(work(&own)).ok());
        let reason: &str = loop {
            match receiver.recv_timeout(POLL) {
                Ok(result) => return result.map(Ok),
                Err(RecvTimeoutError::Disconnected) => panic!("{activity} failed"),
                Err(_) if self.is_interrupted() => break "interrupted",
                Err(_) if self.time_left().is_some_and(|left| left.is_zero()) => break TIME_LIMIT,
                Err(_) => self.say(|| activity.into()),
            }
        };
        control.set_interrupted(true);
        receiver.recv_timeout(GRACE).ok();
        Ok(Err(reason.into()))
    }

    /// Takes the line away while `print` runs.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.line.suspend(print)
    }

    pub fn clear(&self) {
        self.line.finish_and_clear();
    }
}
