//! Bytes become a small BTOR2 model and options. Verdicts and evidence must agree with explicit search.

use std::fmt::Write;
use std::time::Duration;

use polycube::engine::car::Direction;
use polycube::engine::pdr::Mode;
use polycube::evidence::Obligations;
use polycube::format::{self, Format, Model};
use polycube::portfolio::{Proofs, is_valid};
use polycube::system::System;
use polycube::term::Term;
use polycube::{Engine, Options, Report, Verdict, check};

/// Sorts are numbered by their widths; this one is an array of two bits.
const MEMORY: usize = 5;
const SORTS: &str = "1 sort bitvec 1\n2 sort bitvec 2\n3 sort bitvec 3\n4 sort bitvec 4\n5 sort array 1 1\n";
const MOST_BITS: usize = 10;
const ARITHMETIC: &str =
    "add add sub mul and nand or nor xor xnor udiv urem sdiv srem smod sll srl sra rol ror";
const COMPARISONS: &str =
    "eq eq neq ult ulte ugt ugte slt slte sgt sgte uaddo saddo usubo ssubo umulo smulo sdivo";

struct Builder<'a> {
    bytes: std::slice::Iter<'a, u8>,
    text: String,
    lines: usize,
    /// The ids of the nodes, by sort.
    nodes: [Vec<usize>; MEMORY + 1],
}

impl Builder<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.bytes.next().map_or(0, |&byte| usize::from(byte) % bound)
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.one_of(&words.split(' ').collect::<Vec<&str>>())
    }

    fn line(&mut self, line: String) -> usize {
        self.lines += 1;
        writeln!(self.text, "{} {line}", self.lines).expect("a string takes anything");
        self.lines
    }

    fn node(&mut self, operator: &str, sort: usize, operands: String) -> usize {
        let id: usize = self.line(format!("{operator} {sort} {operands}"));
        self.nodes[sort].push(id);
        id
    }

    /// The latest nodes are the likeliest.
    fn pick(&mut self, sort: usize) -> usize {
        let back: usize = self.below(self.nodes[sort].len());
        self.nodes[sort][self.nodes[sort].len() - 1 - back]
    }

    fn operation(&mut self) {
        let (sort, kind): (usize, usize) = (1 + self.below(4), self.below(14));
        let [a, b, flag, other]: [usize; 4] = [sort, sort, 1, 1].map(|sort| self.pick(sort));
        let memory: Option<usize> = (!self.nodes[MEMORY].is_empty()).then(|| self.pick(MEMORY));
        let (operator, result, operands): (&str, usize, String) = match (kind, memory) {
            (0..=2, _) => (self.word(ARITHMETIC), sort, format!("{a} {b}")),
            (3 | 4, _) => (self.word(COMPARISONS), 1, format!("{a} {b}")),
            (5, _) => (self.word("not inc dec neg"), sort, a.to_string()),
            (6, _) => (self.word("redand redor redxor"), 1, a.to_string()),
            (7, _) => ("slice", sort.div_ceil(2), format!("{a} {} {}", sort - 1, sort / 2)),
            (8, _) if sort < 4 => ("concat", sort + 1, format!("{flag} -{a}")),
            (9, _) if sort < 4 => (self.word("uext sext"), sort + 1, format!("{a} 1")),
            (10, _) => ("constd", sort, self.below(1 << sort).to_string()),
            (11, Some(memory)) => ("read", 1, format!("{memory} {flag}")),
            (12, Some(memory)) => ("write", MEMORY, format!("{memory} {flag} {other}")),
            _ => ("ite", sort, format!("{flag} {a} {b}")),
        };
        self.node(operator, result, operands);
    }

    fn model(&mut self) {
        let zeros: Vec<usize> = (1..MEMORY).map(|sort| self.node("zero", sort, String::new())).collect();
        let (mut states, mut bits): (Vec<(usize, usize)>, usize) = Default::default();
        for _ in 0..6 {
            let (sort, kind): (usize, usize) = (1 + self.below(MEMORY), self.below(8));
            bits += if sort == MEMORY { 2 } else { sort };
            if bits > MOST_BITS {
                break;
            }
            let init: usize = if sort == MEMORY { zeros[0] } else { self.pick(sort) };
            let var: usize = self.node(if kind == 7 { "input" } else { "state" }, sort, String::new());
            if kind < 5 {
                self.line(format!("init {sort} {var} {init}"));
            }
            states.extend((kind < 6).then_some((var, sort)));
        }
        (0..self.below(40)).for_each(|_| self.operation());
        for (var, sort) in states {
            let next: usize = self.pick(sort);
            self.line(format!("next {sort} {var} {next}"));
        }
        for kind in &["bad", "bad", "constraint"][self.below(2)..2 + self.below(2)] {
            let condition: usize = self.pick(1);
            self.line(format!("{kind} {condition}"));
        }
    }

    fn options(&mut self) -> Options {
        Options {
            engine: self.one_of(&[
                Engine::Auto,
                Engine::Auto,
                Engine::Pdr,
                Engine::Cfa,
                Engine::Car,
                Engine::Kind,
            ]),
            mode: self.one_of(&[Mode::Hybrid, Mode::Cube, Mode::Polytope]),
            direction: self.one_of(&[Direction::Forward, Direction::Backward]),
            proofs: self.one_of(&[Proofs::Checked, Proofs::Certified]),
            preprocess: self.below(4) > 0,
            timeout: Some(Duration::from_secs(2)),
            ..Options::default()
        }
    }
}

fn assert_certifies(system: &System, certificate: &System) {
    let bads: Vec<Term> = system.properties.iter().map(|property| property.bad).collect();
    let shared: Vec<(Term, Term)> = system.variables().map(|var| (var, var)).collect();
    let obligations: Obligations = Obligations::new(system, &bads, certificate, &shared).expect("it fits");
    for question in obligations.checks.iter().filter_map(|check| obligations.question(check)) {
        assert_eq!(is_valid(question, 1, || None), Ok(true));
    }
}

pub fn run(bytes: &[u8]) {
    let mut builder: Builder =
        Builder { bytes: bytes.iter(), text: SORTS.into(), lines: MEMORY, nodes: Default::default() };
    let (options, format): (Options, Option<Format>) =
        (builder.options(), builder.one_of(&[None, None, Some(Format::Btor2), Some(Format::BinaryAiger)]));
    builder.model();
    let text: &str = &builder.text;
    let mut model: Model = format::parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let shortest: Option<u64> = model.system.shortest_counterexample();
    if let Some(format) = format {
        let mut written: Vec<u8> = Vec::new();
        format::write_model(&mut written, &model, format).expect("the model is small");
        model = format::parse(&written).expect("what we write, we read");
    }
    let properties: Vec<usize> = (0..model.system.properties.len()).collect();
    let report: Report = check(&model.system, &properties, &options, |_| None);
    assert_eq!(report.faults().next(), None, "{options:?}\n{text}");
    match (&report.verdict, shortest) {
        (Verdict::Safe(invariant), None) => {
            let claim = invariant.claim.as_deref().filter(|claim| claim.is_inductive);
            claim
                .into_iter()
                .for_each(|claim| assert_certifies(&model.system, &model.system.certificate([claim])));
        }
        (Verdict::Unsafe(found), Some(depth)) if found.depth() >= depth => {}
        (Verdict::Unknown(_), _) => {}
        (verdict, _) => panic!("{} against {shortest:?}, {format:?}, {options:?}\n{text}", verdict.name()),
    }
}
