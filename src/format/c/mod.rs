//! C programs: read into a transition system, and answered in their own terms.
//!
//! Calls are inlined into one control-flow graph. One step of the system runs from one loop head to
//! the next, and the state `pc` says which.

mod encode;
mod expression_text;
mod graph;
mod harness;
mod invariants;
mod lower;
mod nesting;
mod path;
mod source;
mod task;
mod types;
mod witness;

#[cfg(test)]
mod tests;

pub use harness::write_harness;
pub use invariants::{LoopInvariant, loop_invariants};
pub use path::{Event, follow};
pub use source::{Position, Source};
pub use task::{DataModel, Specification, Task};
pub use witness::{write_correctness_witness, write_violation_witness};

use std::path::Path;
use std::sync::Arc;

use super::{Model, Origin, Preprocessing};
use crate::control::Control;
use crate::term::{Bv, Term, TermMap};
use graph::{Builtin, Head, Note, Variable};

/// The parser and the lowering recurse, up to the nesting limit. Only touched pages are committed.
const STACK_BYTES: usize = 1 << 30;

/// What links a system to the program that it came from.
#[derive(Debug)]
pub struct Program {
    pub source: Source,
    specification: Specification,
    data_model: DataModel,
    counter: Term,
    /// What can happen in one step, in order: each note with its condition and its value.
    notes: Vec<(Note, Term, Term)>,
    /// Each reachable loop head or label, with the counter's value if a step starts there.
    heads: Vec<(Head, Option<Bv>)>,
    variables: Vec<Variable>,
    /// The scope around each scope. Scope 0 is the file.
    parents: Vec<usize>,
    /// Where each function's definition starts.
    functions: Vec<(usize, String)>,
    builtins: Vec<(lang_c::span::Span, Builtin)>,
}

/// Reads the program in `bytes`. `path` names it, and is where `#include` starts to look.
/// The error starts with the file and the line.
pub fn parse(
    path: &Path,
    bytes: &[u8],
    specification: &Specification,
    data_model: DataModel,
    preprocessing: &Preprocessing,
    control: &Control,
) -> Result<Model, String> {
    let source: Source = Source::new(path, bytes, data_model, preprocessing, control)?;
    let encoded = stacker::grow(STACK_BYTES, || {
        let unit: lang_c::ast::TranslationUnit = source.parse()?;
        encode::encode(lower::lower(&unit, &source.text, specification, data_model)?)
    });
    let encode::Encoded { mut system, counter, notes, heads, graph } =
        encoded.map_err(|refusal| format!("{}: {}", source.position(refusal.at), refusal.message))?;
    for property in &mut system.properties {
        let mut places = notes.iter().filter_map(|(note, ..)| match note {
            Note::Failure(fault, span) if property.name.as_deref() == Some(fault.name()) => Some(span.start),
            _ => None,
        });
        let first: Option<usize> = places.next();
        property.location =
            first.filter(|&at| places.all(|other| other == at)).map(|at| source.position(at).to_string());
    }
    let program: Program = Program {
        source,
        specification: specification.clone(),
        data_model,
        counter,
        notes,
        heads,
        variables: graph.variables,
        parents: graph.parents,
        functions: graph.functions,
        builtins: graph.builtins,
    };
    Ok(Model { system: Arc::new(system), origin: Origin::C(Arc::new(program)), numbers: TermMap::default() })
}

/// Why a program is not accepted, and where in the preprocessed text.
#[derive(Clone, Debug)]
struct Refusal {
    at: usize,
    message: String,
}
