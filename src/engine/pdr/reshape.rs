//! Generalisation of words: summing and relaxing faces, lifting bits to disequalities, and
//! conjecturing new slopes from families of lemmas.

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;

use super::atoms::{Atom, Atoms, Unit};
use super::backend::Backend;
use super::reach::Reach;
use crate::circuit::Lit;
use crate::control::Outcome;
use crate::term::{Linear, Term};

/// Units with more faces than this have too many pairs to try.
const MOST_FACES: usize = 6;
/// Steeper slopes are accidents of two points.
const STEEPEST: u32 = 16;
/// How often one family of lemmas may be the source of a conjecture.
const CONJECTURES_PER_FAMILY: u32 = 6;

#[derive(Default)]
struct Family {
    latest: Unit,
    relaxations: u32,
    conjectures: u32,
}

pub struct Reshaper {
    /// The model's constants and their neighbours, sorted: where true bounds tend to lie.
    thresholds: Vec<BigInt>,
    /// Lemmas that differ only in their bounds, by the directions of their literals.
    families: FxHashMap<Vec<u32>, Family>,
    /// For a pair of words, how often their disequality helped less how often it did not.
    credit: FxHashMap<(Term, Term), i32>,
    unproved: Option<Unit>,
}

/// `unit` without `removed` and with the face `added <= 0`, unless that empties it.
fn replace(atoms: &mut Atoms, unit: &[Lit], removed: &[Lit], added: &[Linear]) -> Option<Unit> {
    let mut result: Unit = unit.iter().copied().filter(|lit| !removed.contains(lit)).collect();
    for face in added {
        match atoms.face(face) {
            Ok(lit) => result.push(lit),
            Err(true) => {}
            Err(false) => return None,
        }
    }
    atoms.tidy(&mut result);
    Some(result)
}

fn faces(atoms: &Atoms, unit: &[Lit]) -> Vec<(Lit, Linear)> {
    unit.iter()
        .filter_map(|&lit| Some((lit, atoms.inequality(lit)?)))
        .sorted_by_key(|face| atoms.direction(face.0))
        .collect()
}

fn is_gentle(face: &Linear) -> bool {
    face.primitive().1.parts.iter().all(|part| part.1.abs() <= STEEPEST.into())
}

impl Reshaper {
    pub fn new(thresholds: Vec<BigInt>) -> Reshaper {
        Reshaper { thresholds, families: FxHashMap::default(), credit: FxHashMap::default(), unproved: None }
    }

    /// Grows a unit that can be excluded from `frame`.
    pub fn enlarge<B: Backend>(
        &mut self,
        reach: &mut Reach<B>,
        mut unit: Unit,
        frame: usize,
    ) -> Outcome<Unit> {
        while let Some(larger) = sum_faces(reach, &unit, frame)? {
            unit = larger;
        }
        let Some(family) = shape(&reach.atoms, &unit).map(|shape| self.families.entry(shape).or_default())
        else {
            return Ok(unit);
        };
        // Bounds that only follow the frame number are not worth a search each time.
        family.relaxations += 1;
        let due: bool = family.relaxations.is_power_of_two();
        for (lit, face) in faces(&reach.atoms, &unit) {
            if due && unit.contains(&lit) {
                unit = self.relax(reach, unit, lit, &face, frame)?;
            }
        }
        Ok(unit)
    }

    /// Moves one face outwards by bisection, first over the thresholds and then over the numbers between two.
    fn relax<B: Backend>(
        &self,
        reach: &mut Reach<B>,
        unit: Unit,
        lit: Lit,
        face: &Linear,
        frame: usize,
    ) -> Outcome<Unit> {
        let (_, reach_of_form): (BigInt, BigInt) =
            face.range(|reading| reading.range(&reach.atoms.problem.terms));
        let mut best: Option<Unit> = None;
        let mut works = |slack: &BigInt| -> Outcome<bool> {
            let Some(candidate) = replace(&mut reach.atoms, &unit, &[lit], &[face.clone().shifted(-slack)])
            else {
                return Ok(false);
            };
            Ok(reach.try_exclude(frame, &candidate)?.map(|core| best = Some(core)).is_some())
        };
        if works(&BigInt::one())? {
            let (mut good, mut bad): (BigInt, BigInt) = (BigInt::one(), reach_of_form);
            let marks: Vec<BigInt> = self.thresholds.iter().map(|mark| mark + &face.constant).collect();
            let mut edge_tried: bool = false;
            while &bad - &good > BigInt::one() {
                let between: Vec<&BigInt> =
                    marks.iter().filter(|&mark| &good < mark && mark < &bad).collect();
                let slack: BigInt = match between.get(between.len() / 2) {
                    Some(&mark) => mark.clone(),
                    None if !std::mem::replace(&mut edge_tried, true) => &good + 1,
                    None => (&good + &bad) / 2,
                };
                if works(&slack)? { good = slack } else { bad = slack }
            }
        }
        Ok(best.unwrap_or(unit))
    }

    /// Replaces two opposite bits at the same place in related words by the disequality of the words,
    /// so that one lemma does the work of two per bit. One that does not hold yet becomes the next conjecture.
    pub fn lift_bits<B: Backend>(
        &mut self,
        reach: &mut Reach<B>,
        unit: &[Lit],
        frame: usize,
    ) -> Outcome<Option<Unit>> {
        let bit = |&lit: &Lit| match reach.atoms[lit] {
            Atom::Bit { var, index } if reach.atoms.problem.terms.width(var) > 3 => Some((index, var, lit)),
            _ => None,
        };
        let bits: Vec<(u32, Term, Lit)> = unit.iter().filter_map(bit).sorted().collect();
        let alone = |var: Term| bits.iter().filter(|bit| bit.1 == var).count() == 1;
        for same_place in bits.chunk_by(|a, b| a.0 == b.0) {
            for [&(_, x, first), &(_, y, second)] in
                same_place.iter().filter(|bit| alone(bit.1)).array_combinations()
            {
                let credit: &mut i32 = self.credit.entry((x, y)).or_insert(4);
                if first.is_negated() == second.is_negated()
                    || !reach.atoms.usage.related(x, y)
                    || *credit <= 0
                {
                    continue;
                }
                let equal: Term = reach.atoms.terms().eq(x, y);
                let differ: Lit = !reach.atoms.intern(Atom::Predicate(equal));
                let candidate: Unit = unit
                    .iter()
                    .copied()
                    .filter(|&lit| lit != first && lit != second)
                    .chain([differ])
                    .unique()
                    .collect();
                let lifted: Option<Unit> = reach.try_exclude(frame, &candidate)?;
                *credit += if lifted.is_some() { 8 } else { -1 };
                if lifted.is_some() {
                    return Ok(lifted);
                }
                self.unproved = Some(candidate);
            }
        }
        Ok(None)
    }

    /// If `lemma` continues a family, a region that would end it: the family's closure, or the
    /// `obligation` without the faces that keep retreating.
    pub fn conjecture(&mut self, atoms: &mut Atoms, lemma: &[Lit], obligation: &[Lit]) -> Option<Unit> {
        if self.unproved.is_some() {
            return self.unproved.take();
        }
        let family: &mut Family = self.families.entry(shape(atoms, lemma)?).or_default();
        let before: Unit = std::mem::replace(&mut family.latest, lemma.to_vec());
        let moves: Vec<(Lit, Linear, BigInt)> = moves(atoms, &before, lemma);
        if moves.iter().all(|face| face.2.is_zero()) || family.conjectures >= CONJECTURES_PER_FAMILY {
            return None;
        }
        family.conjectures += 1;
        if moves.iter().any(|face| face.2.is_positive()) {
            return closure(atoms, &before, &moves);
        }
        let retreating: Vec<u32> =
            moves.iter().filter(|face| face.2.is_negative()).map(|face| atoms.direction(face.0)).collect();
        let rest: Unit =
            obligation.iter().copied().filter(|&lit| !retreating.contains(&atoms.direction(lit))).collect();
        (rest.len() < obligation.len()).then_some(rest)
    }

    /// If an obligation is a shifted copy of one that it leads to, a loop lies between them. Their
    /// closure stands for any number of turns.
    pub fn accelerate<'a>(
        &mut self,
        atoms: &mut Atoms,
        unit: &[Lit],
        mut later: impl Iterator<Item = &'a [Lit]>,
    ) -> Option<Unit> {
        let own: Vec<u32> = shape(atoms, unit)?;
        let twin: &[Lit] =
            later.find(|other| other.len() == unit.len() && shape(atoms, other).as_ref() == Some(&own))?;
        let (family, moves): (&mut Family, _) =
            (self.families.entry(own).or_default(), moves(atoms, twin, unit));
        family.conjectures += 1;
        (family.conjectures <= CONJECTURES_PER_FAMILY && moves.iter().any(|face| face.2.is_positive()))
            .then(|| closure(atoms, twin, &moves))?
    }
}

/// What units share when they differ only in their bounds.
fn shape(atoms: &Atoms, unit: &[Lit]) -> Option<Vec<u32>> {
    let count: usize = unit.iter().filter(|&&lit| atoms.is_face(lit)).count();
    (1..=2 * MOST_FACES)
        .contains(&count)
        .then(|| unit.iter().map(|&lit| atoms.direction(lit)).sorted().collect())
}

/// Each face of `first`, with how far it moves outwards in `second`.
fn moves(atoms: &Atoms, first: &[Lit], second: &[Lit]) -> Vec<(Lit, Linear, BigInt)> {
    let pairs = faces(atoms, first).into_iter().zip(faces(atoms, second));
    pairs.map(|((lit, old), (_, new))| (lit, old.clone(), old.constant - new.constant)).collect()
}

/// The convex closure of `unit` and all its shifted copies: `t >= 0` is eliminated from `face <= t * move`.
fn closure(atoms: &mut Atoms, unit: &[Lit], moves: &[(Lit, Linear, BigInt)]) -> Option<Unit> {
    let pairs = moves
        .iter()
        .filter(|face| face.2.is_positive())
        .cartesian_product(moves.iter().filter(|face| face.2.is_negative()));
    let slopes =
        pairs.map(|((_, outward, gain), (_, inward, loss))| outward.scaled(&-loss).plus(gain, inward));
    let faces: Vec<Linear> =
        moves.iter().filter(|face| !face.2.is_positive()).map(|face| face.1.clone()).chain(slopes).collect();
    faces
        .iter()
        .all(is_gentle)
        .then(|| replace(atoms, unit, &moves.iter().map(|face| face.0).collect::<Unit>(), &faces))?
}

/// Replaces two faces by a sum of them, which is weaker than the pair and often the real reason.
fn sum_faces<B: Backend>(reach: &mut Reach<B>, unit: &[Lit], frame: usize) -> Outcome<Option<Unit>> {
    let faces: Vec<(Lit, Linear)> = faces(&reach.atoms, unit);
    for [(first, a), (second, b)] in faces.iter().filter(|_| faces.len() <= MOST_FACES).array_combinations() {
        let cancelling = a.parts.iter().filter_map(|(reading, own)| {
            let theirs: &BigInt = b.coefficient(*reading).filter(|theirs| theirs.sign() != own.sign())?;
            let common: BigInt = own.gcd(theirs);
            Some((theirs.abs() / &common, own.abs() / common))
        });
        for (x, y) in cancelling.chain([(BigInt::one(), BigInt::one())]).unique().collect::<Vec<_>>() {
            let sum: Linear = a.scaled(&x).plus(&y, b);
            if !sum.parts.is_empty()
                && is_gentle(&sum)
                && let Some(candidate) = replace(&mut reach.atoms, unit, &[*first, *second], &[sum])
                && let Some(larger) = reach.try_exclude(frame, &candidate)?
            {
                return Ok(Some(larger));
            }
        }
    }
    Ok(None)
}
