//! Our BTOR2 reader against btor2tools' parser, on our models and on random lines.
#![cfg(feature = "reference-parser")]

use btor2tools::{Btor2Parser, Btor2SortContent, Btor2Tag};
use polycube::term::Term;

/// The widths of the inputs and states, which states have an init and a next value, and the number of
/// bad states and constraints.
type Outline = (Vec<u32>, Vec<(u32, bool, bool)>, usize, usize);

fn ours(text: &str) -> Option<Outline> {
    let system = polycube::format::parse(text.as_bytes()).ok()?.system;
    let width = |var: Term| if system.terms[var].sort.is_array() { 0 } else { system.terms.width(var) };
    let states = system
        .states
        .iter()
        .map(|state| (width(state.var), state.init.is_some(), state.next.is_some()))
        .collect();
    Some((
        system.inputs.iter().copied().map(width).collect(),
        states,
        system.properties.len(),
        system.constraints.len(),
    ))
}

fn reference(text: &str) -> Option<Outline> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let (mut parser, mut outline) = (Btor2Parser::new(), Outline::default());
    for line in parser.read_lines(file.path()).ok()? {
        let width = || if let Btor2SortContent::Bitvec { width } = line.sort().content() { width } else { 0 };
        match line.tag() {
            Btor2Tag::Input => outline.0.push(width()),
            Btor2Tag::State => outline.1.push((width(), line.init() != 0, line.next() != 0)),
            Btor2Tag::Bad => outline.2 += 1,
            Btor2Tag::Constraint => outline.3 += 1,
            _ => {}
        }
    }
    Some(outline)
}

#[test]
fn our_models_read_alike() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("models");
    for entry in walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.path().extension().is_some_and(|e| e == "btor2"))
    {
        let text = std::fs::read_to_string(entry.path()).unwrap();
        assert!(ours(&text).is_some() && ours(&text) == reference(&text), "{}", entry.path().display());
    }
}

#[test]
fn every_operator_accepts_the_same_sorts() {
    let head = "1 sort bitvec 1\n2 sort bitvec 4\n3 sort bitvec 8\n4 input 1\n5 input 2\n6 input 3\n";
    let unary = "not inc dec neg redand redor redxor".split(' ').map(|name| (name, 1));
    let binary = "iff implies eq neq sgt sgte slt slte ugt ugte ult ulte and nand nor or xnor xor rol ror sll sra srl add mul sdiv udiv smod srem urem \
                  sub saddo uaddo sdivo smulo umulo ssubo usubo concat";
    let mut lines: Vec<String> = Vec::new();
    for ((name, arity), sort) in
        itertools::iproduct!(unary.chain(binary.split(' ').map(|name| (name, 2))).chain([("ite", 3)]), 1..=3)
    {
        let operands = itertools::Itertools::multi_cartesian_product((0..arity).map(|_| ["4", "-5", "6"]));
        lines.extend(operands.map(|operands| format!("{name} {sort} {}", operands.join(" "))));
    }
    for (sort, operand, a, b) in itertools::iproduct!(1..=3, 4..=6, [0, 3, 4, 7], [0, 4]) {
        lines.extend([
            format!("slice {sort} {operand} {a} {b}"),
            format!("uext {sort} {operand} {a}"),
            format!("sext {sort} {operand} {a}"),
        ]);
    }
    let differing: Vec<&String> = lines
        .iter()
        .filter(|line| ours(&format!("{head}7 {line}\n")) != reference(&format!("{head}7 {line}\n")))
        .collect();
    // This release of the reference also accepts a slice beyond its operand, and a choice of another sort than its arms.
    let is_ill_sorted = |line: &&String| match line.split(' ').collect::<Vec<_>>()[..] {
        ["ite", sort, "4", then, _] => ["4", "-5", "6"][sort.parse::<usize>().unwrap() - 1] != then,
        ["slice", _, operand, high, _] => {
            high.parse::<usize>().unwrap() >= [1, 4, 8][operand.parse::<usize>().unwrap() - 4]
        }
        _ => false,
    };
    assert!(
        differing.iter().all(|line| is_ill_sorted(line) && ours(&format!("{head}7 {line}\n")).is_none()),
        "{differing:?}"
    );
}
