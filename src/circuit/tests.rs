use fastrand::Rng;

use super::*;
use crate::control::Control;
use crate::term::random::Generator;
use crate::term::{Bv, Tape, Terms};

/// A circuit over six free variables, so that 64 lanes are its truth table, and that table for each variable.
pub fn random_circuit(rng: &mut Rng, gates: usize) -> (Circuit, Vec<u64>) {
    let mut circuit = Circuit::default();
    let column = |bit: u32| (0..64).fold(0, |table, row: u64| table | (row >> bit & 1) << row);
    let mut made: Vec<(Lit, u64)> =
        (0..6).map(|bit| (circuit.free(), column(bit))).chain([(Lit::FALSE, 0)]).collect();
    for _ in 0..gates {
        let [(a, x), (b, y), (c, z)] = [0; 3].map(|_| {
            let (lit, table) = made[made.len() - 1 - rng.usize(..made.len()).min(rng.usize(..made.len()))];
            if rng.bool() { (lit, table) } else { (!lit, !table) }
        });
        made.push(match rng.u8(..4) {
            0 => (circuit.xor(a, b), x ^ y),
            1 => (circuit.ite(a, b, c), x & y | !x & z),
            _ => (circuit.and(a, b), x & y),
        });
    }
    let mut tables = vec![0; circuit.size()];
    (0..6).for_each(|bit| tables[bit + 1] = column(bit as u32));
    circuit.simulate(&mut tables);
    assert!(made.iter().all(|(lit, table)| lit.lanes(&tables) == *table), "hashing changed a function");
    (circuit, tables)
}

#[test]
fn blasting_agrees_with_the_evaluator() {
    for seed in 0..3000 {
        let (mut terms, mut random) = (
            Terms::default(),
            Generator::new(seed, if seed % 20 == 0 { &[1, 33, 66] } else { &[1, 2, 3, 5, 8] }),
        );
        let vars = random.variables(&mut terms, 3);
        let width = random.width();
        let root = random.term(&mut terms, width, 3);
        let (mut circuit, mut blaster) = (Circuit::default(), Blaster::default());
        let bits = blaster.blast(&terms, root, &mut circuit, &Control::default()).unwrap();
        let (mut tape, mut values) = (Tape::new(&terms, [root]), vec![0; circuit.size()]);
        for _ in 0..16 {
            random.assign(&terms, &vars, &mut tape);
            for &var in &vars {
                (0..)
                    .zip(blaster.get(var).unwrap_or_default())
                    .for_each(|(i, lit)| values[lit.var()] = tape.bv(var).bit(i).into());
            }
            circuit.simulate(&mut values);
            assert_eq!(
                Bv::from_bits(bits.iter().map(|bit| bit.lanes(&values) & 1 == 1)),
                tape.bv(root),
                "{}",
                terms.text(root)
            );
        }
    }
}

#[test]
fn elimination_leaves_each_variable_a_function_of_earlier_ones() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let (circuit, tables) = random_circuit(&mut rng, 30);
        let frozen: Vec<Lit> = (0..3).map(|_| Lit::of(rng.usize(..circuit.size()))).collect();
        let cnf = Cnf::simplified(&circuit, frozen.iter().copied(), &Control::default()).unwrap();
        assert!(frozen.iter().all(|&lit| cnf.get(lit).is_some()));
        let kept: Vec<u64> = (0..circuit.size())
            .filter(|&var| cnf.get(Lit::of(var)).is_some())
            .map(|var| tables[var])
            .collect();
        let mut forced = vec![0; cnf.vars()];
        for clause in cnf.clauses_from(7) {
            let own = *clause.iter().max().unwrap();
            let others = clause.iter().filter(|&&lit| lit != own).fold(0, |any, lit| any | lit.lanes(&kept));
            assert_eq!(others | own.lanes(&kept), u64::MAX, "a clause is false");
            forced[own.var()] |= !others;
        }
        assert!(forced[7..].iter().all(|&rows| rows == u64::MAX), "a variable is left free");
    }
}
