//! Expressions. Operands are evaluated from left to right, except that an assignment starts on its right.

use std::rc::Rc;

use lang_c::ast::{
    BinaryOperator, BinaryOperatorExpression, ConditionalExpression, Expression, MemberOperator,
    UnaryOperator,
};
use lang_c::span::Node;
use num_bigint::BigInt;

use super::memory::Place;
use super::operators::compounded;
use super::pointers::Pointer;
use super::{Entity, Lowered, Lowering, Value};
use crate::format::c::graph::Exit;
use crate::format::c::types::{Int, Type};
use crate::term::{Sort, Term};

type Syntax<'a> = &'a Node<Expression>;

fn is_place(expression: &Expression) -> bool {
    match expression {
        Expression::Member(_) => true,
        Expression::UnaryOperator(unary) => unary.node.operator.node == UnaryOperator::Indirection,
        Expression::BinaryOperator(binary) => binary.node.operator.node == BinaryOperator::Index,
        _ => false,
    }
}

fn type_of_value(value: &Value) -> Type {
    match value {
        Value::Void => Type::Void,
        Value::Int(_, int) => Type::Int(*int),
        Value::Pointer(pointer) => Type::Pointer(pointer.pointee.clone()),
        Value::Struct(place) => place.ty.clone(),
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn value(&mut self, expression: Syntax<'a>) -> Lowered<Value> {
        self.evaluate(expression, true)
    }

    pub(super) fn condition(&mut self, expression: Syntax<'a>) -> Lowered<Term> {
        self.value(expression).and_then(|value| self.truth(value))
    }

    pub(super) fn constant(&mut self, expression: Syntax<'a>) -> Lowered<BigInt> {
        let (term, int, is_pure): (Term, Int, bool) = self.unevaluated(|this| {
            let effects: usize = this.effects;
            let (term, int): (Term, Int) = this.value(expression).and_then(|value| this.integer(value))?;
            Ok((term, int, this.effects == effects))
        })?;
        let value: Option<BigInt> =
            self.graph.terms.value(term).filter(|_| is_pure).map(|value| value.read(int.signed));
        value.map_or_else(|| self.refuse("a constant is needed here"), Ok)
    }

    pub(super) fn type_of(&mut self, expression: Syntax<'a>) -> Lowered<Type> {
        self.unevaluated(|this| match &expression.node {
            Expression::Identifier(name)
                if matches!(this.lookup(&name.node.name), Some(Entity::Constant(..))) =>
            {
                Ok(Type::Int(Int::INT))
            }
            syntax if is_place(syntax) || matches!(syntax, Expression::Identifier(_)) => {
                Ok(this.place(expression)?.ty)
            }
            _ => Ok(type_of_value(&this.value(expression)?)),
        })
    }

    fn size_of(&mut self, ty: &Type) -> Lowered<Value> {
        let mut innermost: &Type = ty;
        while let Type::Array(element, _) = innermost {
            innermost = element;
        }
        let is_known: bool = !self.packs_structs || !matches!(innermost, Type::Struct(_));
        let Some((size, _)) = self.types.layout(ty).filter(|_| is_known) else {
            return self.unsupported("the size of this type");
        };
        let width: u32 = self.types.data_model.long_width();
        Ok(Value::Int(self.terms().number(width, size), Int::new(width, false)))
    }

    /// If the value is not `used`, it may be left out.
    pub(super) fn evaluate(&mut self, expression: Syntax<'a>, used: bool) -> Lowered<Value> {
        let outer = std::mem::replace(&mut self.span, expression.span);
        let value: Value = match &expression.node {
            Expression::Constant(constant) => self.literal(&constant.node)?,
            Expression::Identifier(name)
                if let Some(&Entity::Constant(term, int)) = self.lookup(&name.node.name) =>
            {
                Value::Int(term, int)
            }
            syntax if is_place(syntax) || matches!(syntax, Expression::Identifier(_)) => {
                self.place(expression).and_then(|place| self.load(&place))?
            }
            Expression::Call(call) => self.call(call, used)?,
            Expression::Cast(cast) => {
                let ty: Type = self.named_type(&cast.node.type_name.node);
                self.evaluate(&cast.node.expression, ty != Type::Void)
                    .and_then(|value| self.convert(value, &ty))?
            }
            Expression::SizeOfTy(size) => {
                let ty: Type = self.named_type(&size.node.0.node);
                self.size_of(&ty)?
            }
            Expression::SizeOfVal(size) => self.type_of(&size.node.0).and_then(|ty| self.size_of(&ty))?,
            Expression::UnaryOperator(unary) => {
                self.unary(&unary.node.operator.node, &unary.node.operand, used)?
            }
            Expression::BinaryOperator(binary) => self.binary(&binary.node, used)?,
            Expression::Conditional(choice) => self.conditional(&choice.node)?,
            Expression::Comma(parts) => {
                let (last, first): (Syntax, &[Node<Expression>]) =
                    parts.split_last().expect("a comma has operands");
                first.iter().try_for_each(|part| self.evaluate(part, false).map(drop))?;
                self.evaluate(last, used)?
            }
            Expression::Statement(body) => self.statement_expression(body, used)?,
            Expression::StringLiteral(_) => return self.unsupported("a string"),
            Expression::CompoundLiteral(_) => return self.unsupported("a compound literal"),
            Expression::VaArg(_) => return self.unsupported("a variable number of arguments"),
            _ => return self.unsupported("`_Generic`, `_Alignof` or `offsetof`"),
        };
        self.span = outer;
        Ok(value)
    }

    fn pointer(&mut self, value: Value) -> Lowered<Pointer> {
        if let Value::Pointer(pointer) = value {
            Ok(pointer)
        } else {
            self.refuse("a pointer or an array is needed here")
        }
    }

    /// The address in `*p` or `a[i]`.
    fn address_in(&mut self, expression: Syntax<'a>) -> Option<Lowered<Pointer>> {
        let value: Lowered<Value> = match &expression.node {
            Expression::UnaryOperator(unary) if is_place(&expression.node) => self.value(&unary.node.operand),
            Expression::BinaryOperator(binary) if is_place(&expression.node) => {
                self.both(&binary.node).and_then(|(a, b)| self.operate(&BinaryOperator::Plus, a, b))
            }
            _ => return None,
        };
        Some(value.and_then(|value| self.pointer(value)))
    }

    fn place(&mut self, expression: Syntax<'a>) -> Lowered<Place> {
        match &expression.node {
            _ if let Some(pointer) = self.address_in(expression) => self.dereference(&pointer?),
            Expression::Identifier(name) => match self.lookup(&name.node.name).cloned() {
                Some(Entity::Object(place)) => Ok(place),
                Some(Entity::Global(index)) => self.global(index),
                Some(Entity::Function(_)) => self.unsupported("a pointer to a function"),
                Some(Entity::Type(ty)) => self.unusable(&ty),
                _ => self.refuse(format!("`{}` is not a declared variable", name.node.name)),
            },
            Expression::Member(member) => {
                let mut place: Place =
                    match (&member.node.operator.node, self.value(&member.node.expression)?) {
                        (MemberOperator::Direct, Value::Struct(place)) => place,
                        (_, value) => self.pointer(value).and_then(|pointer| self.dereference(&pointer))?,
                    };
                let (name, Type::Struct(record)) = (&member.node.identifier.node.name, &place.ty) else {
                    return self.unusable(&place.ty);
                };
                let Some(way) = self.types.find(*record, name) else {
                    return self.refuse(format!("there is no member `{name}`"));
                };
                for position in way {
                    let Type::Struct(record) = place.ty else {
                        unreachable!("the way leads through structs")
                    };
                    place = self.field(&place, record, position);
                }
                Ok(place)
            }
            _ => self.refuse("this is not something that can be assigned or pointed to"),
        }
    }

    /// Lowers `later`, and returns `earlier` as it was before that.
    fn then<T>(
        &mut self,
        earlier: Value,
        later: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<(Value, T)> {
        let (mark, effects): ((usize, usize), usize) = (self.mark(), self.effects);
        let result: T = later(self)?;
        Ok((if self.effects == effects { earlier } else { self.keep_value_at(mark, earlier) }, result))
    }

    fn both(&mut self, binary: &'a BinaryOperatorExpression) -> Lowered<(Value, Value)> {
        self.value(&binary.lhs).and_then(|left| self.then(left, |this| this.value(&binary.rhs)))
    }

    /// Stores `value`. Returns it as stored, if that is `used`.
    fn assignment(&mut self, place: &Place, value: Value, used: bool) -> Lowered<Value> {
        let converted: Value = self.convert(value, &place.ty)?;
        let kept: Value = if used { self.keep_value_at(self.mark(), converted) } else { converted };
        self.store(place, kept.clone())?;
        Ok(if used { kept } else { Value::Void })
    }

    fn unary(&mut self, operator: &UnaryOperator, operand: Syntax<'a>, used: bool) -> Lowered<Value> {
        use UnaryOperator::*;
        let [zero, one, ones]: [Value; 3] =
            [0, 1, u64::MAX].map(|value| Value::Int(self.terms().number(32, value), Int::INT));
        match operator {
            Address if let Some(pointer) = self.address_in(operand) => pointer.map(Value::Pointer),
            Address => self
                .place(operand)
                .map(|place| Value::Pointer(self.decay(&place, &Rc::new(place.ty.clone()), 1))),
            Plus => self.value(operand).and_then(|value| self.operate(&BinaryOperator::Plus, value, zero)),
            Minus => self.value(operand).and_then(|value| self.operate(&BinaryOperator::Minus, zero, value)),
            Complement => {
                self.value(operand).and_then(|value| self.operate(&BinaryOperator::BitwiseXor, value, ones))
            }
            Negate => {
                self.value(operand).and_then(|value| self.operate(&BinaryOperator::Equals, value, zero))
            }
            _ => {
                let (place, gives_old) =
                    (self.place(operand)?, matches!(operator, PostIncrement | PostDecrement));
                let mut old: Value = self.load(&place)?;
                if used && gives_old {
                    old = self.keep_value_at(self.mark(), old);
                }
                let step: BinaryOperator = if matches!(operator, PostIncrement | PreIncrement) {
                    BinaryOperator::Plus
                } else {
                    BinaryOperator::Minus
                };
                let new: Value = self.operate(&step, old.clone(), one)?;
                self.assignment(&place, new, used && !gives_old).map(|new| if gives_old { old } else { new })
            }
        }
    }

    fn binary(&mut self, binary: &'a BinaryOperatorExpression, used: bool) -> Lowered<Value> {
        let operator: &BinaryOperator = &binary.operator.node;
        if matches!(operator, BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr) {
            return self.short_circuit(binary, *operator == BinaryOperator::LogicalAnd);
        }
        if *operator != BinaryOperator::Assign && compounded(operator).is_none() {
            return self.both(binary).and_then(|(left, right)| self.operate(operator, left, right));
        }
        let (mut value, place): (Value, Place) =
            self.value(&binary.rhs).and_then(|value| self.then(value, |this| this.place(&binary.lhs)))?;
        if let Some(operator) = compounded(operator) {
            value = self.load(&place).and_then(|old| self.operate(&operator, old, value))?;
        }
        self.assignment(&place, value, used)
    }

    /// Whether nothing but straight, empty blocks lie between `block` and the present one.
    fn did_nothing_since(&self, mut block: usize) -> bool {
        while self.graph.blocks[block].instructions.is_empty() {
            match self.graph.blocks[block].exit {
                _ if block == self.block => return true,
                Exit::Jump(next) if next > block => block = next,
                _ => break,
            }
        }
        false
    }

    fn short_circuit(&mut self, binary: &'a BinaryOperatorExpression, is_and: bool) -> Lowered<Value> {
        let first: Term = self.condition(&binary.lhs)?;
        let (goes_on, before, start): (Term, usize, usize) =
            (self.terms().literal(first, is_and), self.block, self.new_block());
        if goes_on == Term::FALSE {
            return Ok(self.flag(first));
        }
        self.enter(start);
        let second: Term = self.attempt(|this| this.condition(&binary.rhs)).unwrap_or(Term::FALSE);
        if goes_on == Term::TRUE || self.did_nothing_since(start) {
            let result: Term = self.terms().ite(goes_on, second, Term::of(!is_and));
            return Ok(self.flag(result));
        }
        let (result, skip, join): (Term, usize, usize) =
            (self.new_slot(Sort::bits(1), ""), self.new_block(), self.new_block());
        self.graph.blocks[before].exit = Exit::Branch(goes_on, start, skip);
        self.assign(result, second);
        self.leave(Exit::Jump(join), skip);
        self.assign(result, Term::of(!is_and));
        self.enter(join);
        Ok(self.flag(result))
    }

    fn conditional(&mut self, choice: &'a ConditionalExpression) -> Lowered<Value> {
        let (condition, before): (Term, usize) = (self.condition(&choice.condition)?, self.block);
        let mut arms: Vec<(usize, usize, Value)> = Vec::new();
        for arm in [&choice.then_expression, &choice.else_expression] {
            let start: usize = self.new_block();
            self.block = start;
            let value: Value = self.value(arm)?;
            arms.push((start, self.block, value));
        }
        let ty: Type = match (&arms[0].2, &arms[1].2) {
            (Value::Int(_, a), Value::Int(_, b)) => Type::Int(a.common(*b)),
            (Value::Void, _) | (_, Value::Void) => Type::Void,
            (Value::Pointer(first), other @ Value::Pointer(_)) if first.target.is_none() => {
                type_of_value(other)
            }
            (Value::Int(..), value) | (value, _) => type_of_value(value),
        };
        if let Term::TRUE | Term::FALSE = condition {
            let (start, end, value) = arms.swap_remove(usize::from(condition == Term::FALSE));
            (self.graph.blocks[before].exit, self.block) = (Exit::Jump(start), end);
            return self.convert(value, &ty);
        }
        self.graph.blocks[before].exit = Exit::Branch(condition, arms[0].0, arms[1].0);
        let (result, join): (Place, usize) = (self.allocate("", ty, usize::MAX)?, self.new_block());
        for (_, end, value) in arms {
            self.block = end;
            self.store(&result, value)?;
            self.enter(join);
        }
        if result.ty == Type::Void { Ok(Value::Void) } else { self.load(&result) }
    }
}
