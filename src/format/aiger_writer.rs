//! Writes a system as AIGER 1.9, ASCII or binary.

use std::io::{Error, Result, Write};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::BitRef;
use crate::circuit::{Blaster, Circuit, Gate, Lit};
use crate::control::Control;
use crate::system::{State, System};
use crate::term::{Term, TermMap};

/// Memories with a wider index are not written out as latches.
const WIDEST_INDEX: u32 = 16;

/// The gates of a circuit as ANDs, numbered after the inputs and latches.
struct Ands {
    literals: Vec<Option<u32>>,
    gates: Vec<[u32; 2]>,
    first: u32,
}

impl Ands {
    fn get(&self, lit: Lit) -> u32 {
        self.literals[lit.var()].expect("operands come first") ^ u32::from(lit.is_negated())
    }

    fn and(&mut self, a: u32, b: u32) -> u32 {
        self.gates.push([a.max(b), a.min(b)]);
        self.first + 2 * (self.gates.len() as u32 - 1)
    }

    fn choose(&mut self, condition: u32, then: u32, otherwise: u32) -> u32 {
        let (first, second): (u32, u32) = (self.and(condition, then), self.and(condition ^ 1, otherwise));
        self.and(first ^ 1, second ^ 1) ^ 1
    }

    fn literal(&mut self, circuit: &Circuit, lit: Lit) -> u32 {
        circuit.complete(
            lit,
            self,
            |this, var| this.literals[var].is_some(),
            |this, var| {
                this.literals[var] = Some(match circuit.gates()[var] {
                    Gate::And([a, b]) => this.and(this.get(a), this.get(b)),
                    Gate::Xor([a, b]) => this.choose(this.get(a), this.get(!b), this.get(b)),
                    Gate::Ite([c, t, e]) => this.choose(this.get(c), this.get(t), this.get(e)),
                    Gate::Free => unreachable!("every variable is an input or a latch"),
                });
            },
        );
        self.get(lit)
    }
}

fn write_difference(out: &mut dyn Write, mut difference: u32) -> Result<()> {
    while difference >= 0x80 {
        out.write_all(&[difference as u8 | 0x80])?;
        difference >>= 7;
    }
    out.write_all(&[difference as u8])
}

/// The latches in `first` keep that order, before all others. Without `symbols`, nothing is named.
pub(super) fn write(
    out: &mut dyn Write,
    system: &System,
    first: &[BitRef],
    binary: bool,
    symbols: bool,
) -> Result<()> {
    let too_wide = || {
        Error::other(format!("AIGER has no arrays, and an index of over {WIDEST_INDEX} bits is not expanded"))
    };
    let mut system: System = system.without_arrays(WIDEST_INDEX).ok_or_else(too_wide)?;
    for position in 0..system.states.len() {
        let State { var, next, .. } = system.states[position];
        system.states[position].next = next.or_else(|| Some(system.add_input(system.terms[var].sort, "")));
    }
    let terms = &system.terms;
    let bits = |var: Term| (0..terms.width(var)).map(move |bit| (var, bit));
    let placed: FxHashSet<(Term, u32)> = first.iter().map(|latch| (latch.var, latch.bit)).collect();
    let others = system.states.iter().flat_map(|state| bits(state.var)).filter(|bit| !placed.contains(bit));
    let latches: Vec<(Term, u32)> = first.iter().map(|latch| (latch.var, latch.bit)).chain(others).collect();
    let inputs: Vec<(Term, u32)> = system.inputs.iter().flat_map(|&input| bits(input)).collect();
    let (mut circuit, mut blaster, control) = (Circuit::default(), Blaster::default(), Control::default());
    for root in system.variables().chain(system.roots()) {
        blaster.blast(terms, root, &mut circuit, &control).map_err(Error::other)?;
    }
    let lit = |term: Term, bit: u32| -> Lit { blaster.get(term).expect("it was blasted")[bit as usize] };
    let free: u32 = (inputs.len() + latches.len()) as u32;
    let mut ands: Ands =
        Ands { literals: vec![None; circuit.size()], gates: Vec::new(), first: 2 * free + 2 };
    ands.literals[0] = Some(0);
    for (number, &(var, bit)) in (1..).zip(inputs.iter().chain(&latches)) {
        ands.literals[lit(var, bit).var()] = Some(2 * number);
    }
    let states: TermMap<&State> = system.states.iter().map(|state| (state.var, state)).collect();
    let mut literal = |term: Term, bit: u32| -> u32 { ands.literal(&circuit, lit(term, bit)) };
    let mut rows: Vec<String> =
        (1..=inputs.len()).filter(|_| !binary).map(|number| (2 * number).to_string()).collect();
    for &(var, bit) in &latches {
        let (own, State { init, next, .. }) = (literal(var, bit), states[&var]);
        let (next, reset): (u32, u32) =
            (literal(next.expect("just added"), bit), literal(init.unwrap_or(var), bit));
        rows.push(
            (!binary).then_some(own).into_iter().chain([next]).chain((reset != 0).then_some(reset)).join(" "),
        );
    }
    let safety = system.properties.iter().map(|property| &property.bad).chain(&system.constraints);
    rows.extend(safety.map(|&term| literal(term, 0).to_string()));
    rows.extend(system.justice.iter().map(|justice| justice.conditions.len().to_string()));
    let liveness = system.justice.iter().flat_map(|justice| &justice.conditions).chain(&system.fairness);
    rows.extend(liveness.map(|&term| literal(term, 0).to_string()));
    let (gates, System { properties, constraints, justice, fairness, .. }) = (ands.gates.len(), &system);
    let counts: [usize; 9] = [
        free as usize + gates,
        inputs.len(),
        latches.len(),
        0,
        gates,
        properties.len(),
        constraints.len(),
        justice.len(),
        fairness.len(),
    ];
    let shown: usize = counts.iter().rposition(|&count| count > 0).map_or(5, |last| (last + 1).max(5));
    writeln!(out, "{} {}", if binary { "aig" } else { "aag" }, counts[..shown].iter().join(" "))?;
    rows.iter().try_for_each(|row| writeln!(out, "{row}"))?;
    for (own, [a, b]) in (ands.first..).step_by(2).zip(ands.gates) {
        if binary {
            write_difference(out, own - a).and_then(|()| write_difference(out, a - b))
        } else {
            writeln!(out, "{own} {a} {b}")
        }?;
    }
    let bit_name = |&(var, bit): &(Term, u32)| {
        terms
            .name(var)
            .map(|name| if terms.width(var) == 1 { name.to_owned() } else { format!("{name}[{bit}]") })
    };
    let tables: [(char, Vec<Option<String>>); 4] = [
        ('i', inputs.iter().map(bit_name).collect()),
        ('l', latches.iter().map(bit_name).collect()),
        ('b', properties.iter().map(|property| property.name.clone()).collect()),
        ('j', justice.iter().map(|justice| justice.name.clone()).collect()),
    ];
    for (kind, names) in tables.into_iter().filter(|_| symbols) {
        for (position, name) in
            names.into_iter().enumerate().filter_map(|(position, name)| Some((position, name?)))
        {
            writeln!(out, "{kind}{position} {}", name.replace(char::is_control, " "))?;
        }
    }
    Ok(())
}
