//! Integer and character constants.

use lang_c::ast::{Constant, Integer, IntegerBase, IntegerSize};

use super::{Lowered, Lowering, Value};
use crate::format::c::types::Int;

/// The value of a plain character constant such as `'a'` or `'\n'`. `char` is signed.
fn character(text: &str) -> Option<i8> {
    let inner: &str = text.strip_prefix('\'')?.strip_suffix('\'')?;
    let byte: u8 = match inner.as_bytes() {
        &[byte] => byte,
        [b'\\', b'x', ..] => u8::from_str_radix(&inner[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] if inner.len() <= 4 => u8::from_str_radix(&inner[1..], 8).ok()?,
        &[b'\\', letter] => "abtnvfr".find(char::from(letter)).map_or(letter, |position| 7 + position as u8),
        _ => return None,
    };
    Some(byte as i8)
}

impl Lowering<'_> {
    pub(super) fn literal(&mut self, constant: &Constant) -> Lowered<Value> {
        let found: Option<(u64, Int)> = match constant {
            Constant::Integer(integer) => self.integer_literal(integer),
            Constant::Character(text) => character(text).map(|value| (value as u64, Int::INT)),
            Constant::Float(_) => return self.unsupported("floating point"),
        };
        let Some((value, int)) = found else { return self.unsupported("this constant") };
        Ok(Value::Int(self.terms().number(int.width, value), int))
    }

    /// Its type is the first that the suffix allows and that holds the value.
    fn integer_literal(&self, Integer { base, number, suffix }: &Integer) -> Option<(u64, Int)> {
        let radix: u32 = match base {
            IntegerBase::Decimal => 10,
            IntegerBase::Octal => 8,
            IntegerBase::Hexadecimal => 16,
            IntegerBase::Binary => 2,
        };
        let value: u64 = u64::from_str_radix(number, radix).ok().filter(|_| !suffix.imaginary)?;
        let narrowest: u32 = match suffix.size {
            IntegerSize::Int => 32,
            IntegerSize::Long => self.types.data_model.long_width(),
            IntegerSize::LongLong => 64,
        };
        let is_allowed =
            |int: &Int| if int.signed { !suffix.unsigned } else { suffix.unsigned || radix != 10 };
        let fits = |int: &Int| u128::from(value) >> (int.width - u32::from(int.signed)) == 0;
        let mut types =
            [narrowest, 64].into_iter().flat_map(|width| [Int::new(width, true), Int::new(width, false)]);
        types.find(|int| is_allowed(int) && fits(int)).map(|int| (value, int))
    }
}
