//! `polycube compare`.

use std::fs;

use crate::common::{polycube, run};

const SAFE: &str = include_str!("../../models/token_ring.aag");

#[test]
fn the_three_modes_run_over_a_folder_and_fill_both_reports() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    fs::write(path("<b>ring $(x).AAG"), SAFE).unwrap();
    let ran =
        polycube(&["compare", &path(""), "--csv", &path("runs.csv"), "--html", &path("report.html")], "")
            .expect(0, "PAR-2");
    assert_eq!(ran.out.lines().filter(|line| line.starts_with("total")).count(), 3);
    assert_eq!(fs::read_to_string(path("runs.csv")).unwrap().matches(",safe,").count(), 3);
    let page = fs::read_to_string(path("report.html")).unwrap();
    assert!(
        page.contains("&lt;b&gt;ring $(x).AAG") && !page.contains("<b>") && page.matches("<svg").count() == 3
    );
}

#[test]
fn a_disagreement_is_flagged_and_solves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ring.aag"), SAFE).unwrap();
    fs::write(folder.path().join("manifest.tsv"), "\u{feff}File\tExpected\r\nring.aag\tSafe\r\n").unwrap();
    let tools = [
        "--config",
        "ours=",
        "--tool",
        "<i>liar=sh -c 'echo sat'",
        "--tool",
        "slow=sh -c 'sleep 600'",
        "--timeout",
        "3",
    ];
    let page = folder.path().join("report.html");
    let ran = polycube(
        &[&["compare", folder.path().to_str().unwrap(), "--html", page.to_str().unwrap()], &tools[..]]
            .concat(),
        "",
    );
    let ran = ran.expect(1, "ring.aag: expected safe, ours safe, <i>liar unsafe");
    let totals: Vec<Vec<&str>> = ran
        .out
        .lines()
        .filter(|line| line.starts_with("total"))
        .map(|line| line.split_whitespace().collect())
        .collect();
    assert_eq!(
        (&totals[0][3..5], &totals[1][3..], &totals[2][3..]),
        (&["1", "1"][..], &["0", "0", "0", "6.00"][..], &["0", "0", "0", "6.00"][..])
    );
    assert!(!fs::read_to_string(page).unwrap().contains("<i>"));
}

#[test]
fn a_run_resumes_and_merges() {
    let folder = tempfile::tempdir().unwrap();
    let csv = folder.path().join("runs.csv").display().to_string();
    run(&format!("compare models/token_ring.aag --config a= --csv {csv}"), "").expect(0, "total");
    let first = fs::read_to_string(&csv).unwrap();
    run(&format!("compare models/token_ring.aag --config a= --config b= --csv {csv} --resume"), "")
        .expect(0, "total");
    assert!(fs::read_to_string(&csv).unwrap().starts_with(&first));
    assert_eq!(run(&format!("compare --merge {csv}"), "").out.matches("total").count(), 2);
}

#[test]
fn a_bad_configuration_is_refused_before_anything_runs() {
    polycube(&["compare", "models", "--config", "odd=--engine bmc --mode cube"], "")
        .expect(2, "odd: --mode does not apply");
    run("compare models --tool gone=no-such-tool", "").expect(2, "cannot run gone");
}

#[test]
fn shards_make_up_the_whole() {
    let folder = crate::common::Folder::with(&[("m/a.aag", SAFE), ("m/b.aag", SAFE), ("m/c.aag", SAFE)]);
    for (shard, models) in [(0, 2), (1, 1)] {
        folder
            .run(&format!("compare @m --config a= --shard {shard}/2 --csv @{shard}.csv"))
            .expect(0, "total");
        assert_eq!(folder.read(&format!("{shard}.csv")).lines().count(), 1 + models);
    }
    folder.run("compare --merge @0.csv @1.csv --csv @all.csv").expect(0, "total");
    assert_eq!(folder.read("all.csv").lines().count(), 4);
    folder.run("compare @m --shard 2/2").expect(2, "from 0 to N - 1");
}
