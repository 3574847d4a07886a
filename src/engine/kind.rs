//! k-induction, with simple-path constraints on demand and the lemmas that other engines have proved.
//!
//! The hard queries are the ones that make the proof, and its check would only repeat them. So the search gives
//! each query a limited effort, and leaves a step that it cannot refute to the check.

use super::bmc::Search;
use super::{BitProblem, Evidence, loop_free};
use crate::circuit::Lit;
use crate::control::{Control, Outcome, Stop, give_up};
use crate::evidence::{BitProof, Flaw, Induction};
use crate::solver::Paths;

/// The first effort for a query. It doubles whenever it has raised a false hope.
const FIRST_CONFLICTS: i32 = 1500;

/// Without `simple_paths` it is incomplete, but each of its proofs has a certificate.
pub fn run(
    bits: &BitProblem,
    deepest: Option<usize>,
    simple_paths: bool,
    control: &Control,
) -> Outcome<Evidence> {
    let (mut base, mut step): (Search, Paths) =
        (Search::new(bits, control), Paths::new(&bits.netlist, false, control));
    let (mut lemmas, mut conflicts): (Vec<Vec<Lit>>, i32) = (Vec::new(), FIRST_CONFLICTS);
    let deepest: usize = deepest.unwrap_or(usize::MAX);
    for depth in 0..=deepest {
        control.counters().depth.set(depth);
        let fresh: Vec<Vec<Lit>> = bits.exchange.lemmas_from(lemmas.len());
        (0..depth).for_each(|frame| fresh.iter().for_each(|lemma| step.require(lemma, frame)));
        lemmas.extend(fresh);
        step.constrain(&lemmas, depth);
        // Skipping values of k lost: overshooting makes the base case harder than the saved steps were.
        let bad: Lit = step.unroller.at(bits.netlist.bad, depth);
        let mut effort: Option<i32> = (depth < deepest).then_some(conflicts);
        let satisfiable: Option<bool> =
            loop_free::exists(&mut step, if simple_paths { depth } else { 0 }, &[bad], effort)?;
        if satisfiable != Some(true) {
            let induction: Induction =
                Induction { depth, distinct: step.distinct.clone(), ..Induction::default() };
            let mut proof: BitProof =
                bits.proof((*bits.netlist).clone(), lemmas.clone(), induction, bits.show(&lemmas));
            let mut check = || proof.find_flaw(control);
            match if satisfiable.is_some() { control.closing(check)? } else { check()? } {
                None => return Ok(proof.into()),
                Some(Flaw::BadStateReached) => effort = None,
                Some(Flaw::BadStateAdmitted) if satisfiable.is_none() => {
                    conflicts = conflicts.saturating_mul(2)
                }
                Some(flaw) => return Err(Stop::Fault(flaw.to_string())),
            }
        }
        step.require(&[!bits.netlist.bad], depth);
        if let Some(evidence) = base.extend_to(depth + 1, effort)? {
            return Ok(evidence);
        }
    }
    give_up(super::bound_reached(deepest))
}
