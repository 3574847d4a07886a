//! The pipeline from a problem as written to one that the engines can take.

use super::{Problem, Register};
use crate::term::{Sort, Term, TermMap};

/// Each retimed register costs a pass over the model.
const MOST_RETIMED: usize = 32;

impl Problem {
    /// Makes inits constant; with `simplify`, also removes what it can. There must be no arrays left.
    pub fn prepare(mut self, simplify: bool) -> Problem {
        self.restrict();
        self.settle_inits();
        if simplify {
            self.make_functional();
            self.merge_registers();
            let mut rounds = 0..MOST_RETIMED;
            while rounds.next().is_some() && self.merge_retimed() {}
            self.absorb_inputs();
            self.narrow_data(None);
        }
        self
    }

    /// An init that is not constant becomes a constraint on the first frame.
    pub(super) fn settle_inits(&mut self) {
        self.forget_arbitrary_inits();
        let mut first: Option<Term> = None;
        for register in &mut self.registers {
            if let Some(init) = register.init.take_if(|init| self.terms.value(*init).is_none()) {
                let first: Term = *first.get_or_insert_with(|| self.terms.var(Sort::bits(1), "$first"));
                let starts_right: Term = self.terms.eq(register.var, init);
                self.constraints.push(self.terms.implies(first, starts_right));
            }
        }
        self.registers.extend(first.map(|var| Register { var, init: Some(Term::TRUE), next: Term::FALSE }));
        self.restrict();
    }

    /// Yosys writes "any value" as an init from a free variable that nothing else reads.
    fn forget_arbitrary_inits(&mut self) {
        let mut readers: TermMap<usize> = self.inputs.iter().map(|&input| (input, 0)).collect();
        let (bare, computed): (Vec<Term>, Vec<Term>) = self
            .registers
            .iter()
            .filter_map(|register| register.init)
            .partition(|&init| self.terms.is_var(init));
        for var in self.terms.support(self.roots().chain(computed)).into_iter().chain(bare) {
            readers.entry(var).and_modify(|count| *count += 1);
        }
        let mut free: Vec<(Term, Term)> = Vec::new();
        for register in &mut self.registers {
            free.extend(
                register.init.take_if(|init| readers.get(init) == Some(&1)).map(|init| (init, register.var)),
            );
        }
        self.record(Vec::new(), free);
    }
}
