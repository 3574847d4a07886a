//! The readers: files as people save them, bad input, and words rebuilt from latches.

use crate::common::run;
use polycube::format::parse;

const BTOR2: &str = include_str!("../../models/overshoots.btor2");
const AIGER: &str = include_str!("../../models/counter_reaches_five.aag");

#[test]
fn a_file_as_people_save_it_gives_the_same_result() {
    for clean in [BTOR2, AIGER] {
        let verdict = |text: &str| {
            run("check - --engine bmc", text)
                .expect(10, "fails at depth")
                .out
                .split("fails at")
                .nth(1)
                .unwrap()[..9]
                .to_owned()
        };
        let variants = [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replace('\n', " \t\n\n"),
            clean.replace(' ', "\t"),
            clean.trim_end().to_owned(),
            clean.to_uppercase(),
            format!("\u{feff}{clean}"),
        ];
        assert!(variants.iter().all(|variant| verdict(variant) == verdict(clean)));
    }
}

#[test]
fn bad_input_is_refused_with_its_line() {
    let head = "1 sort bitvec 1\n2 sort bitvec 4\n3 state 2\n";
    for (line, message) in [
        ("4 frob 2 3", "unknown operator `frob`"),
        ("4 add 2 3 9", "id 9 is not defined"),
        ("4 add 1 3 3", "the result is bitvec 4, but must be bitvec 1"),
        ("4 add 2 3", "the line ends"),
        ("3 input 2", "id 3 is already defined"),
        ("4 constd 2 16", "`16` does not fit 4 bits"),
        ("4 constd 2 -9", "`-9` does not fit 4 bits"),
        ("4 const 2 101", "`101` has 3 digits"),
        ("4 slice 1 3 4 4", "bits 4 to 4 are no slice"),
        ("4 sort bitvec 99999999999", "width 99999999999 is outside"),
        ("4 bad 3", "an operand is bitvec 4"),
        ("4 init 2 3 -3", "this init depends on itself"),
    ] {
        run("check -", format!("{head}{line}")).expect(2, &format!("<stdin>:4: {message}"));
    }
    for (text, message) in [
        ("aag 1 0 0 0 0 1\n2\n", "2: literal 2 is not defined"),
        ("aag 1 0 0 0 1 1\n2\n2 2 2\n", "3: literal 2 depends on itself"),
        ("aag 2 1 0 0 0 1\n2\n9\n", "3: literal 9 exceeds"),
        ("aag 2000000000 0 2000000000 0 0\n", "2: the file ends"),
        ("aig 2 1 0 1 1\n4\n\x02", "3: the binary gate section is cut short"),
    ] {
        run("check -", text).expect(2, &format!("<stdin>:{message}"));
    }
    run("check -", head).expect(2, "no property to check");
    run("check no-such-file.btor2", "").expect(2, "cannot read no-such-file.btor2");
}

#[test]
fn damaged_files_never_panic() {
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..30_000 {
        let mut bytes =
            [BTOR2.as_bytes(), AIGER.as_bytes(), b"aig 5 2 1 1 2\n10 1\n6\n\x02\x02\x01\x04l0 x\n"]
                [round % 3]
                .to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            match rng.u8(..4) {
                0 => bytes[at] = rng.u8(..),
                1 => bytes.insert(at, b"0123456789 -\n"[rng.usize(..13)]),
                2 => bytes[at] = rng.u8(b'0'..=b'9'),
                _ => bytes = [&bytes[..at], &bytes[at + 1..]].concat(),
            }
        }
        accepted += usize::from(parse(&bytes).is_ok());
    }
    assert!((1000..29_000).contains(&accepted), "{accepted}");
}

#[test]
fn binary_aiger_equals_its_ascii_form() {
    let witness = |model: &[u8]| {
        run("check - --engine bmc --witness /dev/stdout", model)
            .expect(10, "depth 1")
            .out
            .split_once(" s\n")
            .unwrap()
            .1
            .to_owned()
    };
    assert_eq!(
        witness(b"aig 4 2 1 0 1 1\n8\n6\n\x03\x03"),
        witness(b"aag 4 2 1 0 1 1\n2\n4\n6 8\n6\n8 5 2\n")
    );
}

#[test]
fn latch_symbols_become_words() {
    let widths = |text: &str| {
        let system = parse(text.as_bytes()).unwrap().system;
        system
            .states
            .iter()
            .map(|state| (system.terms.label(state.var), system.terms.width(state.var)))
            .collect::<Vec<_>>()
    };
    assert_eq!(widths(AIGER), [("count".into(), 3)]);
    assert_eq!(widths(&AIGER.replace("count[2]", "count[3]")).len(), 3);
    let result = run("check models/token_ring.aag --mode polytope --solver z3", "").expect(0, "token <= ");
    assert!(!result.out.contains("token["));
}
