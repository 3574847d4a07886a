//! CaDiCaL, fed with the cones of a growing circuit.

use cadical_sys::{CaDiCal, Status, Terminator};

use crate::circuit::{Circuit, Lit};
use crate::control::{Control, Outcome, Stop};

pub struct Cadical {
    solver: CaDiCal,
    /// CaDiCaL's variable for each circuit variable, or 0.
    vars: Vec<i32>,
    count: i32,
    control: Control,
}

/// CaDiCaL asks this often whether to stop, which also lets the scheduler pause it.
struct Checkpoint(Control);

impl Terminator for Checkpoint {
    fn terminated(&mut self) -> bool {
        self.0.checkpoint().is_err()
    }
}

impl Cadical {
    pub fn new(control: &Control) -> Cadical {
        let mut solver: CaDiCal = CaDiCal::new();
        // Trying lucky phases costs a pass over all clauses at every incremental call.
        solver.set("lucky", 0);
        solver.connect_terminator(Checkpoint(control.clone()));
        solver.clause1(-1);
        Cadical { solver, vars: vec![1], count: 1, control: control.clone() }
    }

    fn external(&self, lit: Lit) -> i32 {
        let var: i32 = self.vars.get(lit.var()).copied().unwrap_or(0);
        if lit.is_negated() { -var } else { var }
    }

    fn push_clause(&mut self, clause: &[Lit]) {
        for &lit in clause {
            self.solver.add(self.external(lit));
        }
        self.solver.add(0);
    }

    /// Defines the cone of `lit`, so that a model gives it its value.
    pub fn encode(&mut self, circuit: &Circuit, lit: Lit) {
        self.vars.resize(circuit.size(), 0);
        circuit.complete(
            lit,
            self,
            |this, var| this.vars[var] != 0,
            |this, var| {
                this.count += 1;
                this.vars[var] = this.count;
                circuit.gates()[var].clauses(Lit::of(var), |clause| this.push_clause(clause));
            },
        );
    }

    pub fn add_clause(&mut self, circuit: &Circuit, clause: &[Lit]) {
        clause.iter().for_each(|&lit| self.encode(circuit, lit));
        self.push_clause(clause);
    }

    pub fn solve(&mut self, circuit: &Circuit, assumptions: &[Lit]) -> Outcome<bool> {
        self.solve_within(circuit, assumptions, None)?.ok_or(Stop::Cancelled)
    }

    /// The answer is none if it takes more than `conflicts` conflicts.
    pub fn solve_within(
        &mut self,
        circuit: &Circuit,
        assumptions: &[Lit],
        conflicts: Option<i32>,
    ) -> Outcome<Option<bool>> {
        self.control.checkpoint()?;
        self.control.counters().queries.add(1);
        assumptions.iter().for_each(|&lit| self.encode(circuit, lit));
        for &lit in assumptions {
            self.solver.assume(self.external(lit));
        }
        self.solver.limit("conflicts", conflicts.unwrap_or(-1));
        match self.solver.solve() {
            Status::SATISFIABLE => Ok(Some(true)),
            Status::UNSATISFIABLE => Ok(Some(false)),
            Status::UNKNOWN => self.control.checkpoint().map(|()| None),
        }
    }

    /// The value in the last model. A variable that no clause mentions is false.
    pub fn value(&mut self, lit: Lit) -> bool {
        let var: i32 = self.external(Lit::of(lit.var()));
        (var != 0 && self.solver.val(var) > 0) != lit.is_negated()
    }

    /// Whether the last refutation used the assumption `lit`.
    pub fn failed(&mut self, lit: Lit) -> bool {
        self.solver.failed(self.external(lit))
    }
}
