//! Models and evidence, in and out.

mod aiger;
mod aiger_writer;
mod btor2;
mod btor2_operators;
mod btor2_writer;
pub mod c;
mod circuits;
mod expression;
mod latch_words;
mod tool;
mod verilog;
mod waveform;
mod witness;
mod witness_reader;

pub use circuits::{Format, shared_variables, write_certificate, write_model};
pub use expression::{parse_candidates, parse_ltl};
pub use latch_words::BitRef;
pub use verilog::parse_verilog;
pub use waveform::write_vcd;
pub use witness::write_witness;
pub use witness_reader::{Witness, is_witness, parse_witnesses};

use std::path::PathBuf;
use std::sync::Arc;

use crate::system::System;
use crate::term::TermMap;

/// The widest bit-vector that a model may declare.
pub const WIDEST: u32 = 1 << 20;

/// Bad input, with the line that shows it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

/// What a witness needs to know about the file that a system came from.
#[derive(Clone, Debug, Default)]
pub enum Origin {
    #[default]
    Btor2,
    Aiger {
        /// Where each latch lives among the system's states, in file order.
        latches: Vec<BitRef>,
        /// The pairs of literals in a certificate's `MAPPING` comment.
        mapping: Option<Vec<(u64, u64)>>,
    },
    C(Arc<c::Program>),
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub system: Arc<System>,
    pub origin: Origin,
    /// The id or the literal by which a certificate refers to an input or a state.
    pub numbers: TermMap<u64>,
}

/// Macros, as `NAME` or `NAME=VALUE`, and folders to search for included files; for C and Verilog.
#[derive(Clone, Debug, Default)]
pub struct Preprocessing {
    pub defines: Vec<String>,
    pub includes: Vec<PathBuf>,
}

/// Reads BTOR2 or AIGER. The content decides which: an AIGER file starts with `aag` or `aig`.
pub fn parse(bytes: &[u8]) -> Result<Model, ParseError> {
    parse_as(bytes, true)
}

/// Like [`parse`], but each AIGER latch stays a state of its own.
pub fn parse_bits(bytes: &[u8]) -> Result<Model, ParseError> {
    parse_as(bytes, false)
}

fn parse_as(bytes: &[u8], words: bool) -> Result<Model, ParseError> {
    let bytes: &[u8] = without_mark(bytes)?;
    let magic: Option<Vec<u8>> = bytes.trim_ascii_start().get(..3).map(<[u8]>::to_ascii_lowercase);
    match magic.as_deref() {
        Some(b"aag" | b"aig") => aiger::parse(bytes, words),
        _ => btor2::parse(&String::from_utf8_lossy(bytes)),
    }
}

/// Drops a UTF-8 byte order mark, and refuses that of UTF-16.
fn without_mark(bytes: &[u8]) -> Result<&[u8], ParseError> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(ParseError { line: 1, message: "the file is UTF-16; save it as UTF-8".into() });
    }
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

/// The lines of `text`, whichever of LF, CRLF and CR ends them.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// A piece of the user's text, shortened and escaped for a message.
fn quote(text: &str) -> String {
    let shown: String = text.chars().take(40).flat_map(char::escape_debug).collect();
    format!("`{shown}{}`", if text.chars().nth(40).is_some() { "…" } else { "" })
}
