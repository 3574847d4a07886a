use fastrand::Rng;

use super::*;
use crate::circuit::Circuit;
use crate::circuit::tests::random_circuit;
use crate::solver::Cadical;

#[test]
fn random_query_sequences_agree_with_truth_tables() {
    let (mut rng, control) = (Rng::with_seed(1), Control::default());
    for _ in 0..1500 {
        let (circuit, tables) = random_circuit(&mut rng, 40);
        let (mut cnf, mut solver, mut allowed) =
            (Cnf::simplified(&circuit, [], &control).unwrap(), Solver::default(), u64::MAX);
        for _ in 0..30 {
            let mut draw = |most: usize| -> (Vec<Lit>, Vec<u64>) {
                let lits = (0..rng.usize(1..=most)).map(|_| Lit(rng.u32(..2 * circuit.size() as u32)));
                lits.map(|lit| (cnf.encode(&circuit, lit), lit.lanes(&tables))).unzip()
            };
            let ((assumptions, assumed), (clause, alternatives), (pinned, _)) = (draw(4), draw(4), draw(6));
            let either = alternatives.iter().fold(0, |any, table| any | table);
            match rng.u8(..10) {
                0 => {
                    solver.add_clause(&cnf, &clause);
                    allowed &= either;
                }
                1 => solver.pin_domain(&cnf, &pinned),
                2 => solver = solver.clone(),
                3 => solver.pack(),
                _ => {}
            }
            let temporary = rng.bool();
            let rows = |used: &dyn Fn(Lit) -> bool| {
                let start = allowed & if temporary { either } else { u64::MAX };
                assumptions
                    .iter()
                    .zip(&assumed)
                    .filter(|pair| used(*pair.0))
                    .fold(start, |rows, pair| rows & pair.1)
            };
            let satisfiable =
                solver.solve(&cnf, &assumptions, &[&clause[..]][..usize::from(temporary)], &control).unwrap();
            assert_eq!(satisfiable, rows(&|_| true) != 0);
            if satisfiable {
                let free = (1..=6)
                    .filter_map(|var| Some(Lit::of(var).flip_if(!solver.value(cnf.get(Lit::of(var))?)?)));
                let completions = free.fold(u64::MAX, |rows, lit| rows & lit.lanes(&tables));
                assert_eq!(completions & !rows(&|_| true), 0, "some completion of the model fails");
            } else {
                assert_eq!(rows(&|lit| solver.failed(lit)), 0, "the core is satisfiable");
            }
        }
    }
}

/// Hard enough for restarts, the exact order and clean-ups in the middle of a query.
#[test]
fn hard_random_formulas_agree_with_cadical() {
    let (mut rng, control, mut answers) = (Rng::with_seed(2), Control::default(), Vec::new());
    for _ in 0..6 {
        let (mut circuit, mut cnf) = (Circuit::default(), Cnf::default());
        let vars: Vec<Lit> = (0..190).map(|_| circuit.free()).collect();
        assert!(vars.iter().all(|&var| cnf.encode(&circuit, var) == var));
        let mut draw = |count| {
            (0..count).map(|_| vars[rng.usize(..vars.len())].flip_if(rng.bool())).collect::<Vec<Lit>>()
        };
        let (mut ours, mut theirs) = (Solver::default(), Cadical::new(&control));
        for clause in (0..770).map(|_| draw(3)) {
            ours.add_clause(&cnf, &clause);
            theirs.add_clause(&circuit, &clause);
        }
        for _ in 0..5 {
            let (assumptions, temporary) = (draw(1), (0..30).map(|_| draw(3)).collect::<Vec<_>>());
            let gates: Vec<Lit> =
                temporary.iter().map(|clause| circuit.any(clause)).chain(assumptions.clone()).collect();
            let temporary: Vec<&[Lit]> = temporary.iter().map(Vec::as_slice).collect();
            answers.push(ours.solve(&cnf, &assumptions, &temporary, &control).unwrap());
            assert_eq!(answers.last(), Some(&theirs.solve(&circuit, &gates).unwrap()));
        }
    }
    assert!(answers.contains(&true) && answers.contains(&false));
}

#[test]
fn restarts_follow_the_luby_sequence() {
    assert_eq!((0..15).map(luby).collect::<Vec<u64>>(), [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]);
}
