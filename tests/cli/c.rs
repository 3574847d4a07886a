//! C programs and SV-COMP tasks.

use std::process::Command;

use serde_json::Value;

use crate::common::{Folder, Ran};

const PRELUDE: &str = "extern int __VERIFIER_nondet_int(void); extern void __VERIFIER_assume(int); extern void reach_error(void);\n";
const TASK: &str = "format_version: '2.0'\ninput_files: 'task.c'\nproperties:\n  - property_file: ../properties/termination.prp\n  \
    - property_file: ../properties/no-overflow.prp\n    expected_verdict: false\n  - property_file: reach.prp\n    \
    expected_verdict: true\noptions:\n  language: C\n  data_model: LP64\n";

fn check(program: &str, options: &str) -> Ran {
    Folder::with(&[("task.c", &format!("{PRELUDE}{program}"))]).run(&format!("check @task.c {options}"))
}

#[test]
fn a_proof_shows_its_invariant_at_the_loop() {
    let ran = Folder::with(&[])
        .run("check models/c/drain.c --engine cfa")
        .expect(0, "invariant at models/c/drain.c:12:\n");
    assert!(ran.out.contains("moved") && !ran.out.contains("pc"), "{}", ran.out);
}

#[test]
fn a_counterexample_is_source_lines_with_their_values() {
    check("int main() {\nint x = __VERIFIER_nondet_int(), y;\nif (x == -7 && y == 3)\nreach_error();\n}", "")
        .expect(10, "unreach-call fails at")
        .expect(10, "task.c:3: int x = __VERIFIER_nondet_int(), y;  // nondet = -7, uninitialised y = 3\n")
        .expect(10, "task.c:5: reach_error();");
}

#[test]
fn a_harness_reaches_the_error() {
    for program in [
        "int f(int a, int b) { return a - 2 * b; } int main() { if (f(__VERIFIER_nondet_int(), __VERIFIER_nondet_int()) == 77) reach_error(); }",
        "int main() { int n = 0; while (n < 900) { int s = __VERIFIER_nondet_int(); __VERIFIER_assume(s == n % 3); n += s + 1; } reach_error(); }",
        "struct s { char c; int a[2]; }; int main() { struct s v[2]; long w; assert(v[1].a[0] != 12345 || w != -4); }",
        "#include <assert.h>\n#include <limits.h>\nint main() { assert(__VERIFIER_nondet_int() != INT_MIN); }",
        "void reach_error(void) {} int main() { if (__VERIFIER_nondet_int() == 5) reach_error(); }",
    ] {
        let folder = Folder::with(&[("task.c", &format!("{PRELUDE}{program}"))]);
        folder.run("check @task.c --data-model lp64 --harness @harness.c").expect(10, "unsafe");
        let script = "cc -w -fwrapv harness.c && ./a.out";
        let output = Command::new("sh").args(["-c", script]).current_dir(&folder.0).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(said.contains("the error is reached") && !output.status.success(), "{program}: {said}");
    }
}

#[test]
fn undefined_behaviour_is_never_safe() {
    for (statement, property) in [
        ("return 10 / x;", "valid-division"),
        ("return x % -1;", "valid-division"),
        ("if (x >= 0 && x <= 4) a[x] = 1;", "valid-index"),
        ("return a[(long long)x << 32];", "valid-index"),
        ("int *p = a; if (x) p = 0; return *p;", "valid-index"),
        ("int *p; if (x) p = a; return *p;", "valid-index"),
        ("return 1u << (x & 63);", "valid-shift"),
    ] {
        check(&format!("int a[4]; int main() {{ int x = __VERIFIER_nondet_int();\n{statement} }}"), "")
            .expect(10, &format!("{property} fails at"));
    }
    check(
        "int a[4]; int main() { int x = __VERIFIER_nondet_int(); return x > 0 && x < 4 && a[x] / x << x; }",
        "",
    )
    .expect(0, "safe");
}

#[test]
fn signed_arithmetic_wraps_unless_overflow_is_the_property() {
    for expression in ["x + 1", "-x", "x * 2", "x << 1", "x--"] {
        let program = format!("int main() {{ int x = __VERIFIER_nondet_int(); return {expression}; }}");
        check(&program, "").expect(0, "safe");
        check(&program, "--spec no-overflow").expect(10, "no-overflow fails");
    }
    check(
        "int main() { short x = __VERIFIER_nondet_int(); return x * x + 4000000000u; }",
        "--property no-overflow",
    )
    .expect(0, "safe");
}

#[test]
fn what_is_read_before_it_is_written_holds_any_value() {
    for program in [
        "int main() { for (int i = 0; i < 2; i++) { int x; if (i && x != 1) reach_error(); x = 1; } }",
        "int main() { for (int i = 0; i < 2; i++) { if (i) goto use; int x = 1; use: if (x != 1) reach_error(); } }",
        "int main() { switch (1) { int x = 1; case 1: if (x != 1) reach_error(); } }",
        "int f(int x) { if (x) return 1; } int main() { if (f(__VERIFIER_nondet_int()) != 1) reach_error(); }",
        "int main() { int a[100000]; a[7] = 1; if (a[8] == 2) reach_error(); }",
    ] {
        check(program, "").expect(10, "unreach-call fails");
    }
    check("int g, a[100000]; int main() { static int s; if (g || s || a[__VERIFIER_nondet_int() & 255]) reach_error(); }", "").expect(0, "safe");
}

#[test]
fn what_is_unsupported_is_refused_only_if_it_is_reachable() {
    for (definitions, statement, message) in [
        ("", "double d = 1; return d;", "floating point is not supported"),
        ("void *malloc(unsigned);", "malloc(4);", "the heap is not supported"),
        ("int g(int);", "return g(1);", "the function `g` is not defined"),
        ("", "return main();", "recursion is not supported"),
        ("union u { int a; char b; } u;", "u.a = 1;", "a union is not supported"),
        ("int a, b;", "int *p = &a; p = &b;", "a pointer variable that points into several objects"),
        ("int *g;", "int x; g = &x;", "a pointer that outlives its object"),
        ("", "pthread_create(0, 0, 0, 0);", "a thread is not supported"),
        ("typedef int small __attribute__((mode(QI)));", "small s = 300;", "this attribute is not supported"),
        ("extern int e;", "return e;", "`e` is declared but not defined"),
    ] {
        check(&format!("{definitions} int main() {{\n{statement} }}"), "")
            .expect(2, &format!("task.c:3: {message}"));
        check(&format!("{definitions} int main() {{ int off = 0; if (off) {{ {statement} }} }}"), "")
            .expect(0, "safe");
    }
    check("int main() {\nreturn 1 +; }", "").expect(2, "task.c:3: syntax error");
    check(&format!("int main() {{ return {}1; }}", "- ".repeat(100_000)), "")
        .expect(2, "task.c:2: a statement may nest");
}

#[test]
fn headers_have_the_limits_of_the_data_model() {
    let program = "#include <assert.h>\n#include <limits.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <stdbool.h>\n\
        int main() { bool b = 2; assert(b == true && sizeof(int64_t) == 8);\nassert(LONG_MAX == WANTED); exit(0); }";
    check(program, "-DWANTED=2147483647").expect(0, "safe");
    check(program, "-DWANTED=2147483647 --data-model LP64").expect(10, "task.c:9");
}

#[test]
fn a_program_as_people_save_it_gives_the_same_result() {
    for head in ["// é\n", "#define UNUSED\n"] {
        let clean = format!("{head}int main() {{ /* two\nlines */\nassert('\"' == 1); }}\n");
        for saved in [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            format!("\u{feff}{}", clean.trim_end().replace(' ', "\t")),
        ] {
            Folder::with(&[("Tâche 1.C", &saved)]).run("check '@Tâche 1.C'").expect(10, "Tâche 1.C:4\n");
        }
    }
}

#[test]
fn a_task_gives_the_program_the_properties_and_the_data_model() {
    let program =
        "int main() { if (sizeof(long) != 8) fail(); int x = __VERIFIER_nondet_int(); return x + 1; }";
    let property = "\u{feff}CHECK( init(main()), LTL(G ! call(fail())) )\r\n";
    let folder = Folder::with(&[
        ("task.c", program),
        ("task.yml", &TASK.replace('\n', "\r\n")),
        ("reach.prp", property),
    ]);
    folder.run("check @task.yml").expect(0, "safe");
    folder.run("check @task.c --spec @reach.prp").expect(10, "unreach-call fails");
    folder.run("check @task.yml --witness @task.c").expect(2, "it is an input");
    folder.run("compare @ --config default= --csv @runs.csv").expect(0, "total");
    let rows = folder.read("runs.csv");
    assert!(
        rows.lines().count() == 3
            && rows.contains("no-overflow,unsafe,default,unsafe")
            && rows.contains("unreach-call,safe,default,safe"),
        "{rows}"
    );
    folder.write("reach.prp", "CHECK( init(main()), LTL(F end) )");
    folder
        .run("check @task.c --spec @reach.prp")
        .expect(2, "only the properties unreach-call and no-overflow");
}

#[test]
fn witnesses_of_both_kinds_name_places_in_the_source() {
    let folder =
        Folder::with(&[("a: #b.c", "int main() {\n  if (__VERIFIER_nondet_int() == 4) reach_error();\n}")]);
    let witness = |model: &str, code: i32| -> Value {
        folder.run(&format!("check {model} --engine cfa --witness @witness.yml")).expect(code, "safe");
        serde_saphyr::from_str::<Value>(&folder.read("witness.yml")).unwrap()[0].clone()
    };
    let violation = witness("'@a: #b.c'", 10);
    let [choice, target] = [0, 1].map(|segment| &violation["content"][segment]["segment"][0]["waypoint"]);
    assert_eq!(
        (&choice["constraint"]["value"], &choice["location"]["column"]),
        (&"\\result == 4".into(), &29.into())
    );
    assert_eq!((&target["type"], &target["location"]["column"]), (&"target".into(), &37.into()));
    assert_eq!(violation["metadata"]["task"]["input_files"][0], folder.path("a: #b.c"));
    let proof = witness("models/c/drain.c", 0);
    let invariant = &proof["content"][0]["invariant"];
    assert_eq!((&proof["entry_type"], &invariant["location"]["line"]), (&"invariant_set".into(), &12.into()));
    // The invariant is C, and true.
    let asserted = format!("while (({} || (reach_error(), 0)) && left", invariant["value"].as_str().unwrap());
    folder.write("asserted.c", include_str!("../../models/c/drain.c").replace("while (left", &asserted));
    folder.run("check @asserted.c").expect(0, "safe");
}
