//! SV-COMP's witnesses, in the YAML format 2.0.

use std::io::{Error, Result, Write};
use std::time::SystemTime;

use num_bigint::BigInt;
use serde_json::{Value, json};

use super::graph::Note;
use super::invariants::conjunction;
use super::path::follow_notes;
use super::{LoopInvariant, Position, Program};
use crate::system::{System, Trace};

/// A witness with only the first choices still leads a validator to the error.
const MOST_WAYPOINTS: usize = 100_000;

fn location(program: &Program, at: usize) -> Value {
    let Position { file, line, column, .. } = program.source.position(at);
    let mut location: Value = json!({ "file_name": file, "line": line });
    if program.source.has_columns {
        location["column"] = json!(column);
    }
    if let Some((_, function)) = program.functions.iter().rfind(|function| function.0 <= at) {
        location["function"] = json!(function);
    }
    location
}

fn write_entry(out: &mut dyn Write, program: &Program, entry_type: &str, content: Vec<Value>) -> Result<()> {
    let file: String = program.source.path.display().to_string();
    let entries: Value = json!([{
        "entry_type": entry_type,
        "metadata": {
            "format_version": "2.0",
            "uuid": uuid::Uuid::new_v4().to_string(),
            "creation_time": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            "producer": { "name": "Polycube", "version": env!("CARGO_PKG_VERSION") },
            "task": {
                "input_files": [&file],
                "input_file_hashes": { &file: program.source.sha256 },
                "specification": program.specification.formula(),
                "data_model": program.data_model.name(),
                "language": "C",
            },
        },
        "content": content,
    }]);
    out.write_all(serde_saphyr::to_string(&entries).map_err(Error::other)?.as_bytes())
}

pub fn write_violation_witness(
    out: &mut dyn Write,
    program: &Program,
    system: &System,
    trace: &Trace,
) -> Result<()> {
    let mut segments: Vec<Value> = Vec::new();
    follow_notes(program, system, trace, false, |note, value| {
        let waypoint: Value = match note {
            Note::Choice(span, _) if segments.len() < MOST_WAYPOINTS => {
                let value: String = match i64::try_from(&value) {
                    Ok(i64::MIN) => format!("{} - 1", value + BigInt::from(1)),
                    Ok(value) => value.to_string(),
                    Err(_) => format!("{value}ULL"),
                };
                json!({
                    "type": "function_return",
                    "action": "follow",
                    "constraint": { "value": format!("\\result == {value}"), "format": "acsl_expression" },
                    "location": location(program, span.end - 1),
                })
            }
            Note::Failure(_, span) => {
                json!({ "type": "target", "action": "follow", "location": location(program, span.start) })
            }
            _ => return,
        };
        segments.push(json!({ "segment": [{ "waypoint": waypoint }] }));
    });
    write_entry(out, program, "violation_sequence", segments)
}

pub fn write_correctness_witness(
    out: &mut dyn Write,
    program: &Program,
    invariants: &[LoopInvariant],
) -> Result<()> {
    let entry = |invariant: &LoopInvariant| -> Value {
        json!({ "invariant": {
            "type": if invariant.is_loop { "loop_invariant" } else { "location_invariant" },
            "location": location(program, invariant.at),
            "value": conjunction(&invariant.conjuncts),
            "format": "c_expression",
        } })
    };
    write_entry(out, program, "invariant_set", invariants.iter().map(entry).collect())
}
