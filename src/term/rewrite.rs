//! Local rewriting, applied as terms are made. Every rule keeps the value of the term.

use num_bigint::BigInt;

use super::{Bv, Node, Op, Reading, Term, Terms};

/// A constant mask with at most this many runs of equal bits becomes slices, which are arithmetic.
const MASK_RUNS: usize = 3;

impl Terms {
    /// A simpler term for `node`, if there is one. Orders commutative operands in place, constants last.
    pub(super) fn rewrite(&mut self, node: &mut Node) -> Option<Term> {
        let key = |term: Term| -> (bool, Term) { (self.value(term).is_some(), term) };
        if matches!(node.op, Op::And | Op::Xor | Op::Add | Op::Mul | Op::Eq)
            && key(node.args[0]) > key(node.args[1])
        {
            node.args.swap(0, 1);
        }
        let Node { op, sort, args: [a, b, c] } = *node;
        if !matches!(op, Op::Ite | Op::Fill)
            && let (Some(x), Some(y)) = (self.value(a), self.value(b))
        {
            return Some(self.constant(Bv::apply(op, sort.width, x, y)));
        }
        match op {
            Op::Not => (self[a].op == Op::Not).then(|| self[a].args[0]),
            Op::And => self.rewrite_and(a, b),
            Op::Xor => self.rewrite_xor(a, b),
            Op::Add | Op::Sub | Op::Mul => self.rewrite_ring(op, a, b),
            Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem => self.rewrite_division(op, a, b),
            Op::Shl | Op::Lshr | Op::Ashr => self.rewrite_shift(op, a, b),
            Op::Eq | Op::Ult | Op::Slt => self.rewrite_comparison(op, a, b),
            Op::Ite => self.rewrite_ite(a, b, c),
            Op::Concat => self.rewrite_concat(a, b),
            Op::Slice(low) => self.rewrite_slice(a, low, sort.width),
            Op::Sext => self.extension(a).map(|inner| self.resize(inner.term, sort.width, inner.signed)),
            Op::Read => self.rewrite_read(a, b),
            _ => None,
        }
    }

    fn is_zero_constant(&self, term: Term) -> bool {
        self.value(term).is_some_and(Bv::is_zero)
    }

    fn opposite(&self, a: Term, b: Term) -> bool {
        self.polarity(a) == (b, false) || self.polarity(b) == (a, false)
    }

    fn operands_of(&self, op: Op, term: Term) -> Option<[Term; 2]> {
        (self[term].op == op).then(|| [self[term].args[0], self[term].args[1]])
    }

    fn negated_and(&self, term: Term) -> Option<[Term; 2]> {
        self.operands_of(Op::And, self.operands_of(Op::Not, term)?[0])
    }

    /// The narrower term that `term` extends with zeros or with its sign.
    pub fn extension(&self, term: Term) -> Option<Reading> {
        match self[term] {
            Node { op: Op::Sext, args: [a, ..], .. } => Some(Reading { term: a, signed: true }),
            Node { op: Op::Concat, args: [high, low, _], .. } if self.is_zero_constant(high) => {
                Some(Reading { term: low, signed: false })
            }
            _ => None,
        }
    }

    /// The fewest bits that are sure to hold `term` under the given reading.
    fn significant_bits(&self, term: Term, signed: bool) -> u32 {
        if let Some(value) = self.value(term) {
            let magnitude: Bv = if signed && value.is_negative() { value.not() } else { value.clone() };
            return (magnitude.unsigned().bits() as u32 + u32::from(signed)).max(1);
        }
        match self.extension(term) {
            Some(inner) if inner.signed == signed => self.width(inner.term),
            Some(inner) if signed => self.width(inner.term) + 1,
            _ => self.width(term),
        }
    }

    /// Both operands cut to the bits that hold them plus `spare`, if that is narrower.
    fn narrowed(&mut self, a: Term, b: Term, signed: bool, spare: u32) -> Option<(Term, Term)> {
        let width: u32 = self.significant_bits(a, signed).max(self.significant_bits(b, signed)) + spare;
        (width < self.width(a)).then(|| (self.slice(a, 0, width), self.slice(b, 0, width)))
    }

    fn rewrite_and(&mut self, a: Term, b: Term) -> Option<Term> {
        let width: u32 = self.width(a);
        if let Some(mask) = self.value(b).cloned() {
            return self.apply_mask(a, &mask);
        }
        if a == b {
            return Some(a);
        }
        if self.opposite(a, b) {
            return Some(self.number(width, 0));
        }
        for (x, y) in [(a, b), (b, a)] {
            if let Some(inner) = self.operands_of(Op::And, x) {
                if inner.contains(&y) {
                    return Some(x);
                }
                if inner.iter().any(|&p| self.opposite(p, y)) {
                    return Some(self.number(width, 0));
                }
            }
            if let Some([p, q]) = self.negated_and(x) {
                if self.opposite(p, y) || self.opposite(q, y) {
                    return Some(y);
                }
                if p == y || q == y {
                    let other: Term = self.not(if p == y { q } else { p });
                    return Some(self.and(y, other));
                }
            }
        }
        // The two arms of a branch joining again: (t & c) | (t & !c) is t.
        let (x, y): ([Term; 2], [Term; 2]) = (self.negated_and(a)?, self.negated_and(b)?);
        let mut pairs = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter();
        let (common, _): (usize, usize) =
            pairs.find(|&(i, j)| x[i] == y[j] && self.opposite(x[1 - i], y[1 - j]))?;
        Some(self.not(x[common]))
    }

    fn apply_mask(&mut self, a: Term, mask: &Bv) -> Option<Term> {
        let width: u32 = mask.width();
        let starts = (0..width).filter(|&i| i == 0 || mask.bit(i) != mask.bit(i - 1));
        let mut edges: Vec<u32> = starts.take(MASK_RUNS + 1).collect();
        if edges.len() > MASK_RUNS {
            return None;
        }
        edges.push(width);
        let run = |terms: &mut Terms, low: u32, width: u32| -> Term {
            if mask.bit(low) { terms.slice(a, low, width) } else { terms.number(width, 0) }
        };
        let parts: Vec<Term> = edges.windows(2).map(|edge| run(self, edge[0], edge[1] - edge[0])).collect();
        Some(self.join(&parts))
    }

    fn rewrite_xor(&mut self, a: Term, b: Term) -> Option<Term> {
        match self.value(b) {
            Some(value) if value.is_zero() => return Some(a),
            Some(value) if value.is_ones() => return Some(self.not(a)),
            _ if a == b => return Some(self.number(self.width(a), 0)),
            _ => {}
        }
        let ((x, x_plain), (y, y_plain)) = (self.polarity(a), self.polarity(b));
        (!x_plain || !y_plain).then(|| {
            let plain: Term = self.binary(Op::Xor, x, y);
            self.literal(plain, x_plain == y_plain)
        })
    }

    fn rewrite_ring(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width: u32 = self.width(a);
        if width == 1 {
            return Some(self.binary(if op == Op::Mul { Op::And } else { Op::Xor }, a, b));
        }
        if op == Op::Sub && a == b {
            return Some(self.number(width, 0));
        }
        let constant: Bv = self.value(b)?.clone();
        match op {
            Op::Sub => {
                let negated: Term = self.negate(b);
                Some(self.binary(Op::Add, a, negated))
            }
            Op::Add if constant.is_zero() => Some(a),
            Op::Mul if constant.is_zero() => Some(b),
            Op::Mul if constant.log2() == Some(0) => Some(a),
            _ => {
                let [x, inner] = self.operands_of(op, a).filter(|[_, inner]| self.value(*inner).is_some())?;
                let merged: Term = self.binary(op, inner, b);
                Some(self.binary(op, x, merged))
            }
        }
    }

    fn rewrite_division(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width: u32 = self.width(a);
        let signed: bool = matches!(op, Op::Sdiv | Op::Srem);
        if !signed && let Some(exponent) = self.value(b).and_then(Bv::log2) {
            let (op, by): (Op, Term) = match op {
                Op::Udiv => (Op::Lshr, self.number(width, exponent.into())),
                _ => (Op::And, self.integer(width, &((BigInt::from(1) << exponent) - 1))),
            };
            return Some(self.binary(op, a, by));
        }
        // An unsigned quotient by zero is all ones, which does not survive narrowing.
        if op == Op::Udiv && self.value(b).is_none_or(Bv::is_zero) {
            return None;
        }
        let (a, b): (Term, Term) = self.narrowed(a, b, signed, u32::from(op == Op::Sdiv))?;
        let narrow: Term = self.binary(op, a, b);
        Some(self.resize(narrow, width, signed))
    }

    fn rewrite_shift(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width: u32 = self.width(a);
        let most: u32 = if op == Op::Ashr { width - 1 } else { width };
        let amount: u32 = self.value(b)?.to_u64().map_or(most, |amount| amount.min(most.into()) as u32);
        Some(match op {
            _ if amount == 0 => a,
            _ if amount == width => self.number(width, 0),
            Op::Shl => {
                let (kept, zeros): (Term, Term) = (self.slice(a, 0, width - amount), self.number(amount, 0));
                self.concat(kept, zeros)
            }
            _ => {
                let kept: Term = self.slice(a, amount, width - amount);
                self.resize(kept, width, op == Op::Ashr)
            }
        })
    }

    fn rewrite_comparison(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(Term::of(op == Op::Eq));
        }
        if self[a].sort.is_array() {
            return None;
        }
        if self.width(a) == 1 {
            let (not_a, not_b): (Term, Term) = (self.not(a), self.not(b));
            return Some(match op {
                Op::Eq => self.binary(Op::Xor, a, not_b),
                Op::Ult => self.and(not_a, b),
                _ => self.and(a, not_b),
            });
        }
        for (choice, other) in [(a, b), (b, a)] {
            let Node { op: inner, args: [condition, x, y], .. } = self[choice];
            if inner == Op::Ite && [x, y, other].iter().all(|&term| self.value(term).is_some()) {
                let [x, y] = [x, y]
                    .map(|arm| if choice == a { self.binary(op, arm, b) } else { self.binary(op, a, arm) });
                return Some(self.ite(condition, x, y));
            }
        }
        if let Some((a, b)) = self.narrowed(a, b, false, 0) {
            return Some(self.binary(if op == Op::Slt { Op::Ult } else { op }, a, b));
        }
        if op != Op::Ult
            && let Some((a, b)) = self.narrowed(a, b, true, 0)
        {
            return Some(self.binary(op, a, b));
        }
        if op == Op::Eq {
            return self.rewrite_equality(a, b);
        }
        let lowest: Bv = if op == Op::Slt { Bv::sign_bit(self.width(a)) } else { Bv::zero(self.width(a)) };
        (self.value(b) == Some(&lowest) || self.value(a) == Some(&lowest.not())).then_some(Term::FALSE)
    }

    fn rewrite_equality(&mut self, a: Term, b: Term) -> Option<Term> {
        let Node { op, args: [x, y, _], .. } = self[a];
        self.value(b)?;
        let (left, right): (Term, Term) = match op {
            Op::Not => (x, self.not(b)),
            Op::Add if self.value(y).is_some() => (x, self.binary(Op::Sub, b, y)),
            Op::Sub | Op::Xor if self.is_zero_constant(b) => (x, y),
            Op::Concat if self.value(x).is_some() || self.value(y).is_some() => {
                let split: u32 = self.width(y);
                let (high, low): (Term, Term) =
                    (self.slice(b, split, self.width(x)), self.slice(b, 0, split));
                let (high, low): (Term, Term) = (self.eq(x, high), self.eq(y, low));
                return Some(self.and(high, low));
            }
            _ => return None,
        };
        Some(self.eq(left, right))
    }

    fn rewrite_ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        match condition {
            Term::TRUE => return Some(then),
            Term::FALSE => return Some(otherwise),
            _ if then == otherwise => return Some(then),
            _ => {}
        }
        if let (plain, false) = self.polarity(condition) {
            return Some(self.ite(plain, otherwise, then));
        }
        for (arm, taken) in [(then, 1), (otherwise, 2)] {
            if self[arm].op == Op::Ite && self[arm].args[0] == condition {
                let inner: Term = self[arm].args[taken];
                return Some(if taken == 1 {
                    self.ite(condition, inner, otherwise)
                } else {
                    self.ite(condition, then, inner)
                });
            }
        }
        if then == Term::TRUE || then == condition {
            Some(self.or(condition, otherwise))
        } else if otherwise == Term::FALSE || otherwise == condition {
            Some(self.and(condition, then))
        } else if then == Term::FALSE {
            let fails: Term = self.not(condition);
            Some(self.and(fails, otherwise))
        } else {
            (otherwise == Term::TRUE).then(|| self.implies(condition, then))
        }
    }

    fn rewrite_concat(&mut self, high: Term, low: Term) -> Option<Term> {
        let (upper, lower): (Node, Node) = (self[high], self[low]);
        if let Some([middle, rest]) = self.operands_of(Op::Concat, low)
            && self.value(high).is_some()
            && self.value(middle).is_some()
        {
            let merged: Term = self.concat(high, middle);
            return Some(self.concat(merged, rest));
        }
        match (upper.op, lower.op) {
            (Op::Slice(from), Op::Slice(start))
                if upper.args == lower.args && from == start + lower.sort.width =>
            {
                Some(self.slice(upper.args[0], start, upper.sort.width + lower.sort.width))
            }
            _ => None,
        }
    }

    fn rewrite_slice(&mut self, a: Term, low: u32, width: u32) -> Option<Term> {
        let Node { op, args: [x, y, z], .. } = self[a];
        let is_simple =
            |terms: &Terms, term: Term| terms.value(term).is_some() || terms.extension(term).is_some();
        match op {
            Op::Slice(inner) => Some(self.slice(x, inner + low, width)),
            Op::Not => {
                let part: Term = self.slice(x, low, width);
                Some(self.not(part))
            }
            Op::Concat => {
                let split: u32 = self.width(y);
                Some(if low >= split {
                    self.slice(x, low - split, width)
                } else if low + width <= split {
                    self.slice(y, low, width)
                } else {
                    let (high, rest) =
                        (self.slice(x, 0, low + width - split), self.slice(y, low, split - low));
                    self.concat(high, rest)
                })
            }
            Op::Sext => {
                let start: u32 = low.min(self.width(x) - 1);
                let kept: Term = self.slice(x, start, width.min(self.width(x) - start));
                Some(self.resize(kept, width, true))
            }
            Op::Ite if self.value(y).is_some() && self.value(z).is_some() => {
                let (then, otherwise): (Term, Term) = (self.slice(y, low, width), self.slice(z, low, width));
                Some(self.ite(x, then, otherwise))
            }
            // C's promotions: narrow operands widened, combined and cut again.
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Xor
                if low == 0 && is_simple(self, x) && is_simple(self, y) =>
            {
                let (x, y): (Term, Term) = (self.slice(x, 0, width), self.slice(y, 0, width));
                Some(self.binary(op, x, y))
            }
            _ => None,
        }
    }

    fn rewrite_read(&mut self, array: Term, index: Term) -> Option<Term> {
        let Node { op, args: [inner, written, cell], .. } = self[array];
        match op {
            Op::Fill => Some(inner),
            Op::Write if written == index => Some(cell),
            Op::Write if self.value(written).is_some() && self.value(index).is_some() => {
                Some(self.read(inner, index))
            }
            _ => None,
        }
    }
}
