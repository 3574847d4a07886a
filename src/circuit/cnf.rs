//! CNF that keeps the shape of a circuit: each variable owns the clauses that define it as a total
//! function of earlier variables. A solver can then leave out every variable outside a query's cone.

use super::eliminate::eliminate;
use super::{Circuit, Lit};
use crate::control::{Control, Outcome};

#[derive(Clone, Debug)]
pub struct Cnf {
    /// For each circuit variable that has been encoded, its literal here.
    images: Vec<Option<Lit>>,
    /// Per variable, where its operands end in `operands` and its clauses end in `clause_ends`.
    ends: Vec<(u32, u32)>,
    operands: Vec<u32>,
    clause_ends: Vec<u32>,
    lits: Vec<Lit>,
}

impl Default for Cnf {
    /// Variable 0 is the constant, as in a circuit.
    fn default() -> Cnf {
        Cnf {
            images: vec![Some(Lit::FALSE)],
            ends: vec![(0, 0), (0, 1)],
            operands: Vec::new(),
            clause_ends: vec![0, 1],
            lits: vec![Lit::TRUE],
        }
    }
}

impl Cnf {
    /// Encodes all of `circuit`, eliminating the gates other than `frozen` whose removal saves clauses.
    pub fn simplified(
        circuit: &Circuit,
        frozen: impl IntoIterator<Item = Lit>,
        control: &Control,
    ) -> Outcome<Cnf> {
        let mut cnf: Cnf = Cnf::default();
        cnf.images.resize(circuit.size(), None);
        for (var, clauses) in eliminate(circuit, frozen, control)?.into_iter().enumerate().skip(1) {
            if let Some(clauses) = clauses {
                cnf.define(var, |add| clauses.iter().for_each(|clause| add(clause)));
            }
        }
        Ok(cnf)
    }

    /// The literal for a circuit literal. Gates that are new, or were eliminated, are defined now.
    pub fn encode(&mut self, circuit: &Circuit, lit: Lit) -> Lit {
        self.images.resize(circuit.size().max(self.images.len()), None);
        circuit.complete(
            lit,
            self,
            |cnf, var| cnf.images[var].is_some(),
            |cnf, var| {
                cnf.define(var, |add| circuit.gates()[var].clauses(Lit::of(var), add));
            },
        );
        self.get(lit).expect("just encoded")
    }

    pub fn get(&self, lit: Lit) -> Option<Lit> {
        Some((*self.images.get(lit.var())?)?.flip_if(lit.is_negated()))
    }

    fn define(&mut self, var: usize, clauses: impl FnOnce(&mut dyn FnMut(&[Lit]))) {
        let (own, first_lit): (usize, usize) = (self.vars(), self.lits.len());
        self.images[var] = Some(Lit::of(own));
        clauses(&mut |clause| {
            let image =
                |lit: &Lit| self.images[lit.var()].expect("operands come first").flip_if(lit.is_negated());
            self.lits.extend(clause.iter().map(image));
            self.clause_ends.push(self.lits.len() as u32);
        });
        let mut operands: Vec<u32> = self.lits[first_lit..]
            .iter()
            .map(|lit| lit.var() as u32)
            .filter(|&var| var != own as u32)
            .collect();
        operands.sort_unstable();
        operands.dedup();
        self.operands.extend(operands);
        self.ends.push((self.operands.len() as u32, self.clause_ends.len() as u32 - 1));
    }

    pub fn vars(&self) -> usize {
        self.ends.len() - 1
    }

    #[inline]
    pub fn operands(&self, var: usize) -> &[u32] {
        &self.operands[self.ends[var].0 as usize..self.ends[var + 1].0 as usize]
    }

    /// The clauses of the variables from `first` on.
    pub fn clauses_from(&self, first: usize) -> impl Iterator<Item = &[Lit]> {
        self.clause_ends[self.ends[first].1 as usize..]
            .windows(2)
            .map(|ends| &self.lits[ends[0] as usize..ends[1] as usize])
    }
}
