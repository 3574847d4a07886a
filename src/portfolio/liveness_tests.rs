use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::liveness::Liveness;
use super::*;
use crate::evidence::replay_lasso;
use crate::format::parse_ltl;
use crate::system::{Justice, State};
use crate::term::random::Generator;
use crate::term::{Bv, Op, Sort, Tape};

/// Four latches and two inputs. Some latches copy an input, some never recover, and one may mark frame 0.
fn circuit(seed: u64) -> System {
    let (mut system, mut random) = (System::default(), Generator::new(seed, &[1]));
    random.operators = vec![Op::And, Op::Xor];
    let vars = random.variables(&mut system.terms, 4);
    let inputs = ["a", "b"].map(|name| system.add_input(Sort::bits(1), name));
    random.pool.extend(inputs);
    let terms = &mut system.terms;
    for &var in &vars {
        let any = random.term(terms, 1, 2);
        let next = [any, any, any, inputs[random.rng.usize(..2)], terms.and(var, any), Term::TRUE]
            [random.rng.usize(..6)];
        let init = (random.rng.u8(..6) > 0).then(|| Term::of(random.rng.bool() && next != Term::TRUE));
        system.states.push(State { var, init, next: Some(next) });
    }
    let mut some =
        |most: usize| (0..random.rng.usize(..=most)).map(|_| random.term(terms, 1, 1)).collect_vec();
    (system.constraints, system.fairness) = (some(1), some(1));
    system.justice.push(Justice { name: None, conditions: some(2) });
    system
}

/// The number of frames of the shortest fair lasso, by breadth-first search over a state, the loop's start and what it has met.
fn shortest_lasso(system: &System, justice: usize) -> Option<u64> {
    let (conditions, vars) = (system.recurring(justice), system.variables().collect_vec());
    let mut tape = Tape::new(&system.terms, system.roots().chain(vars.iter().copied()));
    let pack = |bits: &mut dyn Iterator<Item = bool>| {
        (0..).zip(bits).map(|(i, bit)| u32::from(bit) << i).sum::<u32>()
    };
    let (mut steps, mut frontier) = (vec![Vec::new(); 1 << system.states.len()], FxHashSet::default());
    for values in 0..1u64 << vars.len() {
        (0..).zip(&vars).for_each(|(i, &var)| tape.set(var, Bv::new(1, values >> i).into()));
        tape.run();
        let state = (values >> system.inputs.len()) as u32;
        if system
            .states
            .iter()
            .all(|state| state.init.is_none_or(|init| tape.holds(init) == tape.holds(state.var)))
        {
            frontier.insert((state, None, 0));
        }
        if system.constraints.iter().all(|&constraint| tape.holds(constraint)) {
            let next = pack(&mut system.states.iter().map(|state| tape.holds(state.next.unwrap())));
            steps[state as usize]
                .push((next, pack(&mut conditions.iter().map(|&condition| tape.holds(condition)))));
        }
    }
    let (mut seen, mut frames) = (frontier.clone(), 0);
    while !frontier.is_empty() {
        let successors = frontier.iter().flat_map(|&(state, start, met)| {
            steps[state as usize].iter().flat_map(move |&(next, meets)| {
                [
                    (next, start.or(Some(state)), met | meets),
                    (next, start, if start.is_some() { met | meets } else { 0 }),
                ]
            })
        });
        (frontier, frames) = (successors.filter(|&node| seen.insert(node)).collect(), frames + 1);
        if frontier
            .iter()
            .any(|&(state, start, met)| start == Some(state) && met + 1 == 1 << conditions.len())
        {
            return Some(frames);
        }
    }
    None
}

#[test]
fn every_method_agrees_with_the_search_for_fair_cycles() {
    let (control, mut verdicts) = (Control::default(), Vec::new());
    for seed in 0..1500 {
        let (system, method) = (Arc::new(circuit(seed)), seed % 6);
        let (shortest, liveness) = (shortest_lasso(&system, 0), Liveness::new(&system, 0));
        let engine = [Engine::Auto, Engine::Bmc, Engine::Pdr][method.min(2) as usize];
        let options = Options { engine, depth: (engine == Engine::Bmc).then_some(20), ..Options::default() };
        let verdict = match method {
            0..=2 => check_justice(&system, 0, &options, |_| None).verdict,
            3 if shortest.is_none() => liveness.count_rounds(&options, &control).unwrap(),
            _ => liveness.search_depth_first(&options, &control).unwrap(),
        };
        match (verdict, shortest) {
            (Verdict::Unsafe(found), Some(frames)) => {
                assert_eq!(
                    replay_lasso(&system, 0, &found.trace, true, &control),
                    Ok(found.lasso.unwrap().start)
                );
                assert!(engine != Engine::Bmc || found.trace.frames == frames, "seed {seed}");
            }
            (Verdict::Safe(_), None) => {}
            (Verdict::Unknown(reason), None) if engine == Engine::Bmc => {
                assert_eq!(reason, "no counterexample up to depth 20")
            }
            (verdict, _) => panic!("seed {seed}: {} against {shortest:?}", verdict.name()),
        }
        verdicts.push(shortest.is_some());
    }
    assert!(verdicts.iter().counts().values().filter(|&&count| count > 300).count() == 2);
}

#[test]
fn counting_rounds_never_proves_a_property_that_fails() {
    for system in (0..400).map(circuit).filter(|system| shortest_lasso(system, 0).is_some()) {
        assert!(system.without_dead_ends(0).round_counter(0, 3).shortest_counterexample().is_some());
    }
}

/// A random formula, with its truth at each position of a word that `after` steps through.
fn formula(rng: &mut Rng, depth: u32, atoms: &[(String, Vec<bool>)], after: &[usize]) -> (String, Vec<bool>) {
    if depth == 0 {
        return atoms[rng.usize(..atoms.len())].clone();
    }
    let [(left, a), (right, b)] = [(); 2].map(|()| {
        let smaller = rng.u32(..depth);
        formula(rng, smaller, atoms, after)
    });
    let operator = ["!", "X", "F", "G", "U", "R", "W", "&&", "||", "->"][rng.usize(..10)];
    let holds = |start: usize| {
        let mut path = std::iter::successors(Some(start), |&at| Some(after[at])).take(after.len());
        match operator {
            "!" => !b[start],
            "X" => b[after[start]],
            "F" => path.any(|at| b[at]),
            "G" => path.all(|at| b[at]),
            "U" | "W" => path.find(|&at| b[at] || !a[at]).map_or(operator == "W", |at| b[at]),
            "R" => path.find(|&at| a[at] || !b[at]).is_none_or(|at| b[at]),
            "&&" => a[start] && b[start],
            "||" => a[start] || b[start],
            _ => !a[start] || b[start],
        }
    };
    let text = if "!XFG".contains(operator) {
        format!("({operator} {right})")
    } else {
        format!("({left} {operator} {right})")
    };
    (text, (0..after.len()).map(holds).collect())
}

#[test]
fn formulas_mean_what_they_say_on_a_single_path() {
    let mut verdicts = Vec::new();
    for seed in 0..400 {
        let (mut rng, mut system) = (Rng::with_seed(seed), System::default());
        let length = rng.usize(1..7);
        let after = (1..length).chain([rng.usize(..length)]).collect_vec();
        let terms = &mut system.terms;
        let (at, last) = (terms.var(Sort::bits(3), "at"), Bv::new(3, length as u64 - 1));
        let [zero, one, back] = [0, 1, after[length - 1] as u64].map(|value| terms.number(3, value));
        let (is_last, more) = (terms.equals(at, last), terms.binary(Op::Add, at, one));
        system.states.push(State { var: at, init: Some(zero), next: Some(terms.ite(is_last, back, more)) });
        let atom =
            |text: &str, test: fn(usize) -> bool| (format!("({text})"), (0..length).map(test).collect_vec());
        let atoms =
            [atom("at < 2", |at| at < 2), atom("at[0]", |at| at % 2 == 1), atom("at + 1 == 4", |at| at == 3)];
        let (text, truth) = formula(&mut rng, 3, &atoms, &after);
        let goal = parse_ltl(&text, &mut system).unwrap();
        let verdict =
            check_justice(&Arc::new(system.clone()), goal.index(), &Options::default(), |_| None).verdict;
        assert_eq!(verdict.name(), if truth[0] { "safe" } else { "unsafe" }, "{text} on {after:?}");
        // `verify` works the tableau's guesses out for itself.
        let path = crate::system::Trace::stored(Default::default(), Vec::new(), vec![Vec::new(); length]);
        let completed = system.with_true_guesses(&path, after[length - 1]);
        assert_eq!(
            replay_lasso(&system, 0, &completed, true, &Control::default()).is_err(),
            truth[0],
            "{text} on {after:?}"
        );
        verdicts.push(truth[0]);
    }
    assert!(verdicts.iter().counts().values().filter(|&&count| count > 100).count() == 2);
}

#[test]
fn formulas_on_random_systems_agree_with_the_search_for_fair_cycles() {
    for seed in 0..200 {
        let (mut system, atoms) =
            (circuit(seed), ["x0", "x1", "a"].map(|name| (name.to_owned(), vec![false])));
        let text = formula(&mut Rng::with_seed(seed), 2, &atoms, &[0]).0;
        let justice = parse_ltl(&text, &mut system).unwrap().index();
        let expected = if shortest_lasso(&system, justice).is_some() { "unsafe" } else { "safe" };
        assert_eq!(
            check_justice(&Arc::new(system), justice, &Options::default(), |_| None).verdict.name(),
            expected,
            "{seed}: {text}"
        );
    }
}
