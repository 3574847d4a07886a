//! Justice, fairness and LTL.

use crate::common::Folder;

const ARBITER: &str = include_str!("../../models/arbiter.aag");

#[test]
fn justice_is_checked_by_default_and_its_lasso_replays() {
    let folder = Folder::with(&[]);
    folder.run("check models/arbiter.aag").expect(10, "0 safe, 2 unsafe");
    folder
        .run("check models/arbiter.aag --property j1 --engine bmc --witness @w --vcd @t.vcd")
        .expect(10, "on a lasso: step 1 is followed by step 1 again")
        .expect(10, "loop:1");
    assert!(folder.read("t.vcd").contains(" loop $end"));
    folder.run("verify models/arbiter.aag @w").expect(0, "in a loop from step 1");
    for (witness, message) in [
        ("1\nj1\n00\n10\n.\n", "none of the earlier ones"),
        ("1\nj1\n00\n00\n.\n", "condition 0 never holds"),
    ] {
        folder.write("w", witness);
        folder.run("verify models/arbiter.aag @w").expect(1, message);
    }
}

#[test]
fn ltl_holds_only_under_fairness() {
    let fair = ARBITER.replace("0 0 2\n", "0 0 2 1\n").replace("\n5\n10 ", "\n5\n4\n10 ");
    let folder = Folder::with(&[("unfair.aag", ARBITER), ("fair.aag", &fair)]);
    folder.run("check @fair.aag --ltl 'G(req -> F ack)'").expect(0, "has no certificate");
    folder.run("convert @unfair.aag @unfair.btor2").expect(0, "");
    for model in ["@unfair.aag", "@unfair.btor2"] {
        folder.run(&format!("check {model} --ltl 'G(req -> F ack)' --witness @w")).expect(10, "on a lasso");
        folder.run(&format!("verify {model} @w --ltl 'G(req -> F ack)'")).expect(0, "valid");
        folder.run(&format!("verify {model} @w --ltl 'G(req -> X waiting)'")).expect(1, "no fair lasso");
    }
    folder
        .run("check @fair.aag --ltl 'G(req -> F akc)'")
        .expect(2, "column 12: no signal is called `akc`; the nearest name is `ack`");
    folder.run("check @fair.aag --ltl 'G(req U'").expect(2, "column 8: expected a name");
    folder.run("check @fair.aag --property j0 --certificate @c").expect(2, "only to safety");
}

#[test]
fn a_counter_outside_the_property_is_run_until_it_repeats() {
    let model = |width: u32| {
        format!(
            "1 sort bitvec 1\n2 sort bitvec {width}\n3 zero 2\n4 state 2\n5 init 2 4 3\n6 inc 2 4\n7 next 2 4 6\n8 input 1\n9 justice 1 8\n"
        )
    };
    let folder = Folder::with(&[("short.btor2", &model(9)), ("long.btor2", &model(64))]);
    folder.run("check @short.btor2 --witness @w").expect(10, "on a lasso");
    folder.run("verify @short.btor2 @w").expect(0, "valid");
    folder.run("check @long.btor2 --witness @none").expect(10, "j0 has no witness");
}
