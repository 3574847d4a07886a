//! The equations that all points seen so far satisfy, over a fixed list of monomials.
//!
//! Linear algebra runs modulo a prime, and small integer coefficients are recovered from it. A point
//! that satisfies an equation only modulo `2^width` still counts as satisfying it.

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::ToPrimitive;

const PRIME: u64 = (1 << 61) - 1;
/// Numerators and denominators up to this are recovered.
const LARGEST_RECOVERED: i128 = 1 << 29;

fn multiply(a: u64, b: u64) -> u64 {
    (u128::from(a) * u128::from(b) % u128::from(PRIME)) as u64
}

fn in_field(number: i128) -> u64 {
    number.rem_euclid(PRIME.into()) as u64
}

fn inverse(number: u64) -> u64 {
    in_field(i128::from(number).extended_gcd(&PRIME.into()).x)
}

/// The fraction with small terms that `number` stands for.
fn as_fraction(number: u64) -> Option<(i128, i128)> {
    let (mut previous, mut current): ((i128, i128), (i128, i128)) = ((PRIME.into(), 0), (number.into(), 1));
    while current.0 > LARGEST_RECOVERED {
        let quotient: i128 = previous.0 / current.0;
        (previous, current) =
            (current, (previous.0 - quotient * current.0, previous.1 - quotient * current.1));
    }
    (current.1.abs() <= LARGEST_RECOVERED).then_some((current.0 * current.1.signum(), current.1.abs()))
}

/// Integer coefficients with the same ratios as `row`, and the factor that leads there.
fn recover(row: &[u64]) -> Option<(Vec<i128>, i128)> {
    let fractions: Vec<(i128, i128)> =
        row.iter().map(|&number| as_fraction(number)).collect::<Option<_>>()?;
    let scale: i128 = fractions.iter().try_fold(1, |scale, fraction| {
        Some(scale.lcm(&fraction.1)).filter(|&scale| scale <= LARGEST_RECOVERED)
    })?;
    Some((
        fractions.iter().map(|(numerator, denominator)| numerator * (scale / denominator)).collect(),
        scale,
    ))
}

#[derive(Clone)]
pub(super) struct Equations {
    /// Each is a sorted list of variables; lower degrees come first.
    pub monomials: Vec<Vec<usize>>,
    widths: Vec<u32>,
    /// Each row is its own monomial, which no other row has, plus earlier ones.
    rows: Vec<(usize, Vec<u64>)>,
}

impl Equations {
    /// Before any point, every monomial is zero, even the constant 1.
    pub fn new(widths: Vec<u32>, degree: usize) -> Equations {
        let monomials: Vec<Vec<usize>> =
            (0..=degree).flat_map(|degree| (0..widths.len()).combinations_with_replacement(degree)).collect();
        let rows = (0..monomials.len())
            .map(|own| (own, (0..monomials.len()).map(|column| u64::from(column == own)).collect()))
            .collect();
        Equations { monomials, widths, rows }
    }

    /// How many independent points there have been.
    pub fn rank(&self) -> usize {
        self.monomials.len() - self.rows.len()
    }

    /// The width at which an equation is evaluated: that of its widest variable.
    pub fn width(&self, coefficients: &[i128]) -> u32 {
        let used =
            self.monomials.iter().zip(coefficients).filter(|pair| *pair.1 != 0).flat_map(|pair| pair.0);
        used.map(|&variable| self.widths[variable]).max().unwrap_or(64)
    }

    /// Keeps the equations that `point` satisfies too.
    pub fn absorb(&mut self, point: &[BigInt]) {
        let point: Vec<i128> = point.iter().map(|value| value.to_i128().expect("at most 64 bits")).collect();
        let product = |monomial: &Vec<usize>| -> (u64, u64) {
            monomial.iter().fold((1, 1), |(field, word), &i| {
                (multiply(field, in_field(point[i])), word.wrapping_mul(point[i] as u64))
            })
        };
        let (in_prime, in_word): (Vec<u64>, Vec<u64>) = self.monomials.iter().map(product).unzip();
        let residual = |(_, row): &(usize, Vec<u64>)| -> u64 {
            let exact: u64 = row
                .iter()
                .zip(&in_prime)
                .filter(|pair| *pair.0 != 0)
                .fold(0, |sum, (&a, &b)| (sum + multiply(a, b)) % PRIME);
            let Some((coefficients, scale)) = (exact != 0).then(|| recover(row)).flatten() else {
                return exact;
            };
            let sum: u64 = coefficients
                .iter()
                .zip(&in_word)
                .fold(0, |sum, (&a, &b)| sum.wrapping_add((a as u64).wrapping_mul(b)));
            let spare: u32 = 64 - self.width(&coefficients);
            let wrapped: i64 = (sum << spare) as i64 >> spare;
            // A point far from wrapping is best taken exactly; the wrapped residual is for those that wrap.
            if wrapped != 0 && point.iter().all(|value| value.abs() < 1 << 20) {
                exact
            } else {
                multiply(in_field(wrapped.into()), inverse(scale as u64))
            }
        };
        let residuals: Vec<u64> = self.rows.iter().map(residual).collect();
        let Some(position) = residuals.iter().position(|&residual| residual != 0) else { return };
        let (pivot, scale): (Vec<u64>, u64) = (self.rows[position].1.clone(), inverse(residuals[position]));
        for ((_, row), &residual) in self.rows.iter_mut().zip(&residuals).filter(|pair| *pair.1 != 0) {
            let factor: u64 = PRIME - multiply(residual, scale);
            row.iter_mut()
                .zip(&pivot)
                .for_each(|(own, &theirs)| *own = (*own + multiply(factor, theirs)) % PRIME);
        }
        self.rows.remove(position);
    }

    /// The equations with small coefficients that are no multiples of others, each with its own monomial.
    pub fn found(&self) -> Vec<(usize, Vec<i128>)> {
        let divides = |factor: &[usize], product: &[usize]| {
            product.iter().copied().combinations(factor.len()).any(|part| part == factor)
        };
        let is_multiple = |own: usize| {
            self.rows
                .iter()
                .any(|(other, _)| *other < own && divides(&self.monomials[*other], &self.monomials[own]))
        };
        self.rows
            .iter()
            .filter(|(own, _)| !is_multiple(*own))
            .filter_map(|(own, row)| Some((*own, recover(row)?.0)))
            .collect()
    }
}
