use itertools::iproduct;

use super::*;
use crate::term::random::{BINARY, Generator};
use crate::term::{Bv, Op, Sort, Tape, Terms};

const DOMAINS: [Domain; 3] = [Domain::Ternary, Domain::Interval, Domain::Hybrid];

/// Every pattern and every range, wrapping ones included, each with the words that it must hold.
fn all_sets(width: u32) -> Vec<(WordSet, Vec<Bv>)> {
    let size = 1i128 << width;
    let patterns = iproduct!(0..size as u128, 0..size as u128)
        .filter(|(ones, unknown)| ones & unknown == 0)
        .map(|(ones, unknown)| {
            let members = (0..size as u64).filter(|&word| u128::from(word) & !unknown == ones);
            (
                WordSet::matching(width, Ternary { ones, unknown }),
                members.map(|word| Bv::new(width, word)).collect(),
            )
        });
    let ranges = iproduct!(0..size, 0..size).map(|(low, span)| {
        (
            WordSet::within(width, low, low + span),
            (low..=low + span).map(|word| Bv::new(width, word as u64)).collect(),
        )
    });
    patterns.chain(ranges).collect()
}

#[test]
fn every_operation_covers_every_result_at_small_widths() {
    for (width, domain) in iproduct!(1..=3, DOMAINS) {
        let sets = all_sets(width);
        let slices = iproduct!(0..width, 1..=width)
            .filter(|(low, taken)| low + taken <= width)
            .map(|(low, taken)| (Op::Slice(low), taken));
        let others = [
            (Op::Not, width),
            (Op::Eq, 1),
            (Op::Ult, 1),
            (Op::Slt, 1),
            (Op::Concat, 2 * width),
            (Op::Sext, width + 2),
        ];
        for (op, result_width) in BINARY.map(|op| (op, width)).into_iter().chain(others).chain(slices) {
            for ((a, xs), (b, ys)) in iproduct!(&sets, &sets[..if op.arity() == 1 { 1 } else { sets.len() }])
            {
                let result = WordSet::apply(domain, op, result_width, a.seen_by(domain), b.seen_by(domain));
                for (x, y) in iproduct!(xs, ys) {
                    assert!(
                        result.contains(&Bv::apply(op, result_width, x, y)),
                        "{domain:?} {op:?} {x:?} {y:?} in {a:?} {b:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn simulation_covers_the_points_of_a_set() {
    for (seed, domain) in iproduct!(0..2000, DOMAINS) {
        let (mut terms, mut random) = (Terms::default(), Generator::new(seed, &[1, 4, 32, 64, 125, 130]));
        let vars = random.variables(&mut terms, 3);
        let width = random.width();
        let root = random.term(&mut terms, width, 3);
        let mut tape = Tape::new(&terms, vars.iter().copied().chain([root]));
        let points: Vec<(Vec<Bv>, Bv)> = (0..3)
            .map(|_| {
                random.assign(&terms, &vars, &mut tape);
                (vars.iter().map(|&var| tape.bv(var)).collect(), tape.bv(root))
            })
            .collect();
        let mut simulator = SetSimulator::new(&terms, [root], &tape, domain);
        for (i, &var) in vars.iter().enumerate() {
            let hull = (terms.width(var) <= WIDEST).then(|| {
                points.iter().map(|point| WordSet::exactly(&point.0[i])).reduce(WordSet::join).unwrap()
            });
            simulator.widen(var, hull);
        }
        assert!(
            simulator.get(root).is_none_or(|set| points.iter().all(|point| set.contains(&point.1))),
            "{}",
            terms.text(root)
        );
    }
}

/// Welp and Kuehlmann's example: is `(x1 - x2 + 2) & (y1 | y2)` between -1 and 1 on the whole set?
#[test]
fn only_hybrid_simulation_decides_the_slides_example() {
    let mut terms = Terms::default();
    let [x1, x2, y1, y2] = ["x1", "x2", "y1", "y2"].map(|name| terms.var(Sort::bits(4), name));
    let (two, minus_one) = (terms.number(4, 2), terms.constant(Bv::ones(4)));
    let difference = terms.binary(Op::Sub, x1, x2);
    let (sum, either) = (terms.binary(Op::Add, difference, two), terms.or(y1, y2));
    let e1 = terms.and(sum, either);
    let (bad, uncovered) = (terms.less(e1, two, true), terms.at_most(minus_one, e1, true));
    let target = terms.and(bad, uncovered);
    let mut point = Tape::new(&terms, [target]);
    [(x1, 1), (y2, 8)].into_iter().for_each(|(var, value)| point.set(var, Bv::new(4, value).into()));
    point.run();
    let sets = [
        (x1, WordSet::within(4, 1, 5)),
        (x2, WordSet::within(4, 0, 3)),
        (y1, WordSet::matching(4, Ternary { ones: 0, unknown: 0b1001 })),
        (y2, WordSet::matching(4, Ternary { ones: 0b1000, unknown: 0b0001 })),
    ];
    let succeeds = DOMAINS.map(|domain| {
        let mut simulator = SetSimulator::new(&terms, [target], &point, domain);
        sets.iter().for_each(|&(var, set)| simulator.widen(var, Some(set)));
        simulator.get(target).and_then(WordSet::only) == Some(1)
    });
    assert_eq!(succeeds, [false, false, true]);
}
