//! Proofs about a netlist, re-proved by CaDiCaL.

use super::Invariant;
use crate::circuit::{Gate, Lit, Netlist};
use crate::control::{Control, Outcome, Stop};
use crate::solver::Paths;
use crate::system::{Claim, Problem};
use crate::term::{Op, Term, Terms};

/// Whether an initial state exists is only worth a remark, so the question gets little effort.
const VACUITY_CONFLICTS: i32 = 10_000;

/// An argument over paths of `depth` steps on which the frames in each pair of `distinct` differ.
#[derive(Clone, Debug, Default)]
pub struct Induction {
    pub depth: usize,
    pub distinct: Vec<(usize, usize)>,
    /// If so, no such path leaves an initial state. If not, none first meets a bad state at its end.
    pub exhaustive: bool,
    /// If so, the lemmas are not inductive in one step, but part of the property that these paths keep.
    pub joint: bool,
}

pub struct BitProof {
    /// May have gates beyond those of the problem, for the lemmas to use.
    pub netlist: Netlist,
    /// Clauses over latches, and over gates that read only latches. Together they are inductive.
    pub lemmas: Vec<Vec<Lit>>,
    /// The default, of depth 0, says that the lemmas exclude every bad state.
    pub induction: Induction,
    /// The lemmas as text.
    pub shown: Invariant,
    is_checked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("the proof reads an input or a frame that it must not")]
    Malformed,
    #[error("a lemma does not hold initially")]
    LemmaNotInitial,
    #[error("a lemma is not inductive")]
    LemmaNotInductive,
    #[error("the induction does not exclude the bad states")]
    BadStateAdmitted,
    #[error("a bad state is reachable")]
    BadStateReached,
    #[error("a longer loop-free path exists")]
    PathGoesOn,
}

/// Proves each of `clauses` in `frame`, and keeps it there.
fn proves(paths: &mut Paths, clauses: &[Vec<Lit>], frame: usize) -> Outcome<bool> {
    for clause in clauses {
        let denied: Vec<Lit> = clause.iter().map(|&lit| !paths.unroller.at(lit, frame)).collect();
        if !denied.contains(&Lit::FALSE) && paths.solver.solve(&paths.unroller.circuit, &denied)? {
            return Ok(false);
        }
        paths.require(clause, frame);
    }
    Ok(true)
}

impl BitProof {
    pub fn new(netlist: Netlist, lemmas: Vec<Vec<Lit>>, induction: Induction, shown: Invariant) -> BitProof {
        BitProof { netlist, lemmas, induction, shown, is_checked: false }
    }

    pub(super) fn check(&mut self, control: &Control) -> Outcome<Invariant> {
        let flaw: Option<Flaw> = if self.is_checked { None } else { self.find_flaw(control)? };
        flaw.map_or_else(|| Ok(self.shown.clone()), |flaw| Err(Stop::Fault(flaw.to_string())))
    }

    /// Checks the proof, for an engine that only hopes that it is one. If it is, it is not checked again.
    pub fn find_flaw(&mut self, control: &Control) -> Outcome<Option<Flaw>> {
        if !self.is_well_formed() {
            return Ok(Some(Flaw::Malformed));
        }
        let Induction { depth, distinct, exhaustive, joint } = &self.induction;
        let (kept, lemmas): (&[Vec<Lit>], &[Vec<Lit>]) =
            if *joint { (&self.lemmas, &[]) } else { (&[], &self.lemmas) };
        let safe: Vec<Vec<Lit>> = [kept, &[vec![!self.netlist.bad]]].concat();
        let (mut base, mut step): (Paths, Paths) =
            (Paths::new(&self.netlist, true, control), Paths::new(&self.netlist, false, control));
        base.constrain(&[], 0);
        let vacuous: bool =
            base.solver.solve_within(&base.unroller.circuit, &[], Some(VACUITY_CONFLICTS))? == Some(false);
        if !proves(&mut base, lemmas, 0)? {
            return Ok(Some(Flaw::LemmaNotInitial));
        }
        step.constrain(lemmas, 0);
        if !proves(&mut step, lemmas, 1)? {
            return Ok(Some(Flaw::LemmaNotInductive));
        }
        if !exhaustive {
            for frame in 0..*depth {
                step.constrain(&safe, frame);
                step.constrain(lemmas, frame + 1);
            }
            distinct.iter().for_each(|&pair| step.separate(pair));
            if !proves(&mut step, kept, *depth)? {
                return Ok(Some(Flaw::LemmaNotInductive));
            }
            step.constrain(&[vec![self.netlist.bad]], *depth);
            if step.solver.solve(&step.unroller.circuit, &[])? {
                return Ok(Some(Flaw::BadStateAdmitted));
            }
        }
        for frame in 0..*depth {
            if !control.closing(|| proves(&mut base, &safe, frame))? {
                return Ok(Some(Flaw::BadStateReached));
            }
            base.constrain(&[], frame + 1);
        }
        if *exhaustive {
            distinct.iter().for_each(|&pair| base.separate(pair));
            if base.solver.solve(&base.unroller.circuit, &[])? {
                return Ok(Some(Flaw::PathGoesOn));
            }
        }
        (self.shown.vacuous, self.shown.induction_depth) = (vacuous, (*depth > 0).then_some(*depth));
        self.is_checked = true;
        Ok(None)
    }

    /// The lemmas and the merges of latches, as a condition on the problem's registers.
    pub(super) fn claim(&self, problem: &Problem) -> Claim {
        let (mut terms, circuit): (Terms, _) = (problem.terms.clone(), &self.netlist.circuit);
        let mut images: Vec<Option<Term>> = vec![None; circuit.size()];
        images[0] = Some(Term::FALSE);
        self.netlist
            .latches
            .iter()
            .for_each(|latch| images[latch.lit.var()] = Some(terms.bit(latch.origin.0, latch.origin.1)));
        let image = |terms: &mut Terms, images: &[Option<Term>], lit: Lit| {
            terms.literal(images[lit.var()].expect("operands come first"), !lit.is_negated())
        };
        let mut parts: Vec<Term> = Vec::new();
        for lemma in &self.lemmas {
            for &lit in lemma {
                circuit.complete(
                    lit,
                    &mut images,
                    |images, var| images[var].is_some(),
                    |images, var| {
                        let gate: Gate = circuit.gates()[var];
                        let operands: Vec<Term> = gate
                            .operands()
                            .iter()
                            .map(|&operand| image(&mut terms, images, operand))
                            .collect();
                        images[var] = Some(match gate {
                            Gate::Ite(_) => terms.ite(operands[0], operands[1], operands[2]),
                            Gate::Xor(_) => terms.binary(Op::Xor, operands[0], operands[1]),
                            _ => terms.and(operands[0], operands[1]),
                        });
                    },
                );
            }
            let literals: Vec<Term> = lemma.iter().map(|&lit| image(&mut terms, &images, lit)).collect();
            parts.push(terms.any(literals));
        }
        for merge in &self.netlist.merged {
            let leader: Term = merge.leader.map_or(Term::FALSE, |(var, bit)| terms.bit(var, bit));
            let (own, value): (Term, Term) =
                (terms.bit(merge.bit.0, merge.bit.1), terms.literal(leader, !merge.negated));
            parts.push(terms.eq(own, value));
        }
        let holds: Term = terms.all(parts);
        problem.claim(terms, holds)
    }

    fn is_well_formed(&self) -> bool {
        let mut is_state: Vec<bool> = self.netlist.latch_positions().iter().map(Option::is_some).collect();
        for (var, gate) in self.netlist.circuit.gates().iter().enumerate() {
            is_state[var] |= var == 0
                || !gate.operands().is_empty() && gate.operands().iter().all(|lit| is_state[lit.var()]);
        }
        let pairs_fit: bool = self
            .induction
            .distinct
            .iter()
            .all(|&(first, second)| first < second && second <= self.induction.depth);
        pairs_fit && self.lemmas.iter().flatten().all(|lit| is_state[lit.var()])
    }
}
