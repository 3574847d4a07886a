//! The five checks of a witness circuit, as Certifaiger and Cerbtora define them.

use itertools::Itertools;

use crate::system::{Property, State, System, init_order};
use crate::term::{Term, TermMap, TermSet, Terms};

/// It holds if no values of the variables satisfy `known` and break one of `claims`.
pub struct Obligation {
    pub name: &'static str,
    /// What its failure means.
    pub failure: &'static str,
    known: Vec<Term>,
    claims: Vec<Term>,
}

/// A model and its witness circuit in one arena, in which shared variables are the same terms.
pub struct Obligations {
    terms: Terms,
    pub checks: Vec<Obligation>,
}

struct Side {
    states: Vec<State>,
    constraint: Term,
    safe: Term,
}

impl Side {
    fn new(terms: &mut Terms, system: &System, bads: &[Term], map: &mut TermMap<Term>) -> Side {
        let mut import = |term: Term| terms.import(&system.terms, term, map);
        let state = |s: &State| State {
            var: import(s.var),
            init: s.init.map(&mut import),
            next: s.next.map(&mut import),
        };
        let states: Vec<State> = system.states.iter().map(state).collect();
        let [constraints, bads]: [Vec<Term>; 2] =
            [&system.constraints[..], bads].map(|all| all.iter().map(|&term| import(term)).collect());
        let bad: Term = terms.any(bads);
        Side { states, constraint: terms.all(constraints), safe: terms.not(bad) }
    }
}

/// The substitution that puts `states` into their reset.
fn at_reset(terms: &mut Terms, states: &[State]) -> TermMap<Term> {
    let mut map: TermMap<Term> = TermMap::default();
    for (var, init) in init_order(terms, states).expect("readers refuse cyclic inits") {
        let value: Term = terms.substitute(init, &mut map);
        map.insert(var, value);
    }
    map
}

/// The substitution that moves a term one step on: `states` take their next values, and other variables new ones.
fn one_step_on(terms: &mut Terms, vars: &[Term], states: &[State]) -> TermMap<Term> {
    let mut map: TermMap<Term> = vars.iter().map(|&var| (var, terms.var(terms[var].sort, ""))).collect();
    map.extend(states.iter().filter_map(|state| Some((state.var, state.next?))));
    map
}

impl Obligations {
    /// `shared` pairs variables of `witness` with those of `model`. The error says what is wrong with the pairs.
    pub fn new(
        model: &System,
        bads: &[Term],
        witness: &System,
        shared: &[(Term, Term)],
    ) -> Result<Obligations, String> {
        if !shared.iter().map(|pair| pair.0).all_unique() || !shared.iter().map(|pair| pair.1).all_unique() {
            return Err("it shares a variable twice".into());
        }
        if let Some(&(_, var)) =
            shared.iter().find(|&&(own, var)| witness.terms[own].sort != model.terms[var].sort)
        {
            return Err(format!("its counterpart of `{}` has another sort", model.terms.label(var)));
        }
        let mut terms: Terms = Terms::default();
        terms.rewriting = true;
        let [mut of_model, mut of_witness]: [TermMap<Term>; 2] = [model, witness].map(|system| {
            system.variables().map(|var| (var, terms.var(system.terms[var].sort, ""))).collect()
        });
        of_witness.extend(shared.iter().map(|(own, var)| (*own, of_model[var])));
        let common: TermSet = shared.iter().map(|(_, var)| of_model[var]).collect();
        let vars: Vec<Term> =
            of_model.values().chain(of_witness.values()).copied().sorted().dedup().collect();
        let own_bads: Vec<Term> = witness.properties.iter().map(|property| property.bad).collect();
        let model: Side = Side::new(&mut terms, model, bads, &mut of_model);
        let witness: Side = Side::new(&mut terms, witness, &own_bads, &mut of_witness);
        let [model_shared, witness_shared]: [Vec<State>; 2] = [&model, &witness]
            .map(|side| side.states.iter().copied().filter(|state| common.contains(&state.var)).collect());
        let (mut reset, mut base) =
            (at_reset(&mut terms, &model_shared), at_reset(&mut terms, &witness.states));
        let (mut transition, mut step) =
            (one_step_on(&mut terms, &vars, &model_shared), one_step_on(&mut terms, &vars, &witness.states));
        let (mut resets, mut nexts): (Vec<Term>, Vec<Term>) = Default::default();
        for state in &witness_shared {
            let starts: Option<Term> = state.init.map(|init| terms.eq(state.var, init));
            resets.extend(starts.map(|starts| terms.substitute(starts, &mut reset)));
            nexts.extend(state.next.map(|next| terms.eq(transition[&state.var], next)));
        }
        let [reset, transition, base, step]: [[Term; 3]; 4] =
            [&mut reset, &mut transition, &mut base, &mut step].map(|map| {
                [model.constraint, witness.constraint, witness.safe].map(|term| terms.substitute(term, map))
            });
        let check = |name, failure, known: &[Term], claims: &[Term]| Obligation {
            name,
            failure,
            known: known.into(),
            claims: claims.into(),
        };
        let both: [Term; 2] = [model.constraint, witness.constraint];
        let checks: Vec<Obligation> = vec![
            check(
                "reset",
                "an initial state of the model is none of the certificate's",
                &[reset[0]],
                &[&resets[..], &[reset[1]]].concat(),
            ),
            check(
                "transition",
                "a step of the model is none of the certificate's",
                &[both[0], both[1], transition[0]],
                &[&nexts[..], &[transition[1]]].concat(),
            ),
            check(
                "safety",
                "the certificate's property admits a bad state of the model",
                &[both[0], both[1], witness.safe],
                &[model.safe],
            ),
            check("base", "the certificate's property fails in an initial state", &[base[1]], &[base[2]]),
            check(
                "step",
                "the certificate's property is not inductive",
                &[both[1], step[1], witness.safe],
                &[step[2]],
            ),
        ];
        Ok(Obligations { terms, checks })
    }

    /// A system without states whose one property fails if the check does; none if the check is plainly true.
    pub fn question(&self, check: &Obligation) -> Option<System> {
        let parts = |roots: &[Term]| -> Vec<Term> {
            roots.iter().flat_map(|&root| self.terms.conjuncts(root)).unique().collect()
        };
        let (constraints, mut claims): (Vec<Term>, Vec<Term>) = (parts(&check.known), parts(&check.claims));
        let given: TermSet = constraints.iter().copied().collect();
        claims.retain(|claim| !given.contains(claim));
        let mut terms: Terms = (!claims.is_empty()).then(|| self.terms.clone())?;
        let holds: Term = terms.all(claims);
        let (inputs, bad): (Vec<Term>, Term) =
            (terms.support(constraints.iter().copied().chain([holds])), terms.not(holds));
        Some(System { terms, inputs, constraints, properties: vec![Property::new(bad)], ..System::default() })
    }
}
