//! Shares a number of cores among any number of tasks.
//!
//! Each task has a thread, and runs only while it holds one of the cores. It hands the core back at a
//! checkpoint when asked to. The task that is furthest behind its share goes next.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::EngineReport;
use crate::control::{Control, Outcome, Stop};

/// Z3 and CaDiCaL recurse. Only the pages that they touch are committed.
const STACK_BYTES: usize = 256 << 20;
/// The share of a task that is checking its answer.
const CLOSING_SHARE: f64 = 50.0;
/// A task that has made no progress for most of its time, and this long, counts its time double.
const STALL: Duration = Duration::from_secs(2);

type Work = Box<dyn FnOnce(&Control) -> Outcome<()> + Send>;
type Done = Box<dyn FnOnce() + Send>;

struct Task {
    name: String,
    share: f64,
    control: Control,
    /// Taken when the task first gets a core.
    work: Option<(Work, Done)>,
    thread: Option<JoinHandle<()>>,
    wake: Arc<Condvar>,
    /// While it holds a core, when its time was last booked.
    running: Option<Instant>,
    finished: bool,
    stop: Option<Stop>,
    used: Duration,
    /// Its time divided by its share.
    progress: f64,
    /// The depth that it had reached, and the time that it had used, when it last got deeper.
    deepest: (u64, Duration),
    memory: u64,
}

impl Task {
    fn is_waiting(&self) -> bool {
        self.running.is_none() && !self.finished && self.stop.is_none()
    }

    fn book_time(&mut self) {
        let Some(since) = &mut self.running else { return };
        let spent: Duration = std::mem::replace(since, Instant::now()).elapsed();
        self.used += spent;
        let depth: u64 = self.control.counters().depth.get();
        if depth > self.deepest.0 {
            self.deepest = (depth, self.used);
        }
        let stalled: bool = self.used > STALL + 4 * self.deepest.1;
        let share: f64 = if self.control.is_closing() {
            CLOSING_SHARE
        } else if stalled {
            self.share / 2.0
        } else {
            self.share
        };
        self.progress += spent.as_secs_f64() / share;
    }

    fn cancel(&mut self, reason: Stop) {
        if !self.finished {
            self.stop.get_or_insert(reason);
            self.finished = self.work.take().is_some();
            self.control.set_interrupted(true);
            self.wake.notify_one();
        }
    }
}

#[derive(Default)]
struct Board {
    tasks: Vec<Task>,
    closed: bool,
}

pub(super) struct Scheduler {
    cores: usize,
    board: Mutex<Board>,
}

impl Scheduler {
    pub fn new(cores: usize) -> Arc<Scheduler> {
        Arc::new(Scheduler { cores, board: Mutex::default() })
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().expect("tasks do not panic while they hold the board")
    }

    /// `done` is called once the task has ended and been booked as such.
    pub fn spawn(self: &Arc<Scheduler>, name: &str, share: f64, work: Work, done: Done) {
        let mut board: MutexGuard<Board> = self.board();
        if board.closed {
            return;
        }
        let (index, scheduler): (usize, Weak<Scheduler>) = (board.tasks.len(), Arc::downgrade(self));
        let control: Control = Control::new(Box::new(move || {
            scheduler.upgrade().map_or(Err(Stop::Cancelled), |scheduler| scheduler.wait(index))
        }));
        let live = board.tasks.iter().filter(|task| !task.finished);
        let progress: f64 = live.map(|task| task.progress).min_by(f64::total_cmp).unwrap_or(0.0);
        board.tasks.push(Task {
            name: name.to_owned(),
            share,
            control,
            work: Some((work, done)),
            thread: None,
            wake: Arc::default(),
            running: None,
            finished: false,
            stop: None,
            used: Duration::ZERO,
            progress,
            deepest: (0, Duration::ZERO),
            memory: 0,
        });
        self.dispatch(&mut board);
    }

    /// Gives every free core to the task that is furthest behind.
    fn dispatch(self: &Arc<Scheduler>, board: &mut Board) {
        for _ in board.tasks.iter().filter(|task| task.running.is_some()).count()..self.cores {
            let waiting = board.tasks.iter_mut().enumerate().filter(|(_, task)| task.is_waiting());
            let Some((index, task)) = waiting.min_by(|a, b| a.1.progress.total_cmp(&b.1.progress)) else {
                return;
            };
            task.running = Some(Instant::now());
            task.control.set_interrupted(false);
            task.wake.notify_one();
            if let Some((work, done)) = task.work.take() {
                let (scheduler, control): (Arc<Scheduler>, Control) = (self.clone(), task.control.clone());
                let thread = std::thread::Builder::new()
                    .name(task.name.clone())
                    .stack_size(STACK_BYTES)
                    .spawn(move || {
                        let result: Outcome<()> = catch_unwind(AssertUnwindSafe(|| work(&control)))
                            .unwrap_or_else(|panic| {
                                let text: Option<&str> = panic
                                    .downcast_ref::<String>()
                                    .map(String::as_str)
                                    .or(panic.downcast_ref::<&str>().copied());
                                Err(Stop::Fault(text.unwrap_or("it panicked").into()))
                            });
                        scheduler.finish(index, result.err());
                        done();
                    });
                match thread {
                    Ok(thread) => task.thread = Some(thread),
                    Err(error) => {
                        (task.running, task.finished, task.stop) =
                            (None, true, Some(Stop::GaveUp(format!("no thread: {error}"))))
                    }
                }
            }
        }
    }

    fn finish(self: &Arc<Scheduler>, index: usize, stop: Option<Stop>) {
        let mut board: MutexGuard<Board> = self.board();
        let task: &mut Task = &mut board.tasks[index];
        task.book_time();
        (task.running, task.finished, task.stop) = (None, true, task.stop.take().or(stop));
        self.dispatch(&mut board);
    }

    fn wait(self: Arc<Scheduler>, index: usize) -> Outcome<()> {
        let mut board: MutexGuard<Board> = self.board();
        let task: &mut Task = &mut board.tasks[index];
        task.book_time();
        task.running = None;
        let wake: Arc<Condvar> = task.wake.clone();
        self.dispatch(&mut board);
        let board = wake
            .wait_while(board, |board| board.tasks[index].is_waiting())
            .expect("the board is never poisoned");
        if board.tasks[index].stop.is_some() { Err(Stop::Cancelled) } else { Ok(()) }
    }

    /// Asks the running tasks that are ahead of a waiting one for their cores.
    pub fn rotate(&self) {
        let mut board: MutexGuard<Board> = self.board();
        board.tasks.iter_mut().for_each(Task::book_time);
        let behind: Option<f64> = board
            .tasks
            .iter()
            .filter(|task| task.is_waiting())
            .map(|task| task.progress)
            .min_by(f64::total_cmp);
        for task in board
            .tasks
            .iter()
            .filter(|task| task.running.is_some() && behind.is_some_and(|behind| behind < task.progress))
        {
            task.control.set_interrupted(true);
        }
    }

    pub fn set_share(&self, control: &Control, share: f64) {
        let mut board: MutexGuard<Board> = self.board();
        let task: &mut Task =
            board.tasks.iter_mut().find(|task| task.control.is(control)).expect("it is running");
        task.share = share;
    }

    /// Cancels the tasks with this name, unless they already have an answer to check.
    pub fn cancel(&self, name: &str) {
        let mut board: MutexGuard<Board> = self.board();
        board
            .tasks
            .iter_mut()
            .filter(|task| task.name == name && !task.control.is_closing())
            .for_each(|task| task.cancel(Stop::Cancelled));
    }

    /// Books the growth of the process to the tasks that are running.
    pub fn charge_memory(&self, bytes: u64) {
        self.board()
            .tasks
            .iter_mut()
            .filter(|task| task.running.is_some())
            .for_each(|task| task.memory += bytes);
    }

    pub fn drop_hungriest(&self) {
        let mut board: MutexGuard<Board> = self.board();
        let winding_down: bool = board.tasks.iter().any(|task| task.stop.is_some() && !task.finished);
        if let Some(task) = board
            .tasks
            .iter_mut()
            .filter(|task| !task.finished && !winding_down)
            .max_by_key(|task| task.memory)
        {
            task.cancel(Stop::GaveUp("memory limit reached".into()));
        }
    }

    /// Whether no answer can come. A task that was dropped may take long to reach a checkpoint.
    pub fn is_idle(&self) -> bool {
        self.board().tasks.iter().all(|task| task.finished || task.stop.is_some())
    }

    pub fn reports(&self) -> Vec<EngineReport> {
        let report = |task: &mut Task| -> EngineReport {
            task.book_time();
            EngineReport {
                name: task.name.clone(),
                time: task.used,
                running: !task.finished,
                stop: task.stop.clone(),
                control: task.control.clone(),
            }
        };
        self.board().tasks.iter_mut().map(report).collect()
    }

    /// Cancels everything, and with `join` waits until it has ended.
    pub fn shut_down(&self, join: bool) {
        let mut board: MutexGuard<Board> = self.board();
        board.closed = true;
        board.tasks.iter_mut().for_each(|task| task.cancel(Stop::Cancelled));
        let threads: Vec<JoinHandle<()>> =
            board.tasks.iter_mut().filter_map(|task| task.thread.take()).collect();
        drop(board);
        threads.into_iter().filter(|_| join).for_each(|thread| thread.join().expect("panics are caught"));
    }
}
