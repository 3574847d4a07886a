//! How a model uses its words: as signed or unsigned numbers, or as bits.

use super::Problem;
use crate::term::{Node, Op, Reading, Shape, Term, TermMap, TermSet, Terms};

#[derive(Clone, Debug, Default)]
pub struct Usage {
    signed: TermSet,
    /// For each word, the first of the words that it exchanges values with.
    family: TermMap<Term>,
    /// The families that are added, multiplied or ordered.
    arithmetic: TermSet,
    /// The number of word operations in one step, and those among them that integers express badly.
    pub word_operations: usize,
    pub bitwise_operations: usize,
    pub nonlinear_operations: usize,
    /// The number of terms in one step.
    pub size: usize,
}

/// Words that are linked, directly or through others. A constant links nothing.
pub(super) struct Families {
    /// By term; none for the first of a family.
    parents: Vec<Option<Term>>,
}

impl Families {
    pub fn new(terms: &Terms, links: &[(Term, Term)]) -> Families {
        let mut families: Families = Families { parents: vec![None; terms.count()] };
        for &(a, b) in links.iter().filter(|&&(a, b)| terms.value(a).is_none() && terms.value(b).is_none()) {
            let (a, b): (Term, Term) = (families.of(a), families.of(b));
            families.parents[a.max(b).index()] = (a != b).then_some(a.min(b));
        }
        families
    }

    /// The first member of the family of `term`.
    pub fn of(&mut self, mut term: Term) -> Term {
        while let Some(&Some(parent)) = self.parents.get(term.index()) {
            self.parents[term.index()] = self.parents[parent.index()].or(Some(parent));
            term = parent;
        }
        term
    }
}

impl Usage {
    pub fn of(problem: &Problem) -> Usage {
        let terms: &Terms = &problem.terms;
        let cone: Vec<Term> = terms.cone(problem.roots());
        let mut usage: Usage = Usage { size: cone.len(), ..Usage::default() };
        let mut links: Vec<(Term, Term)> = problem.registers.iter().map(|r| (r.var, r.next)).collect();
        let mut votes: Vec<(Term, i64)> = Vec::new();
        for &term in &cone {
            let node @ Node { op, sort, args: [a, b, _] } = terms[term];
            if op.is_comparison() {
                links.push((a, b));
            } else if sort.width > 1 && op.arity() > 0 {
                links.extend(
                    node.operands().iter().filter(|&&arg| terms[arg].sort == sort).map(|&arg| (term, arg)),
                );
                usage.word_operations += 1;
                usage.nonlinear_operations += usize::from(terms.is_nonlinear(term));
                usage.bitwise_operations +=
                    usize::from(!op.is_division() && matches!(terms.shape(term), Shape::Opaque));
            }
            let vote: i64 = match op {
                Op::Slt | Op::Sdiv | Op::Srem | Op::Ashr | Op::Sext => 1,
                Op::Ult | Op::Udiv | Op::Urem => -1,
                Op::Add | Op::Sub | Op::Mul => 0,
                _ => continue,
            };
            votes.extend(node.operands().iter().map(|&operand| (operand, vote)));
            votes.extend((op == Op::Sext).then_some((term, vote)));
        }
        let mut families: Families = Families::new(terms, &links);
        let mut tally: TermMap<i64> = TermMap::default();
        for (term, vote) in votes {
            *tally.entry(families.of(term)).or_default() += vote;
        }
        for var in problem.registers.iter().map(|register| register.var).chain(problem.inputs.iter().copied())
        {
            let family: Term = families.of(var);
            usage.family.insert(var, family);
            usage.signed.extend(tally.get(&family).is_some_and(|&votes| votes > 0).then_some(var));
        }
        usage.arithmetic = tally.into_keys().collect();
        usage
    }

    /// The reading that suits `term`: that of its operator, or of the first word that flows into it.
    pub fn reading(&self, terms: &Terms, term: Term) -> Reading {
        let mut source: Term = term;
        let signed: bool = loop {
            let node: Node = terms[source];
            let flows = |&&arg: &&Term| terms[arg].sort == node.sort && terms.value(arg).is_none();
            match node.op {
                _ if node.sort.width == 1 => break false,
                Op::Var => break self.signed.contains(&source),
                Op::Sext | Op::Sdiv | Op::Srem | Op::Ashr => break true,
                Op::Udiv | Op::Urem | Op::Lshr => break false,
                _ => match node.operands().iter().rev().find(flows) {
                    Some(&operand) => source = operand,
                    None => break false,
                },
            }
        };
        Reading { term, signed }
    }

    pub fn is_arithmetic(&self, var: Term) -> bool {
        self.family.get(&var).is_some_and(|family| self.arithmetic.contains(family))
    }

    /// Whether values flow between two words, or they are compared.
    pub fn related(&self, a: Term, b: Term) -> bool {
        self.family.get(&a).is_some_and(|family| self.family.get(&b) == Some(family))
    }
}
