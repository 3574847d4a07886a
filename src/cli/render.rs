//! Results as text.

use itertools::Itertools;
use polycube::Verdict;
use polycube::evidence::{Counterexample, Invariant};
use polycube::format::Origin;
use polycube::system::{Goal, System};

use super::check::{Decision, Results};
use super::{program_text, table};

const LEMMAS_SHOWN: usize = 20;

/// A model's names may hold anything; a terminal must get them as text.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() && c != '\n' { c.escape_debug().to_string() } else { c.to_string() })
        .collect()
}

pub fn property(system: &System, goal: Goal) -> String {
    match system.name_of(goal).into_iter().chain(system.location_of(goal)).join(", ") {
        details if details.is_empty() => goal.to_string(),
        details => format!("{goal} ({})", printable(&details)),
    }
}

fn failure(found: &Counterexample) -> String {
    match found.lasso {
        None => format!("at depth {}", found.depth()),
        Some(lasso) => {
            format!("on a lasso: step {} is followed by step {} again", found.depth(), lasso.start)
        }
    }
}

/// A verdict in a few words.
pub fn outcome(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Safe(invariant) if invariant.vacuous => "safe, vacuously".into(),
        Verdict::Safe(_) => "safe".into(),
        Verdict::Unsafe(found) => format!("unsafe {}", failure(found)),
        Verdict::Unknown(reason) => format!("unknown: {reason}"),
    }
}

/// One line per property.
pub fn lines(system: &System, decision: &Decision) -> String {
    let by: String = decision
        .report
        .engine
        .iter()
        .map(|engine| format!("; {engine}, {:.3} s", decision.time.as_secs_f64()))
        .join("");
    let witness: String =
        decision.witness.iter().map(|path| format!("; witness in {}", path.display())).join("");
    let line = |&goal: &Goal| {
        format!("{}: {}{by}{witness}\n", property(system, goal), outcome(&decision.report.verdict))
    };
    printable(&decision.goals.iter().map(line).join(""))
}

pub fn results(results: &Results) -> String {
    let (report, system) = (&results.leading().report, &*results.system);
    let details: String = match (&report.verdict, &results.model.origin) {
        (Verdict::Safe(_), _) if results.decisions.len() > 1 => String::new(),
        (Verdict::Safe(Invariant { claim: Some(claim), induction_depth, .. }), Origin::C(program)) => {
            program_text::invariants(program, claim)
                + &induction_text(*induction_depth).map_or_else(String::new, |text| text + "\n")
        }
        (Verdict::Safe(invariant), _) => invariant_text(invariant),
        (Verdict::Unsafe(found), Origin::C(program)) if found.lasso.is_none() => {
            program_text::path(program, system, found)
        }
        (Verdict::Unsafe(found), _) => {
            format!(
                "property {} fails {}\n{}",
                property(system, found.property),
                failure(found),
                table::signal_table(system, found)
            )
        }
        (Verdict::Unknown(reason), _) => format!("{reason}\n"),
    };
    let each = results.each();
    let count = |name: &str| each.iter().filter(|pair| pair.1.report.verdict.name() == name).count();
    let by: String = match &report.engine {
        _ if each.len() > 1 && !matches!(results.model.origin, Origin::C(_)) => {
            format!(
                "{} after",
                ["safe", "unsafe", "unknown"].map(|name| format!("{} {name}", count(name))).join(", ")
            )
        }
        Some(engine) => format!("decided by {engine} in"),
        None => "stopped after".into(),
    };
    printable(&format!("{}\n{details}{by} {:.3} s\n", report.verdict.name(), results.time.as_secs_f64()))
}

fn induction_text(depth: Option<usize>) -> Option<String> {
    depth.map(|depth| {
        format!(
            "the property holds by induction over paths of {depth} step{}",
            if depth == 1 { "" } else { "s" }
        )
    })
}

fn invariant_text(invariant: &Invariant) -> String {
    let mut lines: Vec<String> = Vec::new();
    lines.extend(invariant.vacuous.then(|| "vacuously: no initial state satisfies the constraints".into()));
    lines.extend(invariant.liveness.iter().map(|reason| {
        format!("{reason}; that safety property was proved and re-proved, and has no certificate")
    }));
    lines.extend(induction_text(invariant.induction_depth));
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
