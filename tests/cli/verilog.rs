//! Verilog through Yosys. Without one on the PATH or in `YOSYS`, only the message about that is tested.

use std::process::Command;

use crate::common::Folder;

fn has_yosys() -> bool {
    Command::new(std::env::var_os("YOSYS").unwrap_or("yosys".into())).arg("-V").output().is_ok()
}

#[test]
fn a_missing_yosys_is_explained() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_polycube"));
    let output = command
        .args(["check", "models/verilog/fifo.sv", "--top", "fifo"])
        .env("YOSYS", "/no/yosys")
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("apt install yosys")
    );
}

#[test]
fn the_tutorial_runs_as_written() {
    if !has_yosys() {
        return;
    }
    let (folder, mut said) =
        (Folder::with(&[("fifo.sv", include_str!("../../models/verilog/fifo.sv"))]), String::new());
    let blocks = include_str!("../../docs/tutorial.md").split("```console\n").skip(1);
    for line in blocks.flat_map(|block| block.split("```").next().unwrap().lines()) {
        let Some(command) = line.strip_prefix("$ ") else {
            assert!(said.contains(line), "{line} is not in:\n{said}");
            continue;
        };
        let script = format!("polycube() {{ \"$0\" \"$@\"; }}; {command} 2>&1");
        let output = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_polycube")])
            .current_dir(&folder.0)
            .output()
            .unwrap();
        said = String::from_utf8(output.stdout).unwrap();
        assert!(matches!(output.status.code(), Some(0 | 10)), "{command}: {said}");
    }
    assert!(folder.read("bug.vcd").contains("cells<0>"));
}

#[test]
fn files_defines_and_includes_stay_text() {
    if !has_yosys() {
        return;
    }
    let top = "\u{feff}`include \"near.vh\"\r\n`include \"far.vh\"\r\nmodule top(input clk); wire [3:0] n; counter c(clk, n);\r\n\
        always @* assert (n != `NEAR + `FAR + `LIMIT);\r\nendmodule";
    let counter = "module counter(input clk, output reg [3:0] n = 0); always @(posedge clk) if (n < 9) n <= n + 1; endmodule";
    let name = "é dir; !touch hit/[a]\"; exec -- touch hit #.SV";
    let folder = Folder::with(&[
        (name, top),
        ("é dir; !touch hit/near.vh", "`define NEAR 1\n"),
        ("in c/far.vh", "`define FAR 2\n"),
        ("c.v", counter),
    ]);
    let check = |options: &str| folder.run(&format!("check '@{name}' @c.v -I '@in c' {options}"));
    check("--top top -D LIMIT=4 --engine bmc --vcd @t.vcd").expect(10, "touch hit #.SV:4) fails at depth 7");
    assert!(folder.read("t.vcd").contains("$scope module c $end"));
    check("--top top -D LIMIT=7").expect(0, "safe");
    check("--top 'top; !touch hit' -D LIMIT=7").expect(2, "is not a plain module name");
    check("--top top -D 'LIMIT=1\n`include \"x\"'").expect(2, "is not NAME or NAME=VALUE");
    check("--top top").expect(2, "touch hit #.SV:4");
}

#[test]
fn several_clocks_are_not_taken_for_one() {
    if !has_yosys() {
        return;
    }
    for (second, code) in [("posedge a", 0), ("posedge b", 10), ("negedge a", 10)] {
        let design = format!(
            "module top(input a, b); reg x = 0, y = 0; always @(posedge a) x <= !x; always @({second}) y <= !y; always @* assert (x == y); endmodule"
        );
        Folder::with(&[("top.v", &design)]).run("check @top.v --top top").expect(code, "safe");
    }
    let gated = "module top(input a, on); reg x = 0, y = 0; wire b = a & on; always @(posedge a) x <= !x; always @(posedge b) y <= !y; \
        always @* assert (x == y); endmodule";
    Folder::with(&[("top.v", gated)]).run("check @top.v --top top").expect(10, "unsafe");
    let eventually = "module top(input clk, a); always @(posedge clk) assert property (s_eventually a); always @* assert (a || !a); endmodule";
    Folder::with(&[("top.v", eventually)]).run("check @top.v --top top").expect(2, "state them with --ltl");
}
