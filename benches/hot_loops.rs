//! Micro-benchmarks of the hot loops: `cargo bench`.

use std::fmt::Write;

use divan::Bencher;
use polycube::circuit::{Cnf, Lit, Netlist};
use polycube::control::Control;
use polycube::domain::{Domain, SetSimulator};
use polycube::solver::sat::Solver;
use polycube::system::{Problem, Simplification, Simulator};
use polycube::term::Tape;

fn main() {
    divan::main();
}

/// A ring of 16-bit registers, each of which adds, mixes or keeps its neighbour.
fn ring(registers: usize) -> String {
    let mut text: String = "1 sort bitvec 1\n2 sort bitvec 16\n3 input 2 data\n4 one 2\n".into();
    let state = |index: usize| -> usize { 5 + index % registers };
    (0..registers).for_each(|index| writeln!(text, "{} state 2 r{index}", state(index)).unwrap());
    for index in 0..registers {
        let ([own, other], [a, b, c, d, e, f]) =
            ([state(index), state(index + 1)], std::array::from_fn(|k| 5 + registers + 6 * index + k));
        writeln!(text, "{a} add 2 {own} {other}\n{b} xor 2 {other} 3\n{c} ult 1 {own} 3\n{d} ite 2 {c} {a} {b}\n{e} next 2 {own} {d}\n{f} init 2 {own} 4").unwrap();
    }
    text + &format!("{0} redand 1 5\n{1} bad {0}\n", 5 + 7 * registers, 6 + 7 * registers)
}

fn problem(registers: usize) -> Problem {
    let system = polycube::format::parse(ring(registers).as_bytes()).unwrap().system;
    Problem::new(&system, &[system.properties[0].bad]).prepare(Simplification::None)
}

fn netlist(registers: usize) -> Netlist {
    Netlist::new(&problem(registers), false, &Control::default()).unwrap()
}

#[divan::bench(args = [100, 10_000])]
fn read_btor2(bencher: Bencher, registers: usize) {
    let text: String = ring(registers);
    bencher.bench_local(|| polycube::format::parse(text.as_bytes()));
}

#[divan::bench(args = [10, 1000], max_time = 2)]
fn bit_blast(bencher: Bencher, registers: usize) {
    let problem: Problem = problem(registers);
    bencher.bench_local(|| Netlist::new(&problem, false, &Control::default()));
}

#[divan::bench(args = [10, 1000], max_time = 2)]
fn eliminate_variables(bencher: Bencher, registers: usize) {
    let netlist: Netlist = netlist(registers);
    bencher.bench_local(|| Cnf::simplified(&netlist.circuit, netlist.roots(), &Control::default()));
}

/// A query's cost should follow its cone, not the size of the design.
#[divan::bench(args = [10, 1000])]
fn relative_induction_query(bencher: Bencher, registers: usize) {
    let (netlist, control): (Netlist, Control) = (netlist(registers), Control::default());
    let (cnf, mut solver) =
        (Cnf::simplified(&netlist.circuit, netlist.roots(), &control).unwrap(), Solver::default());
    let (next, outside): (Vec<Lit>, Vec<Lit>) = netlist.latches[..8]
        .iter()
        .map(|latch| (cnf.get(latch.next).unwrap(), !cnf.get(latch.lit).unwrap()))
        .unzip();
    solver.load(&cnf);
    bencher.bench_local(|| solver.solve(&cnf, &next, &[&outside], &control));
}

#[divan::bench(args = [10, 1000])]
fn simulate_one_step(bencher: Bencher, registers: usize) {
    let problem: Problem = problem(registers);
    let mut simulator: Simulator = Simulator::new(&problem.terms, &problem.states(), [problem.bad]);
    bencher.bench_local(|| (simulator.tape.run(), simulator.advance()));
}

#[divan::bench(args = [Domain::Ternary, Domain::Interval, Domain::Hybrid])]
fn simulate_a_set(bencher: Bencher, domain: Domain) {
    let problem: Problem = problem(100);
    let point: Tape = Tape::new(&problem.terms, problem.roots());
    let simulator = || SetSimulator::new(&problem.terms, problem.roots(), &point, domain);
    bencher.with_inputs(simulator).bench_local_refs(|simulator| simulator.widen(problem.inputs[0], None));
}
