//! Results about a C program, in its own lines.

use std::collections::VecDeque;

use itertools::Itertools;
use polycube::evidence::Counterexample;
use polycube::format::c::{self, Event, Position, Program};
use polycube::system::{Claim, System};

/// A long path shows its first and its last lines.
const FIRST_LINES: usize = 20;
const LAST_LINES: usize = 30;
const CONJUNCTS_SHOWN: usize = 20;
const WIDEST_LINE: usize = 100;

pub fn invariants(program: &Program, claim: &Claim) -> String {
    let text = |invariant: c::LoopInvariant| -> String {
        let more: Option<String> = invariant
            .conjuncts
            .len()
            .checked_sub(CONJUNCTS_SHOWN + 1)
            .map(|left| format!("… and {} more", left + 1));
        let lines = invariant.conjuncts.into_iter().take(CONJUNCTS_SHOWN).chain(more);
        format!(
            "invariant at {}:\n{}",
            program.source.position(invariant.at),
            lines.map(|line| format!("  {line}\n")).join("")
        )
    };
    c::loop_invariants(program, claim).into_iter().map(text).join("")
}

pub fn path(program: &Program, system: &System, found: &Counterexample) -> String {
    // Each visit to a line: a position in it, and the arbitrary values taken there.
    let (mut visits, mut skipped, mut failure): (VecDeque<(usize, Vec<String>)>, u64, usize) =
        Default::default();
    c::follow(program, system, &found.trace, |event| {
        let (at, value): (usize, Option<String>) = match event {
            Event::Statement(at) => (at, None),
            Event::Choice(at, value) => (at, Some(format!("nondet = {value}"))),
            Event::Uninitialised(at, name, path, value) => {
                (at, Some(format!("uninitialised {name}{path} = {value}")))
            }
            Event::Failure(at) => {
                failure = at;
                (at, None)
            }
        };
        if visits.back().is_none_or(|last| {
            !program.source.share_line(last.0, at) || at <= last.0 && value.is_none() && at != failure
        }) {
            visits.push_back((at, Vec::new()));
        }
        visits.back_mut().expect("just added").1.extend(value);
        if visits.len() > FIRST_LINES + LAST_LINES {
            visits.remove(FIRST_LINES);
            skipped += 1;
        }
    });
    let line = |(at, values): (usize, Vec<String>)| -> String {
        let position @ Position { text, .. } = program.source.position(at);
        let text: String = text.split_whitespace().join(" ").chars().take(WIDEST_LINE).collect();
        format!(
            "  {position}: {text}{}\n",
            if values.is_empty() { String::new() } else { format!("  // {}", values.join(", ")) }
        )
    };
    let mut lines: Vec<String> = visits.into_iter().map(line).collect();
    if skipped > 0 {
        lines.insert(FIRST_LINES, format!("  … {skipped} lines …\n"));
    }
    let name: &str = system.name_of(found.property).unwrap_or_default();
    format!("property {name} fails at {}\n{}", program.source.position(failure), lines.concat())
}
