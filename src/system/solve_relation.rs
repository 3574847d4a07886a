//! Solves a formula for its unknowns: equations become values, disjunctions become choices.
//!
//! Every solution of the formula is the value of the result for some inputs, and wherever the
//! result's guard holds, its values solve the formula. An unknown that no equation fixes stands for itself.

use itertools::Itertools;

use crate::term::{Op, Sort, Term, TermMap, TermSet, Terms, deeper};

/// How many terms may be visited. Past it, disjunctions stay in the guard with their unknowns free.
const BUDGET: usize = 20_000_000;

pub(super) struct Branch {
    pub guard: Term,
    /// The unknowns that this branch settles.
    pub values: TermMap<Term>,
}

pub(super) struct Solver<'a> {
    terms: &'a mut Terms,
    unknowns: TermSet,
    /// Fresh inputs that pick among branches that can hold at once.
    pub choices: Vec<Term>,
    mentioned: TermMap<Vec<Term>>,
    settled: TermMap<TermSet>,
    spent: usize,
}

pub(super) fn disjuncts(terms: &mut Terms, formula: Term) -> Vec<Term> {
    let negated: Term = terms.not(formula);
    terms.conjuncts(negated).into_iter().map(|term| terms.not(term)).collect()
}

impl<'a> Solver<'a> {
    pub fn new(terms: &'a mut Terms, unknowns: TermSet) -> Solver<'a> {
        Solver {
            terms,
            unknowns,
            choices: Vec::new(),
            mentioned: TermMap::default(),
            settled: TermMap::default(),
            spent: 0,
        }
    }

    pub fn branches(&mut self, cases: &[Term], known: &TermMap<Term>) -> Vec<Branch> {
        let solved = cases.iter().map(|&case| deeper(|| self.solve(case, known)));
        solved.filter(|branch| branch.guard != Term::FALSE).collect()
    }

    /// Per branch, the condition for taking it when no earlier one is taken.
    pub fn selectors(&mut self, branches: &[Branch]) -> Vec<Term> {
        let parts: Vec<TermSet> =
            branches.iter().map(|b| self.terms.conjuncts(b.guard).into_iter().collect()).collect();
        let selector = |(i, branch): (usize, &Branch)| -> Term {
            let denied: TermSet = parts[i].iter().map(|&part| self.terms.not(part)).collect();
            let later = branches.iter().zip(&parts).skip(i + 1);
            let rivals: Term =
                self.terms.any(later.filter(|(_, parts)| parts.is_disjoint(&denied)).map(|(b, _)| b.guard));
            if rivals == Term::FALSE {
                return branch.guard;
            }
            let choice: Term = self.terms.var(Sort::bits(1), "");
            self.choices.push(choice);
            let preferred: Term = self.terms.implies(rivals, choice);
            self.terms.and(branch.guard, preferred)
        };
        branches.iter().enumerate().map(selector).collect()
    }

    pub fn merge(&mut self, branches: &[Branch], selectors: &[Term]) -> Branch {
        let vars: Vec<Term> =
            branches.iter().flat_map(|branch| branch.values.keys().copied()).sorted().dedup().collect();
        let value = |var: Term| -> (Term, Term) {
            let mut arms = branches
                .iter()
                .zip(selectors)
                .rev()
                .map(|(b, &taken)| (taken, *b.values.get(&var).unwrap_or(&var)));
            let (_, last): (Term, Term) = arms.next().expect("a branch has this unknown");
            (var, arms.fold(last, |rest, (taken, value)| self.terms.ite(taken, value, rest)))
        };
        let values: TermMap<Term> = vars.into_iter().map(value).collect();
        Branch { guard: self.terms.any(branches.iter().map(|branch| branch.guard)), values }
    }

    fn solve(&mut self, formula: Term, known: &TermMap<Term>) -> Branch {
        let mut values: TermMap<Term> = known.clone();
        let mut pending: Vec<Term> = self.terms.conjuncts(formula);
        let mut guards: Vec<Term> = Vec::new();
        while !pending.is_empty() {
            self.spent += pending.len() + values.len();
            let before: usize = pending.len();
            pending.retain(|&part| {
                if self.open(part, &values).is_empty() {
                    guards.push(self.evaluate(part, &values));
                    return false;
                }
                let ready = self
                    .equations(part)
                    .into_iter()
                    .find(|&(var, value)| !values.contains_key(&var) && self.open(value, &values).is_empty());
                ready.map(|(var, value)| values.insert(var, self.evaluate(value, &values))).is_none()
            });
            if pending.len() == before {
                self.unblock(&mut pending, &mut values, &mut guards);
            }
        }
        values.retain(|var, _| !known.contains_key(var));
        Branch { guard: self.terms.all(guards), values }
    }

    /// No equation is ready: solves a disjunction, or else leaves one unknown free.
    fn unblock(&mut self, pending: &mut Vec<Term>, values: &mut TermMap<Term>, guards: &mut Vec<Term>) {
        let open: Vec<Vec<Term>> = pending.iter().map(|&part| self.open(part, values)).collect();
        let settled: Vec<TermSet> = pending.iter().map(|&part| self.settles(part)).collect();
        let mentions = open.iter().flatten().counts();
        let settlers = settled.iter().flatten().counts();
        let waits = |i: usize| -> (bool, usize) {
            let reads_later = |var: &Term| !settled[i].contains(var) && settlers.contains_key(var);
            (open[i].iter().any(reads_later), open[i].iter().filter(|var| mentions[var] > 1).count())
        };
        let splits: Vec<usize> =
            (0..pending.len()).filter(|&i| self.spent < BUDGET && self.is_disjunction(pending[i])).collect();
        let split: Option<usize> = splits.iter().copied().min_by_key(|&i| waits(i));
        let plain = (0..pending.len()).filter(|i| !splits.contains(i)).flat_map(|i| &open[i]);
        let (free, tied): (Vec<Term>, Vec<Term>) = plain.partition(|var| !settlers.contains_key(var));
        match split {
            Some(i) if free.is_empty() && (!waits(i).0 || tied.is_empty()) => {
                let cases: Vec<Term> = disjuncts(self.terms, pending.remove(i));
                let parts: Vec<Vec<Term>> = cases.iter().map(|&case| self.terms.conjuncts(case)).collect();
                let counts = parts.iter().flatten().counts();
                let common: Vec<Term> =
                    parts[0].iter().copied().filter(|part| counts[part] == parts.len()).collect();
                if common.is_empty() {
                    let branches: Vec<Branch> = self.branches(&cases, values);
                    let selectors: Vec<Term> = self.selectors(&branches);
                    let whole: Branch = self.merge(&branches, &selectors);
                    guards.push(whole.guard);
                    values.extend(whole.values);
                } else {
                    // What all cases share is solved once, or nested branches would repeat it exponentially.
                    let own = |case: &Vec<Term>| {
                        self.terms.all(case.iter().copied().filter(|part| counts[part] < parts.len()))
                    };
                    let cases: Vec<Term> = parts.iter().map(own).collect();
                    let rest: Term = self.terms.any(cases);
                    pending.extend(common.into_iter().chain(self.terms.conjuncts(rest)));
                }
            }
            _ if free.is_empty() => values.extend([(tied[0], tied[0])]),
            _ => values.extend(free.into_iter().map(|var| (var, var))),
        }
    }

    fn is_disjunction(&self, formula: Term) -> bool {
        matches!(self.terms.polarity(formula), (inner, false) if self.terms[inner].op == Op::And)
    }

    /// The ways to read `formula` as `unknown == value`.
    fn equations(&mut self, formula: Term) -> Vec<(Term, Term)> {
        let (atom, truth): (Term, bool) = self.terms.polarity(formula);
        let [a, b, _]: [Term; 3] = self.terms[atom].args;
        let mut found: Vec<(Term, Term)> = match self.terms[atom].op {
            Op::Var => vec![(atom, Term::of(truth))],
            Op::Eq if truth => vec![(a, b), (b, a)],
            Op::Xor => vec![(a, self.terms.literal(b, !truth)), (b, self.terms.literal(a, !truth))],
            _ => Vec::new(),
        };
        found.retain(|(var, _)| self.unknowns.contains(var));
        found
    }

    /// The unknowns that stand alone on one side of an equation in every case of `formula`.
    fn settles(&mut self, formula: Term) -> TermSet {
        if let Some(known) = self.settled.get(&formula) {
            return known.clone();
        }
        let found: TermSet = if self.terms[formula].op == Op::And {
            self.terms.conjuncts(formula).into_iter().flat_map(|part| deeper(|| self.settles(part))).collect()
        } else if self.is_disjunction(formula) {
            let cases = disjuncts(self.terms, formula).into_iter().map(|case| deeper(|| self.settles(case)));
            cases.reduce(|a, b| &a & &b).unwrap_or_default()
        } else {
            self.equations(formula).into_iter().map(|(var, _)| var).collect()
        };
        self.settled.insert(formula, found.clone());
        found
    }

    /// The unknowns in `term` that have no value yet.
    fn open(&mut self, term: Term, values: &TermMap<Term>) -> Vec<Term> {
        let mentioned: &Vec<Term> = self.mentioned.entry(term).or_insert_with(|| {
            let cone: Vec<Term> = self.terms.cone([term]);
            self.spent += cone.len();
            cone.into_iter().filter(|term| self.unknowns.contains(term)).collect()
        });
        mentioned.iter().copied().filter(|var| !values.contains_key(var)).collect()
    }

    /// `term` with its unknowns replaced; [`Solver::open`] has been called on it.
    fn evaluate(&mut self, term: Term, values: &TermMap<Term>) -> Term {
        let mut map: TermMap<Term> = self.mentioned[&term].iter().map(|var| (*var, values[var])).collect();
        if map.is_empty() {
            return term;
        }
        let result: Term = self.terms.substitute(term, &mut map);
        self.spent += map.len();
        result
    }
}
