//! Two ways to decide a problem without registers, one conjunct of its claim after the other.

use std::sync::Arc;

use itertools::Itertools;

use crate::circuit::{Blaster, Circuit, Lit};
use crate::control::{Control, Outcome, give_up};
use crate::solver::{Answer, Cadical, Encoding, Smt};
use crate::system::{Problem, Usage};
use crate::term::{Node, Op, Term, TermMap, Terms};

/// Each query costs CaDiCaL a pass over all variables, so beyond this many claims they are proved in groups.
const MOST_QUERIES: usize = 5000;

fn claims(terms: &mut Terms, bad: Term) -> Vec<Term> {
    let holds: Term = terms.not(bad);
    terms.conjuncts(holds)
}

/// Whether the constraints exclude `bad`, by CaDiCaL.
pub fn holds_on_bits(mut problem: Problem, control: &Control) -> Outcome<bool> {
    let (mut circuit, mut blaster, mut solver) =
        (Circuit::default(), Blaster::default(), Cadical::new(control));
    let claims: Vec<Term> = claims(&mut problem.terms, problem.bad);
    let mut blast = |&term: &Term| Ok(blaster.blast(&problem.terms, term, &mut circuit, control)?[0]);
    let known: Vec<Lit> = problem.constraints.iter().map(&mut blast).collect::<Outcome<_>>()?;
    let claims: Vec<Lit> = claims.iter().map(&mut blast).collect::<Outcome<_>>()?;
    known.iter().for_each(|&lit| solver.add_clause(&circuit, &[lit]));
    for some in claims.chunks(claims.len() / MOST_QUERIES + 1) {
        let claim: Lit = circuit.all(some);
        if claim != Lit::TRUE && solver.solve(&circuit, &[!claim])? {
            return Ok(false);
        }
        solver.add_clause(&circuit, &[claim]);
    }
    Ok(true)
}

/// The narrow variable that is compared with the most constants, as a program counter is, with all its values.
fn cases(problem: &mut Problem) -> Vec<TermMap<Term>> {
    let compared = |term: Term| match problem.terms[term] {
        Node { op: Op::Eq, args: [a, b, _], .. } if problem.terms.value(b).is_some() => Some(a),
        _ => None,
    };
    let counts = problem.terms.cone(problem.roots()).into_iter().filter_map(compared).counts();
    let candidates =
        counts.into_iter().filter(|&(var, _)| problem.terms.is_var(var) && problem.terms.width(var) <= 8);
    let Some((var, _)) = candidates.max_by_key(|&(var, count)| (count, var)) else {
        return vec![TermMap::default()];
    };
    let width: u32 = problem.terms.width(var);
    (0..1 << width).map(|value| TermMap::from_iter([(var, problem.terms.number(width, value))])).collect()
}

/// The same by Z3, on integers first.
pub fn holds_on_words(mut problem: Problem, control: &Control) -> Outcome<bool> {
    let mut smt: Smt =
        Smt::new(&[Encoding::Integer, Encoding::BitVector], &Arc::new(Usage::of(&problem)), control);
    for mut case in cases(&mut problem) {
        let terms: &mut Terms = &mut problem.terms;
        let known: Term = terms.all(problem.constraints.iter().copied());
        let [known, bad]: [Term; 2] = [known, problem.bad].map(|term| terms.substitute(term, &mut case));
        let known: Vec<Term> = terms.conjuncts(known);
        let mut pending: Vec<(Vec<Term>, Term)> = vec![(known, terms.not(bad))];
        while let Some((known, claim)) = pending.pop() {
            control.checkpoint()?;
            let denied: Term = terms.not(claim);
            let (parts, denials): (Vec<Term>, Vec<Term>) = (terms.conjuncts(claim), terms.conjuncts(denied));
            // `a -> b && c` is proved as `b` and `c` under `a`.
            let is_wide = |&denial: &Term| matches!(terms.polarity(denial), (inner, false) if terms[inner].op == Op::And);
            match denials.iter().copied().filter(is_wide).max_by_key(|&denial| terms.cone([denial]).len()) {
                _ if claim == Term::TRUE || known.contains(&claim) || known.contains(&Term::FALSE) => {}
                _ if parts.len() > 1 => pending.extend(parts.into_iter().map(|part| (known.clone(), part))),
                Some(widest) if denials.len() > 1 => {
                    let premises = denials.into_iter().filter(|&denial| denial != widest);
                    pending.push((known.into_iter().chain(premises).collect(), terms.not(widest)));
                }
                _ => match smt.check(terms, &[known, denials].concat(), &[])? {
                    Answer::Unsat => {}
                    Answer::Sat => return Ok(false),
                    Answer::Unknown => return give_up("Z3 gave up"),
                },
            }
        }
    }
    Ok(true)
}
