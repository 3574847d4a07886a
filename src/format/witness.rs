//! Writes counterexamples as standard BTOR2 and AIGER witnesses.

use std::io::{Result, Write};

use super::{BitRef, Model, Origin};
use crate::system::{Goal, Simulator, System, Trace};
use crate::term::{Bv, Tape, Term, Terms, Value};

/// Writes `trace` as a witness for `property`: in AIGER's format if the model has that, else in BTOR2's.
pub fn write_witness(out: &mut dyn Write, model: &Model, property: Goal, trace: &Trace) -> Result<()> {
    let System { terms, states, inputs, .. } = &*model.system;
    let simulator: Simulator =
        Simulator::new(terms, &[], inputs.iter().copied().chain(states.iter().map(|state| state.var)));
    writeln!(out, "{}\n{property}", if matches!(model.origin, Origin::Aiger { .. }) { "1" } else { "sat" })?;
    let failure = simulator.play(terms, states, trace, |frame, tape| {
        let written: Result<()> = match &model.origin {
            Origin::Aiger { latches, .. } => aiger_frame(out, &model.system, latches, frame, tape),
            _ => btor2_frame(out, &model.system, frame, tape),
        };
        written.err()
    });
    failure.map_or_else(|| writeln!(out, "."), Err)
}

fn aiger_frame(
    out: &mut dyn Write,
    system: &System,
    latches: &[BitRef],
    frame: u64,
    tape: &Tape,
) -> Result<()> {
    let digit = |bit: bool| -> char { if bit { '1' } else { '0' } };
    if frame == 0 {
        writeln!(
            out,
            "{}",
            latches.iter().map(|latch| digit(tape.bv(latch.var).bit(latch.bit))).collect::<String>()
        )?;
    }
    writeln!(out, "{}", system.inputs.iter().map(|&input| digit(tape.holds(input))).collect::<String>())
}

fn btor2_frame(out: &mut dyn Write, system: &System, frame: u64, tape: &Tape) -> Result<()> {
    let is_chosen = |position: &usize| {
        if frame == 0 { system.states[*position].init } else { system.states[*position].next }.is_none()
    };
    let mut chosen = (0..system.states.len()).filter(is_chosen).peekable();
    if chosen.peek().is_some() {
        writeln!(out, "#{frame}")?;
    }
    for position in chosen {
        assignment(out, &system.terms, position, system.states[position].var, true, tape)?;
    }
    writeln!(out, "@{frame}")?;
    system
        .inputs
        .iter()
        .enumerate()
        .try_for_each(|(position, &input)| assignment(out, &system.terms, position, input, false, tape))
}

fn assignment(
    out: &mut dyn Write,
    terms: &Terms,
    position: usize,
    var: Term,
    is_state: bool,
    tape: &Tape,
) -> Result<()> {
    let name: String = terms.name(var).map_or_else(String::new, |name| format!(" {name}"));
    match tape.get(var) {
        Value::Bv(value) => writeln!(out, "{position} {}{name}", value.to_binary()),
        Value::Array(array) => {
            if is_state {
                writeln!(out, "{position} [*] {}{name}", array.default.to_binary())?;
            }
            let cell = |(index, value): (&Bv, &Bv)| {
                writeln!(out, "{position} [{}] {}{name}", index.to_binary(), value.to_binary())
            };
            array.cells.iter().try_for_each(cell)
        }
    }
}
