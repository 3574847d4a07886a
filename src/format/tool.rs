//! Runs the preprocessor or Yosys so that a cancelled run leaves no process behind.

use std::io::{Read, Result, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output};
use std::time::Duration;

use crate::control::Control;

const POLL: Duration = Duration::from_millis(1);

pub(super) fn run(command: &mut Command, control: &Control) -> Result<Output> {
    let mut files: [std::fs::File; 2] = [tempfile::tempfile()?, tempfile::tempfile()?];
    let mut child: Child =
        command.stdout(files[0].try_clone()?).stderr(files[1].try_clone()?).process_group(0).spawn()?;
    while child.try_wait()?.is_none() {
        if control.checkpoint().is_err() {
            // SAFETY: a signal to the group that the child leads has no effect on our memory.
            unsafe { libc::kill(-(child.id() as i32), libc::SIGKILL) };
        }
        std::thread::sleep(POLL);
    }
    let mut output: Output = Output { status: child.wait()?, stdout: Vec::new(), stderr: Vec::new() };
    for (file, bytes) in files.iter_mut().zip([&mut output.stdout, &mut output.stderr]) {
        file.rewind()?;
        file.read_to_end(bytes)?;
    }
    Ok(output)
}
