//! Random terms, for the property tests of every layer.

use fastrand::Rng;

use super::{Bv, Op, Sort, Tape, Term, Terms};

pub const BINARY: [Op; 12] = [
    Op::And,
    Op::Xor,
    Op::Add,
    Op::Sub,
    Op::Mul,
    Op::Udiv,
    Op::Urem,
    Op::Sdiv,
    Op::Srem,
    Op::Shl,
    Op::Lshr,
    Op::Ashr,
];

/// Half of the values lie at the edges, where arithmetic wraps.
pub fn value(width: u32, rng: &mut Rng) -> Bv {
    let near = [Bv::zero(width), Bv::sign_bit(width)][rng.usize(..2)].unsigned() + rng.i32(-3..=3);
    if rng.bool() { Bv::from_int(width, &near) } else { Bv::random(width, rng) }
}

pub struct Generator {
    pub rng: Rng,
    /// Variables and earlier results, so that terms share parts as real ones do.
    pub pool: Vec<Term>,
    pub widths: Vec<u32>,
    pub operators: Vec<Op>,
}

impl Generator {
    pub fn new(seed: u64, widths: &[u32]) -> Generator {
        Generator {
            rng: Rng::with_seed(seed),
            pool: Vec::new(),
            widths: widths.to_vec(),
            operators: BINARY.to_vec(),
        }
    }

    pub fn width(&mut self) -> u32 {
        self.widths[self.rng.usize(..self.widths.len())]
    }

    pub fn variables(&mut self, terms: &mut Terms, count: usize) -> Vec<Term> {
        let vars: Vec<Term> =
            (0..count).map(|i| terms.var(Sort::bits(self.width()), &format!("x{i}"))).collect();
        self.pool.extend(&vars);
        vars
    }

    pub fn assign(&mut self, terms: &Terms, vars: &[Term], tape: &mut Tape) {
        vars.iter().for_each(|&var| tape.set(var, value(terms.width(var), &mut self.rng).into()));
        tape.run();
    }

    pub fn term(&mut self, terms: &mut Terms, width: u32, depth: u32) -> Term {
        let (other, signed) = (self.width(), self.rng.bool());
        let term = match if depth == 0 { self.rng.u32(..4) } else { self.rng.u32(2..16) } {
            0 => return terms.constant(value(width, &mut self.rng)),
            1..=3 => {
                let fitting: Vec<Term> =
                    self.pool.iter().copied().filter(|&term| terms.width(term) == width).collect();
                let choices = if fitting.is_empty() || self.rng.u8(..8) == 0 { &self.pool } else { &fitting };
                return terms.resize(choices[self.rng.usize(..choices.len())], width, signed);
            }
            4 => {
                let a = self.term(terms, width, depth - 1);
                terms.not(a)
            }
            5 | 6 => {
                let [c, a, b] = [1, width, width].map(|width| self.term(terms, width, depth - 1));
                terms.ite(c, a, b)
            }
            7 if width > 1 => {
                let split = self.rng.u32(1..width);
                let [high, low] = [split, width - split].map(|width| self.term(terms, width, depth - 1));
                terms.concat(high, low)
            }
            8 => {
                let a = self.term(terms, other, depth - 1);
                if other > width {
                    terms.slice(a, self.rng.u32(..=other - width), width)
                } else {
                    terms.resize(a, width, signed)
                }
            }
            9..=12 if width == 1 => {
                let [a, b] = [depth - 1, self.rng.u32(..depth)].map(|depth| self.term(terms, other, depth));
                let (a, b) = if self.rng.u8(..4) == 0 { (b, a) } else { (a, b) };
                terms.binary([Op::Eq, Op::Ult, Op::Slt][self.rng.usize(..3)], a, b)
            }
            _ => {
                let [a, b] = [depth - 1, self.rng.u32(..depth)].map(|depth| self.term(terms, width, depth));
                let op = if width == 1 && self.rng.bool() {
                    Op::And
                } else {
                    self.operators[self.rng.usize(..self.operators.len())]
                };
                terms.binary(op, a, b)
            }
        };
        self.pool.push(term);
        term
    }
}
