//! Large and packed input, signals, and what is installed beside the binary.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use crate::check::counter;
use crate::common::{Folder, run};

fn terminate(child: &mut Child) -> Option<i32> {
    Command::new("sh").args(["-c", "kill $0", &child.id().to_string()]).status().unwrap();
    child.wait().unwrap().code()
}

#[test]
fn packed_models_are_read() {
    let (folder, mut gzip) =
        (Folder::with(&[]), flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    gzip.write_all(counter(2).as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    run("check -", &gzip).expect(10, "depth 2");
    run("check -", &gzip[..gzip.len() - 9]).expect(2, "cannot read <stdin>");
    folder.write("task.C.XZ", liblzma::encode_all(&b"int main() { assert(0); }"[..], 1).unwrap());
    folder.run("check @task.C.XZ").expect(10, "unreach-call");
}

#[test]
fn a_chain_of_a_million_nodes_overflows_no_stack() {
    let mut model = "1 sort bitvec 1\n2 input 1\n3 input 1\n4 state 1\n".to_owned();
    (5..1_000_005).for_each(|id| {
        writeln!(model, "{id} {} 1 {} {}", ["xor", "or"][id % 2], id - 1, 2 + id % 2).unwrap()
    });
    let folder = Folder::with(&[("m.btor2", &(model + "1000005 next 1 4 1000004\n1000006 bad 1000004\n"))]);
    folder.run("check @m.btor2 --witness @w --vcd @t.vcd").expect(10, "unsafe");
    folder.run("verify @m.btor2 @w").expect(0, "valid");
    folder.run("convert @m.btor2 @m.aig").expect(0, "");
}

#[test]
fn a_signal_prints_what_is_known() {
    let folder = Folder::with(&[("m.btor2", &counter(1 << 60))]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_polycube"));
    let mut child = command
        .args(["check", &folder.path("m.btor2"), "--witness", &folder.path("w")])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut out, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    out.read_line(&mut text).unwrap();
    assert_eq!(terminate(&mut child), Some(30));
    out.read_to_string(&mut text).unwrap();
    assert!(
        text.starts_with("b0 (below_zero): safe") && text.contains("b1 (arrives): unknown: interrupted"),
        "{text}"
    );
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 1);
}

#[test]
fn a_signal_ends_yosys_and_removes_its_files() {
    let folder = Folder::with(&[
        ("top.v", ""),
        ("tmp/keep", ""),
        ("yosys", "#!/bin/sh\necho $$ > \"$TMPDIR/../pid\"\nexec sleep 600\n"),
    ]);
    std::fs::set_permissions(folder.path("yosys"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_polycube"));
    command
        .args(["check", &folder.path("top.v"), "--top", "top"])
        .env("YOSYS", folder.path("yosys"))
        .env("TMPDIR", folder.path("tmp"));
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while !std::fs::read_to_string(folder.path("pid")).is_ok_and(|pid| pid.ends_with('\n')) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    assert_eq!(terminate(&mut child), Some(30));
    assert!(
        !Command::new("sh")
            .args(["-c", "kill -0 $0", folder.read("pid").trim()])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(std::fs::read_dir(folder.path("tmp")).unwrap().count(), 1);
}

#[test]
fn completions_and_man_pages_know_the_options() {
    let folder = Folder::with(&[]);
    folder.run("completions bash").expect(0, "--cube-probability");
    folder.run("man @man").expect(0, "");
    assert!(folder.read("man/polycube-check.1").contains("certificate"));
}

#[test]
fn the_memory_limit_ends_a_run_that_would_not() {
    let folder = Folder::with(&[("m.btor2", &counter(1 << 60))]);
    folder.run("check @m.btor2 --property b1 --engine bmc --memory 1MiB").expect(30, "memory limit reached");
}

/// Half of the cap is the stack that is reserved for reading C.
#[test]
fn input_past_a_limit_is_refused_under_a_memory_cap() {
    let calls = (0..40).map(|n| format!("void f{}() {{ f{n}(); f{n}(); }}\n", n + 1)).collect::<String>();
    let folder = Folder::with(&[
        ("wide.btor2", "1 sort bitvec 2000000\n"),
        ("inputs.aig", "aig 100000000 100000000 0 1 0\n2\n"),
        ("gates.aig", "aig 1000000001 1 0 1 1000000000\n2\n"),
        ("huge.btor2", ""),
        ("deep.c", &format!("int main() {{ return {}1{}; }}", "(".repeat(100_000), ")".repeat(100_000))),
        ("plus.c", &format!("int main() {{ return {}@; }}", "+".repeat(60))),
        ("records.c", &format!("int {}@", "f(struct { int ".repeat(60))),
        ("calls.c", &format!("int x; void f0() {{ x++; }}\n{calls}int main() {{ f40(); assert(x); }}")),
    ]);
    std::fs::File::create(folder.path("huge.btor2")).unwrap().set_len(5 << 30).unwrap();
    for (file, message) in [
        ("wide.btor2", "1 to 1048576"),
        ("inputs.aig", "16777216 inputs"),
        ("gates.aig", "cut short"),
        ("huge.btor2", "larger than 4 GiB"),
        ("deep.c", "1000 brackets"),
        ("plus.c", "16 of them"),
        ("records.c", "16 of them"),
        ("calls.c", "2000000 operations"),
    ] {
        let script = "ulimit -d 2000000 && exec \"$0\" check \"$1\"";
        let output = Command::new("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_polycube"), &folder.path(file)])
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && text.contains(message), "{file}: {text}");
    }
}
