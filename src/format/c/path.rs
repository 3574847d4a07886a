//! A counterexample as what the program does, line by line.

use num_bigint::BigInt;

use super::Program;
use super::graph::Note;
use crate::system::{Simulator, System, Trace};
use crate::term::{Term, TermSet};

/// Positions are those that [`super::Source::position`] takes.
pub enum Event<'a> {
    Statement(usize),
    /// A `__VERIFIER_nondet` call returns this value.
    Choice(usize, BigInt),
    /// A variable, and the way to a part of it, starts with this value.
    Uninitialised(usize, &'a str, &'a str, BigInt),
    Failure(usize),
}

/// Calls `visit` on each note that `trace` passes, with its value. An uninitialised value that no
/// failure depends on is left out.
pub(super) fn follow_notes<'a>(
    program: &'a Program,
    system: &System,
    trace: &Trace,
    with_statements: bool,
    mut visit: impl FnMut(&'a Note, BigInt),
) {
    let cone: TermSet = system.influence(system.properties.iter().map(|property| property.bad));
    let is_wanted = |(note, _, value): &&(Note, Term, Term)| match note {
        Note::Statement(_) => with_statements,
        Note::Uninitialised(..) => system.terms.support([*value]).iter().any(|var| cone.contains(var)),
        _ => true,
    };
    let notes: Vec<&(Note, Term, Term)> = program.notes.iter().filter(is_wanted).collect();
    let simulator: Simulator =
        Simulator::new(&system.terms, &system.states, notes.iter().flat_map(|note| [note.1, note.2]));
    let slots: Vec<usize> =
        notes.iter().map(|note| simulator.tape.slot(note.1).expect("it is watched") as usize).collect();
    simulator.play(&system.terms, &system.states, trace, |_, tape| {
        for (&slot, (note, _, value)) in slots.iter().zip(&notes) {
            match note {
                _ if tape.words()[slot] == 0 => {}
                Note::Choice(_, int) | Note::Uninitialised(_, int, ..) => {
                    visit(note, tape.bv(*value).read(int.signed))
                }
                _ => visit(note, BigInt::ZERO),
            }
        }
        None::<()>
    });
}

/// Shows `visit` what happens along `trace`.
pub fn follow<'a>(program: &'a Program, system: &System, trace: &Trace, mut visit: impl FnMut(Event<'a>)) {
    follow_notes(program, system, trace, true, |note, value| {
        visit(match note {
            Note::Statement(at) => Event::Statement(*at),
            Note::Choice(span, _) => Event::Choice(span.start, value),
            Note::Uninitialised(end, _, name, path) => Event::Uninitialised(end - 1, name, path, value),
            Note::Failure(_, span) => Event::Failure(span.start),
        })
    });
}
