//! Concrete values and the meaning of every bit-vector operator.

use std::collections::BTreeMap;
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::{Op, Sort};

/// A bit-vector value: a machine word up to 64 bits, a big integer beyond.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bv {
    width: u32,
    bits: Bits,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Bits {
    Word(u64),
    Wide(Arc<BigUint>),
}

pub(crate) fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

impl Bv {
    /// The low `width` bits of `value`.
    pub fn new(width: u32, value: u64) -> Bv {
        match width {
            ..=64 => Bv { width, bits: Bits::Word(value & mask(width)) },
            _ => Bv { width, bits: Bits::Wide(Arc::new(value.into())) },
        }
    }

    /// `value` modulo `2^width`.
    pub fn from_int(width: u32, value: &BigInt) -> Bv {
        let reduced: BigInt = value & ((BigInt::one() << width) - 1u8);
        match width {
            ..=64 => Bv::new(width, reduced.to_u64().expect("reduced to a word")),
            _ => Bv { width, bits: Bits::Wide(Arc::new(reduced.into_parts().1)) },
        }
    }

    /// Builds a value from its bits, lowest first.
    pub fn from_bits(bits: impl ExactSizeIterator<Item = bool>) -> Bv {
        let width: u32 = bits.len() as u32;
        if width <= 64 {
            return Bv::new(width, bits.enumerate().fold(0, |word, (i, bit)| word | u64::from(bit) << i));
        }
        let digits: Vec<u8> = bits.map(u8::from).collect();
        Bv::from_int(width, &BigUint::from_radix_le(&digits, 2).expect("binary digits").into())
    }

    pub fn zero(width: u32) -> Bv {
        Bv::new(width, 0)
    }

    pub fn ones(width: u32) -> Bv {
        Bv::zero(width).not()
    }

    /// The most negative signed value: only the top bit is set.
    pub fn sign_bit(width: u32) -> Bv {
        Bv::from_int(width, &(BigInt::one() << (width - 1)))
    }

    pub fn random(width: u32, rng: &mut fastrand::Rng) -> Bv {
        match width {
            ..=64 => Bv::new(width, rng.u64(..)),
            _ => Bv::from_bits((0..width).map(|_| rng.bool())),
        }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn to_u64(&self) -> Option<u64> {
        match &self.bits {
            Bits::Word(word) => Some(*word),
            Bits::Wide(wide) => wide.to_u64(),
        }
    }

    pub fn unsigned(&self) -> BigInt {
        match &self.bits {
            Bits::Word(word) => BigInt::from(*word),
            Bits::Wide(wide) => BigInt::from((**wide).clone()),
        }
    }

    pub fn signed(&self) -> BigInt {
        if self.is_negative() { self.unsigned() - (BigInt::one() << self.width) } else { self.unsigned() }
    }

    pub fn read(&self, signed: bool) -> BigInt {
        if signed { self.signed() } else { self.unsigned() }
    }

    pub fn bit(&self, index: u32) -> bool {
        match &self.bits {
            Bits::Word(word) => word >> index & 1 == 1,
            Bits::Wide(wide) => wide.bit(index.into()),
        }
    }

    pub fn is_negative(&self) -> bool {
        self.bit(self.width - 1)
    }

    pub fn count_ones(&self) -> u32 {
        match &self.bits {
            Bits::Word(word) => word.count_ones(),
            Bits::Wide(wide) => wide.count_ones() as u32,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.count_ones() == 0
    }

    pub fn is_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    /// The exponent, if the value is a power of two.
    pub fn log2(&self) -> Option<u32> {
        (self.count_ones() == 1).then(|| self.unsigned().bits() as u32 - 1)
    }

    pub fn not(&self) -> Bv {
        Bv::apply(Op::Not, self.width, self, self)
    }

    pub fn slice(&self, low: u32, width: u32) -> Bv {
        Bv::apply(Op::Slice(low), width, self, self)
    }

    /// The bits, highest first, as witnesses spell them.
    pub fn to_binary(&self) -> String {
        (0..self.width).rev().map(|i| if self.bit(i) { '1' } else { '0' }).collect()
    }

    /// Applies a unary or binary operator with a result of `width` bits. A unary one ignores `b`.
    pub fn apply(op: Op, width: u32, a: &Bv, b: &Bv) -> Bv {
        match (&a.bits, &b.bits) {
            (Bits::Word(x), Bits::Word(y)) if width <= 64 => {
                Bv::new(width, apply_word(op, width, a.width, *x, *y))
            }
            _ => Bv::from_int(width, &apply_wide(op, a, b)),
        }
    }
}

/// An operator on machine words; `a` has `a_width` bits. The caller masks the result to `width` bits.
#[inline(always)]
pub(super) fn apply_word(op: Op, width: u32, a_width: u32, a: u64, b: u64) -> u64 {
    let signed = |word: u64| -> i64 { (word << (64 - a_width)) as i64 >> (64 - a_width) };
    match op {
        Op::Not => !a,
        Op::And => a & b,
        Op::Xor => a ^ b,
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Udiv => a.checked_div(b).unwrap_or(u64::MAX),
        Op::Urem => a.checked_rem(b).unwrap_or(a),
        Op::Sdiv if b == 0 && signed(a) < 0 => 1,
        Op::Sdiv if b == 0 => u64::MAX,
        Op::Sdiv => signed(a).wrapping_div(signed(b)) as u64,
        Op::Srem if b == 0 => a,
        Op::Srem => signed(a).wrapping_rem(signed(b)) as u64,
        Op::Shl | Op::Lshr if b >= 64 => 0,
        Op::Shl => a << b,
        Op::Lshr => a >> b,
        Op::Ashr => (signed(a) >> b.min(63)) as u64,
        Op::Eq => u64::from(a == b),
        Op::Ult => u64::from(a < b),
        Op::Slt => u64::from(signed(a) < signed(b)),
        Op::Concat => a << (width - a_width) | b,
        Op::Slice(low) => a >> low,
        Op::Sext => signed(a) as u64,
        _ => unreachable!("not an operator on one or two words"),
    }
}

fn apply_wide(op: Op, a: &Bv, b: &Bv) -> BigInt {
    let (x, y): (BigInt, BigInt) = (a.unsigned(), b.unsigned());
    let shift = || -> u64 { b.to_u64().unwrap_or(u64::MAX).min(a.width.into()) };
    match op {
        Op::Not => !x,
        Op::And => x & y,
        Op::Xor => x ^ y,
        Op::Add => x + y,
        Op::Sub => x - y,
        Op::Mul => x * y,
        Op::Sdiv if y.is_zero() && a.signed().is_negative() => BigInt::one(),
        Op::Udiv | Op::Sdiv if y.is_zero() => -BigInt::one(),
        Op::Urem | Op::Srem if y.is_zero() => x,
        Op::Udiv => x.div_floor(&y),
        Op::Urem => x % y,
        Op::Sdiv => a.signed() / b.signed(),
        Op::Srem => a.signed() % b.signed(),
        Op::Shl => x << shift(),
        Op::Lshr => x >> shift(),
        Op::Ashr => a.signed() >> shift(),
        Op::Eq => u8::from(x == y).into(),
        Op::Ult => u8::from(x < y).into(),
        Op::Slt => u8::from(a.signed() < b.signed()).into(),
        Op::Concat => x << b.width | y,
        Op::Slice(low) => x >> low,
        Op::Sext => a.signed(),
        _ => unreachable!("not an operator on one or two words"),
    }
}

/// An array value: `default` in every cell but the listed ones, none of which holds `default`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub default: Bv,
    pub cells: BTreeMap<Bv, Bv>,
}

impl Array {
    pub fn filled(default: Bv) -> Array {
        Array { default, cells: BTreeMap::new() }
    }

    pub fn read(&self, index: &Bv) -> &Bv {
        self.cells.get(index).unwrap_or(&self.default)
    }

    pub fn write(&mut self, index: Bv, value: Bv) {
        if value == self.default {
            self.cells.remove(&index);
        } else {
            self.cells.insert(index, value);
        }
    }

    /// Extensional equality: different defaults do not matter once every cell is listed.
    pub fn same_cells(&self, other: &Array, index_width: u32) -> bool {
        let listed = || self.cells.keys().chain(other.cells.keys().filter(|i| !self.cells.contains_key(i)));
        let all_listed: bool = index_width < 64 && listed().count() as u64 == 1 << index_width;
        (all_listed || self.default == other.default) && listed().all(|i| self.read(i) == other.read(i))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Bv(Bv),
    Array(Arc<Array>),
}

impl Value {
    pub fn zero(sort: Sort) -> Value {
        let zero: Bv = Bv::zero(sort.width);
        if sort.is_array() { Value::Array(Arc::new(Array::filled(zero))) } else { Value::Bv(zero) }
    }

    pub fn bv(&self) -> &Bv {
        match self {
            Value::Bv(bv) => bv,
            Value::Array(_) => unreachable!("sorts were checked"),
        }
    }

    pub fn array(&self) -> &Array {
        match self {
            Value::Array(array) => array,
            Value::Bv(_) => unreachable!("sorts were checked"),
        }
    }
}

impl From<Bv> for Value {
    fn from(bv: Bv) -> Value {
        Value::Bv(bv)
    }
}
