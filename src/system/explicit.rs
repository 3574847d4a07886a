//! Explicit search: the reference that tests and fuzzing compare the engines with.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{State, System};
use crate::term::{Array, Bv, Sort, Tape, Term, Value};

fn all_values(sort: Sort) -> Vec<Value> {
    let words = || (0..1 << sort.width).map(|word| Bv::new(sort.width, word));
    if !sort.is_array() {
        return words().map(Value::from).collect();
    }
    let array = |cells: Vec<Bv>| -> Value {
        let mut array: Array = Array::filled(Bv::zero(sort.width));
        (0..).zip(cells).for_each(|(index, cell)| array.write(Bv::new(sort.index, index), cell));
        Value::Array(array.into())
    };
    (0..1 << sort.index).map(|_| words()).multi_cartesian_product().map(array).collect()
}

/// Arrays with equal cells must compare equal, whatever their defaults.
fn canonical(value: Value, sort: Sort) -> Vec<Bv> {
    match value {
        Value::Bv(word) => vec![word],
        Value::Array(array) => {
            (0..1 << sort.index).map(|index| array.read(&Bv::new(sort.index, index)).clone()).collect()
        }
    }
}

impl System {
    /// The depth of the shortest counterexample, by breadth-first search. It tries every value of every
    /// variable, so it suits only systems of about a dozen bits.
    pub fn shortest_counterexample(&self) -> Option<u64> {
        let System { terms, states, .. } = self;
        let (bound, nexts): (Vec<Term>, Vec<Term>) =
            states.iter().filter_map(|state| Some((state.var, state.next?))).unzip();
        let (free, mut tape): (Vec<Term>, Tape) =
            (self.free_variables(), Tape::new(terms, self.variables().chain(self.roots())));
        let assignments = |vars: &[Term]| -> Vec<Vec<Value>> {
            vars.iter().map(|&var| all_values(terms[var].sort)).multi_cartesian_product().collect()
        };
        let (mut frontier, choices): (Vec<Vec<Value>>, Vec<Vec<Value>>) =
            (assignments(&bound), assignments(&free));
        let (mut seen, mut depth): (FxHashSet<Vec<Bv>>, u64) = Default::default();
        while !frontier.is_empty() {
            let mut successors: Vec<Vec<Value>> = Vec::new();
            for (state, choice) in frontier.iter().cartesian_product(&choices) {
                let vars = bound.iter().chain(&free);
                vars.zip(state.iter().chain(choice)).for_each(|(&var, value)| tape.set(var, value.clone()));
                tape.run();
                let cells = |term: Term| canonical(tape.get(term), terms[term].sort);
                let starts_right =
                    |state: &State| state.init.is_none_or(|init| cells(init) == cells(state.var));
                if self.constraints.iter().all(|&constraint| tape.holds(constraint))
                    && (depth > 0 || states.iter().all(starts_right))
                {
                    if self.properties.iter().any(|property| tape.holds(property.bad)) {
                        return Some(depth);
                    }
                    if seen.insert(nexts.iter().flat_map(|&next| cells(next)).collect()) {
                        successors.push(nexts.iter().map(|&next| tape.get(next)).collect());
                    }
                }
            }
            (frontier, depth) = (successors, depth + 1);
        }
        None
    }
}
