//! The pipeline from a problem as written to one that the engines can take.

use super::claim::Lift;
use super::{Compared, Problem, Register, State};
use crate::term::{Sort, Term, TermMap};

/// Each retimed register costs a pass over the model.
const MOST_RETIMED: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simplification {
    None,
    /// Only solves constraints for inputs, which holds from any state and helps a random search.
    Inputs,
    /// Only steps through which an invariant can be carried back: words that are compared with each other stay wide.
    Certifiable,
    Full,
}

impl Problem {
    /// Makes inits constant and removes what it can. There must be no arrays left.
    pub fn prepare(mut self, simplification: Simplification) -> Problem {
        self.restrict();
        self.settle_inits();
        if simplification == Simplification::Inputs {
            self.parametrise_inputs();
        } else if simplification != Simplification::None {
            self.make_functional();
            self.merge_registers();
            let mut rounds = 0..MOST_RETIMED;
            while rounds.next().is_some() && self.merge_retimed() {}
            self.absorb_inputs();
            self.narrow_data(if simplification == Simplification::Full {
                Compared::Narrow
            } else {
                Compared::Keep
            });
        }
        self
    }

    /// An init that is not constant becomes a constraint on the first frame.
    pub(super) fn settle_inits(&mut self) {
        self.forget_arbitrary_inits();
        let computed = self
            .registers
            .iter_mut()
            .filter_map(|r| Some((r.var, r.init.take_if(|init| self.terms.value(*init).is_none())?)));
        let computed: Vec<(Term, Term)> = computed.collect();
        if !computed.is_empty() {
            let var: Term = self.remember_first_frame();
            self.registers.push(Register { var, init: Some(Term::TRUE), next: Term::FALSE });
            for (register, init) in computed {
                let starts_right: Term = self.terms.eq(register, init);
                let constraint: Term = self.terms.implies(var, starts_right);
                self.assume(constraint);
            }
        }
        self.restrict();
    }

    /// A variable that invariants may read as "this is frame 0".
    pub(super) fn remember_first_frame(&mut self) -> Term {
        let var: Term = self.terms.var(Sort::bits(1), "$first");
        self.lift(Lift::Remember(State { var, init: Some(Term::TRUE), next: Some(Term::FALSE) }));
        var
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
