//! Conditions as C expressions that mean exactly the same and have no undefined behaviour.

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use super::types::Int;
use crate::term::{Node, Op, Reading, Shape, Term, TermMap, Terms};

const MOST_TERMS: usize = 300;
const LONGEST: usize = 2000;
const LONG: Int = Int::new(64, true);
const UNSIGNED_LONG: Int = Int::new(64, false);

type Range = (BigInt, BigInt);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Loose,
    Sum,
    Product,
    Tight,
}

/// A C expression, with its type and bounds on its value.
#[derive(Clone)]
struct Number {
    text: String,
    binding: Binding,
    int: Int,
    range: Range,
}

fn range_of(int: Int) -> Range {
    let span: BigInt = BigInt::one() << int.width;
    let lowest: BigInt = if int.signed { -(&span >> 1u8) } else { BigInt::ZERO };
    (lowest.clone(), lowest + span - 1)
}

fn fits(range: &Range, int: Int) -> bool {
    let (lowest, highest): Range = range_of(int);
    lowest <= range.0 && range.1 <= highest
}

impl Number {
    fn literal(value: &BigInt) -> Option<Number> {
        let size: Range = (value.abs(), value.abs());
        let (int, suffix) = [(Int::INT, ""), (LONG, "LL"), (UNSIGNED_LONG, "ULL")]
            .into_iter()
            .find(|pair| fits(&size, pair.0))?;
        let number: Number = Number {
            text: format!("{value}{suffix}"),
            binding: Binding::Tight,
            int,
            range: (value.clone(), value.clone()),
        };
        if fits(&number.range, int) {
            Some(number)
        } else {
            fits(&number.range, LONG).then(|| Number { range: number.range.clone(), ..number.cast(LONG) })
        }
    }

    fn truth(text: String) -> Number {
        Number { text, binding: Binding::Loose, int: Int::INT, range: range_of(Int::BOOL) }
    }

    fn within(&self, binding: Binding) -> String {
        if self.binding < binding { format!("({})", self.text) } else { self.text.clone() }
    }

    /// The conversion wraps, as gcc defines it.
    fn cast(&self, int: Int) -> Number {
        let base: &str = ["char", "short", "int", "long long"][(int.width / 8).ilog2() as usize];
        let sign: &str = if !int.signed {
            "unsigned "
        } else if int.width == 8 {
            "signed "
        } else {
            ""
        };
        let range: Range = if fits(&self.range, int) { self.range.clone() } else { range_of(int) };
        Number {
            text: format!("({sign}{base}){}", self.within(Binding::Tight)),
            binding: Binding::Tight,
            int: int.promoted(),
            range,
        }
    }

    /// Both operands in a type that holds them and `result`, if there is one.
    fn aligned(self, other: Number, result: &Range) -> Option<(Number, Number, Int)> {
        let holds =
            |int: &Int| [&self.range, &other.range, result].into_iter().all(|range| fits(range, *int));
        let int: Int = [self.int.common(other.int), LONG, UNSIGNED_LONG].into_iter().find(holds)?;
        let first: Number =
            if self.int.common(other.int) == int || self.int == int { self } else { self.cast(int) };
        let second: Number = if first.int.common(other.int) == int { other } else { other.cast(int) };
        Some((first, second, int))
    }

    /// The exact result if a type holds it. Otherwise, if it may `wrap`, the result modulo 2^64.
    fn combine(self, symbol: &str, other: Number, range: Range, wrap: bool) -> Option<Number> {
        let (a, b, int, range) = match self.clone().aligned(other.clone(), &range) {
            Some((a, b, int)) => (a, b, int, range),
            None => {
                wrap.then(|| (self.cast(UNSIGNED_LONG), other, UNSIGNED_LONG, range_of(UNSIGNED_LONG)))?
            }
        };
        let (binding, left, right): (Binding, Binding, Binding) = match symbol {
            "+" | "-" => (Binding::Sum, Binding::Sum, Binding::Product),
            "*" | "/" | "%" => (Binding::Product, Binding::Product, Binding::Tight),
            "&" | "^" => (Binding::Loose, Binding::Tight, Binding::Tight),
            _ => (Binding::Loose, Binding::Sum, Binding::Sum),
        };
        let text: String = format!("{} {symbol} {}", a.within(left), b.within(right));
        (text.len() <= LONGEST).then_some(Number { text, binding, int, range })
    }

    fn times(self, other: Number, wrap: bool) -> Option<Number> {
        let corners =
            [&self.range.0, &self.range.1].into_iter().cartesian_product([&other.range.0, &other.range.1]);
        let range: Range = corners.map(|(a, b)| a * b).minmax().into_option()?;
        self.combine("*", other, range, wrap)
    }

    fn plus(self, other: Number, negated: bool, wrap: bool) -> Option<Number> {
        let ((a, b), (c, d)) = (&self.range, &other.range);
        let range: Range = if negated { (a - d, b - c) } else { (a + c, b + d) };
        self.combine(if negated { "-" } else { "+" }, other, range, wrap)
    }
}

/// Writes terms over `variables`, each given with its name in C and its type.
pub(super) struct Printer<'a> {
    pub terms: &'a Terms,
    pub variables: TermMap<(String, Int)>,
}

impl Printer<'_> {
    /// None if C cannot say it, as for a variable that is out of scope or a sum beyond 64 bits.
    pub fn text(&self, condition: Term) -> Option<String> {
        (self.terms.cone([condition]).len() <= MOST_TERMS).then(|| self.condition(condition, true))?
    }

    fn condition(&self, term: Term, truth: bool) -> Option<String> {
        let Node { op, args: [a, b, c], .. } = self.terms[term];
        let joined = |operand: Term, truth: bool| -> Option<String> {
            let (inner, plain): (Term, bool) = self.terms.polarity(operand);
            let is_loose: bool = match self.terms[inner].op {
                Op::And => op != Op::And || !plain,
                inner => inner == Op::Ite || op != Op::And,
            };
            self.condition(operand, truth).map(|text| if is_loose { format!("({text})") } else { text })
        };
        let text: String = match op {
            Op::Const(_) => u8::from((term == Term::TRUE) == truth).to_string(),
            Op::Not => return self.condition(a, !truth),
            Op::And => {
                format!("{} {} {}", joined(a, truth)?, if truth { "&&" } else { "||" }, joined(b, truth)?)
            }
            Op::Xor => format!("{} != {}", joined(a, truth)?, joined(b, true)?),
            Op::Ite => format!("{} ? {} : {}", joined(a, true)?, joined(b, truth)?, joined(c, truth)?),
            Op::Eq | Op::Ult | Op::Slt => {
                let sides = |signed: bool| self.exact(a, signed).zip(self.exact(b, signed));
                let length = |sides: &(Number, Number)| sides.0.text.len() + sides.1.text.len();
                let (left, right): (Number, Number) = match op {
                    Op::Eq => [true, false].into_iter().filter_map(sides).min_by_key(length)?,
                    _ => sides(op == Op::Slt)?,
                };
                let symbol: &str = [[">=", "<"], ["!=", "=="]][usize::from(op == Op::Eq)][usize::from(truth)];
                left.combine(symbol, right, range_of(Int::BOOL), false)?.text
            }
            Op::Var => format!("{} {} 0", self.variables.get(&term)?.0, if truth { "!=" } else { "==" }),
            Op::Slice(low) if low < 64 => {
                let word: Number = self.congruent(a)?;
                let word: Number = if low < word.int.width { word } else { word.cast(LONG) };
                let shift: String = if low == 0 { String::new() } else { format!(" >> {low}") };
                format!("({}{shift} & 1) == {}", word.within(Binding::Tight), u8::from(truth))
            }
            _ => return None,
        };
        (text.len() <= LONGEST).then_some(text)
    }

    /// An expression whose value is the word's signed or unsigned reading.
    fn exact(&self, term: Term, signed: bool) -> Option<Number> {
        if let Some(value) = self.terms.value(term) {
            return Number::literal(&value.read(signed));
        }
        let (number, int): (Number, Int) = (self.congruent(term)?, Int::new(self.terms.width(term), signed));
        match int.width {
            _ if fits(&number.range, int) => Some(number),
            8 | 16 | 32 | 64 => Some(number.cast(int)),
            65.. => None,
            width => {
                let (wide, spare): (String, u32) = (number.cast(UNSIGNED_LONG).text, 64 - width);
                let text: String = match signed {
                    true => format!("(long long)({wide} << {spare}) >> {spare}"),
                    false => format!("{wide} & {}ULL", range_of(int).1),
                };
                Some(Number {
                    text,
                    binding: Binding::Loose,
                    int: Int::new(64, signed),
                    range: range_of(int),
                })
            }
        }
    }

    /// An expression that is congruent to the word, modulo its width.
    fn congruent(&self, term: Term) -> Option<Number> {
        let (Node { op, sort, args: [a, b, _] }, terms) = (self.terms[term], self.terms);
        let wrap: bool = sort.width <= 64;
        match terms.shape(term) {
            _ if op == Op::Var => {
                let (name, int) = self.variables.get(&term)?;
                Some(Number {
                    text: name.clone(),
                    binding: Binding::Tight,
                    int: int.promoted(),
                    range: range_of(*int),
                })
            }
            Shape::Sum { constant, loose, exact } => {
                let mut sum: Option<Number> = exact
                    .map_or(Some(None), |Reading { term, signed }| self.exact(term, signed).map(Some))?;
                let mut constant: BigInt = constant;
                for (operand, factor) in loose {
                    if let Some(value) = terms.value(operand) {
                        constant += value.signed() * factor;
                        continue;
                    }
                    let mut part: Number = self.congruent(operand)?;
                    if !factor.abs().is_one() {
                        part = Number::literal(&factor.abs())?.times(part, wrap)?;
                    }
                    sum = Some(match sum {
                        None if factor.is_positive() => part,
                        _ => {
                            sum.or(Number::literal(&BigInt::ZERO))?.plus(part, factor.is_negative(), wrap)?
                        }
                    });
                }
                match sum {
                    None => Number::literal(&constant),
                    Some(sum) if constant.is_zero() => Some(sum),
                    Some(sum) => sum.plus(Number::literal(&constant.abs())?, constant.is_negative(), wrap),
                }
            }
            Shape::Product(a, b) => self.congruent(a)?.times(self.congruent(b)?, wrap),
            Shape::Division { dividend, divisor, remainder } => {
                let number: Number = self.exact(dividend.term, dividend.signed)?;
                let (lowest, highest): &Range = &number.range;
                let range: Range = match remainder {
                    true => (lowest.signum().min(BigInt::ZERO) * (&divisor - 1), &divisor - 1),
                    false => (lowest / &divisor, highest / &divisor),
                };
                number.combine(if remainder { "%" } else { "/" }, Number::literal(&divisor)?, range, false)
            }
            Shape::Choice(choice, then, otherwise) => {
                let (then, otherwise): (Number, Number) = (self.congruent(then)?, self.congruent(otherwise)?);
                let range: Range = (
                    then.range.0.clone().min(otherwise.range.0.clone()),
                    then.range.1.clone().max(otherwise.range.1.clone()),
                );
                let (then, otherwise, int) = then.aligned(otherwise, &range)?;
                let text: String = format!(
                    "({}) ? {} : {}",
                    self.condition(choice, true)?,
                    then.within(Binding::Sum),
                    otherwise.within(Binding::Sum)
                );
                (text.len() <= LONGEST).then_some(Number { text, binding: Binding::Loose, int, range })
            }
            Shape::Opaque if sort.width == 1 => self.condition(term, true).map(Number::truth),
            Shape::Opaque if matches!(op, Op::And | Op::Xor) => {
                let range: Range = range_of(Int::new(sort.width, false));
                self.exact(a, false)?.combine(
                    if op == Op::And { "&" } else { "^" },
                    self.exact(b, false)?,
                    range,
                    false,
                )
            }
            Shape::Opaque => None,
        }
    }
}
