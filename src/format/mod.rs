//! Models in, witnesses out.

mod aiger;
mod btor2;
mod btor2_operators;
mod expression;
mod latch_words;
mod witness;

pub use expression::parse_candidates;
pub use latch_words::BitRef;
pub use witness::write_witness;

use std::sync::Arc;

use crate::system::System;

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
#[derive(Clone, Debug)]
pub enum Origin {
    Btor2,
    /// Where each latch lives among the system's states, in file order.
    Aiger {
        latches: Vec<BitRef>,
    },
}

#[derive(Clone, Debug)]
pub struct Model {
    pub system: Arc<System>,
    pub origin: Origin,
}

/// Reads BTOR2 or AIGER. The content decides which: an AIGER file starts with `aag` or `aig`.
pub fn parse(bytes: &[u8]) -> Result<Model, ParseError> {
    let bytes: &[u8] = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(ParseError { line: 1, message: "the file is UTF-16; save it as UTF-8".into() });
    }
    let magic: Option<Vec<u8>> = bytes.trim_ascii_start().get(..3).map(<[u8]>::to_ascii_lowercase);
    match magic.as_deref() {
        Some(b"aag" | b"aig") => aiger::parse(bytes),
        _ => {
            Ok(Model { system: btor2::parse(&String::from_utf8_lossy(bytes))?.into(), origin: Origin::Btor2 })
        }
    }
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
