//! The command-line contract of `polycube check`.

use crate::common::run;
use serde_json::Value;

fn json(line: &str, input: &str) -> Value {
    serde_json::from_str(&run(&format!("{line} --json"), input).out).unwrap()
}

/// `x` counts from 0 in 64 bits. b0 holds, and b1 fails at the given depth.
pub fn counter(depth: u64) -> String {
    format!(
        "1 sort bitvec 1\n2 sort bitvec 64\n3 zero 2\n4 state 2 x\n5 init 2 4 3\n6 inc 2 4\n7 next 2 4 6\n\
         8 ult 1 4 3\n9 bad 8 below_zero\n10 constd 2 {depth}\n11 eq 1 4 10\n12 bad 11 arrives\n"
    )
}

#[test]
fn our_models_get_their_verdicts() {
    for line in include_str!("../../models/manifest.tsv").lines().skip(1) {
        let (file, verdict) = line.split_once('\t').unwrap();
        let ran = run(&format!("check models/{file}"), "")
            .expect(if verdict == "safe" { 0 } else { 10 }, "decided by");
        assert_eq!((ran.out.lines().next(), &*ran.err), (Some(verdict), ""), "{file}");
    }
}

#[test]
fn the_slides_example_needs_a_face_and_a_bit() {
    for options in ["--mode hybrid", "--mode hybrid --solver z3"] {
        let result = json(&format!("check models/hybrid_invariant_32.btor2 {options}"), "");
        let invariant = result["invariant"].to_string();
        assert!(invariant.contains("x + y <= ") && invariant.contains("x[0] == 0"), "{options}: {result}");
    }
}

#[test]
fn an_unsafe_result_names_the_property_the_depth_and_the_signals() {
    let ran = run("check - --engine bmc", counter(3)).expect(10, "property b1 (arrives) fails at depth 3");
    assert!(ran.out.contains("x     0  1  2  3"), "{}", ran.out);
    let result = json("check - --engine bmc", &counter(3));
    assert_eq!(
        (&result["verdict"], &result["engine"], &result["depth"]),
        (&"unsafe".into(), &"bmc".into(), &3.into())
    );
    assert!(result["statistics"].is_array());
}

#[test]
fn a_property_is_selected_by_id_or_by_name() {
    run("check - --property b0", counter(3)).expect(0, "safe");
    run("check - --property arrives", counter(3)).expect(10, "depth 3");
    run("check - --property b2", counter(3)).expect(2, "it has b0 (below_zero), b1 (arrives)");
}

#[test]
fn a_limit_is_never_safe() {
    for engine in ["auto", "pdr", "cfa", "car", "bmc", "kind", "sim"] {
        run(&format!("check - --property b1 --engine {engine} --depth 5"), counter(1 << 60))
            .expect(30, "no counterexample up to depth 5");
        run(&format!("check - --engine {engine} --timeout 0.2"), counter(1 << 60))
            .expect(30, "time limit reached");
    }
    run("check - --engine bmc --memory 1MiB", counter(1 << 60)).expect(30, "memory limit reached");
}

#[test]
fn bmc_proves_once_no_longer_loop_free_path_exists() {
    run("check models/token_ring.aag --engine bmc", "").expect(0, "paths of 3 steps");
}

#[test]
fn simulation_finds_a_bug_a_million_steps_deep() {
    assert_eq!(json("check -", &counter(1_000_000))["depth"], 1_000_000);
}

#[test]
fn a_vacuous_proof_says_so() {
    for options in ["", "--solver z3", "--engine kind", "--engine car"] {
        run(&format!("check - {options}"), "aag 1 0 1 0 0 1 1\n2 3\n3\n2\n")
            .expect(0, "no initial state satisfies the constraints");
    }
}

#[test]
fn options_that_an_engine_would_ignore_are_errors() {
    for options in [
        "--engine bmc --mode cube",
        "--engine pdr --direction forward",
        "--mode cube --cube-probability 0.5",
        "--solver sat --encoding int",
    ] {
        run(&format!("check models/token_ring.aag {options}"), "").expect(2, "does not apply");
    }
    run("check models/token_ring.aag --cube-probability 2", "").expect(2, "from 0 to 1");
    assert_eq!(json("check models/token_ring.aag --mode cube", "")["engine"], "pdr");
}

#[test]
fn one_engine_with_one_seed_repeats_exactly() {
    let effort = || {
        json("check models/hybrid_invariant_8.btor2 --solver sat --seed 7", "")["statistics"][1]["queries"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(effort(), effort());
}

#[test]
fn witnesses_follow_the_formats() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("witness");
    let witness = |model: &str| {
        run(&format!("check - --engine bmc --witness {}", path.display()), model).expect(10, "unsafe");
        std::fs::read_to_string(&path).unwrap()
    };
    assert_eq!(witness("aag 4 1 2 0 1 1\n2\n4 2\n6 6 6\n8\n8 4 6\n"), "1\nb0\n01\n1\n0\n.\n");
    let model = "1 sort bitvec 1\n2 input 1 in\n3 state 1 free\n4 zero 1\n5 state 1 seen\n6 init 1 5 4\n7 and 1 2 3\n8 next 1 5 7\n9 bad 5\n";
    assert_eq!(witness(model), "sat\nb0\n#0\n0 1 free\n@0\n0 1 in\n#1\n0 0 free\n@1\n0 0 in\n.\n");
}

#[test]
fn an_output_is_checked_before_solving_and_never_replaces_the_model() {
    run("check - --witness no/such/folder/file", counter(1 << 60)).expect(2, "cannot write");
    let model = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&model, counter(2)).unwrap();
    run(&format!("check {0} --witness {0}", model.path().display()), "").expect(2, "it is an input");
    assert_eq!(std::fs::read_to_string(&model).unwrap(), counter(2));
}

#[test]
fn candidates_are_proved_and_never_trusted() {
    let with = |model: &str, candidates: &str| {
        run(&format!("check models/{model}.btor2 --engine cfa --candidates -"), candidates)
    };
    with("overshoots", "# false, and would prove the model\r\npc != 2\r\nsigned(x) <= signed(n)")
        .expect(10, "unsafe");
    with("hybrid_invariant_8", "start || signed(x) + signed(y) <= 3 && x[0] == 0").expect(0, "safe");
    with("overshoots", "\nx <= m").expect(2, ":2: column 6: no signal is called `m`; the nearest name is");
}
