//! Certificates, `verify`, waveforms, many properties and `convert`.

use serde_json::Value;

use crate::check::counter;
use crate::common::Folder;

/// Cell 3 of a memory gets an input's value. Its index has `width` bits.
fn memory(width: u32) -> String {
    format!(
        "1 sort bitvec 1\n2 sort bitvec {width}\n3 sort bitvec 4\n4 sort array 2 3\n5 zero 3\n6 state 4 core.ram\n7 init 4 6 5\n\
         8 input 3 core.bus.data\n9 constd 2 3\n10 write 4 6 9 8\n11 next 4 6 10\n12 read 3 6 9 $end\n13 constd 3 11\n14 eq 1 12 13\n15 bad 14\n"
    )
}

#[test]
fn the_evidence_for_our_models_is_valid() {
    let folder = Folder::with(&[]);
    for (file, verdict) in
        include_str!("../../models/manifest.tsv").lines().skip(1).map(|line| line.split_once('\t').unwrap())
    {
        folder
            .run(&format!("check models/{file} --witness @unsafe --certificate @safe"))
            .expect(if verdict == "safe" { 0 } else { 10 }, verdict);
        folder.run(&format!("verify models/{file} @{verdict}")).expect(0, "valid");
    }
    for engine in ["pdr", "cfa", "kind", "bmc", "car", "car --direction forward"] {
        folder
            .run(&format!("check models/token_ring.aag --engine {engine} --certificate @proof.aig"))
            .expect(0, "safe");
        folder.run("verify models/token_ring.aag @proof.aig").expect(0, "valid");
    }
}

#[test]
fn verify_says_which_check_a_certificate_fails() {
    // Two latches swap their values. The first is the bad one.
    let folder = Folder::with(&[("model.aag", "aag 2 0 2 0 0 1\n2 4\n4 2\n2\n")]);
    for (certificate, code, message) in [
        ("aag 3 0 2 0 1 1\n2 4\n4 2\n7\n6 3 5\n", 0, "passes"),
        ("aag 3 0 2 0 1 1\n2 4\n4 2\n7\n6 3 5\nl0 =4\nl1 =2\n", 0, "passes"),
        ("aag 3 0 2 0 1 1\n2 4\n4 2\n7\n6 3 5\nc\nMAPPING 2\n2 2\n4 2\n", 1, "shares a variable twice"),
        ("aag 3 0 2 0 1 1\n2 4\n4 2 1\n7\n6 3 5\n", 1, "the reset check fails"),
        ("aag 2 0 2 0 0 1 1\n2 4\n4 2\n2\n0\n", 1, "the reset check fails"),
        ("aag 2 0 2 0 0 1\n2 0\n4 2\n2\n", 1, "the transition check fails"),
        ("aag 2 0 2 0 0 1\n2 4\n4 2\n0\n", 1, "the safety check fails"),
        ("aag 2 0 2 0 0 1\n2 4\n4 2\n1\n", 1, "the base check fails"),
        ("aag 2 0 2 0 0 1\n2 4\n4 2\n2\n", 1, "the step check fails"),
        ("", 1, "a certificate is AIGER if the model is"),
    ] {
        folder.write("proof", certificate);
        folder.run("verify @model.aag @proof").expect(code, message);
    }
}

#[test]
fn verify_says_what_is_wrong_with_a_witness() {
    let folder = Folder::with(&[("m.aag", "aag 3 2 1 0 0 1 1\n2\n4\n6 2\n6\n5\n"), ("m.btor2", &memory(2))]);
    for (model, witness, code, message) in [
        ("aag", "c by hand\r\n1\r\nb0\r\nx\r\n10\r\nx0\r\n.", 0, "b0 fails at depth 1"),
        ("aag", "1\nb0\n0\n00\n00\n.\n", 1, "reaches no bad state"),
        ("aag", "1\nb0\n0\n10\n01\n.\n", 1, "breaks constraint 0 in frame 1"),
        ("aag", "1\nb0\n1\n10\n00\n.\n", 1, "in frame 0, the model gives `l0` another value"),
        ("aag", "1\nb0\n0\n1\n.\n", 1, "trace:4: expected 2 binary digits"),
        ("aag", "1\nb1\n0\n10\n.\n", 1, "no property `b1`"),
        ("aag", "0\nb0\n.\n", 1, "expected `1`"),
        ("btor2", "sat\nb0\n@0\n0 1011 any@0\n#1\n0 [11] 1011\n@1\n.\n", 0, "depth 1"),
        ("btor2", "sat\nb0\n@0\n0 1011\n#1\n0 [11] 0001\n@1\n.\n", 1, "another value"),
        ("btor2", "sat\nb0\n@0\n0 1011\n@2\n.\n", 1, "expected frame 1"),
        ("btor2", "sat\nb0\n@0\n0 1011\n@1\n", 1, "ends without"),
    ] {
        folder.write("trace", witness);
        folder.run(&format!("verify @m.{model} @trace")).expect(code, message);
    }
}

#[test]
fn another_parser_reads_the_waveform_with_its_scopes_and_memories() {
    for width in [2, 32] {
        let folder = Folder::with(&[("m.btor2", &memory(width))]);
        folder.run("check @m.btor2 --engine bmc --vcd @t.vcd").expect(10, "depth 1");
        let mut waves = wellen::simple::read(folder.path("t.vcd")).unwrap();
        let mut history = |scopes: &[&str], name: &str| {
            let signal =
                waves.hierarchy()[waves.hierarchy().lookup_var(scopes, name).expect(name)].signal_ref();
            waves.load_signals(&[signal]);
            waves
                .get_signal(signal)
                .unwrap()
                .iter_changes()
                .map(|(_, value)| value.to_string())
                .collect::<Vec<_>>()
        };
        assert_eq!(history(&["design", "core", "ram"], "ram<3>"), ["0000", "1011"]);
        assert_eq!(history(&["design"], "_end"), ["0000", "1011"]);
        assert_eq!(history(&["design", "core", "bus"], "data")[0], "1011");
    }
}

#[test]
fn every_property_gets_a_result_and_a_hard_one_starves_none() {
    let model = counter(1 << 60)
        + "13 constd 2 7\n14 eq 1 4 13\n15 bad 14 <seven> ; c.sv:8.1-8.9\n16 one 2\n17 eq 1 4 16\n18 bad 17\n";
    let folder = Folder::with(&[("m.btor2", &model)]);
    folder
        .run("check @m.btor2 --timeout 4 --witness @w.txt --junit @r.xml")
        .expect(10, "b0 (below_zero): safe")
        .expect(10, "b1 (arrives): unknown: time limit reached")
        .expect(10, "b2 (<seven>, c.sv:8.1-8.9): unsafe at depth 7")
        .expect(10, "1 safe, 2 unsafe, 1 unknown");
    let second = if folder.read("w.txt").contains("b2") { "b3" } else { "b2" };
    folder.run(&format!("verify @m.btor2 @w.{second}.txt")).expect(0, second);
    let report = folder.read("r.xml");
    assert!(report.contains(r#"failures="2" errors="1""#) && report.contains("&lt;seven&gt;"), "{report}");
    let first: Value =
        serde_json::from_str(&folder.run("check @m.btor2 --stop-at-first --json").expect(10, "").out)
            .unwrap();
    let verdicts: Vec<&Value> =
        first["properties"].as_array().unwrap().iter().map(|property| &property["verdict"]).collect();
    assert_eq!(verdicts, ["unknown", "unknown", "unknown", "unsafe"]);
}

#[test]
fn a_converted_model_has_the_same_shortest_counterexample() {
    let program = "int main() { int a[3] = {1}, i = 0; while (i < 2) { a[i + 1] = a[i] + 1; i++; } assert(a[2] != 3); }";
    let reset_by_input = "aag 3 1 2 0 0 1\n2\n4 4 2\n6 4\n6\n";
    let folder = Folder::with(&[
        ("m.c", program),
        ("m.btor2", &memory(4)),
        ("m.aag", reset_by_input),
        ("wide.btor2", &memory(32)),
    ]);
    for ((model, depth), format) in
        itertools::iproduct!([("c", 3), ("btor2", 1), ("aag", 1)], ["btor2", "aag", "AIG"])
    {
        folder.run(&format!("convert @m.{model} @out.{format}")).expect(0, "");
        folder
            .run(&format!("check @out.{format} --engine bmc --stop-at-first"))
            .expect(10, &format!("fails at depth {depth}"));
    }
    folder.write("safe.c", program.replace("!= 3", "== 3"));
    folder.run("check @safe.c --certificate @proof").expect(0, "safe");
    folder.run("verify @safe.c @proof").expect(0, "valid");
    folder.run("convert @wide.btor2 @wide.aig").expect(2, "AIGER has no arrays");
    folder.run("convert @m.aag @m.aag").expect(2, "it is an input");
}
