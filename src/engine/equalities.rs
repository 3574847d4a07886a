//! k-induction on the property together with equalities between latches (van Eijk's method).
//!
//! Preprocessing has merged the latches whose equality is inductive in one step. Others, as in pipelines that
//! store the same value in different ways, agree only by an argument over several.

use super::walks::{Start, TEAMS, Walks};
use super::{BitProblem, Evidence};
use crate::circuit::{Classes, Lit, Netlist};
use crate::control::{Control, Outcome, Stop};
use crate::evidence::Induction;
use crate::solver::Paths;

const DEPTHS: [usize; 3] = [2, 4, 8];
/// The lengths of the random walks that give the first guess.
const WALKS: [usize; 3] = [20, 60, 300];
/// Walks from a state that the solver found end once this many steps in a row have split nothing.
const IDLE_STEPS: usize = 6;

fn guess(netlist: &Netlist, seed: u64, control: &Control) -> Outcome<Classes> {
    let mut classes: Classes = Classes::of_stuck_latches(netlist);
    for steps in WALKS {
        let mut walks: Walks = Walks::new(netlist, seed.wrapping_add(steps as u64), [None; TEAMS]);
        for _ in 0..steps {
            control.checkpoint()?;
            walks.step();
            classes.split(&walks.values, walks.legal);
        }
    }
    Ok(classes)
}

/// For each equality, the literal that says that it is broken in `frame`.
fn breaches(paths: &mut Paths, classes: &Classes, frame: usize) -> Vec<Lit> {
    let breach = |&(own, leader): &(Lit, Lit)| -> Lit {
        let [own, leader]: [Lit; 2] = [own, leader].map(|lit| paths.unroller.at(lit, frame));
        paths.unroller.circuit.xor(own, leader)
    };
    classes.followers.iter().map(breach).collect()
}

/// Splits `classes` until they hold in frame `last` wherever they hold before it. Says whether the property then
/// holds there too; there is no hope once it does not.
fn weaken(paths: &mut Paths, classes: &mut Classes, last: usize) -> Outcome<bool> {
    let netlist: &Netlist = paths.unroller.netlist;
    let bad: Lit = paths.unroller.at(netlist.bad, last);
    while !classes.followers.is_empty() {
        let assumed: Vec<Lit> =
            (0..last).flat_map(|frame| breaches(paths, classes, frame)).map(|lit| !lit).collect();
        let broken: Vec<Lit> = breaches(paths, classes, last);
        let Paths { unroller, solver, .. } = paths;
        let any: Lit = unroller.circuit.any(&[&broken[..], &[bad]].concat());
        // `any` may have folded without them, and the model must still give them their values.
        for lit in classes.followers.iter().flat_map(|&(own, leader)| [own, leader]).chain([netlist.bad]) {
            let image: Lit = unroller.at(lit, last);
            solver.encode(&unroller.circuit, image);
        }
        if !solver.solve(&unroller.circuit, &[assumed, vec![any]].concat())? {
            return Ok(true);
        }
        if solver.value(bad) {
            break;
        }
        let mut value = |lit: Lit| unroller.built(lit, last).is_some_and(|lit| solver.value(lit));
        let start: Start = Start::new(
            netlist.latches.iter().map(|latch| value(latch.lit)).collect(),
            netlist.inputs.iter().map(|input| value(input.0)),
        );
        let mut walks: Walks = Walks::new(netlist, classes.followers.len() as u64, [Some(&start); TEAMS]);
        walks.step();
        let mut idle: usize = 0;
        classes.split(&walks.values, 1);
        while idle < IDLE_STEPS && walks.step().is_none() {
            idle = if classes.split(&walks.values, walks.legal) == 0 { idle + 1 } else { 0 };
        }
    }
    Ok(false)
}

/// Most models have no such proof, which is no reason to tell anyone: it then just ends.
pub fn run(bits: &BitProblem, seed: u64, control: &Control) -> Outcome<Evidence> {
    let guessed: Classes = guess(&bits.netlist, seed, control)?;
    for depth in DEPTHS {
        control.counters().depth.set(depth);
        let (mut base, mut step): (Paths, Paths) =
            (Paths::new(&bits.netlist, true, control), Paths::new(&bits.netlist, false, control));
        for frame in 0..depth {
            step.constrain(&[], frame);
            step.require(&[!bits.netlist.bad], frame);
        }
        step.constrain(&[], depth);
        // The step comes first, as it is where most models fail. The base rarely splits anything.
        let mut classes: Classes = guessed.clone();
        if !weaken(&mut step, &mut classes, depth)? {
            continue;
        }
        for frame in 0..depth {
            base.constrain(&[], frame);
            if !weaken(&mut base, &mut classes, frame)? {
                return Err(Stop::Cancelled);
            }
        }

        if weaken(&mut step, &mut classes, depth)? {
            let halves = classes.followers.iter().flat_map(|&(own, leader)| [[own, !leader], [!own, leader]]);
            let lemmas: Vec<Vec<Lit>> = halves
                .filter(|clause| !clause.contains(&Lit::TRUE))
                .map(|clause| clause.into_iter().filter(|&lit| lit != Lit::FALSE).collect())
                .collect();
            let (induction, shown) =
                (Induction { depth, joint: true, ..Induction::default() }, bits.show(&lemmas));
            return Ok(bits.proof((*bits.netlist).clone(), lemmas, induction, shown).into());
        }
    }
    Err(Stop::Cancelled)
}
