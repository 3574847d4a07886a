use std::sync::Arc;

use itertools::iproduct;

use super::*;
use crate::system::{Problem, System, Usage};
use crate::term::random::Generator;
use crate::term::{Op, Sort, Tape};

/// Rewrites `condition` as the engines would see it, and takes the readings from it.
fn prepare(terms: Terms, vars: &[Term], condition: Term) -> (Problem, Arc<Usage>) {
    let problem = Problem::new(&System { terms, inputs: vars.to_vec(), ..System::default() }, &[condition]);
    let usage = Arc::new(Usage::of(&problem));
    (problem, usage)
}

#[test]
fn both_encodings_agree_with_the_evaluator_at_the_edges() {
    let mut decided = 0;
    for (seed, encoding) in iproduct!(0..500, [Encoding::BitVector, Encoding::Integer]) {
        let (mut terms, mut random) = (
            Terms::default(),
            Generator::new(seed, if seed % 2 == 0 { &[1, 3, 4] } else { &[1, 8, 32, 64, 70] }),
        );
        let vars = random.variables(&mut terms, 3);
        let raw = random.term(&mut terms, 1, 4);
        let (mut problem, usage) = prepare(terms, &vars, raw);
        let (mut smt, mut tape) = (
            Smt::new(&[encoding], &usage, &Control::default()),
            Tape::new(&problem.terms, vars.iter().copied().chain([raw])),
        );
        smt.retries = 0;
        for _ in 0..3 {
            random.assign(&problem.terms, &vars, &mut tape);
            let point: Vec<Term> = vars.iter().map(|&var| problem.terms.equals(var, tape.bv(var))).collect();
            for truth in [false, true] {
                let claim = problem.terms.literal(problem.bad, truth);
                let answer = smt.check(&problem.terms, &point, &[claim]).unwrap();
                decided += usize::from(answer != Answer::Unknown);
                assert_ne!(
                    answer,
                    if truth == tape.holds(raw) { Answer::Unsat } else { Answer::Sat },
                    "{encoding:?} {}",
                    problem.terms.text(raw)
                );
            }
        }
    }
    assert!(decided > 5700, "only {decided} of 6000 were decided");
}

/// Conjunctions of polynomial equations exercise the algebraic lemmas, which must never lose a model.
#[test]
fn polynomial_equations_agree_with_exhaustive_search() {
    for seed in 0..400 {
        let (mut terms, mut random) = (Terms::default(), Generator::new(seed, &[3, 3, 3, 2]));
        random.operators = vec![Op::Add, Op::Sub, Op::Mul, Op::Mul, Op::Mul, Op::Sdiv];
        let vars = random.variables(&mut terms, 3);
        let equations = [true, true, false].map(|truth| {
            let [a, b] = [2, 2].map(|depth| random.term(&mut terms, 3, depth));
            let equation = terms.eq(a, b);
            terms.literal(equation, truth)
        });
        let raw = terms.all(equations);
        let (problem, usage) = prepare(terms, &vars, raw);
        let mut tape = Tape::new(&problem.terms, [raw]);
        let mut holds = |values: Vec<Bv>| {
            vars.iter().zip(values).for_each(|(&var, value)| tape.set(var, value.into()));
            tape.run();
            tape.holds(raw)
        };
        let satisfiable = (0..512).any(|code| {
            holds((0..3).map(|i| Bv::new(problem.terms.width(vars[i]), code >> (3 * i))).collect())
        });
        let mut smt = Smt::new(&[Encoding::Integer], &usage, &Control::default());
        smt.retries = 0;
        match smt.check(&problem.terms, &[problem.bad], &[]).unwrap() {
            Answer::Sat => assert!(holds(vars.iter().map(|&var| smt.value(&problem.terms, var)).collect())),
            answer => assert!(answer == Answer::Unknown || !satisfiable, "{}", problem.terms.text(raw)),
        }
    }
}

#[test]
fn algebra_proves_a_64_bit_identity_without_multiplying() {
    let mut terms = Terms::default();
    let vars @ [x, y, z] = ["x", "y", "z"].map(|name| terms.var(Sort::bits(64), name));
    let mut square_of = |root: Term, square: Term| {
        let product = terms.binary(Op::Mul, root, root);
        terms.eq(product, square)
    };
    let before = square_of(x, y);
    let (twice, next) = (terms.binary(Op::Add, x, x), terms.binary(Op::Add, x, z));
    let sum = terms.binary(Op::Add, twice, z);
    let (gain, product) = (terms.binary(Op::Mul, sum, z), terms.binary(Op::Mul, next, next));
    let grown = terms.binary(Op::Add, y, gain);
    let broken = terms.differ(product, grown);
    let raw = terms.and(before, broken);
    let (problem, usage) = prepare(terms, &vars, raw);
    let mut smt = Smt::new(&[Encoding::Integer], &usage, &Control::default());
    smt.precision = Precision::Relaxed;
    assert_eq!(smt.check(&problem.terms, &[problem.bad], &[]), Ok(Answer::Unsat));
}
