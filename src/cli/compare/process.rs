//! One run in its own process group, under a time and a memory limit.

use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

const POLL: Duration = Duration::from_millis(50);
/// Only so much of a tool's output is searched for its verdict.
const MOST_OUTPUT: u64 = 64 << 20;

pub struct Finished {
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub output: String,
    pub time: Duration,
    pub peak_kib: u64,
    pub over_limit: bool,
}

/// The resident memory of a process and all that descend from it.
fn memory_of_tree(system: &mut System, root: Pid) -> u64 {
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing().with_memory().without_tasks(),
    );
    let descends = |pid: Pid| {
        std::iter::successors(Some(pid), |&pid| system.process(pid)?.parent())
            .any(|ancestor| ancestor == root)
    };
    system.processes().iter().filter(|(pid, _)| descends(**pid)).map(|(_, process)| process.memory()).sum()
}

pub fn run(
    mut command: Command,
    (timeout, memory): (Duration, Option<u64>),
    interrupted: impl Fn() -> bool,
) -> std::io::Result<Finished> {
    let mut output: std::fs::File = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(Stdio::null()).process_group(0);
    let (started, (sender, receiver)) = (Instant::now(), mpsc::channel());
    let pid: i32 = command.spawn()?.id() as i32;
    std::thread::spawn(move || {
        // SAFETY: `rusage` is plain data, and both pointers are valid for the call. The standard library
        // has no way to get the peak memory of a child.
        let (mut status, mut usage): (i32, libc::rusage) = (0, unsafe { std::mem::zeroed() });
        while unsafe { libc::wait4(pid, &mut status, 0, &mut usage) } < 0
            && std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted
        {}
        sender
            .send((
                libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)),
                started.elapsed(),
                usage.ru_maxrss as u64,
            ))
            .ok();
    });
    // SAFETY: a signal to the group that the child leads has no effect on our memory.
    let kill_group = || unsafe { libc::kill(-pid, libc::SIGKILL) };
    let (mut system, mut over_limit): (System, bool) = (System::new(), false);
    let (code, time, peak): (Option<i32>, Duration, u64) = loop {
        if let Ok(ended) = receiver.recv_timeout(if over_limit {
            POLL
        } else {
            POLL.min(timeout.saturating_sub(started.elapsed()))
        }) {
            break ended;
        }
        if interrupted()
            || started.elapsed() >= timeout
            || memory.is_some_and(|limit| memory_of_tree(&mut system, Pid::from_u32(pid as u32)) > limit)
        {
            over_limit = true;
            kill_group();
        }
    };
    kill_group();
    let mut bytes: Vec<u8> = Vec::new();
    output.rewind()?;
    output.take(MOST_OUTPUT).read_to_end(&mut bytes)?;
    let peak_kib: u64 = if cfg!(target_os = "macos") { peak / 1024 } else { peak };
    Ok(Finished {
        code,
        output: String::from_utf8_lossy(&bytes).into(),
        time,
        peak_kib,
        over_limit: over_limit || time > timeout,
    })
}
