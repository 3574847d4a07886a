//! Unrolls a netlist on demand. Constants fold as frames are added, and equal gates are shared.

use super::{BitTrace, Circuit, Copier, Gate, Lit, Netlist};

pub struct Unroller<'a> {
    pub netlist: &'a Netlist,
    pub circuit: Circuit,
    pub from_init: bool,
    latch_positions: Vec<Option<u32>>,
    frames: Vec<Copier>,
}

impl<'a> Unroller<'a> {
    /// Frame 0 is an initial state if `from_init`, and otherwise any state.
    pub fn new(netlist: &'a Netlist, from_init: bool) -> Unroller<'a> {
        Unroller {
            netlist,
            circuit: Circuit::default(),
            from_init,
            latch_positions: netlist.latch_positions(),
            frames: Vec::new(),
        }
    }

    /// The literal for `lit` in `frame`.
    pub fn at(&mut self, lit: Lit, frame: usize) -> Lit {
        while self.frames.len() <= frame {
            self.frames.push(Copier::new(&self.netlist.circuit));
        }
        let mut stack: Vec<(Lit, usize)> = vec![(Lit::of(lit.var()), frame)];
        while let Some(&(plain, frame)) = stack.last() {
            let image: Result<Lit, (Lit, usize)> =
                self.frames[frame].get(plain).map_or_else(|| self.build(plain, frame), Ok);
            match image {
                Ok(image) => {
                    self.frames[frame].set(plain, image);
                    stack.pop();
                }
                Err((needed, frame)) => stack.push((Lit::of(needed.var()), frame)),
            }
        }
        self.frames[frame].get(lit).expect("just built")
    }

    /// The image of a variable, or what it waits for. An operand that a constant makes idle is never built.
    fn build(&mut self, plain: Lit, frame: usize) -> Result<Lit, (Lit, usize)> {
        let need = |lit: Lit, frame: usize| self.frames[frame].get(lit).ok_or((lit, frame));
        if let Some(position) = self.latch_positions[plain.var()] {
            let latch = &self.netlist.latches[position as usize];
            return match (frame, latch.init.filter(|_| self.from_init)) {
                (0, Some(init)) => Ok(Lit::constant(init)),
                (0, None) => Ok(self.circuit.free()),
                _ => need(latch.next, frame - 1),
            };
        }
        let gate: Gate = match self.netlist.circuit.gates()[plain.var()] {
            Gate::Free => Gate::Free,
            Gate::And([a, b]) if need(b, frame) == Ok(Lit::FALSE) || need(a, frame)? == Lit::FALSE => {
                return Ok(Lit::FALSE);
            }
            Gate::And([a, b]) => Gate::And([need(a, frame)?, need(b, frame)?]),
            Gate::Xor([a, b]) => Gate::Xor([need(a, frame)?, need(b, frame)?]),
            Gate::Ite([c, t, e]) => match need(c, frame)? {
                Lit::TRUE => return need(t, frame),
                Lit::FALSE => return need(e, frame),
                c => Gate::Ite([c, need(t, frame)?, need(e, frame)?]),
            },
        };
        Ok(self.circuit.make(gate))
    }

    /// The literal for `lit` in `frame`, if anything has needed it.
    pub fn built(&self, lit: Lit, frame: usize) -> Option<Lit> {
        self.frames.get(frame)?.get(lit)
    }

    /// The condition that the states in two frames differ.
    pub fn distinct(&mut self, first: usize, second: usize) -> Lit {
        let netlist: &Netlist = self.netlist;
        let differ = |latch: &super::Latch| -> Lit {
            let (a, b): (Lit, Lit) = (self.at(latch.lit, first), self.at(latch.lit, second));
            self.circuit.xor(a, b)
        };
        let differences: Vec<Lit> = netlist.latches.iter().map(differ).collect();
        self.circuit.any(&differences)
    }

    /// The first `frames` frames under an assignment to the unrolled circuit.
    pub fn trace(&self, frames: usize, mut value: impl FnMut(Lit) -> bool) -> BitTrace {
        let mut read = |lit: Lit, frame: usize| -> bool { self.built(lit, frame).is_some_and(&mut value) };
        BitTrace {
            initial: self
                .netlist
                .latches
                .iter()
                .map(|latch| latch.init.unwrap_or_else(|| read(latch.lit, 0)))
                .collect(),
            frames: (0..frames)
                .map(|frame| self.netlist.inputs.iter().map(|input| read(input.0, frame)).collect())
                .collect(),
        }
    }
}
