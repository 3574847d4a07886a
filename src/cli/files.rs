//! Reading models, and writing outputs whole or not at all.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use super::Failure;

/// The most that an input may hold, once it is unpacked.
const MOST_BYTES: u64 = 4 << 30;

pub fn describe(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() }
}

/// In lower case, and without a final `.gz` or `.xz`.
pub fn extension(path: &Path) -> String {
    let name: String = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name: &str = name.strip_suffix(".gz").or(name.strip_suffix(".xz")).unwrap_or(&name);
    name.rsplit_once('.').map_or("", |parts| parts.1).into()
}

/// Reads a file or, for `-`, standard input, and unpacks gzip and xz.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let content = || -> std::io::Result<Vec<u8>> {
        let too_large = || std::io::Error::other(format!("it is larger than {} GiB", MOST_BYTES >> 30));
        let source: Box<dyn Read> = match path == Path::new("-") {
            true => Box::new(std::io::stdin()),
            false if path.metadata()?.len() > MOST_BYTES => return Err(too_large()),
            false => Box::new(std::fs::File::open(path)?),
        };
        let (mut source, mut bytes): (BufReader<Box<dyn Read>>, Vec<u8>) =
            (BufReader::new(source), Vec::new());
        let unpacked: Box<dyn Read> = match source.fill_buf()? {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
            [0xfd, b'7', ..] => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(source)),
            _ => Box::new(source),
        };
        if unpacked.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
            Err(too_large())
        } else {
            Ok(bytes)
        }
    };
    content().map_err(|error| format!("cannot read {}: {error}", describe(path)).into())
}

/// A path that has been found writable.
#[derive(Clone)]
pub struct Output {
    path: PathBuf,
    /// `-`, a device or a pipe is written in place; a file is replaced in one step.
    in_place: bool,
}

impl Output {
    /// Checks `path` before any work is done. It must not be one of the `inputs`.
    pub fn prepare(path: &Path, inputs: &[PathBuf]) -> Result<Output, Failure> {
        let refuse = |reason: &dyn std::fmt::Display| -> Failure {
            format!("cannot write {}: {reason}", path.display()).into()
        };
        if path.is_dir() {
            return Err(refuse(&"it is a folder"));
        }
        let in_place: bool = path == Path::new("-")
            || path.exists()
                && (!path.is_file() || path.starts_with("/dev") && !path.starts_with("/dev/shm"));
        if !in_place && inputs.iter().any(|input| same_file::is_same_file(input, path).unwrap_or(false)) {
            return Err(refuse(&"it is an input of this run"));
        }
        let output: Output = Output {
            path: path
                .canonicalize()
                .ok()
                .filter(|_| !in_place && path.is_symlink())
                .unwrap_or_else(|| path.into()),
            in_place,
        };
        if !in_place {
            output.temporary().map_err(|error| refuse(&error.kind()))?;
        }
        Ok(output)
    }

    pub fn path(&self) -> &Path {
        &self.path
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
        let fill = |file: &mut dyn Write| -> std::io::Result<()> {
            let mut buffered: BufWriter<&mut dyn Write> = BufWriter::new(file);
            content(&mut buffered)?;
            buffered.flush()
        };
        let written: std::io::Result<()> = match self.in_place {
            true if self.path == Path::new("-") => fill(&mut std::io::stdout().lock()),
            true => {
                std::fs::File::options().append(true).open(&self.path).and_then(|mut file| fill(&mut file))
            }
            false => self.temporary().and_then(|file| {
                fill(&mut file.as_file()).and_then(|()| Ok(file.persist(&self.path).map(drop)?))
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
