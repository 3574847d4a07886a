//! Where candidates come from: simulated states, and the model's own conditions.

use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{One, Signed};
use rustc_hash::FxHashSet;

use super::WordProblem;
use super::equations::Equations;
use crate::control::{Control, Outcome};
use crate::engine::sim::{Terrain, Walk};
use crate::system::{Problem, Usage};
use crate::term::{Bv, Linear, Op, Reading, Shape, Tape, Term, TermMap, TermSet, Terms, deeper};

const WALKS: u64 = 400;
const WALK_LENGTH: u64 = 120;
const MOST_SAMPLES: usize = 500;
/// Operations that sampling may spend.
const SAMPLING_BUDGET: u64 = 6_000_000;
const MOST_PREDICATES: usize = 40;
/// Among this few numbers, every pair is compared, even one that the model never relates.
const FEW_NUMBERS: usize = 7;
const MOST_PAIRS: usize = 36;
const MOST_SPLITS: usize = 8;
const MOST_MONOMIALS: usize = 130;
const LARGEST_COEFFICIENT: i128 = 100;

/// For each location, values of the automaton's registers, the smallest first.
pub(super) type Samples = Vec<Vec<Vec<Bv>>>;

pub(super) fn sample(words: &WordProblem, seed: u64, control: &Control) -> Outcome<Samples> {
    let (automaton, terrain): (_, Arc<Terrain>) = (&words.automaton, Terrain::new(&words.problem));
    let mut samples: Samples = vec![Vec::new(); automaton.locations.len()];
    let mut seen: FxHashSet<(usize, Vec<Bv>)> = FxHashSet::default();
    let mut keep = |walk: &Walk| {
        let tape: &Tape = &walk.simulator.tape;
        let here =
            |counter: Term| automaton.locations.iter().position(|location| location.code == tape.bv(counter));
        if let Some(location) = automaton.counter.map_or(Some(0), here)
            && seen.insert((
                location,
                automaton.locations[location].live.iter().map(|&var| tape.bv(var)).collect(),
            ))
        {
            samples[location].push(automaton.registers.iter().map(|&var| tape.bv(var)).collect());
        }
    };
    let mut left: u64 = SAMPLING_BUDGET / (words.usage.size as u64 + 20);
    for number in 0..WALKS {
        control.checkpoint()?;
        let mut walk: Walk = terrain.walk(seed.wrapping_mul(WALKS).wrapping_add(number), true);
        // Short walks vary the inputs, long ones the number of iterations.
        for _ in 0..left.min(if number % 8 == 0 { WALK_LENGTH } else { WALK_LENGTH / 8 }) {
            if !walk.step() {
                break;
            }
            keep(&walk);
            left -= 1;
        }
    }
    let size =
        |state: &Vec<Bv>| -> u64 { state.iter().map(|value| value.signed().bits()).max().unwrap_or(0) };
    for states in &mut samples {
        fastrand::Rng::with_seed(seed).shuffle(states);
        states.truncate(MOST_SAMPLES);
        states.sort_by_cached_key(size);
    }
    Ok(samples)
}

/// The comparisons and flags among `roots` that read nothing but the `live` registers.
fn conditions(terms: &Terms, roots: impl IntoIterator<Item = Term>, live: &[Term]) -> Vec<Term> {
    let mut closed: TermSet = live.iter().copied().collect();
    let cone: Vec<Term> = terms.cone(roots);
    for &term in &cone {
        if !terms.is_var(term) && terms[term].operands().iter().all(|operand| closed.contains(operand)) {
            closed.insert(term);
        }
    }
    let is_atom = |&term: &Term| {
        terms.is_bool(term) && matches!(terms[term].op, Op::Eq | Op::Ult | Op::Slt | Op::Slice(_) | Op::Var)
    };
    cone.into_iter().filter(|term| closed.contains(term)).filter(is_atom).collect()
}

/// The conditions that a location tests, then those of other locations.
pub(super) fn predicates(words: &mut WordProblem, location: usize) -> Vec<Term> {
    let (automaton, Problem { terms, .. }) = (&words.automaton, Arc::make_mut(&mut words.problem));
    let tests = |location: usize| {
        let edges = automaton.edges.iter().filter(move |edge| edge.from == location);
        edges
            .flat_map(|edge| edge.updates.values().copied().chain([edge.guard]))
            .chain([automaton.locations[location].bad])
    };
    let live: &[Term] = &automaton.locations[location].live;
    let own: Vec<Term> = conditions(terms, tests(location), live);
    let others: Vec<Term> = conditions(terms, (0..automaton.locations.len()).flat_map(tests), live);
    own.into_iter().chain(others).unique().take(MOST_PREDICATES).collect()
}

/// The user's candidates as they read at a location, conjunct by conjunct.
pub(super) fn hints(words: &mut WordProblem, location: usize) -> Vec<Term> {
    let (automaton, Problem { terms, hints, .. }) = (&words.automaton, Arc::make_mut(&mut words.problem));
    let code: Term = terms.constant(automaton.locations[location].code.clone());
    let mut here: TermMap<Term> = automaton.counter.map(|counter| (counter, code)).into_iter().collect();
    let local: Vec<Term> = hints.iter().map(|&hint| terms.substitute(hint, &mut here)).collect();
    let parts = local.into_iter().flat_map(|hint| terms.conjuncts(hint));
    parts.filter(|&part| terms.support([part]).iter().all(|var| automaton.registers.contains(var))).collect()
}

/// Conditions that are worth a case split: those that choose between updates first.
pub(super) fn splits(words: &WordProblem) -> Vec<Term> {
    let (terms, automaton): (&Terms, _) = (&words.problem.terms, &words.automaton);
    let updates = automaton.edges.iter().flat_map(|edge| edge.updates.values().copied());
    let guards = automaton
        .edges
        .iter()
        .map(|edge| edge.guard)
        .chain(automaton.locations.iter().map(|location| location.bad));
    let all =
        [conditions(terms, updates, &automaton.registers), conditions(terms, guards, &automaton.registers)]
            .concat();
    all.into_iter()
        .unique()
        .filter(|&split| !terms.cone([split]).into_iter().any(|term| terms.is_nonlinear(term)))
        .take(MOST_SPLITS)
        .collect()
}

/// `term` as it would be if nothing wrapped, when that is linear in variables.
fn unwrapped(
    terms: &Terms,
    usage: &Usage,
    term: Term,
    known: &mut TermMap<Option<Linear>>,
) -> Option<Linear> {
    if !known.contains_key(&term) {
        let form: Option<Linear> = deeper(|| match terms.shape(term) {
            Shape::Sum { constant, loose, exact } => {
                let mut parts = loose.into_iter().chain(exact.map(|reading| (reading.term, BigInt::one())));
                parts.try_fold(Linear::from(constant), |sum, (part, factor)| {
                    Some(sum.plus(&factor, &unwrapped(terms, usage, part, known)?))
                })
            }
            _ => terms.is_var(term).then(|| usage.reading(terms, term).into()),
        });
        known.insert(term, form);
    }
    known[&term].clone()
}

/// The forms to bound: each word, the sides of the model's comparisons, and pairs of related words.
pub(super) fn forms(terms: &Terms, usage: &Usage, numbers: &[Reading], predicates: &[Term]) -> Vec<Linear> {
    let mut known: TermMap<Option<Linear>> = TermMap::default();
    let mut side = |term: Term| -> Option<Linear> { unwrapped(terms, usage, term, &mut known) };
    let comparisons = predicates.iter().filter(|&&term| terms[term].op.is_comparison());
    let compared: Vec<Linear> = comparisons
        .filter_map(|&term| Some(side(terms[term].args[0])?.minus(&side(terms[term].args[1])?)))
        .collect();
    let pairs = || {
        numbers
            .iter()
            .array_combinations()
            .filter(|[x, y]| usage.related(x.term, y.term) || numbers.len() <= FEW_NUMBERS)
            .take(MOST_PAIRS)
    };
    let differences = pairs().map(|[&x, &y]| Linear::from(x).minus(&y.into()));
    let fits = |form: &Linear| {
        !form.parts.is_empty()
            && form.parts.iter().all(|part| numbers.contains(&part.0) && part.1.abs() <= 1000.into())
    };
    let all = numbers.iter().map(|&number| Linear::from(number)).chain(compared).chain(differences);
    all.filter(fits).map(|form| form.primitive().1).unique().collect()
}

/// Polynomial equations of low degree that all `points` satisfy.
pub(super) fn polynomials(terms: &mut Terms, numbers: &[Reading], points: &[Vec<BigInt>]) -> Vec<Term> {
    let solve = |variables: &[usize], degree: usize| -> Equations {
        let mut equations: Equations =
            Equations::new(variables.iter().map(|&i| terms.width(numbers[i].term)).collect(), degree);
        points.iter().for_each(|point| {
            equations.absorb(&variables.iter().map(|&i| point[i].clone()).collect::<Vec<BigInt>>())
        });
        equations
    };
    let affine: Vec<(usize, Vec<i128>)> = solve(&(0..numbers.len()).collect::<Vec<usize>>(), 1).found();
    let free: Vec<usize> =
        (0..numbers.len()).filter(|i| affine.iter().all(|(own, _)| *own != i + 1)).collect();
    let count = |degree: usize| -> usize { num_integer::binomial(free.len() + degree, degree) };
    let Some(degree) =
        (2..=6).take_while(|&degree| count(degree) <= MOST_MONOMIALS && count(degree) <= points.len()).last()
    else {
        return Vec::new();
    };
    let equations: Equations = solve(&free, degree);
    let plausible = |(own, coefficients): &(usize, Vec<i128>)| {
        equations.monomials[*own].len() > 1
            && 4 * equations.rank() <= 3 * points.len()
            && coefficients.iter().all(|c| c.abs() <= LARGEST_COEFFICIENT)
    };
    let build = |(_, coefficients): (usize, Vec<i128>)| -> Term {
        let width: u32 = equations.width(&coefficients);
        let mut product = |monomial: &[usize]| -> Term {
            monomial.iter().map(|&i| numbers[free[i]]).fold(terms.number(width, 1), |product, factor| {
                let factor: Term = terms.resize(factor.term, width, factor.signed);
                terms.binary(Op::Mul, product, factor)
            })
        };
        let used = equations.monomials.iter().zip(coefficients).filter(|pair| pair.1 != 0);
        let parts: Vec<(Term, BigInt)> =
            used.map(|(monomial, coefficient)| (product(monomial), coefficient.into())).collect();
        let sum: Term = terms.linear(width, &parts, &BigInt::ZERO);
        terms.is_zero(sum)
    };
    equations.found().into_iter().filter(plausible).map(build).collect()
}
