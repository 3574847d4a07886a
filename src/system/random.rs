//! Random small systems, for comparing every engine with explicit search.

use super::{Property, State, System};
use crate::term::random::{Generator, value};
use crate::term::{Bv, Op, Sort, Term, Terms};

/// Takes turns between circuits, programs with a counter, and programs written as a relation.
pub fn system(seed: u64) -> System {
    let (mut system, mut random) = (System::default(), Generator::new(seed, &[1, 2, 3, 3]));
    if seed.is_multiple_of(2) {
        random.operators = vec![Op::Add, Op::Add, Op::Sub];
    }
    match seed % 5 {
        0..=2 => circuit(&mut system, &mut random),
        3 => program(&mut system, &mut random),
        _ => relation(&mut system, &mut random),
    }
    system
}

/// Two 5-bit registers and an input that are only moved and compared; in every third system, only with constants.
pub fn data_mover(seed: u64) -> System {
    let (mut system, mut rng) = (System::default(), fastrand::Rng::with_seed(seed));
    let (data, flag) = (system.add_input(Sort::bits(5), "data"), system.terms.var(Sort::bits(1), "flag"));
    let terms = &mut system.terms;
    let words = [
        terms.var(Sort::bits(5), "a"),
        terms.var(Sort::bits(5), "b"),
        data,
        terms.constant(value(5, &mut rng)),
    ];
    let test = |terms: &mut Terms, rng: &mut fastrand::Rng| {
        let first = rng.usize(..3);
        let other = if seed % 3 == 2 {
            [words[3], terms.number(5, seed % 32)][rng.usize(..2)]
        } else {
            words[rng.usize(first + 1..4)]
        };
        let equal = terms.eq(words[first], other);
        terms.literal(if rng.u8(..5) == 0 { flag } else { equal }, rng.u8(..3) == 0)
    };
    for var in [words[0], words[1]] {
        let choice = test(terms, &mut rng);
        let next = Some(terms.ite(choice, words[rng.usize(..4)], words[rng.usize(..4)]));
        system.states.push(State { var, init: (rng.u8(..4) > 0).then_some(words[3]), next });
    }
    system.states.push(State { var: flag, init: Some(Term::FALSE), next: Some(test(terms, &mut rng)) });
    let tests: Vec<Term> = (0..rng.usize(2..7)).map(|_| test(terms, &mut rng)).collect();
    system.properties.push(Property::new(terms.all(tests)));
    system
}

/// One register computes from the inputs what another computes a step later from their copies. Now and
/// then an init or an enable differs, which breaks that.
pub fn retimed(seed: u64) -> System {
    let (mut system, mut random) = (System::default(), Generator::new(seed, &[2]));
    let [data, enable] = [2, 1].map(|width| system.add_input(Sort::bits(width), ""));
    let terms = &mut system.terms;
    let [copy, early, late] = ["copy", "early", "late"].map(|name| terms.var(Sort::bits(2), name));
    random.pool.push(data);
    let (result, zero, echo) =
        (random.term(terms, 2, 2), terms.number(2, 0), terms.var(Sort::bits(2), "echo"));
    let [delayed, start] =
        [copy, zero].map(|operand| terms.substitute(result, &mut [(data, operand)].into_iter().collect()));
    for (var, init, next) in
        [(copy, zero, data), (early, start, result), (echo, zero, early), (late, zero, delayed)]
    {
        let taken = if random.rng.u8(..10) == 0 { random.term(terms, 1, 1) } else { enable };
        let init = if random.rng.u8(..10) == 0 { terms.number(2, 1) } else { init };
        system.states.push(State { var, init: Some(init), next: Some(terms.ite(taken, next, var)) });
    }
    system.properties.push(Property::new(terms.differ(echo, late)));
    system
}

/// A small memory that is written and read at computed addresses.
pub fn memory(seed: u64) -> System {
    let (mut system, mut random) = (System::default(), Generator::new(seed, &[2]));
    random.pool.push(system.add_input(Sort::bits(2), "in"));
    let terms = &mut system.terms;
    let (word, cells) = (random.variables(terms, 1)[0], terms.var(Sort { width: 1, index: 2 }, "cells"));
    let [index, before, after] = [1, 0, 1].map(|depth| random.term(terms, 2, depth));
    let (old, zeros) = (terms.read(cells, before), terms.fill(terms[cells].sort, Term::FALSE));
    random.pool.extend([old; 3]);
    let [cell, enable] = [1, 1].map(|depth| random.term(terms, 1, depth));
    let written = terms.write(cells, index, cell);
    let next = terms.ite(enable, written, cells);
    let new = terms.read(next, after);
    system.states.push(State { var: cells, init: random.rng.bool().then_some(zeros), next: Some(next) });
    system.states.push(State {
        var: word,
        init: Some(terms.number(2, 0)),
        next: Some(random.term(terms, 2, 2)),
    });
    let parts = [rare(terms, &mut random, &[word]), terms.differ(old, new)];
    system.properties.push(Property::new(terms.all(parts)));
    system
}

/// A conjunction, so that it is rare enough to hold only deep in the system or never.
fn rare(terms: &mut Terms, random: &mut Generator, vars: &[Term]) -> Term {
    let var = vars[random.rng.usize(..vars.len())];
    let parts = [terms.equals(var, value(terms.width(var), &mut random.rng)), random.term(terms, 1, 2)];
    terms.all(parts)
}

fn circuit(system: &mut System, random: &mut Generator) {
    let terms = &mut system.terms;
    let vars = random.variables(terms, 3);
    let mut inits = Vec::new();
    for (i, &var) in vars.iter().enumerate() {
        inits.push(match random.rng.u8(..12) {
            0 => None,
            1 if i > 0 => Some(terms.resize(vars[i - 1], terms.width(var), true)),
            _ => Some(terms.number(terms.width(var), random.rng.u64(..2))),
        });
    }
    system.inputs = (0..random.rng.usize(..3)).map(|i| terms.var(Sort::bits(i as u32 + 1), "")).collect();
    random.pool.extend(&system.inputs);
    if random.rng.u8(..5) == 0 {
        let memory = terms.var(Sort { width: 1, index: 1 }, "memory");
        let [index, cell, address, choice] = [0; 4].map(|_| random.term(terms, 1, 1));
        let (written, filled) =
            (terms.write(memory, index, cell), terms.fill(terms[memory].sort, Term::TRUE));
        random.pool.extend([terms.read(written, address), terms.eq(memory, filled)].repeat(3));
        let next = Some(terms.ite(choice, written, memory));
        system.states.push(State { var: memory, init: random.rng.bool().then_some(filled), next });
    }
    for (&var, init) in vars.iter().zip(inits) {
        let change = random.term(terms, terms.width(var), 2);
        let next = if random.rng.bool() { terms.binary(Op::Add, var, change) } else { change };
        system.states.push(State { var, init, next: (random.rng.u8(..15) > 0).then_some(next) });
    }
    system.constraints.extend((random.rng.u8(..4) == 0).then(|| random.term(terms, 1, 2)));
    system.properties =
        (0..1 + random.rng.usize(..4) / 3).map(|_| Property::new(rare(terms, random, &vars))).collect();
}

/// Edges as source, target, guard and the next value of each variable. Location 3 is the error.
fn edges(terms: &mut Terms, random: &mut Generator, vars: &[Term]) -> Vec<(u64, u64, Term, Vec<Term>)> {
    let mut edges = vec![(
        0,
        1,
        Term::TRUE,
        vars.iter().map(|&var| terms.number(terms.width(var), random.rng.u64(..2))).collect(),
    )];
    for (from, to) in [(1, 1), (1, 2), (2, 1), (2, 2), (2, 3)] {
        let guard = if to == 3 { rare(terms, random, vars) } else { random.term(terms, 1, 2) };
        let update = |&var: &Term| {
            let change = random.term(terms, terms.width(var), 1);
            [var, terms.binary(Op::Add, var, change), change][random.rng.usize(..3)]
        };
        edges.push((from, to, guard, vars.iter().map(update).collect()));
    }
    edges
}

fn program(system: &mut System, random: &mut Generator) {
    let (pc, input) = (system.terms.var(Sort::bits(2), "pc"), system.add_input(Sort::bits(2), "choice"));
    let terms = &mut system.terms;
    random.widths = vec![3];
    let vars = random.variables(terms, 2);
    random.pool.push(input);
    let mut nexts = [&vars[..], &[pc]].concat();
    for (from, to, guard, updates) in edges(terms, random, &vars) {
        let here = terms.equals(pc, Bv::new(2, from));
        let (taken, target) = (terms.and(here, guard), terms.number(2, to));
        nexts
            .iter_mut()
            .zip(updates.into_iter().chain([target]))
            .for_each(|(next, update)| *next = terms.ite(taken, update, *next));
    }
    system.states =
        vars.iter().zip(&nexts).map(|(&var, &next)| State { var, init: None, next: Some(next) }).collect();
    system.states.push(State { var: pc, init: Some(terms.number(2, 0)), next: Some(nexts[2]) });
    system.properties.push(Property::new(terms.equals(pc, Bv::new(2, 3))));
}

fn relation(system: &mut System, random: &mut Generator) {
    let terms = &mut system.terms;
    random.widths = vec![2];
    let vars = random.variables(terms, 1);
    let [low, high, started, valid] =
        ["pc0", "pc1", "started", "valid"].map(|name| terms.var(Sort::bits(1), name));
    let state = [vars[0], low, high];
    let after = state.map(|var| terms.var(terms[var].sort, ""));
    let temporary = terms.var(Sort::bits(2), "temporary");
    let at = |terms: &mut Terms, bits: &[Term; 3], code: u64| {
        let parts = [terms.literal(bits[1], code & 1 == 1), terms.literal(bits[2], code & 2 == 2)];
        terms.all(parts)
    };
    let mut cases = Vec::new();
    for (from, to, guard, updates) in edges(terms, random, &vars) {
        let branches = [updates[0], random.term(terms, 2, 1)].map(|update| {
            let parts = [terms.eq(temporary, update), random.term(terms, 1, 1)];
            terms.all(parts)
        });
        let middle = if random.rng.bool() { terms.any(branches) } else { terms.eq(updates[0], temporary) };
        let parts =
            [at(terms, &state, from), at(terms, &after, to), guard, terms.eq(after[0], temporary), middle];
        cases.push(terms.all(parts));
    }
    let (step, entry) = (terms.any(cases), at(terms, &after, 0));
    let (kept, failed) = (terms.and(step, valid), at(terms, &state, 3));
    system.inputs = after.into_iter().chain([temporary]).collect();
    system.states =
        state.iter().zip(after).map(|(&var, next)| State { var, init: None, next: Some(next) }).collect();
    system.states.push(State { var: started, init: Some(Term::FALSE), next: Some(Term::TRUE) });
    system.states.push(State {
        var: valid,
        init: Some(Term::FALSE),
        next: Some(terms.ite(started, kept, entry)),
    });
    system.properties.push(Property::new(terms.and(failed, valid)));
}
