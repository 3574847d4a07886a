//! k-induction, with simple-path constraints on demand and the lemmas that other engines have proved.

use super::bmc::{Paths, Search};
use super::{BitProblem, Evidence};
use crate::circuit::Lit;
use crate::control::{Control, Outcome, give_up};
use crate::evidence::Induction;

/// Without `simple_paths` it is incomplete, but each of its proofs has a certificate.
pub fn run(
    bits: &BitProblem,
    deepest: Option<usize>,
    simple_paths: bool,
    control: &Control,
) -> Outcome<Evidence> {
    let (mut base, mut step): (Search, Paths) =
        (Search::new(bits, control), Paths::new(bits, false, control));
    let mut lemmas: Vec<Vec<Lit>> = Vec::new();
    let deepest: usize = deepest.unwrap_or(usize::MAX);
    for depth in 0..=deepest {
        control.counters().depth.set(depth);
        let fresh: Vec<Vec<Lit>> = bits.exchange.lemmas_from(lemmas.len());
        (0..depth).for_each(|frame| fresh.iter().for_each(|lemma| step.require(lemma, frame)));
        lemmas.extend(fresh);
        lemmas.iter().for_each(|lemma| step.require(lemma, depth));
        step.constrain(depth);
        // Skipping values of k lost: overshooting makes the base case harder than the saved steps were.
        let bad: Lit = step.unroller.at(bits.netlist.bad, depth);
        if step.loop_free(if simple_paths { depth } else { 0 }, &[bad], None)? == Some(false) {
            let (induction, shown) =
                (Induction { depth, distinct: step.distinct, exhaustive: false }, bits.show(&lemmas));
            return Ok(bits.proof((*bits.netlist).clone(), lemmas, induction, shown));
        }
        step.require(&[!bits.netlist.bad], depth);
        if let Some(evidence) = base.extend(1)? {
            return Ok(evidence);
        }
    }
    give_up(super::bound_reached(deepest))
}
