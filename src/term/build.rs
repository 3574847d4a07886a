//! Constructors: the core operators by name, and the operators derived from them.

use num_bigint::BigInt;

use super::{Bv, Node, Op, Sort, Term, Terms};

impl Terms {
    pub fn number(&mut self, width: u32, value: u64) -> Term {
        self.constant(Bv::new(width, value))
    }

    pub fn integer(&mut self, width: u32, value: &BigInt) -> Term {
        self.constant(Bv::from_int(width, value))
    }

    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        let width: u32 = match op {
            Op::Eq | Op::Ult | Op::Slt => 1,
            Op::Concat => self.width(a) + self.width(b),
            _ => self.width(a),
        };
        self.make(Node::new(op, Sort::bits(width), &[a, b]))
    }

    pub fn not(&mut self, a: Term) -> Term {
        self.make(Node::new(Op::Not, self[a].sort, &[a]))
    }

    /// `a` if `truth`, else its negation.
    pub fn literal(&mut self, a: Term, truth: bool) -> Term {
        if truth { a } else { self.not(a) }
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::And, a, b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        let (not_a, not_b): (Term, Term) = (self.not(a), self.not(b));
        let neither: Term = self.and(not_a, not_b);
        self.not(neither)
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let not_a: Term = self.not(a);
        self.or(not_a, b)
    }

    pub fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().reduce(|a, b| self.and(a, b)).unwrap_or(Term::TRUE)
    }

    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().reduce(|a, b| self.or(a, b)).unwrap_or(Term::FALSE)
    }

    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Eq, a, b)
    }

    pub fn differ(&mut self, a: Term, b: Term) -> Term {
        let equal: Term = self.eq(a, b);
        self.not(equal)
    }

    pub fn equals(&mut self, a: Term, value: Bv) -> Term {
        let constant: Term = self.constant(value);
        self.eq(a, constant)
    }

    pub fn is_zero(&mut self, a: Term) -> Term {
        self.equals(a, Bv::zero(self.width(a)))
    }

    pub fn less(&mut self, a: Term, b: Term, signed: bool) -> Term {
        self.binary(if signed { Op::Slt } else { Op::Ult }, a, b)
    }

    pub fn at_most(&mut self, a: Term, b: Term, signed: bool) -> Term {
        let greater: Term = self.less(b, a, signed);
        self.not(greater)
    }

    pub fn negate(&mut self, a: Term) -> Term {
        let zero: Term = self.number(self.width(a), 0);
        self.binary(Op::Sub, zero, a)
    }

    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.make(Node::new(Op::Ite, self[then].sort, &[condition, then, otherwise]))
    }

    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        self.binary(Op::Concat, high, low)
    }

    /// Joins `parts`, lowest first, as a balanced tree, which keeps later slicing cheap.
    pub fn join(&mut self, parts: &[Term]) -> Term {
        if let [part] = parts {
            return *part;
        }
        let (low, high): (&[Term], &[Term]) = parts.split_at(parts.len() / 2);
        let (low, high): (Term, Term) = (self.join(low), self.join(high));
        self.concat(high, low)
    }

    pub fn slice(&mut self, a: Term, low: u32, width: u32) -> Term {
        if width == self.width(a) { a } else { self.make(Node::new(Op::Slice(low), Sort::bits(width), &[a])) }
    }

    pub fn bit(&mut self, a: Term, index: u32) -> Term {
        self.slice(a, index, 1)
    }

    pub fn sign(&mut self, a: Term) -> Term {
        self.bit(a, self.width(a) - 1)
    }

    /// Extends or truncates `a` to `width` bits.
    pub fn resize(&mut self, a: Term, width: u32, signed: bool) -> Term {
        if width <= self.width(a) {
            self.slice(a, 0, width)
        } else if signed {
            self.make(Node::new(Op::Sext, Sort::bits(width), &[a]))
        } else {
            let zeros: Term = self.number(width - self.width(a), 0);
            self.concat(zeros, a)
        }
    }

    pub fn fill(&mut self, sort: Sort, cell: Term) -> Term {
        self.make(Node::new(Op::Fill, sort, &[cell]))
    }

    pub fn read(&mut self, array: Term, index: Term) -> Term {
        self.binary(Op::Read, array, index)
    }

    pub fn write(&mut self, array: Term, index: Term, cell: Term) -> Term {
        self.make(Node::new(Op::Write, self[array].sort, &[array, index, cell]))
    }

    /// The exclusive or of all bits.
    pub fn parity(&mut self, a: Term) -> Term {
        let bits: Vec<Term> = (0..self.width(a)).map(|i| self.bit(a, i)).collect();
        bits.into_iter().reduce(|x, y| self.binary(Op::Xor, x, y)).expect("widths are positive")
    }

    /// The signed remainder that has the divisor's sign.
    pub fn modulo(&mut self, a: Term, b: Term) -> Term {
        let remainder: Term = self.binary(Op::Srem, a, b);
        let (sign_a, sign_b): (Term, Term) = (self.sign(a), self.sign(b));
        let (same_sign, exact): (Term, Term) = (self.eq(sign_a, sign_b), self.is_zero(remainder));
        let (keep, moved): (Term, Term) = (self.or(same_sign, exact), self.binary(Op::Add, remainder, b));
        self.ite(keep, remainder, moved)
    }

    /// Rotates by `amount` modulo the width.
    pub fn rotate(&mut self, a: Term, amount: Term, left: bool) -> Term {
        let width: Term = self.number(self.width(a), self.width(a).into());
        let near: Term = self.binary(Op::Urem, amount, width);
        let far: Term = self.binary(Op::Sub, width, near);
        let (up, down): (Term, Term) = if left { (near, far) } else { (far, near) };
        let (high, low): (Term, Term) = (self.binary(Op::Shl, a, up), self.binary(Op::Lshr, a, down));
        self.or(high, low)
    }

    /// Whether the exact result of an addition, subtraction, multiplication or signed division does not fit.
    pub fn overflows(&mut self, op: Op, a: Term, b: Term, signed: bool) -> Term {
        let width: u32 = self.width(a);
        if op == Op::Sdiv {
            let (lowest, minus_one) = (self.equals(a, Bv::sign_bit(width)), self.equals(b, Bv::ones(width)));
            return self.and(lowest, minus_one);
        }
        let wide: u32 = if op == Op::Mul { 2 * width } else { width + 1 };
        let (a, b): (Term, Term) = (self.resize(a, wide, signed), self.resize(b, wide, signed));
        let exact: Term = self.binary(op, a, b);
        let cut: Term = self.slice(exact, 0, width);
        let restored: Term = self.resize(cut, wide, signed);
        self.differ(exact, restored)
    }

    /// `constant + sum(coefficient * term)` in the terms' common `width`.
    pub fn linear(&mut self, width: u32, parts: &[(Term, BigInt)], constant: &BigInt) -> Term {
        let mut sum: Term = self.number(width, 0);
        for (term, coefficient) in parts {
            let factor: Term = self.integer(width, &coefficient.magnitude().clone().into());
            let product: Term = self.binary(Op::Mul, *term, factor);
            sum = self.binary(if *coefficient < BigInt::ZERO { Op::Sub } else { Op::Add }, sum, product);
        }
        let constant: Term = self.integer(width, constant);
        self.binary(Op::Add, sum, constant)
    }
}
