//! Over-approximations that leave out what is costly in bits: multipliers, dividers, wide adders and large memories.
//!
//! Such an operation becomes a *hole*: a fresh input. An operator's hole still agrees with its peers on
//! equal operands. A memory keeps only the cells at a few tracked addresses, and a read elsewhere is a
//! hole. A tracked address is a constant guessed in frame 0; the property only counts as failed if the
//! guess equals the index that some read had a fixed number of steps earlier. Every real counterexample
//! has such a guess, so none is lost (counterexample-guided prophecy, Mann et al., TACAS 2021).

use itertools::Itertools;

use super::arrays::{Cells, cells_at, same_cells};
use super::claim::Lift;
use super::{Problem, Register, State};
use crate::term::{Node, Op, Sort, Term, TermMap, TermSet, Terms};

/// An adder has to be this many times as wide as a multiplier to count as costly.
const SUM_FACTOR: u32 = 4;
/// An operator is tied to this many earlier ones of its kind.
const MOST_PEERS: usize = 8;

/// What has been given back to the abstraction so far.
pub struct Abstraction {
    pub(super) concrete: Problem,
    /// The width from which operators start as holes; arrays always do.
    narrowest: u32,
    /// For an operator that reads only registers, the same one step later. Its hole is a register too,
    /// so that a result stays tied to its operands from frame to frame.
    later: TermMap<Term>,
    pub(super) restored: TermSet,
    /// Reads, each with how many steps before the failure its index is tracked.
    pub(super) prophecies: Vec<(Term, usize)>,
}

pub struct Approximation {
    /// Has no arrays, and is not yet prepared.
    pub problem: Problem,
    pub(super) images: TermMap<Cells>,
    /// The concrete term behind each hole, and the hole's variable.
    pub(super) holes: Vec<(Term, Term)>,
}

impl Problem {
    /// Whether it multiplies or divides words of at least this width, or adds much wider ones.
    pub fn has_operators_from(&self, narrowest: u32) -> bool {
        self.whole_cone().into_iter().any(|term| is_costly(&self.terms, term, narrowest))
    }
}

impl Approximation {
    /// Whether everything has been given back.
    pub fn is_exact(&self) -> bool {
        self.holes.is_empty()
    }
}

fn is_costly(terms: &Terms, term: Term, narrowest: u32) -> bool {
    let is_sum: bool = matches!(terms[term].op, Op::Add | Op::Sub)
        && terms[term].operands().iter().all(|&operand| terms.value(operand).is_none());
    terms.is_nonlinear(term) && terms.width(term) >= narrowest
        || is_sum && terms.width(term) / SUM_FACTOR >= narrowest
}

impl Abstraction {
    pub fn new(mut concrete: Problem, narrowest: u32) -> Abstraction {
        let (mut nexts, stateful): (TermMap<Term>, Vec<Term>) =
            (concrete.nexts(), concrete.state_terms().into_iter().sorted().collect());
        let costly: Vec<Term> =
            stateful.into_iter().filter(|&term| is_costly(&concrete.terms, term, narrowest)).collect();
        let later: TermMap<Term> =
            costly.into_iter().map(|term| (term, concrete.terms.substitute(term, &mut nexts))).collect();
        Abstraction { concrete, narrowest, later, restored: TermSet::default(), prophecies: Vec::new() }
    }

    /// The problem whose traces [`Abstraction::concretise`] returns.
    pub fn concrete(&self) -> &Problem {
        &self.concrete
    }

    pub fn approximate(&self) -> Approximation {
        let mut problem: Problem = self.concrete.without_way_back();
        let ahead: Vec<(Term, Term)> = self
            .later
            .iter()
            .filter(|pair| !self.restored.contains(pair.0))
            .map(|(&now, &then)| (now, then))
            .sorted()
            .collect();
        let cone: Vec<Term> =
            problem.terms.cone(problem.whole_cone().into_iter().chain(ahead.iter().map(|pair| pair.1)));
        // Holes that are registers come first, so that the others follow them and not the reverse.
        let stateful: TermSet = problem.state_terms();
        let cone: Vec<Term> = cone.into_iter().sorted_by_key(|term| !stateful.contains(term)).collect();
        let mut at_start: TermMap<Term> =
            problem.registers.iter().filter_map(|r| Some((r.var, r.init?))).collect();
        let terms: &mut Terms = &mut problem.terms;
        let index_of = |terms: &Terms, read: Term| -> Term { terms[read].args[1] };
        let guess = |(number, &(read, _)): (usize, &(Term, usize))| {
            terms.var(terms[index_of(terms, read)].sort, &format!("$address{number}"))
        };
        let guesses: Vec<Term> = self.prophecies.iter().enumerate().map(guess).collect();
        let addresses = |terms: &Terms, array: Term| -> Vec<Term> {
            guesses.iter().copied().filter(|&guess| terms.width(guess) == terms[array].sort.index).collect()
        };
        let (mut images, mut holes): (TermMap<Cells>, Vec<(Term, Term)>) = Default::default();
        let mut meanings: Vec<(Term, Term)> = Vec::new();
        for term in cone {
            let node @ Node { op, sort, args: [a, b, _] } = terms[term];
            let is_operator: bool = is_costly(terms, term, self.narrowest) && !self.restored.contains(&term);
            let hole: Option<Term> =
                (is_operator || op.arity() == 2 && terms[a].sort.is_array()).then(|| terms.var(sort, ""));
            let cells: Cells = match hole {
                _ if sort.is_array() => cells_at(terms, term, &addresses(terms, term), &images),
                None if op.arity() == 0 => [term].into(),
                None => [terms.make(node.map(|operand| images[&operand][0]))].into(),
                Some(hole) if is_operator => [congruent(terms, term, hole, &holes, &images)].into(),
                Some(hole) if op == Op::Eq => {
                    let tracked: Term = same_cells(terms, &images[&a], &images[&b]);
                    [terms.and(tracked, hole)].into()
                }
                Some(hole) => {
                    let tracked = addresses(terms, a).into_iter().zip(images[&a].iter()).rev();
                    [tracked.fold(hole, |elsewhere, (address, &cell)| {
                        let hit: Term = terms.eq(images[&b][0], address);
                        terms.ite(hit, cell, elsewhere)
                    })]
                    .into()
                }
            };
            if op == Op::Var && sort.is_array() {
                meanings.extend(
                    addresses(terms, term)
                        .into_iter()
                        .zip(cells.iter())
                        .map(|(address, &cell)| (cell, terms.read(term, address))),
                );
            }
            meanings.extend(hole.map(|hole| (hole, term)));
            images.insert(term, cells);
            holes.extend(hole.map(|hole| (term, hole)));
        }
        problem.replace_by_cells(&images);
        for &(term, var) in &holes {
            match self.later.get(&term) {
                Some(later) => {
                    let init: Term = problem.terms.substitute(term, &mut at_start);
                    problem.registers.push(Register {
                        var,
                        init: problem.terms.value(init).map(|_| init),
                        next: images[later][0],
                    });
                }
                None => problem.inputs.push(var),
            }
        }
        for (&(read, delay), guess) in self.prophecies.iter().zip(guesses) {
            let (mut earlier, sort): (Term, Sort) =
                (images[&index_of(&problem.terms, read)][0], problem.terms[guess].sort);
            let mut concrete: Term = index_of(&problem.terms, read);
            problem.lift(Lift::ForAll(guess));
            for _ in 0..delay {
                let var: Term = problem.terms.var(sort, "");
                problem.lift(Lift::Remember(State {
                    var,
                    init: None,
                    next: Some(std::mem::replace(&mut concrete, var)),
                }));
                problem.registers.push(Register {
                    var,
                    init: None,
                    next: std::mem::replace(&mut earlier, var),
                });
            }
            problem.registers.push(Register { var: guess, init: None, next: guess });
            let foreseen: Term = problem.terms.eq(guess, earlier);
            problem.bad = problem.terms.and(problem.bad, foreseen);
        }
        problem.lift(Lift::Replace(meanings));
        Approximation { problem, images, holes }
    }
}

/// `hole`, unless an earlier operator of the same kind has the same operands, or a factor is zero.
fn congruent(
    terms: &mut Terms,
    term: Term,
    hole: Term,
    earlier: &[(Term, Term)],
    images: &TermMap<Cells>,
) -> Term {
    let operands =
        |terms: &Terms, term: Term| -> [Term; 2] { [0, 1].map(|i| images[&terms[term].args[i]][0]) };
    let (Node { op, sort, .. }, own): (Node, [Term; 2]) = (terms[term], operands(terms, term));
    let is_peer = |&peer: &Term| (terms[peer].op, terms[peer].sort) == (op, sort);
    let peers: Vec<Term> = earlier.iter().rev().map(|hole| hole.0).filter(is_peer).take(MOST_PEERS).collect();
    let mut result: Term = hole;
    for peer in peers {
        let [x, y]: [Term; 2] = operands(terms, peer);
        let (straight, crossed): (Term, Term) =
            (same_cells(terms, &own, &[x, y]), same_cells(terms, &own, &[y, x]));
        let same: Term = if matches!(op, Op::Mul | Op::Add) { terms.or(straight, crossed) } else { straight };
        result = terms.ite(same, images[&peer][0], result);
    }
    let (zeros, zero): ([Term; 2], Term) =
        (own.map(|factor| terms.is_zero(factor)), terms.number(sort.width, 0));
    let vanishes: Term = if op == Op::Mul { terms.any(zeros) } else { Term::FALSE };
    terms.ite(vanishes, zero, result)
}
