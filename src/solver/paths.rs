//! The paths of a netlist, unrolled into CaDiCaL.

use super::Cadical;
use crate::circuit::{Lit, Netlist, Unroller};
use crate::control::Control;

pub struct Paths<'a> {
    pub unroller: Unroller<'a>,
    pub solver: Cadical,
    /// Pairs of frames that have been told to differ.
    pub distinct: Vec<(usize, usize)>,
}

impl<'a> Paths<'a> {
    pub fn new(netlist: &'a Netlist, from_init: bool, control: &Control) -> Paths<'a> {
        Paths {
            unroller: Unroller::new(netlist, from_init),
            solver: Cadical::new(control),
            distinct: Vec::new(),
        }
    }

    pub fn require(&mut self, clause: &[Lit], frame: usize) {
        let clause: Vec<Lit> = clause.iter().map(|&lit| self.unroller.at(lit, frame)).collect();
        self.solver.add_clause(&self.unroller.circuit, &clause);
    }

    /// Requires the constraints and `lemmas` in `frame`.
    pub fn constrain(&mut self, lemmas: &[Vec<Lit>], frame: usize) {
        self.unroller.netlist.constraints.iter().for_each(|&constraint| self.require(&[constraint], frame));
        lemmas.iter().for_each(|lemma| self.require(lemma, frame));
    }

    pub fn separate(&mut self, (first, second): (usize, usize)) {
        let distinct: Lit = self.unroller.distinct(first, second);
        self.solver.add_clause(&self.unroller.circuit, &[distinct]);
        self.distinct.push((first, second));
    }
}
