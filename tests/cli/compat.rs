//! `polycube compat`, alone and under a real SymbiYosys.

use std::process::Command;

use crate::check::counter;
use crate::common::{Folder, run};

#[test]
fn each_tool_answers_in_its_own_words() {
    run("compat ric3 --witness -", counter(2)).expect(10, "SAT\nsat\nb1\n@0\n");
    run("compat ric3 --witness models/token_ring.aag", "").expect(20, "UNSAT\n0\n");
    run("compat ric3 -e bmc --end 4 --witness -", counter(5)).expect(30, "UNKNOWN\n");
    run("compat ric3 --bmc-max-k 5 -e bmc -v 0 --witness -", counter(5))
        .expect(10, "counter-example in depth 5\nSAT");
    run("compat btormc --stop-first 1 -v 1 -kmax 9 -", counter(3)).expect(0, "at bound k = 3\nsat\n");
    assert!(
        !run("compat btormc -kmax 9 -kmin 4 -", counter(3))
            .expect(0, "deleting model checker:")
            .out
            .contains("sat")
    );
    let folder = Folder::with(&[]);
    for (model, answer, evidence) in
        [("token_ring.aag", "unsat\n", "@proof.aig"), ("counter_reaches_five.aag", "sat\n", "@trace")]
    {
        assert_eq!(
            folder.run(&format!("compat hwmcc models/{model} @trace @proof.aig")).expect(0, "").out,
            answer
        );
        folder.run(&format!("verify models/{model} {evidence}")).expect(0, "valid");
    }
}

#[test]
fn a_timeout_or_an_error_never_reads_as_a_pass() {
    for tool in ["ric3 -e bmc --end 999999999 --witness", "btormc -kmax 999999999"] {
        for (model, message) in
            [(counter(1 << 60), "time limit reached"), ("1 nonsense".into(), "unknown operator")]
        {
            assert_eq!(run(&format!("compat {tool} --timeout 0.3 -"), model).expect(2, message).out, "");
        }
    }
}

/// `POLYCUBE_SBY` is the command that starts SymbiYosys; `.ci/run` sets it.
#[test]
fn symbiyosys_passes_and_fails_in_every_mode() {
    let Ok(sby) = std::env::var("POLYCUBE_SBY") else { return };
    let polycube = env!("CARGO_BIN_EXE_polycube");
    let runs = [
        ("btor rIC3", "bmc"),
        ("btor rIC3", "prove"),
        ("aiger rIC3", "bmc"),
        ("aiger rIC3", "prove"),
        ("btor btormc", "bmc"),
        ("btor btormc", "cover"),
    ];
    for ((engine, mode), limit) in itertools::iproduct!(runs, [5, 12]) {
        let check = if mode == "cover" {
            format!("cover (n == 2); cover (n == {limit});")
        } else {
            format!("assert (n <= 9); assert (n != {limit});")
        };
        let job = format!(
            "[options]\nmode {mode}\ndepth 15\nvcd_sim on\n[engines]\n{engine}\n[script]\nread -formal top.sv\nprep -top top\n[file top.sv]\n\
             module top(input clk, up); reg [3:0] n = 0; always @(posedge clk) if (up && n < 9) n <= n + 1; always @* begin {check} end endmodule\n"
        );
        let folder = Folder::with(&[("job.sby", &job)]);
        let words = shlex::split(&sby).unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args([
            "--rIC3",
            &format!("{polycube} compat ric3"),
            "--btormc",
            &format!("{polycube} compat btormc"),
            "job.sby",
        ]);
        let said = String::from_utf8(command.current_dir(&folder.0).output().unwrap().stdout).unwrap();
        let expected = if (limit == 12) == (mode == "cover") { "DONE (FAIL" } else { "DONE (PASS" };
        assert!(said.contains(expected), "{engine} {mode} {limit}:\n{said}");
    }
}
