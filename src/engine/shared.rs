//! What the bit-level engines share: one netlist, and what they have proved about it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::Evidence;
use crate::circuit::{BitTrace, Lit, Netlist};
use crate::evidence::{BitProof, Induction, Invariant};
use crate::system::{Problem, Usage};
use crate::term::Term;

#[derive(Default)]
pub struct Exchange {
    /// Clauses over latches. Each is inductive given those before it.
    lemmas: Mutex<Vec<Vec<Lit>>>,
    bug_free_frames: AtomicUsize,
}

impl Exchange {
    pub fn publish(&self, lemma: Vec<Lit>) {
        self.lemmas.lock().expect("no holder panics").push(lemma);
    }

    pub fn lemmas_from(&self, first: usize) -> Vec<Vec<Lit>> {
        self.lemmas.lock().expect("no holder panics")[first..].to_vec()
    }

    /// No trace with at most this many frames is a counterexample.
    pub fn bug_free_frames(&self) -> usize {
        self.bug_free_frames.load(Relaxed)
    }

    pub fn report_bug_free(&self, frames: usize) {
        self.bug_free_frames.fetch_max(frames, Relaxed);
    }
}

pub struct BitProblem {
    pub problem: Arc<Problem>,
    pub usage: Arc<Usage>,
    pub netlist: Arc<Netlist>,
    pub exchange: Exchange,
}

impl BitProblem {
    pub fn new(problem: &Arc<Problem>, usage: &Arc<Usage>, netlist: Netlist) -> Arc<BitProblem> {
        Arc::new(BitProblem {
            problem: problem.clone(),
            usage: usage.clone(),
            netlist: Arc::new(netlist),
            exchange: Exchange::default(),
        })
    }

    pub fn counterexample(&self, trace: &BitTrace) -> Evidence {
        Evidence::Unsafe(self.netlist.word_trace(&self.problem, trace))
    }

    fn bit_name(&self, (var, bit): (Term, u32)) -> String {
        let name: String = self.problem.terms.label(var);
        if self.problem.terms.width(var) == 1 { name } else { format!("{name}[{bit}]") }
    }

    /// Completes `shown` with the facts that preprocessing used, and wraps up the proof.
    pub fn proof(
        &self,
        netlist: Netlist,
        lemmas: Vec<Vec<Lit>>,
        induction: Induction,
        mut shown: Invariant,
    ) -> BitProof {
        for merge in &netlist.merged {
            shown.add(|| match merge.leader {
                Some(leader) => format!(
                    "{} {} {}",
                    self.bit_name(merge.bit),
                    if merge.negated { "!=" } else { "==" },
                    self.bit_name(leader)
                ),
                None => format!("{} == {}", self.bit_name(merge.bit), u8::from(merge.negated)),
            });
        }
        BitProof::new(netlist, lemmas, induction, shown)
    }

    /// Clauses over latches as text.
    pub fn show(&self, lemmas: &[Vec<Lit>]) -> Invariant {
        let (positions, mut shown): (Vec<Option<u32>>, Invariant) =
            (self.netlist.latch_positions(), Invariant::default());
        let literal = |lit: &Lit| -> String {
            let origin = self.netlist.latches[positions[lit.var()].expect("a latch") as usize].origin;
            format!("{} == {}", self.bit_name(origin), u8::from(!lit.is_negated()))
        };
        lemmas.iter().for_each(|lemma| shown.add(|| lemma.iter().map(literal).join(" || ")));
        shown
    }
}
