//! A proof's invariant as C expressions at the program's loops.

use itertools::Itertools;

use super::Program;
use super::expression_text::Printer;
use super::graph::{Head, Variable};
use crate::system::Claim;
use crate::term::{Bv, Term, TermMap, Terms};

/// A longer invariant is cut, which leaves it true.
const MOST_CONJUNCTS: usize = 200;

pub struct LoopInvariant {
    /// Where the loop, or the statement that a jump returns to, starts.
    pub at: usize,
    pub(super) is_loop: bool,
    /// They all hold there.
    pub conjuncts: Vec<String>,
}

/// The conjuncts at one inlined copy of a loop that C can express there.
fn at_head(program: &Program, terms: &mut Terms, holds: Term, head: &Head, code: &Bv) -> Vec<String> {
    let code: Term = terms.constant(code.clone());
    let here: Term = terms.substitute(holds, &mut TermMap::from_iter([(program.counter, code)]));
    let scopes: Vec<usize> =
        std::iter::successors(Some(head.scope), |&scope| (scope > 0).then(|| program.parents[scope]))
            .collect();
    let is_visible =
        |variable: &&Variable| scopes.contains(&variable.scope) && variable.declared_at < head.sees_until;
    let innermost = (program.variables.iter().filter(is_visible))
        .sorted_by_key(|variable| !variable.scope)
        .unique_by(|variable| &variable.name);
    let variables = innermost.flat_map(|variable| {
        variable.parts.iter().map(|(path, slot, int)| (*slot, (format!("{}{path}", variable.name), *int)))
    });
    let printer: Printer = Printer { terms, variables: variables.collect() };
    terms
        .conjuncts(here)
        .into_iter()
        .filter_map(|conjunct| printer.text(conjunct))
        .unique()
        .take(MOST_CONJUNCTS)
        .collect()
}

/// What C cannot express at a loop is left out, so each result is true but need not prove the program.
pub fn loop_invariants(program: &Program, claim: &Claim) -> Vec<LoopInvariant> {
    let mut terms: Terms = claim.terms.clone();
    let copies = program.heads.iter().into_group_map_by(|(head, _)| (head.at, head.is_loop));
    let invariant = |((at, is_loop), copies): ((usize, bool), Vec<_>)| -> Option<LoopInvariant> {
        let case = |(head, code): &(Head, Option<Bv>)| {
            Some(at_head(program, &mut terms, claim.holds, head, code.as_ref()?))
                .filter(|conjuncts| !conjuncts.is_empty())
        };
        let cases: Vec<Vec<String>> =
            copies.into_iter().map(case).collect::<Option<Vec<_>>>()?.into_iter().unique().collect();
        let conjuncts: Vec<String> = match &cases[..] {
            [only] => only.clone(),
            _ => vec![cases.iter().map(|case| format!("({})", conjunction(case))).join(" || ")],
        };
        Some(LoopInvariant { at, is_loop, conjuncts })
    };
    copies.into_iter().sorted_by_key(|group| group.0).filter_map(invariant).collect()
}

pub(super) fn conjunction(conjuncts: &[String]) -> String {
    let bracketed = |text: &String| {
        if text.contains("||") || text.contains('?') { format!("({text})") } else { text.clone() }
    };
    conjuncts.iter().map(bracketed).join(" && ")
}
