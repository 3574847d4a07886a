//! Random programs without undefined behaviour compute the same in Polycube's evaluator as under gcc.

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use polycube::format::c::{self, DataModel, Specification};
use polycube::system::{Simulator, Trace};
use polycube::term::Bv;

const TYPES: [&str; 13] = [
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
    "colour",
];
const CONSTANTS: [&str; 16] = [
    "0",
    "1",
    "3",
    "017",
    "255",
    "0x8000",
    "2147483647",
    "2147483648",
    "0x80000000",
    "4294967295u",
    "7L",
    "5UL",
    "0xffffffffffffffffULL",
    "'\\377'",
    "GREEN",
    "sizeof(struct record)",
];

struct Writer {
    rng: Rng,
    labels: usize,
}

impl Writer {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].into()
    }

    fn place(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 4 } else { 8 }) {
            0..=3 => self.pick(&["a", "b", "c", "g", "*p", "r.x", "r.bits", "q->y"]),
            4 => format!("t[{} & 3]", self.pure(depth - 1)),
            5 => format!("m[{} & 1][(unsigned){} % 3]", self.pure(depth - 1), self.pure(0)),
            6 => format!("rs[{} & 1].z[{} & 1]", self.pure(depth - 1), self.pure(0)),
            _ => format!("*(t + 3 - ({} & 3))", self.pure(depth - 1)),
        }
    }

    fn pure(&mut self, depth: u32) -> String {
        if depth == 0 {
            return if self.rng.u8(..3) == 0 { self.pick(&CONSTANTS) } else { self.place(0) };
        }
        let (a, b) = (self.pure(depth - 1), self.pure(depth - 1));
        let text = match self.rng.u8(..10) {
            0 => format!("{} {a}", self.pick(&["-", "~", "!", "+"])),
            1 => format!("({}){a}", self.pick(&TYPES)),
            2 => format!("{a} {} ({b} & 31)", self.pick(&["<<", ">>"])),
            3 => format!("{b} != 0 && {b} != -1 ? {a} {} {b} : 0", self.pick(&["/", "%"])),
            4 => format!("{} ? {a} : {b}", self.pure(0)),
            5 => self.place(depth),
            _ => format!(
                "{a} {} {b}",
                self.pick(&["+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"])
            ),
        };
        format!("({text})")
    }

    /// Every side effect in it is sequenced.
    fn effect(&mut self, depth: u32) -> String {
        let (place, value) = (self.place(1), self.pure(2));
        match self.rng.u8(..if depth == 0 { 5 } else { 8 }) {
            0 | 1 => format!("({place} {} {value})", self.pick(&["=", "+=", "-=", "*=", "^=", "|=", "&="])),
            2 => format!(
                "({})",
                self.pick(&["++(#)", "--(#)", "(#)++", "(#)--", "# >>= 1", "# /= 3"]).replace('#', &place)
            ),
            3 => format!("count({value}, p)"),
            4 => format!("({{ {} w = {value}; w + 1; }})", self.pick(&TYPES)),
            5 => format!(
                "({} {} {})",
                self.effect(depth - 1),
                self.pick(&["&&", "||", ","]),
                self.effect(depth - 1)
            ),
            6 => format!("({value} ? {} : {})", self.effect(depth - 1), self.effect(depth - 1)),
            _ => format!("((r = turned(rs[{value} & 1])).x + 5 * total(t, 3))"),
        }
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> String {
        if depth == 0 {
            return match self.rng.u8(..8) {
                0 if in_loop => format!("if {} {};", self.pure(1), self.pick(&["break", "continue"])),
                _ => format!("mix({});\n", self.effect(2)),
            };
        }
        self.labels += 1;
        let (kind, n, test) = (self.rng.u8(..8), self.labels, self.pure(2));
        let [a, b, c] = [(); 3].map(|()| self.statement(depth - 1, in_loop || kind < 3));
        match kind {
            0 => format!("for (int i = 0; i < 3; i++) {{ {a} mix(i); {b} }}"),
            1 => format!("{{ int n = 2; while (n--) {{ {a} {b} }} }}"),
            2 => format!("{{ int n = 2; do {{ {a} {b} }} while (--n); }}"),
            3 => format!("if {test} {{ {a} }} else {{ {b} {c} }}"),
            4 => format!(
                "switch ({test} & 7) {{ case 0: {a} default: {b} break; case 2 ... 4: {c} case GREEN + 8: mix(9); }}"
            ),
            5 => format!("{{ if {test} goto in{n}; {a} if (g) {{ {b} in{n}: {c} }} }}"),
            6 => format!("{{ int n{n} = 0; back{n}: {a} if (n{n}++ < 2) goto back{n}; }}"),
            _ => format!("{{ {} a = {}; {a} {b} }}", self.pick(&TYPES), self.pick(&CONSTANTS)),
        }
    }

    fn program(&mut self) -> String {
        let [a, b, c, g, x, y, t] = [(); 7].map(|()| self.pick(&TYPES));
        let values = [(); 9].map(|()| self.pick(&CONSTANTS));
        let body: String = (0..3).map(|_| self.statement(2, false)).collect();
        format!(
            "typedef enum {{ RED, GREEN = {}, BLUE }} colour;
            struct record {{ {x} x; {y} y; short z[2]; }};
            struct flags {{ {x} x; int bits : 5; }};
            unsigned long long hash; {g} g = {};
            {t} t[] = {{ {}, [2] = {}, 9 }}; long m[2][3] = {{ {{ 1 }}, {}, 4 }};
            void mix(unsigned long long value) {{ hash = hash * 31 + value; }}
            {y} count({x} by, {c} *at) {{ static {y} calls = 1; if (by > 2) return calls++; *at += by; return -calls; }}
            struct flags turned(struct record in) {{ struct flags out = {{ .bits = in.z[1], .x = in.y }}; return out; }}
            int total({t} *from, int n) {{ int sum = 0; for ({t} *at = from; at < from + n; at++) sum += *at; return sum; }}
            int main(void) {{
                {a} a = {}; {b} b = {}; {c} c = {}, other = 2, *p = &other;
                struct flags r = {{ {}, 29 }}; struct record rs[2] = {{ 1, 2, {{ 3, 4 }}, [1].z[1] = -5 }}, *q = rs + 1;
                {body}
                mix(a); mix(b); mix(c); mix(g); mix(*p); mix(r.x); mix(r.bits); mix(q->y); mix(t[1]); mix(m[1][1]);
                finish(hash);
            }}",
            self.pick(&["3", "-3"]), values[0], values[1], values[2], values[3], values[4], values[5], values[6], values[7],
        )
    }
}

fn under_gcc(program: &str, option: &str) -> Option<u64> {
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (folder.path().join("random.c"), folder.path().join("random"));
    let prelude =
        "int printf(const char *, ...); void finish(unsigned long long hash) { printf(\"%llu\", hash); }\n";
    std::fs::write(&source, prelude.to_owned() + program).unwrap();
    let compiler = Command::new("cc")
        .args(["-w", "-fwrapv", "-fsigned-char", option, "-o"])
        .args([&binary, &source])
        .output()
        .unwrap();
    assert!(compiler.status.success() || option == "-m32", "{}", String::from_utf8_lossy(&compiler.stderr));
    compiler
        .status
        .success()
        .then(|| String::from_utf8(Command::new(binary).output().unwrap().stdout).unwrap().parse().unwrap())
}

/// Whether the program's hash is `expected`, with no undefined behaviour on the way.
fn computes(program: &str, data_model: DataModel, expected: u64) -> bool {
    let text = format!(
        "void finish(unsigned long long hash) {{ if (hash == {expected}ULL) reach_error(); }}\n{program}"
    );
    let model = c::parse(
        Path::new("random.c"),
        text.as_bytes(),
        &Specification::Assertions,
        data_model,
        &Default::default(),
        &Default::default(),
    );
    let system = model.unwrap().system;
    let ones =
        system.inputs.iter().map(|&input| system.terms[input].sort).map(|sort| match sort.is_array() {
            true => polycube::term::Value::zero(sort),
            false => Bv::ones(sort.width).into(),
        });
    let trace = Trace::looped(Default::default(), system.inputs.clone(), vec![ones.collect()], 0, 5000);
    let bads = || system.properties.iter().map(|property| property.bad);
    let simulator = Simulator::new(&system.terms, &system.states, bads());
    simulator.play(&system.terms, &system.states, &trace, |_, tape| bads().position(|bad| tape.holds(bad)))
        == Some(0)
}

/// ILP32 is left out where gcc cannot link 32-bit programs; CI installs what that needs.
#[test]
fn random_programs_compute_the_same() {
    let scale: u64 = std::env::var("POLYCUBE_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    for seed in 0..120 * scale {
        let program = Writer { rng: Rng::with_seed(seed), labels: 0 }.program();
        let (data_model, option) = [(DataModel::Lp64, "-m64"), (DataModel::Ilp32, "-m32")][seed as usize % 2];
        let Some(expected) = under_gcc(&program, option) else { continue };
        assert!(computes(&program, data_model, expected), "seed {seed}:\n{program}");
        assert!(seed > 4 || !computes(&program, data_model, expected ^ 1));
    }
}
