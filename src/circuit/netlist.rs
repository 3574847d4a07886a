//! A problem at bit level, with the way back to its words.

use super::{Blaster, Circuit, Copier, Lit};
use crate::control::{Control, Outcome};
use crate::system::{Problem, Trace};
use crate::term::{Bv, Term, TermMap, Value};

#[derive(Clone, Copy, Debug)]
pub struct Latch {
    pub lit: Lit,
    pub init: Option<bool>,
    pub next: Lit,
    /// The register and the bit of it that this latch holds.
    pub origin: (Term, u32),
}

#[derive(Clone, Debug)]
pub struct Netlist {
    pub circuit: Circuit,
    /// Each input, with the word and the bit that it stands for.
    pub inputs: Vec<(Lit, (Term, u32))>,
    pub latches: Vec<Latch>,
    pub constraints: Vec<Lit>,
    pub bad: Lit,
    /// Register bits that have no latch of their own, because they always equal a constant or another bit.
    pub merged: Vec<Merge>,
    /// Whether bits outside the cone of influence are kept, so that every word is whole.
    whole_words: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Merge {
    pub bit: (Term, u32),
    /// The other bit; without one, the constant 0.
    pub leader: Option<(Term, u32)>,
    pub negated: bool,
}

/// Values for a netlist's latches in frame 0, and for its inputs in each frame.
#[derive(Clone, Debug, Default)]
pub struct BitTrace {
    pub initial: Vec<bool>,
    pub frames: Vec<Vec<bool>>,
}

impl Netlist {
    pub fn new(problem: &Problem, whole_words: bool, control: &Control) -> Outcome<Netlist> {
        let (mut circuit, mut blaster): (Circuit, Blaster) = Default::default();
        let mut blast = |term: Term| blaster.blast(&problem.terms, term, &mut circuit, control);
        let (mut inputs, mut latches): (Vec<_>, Vec<Latch>) = Default::default();
        for &input in &problem.inputs {
            inputs.extend((0..).zip(&*blast(input)?).map(|(bit, &lit)| (lit, (input, bit))));
        }
        for register in &problem.registers {
            for ((bit, &lit), &next) in (0..).zip(&*blast(register.var)?).zip(&*blast(register.next)?) {
                let init: Option<bool> = problem.init(register).map(|init| init.bit(bit));
                latches.push(Latch { lit, init, next, origin: (register.var, bit) });
            }
        }
        let constraints: Vec<Lit> =
            problem.constraints.iter().map(|&term| Ok(blast(term)?[0])).collect::<Outcome<_>>()?;
        let bad: Lit = blast(problem.bad)?[0];
        Ok(Netlist { circuit, inputs, latches, constraints, bad, merged: Vec::new(), whole_words }.compact())
    }

    /// The property, the constraints and the next values.
    pub fn roots(&self) -> impl Iterator<Item = Lit> {
        [self.bad]
            .into_iter()
            .chain(self.constraints.iter().copied())
            .chain(self.latches.iter().map(|latch| latch.next))
    }

    /// For each variable, its position among the latches if it is one.
    pub fn latch_positions(&self) -> Vec<Option<u32>> {
        let mut positions: Vec<Option<u32>> = vec![None; self.circuit.size()];
        for (position, latch) in (0..).zip(&self.latches) {
            positions[latch.lit.var()] = Some(position);
        }
        positions
    }

    /// The same netlist in `circuit`, given the image of each literal. It drops what has no image.
    pub fn moved(&self, circuit: Circuit, image: impl Fn(Lit) -> Option<Lit>) -> Netlist {
        let latch =
            |latch: &Latch| Some(Latch { lit: image(latch.lit)?, next: image(latch.next)?, ..*latch });
        let mut constraints: Vec<Lit> =
            self.constraints.iter().filter_map(|&lit| image(lit)).filter(|&lit| lit != Lit::TRUE).collect();
        constraints.sort_unstable();
        constraints.dedup();
        Netlist {
            circuit,
            inputs: self.inputs.iter().filter_map(|&(lit, origin)| Some((image(lit)?, origin))).collect(),
            latches: self.latches.iter().filter_map(latch).collect(),
            constraints,
            bad: image(self.bad).expect("the property is always kept"),
            merged: self.merged.clone(),
            whole_words: self.whole_words,
        }
    }

    /// Keeps only the cone of influence.
    pub fn compact(&self) -> Netlist {
        let positions: Vec<Option<u32>> = self.latch_positions();
        let mut needed: Vec<bool> = vec![false; self.circuit.size()];
        let mut pending: Vec<Lit> = [self.bad].into_iter().chain(self.constraints.iter().copied()).collect();
        if self.whole_words {
            pending.extend(self.latches.iter().map(|latch| latch.lit));
        }
        while let Some(lit) = pending.pop() {
            if !std::mem::replace(&mut needed[lit.var()], true) {
                pending.extend(self.circuit.gates()[lit.var()].operands());
                pending.extend(positions[lit.var()].map(|position| self.latches[position as usize].next));
            }
        }
        let (mut circuit, mut copier): (Circuit, Copier) = (Circuit::default(), Copier::new(&self.circuit));
        let free = self.inputs.iter().map(|input| input.0).chain(self.latches.iter().map(|latch| latch.lit));
        for lit in free.chain((0..needed.len()).map(Lit::of)).filter(|lit| needed[lit.var()]) {
            copier.copy(&self.circuit, lit, &mut circuit);
        }
        self.moved(circuit, |lit| copier.get(lit))
    }

    /// Replaces latches by the constants or latches that they always equal, given as pairs of latch and leader.
    pub fn merge_latches(&self, leaders: &[(Lit, Lit)]) -> Netlist {
        let (mut circuit, mut copier): (Circuit, Copier) = (Circuit::default(), Copier::new(&self.circuit));
        let (positions, mut kept): (Vec<Option<u32>>, Vec<bool>) =
            (self.latch_positions(), vec![true; self.latches.len()]);
        let mut merged: Vec<Merge> = self.merged.clone();
        for &(own, leader) in leaders {
            let position: usize = positions[own.var()].expect("a latch") as usize;
            let image: Lit = copier.copy(&self.circuit, leader, &mut circuit);
            copier.set(own, image);
            kept[position] = false;
            let origin: Option<(Term, u32)> =
                positions[leader.var()].map(|leader| self.latches[leader as usize].origin);
            merged.push(Merge {
                bit: self.latches[position].origin,
                leader: origin,
                negated: leader.is_negated(),
            });
        }
        for var in 0..self.circuit.size() {
            copier.copy(&self.circuit, Lit::of(var), &mut circuit);
        }
        let mut netlist: Netlist = Netlist { merged, ..self.moved(circuit, |lit| copier.get(lit)) };
        let mut kept = kept.into_iter();
        netlist.latches.retain(|_| kept.next().expect("one flag per latch"));
        netlist.compact()
    }

    /// The literals of each register's bits: a latch, or what the bit was merged into, or none outside the cone.
    pub fn register_bits(&self, problem: &Problem) -> TermMap<Vec<Option<Lit>>> {
        let mut words: TermMap<Vec<Option<Lit>>> = problem
            .registers
            .iter()
            .map(|r| (r.var, vec![None; problem.terms.width(r.var) as usize]))
            .collect();
        let set = |words: &mut TermMap<Vec<Option<Lit>>>, (var, bit): (Term, u32), lit: Option<Lit>| {
            words.get_mut(&var).expect("latches come from registers")[bit as usize] = lit;
        };
        for latch in &self.latches {
            set(&mut words, latch.origin, Some(latch.lit));
        }
        for merge in self.merged.iter().rev() {
            let leader: Option<Lit> =
                merge.leader.map_or(Some(Lit::FALSE), |(var, bit)| words[&var][bit as usize]);
            set(&mut words, merge.bit, leader.map(|lit| lit.flip_if(merge.negated)));
        }
        words
    }

    /// Packs values of the inputs into the problem's input words.
    pub fn input_words(&self, problem: &Problem, values: &[bool]) -> Vec<Value> {
        pack(problem, &problem.inputs, self.inputs.iter().map(|input| input.1).zip(values.iter().copied()))
    }

    pub fn word_trace(&self, problem: &Problem, trace: &BitTrace) -> Trace {
        let vars: Vec<Term> = problem.registers.iter().map(|register| register.var).collect();
        let bits = self.latches.iter().map(|latch| latch.origin).zip(trace.initial.iter().copied());
        let initial: TermMap<Value> = vars.iter().copied().zip(pack(problem, &vars, bits)).collect();
        Trace::stored(
            initial,
            problem.inputs.clone(),
            trace.frames.iter().map(|frame| self.input_words(problem, frame)).collect(),
        )
    }
}

fn pack(problem: &Problem, vars: &[Term], bits: impl Iterator<Item = ((Term, u32), bool)>) -> Vec<Value> {
    let mut words: TermMap<Vec<bool>> =
        vars.iter().map(|&var| (var, vec![false; problem.terms.width(var) as usize])).collect();
    for ((var, bit), value) in bits {
        words.get_mut(&var).expect("bits come from these words")[bit as usize] = value;
    }
    vars.iter().map(|var| Bv::from_bits(words[var].iter().copied()).into()).collect()
}
