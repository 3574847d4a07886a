//! Expansion by simulation: a point grows for as long as the whole set still simulates to the target.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::atoms::{Atom, Atoms, Unit};
use super::specialise::Kind;
use super::{Config, Mode, Simulation};
use crate::domain::{Domain, SetSimulator, Ternary, WIDEST, WordSet};
use crate::term::{Bv, Linear, Reading, Tape, Term, TermSet};

/// A cube or a box around `point` on which `condition` holds, with the inputs as they are there.
pub fn expand(atoms: &mut Atoms, point: &Tape, condition: Term, kind: Kind, config: &Config) -> Unit {
    let domain: Option<Domain> = match (config.simulation, config.mode) {
        (Some(Simulation::None), _) => None,
        (Some(Simulation::Ternary), _) | (None, Mode::Cube) => Some(Domain::Ternary),
        (Some(Simulation::Interval), _) | (None, Mode::Polytope) => Some(Domain::Interval),
        (Some(Simulation::Hybrid), _) | (None, Mode::Hybrid) => Some(Domain::Hybrid),
    };
    let mut simulator: Option<SetSimulator> =
        domain.map(|domain| SetSimulator::new(&atoms.problem.terms, [condition], point, domain));
    let mut fits = |var: Term, set: Option<WordSet>| {
        simulator.as_mut().is_some_and(|simulator| simulator.try_widen(var, set, condition))
    };
    let inputs: TermSet = atoms.problem.inputs.iter().copied().collect();
    let mut registers: Vec<Term> = atoms.problem.terms.support([condition]);
    registers.retain(|&var| !inputs.contains(&var) && !fits(var, None));

    let mut unit: Unit = Unit::new();
    for var in registers {
        let value: Bv = point.bv(var);
        let as_number: bool = kind == Kind::Polytope
            && value.width() > 1
            && (config.mode == Mode::Polytope || atoms.usage.is_arithmetic(var));
        if as_number {
            let reading: Reading = atoms.usage.reading(&atoms.problem.terms, var);
            let (low, high): (BigInt, BigInt) =
                grow_range(&value, reading.signed, reading.range(&atoms.problem.terms), |set| {
                    fits(var, Some(set))
                });
            let word: Linear = reading.into();
            unit.extend(
                [word.negated().shifted(low), word.shifted(-high)]
                    .iter()
                    .filter_map(|face| atoms.face(face).ok()),
            );
        } else {
            let fixed: Vec<u32> = grow_cube(&value, |set| fits(var, Some(set)));
            unit.extend(
                fixed
                    .into_iter()
                    .map(|index| atoms.intern(Atom::Bit { var, index }).flip_if(!value.bit(index))),
            );
        }
    }
    unit
}

/// The bits that must keep their values.
fn grow_cube(value: &Bv, mut fits: impl FnMut(WordSet) -> bool) -> Vec<u32> {
    let width: u32 = value.width();
    let mut bits: Option<Ternary> = (width <= WIDEST).then(|| WordSet::exactly(value).bits);
    let is_fixed = |&index: &u32| -> bool {
        let looser: Option<Ternary> =
            bits.map(|bits| Ternary { ones: bits.ones & !(1 << index), unknown: bits.unknown | 1 << index });
        looser
            .filter(|&looser| fits(WordSet::matching(width, looser)))
            .map(|looser| bits = Some(looser))
            .is_none()
    };
    (0..width).filter(is_fixed).collect()
}

/// The bounds, each moved outwards by bisection.
fn grow_range(
    value: &Bv,
    signed: bool,
    limits: (BigInt, BigInt),
    mut fits: impl FnMut(WordSet) -> bool,
) -> (BigInt, BigInt) {
    if value.width() > WIDEST {
        return (value.read(signed), value.read(signed));
    }
    let small = |number: BigInt| -> i128 { number.to_i128().expect("at most WIDEST bits") };
    let mut bounds: [i128; 2] = [small(value.read(signed)); 2];
    for (side, mut beyond) in [small(limits.0) - 1, small(limits.1) + 1].into_iter().enumerate() {
        while (beyond - bounds[side]).abs() > 1 {
            let mut wider: [i128; 2] = bounds;
            wider[side] = bounds[side].midpoint(beyond);
            if fits(WordSet::within(value.width(), wider[0], wider[1])) {
                bounds = wider
            } else {
                beyond = wider[side]
            }
        }
    }
    (bounds[0].into(), bounds[1].into())
}
