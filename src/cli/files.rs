//! Reading models, and writing outputs whole or not at all.

use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use polycube::format::{self, Model};

use super::Failure;

pub fn describe(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut piped: Vec<u8> = Vec::new();
    let bytes = if path == Path::new("-") {
        std::io::stdin().read_to_end(&mut piped).map(|_| piped)
    } else {
        std::fs::read(path)
    };
    bytes.map_err(|error| format!("cannot read {}: {error}", describe(path)).into())
}

pub fn read_model(path: &Path) -> Result<Model, Failure> {
    format::parse(&read(path)?).map_err(|error| format!("{}:{error}", describe(path)).into())
}

/// A path that has been found writable.
pub struct Output {
    path: PathBuf,
    /// A device or a pipe is written in place; a file is replaced in one step.
    in_place: bool,
}

impl Output {
    /// Checks `path` before any work is done. It must not be one of the `inputs`.
    pub fn prepare(path: &Path, inputs: &[&Path]) -> Result<Output, Failure> {
        let refuse = |reason: &dyn std::fmt::Display| -> Failure {
            format!("cannot write {}: {reason}", path.display()).into()
        };
        if path.is_dir() {
            return Err(refuse(&"it is a folder"));
        }
        let in_place: bool = path.exists() && (!path.is_file() || path.starts_with("/dev"));
        if !in_place && inputs.iter().any(|input| same_file::is_same_file(input, path).unwrap_or(false)) {
            return Err(refuse(&"it is an input of this run"));
        }
        let output: Output = Output {
            path: path.canonicalize().ok().filter(|_| !in_place).unwrap_or_else(|| path.into()),
            in_place,
        };
        if !in_place {
            output.temporary().map_err(|error| refuse(&error.kind()))?;
        }
        Ok(output)
    }

    pub fn is_file(&self) -> bool {
        !self.in_place
    }

    fn temporary(&self) -> std::io::Result<tempfile::NamedTempFile> {
        let folder: &Path =
            self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        tempfile::Builder::new().prefix(".polycube").make_in(folder, |path| std::fs::File::create_new(path))
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<(), Failure> {
        let fill = |file: &std::fs::File| -> std::io::Result<()> {
            let mut buffered: BufWriter<&std::fs::File> = BufWriter::new(file);
            content(&mut buffered)?;
            buffered.flush()
        };
        let written: std::io::Result<()> = match self.in_place {
            true => std::fs::File::options().append(true).open(&self.path).and_then(|file| fill(&file)),
            false => self.temporary().and_then(|file| {
                fill(file.as_file()).and_then(|()| Ok(file.persist(&self.path).map(drop)?))
            }),
        };
        written.map_err(|error| format!("cannot write {}: {error}", self.path.display()).into())
    }
}

/// Prints a result. A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<(), Failure> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the result: {error}").into())
        }
        _ => Ok(()),
    }
}
