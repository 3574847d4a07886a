//! Statements and jumps.

use lang_c::ast::{
    BlockItem, Expression, ForInitializer, Label, LabeledStatement, Statement, SwitchStatement,
};
use lang_c::span::Node;

use super::{Lowered, Lowering, Value};
use crate::format::c::Refusal;
use crate::format::c::graph::{Exit, Head, Note};
use crate::format::c::types::Int;
use crate::term::Term;

pub(super) struct Switch {
    value: (Term, Int),
    /// Each case's condition, block and scope; the default has no condition.
    cases: Vec<(Option<Term>, usize, usize)>,
}

/// The parts of a `while`, `do` or `for`.
struct Loop<'a> {
    condition: Option<&'a Node<Expression>>,
    body: &'a Node<Statement>,
    step: Option<&'a Node<Expression>>,
    tests_first: bool,
}

impl<'a> Lowering<'a> {
    /// Lowers a full expression, which a counterexample shows as a line.
    fn shown<T>(
        &mut self,
        expression: &Node<Expression>,
        piece: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Option<T> {
        self.span = expression.span;
        self.attempt(|this| {
            this.note(Note::Statement(expression.span.start), Term::FALSE);
            piece(this)
        })
    }

    fn perform(&mut self, expression: &'a Node<Expression>) {
        self.shown(expression, |this| this.evaluate(expression, false));
    }

    fn test(&mut self, condition: &'a Node<Expression>, otherwise: usize) {
        let holds: Term = self.shown(condition, |this| this.condition(condition)).unwrap_or(Term::TRUE);
        self.branch(holds, otherwise);
    }

    pub(super) fn items(&mut self, items: &'a [Node<BlockItem>]) {
        for item in items {
            match &item.node {
                BlockItem::Declaration(declaration) => self.declare(declaration),
                BlockItem::Statement(statement) => self.statement(statement),
                BlockItem::StaticAssert(_) => {}
            }
        }
    }

    /// GNU's `({ … })`, whose value is that of its last statement.
    pub(super) fn statement_expression(&mut self, body: &'a Node<Statement>, used: bool) -> Lowered<Value> {
        let Statement::Compound(items) = &body.node else { unreachable!("the parser wants braces") };
        self.effects += 1;
        self.scoped(self.scope, |this| match items.split_last().map(|(last, first)| (&last.node, first)) {
            Some((BlockItem::Statement(Node { node: Statement::Expression(Some(last)), .. }), first)) => {
                this.items(first);
                this.evaluate(last, used)
            }
            _ => {
                this.items(items);
                Ok(Value::Void)
            }
        })
    }

    fn jump_to(&mut self, target: Option<usize>, misplaced: &str) {
        let refusal = || Exit::Refuse(Refusal { at: self.span.start, message: misplaced.into() });
        self.finish(target.map_or_else(refusal, Exit::Jump));
    }

    pub(super) fn statement(&mut self, statement: &'a Node<Statement>) {
        self.span = statement.span;
        match &statement.node {
            Statement::Compound(items) => self.scoped(self.scope, |this| this.items(items)),
            Statement::Expression(expression) => {
                expression.iter().for_each(|expression| self.perform(expression))
            }
            Statement::Labeled(labelled) => self.labelled(&labelled.node),
            Statement::Switch(switch) => self.switch(&switch.node),
            Statement::If(Node { node: choice, .. }) => {
                let (otherwise, join): (usize, usize) = (self.new_block(), self.new_block());
                self.test(&choice.condition, otherwise);
                self.statement(&choice.then_statement);
                self.leave(Exit::Jump(join), otherwise);
                choice.else_statement.iter().for_each(|statement| self.statement(statement));
                self.enter(join);
            }
            Statement::While(Node { node, .. }) => self.repeat(
                statement.span.start,
                Loop {
                    condition: Some(&node.expression),
                    body: &node.statement,
                    step: None,
                    tests_first: true,
                },
            ),
            Statement::DoWhile(Node { node, .. }) => self.repeat(
                node.statement.span.start,
                Loop {
                    condition: Some(&node.expression),
                    body: &node.statement,
                    step: None,
                    tests_first: false,
                },
            ),
            Statement::For(Node { node, .. }) => self.scoped(self.scope, |this| {
                match &node.initializer.node {
                    ForInitializer::Expression(expression) => this.perform(expression),
                    ForInitializer::Declaration(declaration) => this.declare(declaration),
                    ForInitializer::Empty | ForInitializer::StaticAssert(_) => {}
                }
                let (condition, step) = (node.condition.as_deref(), node.step.as_deref());
                this.repeat(
                    statement.span.start,
                    Loop { condition, body: &node.statement, step, tests_first: true },
                );
            }),
            Statement::Goto(label) => {
                let (own, scope): (usize, usize) = (self.new_block(), self.scope);
                self.frame().gotos.push((own, scope, &label.node.name, statement.span.start));
                self.finish(Exit::Jump(own));
            }
            Statement::Break => {
                let target: Option<usize> = self.frame().breaks.last().copied();
                self.jump_to(target, "`break` is outside a loop or a switch");
            }
            Statement::Continue => {
                let target: Option<usize> = self.frame().continues.last().copied();
                self.jump_to(target, "`continue` is outside a loop");
            }
            Statement::Return(value) => {
                let (result, exit) = (self.frame().result.clone(), self.frame().exit);
                match (value, result) {
                    (Some(value), Some(result)) => {
                        self.shown(value, |this| {
                            this.value(value).and_then(|value| this.store(&result, value))
                        });
                    }
                    (Some(value), None) => self.perform(value),
                    (None, _) => self.return_nothing(),
                }
                self.finish(Exit::Jump(exit));
            }
            Statement::Asm(_) => self.jump_to(None, "inline assembly is not supported"),
        }
    }

    fn repeat(&mut self, at: usize, Loop { condition, body, step, tests_first }: Loop<'a>) {
        let [head, again, end]: [usize; 3] = [(); 3].map(|()| self.new_block());
        self.graph.blocks[head].head =
            Some(Head { at, scope: self.scope, sees_until: body.span.start, is_loop: tests_first });
        self.enter(head);
        condition.filter(|_| tests_first).into_iter().for_each(|condition| self.test(condition, end));
        self.frame().breaks.push(end);
        self.frame().continues.push(again);
        self.statement(body);
        self.frame().breaks.pop();
        self.frame().continues.pop();
        self.enter(again);
        step.into_iter().for_each(|step| self.perform(step));
        condition.filter(|_| !tests_first).into_iter().for_each(|condition| self.test(condition, end));
        self.leave(Exit::Jump(head), end);
    }

    fn switch(&mut self, switch: &'a SwitchStatement) {
        let value: Option<(Term, Int)> = self.shown(&switch.expression, |this| {
            let (term, int): (Term, Int) =
                this.value(&switch.expression).and_then(|value| this.integer(value))?;
            Ok((this.terms().resize(term, int.promoted().width, int.signed), int.promoted()))
        });
        let (value, before) = (value.unwrap_or((Term::FALSE, Int::BOOL)), self.block);
        let end: usize = self.new_block();
        self.block = self.new_block();
        self.frame().switches.push(Switch { value, cases: Vec::new() });
        self.frame().breaks.push(end);
        self.statement(&switch.statement);
        self.frame().breaks.pop();
        self.leave(Exit::Jump(end), before);
        let mut cases = self.frame().switches.pop().expect("it was pushed").cases;
        cases.sort_by_key(|case| case.0.is_none());
        for (condition, block, scope) in cases {
            let next: usize = self.new_block();
            self.branch(condition.unwrap_or(Term::TRUE), next);
            self.jump_into(self.block, self.scope, (block, scope));
            self.block = next;
        }
        self.enter(end);
    }

    /// Ends `block` with a jump. The variables of the scopes that it enters hold any value.
    fn jump_into(&mut self, block: usize, from: usize, (target, scope): (usize, usize)) {
        let open: Vec<usize> = self.enclosing(from).collect();
        let entered = self.enclosing(scope).take_while(|scope| !open.contains(scope));
        let slots: Vec<usize> = entered.flat_map(|scope| self.scopes[scope].slots.iter().copied()).collect();
        self.forget_in(block, slots);
        self.graph.blocks[block].exit = Exit::Jump(target);
    }

    fn labelled(&mut self, labelled: &'a LabeledStatement) {
        let (block, scope, at): (usize, usize, usize) =
            (self.new_block(), self.scope, labelled.statement.span.start);
        self.graph.blocks[block].head = Some(Head { at, scope, sees_until: at, is_loop: false });
        self.enter(block);
        let entered: Lowered<()> = match &labelled.label.node {
            Label::Identifier(name) => match self.frame().labels.insert(&name.node.name, (block, scope)) {
                Some(_) => self.refuse("this label is defined twice"),
                None => Ok(()),
            },
            Label::Default => self.case(None, block),
            Label::Case(value) => self.case(Some([value, value]), block),
            Label::CaseRange(range) => self.case(Some([&range.node.low, &range.node.high]), block),
        };
        if let Err(refusal) = entered {
            self.frame().fault.get_or_insert(refusal);
        }
        self.statement(&labelled.statement);
    }

    fn case(&mut self, range: Option<[&'a Node<Expression>; 2]>, block: usize) -> Lowered<()> {
        let Some(&Switch { value: (value, int), .. }) = self.frame().switches.last() else {
            return self.refuse("this case is outside a switch");
        };
        let mut condition: Option<Term> = None;
        if let Some([low, high]) = range {
            let ([low, high], terms) = ([self.constant(low)?, self.constant(high)?], self.terms());
            let [low, high]: [Term; 2] = [low, high].map(|bound| terms.integer(int.width, &bound));
            let sides: [Term; 2] =
                [terms.at_most(low, value, int.signed), terms.at_most(value, high, int.signed)];
            condition = Some(if low == high { terms.eq(value, low) } else { terms.all(sides) });
        }
        let scope: usize = self.scope;
        self.frame().switches.last_mut().expect("just seen").cases.push((condition, block, scope));
        Ok(())
    }

    /// Connects the jumps of the function that has just been lowered to their labels.
    pub(super) fn resolve_gotos(&mut self) -> Lowered<()> {
        for (block, scope, label, at) in std::mem::take(&mut self.frame().gotos) {
            match self.frame().labels.get(label).copied() {
                Some(target) => self.jump_into(block, scope, target),
                None => return Err(Refusal { at, message: format!("there is no label `{label}`") }),
            }
        }
        self.frame().fault.take().map_or(Ok(()), Err)
    }
}
