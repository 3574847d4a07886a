//! Terms as Z3 bit-vectors.

use num_bigint::BigInt;
use z3::Model;
use z3::ast::{BV, Bool, Int};

use super::{integer_in, numeral};
use crate::term::{Node, Op, Term, TermMap, Terms};

/// One-bit terms stay Booleans where they can, which spares Z3 most conversions.
#[derive(Clone)]
enum Encoded {
    Condition(Bool),
    Word(BV),
}

impl Encoded {
    fn condition(&self) -> Bool {
        match self {
            Encoded::Condition(condition) => condition.clone(),
            Encoded::Word(word) => word.eq(BV::from_u64(1, 1)),
        }
    }

    fn word(&self) -> BV {
        match self {
            Encoded::Condition(condition) => condition.ite(&BV::from_u64(1, 1), &BV::from_u64(0, 1)),
            Encoded::Word(word) => word.clone(),
        }
    }
}

#[derive(Default)]
pub(super) struct BitVectors {
    encoded: TermMap<Encoded>,
}

/// The binary operators whose result is a word.
pub(super) fn apply(op: Op, a: &BV, b: &BV) -> BV {
    match op {
        Op::And => a.bvand(b),
        Op::Xor => a.bvxor(b),
        Op::Add => a.bvadd(b),
        Op::Sub => a.bvsub(b),
        Op::Mul => a.bvmul(b),
        Op::Udiv => a.bvudiv(b),
        Op::Urem => a.bvurem(b),
        Op::Sdiv => a.bvsdiv(b),
        Op::Srem => a.bvsrem(b),
        Op::Shl => a.bvshl(b),
        Op::Lshr => a.bvlshr(b),
        Op::Ashr => a.bvashr(b),
        Op::Concat => a.concat(b),
        _ => unreachable!("arrays are removed before Z3 sees a term"),
    }
}

impl BitVectors {
    pub fn condition(&mut self, terms: &Terms, term: Term) -> Bool {
        self.encode(terms, term).condition()
    }

    pub fn value(&mut self, terms: &Terms, term: Term, model: &Model) -> BigInt {
        let word: BV = model.eval(&self.encode(terms, term).word(), true).expect("the model is completed");
        word.as_u64().map_or_else(|| integer_in(model, &Int::from_bv(&word, false)), BigInt::from)
    }

    fn encode(&mut self, terms: &Terms, root: Term) -> &Encoded {
        for term in terms.missing([root], &self.encoded) {
            let Node { op, sort, args: [a, b, c] } = terms[term];
            let (word, truth) =
                (|term: Term| self.encoded[&term].word(), |term: Term| self.encoded[&term].condition());
            let encoded: Encoded = match (op, sort.width == 1) {
                (Op::Const(_), true) => Encoded::Condition(Bool::from_bool(term == Term::TRUE)),
                (Op::Var, true) => Encoded::Condition(Bool::new_const(term.index() as u32)),
                (Op::Not, true) => Encoded::Condition(truth(a).not()),
                (Op::And, true) => Encoded::Condition(Bool::and(&[truth(a), truth(b)])),
                (Op::Xor, true) => Encoded::Condition(truth(a).xor(truth(b))),
                (Op::Ite, true) => Encoded::Condition(truth(a).ite(&truth(b), &truth(c))),
                (Op::Eq, _) => Encoded::Condition(word(a).eq(word(b))),
                (Op::Ult, _) => Encoded::Condition(word(a).bvult(word(b))),
                (Op::Slt, _) => Encoded::Condition(word(a).bvslt(word(b))),
                _ => Encoded::Word(match op {
                    Op::Const(_) => {
                        let value = terms.value(term).expect("a constant");
                        value.to_u64().map_or_else(
                            || BV::from_int(&numeral(&value.unsigned()), sort.width),
                            |small| BV::from_u64(small, sort.width),
                        )
                    }
                    Op::Var => BV::new_const(term.index() as u32, sort.width),
                    Op::Not => word(a).bvnot(),
                    Op::Ite => truth(a).ite(&word(b), &word(c)),
                    Op::Slice(low) => word(a).extract(low + sort.width - 1, low),
                    Op::Sext => word(a).sign_ext(sort.width - terms.width(a)),
                    _ => apply(op, &word(a), &word(b)),
                }),
            };
            self.encoded.insert(term, encoded);
        }
        &self.encoded[&root]
    }
}
