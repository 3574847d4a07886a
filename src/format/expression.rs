//! Conditions over a model's signal names, as users write them: `pc == 1 -> x + y <= n`.
//!
//! Arithmetic is on integers and never wraps. A name stands for its unsigned value, `signed(name)` for its
//! signed one, and `name[3]` or `name[7:4]` for some of its bits. Any other number is true unless it is 0.

use num_bigint::BigInt;

use super::{ParseError, WIDEST, lines, quote};
use crate::system::{Goal, System};
use crate::term::{Op, Reading, Term, Terms, deeper};

/// Binary operators, the loosest first. Implications and temporal operators group to the right.
const LEVELS: [&[&str]; 7] = [
    &["->", "<->"],
    &["||"],
    &["&&"],
    &["U", "R", "W"],
    &["==", "!=", "<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "/", "%", "mod"],
];

const TEMPORAL: usize = 3;
const ARITHMETIC: usize = 5;
const LONGEST: usize = 100_000;

type Parsed<T> = Result<T, String>;

struct Parser<'a> {
    system: &'a mut System,
    rest: &'a str,
    is_temporal: bool,
}

/// Adds one candidate invariant per line to `system`. A `#` starts a comment line.
pub fn parse_candidates(bytes: &[u8], system: &mut System) -> Result<(), ParseError> {
    let text = String::from_utf8_lossy(bytes);
    for (number, line) in (1..)
        .zip(lines(text.trim_start_matches('\u{feff}')))
        .filter(|(_, line)| !matches!(line.trim().chars().next(), None | Some('#')))
    {
        let hint: Term =
            parse(system, line, false).map_err(|message| ParseError { line: number, message })?;
        system.hints.push(hint);
    }
    Ok(())
}

/// Adds `formula` to `system` as by [`System::require_ltl`]. The error starts with the column.
pub fn parse_ltl(formula: &str, system: &mut System) -> Result<Goal, String> {
    let holds: Term = parse(system, formula, true)?;
    Ok(Goal::Justice(system.require_ltl(formula, holds)))
}

fn parse(system: &mut System, line: &str, is_temporal: bool) -> Parsed<Term> {
    if line.len() > LONGEST {
        return Err(format!("column 1: a formula may have {LONGEST} characters"));
    }
    let mut parser: Parser = Parser { system, rest: line, is_temporal };
    let parsed: Parsed<Term> = parser.whole();
    parsed.map_err(|message| {
        format!("column {}: {message}", line[..line.len() - parser.rest.len()].chars().count() + 1)
    })
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || "_.$#@:".contains(character)
}

fn truth(terms: &mut Terms, value: Reading) -> Term {
    let zero: Term = terms.is_zero(value.term);
    terms.not(zero)
}

fn unsigned(term: Term) -> Reading {
    Reading { term, signed: false }
}

impl<'a> Parser<'a> {
    fn whole(&mut self) -> Parsed<Term> {
        let value: Reading = self.level(0)?;
        if self.rest.trim().is_empty() {
            Ok(truth(&mut self.system.terms, value))
        } else {
            self.unexpected("an operator")
        }
    }

    fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        Err(format!(
            "expected {wanted}, found {}",
            if self.rest.is_empty() { "the end of the line".into() } else { quote(self.rest) }
        ))
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let continues = |rest: &str| {
            token.ends_with(is_name_part) && token != ":" && rest.starts_with(is_name_part)
                || token.ends_with(['-', '<']) && rest.starts_with(if token == "-" { ">" } else { "->" })
        };
        self.rest.strip_prefix(token).filter(|rest| !continues(rest)).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.take(token) { Ok(()) } else { self.unexpected(&format!("`{token}`")) }
    }

    fn level(&mut self, level: usize) -> Parsed<Reading> {
        let Some(operators) = LEVELS.get(level) else { return deeper(|| self.operand()) };
        let mut left: Reading = self.level(level + 1)?;
        let is_allowed: bool = level != TEMPORAL || self.is_temporal;
        while let Some(operator) = operators.iter().find(|operator| is_allowed && self.take(operator)) {
            let right: Reading = deeper(|| self.level(level + usize::from(level != 0 && level != TEMPORAL)))?;
            left = if level == TEMPORAL {
                self.temporal(operator, left, right)
            } else {
                self.apply(operator, left, right)?
            };
        }
        Ok(left)
    }

    fn apply(&mut self, operator: &str, left: Reading, right: Reading) -> Parsed<Reading> {
        let terms: &mut Terms = &mut self.system.terms;
        let signed: bool = left.signed || right.signed || operator == "-";
        let [first, second]: [u32; 2] =
            [left, right].map(|side| terms.width(side.term) + u32::from(signed && !side.signed));
        let width: u32 = match operator {
            "*" => first + second,
            "+" | "-" | "/" => first.max(second) + 1,
            _ => first.max(second),
        };
        if width > WIDEST {
            return Err(format!("this needs more than {WIDEST} bits"));
        }
        let [a, b]: [Term; 2] = [left, right].map(|side| terms.resize(side.term, width, side.signed));
        let [p, q]: [Term; 2] = [left, right].map(|side| truth(terms, side));
        let term: Term = match operator {
            "->" => terms.implies(p, q),
            "<->" => terms.eq(p, q),
            "||" => terms.or(p, q),
            "&&" => terms.and(p, q),
            "==" => terms.eq(a, b),
            "!=" => terms.differ(a, b),
            "<=" => terms.at_most(a, b, signed),
            ">=" => terms.at_most(b, a, signed),
            "<" => terms.less(a, b, signed),
            ">" => terms.less(b, a, signed),
            "+" => terms.binary(Op::Add, a, b),
            "-" => terms.binary(Op::Sub, a, b),
            "*" => terms.binary(Op::Mul, a, b),
            "/" => terms.binary(if signed { Op::Sdiv } else { Op::Udiv }, a, b),
            "mod" if signed => terms.modulo(a, b),
            _ => terms.binary(if signed { Op::Srem } else { Op::Urem }, a, b),
        };
        Ok(Reading {
            term,
            signed: signed && LEVELS[ARITHMETIC..].iter().any(|level| level.contains(&operator)),
        })
    }

    /// Every temporal operator but `X` is an until, or the negation of one.
    fn temporal(&mut self, operator: &str, left: Reading, right: Reading) -> Reading {
        let terms: &mut Terms = &mut self.system.terms;
        let [a, b]: [Term; 2] = [left, right].map(|side| truth(terms, side));
        let [not_a, not_b]: [Term; 2] = [a, b].map(|side| terms.not(side));
        let (hold, goal, positive): (Term, Term, bool) = match operator {
            "X" => return unsigned(self.system.next(b)),
            "F" => (Term::TRUE, b, true),
            "G" => (Term::TRUE, not_b, false),
            "U" => (a, b, true),
            "R" => (not_a, not_b, false),
            _ => (not_b, terms.and(not_a, not_b), false),
        };
        let until: Term = self.system.until(hold, goal);
        unsigned(self.system.terms.literal(until, positive))
    }

    fn operand(&mut self) -> Parsed<Reading> {
        if let Some(operator) =
            ["G", "F", "X"].into_iter().find(|operator| self.is_temporal && self.take(operator))
        {
            let value: Reading = deeper(|| self.level(TEMPORAL + 1))?;
            return Ok(self.temporal(operator, value, value));
        }
        if self.take("!") {
            let value: Reading = deeper(|| self.operand())?;
            return Ok(unsigned(self.system.terms.is_zero(value.term)));
        }
        if self.take("-") {
            let value: Reading = deeper(|| self.operand())?;
            return self.apply("-", unsigned(Term::FALSE), value);
        }
        let signed: bool = self.take("signed(");
        let mut value: Reading = if signed || self.take("(") {
            let inner: Reading = self.level(0)?;
            self.expect(")")?;
            Reading { signed: signed || inner.signed, ..inner }
        } else if let Some(number) = self.number() {
            unsigned(self.system.terms.integer(number.bits().max(1) as u32, &number))
        } else {
            unsigned(self.signal()?)
        };
        while self.take("[") {
            let high: Option<BigInt> = self.number();
            let low: Option<BigInt> = if self.take(":") { self.number() } else { high.clone() };
            let width: u32 = self.system.terms.width(value.term);
            let [Some(high), Some(low)] =
                [high, low].map(|bit| u32::try_from(bit?).ok().filter(|&bit| bit < width))
            else {
                return Err(format!("expected bit numbers below {width}"));
            };
            value = unsigned(self.system.terms.slice(value.term, low.min(high), high.abs_diff(low) + 1));
            self.expect("]")?;
        }
        Ok(value)
    }

    fn number(&mut self) -> Option<BigInt> {
        self.rest = self.rest.trim_start();
        let (word, rest): (&str, &str) = self
            .rest
            .split_at(self.rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(self.rest.len()));
        let number: BigInt = match word {
            "true" | "false" => BigInt::from(word == "true"),
            _ => word
                .strip_prefix("0x")
                .map_or_else(|| word.parse().ok(), |digits| BigInt::parse_bytes(digits.as_bytes(), 16))?,
        };
        self.rest = rest;
        Some(number)
    }

    /// A name, in double quotes if it has characters that operators use.
    fn signal(&mut self) -> Parsed<Term> {
        let (name, rest): (&str, &str) =
            match self.rest.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
                Some(split) => split,
                None => {
                    self.rest.split_at(self.rest.find(|c: char| !is_name_part(c)).unwrap_or(self.rest.len()))
                }
            };
        if name.is_empty() {
            return self.unexpected("a name or a number");
        }
        let signals: Vec<(String, Term)> =
            self.system.signals().filter(|&(_, term)| !self.system.terms[term].sort.is_array()).collect();
        let mut matching = signals.iter().filter(|signal| signal.0 == name).map(|signal| signal.1);
        let Some(term) = matching.next() else {
            let nearest = signals.iter().min_by_key(|signal| strsim::levenshtein(&signal.0, name));
            return Err(format!(
                "no signal is called {}{}",
                quote(name),
                nearest.map_or_else(String::new, |near| format!("; the nearest name is {}", quote(&near.0)))
            ));
        };
        if matching.any(|other| other != term) {
            return Err(format!("several signals are called {}", quote(name)));
        }
        self.rest = rest;
        Ok(term)
    }
}
