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

/// A temporary folder. `@name` in a command line is a file in it.
pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, content)| folder.write(name, content));
        folder
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.0.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Splits `line` as a shell would.
    pub fn run(&self, line: &str) -> Ran {
        let word = |word: String| word.strip_prefix('@').map_or(word.clone(), |name| self.path(name));
        let words: Vec<String> = shlex::split(line).unwrap().into_iter().map(word).collect();
        polycube(&words.iter().map(String::as_str).collect::<Vec<_>>(), "")
    }
}
