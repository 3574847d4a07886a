use itertools::iproduct;

use super::*;
use crate::engine::car::Direction;
use crate::engine::pdr::{Mode, Simulation};
use crate::solver::Encoding;
use crate::system::{Abstraction, Simplification, random};

/// `POLYCUBE_TEST_SCALE` multiplies the number of systems, for longer runs.
fn agrees_with_explicit_search(options: Options, seeds: std::ops::Range<u64>) {
    let scale: u64 = std::env::var("POLYCUBE_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let (mut verdicts, mut undecided) = (Vec::new(), Vec::new());
    for seed in seeds.start * scale..seeds.end * scale {
        let system = Arc::new(random::system(seed));
        let (shortest, all) = (system.shortest_counterexample(), (0..system.properties.len()).collect_vec());
        let options = Options {
            preprocess: seed % 3 != 0,
            seed,
            timeout: Some(Duration::from_secs(120)),
            ..options.clone()
        };
        let report = check(&system, &all, &options, |_| None);
        assert_eq!(report.faults().collect_vec(), [], "seed {seed}, {options:?}");
        match (&report.verdict, shortest) {
            (Verdict::Safe(_), None) => {}
            (Verdict::Unsafe(found), Some(depth))
                if found.depth() == depth || options.engine != Engine::Bmc => {}
            (Verdict::Unknown(_), None) if matches!(options.engine, Engine::Bmc | Engine::Sim) => {}
            (Verdict::Unknown(reason), _) => undecided.push(format!("{seed}: {reason}")),
            _ => panic!("seed {seed}: {} against {shortest:?}, {options:?}", report.verdict.name()),
        }
        verdicts.push(shortest.is_some());
    }
    // Z3 may give up on products of integers, and simulation may miss a bug.
    let may_give_up =
        options.encoding == Some(Encoding::Integer) || matches!(options.engine, Engine::Sim | Engine::Cfa);
    assert!(
        undecided.len() <= if may_give_up { verdicts.len() / 20 } else { 0 },
        "{undecided:?}, {options:?}"
    );
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}

fn every_mode_and_simulation(solver: Solver, encoding: Option<Encoding>, systems: u64) {
    let simulations = [
        None,
        Some(Simulation::Ternary),
        Some(Simulation::Interval),
        Some(Simulation::Hybrid),
        Some(Simulation::None),
    ];
    for (round, (mode, simulation)) in
        (0..).zip(iproduct!([Mode::Cube, Mode::Polytope, Mode::Hybrid], simulations))
    {
        let cube_probability = (mode == Mode::Hybrid).then_some(0.5);
        let options = Options {
            engine: Engine::Pdr,
            mode,
            simulation,
            cube_probability,
            solver: Some(solver),
            encoding,
            ..Options::default()
        };
        agrees_with_explicit_search(options, round * systems..(round + 1) * systems);
    }
}

#[test]
fn pdr_on_sat() {
    every_mode_and_simulation(Solver::Sat, None, 100);
}

#[test]
fn pdr_on_z3_bit_vectors() {
    every_mode_and_simulation(Solver::Z3, Some(Encoding::BitVector), 25);
}

#[test]
fn pdr_on_z3_integers() {
    every_mode_and_simulation(Solver::Z3, Some(Encoding::Integer), 20);
}

#[test]
fn pdr_on_automata_with_invariants() {
    for (mode, seeds) in [(Mode::Hybrid, 0..150), (Mode::Polytope, 150..200), (Mode::Cube, 200..250)] {
        agrees_with_explicit_search(Options { engine: Engine::Cfa, mode, ..Options::default() }, seeds);
    }
}

#[test]
fn car_in_both_directions() {
    for direction in [Direction::Forward, Direction::Backward] {
        agrees_with_explicit_search(Options { engine: Engine::Car, direction, ..Options::default() }, 0..600);
    }
}

#[test]
fn bmc_finds_shortest_counterexamples() {
    agrees_with_explicit_search(
        Options { engine: Engine::Bmc, depth: Some(40), ..Options::default() },
        0..400,
    );
}

#[test]
fn k_induction() {
    agrees_with_explicit_search(Options { engine: Engine::Kind, ..Options::default() }, 0..400);
}

#[test]
fn simulation() {
    agrees_with_explicit_search(
        Options { engine: Engine::Sim, depth: Some(20), ..Options::default() },
        0..60,
    );
}

#[test]
fn the_default_on_one_core_and_on_sixteen() {
    for jobs in [1, 16] {
        agrees_with_explicit_search(
            Options { jobs: jobs.try_into().unwrap(), ..Options::default() },
            1000..1200,
        );
    }
}

/// Checks the evidence as a run would, and says whether it is a counterexample.
fn is_unsafe(system: &System, finding: Finding) -> bool {
    let (problem, evidence) = finding.unwrap();
    match evidence {
        Evidence::Unsafe(trace) => {
            replay(system, &[0], &problem.trace_back(trace), &Control::default()).map(|_| true).unwrap()
        }
        Evidence::Safe(mut proof) => proof.check(&Control::default()).map(|_| false).unwrap(),
    }
}

#[test]
fn abstracted_operators_and_memories() {
    let (control, mut verdicts, mut cut_short) = (Control::default(), Vec::new(), 0);
    for seed in 0..1200 {
        let mut system = if seed % 2 == 0 { random::memory(seed) } else { random::system(seed) };
        system.properties.truncate(1);
        let options = Options {
            engine: [Engine::Pdr, Engine::Kind][seed as usize / 2 % 2],
            solver: Some(Solver::Sat),
            depth: Some(20),
            ..Options::default()
        };
        let (abstraction, rounds) = (
            Abstraction::new(Problem::new(&system, &[system.properties[0].bad]), 1),
            std::cell::Cell::new(0),
        );
        // Tracking more addresses need not end, so the loop is cut short.
        let outcome = refine::refine(
            abstraction,
            if seed % 3 > 0 { Simplification::Full } else { Simplification::None },
            &control,
            |subject| {
                if rounds.replace(rounds.get() + 1) > 6 {
                    Err(Stop::Cancelled)
                } else {
                    member::chosen_engine(subject, &options, &control)
                }
            },
        );
        cut_short += usize::from(rounds.get() > 7);
        if let Ok(finding) = outcome {
            verdicts.push((is_unsafe(&system, finding), rounds.get() > 1));
            assert_eq!(verdicts.last().unwrap().0, system.shortest_counterexample().is_some(), "seed {seed}");
        }
    }
    let counts = verdicts.iter().counts();
    assert!(cut_short < 120 && counts.len() == 4 && counts.values().all(|&count| count >= 20), "{counts:?}");
}

#[test]
fn narrowed_data() {
    let (control, options, mut narrowed) = (Control::default(), Options::default(), 0);
    for seed in 0..200 {
        let system = random::data_mover(seed);
        let expected = system.shortest_counterexample().is_some();
        let exact =
            Subject::new(Problem::new(&system, &[system.properties[0].bad]).prepare(Simplification::Full));
        narrowed += exact
            .problem
            .registers
            .iter()
            .filter(|register| exact.problem.terms.width(register.var) == 2)
            .count();
        assert_eq!(
            is_unsafe(
                &system,
                exact.found(member::chosen_engine(&exact, &options, &control).unwrap()).unwrap()
            ),
            expected,
            "seed {seed}"
        );
        if let Some(least) = refine::with_least_data(
            &Problem::new(&system, &[system.properties[0].bad]).prepare(Simplification::None),
        ) {
            let evidence =
                member::Member::Swarm.solve(&least, &Options { depth: Some(5), ..options.clone() }, &control);
            assert!(
                evidence
                    .map_or(true, |evidence| is_unsafe(&system, least.found(evidence).unwrap()) && expected),
                "seed {seed}"
            );
        }
    }
    assert!(narrowed > 100, "{narrowed}");
}

#[test]
fn retimed_registers() {
    let (control, mut merged) = (Control::default(), 0);
    for seed in 0..400 {
        let system = random::retimed(seed);
        let subject =
            Subject::new(Problem::new(&system, &[system.properties[0].bad]).prepare(Simplification::Full));
        merged += usize::from(
            subject.problem.facts.iter().any(|&fact| subject.problem.terms.cone([fact]).len() > 4),
        );
        let evidence = member::chosen_engine(&subject, &Options::default(), &control).unwrap();
        assert_eq!(
            is_unsafe(&system, subject.found(evidence).unwrap()),
            system.shortest_counterexample().is_some(),
            "seed {seed}"
        );
    }
    assert!(merged > 30, "{merged}");
}

/// A lock whose sixteen stages each want another byte, and which a wrong one resets. Blind walks never open it.
#[test]
fn the_guided_search_follows_a_series_of_rare_events() {
    let mut system = System::default();
    let key = system.add_input(crate::term::Sort::bits(8), "key");
    let terms = &mut system.terms;
    let (stage, zero) = (terms.var(crate::term::Sort::bits(8), "stage"), terms.number(8, 0));
    let next = (0..16).fold(zero, |otherwise, number| {
        let [here, wanted, then] =
            [number, number * 37 + 11, number + 1].map(|value| terms.number(8, value % 256));
        let parts = [terms.eq(stage, here), terms.eq(key, wanted)];
        let opens = terms.all(parts);
        terms.ite(opens, then, otherwise)
    });
    let last = terms.number(8, 16);
    system.properties.push(crate::system::Property::new(terms.eq(stage, last)));
    system.states.push(crate::system::State { var: stage, init: Some(zero), next: Some(next) });
    assert!(explores(&system, 20_000));
}

fn subject_of(system: &System) -> Subject {
    Subject::new({
        let mut problem = Problem::new(system, &[system.properties[0].bad]);
        problem.expand_arrays(8);
        problem.prepare(Simplification::None)
    })
}

fn explores(system: &System, rounds: usize) -> bool {
    let (subject, control) = (subject_of(system), Control::default());
    let bits = subject.blast(&Options::default(), &control).unwrap();
    let found = crate::engine::explore::Explorer::new(&bits, 1).run_for(rounds, &control).unwrap();
    found.is_some_and(|evidence| is_unsafe(system, subject.found(evidence).unwrap()))
}

#[test]
fn the_guided_search_finds_only_real_counterexamples_and_most_of_them() {
    let (mut found, mut all) = (0, 0);
    for seed in 0..400 {
        let mut system = random::system(seed);
        system.properties.truncate(1);
        let (expected, got) = (system.shortest_counterexample().is_some(), explores(&system, 50));
        assert!(expected || !got, "seed {seed}");
        (found, all) = (found + usize::from(got), all + usize::from(expected));
    }
    assert!(all > 50 && 10 * found > 9 * all, "{found} of {all}");
}

/// Narrowing gives `mode` a newer variable than `x`, so the registers are no longer in the order of their handles.
#[test]
fn invariants_are_found_beside_a_narrowed_register() {
    let text = "1 sort bitvec 1\n2 sort bitvec 8\n3 input 2 key\n4 zero 2\n5 state 2 mode\n6 next 2 5 3\n\
        7 state 2 x\n8 init 2 7 4\n9 constd 2 2\n10 one 2\n11 eq 1 5 9\n12 eq 1 5 10\n\
        13 or 1 11 12\n14 add 2 7 9\n15 ite 2 13 14 7\n16 next 2 7 15\n17 sort bitvec 2\n18 zero 17\n\
        19 state 17 pc\n20 init 17 19 18\n21 one 17\n22 ones 17\n23 eq 1 7 10\n24 eq 1 19 18\n\
        25 ite 17 23 22 21\n26 ite 17 24 21 25\n27 next 17 19 26\n28 eq 1 19 22\n29 bad 28\n";
    let system = crate::format::parse(text.as_bytes()).unwrap().system;
    let report = check(&system, &[0], &Options { engine: Engine::Cfa, ..Options::default() }, |_| None);
    assert_eq!((report.verdict.name(), report.faults().next()), ("safe", None));
}
