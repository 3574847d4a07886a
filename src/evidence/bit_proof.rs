//! Proofs about a netlist, re-proved by CaDiCaL.

use super::Invariant;
use crate::circuit::{Gate, Lit, Netlist, Unroller};
use crate::control::{Control, Outcome, Stop};
use crate::solver::Cadical;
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
}

struct Paths<'a> {
    unroller: Unroller<'a>,
    solver: Cadical,
}

impl<'a> Paths<'a> {
    fn new(netlist: &'a Netlist, from_init: bool, control: &Control) -> Paths<'a> {
        Paths { unroller: Unroller::new(netlist, from_init), solver: Cadical::new(control) }
    }

    fn at(&mut self, lits: &[Lit], frame: usize) -> Vec<Lit> {
        lits.iter().map(|&lit| self.unroller.at(lit, frame)).collect()
    }

    /// Asserts the constraints and `lemmas` in `frame`.
    fn constrain(&mut self, lemmas: &[Vec<Lit>], frame: usize) {
        let constraints = self.unroller.netlist.constraints.chunks(1);
        for clause in constraints.chain(lemmas.iter().map(Vec::as_slice)) {
            let clause: Vec<Lit> = self.at(clause, frame);
            self.solver.add_clause(&self.unroller.circuit, &clause);
        }
    }

    /// Proves `clause` in `frame`, then keeps it there.
    fn prove(&mut self, clause: &[Lit], frame: usize, failure: &str) -> Outcome<()> {
        let clause: Vec<Lit> = self.at(clause, frame);
        let denied: Vec<Lit> = clause.iter().map(|&lit| !lit).collect();
        if !clause.contains(&Lit::TRUE) && self.solver.solve(&self.unroller.circuit, &denied)? {
            return Err(Stop::Fault(failure.into()));
        }
        self.solver.add_clause(&self.unroller.circuit, &clause);
        Ok(())
    }

    fn separate(&mut self, pairs: &[(usize, usize)]) {
        for &(first, second) in pairs {
            let distinct: Lit = self.unroller.distinct(first, second);
            self.solver.add_clause(&self.unroller.circuit, &[distinct]);
        }
    }
}

impl BitProof {
    pub(super) fn check(&self, control: &Control) -> Outcome<Invariant> {
        let (safe, Induction { depth, distinct, exhaustive }) = ([!self.netlist.bad], &self.induction);
        self.check_form()?;
        let mut base: Paths = Paths::new(&self.netlist, true, control);
        base.constrain(&[], 0);
        let vacuous: bool =
            base.solver.solve_within(&base.unroller.circuit, &[], Some(VACUITY_CONFLICTS))? == Some(false);
        self.lemmas.iter().try_for_each(|lemma| base.prove(lemma, 0, "a lemma does not hold initially"))?;
        for frame in 0..*depth {
            base.prove(&safe, frame, "a bad state is reachable")?;
            base.constrain(&[], frame + 1);
        }

        let mut step: Paths = Paths::new(&self.netlist, false, control);
        step.constrain(&self.lemmas, 0);
        self.lemmas.iter().try_for_each(|lemma| step.prove(lemma, 1, "a lemma is not inductive"))?;
        if *exhaustive {
            base.separate(distinct);
            base.prove(&[], 0, "a longer loop-free path exists")?;
        } else {
            for frame in 0..*depth {
                step.constrain(&[safe.to_vec()], frame);
                step.constrain(&self.lemmas, frame + 1);
            }
            step.separate(distinct);
            step.prove(&safe, *depth, "the induction does not exclude the bad states")?;
        }
        Ok(Invariant { vacuous, induction_depth: (*depth > 0).then_some(*depth), ..self.shown.clone() })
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

    fn check_form(&self) -> Outcome<()> {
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
        match pairs_fit && self.lemmas.iter().flatten().all(|lit| is_state[lit.var()]) {
            true => Ok(()),
            false => Err(Stop::Fault("the proof reads an input or a frame that it must not".into())),
        }
    }
}
