//! Binary operators on values, with the checks for undefined behaviour.

use lang_c::ast::BinaryOperator;

use super::{Lowered, Lowering, Value};
use crate::format::c::Specification;
use crate::format::c::graph::Fault;
use crate::format::c::types::Int;
use crate::term::{Op, Term, Terms};

/// The operator within a compound assignment.
pub(super) fn compounded(operator: &BinaryOperator) -> Option<BinaryOperator> {
    Some(match operator {
        BinaryOperator::AssignMultiply => BinaryOperator::Multiply,
        BinaryOperator::AssignDivide => BinaryOperator::Divide,
        BinaryOperator::AssignModulo => BinaryOperator::Modulo,
        BinaryOperator::AssignPlus => BinaryOperator::Plus,
        BinaryOperator::AssignMinus => BinaryOperator::Minus,
        BinaryOperator::AssignShiftLeft => BinaryOperator::ShiftLeft,
        BinaryOperator::AssignShiftRight => BinaryOperator::ShiftRight,
        BinaryOperator::AssignBitwiseAnd => BinaryOperator::BitwiseAnd,
        BinaryOperator::AssignBitwiseXor => BinaryOperator::BitwiseXor,
        BinaryOperator::AssignBitwiseOr => BinaryOperator::BitwiseOr,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// A condition as the `int` that C makes of it.
    pub(super) fn flag(&mut self, condition: Term) -> Value {
        Value::Int(self.terms().resize(condition, 32, false), Int::INT)
    }

    pub(super) fn truth(&mut self, value: Value) -> Lowered<Term> {
        let zero: Term = match value {
            Value::Pointer(pointer) => self.is_null(&pointer),
            value => self.integer(value).map(|(term, _)| self.terms().is_zero(term))?,
        };
        Ok(self.terms().not(zero))
    }

    pub(super) fn operate(&mut self, operator: &BinaryOperator, left: Value, right: Value) -> Lowered<Value> {
        use BinaryOperator::{Equals, Minus, NotEquals, Plus};
        match (operator, left, right) {
            (_, Value::Int(a, first), Value::Int(b, second)) => {
                Ok(self.on_integers(operator, (a, first), (b, second)))
            }
            (Plus, Value::Pointer(pointer), Value::Int(term, int))
            | (Plus, Value::Int(term, int), Value::Pointer(pointer)) => {
                self.moved(pointer, Op::Add, (term, int)).map(Value::Pointer)
            }
            (Minus, Value::Pointer(pointer), Value::Int(term, int)) => {
                self.moved(pointer, Op::Sub, (term, int)).map(Value::Pointer)
            }
            (Equals | NotEquals, Value::Pointer(a), b) | (Equals | NotEquals, b, Value::Pointer(a)) => {
                let same: Term = match b {
                    _ if self.is_null(&a) == Term::TRUE => {
                        self.truth(b).map(|truth| self.terms().not(truth))?
                    }
                    _ => self.convert_pointer(b, &a.pointee).and_then(|b| self.same_address(&a, &b))?,
                };
                let holds: Term = self.terms().literal(same, *operator == Equals);
                Ok(self.flag(holds))
            }
            (_, Value::Pointer(a), Value::Pointer(b)) => {
                self.offsets(&a, &b).and_then(|[a, b]| self.operate(operator, a, b))
            }
            _ => self.refuse("the operator does not apply to these operands"),
        }
    }

    fn on_integers(
        &mut self,
        operator: &BinaryOperator,
        (a, first): (Term, Int),
        (b, second): (Term, Int),
    ) -> Value {
        use BinaryOperator::*;
        if matches!(operator, ShiftLeft | ShiftRight) {
            return self.shift(*operator == ShiftLeft, (a, first), (b, second));
        }
        let (int @ Int { width, signed, .. }, terms): (Int, &mut Terms) =
            (first.common(second), self.terms());
        let (a, b): (Term, Term) =
            (terms.resize(a, width, first.signed), terms.resize(b, width, second.signed));
        let term: Term = match operator {
            Less => terms.less(a, b, signed),
            Greater => terms.less(b, a, signed),
            LessOrEqual => terms.at_most(a, b, signed),
            GreaterOrEqual => terms.at_most(b, a, signed),
            Equals => terms.eq(a, b),
            NotEquals => terms.differ(a, b),
            BitwiseAnd => terms.and(a, b),
            BitwiseOr => terms.or(a, b),
            BitwiseXor => terms.binary(Op::Xor, a, b),
            Plus => self.arithmetic(Op::Add, a, b, signed),
            Minus => self.arithmetic(Op::Sub, a, b, signed),
            Multiply => self.arithmetic(Op::Mul, a, b, signed),
            Divide => self.divide(if signed { Op::Sdiv } else { Op::Udiv }, a, b, signed),
            Modulo => self.divide(if signed { Op::Srem } else { Op::Urem }, a, b, signed),
            _ => unreachable!("the caller handles operators with places or control flow"),
        };
        if self.graph.terms.is_bool(term) { self.flag(term) } else { Value::Int(term, int) }
    }

    fn checks_overflow(&self) -> bool {
        *self.specification == Specification::NoOverflow
    }

    fn forbid(&mut self, condition: Term, fault: Fault) {
        let absent: Term = self.terms().not(condition);
        self.require(absent, fault);
    }

    fn arithmetic(&mut self, op: Op, a: Term, b: Term, signed: bool) -> Term {
        if signed && self.checks_overflow() {
            let overflows: Term = self.terms().overflows(op, a, b, true);
            self.forbid(overflows, Fault::Overflow);
        }
        self.terms().binary(op, a, b)
    }

    /// The least integer divided by -1 traps on x86, so it does not wrap.
    fn divide(&mut self, op: Op, a: Term, b: Term, signed: bool) -> Term {
        let by_zero: Term = self.terms().is_zero(b);
        self.forbid(by_zero, Fault::Division);
        if signed {
            let overflows: Term = self.terms().overflows(Op::Sdiv, a, b, true);
            self.forbid(overflows, if self.checks_overflow() { Fault::Overflow } else { Fault::Division });
        }
        self.terms().binary(op, a, b)
    }

    fn shift(&mut self, left: bool, (a, first): (Term, Int), (b, second): (Term, Int)) -> Value {
        let (int, terms): (Int, &mut Terms) = (first.promoted(), self.terms());
        let (a, b): (Term, Term) = (
            terms.resize(a, int.width, first.signed),
            terms.resize(b, second.promoted().width, second.signed),
        );
        let width: Term = terms.number(terms.width(b), int.width.into());
        let (in_range, amount): (Term, Term) =
            (terms.less(b, width, false), terms.resize(b, int.width, false));
        let result: Term = terms.binary(
            if left {
                Op::Shl
            } else if int.signed {
                Op::Ashr
            } else {
                Op::Lshr
            },
            a,
            amount,
        );
        self.require(in_range, Fault::Shift);
        if left && int.signed && self.checks_overflow() {
            let restored: Term = self.terms().binary(Op::Ashr, result, amount);
            let fits: Term = self.terms().eq(restored, a);
            self.require(fits, Fault::Overflow);
        }
        Value::Int(result, int)
    }
}
