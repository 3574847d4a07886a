//! LTL by a tableau: an input guesses what a formula will be in the next frame, and a register checks the guess.

use super::{Justice, Simulator, State, System, Trace};
use crate::term::{Bv, Sort, Term, Value};

/// One `X` or `U` of a formula.
#[derive(Clone, Copy, Debug)]
pub struct Promise {
    /// Whether the subformula, or the operand of `X`, holds in the next frame.
    guess: Term,
    /// The guess of the frame before.
    register: Term,
    /// It holds where `goal` does, and where `hold` does and it will hold next.
    hold: Term,
    goal: Term,
}

impl Promise {
    pub fn operands(&self) -> [Term; 2] {
        [self.hold, self.goal]
    }

    /// Whether `var` is part of the tableau, and not of the model.
    pub fn owns(&self, var: Term) -> bool {
        var == self.guess || var == self.register
    }
}

impl System {
    /// Returns the guess and the formula that it is about.
    fn promise(&mut self, hold: Term, goal: Term, init: Option<Term>) -> (Term, Term) {
        let number: usize = self.promises.len();
        let guess: Term = self.add_input(Sort::bits(1), &format!("$will{number}"));
        let register: Term = self.terms.var(Sort::bits(1), &format!("$holds{number}"));
        let waits: Term = self.terms.and(hold, guess);
        let holds: Term = self.terms.or(goal, waits);
        self.states.push(State { var: register, init, next: Some(guess) });
        self.constraints.push(self.terms.eq(register, holds));
        self.promises.push(Promise { guess, register, hold, goal });
        (guess, holds)
    }

    pub fn next(&mut self, operand: Term) -> Term {
        self.promise(Term::FALSE, operand, None).0
    }

    pub fn until(&mut self, hold: Term, goal: Term) -> Term {
        let holds: Term = self.promise(hold, goal, None).1;
        self.fairness.push(self.terms.implies(holds, goal));
        holds
    }

    /// Adds the justice property that fails on the fair paths that break `formula`, and returns its position.
    /// The tableau constrains the system, so no other property may be checked on it afterwards.
    pub fn require_ltl(&mut self, name: &str, formula: Term) -> usize {
        self.promise(Term::FALSE, formula, Some(Term::FALSE));
        self.justice.push(Justice { name: Some(name.into()), conditions: Vec::new() });
        self.justice.len() - 1
    }

    /// Completes a lasso of the system without its tableau, by working out what each subformula is on it.
    pub fn with_true_guesses(&self, trace: &Trace, loop_start: usize) -> Trace {
        let (mut initial, mut free) = (trace.initial.clone(), trace.free.clone());
        let mut frames: Vec<Vec<Value>> =
            trace.runs().flat_map(|run| std::iter::repeat_n(run.values, run.frames as usize)).collect();
        for &Promise { guess, register, hold, goal } in &self.promises {
            let (mut sides, mut holds): (Vec<(bool, bool)>, Vec<bool>) =
                (Vec::new(), vec![false; frames.len()]);
            let known: Trace = Trace::stored(initial.clone(), free.clone(), frames.clone());
            Simulator::new(&self.terms, &self.states, [hold, goal]).play(
                &self.terms,
                &self.states,
                &known,
                |_, tape| {
                    sides.push((tape.holds(hold), tape.holds(goal)));
                    None::<()>
                },
            );
            let after = |frame: usize| if frame + 1 == sides.len() { loop_start } else { frame + 1 };
            // The least fixed point needs two passes, as the loop feeds its start back to its end.
            for frame in (0..sides.len()).rev().chain((0..sides.len()).rev()) {
                holds[frame] = sides[frame].1 || sides[frame].0 && holds[after(frame)];
            }
            let bit = |truth: bool| Value::from(Bv::new(1, truth.into()));
            initial.insert(register, bit(holds[0]));
            free.push(guess);
            frames.iter_mut().enumerate().for_each(|(frame, values)| values.push(bit(holds[after(frame)])));
        }
        Trace::stored(initial, free, frames)
    }
}
