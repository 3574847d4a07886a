//! Runs the binary as a user would.

use std::io::Write;
use std::process::{Command, Stdio};

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn expect(self, code: i32, text: &str) -> Ran {
        assert!(
            self.code == code && format!("{}{}", self.out, self.err).contains(text),
            "exit {}\n{}{}",
            self.code,
            self.out,
            self.err
        );
        self
    }
}

pub fn polycube(arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_polycube"));
    command.args(arguments).current_dir(env!("CARGO_MANIFEST_DIR"));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A run that refuses its arguments never reads.
    child.stdin.take().unwrap().write_all(input.as_ref()).ok();
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
}

/// Splits `line` at blanks.
pub fn run(line: &str, input: impl AsRef<[u8]>) -> Ran {
    polycube(&line.split_whitespace().collect::<Vec<_>>(), input)
}
