use std::sync::Arc;

use super::*;
use crate::circuit::Netlist;
use crate::control::Stop;
use crate::solver::Encoding;
use crate::system::{Automaton, Problem, Simplification, System, Trace, Usage};
use crate::term::{Bv, Term, TermMap};

/// `x` starts at 0 and adds 2 when `go` is set, which a constraint forbids at 6. Bad: `x == target`.
fn counter(target: u64) -> Arc<System> {
    let text = format!(
        "1 sort bitvec 1\n2 sort bitvec 4\n3 input 1 go\n4 zero 2\n5 state 2 x\n6 init 2 5 4\n7 constd 2 2\n8 add 2 5 7\n\
         9 ite 2 3 8 5\n10 next 2 5 9\n11 constd 2 {target}\n12 eq 1 5 11\n13 bad 12\n14 constd 2 6\n15 eq 1 5 14\n16 nand 1 15 3\n17 constraint 16\n"
    );
    crate::format::parse(text.as_bytes()).unwrap().system
}

fn problem(target: u64) -> Problem {
    let system = counter(target);
    Problem::new(&system, &[system.properties[0].bad]).prepare(Simplification::None)
}

fn fault<T>(outcome: Outcome<T>) -> String {
    match outcome {
        Err(Stop::Fault(fault)) => fault,
        _ => "accepted".into(),
    }
}

#[test]
fn replay_accepts_only_traces_that_reach_a_bad_state_legally() {
    let run = |target: u64, choices: &[u64]| {
        let system = counter(target);
        let frames = choices.iter().map(|&go| vec![Bv::new(1, go).into()]).collect();
        replay(
            &system,
            &[0],
            &Trace::stored(TermMap::default(), system.inputs.clone(), frames),
            &Control::default(),
        )
    };
    assert_eq!(run(4, &[1, 0, 1, 0, 0]).map(|found| found.depth()), Ok(3));
    assert_eq!(fault(run(4, &[1, 0, 0])), "the trace reaches no bad state");
    assert_eq!(fault(run(6, &[1, 1, 1, 1])), "the trace breaks constraint 0 in frame 3");
}

#[test]
fn a_bit_proof_must_start_hold_and_exclude() {
    let check = |target: u64,
                 clauses: &dyn Fn(&Netlist) -> Vec<Vec<crate::circuit::Lit>>,
                 depth: usize,
                 exhaustive: bool| {
        let netlist = Netlist::new(&problem(target), true, &Control::default()).unwrap();
        let induction = Induction { depth, exhaustive, ..Induction::default() };
        fault(
            BitProof::new(netlist.clone(), clauses(&netlist), induction, Invariant::default())
                .check(&Control::default()),
        )
    };
    assert_eq!(check(5, &|n| vec![vec![!n.latches[0].lit]], 0, false), "accepted");
    assert_eq!(check(5, &|n| vec![vec![n.latches[0].lit]], 0, false), "a lemma does not hold initially");
    assert_eq!(check(4, &|n| vec![vec![!n.latches[2].lit]], 0, false), "a lemma is not inductive");
    assert_eq!(
        check(4, &|n| vec![vec![!n.latches[0].lit]], 0, false),
        "the induction does not exclude the bad states"
    );
    assert!(check(5, &|n| vec![vec![n.inputs[0].0]], 0, false).contains("reads an input"));
    assert_eq!(
        check(0, &|n| vec![vec![!n.latches[0].lit], vec![!n.latches[3].lit]], 1, false),
        "a bad state is reachable"
    );
    assert_eq!(check(4, &|_| Vec::new(), 2, true), "a longer loop-free path exists");
}

#[test]
fn joint_lemmas_are_checked_in_the_base_and_in_the_step() {
    let flaw = |latch: usize, depth: usize| {
        let netlist = Netlist::new(&problem(5), true, &Control::default()).unwrap();
        let lemmas = vec![vec![!netlist.latches[0].lit], vec![!netlist.latches[latch].lit]];
        let induction = Induction { depth, joint: true, ..Induction::default() };
        BitProof::new(netlist, lemmas, induction, Invariant::default())
            .find_flaw(&Control::default())
            .unwrap()
    };
    assert_eq!(flaw(3, 2), None);
    assert_eq!(flaw(2, 2), Some(Flaw::LemmaNotInductive));
    assert_eq!(flaw(3, 0), Some(Flaw::LemmaNotInductive));
}

#[test]
fn a_word_proof_must_start_hold_and_exclude() {
    for encodings in [&[Encoding::BitVector], &[Encoding::Integer]] {
        let check = |target: u64, low: u64, high: u64| {
            let mut problem = problem(target);
            let (usage, automaton, x) =
                (Arc::new(Usage::of(&problem)), Automaton::new(&mut problem, None), problem.registers[0].var);
            let mut terms = problem.terms;
            let (low, high, odd) = (terms.number(4, low), terms.number(4, high), terms.bit(x, 0));
            let lemmas: Vec<Vec<Term>> =
                vec![vec![terms.at_most(low, x, false), terms.at_most(x, high, false), terms.not(odd)]];
            fault(
                WordProof { terms, automaton, usage, encodings, lemmas, shown: Invariant::default() }
                    .check(&Control::default()),
            )
        };
        assert_eq!(check(8, 0, 6), "accepted");
        assert_eq!(check(8, 2, 6), "a lemma does not hold initially");
        assert_eq!(check(8, 0, 4), "a lemma is not inductive");
        assert_eq!(check(4, 0, 6), "the invariant admits a bad state");
    }
}
