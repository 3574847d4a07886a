//! Witness circuits: the system with more registers, and one stronger property that is inductive.

use super::{Claim, Property, State, System};
use crate::term::{Op, Sort, Term, TermMap, TermSet, Terms};

/// BTOR2 has no constant arrays outside inits, so such an init is compared cell by cell, up to this index width.
const WIDEST_SPELT_OUT: u32 = 12;

/// That `var` equals `init`, which may be a constant array.
fn starts_right(terms: &mut Terms, var: Term, init: Term) -> Option<Term> {
    let (sort, cell): (Sort, Term) = (terms[var].sort, terms[init].args[0]);
    if terms[init].op != Op::Fill {
        return Some(terms.eq(var, init));
    }
    let same = |address: u64| -> Term {
        let address: Term = terms.number(sort.index, address);
        let read: Term = terms.read(var, address);
        terms.eq(read, cell)
    };
    let cells: Vec<Term> =
        (sort.index <= WIDEST_SPELT_OUT).then(|| (0..1 << sort.index).map(same).collect())?;
    Some(terms.all(cells))
}

impl Claim {
    /// Adds that no `bads` hold, given that this follows from the claim after `depth` such frames.
    ///
    /// For a depth above 1, registers keep the frames before the present one. The claim is then that those
    /// form a path without a bad state, which starts in an initial state unless it has the full length.
    pub fn exclude(&mut self, system: &System, bads: &[Term], depth: usize) {
        let bad: Term = self.terms.any(bads.iter().copied());
        let safe: Term = self.terms.not(bad);
        self.holds = self.terms.and(self.holds, safe);
        if depth > 1 {
            self.is_inductive &= self.remember_path(system, depth).is_some();
        }
    }

    fn remember_path(&mut self, system: &System, depth: usize) -> Option<()> {
        let (all, terms): (Vec<State>, &mut Terms) =
            ([&system.states[..], &self.history].concat(), &mut self.terms);
        let good: Term = terms.all(system.constraints.iter().copied().chain([self.holds]));
        let cone: TermSet = super::state_influence(terms, &all, [good]);
        let states: Vec<State> = all.into_iter().filter(|state| cone.contains(&state.var)).collect();
        let inputs = system.inputs.iter().copied().filter(|input| cone.contains(input));
        let vars: Vec<Term> = inputs.chain(states.iter().map(|state| state.var)).collect();
        let inits = states.iter().filter_map(|state| Some((state.var, state.init?)));
        let initial: Vec<Term> =
            inits.map(|(var, init)| starts_right(terms, var, init)).collect::<Option<_>>()?;
        // Going back in time: `later` renames the variables into the frame after the one being added.
        let (mut later, mut later_exists): (TermMap<Term>, Term) =
            (vars.iter().map(|&var| (var, var)).collect(), Term::TRUE);
        let mut parts: Vec<Term> = vec![self.holds];
        for _ in 1..depth {
            let exists: Term = terms.var(Sort::bits(1), "");
            let mut frame: TermMap<Term> =
                vars.iter().map(|&var| (var, terms.var(terms[var].sort, ""))).collect();
            self.history.push(State { var: exists, init: Some(Term::FALSE), next: Some(later_exists) });
            self.history.extend(vars.iter().map(|var| State {
                var: frame[var],
                init: None,
                next: Some(later[var]),
            }));
            let mut conditions: Vec<Term> = vec![later_exists, terms.substitute(good, &mut frame)];
            for (var, next) in states.iter().filter_map(|state| Some((state.var, state.next?))) {
                let next: Term = terms.substitute(next, &mut frame);
                conditions.push(terms.eq(later[&var], next));
            }
            let (path, missing): (Term, Term) = (terms.all(conditions), terms.not(exists));
            let is_first: Term = terms.and(later_exists, missing);
            let starts: Vec<Term> = initial.iter().map(|&part| terms.substitute(part, &mut later)).collect();
            let starts: Term = terms.all(starts);
            parts.extend([terms.implies(exists, path), terms.implies(is_first, starts)]);
            (later, later_exists) = (frame, exists);
        }
        self.holds = terms.all(parts);
        Some(())
    }
}

impl System {
    /// The witness circuit for inductive `claims`. The system's inputs and states come first in it.
    pub fn certificate<'a>(&self, claims: impl IntoIterator<Item = &'a Claim>) -> System {
        let mut witness: System = System {
            terms: self.terms.clone(),
            inputs: self.inputs.clone(),
            states: self.states.clone(),
            constraints: self.constraints.clone(),
            ..System::default()
        };
        let (terms, mut parts): (&mut Terms, Vec<Term>) = (&mut witness.terms, Vec::new());
        for claim in claims {
            let copy = |state: &State| (state.var, terms.var(claim.terms[state.var].sort, ""));
            let mut map: TermMap<Term> = claim.history.iter().map(copy).collect();
            let mut import = |term: Term| terms.import(&claim.terms, term, &mut map);
            for state in &claim.history {
                let (init, next) = (state.init.map(&mut import), state.next.map(&mut import));
                witness.states.push(State { var: import(state.var), init, next });
            }
            parts.push(import(claim.holds));
        }
        let holds: Term = terms.all(parts);
        witness.properties.push(Property::new(terms.not(holds)));
        witness
    }
}
