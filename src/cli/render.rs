//! Results as text and as JSON.

use std::collections::VecDeque;

use itertools::Itertools;
use polycube::evidence::{Counterexample, Invariant};
use polycube::portfolio::EngineReport;
use polycube::system::{Simulator, System};
use polycube::term::{Bv, Term, TermMap, TermSet};
use polycube::{Report, Verdict};
use serde_json::{Value, json};

const LEMMAS_SHOWN: usize = 20;
const SIGNALS_SHOWN: usize = 12;
/// A long trace shows its first and its last frames.
const FIRST_FRAMES: u64 = 2;
const LAST_FRAMES: u64 = 6;

/// A model's names may hold anything; a terminal must get them as text.
fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() && c != '\n' { c.escape_debug().to_string() } else { c.to_string() })
        .collect()
}

pub fn property(system: &System, index: usize) -> String {
    system.properties[index]
        .name
        .as_ref()
        .map_or_else(|| format!("b{index}"), |name| format!("b{index} ({})", printable(name)))
}

pub fn text(system: &System, report: &Report) -> String {
    let details: String = match &report.verdict {
        Verdict::Safe(invariant) => invariant_text(invariant),
        Verdict::Unsafe(found) => format!(
            "property {} fails at depth {}\n{}",
            property(system, found.property),
            found.depth(),
            signal_table(system, found)
        ),
        Verdict::Unknown(reason) => format!("{reason}\n"),
    };
    let by: String = report
        .engine
        .as_ref()
        .map_or_else(|| "stopped after".into(), |engine| format!("decided by {engine} in"));
    printable(&format!("{}\n{details}{by} {:.3} s\n", report.verdict.name(), report.time.as_secs_f64()))
}

fn invariant_text(invariant: &Invariant) -> String {
    let mut lines: Vec<String> = Vec::new();
    lines.extend(invariant.vacuous.then(|| "vacuously: no initial state satisfies the constraints".into()));
    lines.extend(invariant.induction_depth.map(|depth| {
        format!(
            "the property holds by induction over paths of {depth} step{}",
            if depth == 1 { "" } else { "s" }
        )
    }));
    match invariant.size {
        0 if lines.is_empty() => lines.push("invariant: true (no state is bad)".into()),
        0 => {}
        1..=LEMMAS_SHOWN => lines.extend(
            ["invariant:".into()]
                .into_iter()
                .chain(invariant.lemmas.iter().map(|lemma| format!("  {lemma}"))),
        ),
        size => {
            lines.push(format!("invariant ({size} lemmas; {LEMMAS_SHOWN} of the shortest):"));
            lines.extend(
                invariant
                    .lemmas
                    .iter()
                    .sorted_by_key(|lemma| lemma.len())
                    .take(LEMMAS_SHOWN)
                    .map(|lemma| format!("  {lemma}")),
            );
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// The inputs and states nearest to the property, counting the steps that a value needs to reach it.
fn nearest_signals(system: &System, bad: Term) -> Vec<Term> {
    let nexts: TermMap<Term> =
        system.states.iter().filter_map(|state| Some((state.var, state.next?))).collect();
    let (mut seen, mut queue, mut signals): (TermSet, VecDeque<Term>, Vec<Term>) =
        (TermSet::default(), [bad].into(), Vec::new());
    while let Some(term) = queue.pop_front().filter(|_| signals.len() < SIGNALS_SHOWN) {
        if seen.insert(term) {
            system.terms[term].operands().iter().for_each(|&operand| queue.push_front(operand));
            queue.extend(nexts.get(&term));
            signals
                .extend((system.terms.is_var(term) && !system.terms[term].sort.is_array()).then_some(term));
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

fn signal_table(system: &System, found: &Counterexample) -> String {
    let signals: Vec<Term> = nearest_signals(system, system.properties[found.property].bad);
    let mut columns: Vec<Vec<String>> = vec![
        ["step".into()].into_iter().chain(signals.iter().map(|&signal| system.terms.label(signal))).collect(),
    ];
    Simulator::new(&system.terms, &system.states, signals.iter().copied()).play(
        &system.terms,
        &system.states,
        &found.trace,
        |frame, tape| {
            if frame < FIRST_FRAMES || frame + LAST_FRAMES >= found.trace.frames {
                columns.push(
                    [frame.to_string()]
                        .into_iter()
                        .chain(signals.iter().map(|&signal| number(&tape.bv(signal))))
                        .collect(),
                );
            } else if frame == FIRST_FRAMES {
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

pub fn json(system: &System, report: &Report) -> String {
    let mut result: Value = json!({ "verdict": report.verdict.name(), "engine": report.engine, "seconds": report.time.as_secs_f64() });
    match &report.verdict {
        Verdict::Safe(invariant) => {
            result["invariant"] = json!(invariant.lemmas);
            result["invariant_size"] = json!(invariant.size);
            result["induction_depth"] = json!(invariant.induction_depth);
            result["vacuous"] = json!(invariant.vacuous);
        }
        Verdict::Unsafe(found) => {
            result["property"] = json!(format!("b{}", found.property));
            result["property_name"] = json!(system.properties[found.property].name);
            result["depth"] = json!(found.depth());
        }
        Verdict::Unknown(reason) => result["reason"] = json!(reason),
    }
    result["statistics"] = report.engines.iter().map(statistics).collect();
    format!("{result}\n")
}

fn statistics(engine: &EngineReport) -> Value {
    let counters = engine.control.counters();
    json!({
        "engine": engine.name,
        "seconds": engine.time.as_secs_f64(),
        "stopped": engine.stop.as_ref().map(ToString::to_string),
        "depth": counters.depth.get(),
        "queries": counters.queries.get(),
        "obligations": counters.obligations.get(),
        "cube_lemmas": counters.cube_lemmas.get(),
        "polytope_lemmas": counters.polytope_lemmas.get(),
        "mixed_lemmas": counters.mixed_lemmas.get(),
    })
}
