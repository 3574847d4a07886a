//! Calls: inlined, or given the meaning that SV-COMP gives them. Arguments are evaluated from the last, as gcc does.

use std::rc::Rc;

use lang_c::ast::{
    CallExpression, Declarator, DeclaratorKind, DerivedDeclarator, Expression, FunctionDefinition, Statement,
};
use lang_c::span::{Node, Span};

use super::memory::Place;
use super::{Entity, Frame, Lowered, Lowering, Value};
use crate::format::c::Specification;
use crate::format::c::graph::{Builtin, Exit, Fault, Note};
use crate::format::c::types::{Int, Type};
use crate::term::{Sort, Term};

pub(super) struct Function<'a> {
    name: &'a str,
    result: Type,
    parameters: Vec<(&'a str, Type)>,
    definition: &'a Node<FunctionDefinition>,
}

/// The parameter list that stands next to the function's name.
fn parameter_list(declarator: &Declarator) -> Option<&DerivedDeclarator> {
    let inner = if let DeclaratorKind::Declarator(inner) = &declarator.kind.node {
        parameter_list(&inner.node)
    } else {
        None
    };
    let is_list = |derived: &&DerivedDeclarator| {
        matches!(derived, DerivedDeclarator::Function(_) | DerivedDeclarator::KRFunction(_))
    };
    inner.or_else(|| declarator.derived.iter().map(|derived| &derived.node).find(is_list))
}

impl<'a> Lowering<'a> {
    pub(super) fn define_function(&mut self, definition: &'a Node<FunctionDefinition>) -> Lowered<()> {
        let FunctionDefinition { specifiers, declarator, .. } = &definition.node;
        self.check_attributes(specifiers, &declarator.node)?;
        let base: Type = self.declared_type(specifiers);
        let (name, Type::Function(result)) = self.derive(base, Some(declarator)) else {
            return self.refuse("this definition is not of a function");
        };
        let mut parameters: Vec<(&str, Type)> = match parameter_list(&declarator.node) {
            Some(DerivedDeclarator::Function(list)) => (list.node.parameters.iter())
                .map(|parameter| {
                    let base: Type = self.declared_type(&parameter.node.specifiers);
                    match self.derive(base, parameter.node.declarator.as_ref()) {
                        (name, Type::Array(element, _)) => (name, Type::Pointer(element)),
                        other => other,
                    }
                })
                .collect(),
            Some(DerivedDeclarator::KRFunction(names)) => names
                .iter()
                .map(|name| (&*name.node.name, Type::Unsupported("an old-style parameter")))
                .collect(),
            _ => Vec::new(),
        };
        parameters.retain(|parameter| parameter.1 != Type::Void);
        self.bind(name, Entity::Function((*result).clone()));
        self.graph.functions.push((definition.span.start, name.into()));
        match self
            .functions
            .insert(name, Rc::new(Function { name, result: (*result).clone(), parameters, definition }))
        {
            Some(_) => self.refuse(format!("`{name}` is defined twice")),
            None => Ok(()),
        }
    }

    pub(super) fn run_main(&mut self) -> Lowered<()> {
        self.span = Span::span(0, 0);
        let Some(main) = self.functions.get("main").cloned() else {
            return self.refuse("the program has no `main`");
        };
        let unusable: Place = self.allocate("", Type::Unsupported("a parameter of `main`"), 0)?;
        self.inline(&main, vec![unusable; main.parameters.len()], false).map(drop)
    }

    pub(super) fn call(&mut self, call: &'a Node<CallExpression>, used: bool) -> Lowered<Value> {
        let CallExpression { callee, arguments } = &call.node;
        let Expression::Identifier(name) = &callee.node else {
            return self.unsupported("a call through a pointer");
        };
        let declared: Option<Type> = match self.lookup(&name.node.name) {
            Some(Entity::Function(result)) => Some(result.clone()),
            Some(_) => return self.unsupported("a call through a pointer"),
            None => None,
        };
        let (name, function): (&str, Option<Rc<Function>>) =
            (&name.node.name, self.functions.get(&*name.node.name).cloned());
        self.effects += 1;
        if self.specification.forbids(name) {
            self.graph.builtins.extend(
                (function.is_none() && name != "__assert_fail").then_some((callee.span, Builtin::Error)),
            );
            self.effects_of(arguments)?;
            self.require(Term::FALSE, Fault::Call);
            return self
                .convert(Value::Int(Term::FALSE, Int::BOOL), &declared.unwrap_or(Type::Int(Int::INT)));
        }
        let Some(function) = function else { return self.builtin(name, call, declared, used) };
        if self.frames.iter().any(|frame| frame.function == name) {
            return self.unsupported("recursion");
        }
        if arguments.len() != function.parameters.len() {
            return self.unsupported(&format!("calling `{name}` with {} arguments", arguments.len()));
        }
        let mut places: Vec<Place> = Vec::new();
        for (argument, (name, ty)) in arguments.iter().zip(&function.parameters).rev() {
            let place: Place =
                self.allocate(name, self.complete(ty.clone()), self.scopes[self.scope].depth + 1)?;
            self.value(argument).and_then(|value| self.store(&place, value))?;
            places.insert(0, place);
        }
        self.inline(&function, places, used)
    }

    fn inline(&mut self, function: &Function<'a>, arguments: Vec<Place>, used: bool) -> Lowered<Value> {
        let Statement::Compound(body) = &function.definition.node.statement.node else {
            unreachable!("a body has braces")
        };
        let (depth, span, exit): (usize, Span, usize) =
            (self.scopes[self.scope].depth, self.span, self.new_block());
        let result: Option<Place> = (used && function.result != Type::Void)
            .then(|| self.allocate("", self.complete(function.result.clone()), depth))
            .transpose()?;
        let result_slots = result.as_ref().map_or(0..0, |result| result.slot..self.graph.slots.len());
        self.frames.push(Frame {
            function: function.name,
            result: result.clone(),
            result_slots,
            exit,
            ..Frame::default()
        });
        self.scoped(0, |this| {
            for ((name, _), place) in function.parameters.iter().zip(arguments) {
                this.register(name, function.definition.span.start, &place);
                this.bind(name, Entity::Object(place));
            }
            this.items(body);
            this.return_nothing();
        });
        self.enter(exit);
        self.resolve_gotos()?;
        self.frames.pop();
        self.span = span;
        result.map_or(Ok(Value::Void), |result| self.load(&result))
    }

    /// A function that ends without a value returns any.
    pub(super) fn return_nothing(&mut self) {
        let slots: std::ops::Range<usize> = self.frame().result_slots.clone();
        self.forget_in(self.block, slots);
    }

    /// Evaluates arguments whose values do not matter. Those that are text have no effects.
    fn effects_of(&mut self, arguments: &'a [Node<Expression>]) -> Lowered<()> {
        let is_text = |argument: &&Node<Expression>| match &argument.node {
            Expression::Identifier(name) => {
                matches!(&*name.node.name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__")
            }
            other => matches!(other, Expression::StringLiteral(_)),
        };
        for argument in arguments.iter().rev().filter(|argument| !is_text(argument)) {
            self.value(argument).and_then(|value| self.integer(value))?;
        }
        Ok(())
    }

    fn builtin(
        &mut self,
        name: &str,
        call: &'a Node<CallExpression>,
        declared: Option<Type>,
        used: bool,
    ) -> Lowered<Value> {
        match (name, &call.node.arguments[..]) {
            (_, []) if let Some(suffix) = name.strip_prefix("__VERIFIER_nondet_") => {
                return self.choose(suffix, call.span, declared);
            }
            ("__builtin_expect", [value, _]) => {
                let long: Type = Type::Int(Int::new(self.types.data_model.long_width(), true));
                return self.value(value).and_then(|value| self.convert(value, &long));
            }
            ("__VERIFIER_assume" | "assert", [condition]) => {
                let holds: Term = self.condition(condition)?;
                self.graph.builtins.push((
                    call.node.callee.span,
                    if name == "assert" { Builtin::Assert } else { Builtin::Assume },
                ));
                if name == "assert" && *self.specification == Specification::Assertions {
                    self.require(holds, Fault::Call);
                } else {
                    let end: usize = self.new_block();
                    self.branch(holds, end);
                }
            }
            (
                "abort" | "exit" | "_Exit" | "__assert_fail" | "reach_error" | "__VERIFIER_error",
                arguments,
            ) => {
                self.effects_of(arguments)?;
                self.finish(Exit::Halt);
            }
            ("printf" | "puts" | "putchar", arguments) if !used => self.effects_of(arguments)?,
            ("malloc" | "calloc" | "realloc" | "free" | "alloca" | "__builtin_alloca", _) => {
                return self.unsupported("the heap");
            }
            _ if name.starts_with("pthread_") || name.starts_with("thrd_") => {
                return self.unsupported("a thread");
            }
            _ => return self.refuse(format!("the function `{name}` is not defined")),
        }
        Ok(Value::Void)
    }

    /// The name gives the range of the value, and the declaration its type.
    fn choose(&mut self, suffix: &str, span: Span, declared: Option<Type>) -> Lowered<Value> {
        let widths: [(&str, u32); 5] = [
            ("char", 8),
            ("short", 16),
            ("int", 32),
            ("long", self.types.data_model.long_width()),
            ("longlong", 64),
        ];
        let named: Option<Int> =
            (widths.iter().find(|pair| pair.0 == suffix.strip_prefix('u').unwrap_or(suffix)))
                .map(|pair| Int::new(pair.1, !suffix.starts_with('u')))
                .or((suffix == "bool").then_some(Int::BOOL));
        let int: Int = match (named, &declared) {
            (Some(int), _) | (None, &Some(Type::Int(int))) => int,
            (None, Some(Type::Pointer(_))) => return self.unsupported("an arbitrary pointer"),
            (None, Some(ty)) => return self.unusable(ty),
            (None, None) => return self.refuse(format!("`__VERIFIER_nondet_{suffix}` is not declared")),
        };
        let name: String = format!("nondet{}", self.graph.slots.len());
        let input: Term = self.terms().var(Sort::bits(int.width), &name);
        self.note(Note::Choice(span, int), input);
        let kept: Term = self.keep(input);
        self.convert(Value::Int(kept, int), &declared.unwrap_or(Type::Int(int)))
    }
}
