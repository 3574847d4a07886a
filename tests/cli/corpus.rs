//! A quick part of the benchmark corpus. It is not part of the project, so these tests need a copy in
//! `../shared/corpus` or in the folder that `POLYCUBE_CORPUS` names, and do nothing without one.

use std::path::{Path, PathBuf};

use crate::common::run;

/// The path and the columns of each model in a suite.
fn suite(name: &str) -> Vec<(String, Vec<String>)> {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let folder = std::env::var_os("POLYCUBE_CORPUS").map_or_else(default, PathBuf::from).join(name);
    let manifest = std::fs::read_to_string(folder.join("manifest.tsv")).unwrap_or_default();
    let rows = manifest.lines().skip(1).map(|line| line.split('\t').map(String::from).collect::<Vec<_>>());
    rows.map(|row| (folder.join(&row[0]).display().to_string(), row)).collect()
}

fn check(model: &str, options: &str, expected: &str) -> String {
    let ran = run(&format!("check {model} --timeout 100 {options}"), "");
    let code =
        [("safe", 0), ("unsafe", 10), ("refused", 2)].into_iter().find(|pair| pair.0 == expected).unwrap().1;
    assert!(ran.code == code && !ran.err.contains("fault"), "{model} {options}: {}{}", ran.out, ran.err);
    ran.expect(code, if code == 2 { "error" } else { expected }).out
}

#[test]
fn corners_in_every_mode_and_engine() {
    let modes = itertools::iproduct!(["cube", "polytope", "hybrid"], ["sat", "z3"])
        .map(|(mode, solver)| format!("--mode {mode} --solver {solver}"));
    let engines = ["auto", "cfa", "kind", "bmc", "car", "car --direction forward"]
        .map(|engine| format!("--engine {engine}"));
    for (options, preprocess) in itertools::iproduct!(modes.chain(engines), ["", "--no-preprocess"]) {
        for (model, row) in suite("corners") {
            let out = check(&model, &format!("{options} {preprocess}"), &row[1]);
            assert!(
                !options.contains("bmc")
                    || row[1] != "unsafe"
                    || out.contains(&format!("at depth {}\n", row[2])),
                "{model}: {out}"
            );
        }
    }
}

#[test]
fn models_that_the_peer_finds_easy() {
    for (model, row) in ["hardware", "aiger", "software", "sosylab", "arrays"].into_iter().flat_map(suite) {
        if row[3].parse::<f64>().is_ok_and(|seconds| seconds <= 0.1) {
            check(&model, "", &row[1]);
        }
    }
}
