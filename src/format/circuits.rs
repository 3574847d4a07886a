//! Whole systems out, as conversions and as certificates; and certificates in.

use std::io::{Result, Write};

use rustc_hash::FxHashMap;

use super::{Model, Origin, aiger_writer, btor2_writer};
use crate::system::{State, System};
use crate::term::{Term, TermSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Btor2,
    AsciiAiger,
    BinaryAiger,
}

fn write(
    out: &mut dyn Write,
    model: &Model,
    system: &System,
    format: Format,
    is_certificate: bool,
) -> Result<()> {
    let name = |var: Term| match is_certificate {
        true => model
            .numbers
            .get(&var)
            .filter(|_| var.index() < model.system.terms.count())
            .map(|id| format!("={id}")),
        false => system.terms.name(var).map(str::to_owned),
    };
    match (format, &model.origin) {
        (Format::Btor2, _) => btor2_writer::write(out, system, &name),
        (_, Origin::Aiger { latches, .. }) => {
            aiger_writer::write(out, system, latches, format == Format::BinaryAiger, !is_certificate)
        }
        _ => aiger_writer::write(out, system, &[], format == Format::BinaryAiger, !is_certificate),
    }
}

/// Writes a model with the same traces and properties.
pub fn write_model(out: &mut dyn Write, model: &Model, format: Format) -> Result<()> {
    let inputs: TermSet = model.system.inputs.iter().copied().collect();
    let reads_input =
        |state: &State| model.system.terms.support(state.init).iter().any(|var| inputs.contains(var));
    if format != Format::Btor2 || !model.system.states.iter().any(reads_input) {
        return write(out, model, &model.system, format, false);
    }
    // BTOR2's reference parser wants no input in an init, so such an init becomes a constraint on frame 0.
    let mut system: System = (*model.system).clone();
    let started: Term = system.add_flag("$started", |_, _| Term::TRUE);
    for state in system.states.iter_mut().take(model.system.states.len()).filter(|state| reads_input(state)) {
        let starts_right: Term = system.terms.eq(state.var, state.init.take().expect("it reads an input"));
        system.constraints.push(system.terms.or(started, starts_right));
    }
    write(out, model, &system, format, false)
}

/// Writes a witness circuit that [`System::certificate`] has made for `model`.
pub fn write_certificate(
    out: &mut dyn Write,
    model: &Model,
    certificate: &System,
    format: Format,
) -> Result<()> {
    write(out, model, certificate, format, true)
}

/// The variables of `certificate` that stand for those of `model`: by a `MAPPING` comment, else by symbols such
/// as `=12`, else by position. AIGER files must have been read by [`super::parse_bits`].
pub fn shared_variables(
    model: &Model,
    certificate: &Model,
) -> std::result::Result<Vec<(Term, Term)>, String> {
    let by_number = |model: &Model| -> FxHashMap<u64, Term> {
        model.numbers.iter().map(|(&var, &number)| (number, var)).collect()
    };
    let (ours, theirs, witness) = (by_number(model), by_number(certificate), &certificate.system);
    let named = |var: Term| -> Option<(u64, u64)> {
        let number: &str = witness.terms.name(var)?.strip_prefix('=')?.split_whitespace().next()?;
        Some((certificate.numbers[&var], number.parse().ok()?))
    };
    let pairs: Vec<(u64, u64)> = match &certificate.origin {
        Origin::Aiger { mapping: Some(pairs), .. } => pairs.clone(),
        _ => witness.variables().filter_map(named).collect(),
    };
    if pairs.is_empty() && !matches!(certificate.origin, Origin::Aiger { mapping: Some(_), .. }) {
        let states = witness.states.iter().zip(&model.system.states).map(|(own, other)| (own.var, other.var));
        return Ok(witness
            .inputs
            .iter()
            .copied()
            .zip(model.system.inputs.iter().copied())
            .chain(states)
            .collect());
    }
    let pair = |(own, other): (u64, u64)| {
        (theirs.get(&own).copied().zip(ours.get(&other).copied()))
            .ok_or_else(|| format!("it maps {own} to {other}, which are not both inputs or states"))
    };
    pairs.into_iter().map(pair).collect()
}
