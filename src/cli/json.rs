//! Results as JSON.

use polycube::Verdict;
use polycube::format::{Origin, c};
use polycube::portfolio::EngineReport;
use polycube::system::Goal;
use serde_json::{Value, json};

use super::check::{Decision, Results};

fn verdict(decision: &Decision) -> Value {
    let report = &decision.report;
    let mut result: Value = json!({ "verdict": report.verdict.name(), "engine": report.engine, "seconds": decision.time.as_secs_f64() });
    match &report.verdict {
        Verdict::Safe(invariant) => result["vacuous"] = json!(invariant.vacuous),
        Verdict::Unsafe(found) => {
            result["depth"] = json!(found.depth());
            result["loop_start"] = json!(found.lasso.map(|lasso| lasso.start));
            result["witness"] = json!(decision.witness.as_ref().map(|path| path.to_string_lossy()));
        }
        Verdict::Unknown(reason) => result["reason"] = json!(reason),
    }
    result
}

pub fn results(results: &Results) -> String {
    let (leading, system): (&Decision, _) = (results.leading(), &results.system);
    let mut result: Value = verdict(leading);
    result["seconds"] = json!(results.time.as_secs_f64());
    match &leading.report.verdict {
        Verdict::Safe(invariant) if results.decisions.len() == 1 => {
            result["invariant"] = json!(invariant.lemmas);
            result["invariant_size"] = json!(invariant.size);
            result["induction_depth"] = json!(invariant.induction_depth);
            if let (Origin::C(program), Some(claim)) = (&results.model.origin, &invariant.claim) {
                let entry = |found: c::LoopInvariant| json!({ "location": program.source.position(found.at).to_string(), "conjuncts": found.conjuncts });
                result["loop_invariants"] =
                    c::loop_invariants(program, claim).into_iter().map(entry).collect();
            }
        }
        Verdict::Unsafe(found) => {
            result["property"] = json!(found.property.to_string());
            result["property_name"] = json!(system.name_of(found.property));
        }
        _ => {}
    }
    let property = |(goal, decision): (Goal, &Decision)| -> Value {
        let mut own: Value = verdict(decision);
        own["own_seconds"] = json!(decision.report.time.as_secs_f64() / decision.goals.len() as f64);
        own["id"] = json!(goal.to_string());
        own["name"] = json!(system.name_of(goal));
        own["location"] = json!(system.location_of(goal));
        own
    };
    result["properties"] = results.each().into_iter().map(property).collect();
    result["statistics"] = leading.report.engines.iter().map(statistics).collect();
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
