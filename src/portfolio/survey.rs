//! Short runs of PDR on many properties that share one simplified netlist, one CNF, and all lemmas proved so far.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use itertools::Itertools;

use super::plan::ALWAYS_EXPANDED;
use super::subject::Subject;
use super::{Options, Verdict};
use crate::circuit::{Lit, Netlist};
use crate::control::{Control, Outcome, give_up};
use crate::engine::pdr::{Config, Mode, Pdr, SatEncoding};
use crate::engine::{BitProblem, Evidence};
use crate::evidence::{Proof, replay};
use crate::preprocess;
use crate::system::{Problem, System};
use crate::term::{Sort, Term, TermMap};

/// PDR looks at the clock after this much work.
const STRETCH: u64 = 50_000;
/// The cone of all properties may be this many times the median among so many of them.
const MOST_GROWTH: usize = 3;
const SAMPLED: usize = 7;

pub(super) struct Survey {
    system: Arc<System>,
    /// Each property with its literal.
    bads: Vec<(usize, Lit)>,
    encoding: Arc<SatEncoding>,
    /// Re-proved invariants, as sorted clauses over latches.
    proved: Mutex<IndexSet<Vec<Lit>>>,
}

/// What `netlist.bad` is when only one of `selectors` is set, for each of them.
fn select(netlist: &mut Netlist, selectors: &[Term]) -> Vec<Lit> {
    let owners: TermMap<usize> = selectors.iter().copied().zip(0..).collect();
    let inputs: Vec<(Lit, usize)> =
        netlist.inputs.iter().filter_map(|&(lit, (var, _))| Some((lit, *owners.get(&var)?))).collect();
    let (mut depends, mut gates): (Vec<bool>, Vec<usize>) = (vec![false; netlist.circuit.size()], Vec::new());
    inputs.iter().for_each(|input| depends[input.0.var()] = true);
    for (var, gate) in netlist.circuit.gates().iter().enumerate() {
        if gate.operands().iter().any(|operand| depends[operand.var()]) {
            depends[var] = true;
            gates.push(var);
        }
    }
    let mut images: Vec<Lit> = (0..depends.len()).map(Lit::of).collect();
    let only = |chosen: usize| -> Lit {
        inputs.iter().for_each(|&(lit, owner)| images[lit.var()] = Lit::constant(owner == chosen));
        for &var in &gates {
            images[var] =
                netlist.circuit.make(netlist.circuit.gates()[var].map(|operand| operand.through(&images)));
        }
        netlist.bad.through(&images)
    };
    (0..selectors.len()).map(only).collect()
}

impl Survey {
    /// A free selector per property carries them all through the simplification as one.
    pub fn new(
        system: &Arc<System>,
        properties: &[usize],
        options: &Options,
        control: &Control,
    ) -> Outcome<Survey> {
        let size = |some: &[usize]| {
            system
                .influence(
                    some.iter()
                        .map(|&index| system.properties[index].bad)
                        .chain(system.constraints.iter().copied()),
                )
                .len()
        };
        let sizes: Vec<usize> =
            properties.chunks(1).step_by(properties.len().div_ceil(SAMPLED)).map(size).sorted().collect();
        if size(properties) > MOST_GROWTH * sizes[sizes.len() / 2] {
            return give_up("the properties have too little in common");
        }
        let mut joined: System = (**system).clone();
        let selectors: Vec<Term> = properties.iter().map(|_| joined.add_input(Sort::bits(1), "")).collect();
        let selected = selectors
            .iter()
            .zip(properties)
            .map(|(&selector, &index)| joined.terms.and(selector, system.properties[index].bad));
        let selected: Vec<Term> = selected.collect();
        let mut problem: Problem = Problem::new(&joined, &selected);
        if problem.widest_index() > ALWAYS_EXPANDED {
            return give_up("large memories are left to the portfolio");
        }
        problem.expand_arrays(ALWAYS_EXPANDED);
        let subject: Subject = Subject::new(problem.prepare(options.simplification()));
        let mut netlist: Netlist = Netlist::new(&subject.problem, false, control)?;
        if options.preprocess {
            netlist = preprocess::reduce(&netlist, control)?;
        }
        let bads: Vec<Lit> = select(&mut netlist, &selectors);
        let encoding: Arc<SatEncoding> = SatEncoding::keeping(
            &BitProblem::new(&subject.problem, &subject.usage, netlist),
            &bads,
            control,
        )?;
        Ok(Survey {
            system: system.clone(),
            bads: properties.iter().copied().zip(bads).collect(),
            encoding,
            proved: Mutex::default(),
        })
    }

    /// A checked verdict, if PDR finds one in about this time.
    pub fn decide(
        &self,
        property: usize,
        allowance: Duration,
        seed: u64,
        control: &Control,
    ) -> Outcome<Option<Verdict>> {
        let bad: Lit = self.bads.iter().find(|pair| pair.0 == property).expect("it is surveyed").1;
        let (started, known): (Instant, IndexSet<Vec<Lit>>) =
            (Instant::now(), self.proved.lock().expect("no holder panics").clone());
        let encoding: Arc<SatEncoding> = self.encoding.with_bad(bad);
        known.iter().for_each(|lemma| encoding.bits.exchange.publish(lemma.clone()));
        let mut pdr =
            Pdr::on_sat(&encoding, &Config { mode: Mode::Cube, seed, ..Config::default() }, control)
                .limited_to(u64::MAX);
        let evidence: Evidence = loop {
            match pdr.run_for(STRETCH)? {
                Some(evidence) => break evidence,
                None if started.elapsed() > allowance => return Ok(None),
                None => {}
            }
        };
        match evidence {
            Evidence::Unsafe(trace) => {
                replay(&self.system, &[property], &encoding.bits.problem.trace_back(trace), control)
                    .map(|found| Some(Verdict::Unsafe(found)))
            }
            Evidence::Safe(Proof::Bits(mut proof)) => {
                // What has been re-proved before is assumed.
                let lemmas = proof.lemmas.drain(..).map(|lemma| lemma.into_iter().sorted().collect_vec());
                let (old, fresh): (Vec<Vec<Lit>>, Vec<Vec<Lit>>) =
                    lemmas.partition(|lemma| known.contains(lemma));
                let assumed: Vec<Lit> = old.iter().map(|lemma| proof.netlist.circuit.any(lemma)).collect();
                proof.netlist.constraints.extend(assumed);
                proof.lemmas = fresh.clone();
                let invariant = Proof::Bits(proof).check(control)?;
                self.proved.lock().expect("no holder panics").extend(fresh);
                Ok(Some(Verdict::Safe(invariant)))
            }
            Evidence::Safe(Proof::Words(_)) => unreachable!("the back end is SAT"),
        }
    }
}
