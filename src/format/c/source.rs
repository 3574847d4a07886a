//! The text that the parser sees, and where each of its lines came from.

use std::fmt;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use itertools::Itertools;
use lang_c::ast::TranslationUnit;
use lang_c::driver::{Config, parse_preprocessed};
use sha2::{Digest, Sha256};

use super::{DataModel, Refusal, nesting};
use crate::control::Control;
use crate::format::{Preprocessing, lines, quote, tool};

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    /// Without comments and directives.
    pub(super) text: String,
    pub(super) sha256: String,
    /// The preprocessor moves text within a line.
    pub(super) has_columns: bool,
    /// Where each line of `text` starts, with its file and its number there.
    lines: Vec<(usize, usize, usize)>,
    files: Vec<String>,
}

pub struct Position<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
    /// The whole line.
    pub text: &'a str,
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Calls `visit` on each comment, literal in quotes, word or run of blanks, and on each other character.
pub(super) fn pieces(text: &str, mut visit: impl FnMut(usize, &str)) {
    let mut at: usize = 0;
    while let Some(first) = text[at..].chars().next() {
        let (rest, mut escaped): (&str, bool) = (&text[at..], false);
        let length: Option<usize> = match first {
            '/' if rest.starts_with("//") => rest.find('\n').or(Some(rest.len())),
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map(|end| end + 4),
            '"' | '\'' => rest[1..]
                .find(|c: char| {
                    let ends: bool = c == '\n' || c == first && !escaped;
                    escaped = c == '\\' && !escaped;
                    ends
                })
                .map(|end| end + 2),
            ' ' => rest.find(|c: char| c != ' '),
            _ if is_name_part(first) => rest.find(|c: char| !is_name_part(c)),
            _ => Some(first.len_utf8()),
        };
        // What is not closed stays as it is, for the parser to refuse.
        let length: usize = length.unwrap_or(rest.len());
        visit(
            at,
            if rest[..length].starts_with("/*") && !rest[2..length].ends_with("*/") {
                "@"
            } else {
                &rest[..length]
            },
        );
        at += length;
    }
}

fn without_comments(text: &str) -> String {
    let mut plain: String = String::with_capacity(text.len());
    pieces(text, |_, piece| match piece.starts_with('/') && piece.len() > 1 || piece == "\x0c" {
        true => plain.extend(piece.chars().map(|c| if c == '\n' { c } else { ' ' })),
        false => plain.push_str(piece),
    });
    plain
}

/// The line number and the file in a marker such as `# 12 "task.c"`.
fn marker(line: &str) -> Option<(usize, &str)> {
    let rest: &str =
        line.trim_start().strip_prefix('#')?.trim_start().trim_start_matches("line").trim_start();
    let (number, rest): (&str, &str) = rest.split_once(' ').unwrap_or((rest, ""));
    Some((number.parse().ok()?, rest.split('"').nth(1).unwrap_or_default()))
}

fn needs_preprocessor(text: &str) -> bool {
    let is_macro = |word: &str| {
        word.starts_with("__")
            && word.ends_with("__")
            && !word.contains(char::is_lowercase)
            && !word.ends_with("FUNCTION__")
    };
    text.lines().any(|line| line.trim_start().starts_with('#') && marker(line).is_none())
        || text.split(|c: char| !is_name_part(c)).any(is_macro)
}

fn preprocess(
    path: &Path,
    text: &str,
    data_model: DataModel,
    preprocessing: &Preprocessing,
    control: &Control,
) -> std::io::Result<Output> {
    // The C library's x86 headers serve both data models, but Debian offers them for ILP32 only with gcc-multilib.
    let headers: tempfile::TempDir = tempfile::tempdir()?;
    std::fs::create_dir(headers.path().join("gnu"))?;
    std::fs::write(headers.path().join("gnu/stubs-32.h"), "")?;
    let mut input: std::fs::File = tempfile::tempfile()?;
    input.write_all(text.as_bytes())?;
    input.rewind()?;
    let mut command: Command = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    for folder in &preprocessing.includes {
        command.arg("-I").arg(std::path::absolute(folder)?);
    }
    command
        .args(preprocessing.defines.iter().map(|define| format!("-D{define}")))
        .args(["-E", "-x", "c", "-std=gnu11", "-w", data_model.compiler_option()])
        .args(["-idirafter", "/usr/include/x86_64-linux-gnu", "-idirafter"])
        .arg(headers.path())
        .arg("-")
        .current_dir(std::path::absolute(path)?.parent().unwrap_or(Path::new("/")))
        .stdin(input);
    tool::run(&mut command, control)
}

impl Source {
    pub(super) fn new(
        path: &Path,
        bytes: &[u8],
        data_model: DataModel,
        preprocessing: &Preprocessing,
        control: &Control,
    ) -> Result<Source, String> {
        let name: String = path.display().to_string();
        let content: &[u8] = crate::format::without_mark(bytes).map_err(|error| format!("{name}:{error}"))?;
        let written: String = lines(&String::from_utf8_lossy(content)).join("\n") + "\n";
        let mut plain: String = without_comments(&written);
        let has_columns: bool =
            preprocessing.defines.is_empty() && !needs_preprocessor(&plain) && !written.contains("\\\n");
        if !has_columns {
            let output: Output = preprocess(path, &written, data_model, preprocessing, control)
                .map_err(|error| format!("{name}: cannot run the C preprocessor, `cc` or $CC: {error}"))?;
            if !output.status.success() {
                let message: String = String::from_utf8_lossy(&output.stderr).replace("<stdin>", &name);
                return Err(format!("{name}: the preprocessor failed:\n{}", message.trim_end()));
            }
            plain = String::from_utf8_lossy(&output.stdout).into_owned();
        }
        let mut source: Source = Source {
            path: path.into(),
            text: String::with_capacity(plain.len()),
            sha256: hex::encode(Sha256::digest(bytes)),
            has_columns,
            lines: Vec::new(),
            files: vec![name],
        };
        let (mut file, mut number): (usize, usize) = (0, 1);
        for line in plain.lines() {
            if let Some((next, name)) = marker(line).filter(|_| !has_columns) {
                source.files.extend((name != "<stdin>").then(|| name.to_owned()));
                (file, number) = (if name == "<stdin>" { 0 } else { source.files.len() - 1 }, next);
                continue;
            }
            source.lines.push((source.text.len(), file, number));
            // The parser skips a pragma, but the lowering must see whether one packs structs.
            let is_directive: bool = line.trim_start().starts_with('#');
            source.text.push_str(if marker(line).is_some() {
                ""
            } else if is_directive {
                line.trim_start()
            } else {
                line
            });
            source.text.push('\n');
            number = number.saturating_add(1);
        }
        Ok(source)
    }

    fn line_index(&self, at: usize) -> usize {
        self.lines.partition_point(|line| line.0 <= at).saturating_sub(1)
    }

    pub fn share_line(&self, a: usize, b: usize) -> bool {
        self.line_index(a) == self.line_index(b)
    }

    pub fn position(&self, at: usize) -> Position<'_> {
        let (start, file, line): (usize, usize, usize) =
            self.lines.get(self.line_index(at)).copied().unwrap_or((0, 0, 1));
        let text: &str = self.text[start..].lines().next().unwrap_or_default();
        Position { file: &self.files[file], line, column: at - start + 1, text }
    }

    pub(super) fn parse(&self) -> Result<TranslationUnit, Refusal> {
        nesting::check(&self.text)?;
        parse_preprocessed(&Config::with_gcc(), self.text.clone()).map(|parsed| parsed.unit).map_err(
            |error| {
                let rest: &str = self.text[error.offset..].trim_start();
                let found: String = rest.lines().next().map_or("the end of the file".into(), quote);
                Refusal { at: self.text.len() - rest.len(), message: format!("syntax error at {found}") }
            },
        )
    }
}
