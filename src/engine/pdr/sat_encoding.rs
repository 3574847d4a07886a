//! A netlist's transition relation in our SAT solver, ready to be cloned for each frame.

use std::sync::Arc;

use crate::circuit::{Circuit, Cnf, Copier, Gate, Lit, Netlist};
use crate::control::{Control, Outcome};
use crate::engine::BitProblem;
use crate::solver::sat::Solver;

/// A gate that reads only latches, which PDR may use as if it were one.
#[derive(Clone, Copy)]
pub(super) struct Signal {
    pub lit: Lit,
    pub next: Lit,
    pub init: Option<bool>,
}

pub struct SatEncoding {
    pub bits: Arc<BitProblem>,
    /// The problem's netlist, with the next values of the signals added.
    pub(super) netlist: Arc<Netlist>,
    pub(super) signals: Vec<Signal>,
    pub(super) cnf: Arc<Cnf>,
    /// Has the definitions of the gates, and not the constraints.
    pub(super) solver: Solver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clauses {
    /// One definition per gate: ready at once.
    Plain,
    Simplified,
    /// Simplified, with the gates that read only latches as further atoms.
    WithSignals,
}

impl SatEncoding {
    pub fn new(bits: &Arc<BitProblem>, clauses: Clauses, control: &Control) -> Outcome<Arc<SatEncoding>> {
        let mut netlist: Arc<Netlist> = bits.netlist.clone();
        let kept: usize = if clauses == Clauses::Plain { netlist.circuit.size() } else { 0 };
        let mut cnf: Cnf = Cnf::default();
        if kept == 0 {
            cnf = Cnf::simplified(&netlist.circuit, netlist.roots(), control)?;
        }
        for var in 0..kept {
            cnf.encode(&netlist.circuit, Lit::of(var));
        }
        let mut signals: Vec<Signal> = Vec::new();
        if clauses == Clauses::WithSignals {
            signals = add_signals(&bits.netlist, &cnf, &mut Arc::make_mut(&mut netlist).circuit);
            cnf = Cnf::simplified(
                &netlist.circuit,
                netlist.roots().chain(signals.iter().flat_map(|s| [s.lit, s.next])),
                control,
            )?;
        }
        Ok(SatEncoding::loaded(bits, netlist, signals, cnf))
    }

    fn loaded(
        bits: &Arc<BitProblem>,
        netlist: Arc<Netlist>,
        signals: Vec<Signal>,
        cnf: Cnf,
    ) -> Arc<SatEncoding> {
        let mut solver: Solver = Solver::default();
        solver.load(&cnf);
        solver.pack();
        Arc::new(SatEncoding { bits: bits.clone(), netlist, signals, cnf: Arc::new(cnf), solver })
    }

    /// With simplified clauses, in which each of `bads` can take the place of the netlist's own.
    pub fn keeping(bits: &Arc<BitProblem>, bads: &[Lit], control: &Control) -> Outcome<Arc<SatEncoding>> {
        let cnf: Cnf = Cnf::simplified(
            &bits.netlist.circuit,
            bits.netlist.roots().chain(bads.iter().copied()),
            control,
        )?;
        Ok(SatEncoding::loaded(bits, bits.netlist.clone(), Vec::new(), cnf))
    }

    pub fn with_bad(&self, bad: Lit) -> Arc<SatEncoding> {
        let mut netlist: Netlist = (*self.netlist).clone();
        netlist.bad = bad;
        let bits: Arc<BitProblem> = BitProblem::new(&self.bits.problem, &self.bits.usage, netlist);
        Arc::new(SatEncoding {
            netlist: bits.netlist.clone(),
            bits,
            signals: self.signals.clone(),
            cnf: self.cnf.clone(),
            solver: self.solver.clone(),
        })
    }
}

/// The gates that read only latches and survive elimination, with their logic copied for the next state.
fn add_signals(netlist: &Netlist, cnf: &Cnf, circuit: &mut Circuit) -> Vec<Signal> {
    let source: &Circuit = &netlist.circuit;
    let (mut to_next, mut to_init, mut at_start) =
        (Copier::new(source), Copier::new(source), Circuit::default());
    for latch in &netlist.latches {
        to_next.set(latch.lit, latch.next);
        to_init.set(latch.lit, latch.init.map_or_else(|| at_start.free(), Lit::constant));
    }
    let mut signals: Vec<Signal> = Vec::new();
    for (lit, gate) in source.gates().iter().enumerate().map(|(var, gate)| (Lit::of(var), gate)) {
        if *gate != Gate::Free && gate.operands().iter().all(|&operand| to_next.get(operand).is_some()) {
            let (next, init): (Lit, Lit) =
                (to_next.copy(source, lit, circuit), to_init.copy(source, lit, &mut at_start));
            signals.extend(cnf.get(lit).map(|_| Signal {
                lit,
                next,
                init: init.is_constant().then_some(init == Lit::TRUE),
            }));
        }
    }
    signals
}
