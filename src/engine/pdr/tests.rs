use itertools::{Itertools, iproduct};

use super::*;
use crate::system::{Problem, State, System, Usage};
use crate::term::random::Generator;
use crate::term::{Bv, Tape, Terms};

/// The unit must hold the point, and each of its states must satisfy the condition for some input.
#[test]
fn projection_and_expansion_stay_inside_the_predecessors() {
    let mut grown = 0;
    for seed in 0..2500 {
        let (mut terms, mut random) = (Terms::default(), Generator::new(seed, &[1, 3, 4, 4]));
        let vars = random.variables(&mut terms, 3);
        let raw = random.term(&mut terms, 1, 4);
        let states = vars[..2].iter().map(|&var| State { var, init: None, next: Some(var) }).collect();
        let problem = Arc::new(Problem::new(
            &System { terms, inputs: vec![vars[2]], states, ..System::default() },
            &[raw],
        ));
        let (condition, mut atoms) =
            (problem.bad, Atoms::new(problem.clone(), Arc::new(Usage::of(&problem))));
        let mut point = Tape::new(&problem.terms, vars.iter().copied().chain([condition]));
        random.assign(&problem.terms, &vars, &mut point);
        if !point.holds(condition) {
            continue;
        }
        let mut units: Vec<Unit> = [Mode::Hybrid, Mode::Polytope]
            .map(|mode| project::project(&mut atoms, &mut point.clone(), condition, mode).unwrap())
            .into();
        for (kind, simulation) in iproduct!(
            [Kind::Cube, Kind::Polytope],
            [Simulation::Ternary, Simulation::Interval, Simulation::Hybrid]
        ) {
            units.push(expand::expand(
                &mut atoms,
                &point,
                condition,
                kind,
                &Config { simulation: Some(simulation), ..Config::default() },
            ));
        }
        let regions = units.iter().map(|unit| atoms.conjunction(unit)).collect_vec();
        let terms = &atoms.problem.terms;
        assert!(!terms.support(regions.iter().copied()).contains(&vars[2]), "an input is left, seed {seed}");
        point.extend(terms, regions.iter().copied());
        assert!(regions.iter().all(|&region| point.holds(region)), "the point is lost, seed {seed}");
        let values = |i: usize| {
            (0..1 << terms.width(vars[i]))
                .map(move |word| (i, word))
                .map(|(i, word)| (vars[i], Bv::new(terms.width(vars[i]), word)))
        };
        for (x, y) in iproduct!(values(0), values(1)) {
            let reaches = values(2).any(|input| {
                [x.clone(), y.clone(), input]
                    .into_iter()
                    .for_each(|(var, value)| point.set(var, value.into()));
                point.run();
                point.holds(condition)
            });
            grown += usize::from(point.holds(regions[0]));
            assert!(
                reaches || !regions.iter().any(|&region| point.holds(region)),
                "seed {seed}: {}",
                terms.text(condition)
            );
        }
    }
    assert!(grown > 20_000, "projections hardly grow: {grown}");
}
