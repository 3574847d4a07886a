use num_bigint::BigInt;

use super::random::{BINARY, Generator, value};
use super::*;

#[test]
fn rewriting_keeps_every_value() {
    for seed in 0..20_000 {
        let (mut terms, mut random) = (
            Terms::default(),
            Generator::new(seed, [&[1, 1, 2][..], &[1, 3, 4, 8], &[1, 8, 32, 64, 70]][seed as usize % 3]),
        );
        let vars = random.variables(&mut terms, 3);
        let width = random.width();
        let raw = random.term(&mut terms, width, 4);
        terms.rewriting = true;
        let rewritten = terms.substitute(raw, &mut TermMap::default());
        let mut tape = Tape::new(&terms, [raw, rewritten]);
        for _ in 0..12 {
            random.assign(&terms, &vars, &mut tape);
            assert_eq!(
                tape.get(raw),
                tape.get(rewritten),
                "{} became {}",
                terms.text(raw),
                terms.text(rewritten)
            );
        }
    }
}

#[test]
fn words_and_big_integers_agree() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let (op, width) = (BINARY[rng.usize(..BINARY.len())], rng.u32(1..=64));
        let (a, b) = (value(width, &mut rng), value(width, &mut rng));
        let signed = matches!(op, Op::Sdiv | Op::Srem | Op::Ashr);
        let wide =
            [a.read(signed), b.read(signed && op != Op::Ashr)].map(|number| Bv::from_int(130, &number));
        assert_eq!(
            Bv::apply(op, width, &a, &b),
            Bv::apply(op, 130, &wide[0], &wide[1]).slice(0, width),
            "{op:?} {a:?} {b:?}"
        );
    }
}

#[test]
fn derived_operators_match_integer_arithmetic() {
    let mut terms = Terms::default();
    let [a, b] = ["a", "b"].map(|name| terms.var(Sort::bits(5), name));
    let flags =
        [Op::Add, Op::Sub, Op::Mul].map(|op| [false, true].map(|signed| terms.overflows(op, a, b, signed)));
    let (modulo, left, right) = (terms.modulo(a, b), terms.rotate(a, b, true), terms.rotate(a, b, false));
    let mut tape = Tape::new(&terms, flags.into_iter().flatten().chain([modulo, left, right]));
    for (x, y) in itertools::iproduct!(0..32u64, 0..32u64) {
        tape.set(a, Bv::new(5, x).into());
        tape.set(b, Bv::new(5, y).into());
        tape.run();
        for (signed, range) in [(false, 0..32), (true, -16..16)] {
            let [p, q] = [x, y].map(|word| i64::try_from(Bv::new(5, word).read(signed)).unwrap());
            for (flag, exact) in flags.iter().zip([p + q, p - q, p * q]) {
                assert_eq!(tape.holds(flag[usize::from(signed)]), !range.contains(&exact));
            }
            if signed {
                assert_eq!(
                    tape.bv(modulo).signed(),
                    if q == 0 { p } else { num_integer::Integer::mod_floor(&p, &q) }.into()
                );
            }
        }
        assert_eq!(tape.bv(left), Bv::new(5, (x | x << 5) >> (5 - y % 5)));
        assert_eq!(tape.bv(right), Bv::new(5, (x | x << 5) >> (y % 5)));
    }
}

#[test]
fn faces_and_congruences_never_wrap() {
    for seed in 0..3000 {
        let (mut terms, mut random) = (Terms::default(), Generator::new(seed, &[3, 3, 8, 64]));
        terms.rewriting = true;
        let vars = random.variables(&mut terms, 1 + seed as usize % 3);
        let part = |sum: Linear, &term| {
            sum.plus(&random.rng.i32(-2..=2).into(), &Reading { term, signed: random.rng.bool() }.into())
        };
        let form = vars.iter().fold(Linear::default(), part).shifted(random.rng.i32(-9..=9));
        let modulus = BigInt::from(random.rng.u32(2..=9));
        let (face, congruence) = (form.at_most_zero(&mut terms), form.divisible_by(&mut terms, &modulus));
        let mut tape = Tape::new(&terms, vars.iter().copied().chain([face, congruence]));
        for _ in 0..20 {
            random.assign(&terms, &vars, &mut tape);
            let exact = form.evaluate(|reading| tape.bv(reading.term).read(reading.signed));
            assert_eq!(tape.holds(face), exact <= BigInt::ZERO, "{form:?}");
            assert_eq!(tape.holds(congruence), exact % &modulus == BigInt::ZERO, "{form:?} mod {modulus}");
        }
    }
}

#[test]
fn a_chain_of_a_million_terms_needs_no_deep_stack() {
    let mut terms = Terms::default();
    let x = terms.var(Sort::bits(32), "x");
    let sum = (0..1_000_000).fold(x, |sum, _| terms.binary(Op::Add, sum, x));
    terms.rewriting = true;
    let three = terms.number(32, 3);
    let folded = terms.substitute(sum, &mut TermMap::from_iter([(x, three)]));
    assert_eq!(terms.value(folded), Some(&Bv::new(32, 3_000_003)));
    assert!(terms.text(sum).len() < 10_000);
}
