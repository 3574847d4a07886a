//! A counterexample as a table of the signals that matter.

use std::collections::VecDeque;

use itertools::Itertools;
use polycube::evidence::Counterexample;
use polycube::system::{Goal, Promise, Simulator, System};
use polycube::term::{Bv, Term, TermMap, TermSet};

const SIGNALS_SHOWN: usize = 12;
/// A long trace shows its first and its last frames, and where its loop starts.
const FIRST_FRAMES: u64 = 2;
const LAST_FRAMES: u64 = 6;

/// The inputs and states nearest to the property, counting the steps that a value needs to reach it.
fn nearest_signals(system: &System, roots: Vec<Term>) -> Vec<Term> {
    let nexts: TermMap<Term> =
        system.states.iter().filter_map(|state| Some((state.var, state.next?))).collect();
    let (mut seen, mut queue, mut signals): (TermSet, VecDeque<Term>, Vec<Term>) =
        (TermSet::default(), roots.into(), Vec::new());
    while let Some(term) = queue.pop_front().filter(|_| signals.len() < SIGNALS_SHOWN) {
        if seen.insert(term) {
            system.terms[term].operands().iter().for_each(|&operand| queue.push_front(operand));
            queue.extend(nexts.get(&term));
            let is_own: bool = system.promises.iter().all(|promise| !promise.owns(term));
            signals.extend(
                (system.terms.is_var(term) && !system.terms[term].sort.is_array() && is_own).then_some(term),
            );
        }
    }
    signals.into_iter().sorted().collect()
}

fn number(value: &Bv) -> String {
    match value.unsigned().bits() {
        ..=20 => value.unsigned().to_string(),
        _ if value.signed().bits() <= 20 => value.signed().to_string(),
        21..=32 => value.unsigned().to_string(),
        _ => format!("{:#x}", value.unsigned()),
    }
}

pub fn signal_table(system: &System, found: &Counterexample) -> String {
    let roots: Vec<Term> = match found.property {
        Goal::Bad(index) => vec![system.properties[index].bad],
        Goal::Justice(_) if !system.promises.is_empty() => {
            system.promises.iter().flat_map(Promise::operands).collect()
        }
        Goal::Justice(index) => system.recurring(index),
    };
    let (signals, loop_start): (Vec<Term>, Option<u64>) =
        (nearest_signals(system, roots), found.lasso.map(|lasso| lasso.start));
    let mut columns: Vec<Vec<String>> = vec![
        ["step".into()].into_iter().chain(signals.iter().map(|&signal| system.terms.label(signal))).collect(),
    ];
    Simulator::new(&system.terms, &system.states, signals.iter().copied()).play(
        &system.terms,
        &system.states,
        &found.trace,
        |frame, tape| {
            if frame < FIRST_FRAMES || frame + LAST_FRAMES >= found.trace.frames || Some(frame) == loop_start
            {
                columns.push(
                    [format!("{}{frame}", if Some(frame) == loop_start { "loop:" } else { "" })]
                        .into_iter()
                        .chain(signals.iter().map(|&signal| number(&tape.bv(signal))))
                        .collect(),
                );
            } else if frame == FIRST_FRAMES || Some(frame - 1) == loop_start {
                columns.push(vec!["…".into(); signals.len() + 1]);
            }
            None::<()>
        },
    );
    let widths: Vec<usize> = columns
        .iter()
        .map(|column| column.iter().map(|cell| cell.chars().count()).max().unwrap_or(0))
        .collect();
    let row = |row: usize| -> String {
        let cells =
            columns.iter().zip(&widths).skip(1).map(|(column, width)| format!("  {:>width$}", column[row]));
        format!("  {:<width$}{}\n", columns[0][row], cells.collect::<String>(), width = widths[0])
    };
    (0..=signals.len()).filter(|_| !signals.is_empty()).map(row).collect()
}
