//! Polynomials modulo `2^width`, and a sound test for whether some equations imply another.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

/// Past this many monomials, a polynomial is not worth following.
const MOST_MONOMIALS: usize = 2000;
const MOST_ROWS: usize = 600;

/// The variables of a product, sorted, with repeats.
type Monomial = Vec<u32>;

/// Coefficients are modulo `2^64`; [`Polynomial::reduced`] cuts them to a width. None is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Polynomial(BTreeMap<Monomial, u64>);

impl Polynomial {
    pub fn monomial(variables: &[u32], coefficient: u64) -> Polynomial {
        Polynomial([(variables.to_vec(), coefficient)].into_iter().filter(|term| term.1 != 0).collect())
    }

    /// Adds `factor * shift * other`.
    pub fn add(&mut self, factor: u64, shift: &[u32], other: &Polynomial) {
        for (monomial, coefficient) in &other.0 {
            let product: Monomial = itertools::merge(monomial, shift).copied().collect();
            match self.0.remove(&product).unwrap_or(0).wrapping_add(factor.wrapping_mul(*coefficient)) {
                0 => {}
                sum => drop(self.0.insert(product, sum)),
            }
        }
    }

    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let mut product: Polynomial = Polynomial::default();
        (self.0.len() * other.0.len() <= MOST_MONOMIALS).then(|| {
            self.0.iter().for_each(|(monomial, &coefficient)| product.add(coefficient, monomial, other));
            product
        })
    }

    pub fn reduced(mut self, width: u32) -> Polynomial {
        self.0.retain(|_, coefficient| {
            *coefficient &= u64::MAX >> (64 - width);
            *coefficient != 0
        });
        self
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Vec::len).max().unwrap_or(0)
    }

    fn mentions(&self, variable: u32) -> usize {
        self.0.keys().filter(|monomial| monomial.contains(&variable)).count()
    }

    /// A variable that `self == 0` fixes, with its value: it must stand alone, with an odd coefficient.
    fn solved(&self) -> Option<(u32, Polynomial)> {
        let (monomial, &coefficient) =
            self.0.iter().rev().find(|(m, c)| m.len() == 1 && **c % 2 == 1 && self.mentions(m[0]) == 1)?;
        let mut value: Polynomial = Polynomial::monomial(monomial, 1);
        value.add(inverse(coefficient).wrapping_neg(), &[], self);
        Some((monomial[0], value))
    }

    fn substituted(&self, variable: u32, value: &Polynomial) -> Option<Polynomial> {
        let mut result: Polynomial = Polynomial::default();
        for (monomial, &coefficient) in &self.0 {
            let (powers, rest): (Monomial, Monomial) = monomial.iter().partition(|&&other| other == variable);
            let power: Polynomial =
                powers.iter().try_fold(Polynomial::monomial(&[], 1), |power, _| power.times(value))?;
            result.add(coefficient, &rest, &power);
        }
        Some(result)
    }
}

/// The inverse of an odd number modulo `2^64`, by Newton's iteration.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}

/// A polynomial, with one bit for each hypothesis that went into it.
#[derive(Clone)]
struct Row {
    polynomial: Polynomial,
    sources: u128,
}

impl Row {
    /// Cancels `monomial` with `pivot`, whose coefficient there has no more factors of two.
    fn cancel(&mut self, monomial: &Monomial, pivot: &Row, width: u32) {
        let (Some(&own), lead) = (self.polynomial.0.get(monomial), pivot.polynomial.0[monomial]) else {
            return;
        };
        let twos: u32 = lead.trailing_zeros();
        if own.trailing_zeros() >= twos {
            self.polynomial.add(
                (own >> twos).wrapping_mul(inverse(lead >> twos)).wrapping_neg(),
                &[],
                &pivot.polynomial,
            );
            self.polynomial = std::mem::take(&mut self.polynomial).reduced(width);
            self.sources |= pivot.sources;
        }
    }
}

/// If `goal == 0` follows from the `hypotheses` (at most 128) being 0, the set of those that it needs.
pub(super) fn follows(goal: &Polynomial, hypotheses: &[Polynomial], width: u32) -> Option<u128> {
    let row = |polynomial: &Polynomial, sources: u128| Row {
        polynomial: polynomial.clone().reduced(width),
        sources,
    };
    let mut goal: Row = row(goal, 0);
    let mut rows: Vec<Row> =
        hypotheses.iter().enumerate().map(|(i, hypothesis)| row(hypothesis, 1 << i)).collect();
    loop {
        rows.sort_by_key(|row| (row.polynomial.degree(), row.polynomial.0.len()));
        let Some((position, (variable, value))) =
            rows.iter().enumerate().find_map(|(i, row)| Some((i, row.polynomial.solved()?)))
        else {
            break;
        };
        let used: Row = rows.remove(position);
        for other in rows.iter_mut().chain([&mut goal]).filter(|row| row.polynomial.mentions(variable) > 0) {
            *other = row(&other.polynomial.substituted(variable, &value)?, other.sources | used.sources);
        }
    }
    let mut rows: Vec<Row> = multiples(&goal.polynomial, &rows);
    // Gaussian elimination over a ring: the pivot has the fewest factors of two, and what remains of it
    // once that coefficient is multiplied away is another row.
    while let Some((monomial, _)) = goal.polynomial.0.last_key_value() {
        let highest: Monomial = rows
            .iter()
            .filter_map(|row| row.polynomial.0.keys().next_back())
            .max()
            .filter(|top| *top >= monomial)?
            .clone();
        let twos = |row: &Row| {
            row.polynomial.0.get(&highest).map_or(u32::MAX, |coefficient| coefficient.trailing_zeros())
        };
        let pivot: Row = rows.swap_remove(rows.iter().map(twos).position_min()?);
        rows.iter_mut().chain([&mut goal]).for_each(|row| row.cancel(&highest, &pivot, width));
        if twos(&pivot) > 0 {
            let mut rest: Polynomial = Polynomial::default();
            rest.add(1 << (width - twos(&pivot)), &[], &pivot.polynomial);
            rows.push(row(&rest, pivot.sources));
        }
    }
    Some(goal.sources)
}

/// The rows, and their multiples that share a monomial with the goal.
fn multiples(goal: &Polynomial, rows: &[Row]) -> Vec<Row> {
    let quotient = |product: &Monomial, factor: &Monomial| -> Option<Monomial> {
        let mut rest: Monomial = product.clone();
        for variable in factor {
            rest.remove(rest.iter().position(|other| other == variable)?);
        }
        Some(rest)
    };
    let shifted = rows.iter().flat_map(|row| {
        let pairs = goal.0.keys().cartesian_product(row.polynomial.0.keys());
        let shifts: BTreeSet<Monomial> =
            pairs.filter_map(|(product, factor)| quotient(product, factor)).chain([Vec::new()]).collect();
        shifts
            .into_iter()
            .filter(|shift| shift.is_empty() || shift.len() + row.polynomial.degree() <= goal.degree() + 1)
            .map(|shift| {
                let mut polynomial: Polynomial = Polynomial::default();
                polynomial.add(1, &shift, &row.polynomial);
                Row { polynomial, sources: row.sources }
            })
    });
    shifted.take(MOST_ROWS).collect()
}
