//! Terms as text in the model's own names, for invariants and test failures.

use std::fmt::Write;

use super::{Node, Op, Term, Terms};

/// Longer expressions are cut: a shared subterm is written out at every use.
const LONGEST: usize = 400;

impl Terms {
    pub fn text(&self, term: Term) -> String {
        self.literal_text(term, true)
    }

    /// The text of `term` if `truth`, else of its negation.
    pub fn literal_text(&self, term: Term, truth: bool) -> String {
        let size: usize = self.cone([term]).len();
        if size > LONGEST {
            return format!("<an expression of {size} terms>");
        }
        if self.is_bool(term) && matches!(self[self.polarity(term).0].op, Op::Var | Op::Slice(_)) {
            let (mut text, (bit, plain)): (String, (Term, bool)) = (String::new(), self.polarity(term));
            self.write_term(&mut text, bit, true, false);
            return format!("{text} == {}", u8::from(plain == truth));
        }
        let mut text: String = String::new();
        self.write_literal(&mut text, term, truth, false, false);
        text
    }

    /// A variable's name, or a stand-in for one that has none.
    pub fn label(&self, var: Term) -> String {
        self.name(var).map_or_else(|| format!("v{}", var.index()), str::to_owned)
    }

    fn write_term(&self, out: &mut String, term: Term, nested: bool, signed: bool) {
        super::deeper(|| self.write_literal(out, term, true, nested, signed));
    }

    fn write_literal(&self, out: &mut String, term: Term, truth: bool, nested: bool, signed: bool) {
        if out.len() > LONGEST {
            if !out.ends_with('…') {
                out.push('…');
            }
            return;
        }
        let (term, as_written): (Term, bool) = self.polarity(term);
        let positive: bool = as_written == truth;
        let Node { op, sort, args: [a, b, c] } = self[term];
        let negative = |term: Term| self.value(term).filter(|value| value.is_negative());
        let infix: Option<&str> = match (op, positive) {
            (Op::Eq, false) => Some("!="),
            (Op::Ult | Op::Slt, false) => Some(">="),
            (Op::And, false) if sort.width == 1 => Some("||"),
            (_, false) => None,
            (Op::And, _) => Some(if sort.width == 1 { "&&" } else { "&" }),
            (Op::Xor, _) => Some("^"),
            (Op::Add, _) if negative(b).is_some() => Some("-"),
            (Op::Add, _) => Some("+"),
            (Op::Sub, _) => Some("-"),
            (Op::Mul, _) => Some("*"),
            (Op::Udiv | Op::Sdiv, _) => Some("/"),
            (Op::Urem | Op::Srem, _) => Some("%"),
            (Op::Shl, _) => Some("<<"),
            (Op::Lshr, _) => Some(">>"),
            (Op::Ashr, _) => Some(">>>"),
            (Op::Eq, _) => Some("=="),
            (Op::Ult | Op::Slt, _) => Some("<"),
            _ => None,
        };
        let brackets: bool = nested && (infix.is_some() || positive && op == Op::Ite);
        out.extend(brackets.then_some('('));
        if let Some(symbol) = infix {
            let signed: bool = matches!(op, Op::Slt | Op::Sdiv | Op::Srem) || signed && !op.is_comparison();
            let chained: bool = matches!(op, Op::Add | Op::Sub) && matches!(self[a].op, Op::Add | Op::Sub);
            for (operand, first) in [(a, true), (b, false)] {
                if !first {
                    write!(out, " {symbol} ").expect("writing to a string");
                }
                let loose: bool = op.is_comparison()
                    && matches!(self[operand].op, Op::Add | Op::Sub | Op::Mul)
                    || matches!(op, Op::Add | Op::Sub) && self[operand].op == Op::Mul
                    || first && chained;
                match (symbol, negative(operand)) {
                    ("||", _) => super::deeper(|| self.write_literal(out, operand, false, true, false)),
                    ("-", Some(value)) if op == Op::Add && !first => {
                        out.push_str(&(-value.signed()).to_string())
                    }
                    _ => self.write_term(out, operand, !loose, signed),
                }
            }
        } else if !positive {
            out.push(if sort.width == 1 { '!' } else { '~' });
            self.write_term(out, term, true, signed);
        } else if let Some(value) = self.value(term) {
            out.push_str(&value.read(signed).to_string());
        } else if let Some(inner) = self.extension(term) {
            self.write_term(out, inner.term, true, inner.signed);
        } else {
            let (pieces, operands): (Vec<String>, &[Term]) = match op {
                Op::Var => (vec![self.label(term)], &[]),
                Op::Slice(low) if sort.width == 1 => (vec![String::new(), format!("[{low}]")], &[a]),
                Op::Slice(low) => (vec![String::new(), format!("[{}:{low}]", low + sort.width - 1)], &[a]),
                Op::Ite => (["", " ? ", " : ", ""].map(String::from).into(), &[a, b, c]),
                Op::Concat => (["{", ", ", "}"].map(String::from).into(), &[a, b]),
                Op::Read => (["", "[", "]"].map(String::from).into(), &[a, b]),
                Op::Write => (["write(", ", ", ", ", ")"].map(String::from).into(), &[a, b, c]),
                _ => (["fill(", ")"].map(String::from).into(), &[a]),
            };
            for (position, piece) in pieces.iter().enumerate() {
                out.push_str(piece);
                if let Some(&operand) = operands.get(position) {
                    self.write_term(out, operand, true, false);
                }
            }
        }
        out.extend(brackets.then_some(')'));
    }
}
